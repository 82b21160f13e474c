//! The sort of a value: what an edit of an argument must leave as it is.

use std::mem::{Discriminant, discriminant};

use morphcheck_value::{DType, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// With its number of axes.
    Array(DType, usize),
    /// Lists of lists that are not all of one length.
    Ragged,
    Class(String),
    Plain(Discriminant<Value>),
}

impl Sort {
    pub fn of(value: &Value) -> Self {
        let length = |row: &Value| row.as_sequence().map(<[Value]>::len);
        match value {
            Value::Array(array) => Self::Array(array.dtype(), array.shape().len()),
            Value::List(rows)
                if rows.iter().all(|it| length(it).is_some())
                    && rows.iter().any(|it| length(it) != length(&rows[0])) =>
            {
                Self::Ragged
            }
            Value::Record(record) if let Some(class) = &record.class => Self::Class(class.to_string()),
            Value::Object(object) => Self::Class(object.class.clone()),
            _ => Self::Plain(discriminant(value)),
        }
    }

    /// Whatever an array's dtype and axes are, and however long a list's rows.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_list = |it: &Self| *it == Self::Ragged || *it == Self::of(&Value::list([]));
        self == other
            || matches!((self, other), (Self::Array(..), Self::Array(..)))
            || (is_list(self) && is_list(other))
    }
}
