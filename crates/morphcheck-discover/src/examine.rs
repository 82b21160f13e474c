//! One function, from its first call to its report.

use morphcheck::results::Verdict;
use morphcheck::words::listed;
use morphcheck_formula::Halt;
use morphcheck_report::{Discovery, Level, RelationReport, Status, SuiteReport};
use morphcheck_run::Worker;
use morphcheck_suite::catalog::entries::Role;

use crate::destination::Destination;
use crate::examination::{BASELINE, Examination};
use crate::learn::{Learnt, learn};
use crate::plan::Plan;
use crate::reproduction::Import;
use crate::runner::Runner;
use crate::stages::{Results, search};
use crate::verdicts::{self, Record};

pub enum Examined {
    Report(Box<SuiteReport>),
    /// With what it made of the first input.
    NothingTaken(String),
}

/// Whether `--as` has said nothing. A few members of a family for images happen to make sense of a list.
fn is_required_untried(exam: &Examination) -> Result<bool, Halt> {
    let (catalog, required) = (exam.runner.plan.catalog, exam.find(|it| it.role == Role::Required));
    let mut is_foreign = false;
    for family in exam.runner.plan.required.iter().filter_map(|name| catalog.family.get(name)) {
        is_foreign |= !catalog.is_for(&family.r#for, &exam.profile.traits)?;
    }
    let silent =
        required.iter().map(|&it| (&exam.candidates[it], Record::of(exam, it))).filter(|(_, it)| it.checked() == 0);
    let silent = Vec::from_iter(silent.map(|(it, _)| catalog.is_for(&it.rules().r#for, &exam.profile.traits)));
    Ok(!silent.is_empty() && (silent.len() == required.len() || is_foreign || silent.contains(&Ok(false))))
}

/// The relations that must hold, and that are neither upheld nor blamed. One whose conditions this function doesn't
/// meet is not asked of it.
fn left_open(exam: &Examination, blamed: &[&str]) -> Result<Vec<&'static str>, Halt> {
    let (plan, mut open) = (exam.runner.plan, Vec::new());
    let named = plan.required.iter().map(|name| plan.catalog.members(name)).collect::<Result<Vec<_>, _>>()?.concat();
    for candidate in exam.find(|it| it.is_essential() || it.role == Role::Required) {
        let (name, record) = (exam.candidates[candidate].name(), Record::of(exam, candidate));
        let is_open = match named.iter().any(|it| it.name == name) {
            true => !record.is_upheld() && !record.is_silent(),
            false => record.is_broken(),
        };
        if is_open && !blamed.contains(&name) && !open.contains(&name) {
            open.push(name);
        }
    }
    Ok(open)
}

/// Why the run is no pass, even if nothing was found.
fn stopped(
    exam: &Examination,
    relations: &mut [RelationReport],
    blamed: &[&str],
    sameness: Option<String>,
    has_fault: bool,
) -> Result<Option<String>, Halt> {
    let leave_open = |relation: &mut RelationReport, reason: &str| {
        (relation.verdict, relation.reason) = (Verdict::Inconclusive, Some(reason.into()));
    };
    if let Some(sameness) = sameness {
        relations.iter_mut().filter(|it| it.verdict == Verdict::Held).for_each(|it| leave_open(it, &sameness));
        return Ok(Some(format!("{sameness}, so nothing was tested; say what it takes with --inputs or --values")));
    }
    let is_tried = |&candidate: &usize| !exam.table[candidate].is_empty();
    if exam.find(|it| it.role == Role::Required).iter().all(is_tried) && is_required_untried(exam)? {
        return Ok(Some(format!("{} could not be put to this function", exam.runner.plan.required.join(" and "))));
    }
    // A fault breaks other relations too, which then need no finding of their own.
    let open = if has_fault { Vec::new() } else { left_open(exam, blamed)? };
    for relation in relations.iter_mut().filter(|it| open.contains(&it.name.as_str())) {
        relation.verdict = Verdict::Inconclusive;
    }
    let cause = match exam.runner.cut_short[..] {
        [] => "the inputs that were needed were refused, or a failure didn't show again",
        _ => "give a larger --budget",
    };
    Ok((!open.is_empty()).then(|| format!("{} must hold, and stayed open: {cause}", listed(&open, "and"))))
}

pub fn cut_note(stages: &[String]) -> String {
    let stages = morphcheck::space::distinct(stages.iter().cloned()).join("; ");
    format!("the budget cut these stages short, and a larger --budget allows them: {stages}")
}

pub fn status(report: &SuiteReport) -> Status {
    match report.findings.iter().map(|it| it.level).min() {
        Some(Level::Fault | Level::Suspect) => Status::Failed,
        _ if !report.errors.is_empty() => Status::Error,
        _ if report.stopped.is_some() => Status::Inconclusive,
        _ => Status::Passed,
    }
}

/// `import` is told which callee the function is.
pub fn examine(
    plan: &Plan,
    workers: &mut [impl Worker],
    import: impl FnOnce(usize) -> Import,
    destination: Option<&Destination>,
) -> Result<Examined, Halt> {
    let mut runner = Runner::new(plan, workers);
    let mut exam = match learn(&mut runner)? {
        Learnt::Profile(profile) => Examination::new(runner, profile)?,
        Learnt::Nothing(complaint) => return Ok(Examined::NothingTaken(complaint)),
    };
    let import = import(exam.runner.suite.callees.len() - 1);
    let Results { findings, suspected, is_random, sameness, mut notes } = search(&mut exam, &import)?;

    let blamed = Vec::from_iter(findings.iter().flat_map(|it| it.failure.relations.iter().map(String::as_str)));
    let never_varies = sameness.is_some();
    let families = if is_random || never_varies { Vec::new() } else { verdicts::families(&exam, &suspected)? };
    let mut relations = verdicts::relations(&exam, &families, &blamed);
    relations.truncate(if is_random { BASELINE + 1 } else { usize::MAX });
    let stopped = if relations[BASELINE].checked == 0 {
        Some("the budget ended before one input had been checked; give a larger --budget".into())
    } else if is_random {
        None
    } else {
        stopped(&exam, &mut relations, &blamed, sameness, findings.iter().any(|it| it.level == Level::Fault))?
    };
    let cut_short = Vec::from_iter(exam.runner.cut_short.iter().map(|&stage| stage.to_owned()));
    if !cut_short.is_empty() {
        notes.insert(0, cut_note(&cut_short));
    }
    let mut errors = Vec::new();
    match destination {
        Some(_) if is_random => errors.push("error: no suite was written, since the function's answers vary".into()),
        Some(_) if never_varies => {
            errors.push("error: no suite was written, since the function's answers never vary".into())
        }
        Some(destination) => {
            (plan.announce)("checking the suite");
            destination.write(&exam, &families, &blamed).map_or_else(|it| errors.push(it), |it| notes.push(it));
        }
        None => {}
    }
    let (cases, calls) = (exam.samples.len() as u64, exam.runner.calls());
    let families = families.iter().map(|it| it.name.into()).collect();
    let discovery = Some(Discovery {
        takes: exam.profile.takes,
        returns: exam.profile.returns,
        families,
        cut_short,
        parameters: Vec::new(),
    });
    let report = SuiteReport { cases, calls, discovery, stopped, ..SuiteReport::default() };
    let report = SuiteReport { relations, findings, notes, errors, ..report };
    Ok(Examined::Report(Box::new(SuiteReport { status: status(&report), ..report })))
}
