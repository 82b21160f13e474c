//! `record`: the calls that another command makes to a Python module.
//!
//! The command's Pythons load a recorder through `sitecustomize.py`. Each appends the calls that it finds new to one
//! spool, and a varied sample of those goes into the file of calls.

mod choice;
mod file;
mod spool;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use file::{CallFile, RecordedCall, read_calls};
use morphcheck_formula::Problem;
use morphcheck_value::PYTHON_SOURCES;
use tempfile::TempDir;

use crate::{Package, is_identifier};

const SOURCES: [(&str, &str); 7] = [
    ("sitecustomize", include_str!("sitecustomize.py")),
    ("imports", include_str!("imports.py")),
    ("functions", include_str!("functions.py")),
    ("watching", include_str!("watching.py")),
    ("features", include_str!("features.py")),
    ("spool", include_str!("spool.py")),
    ("wire", include_str!("../wire.py")),
];

/// A folder with the recorder for one module, and what that has written.
pub struct Recorder {
    folder: TempDir,
}

/// What a command did, and what came of it.
pub struct Recorded {
    /// The calls that the file has gained, and of how many functions.
    pub calls: usize,
    pub functions: usize,
    /// Whether any call could be kept, even one that the file had already.
    pub has_seen_calls: bool,
    pub was_imported: bool,
    /// Whether some call had an argument that can't be stored.
    pub has_refused: bool,
    /// What went wrong in the recorder itself.
    pub error: Option<String>,
}

/// Its dotted name, and its real path if it was named by that.
fn resolve(module: &str) -> Result<(String, PathBuf), Problem> {
    if !module.ends_with(".py") {
        let problem = Problem::new(format!("`{module}` is no module"));
        return match module.split('.').all(is_identifier) {
            true => Ok((module.into(), PathBuf::new())),
            false => Err(problem.help("name a module or a package as Python imports it, or a file.py")),
        };
    }
    let file = Path::new(module).canonicalize().ok().filter(|it| it.is_file());
    let file = file.ok_or_else(|| Problem::new(format!("there is no file {module}")))?;
    let mut parts = Package::of(&file).parts;
    parts.extend(file.file_stem().filter(|it| *it != "__init__").map(|it| it.to_string_lossy().into_owned()));
    Ok((parts.join("."), file))
}

fn python_bytes(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}

/// What shows that a value names a file of this machine.
fn local_paths() -> Vec<String> {
    let folders = [std::env::current_dir().ok(), std::env::home_dir(), Some(std::env::temp_dir())];
    let start = |folder: PathBuf| {
        // Other text may hold a name as short as `/tmp`.
        let start = if folder.components().count() > 2 { folder } else { folder.join("") };
        python_bytes(start.as_os_str().as_encoded_bytes())
    };
    folders.into_iter().flatten().filter(|it| it.parent().is_some()).map(start).collect()
}

impl Recorder {
    /// `module` is a dotted name, or a file.
    pub fn new(module: &str) -> Result<Self, Problem> {
        let (name, file) = resolve(module)?;
        Self::create(&name, &file).map_err(|error| Problem::new(format!("cannot set up the recorder: {error}")))
    }

    fn create(module: &str, file: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("morphcheck-record-").tempdir()?;
        let objects = Vec::from_iter((0..PYTHON_SOURCES.len()).map(|at| format!("objects{at}")));
        let settings = format!(
            "import os\nMODULE = {}.decode()\nFILE = os.fsdecode({})\nOBJECT_SOURCES = {objects:?}\nLOCAL_PATHS = [{}]\n",
            python_bytes(module.as_bytes()),
            python_bytes(file.as_os_str().as_encoded_bytes()),
            local_paths().join(", "),
        );
        let others = objects.iter().map(String::as_str).zip(PYTHON_SOURCES).chain([("settings", &*settings)]);
        for (name, source) in SOURCES.into_iter().chain(others) {
            fs::write(folder.path().join(format!("{name}.py")), source)?;
        }
        Ok(Self { folder })
    }

    /// The `PYTHONPATH` under which a command is recorded.
    pub fn python_path(&self) -> OsString {
        let mut path = std::path::absolute(self.folder.path()).unwrap_or(self.folder.path().into()).into_os_string();
        if let Some(earlier) = std::env::var_os("PYTHONPATH").filter(|it| !it.is_empty()) {
            path.extend([":".into(), earlier]);
        }
        path
    }

    /// Adds a sample of what has been recorded. The file keeps all that it had.
    pub fn add_to(&self, file: &mut CallFile) -> Recorded {
        let read = |name| fs::read(self.folder.path().join(name)).ok();
        let (candidates, before) = (spool::read(&read("spool").unwrap_or_default()), file.calls.len());
        let has_seen_calls = !candidates.is_empty();
        let functions = choice::add(&mut file.calls, candidates);
        Recorded {
            calls: file.calls.len() - before,
            functions,
            has_seen_calls,
            was_imported: read("imported").is_some(),
            has_refused: read("refused").is_some(),
            error: read("error").and_then(|it| String::from_utf8_lossy(&it).lines().next().map(String::from)),
        }
    }
}
