//! The files that a run's subjects really loaded, as they were then. A journal is good only while they stay so.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use morphcheck_subject::{Loaded, Making, Subjects};
use serde::{Deserialize, Serialize};

use super::code::Code;
use super::files::{is_installed, shown};
use super::identity::{DEPTH_ELSEWHERE, digest, file_digest, is_source, sources_under};
use morphcheck_suite::Suite;

/// Larger files, and installed ones, go by their size and time.
const MOST_READ_BYTES: u64 = 32 << 20;
/// Where interpreters look for modules.
const SEARCH_PATHS: [&str; 7] =
    ["PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH", "R_LIBS", "JULIA_LOAD_PATH"];
const NOT_FILES: [&str; 2] = ["/proc", "/sys"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Footprint {
    /// By path, which is relative for a file in the suite's folder.
    files: BTreeMap<String, String>,
    /// Modules that were sought, and not there.
    #[serde(default)]
    missing: BTreeSet<String>,
    /// Of what is in each folder that a subject listed, or that holds the packages of a program.
    #[serde(default)]
    folders: BTreeMap<String, String>,
    /// By each of the user's sources, the files that it names. Compiled code may open those unseen.
    #[serde(skip)]
    named: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// Of what morphcheck compiled, which stands for every header and static library.
    compiled: Vec<u64>,
    /// Some program may have loaded more than we can see.
    pub is_partial: bool,
}

fn stamp(path: &Path, own: &Metadata) -> String {
    let is_packaged = is_installed(path) || path.starts_with("/usr") || own.len() > MOST_READ_BYTES;
    let contents = (!is_packaged).then(|| file_digest(path).ok()).flatten();
    contents.unwrap_or_else(|| format!("{} {}.{}", own.len(), own.mtime(), own.mtime_nsec()))
}

/// Whether it outlasts the run.
fn is_lasting(real: &Path) -> bool {
    let is_scratch = |above: &Path| {
        let name = above.file_name().and_then(|it| it.to_str()?.strip_prefix("morphcheck-"));
        name.is_some_and(|it| it.len() == 6) && above.parent() == std::env::temp_dir().canonicalize().ok().as_deref()
    };
    !real.ancestors().any(is_scratch) && !NOT_FILES.iter().any(|it| real.starts_with(it))
}

/// Its real path and its metadata, if it is such a file.
fn lasting(path: &Path) -> Option<(PathBuf, Metadata)> {
    let own = path.metadata().ok().filter(Metadata::is_file)?;
    Some((path.canonicalize().ok().filter(|it| is_lasting(it))?, own))
}

fn key(path: &Path, suite: &Suite) -> String {
    path.strip_prefix(&suite.file.folder).unwrap_or(path).to_string_lossy().into()
}

fn on_search_paths(suite: &Suite) -> Vec<PathBuf> {
    let lists = SEARCH_PATHS.iter().filter_map(std::env::var_os);
    let folders = lists.flat_map(|it| Vec::from_iter(std::env::split_paths(&it)));
    folders.flat_map(|it| sources_under(&suite.file.folder.join(it), Some(DEPTH_ELSEWHERE))).collect()
}

/// Where a program that we can't see into finds installed packages.
fn package_folders(suite: &Suite, code: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let of_node = suite.file.folder.ancestors().map(|it| it.join("node_modules"));
    let environments = code.iter().filter_map(|it| it.parent()?.parent()).filter(|it| it.join("pyvenv.cfg").exists());
    of_node.chain(environments.map(|it| it.join("lib"))).filter(|it| it.is_dir()).collect()
}

/// Of the names, sizes and times of its sources: in the whole tree if it holds installed packages. A folder with none
/// was listed for its data, unless it is the suite's or above that, where reports go.
fn folder_stamp(folder: &Path, suite: &Suite) -> String {
    let holds_packages = folder.ends_with("node_modules") || folder.with_file_name("pyvenv.cfg").exists();
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).max_depth((!holds_packages).then_some(1)).sort_by_file_name(Ord::cmp);
    let entries = Vec::from_iter(walk.build().flatten());
    let is_data = !suite.file.folder.starts_with(folder) && !entries.iter().any(|it| is_source(it.path()));
    let line = |entry: &ignore::DirEntry| {
        let own = Some(entry.path()).filter(|it| is_source(it) || (is_data && *it != folder))?.metadata().ok()?;
        Some(format!("{:?} {} {}.{}\n", entry.file_name(), own.len(), own.mtime(), own.mtime_nsec()))
    };
    digest(String::from_iter(entries.iter().filter_map(line)))
}

/// What stands in quotes in a source and looks like a file's name, from its own folder and from the suite's.
/// Python's standard library names none.
fn named_in(source: &Path, suite: &Suite) -> Vec<PathBuf> {
    if source.ancestors().any(|it| it.join("os.py").exists()) {
        return Vec::new();
    }
    let is_name = |word: &&str| {
        let ending = word.rsplit_once('.').map_or("", |it| it.1);
        !ending.is_empty() && ending.chars().all(char::is_alphanumeric) && !word.contains(['\n', '(', '{', '%'])
    };
    let text = std::fs::read_to_string(source).unwrap_or_default();
    let folders = BTreeSet::from_iter(source.parent().into_iter().chain([&*suite.file.folder]));
    text.split(['"', '\'']).filter(is_name).flat_map(|name| folders.iter().map(move |it| it.join(name))).collect()
}

impl Footprint {
    /// Adds what has been loaded since. A file that was changed after `began` will match nothing.
    pub fn extend(&mut self, suite: &Suite, subjects: &Subjects, began: SystemTime) {
        let Loaded { mut code, read, written, missing, mut listed, spawns, overflows } = subjects.loaded();
        if !self.is_partial && (spawns || overflows || suite.subjects.iter().any(|it| it.is_program())) {
            listed.extend(package_folders(suite, &code));
            code.extend(on_search_paths(suite));
            self.is_partial = true;
        }
        self.missing.extend(missing.iter().filter(|it| !it.exists()).map(|it| key(it, suite)));
        for folder in listed.iter().filter(|it| is_lasting(it) && it.is_dir()) {
            if written.iter().any(|it| it.starts_with(folder)) && !code.iter().any(|it| it.starts_with(folder)) {
                self.folders.remove(&key(folder, suite));
            } else {
                self.folders.entry(key(folder, suite)).or_insert_with(|| folder_stamp(folder, suite));
            }
        }
        if self.compiled.is_empty() {
            self.compiled = Code::of(subjects, None, began).digests();
        }
        let is_late = |time: std::io::Result<SystemTime>| time.is_ok_and(|it| it > began && it <= SystemTime::now());
        let is_built = suite.subjects.iter().any(|it| it.making() == Making::Built);
        let stated = Vec::from_iter(suite.subjects.iter().flat_map(|it| it.files(&suite.file.folder)));
        for source in code.iter().chain(&stated).filter(|it| is_source(it) && !is_installed(it)) {
            let named = self.named.entry(source.clone()).or_insert_with(|| named_in(source, suite));
            for path in named.iter().filter(|it| !code.contains(*it) && !read.contains(*it) && !is_source(it)) {
                let name = key(path, suite);
                self.missing.remove(&name);
                match lasting(path) {
                    // The subject writes it.
                    Some((_, own)) if is_late(own.modified()) => _ = self.files.remove(&name),
                    Some((real, own)) => _ = self.files.entry(name).or_insert_with(|| stamp(&real, &own)),
                    None if !path.exists() => _ = self.missing.insert(name),
                    None => {}
                }
            }
        }
        for path in code.union(&read) {
            // A link may come to lead elsewhere, so the name that was used is kept.
            let name = key(path, suite);
            if written.contains(path) {
                self.files.remove(&name);
            } else if !self.files.contains_key(&name)
                && let Some((real, own)) = lasting(path)
            {
                let stamp = match is_late(own.modified()) && !is_built {
                    // The subject's own cache, or its temporary file.
                    true if !is_source(path) && !code.contains(path) && is_late(own.created()) => continue,
                    true => "changed during the run".into(),
                    false => stamp(&real, &own),
                };
                self.files.insert(name, stamp);
            }
        }
    }

    /// Words for something that is otherwise now, when `subjects` have been loaded again.
    pub fn change(&self, suite: &Suite, subjects: &Subjects) -> Option<String> {
        let now = |path: &Path| lasting(path).map(|(real, own)| stamp(&real, &own));
        let old = self.files.iter().map(|(name, stamp)| (suite.file.folder.join(name), stamp));
        let changed = old.filter(|(path, stamp)| now(path).as_ref() != Some(stamp)).map(|it| it.0).next();
        let Loaded { mut code, written, .. } = subjects.loaded();
        code.extend(self.is_partial.then(|| on_search_paths(suite)).into_iter().flatten());
        let is_new = |path: &PathBuf| {
            let is_known = |name: &Path| self.files.contains_key(&key(name, suite));
            !is_known(path) && !written.contains(path) && lasting(path).is_some_and(|(real, _)| !is_known(&real))
        };
        let whole = |name: &String| suite.file.folder.join(name);
        let file = changed
            .or_else(|| code.into_iter().find(is_new))
            .or_else(|| self.missing.iter().map(whole).find(|it| it.exists()))
            .or_else(|| {
                self.folders.iter().find(|it| folder_stamp(&whole(it.0), suite) != *it.1).map(|it| whole(it.0))
            });
        let is_rebuilt = self.compiled != Code::of(subjects, None, SystemTime::now()).digests();
        file.map(|it| format!("what the subject loads ({})", shown(&it)))
            .or(is_rebuilt.then(|| "the compiled code".into()))
    }
}
