//! Identity and a total order over all values.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Object, Value};

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.is(other) => true,
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (Self::Complex(a), Self::Complex(b)) => [a.re, a.im].map(Self::Float) == [b.re, b.im].map(Self::Float),
            (Self::Object(a), Self::Object(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) | (Self::Set(a), Self::Set(b)) => a == b,
            (Self::Record(a), Self::Record(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => {
                let alike = (a.dtype(), a.shape(), a.layout, &a.header) == (b.dtype(), b.shape(), b.layout, &b.header);
                alike && a.has_bytes_of(b)
            }
            _ => false,
        }
    }
}

impl Value {
    /// Whether the two are one collection or array in memory, which is quick to tell however large it is.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) | (Self::Set(a), Self::Set(b)) => {
                Arc::ptr_eq(a, b)
            }
            (Self::Record(a), Self::Record(b)) => Arc::ptr_eq(a, b),
            (Self::Array(a), Self::Array(b)) => Arc::ptr_eq(a, b),
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Numbers by value with NaN last, sequences item by item, and unlike kinds by kind.
    pub fn order(&self, other: &Self) -> Ordering {
        if self.as_object().or(other.as_object()).is_some() {
            return self.order_objects(other);
        }
        if let (Some(a), Some(b)) = (self.as_int(), other.as_int()) {
            return a.cmp(&b);
        }
        if let (Some(a), Some(b)) = (self.as_float(), other.as_float()) {
            // An integer and a float may round to the same float and still differ.
            let whole = |value: &Self, float: f64| value.as_int().unwrap_or(float as i128);
            let by_value = a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
            return by_value.then_with(|| whole(self, a).cmp(&whole(other, b)));
        }
        if let (Some(a), Some(b)) = (self.as_complex(), other.as_complex()) {
            let by = |a, b| Self::Float(a).order(&Self::Float(b));
            return by(a.re, b.re).then_with(|| by(a.im, b.im));
        }
        self.rank().cmp(&other.rank()).then_with(|| match (self, other) {
            (Self::Record(_), Self::Record(_)) if self.class() != other.class() => self.class().cmp(&other.class()),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            _ => {
                let (a, b) = (self.ordered_parts(), other.ordered_parts());
                a.iter().zip(&b).map(|(a, b)| a.order(b)).find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
            }
        })
    }

    /// By their plain values, and then by whatever else tells them apart.
    fn order_objects(&self, other: &Self) -> Ordering {
        let by_plain = match (self.plain(), other.plain()) {
            (Self::Object(_), _) | (_, Self::Object(_)) => self.rank().cmp(&other.rank()),
            (a, b) => a.order(b),
        };
        let non_plain = |value: &'_ Self| value.as_object().filter(|it| !it.is_plain()).cloned();
        by_plain.then_with(|| match (non_plain(self), non_plain(other)) {
            (Some(a), Some(b)) => {
                let is_undescribed = |it: &Object| it.labels.is_none() && it.content.is_none();
                let by_kind = a.kind.cmp(&b.kind).then_with(|| a.labels.order(&b.labels));
                by_kind.then_with(|| {
                    if is_undescribed(&a) && is_undescribed(&b) {
                        a.pickle.order(&b.pickle)
                    } else {
                        a.content.order(&b.content)
                    }
                })
            }
            (a, b) => a.is_some().cmp(&b.is_some()),
        })
    }

    /// That of a dataclass. A named tuple is a tuple like any other.
    fn class(&self) -> Option<&str> {
        if let Self::Record(record) = self { record.class.as_deref().filter(|_| !record.is_tuple) } else { None }
    }

    /// Values of one rank can be ordered among themselves.
    pub fn rank(&self) -> u8 {
        match self.plain() {
            Self::None => 0,
            _ if self.as_complex().is_some() => 1,
            Self::Text(_) => 2,
            Self::Bytes(_) => 3,
            Self::Set(_) => 4,
            Self::Record(record) if !record.is_tuple => 5,
            Self::Object(_) => 7,
            _ => 6,
        }
    }

    fn ordered_parts(&self) -> Vec<Self> {
        match self {
            Self::Record(record) if record.class.is_none() => {
                record.sorted_fields().into_iter().flat_map(|(key, value)| [key.clone(), value.clone()]).collect()
            }
            _ => self.items().unwrap_or_default(),
        }
    }

    /// All of it, but for the headers of arrays.
    pub fn feed(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(self).hash(hasher);
        match self {
            Self::Array(array) => (array.shape(), array.bytes(), array.dtype() as u8, array.layout as u8).hash(hasher),
            Self::Text(text) => text.hash(hasher),
            Self::Bytes(bytes) => bytes.hash(hasher),
            Self::Int(number) => number.hash(hasher),
            Self::Bool(flag) => flag.hash(hasher),
            Self::Float(number) => number.to_bits().hash(hasher),
            Self::Complex(number) => (number.re.to_bits(), number.im.to_bits()).hash(hasher),
            Self::Object(object) if object.is_built() => {
                object.form.hash(hasher);
                object.content.feed(hasher)
            }
            Self::Object(object) => if object.pickle.is_none() { &object.plain } else { &object.pickle }.feed(hasher),
            Self::Record(record) => {
                (&record.class, record.fields.len()).hash(hasher);
                record.fields.iter().flat_map(|(key, own)| [key, own]).for_each(|part| part.feed(hasher));
            }
            _ => self.parts().inspect(|part| part.feed(hasher)).count().hash(hasher),
        }
    }

    /// Equal for equal values, and cheap however large they are.
    pub fn fingerprint(&self) -> u64 {
        let mix = |hash: u64, word: u64| (hash.rotate_left(7) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bytes = |bytes: &[u8]| {
            bytes.iter().step_by(bytes.len() / 16 + 1).fold(bytes.len() as u64, |hash, &byte| mix(hash, byte.into()))
        };
        match self {
            Self::Int(number) => *number as u64,
            Self::Float(number) if !number.is_nan() => number.to_bits(),
            Self::Text(text) => bytes(text.as_bytes()),
            Self::Array(array) => bytes(array.bytes()),
            Self::Object(object) => {
                [&object.plain, &object.labels, &object.content].map(Self::fingerprint).into_iter().fold(2, mix)
            }
            _ => self.parts().take(8).fold(1, |hash, part| mix(hash, part.fingerprint())),
        }
    }
}
