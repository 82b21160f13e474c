//! The table domain: data frames as inputs, the ways in which libraries store them, and their relations.
//!
//! This crate is internal to morphcheck and may change in any release.

mod adopt;
mod bounds;
mod csv;
mod dates;
mod declaration;
mod edits;
mod figure;
mod files;
mod functions;
mod generated;
mod like;
mod reading;
mod results;
mod selection;
mod table;

use morphcheck_formula::{Domain, InputKind, Key, Kind, Takes};

const LIBRARIES: &[&str] = &["pandas", "polars", "arrow"];
const TABLES: Key =
    Key::new("tables", Takes::Choice(|_| LIBRARIES.into()), "What tables go as. Default: as annotated, or as imported");

pub const DOMAIN: Domain = Domain {
    input_kinds: &[InputKind {
        keys: &[Key::required("table", Takes::Table(declaration::KEYS), "Tables: generated, or read from files")],
        parse: |it, _, context| declaration::parse(it, context),
    }],
    kinds: &[Kind {
        libraries: Some((TABLES, LIBRARIES)),
        adopt: |value| adopt::adopt(value).map(Into::into),
        methods: functions::METHODS,
        attribute: selection::attribute,
        index: selection::index,
        edits: edits::undeclared,
        ..Kind::named(table::KIND)
    }],
    python: &[include_str!("tables.py")],
    functions: functions::FUNCTIONS,
    catalog: &[include_str!("../catalog/tables.toml")],
    figures: figure::figures,
    written: figure::written,
    readings: reading::readings,
    ..Domain::EMPTY
};
