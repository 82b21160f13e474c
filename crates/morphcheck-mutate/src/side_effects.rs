//! What the unmutated subject does with files, programs and state, which decides the shortcuts that mutants may take.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Call, Caller, Halt};
use morphcheck_subject::{Making, Session};
use serde::{Deserialize, Serialize};

use crate::recording::{Known, Recording, are_alike};
use crate::scratch::Scratch;
use crate::targets::Targets;
use morphcheck_suite::Suite;

/// How many calls are made again to learn whether the subject keeps state.
const MOST_REPEATED: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SideEffects {
    /// By the user's own paths. Only Python functions say what they read.
    pub read: BTreeSet<PathBuf>,
    pub written: BTreeSet<PathBuf>,
    /// A program that it starts has no probes, and reads the sources from their files.
    pub spawns: bool,
    /// Some answer depends on the calls before it.
    pub keeps_state: bool,
    reads_its_source: bool,
    writes_on_load: bool,
    writes_in_calls: bool,
}

impl SideEffects {
    /// As they show in a session that has made its calls.
    pub fn of(session: &Session, targets: &Targets, home: Option<&Scratch>) -> Self {
        let watch = session.watch.as_ref().expect("`mutate` watches every session");
        let loaded = session.subjects().loaded();
        let own = |path: &PathBuf| {
            let below = home.and_then(|home| path.strip_prefix(home.root()).ok());
            let path = Path::new("/").join(below.unwrap_or(path));
            path.canonicalize().unwrap_or(path)
        };
        let (in_calls, read) = (watch.written(), BTreeSet::from_iter(loaded.read.iter().map(own)));
        let mut imported = targets.files.iter().filter(|it| it.making == Making::Imported);
        Self {
            written: in_calls.iter().chain(&watch.written_on_load).map(own).collect(),
            spawns: loaded.spawns && imported.clone().next().is_some(),
            reads_its_source: imported.any(|it| read.contains(&it.path)),
            writes_on_load: !watch.written_on_load.is_empty(),
            writes_in_calls: !in_calls.is_empty(),
            keeps_state: false,
            read,
        }
    }

    /// What either has shown.
    pub fn joined(self, other: Self) -> Self {
        Self {
            read: &self.read | &other.read,
            written: &self.written | &other.written,
            spawns: self.spawns || other.spawns,
            keeps_state: self.keeps_state || other.keeps_state,
            reads_its_source: self.reads_its_source || other.reads_its_source,
            writes_on_load: self.writes_on_load || other.writes_on_load,
            writes_in_calls: self.writes_in_calls || other.writes_in_calls,
        }
    }

    /// Whether a mutant can change only those calls that pass its probe.
    pub fn allows_skipping(&self) -> bool {
        !self.spawns && !self.keeps_state
    }

    /// Whether a fork of the original can stand for an interpreter that has imported the edited file.
    pub fn allows_fork(&self, runs_on_import: bool) -> bool {
        !(self.spawns || self.reads_its_source || self.writes_in_calls || (self.writes_on_load && runs_on_import))
    }
}

/// Whether fresh workers answer otherwise when they get one call for each way through the code, the latest first.
pub fn keeps_state(suite: &Suite, recording: &Recording, session: &mut Session) -> Result<bool, Halt> {
    let mut seen = BTreeSet::new();
    // A flight or a search has a state of its own, and is slow.
    let is_plain = |call: &Call| call.driver.is_none() && call.search.is_none() && !call.repeated;
    let is_telling = |it: &&Known| {
        is_plain(&it.call) && !it.is_flaky && it.reply.fault().is_none() && seen.insert((it.call.callee, it.reach))
    };
    let sample = Vec::from_iter(recording.known.iter().rev().filter(is_telling).take(MOST_REPEATED));
    // With one way through the code, every call reaches every mutant.
    if sample.len() < 2 {
        return Ok(false);
    }
    session.refresh()?;
    let replies = session.call(&Vec::from_iter(sample.iter().map(|it| it.call.clone())))?;
    for (known, reply) in sample.iter().zip(&replies) {
        if !are_alike(suite, &known.call, [&known.reply, reply], session)? {
            return Ok(true);
        }
    }
    Ok(false)
}
