//! The functions of one module, examined side by side.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use morphcheck::runner;
use morphcheck_discover::{Given, Signature};
use morphcheck_formula::{Halt, Problem, Tolerance};
use morphcheck_report::{Command, Compared, Status, SuiteReport};
use morphcheck_run::Watcher;
use morphcheck_run::guided::corpus_key;
use morphcheck_subject::{Builder, RecordedCall, Session, Subject, Subjects};

use crate::difference::Rules;
use crate::examine::{Examined, Task, reached};
use crate::interface::compare_interfaces;
use crate::loading::{Loaded, load, subjects};
use crate::pair::Pair;
use crate::request::{Function, Module, NEW, OLD, Plan, Request};
use crate::spots::{Key, spots};

/// Refuses a function that the user has named, where there is nothing to compare.
fn check_named(plan: &Plan, Loaded { function, versions, .. }: &Loaded) -> Result<(), Problem> {
    let missing = versions
        .iter()
        .position(Option::is_none)
        .filter(|_| !plan.is_one_function || versions.iter().all(Option::is_none));
    if let Some(side) = missing {
        let name = function.subjects[side].as_ref().and_then(|it| Some(it.python_place()?.1)).unwrap_or(&function.name);
        return Err(Problem::new(format!("there is no function `{name}`"))
            .help("name it as file.py:function, or a method as file.py:Class.method"));
    }
    let file = versions[NEW].as_ref().filter(|it| it.subject.origin().is_none()).and_then(|it| it.origin.as_ref());
    let is_elsewhere = |file: &PathBuf| {
        plan.revision
            .as_ref()
            .is_some_and(|it| !file.starts_with(&it.checkout) || morphcheck_run::store::files::is_installed(file))
    };
    match file.filter(|it| is_elsewhere(&it.0)) {
        Some((file, _)) => Err(Problem::new(format!(
            "{} comes from {}, which is no file of this repository",
            function.name,
            file.display()
        ))
        .help("name its source as file.py:function, or compare two installed versions with --against-python")),
        None => Ok(()),
    }
}

fn blank(plan: &Plan, module: &Module, function: &Function) -> Examined {
    let [old, new] = plan.labels.clone();
    let (command, compared, seed) =
        (Command::Compare, Some(Compared { old, new, ..Compared::default() }), module.options.seed.unwrap_or(0));
    let report = SuiteReport { name: function.name.clone(), command, compared, seed, ..SuiteReport::default() };
    let file = function.subjects.iter().rev().flatten().find_map(Subject::origin).filter(|_| module.suite.is_none());
    Examined {
        report,
        is_public: function.is_public,
        is_untouched: function.is_untouched,
        file: file.map_or(module.file.name.clone(), |it| plan.shown(it.0)),
        ..Examined::default()
    }
}

fn blank_module(plan: &Plan, module: &Module) -> Examined {
    let mut whole = blank(plan, module, &module.functions[0]);
    if !plan.is_named {
        whole.report.name = whole.file.clone();
    }
    whole
}

fn examine<'s>(
    task: &Task,
    loaded: &Loaded,
    (sessions, maker): &mut ([Session<'s>; 2], Session<'s>),
) -> (Examined, Result<(), Halt>) {
    let (began, mut examined) = (Instant::now(), blank(task.plan, task.module, task.function));
    let is_callable = compare_interfaces(task, &loaded.versions, &mut examined.report);
    let [Some(old), Some(new)] = loaded.versions.clone() else { return (examined, Ok(())) };
    let stated = task.module.suite.as_ref().and_then(|it| {
        morphcheck_formula::Setting::parse(&it.file.text).ok()?.optional("tolerance", Tolerance::parse).ok()?
    });
    let rules = Rules {
        tolerance: stated.unwrap_or_default(),
        is_across_languages: old.describer.is_some() != new.describer.is_some(),
        is_one_function: task.plan.is_one_function,
    };
    let mut versions = [old, new];
    for side in [OLD, NEW] {
        let (version, other) = (&versions[side], &versions[1 - side].signature);
        if version.subject.is_program() {
            versions[side].signature = Signature::unnamed(other.parameters.iter().filter(|it| it.is_required).count());
        }
        let subject = &versions[side].subject;
        if subject.origin().is_none() && subject.python_place().is_none() && (side == NEW || !task.plan.is_one_function)
        {
            let is_changed = |file: &PathBuf| {
                task.plan
                    .revision
                    .iter()
                    .any(|it| it.changed.iter().any(|own| file.canonicalize().ok() == Some(it.checkout.join(own))))
            };
            match subject.files(&task.module.file.folder).into_iter().find(is_changed) {
                Some(file) => {
                    examined.open.push(format!("{} has changed, and its lines can't be traced", task.plan.shown(&file)))
                }
                None => examined
                    .report
                    .notes
                    .push("only Python, C and C++ source is traced, so some of its lines may not have run".into()),
            }
        }
    }
    let mut pair = Pair { versions: &versions, sessions, rules, calls: 0 };
    let ending = spots(task.plan, task.changes, &mut pair).and_then(|spots| {
        examined.spots = spots;
        examined.complaint = versions.iter().any(|it| it.is_async).then(|| "it is a coroutine".into());
        if is_callable && examined.complaint.is_none() { task.examine(&mut pair, maker, &mut examined) } else { Ok(()) }
    });
    (examined.report.calls, examined.report.seconds) = (pair.calls, began.elapsed().as_secs_f64());
    (examined, ending)
}

/// The error is ready to print. Among many functions, those that can't be loaded get it as theirs.
pub fn compare(
    request: &Request,
    plan: &Plan,
    module: &Module,
    recorded: &[RecordedCall],
    mut known: HashSet<Key>,
    watch: Watcher,
) -> Result<Vec<Examined>, String> {
    let halted = |mut examined: Examined, halt: Halt| {
        match halt {
            Halt::Interrupted => {
                (examined.report.status, examined.report.stopped) = (Status::Interrupted, Some("interrupted".into()))
            }
            Halt::Broken(problem) => {
                let span = problem.span.clone().filter(|_| plan.is_named && plan.is_one_function);
                let error = if span.is_some() {
                    module.file.render(&problem)
                } else {
                    morphcheck_report::diagnostic::render(&Problem { span, ..problem }, None)
                };
                if plan.is_named {
                    return Err(error);
                }
                (examined.report.status, examined.report.errors) = (Status::Error, vec![error]);
            }
        }
        Ok(examined)
    };
    let (all, versions) = subjects(module);
    let (folder, options) = (&module.file.folder, &module.options);
    let outcomes = Subjects::prepare(
        all,
        folder,
        options.interpreter(folder),
        module.limits,
        options.simulator,
        &mut Builder::default(),
    )
    .and_then(|subjects| {
        // Each takes a core for each version.
        let count = options.job_count().div_ceil(2).min(module.functions.len()).max(1);
        let mut workers =
            Vec::from_iter((0..count).map(|_| ([subjects.session(), subjects.session()], subjects.session())));
        let loaded = match load(plan, module, versions, &mut workers[0].0)? {
            Ok(loaded) => loaded,
            Err(problem) => {
                let (mut whole, cause) = (blank_module(plan, module), problem.message.lines().last());
                whole.open.push(format!("neither version loads here: {}", cause.unwrap_or_default()));
                return Ok(vec![(whole, Ok(()))]);
            }
        };
        loaded.iter().filter(|_| plan.is_named).try_for_each(|it| check_named(plan, it))?;
        let given = Given { examples: request.examples, set: request.set, recorded, objects: &[] };
        let recording = &corpus_key(request.calls.map(Into::into), "");
        let mut outcomes = Vec::new();
        // The touched ones come first, so that the others needn't strive for lines which those have reached.
        for alike in loaded.chunk_by(|a, b| a.function.is_untouched == b.function.is_untouched) {
            outcomes.extend(runner::map(&mut workers, alike, |worker, it| {
                let Loaded { function, changes, clues, .. } = it;
                let task =
                    Task { request, plan, module, function, given, recording, changes, clues, reached: &known, watch };
                examine(&task, it, worker)
            }));
            known.extend(reached(outcomes.iter().map(|it| &it.0)));
        }
        Ok(outcomes)
    });
    match outcomes {
        Ok(all) => all
            .into_iter()
            .map(|(examined, ending)| if let Err(halt) = ending { halted(examined, halt) } else { Ok(examined) })
            .collect(),
        Err(halt) => Ok(vec![halted(blank_module(plan, module), halt)?]),
    }
}
