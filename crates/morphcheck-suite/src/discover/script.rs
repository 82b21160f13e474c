//! A finding as a few lines of plain Python, which fail while the bug is there.

use morphcheck_formula::call::Answer;
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_formula::formula::{Evidence, Judgement};
use morphcheck_value::{Array, DType, Value, shape_text};

use super::kind::Form;
use super::law::{Law, Role};
use super::profile::{Profile, Returns};
use super::study::Sample;
use crate::catalog::pieces;

/// The functions of formulas that NumPy has under the same name.
const IN_NUMPY: [&str; 19] = [
    "rot90",
    "fliplr",
    "flipud",
    "flip",
    "roll",
    "sort",
    "repeat",
    "concatenate",
    "minimum",
    "maximum",
    "full_like",
    "zeros_like",
    "abs",
    "max",
    "min",
    "sum",
    "count_nonzero",
    "transpose",
    "pad",
];
const DEFINED: [(&str, &str); 5] = [
    ("interior", "lambda a, r: a[r : len(a) - r, r : a.shape[1] - r] if np.ndim(a) else a"),
    ("uniform", "lambda a: np.broadcast_to(a[:1, :1], a.shape)"),
    ("match", "lambda a, y: a != 0 if y.dtype == bool else a"),
    (
        "mask",
        "lambda a: a if a.min() == a.max() else ((a > a.min() / 2 + a.max() / 2) * (a.max() if a.max() > 0 else 1)).astype(a.dtype)",
    ),
    (
        "relabel",
        "lambda a: (lambda seen: np.reshape([seen.setdefault(v, len(seen)) for v in a.flat], a.shape))({0: 0})",
    ),
];
/// For images with channels, where NumPy's would take in the last axis too.
const IN_COLOUR: [(&str, &str); 1] = [("pad", "lambda a, r, *mode: np.pad(a, [(r, r), (r, r), (0, 0)], *mode)")];
const VIEWS: [(&str, &str); 5] = [
    ("'fortran'", "np.asfortranarray(x)"),
    ("'strided'", "np.full([2 * n for n in x.shape], 85, x.dtype)[(slice(None, None, 2),) * x.ndim]\nsame[...] = x"),
    ("'reversed'", "np.flip(np.flip(x).copy())"),
    ("'byte-swapped'", "x.astype(x.dtype.newbyteorder())"),
    ("'read-only'", "x.copy()\nsame.flags.writeable = False"),
];

/// Lines that give the function the name `f`.
pub struct Import {
    pub lines: String,
    /// Others, where those would hide a change to the argument.
    pub passing_changes: Option<String>,
}

fn number(array: &Array, at: usize) -> String {
    match array.item_text(at).as_str() {
        "True" => "1".into(),
        "False" => "0".into(),
        text => text.replace("nan", "np.nan").replace("inf", "np.inf"),
    }
}

fn nested(array: &Array, start: usize, shape: &[usize]) -> String {
    let Some((&length, inner)) = shape.split_first() else { return number(array, start) };
    let rows = (0..length).map(|row| nested(array, start + row * inner.iter().product::<usize>(), inner));
    format!("[{}]", Vec::from_iter(rows).join(", "))
}

/// Written out, or in runs of equal values, whichever is shorter.
fn literal(value: &Value) -> String {
    let Some(array) = value.as_array() else { return value.plain().to_string() };
    let (dtype, shape) = (array.dtype(), shape_text(array.shape()));
    let items = Vec::from_iter((0..array.len()).map(|at| number(array, at)));
    let runs = Vec::from_iter(items.chunk_by(|a, b| a == b));
    let list = |each: &dyn Fn(&[String]) -> String| Vec::from_iter(runs.iter().map(|run| each(run))).join(", ");
    let packed = match &runs[..] {
        [only] => format!("np.full({shape}, {}, dtype=\"{dtype}\")", only[0]),
        _ => {
            let (values, counts) = (list(&|run| run[0].clone()), list(&|run| run.len().to_string()));
            format!("np.repeat(np.array([{values}], dtype=\"{dtype}\"), [{counts}]).reshape{shape}")
        }
    };
    let whole = format!("np.array({}, dtype=\"{dtype}\")", nested(array, 0, array.shape()));
    if whole.len() <= packed.len().max(110) { whole } else { packed }
}

/// What lies between a bracket that has just opened and its partner.
fn enclosed(text: &str) -> &str {
    let mut depth = 1;
    let closes = |letter: char| {
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        depth == 0
    };
    &text[..text.find(closes).unwrap_or(text.len())]
}

struct Translation<'a> {
    law: &'a Law,
    form: Form,
    /// NumPy's narrow integers wrap around, and a formula's don't.
    may_calculate: bool,
    known: Vec<String>,
    lines: Vec<String>,
}

impl Translation<'_> {
    /// None if the formula uses something that has no short form in NumPy.
    fn python(&mut self, formula: &str) -> Option<String> {
        let mut parts =
            pieces(formula).filter(|(piece, _)| !piece.trim().is_empty()).map(|(piece, _)| piece).peekable();
        let mut previous = "";
        while let Some(piece) = parts.next() {
            let is_number = |piece: &str| piece.parse::<f64>().is_ok();
            let is_constant = is_number(previous) && parts.peek().is_some_and(|next| is_number(next));
            if ["+", "-", "*"].contains(&piece) && !is_constant && !self.may_calculate && !previous.is_empty() {
                return None;
            }
            previous = piece;
        }
        let (mut text, mut position) = (String::new(), 0);
        for (piece, is_name) in pieces(formula) {
            position += piece.len();
            if !is_name
                || piece.starts_with(|first: char| first.is_numeric())
                || self.known.iter().any(|it| it == piece)
            {
                text += piece;
                continue;
            }
            let own =
                IN_COLOUR.iter().filter(|_| self.form == Form::Colour).chain(&DEFINED).find(|(name, _)| *name == piece);
            let assignment = format!("let({piece} := ");
            match (own, self.law.when.iter().find_map(|when| when.split_once(&assignment))) {
                _ if formula[position..].starts_with(" := ") => {}
                (Some((name, definition)), _) => self.lines.push(format!("{name} = {definition}")),
                (_, Some((_, rest))) => {
                    let value = self.python(enclosed(rest))?;
                    self.lines.push(format!("{piece} = {value}"));
                }
                _ if piece == "transpose" && self.form != Form::Grey => {
                    self.lines.push("transpose = lambda a: np.swapaxes(a, 0, 1)".into())
                }
                _ if ["max", "min"].contains(&piece) && enclosed(formula.get(position + 1..)?).contains(',') => {
                    return None;
                }
                _ if IN_NUMPY.contains(&piece) => {
                    text += &format!("np.{piece}");
                    continue;
                }
                _ => return None,
            }
            self.known.push(piece.into());
            text += piece;
        }
        Some(text)
    }
}

/// Half of a difference, in one digit: more than rounding, and less than the bug.
fn allowance(evidence: &Evidence) -> Option<f64> {
    let half = evidence.distance.filter(|it| it.largest.is_finite())?.largest / 2.0;
    format!("{half:.0e}").parse().ok()
}

fn assert_same(left: &str, right: &str, evidence: &Evidence, is_record: bool) -> String {
    match allowance(evidence).filter(|_| !is_record) {
        Some(allowed) => format!("np.testing.assert_allclose({left}, {right}, rtol=0, atol={allowed:?})"),
        None => format!("np.testing.assert_equal({left}, {right})"),
    }
}

fn comparison(
    law: &Law,
    profile: &Profile,
    sample: &Sample,
    evidence: &Evidence,
    is_whole: bool,
) -> Option<Vec<String>> {
    let [(left, _), (right, _)] = &evidence.sides[..] else { return None };
    let dtype = profile.taken[sample.kind].kind.dtype;
    let known = ["x", "f", "len", "if", "else", "and"].map(String::from).into();
    let may_calculate = dtype.is_float() || dtype == DType::I64;
    let mut translation = Translation { law, form: profile.form(), may_calculate, known, lines: Vec::new() };
    let bare = |text: &str| text.replace([' ', '\n', '(', ')'], "");
    let operator = ["==", "<=", ">=", "<", ">"]
        .into_iter()
        .find(|it| bare(&law.holds).contains(&bare(&format!("{left}{it}{right}"))))?;
    let bracketed =
        |side: String| if side.contains(":=") && !side.starts_with(['(', 'n']) { format!("({side})") } else { side };
    let (left, right) = (bracketed(translation.python(left)?), bracketed(translation.python(right)?));
    translation.lines.push(match operator {
        "==" => assert_same(&left, &right, evidence, is_whole || profile.returns == Returns::Record),
        _ => format!("assert np.all({left} {operator} {right})"),
    });
    Some(translation.lines)
}

fn of_purity(law: &Law, profile: &Profile, ruling: &Ruling, is_whole: bool) -> String {
    let is_record = is_whole || profile.returns == Returns::Record || profile.part.is_some();
    let view = VIEWS.iter().find(|(name, _)| law.holds.contains(name)).map(|(_, lines)| lines);
    let flat = "np.concatenate([np.ravel(part) for part in (y.values() if isinstance(y, dict) else y)])";
    match (&ruling.judgement, view, law.name) {
        (Judgement::Violated(evidence), Some(view), _) => {
            format!("same = {view}\n{}", assert_same("f(same)", "f(x)", evidence, is_record))
        }
        (_, Some(view), _) => format!("f(x.copy())\nsame = {view}\nf(same)"),
        (Judgement::Faulted(..), ..) => "f(x)".into(),
        (_, _, "deterministic") => {
            "first = f(x.copy())\nfor _ in range(100):\n    np.testing.assert_equal(f(x.copy()), first)".into()
        }
        (_, _, "input-unchanged") if profile.takes_lists => {
            "given = x.tolist()\nfunction(given)\nassert given == x.tolist(), given".into()
        }
        (_, _, "input-unchanged") => "given = x.copy()\nf(given)\nnp.testing.assert_array_equal(given, x)".into(),
        (_, _, "finite") => format!("y = f(x)\nassert np.isfinite({}).all(), y", if is_record { flat } else { "y" }),
        _ if is_record => "np.testing.assert_equal(f(x), f(x.astype(\"float64\")))".into(),
        _ => {
            let is_whole = ruling.exchanges.get(1).and_then(|it| crate::check::describe::result(&it.reply).ok());
            let is_whole =
                is_whole.is_some_and(|y| y.has_array(&|it| !it.dtype().is_float() && it.dtype() != DType::Bool));
            let clip = "\nwide = np.clip(wide, np.iinfo(y.dtype).min, np.iinfo(y.dtype).max)";
            let (clip, allowed) = if is_whole { (clip, ", atol=2") } else { ("", "") };
            format!(
                "y, wide = f(x), f(x.astype(\"float64\")){clip}\nnp.testing.assert_allclose(y, wide, rtol=0.01{allowed})"
            )
        }
    }
}

/// Where a formula can't be put into NumPy: the calls that it made, and the results that were wrong together.
fn replayed(law: &Law, ruling: &Ruling, evidence: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    let mut seen = Vec::new();
    for exchange in ruling.exchanges.iter().rev().take(4).rev() {
        if let (false, Ok(result)) = (seen.contains(&&exchange.call), crate::check::describe::result(&exchange.reply)) {
            seen.push(&exchange.call);
            lines.push(format!("    ({}, {}),", literal(&exchange.call.args[0]), literal(&result)));
        }
    }
    let claim = format!("# These results break {}: {}", law.name, evidence.summary.replace('\n', " "));
    let check = "assert not all(np.shape(y := f(given)) == np.shape(wrong) and np.allclose(y, wrong, equal_nan=True) for given, wrong in calls)";
    [vec![claim, "calls = [".into()], lines, vec!["]".into(), check.into()]].concat()
}

/// Whether two objects were compared as they are, with their labels, and not by their arrays.
fn compares_objects(ruling: &Ruling) -> bool {
    let Judgement::Violated(evidence) = &ruling.judgement else { return false };
    let has_object = |(_, side): &(_, Value)| side.has_object(&|object| !object.is_plain());
    evidence.sides.len() == 2 && evidence.sides.iter().all(has_object)
}

pub fn reproduction(law: &Law, profile: &Profile, sample: &Sample, ruling: &Ruling, import: &Import) -> String {
    let import = import.passing_changes.as_ref().filter(|_| law.name == "input-unchanged").unwrap_or(&import.lines);
    let mut lines = vec!["import numpy as np".into(), import.clone(), String::new()];
    let is_whole = compares_objects(ruling);
    let reading = ruling.exchanges.iter().find_map(|exchange| match &exchange.reply.answer {
        Answer::Returned(result) => Some(result.reading("y", is_whole)),
        _ => None,
    });
    if let Some(reading) = reading.filter(|it| it != "y" && matches!(ruling.judgement, Judgement::Violated(_))) {
        lines.push(format!("contents = lambda y: {reading}\nsubject, f = f, lambda a: contents(subject(a))"));
    }
    let part = profile.part.as_deref().filter(|_| law.role != Role::Pure);
    if profile.takes_lists {
        let call = format!("function(np.asarray(a).tolist()){}", part.unwrap_or(""));
        let is_array = profile.returns != Returns::Record && (profile.part.is_none() || part.is_some());
        lines.push(format!("function, f = f, lambda a: {}", if is_array { format!("np.array({call})") } else { call }));
    } else if let Some(part) = part {
        lines.push(format!("function, f = f, lambda a: function(a){part}"));
    }
    let x = format!("x = {}", sample.recipe.clone().unwrap_or_else(|| literal(sample.x())));
    match (&ruling.judgement, law.role) {
        (Judgement::Violated(evidence), role) if role != Role::Pure => {
            match comparison(law, profile, sample, evidence, is_whole) {
                Some(own) => lines.extend([x].into_iter().chain(own)),
                None => lines.extend(replayed(law, ruling, evidence)),
            }
        }
        _ => lines.extend([x, of_purity(law, profile, ruling, is_whole)]),
    }
    lines.join("\n") + "\n"
}
