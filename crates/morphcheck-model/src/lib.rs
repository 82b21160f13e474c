//! The model domain: training sets and predictions as inputs, and the relations of estimators, metrics and batches.
//!
//! This crate is internal to morphcheck and may change in any release.

mod batches;
mod dataset;
mod declaration;
mod figure;
mod functions;
mod generated;
mod reading;

use morphcheck_formula::{Domain, InputKind, Key, Kind, Takes};

pub const DOMAIN: Domain = Domain {
    input_kinds: &[
        InputKind {
            keys: &[Key::required(
                "dataset",
                Takes::Table(declaration::DATASET),
                "Training sets, with rows to predict",
            )],
            parse: |it, _, _| Ok(Box::new(declaration::datasets(it)?)),
        },
        InputKind {
            keys: &[Key::required("predictions", Takes::Table(declaration::PREDICTIONS), "True and predicted values")],
            parse: |it, _, _| Ok(Box::new(declaration::predictions(it)?)),
        },
    ],
    kinds: &[
        Kind {
            methods: functions::METHODS,
            attribute: functions::attribute,
            spread: Some(|value| dataset::Dataset::of(value)?.call()),
            ..Kind::named(dataset::KIND)
        },
        Kind::named(dataset::SPARSE),
    ],
    python: &[include_str!("models.py")],
    functions: functions::FUNCTIONS,
    catalog: &[include_str!("../catalog/models.toml")],
    figures: figure::figures,
    written: figure::written,
    readings: reading::readings,
    ..Domain::EMPTY
};
