//! What `compare` adds to a report.

use morphcheck::words::{brief, counted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Finding, Status, SuiteReport};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// Words for the two versions.
    pub old: String,
    pub new: String,
    pub presence: Presence,
    /// The old and the new, if they differ.
    pub signatures: Option<[String; 2]>,
    /// Its answers vary from call to call, or with the seed.
    pub random: bool,
    /// The largest difference that was rounding, if there was any.
    pub rounding: Option<f64>,
    /// Those that it could run, and those of them that no input ran.
    pub changed_lines: u64,
    pub unreached: Vec<SourceLine>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    #[default]
    Both,
    New,
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine {
    pub file: String,
    /// From 1.
    pub line: usize,
    pub text: String,
    /// It is a line of the old version.
    pub old: bool,
}

impl SourceLine {
    pub fn place(&self) -> String {
        format!("{}:{}{}", self.file, self.line, if self.old { " (old)" } else { "" })
    }
}

impl Compared {
    /// What is to be said of a function, beside its differences and why it is open.
    pub fn remarks(&self) -> Vec<String> {
        let signature =
            self.signatures.iter().map(|[old, new]| format!("its signature has changed from {old} to {new}"));
        let rounding = self.rounding.map(|it| format!("some results differ by rounding alone, by up to {}", brief(it)));
        signature.chain(rounding).collect()
    }
}

impl SuiteReport {
    /// What `compare` has come to for this function, in a few words.
    pub fn outcome(&self) -> String {
        let Compared { presence, changed_lines, .. } = self.compared.clone().unwrap_or_default();
        let inputs = counted(self.cases, "input");
        match (presence, self.status) {
            (_, Status::Error) => "could not be compared".into(),
            (Presence::New, _) => "is new".into(),
            (Presence::Gone, _) => "is gone".into(),
            _ if !self.findings.is_empty() => counted(self.findings.len() as u64, "difference"),
            _ if let Some(stopped) = &self.stopped => stopped.clone(),
            _ if self.cases == 0 => "was not called by itself".into(),
            _ if changed_lines == 0 => format!("no difference in {inputs}"),
            _ if changed_lines == 1 => format!("no difference in {inputs}, and its changed line was reached"),
            _ => format!("no difference in {inputs}, and all {changed_lines} changed lines were reached"),
        }
    }
}

/// Whether an earlier function's finding already stands for this one of `suites[at]`.
pub fn is_repeat(suites: &[SuiteReport], at: usize, finding: &Finding) -> bool {
    let stands_for = |it: &Finding| {
        it.also_in.contains(&suites[at].name)
            && (&it.failure.relations, it.old_refused) == (&finding.failure.relations, finding.old_refused)
    };
    suites[..at].iter().flat_map(|it| &it.findings).any(stands_for)
}
