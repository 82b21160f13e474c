//! What a session adds for `mutate`: the probes' memory, a view to run in, and the mutant to put into each worker.

use std::io;
use std::path::{Path, PathBuf};

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Call, Fault, Halt, Problem, Reply};
use morphcheck_value::Value;
use tempfile::TempDir;

use crate::Limits;
use crate::confine::{Confinement, Edit, View};
use crate::host::Host;
use crate::probe_memory::{ProbeMemory, Word};

/// The site of the timeout that a step counter gives.
pub const ENDLESS: &str = "steps";

/// Other text for some lines of a Python file.
#[derive(Clone, Debug)]
pub struct Patch {
    pub path: PathBuf,
    /// From 0.
    pub lines: std::ops::Range<usize>,
    pub text: Vec<u8>,
    /// The module has to run again, not only get new code for a function.
    pub runs_on_import: bool,
}

pub struct Watch {
    pub probe_memory: ProbeMemory,
    /// What a Python host imports in place of the files at these real paths. It is read when the host starts.
    pub sources: Vec<(PathBuf, Vec<u8>)>,
    /// Goes into each Python worker before its first call.
    pub patch: Option<Patch>,
    /// What the files at these real paths hold for whoever reads them. It is read when the view is made.
    pub edits: Vec<Edit>,
    /// What the subjects wrote as they were loaded.
    pub written_on_load: Vec<PathBuf>,
    confinement: Confinement,
    /// It is made when a program needs it.
    pub(crate) view: Option<View>,
    /// Holds the probes' memory, and the files of a command's call. Every view can write to it.
    pub(crate) shared: TempDir,
}

fn path_value(path: &Path) -> Value {
    Value::text(&path.to_string_lossy())
}

/// Calls one of the functions that the harness adds after the subjects.
fn ask(host: &mut Host, position: usize, args: Vec<Value>, limits: &Limits) -> Result<Value, Halt> {
    let call = Call { callee: 0, args, ..Call::default() };
    let patient = Limits { timeout: limits.startup(), ..*limits };
    match host.call(&[(position, &call)], &patient, &|fault, _| fault.into())?.remove(0).answer {
        Answer::Returned(value) => Ok(value),
        Answer::Failed(fault) if fault.kind == FailureKind::Timeout => {
            Err(Problem::new("its import did not end").into())
        }
        Answer::Failed(fault) => Err(Problem::new(format!("its import {}", fault.message)).into()),
        Answer::Declined(reason) | Answer::Inapplicable(reason) | Answer::Misused(reason) => {
            Err(Problem::new(reason).into())
        }
    }
}

impl Patch {
    /// Returns why the text doesn't compile, if it doesn't. `subjects` is how many functions the host serves.
    pub(crate) fn apply(&self, host: &mut Host, subjects: usize, limits: &Limits) -> Result<Option<String>, Halt> {
        let Self { path, lines, text, runs_on_import } = self;
        let (text, runs_on_import) = (Value::Bytes(text[..].into()), Value::Bool(*runs_on_import));
        let args = vec![path_value(path), lines.start.into(), lines.end.into(), text, runs_on_import];
        Ok(ask(host, subjects, args, limits)?.as_text().map(String::from))
    }

    /// Whether the text compiles to what `original` does, or why it doesn't compile.
    pub(crate) fn compare(
        &self,
        original: &[u8],
        host: &mut Host,
        subjects: usize,
        limits: &Limits,
    ) -> Result<Result<bool, String>, Halt> {
        let [original, mutated] = [original, &self.text].map(|text| Value::Bytes(text.into()));
        let args = vec![path_value(&self.path), self.lines.start.into(), original, mutated];
        let answer = ask(host, subjects + 1, args, limits)?;
        Ok(answer.as_text().map_or(Ok(answer == Value::Bool(true)), |cause| Err(cause.into())))
    }
}

impl Watch {
    pub(crate) fn new(probes: usize, sources: Vec<(PathBuf, Vec<u8>)>, confinement: Confinement) -> io::Result<Self> {
        let shared = tempfile::Builder::new().prefix("morphcheck-").tempdir()?;
        let (probe_memory, (patch, edits, written_on_load, view)) =
            (ProbeMemory::create(probes, shared.path())?, Default::default());
        Ok(Self { probe_memory, sources, patch, edits, written_on_load, confinement, view, shared })
    }

    pub(crate) fn open_view(&mut self) -> io::Result<()> {
        if self.view.is_none() {
            self.view = Some(self.confinement.view(&[self.shared.path()], &self.edits)?);
        }
        Ok(())
    }

    /// What the subjects have written since they were loaded.
    pub fn written(&self) -> Vec<PathBuf> {
        self.view.as_ref().map(View::written).unwrap_or_default()
    }

    /// What `host.py` reads after its targets.
    pub(crate) fn for_python(&self) -> Value {
        let sources = self.sources.iter().map(|(path, text)| (path_value(path), Value::Bytes(text[..].into())));
        Value::tuple([Value::text(include_str!("harness.py")), Value::dict(sources.collect())])
    }

    pub(crate) fn begin_batch(&self) {
        self.probe_memory.set(Word::Steps, 0);
        self.probe_memory.set(Word::IsEndless, 0);
    }

    /// However the last call of a batch ended, the probes' memory says whether it ran out of steps.
    pub(crate) fn end_batch(&self, replies: &mut [Reply]) {
        if let Some(last) = replies.last_mut().filter(|_| self.probe_memory.get(Word::IsEndless) != 0) {
            *last = Fault::new(FailureKind::Timeout, ENDLESS, "went on for far more steps than the original").into();
        }
    }
}
