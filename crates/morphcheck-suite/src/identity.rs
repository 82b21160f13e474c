//! What a run's results depend on, so that those of two different runs are never mixed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use morphcheck_formula::setting::{Content, Setting};
use morphcheck_subject::{Making, Subjects};
use sha2::{Digest, Sha256};

use crate::Suite;

/// What a subject may import or include without the suite naming it.
const SOURCE_ENDINGS: [&str; 16] =
    ["py", "pyx", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "rs", "js", "mjs", "ts", "go", "java", "sh"];
/// A suite may lie in a home folder.
const MOST_ENTRIES: usize = 20_000;

/// Digests, each under words for what it is of.
pub type Identity = BTreeMap<String, String>;

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:.16x}", Sha256::digest(bytes))
}

/// Those that both have, and that differ.
pub fn changes(one: &Identity, other: &Identity) -> Option<String> {
    let differing = one.iter().filter(|(part, own)| other.get(*part).is_some_and(|it| it != *own));
    Some(Vec::from_iter(differing.map(|it| it.0.as_str())).join(" and ")).filter(|it| !it.is_empty())
}

/// The options that decide which cases run and how they are judged.
pub fn flags(suite: &Suite) -> String {
    let crate::Options { cases, budget, fail_fast, simulator, only, .. } = &suite.options;
    format!("{:?}", (suite.seed(), cases, budget.is_some(), fail_fast, simulator.map(|it| it.name), only))
}

/// All that can be said without the subjects.
pub fn of_suite(suite: &Suite) -> Identity {
    Identity::from([
        ("morphcheck's version".into(), env!("CARGO_PKG_VERSION").into()),
        ("the suite".into(), digest(&suite.file.text)),
        ("the flags".into(), digest(flags(suite))),
    ])
}

fn sources_under(folder: &Path, depth: Option<usize>) -> impl Iterator<Item = PathBuf> + use<> {
    let is_made = |path: &Path| {
        ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"].iter().any(|mark| path.join(mark).exists())
            || path.ends_with("node_modules")
            || (path.ends_with("target") && path.with_file_name("Cargo.toml").exists())
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    // What git ignores may still be imported, and one user's own rules must not change the result.
    walk.standard_filters(false).hidden(true).max_depth(depth).sort_by_file_name(Ord::cmp);
    walk.filter_entry(move |it| {
        it.depth() == 0 || !(it.file_type().is_some_and(|kind| kind.is_dir()) && is_made(it.path()))
    });
    let paths = walk.build().take(MOST_ENTRIES).flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| path.extension().is_some_and(|own| SOURCE_ENDINGS.iter().any(|it| own == *it)))
}

fn sources(suite: &Suite, subjects: &Subjects) -> BTreeSet<PathBuf> {
    let mut named = BTreeSet::new();
    for (callee, subject) in suite.subjects.iter().enumerate() {
        named.extend(
            subject.files(&suite.file.folder).into_iter().chain(subjects.python_file(callee).map(PathBuf::from)),
        );
    }
    let elsewhere =
        BTreeSet::from_iter(named.iter().filter(|it| !it.starts_with(&suite.file.folder)).filter_map(|it| it.parent()));
    let neighbours = Vec::from_iter(elsewhere.into_iter().flat_map(|it| sources_under(it, Some(1))));
    named.extend(sources_under(&suite.file.folder, None).chain(neighbours));
    named
}

fn input_files(setting: &Setting, folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for pattern in setting.get("files").and_then(|it| it.one_or_more().ok()).unwrap_or_default() {
        found.extend(morphcheck_formula::paths::matching(pattern, folder).unwrap_or_default());
    }
    match &setting.content {
        Content::Table(entries) => entries.iter().for_each(|it| input_files(&it.value, folder, found)),
        Content::List(items) => items.iter().for_each(|it| input_files(it, folder, found)),
        _ => {}
    }
}

/// Of their names and contents, wherever they lie. One that was written after `since` makes it match no other.
fn contents(files: &BTreeSet<PathBuf>, since: Option<SystemTime>) -> String {
    let mut buffer = vec![0; 1 << 16];
    let mut one = |path: &PathBuf| {
        let mut hasher = Sha256::new_with_prefix(path.file_name().unwrap_or_default().as_encoded_bytes());
        if let Some(mut file) = Some(path).filter(|it| it.is_file()).and_then(|it| std::fs::File::open(it).ok()) {
            while let Ok(count @ 1..) = file.read(&mut buffer) {
                hasher.update(&buffer[..count]);
            }
            let written = file.metadata().and_then(|it| it.modified()).ok();
            if since.zip(written).is_some_and(|(since, written)| written > since && written <= SystemTime::now()) {
                hasher.update("changed during the run");
            }
        }
        hasher.finalize()
    };
    digest(Vec::from_iter(BTreeSet::from_iter(files.iter().map(&mut one))).concat())
}

/// A session has loaded the subjects, at about `began`.
pub fn of_run(suite: &Suite, subjects: &Subjects, began: SystemTime) -> Identity {
    let mut inputs = BTreeSet::new();
    if let Some(table) = Setting::parse(&suite.file.text).ok().as_ref().and_then(|root| root.get("inputs")) {
        input_files(table, &suite.file.folder, &mut inputs);
    }
    // A build may write sources of its own.
    let since = Some(began).filter(|_| suite.subjects.iter().all(|it| it.making() != Making::Built));
    let mut identity = of_suite(suite);
    identity.insert("the subject's sources".into(), contents(&sources(suite, subjects), since));
    identity.insert("the input files".into(), contents(&inputs, since));
    identity
}
