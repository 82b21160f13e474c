//! What sort of thing a function of images returns, and where two of its pictures differ.

use morphcheck_formula::Evidence;
use morphcheck_formula::discovery::{Answers, Compared, Gap, Outcome, Profile, Purpose, Sample};
use morphcheck_plain::results::{self, CLASSES, LEVELS};
use morphcheck_plain::rounding::{Difference, difference};
use morphcheck_value::selection::unravel;
use morphcheck_value::{Array, DType, Value};

/// Traits that the code goes by. The catalog describes them.
pub const PICTURE: &str = "picture";
pub const LABELS: &str = "labels";
pub const RESIZED: &str = "resized";

const BORDER_WIDTH: usize = 3;
/// In a large image, some pixel always lies on a threshold.
const LEAST_SHARE: f64 = 1e-3;

/// Their shape doesn't depend on the content, as that of a list of points does.
fn are_pictures(results: &[Value]) -> bool {
    let shape = |value: &Value| value.as_array().map(|array| array.shape().to_vec());
    let is_flat = |shape: Vec<usize>| shape.len() >= 2 && shape[0] > 2 && shape[1] > 2;
    results.first().and_then(shape).is_some_and(is_flat) && results.iter().all(|it| shape(it) == shape(&results[0]))
}

/// The pictures, and the subscript of the first part that holds them, if the results are records.
fn pictures(results: Vec<Value>) -> Option<(Option<String>, Vec<Value>)> {
    let is_plain = |key: &str| key.chars().all(|it| it.is_ascii_alphanumeric() || "_ ".contains(it));
    let subscript = |key: &Value| match key.as_text() {
        Some(name) => is_plain(name).then(|| format!("['{name}']")),
        None => key.as_int().map(|number| format!("[{number}]")),
    };
    let subscripts: Vec<_> = match results.first()?.plain() {
        Value::Record(record) => record.fields.iter().map(|(key, _)| subscript(key)).collect(),
        Value::Tuple(items) => (0..items.len()).map(|at| subscript(&at.into())).collect(),
        _ => return are_pictures(&results).then_some((None, results)),
    };
    let parts = |at| Vec::from_iter(results.iter().map(|it| it.plain().parts().nth(at).cloned().unwrap_or_default()));
    let mut all = subscripts.into_iter().take(8).enumerate().map(|(at, subscript)| (subscript, parts(at)));
    all.find(|(subscript, parts)| subscript.is_some() && are_pictures(parts))
}

fn levels(array: &Array) -> Vec<f64> {
    let mut levels = Value::from(array.clone()).all_numbers();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    levels
}

/// It holds each whole number up to some count. They may be names or levels.
fn is_numbered(array: &Array) -> bool {
    let levels = levels(array);
    !array.dtype().is_inexact()
        && array.dtype() != DType::Bool
        && levels.first().is_some_and(|&first| first == 0.0 || first == 1.0)
        && levels.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Labels are numbered as they first appear, or never touch each other along a row.
fn is_labelling(array: &Array) -> bool {
    let (numbers, mut highest) = (array.floats(), 0.0_f64);
    let are_apart = |row: &[f64]| row.windows(2).all(|pair| pair[0] == pair[1] || pair[0] * pair[1] == 0.0);
    let is_next = |&label: &f64| {
        let is_next = label <= highest + 1.0;
        highest = highest.max(label);
        is_next
    };
    numbers.iter().all(is_next) || numbers.chunks(array.shape()[array.shape().len() - 1]).all(are_apart)
}

pub fn conclude(profile: &mut Profile, answers: &Answers) -> Result<(), &'static str> {
    let (form, least) = (profile.form(), profile.least);
    let found = pictures(answers.iter().map(|(_, result)| result.clone()).collect());
    let shown = found.as_ref().map_or_else(|| answers.iter().map(|it| it.1.clone()).collect(), |it| it.1.clone());
    match found {
        None => results::conclude(profile, answers)?,
        Some((part, pictures)) => {
            let arrays = || pictures.iter().filter_map(Value::as_array);
            let is_numbered = arrays().all(|it| is_numbered(it));
            let is_resized = answers.iter().zip(&pictures).any(|((x, _), y)| form.size_of(x) != form.size_of(y));
            let (traits, noun): (&[_], _) = if arrays().all(|it| levels(it).len() <= 2) {
                (&[PICTURE, CLASSES], "a mask")
            } else if is_numbered && arrays().all(|it| is_labelling(it)) {
                (&[PICTURE, CLASSES, LABELS], "labels")
            } else {
                (&[PICTURE, LEVELS], "an image")
            };
            let more = [(is_numbered, "numbered"), (is_resized, RESIZED), (part.is_some(), "compound")];
            profile.traits.extend(more.iter().filter(|it| it.0).map(|it| &it.1).chain(traits));
            let record = part.as_ref().map(|part| format!("a record whose {part} is ")).unwrap_or_default();
            profile.returns = format!("{record}{noun}{}", if is_resized { " of another size" } else { "" });
            profile.part = part;
        }
    }
    if shown.iter().flat_map(Value::all_numbers).any(|it| it < 0.0) {
        profile.traits.push("signed");
    }
    let way = match profile.guesses[0].channels {
        1 if profile.takes_lists => " as nested lists".into(),
        1 => String::new(),
        channels => format!(" of {channels} channels"),
    };
    let least = if least > 1 { format!(", {least}x{least} or larger") } else { String::new() };
    results::describe(profile, &format!("{}{way}{least}", form.plural));
    Ok(())
}

pub fn weigh(evidence: &Evidence, compared: Compared, profile: &Profile, sample: &Sample) -> Outcome {
    let Difference { sides: [left, right], allowed, gap, is_offset } =
        match difference(evidence, compared, profile, sample) {
            Ok(difference) => difference,
            Err(outcome) => return outcome,
        };
    let shape = evidence.sides[0].1.as_array().map(|array| array.shape());
    let Some(shape) = shape.filter(|it| it.len() >= 2 && profile.has(PICTURE)) else { return Outcome::Broken(gap) };
    // A complex element is two numbers.
    let parts = (left.len() / shape.iter().product::<usize>().max(1)).max(1);
    let is_outer = |at: usize| {
        let place = unravel(at / parts, shape);
        (0..2).any(|axis| place[axis] < BORDER_WIDTH || place[axis] + BORDER_WIDTH >= shape[axis])
    };
    let is_only_at_edges =
        left.len() == right.len() && (0..left.len()).all(|at| (left[at] - right[at]).abs() <= allowed || is_outer(at));
    let is_exact = profile.guesses[sample.guess].dtype.is_float() && sample.purpose != Purpose::Large;
    let is_clear = gap.share >= LEAST_SHARE && (gap.is_gross() || (is_exact && gap.relative > 0.005));
    Outcome::Broken(Gap { is_only_at_edges, is_clear: is_clear || is_offset, ..gap })
}
