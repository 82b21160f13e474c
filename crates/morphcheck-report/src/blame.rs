//! Whose a failure is, how often it comes, and when.

use std::fmt;

use morphcheck::explain::Split;
use morphcheck::words::{counted, grouped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::mutation::Rate;
use crate::terminal::percent;

/// Where a subject is defined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// What formulas call it.
    pub subject: String,
    /// Its name in its own source; for a program, its command line.
    pub function: String,
    /// Null for a program, and for a function that is built into Python.
    pub file: Option<String>,
    /// From 1, for a function that is written in Python.
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { subject, function, file, line } = self;
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        match file {
            Some(file) if subject == function => write!(out, "{subject} is in {file}{line}"),
            Some(file) => write!(out, "{subject} is {function}, in {file}{line}"),
            None => write!(out, "{subject} is {function}"),
        }
    }
}

/// How many cases of a failure's first relation failed, in this way or another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frequency {
    pub failed: u64,
    pub checked: u64,
}

impl From<Split> for Frequency {
    fn from(Split { inside_failed, inside, outside_failed, outside }: Split) -> Self {
        // A stored report may have been edited.
        Self { failed: inside_failed.saturating_add(outside_failed), checked: inside.saturating_add(outside) }
    }
}

impl Failure {
    /// Such as "750 of 1,000 cases failed (75 %)".
    pub(crate) fn how_often(&self) -> Option<String> {
        let Frequency { failed, checked } = self.frequency.filter(|it| it.checked > 0)?;
        let cases = counted(checked, "case");
        let share = percent(Rate::new(failed as usize, checked as usize)).replace(".0 ", " ");
        Some(match failed {
            // A saved or a guided case is not among the counted ones.
            0 => format!("beside this one, 0 of {cases} failed"),
            _ if checked == 1 => "its only case failed".into(),
            _ if failed < checked.div_ceil(1000) => format!("{} of {cases} failed (under 0.1 %)", grouped(failed)),
            _ => format!("{} of {cases} failed ({share})", grouped(failed)),
        })
    }

    /// What happened in its case, apart from what its message has said.
    pub(crate) fn further_narrative(&self) -> Vec<&str> {
        self.narrative.iter().filter(|line| **line != self.message).map(String::as_str).collect()
    }

    /// How many cases failed inside its condition and outside it, and whether the condition explains them all.
    pub(crate) fn evidence(&self) -> Option<String> {
        let split = self.confirmation?;
        let [failed, inside, also, outside] =
            [split.inside_failed, split.inside, split.outside_failed, split.outside].map(grouped);
        let others = if split.outside > 0 { format!(", {also} of {outside} others") } else { String::new() };
        let gap = match (split.inside_failed < split.inside, split.outside_failed > 0) {
            (false, false) => "",
            (true, false) => "; the rest pass, so this condition is incomplete",
            (_, true) => "; so this condition is incomplete",
        };
        Some(format!("{failed} of {inside} such cases{others}{gap}"))
    }
}

#[cfg(test)]
mod tests {
    use morphcheck::results::FailureKind;

    use super::*;

    #[test]
    fn a_condition_says_when_it_leaves_cases_unexplained() {
        let evidence = |inside_failed, outside_failed| {
            let confirmation = Some(Split { inside_failed, inside: 6, outside_failed, outside: 9 });
            Failure { confirmation, ..Failure::new(FailureKind::Violation) }.evidence().unwrap()
        };
        assert_eq!(evidence(6, 0), "6 of 6 such cases, 0 of 9 others");
        assert!(evidence(3, 0).ends_with("the rest pass, so this condition is incomplete"));
        assert!(evidence(6, 1).ends_with("1 of 9 others; so this condition is incomplete"));
    }

    #[test]
    fn a_rate_is_rounded_neither_to_none_nor_to_all() {
        let often = |failed| {
            let frequency = Some(Frequency { failed, checked: 10_000 });
            Failure { frequency, ..Failure::new(FailureKind::Violation) }.how_often().unwrap()
        };
        assert_eq!(often(9999), "9,999 of 10,000 cases failed (99.9 %)");
        assert_eq!(often(1), "1 of 10,000 cases failed (under 0.1 %)");
        assert_eq!(often(0), "beside this one, 0 of 10,000 cases failed");
    }
}
