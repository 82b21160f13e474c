//! Grey images, colour images and volumes as the argument of a function.

use morphcheck_formula::discovery::{Bounds, Form, Guess, Narrowing};
use morphcheck_formula::features::spatial_axes;
use morphcheck_plain::forms::{self, NOISE, NUMERIC, Range, SPECKLE, input_content, length, piece};
use morphcheck_value::{Array, DType, Value};
use serde_json::{Value as Json, json};

use super::results;

/// The layout of every volume, so that a finding's flips and turns are NumPy's own.
const LAYOUT: &str = "HWD";
/// A volume's last axis, which no symmetry turns.
const THICKNESS: usize = 7;
/// Past this, a volume gets fewer slices than its least side asks for.
const MOST_VOXELS: usize = 4 << 20;

const GREY: Form = Form {
    names: &["grey", "gray"],
    plural: "grey images",
    traits: &["image", "grey", "array", "numbers"],
    sides: &["height", "width"],
    nesting: Some(2),
    tiny: &[&[1, 1], &[1, 7], &[7, 1], &[2, 2], &[2, 3], &[3, 3], &[4, 3], &[3, 9], &[4, 4], &[19, 1]],
    // Past 2^16 pixels, past sums of 2^24, past 2^20 pixels, and past 2^16 columns.
    large: &[&[300, 260], &[520, 516], &[1030, 1026], &[8, 66_000]],
    guesses: |form, narrowing, as_lists| guesses(form, 1, narrowing, as_lists),
    of_example: |form, value| forms::of_example(Guess::of(form), value.as_array().filter(|it| it.shape().len() == 2)?),
    // No `image` input is complex.
    declare: |guess, bounds| match guess.dtype.is_complex() {
        true => forms::declare_array(guess, bounds),
        false => declare(guess, bounds, None),
    },
    make: |guess, bounds, rng| match [bounds.sides[0].0, bounds.sides[1].0] {
        shape if guess.dtype.is_complex() => Some(forms::painted(guess, &shape, bounds.content?, rng)?.into()),
        shape => piece(guess, &shape, rng),
    },
    modelled: white,
    meant,
    conclude: results::conclude,
    weigh: results::weigh,
    ..NUMERIC
};

const COLOUR: Form = Form {
    names: &["colour", "color"],
    plural: "colour images",
    traits: &["image", "colour", "array", "numbers"],
    nesting: Some(3),
    guesses: |form, narrowing, as_lists| [3, 4].map(|channels| guesses(form, channels, narrowing, as_lists)).concat(),
    of_example: |form, value| {
        let array = in_our_layout(value).filter(|it| spatial_axes(it) == 2)?;
        forms::of_example(Guess { channels: array.shape()[2], ..Guess::of(form) }, &array)
    },
    meant: |_, _| None,
    ..GREY
};

const VOLUME: Form = Form {
    names: &["volume"],
    plural: "volumes",
    traits: &["image", "array", "numbers"],
    sides: &["shape[0]", "shape[1]"],
    nesting: None,
    large: &[&[300, 260], &[520, 516]],
    of_example: |form, value| forms::of_example(Guess::of(form), &in_our_layout(value)?),
    declare: |guess, bounds| declare(guess, bounds, Some(depth(bounds))),
    make: |guess, bounds, rng| piece(guess, &[bounds.sides[0].0, bounds.sides[1].0, depth(bounds).0], rng),
    meant: |_, _| None,
    ..GREY
};

pub const FORMS: &[Form] = &[GREY, COLOUR, VOLUME];

fn ranges(dtype: DType, top: f64) -> Vec<Range> {
    match dtype.is_inexact() {
        true => vec![(0.0, 1.0, false), (0.125, 1.0, false), (0.0, 255.0, true), (0.0, 1.0, true)],
        false => forms::whole_ranges(top),
    }
}

fn guesses(form: &'static Form, channels: usize, narrowing: &Narrowing, as_lists: bool) -> Vec<Vec<Guess>> {
    let model = Guess { channels, contents: &[NOISE, SPECKLE, "boolean", "blobs", "labels"], ..Guess::of(form) };
    let mut all = forms::guesses(&model, narrowing, as_lists, ranges);
    all.retain(|own| *form == GREY || own.iter().all(|guess| !guess.dtype.is_complex()));
    all
}

/// An array of three axes, whose first two are those that the symmetries turn.
fn in_our_layout(value: &Value) -> Option<Array> {
    let array = Array::clone(value.as_array().filter(|it| it.shape().len() == 3)?);
    Some(if array.plane() == Ok([0, 1]) { array } else { array.with_layout(LAYOUT) })
}

fn depth(Bounds { sides, least, .. }: &Bounds) -> (usize, usize) {
    let depth = THICKNESS.max(*least.min(&(MOST_VOXELS / (sides[0].1 * sides[1].1).max(1))));
    sides.get(2).copied().unwrap_or((depth, depth))
}

fn declare(guess: &Guess, bounds: &Bounds, depth: Option<(usize, usize)>) -> Json {
    let (key, values) = forms::values(guess, bounds.content);
    let is_usual = match guess.dtype.int_range() {
        Some((low, high)) => guess.range == (low as f64, high as f64),
        None => guess.range == (0.0, 1.0) && !guess.is_whole,
    };
    json!({ "image": {
        "dtype": guess.dtype.name(),
        "height": length(bounds.sides[0]),
        "width": length(bounds.sides[1]),
        "depth": depth.map(length),
        "layout": depth.map(|_| LAYOUT),
        "channels": (guess.channels > 1).then_some(guess.channels),
        "content": bounds.content.map(input_content),
        key: (!is_usual || bounds.content.is_some()).then_some(values),
    } })
}

/// The least white image that is like `x`.
fn white(guess: &Guess, x: &Value, least: usize) -> Value {
    let white = x.as_array().and_then(|array| {
        let shape = [&[least, least], &array.shape()[2..]].concat();
        let white = Array::from_floats(guess.dtype, vec![], &[guess.range.1]).ok()?.broadcast(&shape);
        Some(white.derived_from(array).with_header(array.header.clone()).into())
    });
    white.unwrap_or_default()
}

/// Code for lists often takes an array by accident. It then answers with a list, or sums the rows as if they were
/// its items.
fn meant(image: &Value, result: &Value) -> Option<&'static str> {
    let is_list = matches!(result, Value::List(_));
    if is_list && result.parts().all(|row| matches!(row, Value::List(_)) && row.weight() > 3) {
        return Some("grey");
    }
    let row = &image.as_array()?.shape()[1..];
    let is_row = result.as_array().is_some_and(|it| it.shape() == row);
    (is_row || (is_list && result.parts().any(|it| it.as_array().is_some()))).then_some("list")
}
