//! Whether a value is among others, within the tolerance: `in`, `subset`, and the order of sets.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Leeway, Walk, compare};
use crate::formula::Tolerance;
use crate::formula::expr::Comparison;
use crate::interrupt;
use crate::stop::Outcome;
use morphcheck_value::{Array, Value};

/// A failure names no more missing items than this.
const MOST_MISSING: usize = 32;
/// A number that is not close to any of so many of the nearest is not close to the rest.
const NEAREST: usize = 16;
const BETWEEN_LOOKS: usize = 1024;
/// An array is scanned for so many numbers in a row, before its elements are put in order.
const MOST_SCANS: usize = 32;

/// The collection that was searched last, since a comprehension asks about one again and again.
#[derive(Default)]
pub struct Searched {
    collection: Value,
    has_objects: bool,
    scans: usize,
    items: Option<Rc<Members>>,
    /// Of an array, whose items are its rows.
    elements: Option<Rc<Members>>,
}

impl Searched {
    /// Whether this is the collection, and it holds no object.
    pub fn is_plain(&self, value: &Value) -> bool {
        self.collection.is(value) && !self.has_objects
    }

    fn turn_to(&mut self, collection: &Value) {
        if !self.collection.is(collection) {
            let has_objects = collection.has_object(&|_| true);
            *self = Self { collection: collection.clone(), has_objects, ..Self::default() };
        }
    }

    fn items(&mut self, collection: &Value) -> Outcome<Rc<Members>> {
        self.turn_to(collection);
        let members = match self.items.take() {
            Some(known) => known,
            None => Rc::new(Members::new(collection.items()?)),
        };
        Ok(self.items.insert(members).clone())
    }

    /// Those of the array's elements that may be close to the number.
    fn elements(&mut self, collection: &Value, array: &Array, number: &Value) -> Rc<Members> {
        self.turn_to(collection);
        self.scans += 1;
        if self.scans <= MOST_SCANS {
            return Rc::new(Members::new(nearest(array, number)));
        }
        self.elements.get_or_insert_with(|| Rc::new(Members::new(array.items().collect()))).clone()
    }
}

/// The items of a collection, arranged so that an equal or a close one is found without a look at each.
struct Members {
    in_order: Vec<Value>,
    are_numbers: bool,
    /// Their one rank, if all are discrete.
    discrete: Option<u8>,
    /// Their positions in the order of their places, with those. It is made when an item is not found exactly.
    placed: OnceCell<Vec<(f64, usize)>>,
}

/// Close values have close places. The weights keep the points of a grid apart.
fn place(value: &Value) -> f64 {
    let weighted = value.all_numbers().into_iter().zip(1_u32..).map(|(number, at)| number * f64::from(at).sqrt());
    weighted.filter(|it| it.is_finite()).sum::<f64>() + 0.0
}

/// Text, an integer, or a row of those.
fn is_discrete(value: &Value) -> bool {
    let is_single = |value: &Value| matches!(value, Value::Bool(_) | Value::Int(_) | Value::Text(_) | Value::Bytes(_));
    is_single(value) || (matches!(value, Value::List(_) | Value::Tuple(_)) && value.parts().all(is_single))
}

/// The elements of an array that are about as near to a number as any, from below or from above.
fn nearest(array: &Array, number: &Value) -> Vec<Value> {
    let Some(number) = number.as_float().filter(|_| !array.dtype().is_complex()) else {
        return array.items().collect();
    };
    let closer = |[below, above]: [f64; 2], it: f64| {
        [if it <= number && it > below { it } else { below }, if it >= number && it < above { it } else { above }]
    };
    let ends = array.elements().blocks().flatten().fold([f64::NEG_INFINITY, f64::INFINITY], closer);
    // Several large integers are one float.
    let mut found = Vec::new();
    for (at, _) in array.elements().blocks().flatten().enumerate().filter(|(_, it)| ends.contains(it)) {
        let item = array.item(at);
        if !found.iter().rev().take(2).any(|known| *known == item) {
            found.push(item);
        }
    }
    found
}

impl Members {
    fn new(mut in_order: Vec<Value>) -> Self {
        in_order.sort_by(Value::order);
        let are_numbers = in_order.iter().all(|it| it.as_float().is_some_and(|it| it.abs() < 1e15));
        let rank = in_order.first().map(Value::rank);
        let discrete = rank.filter(|&rank| in_order.iter().all(|it| it.rank() == rank && is_discrete(it)));
        Self { in_order, are_numbers, discrete, placed: OnceCell::new() }
    }

    /// All of them, those with the nearest places first.
    fn around(&self, item: &Value) -> impl Iterator<Item = &Value> {
        let placed = self.placed.get_or_init(|| {
            let mut placed = Vec::from_iter(self.in_order.iter().map(place).zip(0..));
            placed.sort_by(|a, b| a.0.total_cmp(&b.0));
            placed.dedup_by(|a, b| self.are_numbers && self.in_order[a.1] == self.in_order[b.1]);
            placed
        });
        let own = place(item);
        let (mut below, mut above) = placed.split_at(placed.partition_point(|it| it.0 < own));
        std::iter::from_fn(move || {
            let nearer = match (below.last(), above.first()) {
                (Some(low), Some(high)) if high.0 - own < own - low.0 => above.split_off_first(),
                (Some(_), _) => below.split_off_last(),
                (None, _) => above.split_off_first(),
            };
            nearer.map(|&(_, at)| &self.in_order[at])
        })
    }
}

impl Walk<'_, '_> {
    fn is_close(&mut self, item: &Value, member: &Value) -> Outcome<bool> {
        let found = compare(Comparison::Equal, [item, member], self.tolerance, Leeway::Unmeasured, self.context)?;
        Ok(found.holds(self.tolerance))
    }

    fn is_among(&mut self, item: &Value, members: &Members) -> Outcome<bool> {
        let equal = members.in_order.binary_search_by(|member| member.order(item)).map(|at| &members.in_order[at]);
        if let Ok(member) = equal
            && (member == item && !item.has_nan() || self.is_close(item, member)?)
        {
            return Ok(true);
        }
        let is_number = members.are_numbers && item.as_float().is_some();
        let Tolerance { abs, rel, fraction, levels, .. } = *self.tolerance;
        let is_exact = [abs.unwrap_or(0.0), rel, fraction, levels] == [0.0; 4];
        // Such a one can only be equal. A look at a few still shows if it is of a kind that they can't be compared with.
        let is_apart = is_exact && members.discrete == Some(item.rank()) && is_discrete(item);
        let near = members.around(item).take(if is_number || is_apart { NEAREST } else { usize::MAX });
        for (at, member) in near.enumerate() {
            if at % BETWEEN_LOOKS == NEAREST {
                interrupt::heed()?;
            }
            if self.is_close(item, member)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn membership(&mut self, item: &Value, container: &Value) -> Outcome<()> {
        let (is_member, size) = match (item, container.plain()) {
            (_, Value::Text(text)) => (text.contains(item.str()?), 1),
            (_, Value::Record(record)) => (record.get(item).is_some(), record.fields.len()),
            (_, Value::Array(array)) if item.as_complex().is_some() => {
                let members = self.context.searched.elements(container, array, item);
                (self.is_among(item, &members)?, array.len())
            }
            _ => {
                let members = self.context.searched.items(container)?;
                (self.is_among(item, &members)?, members.in_order.len())
            }
        };
        self.found.compared += size as u64;
        if !is_member {
            self.found.mismatch = Some("the first is not in the second".into());
        }
        Ok(())
    }

    pub(super) fn subset(&mut self, part: &Value, whole: &Value) -> Outcome<()> {
        let (items, members) = (part.items()?, self.context.searched.items(whole)?);
        let (allowed, mut missing) = ((self.tolerance.fraction * items.len() as f64) as usize, Vec::new());
        for item in &items {
            if missing.len() <= allowed.max(MOST_MISSING) && !self.is_among(item, &members)? {
                missing.push(item.clone());
            }
        }
        self.found.compared += items.len() as u64;
        if missing.len() > allowed {
            let more = if missing.len() > allowed.max(MOST_MISSING) { ", and perhaps more" } else { "" };
            self.found.mismatch = Some(format!("missing from the larger side: {:#}{more}", Value::list(missing)));
        }
        Ok(())
    }
}
