//! What a run covers, in the report's words.

use morphcheck::covering::Level;
use morphcheck::words::{counted, grouped};
use morphcheck_formula::Count;
use morphcheck_report::{Extent, Reached};
use morphcheck_suite::{Group, Reach};
use serde::{Deserialize, Serialize};

fn whole(group: &Group) -> String {
    match group.cases.count() {
        None => "more than can be counted".into(),
        Some(count) if group.cases.is_filtered() && count != Count::Endless => format!("at most {count}"),
        Some(count) => count.to_string(),
    }
}

/// What a run would cover.
pub fn planned(group: &Group) -> String {
    let (cases, whole) = (counted(group.plan.count, "case"), whole(group));
    match group.reach(group.plan.count) {
        _ if group.grows() => format!("{whole} cases, smallest first until the budget ends"),
        Reach::All if group.cases.is_filtered() => format!("at most {cases}, exhaustive"),
        Reach::All => format!("{cases}, exhaustive"),
        Reach::Options(level) => {
            format!("{cases} of {whole}, with every {} of options", if level.strength == 2 { "pair" } else { "triple" })
        }
        _ if group.plan.count == u64::MAX => format!("sampled from {whole} until the budget ends"),
        _ => format!("{cases}, sampled from {whole}"),
    }
}

/// The first `done` indices of a group.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cover {
    pub done: u64,
    pub reach: Reach,
    whole: String,
    /// Without what the run reached.
    blank: Extent,
}

impl Cover {
    pub fn of(group: &Group, done: u64) -> Self {
        let count = group.cases.count();
        let blank = Extent {
            inputs: group.cases.members().map(|(_, input)| (input.name.clone(), input.bounds.clone())).collect(),
            size: count.as_ref().and_then(Count::exactly),
            log10_size: count.as_ref().map(Count::log10).filter(|it| it.is_finite()),
            is_filtered: group.cases.is_filtered(),
            cases: 0,
            reached: Reached::Samples,
            bound: None,
            words: String::new(),
        };
        Self { done, reach: group.reach(done), whole: whole(group), blank }
    }

    /// `filtered` of the indices had no case.
    pub fn extent(&self, filtered: u64) -> Extent {
        let (Self { done, whole, .. }, ran) = (self, self.done.saturating_sub(filtered));
        let at_most = if self.blank.is_filtered { "at most " } else { "" };
        let cases = counted(ran, "case");
        let (reached, bound, words) = match self.reach.clone() {
            Reach::All if filtered > 0 => {
                (Reached::All, None, format!("all {cases}, of {} before filtering", grouped(done)))
            }
            Reach::All if ran == 1 => (Reached::All, None, "the only case".into()),
            Reach::All => (Reached::All, None, format!("all {cases}")),
            Reach::Bound { bound, measures, cases: within } => {
                let limits = measures.iter().filter(|(_, most)| *most > bound).map(|(measure, _)| measure.as_str());
                let limits = Vec::from_iter(limits).join(" and ");
                let (most, within) = (grouped(bound), grouped(within));
                let words =
                    format!("every case with {limits} up to {most}: {at_most}{within}; {cases} in all, of {whole}");
                (Reached::Bound, Some(bound as u64), words)
            }
            Reach::Options(Level { strength, covered, left_out, .. }) => {
                let (reached, noun) =
                    if strength == 2 { (Reached::Pairs, "pair") } else { (Reached::Triples, "triple") };
                let but = format!("; none that `where` allows was found for {} more", grouped(left_out));
                let but = if left_out > 0 { &but } else { "" };
                (reached, None, format!("every {noun} of options ({}), in {cases} of {whole}{but}", grouped(covered)))
            }
            Reach::Samples => (Reached::Samples, None, format!("{cases} sampled from {whole}")),
            Reach::Start => (Reached::Samples, None, format!("the first {cases} of {whole}")),
        };
        Extent { cases: ran, reached, bound, words, ..self.blank.clone() }
    }
}
