//! Python values that formulas have no type for. `python/kinds.py` says how each kind is read; nothing here knows one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Array, Record, Value};

/// Begins a key of an object's content that is no attribute of it, such as "its edges".
pub const PART: &str = "its ";

/// How an object is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Equality {
    /// As its plain value, like a `frozenset` or a NumPy scalar.
    Plain,
    /// As its plain value, an array; and an array that is computed from it is of its class again. A tensor is one.
    Array,
    /// By its labels and content, with another of its kind.
    #[default]
    Content,
    /// By its own `==`, which only Python can run.
    Own,
    /// Not at all: it has no `==`, and fields that can't be read.
    Opaque,
    /// As `Content`. A domain has made it, and a host builds it from its form and content, in whichever library the
    /// callee takes.
    Built,
}

impl Equality {
    /// The order is that of the codes in the hosts' binary transport.
    pub const ALL: [Self; 5] = [Self::Plain, Self::Array, Self::Content, Self::Own, Self::Opaque];
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    /// As `module:name`.
    pub class: String,
    /// Such as "graph". For a class that is not in the registry, the class again.
    pub kind: String,
    pub equality: Equality,
    /// How it is stored, such as its dtype or its time zone. Only `identical` looks at this.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub form: String,
    /// Python's own words for it, if they are short.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Python that takes `{}` apart into what `np.testing` can compare, where its kind needs any.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reading: String,
    /// What says which value is which. No stated tolerance applies to these.
    #[serde(skip_serializing_if = "Value::is_none")]
    pub labels: Value,
    #[serde(skip_serializing_if = "Value::is_none")]
    pub content: Value,
    /// What a formula's functions compute on, if there is any such thing.
    #[serde(skip_serializing_if = "Value::is_none")]
    pub plain: Value,
    /// The distance from 1 to the next number, where its floats are coarser than the dtype that holds them here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epsilon: Option<f64>,
    /// Bytes that only a Python host ever opens. Without them, the object is made from its plain value.
    #[serde(skip_serializing_if = "Value::is_none")]
    pub pickle: Value,
}

impl Object {
    /// `form` is a JSON object.
    pub fn built(kind: &str, form: String, labels: Value, content: Value) -> Self {
        let (class, kind) = (kind.into(), kind.into());
        Self { class, kind, equality: Equality::Built, form, labels, content, ..Self::default() }
    }

    pub fn is_built(&self) -> bool {
        self.equality == Equality::Built
    }

    pub fn name(&self) -> &str {
        class_name(&self.class)
    }

    /// Whether its plain value says all there is to compare.
    pub fn is_plain(&self) -> bool {
        matches!(self.equality, Equality::Plain | Equality::Array)
    }

    /// Whether the next call gets one that is made from its plain value, which a formula may therefore replace.
    pub fn is_remade(&self) -> bool {
        self.equality == Equality::Array || (self.equality == Equality::Plain && self.pickle.is_none())
    }

    /// Whether a value that was computed from it is of its class again: an array, or the same fields as it has.
    pub fn can_hold(&self, value: &Value) -> bool {
        match (value, &self.plain) {
            (Value::Array(_), _) => self.equality == Equality::Array,
            (Value::Record(fields), Value::Record(own)) => {
                let keys = |record: &Record| Vec::from_iter(record.fields.iter().map(|(key, _)| key.clone()));
                self.equality == Equality::Content && keys(fields) == keys(own)
            }
            _ => false,
        }
    }

    /// One of the same class and form that holds another value.
    pub fn holding(&self, plain: Value) -> Self {
        let content = if self.is_plain() { Value::None } else { plain.clone() };
        let Self { class, kind, form, .. } = self;
        let (class, kind, form) = (class.clone(), kind.clone(), form.clone());
        Self { class, kind, form, equality: self.equality, epsilon: self.epsilon, content, plain, ..Self::default() }
    }
}

/// A class without its module.
pub fn class_name(class: &str) -> &str {
    class.rsplit([':', '.']).next().unwrap_or(class)
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Arc::new(object))
    }
}

impl Value {
    pub fn as_object(&self) -> Option<&Arc<Object>> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn as_built(&self) -> Option<&Arc<Object>> {
        self.as_object().filter(|object| object.is_built())
    }

    /// What formulas compute on: an object's plain value if it has one, and any other value itself.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Object(object) if !object.plain.is_none() => &object.plain,
            _ => self,
        }
    }

    /// An array that says all there is to show, as that of a table doesn't.
    pub fn as_whole_array(&self) -> Option<&Arc<Array>> {
        self.as_array().filter(|_| self.as_object().is_none_or(|object| object.is_plain()))
    }

    /// Whether any object in this value, or among its keys, passes `test`.
    pub fn has_object(&self, test: &impl Fn(&Object) -> bool) -> bool {
        match self {
            Self::Object(object) => test(object) || object.plain.has_object(test),
            Self::Record(record) => record.fields.iter().any(|(key, own)| key.has_object(test) || own.has_object(test)),
            _ => self.parts().any(|part| part.has_object(test)),
        }
    }

    /// Whether it is or holds a dataclass or a named tuple.
    pub fn has_class(&self) -> bool {
        matches!(self, Self::Record(record) if record.class.is_some()) || self.parts().any(Self::has_class)
    }

    /// With its plain value in place of each object that is no more than that, as for a report or another language.
    pub fn bare(&self) -> Self {
        match self {
            Self::Object(object) if object.is_plain() => object.plain.bare(),
            Self::Object(_) => self.clone(),
            _ if !self.has_object(&Object::is_plain) => self.clone(),
            Self::Record(record) => {
                let fields = record.fields.iter().map(|(key, own)| (key.bare(), own.bare())).collect();
                Self::Record(Arc::new(record.with_fields(fields)))
            }
            _ => self.map_parts(|part| Ok(part.bare())).unwrap_or_default(),
        }
    }
}

/// The registry of kinds and what works on it, for a Python host to run as one module.
pub const PYTHON_SOURCES: [&str; 6] = [
    include_str!("python/kinds.py"),
    include_str!("python/pickling.py"),
    include_str!("python/objects.py"),
    include_str!("python/arrays.py"),
    include_str!("python/building.py"),
    include_str!("python/operations.py"),
];

/// The kinds that arrays can be sent as, each with the module that a subject has imported if it names that class.
pub const ARRAY_KINDS: [(&str, &str); 3] = [("torch", "torch"), ("jax", "jax"), ("pil", "PIL")];
