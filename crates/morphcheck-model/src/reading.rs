//! For `discover`: a function of training data or of predictions, from its parameters' names and from an example.

use std::collections::HashMap;
use std::sync::Arc;

use morphcheck::words::listed;
use morphcheck_formula::discovery::{Content, Reading, Sketch, Slot};
use morphcheck_value::{Array, DType, Value};

use crate::dataset::{Dataset, Form, Role, WEIGHT_KEYWORD};
use crate::generated::{Cells, Datasets, Declared};

const FEATURES: [&str; 4] = ["X", "X_train", "x_train", "features"];
const QUERIES: [&str; 7] = ["X", "Z", "X_test", "x_test", "X_new", "X_query", "queries"];
const TARGETS: [&str; 8] = ["y", "y_train", "y_true", "labels", "labels_true", "target", "targets", "y1"];
const PREDICTED: [&str; 5] = ["y_pred", "labels_pred", "predicted", "predictions", "y2"];
const SCORES: [&str; 6] = ["y_score", "y_prob", "y_proba", "probas_pred", "pred_decision", "scores"];
const WEIGHTS: [&str; 5] = [WEIGHT_KEYWORD, "sample_weights", "weights", "weight", "w"];
const MOST_CLASSES: usize = 5;

fn has_zero_weight(value: &Value) -> bool {
    Dataset::of(value).is_ok_and(|it| it.part(Role::Weights).is_some_and(|it| it.array.floats().contains(&0.0)))
}

const CONTENTS: &[Content] = &[
    Content { name: "ordinary", words: "f is given ordinary data", is_in: |_| true },
    Content { name: "zeros", words: "some features are zero", is_in: |_| true },
    Content { name: "missing", words: "a feature is NaN", is_in: Value::has_nan },
    Content { name: "zero weights", words: "a weight is zero", is_in: has_zero_weight },
    Content { name: "ties", words: "values repeat", is_in: |_| true },
];

/// Classes that are text are numbered.
fn array(slot: &Slot) -> Option<Arc<Array>> {
    let example = slot.example.filter(|it| it.as_object().is_none_or(|it| it.is_plain() && it.kind != "sparse"))?;
    let items = example.items().ok().filter(|_| example.as_text().is_none())?;
    let numbered = items.iter().all(|it| it.as_text().is_some()).then(|| {
        let names = Value::set(items.clone());
        let numbers: HashMap<_, _> = names.parts().map(Value::as_text).zip(0_usize..).collect();
        Value::list(items.iter().map(|it| numbers[&it.as_text()].into()))
    });
    numbered.as_ref().unwrap_or(example).array().ok().filter(|it| (1..=2).contains(&it.shape().len()) && !it.is_empty())
}

fn range(array: &Array) -> Cells {
    let (low, high) = array
        .floats()
        .into_iter()
        .filter(|it| it.is_finite())
        .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    if low < high { Cells::Between(low, high) } else { Cells::Between(0.0, 1.0) }
}

fn is_classes(array: &Array) -> bool {
    let is_whole = !array.dtype().is_float() || array.floats().iter().all(|it| [0.0, 1.0].contains(it));
    is_whole && Value::set(array.items().collect()).parts().count() <= MOST_CLASSES
}

/// As the example has it. Classes are those of all the arrays that hold any.
fn like(name: &str, role: Role, array: &Array, classes: &[f64]) -> Declared {
    let columns = array.shape().get(1).copied();
    let sums_to_one = |width: usize| {
        width > 1 && array.floats().chunks(width).all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-6)
    };
    match role {
        Role::Classes => {
            Declared { dtype: array.dtype(), ..Declared::new(name, role, Cells::Levels(classes.into()), columns) }
        }
        Role::Other if array.dtype().is_float() && columns.is_some_and(sums_to_one) => {
            Declared::new(name, role, Cells::Shares, columns)
        }
        Role::Other if !array.dtype().is_float() => {
            Declared { dtype: array.dtype(), ..Declared::new(name, role, Cells::Levels(array.floats()), columns) }
        }
        _ => Declared::new(name, role, range(array), columns),
    }
}

/// Each parameter that is part of the data, with its role. That of a target without an example is `guess`.
fn roles(sketch: &Sketch, guess: Role) -> Vec<(usize, Role)> {
    let (learns, mut found) = (sketch.traits.contains(&"learns"), Vec::<(usize, Role)>::new());
    for (at, slot) in sketch.slots.iter().enumerate() {
        let (own, is) = (array(slot), |names: &[&str]| names.contains(&slot.name));
        let first = |role: &dyn Fn(Role) -> bool| {
            found.iter().find(|it| role(it.1)).map(|it| (it.1, array(&sketch.slots[it.0])))
        };
        let (features, target) =
            (first(&|it| it == Role::Features), first(&|it| matches!(it, Role::Classes | Role::Numbers)));
        let length = |array: &Option<Arc<Array>>, axis: usize| array.as_ref().map(|it| it.shape().get(axis).copied());
        let is_by_sample = first(&|_| true).is_none_or(|it| own.is_none() || length(&it.1, 0) == length(&own, 0));
        let is_matrix = own.as_ref().is_some_and(|it| it.shape().len() == 2);
        let by_values = own.as_ref().map_or(guess, |it| if is_classes(it) { Role::Classes } else { Role::Numbers });
        let is_optional_weight =
            slot.example.is_none_or(Value::is_none) && (slot.name.starts_with("sample_") || features.is_some());
        let role = match (&features, &target) {
            _ if is(&WEIGHTS) && !found.is_empty() && (is_optional_weight || (own.is_some() && is_by_sample)) => {
                Role::Weights
            }
            _ if own.is_none() && (slot.example.is_some() || !slot.is_required) => continue,
            (None, None)
                if (is(&FEATURES) && (is_matrix || own.is_none())) || (learns && is_matrix && !is(&TARGETS)) =>
            {
                Role::Features
            }
            (Some((_, model)), _)
                if !is(&TARGETS) && (is(&QUERIES) || is_matrix) && length(model, 1) == length(&own, 1) =>
            {
                Role::Queries
            }
            _ if !is_by_sample => continue,
            (_, None) if is(&TARGETS) || (learns && own.is_some()) => by_values,
            (_, Some((Role::Classes, _))) if is(&SCORES) || (is(&PREDICTED) && by_values == Role::Numbers) => {
                Role::Other
            }
            (_, Some((role, _))) if is(&PREDICTED) || (learns && own.is_some() && by_values == *role) => *role,
            (_, Some(_)) if own.is_some() || is(&SCORES) => Role::Other,
            _ => continue,
        };
        found.push((at, role));
    }
    let has = |names: &[&str]| found.iter().any(|it| names.contains(&sketch.slots[it.0].name));
    let is_named = has(&TARGETS) && (has(&FEATURES) || has(&PREDICTED) || has(&SCORES));
    let is_enough =
        found.iter().any(|it| it.1 == Role::Features) || found.iter().filter(|it| it.1 != Role::Weights).count() > 1;
    if is_enough && (is_named || learns) { found } else { Vec::new() }
}

fn of_results(answers: &[[Value; 2]]) -> Vec<&'static str> {
    let is_by_sample = |[dataset, result]: &[Value; 2]| {
        Dataset::of(dataset).is_ok_and(|it| result.as_array().and_then(|it| it.shape().first()) == Some(&it.len()))
    };
    let traits = [
        ("by_sample", answers.iter().all(is_by_sample)),
        ("in_words", answers.iter().all(|it| it[1].as_text().is_some())),
    ];
    traits.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn reading(sketch: &Sketch, guess: Role, are_whole: bool) -> Option<Reading> {
    let roles = Some(roles(sketch, guess)).filter(|it| !it.is_empty())?;
    let arrays = |role: Role| roles.iter().filter(move |it| it.1 == role).filter_map(|it| array(&sketch.slots[it.0]));
    let mut classes = Vec::from_iter(arrays(Role::Classes).flat_map(|it| it.floats()));
    classes.extend(if classes.iter().all(|it| *it == classes[0]) { &[0.0, 1.0][..] } else { &[] });
    classes.sort_by(f64::total_cmp);
    classes.dedup();
    let declared = |&(at, role): &(usize, Role)| {
        let name = sketch.slots[at].name;
        // Rows to predict lie among those to learn from.
        let example = if role == Role::Queries { arrays(Role::Features).next() } else { array(&sketch.slots[at]) };
        let own = match (role, example) {
            (Role::Weights, _) => Declared::weights(name),
            (_, Some(example)) => like(name, role, &example, &classes),
            (Role::Classes, None) => Declared::new(name, role, Cells::Levels(classes.clone()), None),
            (Role::Other, None) => Declared::new(name, role, Cells::Between(0.01, 0.99), None),
            _ => Declared::new(name, role, Cells::Between(0.1, 4.0), role.has_features().then_some(3)),
        };
        if are_whole && role.has_features() { Declared { dtype: DType::I64, ..own } } else { own }
    };
    let weights = roles.iter().find(|it| it.1 == Role::Weights).map(|it| it.0);
    let mut form = Form::default();
    form.needs_weights = weights.is_some_and(|at| sketch.slots[at].is_required);
    form.is_weighted = form.needs_weights;
    let has = |role| roles.iter().any(|it| it.1 == role);
    let parts = Vec::from_iter(roles.iter().map(declared));
    let traits = [
        ("on_samples", true),
        ("has_features", has(Role::Features)),
        ("has_queries", has(Role::Queries)),
        ("has_classes", parts.iter().any(|it| it.role == Role::Classes && it.columns.is_none())),
        ("has_numbers", has(Role::Numbers)),
        ("has_weights", weights.is_some()),
        ("may_omit_weights", weights.is_some() && !form.needs_weights),
    ];
    let least = 12.max(2 * parts.iter().filter_map(|it| it.columns).max().unwrap_or(0));
    let words = parts.iter().map(|it| format!("{} ({})", it.name, format!("{:?}", it.role).to_lowercase()));
    Some(Reading {
        number: 0,
        name: "d",
        takes: format!("samples of {}", listed(words, "and")),
        input: Box::new(Datasets { ways: vec![parts], rows: (least, least + 12), form }),
        contents: CONTENTS,
        samples: 24,
        parameters: roles.iter().filter(|it| it.1 != Role::Weights).map(|it| it.0).collect(),
        keywords: Vec::from_iter(weights.map(|at| (WEIGHT_KEYWORD, at))),
        companions: Vec::new(),
        is_of_arrays: true,
        traits: traits.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
        of_results,
        baseline: "same(call(f, d).result, f(d))",
    })
}

pub fn readings(sketch: &Sketch) -> Vec<Reading> {
    let ways = [(Role::Numbers, false), (Role::Classes, false), (Role::Classes, true)];
    ways.into_iter().filter_map(|(guess, are_whole)| reading(sketch, guess, are_whole)).collect()
}
