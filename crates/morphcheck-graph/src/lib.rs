//! The graph domain: graphs as inputs, as networkx or as matrices, and their relations.
//!
//! This crate is internal to morphcheck and may change in any release.

mod edits;
mod figure;
mod functions;
mod generated;
mod graph;
mod reading;
mod results;
mod shapes;

use morphcheck_formula::{Domain, InputKind, Key, Kind, Takes};

const LIBRARIES: &[&str] = &["networkx", "sparse", "dense"];
const GRAPHS: Key =
    Key::new("graphs", Takes::Choice(|_| LIBRARIES.into()), "What graphs go as. Default: as annotated, or as imported");

pub const DOMAIN: Domain = Domain {
    input_kinds: &[InputKind {
        keys: &[Key::required("graph", Takes::Table(generated::KEYS), "Graphs on the nodes 0, 1, 2 and so on")],
        parse: |it, _, context| Ok(Box::new(generated::Graphs::parse(it, context)?)),
    }],
    kinds: &[Kind {
        libraries: Some((GRAPHS, LIBRARIES)),
        adopt: |value| graph::Graph::adopt(value).map(Into::into),
        methods: functions::METHODS,
        attribute: functions::attribute,
        edits: edits::undeclared,
        ..Kind::named(graph::KIND)
    }],
    python: &[include_str!("graphs.py")],
    functions: functions::FUNCTIONS,
    catalog: &[include_str!("../catalog/graphs.toml")],
    figures: figure::figures,
    written: figure::written,
    readings: reading::readings,
    ..Domain::EMPTY
};
