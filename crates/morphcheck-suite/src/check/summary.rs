//! A run's verdicts, notes and status.

use std::sync::atomic::Ordering::Relaxed;

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::call::Halt;
use morphcheck_formula::problem::Problem;
use morphcheck_formula::text::{counted, grouped};
use morphcheck_report::{Failure, Reached, RelationReport, Scope, Status, SuiteReport};
use morphcheck_subject::Subjects;

use super::constant::FILLS;
use super::describe;
use super::investigate::Finding;
use super::sighting::Origin;
use super::tally::{RelationTally, Tally};
use crate::Suite;
use crate::route::{Group, Reach};
use crate::saved::Saved;
use crate::storage::shown;

pub fn summarise(suite: &Suite, subjects: &Subjects, tally: &Tally, findings: &[Finding]) -> SuiteReport {
    let relations: Vec<_> =
        (0..suite.relations.len()).map(|index| relation_report(suite, tally, findings, index)).collect();
    let mut notes = tally.notes.clone();
    let failures: Vec<_> = findings
        .iter()
        .filter(|finding| !finding.is_fluke)
        .map(|finding| saved_failure(suite, subjects, finding, &mut notes))
        .collect();
    notes.extend(relation_notes(suite, tally));
    notes.extend(crate::noise::notes(suite));
    let simulator =
        suite.options.simulator.filter(|it| it.is_dear && suite.relations.iter().any(|own| own.formula.is_driven));
    notes.extend(simulator.map(|it| {
        format!("flown in {0}, where failures are not shrunk; to replay one there, add --simulator {0}", it.name)
    }));
    notes.extend(constant_notes(suite, tally, &relations).into_iter().filter(|_| suite.is_whole));
    let mut halts = Vec::from_iter(tally.halt.iter().chain(findings.iter().flat_map(|finding| &finding.halt)));
    halts.dedup();
    let errors = errors(suite, tally, &halts);
    let unmet = if halts.is_empty() && !tally.failed_fast { unmet(suite, &relations, &failures) } else { Vec::new() };
    let is_excused = |index: usize| {
        findings.iter().any(|it| it.relations.contains(&index) && it.kind() == FailureKind::Flaky && !it.is_fluke)
    };
    let is_open = |(index, relation): (usize, &RelationReport)| {
        matches!(relation.verdict, Verdict::Vacuous | Verdict::Inconclusive) && !is_excused(index)
    };
    let checked_nothing = relations.iter().all(|relation| relation.verdict == Verdict::Inapplicable);
    let statuses = [
        (halts.contains(&&Halt::Interrupted), Status::Interrupted),
        (!errors.is_empty(), Status::Error),
        (!unmet.is_empty() || failures.iter().any(|failure| !failure.expected), Status::Failed),
        (checked_nothing || relations.iter().enumerate().any(is_open), Status::Inconclusive),
    ];
    SuiteReport {
        name: suite.file.name.clone(),
        status: statuses.into_iter().find_map(|(applies, status)| applies.then_some(status)).unwrap_or_default(),
        seed: suite.seed(),
        cases: tally.relations.iter().map(|it| it.checked + it.skipped).max().unwrap_or(0),
        calls: tally.calls,
        exhaustive: relations.iter().all(|relation| relation.exhaustive),
        stopped: stopped(suite, tally),
        scope: suite.groups.iter().filter_map(|group| scope(suite, group, tally, &relations)).collect(),
        relations,
        failures,
        unmet,
        notes,
        errors,
        ..SuiteReport::default()
    }
}

fn scope(suite: &Suite, group: &Group, tally: &Tally, relations: &[RelationReport]) -> Option<Scope> {
    let own = || group.relations.iter().map(|&it| (&suite.relations[it].formula, &tally.relations[it], &relations[it]));
    // A relation that was given up has covered less, and rules nothing out.
    let (_, furthest, _) =
        own().max_by_key(|(_, tally, _)| tally.done()).filter(|_| own().any(|(_, it, _)| it.checked > 0))?;
    let extent = crate::scope::extent(group, furthest.done(), furthest.shut_out);
    // A skipped case may have been the only one with some pair of options.
    let has_no_hole =
        |tally: &RelationTally| tally.skipped == 0 || !matches!(extent.reached, Reached::Pairs | Reached::Triples);
    let is_whole = |tally: &RelationTally| tally.done() == furthest.done() && has_no_hole(tally);
    let held = || own().filter(|(_, tally, report)| report.verdict == Verdict::Held && is_whole(tally));
    let is_unseen = |kind: &FailureKind| match kind {
        FailureKind::Leak => {
            held().any(|(formula, tally, _)| formula.watches_memory && tally.skipped == 0)
                && own().all(|(_, it, _)| !it.kinds.contains(kind))
        }
        // A call that failed in one way had no chance to fail in another.
        _ => {
            own().any(|(_, tally, _)| has_no_hole(tally))
                && own().all(|(_, tally, report)| {
                    tally.kinds.iter().all(|it| matches!(it, FailureKind::Violation | FailureKind::Leak))
                        && tally.error.is_none()
                        && report.verdict != Verdict::Inconclusive
                })
        }
    };
    let kinds =
        [FailureKind::Exception, FailureKind::Crash, FailureKind::Timeout, FailureKind::Memory, FailureKind::Leak];
    Some(Scope {
        held: held()
            .filter(|(formula, tally, _)| !formula.watches_memory || tally.skipped > 0)
            .map(|(_, _, it)| (it.name.clone(), it.checked))
            .collect(),
        unseen: kinds.into_iter().filter(is_unseen).collect(),
        extent,
    })
}

fn stopped(suite: &Suite, tally: &Tally) -> Option<String> {
    let cause = match tally.halt {
        Some(Halt::Interrupted) => "interrupted",
        Some(Halt::Broken(_)) => "stopped by an error",
        None if tally.failed_fast => "stopped at the first failure,",
        None if tally.is_over() || suite.groups.iter().all(|it| it.grows() || it.plan.count <= tally.done) => {
            return None;
        }
        None => "the budget ran out",
    };
    let shut_out = tally.relations.iter().map(|it| it.shut_out).min().unwrap_or(0);
    Some(format!("{cause} after {}", counted(tally.done - shut_out, "case")))
}

fn commonest_reason(own: &RelationTally) -> &str {
    own.reasons
        .iter()
        .max_by_key(|&(_, count)| count)
        .map(|(reason, _)| reason)
        .or(own.inapplicable.as_ref())
        .map_or("", String::as_str)
}

fn relation_report(suite: &Suite, tally: &Tally, findings: &[Finding], index: usize) -> RelationReport {
    let (own, group) = (&tally.relations[index], suite.group_of(index));
    let (ran, done) = (own.checked + own.skipped, own.done());
    let (doubtful, sure): (Vec<_>, Vec<_>) = findings
        .iter()
        .filter(|it| it.relations.contains(&index))
        .partition(|it| it.is_fluke || it.kind() == FailureKind::Flaky);
    let open = |reason: &str| (Verdict::Inconclusive, Some(reason.to_owned()));
    let is_cut_short =
        done < group.plan.count && (tally.halt.is_some() || tally.failed_fast || done < group.plan.promised);
    let (verdict, reason) = match doubtful.first() {
        _ if !sure.is_empty() => (Verdict::Failed, None),
        Some(finding) if finding.is_fluke => open("a call timed out, but not when it was repeated; raise `timeout`"),
        Some(_) => open("can't be judged while the subject is flaky"),
        None if own.error.is_some() => open("its formula met an error"),
        None if is_cut_short => {
            open(&format!("no failure in {}, but the run ended early", counted(own.checked, "case")))
        }
        None if own.checked > 0 => (Verdict::Held, None),
        None if own.reasons.is_empty() && own.inapplicable.is_some() => {
            (Verdict::Inapplicable, own.inapplicable.clone())
        }
        None if ran == 0 => {
            (Verdict::Vacuous, Some("checked nothing: `where` or an empty range leaves its inputs no case".into()))
        }
        None => (
            Verdict::Vacuous,
            Some(format!("checked nothing: {} skipped, because {}", counted(ran, "case"), commonest_reason(own))),
        ),
    };
    let margin = Some(own.margin).filter(|margin| margin.error > 0.0);
    RelationReport {
        name: suite.relations[index].name.clone(),
        formula: suite.relations[index].text.clone(),
        verdict,
        exhaustive: group.reach(done) == Reach::All,
        checked: own.checked,
        failed: if verdict == Verdict::Failed { own.failed } else { 0 },
        skipped: own.skipped,
        coverage: own.coverage.describe(&group.cases),
        largest_error: margin.map(|margin| margin.error),
        tolerance: margin.map(|margin| margin.tolerance),
        reason,
    }
}

fn saved_failure(suite: &Suite, subjects: &Subjects, finding: &Finding, notes: &mut Vec<String>) -> Failure {
    let mut failure = describe::failure(suite, subjects, finding);
    if suite.file.given.is_some() {
        return failure;
    }
    let names = finding.relations.iter().map(|&relation| suite.relations[relation].name.clone()).collect();
    let written = match &finding.first.origin {
        Origin::Saved(path) if finding.first.case == finding.smallest.case => Ok(path.clone()),
        _ => {
            Saved::new(suite, failure.kind, names, failure.inputs.clone(), &finding.smallest.history).write(&suite.file)
        }
    };
    failure.saved = written
        .map(|path| shown(&path))
        .map_err(|error| notes.push(format!("a failure could not be saved: {error}")))
        .ok();
    failure
}

fn errors(suite: &Suite, tally: &Tally, halts: &[&Halt]) -> Vec<String> {
    let mut errors: Vec<_> = halts
        .iter()
        .filter_map(|halt| if let Halt::Broken(problem) = halt { Some(suite.file.render(problem)) } else { None })
        .collect();
    let mut said = Vec::new();
    for (index, (problem, case)) in
        tally.relations.iter().enumerate().filter_map(|(index, own)| Some((index, own.error.as_ref()?)))
    {
        if !said.contains(&problem) {
            said.push(problem);
            let inputs =
                describe::inputs(suite, index, case).into_iter().map(|(name, value)| format!("\n  {name} = {value:#}"));
            let message = format!(
                "{}\nin the relation `{}`{}",
                problem.message.trim_end(),
                suite.relations[index].name,
                inputs.collect::<String>()
            );
            errors.push(suite.file.render(&Problem { message, ..problem.clone() }));
        }
    }
    errors
}

pub(crate) fn unmet(suite: &Suite, relations: &[RelationReport], failures: &[Failure]) -> Vec<String> {
    let is_settled =
        |relation: &RelationReport| matches!(relation.verdict, Verdict::Held | Verdict::Failed | Verdict::Inapplicable);
    let complaint = |who: &str, kind: FailureKind| {
        format!("{who} is expected to fail ({kind}), and no longer does; remove its `expect`")
    };
    let own = suite.relations.iter().enumerate().filter_map(|(index, relation)| {
        let is_met = |kind| {
            // A flaky subject blames no relation.
            failures
                .iter()
                .any(|it| it.kind == kind && (it.relations.contains(&relation.name) || kind == FailureKind::Flaky))
        };
        relation
            .expect
            .filter(|&kind| is_settled(&relations[index]) && relations[index].checked > 0 && !is_met(kind))
            .map(|kind| complaint(&relation.name, kind))
    });
    let whole = suite.expect.filter(|&kind| {
        suite.is_whole && relations.iter().all(is_settled) && failures.iter().all(|it| it.kind != kind)
    });
    own.chain(whole.map(|kind| complaint("this suite", kind))).collect()
}

fn relation_notes(suite: &Suite, tally: &Tally) -> Vec<String> {
    let mut notes: Vec<(Vec<&str>, String)> = Vec::new();
    for (relation, own) in suite.relations.iter().zip(&tally.relations) {
        let ran = own.checked + own.skipped;
        let remarks = [
            // Cases that a `require` turns away are meant for another relation.
            (own.checked > 0 && own.skipped > own.checked && !own.reasons.is_empty()).then(|| {
                format!(
                    "skipped {} of {}, mostly because {}",
                    grouped(own.skipped),
                    counted(ran, "case"),
                    commonest_reason(own)
                )
            }),
            (own.slowness >= 1.0).then(|| {
                format!("stopped after {}, since each of these failures is slow to show", counted(ran, "case"))
            }),
            (own.swamped * 2 > own.checked).then(|| {
                "passed mostly because the tolerance exceeds the values compared; state a smaller `abs`".into()
            }),
            relation
                .formula
                .callees
                .iter()
                .all(|&callee| suite.callees[callee].is_helper && !suite.callees[callee].is_relation)
                .then(|| "calls no subject".into()),
        ];
        for remark in remarks.into_iter().flatten() {
            match notes.iter_mut().find(|(_, other)| *other == remark) {
                Some((names, _)) => names.push(&relation.name),
                None => notes.push((vec![&relation.name], remark)),
            }
        }
    }
    // A relation in Python may call a subject by itself.
    let calls = |callee: usize, own: &usize| *own == callee || suite.callees[*own].is_relation;
    let is_called = |callee| {
        !suite.is_whole || suite.relations.iter().any(|it| it.formula.callees.iter().any(|own| calls(callee, own)))
    };
    let idle = suite.callees.iter().enumerate().filter(|&(index, callee)| !callee.is_helper && !is_called(index));
    let idle = idle.map(|(_, callee)| format!("no relation calls {}", callee.name));
    notes.into_iter().map(|(names, remark)| format!("{}: {remark}", names.join(", "))).chain(idle).collect()
}

fn constant_notes(suite: &Suite, tally: &Tally, relations: &[RelationReport]) -> Vec<String> {
    let note = |callee: usize| {
        let calling =
            || suite.relations.iter().zip(relations).filter(|(relation, _)| relation.formula.callees.contains(&callee));
        // Whoever only watches for leaks says nothing about results.
        if calling().all(|(relation, _)| relation.formula.watches_memory) {
            return None;
        }
        if calling()
            .any(|(_, report)| !matches!(report.verdict, Verdict::Held | Verdict::Inapplicable | Verdict::Vacuous))
        {
            return None;
        }
        let fill = (0..FILLS)
            .find(|&fill| tally.fooled[callee][fill] && !tally.signals.refuted[callee][fill].load(Relaxed))?;
        let is_alone = suite.callees.iter().filter(|callee| !callee.is_helper).count() == 1;
        let place = if is_alone { String::new() } else { format!(" in place of {}", suite.callees[callee].name) };
        let advice = match calling().any(|(relation, _)| {
            relation.is_from_catalog
                && relation.formula.inputs.iter().any(|&it| ["x", "white"].contains(&suite.inputs[it].name.as_str()))
        }) {
            true => {
                "add a family from `morphcheck catalog`, such as \"edge-detector\", or a relation that ties result to input"
            }
            false => "add a relation that ties the result to the input",
        };
        Some(format!(
            "a constant function that returns {}{place} would pass these too;\n{advice}",
            ["zeros", "ones"][fill]
        ))
    };
    (0..suite.callees.len()).filter_map(note).collect()
}
