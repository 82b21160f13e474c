//! The image domain: files, generated images, formula functions and the catalog.
//!
//! This crate is internal to morphcheck and may change in any release.

mod content;
mod conversion;
mod files;
mod formats;
mod functions;
mod generated;
mod outline;

use morphcheck_formula::domain::Domain;
use morphcheck_formula::inputs::InputKind;

pub const DOMAIN: Domain = Domain {
    functions: functions::FUNCTIONS,
    input_kinds: &[
        InputKind {
            name: "files",
            options: &["as"],
            parse: |it, table, context| Ok(Box::new(files::Files::parse(it, table, context)?)),
        },
        InputKind {
            name: "image",
            options: &[],
            parse: |it, _, context| Ok(Box::new(generated::Images::parse(it, context)?)),
        },
    ],
    formats: formats::WRITABLE,
    catalog: &[include_str!("../catalog/symmetry.toml")],
};
