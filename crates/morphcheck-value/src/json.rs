//! Values as JSON, exactly. What JSON has no word for is an object with one key that starts with `$`.

use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use super::{Array, Complex, DType, Layout, MOST_NESTING, Object, Record, Value, checked_len};

const ARRAY_KEYS: [&str; 5] = ["dtype", "shape", "data", "header", "view"];
const TAGS: [&str; 9] = ["$int", "$float", "$complex", "$bytes", "$tuple", "$set", "$record", "$object", "$python"];

pub fn encode(value: &Value) -> Json {
    let each = |items: &[Value]| items.iter().map(encode).collect::<Json>();
    match value {
        Value::None => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(number) => serde_json::to_value(number).unwrap_or_else(|_| json!({ "$int": number.to_string() })),
        Value::Float(number) => special_name(*number).map_or_else(|| json!(number), |name| json!({ "$float": name })),
        Value::Complex(number) => json!({ "$complex": each(&[number.re, number.im].map(Value::Float)) }),
        Value::Object(object) => json!({ "$python": **object }),
        Value::Text(text) => json!(**text),
        Value::Bytes(bytes) => json!({ "$bytes": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() }),
        Value::List(items) => each(items),
        Value::Tuple(items) => json!({ "$tuple": each(items) }),
        Value::Set(items) => json!({ "$set": each(items) }),
        Value::Record(record) => encode_record(record),
        Value::Array(_) => json!(value),
    }
}

fn special_name(number: f64) -> Option<&'static str> {
    match number {
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => number.is_nan().then_some("NaN"),
    }
}

fn encode_record(record: &Record) -> Json {
    let pairs = || record.fields.iter().map(|(key, value)| json!([encode(key), encode(value)])).collect::<Json>();
    if let Some(class) = &record.class {
        let parts = [json!(**class), pairs()].into_iter().chain(record.is_tuple.then(|| json!("tuple")));
        return json!({ "$object": parts.collect::<Json>() });
    }
    let plain = record.fields.iter().map(|(key, value)| Some((key.as_text()?.to_owned(), encode(value))));
    match plain.collect::<Option<Map<_, _>>>() {
        Some(object) if !is_array(&object) && tag(&object).is_none() => Json::Object(object),
        _ => json!({ "$record": pairs() }),
    }
}

/// An array's elements, one at a time, since as a tree they take some twenty times the room of their text.
struct Data<'a>(&'a Array);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.items().map(|item| match item {
            Value::Float(number) => special_name(number).map_or_else(|| json!(number), |name| json!(name)),
            other => encode(&other),
        }))
    }
}

fn serialize_array<S: Serializer>(array: &Array, serializer: S) -> Result<S::Ok, S::Error> {
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("dtype", array.dtype().name())?;
    object.serialize_entry("shape", array.shape())?;
    object.serialize_entry("data", &Data(array))?;
    array.header.iter().try_for_each(|header| object.serialize_entry("header", &**header))?;
    array.layout.name().iter().try_for_each(|name| object.serialize_entry("view", name))?;
    object.end()
}

fn is_array(object: &Map<String, Json>) -> bool {
    ARRAY_KEYS[..3].iter().all(|key| object.contains_key(*key)) && object.keys().all(|key| ARRAY_KEYS.contains(&&**key))
}

fn tag(object: &Map<String, Json>) -> Option<(&str, &Json)> {
    let (key, content) = object.iter().next()?;
    (object.len() == 1 && TAGS.contains(&key.as_str())).then_some((key, content))
}

pub fn decode(json: &Json) -> Result<Value, String> {
    Ok(match json {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i128().map_or_else(|| Value::Float(number.as_f64().unwrap_or(f64::NAN)), Value::Int)
        }
        Json::String(text) => Value::text(text),
        Json::Array(items) => Value::List(items.iter().map(decode).collect::<Result<_, _>>()?),
        Json::Object(object) if is_array(object) => decode_array(object)?.into(),
        Json::Object(object) => match tag(object) {
            Some(("$python", content)) => {
                Object::deserialize(content).map_err(|error| format!("`$python` holds no object: {error}"))?.into()
            }
            Some((tag, content)) => {
                let content = decode(content)?;
                decode_tagged(tag, &content).ok_or_else(|| format!("`{tag}` can't hold {content:#}"))?
            }
            None => {
                let fields = object.iter().map(|(key, value)| Ok((Value::text(key), decode(value)?)));
                Value::dict(fields.collect::<Result<_, String>>()?)
            }
        },
    })
}

fn decode_tagged(tag: &str, content: &Value) -> Option<Value> {
    let pair = |pair: &Value| <[Value; 2]>::try_from(pair.as_sequence()?.to_vec()).ok().map(<(_, _)>::from);
    let pairs = |list: &Value| list.as_sequence()?.iter().map(pair).collect::<Option<Vec<_>>>();
    Some(match tag {
        "$int" => Value::Int(content.as_text()?.parse().ok()?),
        "$float" => Value::Float(content.as_text()?.parse().ok()?),
        "$complex" => {
            pair(content).and_then(|(re, im)| Some(Value::Complex(Complex::new(re.as_float()?, im.as_float()?))))?
        }
        "$bytes" => {
            let hex = content.as_text()?;
            let byte = |at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
            Value::Bytes((0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?)
        }
        "$tuple" => Value::Tuple(content.as_sequence()?.into()),
        "$set" => Value::set(content.as_sequence()?.into()),
        "$record" => Value::dict(pairs(content)?),
        _ => {
            let [class, fields, rest @ ..] = content.as_sequence()? else { return None };
            let (class, is_tuple) = (Some(class.as_text()?.into()), rest == [Value::text("tuple")]);
            Value::Record(Arc::new(Record { class, is_tuple, fields: pairs(fields)? }))
        }
    })
}

fn decode_array(object: &Map<String, Json>) -> Result<Array, String> {
    let dtype = DType::named(object["dtype"].as_str().unwrap_or_default()).map_err(|problem| problem.to_string())?;
    let shape = Vec::<usize>::deserialize(&object["shape"]).map_err(|_| "an array's `shape` must list its lengths")?;
    let data = object["data"].as_array().ok_or("an array's `data` must be a flat list")?;
    if checked_len(&shape) != Ok(data.len()) {
        return Err(format!("an array of shape {shape:?} has {} values in its `data`", data.len()));
    }
    let item = |item: &Json| match item {
        Json::String(name) => name.parse().map(Value::Int).or_else(|_| name.parse().map(Value::Float)).ok(),
        _ => decode(item).ok(),
    };
    let items = data.iter().map(item).collect::<Option<Vec<_>>>();
    let array = items.and_then(|items| Array::from_scalars(dtype, shape, &items).ok());
    let mut array = array.ok_or_else(|| format!("an array's `data` has a value that is no {dtype}"))?;
    if let Some(header) = object.get("header") {
        let header =
            super::Header::deserialize(header).map_err(|error| format!("an array's `header` is wrong: {error}"))?;
        if !(2..=array.shape().len()).contains(&header.spacing.len()) {
            return Err("an array's `spacing` must have a number for each of its spatial axes".into());
        }
        if !header.layout.is_ascii() {
            return Err("an array's `layout` must have a letter for each axis".into());
        }
        array.header = Some(Arc::new(header));
    }
    if let Some(view) = object.get("view") {
        array.layout = Layout::NAMED.iter().find(|(name, _)| view == name).ok_or(format!("unknown view {view}"))?.1;
    }
    Ok(array)
}

/// Parses what other programs write. Python's bare `NaN` and `Infinity` are taken, and integers past 64 bits stay exact.
pub fn parse(text: &str) -> Result<Json, serde_json::Error> {
    let mut strict = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = match first {
            '"' => {
                let mut escaped = false;
                let closes = |letter| {
                    let closing = letter == '"' && !escaped;
                    escaped = letter == '\\' && !escaped;
                    closing
                };
                rest[1..].find(closes).map(|at| at + 2)
            }
            _ => rest.find(|letter: char| !letter.is_ascii_alphanumeric() && !"+-.".contains(letter)),
        };
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()).max(first.len_utf8()));
        let is_long = || token.len() > 18 && token.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        match token {
            "NaN" | "Infinity" | "-Infinity" => strict.extend(["{\"$float\":\"", token, "\"}"]),
            _ if is_long() && token.parse::<i64>().is_err() && token.parse::<u64>().is_err() => {
                strict.extend(["{\"$int\":\"", token, "\"}"]);
            }
            _ => strict.push_str(token),
        }
        rest = after;
    }
    serde_json::from_str(&strict)
}

fn is_too_deep(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("recursion limit")
}

fn too_deep() -> String {
    format!("it nests deeper than the limit of {MOST_NESTING}")
}

/// Decodes what comes from outside. A deeper value could be saved, but not read again.
pub fn decode_limited(json: &Json) -> Result<Value, String> {
    fn fits(value: &Value, levels: usize) -> bool {
        value.parts().all(|part| levels > 0 && fits(part, levels - 1))
    }
    Some(decode(json)?).filter(|it| fits(it, MOST_NESTING)).ok_or_else(too_deep)
}

/// The value in a file or in a program's output.
pub fn read(text: &str) -> Result<Value, String> {
    let refusal = |error| if is_too_deep(&error) { too_deep() } else { format!("it is not JSON: {error}") };
    decode_limited(&parse(text).map_err(refusal)?)
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Array(array) => serialize_array(array, serializer),
            Self::List(items) => serializer.collect_seq(items.iter()),
            _ => encode(self).serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        decode(&Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_values_survive_exactly() {
        let floats = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1.0, 0.1, 5e-324, 1e300];
        let value = Value::list([
            Value::list(floats.map(Value::Float)),
            Array::from_floats(DType::F64, vec![2, 4], &floats).unwrap().into(),
            Array::from_floats(DType::F32, vec![], &[0.1]).unwrap().into(),
            Array::from_ints(DType::U64, vec![1], &[u64::MAX.into()]).unwrap().into(),
            Value::tuple([i64::MIN.into(), i128::MAX].map(Value::Int)),
            Value::set(vec![Value::text("NaN \" \\"), Value::Bytes([0, 255].into())]),
            Value::record(["dtype", "shape", "data"].map(|key| (key, Value::None))),
            Value::record([("$int", Value::text("1"))]),
            Value::dict(vec![(Value::Int(1), Value::Bool(true))]),
            Value::Complex(Complex::new(-0.0, f64::INFINITY)),
            Array::from_complexes(DType::C64, vec![1], &[Complex::new(0.1, -2.0)]).unwrap().into(),
            Object {
                class: "m:C".into(),
                content: Value::Int(1),
                pickle: Value::Bytes([7].into()),
                ..Object::default()
            }
            .into(),
        ]);
        assert_eq!(read(&encode(&value).to_string()), Ok(value));
    }

    #[test]
    fn pythons_dialect_is_read() {
        assert_eq!(
            read("[NaN, -Infinity, 100000000000000000001]").unwrap().to_string(),
            "[nan, -inf, 100000000000000000001]"
        );
    }

    #[test]
    fn a_malformed_array_is_refused() {
        assert!(read(r#"{"dtype": "uint8", "shape": [2], "data": [1]}"#).unwrap_err().contains("has 1 values"));
        assert!(read(r#"{"dtype": "uint8", "shape": [1], "data": [256]}"#).unwrap_err().contains("no uint8"));
    }
}
