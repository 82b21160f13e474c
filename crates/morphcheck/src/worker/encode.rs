//! Writes a typed result in morphcheck's JSON. serde_json's own writer would turn a NaN into null.

use serde::ser::{self, Serialize, Serializer};
use serde_json::{Error, Map, Value, json};

pub struct Writer;

type Written = Result<Value, Error>;

/// A sequence, map or struct under construction.
#[derive(Default)]
pub struct Parts {
    variant: Option<&'static str>,
    keys: Vec<Value>,
    values: Vec<Value>,
}

impl Parts {
    fn of(variant: &'static str) -> Result<Self, Error> {
        Ok(Self { variant: Some(variant), ..Self::default() })
    }

    fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.values.push(value.serialize(Writer)?);
        Ok(())
    }

    fn list(self) -> Written {
        Ok(labelled(self.variant, self.values.into()))
    }

    fn record(self) -> Written {
        let names = self.keys.iter().map(|key| key.as_str().filter(|name| !name.starts_with('$')).map(String::from));
        let Some(names) = names.collect::<Option<Vec<_>>>() else {
            let pairs = self.keys.into_iter().zip(self.values).map(|(key, value)| Value::Array(vec![key, value]));
            return Ok(labelled(Some("$record"), pairs.collect()));
        };
        let mut fields: Map<_, _> = names.into_iter().zip(self.values).collect();
        let is_array = fields.contains_key("dtype") && fields.contains_key("shape");
        if is_array && let Some(Value::Array(data)) = fields.get_mut("data") {
            for item in data {
                if let Some(name) = item.get_mut("$float") {
                    *item = name.take();
                }
            }
        }
        Ok(labelled(self.variant, fields.into()))
    }
}

fn labelled(label: Option<&str>, value: Value) -> Value {
    match label {
        Some(label) => Value::from_iter([(label, value)]),
        None => value,
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written {
            Ok(json!(value))
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars!(serialize_bool bool, serialize_char char, serialize_str &str);
    scalars!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    scalars!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);

    fn serialize_i128(self, value: i128) -> Written {
        Ok(serde_json::to_value(value).unwrap_or_else(|_| json!({ "$int": value.to_string() })))
    }

    fn serialize_u128(self, value: u128) -> Written {
        Ok(serde_json::to_value(value).unwrap_or_else(|_| json!({ "$int": value.to_string() })))
    }

    fn serialize_f32(self, value: f32) -> Written {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Written {
        Ok(match value {
            f64::INFINITY => json!({ "$float": "Infinity" }),
            f64::NEG_INFINITY => json!({ "$float": "-Infinity" }),
            _ if value.is_nan() => json!({ "$float": "NaN" }),
            _ => value.into(),
        })
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        Ok(json!({ "$bytes": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() }))
    }

    fn serialize_none(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Written {
        Ok(labelled(Some(variant), value.serialize(self)?))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts, Error> {
        Ok(Parts::default())
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts, Error> {
        Ok(Parts::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Parts, Error> {
        Ok(Parts::default())
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Parts, Error> {
        Parts::of(variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts, Error> {
        Ok(Parts::default())
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Parts, Error> {
        Ok(Parts::default())
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Parts, Error> {
        Parts::of(variant)
    }
}

macro_rules! compounds {
    ($($trait:ident $method:ident($($key:ident)?) $end:ident;)*) => {$(
        impl ser::$trait for Parts {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                $(self.keys.push($key.into());)?
                self.push(value)
            }

            fn end(self) -> Written {
                self.$end()
            }
        }
    )*};
}
compounds! {
    SerializeSeq serialize_element() list;
    SerializeTuple serialize_element() list;
    SerializeTupleStruct serialize_field() list;
    SerializeTupleVariant serialize_field() list;
    SerializeStruct serialize_field(key) record;
    SerializeStructVariant serialize_field(key) record;
}

impl ser::SerializeMap for Parts {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.keys.push(key.serialize(Writer)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.push(value)
    }

    fn end(self) -> Written {
        self.record()
    }
}
