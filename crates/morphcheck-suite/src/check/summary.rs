//! A run's verdicts, scope and status.

use morphcheck::results::{FailureKind, Verdict};
use morphcheck::words::{counted, grouped};
use morphcheck_report::{Failure, Held, Reached, RelationReport, Scope, Status, SuiteReport};

use super::account::Account;
use super::bug::Bug;
use super::counts::{RelationTally, Undecided};
use super::notes::{commonest_reason, constant_notes, relation_notes};
use super::sketch::Sketch;
use crate::Share;
use crate::route::Reach;

/// A relation is inconclusive if more of its cases than this had nothing from the subject to compare.
const MOST_HOLLOW: f64 = 0.9;

pub fn summarise(
    account: &Account,
    share: Share,
    bugs: &[Bug],
    failures: Vec<Failure>,
    mut notes: Vec<String>,
) -> SuiteReport {
    let (Account { sketch, counts, .. }, is_all) = (account, share == Share::WHOLE);
    let relations =
        Vec::from_iter((0..sketch.relations.len()).map(|index| relation_report(account, share, bugs, index)));
    notes.extend(relation_notes(sketch, counts).into_iter().filter(|_| is_all).chain(sketch.notes.clone()));
    notes.extend(constant_notes(sketch, counts, &relations).into_iter().filter(|_| is_all && sketch.is_whole));
    let (mut errors, mut said) = (account.errors.clone(), Vec::new());
    for mistake in counts.relations.iter().filter_map(|it| it.error.as_ref()) {
        if !said.contains(&&mistake.gist) {
            said.push(&mistake.gist);
            errors.push(mistake.text.clone());
        }
    }
    for (relation, own) in sketch.relations.iter().zip(&counts.relations) {
        if is_all && own.checked == own.hollow && own.has_unasserted {
            let help = "a relation in Python must run an `assert`, or return true or false";
            errors.push(format!("error: no assertion ran in the relation `{}`\n  = help: {help}", relation.name));
        }
    }
    let is_settled =
        is_all && !account.is_halted && !account.is_interrupted && account.errors.is_empty() && !counts.failed_fast;
    let unmet = if is_settled { unmet(sketch, &relations, &failures) } else { Vec::new() };
    let is_excused = |index: usize| {
        // Another shard may have what this one lacks.
        (!is_all && counts.relations[index].checked == 0 && account.is_over && !account.is_halted)
            || bugs.iter().any(|it| it.relations.contains(&index) && it.kind() == FailureKind::Flaky && !it.is_fluke)
    };
    let is_open = |(index, relation): (usize, &RelationReport)| {
        matches!(relation.verdict, Verdict::Vacuous | Verdict::Inconclusive) && !is_excused(index)
    };
    let checked_nothing = is_all && relations.iter().all(|relation| relation.verdict == Verdict::Inapplicable);
    let statuses = [
        (account.is_interrupted, Status::Interrupted),
        (!errors.is_empty(), Status::Error),
        (!unmet.is_empty() || failures.iter().any(|failure| !failure.expected), Status::Failed),
        (checked_nothing || relations.iter().enumerate().any(is_open), Status::Inconclusive),
    ];
    SuiteReport {
        name: sketch.name.clone(),
        status: statuses.into_iter().find_map(|(applies, status)| applies.then_some(status)).unwrap_or_default(),
        seed: sketch.seed,
        cases: counts.relations.iter().map(RelationTally::ran).max().unwrap_or(0),
        calls: counts.calls,
        exhaustive: relations.iter().all(|relation| relation.exhaustive),
        stopped: stopped(account, share),
        scope: (0..sketch.groups.len())
            .filter(|_| is_all)
            .filter_map(|group| scope(account, group, &relations))
            .collect(),
        relations,
        failures,
        unmet,
        notes,
        errors,
        ..SuiteReport::default()
    }
}

fn scope(Account { sketch, counts, .. }: &Account, group: usize, relations: &[RelationReport]) -> Option<Scope> {
    let own = || {
        let all = sketch.relations.iter().zip(&counts.relations).zip(relations).map(|((a, b), c)| (a, b, c));
        all.filter(|it| it.0.group == group)
    };
    // A relation that was given up has covered less, and rules nothing out.
    let (_, furthest, _) =
        own().max_by_key(|(_, tally, _)| tally.done()).filter(|_| own().any(|(_, it, _)| it.checked > 0))?;
    let extent = sketch.groups[group].cover.as_ref().filter(|it| it.done == furthest.done())?.extent(furthest.shut_out);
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

fn stopped(account: &Account, share: Share) -> Option<String> {
    let Account { sketch, counts, .. } = account;
    let cause = match account.is_halted {
        true if account.is_interrupted => "interrupted",
        true => "stopped by an error",
        false if counts.failed_fast => "stopped at the first failure,",
        false if account.is_over || sketch.groups.iter().all(|it| it.grows || share.count(it.count) <= counts.done) => {
            return None;
        }
        false => "the budget ran out",
    };
    let shut_out = counts.relations.iter().map(|it| it.shut_out).min().unwrap_or(0);
    Some(format!("{cause} after {}", counted(counts.done.saturating_sub(shut_out), "case")))
}

fn relation_report(account: &Account, share: Share, bugs: &[Bug], index: usize) -> RelationReport {
    let (own, relation) = (&account.counts.relations[index], &account.sketch.relations[index]);
    let (group, ran, done) = (&account.sketch.groups[relation.group], own.ran(), own.done());
    let (doubtful, sure): (Vec<_>, Vec<_>) = bugs
        .iter()
        .filter(|it| it.relations.contains(&index))
        .partition(|it| it.is_fluke || it.kind() == FailureKind::Flaky);
    let open = |reason: &str| (Verdict::Inconclusive, Some(reason.to_owned()));
    let is_cut_short = done < share.count(group.count)
        && (account.is_halted || account.counts.failed_fast || done < share.count(group.promised));
    let (verdict, reason) = match doubtful.first() {
        _ if !sure.is_empty() => (Verdict::Failed, None),
        Some(finding) if finding.is_fluke => open("a call timed out, but not when it was repeated; raise `timeout`"),
        Some(_) => open("can't be judged while the subject is flaky"),
        None if own.error.is_some() => open("its formula met an error"),
        None if let Some(Undecided { count, reason, inputs, .. }) = &own.undecided => open(&format!(
            "what the subject returned kept {} of {} from being judged: {reason}\nfirst with {inputs}\n\
             if those answers are right, leave their cases out with `when`",
            grouped(count),
            counted(ran, "case"),
        )),
        None if is_cut_short => {
            open(&format!("no failure in {}, but the run ended early", counted(own.checked, "case")))
        }
        None if own.hollow as f64 > MOST_HOLLOW * own.checked as f64 && share == Share::WHOLE => open(&format!(
            "the subject returned None, NaN or something empty in {} of {}, which left nothing to compare\n\
             look for a missing `return`, or a NaN that JSON has turned into null\n\
             if those answers are right, leave their cases out with `when`",
            grouped(own.hollow),
            counted(own.checked, "case"),
        )),
        None if own.checked > 0 => (Verdict::Held, None),
        None if own.reasons.is_empty() && own.inapplicable.is_some() => {
            (Verdict::Inapplicable, own.inapplicable.clone())
        }
        None if share != Share::WHOLE => open("checked nothing in this shard"),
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
        name: relation.name.clone(),
        formula: relation.text.clone(),
        verdict,
        exhaustive: group.cover.as_ref().is_some_and(|it| it.reach == Reach::All && it.done == done),
        checked: own.checked,
        failed: if verdict == Verdict::Failed { own.failed } else { 0 },
        skipped: own.skipped,
        coverage: own.coverage.describe(&group.inputs),
        states: None,
        largest_error: margin.map(|margin| margin.error),
        tolerance: margin.map(|margin| margin.tolerance),
        reason,
    }
}

pub(crate) fn unmet(suite: &Sketch, relations: &[RelationReport], failures: &[Failure]) -> Vec<String> {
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
