//! What `discover` adds to a report.

use itertools::Itertools;
use morphcheck::results::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, Frequency, RelationReport, SuiteReport};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Discovery {
    /// Prose, as is `returns`.
    pub takes: String,
    pub returns: String,
    /// The families of the catalog that it looks like.
    pub families: Vec<String>,
    /// The stages in which the budget ended some of the work. With none, the result doesn't depend on the machine's speed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cut_short: Vec<String>,
    /// Those of a Python function, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    pub name: String,
    /// One of data, axis, output, weights, mask, option, size and seed.
    pub role: String,
    /// What told of its values: annotation, docstring, description, source, default, example, calls, set, name, probing or guided.
    pub source: String,
    pub varied: bool,
    /// Prose: the values that the function took.
    pub tried: String,
    /// Those that its annotation or docstring lists, and that no call got through with.
    pub refused: Vec<String>,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It breaks what any pure function, or the named family, obeys.
    Fault,
    /// A relation holds, except for a cause that fresh cases confirm.
    Suspect,
    /// Two versions answer one call differently.
    Difference,
    /// The function raises on that kind of input.
    Refusal,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["fault", "suspect", "difference", "refusal"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub level: Level,
    #[serde(flatten)]
    pub failure: Failure,
    /// Plain Python.
    pub reproduction: String,
    /// Those that its relation varies, or that its condition blames.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// The other functions that show the same bug, or the same difference.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<String>,
    /// Of a difference: the old version raised, crashed or hung on this input.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub old_refused: bool,
}

impl Finding {
    pub fn new(level: Level, failure: Failure, reproduction: String) -> Self {
        Self { level, failure, reproduction, parameters: Vec::new(), also_in: Vec::new(), old_refused: false }
    }
}

impl SuiteReport {
    /// Gives each finding its relation's counts; or, if it has none, those that confirmed its condition.
    pub fn count_findings(&mut self) {
        for Finding { failure, .. } in &mut self.findings {
            let is_own = |it: &&RelationReport| {
                it.verdict == Verdict::Failed
                    && it.failed > 0
                    && it.name.split('[').next() == failure.relations.first().map(String::as_str)
            };
            let own = self.relations.iter().filter(is_own).exactly_one().ok();
            let counts = own.map(|it| Frequency { failed: it.failed, checked: it.checked });
            failure.frequency = counts.or(failure.confirmation.map(Frequency::from));
        }
    }
}
