//! One recording for all the shards of a run, in a folder beside the suite.
//!
//! The shard that gets the lock writes a tape, and then a summary that names it. The others wait, and play the tape.
//! Whatever goes wrong, a shard records by itself. Nothing rests on the lock but the saving, since some file systems
//! have none: each tape has a name of its own, and a summary is written whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use morphcheck_formula::Halt;
use morphcheck_run::store::files::{own_folder, read_stored, replace};
use morphcheck_run::store::footprint::Footprint;
use morphcheck_run::store::identity::{self, Identity, digest};
use morphcheck_run::store::sealed::{seal, unseal};
use morphcheck_run::{Deadline, Progress, Watcher};
use morphcheck_subject::interrupt;
use morphcheck_suite::Share;
use serde::{Deserialize, Serialize};

use crate::build::MutantBuild;
use crate::side_effects::SideEffects;
use crate::tape::{TapeReader, TapeWriter};

const LOCK: &str = "lock";
const SUMMARY: &str = "summary.json";
/// These begin the names of the empty files that each shard leaves: once it has its recording, and once it is done.
const VISIT: &str = "begun-";
const DONE: &str = "done-";
const POLL: Duration = Duration::from_millis(100);
/// For a tape that has stopped growing, beyond the time of a call. NFS may show a size that is a minute old.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Serialize, Deserialize)]
struct Summary {
    identity: Identity,
    footprint: Footprint,
    side_effects: SideEffects,
    tape: PathBuf,
}

pub enum Found {
    Tape(TapeReader, SideEffects, Footprint),
    /// This shard has to record, and may write this for the others.
    Nothing(Option<TapeWriter>),
}

pub struct SharedRecording<'a> {
    build: &'a MutantBuild<'a>,
    share: Share,
    folder: PathBuf,
    identity: Identity,
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    folder.read_dir().into_iter().flatten().flatten()
}

/// A digest of the environment variables that these texts name. Many others differ from one task to the next.
fn named_variables<'a>(texts: impl Iterator<Item = &'a String>) -> String {
    let words =
        BTreeSet::from_iter(texts.flat_map(|it| it.split(|letter: char| !letter.is_alphanumeric() && letter != '_')));
    let named = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(|it| it != "_" && words.contains(it)));
    digest(format!("{:?}", BTreeSet::from_iter(named)))
}

impl<'a> SharedRecording<'a> {
    /// None unless this is one of several shards. A session has loaded the subjects.
    pub fn open(build: &'a MutantBuild) -> Option<Self> {
        let (suite, targets) = (build.suite, build.targets);
        // A network's recording is a single call, which would have to be made to check it.
        let can_share = suite.options.journals && suite.file.given.is_none() && suite.network.is_none();
        let share = suite.options.shard.filter(|it| it.of > 1 && can_share)?;
        let key = (&suite.file.name, identity::flags(suite), share.of, &build.has_probe, &build.confinement.hidden);
        let folder = own_folder(&suite.file.folder).ok()?.join("recordings").join(digest(format!("{key:?}")));
        fs::create_dir_all(&folder).ok()?;
        let mut identity = identity::of_run(suite, &build.subjects, suite.read_at);
        let texts = Vec::from_iter(targets.files.iter().map(|it| &it.source.text));
        identity.insert("the mutants".into(), digest(format!("{:?}", (&texts, &targets.mutants, &build.routes))));
        identity.insert("the environment".into(), named_variables(texts.into_iter().chain([&suite.file.text])));
        identity.insert("morphcheck".into(), env!("CARGO_PKG_VERSION").into());
        Some(Self { build, share, folder, identity })
    }

    fn visit(&self) -> PathBuf {
        self.folder.join(format!("{VISIT}{}", self.share.number))
    }

    /// The tape that is there, if it is of this run and of the subject as it is now.
    fn published(&self) -> Option<Found> {
        let MutantBuild { suite, subjects, .. } = self.build;
        let text = read_stored(&self.folder.join(SUMMARY)).ok()?;
        let summary: Summary = unseal(&serde_json::from_str(&text).ok()?).ok()?;
        // A shard that comes again belongs to a new run, which may differ in what we can't see, such as its environment.
        let is_same_run = suite.options.resume || !self.visit().exists();
        if !is_same_run || summary.identity != self.identity || summary.footprint.change(suite, subjects).is_some() {
            return None;
        }
        let tape = File::open(self.folder.join(summary.tape)).ok()?;
        Some(Found::Tape(TapeReader::new(tape), summary.side_effects, summary.footprint))
    }

    /// Until the lock's holder is done, dead or silent.
    fn wait(&self, lock: &File, deadline: Deadline) -> Result<(), Halt> {
        let patience = PATIENCE.saturating_add(self.build.suite.limits.timeout.saturating_mul(2));
        let written = || entries(&self.folder).filter_map(|it| Some(it.metadata().ok()?.len())).sum::<u64>();
        let (mut seen, mut since, mut pause) = (written(), Instant::now(), POLL);
        while matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            interrupt::check()?;
            if deadline.is_past() || since.elapsed() > patience {
                break;
            }
            std::thread::sleep(pause);
            // A thousand shards may be asking one file server.
            pause = (pause + POLL / 4).min(20 * POLL);
            let now = written();
            if now != seen {
                (seen, since) = (now, Instant::now());
            }
        }
        Ok(())
    }

    fn draft(&self, lock: Option<File>) -> Found {
        let readable = PermissionsExt::from_mode(0o666);
        let file = tempfile::Builder::new().prefix("tape-").permissions(readable).tempfile_in(&self.folder);
        Found::Nothing(file.ok().map(|file| TapeWriter::new(file, lock)))
    }

    pub fn find(&self, deadline: Deadline, watch: Watcher) -> Result<Found, Halt> {
        if let Some(found) = self.published() {
            return Ok(found);
        }
        let lock = File::options().create(true).read(true).append(true).open(self.folder.join(LOCK));
        let Ok(lock) = lock else { return Ok(Found::Nothing(None)) };
        let held = match lock.try_lock() {
            Ok(()) => Some(lock),
            // If that one leaves no tape, the cause may be the subject's. So the rest don't take turns, but record at once.
            Err(TryLockError::WouldBlock) => {
                watch(Progress::Notice("waiting for another shard to record the unmutated subject"));
                self.wait(&lock, deadline)?;
                drop(lock);
                None
            }
            Err(TryLockError::Error(_)) => None,
        };
        Ok(self.published().unwrap_or_else(|| self.draft(held)))
    }

    /// Puts the draft in place of all that was there, unless another shard's has done so.
    pub fn publish(&self, mut draft: TapeWriter, side_effects: &SideEffects) -> Option<()> {
        let MutantBuild { suite, subjects, .. } = self.build;
        let mut footprint = Footprint::default();
        footprint.extend(suite, subjects, suite.read_at);
        let tape = PathBuf::from(draft.path().file_name()?);
        let summary = Summary { identity: self.identity.clone(), footprint, side_effects: side_effects.clone(), tape };
        // A path that is not text has no JSON.
        let text = seal(&serde_json::to_value(&summary).ok()?).to_string();
        draft.sync().filter(|()| draft.path().exists())?;
        // First, or a shard could find an old summary after its visit is gone.
        _ = fs::remove_file(self.folder.join(SUMMARY));
        for other in entries(&self.folder).filter(|it| it.file_name() != LOCK && it.path() != draft.path()) {
            _ = fs::remove_file(other.path());
        }
        replace(&self.folder.join(SUMMARY), text.as_bytes()).ok().map(|()| draft.keep())
    }

    /// This shard has its recording.
    pub fn leave(self, footprint: Footprint) -> Visit {
        _ = File::create_new(self.visit());
        Visit { folder: self.folder, share: self.share, footprint }
    }
}

/// It lasts until the shard is done with its recording, since one that is ended before that may be resumed.
pub struct Visit {
    folder: PathBuf,
    share: Share,
    /// If the recording is another shard's, what the subject loaded there.
    pub footprint: Footprint,
}

/// The last shard removes the folder.
impl Drop for Visit {
    fn drop(&mut self) {
        if interrupt::check().is_ok() {
            _ = File::create_new(self.folder.join(format!("{DONE}{}", self.share.number)));
        }
        let done = entries(&self.folder).filter(|it| it.file_name().to_string_lossy().starts_with(DONE));
        if done.count() as u64 >= self.share.of {
            _ = fs::remove_dir_all(&self.folder);
            _ = self.folder.parent().map(fs::remove_dir);
        }
    }
}
