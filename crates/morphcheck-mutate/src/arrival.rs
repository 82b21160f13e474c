//! Whether the mutants get into the program at all. If none does, a score would say nothing about the relations.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Halt, Problem};
use morphcheck_mutant::switch::{self, Fatal};
use morphcheck_mutant::{Language, Source};
use morphcheck_run::store::files::is_installed;
use morphcheck_subject::Making;

use crate::build::{MutantBuild, Route};
use crate::recording::Recording;
use crate::runner::{MutantRunner, Mutated};
use crate::scratch::Style;
use crate::targets::Target;
use crate::triage::first_difference;

/// Whether the subjects fail to build, or answer otherwise, once these files end any program that is made from them.
/// Either all of them are imported by Python functions, or none is.
fn are_in_program(build: &MutantBuild, baseline: &Recording, files: &[&Target], when: Fatal) -> Result<bool, Halt> {
    let Some(first) = files.first() else { return Ok(false) };
    let (texts, affected) = (fatal_texts(build, files, when), baseline.affected(None));
    let answers_alike = |mutated: &mut Mutated| {
        let mut compared = 0;
        let difference = first_difference(build.suite, baseline, &affected, mutated, usize::MAX, &mut compared, None)?;
        Ok(difference.is_none() && compared > 0)
    };
    let mut runner = MutantRunner::new(build, baseline)?;
    let is_alike = match first.making {
        Making::Imported => runner.with_imports(texts, answers_alike)?,
        _ => runner.with_texts(texts, answers_alike)?,
    };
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

/// A Python file that is imported only on demand is in the program if the file that imports it is, so that goes too.
fn fatal_texts(build: &MutantBuild, files: &[&Target], when: Fatal) -> Vec<(PathBuf, Vec<u8>)> {
    let fatal = |(number, file): (usize, &&Target)| {
        (file.path.clone(), file.source.encode(&switch::fatal(&file.source, number, when)))
    };
    let sources = build.targets.files.iter().map(|it| it.path.clone());
    let known = build.suite.files().chain(build.subjects.loaded().code).chain(sources);
    let mut others = BTreeSet::from_iter(known.filter_map(|it| it.canonicalize().ok()));
    let is_copied = |path: &Path| match &build.style {
        Some(Style::Copy(root)) => path.starts_with(root),
        _ => false,
    };
    let imports = |script: &Path, file: &Target| {
        (file.making == Making::Imported || is_copied(script)) && imports_on_demand(script, file)
    };
    others.retain(|script| files.iter().any(|file| imports(script, file) && twin(build, file).is_none()));
    let script = switch::fatal(&Source::new(Language::Python, String::new()), 0, when);
    files.iter().enumerate().map(fatal).chain(others.into_iter().map(|it| (it, script.clone().into()))).collect()
}

/// Another copy of the file, which the subject has imported.
fn twin(build: &MutantBuild, file: &Target) -> Option<PathBuf> {
    let sources = build.targets.files.iter().map(|it| it.path.clone());
    let mut loaded = build.subjects.loaded().code.into_iter().chain(sources).filter_map(|it| it.canonicalize().ok());
    loaded.find(|it| {
        *it != file.path
            && it.file_name() == file.path.file_name()
            && std::fs::read(it).ok() == std::fs::read(&file.path).ok()
    })
}

/// Why a change to the file makes no difference.
fn cause(build: &MutantBuild, file: &Target) -> Problem {
    const MADE_FROM: &str = "`sources` must be what the subject is made from";
    const COPY: &str = "a copy of the suite's folder, so its paths must be relative";
    let name = &file.name;
    let (cause, help) = match file.making {
        Making::Imported if let Some(twin) = twin(build, file) => (
            format!("the subject imports {}, and not {name}", twin.display()),
            "name that file in `sources`, or install the package with `pip install -e`".into(),
        ),
        Making::Imported => (format!("the subject never imports {name}"), MADE_FROM.into()),
        Making::Built => (
            format!("the `build` command does not compile the copy of {name} into the subject"),
            format!("{MADE_FROM}; and it is built and run in {COPY}"),
        ),
        Making::Run => (
            format!("the subject does not read the copy of {name}"),
            format!("a compiled subject needs a `build` command; a script is run in {COPY}"),
        ),
        Making::Compiled | Making::Fixed => (format!("{name} is not compiled into the subject"), MADE_FROM.into()),
    };
    Problem::new(format!("no mutant reaches the program: {cause}")).help(help)
}

/// Whether no probe was passed because the program can't find its switches. A build for each mutant would reach it.
pub fn misses_switches(build: &MutantBuild, baseline: &Recording) -> Result<bool, Halt> {
    let switched = build.targets.mutants.iter().zip(&build.routes).filter(|(_, route)| **route == Route::Switch);
    let files = BTreeSet::from_iter(switched.map(|(it, _)| it.file)).into_iter().map(|at| &build.targets.files[at]);
    let built = Vec::from_iter(files.filter(|it| it.making == Making::Built));
    let is_silent = baseline.covered().is_empty() && !baseline.known.is_empty();
    Ok(is_silent && are_in_program(build, baseline, &built, Fatal::WithoutSwitches)?)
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
    let (imported, on_disk): (Vec<&Target>, Vec<_>) = files.iter().partition(|it| it.making == Making::Imported);
    if files.iter().any(has_run)
        || are_in_program(build, baseline, &imported, Fatal::Always)?
        || are_in_program(build, baseline, &on_disk, Fatal::Always)?
    {
        return Ok(());
    }
    files.first().map_or(Ok(()), |file| Err(cause(build, file).into()))
}
