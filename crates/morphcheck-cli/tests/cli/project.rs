//! A throwaway folder in which the real binary runs, and what a run leaves behind.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::environment;

const REPORT: &str = "report.json";

pub struct Project {
    folder: TempDir,
    python: Option<PathBuf>,
    variables: Vec<(&'static str, OsString)>,
}

impl Project {
    /// Its Python subjects can count on the standard library only.
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), python: Some(environment::plain_python()), variables: Vec::new() }
    }

    /// Its Python has NumPy, SciPy, Pillow, scikit-image and OpenCV. Without one the test is skipped.
    pub fn scientific() -> Option<Self> {
        Some(Self { python: Some(environment::scientific_python()?), ..Self::new() })
    }

    /// Its Python has NumPy and Pillow at least.
    pub fn with_numpy() -> Option<Self> {
        std::env::var_os("MORPHCHECK_TEST_PYTHON").map_or_else(Self::scientific, |_| Some(Self::new()))
    }

    /// Leaves the choice of an interpreter to the binary.
    pub fn without_python_flag(self) -> Self {
        Self { python: None, ..self }
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Puts the folders of these programs first on the PATH.
    pub fn finding(self, programs: &[&Path]) -> Self {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = programs.iter().map(|it| it.parent().unwrap().into()).chain(std::env::split_paths(&inherited));
        self.with_variable("PATH", std::env::join_paths(folders).unwrap())
    }

    pub fn file(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        self.write(name, contents);
        self
    }

    /// Writes `test.morph.toml`.
    pub fn suite(self, text: &str) -> Self {
        self.file("test.morph.toml", unindent(text))
    }

    /// Writes source code that is indented to suit the test around it.
    pub fn source(self, name: &str, text: &str) -> Self {
        self.file(name, unindent(text))
    }

    /// Copies the files of `examples/NAME`, so that saved failures stay out of the repository.
    pub fn example(self, name: &str) -> Self {
        for entry in environment::repository().join("examples").join(name).read_dir().unwrap().flatten() {
            if entry.path().is_file() {
                fs::copy(entry.path(), self.folder.path().join(entry.file_name())).unwrap();
            }
        }
        self
    }

    pub fn link(self, name: &str, target: &Path) -> Self {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no `{old}`");
        self.write(name, text.replace(old, new));
    }

    /// The sorted names in a folder; none if it doesn't exist.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// The binary with exactly these arguments.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_morphcheck"));
        command.args(args).current_dir(self.folder.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in ["VIRTUAL_ENV", "PYTHONPATH", "CLICOLOR_FORCE", "NO_COLOR", "COLUMNS"] {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The binary with these arguments, the project's Python and a JSON report.
    pub fn reporting(&self, args: &[&str]) -> Command {
        _ = fs::remove_file(self.path(REPORT));
        let mut command = self.command(args);
        command.args(["--json", REPORT]);
        if let Some(python) = &self.python {
            command.arg("--python").arg(python);
        }
        command
    }

    /// As `reporting`, in namespaces of its own in which a shell line has run first.
    pub fn run_unshared(&self, line: &str, args: &[&str]) -> Option<Run> {
        let (mut command, inner) = (environment::unshare()?, self.reporting(args));
        command.args(["-Urm", "sh", "-ec", &format!("{line}; exec \"$@\""), "sh"]);
        command.arg(inner.get_program()).args(inner.get_args()).current_dir(self.folder.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Some(self.finish(command.spawn().unwrap()))
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.finish(self.command(args).spawn().unwrap())
    }

    pub fn check(&self, args: &[&str]) -> Run {
        self.finish(self.start_check(args))
    }

    pub fn replay(&self, failure: &Value) -> Run {
        self.finish(self.reporting(&["replay", text(&failure["saved"])]).spawn().unwrap())
    }

    pub fn start_check(&self, args: &[&str]) -> Child {
        self.reporting(&[&["check"], args].concat()).spawn().unwrap()
    }

    pub fn finish(&self, child: Child) -> Run {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let folder = self.folder.path().canonicalize().unwrap();
        let readable = |bytes| String::from_utf8(bytes).unwrap().replace(folder.to_str().unwrap(), "[project]");
        let report = fs::read(self.path(REPORT)).map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap());
        Run { code: status.code(), stdout: readable(stdout), stderr: readable(stderr), report }
    }
}

pub struct Run {
    /// Absent when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Null when none was written.
    pub report: Value,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(unwrapped(&self.stdout).contains(&unwrapped(words)), "standard output lacks `{words}`{self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        let has = |text: &str| unwrapped(text).contains(&unwrapped(words));
        assert!(!has(&self.stdout) && !has(&self.stderr), "the output has `{words}`{self}");
        self
    }

    /// Exit 2, with all of these on standard error.
    #[track_caller]
    pub fn refuses(self, phrases: &[&str]) -> Self {
        for words in phrases {
            assert!(self.stderr.contains(words), "standard error lacks `{words}`{self}");
        }
        self.exits(2)
    }

    /// Exit 0, and every relation held on exactly this many cases.
    #[track_caller]
    pub fn holds(self, cases: u64) -> Self {
        for relation in self.suite()["relations"].as_array().unwrap() {
            assert!(relation["verdict"] == "held" && relation["checked"] == cases, "{relation}{self}");
        }
        self.exits(0)
    }

    /// The report of the only suite.
    #[track_caller]
    pub fn suite(&self) -> &Value {
        match self.report["suites"].as_array().map(Vec::as_slice) {
            Some([suite]) => suite,
            _ => panic!("expected a report of one suite{self}"),
        }
    }

    #[track_caller]
    pub fn relation(&self, name: &str) -> &Value {
        let found = self.suite()["relations"].as_array().unwrap().iter().find(|relation| relation["name"] == name);
        found.unwrap_or_else(|| panic!("there is no relation {name}{self}"))
    }

    #[track_caller]
    pub fn failures(&self) -> &[Value] {
        self.suite()["failures"].as_array().unwrap()
    }

    /// The only failure, which must be of this kind.
    #[track_caller]
    pub fn failure(&self, kind: &str) -> &Value {
        match self.failures() {
            [failure] if failure["kind"] == kind => failure,
            _ => panic!("expected one failure, of the kind {kind}{self}"),
        }
    }

    /// Standard output without what differs between runs: timings, and the number of calls.
    pub fn screen(&self) -> String {
        let steady =
            |line: &str| match line.rsplitn(3, ", ").last().filter(|_| line.contains(" call") && line.ends_with(" s)"))
            {
                Some(cases) => format!("{cases}, [calls], [time])\n"),
                None => format!("{line}\n"),
            };
        self.stdout.lines().map(steady).collect()
    }

    /// The report without those.
    pub fn steady_report(&self) -> Value {
        let mut report = self.report.clone();
        for suite in report["suites"].as_array_mut().unwrap() {
            (suite["seconds"], suite["calls"]) = (Value::Null, Value::Null);
        }
        report
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "\n--- exit {:?}; stdout:\n{}--- stderr:\n{}", self.code, self.stdout, self.stderr)
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// The number of elements of an array in a report.
#[track_caller]
pub fn pixels(array: &Value) -> usize {
    array["data"].as_array().unwrap().len()
}

/// `name` is as in `INT`.
#[track_caller]
pub fn signal(id: impl std::fmt::Display, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success());
}

/// The deadline only keeps a broken build from hanging the tests.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// With one space for each run of spaces and line breaks, since where a line breaks depends on all that is in it.
fn unwrapped(text: &str) -> String {
    let mut letters = Vec::from_iter(text.chars().map(|it| if it == '\n' { ' ' } else { it }));
    letters.dedup_by(|one, other| (*one, *other) == (' ', ' '));
    String::from_iter(letters)
}

fn unindent(text: &str) -> String {
    let lines = || text.strip_prefix('\n').unwrap_or(text).trim_end().lines();
    let indents = lines().filter(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_start().len());
    let indent = indents.min().unwrap_or(0);
    lines().map(|line| format!("{}\n", line.get(indent..).unwrap_or_default())).collect()
}
