//! Comparing two values, element by element.

use std::iter::once;
use std::sync::Arc;

use super::Distance;
use super::expr::Comparison;
use super::tolerance::{Involved, Margin, Scale, Tolerance};
use crate::stop::{Outcome, error};
use morphcheck::words::{brief, counted, grouped};
use morphcheck_value::arithmetic::pairwise;
use morphcheck_value::selection::{broadcast_shape, unravel};
use morphcheck_value::{Array, DType, Value, shape_text};

#[derive(Clone, Debug, Default)]
pub struct Difference {
    pub compared: u64,
    /// How many elements break the comparison, by how much at most, and where the first is.
    pub differing: u64,
    largest: f64,
    pub(super) first: String,
    pub(super) has_nan: bool,
    tolerance: f64,
    /// Why the two couldn't be set side by side.
    mismatch: Option<String>,
    pub margin: Margin,
}

impl Difference {
    pub fn holds(&self, tolerance: &Tolerance) -> bool {
        self.mismatch.is_none() && self.differing as f64 <= tolerance.fraction * self.compared as f64
    }

    pub(super) fn distance(&self) -> Option<Distance> {
        (self.mismatch.is_none() && !self.has_nan && self.largest > 0.0)
            .then(|| Distance { largest: self.largest, share: self.differing as f64 / self.compared as f64 })
    }

    pub(super) fn summary(&self, comparison: Comparison) -> String {
        if let Some(mismatch) = &self.mismatch {
            return mismatch.clone();
        }
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::Same);
        let share = format!("{} of {}", grouped(self.differing), counted(self.compared, "value"));
        let mut parts = vec![match (self.compared, self.differing, is_equality) {
            (_, 0, _) => return String::new(),
            (1, _, true) => "they differ".into(),
            (1, _, false) => "the comparison fails".into(),
            (_, 1, true) => format!("{share} differs"),
            (_, _, true) => format!("{share} differ"),
            (_, _, false) => format!("the comparison fails for {share}"),
        }];
        if self.largest > 0.0 {
            let allowed =
                if self.tolerance > 0.0 { format!(" (tolerance {})", brief(self.tolerance)) } else { String::new() };
            parts.push(format!(
                "by {}{}{allowed}",
                if self.differing > 1 { "up to " } else { "" },
                brief(self.largest)
            ));
        }
        if !self.first.is_empty() && self.compared > 1 {
            parts.push(format!("{}at {}", if self.differing > 1 { "first " } else { "" }, self.first));
        }
        parts.join(", ") + if self.has_nan { "; a NaN fails every comparison" } else { "" }
    }
}

/// Whether two answers to the same call are the same, rounding aside.
pub fn agree(a: &Value, b: &Value, arguments: &[&Value], tolerance: &Tolerance) -> bool {
    let mut involved = Involved::default();
    arguments.iter().for_each(|argument| involved.note(argument));
    a == b
        || compare(Comparison::Same, a, b, tolerance, &mut involved).is_ok_and(|difference| difference.holds(tolerance))
}

/// The negative comparisons are measured as their positive forms.
pub(super) fn compare(
    comparison: Comparison,
    a: &Value,
    b: &Value,
    tolerance: &Tolerance,
    involved: &mut Involved,
) -> Outcome<Difference> {
    let mut walk = Walk {
        comparison,
        tolerance,
        involved,
        sides: [a, b],
        floor: None,
        path: Vec::new(),
        found: Difference::default(),
    };
    match (comparison, a, b) {
        (Comparison::In | Comparison::NotIn, _, _) => walk.membership(a, b)?,
        (Comparison::Subset, _, _) | (Comparison::AtMost, Value::Set(_), Value::Set(_)) => walk.subset(a, b)?,
        (Comparison::AtLeast, Value::Set(_), Value::Set(_)) => walk.subset(b, a)?,
        (Comparison::Less | Comparison::Greater, Value::Set(left), Value::Set(right)) => {
            if comparison == Comparison::Less { walk.subset(a, b) } else { walk.subset(b, a) }?;
            walk.count(left.len() != right.len());
        }
        _ => walk.values(a, b)?,
    }
    Ok(walk.found)
}

/// A comparison where a value is wanted: exact, and an array of answers.
pub(super) fn elementwise(comparison: Comparison, a: &Value, b: &Value) -> Outcome<Value> {
    let ([a, b], dtype) = morphcheck_value::promotion::operands(a, b)?;
    let shape = broadcast_shape(a.shape(), b.shape())?;
    let flags = match dtype.is_complex() || a.dtype().is_float() || b.dtype().is_float() {
        true if dtype.is_complex() && comparison.is_order() => return error("complex numbers have no order"),
        true if dtype.is_complex() => {
            pairwise(&shape, [&a, &b], Array::complexes, |a, b| Ok((a == b) != (comparison == Comparison::NotEqual)))?
        }
        true => pairwise(&shape, [&a, &b], Array::floats, |a, b| Ok(comparison.exactly(a, b)))?,
        false => pairwise(&shape, [&a, &b], Array::ints, |a, b| Ok(comparison.exactly(a, b)))?,
    };
    Ok(Array::from_bools(shape, flags).derived_from(morphcheck_value::arithmetic::leading(&a, &b)).into())
}

impl Comparison {
    fn exactly<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Greater => a > b,
            Self::AtLeast => a >= b,
            Self::NotEqual => a != b,
            _ => a == b,
        }
    }

    fn is_order(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Greater | Self::AtLeast)
    }
}

/// The elements of two arrays side by side, without end: one that has no axes goes with each of the other's.
fn paired<T: Copy>(a: impl Iterator<Item = Vec<T>>, b: impl Iterator<Item = Vec<T>>) -> impl Iterator<Item = (T, T)> {
    fn held<T: Copy>(mut items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        std::iter::successors(items.next(), move |&last| items.next().or(Some(last)))
    }
    held(a.flatten()).zip(held(b.flatten()))
}

enum Step<'a> {
    Item(usize),
    Field(&'a Value),
}

struct Walk<'a> {
    comparison: Comparison,
    tolerance: &'a Tolerance,
    involved: &'a mut Involved,
    sides: [&'a Value; 2],
    /// The absolute tolerance for floats and the size of the sides, once they were needed.
    floor: Option<(f64, f64)>,
    path: Vec<Step<'a>>,
    found: Difference,
}

impl<'a> Walk<'a> {
    fn place(&self) -> String {
        let step = |step: &Step| match step {
            Step::Item(position) => format!("[{position}]"),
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
        if self.comparison.is_order() { self.comparison.exactly(a, b) } else { a == b }
    }

    fn values(&mut self, a: &'a Value, b: &'a Value) -> Outcome<()> {
        match (a, b) {
            (Value::Bool(a), Value::Bool(b)) => self.count(self.exactly(a, b)),
            (Value::Int(_) | Value::Bool(_), Value::Int(_) | Value::Bool(_)) => {
                self.ints(once((a.int()?, b.int()?)), &[])
            }
            (Value::Text(a), Value::Text(b)) => self.count(self.exactly(a, b)),
            (Value::Bytes(a), Value::Bytes(b)) => self.count(self.exactly(a, b)),
            (Value::None, _) | (_, Value::None) if !self.comparison.is_order() => {
                self.count(a.is_none() && b.is_none())
            }
            _ if let (Some(a), Some(b)) = (a.as_float(), b.as_float()) => self.floats(once((a, b)), &[]),
            (Value::List(a) | Value::Tuple(a), Value::List(b) | Value::Tuple(b)) | (Value::Set(a), Value::Set(b)) => {
                if a.len() != b.len() {
                    self.mismatch(format!("the lengths differ: {} and {}", a.len(), b.len()));
                    return Ok(());
                }
                for (position, (a, b)) in a.iter().zip(b.iter()).enumerate() {
                    self.descend(Step::Item(position), a, b)?;
                }
            }
            (Value::Record(a), Value::Record(b)) => {
                let (left, right) = (a.sorted_fields(), b.sorted_fields());
                if left.len() != right.len() || left.iter().zip(&right).any(|(a, b)| a.0.order(&b.0).is_ne()) {
                    let odd = left.iter().chain(&right).find(|(key, _)| a.get(key).and(b.get(key)).is_none());
                    self.mismatch(
                        odd.map_or("the keys differ".into(), |(key, _)| format!("only one side has the key {key:#}")),
                    );
                    return Ok(());
                }
                for (a, b) in left.into_iter().zip(right) {
                    self.descend(Step::Field(&a.0), &a.1, &b.1)?;
                }
            }
            (Value::List(items) | Value::Tuple(items), _) if b.as_float().is_some() => {
                items.iter().enumerate().try_for_each(|(position, a)| self.descend(Step::Item(position), a, b))?;
            }
            (_, Value::List(items) | Value::Tuple(items)) if a.as_float().is_some() => {
                items.iter().enumerate().try_for_each(|(position, b)| self.descend(Step::Item(position), a, b))?;
            }
            _ => match (a.array(), b.array()) {
                (Ok(a), Ok(b)) => self.arrays(&a, &b),
                _ if self.comparison == Comparison::Same => {
                    self.mismatch(format!("one is {}, the other {}", a.kind(), b.kind()))
                }
                _ => return error(format!("can't compare {} with {}: {a:#} and {b:#}", a.kind(), b.kind())),
            },
        }
        Ok(())
    }

    fn descend(&mut self, step: Step<'a>, a: &'a Value, b: &'a Value) -> Outcome<()> {
        self.path.push(step);
        self.values(a, b)?;
        self.path.pop();
        Ok(())
    }

    fn arrays(&mut self, a: &Arc<Array>, b: &Arc<Array>) {
        let shape = if a.shape().is_empty() { b.shape() } else { a.shape() };
        if !b.shape().is_empty() && b.shape() != shape {
            return self.mismatch(format!(
                "the shapes differ: {} and {}",
                shape_text(a.shape()),
                shape_text(b.shape())
            ));
        }
        let is_strict = matches!(self.comparison, Comparison::Less | Comparison::Greater);
        if !is_strict && a.dtype() == b.dtype() && a.bytes() == b.bytes() && !a.has_nan() {
            self.found.compared += a.len() as u64;
        } else if a.dtype().is_float() || b.dtype().is_float() {
            self.floats(paired(a.float_blocks(), b.float_blocks()), shape);
        } else if (a.dtype(), b.dtype()) == (DType::Bool, DType::Bool) {
            // A tolerance of one grey level must not make True equal False.
            self.each(paired(a.int_blocks(), b.int_blocks()), shape, |_, _, _| Some((1.0, 0.0)));
        } else {
            self.ints(paired(a.int_blocks(), b.int_blocks()), shape);
        }
    }

    fn ints(&mut self, pairs: impl Iterator<Item = (i128, i128)>, shape: &[usize]) {
        let Tolerance { abs, rel, levels, .. } = *self.tolerance;
        let allowed =
            |a: i128, b: i128| abs.unwrap_or(0.0).max(levels) + rel * a.unsigned_abs().max(b.unsigned_abs()) as f64;
        self.each(pairs, shape, |_, a, b| Some((a.abs_diff(b) as f64, allowed(a, b))));
    }

    fn floats(&mut self, pairs: impl Iterator<Item = (f64, f64)>, shape: &[usize]) {
        self.each(pairs, shape, |walk, a, b| {
            if walk.comparison == Comparison::Same && a.is_nan() && b.is_nan() {
                return None;
            }
            walk.found.has_nan |= a.is_nan() || b.is_nan();
            let allowed =
                if (a - b).is_finite() { walk.floor().0 + walk.tolerance.rel * a.abs().max(b.abs()) } else { 0.0 };
            Some(((a - b).abs(), allowed))
        });
        if let Some((floor, magnitude)) = self.floor {
            self.found.margin.swamped = self.found.margin.error > 0.0 && floor >= magnitude;
        }
    }

    fn floor(&mut self) -> (f64, f64) {
        *self.floor.get_or_insert_with(|| {
            let mut scale = Scale::default();
            self.sides.iter().for_each(|side| scale.include(side));
            (self.tolerance.abs.unwrap_or_else(|| scale.tolerance(self.involved.scale())), scale.magnitude)
        })
    }

    /// `measure` gives the error and the tolerance of a pair that fails exactly, or `None` to excuse it.
    fn each<T: PartialOrd + Copy>(
        &mut self,
        pairs: impl Iterator<Item = (T, T)>,
        shape: &[usize],
        measure: impl Fn(&mut Self, T, T) -> Option<(f64, f64)>,
    ) {
        let count: usize = shape.iter().product();
        let is_strict = matches!(self.comparison, Comparison::Less | Comparison::Greater);
        self.found.compared += count as u64;
        for (position, (a, b)) in (0..count).zip(pairs) {
            if self.exactly(a, b) {
                continue;
            }
            let Some((error, tolerance)) = measure(self, a, b) else { continue };
            if error <= tolerance && !is_strict {
                self.found.margin.widen(Margin { error, tolerance, swamped: false });
                continue;
            }
            if error > self.found.largest {
                (self.found.largest, self.found.tolerance) = (error, if is_strict { 0.0 } else { tolerance });
            }
            self.differs(|| if shape.is_empty() { String::new() } else { format!("{:?}", unravel(position, shape)) });
        }
    }

    fn is_among(&mut self, item: &Value, members: &[Value]) -> Outcome<bool> {
        if members.contains(item) && !item.has_nan() {
            return Ok(true);
        }
        for member in members {
            if compare(Comparison::Equal, item, member, self.tolerance, self.involved)?.holds(self.tolerance) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn membership(&mut self, item: &Value, container: &Value) -> Outcome<()> {
        let (is_member, size) = match (item, container) {
            (_, Value::Text(text)) => (text.contains(item.str()?), 1),
            (_, Value::Record(record)) => (record.get(item).is_some(), record.fields.len()),
            (_, Value::Array(array)) if item.as_float().is_some() => {
                (self.is_among(item, &Vec::from_iter(array.items()))?, array.len())
            }
            _ => {
                let members = container.items()?;
                (self.is_among(item, &members)?, members.len())
            }
        };
        self.found.compared += size as u64;
        if !is_member {
            self.found.mismatch = Some("the first is not in the second".into());
        }
        Ok(())
    }

    fn subset(&mut self, part: &Value, whole: &Value) -> Outcome<()> {
        let (items, mut members) = (part.items()?, whole.items()?);
        members.sort_by(Value::order);
        let mut missing = Vec::new();
        for item in &items {
            let is_there = members.binary_search_by(|member| member.order(item)).is_ok() && !item.has_nan();
            if !is_there && !self.is_among(item, &members)? {
                missing.push(item.clone());
            }
        }
        self.found.compared += items.len() as u64;
        if missing.len() as f64 > self.tolerance.fraction * items.len() as f64 {
            self.found.mismatch = Some(format!("missing from the larger side: {:#}", Value::list(missing)));
        }
        Ok(())
    }
}
