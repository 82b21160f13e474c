//! Values as Python would print them. The alternate form, `{:#}`, cuts long ones short.

use std::fmt;

use super::{Array, Complex, DType, PART, Value, class_name};

const SHORT_ITEMS: usize = 24;
const SHORT_LETTERS: usize = 200;

/// The shortest digits that name this value of a float dtype.
fn float_text(number: f64, dtype: DType) -> String {
    match dtype {
        _ if number.is_nan() => "nan".into(),
        DType::F16 | DType::F32 => format!("{:?}", number as f32),
        _ => format!("{number:?}"),
    }
}

fn complex_text(number: Complex, dtype: DType) -> String {
    let sign = if number.im.is_sign_negative() { '-' } else { '+' };
    format!("({}{sign}{}j)", float_text(number.re, dtype.real()), float_text(number.im.abs(), dtype.real()))
}

fn write_field((key, value): &(Value, Value), out: &mut fmt::Formatter) -> fmt::Result {
    write!(out, "{}=", key.as_text().unwrap_or_default().trim_start_matches(PART))?;
    fmt::Display::fmt(value, out)
}

pub fn shape_text(shape: &[usize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => out.write_str("None"),
            Self::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) => out.write_str(&float_text(*number, DType::F64)),
            Self::Complex(number) => out.write_str(&complex_text(*number, DType::C128)),
            Self::Object(object) if object.is_plain() => object.plain.fmt(out),
            Self::Object(object) if !object.text.is_empty() => out.write_str(&object.text),
            Self::Object(object) if let (Self::None, Self::Record(record)) = (&object.labels, &object.content) => {
                out.write_str(object.name())?;
                enclose(out, "(", &record.fields, ")", write_field)
            }
            Self::Object(object) => {
                let parts = Vec::from_iter([&object.labels, &object.content].into_iter().filter(|it| !it.is_none()));
                out.write_str(object.name())?;
                enclose(out, "(", &parts, ")", |part, out| part.fmt(out))
            }
            Self::Record(record) if let Some(class) = &record.class => {
                out.write_str(class_name(class))?;
                enclose(out, "(", &record.fields, ")", write_field)
            }
            Self::Text(text) => match text.char_indices().nth(SHORT_LETTERS).filter(|_| out.alternate()) {
                Some((end, _)) => write!(out, "{:?}... ({} letters)", &text[..end], text.chars().count()),
                None => write!(out, "{text:?}"),
            },
            Self::Bytes(bytes) if out.alternate() && bytes.len() > SHORT_LETTERS => {
                write!(out, "b\"{}\"... ({} bytes)", bytes[..SHORT_LETTERS].escape_ascii(), bytes.len())
            }
            Self::Bytes(bytes) => write!(out, "b\"{}\"", bytes.escape_ascii()),
            Self::List(items) => enclose(out, "[", items, "]", Self::fmt),
            Self::Tuple(items) => enclose(out, "(", items, if items.len() == 1 { ",)" } else { ")" }, Self::fmt),
            Self::Set(items) if items.is_empty() => out.write_str("set()"),
            Self::Set(items) => enclose(out, "{", items, "}", Self::fmt),
            Self::Record(record) => enclose(out, "{", &record.fields, "}", |(key, value), out| {
                key.fmt(out)?;
                out.write_str(": ")?;
                value.fmt(out)
            }),
            Self::Array(array) if out.alternate() && array.len() > 2 * SHORT_ITEMS => {
                let first = Vec::from_iter((0..4).map(|at| array.item_text(at))).join(", ");
                write!(out, "a {} array of shape {} [{first}, ...]", array.dtype(), shape_text(array.shape()))
            }
            Self::Array(array) => nest(out, array, 0, array.shape()),
        }
    }
}

impl Array {
    /// The element at a position in row-major order.
    pub fn item_text(&self, position: usize) -> String {
        match self.item(position) {
            Value::Float(number) => float_text(number, self.dtype()),
            Value::Complex(number) => complex_text(number, self.dtype()),
            other => other.to_string(),
        }
    }
}

fn nest(out: &mut fmt::Formatter, array: &Array, start: usize, shape: &[usize]) -> fmt::Result {
    let Some((&length, inner)) = shape.split_first() else { return out.write_str(&array.item_text(start)) };
    let starts: Vec<_> = (0..length).map(|row| start + row * inner.iter().product::<usize>()).collect();
    enclose(out, "[", &starts, "]", |&start, out| nest(out, array, start, inner))
}

fn enclose<T>(
    out: &mut fmt::Formatter,
    open: &str,
    items: &[T],
    close: &str,
    show: impl Fn(&T, &mut fmt::Formatter) -> fmt::Result,
) -> fmt::Result {
    out.write_str(open)?;
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.write_str(", ")?;
        }
        if out.alternate() && position == SHORT_ITEMS {
            write!(out, "... {} more", items.len() - position)?;
            break;
        }
        show(item, out)?;
    }
    out.write_str(close)
}
