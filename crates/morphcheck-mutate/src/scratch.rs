//! A place outside the user's tree where mutants are written and built.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use morphcheck_mutant::Language;
use morphcheck_subject::View;
use tempfile::TempDir;

use crate::cmake;

const MOST_COPIED_BYTES: u64 = 4 << 30;
const HEADERS: [&str; 6] = ["h", "hh", "hpp", "hxx", "ipp", "tpp"];
/// A build tool compares times, and the clock that stamps files moves in steps of up to this.
const STAMP_TICK: Duration = Duration::from_millis(11);

#[derive(Clone, Debug)]
pub enum Style {
    /// Links to everything but the mutated files. Enough for a compiler, which only reads.
    Mirror,
    /// A real copy of this folder, for a command that may write anywhere in it.
    Copy(PathBuf),
}

/// Each file stands under the scratch folder at its own absolute path.
pub struct Scratch {
    folder: TempDir,
    style: Style,
    written: BTreeMap<PathBuf, Vec<u8>>,
    /// What these files hold when nothing else is written, instead of the user's text.
    replaced: BTreeMap<PathBuf, Vec<u8>>,
    /// Where `build` commands run, if they can be confined.
    pub view: Option<Arc<View>>,
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// With its time, so that `make` rebuilds only what changes.
fn copy_file(path: &Path, place: &Path) -> io::Result<()> {
    fs::copy(path, place)
        .and_then(|_| fs::File::open(place)?.set_modified(path.metadata()?.modified()?))
        .map_err(about(path))
}

impl Scratch {
    /// `folder` is the suite's, and `files` are those that will be written. None of these paths holds a link.
    pub fn create(style: &Style, folder: &Path, files: &[&Path]) -> io::Result<Self> {
        let temporary =
            tempfile::Builder::new().prefix("morphcheck-").tempdir_in(std::env::temp_dir().canonicalize()?)?;
        let (written, replaced) = Default::default();
        let scratch = Self { folder: temporary, style: style.clone(), written, replaced, view: None };
        match style {
            Style::Mirror => scratch.mirror(folder, files)?,
            Style::Copy(root) => scratch.copy(root, root, files, &mut 0)?,
        }
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn inside(&self, path: &Path) -> PathBuf {
        self.root().join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Where one of the user's files is here, if it is.
    pub fn moved(&self, path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or(path.into());
        // A link to a build folder is a folder here.
        let folder = self.inside(path).parent().and_then(|it| it.canonicalize().ok()).unwrap_or_default();
        match &self.style {
            Style::Copy(root) if !real.starts_with(root) && folder.starts_with(self.inside(root)) => self.inside(path),
            Style::Copy(root) if !real.starts_with(root) => real,
            _ => self.inside(&real),
        }
    }

    /// A build's message with the user's own paths, unless it names those too: then the difference may be its point.
    pub fn with_real_paths(&self, message: &str) -> String {
        let own = format!("{}/", self.root().display());
        let contrasts =
            |root: &Path| message.replace(&*self.inside(root).to_string_lossy(), "").contains(&*root.to_string_lossy());
        match &self.style {
            Style::Copy(root) if contrasts(root) => message.into(),
            _ => message.replace(&own, "/"),
        }
    }

    fn mirror(&self, folder: &Path, files: &[&Path]) -> io::Result<()> {
        let folders: BTreeSet<_> =
            files.iter().flat_map(|file| file.ancestors().skip(1)).chain(folder.ancestors()).collect();
        for &folder in &folders {
            fs::create_dir_all(self.inside(folder))?;
            // A folder on the way may be one that can be passed but not listed.
            for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                if files.contains(&&*path) {
                    fs::copy(&path, self.inside(&path)).map_err(about(&path))?;
                } else if !folders.contains(&*path) {
                    symlink(&path, self.inside(&path))?;
                }
            }
        }
        Ok(())
    }

    /// Leaves out git's own files and caches, such as Cargo's `target`, and links to installed packages.
    fn copy(&self, root: &Path, folder: &Path, files: &[&Path], copied: &mut u64) -> io::Result<()> {
        fs::create_dir_all(self.inside(folder))?;
        for entry in fs::read_dir(folder).map_err(about(folder))? {
            let entry = entry?;
            let (path, name, Ok(metadata)) = (entry.path(), entry.file_name(), entry.metadata()) else { continue };
            let (place, is_needed) = (self.inside(&path), files.iter().any(|file| file.starts_with(&path)));
            // The temporary folder may lie within what is copied.
            let is_scratch = path.parent() == self.root().parent() && name.to_string_lossy().starts_with("morphcheck-");
            // Cargo tags its folder only if it made that itself.
            let is_cache = path.join("CACHEDIR.TAG").exists()
                || path.ends_with(".morphcheck/recordings")
                || (name == "target" && path.with_file_name("Cargo.toml").exists());
            // CMake would build the user's sources in the user's folder, through the link.
            let is_build_link = metadata.is_symlink()
                && cmake::is_build_folder(&path)
                && path.canonicalize().is_ok_and(|real| !real.starts_with(root) && !root.starts_with(real));
            // CMake asks git about what it has fetched.
            let is_history = name == ".git" && !folder.parent().is_some_and(|it| it.ends_with("_deps"));
            if metadata.is_symlink() && !is_build_link {
                let target = path.canonicalize().or_else(|_| fs::read_link(&path))?;
                symlink(if target.starts_with(root) { self.inside(&target) } else { target }, place)?;
            } else if !is_needed && (name == "node_modules" || path.join("pyvenv.cfg").exists()) {
                symlink(&path, place)?;
            } else if !is_needed && (is_history || is_scratch || is_cache) {
                continue;
            } else if metadata.is_dir() || is_build_link {
                self.copy(root, &path, files, copied)?;
            } else if metadata.is_file() {
                *copied += metadata.len();
                if *copied > MOST_COPIED_BYTES {
                    return Err(io::Error::other("it holds more than 4 GiB; move the suite nearer to its sources"));
                }
                copy_file(&path, &place)?;
            }
        }
        if cmake::is_build_folder(folder) {
            cmake::relocate(&self.inside(folder), root, |it| self.moved(it)).map_err(about(folder))?;
        }
        Ok(())
    }

    /// Takes what Cargo has built in another copy, so that the dependencies are built once.
    pub fn inherit_cargo_output(&mut self, other: &Self) -> io::Result<()> {
        let is_output = |folder: &Path| folder.join(".rustc_info.json").exists();
        let walk = ignore::WalkBuilder::new(other.root())
            .standard_filters(false)
            .filter_entry(|it| it.file_name() != "incremental")
            .build();
        let mut output: Option<PathBuf> = None;
        for entry in walk.flatten() {
            let (path, Some(kind)) = (entry.path(), entry.file_type()) else { continue };
            output = output
                .filter(|it| path.starts_with(it))
                .or_else(|| (kind.is_dir() && is_output(path)).then(|| path.into()));
            let place = self.inside(path.strip_prefix(other.root()).unwrap_or(path));
            if output.is_none() || (!kind.is_dir() && place.is_symlink()) {
                continue;
            } else if kind.is_dir() {
                fs::create_dir_all(place)?;
            } else if kind.is_symlink() {
                symlink(path.read_link()?, place)?;
            } else {
                copy_file(path, &place)?;
            }
        }
        // That was built from other texts of these files.
        for path in other.written.keys().filter(|_| matches!(self.style, Style::Copy(_))) {
            fs::File::open(self.inside(path))?.set_modified(SystemTime::now()).map_err(about(path))?;
        }
        Ok(())
    }

    /// Gives a file of the copy other contents for good.
    pub fn replace(&mut self, path: &Path, bytes: Vec<u8>) -> io::Result<()> {
        if matches!(&self.style, Style::Copy(root) if path.starts_with(root)) {
            self.write(path, &bytes)?;
            self.replaced.insert(path.into(), bytes);
        }
        Ok(())
    }

    /// A new file, so that nothing is ever written through a link.
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let (place, permissions) = (self.inside(path), fs::metadata(path)?.permissions());
        fs::remove_file(&place)
            .and_then(|()| fs::write(&place, bytes))
            .and_then(|()| fs::set_permissions(&place, permissions))
            .map_err(about(&place))
    }

    /// Gives these files these contents, and those written earlier their own back.
    pub fn set(&mut self, texts: Vec<(PathBuf, Vec<u8>)>) -> io::Result<()> {
        let wanted = BTreeMap::from_iter(texts);
        if wanted == self.written {
            return Ok(());
        }
        if matches!(self.style, Style::Copy(_)) {
            std::thread::sleep(STAMP_TICK);
        }
        let changed = BTreeSet::from_iter(self.written.keys().chain(wanted.keys()));
        for &path in &changed {
            let bytes = wanted.get(path).or(self.replaced.get(path));
            self.write(path, &bytes.map_or_else(|| fs::read(path), |bytes| Ok(bytes.clone()))?)?;
        }
        if matches!(self.style, Style::Copy(_)) {
            self.outdate(&changed)?;
        }
        self.written = wanted;
        Ok(())
    }

    /// Sees that nothing which was made from the earlier text of these files passes for current.
    fn outdate(&self, changed: &BTreeSet<&PathBuf>) -> io::Result<()> {
        // Python trusts its cache while the source keeps its size and the second of its last change.
        for path in changed.iter().filter(|path| Language::of(path) == Some(Language::Python)) {
            _ = fs::remove_dir_all(self.inside(path).with_file_name("__pycache__"));
        }
        // Many a Makefile doesn't say what depends on a header.
        let is_header = |path: &Path| path.extension().is_some_and(|own| HEADERS.iter().any(|it| own == *it));
        if changed.iter().any(|path| is_header(path)) {
            for entry in ignore::WalkBuilder::new(self.root()).standard_filters(false).build().flatten() {
                let (path, is_file) = (entry.path(), entry.file_type().is_some_and(|kind| kind.is_file()));
                if is_file && !is_header(path) && Language::of(path).is_some_and(Language::is_c_family) {
                    fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now())).map_err(about(path))?;
                }
            }
        }
        Ok(())
    }
}
