//! The space of cases over some of a suite's inputs.

use std::sync::Arc;

use morphcheck::random::Stream;
use morphcheck::shrink::{Edits, Shrink, Stage, edits, within};
use morphcheck::space::{Plan, Space, scale};

use super::blocks::Blocks;
use super::reduce::stretches;
use super::{Choice, Count, Dependence, Draw, Input};
use crate::Problem;
use crate::formula::Expression;
use morphcheck_value::Value;

/// How often a sample is drawn before its index counts as filtered out.
const MOST_DRAWS: u64 = 200;
const MOST_CHOICES: usize = 128;

/// A value for each of the suite's inputs, by index; `None` for those that play no part. One that a filter rejects is
/// empty.
pub type Case = Vec<Value>;

pub struct NamedInput {
    pub name: String,
    pub input: Box<dyn Input>,
    /// Its `where`.
    pub filter: Option<Expression>,
    /// As the suite declares it.
    pub bounds: String,
}

impl NamedInput {
    /// The inputs that can't be left out of a case that has this one.
    fn companions(&self) -> Vec<usize> {
        [&self.input.depends()[..], self.filter.as_ref().map_or(&[], Expression::inputs)].concat()
    }
}

pub struct Cases {
    inputs: Arc<[NamedInput]>,
    /// The inputs on which the number of others' values depends; the rest, but for the computed ones; and those. Each
    /// stands after what it depends on.
    pub(super) sizers: Vec<usize>,
    pub(super) others: Vec<usize>,
    pub(super) computed: Vec<usize>,
    /// The options among them, each with its input.
    choices: Vec<(usize, Choice)>,
    all: Option<Blocks>,
}

/// Adds an input after all that it depends on.
fn add_in_order(inputs: &[NamedInput], input: usize, ordered: &mut Vec<usize>) {
    if !ordered.contains(&input) {
        inputs[input].input.depends().into_iter().for_each(|other| add_in_order(inputs, other, ordered));
        ordered.push(input);
    }
}

impl Cases {
    /// `mentioned`, and the inputs that those depend on or are filtered by, in order.
    pub fn closure(inputs: &[NamedInput], mentioned: &[usize]) -> Vec<usize> {
        let (mut waiting, mut members) = (mentioned.to_vec(), Vec::new());
        while let Some(input) = waiting.pop() {
            if !members.contains(&input) {
                members.push(input);
                waiting.extend(inputs[input].companions());
            }
        }
        members.sort_unstable();
        members
    }

    /// Ranges over the closure of `mentioned`. No input may depend on itself.
    pub fn new(inputs: Arc<[NamedInput]>, mentioned: &[usize]) -> Self {
        let members = Self::closure(&inputs, mentioned);
        let is_computed = |input: &usize| inputs[*input].input.dependence() == Dependence::Computed;
        let (mut sizers, mut ordered) = (Vec::new(), Vec::new());
        let mut needed =
            Vec::from_iter(members.iter().filter(|it| !is_computed(it)).flat_map(|&it| inputs[it].input.depends()));
        needed.sort_unstable();
        needed.into_iter().for_each(|input| add_in_order(&inputs, input, &mut sizers));
        members.into_iter().for_each(|input| add_in_order(&inputs, input, &mut ordered));
        let (computed, others): (Vec<_>, Vec<_>) =
            ordered.into_iter().filter(|it| !sizers.contains(it)).partition(is_computed);
        let choices = sizers.iter().chain(&others).flat_map(|&input| {
            let own = |it: Choice| Choice {
                name: format!("{}{}", inputs[input].name, it.name),
                is_free: it.is_free && !sizers.contains(&input),
                ..it
            };
            Vec::from_iter(inputs[input].input.choices().into_iter().map(own).map(|it| (input, it)))
        });
        let choices = Some(Vec::from_iter(choices)).filter(|it| it.len() <= MOST_CHOICES).unwrap_or_default();
        let mut cases = Self { inputs, sizers, others, computed, choices, all: None };
        cases.all = Blocks::of_all(&cases);
        cases
    }

    /// With no value yet for any input.
    pub fn blank(&self) -> Case {
        vec![Value::None; self.inputs.len()]
    }

    pub(super) fn input(&self, index: usize) -> &dyn Input {
        self.inputs[index].input.as_ref()
    }

    /// The inputs that play a part, each after those that it depends on.
    pub fn members(&self) -> impl Iterator<Item = (usize, &NamedInput)> + Clone {
        self.sizers.iter().chain(&self.others).chain(&self.computed).map(|&index| (index, &self.inputs[index]))
    }

    /// Whether some of its indices may have no case, so that its size is only an upper bound.
    pub fn is_filtered(&self) -> bool {
        self.members().any(|(_, named)| named.filter.is_some() || named.input.dependence() == Dependence::Sparse)
    }

    /// Whether this stands for an index that has no case.
    pub fn is_filtered_out(&self, case: &Case) -> bool {
        case.len() < self.inputs.len()
    }

    /// It walks only the inputs that others depend on. None if they have too many combinations for that.
    pub fn count(&self) -> Option<Count> {
        let within = |sizes: Case| Count::product(self.others.iter().map(|&other| self.input(other).count(&sizes)));
        Some(Count::sum(super::blocks::sizings(self, None)?.into_iter().map(|(sizes, _)| within(sizes))))
    }

    fn passes_filters(&self, case: &Case) -> Result<bool, Problem> {
        for filter in self.members().filter_map(|(_, named)| named.filter.as_ref()) {
            if !filter.is_true(case)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds the computed inputs, and applies the filters.
    pub(super) fn completed(&self, mut case: Case) -> Result<Case, Problem> {
        let is_missing = |case: &Case, input: usize| {
            case[input].is_none()
                && self.input(input).dependence() != Dependence::Plain
                && !self.input(input).admits(&case[input], case)
        };
        if self.sizers.iter().chain(&self.others).any(|&input| is_missing(&case, input)) {
            return Ok(Vec::new());
        }
        for &input in &self.computed {
            case[input] = self.input(input).nth(0, &case)?;
            if is_missing(&case, input) {
                return Ok(Vec::new());
            }
        }
        Ok(if self.passes_filters(&case)? { case } else { Vec::new() })
    }

    pub fn admits(&self, case: &Case) -> bool {
        !self.is_filtered_out(case)
            && self.members().all(|(index, named)| named.input.admits(&case[index], case))
            && self.passes_filters(case) == Ok(true)
    }

    /// The files that the case at `index` comes from.
    pub fn origins(&self, plan: &Plan, index: u64) -> Vec<String> {
        if plan.exhaustive {
            return self.origins_of_nth(index.into());
        }
        self.members().filter_map(|(_, named)| Some(named.input.origin(index.into(), false)?.to_string())).collect()
    }

    /// Draws a case, and again while the filters reject it. `member` gives an input's value from its draw.
    fn drawn(
        &self,
        stream: Stream,
        index: u64,
        member: impl Fn(usize, &dyn Input, Draw, u64) -> Result<Value, Problem>,
    ) -> Result<Case, Problem> {
        for turn in 0..MOST_DRAWS {
            let (mut case, stream) = (self.blank(), if turn == 0 { stream } else { stream.named(&turn.to_string()) });
            for &input in self.sizers.iter().chain(&self.others) {
                let draw = Draw { rng: stream.named(&self.inputs[input].name).at(index), ..Draw::probe(0, &case) };
                case[input] = member(input, self.input(input), draw, turn)?;
                if case[input].is_none() && !self.input(input).admits(&case[input], &case) {
                    break;
                }
            }
            let case = self.completed(case)?;
            if !self.is_filtered_out(&case) {
                return Ok(case);
            }
        }
        Ok(Vec::new())
    }

    /// A case with which to test an explanation. It is fresh, or if `near` is given, keeps much of that.
    pub fn probe(&self, stream: Stream, index: u64, near: Option<&Case>) -> Result<Case, Problem> {
        self.drawn(stream, index, |member, input, mut draw, _| {
            let is_resized = self.sizers.first().is_some_and(|&first| first != member);
            let old = near.map(|near| &near[member]).filter(|old| !is_resized || input.admits(old, draw.sizes));
            let keeps = self.members().count() > 1 && draw.rng.bool();
            match old {
                Some(old) if keeps => Ok(old.clone()),
                Some(old) => input.vary(old, &mut draw),
                None => input.sample(&mut draw),
            }
        })
    }

    /// One of a sample for a rate. Cases that can be numbered are all equally likely.
    pub fn even_sample(&self, stream: Stream, index: u64) -> Result<Case, Problem> {
        match self.even_index(stream, index) {
            Some(index) => self.nth(index),
            None => self.drawn(stream, index, |_, input, draw, _| {
                input.sample(&mut Draw { is_probe: false, is_even: true, ..draw })
            }),
        }
    }

    fn even_index(&self, stream: Stream, index: u64) -> Option<u128> {
        self.size().filter(|&size| size > 0).map(|size| stream.named("even").at(index).u128(..size))
    }

    pub fn even_origins(&self, stream: Stream, index: u64) -> Vec<String> {
        self.even_index(stream, index).map_or_else(Vec::new, |index| self.origins_of_nth(index))
    }

    fn origins_of_nth(&self, index: u128) -> Vec<String> {
        let digits = self.others.iter().zip(self.all.iter().flat_map(|all| all.digits(index).1));
        digits.filter_map(|(&other, digit)| Some(self.input(other).origin(digit, true)?.to_string())).collect()
    }

    pub fn choices(&self) -> impl Iterator<Item = &Choice> + Clone {
        self.choices.iter().map(|(_, choice)| choice)
    }

    /// For each choice, the position of its value in this case.
    pub fn row(&self, case: &Case) -> Option<Vec<u8>> {
        let position = |(input, choice): &(usize, Choice)| {
            let value = choice.path.iter().try_fold(case.get(*input)?, |value, &at| value.parts().nth(at))?;
            choice.values.iter().position(|other| other == value).map(|at| at as u8)
        };
        self.choices.iter().map(position).collect()
    }

    /// The case with its free choices as in this row.
    pub fn with_row(&self, mut case: Case, row: &[u8]) -> Result<Case, Problem> {
        fn replaced(whole: &Value, path: &[usize], part: &Value) -> Option<Value> {
            let Some((&at, rest)) = path.split_first() else { return Some(part.clone()) };
            super::reduce::with_part(whole, at, replaced(whole.parts().nth(at)?, rest, part)?)
        }
        if self.is_filtered_out(&case) {
            return Ok(case);
        }
        for ((input, choice), &at) in self.choices.iter().zip(row).filter(|((_, choice), _)| choice.is_free) {
            case[*input] = replaced(&case[*input], &choice.path, &choice.values[usize::from(at)]).unwrap_or_default();
        }
        self.completed(case)
    }

    /// Whether a row of choices is all there is to a case.
    pub fn has_only_choices(&self) -> bool {
        let rows = Count::product(self.choices().map(|it| Count::from(it.values.len() as u128)));
        self.choices().all(|it| it.is_free) && self.count() == Some(rows)
    }

    /// After one input has changed, gives those that a formula makes from it values that fit. None if it then is no case.
    pub fn repaired(&self, mut case: Case) -> Option<Case> {
        for (member, named) in self.members() {
            let is_made = matches!(named.input.dependence(), Dependence::Computed | Dependence::Ranged);
            if is_made && !named.input.admits(&case[member], &case) {
                case[member] = named.input.nth(0, &case).ok()?;
            }
        }
        self.admits(&case).then_some(case)
    }

    /// Takes the same positions out of every input that is sized by `sizer`.
    fn cuts<'a>(&'a self, case: &'a Case, sizer: usize) -> Edits<'a, Case> {
        let length = case[sizer].count().unwrap_or(0);
        edits(stretches(length), move |gone| {
            let mut cut = case.clone();
            cut[sizer] = (length - gone.len()).into();
            for (member, named) in self.members().filter(|(member, _)| *member != sizer) {
                cut[member] = named.input.without(&case[member], sizer, &gone)?;
            }
            // The repair undoes a cut of a computed size.
            self.repaired(cut).filter(|repaired| repaired != case)
        })
    }
}

impl Space for Cases {
    type Case = Result<Case, Problem>;

    fn size(&self) -> Option<u128> {
        self.all.as_ref().map(Blocks::size)
    }

    fn nth(&self, index: u128) -> Self::Case {
        self.all.as_ref().expect("only a counted space is walked").nth(self, index)
    }

    fn sample(&self, stream: Stream, index: u64) -> Self::Case {
        self.drawn(stream, index, |_, input, draw, turn| {
            // A filter may want larger values than this index would get.
            let scale = scale(index.saturating_sub(input.listed()) + turn);
            let index = Some(index).filter(|&index| turn == 0 || index < input.listed());
            input.sample(&mut Draw { index, scale, is_probe: false, ..draw })
        })
    }

    fn listed(&self) -> u64 {
        self.members().map(|(_, named)| named.input.listed()).max().unwrap_or(0)
    }
}

impl Shrink<Case> for Cases {
    fn edits<'a>(&'a self, case: &'a Case, stage: Stage) -> Edits<'a, Case> {
        let cuts = self.sizers.iter().filter(move |_| stage == Stage::Size).flat_map(|&sizer| self.cuts(case, sizer));
        let are_dependent =
            self.is_filtered() || self.members().any(|(_, it)| it.input.dependence() != Dependence::Plain);
        let editable = self.others.iter().chain(self.sizers.iter().filter(move |_| are_dependent));
        let own = editable.flat_map(move |&member| {
            let (input, old) = (self.input(member), &case[member]);
            let simpler = if stage == Stage::Values { input.reductions(old, case) } else { Vec::new() };
            within(Box::new(input.edits(old, stage).chain(edits(simpler, Some))), move |value| {
                let fits = value != *old && input.admits(&value, case);
                let changed = fits.then(|| [&case[..member], &[value], &case[member + 1..]].concat())?;
                if are_dependent { self.repaired(changed) } else { Some(changed) }
            })
        });
        Box::new(cuts.chain(own))
    }
}
