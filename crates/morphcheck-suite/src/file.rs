//! Where suites come from: files, folders, or a function named on the command line.

use std::path::{Path, PathBuf};

use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Problem, text};
use morphcheck_report::diagnostic;

const ENDING: &str = ".morph.toml";
const MOST_MIB: u64 = 64;

#[derive(Clone, Debug, Default)]
pub struct SuiteFile {
    pub name: String,
    /// Absent for a suite that was made from the command line.
    pub path: Option<PathBuf>,
    /// For a suite that the Python package made: where that put the arrays it was given.
    pub given: Option<PathBuf>,
    /// For such a suite, if another process could find all its functions: a text that names them.
    pub named_text: Option<String>,
    /// Absolute.
    pub folder: PathBuf,
    pub text: String,
}

impl SuiteFile {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (text, folder) = (text::read(path, MOST_MIB)?, absolute_folder(path.parent().unwrap_or(path))?);
        Ok(Self { name: name_of(path), path: Some(path.into()), folder, text, ..Self::default() })
    }

    /// One that has no file, and whose paths start from the current folder.
    pub fn here(name: &str, text: String) -> Result<Self, Problem> {
        Ok(Self { name: name.into(), folder: absolute_folder(Path::new("."))?, text, ..Self::default() })
    }

    /// The suite that `check TARGET --use NAME --inputs GLOB` stands for.
    pub fn for_function(target: &str, names: &[String], globs: &[String]) -> Result<Self, Problem> {
        // JSON's strings and lists are TOML's too.
        let mut text = format!("use = {}\nsubject.f = {}\n", serde_json::json!(names), serde_json::json!(target));
        if !globs.is_empty() {
            text += &format!("inputs.x.files = {}\n", serde_json::json!(globs));
        }
        Self::here(&target.rsplit(':').next().unwrap_or(target).replace('/', "_"), text)
    }

    pub fn for_caller(path: &Path, name: &str) -> Result<Self, Problem> {
        let SuiteFile { folder: given, text, .. } = Self::read(path)?;
        let named_text = std::fs::read_to_string(given.join("named.toml")).ok();
        Ok(Self { given: Some(given), named_text, ..Self::here(name, text)? })
    }

    /// Whether `replay` could run its failures again.
    pub fn saves_failures(&self) -> bool {
        self.given.is_none() || self.named_text.is_some()
    }

    /// An array that was given goes by its name, not by the file that it came in.
    pub fn input_name<'a>(&self, file: &'a str) -> &'a str {
        let is_given = self.given.as_ref().is_some_and(|given| self.folder.join(file).starts_with(given));
        Path::new(file).file_stem().and_then(|stem| stem.to_str()).filter(|_| is_given).unwrap_or(file)
    }

    pub fn render(&self, problem: &Problem) -> String {
        match &self.path {
            Some(path) => diagnostic::render(problem, Some((&path.display().to_string(), &self.text))),
            None => crate::arguments::render(problem, &self.text, self.given.is_some()),
        }
    }
}

/// The name of the suite in this file.
pub fn name_of(path: &Path) -> String {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    without(&file_name, ENDING).or(without(&file_name, ".toml")).unwrap_or(&file_name).into()
}

/// A name without its ending, in any letter case.
fn without<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (stem, own) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    own.eq_ignore_ascii_case(ending).then_some(stem)
}

pub fn absolute_folder(folder: &Path) -> Result<PathBuf, Problem> {
    let refuse = |error| Problem::new(format!("cannot open the folder {}: {error}", folder.display()));
    Path::new(".").join(folder).canonicalize().map_err(refuse)
}

/// A file is a suite whatever its name; a folder stands for the suites under it that git doesn't ignore.
pub fn find_suites(path: &Path) -> Result<Vec<PathBuf>, Problem> {
    if path.is_file() {
        return Ok(vec![path.into()]);
    }
    if !path.is_dir() {
        let entries = Path::new(".").join(path.parent().unwrap_or(path)).read_dir().into_iter().flatten().flatten();
        let neighbours: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let near =
            nearest(&path.file_name().unwrap_or_default().to_string_lossy(), neighbours.iter().map(String::as_str));
        let help = near.map(|near| format!("did you mean `{}`?", path.with_file_name(near).display()));
        return Err(Problem { help, ..Problem::new(format!("there is no suite or folder {}", path.display())) });
    }
    let mut found = Vec::new();
    for entry in ignore::WalkBuilder::new(path).require_git(false).sort_by_file_name(Ord::cmp).build() {
        let path = entry.map_err(|error| Problem::new(format!("cannot search for suites: {error}")))?.into_path();
        if without(&path.to_string_lossy(), ENDING).is_some() && path.is_file() {
            found.push(path.strip_prefix(".").unwrap_or(&path).into());
        }
    }
    let help = "write a suite, or check a function directly: morphcheck check file.py:function --use symmetry";
    if found.is_empty() {
        return Err(Problem::new(format!("there is no *{ENDING} under {}", path.display())).help(help));
    }
    Ok(found)
}
