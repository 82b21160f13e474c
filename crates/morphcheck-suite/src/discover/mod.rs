//! `discover`: learn what a function takes, put the catalog to it, and sort what comes of that.

mod condition;
mod excuses;
mod faults;
mod kind;
mod lab;
mod law;
mod lead;
mod learn;
mod outcome;
mod profile;
mod returns;
mod script;
mod search;
mod study;
mod suspects;
mod target;
mod verdicts;
mod write;

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

pub use kind::Form;
use morphcheck_formula::call::Halt;
use morphcheck_formula::problem::Problem;
use morphcheck_report::{Command, Discovery, Level, Status, SuiteReport, diagnostic};
use morphcheck_subject::{Making, Session};
use morphcheck_value::DType;

use crate::Options;
use crate::catalog::{CATALOG, Instance, Stated};
use crate::progress::{Progress, Watcher};
use kind::Kind;
use lab::Lab;
use learn::{Entrances, Learner};
use search::Search;
use study::Study;
use target::{Function, Target};
use write::Destination;

/// The most values that the user's files may hold together. Further files are left out, and a note says so.
const MOST_FILE_VALUES: usize = 1 << 28;

/// What the user says of the inputs.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    pub form: Option<Form>,
    pub dtypes: Vec<DType>,
    pub size: Option<(usize, usize)>,
    pub values: Option<(f64, f64)>,
}

pub struct Request<'a> {
    pub target: &'a str,
    /// For a live function of the Python package: `place:name`, or its name alone if it can't be found again.
    pub known_as: Option<&'a str>,
    /// Families and relations that must hold.
    pub required: &'a [String],
    pub globs: &'a [String],
    pub write: Option<&'a Path>,
    pub narrowing: Narrowing,
    /// For each function.
    pub budget: Duration,
    pub options: Options,
}

pub struct Found {
    /// The gravest first.
    pub reports: Vec<SuiteReport>,
    pub is_many: bool,
    /// Among many functions, those that took nothing.
    pub left_out: Vec<String>,
}

fn required(names: &[String]) -> Result<Vec<Instance>, Problem> {
    let mut all = Vec::new();
    for name in names {
        let instances = CATALOG.expand(name, &Stated::default())?;
        let problem = match &instances[..] {
            [Instance { lacks: Some(key), .. }] => format!("`{name}` needs a `{key}`"),
            _ if instances.iter().any(|it| it.mentions("s") || it.mentions("r")) => {
                format!("`{name}` speaks of functions of several arguments")
            }
            _ => {
                all.extend(instances.into_iter().filter(|it| it.lacks.is_none()));
                continue;
            }
        };
        return Err(Problem::new(problem).help("put it in a suite, and run `morphcheck check`"));
    }
    Ok(all)
}

/// The kinds of the files, and a note if some were left out.
fn read_files(globs: &[String]) -> Result<(Vec<Kind>, Option<String>), Problem> {
    if globs.is_empty() {
        return Ok((Vec::new(), None));
    }
    let files = kind::input(
        &format!("{{ files = {} }}", serde_json::json!(globs)),
        &crate::file::absolute_folder(Path::new("."))?,
    )?;
    let (mut arrays, mut values) = (Vec::new(), 0);
    for index in 0..u128::from(files.listed()) {
        if values > MOST_FILE_VALUES {
            return Ok((
                Kind::of_files(arrays),
                Some(format!("only the first {index} of {} files were read", files.listed())),
            ));
        }
        let array = files.nth(index, &[]).map_err(|problem| Problem { span: None, ..problem })?.array().ok();
        let array = array.filter(|it| (1..=3).contains(&it.shape().len()) && !it.is_empty()).ok_or_else(|| {
            Problem::new(format!("{} holds no image or list of numbers", files.origin(index, true).unwrap_or_default()))
        })?;
        values += array.len();
        arrays.push(array);
    }
    Ok((Kind::of_files(arrays), None))
}

/// What is the same for every function of a target.
struct Campaign<'a> {
    request: &'a Request<'a>,
    target: &'a Target,
    required: Vec<Instance>,
    files: Vec<Kind>,
    destination: Option<Destination>,
    watch: Watcher<'a>,
}

impl Campaign<'_> {
    /// The inner error says why the function took nothing.
    fn examine(
        &self,
        sessions: &mut [Session],
        function: &Function,
        entrances: Entrances,
        budget: Duration,
    ) -> Result<Result<SuiteReport, String>, Halt> {
        let Self { request, target, .. } = *self;
        let (seed, callee) = (target.options.seed.unwrap_or(0), entrances.arrays.or(entrances.lists).unwrap_or(0));
        let subjects = sessions[0].subjects();
        let annotation = subjects.annotation(callee);
        let announce = |stage| (self.watch)(Progress::Discovering { function: &function.name, stage });
        announce("learning what it takes");
        let mut lab = Lab::new(sessions, callee, seed, budget);
        lab.refresh()?;
        lab.limit_calls_to(budget / 2);
        lab.begin("learning", seed, 0.3);
        let needs_list = self.required.iter().any(|it| law::ONLY_OF_LISTS.contains(&it.name));
        let form = request.narrowing.form.or(needs_list.then_some(Form::List));
        let assumes_bytes = function.is_untyped() && request.narrowing.dtypes.is_empty() && self.files.is_empty();
        let dtypes = if assumes_bytes { vec![DType::U8] } else { request.narrowing.dtypes.clone() };
        let (narrowing, files) = (&Narrowing { form, dtypes, ..request.narrowing }, &self.files);
        let mut learner = Learner { lab: &mut lab, narrowing, entrances, files, complaint: None, was_unfit: false };
        let Some(profile) = learner.learn(annotation, target.is_module)? else {
            return Ok(Err(learner.complaint.map_or("the flags leave no input to try".into(), |(_, words)| words)));
        };
        let (takes, returns, mut laws) =
            (profile.takes_text(), profile.returns_text(), law::laws(&profile, &self.required));
        laws.retain(|law| law.name != "dtype-widening" || !function.is_untyped());
        let mut study = Study::new(lab, profile, laws);
        let named = Vec::from_iter(self.required.iter().map(|it| it.name));
        let entrance = entrances.lists.filter(|_| study.profile.takes_lists).unwrap_or(callee);
        let import = target.import(function, request.known_as, subjects, entrance);
        let rounds = (request.budget.as_secs() as usize / 5).clamp(1, 200);
        let search =
            Search { study: &mut study, seed, budget, rounds, named: &named, import: &import, announce: &announce };
        let search::Results { findings, suspected, is_random, mut notes } = search.run()?;

        let names = Vec::from_iter(findings.iter().flat_map(|it| it.failure.relations.iter().map(String::as_str)));
        let families = if is_random { Vec::new() } else { verdicts::families(&study, &suspected) };
        let mut relations = verdicts::relations(&study, &families, &names);
        relations.retain(|it| !is_random || it.name == "deterministic");
        let must_hold = study.find(|law| law.role == law::Role::Required);
        let is_silent = |law: &&usize| study.seen(**law).all(|(_, it)| !it.holds() && it.gap().is_none());
        let silent = must_hold.iter().filter(is_silent).count();
        // A few members of a family of images happen to make sense of a list.
        let is_untried = !is_random && silent > 0 && (silent == must_hold.len() || !study.profile.form().is_image());
        let stopped = match relations.iter().any(|it| it.name == "deterministic" && it.checked > 0) {
            false => Some("the budget ended before one input had been checked; give a larger --budget".to_owned()),
            true => is_untried.then(|| format!("{} could not be put to this function", request.required.join(" and "))),
        };
        if study.lab.was_cut && stopped.is_none() {
            notes.push("the budget cut some of the work short; a larger --budget allows more".into());
        }
        if assumes_bytes {
            notes.push("a library doesn't say what its pointers hold, so it got uint8; --dtype names another".into());
        }
        let mut errors = Vec::new();
        if let Some(destination) = &self.destination {
            announce("checking the suite");
            let written = match is_random {
                true => Err("error: no suite was written, since the function's answers vary".into()),
                false => destination.write(&study, &families, &names, &target.options),
            };
            match written {
                Ok(note) => notes.push(note),
                Err(error) => errors.push(error),
            }
        }
        let status = match findings.first().map(|it| it.level) {
            Some(Level::Fault | Level::Suspect) => Status::Failed,
            _ if !errors.is_empty() => Status::Error,
            _ if stopped.is_some() => Status::Inconclusive,
            _ => Status::Passed,
        };
        Ok(Ok(SuiteReport {
            status,
            cases: study.samples.len() as u64,
            calls: study.lab.calls.load(Ordering::Relaxed),
            discovery: Some(Discovery { takes, returns, families: families.iter().map(|it| it.0.into()).collect() }),
            stopped,
            relations,
            findings,
            notes,
            errors,
            ..SuiteReport::default()
        }))
    }

    fn run(&self, began: Instant) -> Result<Found, Halt> {
        let Self { request, target, .. } = *self;
        let mut subjects = Vec::new();
        let mut enter = |function: &Function| {
            let mut add = |subject| {
                subjects.push((function.name.clone(), subject));
                subjects.len() - 1
            };
            let subject = &function.subject;
            let arrays = (!subject.takes_lists()).then(|| add(subject.clone()));
            let has_lists = subject.takes_lists() || matches!(subject.making(), Making::Imported | Making::Run);
            Entrances { arrays, lists: has_lists.then(|| add(subject.with_lists())) }
        };
        let entrances = Vec::from_iter(target.functions.iter().map(&mut enter));
        let subjects = target.prepare(subjects)?;
        let mut sessions = Vec::from_iter((0..target.options.job_count()).map(|_| subjects.session()));
        std::thread::scope(|scope| {
            let loading = Vec::from_iter(sessions.iter_mut().map(|session| scope.spawn(|| session.load())));
            loading.into_iter().try_for_each(|thread| thread.join().expect("loading doesn't panic"))
        })?;
        let is_many = target.is_module || target.functions.len() > 1;
        let mut found = Found { reports: Vec::new(), is_many, left_out: Vec::new() };
        for (function, entrances) in target.functions.iter().zip(entrances) {
            // A slow import or build leaves at least half of the time.
            let began = if is_many { Instant::now() } else { began };
            let budget = request.budget.saturating_sub(began.elapsed()).max(request.budget / 2);
            let report = match self.examine(&mut sessions, function, entrances, budget) {
                Ok(Ok(report)) => report,
                Ok(Err(_)) if is_many => {
                    found.left_out.push(function.name.clone());
                    continue;
                }
                Ok(Err(complaint)) => {
                    let help = "wrap it in a function that takes one argument and returns numbers, \
                                or say what it takes with --inputs, --takes, --size or --values";
                    return Err(Problem::new(format!(
                        "{} answers none of the inputs that were tried: {complaint}",
                        function.name
                    ))
                    .help(help)
                    .into());
                }
                Err(Halt::Interrupted) => SuiteReport {
                    status: Status::Interrupted,
                    stopped: Some("interrupted".into()),
                    ..SuiteReport::default()
                },
                Err(halt) => return Err(halt),
            };
            let (status, seed, seconds) =
                (report.status, target.options.seed.unwrap_or(0), began.elapsed().as_secs_f64());
            found.reports.push(SuiteReport {
                name: function.name.clone(),
                command: Command::Discover,
                seed,
                seconds,
                ..report
            });
            if status == Status::Interrupted || (status == Status::Failed && target.options.fail_fast) {
                break;
            }
        }
        if found.reports.is_empty() {
            return Err(Problem::new(format!(
                "no function of {} takes any of the arrays that were tried",
                target.file.name
            ))
            .into());
        }
        found.reports.sort_by_key(|it| it.findings.first().map_or((true, Level::Refusal), |it| (false, it.level)));
        Ok(found)
    }
}

/// The error is ready to print.
pub fn discover(request: &Request, watch: Watcher) -> Result<Found, String> {
    let began = Instant::now();
    watch(Progress::Starting);
    let refuse = |problem| diagnostic::render(&problem, None);
    let (required, (files, note)) =
        (required(request.required).map_err(refuse)?, read_files(request.globs).map_err(refuse)?);
    let target = Target::read(request)?;
    let destination = request.write.map(|path| Destination::new(path, &target, request)).transpose().map_err(refuse)?;
    match (Campaign { request, target: &target, required, files, destination, watch }).run(began) {
        Ok(mut found) => {
            found.reports.iter_mut().for_each(|report| report.notes.extend(note.clone()));
            Ok(found)
        }
        Err(Halt::Broken(problem)) if problem.span.is_none() => Err(refuse(problem)),
        Err(Halt::Broken(problem)) => Err(target.file.render(&problem)),
        Err(Halt::Interrupted) => {
            let (name, stopped) = (target.file.name.clone(), Some("interrupted before the first call".into()));
            let report = SuiteReport {
                name,
                stopped,
                command: Command::Discover,
                status: Status::Interrupted,
                ..SuiteReport::default()
            };
            Ok(Found { reports: vec![report], is_many: false, left_out: Vec::new() })
        }
    }
}
