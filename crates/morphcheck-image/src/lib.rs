//! The image domain: files, generated images, formula functions and the catalog.
//!
//! This crate is internal to morphcheck and may change in any release.

mod classes;
mod components;
mod content;
mod conversion;
mod element;
mod files;
mod formats;
mod functions;
mod generated;
mod outline;
mod white;

pub use functions::BORDERS;
use morphcheck_formula::domain::Domain;
use morphcheck_formula::inputs::InputKind;
use morphcheck_formula::keys::{Key, Takes};

pub const DOMAIN: Domain = Domain {
    functions: functions::FUNCTIONS,
    drivers: &[],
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
    // The report draws arrays by itself.
    figures: |_| Vec::new(),
    written: |_| None,
    catalog: &[
        include_str!("../catalog/pure.toml"),
        include_str!("../catalog/symmetry.toml"),
        include_str!("../catalog/order.toml"),
        include_str!("../catalog/edges.toml"),
        include_str!("../catalog/filters.toml"),
        include_str!("../catalog/regions.toml"),
        include_str!("../catalog/morphology.toml"),
    ],
};
