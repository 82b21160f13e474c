//! What can be said about a value, for a run's coverage and for the condition behind a failure.

use std::borrow::Cow;

use morphcheck::condition::Measure;

use morphcheck_value::{Array, Value};

pub type Measures = Vec<(&'static str, Measure)>;

/// What kind of thing a value is, such as "an image", and measures that cost nothing to take. A value that is its
/// own measure has no noun.
pub struct Outline {
    pub noun: &'static str,
    pub measures: Measures,
    /// Worked out from the measures: they may explain a failure, and add nothing to coverage.
    pub derived: Measures,
}

/// The leading axes of an array, up to the last that lies in space; the rest hold channels.
pub fn spatial_axes(array: &Array) -> usize {
    match (&array.header, array.shape()) {
        (Some(header), _) => header.spacing.len(),
        (None, [_, _, 1..=4]) => 2,
        (None, shape) => shape.len(),
    }
}

pub fn size(length: usize) -> Measure {
    Measure::Int(length as i128)
}

pub fn label(name: &'static str) -> Measure {
    Measure::Label(Cow::Borrowed(name))
}

pub fn outline(value: &Value) -> Outline {
    let (noun, measures) = match value {
        Value::Int(number) => ("", vec![("", Measure::Int(*number))]),
        _ if value.as_int().is_none()
            && let Some(number) = value.as_float().filter(|number| !number.is_nan()) =>
        {
            ("", vec![("", Measure::Float(number))])
        }
        Value::Text(text) => ("text", vec![("length", size(text.chars().count()))]),
        Value::Bytes(bytes) => ("bytes", vec![("length", size(bytes.len()))]),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => ("a list", vec![("length", size(items.len()))]),
        Value::Record(_) => ("a record", Vec::new()),
        Value::Array(array) if !array.shape().is_empty() => {
            let names: &[_] = match array.shape().len() {
                1 => &["length"],
                2 => &["rows", "columns"],
                _ => &["shape[0]", "shape[1]", "shape[2]", "shape[3]", "shape[4]", "shape[5]", "shape[6]", "shape[7]"],
            };
            let lengths = names.iter().zip(array.shape()).map(|(&name, &length)| (name, size(length)));
            let axes = (array.shape().len() > 2).then(|| ("axes", size(array.shape().len())));
            ("an array", lengths.chain(axes).chain([("dtype", label(array.dtype().name()))]).collect())
        }
        _ => ("", vec![("", Measure::Label(value.to_string().into()))]),
    };
    Outline { noun, measures, derived: Vec::new() }
}

/// Measures that take a look at every element.
pub fn contents(value: &Value) -> Measures {
    let mut found = Measures::new();
    let mut flag = |phrase, is_true: bool| {
        if is_true {
            found.push((phrase, Measure::Present));
        }
    };
    if let Value::Text(text) = value {
        flag("a non-ASCII letter", !text.is_ascii());
        flag("white space", text.contains(char::is_whitespace));
        flag("white space at an end", text.trim() != &**text);
        flag("a capital", text.contains(char::is_uppercase));
        flag("a digit", text.contains(char::is_numeric));
        flag("punctuation", text.contains(|letter: char| letter.is_ascii_punctuation()));
        return found;
    }
    let is_flat = value.as_array().is_none_or(|array| array.shape().len() == 1);
    if is_flat
        && !matches!(value, Value::Record(_))
        && let Ok(items) = value.items()
    {
        flag("a repeated item", Value::set(items.clone()).parts().count() < items.len());
        flag("items out of order", !items.is_sorted_by(|a, b| a.order(b).is_le()));
    }
    let Some(array) = value.array().ok().filter(|array| !array.shape().is_empty() && !array.is_empty()) else {
        return found;
    };
    flag("a NaN", array.has_nan());
    let [low, high] = array.elements().range();
    flag("an infinity", low == f64::NEG_INFINITY || high == f64::INFINITY);
    flag("a zero", array.elements().blocks::<f64>().any(|block| block.contains(&0.0)));
    flag("one value throughout", low == high);
    let measure =
        |number: f64| if array.dtype().is_float() { Measure::Float(number) } else { Measure::Int(number as i128) };
    found.extend([("minimum", measure(low)), ("maximum", measure(high))]);
    found.extend(array.layout.name().map(|name| ("layout", label(name))));
    found
}

/// An array seen as an image: its last spatial axis is the width, and the one before it the height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub channels: usize,
}

impl Extent {
    pub fn of(array: &Array) -> Self {
        Self::of_shape(array.shape(), spatial_axes(array))
    }

    /// By its layout, if that is stated, and not by where its axes lie in memory.
    pub fn stated(array: &Array) -> Self {
        let Some(layout) = array.stated_layout() else { return Self::of(array) };
        let length = |letter| layout.match_indices(letter).map(|(axis, _)| array.shape()[axis]).product();
        Self { width: length('W'), height: length('H'), depth: length('D'), channels: length('C') }
    }

    pub fn of_shape(shape: &[usize], spatial_axes: usize) -> Self {
        let (space, channels) = shape.split_at(spatial_axes);
        let mut lengths = space.iter().rev().copied();
        let (width, height) = (lengths.next().unwrap_or(1), lengths.next().unwrap_or(1));
        let depth = lengths.fold(1, usize::saturating_mul);
        Self { width, height, depth, channels: channels.iter().copied().fold(1, usize::saturating_mul) }
    }
}
