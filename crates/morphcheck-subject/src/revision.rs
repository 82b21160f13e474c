//! A repository's files as they were at a commit, written out beside the checkout. Git is only ever asked to read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Halt, Problem};

use crate::process::{Launch, launched_output, system_error};

/// A change to one of these may change what a built extension does.
const COMPILED: [&str; 16] =
    ["c", "h", "cc", "cpp", "cxx", "hpp", "hh", "pyx", "pxd", "pxi", "rs", "f", "f90", "cu", "i", "in"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// As the user wrote it.
    pub name: String,
    /// The top of the working tree, and the folder that stands for it.
    pub checkout: PathBuf,
    pub tree: PathBuf,
    /// The files that differ between the two, or that only one has, from the top.
    pub changed: Vec<PathBuf>,
}

fn launch<'a>(folder: &'a Path, words: &[&str], paths: &[&Path]) -> Launch<'a> {
    // Without optional locks git leaves the index as it is.
    let words = ["git", "--literal-pathspecs", "--no-optional-locks"].iter().chain(words).map(OsStr::new);
    Launch::new(words.chain(paths.iter().map(|it| it.as_os_str())), folder)
}

/// What a git command prints.
pub fn git(folder: &Path, words: &[&str], paths: &[&Path]) -> Result<Vec<u8>, Halt> {
    launched_output(launch(folder, words, paths))
}

pub fn line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().into()
}

/// Those of a listing with `-z`.
pub fn paths(output: &[u8]) -> impl Iterator<Item = &Path> {
    output.split(|&byte| byte == 0).filter(|it| !it.is_empty()).map(|it| Path::new(OsStr::from_bytes(it)))
}

pub fn repository_of(folder: &Path) -> Result<PathBuf, Halt> {
    let top = git(folder, &["rev-parse", "--show-toplevel"], &[])?;
    Ok(OsStr::from_bytes(top.trim_ascii_end()).into())
}

/// `A...B` stands for where the two parted, and `A..B` for A.
pub fn commit_of(revision: &str, repository: &Path) -> Result<String, Halt> {
    let commit = |name: &str| {
        let name = format!("{}^{{commit}}", if name.is_empty() { "HEAD" } else { name });
        git(repository, &["rev-parse", "--verify", "--end-of-options", &name], &[]).map(|it| line(&it))
    };
    let Some((one, other)) = revision.split_once("...") else {
        return commit(revision.split_once("..").map_or(revision, |it| it.0));
    };
    match git(repository, &["merge-base", &commit(one)?, &commit(other)?], &[]) {
        Err(Halt::Broken(_)) => Err(Problem::new("the two have no commit in common; fetch their history").into()),
        base => base.map(|it| line(&it)),
    }
}

/// Each path of a commit, with the commit that it stands for if it is a submodule.
fn entries(repository: &Path, commit: &str) -> Result<Vec<(PathBuf, Option<String>)>, Halt> {
    let listing = git(repository, &["ls-tree", "-r", "-z", commit], &[])?;
    let entry = |entry: &Path| {
        let (head, path) =
            entry.as_os_str().as_bytes().split_at(entry.as_os_str().as_bytes().iter().position(|&it| it == b'\t')?);
        Some((OsStr::from_bytes(&path[1..]).into(), line(head).strip_prefix("160000 commit ").map(String::from)))
    };
    Ok(paths(&listing).filter_map(entry).collect())
}

/// Through an index of its own, since an archive would leave out what `export-ignore` names.
fn write_out(repository: &Path, commit: &str, tree: &Path) -> Result<(), Halt> {
    let scratch = tempfile::tempdir().map_err(system_error)?;
    std::fs::create_dir_all(tree).map_err(system_error)?;
    let settings =
        ["core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=/dev/null"];
    let settings = Vec::from_iter(settings.into_iter().flat_map(|it| ["-c", it]));
    let prefix = tree.join("");
    for (words, paths) in
        [(&["read-tree", commit][..], &[][..]), (&["checkout-index", "--all", "--prefix"], &[&*prefix])]
    {
        let overrides = vec![("GIT_INDEX_FILE", Some(scratch.path().join("index").into()))];
        launched_output(Launch { overrides, ..launch(repository, &[&settings, words].concat(), paths) })?;
    }
    for (path, commit) in entries(repository, commit)? {
        if let Some(commit) = commit.filter(|_| repository.join(&path).join(".git").exists()) {
            write_out(&repository.join(&path), &commit, &tree.join(&path))?;
        }
    }
    Ok(())
}

/// Those of a commit and of the working tree, without what git ignores.
fn files(repository: &Path, commit: &str) -> Result<Vec<PathBuf>, Halt> {
    let listing = git(repository, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], &[])?;
    let mut all = Vec::from_iter(paths(&listing).map(PathBuf::from));
    for (path, commit) in entries(repository, commit)? {
        match commit.filter(|_| repository.join(&path).join(".git").exists()) {
            Some(commit) => all.extend(files(&repository.join(&path), &commit)?.iter().map(|it| path.join(it))),
            None => all.push(path),
        }
    }
    all.sort();
    all.dedup();
    Ok(all)
}

/// The nearest folder at or above this one that has a `.git`. It needs no git to be installed.
pub fn checkout_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}

impl Revision {
    /// `folder` lies in the repository. The files go into `store`, under the commit's name, unless they are there.
    pub fn export(name: &str, folder: &Path, store: &Path) -> Result<Self, Halt> {
        let because = |what: String, help: &'static str| {
            move |halt| match halt {
                Halt::Broken(problem) => {
                    let cause = problem.message.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
                    Problem::new(format!("{what}: {cause}")).help(help).into()
                }
                other => other,
            }
        };
        let checkout = repository_of(folder).map_err(because(
            format!("cannot look for `{name}`"),
            "a revision needs git, and a repository around the code",
        ))?;
        let commit = commit_of(name, &checkout).map_err(because(
            format!("git knows no revision `{name}`"),
            "a shallow clone may lack it: fetch the history",
        ))?;
        std::fs::create_dir_all(store)
            .and_then(|()| std::fs::write(store.join(".gitignore"), "*\n"))
            .map_err(system_error)?;
        let tree = store.canonicalize().map_err(system_error)?.join(&commit);
        if !tree.is_dir() {
            // Another run may be doing the same. Whichever is first gives the folder its name.
            let unfinished = tempfile::tempdir_in(store).map_err(system_error)?;
            write_out(&checkout, &commit, &unfinished.path().canonicalize().map_err(system_error)?)?;
            std::fs::rename(unfinished.path(), &tree)
                .or_else(|error| if tree.is_dir() { Ok(()) } else { Err(system_error(error)) })?;
        }
        let differs = |path: &PathBuf| {
            let [now, then] = [&checkout, &tree].map(|top| top.join(path));
            let size = |path: &Path| path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
            size(&now) != size(&then) || (size(&now).is_some() && std::fs::read(now).ok() != std::fs::read(then).ok())
        };
        let changed = files(&checkout, &commit)?.into_iter().filter(differs).collect();
        let revision = Self { name: name.into(), checkout, tree, changed };
        revision.lend_generated()?;
        Ok(revision)
    }

    /// A package may not import without what its build has put into it, such as `_version.py`. An extension is lent
    /// only if no source that it could have been built from has changed.
    fn lend_generated(&self) -> Result<(), Halt> {
        let has_ending =
            |path: &Path, endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|it| own == *it));
        let lent = if self.changed.iter().any(|it| has_ending(it, &COMPILED)) { &["py"][..] } else { &["py", "so"] };
        let ignored = git(
            &self.checkout,
            &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
            &[],
        )?;
        for path in paths(&ignored).filter(|it| has_ending(it, lent)) {
            let copy = self.tree.join(path);
            if copy.with_file_name("__init__.py").is_file() && !copy.exists() {
                std::fs::copy(self.checkout.join(path), copy).map_err(system_error)?;
            }
        }
        Ok(())
    }

    /// Where a path of the checkout is at the revision. Any other stays as it is.
    pub fn moved(&self, path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or(path.into());
        real.strip_prefix(&self.checkout).map_or(path.into(), |within| self.tree.join(within))
    }
}
