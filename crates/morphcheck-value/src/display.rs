//! Values as Python would print them. `{:#}` cuts long ones short, and `{:+}` gives source that makes them again, in
//! which `np` is NumPy.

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

fn text_literal(text: &str) -> String {
    // Rust and Python agree on every escape but those by number.
    let escaped = |letter: char| match letter.escape_debug().to_string() {
        _ if letter == '\'' => letter.into(),
        long if long.len() > 4 && letter > '\u{ffff}' => format!("\\U{:08x}", letter as u32),
        long if long.len() > 4 || letter == '\0' => format!("\\u{:04x}", letter as u32),
        short => short,
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

/// Python has no literal for a NaN or an infinity.
fn number_source(number: &Value, text: String) -> String {
    match number {
        Value::Float(number) if !number.is_finite() => format!("float(\"{text}\")"),
        Value::Complex(number) if !number.is_finite() => format!("complex(\"{text}\")"),
        _ => text,
    }
}

/// Written out, or in runs of equal values, whichever is shorter.
fn array_source(array: &Array) -> String {
    let (dtype, shape) = (array.dtype(), shape_text(array.shape()));
    let item = |at| match array.item(at) {
        Value::Bool(flag) => u8::from(flag).to_string(),
        number => number_source(&number, array.item_text(at)),
    };
    let items = Vec::from_iter((0..array.len()).map(item));
    let runs = items.chunk_by(|a, b| a == b);
    let (values, counts): (Vec<_>, Vec<_>) = runs.map(|run| (run[0].as_str(), run.len().to_string())).unzip();
    let packed = match values[..] {
        [] => return format!("np.zeros({shape}, dtype=\"{dtype}\")"),
        [only] => format!("np.full({shape}, {only}, dtype=\"{dtype}\")"),
        _ => {
            let (values, counts) = (values.join(", "), counts.join(", "));
            format!("np.repeat(np.array([{values}], dtype=\"{dtype}\"), [{counts}]).reshape{shape}")
        }
    };
    let nested = fmt::from_fn(|out| nest(out, &|at| items[at].clone(), 0, array.shape()));
    let whole = format!("np.array({nested}, dtype=\"{dtype}\")");
    if whole.len() <= packed.len().max(110) { whole } else { packed }
}

fn write_field((key, value): &(Value, Value), out: &mut fmt::Formatter) -> fmt::Result {
    key.as_text().map_or(Ok(()), |name| write!(out, "{}=", name.trim_start_matches(PART)))?;
    fmt::Display::fmt(value, out)
}

pub fn shape_text(shape: &[usize]) -> String {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", lengths.join(", "), if shape.len() == 1 { "," } else { "" })
}

impl Value {
    /// Whether this source text is just the value, apart from its spaces and its kind of quotes.
    pub fn is_written_as(&self, source: &str) -> bool {
        let plain = |text: &str| text.replace(' ', "").replace('\'', "\"");
        !self.has_array(&|array| array.len() > source.len()) && plain(source) == plain(&self.to_string())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_source = out.sign_plus();
        let as_asked = |text: String| if is_source { number_source(self, text) } else { text };
        match self {
            Self::None => out.write_str("None"),
            Self::Bool(flag) => out.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) => out.write_str(&as_asked(float_text(*number, DType::F64))),
            Self::Complex(number) => out.write_str(&as_asked(complex_text(*number, DType::C128))),
            Self::Array(array) if is_source => out.write_str(&array_source(array)),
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
                Some((end, _)) => write!(out, "{}... ({} letters)", text_literal(&text[..end]), text.chars().count()),
                None => out.write_str(&text_literal(text)),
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
                let article = if array.dtype().name().starts_with('i') { "an" } else { "a" };
                write!(out, "{article} {} array of shape {} [{first}, ...]", array.dtype(), shape_text(array.shape()))
            }
            Self::Array(array) => nest(out, &|at| array.item_text(at), 0, array.shape()),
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

fn nest(out: &mut fmt::Formatter, item: &dyn Fn(usize) -> String, start: usize, shape: &[usize]) -> fmt::Result {
    let Some((&length, inner)) = shape.split_first() else { return out.write_str(&item(start)) };
    let starts: Vec<_> = (0..length).map(|row| start + row * inner.iter().product::<usize>()).collect();
    enclose(out, "[", &starts, "]", |&start, out| nest(out, item, start, inner))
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
