//! The experiments that a domain may make on a function, to excuse a violation or to find its cause.

use std::fmt;
use std::sync::Arc;

use morphcheck::condition::Test;
use morphcheck::explain::Split;
use morphcheck::random::Rng;
use morphcheck_value::Value;
use serde::Deserialize;

use super::form::{Profile, Size};
use crate::formula::Margin;
use crate::{Fault, Halt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// Of a middling size, with a content that the answers vary with.
    Typical,
    Special,
    Tiny,
    Sweep,
    Large,
}

#[derive(Clone, Debug)]
pub struct Sample {
    /// An index into the profile's guesses.
    pub guess: usize,
    pub purpose: Purpose,
    pub content: &'static str,
    pub size: Size,
    /// A value for each input of the suite; the first is `x`.
    pub case: Vec<Value>,
}

impl Sample {
    pub fn x(&self) -> &Value {
        &self.case[0]
    }

    /// With another `x`, and the other inputs as they are.
    pub fn with(&self, x: Value, profile: &Profile) -> Self {
        let size = profile.guesses[self.guess].form.size_of(&x);
        Self { size, case: [&[x], &self.case[1..]].concat(), ..*self }
    }

    pub fn shortest_side(&self) -> usize {
        self.size.iter().copied().min().unwrap_or(1)
    }
}

/// What the two sides of a relation are, which decides what may pass for rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compared {
    #[default]
    Results,
    /// Two results of one call.
    Repeats,
    /// An argument, before the call and after it.
    Arguments,
    /// Results that were divided by their own size.
    Rescaled,
    Labels,
    Sizes,
    /// Results for arguments of one value throughout, which leave nothing to round to whole numbers.
    #[serde(skip)]
    Flat,
}

/// How far apart the sides of a violation are.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    /// The largest difference, as a share of the results' magnitude.
    pub relative: f64,
    /// The share of the values that differ.
    pub share: f64,
    pub is_only_at_edges: bool,
    /// No rounding could cause it, however amplified.
    pub is_clear: bool,
}

impl Gap {
    pub const WHOLE: Self = Self { relative: f64::INFINITY, share: 1.0, is_only_at_edges: false, is_clear: true };

    pub fn is_gross(self) -> bool {
        self.relative > 0.05
    }
}

/// What one sample says of one candidate.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// `is_blank` if every result was of one value throughout, and so shows little.
    Held {
        margin: Margin,
        is_blank: bool,
    },
    /// `relative` is the error as a share of the results' magnitude.
    Rounded {
        error: f64,
        relative: f64,
        is_whole: bool,
    },
    Broken(Gap),
    /// Broken by a tie, or by something else that isn't the function's fault.
    Excused,
    /// Neither side is a number.
    Undefined,
    Raised(Arc<Fault>),
    Silent,
}

impl Outcome {
    pub fn holds(&self) -> bool {
        matches!(self, Self::Held { .. } | Self::Rounded { .. })
    }

    pub fn gap(&self) -> Option<Gap> {
        if let Self::Broken(gap) = self { Some(*gap) } else { None }
    }

    pub fn clearly_fails(&self) -> bool {
        self.gap().is_some_and(|gap| gap.is_clear)
    }
}

/// One function under `discover`. A candidate is a relation in one of its variants, and goes by its index.
pub trait Study {
    fn profile(&self) -> &Profile;

    /// The watched candidates of the catalog's relation of this name.
    fn watched(&self, name: &str) -> Vec<usize>;

    /// A candidate for a question that comes up on the way. It is not reported.
    fn question(&mut self, holds: &str, compared: Compared) -> Result<usize, Halt>;

    /// What the search so far has made of a candidate.
    fn seen(&self, candidate: usize) -> Vec<(&Sample, &Outcome)>;

    fn rng(&mut self) -> Rng;

    fn sample(&mut self, guess: usize, size: &[usize], purpose: Purpose) -> Result<Sample, Halt>;

    fn typical(&mut self, guess: usize, count: usize) -> Result<Vec<Sample>, Halt>;

    /// One for each sample. They stay out of what was `seen`.
    fn judge(&mut self, candidate: usize, samples: &[Sample]) -> Result<Vec<Outcome>, Halt>;

    /// What the function returns for this sample with another `x`, if it does.
    fn result(&mut self, sample: &Sample, x: Value) -> Result<Option<Value>, Halt>;

    fn outcome(&mut self, candidate: usize, sample: &Sample) -> Result<Outcome, Halt>;

    fn holds(&mut self, holds: &str, sample: &Sample) -> Result<bool, Halt> {
        let question = self.question(holds, Compared::Results)?;
        Ok(self.outcome(question, sample)?.holds())
    }
}

pub struct Violation<'a> {
    pub sample: &'a Sample,
    pub gap: Gap,
    /// The view of `x` that the relation gives the function, if it does.
    pub view: Option<&'a str>,
}

/// A reason why a violation is not the function's fault.
pub struct Excuse {
    pub name: &'static str,
    pub applies: fn(&mut dyn Study, &Violation) -> Result<bool, Halt>,
}

/// Something that may break a relation which otherwise holds. A rate of failure proves nothing, since ties and
/// directions give every rate; so a cause has to foretell what fresh inputs do.
pub struct Cause {
    pub name: &'static str,
    /// The guesses to look at, in order.
    pub guesses: fn(&Profile) -> Vec<usize>,
    pub find: fn(&mut dyn Study, candidate: usize, guess: usize) -> Found,
}

type Found = Result<Option<Suspect>, Halt>;

pub struct Suspect {
    pub sample: Sample,
    pub when: When,
    pub split: Split,
    /// Another relation that it breaks.
    pub also: Option<&'static str>,
    /// Whether a smaller sample that fails, fails by this cause.
    pub is_cause_of: Box<SampleTest>,
}

pub type SampleTest = dyn Fn(&mut dyn Study, &Sample) -> Result<bool, Halt>;

/// Which inputs a finding shows on.
#[derive(Clone, Debug)]
pub enum When {
    /// Those where any of these sides passes its test.
    Sides(Vec<(&'static str, Test)>),
    Large,
    Words(String),
}

impl fmt::Display for When {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sides(tests) => {
                let clause = |alike: &[(&str, Test)]| {
                    format!("{}{}", Vec::from_iter(alike.iter().map(|it| it.0)).join(" or "), alike[0].1)
                };
                out.write_str(&Vec::from_iter(tests.chunk_by(|a, b| a.1 == b.1).map(clause)).join(", or "))
            }
            Self::Large => out.write_str("the input is large"),
            Self::Words(words) => out.write_str(words),
        }
    }
}
