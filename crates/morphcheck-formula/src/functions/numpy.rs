//! What `np.NAME` means where `NAME` alone is Python's function, or one that follows an image's layout.

use super::Function as F;
use super::arrays::{geometric, pad_axes, rot90, transpose};
use super::maths::round_elements;
use super::reductions::{diff, greatest, least, norm, reduce};
use super::sequences::{append, delete, join_arrays};
use crate::Problem;
use crate::stop::{Outcome, error};
use morphcheck_value::arithmetic::map;
use morphcheck_value::index::{axis, position};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Equality, Object, Value};

pub const FUNCTIONS: &[F] = &[
    F::new("np.min|amin(xs, axis=None)", "the least element", |a| reduce(&a[0], &a[1], &least)),
    F::new("np.max|amax(xs, axis=None)", "the greatest element", |a| reduce(&a[0], &a[1], &greatest)),
    F::new("np.int64(n)", "a whole number, which reaches Python as NumPy's", |a| {
        let (class, kind, form) = ("numpy:int64".into(), "scalar".into(), "int64".into());
        let plain = Array::from_ints(DType::I64, vec![], &[a[0].int()?])?.item(0);
        Ok(Object { class, kind, form, equality: Equality::Plain, plain, ..Object::default() }.into())
    }),
    F::new("np.floor(x)", "round down; a float stays one", |a| map(&a[0], Some(&Some), f64::floor)),
    F::new("np.ceil(x)", "round up; a float stays one", |a| map(&a[0], Some(&Some), f64::ceil)),
    F::new("np.round|rint(x, decimals=0)", "round to the nearest, halves to even; a float stays one", |a| {
        round_elements(&a[0], a[1].int()?)
    }),
    F::new("np.diff(xs, n=1, axis=-1)", "the steps between neighbours, n times over", diff),
    F::new("np.linalg.norm(xs, ord=None, axis=None)", "a vector's norm; a matrix's for 'fro', 1 and inf", norm),
    F::new("np.rot90(x, k=1, axes=None)", "turned in the first two axes, or those given", |a| match &a[2] {
        Value::None => in_first_axes(&a[0], "rot90", &|x| rot90(x, &a[1], &Value::tuple([0.into(), 1.into()]))),
        axes => geometric(&a[0], &|x| rot90(x, &a[1], axes)),
    }),
    F::new("np.fliplr(x)", "reversed along the second axis", |a| flipped(&a[0], "fliplr", 1)),
    F::new("np.flipud(x)", "reversed along the first axis", |a| flipped(&a[0], "flipud", 0)),
    F::new("np.transpose(x, axes=None)", "all the axes in reverse order, or in the order given", |a| {
        let reversed = |x: &Array| Value::list((0..x.shape().len()).rev().map(Value::from));
        geometric(&a[0], &|x| transpose(x, &if a[1].is_none() { reversed(x) } else { a[1].clone() }))
    }),
    F::new("np.pad(x, width, mode='constant', constant_values=0)", "with a border on every axis", |a| {
        geometric(&a[0], &|x| pad_axes(x, &Vec::from_iter(0..x.shape().len()), &a[1], a[2].str()?, &a[3]))
    }),
    F::new("np.concatenate|np.concat(parts, axis=0)", "arrays joined along an axis", |a| {
        join_arrays(&a[0].items()?, &a[1])
    }),
    F::new("np.stack(parts, axis=0)", "arrays of one shape, along a new axis", |a| {
        let stacked = Value::list(a[0].items()?).numbers()?;
        let mut selection = Selection::whole(&stacked);
        selection.axes[..=position(a[1].int()?, stacked.shape().len(), "axis")?].rotate_left(1);
        Ok(stacked.select(&selection).into())
    }),
    F::new("np.vstack(parts)", "joined along the first axis, as rows", |a| joined(&a[0].items()?, 2, |_| Ok(0))),
    F::new("np.hstack(parts)", "joined along the second axis, or the only one", |a| {
        joined(&a[0].items()?, 1, |first| Ok(usize::from(first.shape().len() > 1)))
    }),
    F::new("np.append(xs, values, axis=None)", "joined along an axis, or all in one row", append),
    F::new("np.delete(xs, index, axis=None)", "without some positions of an axis, or of all in one row", delete),
];

/// Those that take a list of arrays, which needn't make one array.
const TAKE_PARTS: [&str; 5] = ["concatenate", "concat", "stack", "vstack", "hstack"];

/// What `np.NAME` does to its first argument, so that the result is an array too.
pub const AS_ARRAY: F = F::new("asarray(x)", "", |a| match a[0].as_sequence() {
    Some([]) => Ok(Array::zeros(DType::F64, vec![0])?.constant().into()),
    // Formulas have no arrays of text.
    Some(items) if items.iter().any(|item| item.as_text().is_none()) => a[0].numbers().map(Value::Array),
    _ => Ok(a[0].clone()),
});

pub fn takes_array(name: &str) -> bool {
    !TAKE_PARTS.contains(&name)
}

/// With a layout that says otherwise, it isn't clear which of the two was meant.
fn in_first_axes(value: &Value, name: &str, transform: &dyn Fn(&Array) -> Outcome<Array>) -> Outcome<Value> {
    geometric(value, &|x| match x.stated_layout().filter(|layout| !layout.starts_with("HW")) {
        Some(layout) => Err(Problem::new(format!("np.{name} takes the first two axes, and the layout is {layout}"))
            .help(format!("write {name}(x) for the height and width, or name the axes, as in np.flip(x, 1)"))
            .into()),
        None => transform(x),
    })
}

fn flipped(value: &Value, name: &str, along: usize) -> Outcome<Value> {
    in_first_axes(value, name, &|x| Ok(x.select(&Selection::whole(x).flip(axis(&along.into(), x)?))))
}

/// Gives each part at least `axes` axes, and joins them along the one that `along` picks for the first.
pub(super) fn joined(parts: &[Value], axes: usize, along: impl Fn(&Array) -> Outcome<usize>) -> Outcome<Value> {
    let widened = |part: &Value| {
        let array = part.numbers()?;
        Ok(match axes.saturating_sub(array.shape().len()) {
            0 => array,
            missing => array.reshaped([&vec![1; missing], array.shape()].concat()).into(),
        })
    };
    let parts = parts.iter().map(widened).collect::<Outcome<Vec<_>>>()?;
    let Some(first) = parts.first() else { return error("there is nothing to join") };
    Array::concatenate(&parts, along(first)?).map(Value::from)
}
