//! What formulas do to data sets.

use std::sync::Arc;

use morphcheck_formula::Problem;
use morphcheck_formula::functions::{Function as F, permutation};
use morphcheck_formula::stop::{Outcome, Stop, error, skip};
use morphcheck_plain::alignment::{by_parts, closest, gathered, inverse};
use morphcheck_value::{Array, DType, Value, magnitude};

use crate::batches;
use crate::dataset::{Dataset, Form, Part, Role, fresh};

const VIEWS: [&str; 4] = ["sparse", "integers", "floats", "fractions"];

pub const METHODS: &[F] = &[
    F::method("len", |a| Ok(Dataset::of(&a[0])?.len().into())),
    F::method("shuffle", |a| {
        let dataset = Dataset::of(&a[0])?;
        let order = permutation(dataset.len(), a[1].count()?);
        Ok(dataset.take(order)?.into())
    }),
    F::method("view", |a| {
        let (mut dataset, name) = (Dataset::of(&a[0])?, a[1].str()?);
        dataset.form.view =
            VIEWS.into_iter().find(|it| *it == name).ok_or_else(|| Problem::unknown("view", name, VIEWS))?.into();
        Ok(dataset.into())
    }),
];

pub const FUNCTIONS: &[F] = &[
    F::new("dataset(X, y, Z)", "a data set of your own: features, targets, and rows to predict", own_dataset),
    F::new("weighted(d, weight=None)", "a data set whose call gives its weights, or this one for every row", |a| {
        let mut dataset = with_weights(&a[0])?;
        dataset.form.is_weighted = true;
        if a[1].is_none() { Ok(dataset.into()) } else { filled(dataset, a[1].float()?).map(Value::from) }
    })
    .of_objects(),
    F::new("repeated(d)", "a data set with each row as often as its weight says, and no weights", repeated)
        .of_objects(),
    F::new("shuffle_features(d)", "a data set with its columns in another order", |a| {
        let mut dataset = Dataset::of(&a[0])?;
        let order = permutation(dataset.width(), 0);
        dataset.form.features.clone_from(&order);
        Ok(dataset.changed(Role::has_features, |array| array.gather(1, order.iter().copied()))?.into())
    })
    .of_objects(),
    F::new("rename_classes(d)", "a data set with other numbers for its classes, in the same order", rename_classes)
        .of_objects(),
    F::new("whole(d)", "a data set with its features and numbers scaled up and rounded", |a| {
        let dataset = Dataset::of(&a[0])?;
        let scale = |role: Role| {
            let own =
                dataset.parts.iter().filter(|it| it.role == role || (it.role.has_features() && role.has_features()));
            if own.map(|it| magnitude(&it.array.floats())).any(|it| it >= 20.0) { 1.0 } else { 10.0 }
        };
        let rounded = |dataset: Dataset, role: Role| {
            let scale = scale(role);
            dataset.changed(
                |own| own == role,
                |array| {
                    Array::from_floats(
                        DType::F64,
                        array.shape().into(),
                        &Vec::from_iter(array.floats().into_iter().map(|it| (it * scale).round())),
                    )
                },
            )
        };
        [Role::Features, Role::Queries, Role::Numbers].into_iter().try_fold(dataset.clone(), rounded).map(Value::from)
    })
    .of_objects(),
    F::new(
        "first_query(d)",
        "a data set with only the first of its rows to predict; with none such, of its samples",
        |a| {
            let dataset = Dataset::of(&a[0])?;
            let has_queries = dataset.part(Role::Queries).is_some();
            Ok(dataset.changed(|role| (role == Role::Queries) == has_queries, |array| array.gather(0, [0]))?.into())
        },
    )
    .of_objects(),
    F::new(
        "restored(y, e, like)",
        "the result for a data set e without what it has followed of e's rearrangement; like is the result before that",
        |a| Ok(restored(&a[0], &Dataset::of(&a[1])?, &a[2])),
    )
    .of_objects(),
    F::new("samples(y, rows)", "those rows of a batch, or of each batch in a tuple or a record", |a| {
        batches::samples(&a[0], &a[1].items()?.iter().map(Value::count).collect::<Outcome<Vec<_>>>()?)
    }),
    F::new("padded(x)", "a batch with one more row: of zeros, or longer than any other", |a| batches::padded(&a[0])),
    F::new("pad_steps(x, steps, value=0)", "a batch of sequences, each with further steps", |a| {
        batches::pad_steps(&*a[0].numbers()?, a[1].count()?, &a[2]).map(Value::from)
    }),
    F::new("cropped(y, like)", "a result without the steps beyond those of another", |a| {
        batches::cropped(&a[0], &a[1])
    }),
];

fn with_weights(value: &Value) -> Outcome<Dataset> {
    let dataset = Dataset::of(value)?;
    dataset.part(Role::Weights).ok_or(Stop::Inapplicable("it takes no weights".into()))?;
    Ok(dataset)
}

fn filled(dataset: Dataset, weight: f64) -> Outcome<Dataset> {
    dataset.changed(
        |role| role == Role::Weights,
        |it| Array::from_floats(DType::F64, it.shape().into(), &vec![weight; it.len()]),
    )
}

fn repeated(a: &[Value]) -> Outcome<Value> {
    let dataset = with_weights(&a[0])?;
    let weights = dataset.part(Role::Weights).map(|it| it.array.floats()).unwrap_or_default();
    let rows =
        weights.iter().enumerate().flat_map(|(row, &weight)| std::iter::repeat_n(row, weight.min(100.0) as usize));
    let mut repeated = filled(dataset.clone().take(rows.collect())?, 1.0)?;
    repeated.form.is_weighted = repeated.form.needs_weights;
    let classes = |it: &Dataset| {
        Vec::from_iter(
            it.parts.iter().filter(|it| it.role == Role::Classes).map(|it| Value::set(it.array.items().collect())),
        )
    };
    if classes(&repeated) == classes(&dataset) { Ok(repeated.into()) } else { skip("a class had no weight") }
}

fn rename_classes(a: &[Value]) -> Outcome<Value> {
    let mut dataset = Dataset::of(&a[0])?;
    let new = |old: i128| 3 + 4 * old;
    let pair = |old: &Value| old.as_float().map(|it| [new(it as i128) as i64, it as i64]);
    dataset.form.classes = dataset.classes().iter().filter_map(pair).collect();
    let renamed = |array: &Array| {
        let names = Vec::from_iter(array.floats().into_iter().map(|it| new(it as i128)));
        Array::from_ints(DType::I64, array.shape().into(), &names)
    };
    Ok(dataset.changed(|role| role == Role::Classes, renamed)?.into())
}

fn own_dataset(a: &[Value]) -> Outcome<Value> {
    let [features, targets, queries] = [0, 1, 2].map(|at| a[at].array().map(|it| Arc::new(fresh(&it))));
    let (features, targets, queries) = (features?, targets?, queries?);
    let (&[count, width], &[_, other]) = (features.shape(), queries.shape()) else {
        return error("X and Z must have two axes");
    };
    if width != other || targets.shape().first() != Some(&count) || queries.is_empty() {
        return error("y must have a row for each of X's, and Z some rows with as many columns as X");
    }
    let weights = Array::from_floats(
        DType::F64,
        vec![count],
        &Vec::from_iter(permutation(count, 2).into_iter().map(|it| (1 + it % 3) as f64)),
    )?;
    let target = if targets.dtype().is_float() { Role::Numbers } else { Role::Classes };
    let parts = [
        ("X", Role::Features, features),
        ("y", target, targets),
        ("Z", Role::Queries, queries),
        ("w", Role::Weights, weights.into()),
    ];
    let mut form = Form::default();
    form.is_stated = true;
    Ok(Dataset { parts: parts.map(|(name, role, array)| Part { name: name.into(), role, array }).into(), form }.into())
}

fn with_old_classes(value: &Value, classes: &[[i64; 2]]) -> Value {
    let old =
        |own: &Value| classes.iter().find(|it| own.as_float() == Some(it[0] as f64)).map(|it| Value::Int(it[1].into()));
    match value {
        Value::Array(array) => {
            let items = Vec::from_iter(array.items().map(|it| old(&it).unwrap_or(it)));
            Array::from_scalars(array.dtype(), array.shape().into(), &items).map_or_else(|_| value.clone(), Value::from)
        }
        _ => old(value)
            .unwrap_or_else(|| value.map_parts(|part| Ok(with_old_classes(part, classes))).unwrap_or_default()),
    }
}

fn restored(result: &Value, dataset: &Dataset, like: &Value) -> Value {
    let Form { rows, features, classes, .. } = &dataset.form;
    let readings = |own: &Value, _: &Value| {
        let moved = [rows, features]
            .into_iter()
            .filter(|it| !it.is_empty())
            .flat_map(|it| gathered(own, it.len(), &inverse(it)));
        moved.chain((!classes.is_empty()).then(|| with_old_classes(own, classes))).collect()
    };
    let rekeyed = match result.bare() {
        Value::Record(own) => Value::Record(
            own.with_fields(own.fields.iter().map(|it| (with_old_classes(&it.0, classes), it.1.clone())).collect())
                .into(),
        ),
        other => other,
    };
    closest([result, &rekeyed].map(|it| by_parts(it, like, &readings)), &like.bare())
}

pub fn attribute(value: &Value, name: &str) -> Outcome<Value> {
    let dataset = Dataset::of(value)?;
    let positions = |origins: &[usize]| Value::list(inverse(origins).into_iter().map(Value::from));
    Ok(match (dataset.parts.iter().find(|it| it.name == name), name) {
        (Some(part), _) => Value::Array(part.array.clone()),
        (_, "classes") => Value::list(dataset.classes()),
        (_, "features") => dataset.width().into(),
        (_, "is_stated") => Value::Bool(dataset.form.is_stated),
        (_, "old_rows") => positions(&dataset.form.rows),
        _ => {
            let known =
                dataset.parts.iter().map(|it| it.name.as_str()).chain(["classes", "features", "is_stated", "old_rows"]);
            return Err(Problem::unknown("attribute", name, known).into());
        }
    })
}
