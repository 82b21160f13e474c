//! The JSON Schema of what `json` writes.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value as Json, json};

use super::{DType, Header, Layout, Value};

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let value = generator.subschema_for::<Self>();
        let list = json!({ "type": "array", "items": value });
        let pair = json!({ "type": "array", "items": value, "minItems": 2, "maxItems": 2 });
        let special = json!({ "enum": ["NaN", "Infinity", "-Infinity"] });
        let tagged = |tag: &str, content: &Json| json!({ "type": "object", "properties": { tag: content }, "required": [tag], "additionalProperties": false });
        json_schema!({
            "description": "A value, exactly. What JSON has no word for is an object with one key that starts with `$`.",
            "anyOf": [
                { "type": ["null", "boolean", "number", "string"] },
                list,
                {
                    "description": "An array, row by row.",
                    "type": "object",
                    "properties": {
                        "dtype": { "enum": DType::ALL.map(DType::name) },
                        "shape": { "type": "array", "items": { "type": "integer", "minimum": 0 } },
                        "data": { "type": "array", "items": { "anyOf": [{ "type": ["boolean", "number"] }, special, tagged("$complex", &pair)] } },
                        "header": generator.subschema_for::<Header>(),
                        "view": { "enum": Layout::NAMED.map(|(name, _)| name) },
                    },
                    "required": ["dtype", "shape", "data"],
                    "additionalProperties": false,
                },
                tagged("$int", &json!({ "type": "string", "pattern": "^-?[0-9]+$" })),
                tagged("$float", &special),
                tagged("$bytes", &json!({ "type": "string", "pattern": "^([0-9a-f]{2})*$" })),
                tagged("$tuple", &list),
                tagged("$set", &list),
                tagged("$record", &json!({ "type": "array", "items": pair })),
                tagged("$complex", &pair),
                tagged("$object", &json!({ "type": "array", "items": value, "minItems": 2, "maxItems": 3 })),
                tagged("$python", &json!({ "type": "object", "required": ["class", "kind", "equality"] })),
                { "description": "A record.", "type": "object", "additionalProperties": value },
            ],
        })
    }
}
