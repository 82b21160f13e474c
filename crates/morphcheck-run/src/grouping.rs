//! One report for each bug.

use morphcheck::results::FailureKind;
use morphcheck_suite::Suite;
use morphcheck_value::Value;

use crate::bug::{Bug, FirstSeen, PROBES, Storage};
use crate::failure::{Investigation, RawFailure};
use crate::suite_summary::SuiteSummary;

/// The failures that have to be looked into. Violations of different relations are joined later, if they are one bug.
pub fn distinct(suite: &Suite, failures: Vec<RawFailure>) -> Vec<(FirstSeen, Investigation)> {
    let mut all: Vec<(FirstSeen, Investigation)> = Vec::new();
    for failure in failures {
        let source = FirstSeen::of(suite, &failure);
        match all.iter_mut().find(|(other, _)| other.key == source.key) {
            Some((_, earlier)) => earlier.relations.push(failure.relation),
            None => all.push((source, Investigation::new(failure))),
        }
    }
    all
}

/// Of what several shards found, that which a single run would have looked into.
pub fn earliest(shards: Vec<Vec<Bug>>) -> Vec<Bug> {
    let mut kept = Vec::new();
    let all = || shards.iter().enumerate().flat_map(|(shard, bugs)| bugs.iter().map(move |bug| (shard, bug)));
    for (shard, bug) in all() {
        let rivals = || all().filter(|(_, other)| other.source.key == bug.source.key);
        if rivals().all(|(at, other)| (&bug.source.rank, shard) <= (&other.source.rank, at)) {
            kept.push(Bug { relations: rivals().flat_map(|(_, it)| it.relations.clone()).collect(), ..bug.clone() });
        }
    }
    kept.sort_by(|a, b| a.source.rank.cmp(&b.source.rank));
    kept
}

/// Each bug is shown by its smallest failure, or by one that is saved already, so that a rerun saves nothing new.
pub fn merge(suite: &SuiteSummary, mut all: Vec<Bug>) -> Vec<Bug> {
    all.sort_by_cached_key(|found| {
        (
            !matches!(found.storage, Storage::Already(_)),
            found.condition.is_none() && found.interaction.is_none(),
            // The relation that sees most of a bug names it best.
            std::cmp::Reverse(found.interaction.as_ref().map(|it| it.split.inside_failed)),
            found.case.iter().map(Value::weight).sum::<usize>(),
            found.relation,
        )
    });
    let mut bugs: Vec<Bug> = Vec::new();
    for found in all {
        match bugs.iter_mut().find(|bug| is_one_bug(suite, bug, &found)) {
            Some(bug) => bug.relations.extend(found.relations),
            None => bugs.push(found),
        }
    }
    for Bug { relations, relation: shown, .. } in &mut bugs {
        relations.push(*shown);
        relations.sort_by_key(|relation| (relation != shown, *relation));
        relations.dedup();
    }
    bugs.sort_by_key(|bug| (bug.relations.iter().min().copied(), bug.kind()));
    bugs
}

fn is_one_bug(suite: &SuiteSummary, a: &Bug, b: &Bug) -> bool {
    let (kind, first, second) = (a.kind(), &suite.relations[a.relation], &suite.relations[b.relation]);
    if (kind, a.is_fluke, a.failure.expected) != (b.kind(), b.is_fluke, b.failure.expected) {
        return false;
    }
    if kind == FailureKind::Violation && first.may_fail.or(second.may_fail).is_some() {
        return a.relation == b.relation;
    }
    if kind == FailureKind::Flaky {
        let callee = |it: &Bug| it.flaky_callee.or(it.symptom.site.as_ref().map(|site| site.0));
        return callee(a) == callee(b);
    }
    if let (Some(one), Some(other), FailureKind::Violation | FailureKind::Leak) = (&a.interaction, &b.interaction, kind)
    {
        // A smallest case has the first value of every idle option, so it may lie in another bug by chance.
        let is_mutual =
            a.row.as_ref().zip(b.row.as_ref()).is_some_and(|rows| one.owns_row(rows.1) && other.owns_row(rows.0));
        return a.relation != b.relation
            && (first.group, &first.callees) == (second.group, &second.callees)
            && (is_mutual || one.includes(other) || other.includes(one));
    }
    if kind != FailureKind::Violation {
        return a.symptom == b.symptom || (a.has_history && b.has_history);
    }
    if first.callees != second.callees {
        return false;
    }
    if let (Some(one), Some(other)) = (&a.condition, &b.condition) {
        let (first_covers, second_covers) = (one.accepts(&b.features), other.accepts(&a.features));
        // One relation may need a little more than another before it sees the same bug.
        let shares_a_test = one.0.iter().any(|test| other.0.contains(test));
        return if shares_a_test { first_covers || second_covers } else { first_covers && second_covers };
    }
    if first.is_slow || second.is_slow {
        return a.case == b.case;
    }
    // With no conditions to go by, the smallest case of one has to break the other as well.
    first.inputs == second.inputs
        && (a.breaks.contains(&b.relation) || b.breaks.contains(&a.relation) || fail_together(a, b))
}

/// Whether fresh cases break both relations or neither. A smallest case may be too small to show that: a single row
/// says nothing about mirroring top to bottom.
fn fail_together(a: &Bug, b: &Bug) -> bool {
    let pairs = || a.pattern.iter().zip(&b.pattern).filter_map(|(one, other)| one.zip(*other));
    let (both, only_one) = (pairs().filter(|it| it.0 && it.1).count(), pairs().filter(|it| it.0 != it.1).count());
    // Some cases hide a bug from one relation only, as stripes do from one mirror.
    both as u64 >= PROBES / 4 && only_one * 2 <= both
}
