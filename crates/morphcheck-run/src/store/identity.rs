//! What a run's results depend on, so that those of two different runs are never mixed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use morphcheck_subject::{Making, Subjects};
use morphcheck_value::{Value, json};
use sha2::{Digest, Sha256};

use morphcheck_suite::Suite;

/// What a subject may import or include without the suite naming it.
const SOURCE_ENDINGS: &[&str] = &[
    "py", "pyx", "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "ipp", "tpp", "rs", "js", "mjs", "ts", "go",
    "java", "sh",
];
const RECIPES: &[&str] = &["Makefile", "CMakeLists.txt", "meson.build", "Cargo.toml"];
/// How far below a folder outside the suite's its sources are looked for.
pub const DEPTH_ELSEWHERE: usize = 3;
/// A suite may lie in a home folder.
const MOST_ENTRIES: usize = 20_000;

const WORK: &str = "the relations or cases that morphcheck makes of the suite";
/// Small ones, and full-sized ones.
const TELLING_CASES: [u64; 4] = [1, 9, 70, 71];

/// Digests, each under words for what it is of.
pub type Identity = BTreeMap<String, String>;

pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:.16x}", Sha256::digest(bytes))
}

/// The same of a file's contents, which are never held whole.
pub fn file_digest(path: &Path) -> std::io::Result<String> {
    let mut hash = Sha256::new();
    std::io::copy(&mut std::fs::File::open(path)?, &mut hash)?;
    Ok(format!("{:.16x}", hash.finalize()))
}

/// Those that both have, and that differ.
pub fn changes(one: &Identity, other: &Identity) -> Option<String> {
    let differing = one.iter().filter(|(part, own)| other.get(*part).is_some_and(|it| it != *own));
    let mut parts = Vec::from_iter(differing.map(|it| it.0.as_str()));
    // It follows from the others, unless morphcheck itself has changed.
    if parts.len() > 1 {
        parts.retain(|it| *it != WORK);
    }
    (!parts.is_empty()).then(|| parts.join(" and "))
}

fn feed(value: &Value, hasher: &mut Sha256) {
    match value {
        Value::Array(array) => hasher.update([format!("{:?}", array.shape()).as_bytes(), array.bytes()].concat()),
        _ if value.parts().next().is_some() => value.parts().for_each(|part| feed(part, hasher)),
        _ => hasher.update(json::encode(value).to_string()),
    }
}

/// Stands in for a version, so that a later morphcheck goes on with any run that it would have begun in the same way.
fn work(suite: &Suite) -> String {
    let mut hasher = Sha256::new();
    suite.relations.iter().for_each(|it| hasher.update(format!("{}\n{}\n", it.name, it.text)));
    for group in &suite.groups {
        hasher.update(group.plan.count.to_le_bytes());
        let cases = TELLING_CASES.iter().filter(|&&it| it < group.plan.count).flat_map(|&it| group.case(it));
        cases.flatten().for_each(|value| feed(&value, &mut hasher));
    }
    format!("{:.16x}", hasher.finalize())
}

/// The options that decide which cases run and how they are judged.
pub fn flags(suite: &Suite) -> String {
    let morphcheck_suite::Options { cases, budget, fail_fast, simulator, only, guided, .. } = &suite.options;
    let flags = (suite.seed(), cases, budget.is_some(), fail_fast, simulator.map(|it| it.name), only);
    format!("{flags:?}{}", if *guided == Some(true) { " guided" } else { "" })
}

/// All that can be said without the subjects.
pub fn of_suite(suite: &Suite) -> Identity {
    Identity::from([
        (WORK.into(), work(suite)),
        ("the suite".into(), digest(&suite.file.text)),
        ("the flags".into(), digest(flags(suite))),
    ])
}

fn is_installed(path: &Path) -> bool {
    super::files::is_installed(path) || path.join("os.py").exists()
}

pub fn sources_under(folder: &Path, depth: Option<usize>) -> impl Iterator<Item = PathBuf> + use<> {
    let depth = if is_installed(folder) { Some(1) } else { depth };
    let is_made = |path: &Path| {
        ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"].iter().any(|mark| path.join(mark).exists())
            || path.ends_with("node_modules")
            || is_installed(path)
            || (path.ends_with("target") && path.with_file_name("Cargo.toml").exists())
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    // What git ignores may still be imported, and one user's own rules must not change the result.
    walk.standard_filters(false).hidden(true).follow_links(true).max_depth(depth).sort_by_file_name(Ord::cmp);
    walk.filter_entry(move |it| {
        it.depth() == 0 || !(it.file_type().is_some_and(|kind| kind.is_dir()) && is_made(it.path()))
    });
    let paths = walk.build().take(MOST_ENTRIES).flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| is_source(path))
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| SOURCE_ENDINGS.iter().any(|it| own.eq_ignore_ascii_case(it)))
        || RECIPES.iter().any(|it| path.ends_with(it))
}

fn sources(suite: &Suite, subjects: &Subjects) -> BTreeSet<PathBuf> {
    let (home, mut named) = (&suite.file.folder, BTreeSet::new());
    for (callee, subject) in suite.subjects.iter().enumerate() {
        named.extend(subject.files(home).into_iter().chain(subjects.python_file(callee).map(PathBuf::from)));
    }
    let folders = named.iter().filter_map(|it| it.parent().map(PathBuf::from));
    let places = folders.chain(suite.subjects.iter().flat_map(|it| it.mentions(home)));
    let elsewhere =
        BTreeSet::from_iter(places.filter_map(|it| it.canonicalize().ok()).filter(|it| !it.starts_with(home)));
    named.extend(elsewhere.iter().flat_map(|it| sources_under(it, Some(DEPTH_ELSEWHERE))));
    named.extend(sources_under(home, None));
    named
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
    // A build may write sources of its own.
    let since = Some(began).filter(|_| suite.subjects.iter().all(|it| it.making() != Making::Built));
    let mut identity = of_suite(suite);
    identity.insert("the subject's sources".into(), contents(&sources(suite, subjects), since));
    identity.insert("the input files".into(), contents(&suite.input_files(), since));
    identity
}
