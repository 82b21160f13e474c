//! `discover`: learn what a function takes, build a suite of the catalog's candidates for it, run that through the loop,
//! and sort what comes of it. What it knows of any kind of value comes from the catalog and the domains.
//!
//! This crate is internal to morphcheck and may change in any release.

mod adapter;
pub mod calls;
mod candidates;
mod destination;
mod examination;
mod examine;
mod faults;
mod finding;
mod function;
mod grouping;
mod guided;
mod import;
mod learn;
mod merging;
mod parameters;
mod plan;
mod reproduction;
mod runner;
mod samples;
mod signature;
mod stages;
mod suite_parts;
mod survey;
mod suspects;
mod target;
mod verdicts;
mod write;

use std::path::Path;
use std::time::Instant;

use destination::Destination;
pub use examine::{Examined, examine};
pub use import::python_import;
pub use import::relative;
use morphcheck::awake;
use morphcheck_formula::discovery::{Guess, Narrowing};
use morphcheck_formula::{Halt, Problem};
use morphcheck_report::{Command, Level, Status, SuiteReport, diagnostic};
use morphcheck_run::{Progress, SYSTEM_CLOCK, Watcher};
use morphcheck_subject::{Making, Subject};
use morphcheck_suite::catalog::Catalog;
use morphcheck_suite::file::absolute_folder;
use morphcheck_value::DType;
pub use parameters::{Given, source};
pub use plan::{Entrances, Plan};
pub use reproduction::Import;
pub use runner::{LEAST_TIMEOUT, is_accident, what_it_did};
pub use signature::{Arguments, Describer, Parameter, Signature};
pub use target::Request;
use target::Target;

/// The most values that the user's files may hold together. Further files are left out, and a note says so.
const MOST_FILE_VALUES: usize = 1 << 28;

#[derive(Default)]
pub struct Found {
    /// The gravest first.
    pub reports: Vec<SuiteReport>,
    pub is_many: bool,
    /// Among many functions, those that took nothing.
    pub left_out: Vec<String>,
}

/// A guess for each form and dtype among the files, the commonest first; and a note if some were left out.
fn read_examples(catalog: &Catalog, globs: &[String]) -> Result<(Vec<Guess>, Option<String>), Problem> {
    if globs.is_empty() {
        return Ok(Default::default());
    }
    let files = plan::parse_input(catalog, serde_json::json!({ "files": globs }), &absolute_folder(Path::new("."))?)?;
    let (mut guesses, mut weight, mut note) = (Vec::<Guess>::new(), 0, None);
    for index in 0..u128::from(files.listed()) {
        if weight > MOST_FILE_VALUES {
            note = Some(format!("only the first {index} of {} files were read", files.listed()));
            break;
        }
        let value = files.nth(index, &[]).map_err(|problem| Problem { span: None, ..problem })?;
        let value = value.array().map_or(value, morphcheck_value::Value::Array);
        let Some(own) = catalog.vocabulary.forms().into_iter().find_map(|form| (form.of_example)(form, &value)) else {
            let file = files.origin(index, true).map(|it| it.to_string()).unwrap_or_default();
            return Err(Problem::new(format!("{file} holds no image or list of numbers")));
        };
        weight += value.weight();
        match guesses.iter_mut().find(|it| (it.form, it.channels, it.dtype) == (own.form, own.channels, own.dtype)) {
            Some(alike) => {
                alike.range = (alike.range.0.min(own.range.0), alike.range.1.max(own.range.1));
                alike.examples.extend(own.examples);
            }
            None => guesses.push(own),
        }
    }
    guesses.sort_by_key(|guess| std::cmp::Reverse(guess.examples.len()));
    Ok((guesses, note))
}

/// Which of the subjects stand for one function.
type Callees = (Entrances, Option<Describer>);

/// Each function as one subject or two, with another that describes it; and which those are.
fn subjects(target: &Target) -> (Vec<(String, Subject)>, Vec<Callees>) {
    let (mut subjects, mut entrances) = (Vec::new(), Vec::new());
    for target::Function { name, subject, .. } in &target.functions {
        let mut add = |subject| {
            subjects.push((name.clone(), subject));
            subjects.len() - 1
        };
        let arrays = (!subject.takes_lists()).then(|| add(subject.clone()));
        let has_lists = subject.takes_lists() || matches!(subject.making(), Making::Imported | Making::Run);
        let lists = has_lists.then(|| add(subject.with_lists()));
        entrances.push((Entrances { arrays, lists }, subject.describer().map(|it| Describer(add(it)))));
    }
    (subjects, entrances)
}

fn interrupted(stopped: &str) -> SuiteReport {
    let (command, status) = (Command::Discover, Status::Interrupted);
    SuiteReport { command, status, stopped: Some(stopped.into()), ..SuiteReport::default() }
}

/// Refuses the flags for calls where they would be ignored.
fn check_calls(request: &Request, target: &Target) -> Result<(), Problem> {
    let has_calls = !request.examples.is_empty() || !request.set.is_empty() || request.calls.is_some();
    if has_calls && target.functions.iter().any(|it| it.subject.python_place().is_none()) {
        return Err(Problem::new("--example, --calls and --set are for Python functions"));
    }
    let catalog = Catalog::of(request.vocabulary)?;
    if let Some(name) = request.required.iter().find(|name| survey::is_surveyed(catalog, name))
        && target.functions.iter().any(|it| it.subject.python_place().is_none())
    {
        return Err(Problem::new(format!("--as {name} is for Python functions")));
    }
    if !request.examples.is_empty() && (target.is_module || target.functions.len() > 1) {
        return Err(Problem::new("--example is a call of one function").help("name it, as in file.py:function"));
    }
    Ok(())
}

fn run(request: &Request, target: &Target, began: Instant, watch: Watcher) -> Result<Found, Halt> {
    let catalog = Catalog::of(request.vocabulary)?;
    let form = request.narrowing.form.or(candidates::check_required(catalog, request.required)?);
    let (examples, unread) = read_examples(catalog, request.globs)?;
    let recorded = request.calls.map(morphcheck_subject::read_calls).transpose()?.unwrap_or_default();
    check_calls(request, target)?;
    let destination = request.write.map(|path| Destination::new(path, target, request)).transpose()?;
    let (subjects, entrances) = subjects(target);
    let subjects = target.prepare(subjects)?;
    let mut sessions = Vec::from_iter((0..target.options.job_count()).map(|_| subjects.session()));
    std::thread::scope(|scope| {
        let loading = Vec::from_iter(sessions.iter_mut().map(|session| scope.spawn(|| session.load())));
        loading.into_iter().try_for_each(|thread| thread.join().expect("loading doesn't panic"))
    })?;
    let mut found = Found { is_many: target.is_module || target.functions.len() > 1, ..Found::default() };
    let mut origins = Vec::new();
    for (function, (entrances, describer)) in target.functions.iter().zip(entrances) {
        let began = if found.is_many { awake::now() } else { began };
        let assumes_bytes = function.subject.is_untyped() && request.narrowing.dtypes.is_empty() && examples.is_empty();
        let dtypes = if assumes_bytes { vec![DType::U8] } else { request.narrowing.dtypes.clone() };
        let annotation = subjects.annotation(entrances.arrays.or(entrances.lists).unwrap_or(0));
        // A C++ container takes a list as it takes an array.
        let lists = entrances.lists.or(entrances.arrays.filter(|_| !annotation.is_empty()));
        let plan = Plan {
            catalog,
            file: &target.file,
            subjects: Some(&subjects),
            entrances: Entrances { lists, ..entrances },
            annotation,
            is_in_module: target.is_module,
            is_untyped: function.subject.is_untyped(),
            traits: &[],
            narrowing: Narrowing { form, dtypes, ..request.narrowing },
            examples: &examples,
            required: request.required,
            rounds: request.rounds,
            seed: target.options.seed.unwrap_or(0),
            limits: target.limits,
            // A slow import or build leaves at least half of the time.
            budget: request.budget.saturating_sub(awake::since(began)).max(request.budget / 2),
            clock: SYSTEM_CLOCK,
            announce: &|stage| watch(Progress::Discovering { function: &function.name, stage }),
        };
        let import = |callee| target.import(function, request.known_as, &subjects, callee);
        let name = function.subject.python_place().map(|(place, name)| format!("{place}:{name}")).unwrap_or_default();
        let (given, destination) = (
            Given { examples: request.examples, set: request.set, recorded: &recorded, objects: &[] },
            destination.as_ref(),
        );
        let examined = match describer {
            Some(describer) => {
                let function =
                    function::Function { plan: &plan, name: &name, describer, given, import: &import, destination };
                function.examine(&mut sessions, found.is_many)
            }
            None => examine(&plan, &mut sessions, import, destination).map(|it| (it, Vec::new())),
        };
        let (mut report, own_origins) = match examined {
            Ok((Examined::Report(report), origins)) => (*report, origins),
            Ok((Examined::NothingTaken(_), _)) if found.is_many => {
                found.left_out.push(function.name.clone());
                continue;
            }
            Ok((Examined::NothingTaken(complaint), _)) => {
                let problem =
                    Problem::new(format!("{} answers none of the inputs that were tried: {complaint}", function.name));
                let help = "give a call that works with --example or --calls, \
                            or say what it takes with --inputs, --takes, --size or --values";
                return Err(problem.help(help).into());
            }
            Err(Halt::Interrupted) => (interrupted("interrupted"), Vec::new()),
            Err(halt) => return Err(halt),
        };
        report.count_findings();
        let bytes = "a library doesn't say what its pointers hold, so it got uint8; --dtype names another";
        report.notes.extend(assumes_bytes.then(|| bytes.into()).into_iter().chain(unread.clone()));
        let (status, name, seconds) = (report.status, function.name.clone(), awake::since(began).as_secs_f64());
        found.reports.push(SuiteReport { name, command: Command::Discover, seed: plan.seed, seconds, ..report });
        origins.push(own_origins);
        if status == Status::Interrupted || (status == Status::Failed && target.options.fail_fast) {
            break;
        }
    }
    if found.reports.is_empty() {
        let name = &target.file.name;
        return Err(Problem::new(format!("no function of {name} answers any of the calls that were tried")).into());
    }
    grouping::group(&mut found.reports, &origins);
    found.reports.sort_by_key(|it| it.findings.first().map_or((true, Level::Refusal), |it| (false, it.level)));
    Ok(found)
}

/// The error is ready to print.
pub fn discover(request: &Request, watch: Watcher) -> Result<Found, String> {
    let began = awake::now();
    watch(Progress::Starting);
    morphcheck_subject::confine_all_subjects();
    let target = Target::read(request)?;
    match run(request, &target, began, watch) {
        Ok(found) => Ok(found),
        Err(Halt::Broken(problem)) if problem.span.is_none() => Err(diagnostic::render(&problem, None)),
        Err(Halt::Broken(problem)) => Err(target.file.render(&problem)),
        Err(Halt::Interrupted) => {
            let report = SuiteReport { name: target.file.name, ..interrupted("interrupted before the first call") };
            Ok(Found { reports: vec![report], ..Found::default() })
        }
    }
}
