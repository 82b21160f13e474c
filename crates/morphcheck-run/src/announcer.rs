//! Tells of each failure as soon as it is confirmed, since the report may be long in coming.

use std::sync::{Mutex, PoisonError};

use morphcheck_formula::Halt;
use morphcheck_subject::Subjects;
use morphcheck_suite::Suite;

use crate::bug::{FirstSeen, Key};
use crate::failure::{Investigation, RawFailure};
use crate::investigator::Investigator;
use crate::progress::{Progress, Watcher};
use crate::worker::Worker;
use crate::{describe, grouping};

pub struct Announcer<'a> {
    suite: &'a Suite,
    subjects: &'a Subjects,
    watch: Watcher<'a>,
    told: Mutex<Vec<Key>>,
}

fn is_news(suite: &Suite, RawFailure { relation, symptom, .. }: &RawFailure) -> bool {
    !suite.expects(*relation, symptom.kind) && !suite.relations[*relation].tolerates(symptom.kind)
}

impl<'a> Announcer<'a> {
    pub fn new(suite: &'a Suite, subjects: &'a Subjects, watch: Watcher<'a>) -> Self {
        Self { suite, subjects, watch, told: Mutex::default() }
    }

    pub fn announce(&self, found: &Investigation) {
        let key = FirstSeen::of(self.suite, &found.first).key;
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if is_news(self.suite, &found.smallest) && !told.contains(&key) {
            told.push(key);
            (self.watch)(Progress::Failure(&describe::failure(self.suite, Some(self.subjects), found)));
        }
    }
}

impl Investigator<'_> {
    /// Confirms those of a run's failures so far that follow the `known` ones.
    pub fn confirm_new(&self, worker: &mut dyn Worker, failures: &[RawFailure], known: usize) -> Result<(), Halt> {
        let earlier = grouping::distinct(self.suite, failures[..known].into()).len();
        for (_, mut found) in grouping::distinct(self.suite, failures.into()).into_iter().skip(earlier) {
            if is_news(self.suite, &found.first) {
                self.confirm(worker, &mut found)?;
            }
        }
        worker.refresh()
    }
}
