//! One report for each bug.

use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::value::Value;
use morphcheck_subject::Session;

use super::investigate::{Finding, Inquiry, Lead};
use super::probe::{features, is_own_follow_up};
use super::sighting::{Origin, Sighting};
use crate::Suite;

const PROBES: u64 = 32;

/// A fault at one place in a subject is one bug, whichever relations ran into it. Violations are told apart later.
pub fn leads(suite: &Suite, sightings: Vec<Sighting>) -> Vec<Lead> {
    let mut leads: Vec<Lead> = Vec::new();
    for sighting in sightings {
        let expects = |it: &Sighting| suite.expects(it.relation, it.symptom.kind);
        let is_same = |lead: &&mut Lead| {
            sighting.symptom.site.is_some()
                && lead.sighting.symptom == sighting.symptom
                && expects(&lead.sighting) == expects(&sighting)
        };
        match leads.iter_mut().find(is_same) {
            Some(lead) => lead.relations.push(sighting.relation),
            None => leads.push(Lead { relations: vec![sighting.relation], sighting, cause: None }),
        }
    }
    leads
}

/// Each bug is shown by its smallest finding, or by one that is saved already, so that a rerun saves nothing new.
pub fn merge(inquiry: &Inquiry, session: &mut Session, mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|finding| {
        let is_saved = matches!(finding.first.origin, Origin::Saved(_)) && finding.first.case == finding.smallest.case;
        (
            !is_saved,
            finding.explanation.is_none() && finding.cause.is_none(),
            // The relation that sees most of a bug names it best.
            std::cmp::Reverse(finding.cause.as_ref().map(|cause| cause.split.inside_failed)),
            finding.smallest.case.iter().map(Value::weight).sum::<usize>(),
            finding.smallest.relation,
        )
    });
    let mut bugs: Vec<Finding> = Vec::new();
    for finding in findings {
        match bugs.iter_mut().position(|bug| is_one_bug(inquiry, session, bug, &finding)) {
            Some(bug) => bugs[bug].relations.extend(finding.relations),
            None => bugs.push(finding),
        }
    }
    for bug in &mut bugs {
        let shown = bug.smallest.relation;
        bug.relations.push(shown);
        bug.relations.sort_by_key(|&relation| (relation != shown, relation));
        bug.relations.dedup();
    }
    bugs.sort_by_key(|bug| (bug.relations.iter().min().copied(), bug.kind()));
    bugs
}

fn is_one_bug(inquiry: &Inquiry, session: &mut Session, a: &Finding, b: &Finding) -> bool {
    let suite = inquiry.suite;
    let (one, other) = (&a.smallest, &b.smallest);
    let kind = a.kind();
    if (kind, a.is_fluke, suite.expects(one.relation, kind))
        != (b.kind(), b.is_fluke, suite.expects(other.relation, kind))
    {
        return false;
    }
    if kind == FailureKind::Flaky {
        let callee = |it: &Finding| {
            it.wavering.as_ref().map(|wavering| wavering.first.call.callee).or(it
                .smallest
                .symptom
                .site
                .as_ref()
                .map(|site| site.0))
        };
        return callee(a) == callee(b);
    }
    if let (Some(first), Some(second), FailureKind::Violation | FailureKind::Leak) = (&a.cause, &b.cause, kind) {
        let group = suite.group_of(one.relation);
        let callees = |it: &Sighting| &suite.relations[it.relation].formula.callees;
        // A smallest case has the first value of every idle option, so it may lie in another bug by chance.
        let is_mutual = first.owns(&group.cases, &other.case) && second.owns(&group.cases, &one.case);
        return one.relation != other.relation
            && group.relations.contains(&other.relation)
            && callees(one) == callees(other)
            && (is_mutual || first.includes(second) || second.includes(first));
    }
    if kind != FailureKind::Violation {
        return one.symptom == other.symptom || (!one.history.is_empty() && !other.history.is_empty());
    }
    let (first, second) = (&suite.relations[one.relation].formula, &suite.relations[other.relation].formula);
    if first.callees != second.callees {
        return false;
    }
    let covers = |it: &Finding, sighting: &Sighting| {
        let calls = features(inquiry, &suite.group_of(sighting.relation).cases, &sighting.ruling);
        it.explanation.as_ref().map(|explanation| explanation.condition.accepts(&calls))
    };
    if let (Some(first_covers), Some(second_covers)) = (covers(a, other), covers(b, one)) {
        let tests = |it: &Finding| {
            it.explanation.iter().flat_map(|explanation| explanation.condition.0.clone()).collect::<Vec<_>>()
        };
        // One relation may need a little more than another before it sees the same bug.
        let shares_a_test = tests(a).iter().any(|test| tests(b).contains(test));
        return if shares_a_test { first_covers || second_covers } else { first_covers && second_covers };
    }
    if suite.is_dear(one.relation) || suite.is_dear(other.relation) {
        return one.case == other.case;
    }
    // With no conditions to go by, the smallest case of one has to break the other as well.
    let mut breaks = |sighting: &Sighting, relation| {
        inquiry.afresh(session, relation, &sighting.case, &[]).is_ok_and(|ruling| sighting.symptom.shows_in(&ruling))
    };
    first.inputs == second.inputs
        && (breaks(one, other.relation)
            || breaks(other, one.relation)
            || (!first.is_driven && fail_together(inquiry, session, one, other)))
}

/// Whether fresh cases break both relations or neither. A smallest case may be too small to show that: a single row
/// says nothing about mirroring top to bottom.
fn fail_together(inquiry: &Inquiry, session: &mut Session, one: &Sighting, other: &Sighting) -> bool {
    let stream = Stream::new(inquiry.suite.seed()).named("grouping");
    let (mut both, mut only_one) = (0, 0);
    for index in (0..PROBES).take_while(|_| !inquiry.is_late()) {
        let Ok(case) = inquiry.suite.group_of(one.relation).cases.probe(stream, index, None) else { return false };
        let mut fails = |sighting: &Sighting| {
            let ruling = inquiry.judge(session, sighting.relation, &case).ok()?;
            let failed = sighting.symptom.shows_in(&ruling);
            let is_judged = failed || matches!(ruling.judgement, Judgement::Held(_));
            (is_judged && !is_own_follow_up(&ruling)).then_some(failed)
        };
        match (fails(one), fails(other)) {
            (Some(true), Some(true)) => both += 1,
            (Some(true), Some(false)) | (Some(false), Some(true)) => only_one += 1,
            _ => {}
        }
    }
    // Some cases hide a bug from one relation only, as stripes do from one mirror.
    both >= PROBES / 4 && only_one * 2 <= both
}
