//! The lines of a source file, as it now is, that are new since a git revision.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use morphcheck_formula::{Halt, Problem};
use morphcheck_subject::Package;
use morphcheck_subject::revision::{commit_of, git, line, paths, repository_of};
use similar::{DiffTag, TextDiff};

use morphcheck_run::store::files::{is_installed, shown};

/// A new file that is this much like a deleted one is that file, renamed. It is git's own default.
const LEAST_LIKENESS: f32 = 0.5;
const PATIENCE: Duration = Duration::from_secs(10);

/// A checkout may end its lines otherwise than the repository does.
fn text(bytes: &[u8]) -> String {
    format!("{}\n", String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', " ").trim_end_matches('\n'))
}

fn read(path: &Path) -> Result<String, Problem> {
    std::fs::read(path).map(|it| text(&it)).map_err(|error| Problem::new(error.to_string()))
}

fn compare<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, 'a, str> {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new)
}

/// The id of what a commit has at a path: a file, or a submodule's commit.
fn entry(repository: &Path, commit: &str, path: &Path) -> Result<Option<String>, Halt> {
    Ok(line(&git(repository, &["ls-tree", commit, "--"], &[path])?).split_whitespace().nth(2).map(String::from))
}

pub struct Changes<'a> {
    revision: &'a str,
    /// The repository that `revision` speaks of.
    top: Result<PathBuf, Halt>,
    /// By repository: the commit to compare with. A new submodule has none.
    bases: HashMap<PathBuf, Option<String>>,
    blobs: HashMap<String, String>,
}

impl<'a> Changes<'a> {
    /// `folder` is the suite's.
    pub fn since(revision: &'a str, folder: &Path) -> Self {
        let top = repository_of(Path::new(".")).ok().filter(|top| folder.starts_with(top));
        let top = top.map_or_else(|| repository_of(folder), Ok);
        Self { revision, top, bases: HashMap::new(), blobs: HashMap::new() }
    }

    fn base(&mut self, repository: &Path) -> Result<Option<String>, Halt> {
        if let Some(known) = self.bases.get(repository) {
            return Ok(known.clone());
        }
        let is_below = self.top.as_ref().is_ok_and(|top| repository != top && repository.starts_with(top));
        let above = git(repository, &["rev-parse", "--show-superproject-working-tree"], &[])?;
        let above = Path::new(OsStr::from_bytes(above.trim_ascii_end()));
        let base = match repository.strip_prefix(above).ok().filter(|_| is_below && above.is_absolute()) {
            Some(path) => self.base(above)?.map(|commit| entry(above, &commit, path)).transpose()?.flatten(),
            None => Some(commit_of(self.revision, repository)?),
        };
        self.bases.insert(repository.into(), base.clone());
        Ok(base)
    }

    fn blob(&mut self, repository: &Path, commit: &str, path: &Path) -> Result<Option<String>, Halt> {
        let Some(id) = entry(repository, commit, path)? else { return Ok(None) };
        if !self.blobs.contains_key(&id) {
            self.blobs.insert(id.clone(), text(&git(repository, &["cat-file", "blob", &id], &[])?));
        }
        Ok(self.blobs.get(&id).cloned())
    }

    /// What the file held at the revision, under this name or another.
    fn earlier(&mut self, file: &Path, now: &str) -> Result<String, Halt> {
        let repository = repository_of(file.parent().unwrap_or(file))?;
        let Some(base) = self.base(&repository)? else { return Ok(String::new()) };
        if let Some(own) = self.blob(&repository, &base, file)? {
            return Ok(own);
        }
        let gone = git(&repository, &["diff-index", "-z", "--name-only", "--diff-filter=D", &base, "--"], &[])?;
        let (mut likeness, mut earlier) = (LEAST_LIKENESS, String::new());
        for other in paths(&gone).filter(|it| morphcheck_mutant::Language::of(it).is_some()) {
            let other = self.blob(&repository, &base, other)?.unwrap_or_default();
            let own = compare(&other, now).ratio();
            if own >= likeness {
                (likeness, earlier) = (own, other);
            }
        }
        Ok(earlier)
    }

    /// The files of the project that this one may be an installed copy of.
    fn originals(&self, copy: &Path) -> Result<Vec<PathBuf>, Halt> {
        let top = self.top.clone()?;
        let library = copy.ancestors().take_while(|it| is_installed(it)).last();
        let root = library.map_or_else(|| Package::of(copy).root, PathBuf::from);
        let mut listed = git(&top, &["ls-files", "-z", "--recurse-submodules"], &[])?;
        listed.extend(git(&top, &["ls-files", "-z", "--others", "--exclude-standard"], &[])?);
        let name = copy.strip_prefix(root).unwrap_or(copy);
        // A build may install a folder under another name, so a file that is much like it counts too.
        let now = read(copy)?;
        let is_alike = |it: &Path| {
            it.file_name() == copy.file_name()
                && read(it).is_ok_and(|own| compare(&own, &now).ratio() >= LEAST_LIKENESS)
        };
        let own = Vec::from_iter(paths(&listed).filter(|it| !is_installed(it)).map(|it| top.join(it)));
        let named = Vec::from_iter(own.iter().filter(|it| it.ends_with(name) && it.is_file()).cloned());
        Ok(if named.is_empty() { own.into_iter().filter(|it| is_alike(it)).collect() } else { named })
    }

    /// None if the file is no part of the project.
    fn before(&mut self, file: &Path, now: &str) -> Result<Option<String>, Halt> {
        let listing = ["ls-files", "--cached", "--others", "--exclude-standard", "--"];
        let flags = if is_installed(file) { &["ls-files", "--"][..] } else { &listing };
        if git(file.parent().unwrap_or(file), flags, &[file]).is_ok_and(|it| !it.is_empty()) {
            return self.earlier(file, now).map(Some);
        }
        let originals = self.originals(file)?;
        if let Some(same) = originals.iter().find(|it| read(it).is_ok_and(|own| own == now)) {
            return self.earlier(same, now).map(Some);
        }
        if !is_installed(file) {
            return self.earlier(file, now).map(Some);
        }
        for original in originals {
            let own = read(&original)?;
            if self.earlier(&original, &own)? != own {
                return Err(Problem::new(format!("it lacks the changes to {}; install again", shown(&original))).into());
            }
        }
        // A revision that doesn't exist must not pass for one with no changes.
        self.base(&self.top.clone()?).map(|_| None)
    }

    /// From 1. All lines of a new file are new.
    pub fn lines(&mut self, file: &Path) -> Result<Vec<Range<usize>>, Halt> {
        let texts = read(file).map_err(Halt::from).and_then(|now| Ok((self.before(file, &now)?, now)));
        let (before, now) = match texts {
            Err(Halt::Broken(problem)) => {
                let (cause, revision) = (problem.message.lines().next().unwrap_or_default(), self.revision);
                return Err(Problem::new(format!("cannot compare {} with `{revision}`: {cause}", shown(file))).into());
            }
            other => other?,
        };
        let diff = compare(before.as_ref().unwrap_or(&now), &now);
        let added = diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal).map(|it| it.new_range());
        Ok(added.map(|it| it.start + 1..it.end + 1).collect())
    }
}
