//! Ways to reduce arrays, lists and data of no declared kind.

use std::ops::Range;

use morphcheck::shrink::{Edits, Stage, edits, no_edits, within};

use super::{Floats, Input, Ints};
use morphcheck_value::index::like;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Complex, Value};

/// Elements are simplified one by one only in arrays up to this size.
pub const FEW_ELEMENTS: usize = 512;
const ANY_INT: Ints = Ints { low: i128::MIN / 2, high: i128::MAX / 2 };
const ANY_FLOAT: Floats = Floats { low: f64::MIN, high: f64::MAX };

/// Stretches of `0..length`: the whole, halves, quarters and so on, down to single positions if those are few.
pub fn stretches(length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let sizes = std::iter::successors((length > 0).then_some(length), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes
        .take_while(move |size| length / size <= FEW_ELEMENTS)
        .flat_map(move |size| (0..length).step_by(size).map(move |start| start..length.min(start + size)))
}

/// What an input would turn a scalar into, simplest first.
pub fn simpler(input: &dyn Input, scalar: &Value) -> Vec<Value> {
    input.edits(scalar, Stage::Values).filter_map(|edit| edit()).collect()
}

pub fn with_part(whole: &Value, position: usize, part: Value) -> Option<Value> {
    let mut positions = 0..;
    whole.map_parts(|old| Ok(if positions.next() == Some(position) { part.clone() } else { old.clone() })).ok()
}

/// Reductions of a list or text: fewer items, then simpler ones.
pub fn item_edits<'a>(
    value: &'a Value,
    stage: Stage,
    of_item: impl for<'b> Fn(&'b Value, Stage) -> Vec<Value> + Clone + 'a,
) -> Edits<'a, Value> {
    let items: std::rc::Rc<[Value]> = value.items().unwrap_or_default().into();
    let (whole, length) = (items.clone(), items.len());
    let shorter = edits(stretches(if stage == Stage::Size { length } else { 0 }), move |gone| {
        Some(like(value, [&whole[..gone.start], &whole[gone.end..]].concat()))
    });
    let each = (0..length.min(FEW_ELEMENTS)).flat_map(move |position| {
        let (items, reduced) = (items.clone(), of_item(&items[position], stage));
        // Equal items change together first, since their being equal may be the failure.
        let repeats = items.iter().filter(|item| **item == items[position]).count() > 1;
        let ways: &[bool] = if repeats { &[true, false] } else { &[false] };
        let choices = ways.iter().flat_map(move |&all| reduced.clone().into_iter().map(move |new| (all, new)));
        edits(choices, move |(all, new)| {
            let changes = |at: usize| at == position || (all && items[at] == items[position]);
            Some(like(value, (0..length).map(|at| if changes(at) { new.clone() } else { items[at].clone() }).collect()))
        })
    });
    Box::new(shorter.chain(each))
}

/// Crops and cuts. An axis never gets shorter than its entry in `least`.
pub fn array_size_edits(array: &Array, least: Vec<usize>) -> Edits<'_, Value> {
    let free: Vec<_> =
        (0..least.len()).filter(|&axis| array.shape()[axis] > least[axis]).map(|axis| (axis, least[axis])).collect();
    // A window is a set of axes, the length to keep on them, and where it stands, in halves of the way along.
    let mut windows = Vec::new();
    let longest = free.iter().map(|&(axis, _)| array.shape()[axis]).max().unwrap_or(0);
    let axis_sets = (free.len() > 1).then(|| free.clone()).into_iter().chain(free.iter().map(|&one| vec![one]));
    for axes in axis_sets {
        let length = if let [(axis, _)] = axes[..] { array.shape()[axis] } else { longest };
        let trims = std::iter::successors(Some(length / 2), |trim| Some(trim / 2)).take_while(|&trim| trim > 0);
        let bold = (0..length.min(9)).map(|kept| (kept, 2)).chain(trims.map(|trim| (length - trim, 3)));
        // A failure that needs a certain length isn't reached by halving.
        for (kept, places) in bold.chain((9..length.min(65)).map(|kept| (kept, 1))) {
            windows.extend([0, 2, 1].into_iter().take(places).map(|place| (axes.clone(), kept, place)));
        }
    }
    let crops = edits(windows, move |(axes, kept, place)| {
        let mut selection = Selection::whole(array);
        for &(axis, least) in axes.iter().filter(|&&(axis, _)| kept < array.shape()[axis]) {
            let start = (array.shape()[axis] - Some(kept).filter(|&kept| kept >= least)?) * place / 2;
            selection = selection.crop(axis, start..start + kept);
        }
        Some(array.select(&selection).into())
    });
    let inner = free.into_iter().filter(|&(axis, _)| array.shape()[axis] <= 64).flat_map(|(axis, least)| {
        let length = array.shape()[axis];
        stretches(length)
            .filter(move |gone| gone.start > 0 && gone.end < length && length - gone.len() >= least)
            .map(move |gone| (axis, gone))
    });
    let cuts = edits(inner, move |(axis, gone)| {
        array.gather(axis, (0..array.shape()[axis]).filter(|position| !gone.contains(position))).ok().map(Value::from)
    });
    Box::new(crops.chain(cuts))
}

/// Clears stretches of an array, then simplifies equal elements together, then each. `simpler` lists what an element
/// may become, simplest first.
pub fn array_value_edits<'a>(
    array: &'a Array,
    simpler: impl Fn(&Value) -> Vec<Value> + Clone + 'a,
) -> Edits<'a, Value> {
    let size = array.dtype().size();
    let element = move |position: usize| &array.bytes()[position * size..][..size];
    let set = move |changes: &dyn Fn(usize) -> bool, new: &Value| {
        let new = Array::from_scalars(array.dtype(), vec![], std::slice::from_ref(new)).ok()?;
        let bytes: Vec<_> =
            (0..array.len()).flat_map(|at| if changes(at) { new.bytes() } else { element(at) }).copied().collect();
        (bytes != array.bytes())
            .then(|| array.with_bytes(array.shape().to_vec(), bytes).with_header(array.header.clone()).into())
    };
    let Some(simplest) = array.items().take(1 << 16).find_map(|item| simpler(&item).into_iter().next()) else {
        return no_edits();
    };
    let clears = edits(stretches(array.len()), move |stretch| set(&|at| stretch.contains(&at), &simplest));
    let few = if array.len() <= FEW_ELEMENTS { array.len() } else { 0 };
    let leads_repeats = move |&position: &usize| {
        let mut equal = (0..few).filter(|&at| element(at) == element(position));
        equal.next() == Some(position) && equal.next().is_some()
    };
    let together = (0..few).filter(leads_repeats).map(|position| (position, true));
    let targets = together.chain((0..few).map(|position| (position, false)));
    let each = targets.flat_map(move |(position, all)| {
        edits(simpler(&shortest(array, position)), move |new| {
            set(&|at| at == position || (all && element(at) == element(position)), &new)
        })
    });
    Box::new(clears.chain(each))
}

/// An element with the fewest decimals that name it. A float32 0.2 has seventeen as a float64, and would never look
/// simpler than 0.3.
fn shortest(array: &Array, position: usize) -> Value {
    let short = |number: f64| {
        let mut rounded =
            (0..16).map(|decimals| 10_f64.powi(decimals)).map(|places| (number * places).round() / places);
        rounded.find(|&short| array.dtype().real().round(short) == number).unwrap_or(number)
    };
    match array.item(position) {
        Value::Float(number) => Value::Float(short(number)),
        Value::Complex(number) => Value::Complex(Complex::new(short(number.re), short(number.im))),
        other => other,
    }
}

/// What a number of no declared range may become.
fn simpler_number(number: &Value) -> Vec<Value> {
    match number {
        Value::Bool(true) => vec![Value::Bool(false)],
        Value::Int(_) if ANY_INT.admits(number, &[]) => simpler(&ANY_INT, number),
        Value::Float(_) => simpler(&ANY_FLOAT, number),
        _ => Vec::new(),
    }
}

/// The axes of a file's array that may be of any length: all but its channels.
pub fn free_axes(array: &Array) -> Vec<usize> {
    let holds_channels = |axis: usize| array.stated_layout().is_some_and(|layout| &layout[axis..=axis] == "C");
    (0..crate::features::spatial_axes(array)).filter(|&axis| !holds_channels(axis)).collect()
}

/// Reductions of what a file held. Nothing is known about what is valid, so the structure is kept: a record keeps its
/// fields, a list an item, and text its letters.
pub fn data_edits(value: &Value, stage: Stage) -> Edits<'_, Value> {
    match (value, stage) {
        (Value::Array(array), Stage::Size) => {
            let free = free_axes(array);
            let least = (0..array.shape().len()).map(|axis| if free.contains(&axis) { 1 } else { usize::MAX });
            array_size_edits(array, least.collect())
        }
        (Value::Array(array), Stage::Values) => array_value_edits(array, simpler_number),
        (Value::Text(_) | Value::Bytes(_), _) => item_edits(value, stage, |_, _| Vec::new()),
        (Value::List(_) | Value::Record(_), _) => {
            let shorter =
                if matches!(value, Value::List(_)) { item_edits(value, stage, |_, _| Vec::new()) } else { no_edits() };
            let inner = value.parts().enumerate().flat_map(move |(position, part)| {
                within(data_edits(part, stage), move |part| with_part(value, position, part))
            });
            Box::new(within(shorter, |list| (list.weight() > 1).then_some(list)).chain(inner))
        }
        (_, Stage::Values) => edits(simpler_number(value), Some),
        (_, Stage::Size) => no_edits(),
    }
}
