//! Reads a typed argument from a value in morphcheck's JSON.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, forward_to_deserialize_any};
use serde_json::{Error, Map, Value, json};

pub struct Reader<'a>(pub &'a Value);

impl<'de> IntoDeserializer<'de, Error> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn non_finite(value: &Value) -> Option<f64> {
    match value.as_str()? {
        "NaN" => Some(f64::NAN),
        "Infinity" => Some(f64::INFINITY),
        "-Infinity" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}

/// Cuts an array's data into lists of lists.
fn nested(shape: &[usize], data: &[Value]) -> Value {
    let Some((&count, inner)) = shape.split_first() else { return data[0].clone() };
    let step = data.len().checked_div(count).unwrap_or(0);
    (0..count).map(|at| nested(inner, &data[at * step..][..step])).collect()
}

fn fields<'de>(object: &Map<String, Value>) -> MapDeserializer<'de, impl Iterator<Item = (&str, Reader<'_>)>, Error> {
    MapDeserializer::new(object.iter().map(|(key, value)| (key.as_str(), Reader(value))))
}

fn tagged<'de, V: Visitor<'de>>(tag: &str, content: &Value, visitor: V) -> Result<V::Value, Error> {
    let broken = || Error::custom(format!("{} can't be read", json!({ tag: content })));
    let text = || content.as_str().ok_or_else(broken);
    match tag {
        "$float" => visitor.visit_f64(non_finite(content).ok_or_else(broken)?),
        "$int" => match text()?.parse() {
            Ok(number) => visitor.visit_i128(number),
            Err(_) => visitor.visit_u128(text()?.parse().map_err(|_| broken())?),
        },
        "$tuple" | "$set" => Reader(content).deserialize_any(visitor),
        "$bytes" => {
            let hex = text()?;
            let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
            let bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect::<Option<_>>().ok_or_else(broken)?;
            SeqDeserializer::new(bytes.into_iter()).deserialize_any(visitor)
        }
        "$record" | "$object" => {
            let pairs = if tag == "$record" { content } else { &content[1] }.as_array().ok_or_else(broken)?;
            MapDeserializer::new(pairs.iter().map(|pair| (Reader(&pair[0]), Reader(&pair[1])))).deserialize_any(visitor)
        }
        _ => Err(broken()),
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Array(items) => SeqDeserializer::new(items.iter().map(Reader)).deserialize_any(visitor),
            Value::Object(object) => match object.iter().next() {
                Some((tag, content)) if object.len() == 1 && tag.starts_with('$') => tagged(tag, content, visitor),
                _ => fields(object).deserialize_any(visitor),
            },
            scalar => scalar.clone().deserialize_any(visitor),
        }
    }

    /// In an array's data, what isn't finite is bare text.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match non_finite(self.0) {
            Some(number) => visitor.visit_f64(number),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let (Value::String(_), Value::Array(data)) = (&self.0["dtype"], &self.0["data"]) else {
            return self.deserialize_any(visitor);
        };
        let shape = Vec::<usize>::deserialize(&self.0["shape"])?;
        if shape.iter().product::<usize>() != data.len() {
            return Err(Error::custom(format!("an array of shape {shape:?} has {} values", data.len())));
        }
        Reader(&nested(&shape, data)).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Value::Object(object) if object.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(fields(object)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string bytes byte_buf unit unit_struct map struct
        identifier ignored_any
    }
}
