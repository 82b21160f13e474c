//! Plain confinement, for commands that make up their calls: a view for each session, with no network and no probes.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use morphcheck_formula::{Answer, Blame, Problem, Reply};
use tempfile::TempDir;

use crate::{Confinement, Package, Subject, View};

static IS_REQUIRED: AtomicBool = AtomicBool::new(false);

/// All subjects that this process prepares from now on run confined, or not at all. It is one switch, since a
/// command reaches the user's code by many ways: a listing, a `python` input, the check of a suite that it writes.
pub fn confine_all_subjects() {
    IS_REQUIRED.store(true, Ordering::Relaxed);
}

/// How these subjects are confined, if they must be. `folder` is the suite's.
pub(crate) fn confinement(subjects: &[(String, Subject)], folder: &Path) -> Result<Option<Confinement>, Problem> {
    if !IS_REQUIRED.load(Ordering::Relaxed) {
        return Ok(None);
    }
    let files = BTreeSet::from_iter(subjects.iter().filter_map(|(_, subject)| subject.python()?.file()));
    let top = |file| {
        let Package { root, parts } = Package::of(file);
        PathBuf::from_iter([root].into_iter().chain(parts.first().map(PathBuf::from)))
    };
    let own = folder.canonicalize().unwrap_or(folder.into());
    let revisions = subjects.iter().filter_map(|(_, subject)| Some(subject.revision()?.tree.clone()));
    let others = BTreeSet::from_iter(files.into_iter().map(top).chain(revisions));
    let mut confinement = Confinement::new([own].into_iter().chain(others).collect());
    confinement.is_offline = true;
    if confinement.guards_files() {
        return Ok(Some(confinement));
    }
    let problem = Problem::new("this system can't confine made-up calls, so none was made")
        .help("it takes Landlock (Linux 5.13), or overlay mounts as root or in a user namespace");
    Err(Problem { blame: Blame::System, ..problem })
}

pub(crate) struct Enclosure {
    pub view: View,
    /// Holds the files of a command's call. The view can write to it.
    pub shared: TempDir,
}

impl Enclosure {
    pub fn open(confinement: &Confinement) -> io::Result<Self> {
        let shared = tempfile::Builder::new().prefix("morphcheck-").tempdir()?;
        Ok(Self { view: confinement.view(&[shared.path()], &[])?, shared })
    }

    pub fn is_written(&self) -> bool {
        !self.view.written().is_empty()
    }

    /// Each copy has a path of its own, by which one failure would look like many.
    pub fn restore_paths(&self, replies: &mut [Reply]) {
        for reply in replies {
            if let Answer::Failed(fault) = &mut reply.answer {
                for text in [&mut fault.site, &mut fault.message, &mut fault.traceback] {
                    *text = self.view.with_real_paths(text);
                }
            }
        }
    }
}
