//! One thread's means of running mutants, one after another, each in workers that no other has used.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use morphcheck::results::FailureKind;
use morphcheck_formula::{Blame, Call, Caller, Fault, Halt, Problem, Reply};
use morphcheck_mutant::{Language, python, switch};
use morphcheck_subject::{Builder, Making, Patch, Session, Subjects, Watch, Word, system_error};

use crate::build::{self, MutantBuild, Route};
use crate::observation::probe_memory;
use crate::recording::Recording;
use crate::scratch::Scratch;
use morphcheck_run::store::code::Code;

/// The error is why the mutant doesn't build.
pub type Valid<T> = Result<T, String>;

/// How far past the original a call may go: so many times as far, and then so much.
struct Patience {
    steps: (u64, u64),
    time: (u32, Duration),
}

/// A mutant that is merely slower must not pass for endless.
const AT_FIRST: Patience = Patience { steps: (100, 100_000), time: (30, Duration::from_secs(2)) };
/// Once it has run into a limit it is detected, and only its other cells are at stake.
const AFTERWARDS: Patience = Patience { steps: (10, 1000), time: (5, Duration::from_millis(200)) };

/// A running mutant.
pub struct Mutated<'a, 'b> {
    session: &'a mut Session<'b>,
    has_stalled: bool,
    /// It doesn't load, so every call fails.
    broken: Option<Fault>,
}

impl Mutated<'_, '_> {
    /// Sets the limits for calls like some that took the original so many steps.
    pub fn allow(&mut self, recording: &Recording, steps: u64) {
        let Patience { steps: (factor, more), time } = if self.has_stalled { AFTERWARDS } else { AT_FIRST };
        let relative = steps.saturating_add(recording.warm_up).saturating_mul(factor).saturating_add(more);
        // A mutant may take the long way where the original stopped early.
        probe_memory(self.session)
            .set(Word::Limit, relative.max(if self.has_stalled { 0 } else { recording.most_steps.saturating_mul(2) }));
        self.session.limits.timeout = self.session.subjects().limits.timeout.min(recording.slowest * time.0 + time.1);
    }

    /// Takes a subject that doesn't load for the mutant's doing.
    fn blame<T>(&mut self, attempt: Result<T, Halt>) -> Result<Option<T>, Halt> {
        match attempt {
            Err(Halt::Broken(problem)) if problem.blame == Blame::User => {
                let cause = problem.message.lines().last().unwrap_or_default().trim();
                self.broken = Some(Fault::new(FailureKind::Crash, "", format!("did not load: {cause}")));
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl Caller for Mutated<'_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let attempt = self.broken.is_none().then(|| self.session.call(calls)).transpose();
        let replies = self.blame(attempt)?.flatten();
        let replies =
            replies.unwrap_or_else(|| self.broken.iter().cycle().take(calls.len()).cloned().map(Reply::from).collect());
        self.has_stalled |= replies.iter().filter_map(Reply::fault).any(|fault| fault.kind.is_slow());
        Ok(replies)
    }
}

pub struct MutantRunner<'a> {
    build: &'a MutantBuild<'a>,
    baseline: &'a Recording,
    /// Whether running Python modules again in a fork gives what a fresh import does.
    pub can_reload: bool,
    session: Session<'a>,
    build_folder: Option<Scratch>,
    /// By file: what the build writes when that file is saved unchanged.
    original_code: HashMap<usize, Code>,
}

fn watch<'a>(session: &'a mut Session) -> &'a mut Watch {
    session.watch.as_mut().expect("`mutate` has only watched sessions")
}

fn run<T>(
    session: &mut Session,
    baseline: &Recording,
    work: impl FnOnce(&mut Mutated) -> Result<T, Halt>,
) -> Result<Valid<T>, Halt> {
    let mut mutated = Mutated { session, has_stalled: false, broken: None };
    mutated.allow(baseline, 0);
    let patched = mutated.session.apply_patch();
    match mutated.blame(patched)?.flatten() {
        Some(cause) => Ok(Err(cause)),
        None => work(&mut mutated).map(Ok),
    }
}

/// The first error that a compiler printed, without its place.
fn first_error(problem: &Problem) -> String {
    let message = &problem.message;
    let line = message.lines().find_map(|line| Some(line.split_once("error")?.1.split_once(": ")?.1));
    line.or(message.lines().last()).unwrap_or_default().into()
}

impl<'a> MutantRunner<'a> {
    pub fn new(build: &'a MutantBuild, baseline: &'a Recording) -> Result<Self, Halt> {
        let session = build.session(false)?;
        Ok(Self { build, baseline, can_reload: true, session, build_folder: None, original_code: HashMap::new() })
    }

    fn patch(&self, mutant: usize, counts_steps: bool) -> Patch {
        let (file, mutation) = self.build.targets.get(mutant);
        let unit = python::unit(&file.source, &file.outline, mutation, counts_steps);
        let runs_on_import = self.baseline.reaches_every_call(self.build.probe(mutant));
        Patch { path: file.path.clone(), lines: unit.lines, text: file.source.encode(&unit.text), runs_on_import }
    }

    pub fn with_patch<T>(
        &mut self,
        patch: Patch,
        work: impl FnOnce(&mut Mutated) -> Result<T, Halt>,
    ) -> Result<Valid<T>, Halt> {
        probe_memory(&self.session).set(Word::Limit, u64::MAX);
        self.session.load()?;
        watch(&mut self.session).patch = Some(patch);
        let outcome = run(&mut self.session, self.baseline, work);
        watch(&mut self.session).patch = None;
        self.session.refresh()?;
        outcome
    }

    pub fn with_mutant<T>(
        &mut self,
        mutant: usize,
        work: impl FnOnce(&mut Mutated) -> Result<T, Halt>,
    ) -> Result<Valid<T>, Halt> {
        let (build, (file, mutation)) = (self.build, self.build.targets.get(mutant));
        let counts_steps = build.counts_steps[build.targets.mutants[mutant].file];
        match &build.routes[mutant] {
            Route::Invalid(cause) => Ok(Err(cause.clone())),
            Route::Patch => {
                let patch = self.patch(mutant, counts_steps);
                if build.side_effects.allows_fork(patch.runs_on_import) && (self.can_reload || !patch.runs_on_import) {
                    return self.with_patch(patch, work);
                }
                if let Err(cause) = self.is_same_code(mutant)? {
                    return Ok(Err(cause));
                }
                let (mut fresh, edited) = (build.session(false)?, mutation.apply_to_file(&file.source));
                watch(&mut fresh).edits.push((file.path.clone(), file.source.encode(&edited)));
                for (_, text) in watch(&mut fresh).sources.iter_mut().filter(|(path, _)| *path == patch.path) {
                    let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
                    *text = [&lines[..patch.lines.start], &[&patch.text], &lines[patch.lines.end..]].concat().concat();
                }
                run(&mut fresh, self.baseline, work)
            }
            Route::Switch => {
                // A constructor runs when the library is loaded, which a fork doesn't repeat.
                let runs_on_load = self.baseline.reaches_every_call(build.probe(mutant));
                let mut fresh = runs_on_load.then(|| build.session(false)).transpose()?;
                let session = fresh.as_mut().unwrap_or(&mut self.session);
                probe_memory(session).set(Word::Mutant, mutant as u64 + 1);
                let outcome = run(session, self.baseline, work);
                probe_memory(session).set(Word::Mutant, 0);
                session.refresh()?;
                outcome
            }
            Route::Rebuild => {
                let text = match counts_steps {
                    true => switch::stepped(&file.source, mutation, build.targets.probe_total),
                    false => mutation.apply_to_file(&file.source),
                };
                self.with_texts(vec![(file.path.clone(), file.source.encode(&text))], work)
            }
        }
    }

    /// Runs the subjects as they are with these texts in place of files.
    pub fn with_texts<T>(
        &mut self,
        texts: Vec<(PathBuf, Vec<u8>)>,
        work: impl FnOnce(&mut Mutated) -> Result<T, Halt>,
    ) -> Result<Valid<T>, Halt> {
        let subjects = match self.rebuild(texts)? {
            Ok(subjects) => subjects,
            Err(cause) => return Ok(Err(cause)),
        };
        let confinement = self.build.confinement_in(self.build_folder.as_ref());
        let mut session = subjects.watched_session(self.build.targets.probe_total, Vec::new(), confinement)?;
        run(&mut session, self.baseline, work)
    }

    /// The same for Python functions, and for the programs that they start.
    pub fn with_imports<T>(
        &self,
        texts: Vec<(PathBuf, Vec<u8>)>,
        work: impl FnOnce(&mut Mutated) -> Result<T, Halt>,
    ) -> Result<Valid<T>, Halt> {
        let mut fresh = self.build.session(false)?;
        watch(&mut fresh).sources.retain(|(path, _)| texts.iter().all(|(other, _)| other != path));
        watch(&mut fresh).sources.extend(texts.clone());
        watch(&mut fresh).edits = texts;
        run(&mut fresh, self.baseline, work)
    }

    fn rebuild(&mut self, texts: Vec<(PathBuf, Vec<u8>)>) -> Result<Valid<Subjects>, Halt> {
        let build = self.build;
        let build_folder = match self.build_folder.take() {
            Some(build_folder) => build_folder,
            None => build.another_scratch()?,
        };
        let build_folder = self.build_folder.insert(build_folder);
        build_folder.set(texts).map_err(system_error)?;
        let mut builder = Builder { flags: &["-g0"], like: Some(&build.subjects), ..Builder::default() };
        Ok(build::build(build.suite, Some(build_folder), &mut builder)?.map_err(|problem| first_error(&problem)))
    }

    fn code(&mut self, mutant: usize, text: &str) -> Result<Valid<Code>, Halt> {
        let (file, _) = self.build.targets.get(mutant);
        let is_built = file.making == Making::Built;
        // A first build also writes what no later one does, such as Cargo's build scripts.
        if is_built && self.build_folder.is_none() {
            _ = self.rebuild(Vec::new())?;
        }
        // What an earlier build wrote must be older than this.
        self.build_folder.iter_mut().try_for_each(|build_folder| build_folder.set(Vec::new())).map_err(system_error)?;
        let began = SystemTime::now();
        let built = self.rebuild(vec![(file.path.clone(), file.source.encode(text))])?;
        let folder = self.build_folder.as_ref().map(Scratch::root).filter(|_| is_built);
        Ok(built.map(|subjects| Code::of(&subjects, folder, began)))
    }

    /// Whether the mutant compiles to what the original does.
    pub fn is_same_code(&mut self, mutant: usize) -> Result<Valid<bool>, Halt> {
        let (file, mutation) = self.build.targets.get(mutant);
        match file.making {
            Making::Imported => {
                let patch = self.patch(mutant, false);
                let original: String =
                    file.source.text.split_inclusive('\n').take(patch.lines.end).skip(patch.lines.start).collect();
                probe_memory(&self.session).set(Word::Limit, u64::MAX);
                let answer = self.session.compare_patch(&patch, &file.source.encode(&original));
                self.session.refresh()?;
                answer
            }
            Making::Run | Making::Fixed => Ok(Ok(false)),
            // What the build compiles says nothing about a script.
            _ if file.source.language == Language::Python => Ok(Ok(false)),
            Making::Compiled | Making::Built => self.compiles_alike(mutant, &mutation.apply_to_file(&file.source)),
        }
    }

    /// Whether `text` compiles to what the mutant's file does.
    pub fn compiles_alike(&mut self, mutant: usize, text: &str) -> Result<Valid<bool>, Halt> {
        let at = self.build.targets.mutants[mutant].file;
        if !self.original_code.contains_key(&at) {
            let code = self.code(mutant, &self.build.targets.files[at].source.text)?.unwrap_or_default();
            self.original_code.insert(at, code);
        }
        Ok(self.code(mutant, text)?.map(|code| code.is_same_as(&self.original_code[&at])))
    }
}
