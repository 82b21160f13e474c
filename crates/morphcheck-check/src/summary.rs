//! A run's report: its saved failures, verdicts, scope and status.

use std::path::Path;

use morphcheck::results::{FailureKind, Verdict};
use morphcheck::words::{counted, grouped};
use morphcheck_report::{Failure, Frequency, Held, Rate, Reached, RelationReport, Scope, Status, SuiteReport};
use morphcheck_run::store::files::shown;
use morphcheck_run::{Bug, RelationTally, Saved, Storage, SuiteSummary, Undecided, grouping};
use morphcheck_suite::{Reach, Share};

use crate::notes::{commonest_reason, constant_notes, guided_note, relation_notes};
use crate::rate;
use crate::result::RunResult;

/// A relation is inconclusive if more of its cases than this had nothing from the subject to compare.
const MOST_EMPTY_ANSWERS: f64 = 0.9;

/// Where failures go.
#[derive(Clone, Copy)]
pub enum Saving<'a> {
    To(&'a Path),
    /// To the folder that the result names, if their suite is beside it.
    IfAtHome,
    /// A shard leaves it to `merge`, or the shards that start later would run them.
    Later,
}

impl RunResult {
    fn failure(&self, bug: &Bug, saving: Saving, notes: &mut Vec<String>) -> Failure {
        let (relations, mut failure) = (&self.suite.relations, bug.failure.clone());
        let names = Vec::from_iter(bug.relations.iter().map(|&it| relations[it].name.clone()));
        if failure.kind != FailureKind::Flaky {
            (failure.relations, failure.formula) = (names.clone(), Some(relations[bug.relation].text.clone()));
        }
        let RelationTally { failed, checked, .. } = self.counts.relations[bug.relation];
        failure.frequency = Some(Frequency { failed, checked });
        if let Some(rate) = self.rate(bug.relation, Share::WHOLE).filter(|_| failure.kind == FailureKind::Violation) {
            failure.narrative.extend(rate.lines());
        }
        let home = Path::new(&self.suite.folder);
        let write = |saved: &Saved, folder: &Path| {
            let mut saved = saved.clone();
            saved.relations = names.clone();
            saved.write(folder).map(|path| shown(&path)).map_err(|error| error.to_string())
        };
        let written = match (&bug.storage, saving) {
            (Storage::Already(path), _) => Ok(path.clone()),
            (Storage::Never, _) | (_, Saving::Later) => return failure,
            (Storage::New(saved), Saving::To(folder)) => write(saved, folder),
            (Storage::New(saved), Saving::IfAtHome) if saved.belongs_in(home) => write(saved, home),
            (Storage::New(_), Saving::IfAtHome) => {
                Err("its suite is not here; merge in the folder where the shards ran".into())
            }
        };
        failure.saved = written.map_err(|cause| notes.push(format!("a failure could not be saved: {cause}"))).ok();
        failure
    }

    /// `share` is the part of the cases that this is a result of.
    pub fn report(&self, share: Share, saving: Saving) -> SuiteReport {
        let is_over_the_rate = |bug: &&Bug| {
            let is_counted =
                bug.kind() == FailureKind::Violation && self.suite.relations[bug.relation].may_fail.is_some();
            !is_counted || self.rate(bug.relation, share).is_some_and(|it| rate::verdict(&it) == Verdict::Failed)
        };
        let bugs = self.bugs.iter().filter(is_over_the_rate).cloned().collect();
        summarise(self, share, &grouping::merge(&self.suite, bugs), saving)
    }

    /// A shard has only some of the counts, so it leaves a rate to `merge`.
    fn rate(&self, relation: usize, share: Share) -> Option<Rate> {
        let (own, tally) = (&self.suite.relations[relation], &self.counts.relations[relation]);
        let left = self.suite.groups[own.group].count.saturating_sub(tally.done());
        rate::rate(tally, own.may_fail.filter(|_| share == Share::WHOLE)?, left)
    }
}

fn summarise(result: &RunResult, share: Share, bugs: &[Bug], saving: Saving) -> SuiteReport {
    let (RunResult { suite, counts, .. }, is_all, mut notes) = (result, share == Share::WHOLE, result.notes.clone());
    let failures =
        Vec::from_iter(bugs.iter().filter(|it| !it.is_fluke).map(|it| result.failure(it, saving, &mut notes)));
    let relations = Vec::from_iter((0..suite.relations.len()).map(|index| relation_report(result, share, bugs, index)));
    notes.extend(relation_notes(suite, counts).into_iter().filter(|_| is_all).chain(suite.notes.clone()));
    notes.extend(constant_notes(suite, counts, &relations).into_iter().filter(|_| is_all && suite.is_whole));
    notes.extend(guided_note(counts));
    let (mut errors, mut said) = (result.errors.clone(), Vec::new());
    for error in counts.relations.iter().filter_map(|it| it.error.as_ref()) {
        if !said.contains(&&error.gist) {
            said.push(&error.gist);
            errors.push(error.text.clone());
        }
    }
    for (relation, own) in suite.relations.iter().zip(&counts.relations) {
        if is_all && own.checked == own.empty_answers && own.has_unasserted {
            let help = "a relation in Python must run an `assert`, or return true or false";
            errors.push(format!("error: no assertion ran in the relation `{}`\n  = help: {help}", relation.name));
        }
    }
    errors.extend(bugs.iter().filter_map(|bug| mistaken_fraction(result, bug)));
    let is_settled =
        is_all && !result.is_halted && !result.is_interrupted && result.errors.is_empty() && !counts.failed_fast;
    let unmet = if is_settled { unmet(suite, &relations, &failures) } else { Vec::new() };
    let is_excused = |index: usize| {
        // Another shard may have what this one lacks.
        let lacks = counts.relations[index].checked == 0 || suite.relations[index].may_fail.is_some();
        (!is_all && lacks && result.is_over && !result.is_halted)
            || bugs.iter().any(|it| it.relations.contains(&index) && it.kind() == FailureKind::Flaky && !it.is_fluke)
    };
    let is_open = |(index, relation): (usize, &RelationReport)| {
        matches!(relation.verdict, Verdict::Vacuous | Verdict::Inconclusive) && !is_excused(index)
    };
    let checked_nothing = is_all && relations.iter().all(|relation| relation.verdict == Verdict::Inapplicable);
    let statuses = [
        (result.is_interrupted, Status::Interrupted),
        (!errors.is_empty(), Status::Error),
        (!unmet.is_empty() || failures.iter().any(|failure| !failure.expected), Status::Failed),
        (checked_nothing || relations.iter().enumerate().any(is_open), Status::Inconclusive),
    ];
    SuiteReport {
        name: suite.name.clone(),
        status: statuses.into_iter().find_map(|(applies, status)| applies.then_some(status)).unwrap_or_default(),
        seed: suite.seed,
        cases: counts.relations.iter().map(RelationTally::ran).max().unwrap_or(0),
        calls: counts.calls,
        exhaustive: relations.iter().all(|relation| relation.exhaustive),
        stopped: stopped(result, share),
        scope: (0..suite.groups.len()).filter(|_| is_all).filter_map(|it| scope(result, it, &relations)).collect(),
        relations,
        failures,
        unmet,
        notes,
        errors,
        ..SuiteReport::default()
    }
}

/// A `fraction` on a comparison of single values allows nothing, and was surely meant as a rate.
fn mistaken_fraction(RunResult { suite, counts, .. }: &RunResult, bug: &Bug) -> Option<String> {
    let (relation, tally) = (&suite.relations[bug.relation], &counts.relations[bug.relation]);
    let sides = Vec::from_iter(bug.failure.shown.iter().rev().take(bug.failure.sides));
    let are_single = sides.iter().all(|it| it.value.as_complex().is_some() || it.value.as_text().is_some());
    (relation.has_fraction && relation.may_fail.is_none() && !sides.is_empty() && are_single).then(|| {
        format!(
            "error: `fraction` is a share of one case's elements, and `{}` compares single values\n  \
             = note: {} of {} failed\n  = help: for a share of the cases, write `may-fail` beside `holds`",
            relation.name,
            grouped(tally.failed),
            counted(tally.checked, "case"),
        )
    })
}

fn scope(RunResult { suite, counts, .. }: &RunResult, group: usize, relations: &[RelationReport]) -> Option<Scope> {
    let own = || {
        let all = suite.relations.iter().zip(&counts.relations).zip(relations).map(|((a, b), c)| (a, b, c));
        all.filter(|it| it.0.group == group)
    };
    // A relation that was given up has covered less, and rules nothing out.
    let (_, furthest, _) =
        own().max_by_key(|(_, tally, _)| tally.done()).filter(|_| own().any(|(_, it, _)| it.checked > 0))?;
    let extent = suite.groups[group].cover.as_ref().filter(|it| it.done == furthest.done())?.extent(furthest.filtered);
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
            .filter(|(formula, tally, _)| !formula.is_statistical && (!formula.watches_memory || tally.skipped > 0))
            .map(|(_, _, it)| Held { relation: it.name.clone(), cases: it.checked })
            .collect(),
        unseen: kinds.into_iter().filter(is_unseen).collect(),
        extent,
    })
}

fn stopped(result: &RunResult, share: Share) -> Option<String> {
    let RunResult { suite, counts, .. } = result;
    let cause = match result.is_halted {
        true if result.is_interrupted => "interrupted",
        true => "stopped by an error",
        false if counts.failed_fast => "stopped at the first failure,",
        false if result.is_over || suite.groups.iter().all(|it| it.grows || share.count(it.count) <= counts.done) => {
            return None;
        }
        false => "the budget ran out",
    };
    let filtered = counts.relations.iter().map(|it| it.filtered).min().unwrap_or(0);
    Some(format!("{cause} after {}", counted(counts.done.saturating_sub(filtered), "case")))
}

fn relation_report(result: &RunResult, share: Share, bugs: &[Bug], index: usize) -> RelationReport {
    let (own, relation) = (&result.counts.relations[index], &result.suite.relations[index]);
    let (group, ran, done) = (&result.suite.groups[relation.group], own.ran(), own.done());
    let own_bugs = bugs.iter().filter(|it| it.relations.contains(&index));
    let (doubtful, sure): (Vec<_>, Vec<_>) = own_bugs.partition(|it| it.is_fluke || it.kind() == FailureKind::Flaky);
    let open = |reason: &str| (Verdict::Inconclusive, Some(reason.to_owned()));
    let vacuous = |reason: &str| (Verdict::Vacuous, Some(format!("checked nothing: {reason}")));
    let is_cut_short = done < share.count(group.count)
        && (result.is_halted || result.counts.failed_fast || done < share.count(group.promised));
    let rate = result.rate(index, share).filter(|_| sure.iter().all(|it| it.kind() == FailureKind::Violation));
    let (verdict, reason) = match doubtful.first() {
        _ if !sure.is_empty() => (Verdict::Failed, None),
        Some(bug) if bug.is_fluke => open("a call timed out, but not when it was repeated; raise `timeout`"),
        Some(_) => open("can't be judged while the subject is flaky"),
        None if own.error.is_some() => open("its formula met an error"),
        None if let Some(Undecided { count, reason, inputs, .. }) = &own.undecided => open(&format!(
            "what the subject returned kept {} of {} from being judged: {reason}{}\n\
             if those answers are right, leave their cases out with `when`",
            grouped(count),
            counted(ran, "case"),
            if inputs.is_empty() { String::new() } else { format!("\nfirst with {inputs}") },
        )),
        None if relation.may_fail.is_some() && share != Share::WHOLE => {
            open("its rate is judged when the shards are merged")
        }
        None if let Some(rate) = rate.as_ref().filter(|it| rate::verdict(it) != Verdict::Held) => {
            open(&format!("{}\nthat doesn't settle it; run more cases", rate.lines().join("\n")))
        }
        None if is_cut_short && rate.is_none() => {
            open(&format!("no failure in {}, but the run ended early", counted(own.checked, "case")))
        }
        None if own.empty_answers as f64 > MOST_EMPTY_ANSWERS * own.checked as f64 && share == Share::WHOLE => {
            open(&format!(
                "the subject returned None, NaN or something empty in {} of {}, which left nothing to compare\n\
             look for a missing `return`, or a NaN that JSON has turned into null\n\
             if those answers are right, leave their cases out with `when`",
                grouped(own.empty_answers),
                counted(own.checked, "case"),
            ))
        }
        None if own.checked > 0 => (Verdict::Held, None),
        None if own.reasons.is_empty() && own.inapplicable.is_some() => {
            (Verdict::Inapplicable, own.inapplicable.clone())
        }
        None if share != Share::WHOLE => open("checked nothing in this shard"),
        None if ran == 0 => vacuous("`where` or an empty range leaves its inputs no case"),
        None => vacuous(&format!("{} skipped, because {}", counted(ran, "case"), commonest_reason(own))),
    };
    let margin = Some(own.margin).filter(|margin| margin.error > 0.0);
    RelationReport {
        name: relation.name.clone(),
        formula: relation.text.clone(),
        when: relation.when.clone(),
        verdict,
        exhaustive: group.cover.as_ref().is_some_and(|it| it.reach == Reach::All && it.done == done),
        checked: own.checked,
        failed: if verdict == Verdict::Failed || rate.is_some() { own.failed } else { 0 },
        skipped: own.skipped,
        coverage: own.coverage.describe(&group.inputs),
        states: None,
        rate,
        largest_error: margin.map(|margin| margin.error),
        tolerance: margin.map(|margin| margin.tolerance),
        reason,
    }
}

pub(crate) fn unmet(suite: &SuiteSummary, relations: &[RelationReport], failures: &[Failure]) -> Vec<String> {
    let is_settled =
        |relation: &RelationReport| matches!(relation.verdict, Verdict::Held | Verdict::Failed | Verdict::Inapplicable);
    let complaint = |who: &str, kind: FailureKind| {
        format!("{who} is expected to fail ({kind}), and no longer does; remove its `expect`")
    };
    let own = suite.relations.iter().enumerate().filter_map(|(index, relation)| {
        let kind = relation.expect.filter(|_| is_settled(&relations[index]) && relations[index].checked > 0)?;
        // A flaky subject blames no relation.
        let is_own = |it: &Failure| it.relations.contains(&relation.name) || kind == FailureKind::Flaky;
        (!failures.iter().any(|it| it.kind == kind && is_own(it))).then(|| {
            match failures.iter().find(|it| is_own(it)) {
                Some(other) => {
                    format!("{} is expected to fail ({kind}), and fails in another way ({})", relation.name, other.kind)
                }
                None => complaint(&relation.name, kind),
            }
        })
    });
    let whole = suite.expect.filter(|&kind| {
        suite.is_whole && relations.iter().all(is_settled) && failures.iter().all(|it| it.kind != kind)
    });
    own.chain(whole.map(|kind| complaint("this suite", kind))).collect()
}
