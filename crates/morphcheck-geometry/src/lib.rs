//! The geometry domain: surfaces on a grid, and rays that are built from the answer.
//!
//! This crate is internal to morphcheck and may change in any release.

mod aim;
mod exact;
mod figure;
mod rays;
mod surface;

use morphcheck_formula::{Domain, InputKind, Key, Takes};

pub const DOMAIN: Domain = Domain {
    input_kinds: &[InputKind {
        keys: &[Key::required("rays", Takes::Table(rays::KEYS), "Rays that are known to hit or miss a few triangles")],
        parse: |it, _, _| Ok(Box::new(rays::Rays::parse(it)?)),
    }],
    catalog: &[include_str!("../catalog/rays.toml")],
    figures: figure::figures,
    ..Domain::EMPTY
};
