//! Gives each distinct value a small number, so that a state of the whole network is a few words.

use morphcheck_value::{Equality, Value, json};
use rustc_hash::FxHashMap;

pub type Id = u32;

/// Bytes that are equal just for equal values. The order of a record's fields counts only if `in_order`.
fn encode(value: &Value, in_order: bool, bytes: &mut Vec<u8>) {
    let mut head = |tag: u8, content: &[u8]| {
        bytes.push(tag);
        bytes.extend((content.len() as u32).to_le_bytes());
        bytes.extend(content);
    };
    match value {
        Value::None => bytes.push(b'N'),
        Value::Bool(flag) => bytes.push(u8::from(*flag)),
        Value::Int(number) if let Ok(small) = u8::try_from(*number) => bytes.extend([b'u', small]),
        Value::Int(number) => head(b'i', &number.to_le_bytes()),
        Value::Float(number) => head(b'f', &number.to_le_bytes()),
        Value::Text(text) => head(b't', text.as_bytes()),
        Value::Bytes(content) => head(b'b', content),
        Value::Array(_) | Value::Complex(_) => head(b'a', json::encode(value).to_string().as_bytes()),
        // Equal states may have been pickled differently, so the pickle counts only where nothing else tells.
        Value::Object(object) => {
            head(b'O', format!("{} {}", object.class, object.form).as_bytes());
            let pickle = if object.equality == Equality::Opaque { &object.pickle } else { &Value::None };
            for part in [&object.labels, &object.content, &object.plain, pickle] {
                encode(part, in_order, bytes);
            }
        }
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => {
            head(b'[', value.kind().as_bytes());
            items.iter().for_each(|item| encode(item, in_order, bytes));
            bytes.push(b']');
        }
        Value::Record(record) => {
            head(b'{', record.class.as_deref().unwrap_or_default().as_bytes());
            let fields = if in_order { record.fields.iter().collect() } else { record.sorted_fields() };
            fields.into_iter().flat_map(|(key, own)| [key, own]).for_each(|part| encode(part, in_order, bytes));
            bytes.push(b'}');
        }
    }
}

pub fn canonical_bytes(prefix: &[u32], value: &Value, in_order: bool) -> Vec<u8> {
    let mut bytes = Vec::from_iter(prefix.iter().flat_map(|it| it.to_le_bytes()));
    encode(value, in_order, &mut bytes);
    bytes
}

pub struct Table<T> {
    ids: FxHashMap<Box<[u8]>, Id>,
    items: Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { ids: FxHashMap::default(), items: Vec::new() }
    }
}

impl<T> Table<T> {
    pub fn enter(&mut self, key: Vec<u8>, item: impl FnOnce() -> T) -> Id {
        *self.ids.entry(key.into()).or_insert_with(|| {
            self.items.push(item());
            (self.items.len() - 1) as Id
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.items.iter()
    }
}

impl<T> std::ops::Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.items[id as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_equal_values_are_spelt_alike() {
        let (one, two) = (Value::Int(1), Value::Int(2));
        let pair = |first, second| Value::record([(first, one.clone()), (second, one.clone())]);
        assert_eq!(canonical_bytes(&[], &pair("a", "b"), false), canonical_bytes(&[], &pair("b", "a"), false));
        assert_ne!(canonical_bytes(&[], &pair("a", "b"), true), canonical_bytes(&[], &pair("b", "a"), true));
        let all = [
            one.clone(),
            Value::Int(257),
            Value::Bool(true),
            Value::Float(1.0),
            Value::list([one.clone(), two.clone()]),
            Value::tuple([one.clone(), two.clone()]),
            Value::list([Value::list([one.clone()]), two.clone()]),
            Value::list([Value::list([one.clone(), two.clone()])]),
            pair("a", "b"),
            pair("ab", ""),
        ];
        assert_eq!(
            std::collections::BTreeSet::from_iter(all.iter().map(|it| canonical_bytes(&[], it, false))).len(),
            all.len()
        );
    }
}
