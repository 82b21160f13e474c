//! What `compare` is asked to do, and the functions that this comes to.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::Vocabulary;
use morphcheck_subject::{Limits, Revision, Subject};
use morphcheck_suite::{Options, Suite, SuiteFile};
use tempfile::TempDir;

use crate::sources::Sources;

/// Whatever there is one of for each version stands in this order.
pub const OLD: usize = 0;
pub const NEW: usize = 1;

pub enum Versions<'a> {
    /// A target, if any, and the old one's revision.
    Revision(Option<&'a str>, &'a str),
    /// A target, and the old one's Python.
    Interpreters(&'a str, PathBuf),
    Functions([&'a str; 2]),
}

pub struct Request<'a> {
    pub versions: Versions<'a>,
    /// Python calls to start from, values to hold fixed, and a file of recorded calls.
    pub examples: &'a [String],
    pub set: &'a [(String, String)],
    pub calls: Option<&'a Path>,
    /// How many guided cases each function gets.
    pub cases: Option<u64>,
    /// The cap for each function.
    pub budget: Duration,
    pub vocabulary: Vocabulary,
    pub options: Options,
}

pub struct Function {
    pub name: String,
    /// A version that lacks its file has none.
    pub subjects: [Option<Subject>; 2],
    /// The suite's subject whose calls it gets.
    pub callee: Option<usize>,
    /// Code outside the project may call it.
    pub is_public: bool,
    /// It is compared only because it reaches something that has changed.
    pub is_untouched: bool,
}

/// Functions that load together, so that one file which doesn't load keeps no other from being compared.
pub struct Module {
    /// The text that the subjects' errors point into.
    pub file: SuiteFile,
    pub functions: Vec<Function>,
    pub suite: Option<Suite>,
    pub limits: Limits,
    pub options: Options,
}

pub struct Plan {
    /// Words for the versions.
    pub labels: [String; 2],
    pub modules: Vec<Module>,
    pub sources: Sources,
    pub revision: Option<Arc<Revision>>,
    /// The user has named one function, and not left the choice to us.
    pub is_named: bool,
    /// The versions are of one function, so that its callers depend on its signature.
    pub is_one_function: bool,
    /// Changed files that bear on what the code does, and that no function is compared for.
    pub unwatched: Vec<PathBuf>,
    /// It holds the revision's files.
    pub _store: Option<TempDir>,
}

impl Plan {
    /// A file of either version, as the user knows it.
    pub fn shown(&self, path: &Path) -> String {
        let real = self.revision.iter().find_map(|it| Some(it.checkout.join(path.strip_prefix(&it.tree).ok()?)));
        let library = path.ancestors().find(|it| it.ends_with("site-packages") || it.ends_with("dist-packages"));
        let within = library.and_then(|it| path.strip_prefix(it).ok());
        morphcheck_run::store::files::shown(real.as_deref().or(within).unwrap_or(path))
    }
}
