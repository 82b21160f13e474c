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

pub const DOMAIN: Domain = Domain {
    functions: functions::FUNCTIONS,
    input_kinds: &[
        InputKind {
            name: "files",
            options: &["as", "select", "classes", "per-class"],
            parse: |it, table, context| Ok(Box::new(files::Files::parse(it, table, context)?)),
        },
        InputKind {
            name: "image",
            options: &[],
            parse: |it, _, context| Ok(Box::new(generated::Images::parse(it, context)?)),
        },
        InputKind { name: "element", options: &[], parse: |it, _, _| Ok(Box::new(element::Elements::parse(it)?)) },
        InputKind { name: "white", options: &[], parse: |it, _, context| white::parse(it, context) },
    ],
    formats: formats::WRITABLE,
    // The report draws arrays by itself.
    figures: |_| Vec::new(),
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
