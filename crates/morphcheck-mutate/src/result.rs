//! All that a run of `mutate` has learnt, as plain data. One run, or all shards together, make one report from it.

use std::collections::BTreeMap;

use morphcheck::words::{counted, grouped};
use morphcheck_mutant::matrix::MutantStatus;
use morphcheck_report::mutation::Mutant;
use morphcheck_report::{Status, SuiteReport};
use serde::{Deserialize, Serialize};

use crate::{advice, tables};
use morphcheck_suite::Share;

/// More than the catalog can offer any suite.
const MOST_ADVISED: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub mutant: Mutant,
    pub calls: u64,
    /// As its row has found it.
    #[serde(default)]
    pub is_unchanged: bool,
    /// Of a survivor, the catalog's relations that kill it, once they have been tried.
    pub killers: Option<Vec<usize>>,
}

/// What the journal holds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MutantTable {
    /// By the mutant's position.
    pub entries: BTreeMap<usize, Entry>,
    /// What triage tried beyond the suite's own cases.
    pub searched: Option<String>,
    /// A digest of the list that the killers are positions in. Another catalog has another.
    #[serde(default)]
    advice: String,
}

impl MutantTable {
    pub fn use_advice(&mut self, digest: String) {
        if self.advice != digest {
            self.entries.values_mut().for_each(|entry| entry.killers = None);
            self.advice = digest;
        }
    }

    pub fn with(&self, status: MutantStatus) -> Vec<usize> {
        self.entries.iter().filter(|it| it.1.mutant.status == status).map(|it| *it.0).collect()
    }

    pub fn killers(&self) -> Vec<(usize, Vec<usize>)> {
        self.entries.iter().filter_map(|(&at, it)| Some((at, it.killers.clone()?))).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MutationResult {
    #[serde(rename = "sheet")]
    pub table: MutantTable,
    pub total: u64,
    pub relations: Vec<String>,
    pub compared: Vec<(String, Vec<usize>)>,
    pub inputs: Option<Vec<String>>,
    pub has_tables: bool,
    /// A mutant that crashed was tried no further.
    #[serde(default)]
    pub is_first_kill: bool,
    pub triages: bool,
    pub required: Option<f64>,
    /// The killers that hold on all the cases of the original, each as an item for `use`.
    pub confirmed: BTreeMap<usize, String>,
    pub is_interrupted: bool,
    pub errors: Vec<String>,
    pub notes: Vec<String>,
}

impl MutationResult {
    fn is_sound(&self) -> bool {
        self.compared.iter().flat_map(|it| &it.1).all(|&it| it < self.relations.len())
            && self.table.killers().iter().flat_map(|it| &it.1).all(|&it| it < MOST_ADVISED)
    }

    /// Each comes with its shard's report. None if one has been damaged.
    pub fn join(shards: Vec<(Self, SuiteReport)>) -> Option<SuiteReport> {
        let mut shards = shards.into_iter();
        let (mut whole, report) = shards.next()?;
        for (mut shard, _) in shards {
            if whole.confirmed.is_empty() {
                whole.table.use_advice(shard.table.advice.clone());
            } else if shard.table.advice != whole.table.advice {
                shard.table.use_advice(whole.table.advice.clone());
                shard.confirmed.clear();
            }
            whole.table.entries.extend(shard.table.entries);
            whole.table.searched = whole.table.searched.or(shard.table.searched);
            whole.confirmed.extend(shard.confirmed);
            whole.is_interrupted |= shard.is_interrupted;
            whole.errors.extend(shard.errors);
        }
        whole.errors.dedup();
        whole.is_sound().then(|| whole.report(Share::WHOLE, report))
    }

    /// Adds the mutants and their scores to what the unmutated subject showed.
    pub fn report(&self, share: Share, baseline: SuiteReport) -> SuiteReport {
        let holds =
            |relations: Vec<usize>| Ok(relations.into_iter().filter(|it| self.confirmed.contains_key(it)).collect());
        let advice = advice::choose(&self.table.killers(), holds).unwrap_or_default();
        let advised = |(at, entry): (&usize, &Entry)| Mutant {
            suggestion: advice.get(at).map(|it| self.confirmed[it].clone()),
            ..entry.mutant.clone()
        };
        let mutants = Vec::from_iter(self.table.entries.iter().map(advised));
        // A shard's own score may lie under the whole's.
        let (is_all, total) = (share == Share::WHOLE, share.count(self.total));
        let mut mutation = tables::scores(&mutants);
        (mutation.searched, mutation.required) = (self.table.searched.clone(), self.required.filter(|_| is_all));
        mutation.by_violation = mutation.by_violation.filter(|_| !self.is_first_kill);
        let names = Vec::from_iter(self.relations.iter().map(String::as_str));
        mutation.tables =
            self.has_tables.then(|| tables::tables(&mutants, &names, &self.compared, self.inputs.clone()));

        let has_all_rows = mutants.len() as u64 >= total;
        let is_cut_short = !has_all_rows || (self.triages && !self.table.with(MutantStatus::Untriaged).is_empty());
        let is_under = mutation.required.zip(mutation.score.percent).is_some_and(|(required, score)| score < required);
        let has_no_score = is_all && mutation.score.of == 0;
        let (status, cause) = match () {
            () if self.is_interrupted => (Status::Interrupted, Some("interrupted")),
            () if !self.errors.is_empty() => (Status::Error, Some("stopped by an error")),
            () if is_cut_short || has_no_score => (Status::Inconclusive, is_cut_short.then_some("the budget ran out")),
            () => (if is_under { Status::Failed } else { Status::Passed }, None),
        };
        let progress = match has_all_rows {
            false => format!("after {} of {}", grouped(mutants.len()), counted(total, "mutant")),
            true => "during triage".into(),
        };
        let no_score = || has_no_score.then(|| "every mutant is equivalent or invalid, so there is no score".into());
        SuiteReport {
            status,
            stopped: cause.map(|cause| format!("{cause} {progress}")).or_else(no_score),
            calls: self.table.entries.values().fold(0, |sum, it| it.calls.saturating_add(sum)),
            mutants,
            mutation: Some(mutation),
            errors: self.errors.clone(),
            notes: self.notes.clone(),
            ..baseline
        }
    }
}
