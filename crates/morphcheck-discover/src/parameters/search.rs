//! The search over a function's parameters from start to end, and what it has to report.

use morphcheck::results::Verdict;
use morphcheck::words::listed;
use morphcheck_formula::{Call, Halt};
use morphcheck_report::{Finding, RelationReport};
use morphcheck_run::Deadline;
use morphcheck_suite::one_line;

use super::blame::Condition;
use super::claims::{Claim, call_traits, claims};
use super::inquiry::{Inquiry, Outcome};
use super::learning::Learnt;
use super::reproduction::Script;
use super::space::UNSPECIFIED;
use crate::runner::Runner;
use crate::suite_parts::Written;
use crate::verdicts::not_its_property;

pub const UNSEEDED: &str = "its answers vary, and no seed holds them still, so nothing else was checked";

#[derive(Default)]
pub struct Searched {
    /// Each with its call.
    pub findings: Vec<(Finding, Call)>,
    pub relations: Vec<RelationReport>,
    pub notes: Vec<String>,
    pub cases: u64,
    pub calls: u64,
    pub cut_short: Vec<&'static str>,
    /// Why nothing was shown to hold, if nothing was.
    pub stopped: Option<String>,
    /// The parameters that relations gave values of their own.
    pub exercised: Vec<usize>,
    pub written: Option<Written>,
}

impl Inquiry<'_> {
    /// A line for each relation and parameter, from the variant that fared best.
    fn relations(&self, blamed: &[usize]) -> Vec<RelationReport> {
        let mut all: Vec<(RelationReport, &Claim)> = Vec::new();
        for (at, (claim, rows)) in self.claims.iter().zip(&self.table).enumerate() {
            // The baseline is also how crashes are found, which say nothing of whether answers vary.
            let rows = Vec::from_iter(rows.iter().filter(|it| !(claim.is_baseline() && it.1.is_crash())));
            let count = |test: fn(&Outcome) -> bool| rows.iter().filter(|it| test(&it.1)).count() as u64;
            let (failed, checked) = (count(Outcome::fails), count(|it| it.holds() || it.fails()));
            let (verdict, reason) = match failed {
                _ if blamed.contains(&at) => (Verdict::Failed, None),
                0 if count(Outcome::confirms) > 0 => (Verdict::Held, None),
                0 => continue,
                _ if self.open.contains(&at) && claim.must_hold() => {
                    (Verdict::Inconclusive, Some("the budget ended before its failures were looked into".into()))
                }
                _ => (Verdict::Inapplicable, Some(not_its_property(failed, checked, "call"))),
            };
            let name = claim.own.map_or(claim.name.into(), |own| format!("{}[{}]", claim.name, self.space.name(own)));
            let skipped = rows.len() as u64 - checked;
            let report = RelationReport {
                checked,
                failed,
                skipped,
                ..RelationReport::new(&name, &one_line(claim.holds), verdict, reason)
            };
            // Variants are alternatives, unless each must hold.
            let are_alternatives =
                claim.trial.holds.is_none() && !claim.entry.variants.is_empty() && !claim.must_hold();
            let rank = |it: &RelationReport| {
                (
                    it.verdict == Verdict::Failed,
                    it.verdict == Verdict::Inconclusive,
                    (it.verdict == Verdict::Held) == are_alternatives,
                )
            };
            match all.iter_mut().find(|it| it.0.name == name) {
                Some(known) if rank(&report) > rank(&known.0) => *known = (report, claim),
                Some(_) => {}
                None => all.push((report, claim)),
            }
        }
        // That a guess about a parameter was wrong is no news, and what holds in a variant is not the relation itself.
        all.retain(|(it, claim)| {
            it.verdict == Verdict::Failed || claim.must_hold() || (claim.own.is_some() && it.verdict == Verdict::Held)
        });
        all.into_iter().map(|it| it.0).collect()
    }
}

/// Names the first listed choice under which no call answered in time.
fn unanswered(Learnt { space, slow, witnesses, .. }: &Learnt) -> Option<String> {
    let is_open = |&&(at, level): &&(usize, usize)| {
        at < space.count() && space.is_listed(at, level) && witnesses[at][level].is_none()
    };
    let &(at, level) = slow.iter().find(is_open)?;
    let choice = format!("{} == {}", space.name(at), space.factors[at].0[level].words);
    Some(format!("it gave no answer in time when {choice}; give a larger --budget, if it is only slow"))
}

pub fn search<'a>(runner: Runner<'a>, learnt: &'a Learnt, script: &Script, writes: bool) -> Result<Searched, Halt> {
    let (plan, space) = (runner.plan, &learnt.space);
    let claims = claims(space, plan.required)?;
    let (mut inquiry, mut searched) = (Inquiry::new(runner, learnt, claims), Searched::default());
    inquiry.runner.limit_calls_to(plan.budget / 10);
    inquiry.runner.begin("trying each option", 0.25);
    if let Some(first) = inquiry.first_call()? {
        inquiry.table[0].push((0, first.outcome.clone()));
        inquiry.drafts.push(first.draft.clone());
        inquiry.runner.refresh()?;
        let finding = inquiry.finding(&first, &Condition(Vec::new()), script)?;
        let findings = Vec::from_iter(finding.zip(space.call(0, &first.call.arguments)));
        let stopped = findings.is_empty().then(|| UNSEEDED.into());
        let (relations, calls) = (inquiry.relations(&[0]), inquiry.runner.calls());
        return Ok(Searched { findings, relations, cases: 1, calls, stopped, ..searched });
    }
    inquiry.cover()?;
    let idle = Vec::from_iter(inquiry.idle()?.into_iter().map(|at| space.name(at)));
    searched
        .notes
        .extend((!idle.is_empty()).then(|| format!("no result was seen to depend on {}", listed(idle, "or"))));
    let (bugs, mut blamed) = (inquiry.bugs()?, Vec::new());
    inquiry.runner.begin("shrinking", 1.0);
    let end = inquiry.runner.deadline;
    for (done, bug) in bugs.iter().enumerate() {
        inquiry.runner.deadline = Deadline::after(end.clock, Some(end.left() / (bugs.len() - done) as u32));
        let Some(shrunk) = inquiry.shrunk(&bug.suspicion)? else { continue };
        inquiry.runner.deadline = Deadline::after(end.clock, Some(plan.budget / 10));
        let Some(mut finding) = inquiry.finding(&shrunk, &bug.condition, script)? else { continue };
        if !shrunk.call.has_failed {
            finding.failure.relations =
                morphcheck::space::distinct(bug.claims.iter().map(|&it| inquiry.claims[it].name.to_owned()));
        }
        for name in bug.claims.iter().filter_map(|&it| inquiry.claims[it].own).map(|own| space.name(own).to_owned()) {
            if !finding.parameters.contains(&name) {
                finding.parameters.push(name);
            }
        }
        searched.findings.extend(space.call(0, &shrunk.call.arguments).map(|call| (finding, call)));
        blamed.extend(bug.claims.iter().skip(usize::from(shrunk.call.has_failed)));
    }
    let baseline = Vec::from_iter(inquiry.table[0].iter().map(|it| &it.1));
    searched.stopped = match baseline.iter().filter(|it| it.holds()).count() {
        0 if baseline.iter().any(|it| it.fails()) => Some(UNSEEDED.into()),
        0 if call_traits(space, &learnt.plain.arguments).contains(&UNSPECIFIED) => {
            Some("its documentation leaves its results open, so nothing was checked".into())
        }
        0 if inquiry.runner.cut_short.is_empty() => {
            Some("its results can't be compared, so nothing was checked".into())
        }
        0 => Some("the budget ended before one call had been checked; give a larger --budget".into()),
        _ if inquiry.open.iter().any(|&it| inquiry.claims[it].must_hold()) => {
            Some("the budget ended before some failures had been looked into; give a larger --budget".into())
        }
        _ if !inquiry.shows_something => {
            Some("its results were all zeros, NaN or the same, so nothing was tested".into())
        }
        _ => unanswered(learnt),
    };
    let was_checked = |(claim, rows): (&Claim, &Vec<(usize, Outcome)>)| {
        claim.own.filter(|&own| space.roles[own].1.receives && rows.iter().any(|it| it.1.holds() || it.1.fails()))
    };
    searched.exercised = inquiry.claims.iter().zip(&inquiry.table).filter_map(was_checked).collect();
    searched.relations = inquiry.relations(&blamed);
    for relation in searched.relations.iter_mut().filter(|it| it.verdict == Verdict::Held && !inquiry.shows_something) {
        (relation.verdict, relation.reason) = (Verdict::Inconclusive, searched.stopped.clone());
    }
    if writes {
        inquiry.runner.begin("choosing the suite's inputs", 1.2);
        searched.written = inquiry.written(script)?;
    }
    (searched.cases, searched.calls) = (inquiry.drafts.len() as u64, inquiry.runner.calls());
    Ok(Searched { cut_short: inquiry.runner.cut_short, ..searched })
}
