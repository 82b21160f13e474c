//! Learns what a function takes, by giving it one thing after another.

use std::time::{Duration, Instant};

use morphcheck_formula::call::{Answer, Halt};
use morphcheck_value::{DType, Value};

use super::Narrowing;
use super::kind::{Form, Kind, SPECKLE, Size};
use super::lab::{Lab, is_too_late, what_it_did};
use super::profile::{Profile, Taken, is_uniform, magnitude, numbers};
use super::returns::{is_numbered, picture_part, returns};

const SIZES: [Size; 5] = [[16, 24], [32, 32], [64, 64], [8, 8], [3, 3]];
const SIDES: [usize; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 24, 32];
const CONTENTS: [&str; 5] = ["noise", SPECKLE, "boolean", "blobs", "labels"];
const ARRAY_DTYPES: [DType; 7] = [DType::F64, DType::U8, DType::F32, DType::Bool, DType::U16, DType::I16, DType::I32];
const PLAIN_DTYPES: [DType; 2] = [DType::F64, DType::I64];

/// The function as a callee that gets arrays, and as one that gets nested lists.
#[derive(Clone, Copy)]
pub struct Entrances {
    pub arrays: Option<usize>,
    pub lists: Option<usize>,
}

pub struct Learner<'a, 'b, 'c> {
    pub lab: &'c mut Lab<'a, 'b>,
    pub narrowing: &'c Narrowing,
    pub entrances: Entrances,
    /// The kinds of the user's files, which then are the only ones.
    pub files: &'c [Kind],
    /// What came of the first input that it refused, and whether that one reached it. One that did says more.
    pub complaint: Option<(bool, String)>,
    /// Whether the last input never reached it, as where the values don't fit a C function's element type.
    pub was_unfit: bool,
}

fn is_finite(value: &Value) -> bool {
    numbers(value).iter().all(|it| it.is_finite())
}

/// The forms to try, in order, each with whether it goes as lists. An annotation says which comes first.
fn order(annotation: &str, is_in_module: bool) -> Vec<(Form, bool)> {
    let annotation = annotation.to_lowercase().replace("typing.", "").replace("collections.abc.", "");
    let nesting = ["list", "sequence", "iterable", "tuple"].map(|word| annotation.matches(word).count());
    let hinted = match nesting.iter().sum() {
        _ if annotation.contains("array") => None,
        0 => ["int", "float"].contains(&annotation.as_str()).then_some((Form::Number, false)),
        1 => Some((Form::List, true)),
        2 => Some((Form::Grey, true)),
        _ => Some((Form::Colour, true)),
    };
    let arrays = [Form::Grey, Form::Colour, Form::Volume, Form::List].map(|form| (form, false));
    let lists = [Form::Grey, Form::List, Form::Colour, Form::Volume].map(|form| (form, true));
    let number = (!is_in_module).then_some((Form::Number, false));
    hinted.into_iter().chain(arrays).chain(lists).chain(number).collect()
}

impl Learner<'_, '_, '_> {
    /// The ranges to try for a dtype, the widest first.
    fn kinds(&self, form: Form, channels: usize, dtype: DType, is_plain: bool) -> Vec<Kind> {
        let top = dtype.int_range().map_or(1.0, |(_, top)| top.min(if is_plain { 255 } else { 65535 }) as f64);
        let ranges = match (self.narrowing.values, dtype.int_range(), form.is_image()) {
            (Some((low, high)), None, _) => vec![(dtype.round(low), dtype.round(high), false)],
            (Some((low, high)), Some((least, most)), _) => {
                vec![(low.ceil().max(least as f64).max(-1e15), high.floor().min(most as f64).min(1e15), true)]
            }
            (_, None, true) => vec![(0.0, 1.0, false), (0.125, 1.0, false), (0.0, 255.0, true), (0.0, 1.0, true)],
            (_, None, false) => vec![(-100.0, 100.0, false), (0.125, 100.0, false), (0.0, 1.0, false)],
            (_, Some((..0, _)), false) => vec![(-100.0, 100.0, true), (0.0, 100.0, true), (1.0, 20.0, true)],
            _ => vec![(0.0, top, true), (1.0, top, true), (0.0, top.min(255.0), true), (0.0, 1.0, true)],
        };
        let kind = |(low, high, is_whole)| Kind { form, channels, dtype, range: (low, high), is_whole, files: vec![] };
        ranges.into_iter().filter(|(low, high, _)| low < high && (high - low).is_finite()).map(kind).collect()
    }

    fn answers(&mut self, kind: &Kind, size: Size, content: &str, count: usize) -> Result<Vec<Value>, Halt> {
        let inputs = Vec::from_iter((0..count).map(|_| kind.paint(size, 1, content, self.lab.rng())));
        let began = Instant::now();
        let mut results = Vec::new();
        for answer in self.lab.call(&inputs)? {
            self.was_unfit = matches!(answer, Answer::Declined(_)) && !is_too_late(&answer);
            let was_called = matches!(answer, Answer::Returned(_) | Answer::Failed(_));
            let complaint = match answer {
                Answer::Returned(value) if value.is_none() => "returned None".into(),
                Answer::Returned(value) => {
                    results.push(value);
                    continue;
                }
                Answer::Failed(fault) => what_it_did(&fault).into(),
                Answer::Declined(words) | Answer::Inapplicable(words) | Answer::Misused(words) => words,
            };
            if self.complaint.as_ref().is_none_or(|&(was_reached, _)| was_called && !was_reached) {
                let words = format!("given {} of {}, it {complaint}", kind.form.plural(), kind.dtype);
                self.complaint = Some((was_called, words));
            }
        }
        if results.len() == count && count > 1 {
            // The first calls are slow for reasons that pass.
            self.lab.pace = self.lab.pace.min(began.elapsed().as_secs_f64() / count as f64);
        }
        Ok(results)
    }

    /// The first of these that it answers, and with finite numbers if it does so for any.
    fn first_taken(&mut self, kinds: Vec<Kind>, size: Size) -> Result<Option<Kind>, Halt> {
        let mut fallback = None;
        for kind in kinds {
            let count = if kind.form == Form::Number { 12 } else { 1 };
            let content = if kind.is_whole && kind.range.1 < 256.0 && count == 1 { SPECKLE } else { "noise" };
            let mut results = self.answers(&kind, size, "noise", count)?;
            if results.len() == count && content == SPECKLE && !results.iter().all(is_finite) {
                results = self.answers(&kind, size, content, count)?;
            }
            if results.len() == count && results.iter().all(is_finite) {
                return Ok(Some(kind));
            }
            // A narrower range would only be converted to the dtype that it really takes.
            let is_foreign = self.was_unfit && kind.form.is_image();
            fallback = fallback.or((results.len() == count).then_some(kind));
            if is_foreign || self.lab.is_late() {
                break;
            }
        }
        Ok(fallback)
    }

    /// With `is_thorough`, narrower ranges are tried where the widest is refused.
    fn taken(&mut self, form: Form, is_plain: bool, size: Size, is_thorough: bool) -> Result<Vec<Kind>, Halt> {
        let mut found = Vec::new();
        if !self.files.is_empty() {
            for kind in self.files.iter().filter(|kind| kind.form == form) {
                found.extend(self.first_taken(vec![kind.clone()], size)?);
            }
            return Ok(found);
        }
        let is_plain = is_plain || form == Form::Number;
        let usual = if is_plain { &PLAIN_DTYPES[..] } else { &ARRAY_DTYPES };
        let dtypes = if self.narrowing.dtypes.is_empty() { usual } else { &self.narrowing.dtypes };
        for channels in if form == Form::Colour { 3..=4 } else { 1..=1 } {
            for &dtype in dtypes {
                let mut kinds = self.kinds(form, channels, dtype, is_plain);
                kinds.truncate(if is_thorough { usize::MAX } else { 1 });
                if found.is_empty() || !self.lab.is_late() {
                    found.extend(self.first_taken(kinds, size)?);
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        Ok(found)
    }

    fn fitted(&self, form: Form, size: Size) -> Size {
        let (low, high) = self.narrowing.size.unwrap_or((1, usize::MAX));
        let [height, width] = size.map(|side| side.clamp(low, high));
        if form.is_image() { [height, width] } else { [1, if form == Form::List { width } else { 1 }] }
    }

    fn enter(&mut self, as_lists: bool) -> bool {
        let callee = if as_lists { self.entrances.lists } else { self.entrances.arrays };
        callee.inspect(|&callee| self.lab.callee = callee).is_some()
    }

    /// A form that it takes, whether as lists, and a size.
    fn find_form(&mut self, forms: &[(Form, bool)]) -> Result<Option<(Form, bool, Size)>, Halt> {
        for (round, size) in SIZES.into_iter().enumerate() {
            for is_thorough in [false, true].into_iter().take(if round == 0 { 2 } else { 1 }) {
                for &(form, as_lists) in forms {
                    let size = self.fitted(form, size);
                    if self.lab.is_late() {
                        return Ok(None);
                    }
                    // A function of numbers may take arrays by accident, and one of positive numbers must not lose to that.
                    let is_thorough = is_thorough || !form.is_image();
                    if self.enter(as_lists) && !self.taken(form, as_lists, size, is_thorough)?.is_empty() {
                        return Ok(Some((form, as_lists, size)));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Code for lists often takes an array by accident. It then answers with a list, or sums the rows as if they were
    /// its items.
    fn prefer_lists(&mut self, found: (Form, bool, Size)) -> Result<(Form, bool, Size), Halt> {
        let (form, _, size) = found;
        let Some(kind) = self.taken(form, false, size, true)?.into_iter().next() else { return Ok(found) };
        let Some(result) = self.answers(&kind, size, "noise", 1)?.pop() else { return Ok(found) };
        let is_list = matches!(result, Value::List(_));
        let is_row = result.as_array().is_some_and(|array| array.shape() == [size[1]]);
        let has_rows = is_list && result.parts().all(|row| matches!(row, Value::List(_)) && row.weight() > 3);
        let row = self.fitted(Form::List, size);
        let other = match form {
            Form::Grey if has_rows => (form, true, size),
            Form::Grey
                if self.narrowing.form.is_none()
                    && (is_row || (is_list && result.parts().any(|it| it.as_array().is_some()))) =>
            {
                (Form::List, true, row)
            }
            Form::List => (form, true, size),
            _ => return Ok(found),
        };
        let is_taken = self.enter(true) && !self.taken(other.0, true, other.2, true)?.is_empty();
        Ok(if is_taken { other } else { found })
    }

    /// Finds a content that its answers vary with, and returns those answers too.
    fn study(&mut self, kind: Kind, size: Size) -> Result<(Taken, Vec<Value>), Halt> {
        let mut first = None;
        let contents = if kind.files.is_empty() && kind.form.is_image() { &CONTENTS[..] } else { &CONTENTS[..1] };
        for &content in contents.iter().skip(usize::from(kind.dtype == DType::Bool && contents.len() > 1)) {
            let results = self.answers(&kind, size, content, 4)?;
            let is_new = |&(at, it): &(usize, &Value)| !is_uniform(it) && !results[..at].contains(it);
            let typical = magnitude(&Vec::from_iter(results.iter().flat_map(numbers)));
            if results.iter().enumerate().filter(is_new).count()
                >= 2 + usize::from(results.iter().all(|it| it.weight() > 2))
            {
                return Ok((Taken { kind, telling: Some(content), typical }, results));
            }
            first.get_or_insert((typical, results));
            if self.lab.is_late() {
                break;
            }
        }
        let (typical, results) = first.unwrap_or_default();
        Ok((Taken { kind, telling: None, typical }, results))
    }

    /// The least side from which it takes every square that was tried. Where it also refuses larger ones, as a function
    /// of even sides does, the least that it takes.
    fn least(&mut self, taken: &Taken, usual: Size) -> Result<usize, Halt> {
        let (form, low) = (taken.kind.form, self.narrowing.size.map_or(1, |(low, _)| low));
        // A function that hangs on a tiny input must not use up the time in which that would be found.
        let limit = self.lab.call_limit();
        self.lab.limit_calls_to(limit.min((limit / 10).max(Duration::from_secs_f64(self.lab.pace * 100.0))));
        for side in SIDES.into_iter().filter(|&side| side >= low && side < form.shortest_side(usual)) {
            let size = self.fitted(form, [side, side]);
            if !self.answers(&taken.kind, size, taken.telling.unwrap_or("noise"), 2)?.is_empty() {
                return Ok(side);
            }
        }
        Ok(form.shortest_side(usual))
    }

    pub fn learn(&mut self, annotation: &str, is_in_module: bool) -> Result<Option<Profile>, Halt> {
        let mut forms = order(annotation, is_in_module);
        let wanted = self.narrowing.form.or(self.files.first().map(|kind| kind.form));
        forms.extend(wanted.map(|form| (form, false)));
        forms.retain(|(form, _)| wanted.is_none_or(|wanted| wanted == *form));
        let Some(mut found) = self.find_form(&forms)? else { return Ok(None) };
        if !found.1 && !annotation.to_lowercase().contains("array") && self.files.is_empty() {
            found = self.prefer_lists(found)?;
        }
        let (form, takes_lists, usual) = found;
        self.enter(takes_lists);
        let mut kinds = self.taken(form, takes_lists, usual, true)?;
        let is_free = self.files.is_empty() && self.narrowing.values.is_none();
        if let Some(floats) = kinds.iter().find(|it| is_free && it.range == (0.0, 1.0) && !it.is_whole) {
            let signed = Kind { range: (-1.0, 1.0), ..floats.clone() };
            let results = self.answers(&signed, usual, "noise", 2)?;
            kinds.extend((results.len() == 2 && results.iter().all(is_finite)).then_some(signed));
        }
        let others = [Form::Grey, Form::Colour, Form::Volume].into_iter().filter(|&other| other != form);
        for other in others.filter(|_| self.narrowing.form.is_none() && form.is_image() && !takes_lists) {
            if self.lab.is_late() {
                break;
            }
            let taken = self.taken(other, false, usual, false)?;
            kinds.extend(taken.into_iter().take(if self.files.is_empty() { 2 } else { usize::MAX }));
        }
        let (mut taken, mut results) = (Vec::new(), Vec::new());
        for kind in kinds {
            let (own, answers) = self.study(kind, usual)?;
            results.push(answers);
            taken.push(own);
        }
        let telling = taken.iter().position(|it| it.telling.is_some() && it.kind.form == form).unwrap_or(0);
        let Some(results) = results.get(telling).filter(|it| it.iter().any(|it| !numbers(it).is_empty())) else {
            self.complaint = Some((true, "its results hold no numbers".into()));
            return Ok(None);
        };
        let least = self.least(&taken[telling], usual)?;
        let (part, pictures) = picture_part(results, form);
        let keeps_size = pictures.iter().all(|it| form.size_of(it) == usual)
            || !self.files.is_empty() && {
                let x = taken[telling].kind.paint(usual, least, "noise", self.lab.rng());
                self.lab.result(&x)?.is_some_and(|y| form.size_of(&y) == form.size_of(&x))
            };
        let is_numbered = pictures.iter().all(|it| it.as_array().is_some_and(|array| is_numbered(array)));
        Ok(Some(Profile {
            returns: returns(&pictures, form, is_numbered),
            returns_negatives: pictures.iter().flat_map(numbers).any(|it| it < 0.0),
            allowed: self.narrowing.size.unwrap_or((1, usize::MAX)),
            taken,
            takes_lists,
            usual,
            least,
            part,
            keeps_size,
            is_numbered,
        }))
    }
}
