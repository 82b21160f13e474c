//! A step's arguments in the form of Python's `marshal`, which a Python host reads in one call of C. Read part by part,
//! an event costs ten times what a simple controller does with it.
//!
//! First comes a pair: the value, and the key, digest and length of each lasting list that is to be put into it. Those
//! lists follow, and the host skips the ones that it has.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use morphcheck_value::{Object, Value};

use crate::mailbox::Mailbox;

/// The kind of the object that carries the bytes to `wire.rs`. No class has this name.
pub const KIND: &str = "(marshalled)";
/// On a tag, it numbers the object so that a later `r` can refer to it.
const NUMBERED: u8 = 0x80;
/// A shorter list is as quickly read as looked up.
const LEAST_LASTING: usize = 32;

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    numbered: u32,
}

impl Writer {
    fn begin_pair(capacity: usize) -> Self {
        let mut writer = Self { bytes: Vec::with_capacity(capacity), numbered: 0 };
        writer.tagged(b'(', 2);
        writer
    }

    fn tagged(&mut self, tag: u8, number: usize) {
        let [a, b, c, d] = (number as u32).to_le_bytes();
        self.bytes.extend_from_slice(&[tag, a, b, c, d]);
    }

    fn counted(&mut self, tag: u8, bytes: &[u8]) {
        self.tagged(tag, bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    fn float(&mut self, tag: u8, number: f64) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    /// None for a value that the ordinary form must carry.
    fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::None => self.bytes.push(b'N'),
            Value::Bool(flag) => self.bytes.push(if *flag { b'T' } else { b'F' }),
            Value::Int(number) => self.tagged(b'i', i32::try_from(*number).ok()? as usize),
            Value::Float(number) => self.float(b'g', *number),
            Value::Text(text) => self.counted(b'u', text.as_bytes()),
            Value::Bytes(bytes) => self.counted(b's', bytes),
            Value::List(items) => self.items(b'[', items)?,
            Value::Tuple(items) => self.items(b'(', items)?,
            Value::Record(record) if record.class.is_none() => {
                self.dict(record.fields.iter().map(|(key, value)| (key, value)))?
            }
            _ => return None,
        }
        Some(())
    }

    fn dict<'a>(&mut self, fields: impl Iterator<Item = (&'a Value, &'a Value)>) -> Option<()> {
        self.bytes.push(b'{');
        for (key, value) in fields {
            self.value(key)?;
            self.value(value)?;
        }
        self.bytes.push(b'0');
        Some(())
    }

    /// Most rays of a scan meet nothing, so equal floats in a row are made only once.
    fn items(&mut self, tag: u8, items: &[Value]) -> Option<()> {
        self.tagged(tag, items.len());
        // NaNs stay apart, since a list finds one by its identity.
        let are_equal = |a: &Value, b: &Value| matches!((a, b), (Value::Float(a), Value::Float(b)) if a.to_bits() == b.to_bits() && !a.is_nan());
        for row in items.chunk_by(are_equal) {
            let [Value::Float(number), _, ..] = row else {
                self.value(&row[0])?;
                continue;
            };
            self.float(b'g' | NUMBERED, *number);
            let [a, b, c, d] = self.numbered.to_le_bytes();
            self.bytes.extend_from_slice(&[b'r', a, b, c, d].repeat(row.len() - 1));
            self.numbered += 1;
        }
        Some(())
    }

    fn finish<'a>(mut self, lasting: impl Iterator<Item = &'a Lasting> + Clone) -> Value {
        self.tagged(b'(', lasting.clone().count());
        lasting.clone().for_each(|it| self.bytes.extend_from_slice(&it.label));
        let content = Value::list(lasting.map(|it| it.bytes.clone()));
        Object { kind: KIND.into(), pickle: Value::Bytes(self.bytes.into()), content, ..Object::default() }.into()
    }
}

/// A long list that was in a run's first event. If later ones have that very list, as they have a lidar's angles, the
/// host makes it once and gives each step a copy.
struct Lasting {
    list: Arc<[Value]>,
    /// Its key, the digest by which the host keeps it, and the length of its bytes.
    label: Vec<u8>,
    bytes: Value,
}

impl Lasting {
    fn of((key, value): &(Value, Value)) -> Option<Self> {
        let (Value::Text(_), Value::List(list)) = (key, value) else { return None };
        // A copy shares its items, so they must be ones that can't be changed.
        if list.len() < LEAST_LASTING || !list.iter().all(|it| matches!(it, Value::Float(_))) {
            return None;
        }
        let (mut whole, mut label, mut hasher) = (Writer::default(), Writer::default(), DefaultHasher::new());
        whole.value(value)?;
        whole.bytes.hash(&mut hasher);
        label.tagged(b'(', 3);
        label.value(key)?;
        label.counted(b's', &hasher.finish().to_le_bytes());
        label.value(&whole.bytes.len().into())?;
        Some(Self { list: list.clone(), label: label.bytes, bytes: Value::Bytes(whole.bytes.into()) })
    }
}

/// For the steps of one run.
#[derive(Default)]
pub struct Marshaller {
    /// By the position of their fields.
    lasting: Option<Vec<Option<Lasting>>>,
}

impl Marshaller {
    /// A step's two arguments. One that holds more than plain data stays as it is.
    pub fn arguments(&mut self, state: Value, event: Value) -> Vec<Value> {
        vec![plain(&state).unwrap_or(state), self.event(&event).unwrap_or(event)]
    }

    fn event(&mut self, event: &Value) -> Option<Value> {
        let fields = match event {
            Value::Record(record) if record.class.is_none() => &record.fields,
            _ => return None,
        };
        let known = self.lasting.get_or_insert_with(|| fields.iter().map(Lasting::of).collect());
        let lasting = |at: usize| {
            let is_same = |it: &&Lasting| matches!(&fields[at].1, Value::List(list) if Arc::ptr_eq(list, &it.list));
            known.get(at)?.as_ref().filter(is_same)
        };
        // None keeps a lasting list's place among the keys.
        let value = |at: usize| if lasting(at).is_some() { &Value::None } else { &fields[at].1 };
        let mut writer = Writer::begin_pair(4096);
        writer.dict((0..fields.len()).map(|at| (&fields[at].0, value(at))))?;
        Some(writer.finish((0..fields.len()).filter_map(lasting)))
    }
}

pub fn write(out: &mut Mailbox, marshalled: &Object) {
    let Value::Bytes(pair) = &marshalled.pickle else { return };
    out.write(b"m");
    out.write(&(pair.len() as u32).to_ne_bytes());
    out.write(pair);
    for list in marshalled.content.parts() {
        if let Value::Bytes(bytes) = list {
            out.write(bytes);
        }
    }
}

fn plain(value: &Value) -> Option<Value> {
    let mut writer = Writer::begin_pair(256);
    writer.value(value)?;
    Some(writer.finish([].into_iter()))
}
