//! All that a run of `check` has learnt, as plain data. One run, or all shards together, make one report from it.

use std::path::Path;

use morphcheck::results::FailureKind;
use morphcheck_report::{Failure, SuiteReport};
use serde::{Deserialize, Serialize};

use super::bug::{Bug, Keeping};
use super::counts::Counts;
use super::sketch::Sketch;
use super::{grouping, summary};
use crate::Share;
use crate::saved::Saved;
use crate::storage::shown;

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub sketch: Sketch,
    pub counts: Counts,
    pub bugs: Vec<Bug>,
    pub notes: Vec<String>,
    /// No relation had cases left.
    pub is_over: bool,
    pub is_interrupted: bool,
    /// What stopped the cases, and what stopped a later step.
    pub errors: Vec<String>,
    pub is_halted: bool,
}

/// Where failures go.
#[derive(Clone, Copy)]
pub enum Saving<'a> {
    To(&'a Path),
    /// To the folder that the account names, if their suite is beside it.
    IfAtHome,
    /// A shard leaves it to `merge`, or the shards that start later would run them.
    Later,
}

impl Account {
    pub fn is_sound(&self) -> bool {
        let (Self { sketch, counts, bugs, .. }, relations) = (self, self.sketch.relations.len());
        let is_known = |bug: &Bug| {
            bug.relations.iter().chain([&bug.relation]).all(|&it| it < relations)
                && bug.failure.sides <= bug.failure.shown.len()
        };
        sketch.is_sound()
            && (counts.relations.len(), counts.constants.len()) == (relations, sketch.callees.len())
            && bugs.iter().all(is_known)
    }

    /// None unless there is at least one, and all are alike in shape.
    pub fn join(shards: Vec<Self>, is_complete: bool) -> Option<Self> {
        let shape = |it: &Self| (it.sketch.relations.len(), it.sketch.callees.len());
        let mut shards = shards.into_iter();
        let mut whole = shards.next().filter(Self::is_sound)?;
        let mut bugs = vec![std::mem::take(&mut whole.bugs)];
        for shard in shards {
            (shard.is_sound() && shape(&shard) == shape(&whole)).then_some(())?;
            whole.counts.join(shard.counts);
            bugs.push(shard.bugs);
            whole.errors.extend(shard.errors);
            whole.is_over &= shard.is_over;
            whole.is_interrupted |= shard.is_interrupted;
            whole.is_halted |= shard.is_halted;
        }
        whole.errors.dedup();
        // What a missing shard would have seen is unknown, as after a halt.
        Some(Self { bugs: grouping::earliest(bugs), is_halted: whole.is_halted || !is_complete, ..whole })
    }

    fn failure(&self, bug: &Bug, saving: Saving, notes: &mut Vec<String>) -> Failure {
        let (relations, mut failure) = (&self.sketch.relations, bug.failure.clone());
        let names = Vec::from_iter(bug.relations.iter().map(|&it| relations[it].name.clone()));
        if failure.kind != FailureKind::Flaky {
            (failure.relations, failure.formula) = (names.clone(), Some(relations[bug.relation].text.clone()));
        }
        let home = Path::new(&self.sketch.folder);
        let write = |saved: &Saved, folder: &Path| {
            let mut saved = saved.clone();
            saved.relations = names.clone();
            saved.write(folder).map(|path| shown(&path)).map_err(|error| error.to_string())
        };
        let written = match (&bug.keeping, saving) {
            (Keeping::Already(path), _) => Ok(path.clone()),
            (Keeping::Never, _) | (_, Saving::Later) => return failure,
            (Keeping::New(saved), Saving::To(folder)) => write(saved, folder),
            (Keeping::New(saved), Saving::IfAtHome) if saved.belongs_in(home) => write(saved, home),
            (Keeping::New(_), Saving::IfAtHome) => {
                Err("its suite is not here; merge in the folder where the shards ran".into())
            }
        };
        failure.saved = written.map_err(|cause| notes.push(format!("a failure could not be saved: {cause}"))).ok();
        failure
    }

    /// `share` is the part of the cases that this is an account of.
    pub fn report(&self, share: Share, saving: Saving) -> SuiteReport {
        let (bugs, mut notes) = (grouping::merge(&self.sketch, self.bugs.clone()), self.notes.clone());
        let failures = bugs.iter().filter(|it| !it.is_fluke).map(|it| self.failure(it, saving, &mut notes)).collect();
        summary::summarise(self, share, &bugs, failures, notes)
    }
}
