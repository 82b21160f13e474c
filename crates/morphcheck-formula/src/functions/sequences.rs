//! Functions of lists, sets and records. Given an array they work along its first axis, and give an array.

use super::Function as F;
use crate::stop::{Outcome, error};
use morphcheck_value::index::{axis, like};
use morphcheck_value::{Array, Value};

const MOST_ITEMS: i128 = 10_000_000;

pub const FUNCTIONS: &[F] = &[
    F::new("len(xs)", "the number of items", |a| length(&a[0]).map(Value::from)),
    F::new("sorted(xs, reverse=False)", "the items in order, as a list", |a| {
        let items = a[0].items()?;
        Ok(Value::list(ranking(&items, a[1].flag()?)?.into_iter().map(|at| items[at].clone())))
    }),
    F::new("sort(xs, axis=-1)", "a list in order, or an array with each run along an axis in order", sort),
    F::new("argsort(xs)", "the positions that put the items in order", |a| {
        Ok(Value::list(ranking(&a[0].items()?, false)?.into_iter().map(Value::from)))
    }),
    F::new("reverse|reversed(xs)", "the items backwards", |a| reorder(&a[0], (0..length(&a[0])?).rev().collect())),
    F::new("unique(xs)", "the distinct items, or an array's distinct values, in order", |a| match &a[0] {
        Value::Array(array) => {
            let values = Value::set(array.items().collect()).items()?;
            Ok(Array::from_scalars(array.dtype(), vec![values.len()], &values)?
                .derived_from(array)
                .with_header(None)
                .into())
        }
        other => Value::set(other.items()?).items().map(Value::list),
    }),
    F::new(
        "concatenate|concat(*parts, axis=0)",
        "lists, text or arrays joined; takes them one by one or in a list",
        concatenate,
    ),
    F::new("append(xs, item)", "xs with one more item", |a| match a[0].as_array() {
        Some(_) => concatenate(&[Value::list([a[0].clone(), Value::list([a[1].clone()])]), Value::Int(0)]),
        None => Ok(like(&a[0], [a[0].items()?, vec![a[1].clone()]].concat())),
    }),
    F::new("delete(xs, index)", "xs without the item at an index", |a| {
        let length = length(&a[0])?;
        let gone = morphcheck_value::index::position(a[1].int()?, length, "index")?;
        reorder(&a[0], (0..length).filter(|&at| at != gone).collect())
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
        None => Ok(a[0].items()?.iter().filter(|item| item.order(&a[1]).is_eq()).count().into()),
    }),
    F::new("index(xs, item)", "the position of an item's first occurrence", |a| {
        let found = a[0].items()?.iter().position(|item| item.order(&a[1]).is_eq());
        found.map_or_else(|| error(format!("{:#} is not in {:#}", a[1], a[0])), |at| Ok(at.into()))
    }),
    F::new("dict(pairs)", "a record from pairs of key and value; a | b updates a record", |a| dict(&a[0].items()?)),
    F::new("keys(record)", "the names of the fields", |a| fields(&a[0], |key, _| key.clone())),
    F::new("values(record)", "the values of the fields", |a| fields(&a[0], |_, value| value.clone())),
    F::new("items(record)", "pairs of name and value", |a| {
        fields(&a[0], |key, value| Value::tuple([key.clone(), value.clone()]))
    }),
    F::new("get(record, key, default=None)", "a field, or the default", |a| match &a[0] {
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

pub(super) fn check_orderable(items: &[Value]) -> Outcome<()> {
    match items.iter().find(|item| item.rank() != items[0].rank()) {
        Some(odd) => error(format!("can't order {} and {}", items[0].kind(), odd.kind())),
        None => Ok(()),
    }
}

fn ranking(items: &[Value], descending: bool) -> Outcome<Vec<usize>> {
    check_orderable(items)?;
    let mut positions: Vec<_> = (0..items.len()).collect();
    positions.sort_by(|&a, &b| if descending { items[b].order(&items[a]) } else { items[a].order(&items[b]) });
    Ok(positions)
}

fn sort(args: &[Value]) -> Outcome<Value> {
    let Some(array) = args[0].as_array() else { return reorder(&args[0], ranking(&args[0].items()?, false)?) };
    let (axis, last) = (axis(&args[1], array)?, array.shape().len() - 1);
    let turn = |array: &Array| array.select(&morphcheck_value::selection::Selection::whole(array).swap(axis, last));
    let turned = turn(array);
    let mut items: Vec<_> = turned.items().collect();
    items.chunks_mut(turned.shape()[last].max(1)).for_each(|run| run.sort_by(Value::order));
    Ok(turn(&Array::from_scalars(array.dtype(), turned.shape().to_vec(), &items)?).derived_from(array).into())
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
    let arrays = parts.iter().map(Value::array).collect::<Outcome<Vec<_>>>()?;
    let axis = arrays.first().map_or(Ok(0), |first| axis(&args[1], first))?;
    Array::concatenate(&arrays, axis).map(Value::from)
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
    if let Some(odd) = lists.iter().find(|list| list.len() != length) {
        return error(format!(
            "zip was given {length} and {} items; slice the longer, or compare the lengths first",
            odd.len()
        ));
    }
    Ok(Value::list((0..length).map(|at| Value::tuple(lists.iter().map(|list| list[at].clone())))))
}

pub fn dict(pairs: &[Value]) -> Outcome<Value> {
    let mut fields: Vec<(Value, Value)> = Vec::new();
    for pair in pairs {
        let Some([key, value]) = pair.as_sequence() else { return pair.expected("a pair of key and value") };
        match fields.iter_mut().find(|(other, _)| other.order(key).is_eq()) {
            Some(field) => field.1 = value.clone(),
            None => fields.push((key.clone(), value.clone())),
        }
    }
    Ok(Value::dict(fields))
}

fn fields(value: &Value, pick: fn(&Value, &Value) -> Value) -> Outcome<Value> {
    let Value::Record(record) = value else { return value.expected("a record") };
    Ok(Value::list(record.fields.iter().map(|(key, value)| pick(key, value))))
}
