//! Lists of numbers and single numbers as the argument of a function, and what all forms with numbers share.

use morphcheck::random::Rng;
use morphcheck_formula::discovery::{Bounds, Form, Guess, Narrowing};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Complex, DType, Value, shape_text};
use serde_json::{Value as Json, json};

use crate::content::NAMED;
use crate::{excuses, results, rounding};

pub const NOISE: &str = "noise";
/// Noise in two levels. But for these two, the contents are those of the `image` input.
pub const SPECKLE: &str = "speckle";
const BLACK: &str = "black";
const ARRAY_DTYPES: [DType; 7] = [DType::F64, DType::U8, DType::F32, DType::Bool, DType::U16, DType::I16, DType::I32];
/// Code for these is often an afterthought. Half precision rounds too coarsely for any relation to be asked of it.
const RARE_DTYPES: [DType; 5] = [DType::I64, DType::I8, DType::U32, DType::U64, DType::C128];
const PYTHON_DTYPES: [DType; 2] = [DType::F64, DType::I64];

/// Its ends, and whether it holds only whole numbers.
pub type Range = (f64, f64, bool);

pub const NUMERIC: Form = Form {
    contents: &[
        BLACK, "constant", "boolean", NOISE, SPECKLE, "impulse", "step", "extremes", "random", "ramp", "labels",
        "blobs",
    ],
    patterned,
    conclude: results::conclude,
    weigh: rounding::weigh,
    is_tie: |study, sample| excuses::is_unstable(study, sample, true),
    ..Form::OPAQUE
};

pub const LIST: Form = Form {
    names: &["list"],
    plural: "lists of numbers",
    traits: &["list", "array", "numbers"],
    sides: &["length"],
    nesting: Some(1),
    tiny: &[&[1], &[2], &[3], &[4]],
    large: &[&[5000], &[70_000]],
    guesses: |form, narrowing, as_lists| guesses(&model(form), narrowing, as_lists, ranges),
    of_example: |form, value| of_example(model(form), value.as_array().filter(|it| it.shape().len() == 1)?),
    declare: declare_array,
    make: |guess, bounds, rng| {
        let length = bounds.sides[0].0;
        piece(guess, &[length], rng).or_else(|| Some(painted(guess, &[length], bounds.content?, rng)?.into()))
    },
    meant: |_, _| Some("list"),
    ..NUMERIC
};

pub const NUMBER: Form = Form {
    names: &["number"],
    plural: "single numbers",
    traits: &["number", "numbers"],
    nesting: Some(0),
    is_commonplace: true,
    guesses: |form, narrowing, _| guesses(&model(form), narrowing, true, ranges),
    declare: |guess, _| Json::from_iter([values(guess, None)]),
    make: |guess, bounds, rng| {
        // Most functions do their work near zero, and level off far from it.
        let ((low, high), scale) = (guess.range, [1.0, 0.1, 0.02][rng.usize(..3)]);
        let end = |end: f64| if guess.is_whole { (end * scale).round() } else { end * scale }.clamp(low, high);
        let range = if bounds.content? == NOISE { (end(low), end(high)) } else { guess.range };
        Some(painted(&Guess { range, ..guess.clone() }, &[1], bounds.content?, rng)?.item(0))
    },
    ..NUMERIC
};

fn model(form: &'static Form) -> Guess {
    Guess { contents: &[NOISE], ..Guess::of(form) }
}

fn ranges(dtype: DType, top: f64) -> Vec<Range> {
    match dtype.int_range() {
        None => vec![(-100.0, 100.0, false), (0.125, 100.0, false), (0.0, 1.0, false)],
        Some((..0, _)) => vec![(-100.0, 100.0, true), (0.0, 100.0, true), (1.0, 20.0, true)],
        Some(_) => whole_ranges(top),
    }
}

pub fn whole_ranges(top: f64) -> Vec<Range> {
    vec![(0.0, top, true), (1.0, top, true), (0.0, top.min(255.0), true), (0.0, 1.0, true)]
}

/// For each dtype, guesses like the model. `usual` gives a dtype's ranges up to some top, the widest first.
pub fn guesses(
    model: &Guess,
    narrowing: &Narrowing,
    as_lists: bool,
    usual: fn(DType, f64) -> Vec<Range>,
) -> Vec<Vec<Guess>> {
    let of_dtype = |&dtype: &DType| {
        let top = dtype.int_range().map_or(1.0, |(_, top)| top.min(if as_lists { 255 } else { 65535 }) as f64);
        let wider = |range: Range| match dtype {
            _ if narrowing.values.is_some() => None,
            DType::I8 => (range == (0.0, top, true)).then_some((-top - 1.0, top)),
            _ => (range == (0.0, 1.0, false) && dtype.is_float()).then_some((-1.0, 1.0)),
        };
        let mut ranges = match (narrowing.values, dtype.int_range()) {
            (Some((low, high)), None) => vec![(dtype.round(low), dtype.round(high), false)],
            (Some((low, high)), Some((least, most))) => {
                vec![(low.ceil().max(least as f64).max(-1e15), high.floor().min(most as f64).min(1e15), true)]
            }
            (None, _) => usual(dtype, top),
        };
        ranges.retain(|(low, high, _)| low < high && (high - low).is_finite());
        let guess = |range @ (low, high, is_whole): Range| Guess {
            dtype,
            range: (low, high),
            is_whole,
            wider: wider(range),
            is_rare: !as_lists && narrowing.dtypes.is_empty() && RARE_DTYPES.contains(&dtype),
            // Noise in booleans is speckle.
            contents: &model.contents[usize::from(dtype == DType::Bool && model.contents.len() > 1)..],
            ..model.clone()
        };
        ranges.into_iter().map(guess).collect()
    };
    let mut dtypes = if as_lists { PYTHON_DTYPES.to_vec() } else { [&ARRAY_DTYPES[..], &RARE_DTYPES].concat() };
    // Complex numbers lie within no range.
    dtypes.retain(|dtype| !dtype.is_complex() || narrowing.values.is_none());
    if narrowing.dtypes.is_empty() { &dtypes } else { &narrowing.dtypes }.iter().map(of_dtype).collect()
}

pub fn declare_array(guess: &Guess, bounds: &Bounds) -> Json {
    let ((key, values), shape) = (values(guess, None), Vec::from_iter(bounds.sides.iter().copied().map(length)));
    json!({ "array": { "dtype": guess.dtype.name(), "shape": shape, key: values } })
}

pub fn of_example(model: Guess, array: &Array) -> Option<Guess> {
    let (dtype, numbers) = (array.dtype(), array.floats().into_iter().filter(|it| it.is_finite()));
    let usual = (0.0_f64, if dtype == DType::U8 { 255.0_f64 } else { 1.0 });
    let range = numbers.fold(usual, |(low, high), it| (low.min(it), high.max(it)));
    let examples = vec![array.clone().into()];
    (!array.is_empty()).then(|| Guess {
        dtype,
        range,
        is_whole: !dtype.is_float(),
        examples,
        contents: &[NOISE],
        ..model
    })
}

/// A side, as an input declares it.
pub fn length((low, high): (usize, usize)) -> Json {
    if low == high { json!(low) } else { json!([low, high]) }
}

/// The key of an input that says which numbers it has, and its value.
pub fn values(guess: &Guess, content: Option<&str>) -> (&'static str, Json) {
    let (low, high) = guess.range;
    let number = |number: f64| if guess.is_whole { json!(number as i64) } else { json!(number) };
    match content {
        Some(SPECKLE) => ("values", json!([number(low), number(high)])),
        Some(BLACK) => ("values", json!([number(0_f64.clamp(low, high))])),
        _ => (if guess.is_whole { "int" } else { "float" }, json!([number(low), number(high)])),
    }
}

/// The content of an input that gives this one, with the right `values`.
pub fn input_content(content: &str) -> &str {
    match content {
        SPECKLE => NOISE,
        BLACK => "constant",
        other => other,
    }
}

/// Of one axis or two. The parts of complex numbers are painted apart.
pub fn painted(guess: &Guess, shape: &[usize], content: &str, rng: &mut Rng) -> Option<Array> {
    let (low, high) = guess.range;
    let number = |share: f64| match content {
        BLACK => 0_f64.clamp(low, high),
        SPECKLE => low + (high - low) * share.round(),
        _ if guess.is_whole => (low + (share * (high - low + 1.0)).floor()).min(high),
        _ => (low + (high - low) * share).min(high),
    };
    let (painter, (&width, rows)) = (NAMED.iter().find(|it| it.0 == input_content(content))?.1, shape.split_last()?);
    let height = rows.iter().product();
    let mut part = || Vec::from_iter(painter.paint([1, height, width], rng)(0..height * width).into_iter().map(number));
    if guess.dtype.is_complex() {
        let numbers = Vec::from_iter(part().into_iter().zip(part()).map(|(re, im)| Complex::new(re, im)));
        return Array::from_complexes(guess.dtype, shape.into(), &numbers).ok();
    }
    Array::from_floats(guess.dtype, shape.into(), &part()).ok()
}

/// Of one of the examples, as near to these lengths as it allows.
pub fn piece(guess: &Guess, lengths: &[usize], rng: &mut Rng) -> Option<Value> {
    let example = rng.choice(&guess.examples)?.as_array()?;
    let mut selection = Selection::whole(example);
    for (axis, (&length, &whole)) in lengths.iter().zip(example.shape()).enumerate() {
        let start = rng.usize(..=whole.saturating_sub(length));
        selection = selection.crop(axis, start..whole.min(start + length));
    }
    Some(example.select(&selection).into())
}

fn patterned(guess: &Guess, like: &Value, shape: &[usize], rule: usize) -> Option<(Value, String)> {
    let (Guess { dtype, range: (low, high), .. }, count) = (guess, shape.iter().product::<usize>());
    let (share, text): (&dyn Fn(usize) -> f64, _) = match rule {
        0 => (&|at| f64::from(at >= count / 3), format!("(np.arange({count}) >= {})", count / 3)),
        1 => (&|at| f64::from(at * at % 251 > 125), format!("(np.arange({count}) ** 2 % 251 > 125)")),
        2 => (&|at| (at * at % 251) as f64 / 250.0, format!("(np.arange({count}) ** 2 % 251 / 250)")),
        _ => return None,
    };
    let levels = (0..count).map(|at| share(at) * (high - low) + low);
    let levels = Vec::from_iter(levels.map(|level| if dtype.is_float() { level } else { level.trunc() }));
    let array = Array::from_floats(*dtype, shape.into(), &levels).ok()?.with_header(like.as_array()?.header.clone());
    let scaled = if guess.range == (0.0, 1.0) { text } else { format!("({text} * {:?} + {low:?})", high - low) };
    Some((array.into(), format!("{scaled}.astype(\"{dtype}\").reshape{}", shape_text(shape))))
}
