//! Functions of text.

use super::Function as F;
use crate::stop::{Outcome, error};
use morphcheck_value::Value;

pub const FUNCTIONS: &[F] = &[
    F::new("str(x)", "a value as text", |a| {
        if matches!(a[0], Value::Text(_)) { Ok(a[0].clone()) } else { Ok(Value::text(&printed(&a[0])?)) }
    }),
    F::new("lower(text)", "in small letters", |a| Ok(Value::text(&a[0].str()?.to_lowercase()))),
    F::new("upper(text)", "in capitals", |a| Ok(Value::text(&a[0].str()?.to_uppercase()))),
    F::new("strip(text)", "without white space at either end", |a| Ok(Value::text(a[0].str()?.trim_matches(is_space)))),
    F::new("replace(text, old, new)", "with every old replaced", |a| {
        Ok(Value::text(&a[0].str()?.replace(a[1].str()?, a[2].str()?)))
    }),
    F::new("startswith(text, start)", "whether it starts so", |a| {
        Ok(Value::Bool(a[0].str()?.starts_with(a[1].str()?)))
    }),
    F::new("endswith(text, end)", "whether it ends so", |a| Ok(Value::Bool(a[0].str()?.ends_with(a[1].str()?)))),
    F::new("split(text, sep=None)", "the pieces between separators, or the words", |a| match &a[1] {
        Value::None => Ok(Value::list(a[0].str()?.split(is_space).filter(|word| !word.is_empty()).map(Value::text))),
        separator if separator.str()?.is_empty() => error("the separator is empty"),
        separator => Ok(Value::list(a[0].str()?.split(separator.str()?).map(Value::text))),
    }),
    F::new("join(sep, pieces)", "the pieces with a separator between them", |a| {
        Ok(Value::text(&a[1].items()?.iter().map(Value::str).collect::<Outcome<Vec<_>>>()?.join(a[0].str()?)))
    }),
    F::new("encode(text)", "as UTF-8 bytes", |a| Ok(Value::Bytes(a[0].str()?.as_bytes().into()))),
];

/// Python counts the four ASCII separators too.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

/// As Python prints it. What NumPy prints depends on its options, and the order of a set on chance.
fn printed(value: &Value) -> Outcome<String> {
    let each = |items: &[Value]| items.iter().map(printed).collect::<Outcome<Vec<_>>>().map(|it| it.join(", "));
    let is_simple =
        |letter: char| letter.is_alphanumeric() || ((' '..='~').contains(&letter) && !"'\\".contains(letter));
    Ok(match value {
        Value::None | Value::Bool(_) | Value::Int(_) => value.to_string(),
        Value::Float(_) => match value.to_string().split_once('e') {
            Some((digits, power)) => format!("{digits}e{:+03}", power.parse::<i32>().unwrap_or(0)),
            None => value.to_string(),
        },
        Value::Text(text) if text.chars().all(is_simple) => format!("'{text}'"),
        Value::List(items) => format!("[{}]", each(items)?),
        Value::Tuple(items) => format!("({}{})", each(items)?, if items.len() == 1 { "," } else { "" }),
        Value::Record(record) if record.class.is_none() => {
            let fields = record.fields.iter().map(|(key, own)| Ok(format!("{}: {}", printed(key)?, printed(own)?)));
            format!("{{{}}}", fields.collect::<Outcome<Vec<_>>>()?.join(", "))
        }
        _ => return error(format!("`str` can't print {value:#} as Python would; use a helper")),
    })
}
