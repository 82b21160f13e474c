//! The domains that the program has.

use std::sync::OnceLock;

use morphcheck_formula::{Domain, Vocabulary};

pub const DOMAINS: &[Domain] = &[
    morphcheck_plain::DOMAIN,
    morphcheck_image::DOMAIN,
    morphcheck_geometry::DOMAIN,
    morphcheck_drone::DOMAIN,
    morphcheck_table::DOMAIN,
    morphcheck_model::DOMAIN,
    morphcheck_graph::DOMAIN,
];

/// The parsers of flags need it, and can be given nothing.
static CHOSEN: OnceLock<Vocabulary> = OnceLock::new();

pub fn choose(domains: &'static [Domain]) -> Vocabulary {
    *CHOSEN.get_or_init(|| Vocabulary(domains))
}

pub fn vocabulary() -> Vocabulary {
    choose(DOMAINS)
}
