//! The inputs that a function gets, and the table of what each law made of them.

use morphcheck_formula::call::Halt;
use morphcheck_formula::formula::Formula;
use morphcheck_formula::formula::batch::Ruling;
use morphcheck_value::{Array, DType, Value};

use super::kind::{BLACK, Form, SPECKLE, Size};
use super::lab::{Lab, is_too_late};
use super::law::{Law, Role, compile};
use super::outcome::Outcome;
use super::profile::{INFORMATIVE_SIDE, Profile};

pub const SPECIAL_CONTENTS: [&str; 12] = [
    BLACK, "constant", "boolean", "noise", SPECKLE, "impulse", "step", "extremes", "random", "ramp", "labels", "blobs",
];
const TINY: [Size; 9] = [[1, 1], [1, 7], [7, 1], [2, 2], [2, 3], [3, 3], [4, 3], [3, 9], [4, 4]];
const LAST_SWEPT: usize = 130;
const LONG_SIDES: [usize; 5] = [255, 256, 257, 511, 513];
/// Past 2^16 pixels, past sums of 2^24, past 2^20 pixels, and past 2^16 columns.
const LARGE: [Size; 4] = [[300, 260], [520, 516], [1030, 1026], [8, 66_000]];
const LARGE_LISTS: [Size; 2] = [[1, 5000], [1, 70_000]];
const MOST_ELEMENTS: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Of a middling size, with a content that tells.
    Typical,
    Special,
    Tiny,
    Sweep,
    Large,
}

#[derive(Clone, Debug)]
pub struct Sample {
    /// An index into the profile's `taken`.
    pub kind: usize,
    pub purpose: Purpose,
    pub content: &'static str,
    pub size: Size,
    /// A value for each of the laws' inputs.
    pub case: Vec<Value>,
    /// A NumPy expression for x, where it is too large to write out.
    pub recipe: Option<String>,
}

impl Sample {
    pub fn x(&self) -> &Value {
        &self.case[0]
    }

    pub fn with(&self, x: Value, form: Form) -> Self {
        Self { size: form.size_of(&x), case: [&[x], &self.case[1..]].concat(), recipe: None, ..*self }
    }
}

pub struct Study<'a, 'b> {
    pub lab: Lab<'a, 'b>,
    pub profile: Profile,
    pub laws: Vec<Law>,
    pub samples: Vec<Sample>,
    /// By law: a sample's index, and what came of it.
    pub table: Vec<Vec<(usize, Outcome)>>,
    /// Kinds whose arithmetic wraps around, which would break every other law too.
    pub spoilt: Vec<usize>,
}

impl<'a, 'b> Study<'a, 'b> {
    pub fn new(lab: Lab<'a, 'b>, profile: Profile, laws: Vec<Law>) -> Self {
        Self { lab, profile, table: vec![Vec::new(); laws.len()], laws, samples: Vec::new(), spoilt: Vec::new() }
    }

    pub fn find(&self, is_wanted: impl Fn(&Law) -> bool) -> Vec<usize> {
        (0..self.laws.len()).filter(|&law| is_wanted(&self.laws[law])).collect()
    }

    /// The law that only calls the function.
    pub fn plain(&self) -> usize {
        self.find(|law| law.name == "deterministic")[0]
    }

    /// A formula for a question that comes up on the way.
    pub fn formula(&self, holds: &str) -> Formula {
        compile(holds, &[], 0.0, self.profile.part.as_deref()).expect("the questions are fixed")
    }

    /// What a law made of the samples that it is fair to.
    pub fn seen(&self, law: usize) -> impl Iterator<Item = (&Sample, &Outcome)> + Clone {
        let is_fair = move |kind: usize| {
            self.laws[law].role == Role::Pure
                || (self.profile.is_main(kind)
                    && (!self.spoilt.contains(&kind) || self.laws[law].role == Role::Required))
        };
        self.table[law]
            .iter()
            .map(|(at, outcome)| (&self.samples[*at], outcome))
            .filter(move |(it, _)| is_fair(it.kind))
    }

    pub fn paint(&mut self, kind: usize, size: Size, content: &'static str, purpose: Purpose) -> Sample {
        let (mut rng, least) = (self.lab.rng(), self.profile.least);
        let own = &self.profile.taken[kind].kind;
        let level = Value::Int(rng.i128(1..=255));
        let pattern = Array::from_bools(vec![3, 3], Vec::from_iter((0..9).map(|_| rng.bool())));
        let x = own.paint(size, least, content, rng);
        let white = x.as_array().and_then(|array| {
            let shape = [&[least, least][..], array.shape().get(2..)?].concat();
            let white = Array::from_floats(own.dtype, vec![], &[own.range.1]).ok()?.broadcast(&shape);
            Some(white.derived_from(array).with_header(array.header.clone()).into())
        });
        let size = own.form.size_of(&x);
        Sample {
            kind,
            purpose,
            content,
            size,
            case: vec![x, white.unwrap_or_default(), level, pattern.into()],
            recipe: None,
        }
    }

    pub fn telling(&mut self, kind: usize, size: Size, purpose: Purpose) -> Sample {
        self.paint(kind, size, self.profile.taken[kind].telling.unwrap_or("noise"), purpose)
    }

    /// Every third is the size that it is known to take, in case it takes few.
    fn middling(&mut self) -> Size {
        let (mut rng, Profile { usual, least, allowed, .. }) = (self.lab.rng(), &self.profile);
        let low = (*least).max(if self.profile.form().is_image() { 9 } else { INFORMATIVE_SIDE });
        let mut side = || rng.usize(low..low + 20).clamp(allowed.0, allowed.1);
        let size = if self.profile.form().is_image() { [side(), side()] } else { [1, side()] };
        if rng.u8(..3) == 0 || self.profile.form() == Form::Number { *usual } else { size }
    }

    pub fn typical(&mut self, kind: usize, count: usize) -> Vec<Sample> {
        let one = |_| {
            let size = self.middling();
            self.telling(kind, size, Purpose::Typical)
        };
        (0..count).map(one).collect()
    }

    /// Any start of it covers the kinds evenly.
    pub fn survey(&mut self, rounds: usize) -> Vec<Sample> {
        let (form, kinds, leads) = (self.profile.form(), self.profile.taken.len(), self.profile.leads());
        let mut samples = Vec::new();
        for (turn, content) in SPECIAL_CONTENTS.iter().cycle().take(rounds * SPECIAL_CONTENTS.len()).enumerate() {
            for kind in 0..kinds {
                let is_main_form = self.profile.taken[kind].kind.form == form;
                if leads.contains(&kind) || turn % if is_main_form { 3 } else { 6 } == 0 {
                    samples.extend(self.typical(kind, 1));
                }
                let size = self.middling();
                if self.profile.taken[kind].kind.files.is_empty() && (is_main_form || turn < 4) {
                    samples.push(self.paint(kind, size, content, Purpose::Special));
                }
            }
            let size = if form.is_image() { TINY[turn % TINY.len()] } else { [1, turn % 4 + 1] };
            for kind in [leads[0], turn % kinds] {
                if self.profile.allows(size) && form != Form::Number && self.profile.taken[kind].kind.form == form {
                    samples.push(self.telling(kind, size, Purpose::Tiny));
                }
            }
        }
        samples
    }

    /// Each side in turn against a round one, and the squares.
    pub fn sweep(&mut self) -> Vec<Sample> {
        let form = self.profile.form();
        let least = self.profile.least.max(if form.is_image() { 1 } else { INFORMATIVE_SIDE });
        let round = least.next_multiple_of(16).min(self.profile.allowed.1);
        let sizes = (least..=least.max(LAST_SWEPT)).chain(LONG_SIDES).flat_map(|side| match form {
            Form::Number => vec![],
            Form::List => vec![[1, side]],
            _ if side == round => vec![[side, side]],
            _ if side <= round + 8 => vec![[round, side], [side, round], [side, side]],
            _ => vec![[round, side], [side, round]],
        });
        let (sizes, leads) = (Vec::from_iter(sizes.filter(|&it| self.profile.allows(it))), self.profile.leads());
        let pairs = sizes.iter().flat_map(|&size| leads.iter().map(move |&kind| (kind, size)));
        pairs.map(|(kind, size)| self.telling(kind, size, Purpose::Sweep)).collect()
    }

    /// In rounds, each larger than the last. The user's files come whole.
    pub fn large(&mut self, round: usize) -> Vec<Sample> {
        let (form, leads) = (self.profile.form(), self.profile.leads());
        let files = self.profile.taken.iter().enumerate();
        let files =
            Vec::from_iter(files.flat_map(|(kind, it)| it.kind.files.iter().map(move |file| (kind, file.clone()))));
        if !files.is_empty() {
            let whole = |(kind, file)| {
                let purpose = Purpose::Large;
                self.telling(kind, self.profile.usual, purpose).with(Value::Array(file), form)
            };
            return files.into_iter().filter(|_| round == 0).map(whole).collect();
        }
        let size = match form {
            Form::Number => None,
            Form::List => LARGE_LISTS.get(round).copied(),
            _ => LARGE.get(round).map(|size| size.map(|side| side.max(self.profile.least))),
        };
        let depth = if form == Form::Volume { 8.max(self.profile.least) } else { 1 };
        let size = size.filter(|&size| self.profile.allows(size) && size[0] * size[1] * depth <= MOST_ELEMENTS);
        size.map_or(Vec::new(), |size| leads.iter().map(|&kind| self.telling(kind, size, Purpose::Large)).collect())
    }

    /// For each sample that there was time for, its position and what each formula made of it.
    pub fn try_all(&mut self, formulas: &[&Formula], samples: &[Sample]) -> Result<Vec<(usize, Vec<Outcome>)>, Halt> {
        outcomes(&mut self.lab, &self.profile, formulas, samples)
    }

    /// What a law makes of samples that stay out of the table.
    pub fn try_law(&mut self, law: usize, samples: &[Sample]) -> Result<Vec<Outcome>, Halt> {
        let mut all = vec![Outcome::Silent; samples.len()];
        for (at, mut own) in outcomes(&mut self.lab, &self.profile, &[&self.laws[law].formula], samples)? {
            all[at] = own.remove(0);
        }
        Ok(all)
    }

    pub fn rule(&mut self, law: usize, sample: &Sample) -> Result<(Ruling, Outcome), Halt> {
        let ruling = self.lab.rule(&self.laws[law].formula, &sample.case)?;
        let outcome = Outcome::of(&ruling, &self.profile, sample.kind);
        Ok((ruling, outcome))
    }

    pub fn ask(&mut self, holds: &str, sample: &Sample) -> Result<Outcome, Halt> {
        Ok(Outcome::of(&self.lab.rule(&self.formula(holds), &sample.case)?, &self.profile, sample.kind))
    }

    /// Adds to the table what there was time for.
    pub fn run(&mut self, laws: &[usize], samples: Vec<Sample>) -> Result<(), Halt> {
        let formulas = Vec::from_iter(laws.iter().map(|&law| &self.laws[law].formula));
        let cases = Vec::from_iter(samples.iter().map(|sample| &sample.case[..]));
        let digest = |at: usize, _, ruling: &Ruling| {
            let is_late = ruling.exchanges.iter().any(|it| is_too_late(&it.reply.answer));
            Some(Outcome::of(ruling, &self.profile, samples[at].kind))
                .filter(|it| !is_late || !matches!(it, Outcome::Silent))
        };
        for (at, own) in self.lab.rule_all(&formulas, &cases, digest)? {
            for (&law, outcome) in laws.iter().zip(own) {
                self.lab.was_cut |= outcome.is_none();
                self.table[law].extend(outcome.map(|it| (self.samples.len(), it)));
            }
            self.samples.push(samples[at].clone());
        }
        Ok(())
    }

    /// The same values in another dtype, as a sample of the kind that has it.
    pub fn recast(&self, sample: &Sample, dtype: DType) -> Option<Sample> {
        let form = self.profile.taken[sample.kind].kind.form;
        let kind = self.profile.taken.iter().position(|it| it.kind.dtype == dtype && it.kind.form == form)?;
        Some(Sample { kind, ..sample.with(sample.x().as_array()?.cast(dtype).ok()?.into(), form) })
    }
}

fn outcomes(
    lab: &mut Lab,
    profile: &Profile,
    formulas: &[&Formula],
    samples: &[Sample],
) -> Result<Vec<(usize, Vec<Outcome>)>, Halt> {
    let cases = Vec::from_iter(samples.iter().map(|sample| &sample.case[..]));
    lab.rule_all(formulas, &cases, |at, _, ruling| Outcome::of(ruling, profile, samples[at].kind))
}
