//! Functions of lists, sets and records. A list is taken item by item, and an array as NumPy takes it.

use super::Function as F;
use crate::stop::{Outcome, error};
use morphcheck_value::index::{axis, like, position};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Elements, Object, Value};

const MOST_ITEMS: i128 = 10_000_000;

pub const FUNCTIONS: &[F] = &[
    F::new("len(xs)", "the number of items", |a| length(&a[0]).map(Value::from)),
    F::new("sorted(xs, reverse=False)", "the items in order, as a list", |a| {
        let items = a[0].items()?;
        Ok(Value::list(ranking(&items, a[1].flag()?)?.into_iter().map(|at| items[at].clone())))
    }),
    F::new("sort(xs, axis=-1)", "a list in order, or an array with each run along an axis in order", sort),
    F::new("argsort(xs, axis=-1)", "the positions that put them in order; equal ones keep theirs", argsort),
    F::new("reverse|reversed(xs)", "the items backwards", |a| reorder(&a[0], (0..length(&a[0])?).rev().collect())),
    F::new("shuffle(xs, seed=0)", "the items in another order, which goes by their number and the seed", |a| {
        reorder(&a[0], permutation(length(&a[0])?, a[1].count()?))
    }),
    F::new("unique(xs)", "the distinct items, or an array's distinct values, in order", unique),
    F::new(
        "concatenate|concat(*parts, axis=0)",
        "lists, text or arrays joined; takes them one by one or in a list",
        concatenate,
    ),
    F::new("append(xs, item, axis=None)", "a list with one more item, or arrays joined", |a| match a[0].as_array() {
        None if a[2].is_none() => Ok(like(&a[0], [a[0].items()?, vec![a[1].clone()]].concat())),
        _ => check_flat(a).and_then(|()| append(a)),
    }),
    F::new("delete(xs, index, axis=None)", "xs without the item at an index, or at each of several", |a| {
        check_flat(a).and_then(|()| delete(a))
    }),
    F::new("list(xs)", "the items as a list", |a| a[0].items().map(Value::list)),
    F::new("tuple(xs)", "the items as a tuple", |a| a[0].items().map(Value::tuple)),
    F::new("set(xs=())", "the distinct items; sets take <=, |, & and -", |a| a[0].items().map(Value::set)),
    F::new("range(*bounds)", "range(stop), range(start, stop) or range(start, stop, step)", |a| range(&a[0])),
    F::new("zip(*lists)", "tuples of corresponding items; the lengths must agree", zip),
    F::new("enumerate(xs)", "pairs of position and item", |a| {
        Ok(Value::list(a[0].items()?.into_iter().enumerate().map(|(at, item)| Value::tuple([at.into(), item]))))
    }),
    F::new("count(xs, item)", "how often an item, or a piece of text, occurs", |a| match a[0].as_text() {
        Some(text) => Ok(text.matches(a[1].str()?).count().into()),
        None if matches!(a[0].plain(), Value::Bytes(_)) && a[1].as_int().is_none() => {
            a[1].expected("one byte's number")
        }
        None => Ok(a[0].items()?.iter().filter(|item| item.order(&a[1]).is_eq()).count().into()),
    }),
    F::new("index(xs, item)", "the position of an item's first occurrence", |a| {
        let found = match a[0].as_text() {
            Some(text) => text.find(a[1].str()?).map(|at| text[..at].chars().count()),
            None => a[0].items()?.iter().position(|item| item.order(&a[1]).is_eq()),
        };
        found.map_or_else(|| error(format!("{:#} is not in {:#}", a[1], a[0])), |at| Ok(at.into()))
    }),
    F::new("dict(pairs)", "a record from pairs of key and value; a | b updates a record", |a| dict(&a[0].items()?)),
    F::new("keys(record)", "the names of the fields", |a| fields(&a[0], |key, _| key.clone())),
    F::new("values(record)", "the values of the fields", |a| fields(&a[0], |_, value| value.clone())),
    F::new("items(record)", "pairs of name and value", |a| {
        fields(&a[0], |key, value| Value::tuple([key.clone(), value.clone()]))
    }),
    F::new("get(record, key, default=None)", "a field, or the default", |a| match a[0].plain() {
        Value::Record(record) => Ok(record.get(&a[1]).unwrap_or(&a[2]).clone()),
        other => other.expected("a record"),
    }),
];

pub(super) fn length(value: &Value) -> Outcome<usize> {
    match (value.as_array(), value.as_sequence()) {
        (Some(array), _) => Ok(array.shape()[0]),
        (_, Some(items)) => Ok(items.len()),
        _ => value.items().map(|items| items.len()),
    }
}

/// The items at `positions`, in a sequence of the same kind.
pub(super) fn reorder(value: &Value, positions: Vec<usize>) -> Outcome<Value> {
    match value.as_array() {
        Some(array) => array.gather(0, positions).map(Value::from),
        None => value.items().map(|items| like(value, positions.into_iter().map(|at| items[at].clone()).collect())),
    }
}

/// An object has an order if it stands for a plain value, or is told by one number, as a date is.
fn check_objects(value: &Value) -> Outcome<()> {
    let is_counted = |object: &Object| object.labels.as_float().is_some();
    match value.has_object(&|object| object.plain.is_none() && !is_counted(object)) {
        true => error(format!("can't order {value:#}: it is or holds an object that has no order")),
        false => Ok(()),
    }
}

pub(super) fn check_orderable(items: &[Value]) -> Outcome<()> {
    fn kind(value: &Value) -> Option<&str> {
        value.plain().as_object().map(|object| object.kind.as_str())
    }
    fn is_unordered(value: &Value) -> bool {
        value.is_complex() || matches!(value.plain(), Value::Set(_)) || value.plain().parts().any(is_unordered)
    }
    if items.iter().all(|item| matches!(item, Value::Bool(_) | Value::Int(_) | Value::Float(_))) {
        return Ok(());
    }
    if let Some(odd) = items.iter().find(|item| item.rank() != items[0].rank() || kind(item) != kind(&items[0])) {
        return error(format!("can't order {} and {}", items[0].kind(), odd.kind()));
    }
    if let Some(odd) = items.iter().find(|item| is_unordered(item)) {
        return error(format!("can't order {odd:#}: complex numbers and sets have no order"));
    }
    items.iter().try_for_each(check_objects)
}

fn unique(args: &[Value]) -> Outcome<Value> {
    if let Value::Array(array) = args[0].plain() {
        let all = in_order(array.elements())?;
        let size = all.dtype().size();
        let runs = all.bytes().chunks(size).zip(all.bytes().chunks(size).skip(1)).zip(1..).filter(|((a, b), _)| a != b);
        let firsts = (0..all.len().min(1)).chain(runs.map(|(_, at)| at));
        // Both zeros, and all NaNs, are one value in several spellings.
        let values = Value::set(firsts.map(|at| all.item(at)).collect()).items()?;
        let distinct = Array::from_scalars(array.dtype(), vec![values.len()], &values)?;
        return Ok(distinct.derived_from(array).with_header(None).into());
    }
    let items = args[0].items()?;
    items.iter().try_for_each(check_objects)?;
    Value::set(items).items().map(Value::list)
}

fn ranking(items: &[Value], descending: bool) -> Outcome<Vec<usize>> {
    check_orderable(items)?;
    let mut positions: Vec<_> = (0..items.len()).collect();
    positions.sort_by(|&a, &b| if descending { items[b].order(&items[a]) } else { items[a].order(&items[b]) });
    Ok(positions)
}

/// As `Value::order` has them, in one row.
fn in_order(run: Elements) -> Outcome<Array> {
    let shape = vec![run.len()];
    match run.dtype {
        DType::U64 | DType::C64 | DType::C128 => {
            let mut items = Vec::from_iter(run.items());
            items.sort_by(Value::order);
            Array::from_scalars(run.dtype, shape, &items)
        }
        dtype if dtype.is_float() => {
            let mut numbers = run.read::<f64>();
            numbers.sort_by(|a, b| a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan())));
            Array::from_numbers(dtype, shape, &numbers)
        }
        dtype => {
            let mut numbers = run.read::<i64>();
            numbers.sort_unstable();
            Array::from_numbers(dtype, shape, &numbers)
        }
    }
}

/// Gives each run along an axis to `change`, for new elements of `dtype`.
fn by_runs(array: &Array, along: &Value, dtype: DType, change: fn(Elements) -> Outcome<Array>) -> Outcome<Array> {
    if along.is_none() {
        return by_runs(&array.reshaped(vec![array.len()]), &Value::Int(0), dtype, change);
    }
    let (axis, last) = (axis(along, array)?, array.shape().len() - 1);
    let turn = |array: &Array| array.select(&Selection::whole(array).swap(axis, last));
    let turned = turn(array);
    let (length, mut bytes) = (turned.shape()[last].max(1), Vec::new());
    for start in (0..turned.len()).step_by(length) {
        bytes.extend_from_slice(change(turned.elements().part(start..start + length))?.bytes());
    }
    Ok(turn(&Array::from_bytes(dtype, turned.shape().to_vec(), bytes)).derived_from(array))
}

/// A list is sorted item by item, unless another axis is asked for.
fn is_by_items(args: &[Value]) -> bool {
    args[0].as_array().is_none() && (args[1] == Value::Int(-1) || args[0].numbers().is_err())
}

fn sort(args: &[Value]) -> Outcome<Value> {
    if is_by_items(args) {
        return reorder(&args[0], ranking(&args[0].items()?, false)?);
    }
    let array = args[0].numbers()?;
    let sorted = Value::from(by_runs(&array, &args[1], array.dtype(), in_order)?);
    Ok(if args[0].as_array().is_some() { sorted } else { sorted.to_lists() })
}

fn argsort(args: &[Value]) -> Outcome<Value> {
    if is_by_items(args) {
        return Ok(Value::list(ranking(&args[0].items()?, false)?.into_iter().map(Value::from)));
    }
    let ranked = |run: Elements| {
        let (items, mut positions) = (Vec::from_iter(run.items()), Vec::from_iter(0..run.len() as i64));
        positions.sort_by(|&a, &b| items[a as usize].order(&items[b as usize]));
        Array::from_numbers(DType::I64, vec![run.len()], &positions)
    };
    Ok(by_runs(&*args[0].numbers()?, &args[1], DType::I64, ranked)?.constant().into())
}

/// NumPy takes the parts in one list; so do we, or one by one.
pub(super) fn parts(given: &Value) -> Outcome<Vec<Value>> {
    match given.as_sequence() {
        Some([only]) => only.items(),
        _ => given.items(),
    }
}

pub(super) fn concatenate(args: &[Value]) -> Outcome<Value> {
    let parts = parts(&args[0])?;
    if args[1] == Value::Int(0) && parts.iter().all(|part| part.as_array().is_none()) {
        let model = parts.first().filter(|first| parts.iter().all(|part| part.kind() == first.kind()));
        let items = parts.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
        return Ok(like(model.unwrap_or(&Value::None), items.concat()));
    }
    join_arrays(&parts, &args[1])
}

/// Without an axis, all the elements in one row.
pub(super) fn join_arrays(parts: &[Value], along: &Value) -> Outcome<Value> {
    let mut arrays = parts.iter().map(Value::numbers).collect::<Outcome<Vec<_>>>()?;
    if along.is_none() {
        arrays.iter_mut().for_each(|array| *array = array.reshaped(vec![array.len()]).into());
    }
    let axis = arrays.first().filter(|_| !along.is_none()).map_or(Ok(0), |first| axis(along, first))?;
    Array::concatenate(&arrays, axis).map(Value::from)
}

/// NumPy would flatten it, where a list of its rows would gain or lose one.
fn check_flat(args: &[Value]) -> Outcome<()> {
    match args[0].as_array().is_some_and(|array| array.shape().len() > 1) && args[2].is_none() {
        true => error("an array of several axes needs an `axis` here; 0 takes it as rows"),
        false => Ok(()),
    }
}

/// Of an array, what to add, and the axis.
pub(super) fn append(args: &[Value]) -> Outcome<Value> {
    join_arrays(&args[..2], &args[2])
}

/// Of an array or a list, one index or several, and the axis.
pub(super) fn delete(args: &[Value]) -> Outcome<Value> {
    let kept = |length: usize| {
        let (indices, mut is_kept) = (args[1].array()?, vec![true; length]);
        if indices.dtype() == DType::Bool {
            return error("expected positions, found a mask; write xs[~mask]");
        }
        for index in indices.items() {
            is_kept[position(index.int()?, length, "index")?] = false;
        }
        Ok(Vec::from_iter((0..length).filter(|&at| is_kept[at])))
    };
    if args[0].as_array().is_none() && args[2].is_none() {
        return reorder(&args[0], kept(length(&args[0])?)?);
    }
    let array = args[0].numbers()?;
    if args[2].is_none() {
        return array.reshaped(vec![array.len()]).gather(0, kept(array.len())?).map(Value::from);
    }
    let axis = axis(&args[2], &array)?;
    array.gather(axis, kept(array.shape()[axis])?).map(Value::from)
}

pub(super) fn range(bounds: &Value) -> Outcome<Value> {
    let (start, stop, step) = match bounds.items()?.iter().map(Value::int).collect::<Outcome<Vec<_>>>()?[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return error("a range takes one to three integers, and a step that isn't zero"),
    };
    match stop.saturating_sub(start).saturating_add(step - step.signum()).saturating_div(step) {
        count if count > MOST_ITEMS => error("a range may have at most 10,000,000 items"),
        count => Ok(Value::list((0..count).map(|n| Value::Int(start + n * step)))),
    }
}

fn zip(args: &[Value]) -> Outcome<Value> {
    let lists = args[0].items()?.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
    let length = lists.first().map_or(0, Vec::len);
    // Python would drop the surplus, and with it a result that is too short.
    if let Some(odd) = lists.iter().map(Vec::len).find(|&other| other != length) {
        return error(format!(
            "zip was given {length} and {odd} items; slice the longer, or compare the lengths first"
        ));
    }
    Ok(Value::list((0..length).map(|at| Value::tuple(lists.iter().map(|list| list[at].clone())))))
}

pub fn dict(pairs: &[Value]) -> Outcome<Value> {
    let field = |pair: &Value| match pair.as_sequence() {
        Some([key, value]) => Ok((key.clone(), value.clone())),
        _ => pair.expected("a pair of key and value"),
    };
    pairs.iter().map(field).collect::<Outcome<_>>().map(Value::dict_of_latest)
}

fn fields(value: &Value, pick: fn(&Value, &Value) -> Value) -> Outcome<Value> {
    let Value::Record(record) = value.plain() else { return value.expected("a record") };
    Ok(Value::list(record.fields.iter().map(|(key, value)| pick(key, value))))
}

/// It moves something wherever there are two items.
pub fn permutation(length: usize, seed: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..length);
    morphcheck::random::Stream::new(seed as u64).at(length as u64).shuffle(&mut order);
    if order.is_sorted() {
        order.reverse();
    }
    order
}
