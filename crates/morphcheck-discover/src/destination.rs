//! Where `--write` puts its suite.

use std::path::{Path, PathBuf};

use morphcheck_formula::{Problem, Setting};
use morphcheck_suite::file::absolute_folder;
use serde_json::json;

use crate::import::relative;
use crate::suite_parts::Written;
use crate::target::{Function, Request, Target};

/// Where the suite goes, and how it names the function and the files from there.
#[derive(Clone)]
pub struct Destination {
    pub path: PathBuf,
    pub folder: PathBuf,
    pub subject: Setting,
    pub globs: Vec<String>,
    /// The interpreter that was asked for, and its name in the suite unless it lies outside the project.
    pub interpreter: Option<PathBuf>,
    pub python: Option<PathBuf>,
    pub jobs: Option<usize>,
    /// What the search over the function's parameters adds.
    pub further: Option<Written>,
}

impl Destination {
    /// Refuses now what couldn't be written after the run.
    pub fn new(path: &Path, target: &Target, request: &Request) -> Result<Self, Problem> {
        let [Function { subject, declaration, .. }] = &target.functions[..] else {
            return Err(Problem::new("--write saves a suite for one function").help("name it, as in file.py:function"));
        };
        if path.symlink_metadata().is_ok() {
            return Err(
                Problem::new(format!("{} is there already", path.display())).help("remove it, or choose another name")
            );
        }
        let folder = absolute_folder(path.parent().unwrap_or(path))?;
        let from_here = |path: &str| {
            relative(&absolute_folder(Path::new(".")).unwrap_or_default().join(path), &folder)
                .to_string_lossy()
                .into_owned()
        };
        let from_there =
            |it: &Path| if it.is_absolute() { Path::new(".").join(relative(it, &folder)) } else { it.into() };
        let own_interpreter = subject.interpreter();
        let subject: Setting = match request.known_as.map_or(subject.python_place(), |it| it.rsplit_once(':')) {
            Some((file, name)) if file.ends_with(".py") => json!(format!("{}:{name}", from_here(file))).into(),
            Some((module, name)) => json!(format!("{module}:{name}")).into(),
            None if request.known_as.is_some() => {
                return Err(
                    Problem::new("a suite can't name this function").help("define it at the top level of a file")
                );
            }
            None if folder == target.file.folder => declaration.clone(),
            None => {
                let message = format!("the subject's paths are relative to {}", target.file.folder.display());
                return Err(Problem::new(message).help("write the suite into that folder"));
            }
        };
        let subject = match own_interpreter {
            Some(own) => {
                json!({ "python": subject.as_text(), "interpreter": from_there(own).to_string_lossy() }).into()
            }
            None => subject,
        };
        let (here, interpreter) = (absolute_folder(Path::new("."))?, target.options.python.clone());
        let is_own = |it: &&PathBuf| {
            it.is_relative()
                || (relative(it, &here).iter().all(|it| it != "..") && here != Path::new("/"))
                || it.starts_with(&folder)
        };
        let python = interpreter.as_ref().filter(is_own).map(|it| from_there(it));
        Ok(Self {
            path: path.into(),
            subject,
            globs: request.globs.iter().map(|glob| from_here(glob)).collect(),
            folder,
            interpreter,
            python,
            jobs: target.options.jobs,
            further: None,
        })
    }
}
