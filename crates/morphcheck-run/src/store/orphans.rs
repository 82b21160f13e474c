//! Saved failures whose suite has been renamed or moved. They go on running, in any suite that they fit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::Problem;

use super::files::shown;
use super::saved::{self, Saved, entries, owner};
use morphcheck_suite::Suite;

fn is_orphan(folder: &Path) -> bool {
    folder.extension().is_some_and(|it| it == "failures") && folder.is_dir() && owner(folder).is_none()
}

/// Those under the folders among `targets`, which stand for the current folder if there are none.
pub fn find_orphans(targets: &[PathBuf]) -> Vec<PathBuf> {
    let here = [PathBuf::from(".")];
    let folders = if targets.is_empty() { &here } else { targets }.iter().filter_map(|it| it.canonicalize().ok());
    let below = folders.flat_map(|it| ignore::WalkBuilder::new(it).require_git(false).build().flatten());
    below.map(ignore::DirEntry::into_path).filter(|it| is_orphan(it)).collect()
}

fn fits(suite: &Suite, saved: &Saved) -> bool {
    let admits = |it: usize| saved.case(suite, it).is_some_and(|case| suite.group_of(it).cases.admits(&case));
    match suite.network {
        // Only running a trace tells whether it fits.
        Some(_) => saved.relation(suite).is_some(),
        None => (0..suite.relations.len()).any(admits),
    }
}

type Found = Vec<(PathBuf, Saved)>;

/// The suite's own, then the orphans that fit it; and a note for each folder of orphans.
pub fn saved_failures(suite: &Suite) -> Result<(Found, Vec<String>), Problem> {
    let own = saved::folder(&suite.file);
    let (mut found, mut notes) = (Saved::read_all(&own)?, Vec::new());
    if suite.file.path.is_none() {
        found.retain(|(_, saved)| saved.concerns(suite));
        return Ok((found, notes));
    }
    let here = std::env::current_dir().unwrap_or_default();
    let repository = morphcheck_subject::checkout_around(&suite.file.folder);
    let is_near = |it: &Path| {
        it == suite.file.folder || it.starts_with(&here) || repository.is_some_and(|top| it.starts_with(top))
    };
    let near = suite.file.folder.ancestors().filter(|it| is_near(it)).flat_map(entries);
    // A suite that was moved to the next folder has kept its name.
    let near = near.flat_map(|it| [it.join(own.file_name().unwrap_or_default()), it]).filter(|it| is_orphan(it));
    for folder in BTreeSet::from_iter(near.chain(suite.options.orphans.iter().cloned())) {
        let mut orphans = Saved::read_all(&folder).unwrap_or_default();
        orphans.retain(|it| it.1.needs_a_suite());
        let count = orphans.len();
        orphans.retain(|it| fits(suite, &it.1));
        if count > 0 {
            notes.push(format!(
                "{} belongs to no suite; its saved failures were run where they fit this one ({} of {count}).\n\
                 If they are this suite's, move them to {}",
                shown(&folder),
                orphans.len(),
                shown(&own)
            ));
        }
        found.extend(orphans);
    }
    Ok((found, notes))
}
