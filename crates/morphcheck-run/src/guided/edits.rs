//! Random edits that keep each value's type. Much of what they put in comes from the subject's source.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use morphcheck::random::Rng;
use morphcheck_value::Value;

use super::spots::{self, Path, collection, part, part_count};

const MOST_CONSTANTS: usize = 4096;
/// No edit makes anything longer than this.
pub const LONGEST: usize = 1100;
const LETTERS: [&str; 40] = [
    "a", "b", "z", "A", "Z", "0", "1", "9", " ", "  ", "\n", "\r\n", "\t", "-", "_", ".", ",", ":", ";", "/", "\\",
    "'", "\"", "%", "+", "*", "=", "&", "#", "?", "@", "(", ")", "[", "{", "<", "é", "ß", "中", "🙂",
];

/// The numbers and texts of the source, and those that it has compared something with.
#[derive(Default)]
pub struct Constants {
    numbers: Vec<Value>,
    texts: Vec<Vec<u8>>,
    known: HashSet<u64>,
}

impl Constants {
    pub fn add(&mut self, value: &Value) {
        let mut hasher = DefaultHasher::new();
        value.feed(&mut hasher);
        if self.known.len() < MOST_CONSTANTS && self.known.insert(hasher.finish()) {
            match value {
                Value::Int(_) | Value::Float(_) => self.numbers.push(value.clone()),
                Value::Text(_) | Value::Bytes(_) => self.texts.extend(spots::bytes_of(value)),
                _ => value.parts().for_each(|part| self.add(part)),
            }
        }
    }
}

pub struct Editor<'a> {
    pub rng: &'a mut Rng,
    pub constants: &'a Constants,
    /// Another case of the corpus, to take parts from.
    pub donor: &'a Value,
}

/// A number of the same type as `model`, if that can be this one.
pub fn number_like(model: &Value, number: &Value) -> Option<Value> {
    match (model, number) {
        (Value::Int(_), Value::Int(_)) => Some(number.clone()),
        (Value::Int(_), Value::Float(it)) if it.abs() < 1e30 => Some(Value::Int(it.round() as i128)),
        (Value::Float(_), Value::Int(_) | Value::Float(_)) => number.as_float().map(Value::Float),
        _ => None,
    }
}

impl Editor<'_> {
    /// Early ones are likelier, since they come from the function itself, and later ones from what it calls.
    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let count = if self.rng.bool() { items.len() } else { items.len().min(24) };
        (count > 0).then(|| items[self.rng.usize(..count)].clone())
    }

    fn sign(&mut self) -> i128 {
        if self.rng.u8(..4) == 0 { -1 } else { 1 }
    }

    fn integer(&mut self, old: i128) -> Option<i128> {
        let beside = self.rng.i128(-1..=1);
        let constant = self.pick(&self.constants.numbers).and_then(|it| number_like(&Value::Int(0), &it)?.as_int());
        match (self.rng.u8(..16), constant) {
            (0..=3, Some(constant)) => (constant + beside).checked_mul(self.sign()),
            (4, Some(constant)) => constant.checked_mul(old)?.checked_add(beside),
            (5, Some(constant)) => old.checked_add(constant),
            (6, _) => {
                Some((1 << self.rng.choice([3, 4, 5, 6, 7, 8, 10, 15, 16, 20, 31, 32, 53, 63])?) * self.sign() + beside)
            }
            (7, _) => Some(10_i128.pow(self.rng.u32(1..13)) * self.sign() + beside),
            (8, _) => {
                self.rng.choice([old.checked_neg()?, old.checked_mul(2)?, old / 2, old.checked_mul(10)?, old / 10])
            }
            (9, _) => Some(self.rng.i128(0..256)),
            (10, _) => Some(old ^ 1 << self.rng.u32(..=old.unsigned_abs().clamp(128, 1 << 100).ilog2())),
            (11 | 12, _) => Some(self.rng.i128(-2..12)),
            _ => old.checked_add(self.rng.i128(1..=4) * if self.rng.bool() { 1 } else { -1 }),
        }
    }

    fn float(&mut self, old: f64) -> Option<f64> {
        let old = if old.is_finite() { old } else { 0.0 };
        let small = 10_f64.powi(-self.rng.i32(1..10)) * self.rng.choice([1.0, -1.0, 5.0, -5.0, -4.0])?;
        Some(match (self.rng.u8(..16), self.pick(&self.constants.numbers).and_then(|it| it.as_float())) {
            (0 | 1, Some(constant)) => constant * self.sign() as f64,
            (2, Some(constant)) => self.rng.choice([constant.next_up(), constant.next_down(), constant * old])?,
            (3 | 4, Some(constant)) => self.rng.choice([constant + small, constant * (1.0 + small)])?,
            (5, _) => self.rng.choice([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 0.0])?,
            (6 | 7, _) => {
                self.integer(old.clamp(-1e18, 1e18) as i128)? as f64 + self.rng.choice([0.0, 0.0, 0.5, 0.25])?
            }
            (8, _) => old * self.rng.choice([10.0, 0.1, 1e3, 1e-3, 2.0, 0.5])?,
            (9, _) => -old,
            (10, _) => old + small,
            (11, _) => self.rng.choice([old.round(), small])?,
            _ => old + (self.rng.f64() - 0.5) * 2.0 * old.abs().max(1.0),
        })
    }

    fn stretch(&mut self, length: usize) -> std::ops::Range<usize> {
        let start =
            if self.rng.u8(..4) == 0 { self.rng.choice([0, length]).unwrap_or(0) } else { self.rng.usize(..=length) };
        let most = if self.rng.bool() { 1 } else { length };
        start..start + self.rng.usize(..=most).min(length - start)
    }

    /// A part of the donor that is of the same type.
    fn borrowed(&mut self, model: &Value) -> Option<Value> {
        let alike = spots::all(self.donor, 64).into_iter().map(|it| it.1);
        self.rng.choice(Vec::from_iter(alike.filter(|it| std::mem::discriminant(it) == std::mem::discriminant(model))))
    }

    /// Of text or bytes.
    fn text(&mut self, old: &Value) -> Option<Value> {
        let items = old.items().ok()?;
        let (stretch, constant) = (self.stretch(items.len()), self.pick(&self.constants.texts));
        let own = collection(old, items[stretch.clone()].into());
        let piece = |bytes: &[u8]| spots::from_bytes(old, bytes.into());
        let (gone, new) = match (self.rng.u8(..16), constant) {
            (0 | 1, Some(constant)) => return piece(&constant),
            (2..=4, Some(constant)) => (stretch.start..stretch.start, piece(&constant)?),
            (5, Some(constant)) => (stretch, piece(&constant)?),
            (6, _) => (stretch, piece(self.integer(1)?.to_string().as_bytes())?),
            (7, _) => (stretch.start..stretch.start, own),
            (8, _) => (stretch, self.borrowed(old)?),
            (9, _) => {
                let bytes = spots::bytes_of(&own)?;
                (
                    stretch,
                    piece(&if self.rng.bool() { bytes.to_ascii_uppercase() } else { bytes.to_ascii_lowercase() })?,
                )
            }
            (10 | 11, _) => (if self.rng.u8(..8) == 0 { 0..items.len() } else { stretch }, piece(b"")?),
            (12, _) => (stretch, piece(self.rng.choice(LETTERS)?.as_bytes())?),
            _ => (stretch.start..stretch.start, piece(self.rng.choice(LETTERS)?.as_bytes())?),
        };
        Some(collection(old, [&items[..gone.start], &new.items().ok()?, &items[gone.end..]].concat()))
    }

    fn length(&mut self, old: usize) -> Option<usize> {
        let length = if self.rng.bool() {
            self.integer(old as i128)?
        } else {
            self.rng.i128(0..=(2 * old as i128).min(old as i128 + 8) + 1)
        };
        usize::try_from(length).ok().filter(|&it| it <= LONGEST)
    }

    /// Of a list, a tuple or a set.
    fn items(&mut self, old: &Value) -> Option<Value> {
        let mut items = old.items().ok()?;
        let (stretch, model) = (self.stretch(items.len()), self.rng.choice(&items).cloned());
        match (self.rng.u8(..12), model) {
            (0 | 1, Some(_)) => _ = items.drain(stretch),
            (2, Some(_)) => items.truncate(self.rng.usize(..3)),
            (3, Some(model)) => items.insert(stretch.start, model),
            (4, Some(_)) => self.rng.shuffle(&mut items),
            (5, Some(_)) if self.rng.bool() => items.sort_by(Value::order),
            (5, Some(_)) => items.reverse(),
            (6, Some(model)) => items[stretch].fill(model),
            (7, Some(_)) => return spots::resized(old, 0, self.length(items.len())?),
            (8, Some(_)) if spots::bytes_of(old).is_some() => return self.written_over(old),
            // A list of words is often one of names that the source knows.
            (8..=10, Some(model @ Value::Text(_))) => {
                items.push(spots::from_bytes(&model, self.pick(&self.constants.texts)?)?)
            }
            (_, Some(model)) => items.insert(stretch.start, self.edit(&model).map_or(model, |it| it.1)),
            (_, None) => return None,
        }
        Some(collection(old, items))
    }

    /// With a text of the source among its bytes.
    fn written_over(&mut self, old: &Value) -> Option<Value> {
        let (mut bytes, constant) = (spots::bytes_of(old)?, self.pick(&self.constants.texts)?);
        let start = self.stretch(bytes.len()).start;
        bytes.splice(start..bytes.len().min(start + constant.len()), constant);
        spots::from_bytes(old, bytes)
    }

    fn array(&mut self, old: &Value) -> Option<Value> {
        let array = old.as_array()?;
        let (axis, size) = (self.rng.usize(..array.shape().len()), array.dtype().size());
        match self.rng.u8(..6) {
            0 if size == 1 => self.written_over(old),
            // Code that works on whole arrays has no branch for zeros that a trace could show.
            5 if !array.is_empty() => {
                let (mut bytes, odds) = (array.bytes().to_vec(), self.rng.u8(1..4));
                bytes.chunks_mut(size).filter(|_| self.rng.u8(..4) < odds).for_each(|it| it.fill(0));
                Some(spots::with_bytes(array, array.shape().to_vec(), bytes))
            }
            0..=2 if !array.is_empty() => {
                let (mut bytes, from) = (array.bytes().to_vec(), self.rng.usize(..array.len()) * size);
                self.stretch(array.len()).for_each(|at| bytes.copy_within(from..from + size, at * size));
                Some(spots::with_bytes(array, array.shape().to_vec(), bytes))
            }
            _ => {
                let length = self.length(array.shape()[axis])?;
                spots::resized(old, axis, length).filter(|it| it.weight() <= old.weight().max(8 * LONGEST))
            }
        }
    }

    fn entries(&mut self, old: &[(Value, Value)]) -> Option<Value> {
        let (mut fields, at) = (old.to_vec(), self.rng.usize(..old.len().max(1)));
        let (key, value) = old.get(at)?;
        match self.rng.u8(..4) {
            0 => _ = fields.remove(at),
            1 => self.rng.shuffle(&mut fields),
            _ => fields.push((self.edit(key)?.1, self.edit(value).map_or(value.clone(), |it| it.1))),
        }
        Some(spots::dict(fields))
    }

    fn whole(&mut self, old: &Value) -> Option<Value> {
        match old {
            Value::Bool(flag) => Some(Value::Bool(!flag)),
            Value::Int(_) | Value::Float(_) if self.rng.u8(..8) == 0 => self.borrowed(old),
            Value::Int(_) | Value::Float(_) if self.rng.u8(..12) == 0 => {
                number_like(old, &Value::Int(self.rng.i128(0..2)))
            }
            Value::Int(number) => self.integer(*number).filter(|it| it.unsigned_abs() < 1 << 120).map(Value::Int),
            Value::Float(number) => self.float(*number).map(Value::Float),
            Value::Text(_) | Value::Bytes(_) => self.text(old),
            Value::List(_) | Value::Tuple(_) | Value::Set(_) => self.items(old),
            Value::Array(_) => self.array(old),
            Value::Record(record) if record.class.is_none() => self.entries(&record.fields),
            _ => None,
        }
    }

    /// An edit within one item of a tuple.
    pub fn edit_one_of(&mut self, values: &Value) -> Option<(Path, Value)> {
        let member = self.rng.usize(..part_count(values).max(1));
        let (path, new) = self.edit(&spots::get(values, &[member])?)?;
        Some(([&[member], &path[..]].concat(), spots::put(values, &[member], new)?))
    }

    /// The path of the part that it has changed, and the whole value with that.
    fn edit(&mut self, value: &Value) -> Option<(Path, Value)> {
        let (mut path, mut spot) = (Path::new(), value.clone());
        loop {
            let odds = match &spot {
                Value::Text(_) => 1,
                Value::Record(record) if record.class.is_some() => 16,
                Value::Object(_) => 16,
                // Most tuples have a length that the code counts on.
                Value::Tuple(_) => 12,
                _ => 9,
            };
            if part_count(&spot) == 0 || self.rng.u8(..16) >= odds {
                let new = self.whole(&spot).filter(|it| part_count(it) <= part_count(&spot).max(8 * LONGEST))?;
                return spots::put(value, &path, new).map(|whole| (path, whole));
            }
            path.push(self.rng.usize(..part_count(&spot)));
            spot = part(&spot, path[path.len() - 1]);
        }
    }
}
