//! The image domain: files, generated images, formula functions and the catalog.
//!
//! This crate is internal to morphcheck and may change in any release.

mod classes;
mod components;
mod conversion;
mod discovery;
mod element;
mod files;
mod formats;
mod functions;
mod generated;
mod outline;
mod white;

use morphcheck_formula::{Domain, InputKind, Key, Takes};

pub const DOMAIN: Domain = Domain {
    functions: functions::FUNCTIONS,
    input_kinds: &[
        InputKind {
            keys: files::KEYS,
            parse: |it, table, context| Ok(Box::new(files::Files::parse(it, table, context)?)),
        },
        InputKind {
            keys: &[Key::required("image", Takes::Table(generated::KEYS), "Generated images")],
            parse: |it, table, context| Ok(Box::new(generated::Images::parse(it, table, context)?)),
        },
        InputKind {
            keys: &[Key::required("element", Takes::Table(element::KEYS), "Flat structuring elements with odd sides")],
            parse: |it, _, _| Ok(Box::new(element::Elements::parse(it)?)),
        },
        InputKind {
            keys: &[Key::required("white", Takes::Text, "A white image of each kind that the input of this name has")],
            parse: |it, _, context| white::parse(it, context),
        },
    ],
    formats: formats::WRITABLE,
    catalog: &[
        include_str!("../catalog/symmetry.toml"),
        include_str!("../catalog/order.toml"),
        include_str!("../catalog/edges.toml"),
        include_str!("../catalog/filters.toml"),
        include_str!("../catalog/regions.toml"),
        include_str!("../catalog/morphology.toml"),
        include_str!("../catalog/python.toml"),
    ],
    forms: discovery::FORMS,
    excuses: &[discovery::SCAN_ORDER],
    causes: discovery::CAUSES,
    ..Domain::EMPTY
};
