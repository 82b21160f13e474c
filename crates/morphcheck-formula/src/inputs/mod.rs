//! Input kinds: what an input ranges over, how it is sampled and how it shrinks.

mod blocks;
mod cases;
mod choice;
mod count;
mod dependent;
mod layout;
mod length;
mod numbers;
pub mod reduce;

use std::ops::Range;
use std::path::Path;

pub use blocks::Growth;
pub use cases::{Case, Cases, NamedInput};
pub use choice::Values;
pub use count::Count;
pub use dependent::expression;
pub use layout::{LAYOUT, LaidOut, stated_layout};
pub use length::{Length, sample_length};
use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage};
pub use numbers::{Floats, Ints};

use crate::{Content, Key, Outline, Problem, Setting, Takes, Vocabulary};
use morphcheck_value::Value;

/// The most items in a generated value, with those of all its parts.
pub const MOST_ITEMS: usize = 1 << 26;

/// Building a value can fail, as where it is read from a file or computed.
pub type Made = Result<Value, Problem>;

pub type Parsed = Result<Box<dyn Input>, Problem>;

/// The values of the inputs that others take their sizes from, by index.
pub type Sizes<'a> = &'a [Value];

pub struct Draw<'a> {
    pub rng: Rng,
    /// The index of the case. Nested inputs, and the probes that explain a failure, have none.
    pub index: Option<u64>,
    /// The share of the full size that this sample may take.
    pub scale: f64,
    /// Probes want typical contents of every size, and may be cut from a file.
    pub is_probe: bool,
    /// A rate is measured on it, so numbers and lengths lean to no part of their range.
    pub is_even: bool,
    pub sizes: Sizes<'a>,
}

impl<'a> Draw<'a> {
    pub fn probe(seed: u64, sizes: Sizes<'a>) -> Self {
        Self { rng: Rng::with_seed(seed), index: None, scale: 1.0, is_probe: true, is_even: false, sizes }
    }
}

/// An option: an input, or a field of one, with few enough values to name.
#[derive(Clone, Debug)]
pub struct Choice {
    /// What follows the input's name, such as `.basis`.
    pub name: String,
    /// The positions of the fields that lead to it.
    pub path: Vec<usize>,
    pub values: Vec<Value>,
    /// It is a range of numbers.
    pub is_ordered: bool,
    /// Any of its values goes with the rest of any case.
    pub is_free: bool,
}

impl Choice {
    pub const MOST_VALUES: usize = 64;

    /// None unless there is a choice, among few.
    pub fn among(values: Vec<Value>, is_ordered: bool) -> Option<Self> {
        let is_few = (2..=Self::MOST_VALUES).contains(&values.len());
        is_few.then(|| Self { name: String::new(), path: Vec::new(), values, is_ordered, is_free: true })
    }

    /// As a field of a record.
    pub fn under(self, field: &str, position: usize) -> Self {
        Self { name: format!(".{field}{}", self.name), path: [&[position], &self.path[..]].concat(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    Plain,
    /// Some of its indices have no value, and give `None`.
    Sparse,
    /// A formula gives its values; where there are none, it gives `None`.
    Ranged,
    /// Likewise its one value.
    Computed,
}

/// Where a value was read. A slice has its position on each axis that was sliced.
pub struct FilePart {
    pub file: String,
    pub slice: Vec<usize>,
}

impl std::fmt::Display for FilePart {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let positions = Vec::from_iter(self.slice.iter().map(usize::to_string)).join(", ");
        if self.slice.is_empty() { out.write_str(&self.file) } else { write!(out, "{}, slice {positions}", self.file) }
    }
}

pub trait Input: Send + Sync {
    /// How many values there are; `None` when they are endless or beyond 128 bits.
    fn size(&self, sizes: Sizes) -> Option<u128>;

    /// The same, however many.
    fn count(&self, sizes: Sizes) -> Count {
        self.size(sizes).map_or(Count::Endless, Count::from)
    }

    /// How many cases it gets where the suite doesn't say, if subjects tend to be slow on it.
    fn usual_cases(&self) -> Option<u64> {
        None
    }

    /// What a bound limits in it, such as "length" or nothing for a number itself, and the most that this can be.
    fn growth(&self) -> Option<(&'static str, usize)> {
        None
    }

    /// The most numbers, letters or the like in one of its values.
    fn most_items(&self) -> usize {
        1
    }

    /// How many of its first values lie within a bound. The smallest always do.
    fn within(&self, _bound: usize, sizes: Sizes) -> Option<u128> {
        self.size(sizes)
    }

    fn choices(&self) -> Vec<Choice> {
        Vec::new()
    }

    fn dependence(&self) -> Dependence {
        Dependence::Plain
    }

    /// Reductions that depend on the other inputs.
    fn reductions(&self, _value: &Value, _sizes: Sizes) -> Vec<Value> {
        Vec::new()
    }

    /// The value at `index`, which is below the size. Small values come first.
    fn nth(&self, index: u128, sizes: Sizes) -> Made;

    fn sample(&self, draw: &mut Draw) -> Made;

    /// Whether the user's declaration covers this value, so that a shrunk or saved case may use it.
    fn admits(&self, value: &Value, sizes: Sizes) -> bool;

    /// Reductions of a value. Those that aren't admitted are dropped by the caller.
    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value>;

    /// A value that is like this one in some ways and fresh in others.
    fn vary(&self, _value: &Value, draw: &mut Draw) -> Made {
        self.sample(draw)
    }

    /// How many files it lists; the samples at those first indices are the files in order.
    fn listed(&self) -> u64 {
        0
    }

    /// The file that the sample, or if `exhaustive` the value, at `index` comes from.
    fn origin(&self, _index: u128, _exhaustive: bool) -> Option<FilePart> {
        None
    }

    /// How the files that it lists fall into classes.
    fn classifications(&self) -> Result<Vec<Classification>, Problem> {
        Ok(Vec::new())
    }

    /// The inputs that it takes sizes from.
    fn depends(&self) -> Vec<usize> {
        Vec::new()
    }

    /// The value without the positions `gone`, wherever its size is that of the input `sizer`.
    fn without(&self, value: &Value, _sizer: usize, _gone: &Range<usize>) -> Option<Value> {
        Some(value.clone())
    }

    /// Describes a value of this kind in the domain's own words.
    fn outline(&self, _value: &Value) -> Option<Outline> {
        None
    }

    /// The value as it is written, if it is an option: one of a few short ones that were listed.
    fn label(&self, _value: &Value) -> Option<String> {
        None
    }
}

/// A criterion, and the values that it could have.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Choices {
    pub name: String,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Classification {
    pub criteria: Vec<Choices>,
    /// The number of their combinations.
    pub possible: u64,
    pub classes: Vec<Class>,
    /// The first of the combinations that no file has.
    pub lacking: Vec<Vec<String>>,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Class {
    /// One for each criterion.
    pub values: Vec<String>,
    pub files: usize,
    pub chosen: Vec<String>,
}

/// It may stand beside any kind, in an input that has a name.
pub const WHERE: Key =
    Key::new("where", Takes::Text, "A formula of the inputs; only the cases where it is true belong to the space");

pub struct InputKind {
    /// The one that names the kind, and then those that may stand beside it.
    pub keys: &'static [Key],
    /// Gets the value under the name, and the whole table.
    pub parse: fn(&Setting, &Setting, &Context) -> Parsed,
}

pub type Evaluator<'a> = &'a dyn Fn(&Setting) -> Result<Vec<Value>, Problem>;

pub struct Context<'a> {
    pub vocabulary: Vocabulary,
    /// Paths are relative to this.
    pub folder: &'a Path,
    /// The inputs that a size may name, with their indices.
    pub declared: &'a [(usize, &'a str, &'a Setting)],
    /// Has Python work out the values of a `python` input, where there is one to ask.
    pub python: Option<Evaluator<'a>>,
}

impl Context<'_> {
    /// An input within another: an item, a field, or a member of a union.
    pub fn parse_part(&self, setting: &Setting) -> Parsed {
        let part = self.parse(setting)?;
        if part.dependence() != Dependence::Plain {
            let problem = setting.problem("this can't stand within another input");
            return Err(problem.help("give it a name of its own under [inputs]"));
        }
        Ok(part)
    }

    pub fn parse(&self, setting: &Setting) -> Parsed {
        let is_table = |setting: &Setting| matches!(setting.content, Content::Table(_));
        if !setting.one_or_more()?.iter().all(is_table) {
            let problem = setting.expected("an input such as { int = [1, 10] }, or a list of them");
            return Err(problem.help("to list the values themselves write { values = [1, 2, 3] }"));
        }
        if let Ok(members) = setting.list() {
            let members = members.iter().map(|member| self.parse_part(member));
            return Ok(Box::new(choice::Union(members.collect::<Result<_, _>>()?)));
        }
        let mut bare = setting.clone();
        if let Content::Table(entries) = &mut bare.content {
            entries.retain(|entry| entry.key != LAYOUT.name);
        }
        let name = bare.kind("input kind", &Vec::from_iter(self.vocabulary.input_kinds().map(|kind| kind.keys)))?;
        let kind = self.vocabulary.input_kinds().find(|kind| kind.keys[0].name == name);
        let inner = (kind.expect("the name is one of the kinds").parse)(setting.require(name)?, setting, self)?;
        Ok(match stated_layout(setting)? {
            Some(layout) => Box::new(LaidOut { inner, layout: layout.into(), span: setting.span.clone() }),
            None => inner,
        })
    }
}

/// Those that need no domain.
pub const CORE_KINDS: &[InputKind] = &[
    InputKind {
        keys: &[Key::required("values", Takes::List(&Takes::Anything), "These values; earlier ones count as simpler")],
        parse: |it, _, _| Ok(Box::new(choice::Values::parse(it)?)),
    },
    InputKind {
        keys: &[Key::required("python", Takes::Text, "The values in a Python expression, or in \"file.py:NAME\"")],
        parse: |it, _, context| Ok(Box::new(choice::Values::from_python(it, context)?)),
    },
    InputKind {
        keys: &[Key::required(
            "int",
            Takes::Either(&[Takes::Range(&Takes::Int), Takes::Pair(&Takes::Either(&[Takes::Int, Takes::Text]))]),
            "Whole numbers in a range, with both ends; an end may be a formula of other inputs",
        )],
        parse: |it, _, context| dependent::Dependent::ints(it, context),
    },
    InputKind {
        keys: &[Key::required("float", Takes::Range(&Takes::Number), "Floats in a range, with both ends")],
        parse: |it, _, _| Ok(Box::new(Floats::parse(it)?)),
    },
    InputKind {
        keys: &[Key::required("each", Takes::Text, "Each item of a formula of other inputs")],
        parse: |it, _, context| dependent::Dependent::each(it, context),
    },
    InputKind {
        keys: &[Key::required("computed", Takes::Text, "The value of a formula of other inputs")],
        parse: |it, _, context| dependent::Dependent::computed(it, context),
    },
];
