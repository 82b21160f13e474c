//! A view for systems without overlays: a copy of the project, with a home and a temporary folder of its own.
//!
//! What isn't copied is linked to. Landlock, if the kernel has it, refuses every write outside the view.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, path_beneath_rules};

use super::{Confinement, Edit, cache_folder, inside, overlay, seal};

pub const TREE: &str = "tree";
/// Tells the Python harness what stands before the real path of each file.
const TREE_VARIABLE: &str = "MORPHCHECK_TREE";

/// How much may be copied.
#[derive(Clone, Copy)]
struct Allowance {
    entries: usize,
    bytes: u64,
}

/// Landlock guards what is only linked to, so the copy can be small.
const GUARDED: Allowance = Allowance { entries: 2000, bytes: 32 << 20 };
const UNGUARDED: Allowance = Allowance { entries: usize::MAX, bytes: 4 << 30 };

impl Allowance {
    fn take(&mut self, bytes: u64) -> bool {
        let left = self.entries.checked_sub(1).zip(self.bytes.checked_sub(bytes));
        left.map(|(entries, bytes)| *self = Self { entries, bytes }).is_some()
    }

    fn covers(&mut self, path: &Path) -> bool {
        let Ok(own) = path.symlink_metadata() else { return true };
        self.take(own.len()) && (!own.is_dir() || entries(path).iter().all(|it| self.covers(it)))
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

#[derive(Clone)]
pub struct Copier {
    pub has_landlock: bool,
    /// What stays of the user's cache folder, since it is too large to be made anew for each mutant, as a model is.
    large_caches: Vec<PathBuf>,
}

pub struct Tree {
    place: PathBuf,
    /// The real folders that were copied.
    roots: Vec<PathBuf>,
}

/// Installed packages and the like, which subjects only read.
fn is_foreign(folder: &Path) -> bool {
    [".git", "node_modules", "site-packages", "dist-packages"].iter().any(|name| folder.iter().any(|it| it == *name))
        || folder.ends_with(".morphcheck/recordings")
        || ["pyvenv.cfg", "conda-meta", ".rustc_info.json"].iter().any(|mark| folder.join(mark).exists())
        || overlay::SYSTEM_FOLDERS.iter().any(|name| folder == Path::new("/").join(name))
}

impl Copier {
    pub fn new() -> Self {
        let has_landlock = seal::landlock_has(AccessFs::WriteFile);
        let caches = cache_folder().filter(|_| has_landlock).map(|it| entries(&it)).unwrap_or_default();
        Self { has_landlock, large_caches: caches.into_iter().filter(|it| !{ GUARDED }.covers(it)).collect() }
    }

    /// `place` is an empty folder.
    pub fn copy(&self, confinement: &Confinement, place: &Path, edits: &[Edit]) -> io::Result<Tree> {
        let own = Vec::from_iter(confinement.folders.iter().enumerate().filter(|it| it.0 == 0 || !is_foreign(it.1)));
        let tree = Tree { place: place.into(), roots: own.into_iter().map(|it| it.1.clone()).collect() };
        self.copy_roots(&tree, &confinement.hidden)?;
        for (path, bytes) in edits {
            let copy = inside(&tree.root(), path);
            if copy.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder)) {
                // A new file, so that nothing is ever written through a link.
                fs::remove_file(&copy).and_then(|()| fs::write(&copy, bytes))?;
                fs::set_permissions(&copy, path.metadata()?.permissions())?;
            }
        }
        let (home, cache) = (place.join("home"), place.join("home/.cache"));
        fs::create_dir(place.join("tmp")).and_then(|()| fs::create_dir_all(&cache))?;
        let in_home = std::env::home_dir().map(|it| entries(&it)).unwrap_or_default();
        let links = in_home.iter().map(|it| (it, &home)).chain(self.large_caches.iter().map(|it| (it, &cache)));
        for (real, folder) in links.filter(|it| !it.0.ends_with(".cache") && !confinement.hidden.contains(it.0)) {
            let target = Some(inside(&tree.root(), real)).filter(|it| it.is_dir()).unwrap_or(real.clone());
            symlink(target, folder.join(real.file_name().unwrap_or_default()))?;
        }
        Ok(tree)
    }

    /// Level by level, so that what is nearest is copied before the allowance ends. Links are followed.
    fn copy_roots(&self, tree: &Tree, hidden: &[PathBuf]) -> io::Result<()> {
        let (root, mut left) = (tree.root(), if self.has_landlock { GUARDED } else { UNGUARDED });
        let ways = BTreeSet::from_iter(tree.roots.iter().flat_map(|it| it.ancestors()));
        ways.iter().try_for_each(|way| fs::create_dir_all(inside(&root, way)))?;
        // By real path, with its name in the copy.
        let mut copied = BTreeMap::from_iter(ways.iter().map(|&it| (it.to_owned(), it.to_owned())));
        let mut waiting = VecDeque::from_iter(ways.iter().map(PathBuf::from));
        while let Some(folder) = waiting.pop_front() {
            let is_within = tree.roots.iter().any(|it| folder.starts_with(it));
            for path in entries(&folder).into_iter().filter(|it| !ways.contains(&**it)) {
                let is_ours = path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(super::PREFIX));
                let (copy, false, Ok(real)) = (inside(&root, &path), is_ours, path.canonicalize()) else { continue };
                let Some(own) = real.metadata().ok().filter(|_| !hidden.contains(&real)) else { continue };
                let is_wanted = is_within
                    && (own.is_file() || (own.is_dir() && !is_foreign(&real) && !tree.place.starts_with(&real)));
                if let Some(earlier) = copied.get(&real) {
                    symlink(inside(&root, earlier), copy)?;
                } else if !is_wanted || !left.take(own.len()) {
                    if is_wanted && !self.has_landlock {
                        let folder = tree.roots[0].display();
                        return Err(io::Error::other(format!("{folder} holds more than 4 GiB to copy for mutants")));
                    }
                    symlink(real, copy)?;
                } else if own.is_dir() {
                    fs::create_dir(copy)?;
                    copied.insert(real, path.clone());
                    waiting.push_back(path);
                } else {
                    match fs::copy(&real, &copy) {
                        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                        other => other.and_then(|_| fs::File::open(copy)?.set_modified(own.modified()?))?,
                    }
                }
            }
        }
        Ok(())
    }
}

impl Tree {
    /// Each file stands under this at its own absolute path.
    pub fn root(&self) -> PathBuf {
        root_of(&self.place)
    }

    pub fn layers(&self) -> Vec<(PathBuf, PathBuf)> {
        let home = std::env::home_dir().unwrap_or("/home".into());
        vec![(self.root(), "/".into()), (self.place.join("home"), home), (self.place.join("tmp"), std::env::temp_dir())]
    }
}

pub fn root_of(place: &Path) -> PathBuf {
    place.join(TREE)
}

/// Allows writes only in these folders. None without Landlock.
pub fn ruleset(folders: &[OsString]) -> Result<Option<OwnedFd>, RulesetError> {
    let writing = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default().handle_access(writing)?.create()?;
    let ruleset = ruleset.add_rules(path_beneath_rules(folders, writing))?;
    // Semaphores and shared memory are files there. A cache would need a folder.
    let ruleset = ruleset.add_rules(path_beneath_rules(["/dev/shm"], writing & !AccessFs::MakeDir))?;
    let devices = path_beneath_rules(["/dev", "/proc"], AccessFs::WriteFile | AccessFs::Truncate);
    Ok(ruleset.add_rules(devices)?.into())
}

/// What leads a program to the folders of the view at `place`.
pub fn variables(place: &Path) -> Vec<(&'static str, OsString)> {
    let (root, home) = (root_of(place), place.join("home"));
    let mut variables = vec![
        (TREE_VARIABLE, root.clone().into()),
        ("TMPDIR", place.join("tmp").into()),
        ("XDG_CACHE_HOME", home.join(".cache").into()),
        ("HOME", home.into()),
    ];
    if let Some(path) = std::env::var_os("PYTHONPATH") {
        let moved = std::env::split_paths(&path).map(|it| if it.is_absolute() { inside(&root, &it) } else { it });
        variables.extend(std::env::join_paths(moved).ok().map(|it| ("PYTHONPATH", it)));
    }
    variables
}

/// The folders are the view's own, and then the shared ones.
pub fn enter(folders: &[OsString], command: &mut Command) -> io::Result<()> {
    let place = Path::new(folders.first().ok_or(io::ErrorKind::InvalidInput)?);
    overlay::shield(folders)?;
    let folder = inside(&root_of(place), &std::env::current_dir()?);
    std::env::set_current_dir(&folder)?;
    command.env("PWD", folder).envs(variables(place));
    ruleset(folders).map_err(io::Error::other)?.iter().try_for_each(seal::restrict)
}
