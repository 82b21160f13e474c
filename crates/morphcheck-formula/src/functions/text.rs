//! Functions of text.

use super::Function as F;
use crate::stop::{Outcome, error};
use morphcheck_value::Value;

pub const FUNCTIONS: &[F] = &[
    F::new("str(x)", "a value as text", |a| {
        Ok(a[0].as_text().map_or_else(|| Value::text(&a[0].to_string()), Value::text))
    }),
    F::new("lower(text)", "in small letters", |a| Ok(Value::text(&a[0].str()?.to_lowercase()))),
    F::new("upper(text)", "in capitals", |a| Ok(Value::text(&a[0].str()?.to_uppercase()))),
    F::new("strip(text)", "without white space at either end", |a| Ok(Value::text(a[0].str()?.trim()))),
    F::new("replace(text, old, new)", "with every old replaced", |a| {
        Ok(Value::text(&a[0].str()?.replace(a[1].str()?, a[2].str()?)))
    }),
    F::new("startswith(text, start)", "whether it starts so", |a| {
        Ok(Value::Bool(a[0].str()?.starts_with(a[1].str()?)))
    }),
    F::new("endswith(text, end)", "whether it ends so", |a| Ok(Value::Bool(a[0].str()?.ends_with(a[1].str()?)))),
    F::new("split(text, sep=None)", "the pieces between separators, or the words", |a| match &a[1] {
        Value::None => Ok(Value::list(a[0].str()?.split_whitespace().map(Value::text))),
        separator if separator.str()?.is_empty() => error("the separator is empty"),
        separator => Ok(Value::list(a[0].str()?.split(separator.str()?).map(Value::text))),
    }),
    F::new("join(sep, pieces)", "the pieces with a separator between them", |a| {
        Ok(Value::text(&a[1].items()?.iter().map(Value::str).collect::<Outcome<Vec<_>>>()?.join(a[0].str()?)))
    }),
    F::new("encode(text)", "as UTF-8 bytes", |a| Ok(Value::Bytes(a[0].str()?.as_bytes().into()))),
];
