//! Keeping mutants and made-up calls from the user's files, and from each other's.
//!
//! A confined program runs in a view: it sees the user's files, and what it writes ends with the view.

mod copy;
mod fork;
mod overlay;
mod seal;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use copy::{Copier, Tree};
pub(crate) use fork::prelude;
use overlay::Overlay;
pub(crate) use overlay::{ROLE, serve};
pub(crate) use seal::ARCHITECTURE;
use tempfile::TempDir;

const PREFIX: &str = "morphcheck-view-";

/// Other contents for the file at this real path.
pub type Edit = (PathBuf, Vec<u8>);

/// How the views of one suite are made.
#[derive(Clone)]
pub struct Confinement {
    /// Those that the subjects run in, and come from. None holds a link.
    folders: Vec<PathBuf>,
    /// Only where the system has no overlays for us.
    copier: Option<Copier>,
    /// Files and folders that a view lacks.
    pub hidden: Vec<PathBuf>,
    /// Whether programs are also cut off from the network, and from other processes.
    pub is_offline: bool,
    /// That in which the subjects were built. Each later one starts with what the build wrote there.
    pub build: Option<Arc<View>>,
}

enum Kind {
    Overlay(Overlay),
    Copy(Tree),
}

/// Enough to tell that a file was written: its inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

pub struct View {
    kind: Kind,
    /// What a supervisor needs to enter it.
    entrance: Vec<OsString>,
    /// By real path.
    settled: BTreeMap<PathBuf, Stamp>,
    _folder: TempDir,
}

/// The way into a view, which a supervisor gets as words.
struct Entrance<'a> {
    is_copy: bool,
    is_offline: bool,
    /// An overlay's namespaces; or a copy's own folder, and then the shared ones.
    paths: &'a [OsString],
}

impl<'a> Entrance<'a> {
    fn words(&self) -> Vec<OsString> {
        let flags = [self.is_copy, self.is_offline].map(|it| it.to_string().into());
        [&flags, self.paths].concat()
    }

    /// None for a program that is not confined.
    fn read(words: &'a [OsString]) -> Option<Self> {
        let [is_copy, is_offline, paths @ ..] = words else { return None };
        Some(Self { is_copy: is_copy == "true", is_offline: is_offline == "true", paths })
    }
}

fn inside(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// The user's own name for a file that a confined program has named.
pub fn real_path(path: &Path) -> PathBuf {
    let is_view = |it: &&Path| it.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
    let own = path.ancestors().find(is_view).and_then(|view| path.strip_prefix(view.join(copy::TREE)).ok());
    Path::new("/").join(own.unwrap_or(path))
}

/// Where the user's programs keep their caches.
pub fn cache_folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

impl Confinement {
    /// The first of `folders` is the suite's.
    pub fn new(folders: Vec<PathBuf>) -> Self {
        let mut confinement = Self { folders, copier: None, hidden: Vec::new(), is_offline: false, build: None };
        if confinement.view(&[], &[]).is_err() {
            confinement.copier = Some(Copier::new());
        }
        confinement
    }

    /// Whether a write outside a view is stopped, and not only unlikely.
    pub(crate) fn guards_files(&self) -> bool {
        self.copier.as_ref().is_none_or(|it| it.has_landlock)
    }

    /// What a subject that fails in a view may have run into.
    pub fn hindrance(&self) -> Option<&'static str> {
        self.copier.as_ref().map(|_| {
            "this system allows no overlay here, so the subject ran in a copy of its folder, and may write nowhere else"
        })
    }

    /// The same, for subjects that run in a scratch folder.
    pub fn within(&self, folder: &Path) -> Self {
        Self { folders: [&[folder.into()], &self.folders[..]].concat(), ..self.clone() }
    }

    /// A view for `build` commands, which keeps what they write in `scratch`. Without overlays that copy has to do.
    pub fn for_builds(&self, scratch: &Path) -> io::Result<Option<Arc<View>>> {
        let whole = Self { hidden: Vec::new(), ..self.clone() };
        self.copier.is_none().then(|| whole.view(&[scratch], &[]).map(Arc::new)).transpose()
    }

    /// What is written in the `shared` folders is written for real.
    pub(crate) fn view(&self, shared: &[&Path], edits: &[Edit]) -> io::Result<View> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        let place = folder.path().canonicalize()?;
        let kind = match &self.copier {
            None => Kind::Overlay(Overlay::create(self, &place, shared, edits)?),
            Some(copier) => Kind::Copy(copier.copy(self, &place, edits)?),
        };
        let paths = match &kind {
            Kind::Overlay(overlay) => overlay.namespaces(),
            Kind::Copy(_) => [&*place].iter().chain(shared).map(OsString::from).collect(),
        };
        let entrance = Entrance { is_copy: self.copier.is_some(), is_offline: self.is_offline, paths: &paths }.words();
        let mut view = View { kind, entrance, settled: BTreeMap::new(), _folder: folder };
        view.settle();
        Ok(view)
    }
}

fn stamp_all(folder: &Path, real: &Path, stamps: &mut BTreeMap<PathBuf, Stamp>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (path, Ok(own)) = (real.join(entry.file_name()), entry.metadata()) else { continue };
        if own.is_dir() {
            stamp_all(&entry.path(), &path, stamps);
            // A folder that only held a temporary file is as it was.
            if !path.is_dir() {
                stamps.insert(path, Stamp::default());
            }
        } else {
            stamps.insert(path, (own.ino(), own.len(), own.ctime(), own.ctime_nsec()));
        }
    }
}

impl View {
    pub fn entrance(&self) -> &[OsString] {
        &self.entrance
    }

    /// The name by which a program in here must open one of the user's files.
    pub(crate) fn moved(&self, path: &Path) -> PathBuf {
        match &self.kind {
            Kind::Overlay(_) => path.into(),
            Kind::Copy(tree) => inside(&tree.root(), path),
        }
    }

    /// What a program in here has said, with the user's own names for files.
    pub(crate) fn with_real_paths(&self, text: &str) -> String {
        match &self.kind {
            Kind::Overlay(_) => text.into(),
            Kind::Copy(tree) => text.replace(&*tree.root().to_string_lossy(), ""),
        }
    }

    /// Each folder that takes its writes, with the real one that it stands for.
    fn layers(&self) -> Vec<(PathBuf, PathBuf)> {
        match &self.kind {
            Kind::Overlay(overlay) => vec![(overlay.upper(), "/".into())],
            Kind::Copy(tree) => tree.layers(),
        }
    }

    fn stamps(&self) -> BTreeMap<PathBuf, Stamp> {
        let mut stamps = BTreeMap::new();
        self.layers().iter().for_each(|(own, real)| stamp_all(own, real, &mut stamps));
        stamps
    }

    /// From now on only later writes count.
    pub(crate) fn settle(&mut self) {
        self.settled = self.stamps();
    }

    /// What a program in here has written to one of the user's files. None if it has deleted that.
    pub(crate) fn read_written(&self, path: &Path) -> Option<Vec<u8>> {
        let own = self.layers().into_iter().find_map(|(own, real)| Some(own.join(path.strip_prefix(real).ok()?)));
        std::fs::read(own.filter(|it| it.is_file())?).ok()
    }

    /// What has been made, changed or deleted since then, by real path.
    pub(crate) fn written(&self) -> Vec<PathBuf> {
        let now = self.stamps();
        let changed = now.iter().filter(|(path, stamp)| self.settled.get(*path) != Some(stamp)).map(|it| it.0);
        changed.chain(self.settled.keys().filter(|path| !now.contains_key(*path))).cloned().collect()
    }
}

/// Puts this process, which has one thread, into a view. It stays in the folder of the same name.
pub(crate) fn enter(entrance: &[OsString], command: &mut std::process::Command) -> io::Result<()> {
    let Some(Entrance { is_copy, is_offline, paths }) = Entrance::read(entrance) else { return Ok(()) };
    if is_copy {
        copy::enter(paths, command)?
    } else {
        overlay::enter(paths)?
    }
    if is_offline { seal::apply(is_copy) } else { Ok(()) }
}
