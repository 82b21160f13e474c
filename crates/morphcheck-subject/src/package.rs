//! The package that a Python file is in, and so the name under which it is imported.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Enough to meet the import that reaches highest, without reading a whole library.
const MOST_FILES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    /// The folder that goes on Python's path.
    pub root: PathBuf,
    /// The folders from there down to the file.
    pub parts: Vec<String>,
}

/// One `import`: its leading dots, the module after them, and the names that it takes from there.
struct Import<'a> {
    dots: usize,
    module: Vec<&'a str>,
    names: Vec<&'a str>,
}

fn import(line: &str) -> Option<Import<'_>> {
    let line = line.trim_start();
    let rest = line.strip_prefix("from ").or(line.strip_prefix("import "))?.trim_start();
    let dots = rest.len() - rest.trim_start_matches('.').len();
    let (module, names) = rest[dots..].split_once([' ', ',', ';']).unwrap_or((&rest[dots..], ""));
    let is_statement = line.starts_with("import ") || names.trim_start().starts_with("import");
    let names = names.split([' ', ',', '(', ')']).filter(|it| !it.is_empty()).collect();
    is_statement.then(|| Import { dots, module: module.split('.').filter(|it| !it.is_empty()).collect(), names })
}

fn files_of(module: &Path) -> [PathBuf; 2] {
    [module.with_extension("py"), module.join("__init__.py")]
}

impl Import<'_> {
    /// The folder above `file` that this takes for a package, and the module that it names there.
    fn resolve<'p>(&self, file: &'p Path) -> Option<(&'p Path, PathBuf)> {
        if self.dots > 0 {
            let package = file.ancestors().nth(self.dots)?;
            return Some((package, package.join(PathBuf::from_iter(&self.module))));
        }
        let (first, rest) = self.module.split_first()?;
        let package = file.ancestors().skip(1).find(|it| it.ends_with(first))?;
        let has = |name: &&str| package.join(name).is_dir() || package.join(name).with_extension("py").is_file();
        // In a project's folder, its name means the package or the module inside.
        let is_meant = !has(first) && rest.first().map_or(self.names.iter().any(has), has);
        is_meant.then(|| (package, package.join(PathBuf::from_iter(rest))))
    }
}

/// A namespace package has no `__init__.py`, and shows only in the imports of its modules.
fn highest_package(file: &Path) -> Option<PathBuf> {
    let markers = file.ancestors().skip(1).map(|it| it.join("__init__.py")).take_while(|it| it.is_file());
    let mut waiting = Vec::from_iter(markers.chain([file.to_owned()]));
    let (mut seen, mut highest) = (BTreeSet::new(), None::<PathBuf>);
    while let Some(next) = waiting.pop().filter(|_| seen.len() < MOST_FILES) {
        if !next.is_file() || !seen.insert(next.clone()) {
            continue;
        }
        let bytes = std::fs::read(&next).unwrap_or_default();
        for import in String::from_utf8_lossy(&bytes).lines().filter_map(import) {
            let Some((package, module)) = import.resolve(&next) else { continue };
            if file.starts_with(package) && highest.as_ref().is_none_or(|it| it.starts_with(package)) {
                highest = Some(package.into());
            }
            waiting.extend(files_of(&module));
            waiting.extend(import.names.iter().flat_map(|name| files_of(&module.join(name))));
        }
    }
    highest
}

impl Package {
    /// `file` is absolute.
    pub fn of(file: &Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        let folder = folder.canonicalize().unwrap_or(folder.into());
        let highest = highest_package(&folder.join(file.file_name().unwrap_or_default()));
        let (mut root, mut parts) = (&*folder, Vec::new());
        while let Some((above, name)) = root.parent().zip(root.file_name().and_then(|it| it.to_str())) {
            let is_regular = root.join("__init__.py").is_file() && is_identifier(name);
            if !is_regular && highest.as_ref().is_none_or(|it| !root.starts_with(it)) {
                break;
            }
            parts.insert(0, name.to_owned());
            root = above;
        }
        Self { root: root.into(), parts }
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|it: char| !it.is_numeric()) && name.chars().all(|it| it.is_alphanumeric() || it == '_')
}
