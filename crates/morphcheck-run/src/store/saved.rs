//! Saved failures: `NAME.failures/HASH.json` beside the suite, each with its inputs whole.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck::random::stable_hash;
use morphcheck::results::FailureKind;
use morphcheck_formula::{Call, Case, Problem, Setting};
use morphcheck_report::Failure;
use morphcheck_value::Value;
use serde::{Deserialize, Serialize};

use super::files::{json_text, read_stored, replace, shown};
use morphcheck_suite::file::{absolute_folder, name_of};
use morphcheck_suite::{Suite, SuiteFile};

const FORMAT: u64 = 1;
/// How the Python package begins the text of a suite.
const FROM_PYTHON: &str = "# morphcheck.check";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    format: u64,
    /// The suite's file name, or without a file, its name.
    suite: String,
    /// The whole of a suite that was made from the command line, or from a call in Python.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    suite_text: Option<String>,
    pub kind: FailureKind,
    pub relations: Vec<String>,
    pub inputs: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier_calls: Vec<SavedCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedCall {
    subject: String,
    args: Vec<Value>,
    kwargs: Vec<(String, Value)>,
    /// Such as `fly`, if the subject was driven.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    through: Option<String>,
}

pub fn folder(file: &SuiteFile) -> PathBuf {
    file.folder.join(format!("{}.failures", file.name))
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The suite that a `.failures` folder is named after.
pub fn owner(folder: &Path) -> Option<PathBuf> {
    let name = folder.file_stem()?;
    entries(folder.parent()?).filter(|it| *name == *name_of(it) && it.is_file()).min()
}

impl Saved {
    pub fn new(suite: &Suite, failure: &Failure, history: &[Arc<Call>]) -> Self {
        let call = |call: &Arc<Call>| SavedCall {
            subject: suite.callees[call.callee].name.clone(),
            args: call.args.clone(),
            kwargs: call.keywords.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            through: call.driver.map(|driver| driver.name().into()),
        };
        let file_name =
            suite.file.path.as_ref().and_then(|path| path.file_name()).map(|name| name.to_string_lossy().into_owned());
        Self {
            format: FORMAT,
            suite_text: file_name.is_none().then(|| suite.file.named_text.as_ref().unwrap_or(&suite.file.text).clone()),
            suite: file_name.unwrap_or(suite.file.name.clone()),
            kind: failure.kind,
            relations: failure.relations.clone(),
            inputs: failure.inputs.clone(),
            earlier_calls: history.iter().map(call).collect(),
        }
    }

    /// Whether `folder` is where such a failure belongs. A report, which anyone may have edited, can name no other.
    pub fn belongs_in(&self, folder: &Path) -> bool {
        let has_suite =
            self.suite_text.is_some() || (!self.suite.contains('/') && folder.with_file_name(&self.suite).is_file());
        has_suite
            && folder.extension().is_some_and(|it| it == "failures")
            && (self.suite_text.is_none() || folder.components().count() == 1)
    }

    pub fn write(&self, folder: &Path) -> std::io::Result<PathBuf> {
        let text = json_text(self);
        let hash = format!("{:016x}", stable_hash(text.as_bytes()));
        let path = |digits: usize| folder.join(format!("{}.json", &hash[..digits]));
        let is_free = |path: &PathBuf| std::fs::read_to_string(path).map_or(!path.exists(), |other| other == text);
        let path = Some(path(6)).filter(is_free).unwrap_or_else(|| path(16));
        replace(&path, text.as_bytes()).map(|()| path)
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&read_stored(path)?, path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self, Problem> {
        let refuse = |cause: String| Problem::new(format!("{} is not a saved failure: {cause}", shown(path)));
        let json: serde_json::Value = serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(Problem::new(format!("{} has format {format}, which needs a newer morphcheck", shown(path))));
        }
        Self::deserialize(json).map_err(|error| refuse(error.to_string()))
    }

    pub fn read_all(folder: &Path) -> Result<Vec<(PathBuf, Self)>, Problem> {
        let is_saved = |path: &PathBuf| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
                && !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.')
        };
        let mut paths: Vec<_> = match folder.read_dir() {
            Ok(entries) => entries.flatten().map(|entry| entry.path()).filter(is_saved).collect(),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            Err(error) => return Err(Problem::new(format!("cannot read {}: {error}", shown(folder)))),
        };
        paths.sort();
        paths.into_iter().map(|path| Self::read(&path).map(|saved| (path, saved))).collect()
    }

    pub fn is_from_python(&self) -> bool {
        self.suite_text.as_ref().is_some_and(|text| text.starts_with(FROM_PYTHON))
    }

    /// Calls on one function share a folder. Files admit any array like theirs, and one call's arrays may lie outside
    /// what another claims; so between calls in Python, a failure passes only to the same inputs, or to generated ones.
    pub fn concerns(&self, suite: &Suite) -> bool {
        let inputs = |text: &String| Some(Setting::parse(text).ok()?.get("inputs")?.to_string());
        let declared = || [&self.suite_text, &suite.file.named_text].map(|it| it.as_ref().and_then(inputs));
        (!self.is_from_python() && suite.file.given.is_none())
            || suite.input_files().is_empty()
            || matches!(declared(), [Some(own), Some(other)] if own == other)
    }

    /// Whether its suite is a file, and not written inside it.
    pub fn needs_a_suite(&self) -> bool {
        self.suite_text.is_none()
    }

    /// The suite of a failure that lies at `path`.
    pub fn suite_file(&self, path: &Path) -> Result<SuiteFile, Problem> {
        let own = absolute_folder(path.parent().unwrap_or(path))?;
        let folder = own.parent().unwrap_or(&own);
        if let Some(text) = self.suite_text.clone() {
            return Ok(SuiteFile { name: self.suite.clone(), folder: folder.into(), text, ..SuiteFile::default() });
        }
        // The suite may have been renamed since, with its failures or without.
        let named = Some(folder.join(&self.suite)).filter(|it| it.is_file());
        let is_own = |it: &PathBuf| own.file_stem().is_some_and(|stem| *stem == *name_of(it));
        let only = || morphcheck_suite::find_suites(folder).ok().filter(|it| it.len() == 1)?.pop();
        let file = named.clone().filter(is_own).or_else(|| owner(&own)).or(named).or_else(only);
        SuiteFile::read(Path::new(&shown(&file.unwrap_or(folder.join(&self.suite)))))
            .map_err(|problem| problem.help("a saved failure belongs in the .failures folder beside its suite"))
    }

    /// Its case for a relation, if it has a value for each of the relation's inputs.
    pub fn case(&self, suite: &Suite, relation: usize) -> Option<Case> {
        let mut case = vec![Value::None; suite.inputs.len()];
        let members = Vec::from_iter(suite.group_of(relation).cases.members());
        let mut unknown = self.inputs.iter().filter(|(name, _)| suite.inputs.iter().all(|it| it.name != **name));
        // With one name gone and one new, an input has been renamed.
        let mut renamed = unknown.next().filter(|_| unknown.next().is_none()).map(|it| it.1);
        for (index, input) in members {
            case[index] = self.inputs.get(&input.name).or_else(|| renamed.take())?.clone();
        }
        Some(case)
    }

    /// The relation that it broke, unless the suite has none of that name.
    pub fn relation(&self, suite: &Suite) -> Option<usize> {
        suite.relations.iter().position(|it| Some(&it.name) == self.relations.first())
    }

    pub fn has_lost_calls(&self, suite: &Suite) -> bool {
        self.history(suite).len() < self.earlier_calls.len()
    }

    /// The earlier calls to those subjects that the suite still has. Its only subject may have been renamed.
    pub fn history(&self, suite: &Suite) -> Vec<Arc<Call>> {
        let is_alone = suite.callees.iter().filter(|it| !it.is_helper).count() == 1;
        let only = suite.callees.iter().position(|it| is_alone && !it.is_helper);
        let call = |saved: &SavedCall| {
            let callee = suite.callees.iter().position(|callee| callee.name == saved.subject).or(only)?;
            let keywords = saved.kwargs.iter().map(|(name, value)| (name.as_str().into(), value.clone())).collect();
            let known =
                |name: &String| suite.vocabulary.driver(name).filter(|it| it.parameters().count() == saved.args.len());
            let driver = saved.through.as_ref().map_or(Some(None), |name| known(name).map(Some))?;
            Some(Arc::new(Call { callee, args: saved.args.clone(), keywords, driver, ..Call::default() }))
        };
        self.earlier_calls.iter().filter_map(call).collect()
    }
}
