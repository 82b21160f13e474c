//! The keys that the tables of a suite may have. Parsers refuse all others, and the JSON Schema is made from these.

use std::cell::RefCell;

use serde_json::{Map, Value as Json, json};

use crate::Vocabulary;
use morphcheck_value::DType;

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub takes: Takes,
    pub about: &'static str,
    is_required: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Takes {
    Anything,
    Text,
    /// Text that matches this regular expression.
    Matching(&'static str),
    Flag,
    Int,
    Count(u64, u64),
    Number,
    /// A number from 0 up to, but not, this.
    Below(f64),
    /// One of the names that the parser's own table has.
    Choice(fn(Vocabulary) -> Vec<&'static str>),
    /// One of these names.
    Names(&'static [String]),
    /// The same, each with its description.
    Described(&'static [(&'static str, &'static str)]),
    /// `[low, high]`, or one number for both.
    Range(&'static Takes),
    Pair(&'static Takes),
    List(&'static Takes),
    OneOrMore(&'static Takes),
    Table(&'static [Key]),
    /// One of several tables, which their first keys tell apart.
    Kinds(&'static [&'static [Key]]),
    /// The same, where domains add some.
    KindsOf(fn(Vocabulary) -> Vec<Vec<Key>>),
    /// A table whose keys the user chooses.
    Named(&'static Takes),
    Either(&'static [Takes]),
    /// The schema spells it out once, under this name.
    Shared(&'static str, &'static Takes),
    /// Any input kind of the vocabulary, or a list of them.
    Input,
}

pub const DTYPE: Takes = Takes::Shared("dtype", &Takes::Choice(|_| DType::REAL.map(DType::name).into()));

/// The names in a table of choices.
pub fn names<T>(choices: impl IntoIterator<Item = (&'static str, T)>) -> Vec<&'static str> {
    choices.into_iter().map(|(name, _)| name).collect()
}

impl Key {
    pub const fn new(name: &'static str, takes: Takes, about: &'static str) -> Self {
        Self { name, takes, about, is_required: false }
    }

    pub const fn required(name: &'static str, takes: Takes, about: &'static str) -> Self {
        Self { name, takes, about, is_required: true }
    }
}

struct Writer {
    vocabulary: Vocabulary,
    definitions: RefCell<Map<String, Json>>,
}

impl Takes {
    fn schema(&self, writer: &Writer) -> Json {
        let of = |inner: &Self| inner.schema(writer);
        let any_of = |choices: Vec<Json>| json!({ "anyOf": choices });
        match *self {
            Self::Anything => json!({}),
            Self::Text => json!({ "type": "string" }),
            Self::Matching(pattern) => json!({ "type": "string", "pattern": pattern }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Int => json!({ "type": "integer" }),
            Self::Count(least, u64::MAX) => json!({ "type": "integer", "minimum": least }),
            Self::Count(least, most) => json!({ "type": "integer", "minimum": least, "maximum": most }),
            Self::Number => json!({ "type": "number" }),
            Self::Below(f64::INFINITY) => json!({ "type": "number", "minimum": 0 }),
            Self::Below(limit) => json!({ "type": "number", "minimum": 0, "exclusiveMaximum": limit }),
            Self::Choice(names) => json!({ "enum": names(writer.vocabulary) }),
            Self::Names(names) => json!({ "enum": names }),
            Self::Described(choices) => {
                any_of(choices.iter().map(|(name, about)| json!({ "const": name, "description": about })).collect())
            }
            Self::Range(end) => any_of(vec![of(end), of(&Self::Pair(end))]),
            Self::Pair(end) => json!({ "type": "array", "items": of(end), "minItems": 2, "maxItems": 2 }),
            Self::List(item) => json!({ "type": "array", "items": of(item) }),
            Self::OneOrMore(item) => one_or_more(of(item)),
            Self::Table(keys) => table(keys, writer),
            Self::Kinds(kinds) => any_of(kinds.iter().map(|keys| table(keys, writer)).collect()),
            Self::KindsOf(kinds) => any_of(kinds(writer.vocabulary).iter().map(|keys| table(keys, writer)).collect()),
            Self::Named(value) => json!({ "type": "object", "additionalProperties": of(value) }),
            Self::Either(choices) => any_of(choices.iter().map(of).collect()),
            Self::Shared(name, inner) => {
                let definition = of(inner);
                writer.definitions.borrow_mut().insert(name.into(), definition);
                // Draft 7 ignores a description that stands beside a reference.
                json!({ "allOf": [reference(name)] })
            }
            Self::Input => one_or_more(reference("input")),
        }
    }
}

fn reference(name: &str) -> Json {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn one_or_more(item: Json) -> Json {
    json!({ "anyOf": [item, { "type": "array", "items": item, "minItems": 1 }] })
}

fn table(keys: &[Key], writer: &Writer) -> Json {
    let property = |key: &Key| {
        let mut schema = key.takes.schema(writer);
        schema["description"] = key.about.into();
        (key.name.to_owned(), schema)
    };
    let properties: Map<_, _> = keys.iter().map(property).collect();
    let mut table = json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let required: Vec<_> = keys.iter().filter(|key| key.is_required).map(|key| key.name).collect();
    if !required.is_empty() {
        table["required"] = required.into();
    }
    table
}

/// For a file with these keys. It is in draft 7, the newest that every TOML editor reads.
pub fn schema(title: &str, keys: &[Key], vocabulary: Vocabulary) -> Json {
    let writer = &Writer { vocabulary, definitions: RefCell::default() };
    let common = [crate::inputs::WHERE, crate::inputs::LAYOUT];
    let kinds = Vec::from_iter(vocabulary.input_kinds().map(|kind| table(&[kind.keys, &common].concat(), writer)));
    let mut schema = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": title });
    for (name, value) in table(keys, writer).as_object().into_iter().flatten() {
        schema[name] = value.clone();
    }
    schema["definitions"] = writer.definitions.take().into();
    schema["definitions"]["input"] = json!({ "anyOf": kinds });
    schema
}
