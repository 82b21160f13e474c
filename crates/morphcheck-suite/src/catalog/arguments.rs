//! What the catalog says of a function's parameters: their roles, the values to try, and how to try a relation on them.

use indexmap::IndexMap;
use serde::Deserialize;

/// In words.
const DENIAL_REACH: usize = 5;

/// What a parameter is for. It has the first role that fits its name and its kinds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ParameterRole {
    /// The word for it in a report.
    pub shown_as: String,
    /// In lower case, each perhaps with a `*` at either end. Without any, every name fits.
    pub names: Vec<String>,
    /// A parameter whose kinds are known must have one of these.
    pub kinds: Vec<String>,
    /// A parameter that is documented must have this in its name or its description.
    pub says: String,
    pub values: Vec<String>,
    pub made: Vec<Made>,
    /// It gets the values of its kinds as well, except those of these.
    pub by_kind: bool,
    pub except: Vec<String>,
    /// Values for a parameter that lists no choices of its own.
    pub guesses: Vec<String>,
    /// It keeps the first value that the function takes.
    pub held: bool,
    /// Only relations give it an array, unless it is required.
    pub receives: bool,
    /// Those of any function that has such a parameter.
    pub traits: Vec<String>,
}

/// A kind of argument, as annotations, defaults and docstrings tell them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kind {
    pub values: Vec<String>,
    pub made: Vec<Made>,
    /// Python for values that a formula can't write. Only a required parameter gets them.
    pub evaluated: Vec<String>,
    /// For a kind of array: the Python that makes one of `{}`, and the line that this needs.
    pub python: Option<[String; 2]>,
}

/// A value that is a formula of the data `x` and of the `axis`. With a `shape`, it also has `u`, noise from 0 to 1,
/// and `v`, data like `x`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Made {
    pub words: String,
    pub value: String,
    pub shape: Option<String>,
    /// It is not used where it has the data's shape, since it would pass for a part of the data.
    #[serde(default)]
    pub apart: bool,
    /// It is an edge, and these are the words of its ordinary counterpart.
    pub usual: Option<String>,
}

/// The arrays that a function's data may be.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    /// Of the parameters that may be the data, the likeliest first.
    pub names: Vec<String>,
    pub shapes: Vec<Shape>,
    pub dtypes: Vec<String>,
    pub contents: Vec<Contents>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub is: Vec<usize>,
    /// An edge has these. Its counterpart is the first ordinary shape of its rank.
    pub words: Option<String>,
}

/// Formulas of `u`, noise from 0 to 1; `at`, each element's position; and `low` and `high`, the dtype's limits.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contents {
    pub words: String,
    pub floats: Option<String>,
    pub whole: Option<String>,
    pub flags: Option<String>,
    pub usual: Option<String>,
    /// The arrays beside the data have it too.
    #[serde(default)]
    pub shared: bool,
}

/// What must make the difference, where a relation is known to hold only for some functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contrast {
    /// It holds with the same options, once every edge is replaced by its ordinary counterpart.
    Edge,
    /// The same, for the data's shape alone.
    Shape,
    /// It holds for every other choice of one option.
    Choice,
    /// It holds with no other option given.
    Options,
    /// It holds for the same values in the widest dtype of their sort.
    Dtype,
}

/// The other arguments that go through whatever the formula does to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Together {
    /// Arrays of `x`'s shape.
    Shape,
    /// Arrays of `x`'s dtype.
    Dtype,
    /// Sequences as long as the keyword's value.
    Length,
}

/// One way in which `discover` tries a relation on whole calls.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Trial {
    /// A formula of the traits of the call and of the keyword's value.
    pub r#for: Option<String>,
    /// Those of the parameters that the relation's keyword stands for. With none, the formula has no keyword.
    pub roles: Vec<String>,
    /// An equation. Without one, it is the relation's own, and each of its variants.
    pub holds: Option<String>,
    /// In place of the relation's own.
    pub when: Option<String>,
    /// It is for calls that leave the parameter out. The keyword's value is then its default.
    pub omitted: bool,
    /// `x` stands for each argument in turn, and not only for the data.
    pub each_argument: bool,
    pub together: Option<Together>,
    /// It is also for data with a NaN.
    pub nan: bool,
    /// It gets only about one case in so many.
    pub every: Option<u32>,
    /// Few calls are for it, so it gets further ones near those.
    pub narrow: bool,
    /// With none, any failure is a finding.
    pub contrasts: Vec<Contrast>,
    /// Choices may do wholly different jobs, and still all have to obey it.
    pub any_choices: bool,
    /// What must also be true where the relation holds in a contrast, if that is to count.
    pub confirmed: Option<String>,
    /// A finding is only a suspect.
    pub suspect: bool,
    /// An error that the function didn't raise on purpose is a failure.
    pub raising: bool,
    /// The two sides do the same sums, so no tie and no rounded integer excuses a difference.
    pub same_work: bool,
    /// The two sides may differ by a few per cent.
    pub gross: bool,
    /// Formulas, any of which excuses a failure.
    pub unless: Vec<String>,
    /// For a reproduction: statements, and then the equation.
    pub script: Vec<String>,
    pub message: Option<String>,
}

impl ParameterRole {
    pub fn is_varied(&self) -> bool {
        !self.held && (self.by_kind || self.values.len() + self.made.len() + self.guesses.len() > 0)
    }

    /// Its values may be a few options, each of which is meant to obey the same relations.
    pub fn may_be_choice(&self) -> bool {
        self.by_kind || !self.guesses.is_empty()
    }

    pub fn fits(&self, name: &str, kinds: &[String], text: &str) -> bool {
        let is_of_kind = self.kinds.is_empty() || kinds.is_empty() || kinds.iter().any(|it| self.kinds.contains(it));
        let is_said = text.is_empty() || text.contains(&self.says) || name.contains(&self.says);
        is_of_kind && is_said && (self.names.is_empty() || self.names.iter().any(|pattern| matches(pattern, name)))
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let (name, middle) = (name.to_lowercase(), pattern.trim_matches('*'));
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(middle),
        (true, false) => name.ends_with(middle),
        (false, true) => name.starts_with(middle),
        (false, false) => name == middle,
    }
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_'".contains(it)).filter(|it| !it.is_empty())
}

/// Whether what follows this text is denied, as after "it is never changed".
fn ends_in_denial(text: &str) -> bool {
    let clause = text.rsplit([',', '.', ';', ':', '(']).next().unwrap_or_default();
    let mut last = words(clause).rev().take(DENIAL_REACH).take_while(|it| !["and", "but", "then"].contains(it));
    last.any(|it| ["not", "never", "no", "nor", "cannot"].contains(&it) || it.ends_with("n't"))
}

/// The traits whose phrases stand in a text, and are not denied there.
pub fn documented<'a>(phrases: &'a IndexMap<String, Vec<String>>, text: &str) -> Vec<&'a str> {
    let is_said = |phrase: &String| text.match_indices(phrase).any(|(at, _)| !ends_in_denial(&text[..at]));
    phrases.iter().filter(|(_, own)| own.iter().any(is_said)).map(|(name, _)| name.as_str()).collect()
}
