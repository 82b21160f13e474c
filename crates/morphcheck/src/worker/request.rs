//! One line from morphcheck. It is read field by field, since a map would cost a debug build more than most calls do.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Request {
    /// The greeting has none.
    pub id: Option<u64>,
    pub function: String,
    /// The keyword arguments are the last, if there are any.
    pub arguments: Vec<Value>,
}

impl<'de> Visitor<'de> for Request {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a request")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        let mut keywords = Map::new();
        while let Some(key) = fields.next_key()? {
            match key {
                "id" => self.id = fields.next_value()?,
                "function" => self.function = fields.next_value()?,
                "args" => self.arguments = fields.next_value()?,
                "kwargs" => keywords = fields.next_value()?,
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        if !keywords.is_empty() {
            self.arguments.push(keywords.into());
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Request {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}
