//! The report, field for field as it is written in JSON.

use std::collections::BTreeMap;

use morphcheck::explain::Split;
use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::Comparison;
use morphcheck_formula::figure::Figure;
use morphcheck_value::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mutation::{FileCoverage, Mutant, Mutation, SourceFile};
use crate::{Calls, Compared, Discovery, Finding, Frequency, Original, Place, Rate, Scope};

pub const FORMAT: u32 = 1;

/// In order of precedence, lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Passed,
    Inconclusive,
    Failed,
    Error,
    Interrupted,
}

/// What made a suite's report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    #[default]
    Check,
    Mutate,
    Discover,
    Compare,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Error => 2,
            Self::Inconclusive => 3,
            Self::Interrupted => 130,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    pub status: Status,
    pub suites: Vec<SuiteReport>,
}

impl Report {
    pub fn new(suites: Vec<SuiteReport>) -> Self {
        Self { format: FORMAT, status: suites.iter().map(|suite| suite.status).max().unwrap_or_default(), suites }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SuiteReport {
    pub name: String,
    #[serde(default)]
    pub command: Command,
    pub status: Status,
    pub seed: u64,
    /// The most that any relation ran.
    pub cases: u64,
    pub calls: u64,
    pub exhaustive: bool,
    pub seconds: f64,
    /// Why the run ended before its last case.
    pub stopped: Option<String>,
    pub relations: Vec<RelationReport>,
    pub failures: Vec<Failure>,
    /// One for each set of inputs that relations range over.
    #[serde(default)]
    pub scope: Vec<Scope>,
    /// Each `expect` that the run did not bear out.
    pub unmet: Vec<String>,
    pub notes: Vec<String>,
    /// Faults of the suite, its inputs or the build, with their places.
    pub errors: Vec<String>,
    /// Of a suite with a `[network]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<Explored>,
    /// Of a run with `--shard`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// `compare`'s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Compared>,
    /// These two are `discover`'s. `compare` has findings too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discovery: Option<Discovery>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// These four are `mutate`'s.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coverage: Vec<FileCoverage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<Mutation>,
    #[serde(default)]
    pub mutants: Vec<Mutant>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From 1.
    pub number: u64,
    pub of: u64,
    /// Digests of what the results depend on. Shards of one run agree in them.
    pub identity: BTreeMap<String, String>,
    /// What `merge` needs, in a form that only the same version of morphcheck reads.
    pub state: serde_json::Value,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explored {
    /// Distinct ones.
    pub states: u64,
    /// The steps that change a state.
    pub transitions: u64,
    /// The most steps that a shortest way to any of the states has.
    pub depth: u32,
    /// The states at the depth limit from which a step would lead on.
    pub unfollowed: u64,
    /// The distinct pairs of a state and an event that nodes were asked about.
    pub questions: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RelationReport {
    pub name: String,
    pub formula: String,
    /// The formula that a case must meet, or else be skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    pub verdict: Verdict,
    pub exhaustive: bool,
    /// The cases that held or failed. Saved failures are not among them.
    pub checked: u64,
    pub failed: u64,
    pub skipped: u64,
    /// What the checked cases ranged over.
    pub coverage: String,
    /// The largest error that the tolerance let pass, and the tolerance at that place.
    pub largest_error: Option<f64>,
    pub tolerance: Option<f64>,
    /// Of a network, which is one case: those that it was put to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub states: Option<u64>,
    /// Of a relation with `may-fail`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// Why it neither held nor failed.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    pub name: String,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    pub expected: bool,
    /// The first is the one that is shown. A flaky subject blames none.
    pub relations: Vec<String>,
    pub formula: Option<String>,
    pub message: String,
    pub when: Option<String>,
    /// How `when` split the cases that confirmed it.
    pub confirmation: Option<Split>,
    /// Absent for a network, which is one case, and in a replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frequency: Option<Frequency>,
    /// The subjects that it concerns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
    pub inputs: BTreeMap<String, Value>,
    /// The sides of the comparison, or the arguments of the call, that went wrong.
    pub shown: Vec<Named>,
    pub traceback: String,
    pub printed: String,
    /// Where the failure was first seen.
    pub origin: String,
    /// How many calls have to come before it in the same process.
    pub earlier_calls: usize,
    pub saved: Option<String>,
    /// How many values at the end of `shown` are sides of the comparison, or answers of a flaky subject.
    #[serde(default)]
    pub sides: usize,
    /// The comparison that two sides fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(default)]
    pub calls: Calls,
    #[serde(default)]
    pub figures: Vec<Figure>,
    /// What happened in the case, such as what a drone hit, where and when.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub narrative: Vec<String>,
    /// Null unless shrinking changed the case.
    #[serde(default)]
    pub original: Option<Original>,
    /// By name, those of `inputs` and `shown` that read better as a suite would write them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub written: BTreeMap<String, String>,
}

impl Failure {
    /// One of which nothing more is said yet.
    pub fn new(kind: FailureKind) -> Self {
        Self {
            kind,
            expected: false,
            relations: Vec::new(),
            formula: None,
            message: String::new(),
            when: None,
            confirmation: None,
            frequency: None,
            places: Vec::new(),
            inputs: BTreeMap::new(),
            shown: Vec::new(),
            traceback: String::new(),
            printed: String::new(),
            origin: String::new(),
            earlier_calls: 0,
            saved: None,
            sides: 0,
            comparison: None,
            calls: Calls::default(),
            figures: Vec::new(),
            narrative: Vec::new(),
            original: None,
            written: BTreeMap::new(),
        }
    }
}

impl RelationReport {
    /// One that has counted no case yet.
    pub fn new(name: &str, formula: &str, verdict: Verdict, reason: Option<String>) -> Self {
        Self {
            name: name.into(),
            formula: formula.into(),
            when: None,
            verdict,
            exhaustive: false,
            checked: 0,
            failed: 0,
            skipped: 0,
            coverage: String::new(),
            largest_error: None,
            tolerance: None,
            states: None,
            rate: None,
            reason,
        }
    }
}

/// One call, as `replay` shows it.
#[derive(Clone, Debug)]
pub struct CallRecord {
    pub subject: String,
    pub arguments: Vec<Named>,
    /// The value, or what happened instead.
    pub result: Result<Value, String>,
    pub printed: String,
}
