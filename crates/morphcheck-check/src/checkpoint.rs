//! How far a run of `check` has come, as its journal holds it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::{Evidence, Fault, Halt, Judgement, Ruling};
use morphcheck_run::store::identity::{Identity, digest};
use morphcheck_run::store::journal::misfit;
use morphcheck_run::{Bug, Counts, Origin, RawFailure, Saved, Storage, Symptom, Tally};
use morphcheck_subject::Session;
use morphcheck_suite::Suite;
use serde::{Deserialize, Serialize};

/// A failure, which is made again from its index.
#[derive(Clone, Serialize, Deserialize)]
struct Mark {
    relation: usize,
    index: u64,
    symptom: Symptom,
    message: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The saved failures that the run began with. Those that it saved itself must not run first when it is resumed.
    pub saved: Vec<String>,
    /// Those that it saved unshrunk, when it was interrupted.
    pub provisional: Vec<String>,
    pub counts: Counts,
    marks: Vec<Mark>,
    /// By the position of their failures.
    pub bugs: BTreeMap<usize, Bug>,
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

pub fn identity_of<'a>(saved: impl Iterator<Item = &'a (PathBuf, Saved)>) -> Identity {
    let text = serde_json::json!(Vec::from_iter(saved.map(|it| &it.1))).to_string();
    Identity::from([("the saved failures".into(), digest(text))])
}

impl Checkpoint {
    /// `calls` have been made since the tally was begun or restored.
    pub fn of(tally: &Tally, saved: &[(PathBuf, Saved)], calls: u64) -> Self {
        let mark = |RawFailure { relation, symptom, origin, ruling, .. }: &RawFailure| {
            let Origin::Index(index) = *origin else { return None };
            let message = match &ruling.judgement {
                Judgement::Faulted(_, fault) => fault.message.clone(),
                Judgement::Violated(evidence) => evidence.summary.clone(),
                _ => String::new(),
            };
            Some(Mark { relation: *relation, index, symptom: symptom.clone(), message })
        };
        Self {
            saved: saved.iter().map(|it| file_name(&it.0)).collect(),
            provisional: Vec::new(),
            counts: Counts { calls: tally.counts.calls + calls, ..tally.counts.clone() },
            marks: tally.failures.iter().filter_map(mark).collect(),
            bugs: BTreeMap::new(),
        }
    }

    pub fn done(&self) -> u64 {
        self.counts.done
    }

    pub fn began_with(&self, path: &Path) -> bool {
        self.saved.contains(&file_name(path))
    }

    pub fn has_found(&self, saved: &Saved) -> bool {
        let inputs = |it: &Saved| serde_json::json!(it)["inputs"].take();
        self.bugs.values().any(|bug| matches!(&bug.storage, Storage::New(own) if inputs(own) == inputs(saved)))
    }

    /// Puts the tally where it stood.
    pub fn restore(&self, suite: &Suite, session: &mut Session, tally: &mut Tally) -> Result<(), Halt> {
        let is_known = |mark: &Mark| {
            mark.relation < suite.relations.len()
                && mark.index < suite.group_of(mark.relation).plan.count
                && mark.symptom.site.as_ref().is_none_or(|site| site.0 < suite.callees.len())
        };
        let shape = |it: &Counts| (it.relations.len(), it.constants.len());
        let is_own = |bug: &Bug| {
            bug.relations.iter().chain([&bug.relation]).all(|&it| it < suite.relations.len())
                && bug.case.len() == suite.inputs.len()
        };
        let has_same_shape = shape(&self.counts) == shape(&tally.counts);
        if !(has_same_shape && self.marks.iter().all(is_known) && self.bugs.values().all(is_own)) {
            return Err(misfit().into());
        }
        tally.restore(self.counts.clone());
        for Mark { relation, index, symptom, message } in self.marks.iter().cloned() {
            let case = suite.group_of(relation).case(index)?;
            let mut ruling = judge_one((&suite.relations[relation].formula, &case), &suite.callees, session)?;
            // It may have needed earlier calls, or chance. The investigation finds out.
            if !symptom.shows_in(&ruling) {
                let judgement = match symptom.site.clone() {
                    Some((callee, site)) => {
                        Judgement::Faulted(callee, Box::new(Fault::new(symptom.kind, site, message)))
                    }
                    None => Judgement::Violated(Box::new(Evidence { summary: message, ..Evidence::default() })),
                };
                ruling = Ruling { judgement, ..ruling };
            }
            tally.add_failure(RawFailure::new(relation, symptom, Origin::Index(index), case, ruling));
        }
        session.refresh()
    }
}
