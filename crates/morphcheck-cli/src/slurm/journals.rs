//! Whether a shard gets anywhere. Its task lists its journals beside its report, and they are read when it is lost.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

static LIST: OnceLock<PathBuf> = OnceLock::new();

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    path: PathBuf,
    budget: Option<Duration>,
}

/// What we need of a journal.
#[derive(Deserialize)]
struct Entry {
    is_finished: bool,
    seconds: f64,
    state: State,
}

#[derive(Deserialize)]
struct State {
    digest: String,
}

fn list_beside(report: &Path) -> PathBuf {
    report.with_extension("journals")
}

/// This process is the task that writes that report.
pub fn begin_list(report: &Path) {
    _ = LIST.set(list_beside(report));
}

/// Does nothing outside a task.
pub fn add_to_list(journal: &Path, budget: Option<Duration>) {
    if let Some(list) = LIST.get()
        && let Ok(line) = serde_json::to_string(&Listed { path: journal.into(), budget })
    {
        _ = File::options().create(true).append(true).open(list).and_then(|mut file| writeln!(file, "{line}"));
    }
}

/// What has been seen of one shard's journals.
#[derive(Default)]
pub struct Journals {
    states: BTreeSet<(PathBuf, String)>,
    /// Those that could change for ever and bring the shard no nearer its end: a finished suite may start again with
    /// each try, and a budget is given anew.
    closed: BTreeSet<PathBuf>,
}

impl Journals {
    /// Since this was last asked.
    pub fn have_advanced(&mut self, report: &Path) -> bool {
        let list = fs::read_to_string(list_beside(report)).unwrap_or_default();
        let listed: BTreeSet<Listed> = list.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let known = self.states.len();
        for Listed { path, budget } in listed {
            let entry = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Entry>(&bytes).ok());
            let Some(entry) = entry.filter(|_| !self.closed.contains(&path)) else { continue };
            if entry.is_finished || budget.is_some_and(|it| entry.seconds >= it.as_secs_f64()) {
                self.closed.insert(path.clone());
            }
            self.states.insert((path, entry.state.digest));
        }
        self.states.len() > known
    }
}
