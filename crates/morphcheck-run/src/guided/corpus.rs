//! The cases that guided searches have kept, on disk, for the next search to start from.
//!
//! A search that is run again starts from what it started from the first time, so that it repeats exactly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use morphcheck_formula::{Case, Cases};
use morphcheck_value::Value;
use serde::{Deserialize, Serialize};

use crate::store::files::{read_stored, replace, shown};
use crate::store::identity::digest;

const FORMAT: u32 = 1;
const MOST_RUNS: usize = 4;
const MOST_CASES: usize = 500;
const HEAVIEST_CASE: usize = 4096;

#[derive(Serialize, Deserialize)]
struct Run {
    /// A digest of what decides its course. A run that only a budget ends has none.
    key: Option<String>,
    /// Each by the names of its inputs.
    cases: Vec<BTreeMap<String, Value>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// The oldest first.
    runs: Vec<Run>,
}

/// All that decides a search's course: the files of the code, and the settings.
pub fn corpus_key(files: impl IntoIterator<Item = PathBuf>, settings: &str) -> String {
    let code = BTreeSet::from_iter(files.into_iter().flat_map(std::fs::read).map(digest));
    digest(format!("{code:?} {settings}"))
}

pub struct Corpus {
    path: PathBuf,
    key: Option<String>,
    runs: Vec<Run>,
    /// Why the file is left as it is, if it can't be read.
    pub complaint: Option<String>,
}

impl Corpus {
    /// `name` says what is searched, and a search whose course is fixed has a [`corpus_key`].
    pub fn open(folder: &Path, name: &str, key: Option<String>) -> Self {
        let path = folder.join(format!("{}.json", digest(name)));
        let stored = read_stored(&path).ok().and_then(|text| serde_json::from_str::<Stored>(&text).ok());
        let runs = stored.filter(|it| it.format == FORMAT).map(|it| it.runs);
        let complaint = (runs.is_none() && path.exists())
            .then(|| format!("{} is no corpus that this morphcheck reads, so none is kept; delete it", shown(&path)));
        Self { path, key, runs: runs.unwrap_or_default(), complaint }
    }

    fn own_run(&self) -> Option<usize> {
        self.runs.iter().position(|it| it.key.is_some() && it.key == self.key)
    }

    /// Those that still fit the inputs.
    pub fn cases(&self, cases: &Cases) -> Vec<Case> {
        let earlier = self.runs[..self.own_run().unwrap_or(self.runs.len())].last();
        let case = |named: &BTreeMap<String, Value>| {
            let mut case = cases.blank();
            for (at, input) in cases.members() {
                case[at] = named.get(&input.name)?.clone();
            }
            cases.admits(&case).then_some(case)
        };
        earlier.iter().flat_map(|it| &it.cases).filter_map(case).collect()
    }

    /// Returns a note if they could not be kept. The search's verdict doesn't depend on that.
    pub fn keep(mut self, cases: &Cases, kept: &[Case]) -> Option<String> {
        if self.own_run().is_some() || self.complaint.is_some() {
            return self.complaint;
        }
        let named = |case: &Case| cases.members().map(|(at, input)| (input.name.clone(), case[at].clone())).collect();
        let light = kept.iter().filter(|case| case.iter().map(Value::weight).sum::<usize>() <= HEAVIEST_CASE);
        self.runs.push(Run { key: self.key, cases: light.take(MOST_CASES).map(named).collect() });
        if self.runs.len() > MOST_RUNS {
            // The oldest that stays can't be repeated, since what it started from is gone.
            self.runs.remove(0);
            self.runs[0].key = None;
        }
        let text = serde_json::json!(Stored { format: FORMAT, runs: self.runs }).to_string();
        let written = replace(&self.path, text.as_bytes());
        written.err().map(|error| format!("the corpus could not be kept in {}: {error}", shown(&self.path)))
    }
}
