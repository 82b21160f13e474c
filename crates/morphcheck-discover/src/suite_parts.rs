//! The parts of a suite that either search hands to `--write`.

use morphcheck_formula::text::quoted;

/// One item of `use`, or one relation written out.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub text: String,
    pub is_use: bool,
}

/// The parts of a suite that depend on what held.
#[derive(Clone, Default)]
pub struct Written {
    /// Each name, and its declaration.
    pub inputs: Vec<(String, String)>,
    pub relations: Vec<Item>,
    pub takes_lists: bool,
}

/// A name as a key of TOML.
pub fn key(name: &str) -> String {
    if name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it)) { name.into() } else { quoted(name) }
}
