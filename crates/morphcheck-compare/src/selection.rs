//! With no function named: those that a diff touches, and the public ones that reach them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morphcheck_formula::Halt;
use morphcheck_mutant::definitions::{Kind, LOADING, Role};
use morphcheck_subject::Revision;
use morphcheck_subject::revision::{git, paths};

use crate::changes::Changes;
use crate::request::{NEW, OLD};
use crate::sources::{File, Item, Scope, Sources};

const ASIDE_FOLDERS: [&str; 13] = [
    "test",
    "tests",
    "testing",
    "doc",
    "docs",
    "example",
    "examples",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "site-packages",
    "node_modules",
];
const ASIDE_FILES: [&str; 5] = ["conftest.py", "setup.py", "noxfile.py", "__main__.py", "tests.py"];
const PROSE: [&str; 8] = ["md", "rst", "pyi", "typed", "pot", "lock", "pyc", "toml"];
const CODE: [&str; 14] = ["c", "h", "cc", "cpp", "cxx", "hpp", "hh", "pyx", "pxd", "pxi", "rs", "f", "f90", "cu"];
/// Choosing it only loads its module.
const NO_FUNCTION: &str = "__name__";
const CONSTRUCTORS: [&str; 3] = ["__init__", "__new__", "__post_init__"];

/// A function, by its name and by the file that has it in each version, from the repository's top.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chosen {
    pub files: [PathBuf; 2],
    pub is_untouched: bool,
    pub name: String,
}

/// Whether it is a test, an example or the like, below `within`.
fn is_aside(path: &Path, within: &Path) -> bool {
    let Ok(rest) = path.strip_prefix(within) else { return true };
    let name = rest.file_name().unwrap_or_default().to_string_lossy();
    let is_test = name.starts_with("test_") || name.ends_with("_test.py") || ASIDE_FILES.contains(&&*name);
    is_test
        || rest
            .parent()
            .into_iter()
            .flatten()
            .any(|it| ASIDE_FOLDERS.iter().any(|own| it == *own) || it.as_encoded_bytes().starts_with(b"."))
}

pub fn is_public(name: &str) -> bool {
    name.split('.').all(|part| !part.starts_with('_') || part.ends_with("__"))
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "py")
}

fn tops(revision: &Revision) -> [PathBuf; 2] {
    [revision.tree.clone(), revision.checkout.clone()]
}

fn changed_files(revision: &Revision, sources: &Sources, side: usize) -> Vec<Arc<File>> {
    let own = revision.changed.iter().filter(|it| is_python(it) && !is_aside(it, Path::new("")));
    own.filter_map(|it| sources.file(&tops(revision)[side].join(it), false)).collect()
}

/// The changes to all of a repository's Python.
pub fn changes<'a>(revision: &Revision, sources: &'a Sources) -> Changes<'a> {
    let scopes = tops(revision).map(|top| Scope { sources, folders: vec![top.join("src"), top], units: Vec::new() });
    let mut changes = Changes {
        scopes,
        roots: Some(tops(revision)),
        others: Default::default(),
        entries: [None, None],
        known: Default::default(),
    };
    // What is missing from its place in the other version may have moved to another.
    let is_stray = |side: usize, it: &Item| changes.counterpart(side, it).is_none_or(|other| other.kind != it.kind);
    let strays = |side| {
        Vec::from_iter(
            changed_files(revision, sources, side).iter().flat_map(File::items).filter(|it| is_stray(side, it)),
        )
    };
    changes.others = [OLD, NEW].map(strays);
    changes
}

/// Every definition of one version that differs from the other's.
pub fn changed_items(revision: &Revision, changes: &Changes, side: usize) -> Vec<Item> {
    let files = changed_files(revision, changes.scopes[side].sources, side);
    files.iter().flat_map(File::items).filter(|it| changes.differs(side, it)).collect()
}

/// The name by which it is called, if it can be.
fn callable_name(item: &Item) -> Option<&str> {
    match (&item.kind, item.name.rsplit_once('.')) {
        (Kind::Function, Some((class, name))) if CONSTRUCTORS.contains(&name) => Some(class),
        (Kind::Function | Kind::Class, _) => Some(&item.name),
        _ => None,
    }
}

/// Those that use one of these names, or one of those that do, and so on. It is quick, and errs on the side of more.
fn users(mut names: BTreeSet<String>, mut items: Vec<Item>) -> Vec<Item> {
    let mut found = Vec::new();
    loop {
        let uses = |it: &mut Item| {
            matches!(&it.kind, Kind::Import(_, _, Some(name)) if names.contains(name))
                || names.contains(it.own_name())
                || (it.kind == Kind::Value && names.contains(LOADING) && it.0.item(LOADING).is_some())
                || it.class().is_some_and(|it| names.contains(it.own_name()))
                || it
                    .tokens
                    .iter()
                    .any(|it| matches!(it.role, Role::Name | Role::Attribute) && names.contains(&it.text))
        };
        let more = Vec::from_iter(items.extract_if(.., uses));
        if more.is_empty() {
            return found;
        }
        names.extend(more.iter().flat_map(bearing_names));
        found.extend(more);
    }
}

/// A special method is reached by its class's name.
fn bearing_names(item: &Item) -> Vec<String> {
    let class = item.class().filter(|_| item.own_name().ends_with("__"));
    vec![class.as_ref().unwrap_or(item).own_name().to_owned()]
}

/// `within` is a file or a folder, from the repository's top.
pub fn select(revision: &Revision, sources: &Sources, within: &Path) -> Result<Vec<Chosen>, Halt> {
    let (changes, tops, mut chosen) = (changes(revision, sources), tops(revision), Vec::<Chosen>::new());
    let relative =
        |side: usize, item: &Item| item.0.path.strip_prefix(&tops[side]).map(PathBuf::from).unwrap_or_default();
    let mut add = |side: usize, item: &Item, is_untouched| {
        let (Some(name), own) = (callable_name(item), relative(side, item)) else { return };
        let mut files = [own.clone(), own];
        // It has moved, and is no longer offered at its old place.
        if let Some(other) = changes.counterpart(side, item).filter(|it| it.kind == item.kind) {
            files[1 - side] = relative(1 - side, &other);
            if sources
                .file(&tops[NEW].join(&files[OLD]), false)
                .is_some_and(|it| it.item(name.split('.').next().unwrap_or(name)).is_some())
            {
                files[NEW] = files[OLD].clone();
            }
        }
        if files.iter().any(|it| !is_aside(it, within)) && !chosen.iter().any(|it| it.files == files && it.name == name)
        {
            chosen.push(Chosen { files, name: name.into(), is_untouched });
        }
    };
    let changed = [OLD, NEW].map(|side| changed_items(revision, &changes, side));
    for side in [NEW, OLD] {
        let has_moved = |it: &&Item| is_public(&it.name) && side == OLD;
        changed[side]
            .iter()
            .chain(changes.others[side].iter().filter(has_moved))
            .for_each(|item| add(side, item, false));
    }
    let listing = git(&revision.checkout, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], &[])?;
    let names = BTreeSet::from_iter(changed.iter().flatten().flat_map(bearing_names));
    let files = paths(&listing)
        .chain(revision.changed.iter().map(PathBuf::as_path))
        .filter(|it| is_python(it) && !is_aside(it, Path::new("")) && !names.is_empty());
    let files = Vec::from_iter(
        BTreeSet::from_iter(files).into_iter().filter_map(|it| sources.file(&tops[NEW].join(it), false)),
    );
    for item in users(names, files.iter().flat_map(File::items).collect()) {
        let reaches = |side: usize, item: &Item| {
            // A class can reach all its members, but its constructor doesn't run them.
            let reached = changes.scopes[side].reach(item, false);
            reached.iter().any(|it| changes.differs(side, it) || changes.is_changed_constant(side, it))
        };
        let is_wanted = callable_name(&item).is_some_and(is_public) && item.kind == Kind::Function;
        if is_wanted && (reaches(NEW, &item) || changes.counterpart(NEW, &item).is_some_and(|it| reaches(OLD, &it))) {
            add(NEW, &item, true);
        }
    }
    // A changed module must still load, and offer the names that it did.
    for (side, item) in [OLD, NEW].into_iter().flat_map(|side| changed[side].iter().map(move |it| (side, it))) {
        let files = [(); 2].map(|()| relative(side, item));
        let offers = side == OLD && (item.0.path.ends_with("__init__.py") || item.0.item("__all__").is_some());
        let names = if offers { changes.scopes[OLD].exported(item) } else { Vec::new() };
        for name in names.into_iter().filter(|it| is_public(it)).chain([NO_FUNCTION.into()]) {
            if !is_aside(&files[OLD], within) && !chosen.iter().any(|it| it.files == files && it.name == name) {
                chosen.push(Chosen { files: files.clone(), name, is_untouched: true });
            }
        }
    }
    chosen.sort();
    Ok(chosen)
}

/// The changed files below `within` that aren't Python, and that code may be built from or read: from the top.
pub fn other_files(revision: &Revision, within: &Path) -> Vec<PathBuf> {
    let has_ending =
        |path: &Path, endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|it| own == *it));
    let is_in_package = |path: &Path| {
        path.ancestors()
            .skip(1)
            .take(3)
            .any(|it| it != Path::new("") && revision.checkout.join(it).join("__init__.py").is_file())
    };
    let bears = |path: &&PathBuf| {
        let is_cmake = path.ends_with("CMakeLists.txt")
            || has_ending(path, &["cmake"])
            || has_ending(&path.with_extension(""), &["h", "hpp"]);
        has_ending(path, &CODE) || is_cmake || (is_in_package(path) && !is_python(path) && !has_ending(path, &PROSE))
    };
    revision.changed.iter().filter(|it| !is_aside(it, within)).filter(bears).cloned().collect()
}
