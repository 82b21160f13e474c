//! What a run rules out: which failures, on which cases.

use std::collections::BTreeMap;

use itertools::Itertools;
use morphcheck::results::{FailureKind, Verdict};
use morphcheck::words::{counted, grouped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{RelationReport, SuiteReport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reached {
    All,
    /// Every case up to a size.
    Bound,
    Triples,
    Pairs,
    Samples,
}

/// The fault model: some inputs, and how much of their space is covered.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Extent {
    /// Each as it was declared.
    pub inputs: BTreeMap<String, String>,
    /// In decimal digits; null if it is endless, or has more than about 4,900 of them.
    pub size: Option<String>,
    /// Null if it is endless.
    pub log10_size: Option<f64>,
    /// If so, the size is an upper bound.
    #[serde(rename = "filtered")]
    pub is_filtered: bool,
    pub cases: u64,
    pub reached: Reached,
    /// The largest that was completed.
    pub bound: Option<u64>,
    /// All of this as prose.
    pub words: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    #[serde(flatten)]
    pub extent: Extent,
    /// The failure model: the relations that held, each with the number of cases that it checked.
    pub held: Vec<Held>,
    /// The kinds of failure, beside violations, that were watched for and never seen.
    pub unseen: Vec<FailureKind>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Held {
    pub relation: String,
    pub cases: u64,
}

impl Scope {
    pub fn lines(&self) -> Vec<String> {
        let Extent { inputs, reached, cases, words, .. } = &self.extent;
        if *reached == Reached::Samples {
            let names = inputs.keys().join(", ");
            return vec![format!("{names}: {words}, so nothing is ruled out beyond those")];
        }
        let mut lines = vec![format!("{words}{}", if inputs.is_empty() { "" } else { ", over" })];
        lines.extend(inputs.iter().map(|(name, bounds)| format!("  {name} = {bounds}")));
        let relation = |Held { relation: name, cases: checked }: &Held| {
            if checked == cases { name.clone() } else { format!("{name} (in {})", grouped(checked)) }
        };
        let unseen =
            |kind: &FailureKind| if *kind == FailureKind::Memory { "out-of-memory error" } else { kind.name() };
        let mut ruled_out = Vec::new();
        if !self.held.is_empty() {
            ruled_out.push(format!("a violation of {}", self.held.iter().map(relation).join(", ")));
        }
        if !self.unseen.is_empty() {
            // A skipped case may never have reached the subject.
            let skips = !self.held.is_empty() && self.held.iter().all(|it| it.cases < *cases);
            let but = if skips { " (in the cases that were not skipped)" } else { "" };
            ruled_out.push(format!("any {}{but}", self.unseen.iter().map(unseen).join(", ")));
        }
        let cause = match reached {
            Reached::Pairs => " that two options alone would cause",
            Reached::Triples => " that three options alone would cause",
            _ => " there",
        };
        lines.push(if ruled_out.is_empty() {
            "nothing is ruled out".into()
        } else {
            format!("ruled out{cause}: {}", ruled_out.join("; "))
        });
        lines
    }
}

impl SuiteReport {
    /// The cases that most of its relations had, and how many the others had.
    pub(crate) fn scope_in_short(&self) -> Option<String> {
        if self.network.is_some() {
            let Extent { words, inputs, .. } = &self.scope.first()?.extent;
            return Some(format!("{words}: {}", inputs.values().join("; ")));
        }
        let judged = || self.relations.iter().filter(|it| matches!(it.verdict, Verdict::Held | Verdict::Failed));
        let cases = |it: &'_ RelationReport| (it.checked, it.skipped, it.exhaustive, it.coverage.clone());
        let counts = judged().counts_by(cases);
        let lead = judged().rev().max_by_key(|it| (counts[&cases(it)], it.checked)).filter(|it| it.reason.is_none())?;
        // A replay has one case, and says nothing of any other.
        if self.scope.is_empty() && lead.coverage.is_empty() {
            return None;
        }
        let own = self.scope.iter().find(|it| it.held.iter().any(|held| held.relation == lead.name));
        let how = match own.map(|it| &it.extent) {
            Some(Extent { reached: Reached::Bound | Reached::Pairs | Reached::Triples, words, .. }) => words.clone(),
            _ => {
                format!("{}, {}", counted(lead.checked, "case"), if lead.exhaustive { "exhaustive" } else { "sampled" })
            }
        };
        let skipped = if lead.skipped > 0 { format!(", {} skipped", grouped(lead.skipped)) } else { String::new() };
        let others = Vec::from_iter(judged().filter(|it| cases(it) != cases(lead)).map(|it| it.checked));
        let rest = others.iter().minmax().into_option().map(|(&least, &most)| {
            let from = if least < most { format!("{} to ", grouped(least)) } else { String::new() };
            format!("; {} had {from}{}", counted(others.len() as u64, "other relation"), counted(most, "case"))
        });
        let colon = if lead.coverage.is_empty() { "" } else { ": " };
        Some(format!("{how}{skipped}{colon}{}{}", lead.coverage, rest.unwrap_or_default()))
    }
}
