//! A CMake target as sources, flags and libraries. CMake only configures it, in a scratch folder; we compile it, so that
//! sanitizers, switches and traces get in as they do for any source, and the user's build folder is only read.

mod cache;
mod configure;
mod model;
mod objects;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

pub use cache::Cache;
use configure::Configured;
use morphcheck_formula::{Halt, Problem, Setting};

use super::compile::compiler;

#[derive(Clone, Debug, Default)]
pub struct Flags {
    words: Vec<String>,
    /// Each with whether it is the system's.
    includes: Vec<(PathBuf, bool)>,
}

#[derive(Clone, Debug)]
pub struct Unit {
    pub file: PathBuf,
    is_cpp: bool,
    flags: Flags,
    /// It is of a static library, so it is linked only if something needs it.
    is_archived: bool,
    /// It is the named target's or one of its objects, and not that of a library which this uses.
    is_own: bool,
}

#[derive(Clone, Debug)]
pub struct Target {
    project: Arc<Configured>,
    /// All but the subject's own file, which the shim includes.
    pub units: Vec<Unit>,
    /// For that file.
    pub own: Flags,
    /// The project compiles that file as C++, whatever its name.
    pub is_own_cpp: bool,
    /// The suite's, to which its `flags` are relative.
    folder: PathBuf,
}

/// Where to look for a project.
#[derive(Clone, Copy)]
pub struct Folders<'a> {
    /// The suite's, at the subject's revision.
    pub own: &'a Path,
    /// The suite's in the checkout, which may have a build folder.
    pub suite: &'a Path,
    /// The top of that revision.
    pub top: Option<&'a Path>,
}

impl Flags {
    pub fn words(&self) -> Vec<OsString> {
        let include =
            |(folder, is_system): &(PathBuf, bool)| [if *is_system { "-isystem" } else { "-I" }.into(), folder.into()];
        self.includes.iter().flat_map(include).chain(self.words.iter().map(Into::into)).collect()
    }
}

/// The folders with a project's top `CMakeLists.txt`, from `start` upwards.
fn roots(start: &Path, top: Option<&Path>) -> Vec<PathBuf> {
    let is_root = |folder: &&Path| {
        let text = std::fs::read(folder.join("CMakeLists.txt")).unwrap_or_default().to_ascii_lowercase();
        String::from_utf8_lossy(&text).lines().any(|line| {
            line.trim_start_matches(['\u{feff}', ' ', '\t'])
                .strip_prefix("project")
                .is_some_and(|it| it.trim_start().starts_with('('))
        })
    };
    let within = start.ancestors().filter(|it| top.is_none_or(|top| it.starts_with(top)));
    within.filter(is_root).filter_map(|it| it.canonicalize().ok()).collect()
}

/// A suite is read several times, and several subjects may share a target.
fn configured(
    root: &Path,
    name: &str,
    languages: &str,
    checkout: &Path,
    flags: &[String],
    is_revision: bool,
) -> Result<Arc<Configured>, Halt> {
    static KNOWN: Mutex<Vec<(String, Weak<Configured>)>> = Mutex::new(Vec::new());
    let (mut known, key) =
        (KNOWN.lock().unwrap_or_else(PoisonError::into_inner), format!("{root:?} {name} {languages} {flags:?}"));
    if let Some(found) = known.iter().filter(|it| it.0 == key).find_map(|it| it.1.upgrade()) {
        return Ok(found);
    }
    let fresh = Arc::new(Configured::new(root, name, languages, checkout, flags, is_revision)?);
    known.push((key, Arc::downgrade(&fresh)));
    Ok(fresh)
}

impl Target {
    /// `file` holds or declares the function.
    pub fn find(
        setting: &Setting,
        flags: &[String],
        file: &Path,
        is_cpp: bool,
        folders: Folders,
    ) -> Result<Self, Problem> {
        let (name, file) = (setting.text()?, file.canonicalize().unwrap_or(file.into()));
        let mut all = roots(folders.own, folders.top);
        for root in file.parent().filter(|it| it.is_absolute()).map(|it| roots(it, folders.top)).unwrap_or_default() {
            all.extend((!all.contains(&root)).then_some(root));
        }
        let mut refusal = None;
        for root in all {
            let up = folders.own.ancestors().position(|it| it.canonicalize().is_ok_and(|real| real == root));
            let checkout = up.and_then(|up| folders.suite.ancestors().nth(up)).unwrap_or(&root);
            match configured(&root, name, if is_cpp { "CXX" } else { "C" }, checkout, flags, folders.top.is_some()) {
                Ok(project) => {
                    let (own, units): (Vec<_>, Vec<_>) =
                        project.model.units.iter().cloned().partition(|it| it.file == file);
                    let is_own_cpp = own.first().is_some_and(|it| it.is_cpp);
                    let own = own.first().map_or(&project.model.usage, |it| &it.flags).clone();
                    return Ok(Self { project, units, own, is_own_cpp, folder: folders.own.into() });
                }
                Err(Halt::Broken(problem)) => _ = refusal.get_or_insert(problem),
                Err(Halt::Interrupted) => return Err(setting.problem("interrupted")),
            }
        }
        let none = || {
            Problem::new(
                "there is no CMakeLists.txt with a project() in or above the folder of the suite or the source",
            )
        };
        Err(refusal.unwrap_or_else(none).at(&setting.span))
    }

    pub fn compiler(&self, is_cpp: bool) -> Vec<OsString> {
        compiler(is_cpp, self.project.compilers[usize::from(is_cpp)].as_deref())
    }

    fn is_written_by_hand(&self, file: &Path) -> bool {
        !file.starts_with(self.project.folder.path())
    }

    /// Those that the target itself lists.
    pub fn own_sources(&self) -> impl Iterator<Item = PathBuf> {
        let units = self.units.iter().filter(|it| it.is_own && super::is_unit(&it.file)).map(|it| it.file.clone());
        units.filter(|it| self.is_written_by_hand(it))
    }

    /// Those that it is made from, but for headers.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let all = self.units.iter().map(|it| it.file.clone()).chain(self.project.model.scripts.clone());
        all.filter(|it| self.is_written_by_hand(it))
    }

    pub fn include_folders(&self) -> impl Iterator<Item = PathBuf> {
        let all = self.units.iter().map(|it| &it.flags).chain([&self.own]).flat_map(|it| &it.includes);
        all.map(|it| it.0.clone()).filter(|it| it.starts_with(&self.project.root))
    }

    pub fn relocate(&mut self, moved: &dyn Fn(&Path) -> PathBuf) {
        self.folder = moved(&self.folder);
        let mut paths = Vec::from_iter(self.own.includes.iter_mut().map(|it| &mut it.0));
        for Unit { file, flags, .. } in &mut self.units {
            paths.extend(flags.includes.iter_mut().map(|it| &mut it.0).chain([file]));
        }
        for path in paths.into_iter().filter(|it| it.starts_with(&self.project.root)) {
            *path = moved(path);
        }
    }
}
