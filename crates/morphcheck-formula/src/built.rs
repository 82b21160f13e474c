//! Kinds of object that a domain makes itself, such as tables. Formulas compute on them here, and a host builds each in
//! the library that its callee takes.

use morphcheck::shrink::{Edits, Stage};

use crate::functions::Function;
use crate::stop::{Outcome, error};
use crate::{Call, Key};
use morphcheck_value::{Subscript, Value};

pub struct Kind {
    /// That of its objects, and of its builder in the domain's Python.
    pub name: &'static str,
    /// The key by which a subject says which library it takes, and the choices.
    pub libraries: Option<(Key, &'static [&'static str])>,
    /// A library's object as one of this kind, if it is one.
    pub adopt: fn(&Value) -> Option<Value>,
    /// What formulas' functions of these names do, where the first argument is one or a list of them. Those that take
    /// objects also serve what `adopt` does.
    pub methods: &'static [Function],
    pub attribute: fn(&Value, &str) -> Outcome<Value>,
    pub index: fn(&Value, &[Subscript]) -> Outcome<Value>,
    /// The arguments and keywords that one stands for in a call, if it is more than one.
    pub spread: Option<fn(&Value) -> Outcome<Call>>,
    /// Reductions of one of which nothing is declared.
    pub edits: for<'a> fn(&'a Value, Stage) -> Edits<'a, Value>,
}

impl Kind {
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            libraries: None,
            adopt: |_| None,
            methods: &[],
            attribute: |value, name| error(format!("{} has no attribute `{name}`", value.kind())),
            index: |value, _| error(format!("{} can't be indexed", value.kind())),
            spread: None,
            edits: |_, _| morphcheck::shrink::no_edits(),
        }
    }

    pub(crate) fn method(&self, function: &Function, first: &Value) -> Option<&'static Function> {
        let is_own = |value: &Value| value.as_built().is_some_and(|it| it.kind == self.name);
        let method = self.methods.iter().find(|it| it.names().next() == function.names().next())?;
        // A function of many arguments gets them as one tuple, which may hold a list.
        let lists = |value: &Value| value.as_sequence().is_some_and(|items| items.iter().any(is_own));
        let is_meant = is_own(first) || lists(first) || matches!(first.as_sequence(), Some([only]) if lists(only));
        (is_meant || (method.takes_objects && (self.adopt)(first).is_some())).then_some(method)
    }

    /// With each object in it adopted, that can be.
    pub fn adopted(&self, value: &Value) -> Value {
        match value {
            Value::Object(_) => (self.adopt)(value).unwrap_or_else(|| value.clone()),
            _ => value.map_parts(|part| Ok(self.adopted(part))).unwrap_or_default(),
        }
    }
}
