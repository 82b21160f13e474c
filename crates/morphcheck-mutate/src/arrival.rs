//! Whether the mutants get into the program at all. If none does, a score would say nothing about the relations.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Halt, Problem};
use morphcheck_mutant::{Language, Source, switch};
use morphcheck_run::store::files::is_installed;
use morphcheck_subject::Making;

use crate::build::MutantBuild;
use crate::recording::Recording;
use crate::runner::MutantRunner;
use crate::targets::Target;
use crate::triage::first_difference;

/// Whether the subjects fail to build, or answer otherwise, with these texts in the copy.
fn are_noticed(build: &MutantBuild, baseline: &Recording, texts: Vec<(PathBuf, Vec<u8>)>) -> Result<bool, Halt> {
    let affected = baseline.affected(None);
    let is_alike = MutantRunner::new(build, baseline)?.with_texts(texts, |mutated| {
        let mut compared = 0;
        let difference = first_difference(build.suite, baseline, &affected, mutated, usize::MAX, &mut compared)?;
        Ok(difference.is_none() && compared > 0)
    })?;
    Ok(is_alike != Ok(true))
}

/// Whether `script` is the user's Python, and imports this file from within a function or a branch.
fn imports_on_demand(script: &Path, file: &Target) -> bool {
    let module = if file.path.ends_with("__init__.py") { file.path.parent() } else { Some(&*file.path) };
    let name = module.and_then(Path::file_stem).unwrap_or_default().to_string_lossy();
    let imports = |line: &str| {
        let words = || line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        line.starts_with([' ', '\t']) && words().any(|it| it.starts_with("import")) && words().any(|it| it == name)
    };
    [script, &file.path].map(Language::of) == [Some(Language::Python); 2]
        && (!is_installed(script) || is_installed(&file.path))
        && std::fs::read_to_string(script).is_ok_and(|text| text.lines().any(imports))
}

/// Why a Python function doesn't run this file, unless it does or may.
fn unimported(build: &MutantBuild, file: &Target) -> Option<Problem> {
    let loaded = build.subjects.loaded();
    let code = BTreeSet::from_iter(loaded.code.iter().chain(&loaded.read).filter_map(|it| it.canonicalize().ok()));
    if code.contains(&file.path) || build.side_effects.spawns {
        return None;
    }
    let is_twin = |it: &&PathBuf| {
        it.file_name() == file.path.file_name() && std::fs::read(it).ok() == std::fs::read(&file.path).ok()
    };
    match code.iter().find(is_twin) {
        Some(twin) => Some(
            Problem::new(format!("the subject imports {}, and not {}", twin.display(), file.name))
                .help("name that file in `sources`, or install the package with `pip install -e`"),
        ),
        None if code.iter().any(|it| imports_on_demand(it, file)) => None,
        None => Some(
            Problem::new(format!("the subject never imports {}", file.name))
                .help("`sources` must name files that the subject is made from"),
        ),
    }
}

/// Why a change to the copy of this file makes no difference.
fn unread(file: &Target) -> Problem {
    let (name, copy) = (&file.name, "a copy of the suite's folder, so its paths must be relative");
    let (cause, help) = match file.making {
        Making::Built => (
            format!("the `build` command does not compile the copy of {name} into the subject"),
            format!("`sources` must be what the subject is made from; and it is built and run in {copy}"),
        ),
        Making::Run => (
            format!("the subject does not read the copy of {name}"),
            format!("a compiled subject needs a `build` command; a script is run in {copy}"),
        ),
        _ => (format!("{name} is not compiled into the subject"), "`sources` must be what it is made from".into()),
    };
    Problem::new(cause).help(help)
}

/// Texts that end any program which is made from these files. A Python file that is imported only on demand is in the
/// program if the script that imports it is.
fn fatal_texts(build: &MutantBuild, files: &[&Target]) -> Vec<(PathBuf, Vec<u8>)> {
    let fatal = |(number, file): (usize, &&Target)| {
        (file.path.clone(), file.source.encode(&switch::fatal(&file.source, number)))
    };
    let is_copied = |path: &PathBuf| build.home.as_ref().is_some_and(|home| home.moved(path) != *path);
    let named = build.suite.files().filter_map(|it| it.canonicalize().ok()).filter(is_copied);
    let importers = named.filter(|script| files.iter().any(|file| imports_on_demand(script, file)));
    let script = switch::fatal(&Source::new(Language::Python, String::new()), 0);
    files.iter().enumerate().map(fatal).chain(importers.map(|it| (it, script.clone().into()))).collect()
}

/// A file that is in the program will do, even if no case runs its code.
pub fn check(build: &MutantBuild, baseline: &Recording) -> Result<(), Halt> {
    let (targets, covered) = (build.targets, baseline.covered());
    let mutated = BTreeSet::from_iter(targets.mutants.iter().map(|it| it.file));
    let files = Vec::from_iter(mutated.into_iter().map(|at| &targets.files[at]));
    let has_run = |file: &&Target| {
        let probes = file.first_probe as u32..(file.first_probe + file.outline.probe_count()) as u32;
        covered.range(probes).next().is_some()
    };
    if files.iter().any(has_run) {
        return Ok(());
    }
    let (imported, on_disk): (Vec<&Target>, Vec<_>) = files.iter().partition(|it| it.making == Making::Imported);
    let Some(causes) = imported.iter().map(|it| unimported(build, it)).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    if !on_disk.is_empty() && are_noticed(build, baseline, fatal_texts(build, &on_disk))? {
        return Ok(());
    }
    let Some(cause) = causes.into_iter().next().or(on_disk.first().map(|it| unread(it))) else { return Ok(()) };
    Err(Problem { message: format!("no mutant reaches the program: {}", cause.message), ..cause }.into())
}
