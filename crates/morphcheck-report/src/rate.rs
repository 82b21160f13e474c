//! What came of a claim about a rate.

use morphcheck::words::{brief, counted, grouped};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub failed: u64,
    pub checked: u64,
    pub may_fail: f64,
    /// The share that fails lies between these. They are one number where every case ran.
    pub low: f64,
    pub high: f64,
    /// Of that interval, if it is from a sample.
    pub confidence: Option<f64>,
    /// The first 1,000 cases that failed, by their files or their inputs.
    pub failing: Vec<String>,
}

fn percent(share: f64) -> String {
    format!("{}%", brief(100.0 * share))
}

impl Rate {
    pub fn lines(&self) -> Vec<String> {
        let (low, high) = (percent(self.low), percent(self.high));
        let interval = match self.confidence {
            Some(confidence) => format!("; with {} confidence the rate is {low} to {high}", percent(confidence)),
            None if self.low < self.high => format!("; with the cases that didn't run, the rate is {low} to {high}"),
            None => String::new(),
        };
        let (share, allowed) = (percent(self.failed as f64 / self.checked as f64), percent(self.may_fail));
        let counts = format!("{} of {} failed", grouped(self.failed), counted(self.checked, "case"));
        let shown = &self.failing[..self.failing.len().min(MOST_SHOWN)];
        let rest = self.failed.saturating_sub(shown.len() as u64);
        let more = if rest > 0 { format!(", and {} more", grouped(rest)) } else { String::new() };
        let names = (!shown.is_empty()).then(|| format!("failing: {}{more}", shown.join(", ")));
        [format!("{counts}, which is {share}, and {allowed} may{interval}")].into_iter().chain(names).collect()
    }
}
