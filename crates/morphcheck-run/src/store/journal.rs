//! A run's progress on disk, in `.morphcheck/` beside its suite. Each entry replaces the last, whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use morphcheck_formula::Problem;
use morphcheck_subject::{Subjects, interrupt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::files::{own_folder, read_stored, replace, shown};
use super::footprint::Footprint;
use super::identity::{self, Identity};
use super::sealed::{Sealed, unseal};
use crate::progress::{Progress, Watcher};
use morphcheck_suite::Suite;

const FORMAT: u64 = 1;
const INTERVAL: Duration = Duration::from_secs(1);
/// A large journal is written more seldom, so that it takes at most one part in this many of the time.
const THRIFT: u32 = 50;
const START_AGAIN: &str = "leave out --resume to start again";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Entry<State = Json> {
    format: u64,
    identity: Identity,
    footprint: Option<Footprint>,
    is_finished: bool,
    seconds: f64,
    state: State,
}

impl Entry {
    /// With its state. The error reads after the file's name.
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<(Self, T), String> {
        let json: Json = serde_json::from_str(text).map_err(|error| format!("it is damaged: {error}"))?;
        if let Some(format) = json["format"].as_u64().filter(|&it| it > FORMAT) {
            return Err(format!("it has format {format}, which needs a newer morphcheck"));
        }
        let entry = Self::deserialize(json).map_err(|error| format!("it is damaged: {error}"))?;
        let state = unseal(&entry.state).map_err(|cause| format!("it is damaged: {cause}"))?;
        Ok((entry, state))
    }
}

pub struct Journal<'a> {
    suite: &'a Suite,
    subjects: &'a Subjects,
    watch: Watcher<'a>,
    /// None if this run keeps no journal.
    path: Option<PathBuf>,
    lock: Option<File>,
    /// It is worked out when it is first needed, since a short run never needs it.
    identity: Option<Identity>,
    /// The parts of it that the campaign adds.
    pub own_parts: Identity,
    pub footprint: Footprint,
    began: (Instant, SystemTime),
    /// What the runs before this one took.
    pub earlier_seconds: f64,
    due: Instant,
    pub is_begun: bool,
    has_complained: bool,
}

pub fn misfit() -> Problem {
    Problem::new("the journal doesn't fit this suite").help(START_AGAIN)
}

fn lock_file(journal: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(journal.with_extension("lock"))
}

/// A task that its scheduler has given up may take a while to die.
fn wait_for_lock(journal: &Path) {
    let Ok(file) = lock_file(journal) else { return };
    let began = Instant::now();
    let is_locked = || matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    while is_locked() && began.elapsed() < PATIENCE && interrupt::check().is_ok() {
        std::thread::sleep(INTERVAL / 10);
    }
}

impl<'a> Journal<'a> {
    /// `purpose` tells apart the runs of one suite that may stand side by side.
    pub fn open(
        suite: &'a Suite,
        subjects: &'a Subjects,
        command: &str,
        purpose: &str,
        watch: Watcher<'a>,
    ) -> Result<Self, Problem> {
        let key = format!("{:?}", (&suite.file.name, identity::flags(suite), suite.options.shard, purpose));
        let name = format!("{command}-{}.json", identity::digest(key));
        let is_kept = suite.options.journals && suite.file.given.is_none();
        let path = is_kept.then(|| suite.file.folder.join(".morphcheck").join(name));
        path.iter().for_each(|path| watch(Progress::Journal(path, suite.options.budget)));
        let mut journal = Self {
            suite,
            subjects,
            watch,
            path,
            lock: None,
            identity: None,
            footprint: Footprint::default(),
            own_parts: Identity::new(),
            began: (Instant::now(), suite.read_at),
            earlier_seconds: 0.0,
            due: Instant::now() + INTERVAL,
            is_begun: false,
            has_complained: false,
        };
        if let Some(path) = journal.path.clone().filter(|it| it.exists()) {
            if suite.options.resume && suite.options.shard.is_some() {
                wait_for_lock(&path);
            }
            match journal.take_lock(&path) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock && suite.options.resume => {
                    return Err(Problem::new("the run that this would resume is still going on"));
                }
                Ok(()) if !suite.options.resume => _ = fs::remove_file(&path),
                _ => {}
            }
        }
        Ok(journal)
    }

    fn take_lock(&mut self, path: &Path) -> io::Result<()> {
        if self.lock.is_none() {
            own_folder(&self.suite.file.folder)?;
            let file = lock_file(path)?;
            // Some network file systems have no locks. Entries are whole even so.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                self.path = None;
                return Err(io::Error::new(io::ErrorKind::WouldBlock, "the same run is going on in this folder"));
            }
            self.lock = Some(file);
        }
        Ok(())
    }

    fn identity(&mut self) -> Identity {
        let shared = self.identity.get_or_insert_with(|| identity::of_run(self.suite, self.subjects, self.began.1));
        shared.clone().into_iter().chain(self.own_parts.clone()).collect()
    }

    /// Worked out anew, so that a shard whose files changed while it ran matches no shard of the old or the new ones.
    pub fn final_identity(&mut self) -> Identity {
        self.identity = None;
        self.identity()
    }

    /// What `--resume` finds. `parts` gives the campaign's own parts of the identity, as they now are for that state,
    /// and is told whether that run was finished.
    pub fn resume<T: DeserializeOwned>(&mut self, parts: impl Fn(&T, bool) -> Identity) -> Result<Option<T>, Problem> {
        let Some(path) = self.path.clone().filter(|_| self.suite.options.resume) else { return Ok(None) };
        let start_over = |reason: &str| {
            (self.watch)(Progress::Notice(&format!("{reason}, so this run starts from the beginning")));
            Ok(None)
        };
        if !path.exists() {
            return start_over("no run with these flags has left a journal");
        }
        let refuse = |cause| Problem::new(format!("cannot resume from {}: {cause}", shown(&path))).help(START_AGAIN);
        let (Entry { identity: old, footprint, is_finished, seconds, .. }, state) =
            Entry::parse(&read_stored(&path)?).map_err(refuse)?;
        let now = self.identity().into_iter().chain(parts(&state, is_finished)).collect();
        let changed = identity::changes(&old, &now).or_else(|| footprint.as_ref()?.change(self.suite, self.subjects));
        match changed {
            Some(changed) if is_finished => start_over(&format!("{changed} changed since the last run was finished")),
            Some(changed) => Err(refuse(format!("{changed} changed since"))),
            None if is_finished && footprint.as_ref().is_none_or(|it| it.is_partial) => {
                start_over("the last run was finished, and not all that its subject loaded is known")
            }
            None => {
                self.footprint = footprint.unwrap_or_default();
                (self.earlier_seconds, self.is_begun) = (seconds, true);
                Ok(Some(state))
            }
        }
    }

    pub fn is_due(&self) -> bool {
        self.path.is_some() && Instant::now() >= self.due
    }

    /// A run goes on without its journal, and tries again later, since a full disk may be cleared.
    pub fn write(&mut self, state: &impl Serialize, is_finished: bool) {
        let Some(path) = self.path.clone() else { return };
        let (identity, began) = (self.identity(), Instant::now());
        let seconds = self.earlier_seconds + self.began.0.elapsed().as_secs_f64();
        self.footprint.extend(self.suite, self.subjects, self.began.1);
        let footprint = Some(self.footprint.clone());
        let entry = Entry { format: FORMAT, identity, footprint, is_finished, seconds, state: Sealed::new(state) };
        let written = self.take_lock(&path).and_then(|()| replace(&path, &serde_json::to_vec(&entry)?));
        (self.due, self.is_begun) = (Instant::now() + INTERVAL.max(THRIFT * began.elapsed()).min(30 * INTERVAL), true);
        if let (Err(error), false, true) = (written, self.has_complained, self.began.0.elapsed() >= INTERVAL) {
            (self.watch)(Progress::Notice(&format!("progress can't be written to {}: {error}", shown(&path))));
            self.has_complained = true;
        }
    }
}
