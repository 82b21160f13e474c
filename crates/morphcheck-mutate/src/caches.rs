//! Finding the caches that earlier runs of the subject have filled, which would answer in a mutant's place.
//!
//! A cache is known by trial: when it is hidden, the subject gives the same answers, and makes some of it again.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use morphcheck_formula::{Blame, Halt};
use morphcheck_subject::{Making, cache_folder};

use crate::build::MutantBuild;
use crate::recording::{Recorder, Recording, are_alike};
use crate::side_effects::SideEffects;
use morphcheck_run::store::files::is_installed;
use morphcheck_run::store::identity::is_source;

const MOST_TRIALS: usize = 16;
const TRIED_CASES: u64 = 16;
/// A subject that takes this long to fail without a folder is probably trying to download it.
const SLOW_FAILURE: Duration = Duration::from_secs(10);
const SYSTEM_FOLDERS: [&str; 5] = ["/dev", "/etc", "/proc", "/sys", "/usr"];

/// Those that may hold a cache, but are never one themselves.
fn bases(build: &MutantBuild) -> BTreeSet<PathBuf> {
    let usual = [std::env::temp_dir(), "/var/tmp".into()].into_iter().chain(std::env::home_dir()).chain(cache_folder());
    let beside = build.targets.files.iter().filter_map(|it| it.path.parent().map(PathBuf::from));
    usual.filter_map(|it| it.canonicalize().ok()).chain(beside).chain([build.suite.file.folder.clone()]).collect()
}

/// Only Python functions say what they read. For the others, these are the files whose names are in their text.
fn mentioned(build: &MutantBuild, bases: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let others = build.targets.files.iter().filter(|it| it.making != Making::Imported || build.side_effects.spawns);
    let mut texts = Vec::from_iter(others.map(|it| &it.source.text));
    if !texts.is_empty() {
        texts.push(&build.suite.file.text);
    }
    let words = BTreeSet::from_iter(texts.iter().flat_map(|text| text.split(['"', '\'', '/', '=', '%', '{'])));
    let entries = bases.iter().flat_map(|it| it.read_dir()).flatten().flatten();
    let is_named = |name: &str| {
        // A name may be put together, as in "square-%d".
        let is_stem = |word: &&str| word.len() > 4 && word.ends_with(['-', '_', '.']) && name.starts_with(word);
        words.contains(name) || words.range(..name).next_back().is_some_and(is_stem)
    };
    let named = entries.filter(|it| it.file_name().to_str().is_some_and(is_named)).map(|it| it.path());
    let own = BTreeSet::from_iter(build.suite.files());
    named.filter(|it| !is_source(it) && !own.iter().any(|file| file.starts_with(it))).collect()
}

/// What the subject made again of `hidden`, if it answers as before without them.
fn made_again(
    build: &mut MutantBuild,
    relations: &[usize],
    baseline: &Recording,
    hidden: &[PathBuf],
) -> Result<Option<BTreeSet<PathBuf>>, Halt> {
    // Offline, so that a download doesn't pass for a cache. Some programs need the network to reach us.
    (build.confinement.hidden, build.confinement.is_offline) =
        (hidden.into(), !build.suite.subjects.iter().any(|it| it.needs_network()));
    let attempt = || {
        let mut session = build.session(true)?;
        let mut recorder = Recorder::begin(build.suite, relations.into(), &mut session)?;
        recorder.add_own(0..TRIED_CASES)?;
        let (mut is_same, recording) = (recorder.relations.len() == relations.len(), recorder.recording);
        for it in &recording.known {
            if let Some(before) = baseline.find(&it.call).map(|at| &baseline.known[at]).filter(|it| !it.is_flaky) {
                is_same = is_same && are_alike(build.suite, &it.call, [&before.reply, &it.reply], &mut session)?;
            }
        }
        Ok(is_same.then(|| SideEffects::of(&session, build.targets, build.home.as_ref()).written))
    };
    let written = match attempt() {
        Err(Halt::Broken(problem)) if problem.blame == Blame::User => Ok(None),
        other => other,
    };
    (build.confinement.hidden, build.confinement.is_offline) = Default::default();
    written
}

/// `build.side_effects` and `baseline` are those of the subject with nothing hidden.
pub fn find(build: &mut MutantBuild, relations: &[usize], baseline: &Recording) -> Result<Vec<PathBuf>, Halt> {
    let bases = bases(build);
    let is_users = |path: &&PathBuf| {
        let is_foreign = is_installed(path) || SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it));
        let is_near = |base: &PathBuf| path.starts_with(base) && is_installed(base) == is_installed(path);
        let is_bytecode = path.extension().is_some_and(|it| it == "pyc");
        (!is_foreign || bases.iter().any(is_near))
            && !is_bytecode
            && build.targets.files.iter().all(|it| it.path != **path)
    };
    let mentioned = mentioned(build, &bases);
    let clues =
        build.side_effects.read.iter().filter(|it| it.exists()).chain(&build.side_effects.written).chain(&mentioned);
    let clues = Vec::from_iter(clues.filter(is_users).cloned());
    // Of each clue, the highest folder that is at most `above` and could be a cache.
    let suspects = |above: &Path| {
        let is_possible = |it: &&Path| {
            it.iter().count() > above.iter().count().max(2)
                && it.starts_with(above)
                && !bases.iter().any(|base| base.starts_with(it))
        };
        let highest = clues.iter().filter_map(|clue| clue.ancestors().take_while(is_possible).last());
        let existing = BTreeSet::from_iter(highest.filter(|it| it.exists()).map(PathBuf::from));
        let (folders, files): (Vec<_>, Vec<_>) = existing.into_iter().partition(|it| it.is_dir());
        // Files are tried together at first, since a cache may have one for each call.
        Vec::from_iter([files].into_iter().filter(|it| !it.is_empty()).chain(folders.into_iter().map(|it| vec![it])))
    };
    let (mut waiting, mut caches) = (VecDeque::from(suspects("/".as_ref())), Vec::new());
    for _ in 0..MOST_TRIALS {
        let (Some(group), began) = (waiting.pop_front(), Instant::now()) else { break };
        let written = made_again(build, relations, baseline, &[&caches[..], &group].concat())?;
        let is_remade = |path: &PathBuf| path.exists() && group.iter().any(|it| path.starts_with(it));
        match (written, &group[..]) {
            (Some(written), _) if written.iter().any(is_remade) => {
                // The files that this trial didn't come to are known by their likeness to those that it did.
                let kinds = BTreeSet::from_iter(written.iter().map(|it| kind_of(it)));
                caches.extend(group.iter().filter(|it| !it.is_dir() && kinds.contains(&kind_of(it))).cloned());
                caches.extend(group.iter().filter(|it| it.is_dir()).filter_map(|it| written_part(it, &written)));
            }
            (Some(_), _) => {}
            (None, _) if began.elapsed() > SLOW_FAILURE => {}
            (None, [only]) => waiting.extend(suspects(only)),
            (None, _) => waiting.extend(split(group)),
        }
    }
    Ok(caches)
}

/// The least within `folder` that holds all the files that were written there. The rest may be data that other cases need.
fn written_part(folder: &Path, written: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let is_file = |path: &&PathBuf| !path.is_dir() && path.starts_with(folder);
    let files = Vec::from_iter(written.iter().filter(is_file));
    let common =
        files.first()?.ancestors().find(|above| files.iter().all(|it| it.starts_with(above)) && above.exists());
    common.map(PathBuf::from)
}

fn kind_of(file: &Path) -> (Option<&Path>, Option<&std::ffi::OsStr>) {
    (file.parent(), file.extension().filter(|it| !it.as_encoded_bytes().iter().all(u8::is_ascii_digit)))
}

/// By kind, or if they are all of one, in halves.
fn split(mut files: Vec<PathBuf>) -> Vec<Vec<PathBuf>> {
    files.sort_by(|a, b| kind_of(a).cmp(&kind_of(b)));
    let kinds = Vec::from_iter(files.chunk_by(|a, b| kind_of(a) == kind_of(b)).map(Vec::from));
    if kinds.len() > 1 { kinds } else { files.chunks(files.len().div_ceil(2)).map(Vec::from).collect() }
}
