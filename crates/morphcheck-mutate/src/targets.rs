//! The files that a suite lets `mutate` change, and the mutants that were asked for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Callee, Halt, Problem};
use morphcheck_mutant::{Language, Mutation, Operator, Outline, Source, seed};
use morphcheck_report::mutation::SourceFile;
use morphcheck_report::mutation::{Change, Position};
use morphcheck_subject::{Builder, Making, Subject, Subjects};

use crate::changes::Changes;
use morphcheck_run::store::files::shown;
use morphcheck_suite::Suite;

/// Each list that isn't empty narrows the choice.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub operators: Vec<Operator>,
    pub files: Vec<PathBuf>,
    pub functions: Vec<String>,
    /// A git revision.
    pub since: Option<String>,
    /// A file or a function that this suite lacks is an error, since no other suite could have it.
    pub is_strict: bool,
}

pub struct Target {
    /// With no link in it.
    pub path: PathBuf,
    pub name: String,
    pub making: Making,
    pub source: Source,
    pub outline: Outline,
    pub first_probe: usize,
}

#[derive(Debug)]
pub struct Candidate {
    pub file: usize,
    pub mutation: Mutation,
}

#[derive(Default)]
pub struct Targets {
    pub files: Vec<Target>,
    pub mutants: Vec<Candidate>,
    pub probe_total: usize,
    pub notes: Vec<String>,
}

/// Whether `name` is the function, or a class or a function around it; its own containers may be left out.
fn is_within(function: &str, name: &str) -> bool {
    let parts = |name: &str| Vec::from_iter(name.split(['.', ':']).filter(|it| !it.is_empty()).map(String::from));
    let (whole, part) = (parts(function), parts(name));
    !part.is_empty() && whole.windows(part.len()).any(|run| run == part)
}

/// Relative to the suite if it is near, and as its package has it if it is installed.
fn name_of(path: &Path, folder: &Path) -> String {
    let is_library = |it: &&Path| it.file_name().is_some_and(|name| name == "site-packages" || name == "dist-packages");
    let installed = path.ancestors().find(is_library).map(|library| (0, library));
    let near = folder.ancestors().enumerate().find(|(_, above)| path.starts_with(above) && above.parent().is_some());
    let relative = installed
        .or(near)
        .and_then(|(up, base)| Some("../".repeat(up) + &path.strip_prefix(base).ok()?.to_string_lossy()));
    relative.unwrap_or_else(|| path.display().to_string())
}

/// A function that is named by its module has to be imported to be found.
fn own_files(suite: &Suite, name: &str, subject: &Subject) -> Result<Vec<PathBuf>, Halt> {
    if !subject.sources.is_empty() || subject.making() != Making::Imported || subject.origin().is_some() {
        let default = subject.origin().map(|(file, _)| file.to_owned()).filter(|_| subject.sources.is_empty());
        return Ok(subject.sources.iter().cloned().chain(default).collect());
    }
    let alone = vec![(name.into(), subject.clone())];
    let loaded =
        Subjects::prepare(alone, &suite.file.folder, suite.interpreter(), suite.limits, None, &mut Builder::default())?;
    loaded.session().load()?;
    let file = loaded.python_file(0).filter(|file| Language::of(file).is_some());
    Ok(Vec::from_iter(file.map(|file| suite.file.folder.join(file))))
}

fn language_for(path: &Path, subject: &Subject) -> Option<Language> {
    let has_cpp = subject.sources.iter().any(|other| Language::of(other) == Some(Language::Cpp));
    let is_header = path.extension().is_some_and(|it| it == "h");
    Language::of(path)
        .map(|own| if own == Language::C && (subject.is_cpp() || (is_header && has_cpp)) { Language::Cpp } else { own })
}

fn is_named(file: &Target, wanted: &Path) -> bool {
    file.path.ends_with(wanted) || wanted.canonicalize().is_ok_and(|real| file.path.starts_with(real))
}

impl Selection {
    /// Refuses a file or a function that none of these has.
    pub(super) fn check_names(&self, all: &[Targets]) -> Result<(), Problem> {
        let files = || all.iter().flat_map(|targets| &targets.files);
        if let Some(odd) = self.files.iter().find(|wanted| !files().any(|file| is_named(file, wanted))) {
            let names = BTreeSet::from_iter(files().map(|it| it.name.as_str()));
            return Err(Problem::unknown("source file", &odd.to_string_lossy(), names));
        }
        let declared = files().flat_map(|file| &file.outline.functions).map(|(name, _)| name.as_str());
        let mutated = all.iter().flat_map(|targets| &targets.mutants).filter_map(|it| it.mutation.function.as_deref());
        let known = BTreeSet::from_iter(declared.chain(mutated));
        match self.functions.iter().find(|name| !known.iter().any(|own| is_within(own, name))) {
            Some(odd) => Err(Problem::unknown("function", odd, known)),
            None => Ok(()),
        }
    }
}

impl Targets {
    pub fn find(suite: &Suite, selection: &Selection) -> Result<Self, Halt> {
        let mut targets = Self::default();
        // An earlier version is something to compare with, like a helper.
        let is_under_test = |(callee, subject): &(&Callee, &Subject)| !callee.is_helper && subject.revision().is_none();
        let under_test = || suite.callees.iter().zip(&suite.subjects).filter(is_under_test);
        for (callee, subject) in under_test() {
            let files = own_files(suite, &callee.name, subject)?;
            if files.is_empty() {
                targets.notes.push(format!("`{}` names no `sources`, so it is not mutated", callee.name));
            }
            for file in files {
                targets.add(suite, subject, &file).map_err(|problem| problem.at(&subject.span))?;
            }
        }
        // Among many suites, or for a change, one that tests only other people's code is no mistake.
        if targets.files.is_empty() && selection.is_strict && selection.since.is_none() {
            let problem = Problem::new("there is no Python, C, C++ or Rust source to mutate").help(
                "only those languages get mutants. Name the files on the subject, as in sources = [\"src/*.c\"], with a `build` command if they are compiled",
            );
            return Err(under_test().take(1).fold(problem, |problem, (_, subject)| problem.at(&subject.span)).into());
        }
        targets.spare_helpers(suite);
        targets.select(selection, &suite.file.folder)?;
        Ok(targets)
    }

    fn add(&mut self, suite: &Suite, subject: &Subject, file: &Path) -> Result<(), Problem> {
        let unreadable = |cause: &dyn std::fmt::Display| Problem::new(format!("cannot read {}: {cause}", shown(file)));
        let path = file.canonicalize().map_err(|error| unreadable(&error))?;
        let (name, making) = (name_of(&path, &suite.file.folder), subject.making());
        if self.files.iter().any(|other| other.path == path) {
            return Ok(());
        }
        let Some(language) = language_for(file, subject) else {
            self.notes.push(format!("{name} is not Python, C, C++ or Rust, so it is not mutated"));
            return Ok(());
        };
        let takes_effect = match making {
            Making::Imported => language == Language::Python,
            Making::Compiled => language.is_c_family(),
            Making::Built | Making::Run => true,
            Making::Fixed => false,
        };
        if !takes_effect {
            let problem = Problem::new(format!("nothing builds {name}, so a change to it would not reach the subject"));
            return Err(problem.help("write the subject as a `library`, `command` or `worker` with a `build` command"));
        }
        let bytes = std::fs::read(&path).map_err(|error| unreadable(&error))?;
        let mut source = Source::decode(language, &bytes).map_err(|cause| unreadable(&cause))?;
        source.name = path.file_name().unwrap_or_default().to_string_lossy().into();
        let morphcheck_mutant::Seeded { outline, mutations } = seed(&source);
        if let Some(first) = outline.unread.first() {
            let places = morphcheck::words::counted(outline.unread.len() as u64, "place");
            self.notes
                .push(format!("{name} could not be parsed at {places}, first on line {first}; those get no mutants"));
        }
        self.mutants.extend(mutations.into_iter().map(|mutation| Candidate { file: self.files.len(), mutation }));
        let first_probe = self.probe_total;
        self.probe_total += outline.probe_count();
        self.files.push(Target { path, name, making, source, outline, first_probe });
        Ok(())
    }

    /// A helper is not under test, though it may share a file with what is.
    fn spare_helpers(&mut self, suite: &Suite) {
        let origins = |is_helper: bool| {
            let all =
                suite.callees.iter().zip(&suite.subjects).filter(move |(callee, _)| callee.is_helper == is_helper);
            all.filter_map(|(_, subject)| subject.origin())
                .filter_map(|(file, name)| Some((file.canonicalize().ok()?, name)))
        };
        for (path, name) in origins(true).filter(|helper| !origins(false).any(|subject| subject == *helper)) {
            self.mutants.retain(|it| {
                self.files[it.file].path != path
                    || !it.mutation.function.as_ref().is_some_and(|own| is_within(own, name))
            });
        }
    }

    fn select(&mut self, selection: &Selection, folder: &Path) -> Result<(), Halt> {
        if selection.is_strict {
            selection.check_names(std::slice::from_ref(self))?;
        }
        let Self { files, mutants, .. } = self;
        let is_wanted = |file| selection.files.is_empty() || selection.files.iter().any(|it| is_named(file, it));
        let is_wanted = Vec::from_iter(files.iter().map(is_wanted));
        let mut changes = selection.since.as_ref().map(|revision| Changes::since(revision, folder));
        let changed = |(file, &is_wanted): (&Target, _)| {
            changes.as_mut().filter(|_| is_wanted).map(|it| it.lines(&file.path)).transpose()
        };
        let changed = files.iter().zip(&is_wanted).map(changed).collect::<Result<Vec<_>, _>>()?;
        mutants.retain(|Candidate { file, mutation }| {
            let is_in = |name: &String| mutation.function.as_ref().is_some_and(|own| is_within(own, name));
            let line = files[*file].source.line(mutation.place);
            is_wanted[*file]
                && (selection.operators.is_empty() || selection.operators.contains(&mutation.operator))
                && (selection.functions.is_empty() || selection.functions.iter().any(is_in))
                && changed[*file].as_ref().is_none_or(|runs| runs.iter().any(|run| run.contains(&line)))
        });
        Ok(())
    }

    pub fn get(&self, mutant: usize) -> (&Target, &Mutation) {
        (&self.files[self.mutants[mutant].file], &self.mutants[mutant].mutation)
    }

    pub fn change(&self, mutant: usize) -> Change {
        let (Target { name, source, .. }, mutation) = self.get(mutant);
        let around = source.lines_around(&mutation.range);
        let mutated = mutation.apply(source, around.clone());
        let (mut before, mut after) =
            (&Vec::from_iter(source.text[around].lines())[..], &Vec::from_iter(mutated.lines())[..]);
        while !before.is_empty() && before.first() == after.first() {
            (before, after) = (&before[1..], &after[1..]);
        }
        while !before.is_empty() && before.last() == after.last() {
            (before, after) = (&before[..before.len() - 1], &after[..after.len() - 1]);
        }
        let position = |offset| Position { line: source.line(offset), column: source.column(offset) };
        Change {
            operator: mutation.operator.name().into(),
            file: name.clone(),
            line: source.line(mutation.place),
            function: mutation.function.clone(),
            start: position(mutation.range.start),
            end: position(mutation.range.end),
            replacement: mutation.replacement.clone(),
            before: before.join("\n"),
            after: after.join("\n"),
        }
    }

    pub fn sources(&self) -> Vec<SourceFile> {
        let here = std::env::current_dir().unwrap_or_default();
        let describe = |Target { path, name, source, .. }: &Target| SourceFile {
            name: name.clone(),
            path: name_of(path, &here),
            language: source.language.name().into(),
            text: source.text.clone(),
        };
        self.files.iter().map(describe).collect()
    }
}
