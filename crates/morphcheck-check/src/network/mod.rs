//! `check` and `replay` for a network.

mod failure;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use morphcheck::results::{FailureKind, Verdict};
use morphcheck::words::counted;
use morphcheck_formula::{Halt, Problem};
use morphcheck_network::{Counterexample, Ending, Exploration, Plan, Rating, Script, Trouble, Unjudged, explore};
use morphcheck_report::{Explored, Extent, Failure, Held, Reached, RelationReport, Scope, Status, SuiteReport};
use morphcheck_run::describe::{empty_report, place};
use morphcheck_run::store::files::shown;
use morphcheck_run::store::{orphans, saved};
use morphcheck_run::{Progress, Saved, SuiteSummary, Watcher};
use morphcheck_subject::{Session, Subjects};
use morphcheck_suite::{Relation, Suite};

use crate::summary::unmet;
use failure::{TRACE, describe};

fn broken(counterexample: &Counterexample) -> Option<usize> {
    if let Trouble::Broke { oracle, .. } = counterexample.trouble { Some(oracle) } else { None }
}

fn failures(suite: &Suite, subjects: &Subjects, counterexamples: &[Counterexample]) -> Vec<Failure> {
    let is_unbroken = |&oracle: &usize| counterexamples.iter().all(|it| broken(it) != Some(oracle));
    let others = Vec::from_iter((0..suite.relations.len()).filter(is_unbroken));
    let mut failures: Vec<Failure> = Vec::new();
    for counterexample in counterexamples {
        let callees = match &counterexample.trouble {
            Trouble::Failed { call, .. } | Trouble::Flaky { call, .. } => vec![call.callee],
            Trouble::Broke { .. } => suite.network.iter().flat_map(|it| it.network.callees()).collect(),
        };
        let places = callees.into_iter().map(|callee| place(suite, subjects, callee)).collect();
        let failure = Failure { places, ..describe(suite, counterexample, &others) };
        // One trace is one bug, however many oracles it breaks.
        let is_same =
            |it: &&mut Failure| (it.kind, it.expected, &it.inputs) == (failure.kind, failure.expected, &failure.inputs);
        match failures.iter_mut().find(is_same) {
            Some(earlier) => {
                if let Trouble::Broke { evidence, .. } = &counterexample.trouble {
                    earlier.narrative.push(format!("{}: {}", failure.relations.concat(), evidence.summary));
                }
                earlier.relations.extend(failure.relations);
            }
            None => failures.push(failure),
        }
    }
    failures
}

/// Takes a saved failure's steps, and no others.
fn retrace(rating: &Rating, path: &Path, saved: &Saved, session: &mut Session) -> Result<Exploration, Halt> {
    let lacking = || Problem::new(format!("{} has no trace, so it is not of this suite's [network]", shown(path)));
    let steps = saved.inputs.get(TRACE).and_then(|it| it.as_sequence()).ok_or_else(lacking)?;
    let damaged = |item| Problem::new(format!("{} is damaged: its trace has {item:#}, which is no step", shown(path)));
    let plan = Plan { only: Some(Script::read(steps).map_err(damaged)?), checks_flakiness: true, ..Plan::default() };
    explore(&rating.network, &rating.oracles, &plan, session, &|_| {})
}

fn mark_saved(failure: &mut Failure, path: &Path) {
    (failure.origin, failure.saved) = (format!("found in the saved failure {}", shown(path)), Some(shown(path)));
}

pub(crate) fn check(
    suite: &Suite,
    rating: &Rating,
    deadline: Option<Instant>,
    watch: Watcher,
) -> Result<SuiteReport, Halt> {
    let (saved, mut notes) = orphans::saved_failures(suite)?;
    let subjects = suite.prepare()?;
    let mut session = subjects.session();
    session.load()?;
    let mut known = Vec::new();
    for (path, saved) in saved.iter().filter(|it| it.1.inputs.contains_key(TRACE)) {
        let mut own = failures(suite, &subjects, &retrace(rating, path, saved, &mut session)?.counterexamples);
        own.iter_mut().for_each(|it| mark_saved(it, path));
        known.extend(own);
    }
    let is_fatal = |&it: &usize| suite.options.fail_fast && !suite.expects(it, FailureKind::Violation);
    let mut stops_at = Vec::from_iter((0..suite.relations.len()).filter(is_fatal));
    stops_at.extend(
        (suite.options.fail_fast && suite.expect != Some(FailureKind::Exception)).then_some(suite.relations.len()),
    );
    let plan = Plan { deadline, memory: suite.limits.memory, stops_at, checks_flakiness: true, ..Plan::default() };
    let found =
        explore(&rating.network, &rating.oracles, &plan, &mut session, &|states| watch(Progress::States(states)))?;
    let mut failures = failures(suite, &subjects, &found.counterexamples);
    for failure in failures.iter_mut().filter(|it| it.kind != FailureKind::Flaky && suite.file.saves_failures()) {
        let written = Saved::new(suite, failure, &[]).write(&saved::folder(&suite.file));
        let note = |error| notes.push(format!("a failure could not be saved: {error}"));
        failure.saved = written.map(|it| shown(&it)).map_err(note).ok();
    }
    // A saved trace may lie beyond today's depth, or beyond where the search had to stop.
    for failure in known.into_iter().filter(|it| it.kind != FailureKind::Flaky) {
        let is_told = |it: &Failure| {
            it.kind == FailureKind::Flaky
                || (it.kind == failure.kind && failure.relations.iter().all(|own| it.relations.contains(own)))
        };
        if !failures.iter().any(is_told) {
            failures.push(failure);
        }
    }
    let mut report = report(suite, &found, failures);
    notes.extend((found.ending != Ending::Complete).then(|| format!("the bounds were {}", rating.network.bounds())));
    notes.extend(found.advice.clone());
    if found.ending == Ending::Complete && report.failures.iter().all(|it| it.kind != FailureKind::Flaky) {
        report.scope = vec![scope(rating, &found, &report)];
        report.unmet = unmet(&SuiteSummary::of(suite), &report.relations, &report.failures);
        notes.extend((found.unfollowed > 0).then(|| {
            let states = counted(found.unfollowed, "state");
            format!("{states} at the depth limit could go on; what would follow is undecided")
        }));
    }
    report.status = if report.unmet.is_empty() { report.status } else { Status::Failed };
    Ok(SuiteReport { notes, ..report })
}

pub(crate) fn replay(suite: &Suite, rating: &Rating, path: &Path, saved: &Saved) -> Result<SuiteReport, Halt> {
    let subjects = suite.prepare()?;
    let found = retrace(rating, path, saved, &mut subjects.session())?;
    let mut failures = failures(suite, &subjects, &found.counterexamples);
    failures.iter_mut().for_each(|it| mark_saved(it, path));
    let reason = match found.ending {
        Ending::Blocked(step) => format!("the saved failure no longer happens: its step {step} can't be taken"),
        _ => "the saved failure no longer fails".into(),
    };
    let mut report = SuiteReport { exhaustive: false, stopped: None, ..report(suite, &found, failures) };
    report.relations.retain(|it| it.verdict == Verdict::Failed || saved.relations.contains(&it.name));
    let is_open = |relation: &RelationReport| {
        let mut all = suite.relations.iter().zip(&found.unjudged);
        all.any(|(own, unjudged)| own.name == relation.name && matches!(unjudged, Some(Unjudged::Open(_))))
    };
    for relation in &mut report.relations {
        relation.exhaustive = false;
        if relation.verdict != Verdict::Failed && report.failures.is_empty() && !is_open(relation) {
            (relation.verdict, relation.reason) = (Verdict::Held, Some(reason.clone()));
        }
    }
    if report.status == Status::Inconclusive && !report.relations.iter().any(is_open) {
        report.status = Status::Passed;
    }
    Ok(report)
}

fn report(suite: &Suite, found: &Exploration, failures: Vec<Failure>) -> SuiteReport {
    let cause = match &found.ending {
        Ending::Complete | Ending::Blocked(_) => None,
        Ending::Settled => Some("stopped, since its failures left no reason to go on,"),
        Ending::OutOfTime => Some("the budget ran out"),
        Ending::OutOfMemory => Some("the search reached the suite's `memory`"),
        Ending::Halted(Halt::Interrupted) => Some("interrupted"),
        Ending::Halted(Halt::Broken(_)) => Some("stopped by an error"),
    };
    let (states, is_flaky) = (counted(found.states, "state"), failures.iter().any(|it| it.kind == FailureKind::Flaky));
    let relation = |(at, own): (usize, &Relation)| {
        let (verdict, reason) = match &found.unjudged[at] {
            _ if failures.iter().any(|it| it.relations.contains(&own.name)) => (Verdict::Failed, None),
            _ if is_flaky => (Verdict::Inconclusive, Some("can't be judged while a node is flaky".into())),
            Some(Unjudged::Open(reason)) => (Verdict::Inconclusive, Some(reason.clone())),
            _ if cause.is_some() => {
                let sure = counted(found.depth.saturating_sub(1).into(), "step");
                (Verdict::Inconclusive, Some(format!("no failure within {sure}, but the search ended early")))
            }
            Some(Unjudged::Vacuous(reason)) => (Verdict::Vacuous, Some(format!("checked nothing: {reason}"))),
            None => (Verdict::Held, None),
        };
        RelationReport {
            exhaustive: cause.is_none() && verdict != Verdict::Inconclusive,
            checked: (verdict != Verdict::Vacuous).into(),
            failed: (verdict == Verdict::Failed).into(),
            skipped: (verdict == Verdict::Vacuous).into(),
            coverage: states.clone(),
            states: Some(found.states),
            when: own.when.clone(),
            ..RelationReport::new(&own.name, &own.text, verdict, reason)
        }
    };
    let relations = Vec::from_iter(suite.relations.iter().enumerate().map(relation));
    let (status, errors) = match &found.ending {
        Ending::Halted(Halt::Interrupted) => (Status::Interrupted, Vec::new()),
        Ending::Halted(Halt::Broken(problem)) => (Status::Error, vec![suite.file.render(problem)]),
        _ if failures.iter().any(|it| !it.expected) => (Status::Failed, Vec::new()),
        _ if !is_flaky && relations.iter().any(|it| it.reason.is_some()) => (Status::Inconclusive, Vec::new()),
        _ => (Status::Passed, Vec::new()),
    };
    let Exploration { transitions, depth, unfollowed, questions, calls, .. } = *found;
    let is_open = relations.iter().any(|it| it.verdict != Verdict::Failed);
    SuiteReport {
        status,
        cases: 1,
        calls,
        exhaustive: cause.is_none(),
        stopped: cause.filter(|_| is_open).map(|cause| format!("{cause} after {states}, at depth {depth}")),
        network: Some(Explored { states: found.states, transitions, depth, unfollowed, questions }),
        relations,
        failures,
        errors,
        ..empty_report(suite)
    }
}

fn scope(rating: &Rating, found: &Exploration, report: &SuiteReport) -> Scope {
    let (states, steps) = (counted(found.states, "state"), counted(found.transitions, "step"));
    let extent = Extent {
        inputs: BTreeMap::from([("network".into(), rating.network.bounds())]),
        size: Some("1".into()),
        log10_size: Some(0.0),
        is_filtered: false,
        cases: 1,
        reached: if found.unfollowed > 0 { Reached::Bound } else { Reached::All },
        bound: (found.unfollowed > 0).then_some(found.depth.into()),
        words: format!("all {states} and {steps} between them, to depth {}", found.depth),
    };
    let held = report.relations.iter().filter(|it| it.verdict == Verdict::Held);
    let held = held.map(|it| Held { relation: it.name.clone(), cases: 1 }).collect();
    let kinds = [FailureKind::Exception, FailureKind::Crash, FailureKind::Timeout, FailureKind::Memory];
    let is_sound = report.failures.iter().all(|it| it.kind == FailureKind::Violation);
    Scope { extent, held, unseen: kinds.into_iter().filter(|_| is_sound).collect() }
}
