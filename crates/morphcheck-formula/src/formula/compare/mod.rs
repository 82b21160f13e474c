//! Comparing two values, part by part.

mod difference;
mod members;
mod numbers;
pub(super) mod objects;
mod questions;

use std::cmp::Ordering;

use super::Tolerance;
use super::expr::Comparison;
use super::rounding::{Involved, Precision, Scale};
use super::sensitivity::Doubt;
use super::trace::Trace;
use crate::stop::{Outcome, error};
pub(super) use difference::Difference;
use morphcheck_value::promotion::operands;
use morphcheck_value::{PART, Value};
pub(super) use numbers::elementwise;
use objects::type_name;

/// What the comparisons of one evaluation share.
#[derive(Default)]
pub(super) struct Context {
    pub involved: Involved,
    pub questions: questions::Questions,
    /// Rounding has piled up over many steps, which are too slow to take again.
    pub is_driven: bool,
    pub searched: members::Searched,
}

/// What the default tolerance allows for cancellation.
#[derive(Clone, Copy)]
pub(super) enum Leeway<'a> {
    None,
    /// What usual terms would leave.
    Unmeasured,
    /// Whatever could be rounding. Each such pair is listed as a doubt.
    Doubting,
    /// By place in the trace.
    Measured(&'a [(usize, f64)]),
}

/// The negative comparisons are measured as their positive forms.
pub(super) fn compare(
    comparison: Comparison,
    [a, b]: [&Value; 2],
    tolerance: &Tolerance,
    leeway: Leeway,
    context: &mut Context,
) -> Outcome<Difference> {
    let tolerance = if comparison == Comparison::Identical { &Tolerance::EXACT } else { tolerance };
    let mut walk = Walk::new(comparison, [a, b], tolerance, leeway, context);
    match (comparison, a.plain(), b.plain()) {
        (Comparison::In | Comparison::NotIn, _, _) => walk.membership(a, b)?,
        (Comparison::Subset, _, _) | (Comparison::AtMost, Value::Set(_), Value::Set(_)) => walk.subset(a, b)?,
        (Comparison::AtLeast, Value::Set(_), Value::Set(_)) => walk.subset(b, a)?,
        (Comparison::Less | Comparison::Greater, Value::Set(left), Value::Set(right)) => {
            if comparison == Comparison::Less { walk.subset(a, b) } else { walk.subset(b, a) }?;
            walk.count(left.len() != right.len());
        }
        _ => walk.values(a, b)?,
    }
    Ok(Difference { doubts: walk.doubts, ..walk.found })
}

/// The numbers that a comparison sets side by side. None if the two sides don't match in form.
pub(super) fn trace(comparison: Comparison, [a, b]: [&Value; 2]) -> Option<Trace> {
    let (tolerance, mut context) = (Tolerance::default(), Context::default());
    let mut walk = Walk::new(comparison, [a, b], &tolerance, Leeway::None, &mut context);
    walk.trace = Some(Trace::default());
    walk.values(a, b).ok()?;
    walk.trace.filter(|_| walk.found.mismatch.is_none())
}

enum Step<'a> {
    Item(usize),
    Field(&'a Value),
}

struct Walk<'a, 'c> {
    comparison: Comparison,
    sides: [&'a Value; 2],
    tolerance: &'a Tolerance,
    leeway: Leeway<'a>,
    context: &'c mut Context,
    /// The scale of the sides and of what went into them. It is measured when first needed.
    scale: Option<Scale>,
    path: Vec<Step<'a>>,
    /// The innermost pair of lists that the path is in, unless they are long. Their size may excuse a residue.
    lists: Option<[&'a Value; 2]>,
    /// Within an object: a number meets no elements, and unlike kinds simply differ.
    is_strict: bool,
    /// The precision of the objects that the path is in.
    least: Precision,
    /// How many numbers have been passed.
    places: usize,
    /// While there is one, numbers are only listed in it.
    trace: Option<Trace>,
    doubts: Vec<Doubt>,
    found: Difference,
}

/// The items of a list, a tuple or a named tuple.
fn sequence(value: &Value) -> Option<impl Iterator<Item = &Value>> {
    let is_sequence = matches!(value, Value::List(_) | Value::Tuple(_)) || is_tuple(value);
    is_sequence.then(|| value.parts())
}

fn is_tuple(value: &Value) -> bool {
    matches!(value, Value::Tuple(_)) || matches!(value, Value::Record(record) if record.is_tuple)
}

impl<'a, 'c> Walk<'a, 'c> {
    fn new(
        comparison: Comparison,
        sides: [&'a Value; 2],
        tolerance: &'a Tolerance,
        leeway: Leeway<'a>,
        context: &'c mut Context,
    ) -> Self {
        Self {
            comparison,
            sides,
            tolerance,
            leeway,
            context,
            scale: None,
            path: Vec::new(),
            lists: None,
            is_strict: comparison == Comparison::Identical,
            least: Precision::Double,
            places: 0,
            trace: None,
            doubts: Vec::new(),
            found: Difference::default(),
        }
    }

    fn place(&self) -> String {
        let step = |step: &Step| match step {
            Step::Item(position) => format!("[{position}]"),
            Step::Field(key) if let Some(part) = key.as_text().and_then(|it| it.strip_prefix(PART)) => {
                format!(".{part}")
            }
            Step::Field(key) => format!("[{key:#}]"),
        };
        self.path.iter().map(step).collect()
    }

    fn mismatch(&mut self, what: String) {
        let place = if self.path.is_empty() { String::new() } else { format!(" at {}", self.place()) };
        self.found.compared += 1;
        self.found.mismatch.get_or_insert(what + &place);
    }

    fn count(&mut self, holds: bool) {
        self.found.compared += 1;
        if !holds {
            self.differs(String::new);
        }
    }

    fn differs(&mut self, within: impl FnOnce() -> String) {
        if self.found.differing == 0 {
            self.found.first = self.place() + &within();
        }
        self.found.differing += 1;
    }

    fn exactly<T: PartialOrd>(&self, a: T, b: T) -> bool {
        self.holding().exactly(a, b)
    }

    /// What must hold of each pair.
    fn holding(&self) -> Comparison {
        if self.comparison.is_order() { self.comparison } else { Comparison::Equal }
    }

    fn values(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let is_order = self.comparison.is_order();
        let has_axes = || self.sides.iter().any(|side| side.has_array(&|array| !array.shape().is_empty()));
        match (a, b) {
            _ if self.comparison == Comparison::Identical && type_name(a) != type_name(b) => self.types_differ(a, b),
            (Value::Bool(a), Value::Bool(b)) => self.count(self.exactly(a, b)),
            (Value::Int(_) | Value::Bool(_), Value::Int(_) | Value::Bool(_)) => self.integers(a.int()?, b.int()?),
            (Value::Int(_) | Value::Bool(_) | Value::Float(_), Value::Int(_) | Value::Bool(_) | Value::Float(_)) => {
                self.reals(a.float()?, b.float()?)
            }
            (Value::Text(a), Value::Text(b)) => self.count(self.exactly(a, b)),
            (Value::Bytes(a), Value::Bytes(b)) => self.count(self.exactly(a, b)),
            (Value::None, _) | (_, Value::None) if !is_order => self.count(a.is_none() && b.is_none()),
            (Value::Object(_), _) | (_, Value::Object(_)) => self.objects(a, b)?,
            _ if is_order && is_tuple(a) && is_tuple(b) && !has_axes() => self.in_dictionary_order(a, b)?,
            (Value::Set(_), Value::Set(_)) => self.items(a, b)?,
            (Value::Record(x), Value::Record(y)) if x.is_tuple && x.class == y.class => self.records((a, x), (b, y))?,
            _ if sequence(a).and(sequence(b)).is_some() && (!self.is_strict || is_tuple(a) == is_tuple(b)) => {
                self.items(a, b)?
            }
            (Value::Record(x), Value::Record(_)) if is_order && x.class.is_some() => self.by_python(a, b)?,
            (Value::Record(x), Value::Record(y)) => self.records((a, x), (b, y))?,
            _ if self.is_strict
                && (a.as_complex().is_some() != b.as_complex().is_some() || sequence(a).and(sequence(b)).is_some()) =>
            {
                self.types_differ(a, b)
            }
            _ if let (Some(items), Some(_)) = (sequence(a), b.as_complex()) => {
                self.note_spread(1, a);
                items.enumerate().try_for_each(|(position, a)| self.descend(Step::Item(position), a, b))?;
            }
            _ if let (Some(_), Some(items)) = (a.as_complex(), sequence(b)) => {
                self.note_spread(0, b);
                items.enumerate().try_for_each(|(position, b)| self.descend(Step::Item(position), a, b))?;
            }
            _ => match operands(a, b) {
                Ok(([x, y], _)) => {
                    match (x.shape().is_empty(), y.shape().is_empty()) {
                        (true, false) => self.note_spread(0, b),
                        (false, true) => self.note_spread(1, a),
                        _ => {}
                    }
                    self.arrays(&x, &y)?
                }
                Err(_) => self.unlike(a, b)?,
            },
        }
        Ok(())
    }

    fn unlike(&mut self, a: &Value, b: &Value) -> Outcome<()> {
        if !(self.is_strict || self.comparison.matches_nan()) || self.comparison.is_order() {
            return error(format!("can't compare {} with {}: {a:#} and {b:#}", a.kind(), b.kind()));
        }
        self.mismatch(format!("one is {}, the other {}", a.kind(), b.kind()));
        Ok(())
    }

    /// The number on this side meets each element of `other`.
    fn note_spread(&mut self, side: usize, other: &Value) {
        let spread = self.found.spread[side].get_or_insert_default();
        spread.is_nested |= self.sides[side].as_complex().is_none();
        spread.met_nothing |= super::blame::is_empty(other);
    }

    fn items(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        const MOST_LOOKED_OVER: usize = 4096;
        let (left, right) = (a.parts().count(), b.parts().count());
        if left != right {
            self.mismatch(format!("the lengths differ: {left} and {right}"));
            return Ok(());
        }
        // A tuple holds unlike things, except within an object, where it may be a row of points.
        let is_row = self.is_strict && self.lists.is_none();
        let own = ((!is_tuple(a) || is_row) && left <= MOST_LOOKED_OVER).then_some([a, b]);
        let outer = self.lists;
        self.lists = if self.is_strict { outer.or(own) } else { own };
        for (position, (a, b)) in a.parts().zip(b.parts()).enumerate() {
            self.descend(Step::Item(position), a, b)?;
        }
        self.lists = outer;
        Ok(())
    }

    /// The first items that differ decide, as between Python's tuples.
    fn in_dictionary_order(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let tolerance = if self.comparison.is_strict() { &Tolerance::EXACT } else { self.tolerance };
        for (position, (a, b)) in a.parts().zip(b.parts()).enumerate() {
            if !compare(Comparison::Equal, [a, b], tolerance, Leeway::None, self.context)?.holds(tolerance) {
                return self.descend(Step::Item(position), a, b);
            }
        }
        self.count(self.exactly(a.parts().count().cmp(&b.parts().count()), Ordering::Equal));
        Ok(())
    }

    fn descend(&mut self, step: Step<'a>, a: &'a Value, b: &'a Value) -> Outcome<()> {
        let lists = if let Step::Field(_) = step { self.lists.take() } else { self.lists };
        self.path.push(step);
        let outcome = self.values(a, b);
        self.path.pop();
        self.lists = lists;
        outcome
    }
}
