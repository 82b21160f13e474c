//! How a domain takes a function's arguments for one of its own objects, such as a table or a training set.

use morphcheck::random::Rng;

use crate::Input;
use morphcheck_value::Value;

/// What is known of a Python function before its first call.
pub struct Sketch<'a> {
    pub slots: Vec<Slot<'a>>,
    /// Those that its source and documentation give it.
    pub traits: &'a [&'static str],
    pub source: &'a str,
    /// The short texts in its source, and the attributes that it reads of its first parameter.
    pub words: &'a [String],
    /// The example is the user's, and not the docstring's.
    pub is_shown: bool,
}

/// A parameter.
pub struct Slot<'a> {
    pub name: &'a str,
    /// Those that its annotation names, and their bases, as "library.Class".
    pub classes: Vec<String>,
    pub example: Option<&'a Value>,
    pub is_required: bool,
    /// What its docstring says of it, in lower case.
    pub text: &'a str,
}

impl Slot<'_> {
    pub fn is(&self, class: &str) -> bool {
        self.classes.iter().any(|it| it == class)
    }
}

/// A sort of value that `discover` tries.
pub struct Content {
    pub name: &'static str,
    /// As a finding's condition.
    pub words: &'static str,
    /// A failing case stays of this sort as it shrinks.
    pub is_in: fn(&Value) -> bool,
}

/// An input that can also be asked for a content by its name.
pub trait Contents: Input {
    fn make(&self, content: &str, rng: Rng) -> Value;
}

pub struct Reading {
    /// Of the readings with one number, only the first that the function answers is surveyed.
    pub number: usize,
    /// The catalog's name for the object.
    pub name: &'static str,
    pub input: Box<dyn Contents>,
    /// The first is the ordinary one.
    pub contents: &'static [Content],
    /// How many ordinary values to try.
    pub samples: usize,
    /// The parameter that gets each of the arguments that the object stands for, and each of its keywords.
    pub parameters: Vec<usize>,
    pub keywords: Vec<(&'static str, usize)>,
    /// Other parameters, each with values that go with the object. The first stands in where no example has one.
    pub companions: Vec<(usize, Vec<Value>)>,
    /// It may as well be a function of plain arrays, and is searched as one too.
    pub is_of_arrays: bool,
    /// Prose.
    pub takes: String,
    pub traits: Vec<&'static str>,
    /// Further traits, from some objects and what the function returns for each.
    pub of_results: fn(&[[Value; 2]]) -> Vec<&'static str>,
    /// A formula: a second call gives the same result.
    pub baseline: &'static str,
}
