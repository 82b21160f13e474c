//! The subjects, built so that mutants can be put into them, and the way in for each mutant.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use morphcheck_formula::{Blame, Halt, Problem};
use morphcheck_mutant::switch::{self, Standing, Switched};
use morphcheck_mutant::{Language, python};
use morphcheck_subject::{Builder, Confinement, Making, Package, Session, Subjects, system_error};

use crate::cmake;
use crate::recording::Recording;
use crate::scratch::{Scratch, Style};
use crate::side_effects::SideEffects;
use crate::targets::{Candidate, Target, Targets};
use morphcheck_suite::Suite;

/// Switches keep the optimiser from gaining much, and it would take longer than most suites run.
const SWITCH_FLAGS: [&str; 2] = ["-O0", "-g0"];

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// Into a forked Python worker.
    Patch,
    /// By its number, which is its position plus one.
    Switch,
    Rebuild,
    Invalid(String),
}

pub struct MutantBuild<'a> {
    pub suite: &'a Suite,
    pub targets: &'a Targets,
    pub subjects: Subjects,
    pub routes: Vec<Route>,
    /// By probe: whether it is in the build.
    pub has_probe: Vec<bool>,
    /// By file: whether all of it counts steps.
    pub counts_steps: Vec<bool>,
    pub style: Option<Style>,
    pub notes: Vec<String>,
    /// Where `subjects` run, unless that is the user's folder.
    pub home: Option<Scratch>,
    pub confinement: Confinement,
    /// Those of the unmutated subject, once it has been recorded.
    pub side_effects: SideEffects,
}

/// The folders that a build may need, smallest first: that of the suite and its sources, then the repository.
fn roots(folder: &Path, files: &[&Path]) -> Vec<PathBuf> {
    let common = folder.ancestors().find(|above| files.iter().all(|file| file.starts_with(above))).unwrap_or(folder);
    // A CMake project may begin further up.
    let near = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).chain([folder.into()]);
    let projects = Vec::from_iter(near.filter_map(|it| cmake::source_folder(&it)?.canonicalize().ok()));
    let common = common.ancestors().filter(|above| projects.iter().any(|it| it == above)).last().unwrap_or(common);
    let repository = morphcheck_subject::checkout_around(common).filter(|&it| it != common);
    [common].into_iter().chain(repository).map(PathBuf::from).collect()
}

fn on_disk(targets: &Targets) -> Vec<&Path> {
    targets.files.iter().filter(|it| it.making != Making::Imported).map(|it| &*it.path).collect()
}

/// The suite's folder, and those that its Python code is imported from.
fn folders(suite: &Suite, targets: &Targets) -> Vec<PathBuf> {
    let named = suite.subjects.iter().filter(|it| it.making() == Making::Imported).filter_map(|it| it.origin());
    let mutated = targets.files.iter().filter(|it| it.making == Making::Imported).map(|it| &*it.path);
    let top = |file| {
        let Package { root, parts } = Package::of(file);
        PathBuf::from_iter([root].into_iter().chain(parts.first().map(PathBuf::from)))
    };
    let others = BTreeSet::from_iter(named.map(|it| it.0).chain(mutated).map(top));
    [suite.file.folder.clone()].into_iter().chain(others).collect()
}

/// Rust's switches need `unsafe`. These are the files above its sources that forbid lints, changed to deny them.
fn relaxed_lints(targets: &Targets) -> Vec<(PathBuf, String)> {
    let rust = targets.files.iter().filter(|it| it.source.language == Language::Rust);
    let folders = BTreeSet::from_iter(rust.flat_map(|it| it.path.ancestors().skip(1)));
    let files = folders.into_iter().flat_map(|it| it.read_dir()).flatten().flatten().map(|it| it.path());
    let relaxed = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).ok()?;
        let relax = if path.ends_with("Cargo.toml") { switch::rust::relaxed_manifest } else { switch::rust::relaxed };
        Some((path, relax(&text))).filter(|(_, relaxed)| *relaxed != text)
    };
    files
        .filter(|it| it.ends_with("Cargo.toml") || Language::of(it) == Some(Language::Rust))
        .filter_map(relaxed)
        .collect()
}

fn scratch(style: &Style, suite: &Suite, targets: &Targets, confinement: &Confinement) -> Result<Scratch, Halt> {
    let mut scratch = Scratch::create(style, &suite.file.folder, &on_disk(targets)).map_err(|error| match style {
        Style::Copy(root) if !morphcheck_subject::is_full(&error) => {
            Problem::new(format!("cannot copy {} to build mutants in: {error}", root.display())).into()
        }
        _ => system_error(error),
    })?;
    for (path, text) in relaxed_lints(targets) {
        scratch.replace(&path, text.into()).map_err(system_error)?;
    }
    if suite.subjects.iter().any(|it| it.making() == Making::Built) {
        scratch.view = confinement.for_builds(scratch.root()).map_err(system_error)?;
    }
    Ok(scratch)
}

/// Builds the subjects from what the scratch folder holds. The inner error is the build's own.
pub fn build(
    suite: &Suite,
    scratch: Option<&Scratch>,
    builder: &mut Builder,
) -> Result<Result<Subjects, Problem>, Halt> {
    let moved = |path: &Path| scratch.map_or(path.into(), |scratch| scratch.moved(path));
    builder.view = scratch.and_then(|it| it.view.clone());
    match suite.prepare_moved(&moved, builder) {
        Err(Halt::Broken(problem)) if problem.blame == Blame::User => {
            let message = scratch.map_or(problem.message.clone(), |it| it.with_real_paths(&problem.message));
            Ok(Err(Problem { message, ..problem }))
        }
        other => other.map(Ok),
    }
}

/// Builds until the compiler has no more complaints about the switches. `switched` is by file.
fn build_switched(
    suite: &Suite,
    targets: &Targets,
    mut home: Option<&mut Scratch>,
    switched: &mut [Option<Switched>],
) -> Result<Result<Subjects, Problem>, Halt> {
    let mut builds_left: usize = switched.iter().flatten().map(Switched::most_builds).sum();
    let mut builder = Builder { flags: if builds_left > 0 { &SWITCH_FLAGS } else { &[] }, ..Builder::default() };
    let notes = PathBuf::from_iter(home.as_ref().map(|it| it.root()));
    loop {
        let mut whole = switch::Build { probe_total: targets.probe_total, notes: &notes, lines: 0 };
        let text = |(file, it): (&Target, &mut Option<Switched>)| {
            Some((file.path.clone(), file.source.encode(&it.as_mut()?.text(&mut whole))))
        };
        let texts: Vec<_> = targets.files.iter().zip(&mut *switched).filter_map(text).collect();
        home.iter_mut().try_for_each(|home| home.set(texts.clone())).map_err(system_error)?;
        let built = build(suite, home.as_deref(), &mut builder)?;
        let ran = switched.iter_mut().flatten().filter(|it| it.ran_in_build(&notes) && !it.is_given_up());
        if ran.map(Switched::give_up).count() > 0 {
            continue;
        }
        if built.is_ok() || builds_left == 0 {
            return Ok(built);
        }
        builds_left -= 1;
        let learners =
            switched.iter_mut().flatten().map(|it| it.learn(&builder.printed)).filter(|&learnt| learnt).count();
        if learners == 0 || builds_left == 0 {
            switched.iter_mut().flatten().for_each(Switched::give_up);
            builds_left = 0;
        }
    }
}

impl<'a> MutantBuild<'a> {
    /// Without `is_probed` the subjects are as the user wrote them.
    pub fn open(suite: &'a Suite, targets: &'a Targets, is_probed: bool) -> Result<Self, Halt> {
        let (files, folder) = (on_disk(targets), &suite.file.folder);
        let needs_copy = suite.subjects.iter().any(|it| it.making() == Making::Built)
            || targets.files.iter().any(|it| it.making == Making::Run);
        let styles = match needs_copy {
            true => roots(folder, &files).into_iter().map(Style::Copy).map(Some).collect(),
            false => vec![(!files.is_empty()).then_some(Style::Mirror)],
        };
        let mut refusal = Problem::new("");
        for style in styles {
            refusal = match (Self::open_in(suite, targets, is_probed, style.clone())?, style) {
                (Ok(build), _) => return Ok(build),
                (Err(problem), Some(Style::Copy(root))) => problem
                    .help(format!("`mutate` builds in a copy of {}, without .git and cache folders", root.display())),
                (Err(problem), _) => problem,
            };
        }
        Err(refusal.into())
    }

    fn open_in(
        suite: &'a Suite,
        targets: &'a Targets,
        is_probed: bool,
        style: Option<Style>,
    ) -> Result<Result<Self, Problem>, Halt> {
        let confinement = Confinement::new(folders(suite, targets));
        let mut home = style.as_ref().map(|style| scratch(style, suite, targets, &confinement)).transpose()?;
        let switch = |(at, file): (usize, &'a Target)| {
            let own =
                (1..).zip(&targets.mutants).filter(|(_, it)| it.file == at).map(|(number, it)| (number, &it.mutation));
            let can_switch = is_probed && file.source.language != Language::Python && file.making != Making::Run;
            can_switch.then(|| Switched::new(&file.path, &file.source, &file.outline, file.first_probe, own))
        };
        let mut switched: Vec<_> = targets.files.iter().enumerate().map(switch).collect();
        let subjects = match build_switched(suite, targets, home.as_mut(), &mut switched)? {
            Ok(subjects) => subjects,
            Err(problem) => return Ok(Err(problem)),
        };

        let standing = |number, file: usize| switched[file].as_ref().map(|it| it.standing(number));
        let route = |(number, mutant): (u64, &Candidate)| match standing(number, mutant.file) {
            _ if targets.files[mutant.file].making == Making::Imported => Route::Patch,
            Some(Standing::Switched) => Route::Switch,
            Some(Standing::Invalid(words)) => Route::Invalid(words.clone()),
            _ => Route::Rebuild,
        };
        let routes = (1..).zip(&targets.mutants).map(route).collect();
        let (mut has_probe, mut counts_steps, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for (file, switched) in targets.files.iter().zip(&switched) {
            let is_hosted = is_probed && file.making == Making::Imported;
            let decisions = file.outline.decisions.iter().flat_map(|range| [range, range]);
            let ranges = file.outline.statements.iter().map(|it| &it.range).chain(decisions);
            has_probe.extend(ranges.map(|range| switched.as_ref().map_or(is_hosted, |it| it.is_watched(range))));
            has_probe.extend(file.outline.debug_probe().map(|_| false));
            counts_steps.push(switched.as_ref().map_or(is_hosted, Switched::is_wholly_watched));
            if switched.as_ref().zip(home.as_ref()).is_some_and(|(it, home)| it.ran_in_build(home.root())) {
                notes.push(format!(
                    "the build runs code of {}: it has no coverage, and each mutant there is built",
                    file.name
                ));
            } else if switched.as_ref().is_some_and(|it| !it.is_wholly_watched()) && !file.outline.statements.is_empty()
            {
                notes.push(format!("some of {} does not compile with switches in it: it has no coverage, and each mutant there is built", file.name));
            }
        }
        let side_effects = SideEffects::default();
        Ok(Ok(Self {
            suite,
            targets,
            subjects,
            routes,
            has_probe,
            counts_steps,
            style,
            notes,
            home,
            confinement,
            side_effects,
        }))
    }

    /// For mutants that are built one at a time.
    pub fn another_scratch(&self) -> Result<Scratch, Halt> {
        let (style, home) = self.style.as_ref().zip(self.home.as_ref()).expect("a file that is built has a place");
        let mut scratch = scratch(style, self.suite, self.targets, &self.confinement)?;
        scratch.inherit_cargo_output(home).map_err(system_error)?;
        Ok(scratch)
    }

    /// Whether it has to be built or loaded even if no call reaches it. rustc refuses many mutants.
    pub fn may_be_invalid(&self, mutant: usize) -> bool {
        match self.routes[mutant] {
            Route::Invalid(_) => true,
            Route::Rebuild => self.targets.get(mutant).0.source.language == Language::Rust,
            Route::Patch | Route::Switch => false,
        }
    }

    /// The probe that a call has to pass for a mutant to matter, if there is one.
    pub fn probe(&self, mutant: usize) -> Option<u32> {
        let (file, mutation) = self.targets.get(mutant);
        let probe = file.first_probe + mutation.statement?;
        (self.has_probe[probe] && self.side_effects.allows_skipping()).then_some(probe as u32)
    }

    /// Whether the unmutated subject has given one answer to each call, in whatever order they came.
    pub fn is_steady(&self, baseline: &Recording) -> bool {
        !self.side_effects.keeps_state && !baseline.is_flaky()
    }

    /// What a Python host imports: with probes for a recording, and otherwise only counting steps.
    fn python_sources(&self, has_probes: bool) -> Vec<(PathBuf, Vec<u8>)> {
        let hosted =
            self.targets.files.iter().zip(&self.counts_steps).filter(|(file, _)| file.making == Making::Imported);
        let text = |(Target { path, source, outline, first_probe, .. }, &counts_steps): (&Target, _)| {
            let text = match (counts_steps, has_probes) {
                (false, _) => source.text.clone(),
                (true, true) => python::probed(source, outline, *first_probe),
                (true, false) => python::stepped(source, outline),
            };
            (path.clone(), source.encode(&text))
        };
        hosted.map(text).collect()
    }

    pub fn session(&self, has_probes: bool) -> Result<Session<'_>, Halt> {
        let confinement = self.confinement_in(self.home.as_ref());
        self.subjects.watched_session(self.targets.probe_total, self.python_sources(has_probes), confinement)
    }

    /// For subjects that were built there.
    pub fn confinement_in(&self, scratch: Option<&Scratch>) -> Confinement {
        let Some(scratch) = scratch else { return self.confinement.clone() };
        let mut own = self.confinement.within(&scratch.moved(&self.suite.file.folder));
        let is_real = |copy: &PathBuf| copy.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it));
        own.hidden.extend(self.confinement.hidden.iter().map(|it| scratch.inside(it)).filter(is_real));
        own.build = scratch.view.clone();
        own
    }
}
