//! The functions that every formula can call.

mod arrays;
mod maths;
mod numpy;
mod reducers;
mod reductions;
mod sequences;
mod text;

pub use arrays::{geometric, pad, shape_of};
pub(crate) use numpy::{AS_ARRAY, takes_array};
pub use sequences::{dict, permutation};

use crate::stop::Outcome;
use morphcheck_value::Value;

#[derive(Debug)]
pub struct Function {
    /// As Python would declare it, with other names after a bar: `sort|sorted(xs, reverse=False)`.
    pub signature: &'static str,
    pub about: &'static str,
    /// Gets one value for each parameter, defaults filled in, and a list for a `*rest`.
    pub run: fn(&[Value]) -> Outcome<Value>,
    /// It gets objects whole, and not their plain values.
    pub takes_objects: bool,
}

impl Function {
    pub const fn new(signature: &'static str, about: &'static str, run: fn(&[Value]) -> Outcome<Value>) -> Self {
        Self { signature, about, run, takes_objects: false }
    }

    pub const fn of_objects(self) -> Self {
        Self { takes_objects: true, ..self }
    }

    /// What the function of this name does to a built object.
    pub const fn method(name: &'static str, run: fn(&[Value]) -> Outcome<Value>) -> Self {
        Self::new(name, "", run)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.signature.split('(').take(1).flat_map(|names| names.split('|'))
    }

    /// How many of its parameters can be given without their names: those before a lone `*`.
    pub fn positional(&self) -> usize {
        self.signature.split_once(" *,").map_or(usize::MAX, |(before, _)| before.matches(',').count())
    }

    /// Each name, and the formula for its default.
    pub fn parameters(&self) -> Vec<(&'static str, Option<&'static str>)> {
        let list = self.signature.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
        let mut depth = 0;
        let separates = |letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        };
        let parameters = list.split(separates).map(str::trim).filter(|&text| text != "*");
        let split = |text: &'static str| text.split_once('=').map_or((text, None), |(name, it)| (name, Some(it)));
        parameters.map(split).collect()
    }
}

pub fn built_in() -> impl Iterator<Item = &'static Function> {
    [
        sequences::FUNCTIONS,
        reductions::FUNCTIONS,
        maths::FUNCTIONS,
        arrays::FUNCTIONS,
        text::FUNCTIONS,
        numpy::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}
