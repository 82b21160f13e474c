//! Feeds the search for a failure's condition: seeded cases, and the features of their calls.

use std::ops::ControlFlow;

use morphcheck::condition::{FeatureName, Features, Measure};
use morphcheck::explain::{self, Explanation, Observation};
use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck::space::Space;
use morphcheck_formula::call::{Call, Halt};
use morphcheck_formula::features::{contents, outline};
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::formula::batch::{Ruling, judge};
use morphcheck_formula::inputs::{Case, Cases};
use morphcheck_subject::Session;
use morphcheck_value::Value;

use super::describe::arguments;
use super::investigate::{Finding, Inquiry};

const PROBES: u64 = 240;
const SLOW_PROBES: u64 = 32;
const ENOUGH_FAILURES: usize = 96;
const BATCH: usize = 16;
/// A space up to this size is looked at whole.
const SMALL_SPACE: u64 = 2000;
const MOST_CALLS: usize = 16;

pub fn explain(inquiry: &Inquiry, session: &mut Session, finding: &Finding) -> Result<Option<Explanation>, Halt> {
    let smallest = &finding.smallest;
    let group = inquiry.suite.group_of(smallest.relation);
    let is_slow = smallest.symptom.kind.is_slow() || inquiry.suite.relations[smallest.relation].formula.is_driven;
    if group.plan.exhaustive
        && group.cases.listed() == 0
        && group.plan.count <= if is_slow { 2 * SLOW_PROBES } else { SMALL_SPACE }
    {
        let all = observe(inquiry, session, finding, (group.plan.count, false), |index| {
            Ok(group.cases.nth(index.into())?)
        })?;
        return Ok(explain::explain_all(&all).filter(|_| !inquiry.is_late()));
    }
    let known = [&finding.first, smallest]
        .into_iter()
        .filter(|it| it.symptom == smallest.symptom && it.relation == smallest.relation);
    let known =
        known.map(|it| Observation { calls: features(inquiry, &group.cases, &it.ruling), failed: true }).collect();
    let mut halt = None;
    let found = explain::explain(known, |round| {
        let stream = Stream::new(inquiry.suite.seed()).named(&format!("probes {round}"));
        // A rare failure would never be met again by chance, so some probes stay close to the known ones.
        let near = |index: u64| {
            [None, Some(&smallest.case), None, Some(&finding.first.case), None, Some(&smallest.case)]
                [index as usize % 6]
        };
        let near = |index| {
            near(index).filter(|case| case.iter().map(Value::weight).sum::<usize>() < 10_000 || case == &&smallest.case)
        };
        let probe = |index| Ok(group.cases.probe(stream, index, near(index))?);
        observe(inquiry, session, finding, (if is_slow { SLOW_PROBES } else { PROBES }, round == 0), probe)
            .map_err(|it| halt = Some(it))
            .unwrap_or_default()
    });
    halt.map_or(Ok(found), Err)
}

/// Cases that are skipped, or fail in another way, say nothing about this failure.
fn observe(
    inquiry: &Inquiry,
    session: &mut Session,
    finding: &Finding,
    (count, may_give_up): (u64, bool),
    case: impl Fn(u64) -> Result<Case, Halt>,
) -> Result<Vec<Observation>, Halt> {
    let (suite, relation) = (inquiry.suite, finding.smallest.relation);
    let mut observations = Vec::new();
    for indices in Vec::from_iter(0..count).chunks(BATCH).take_while(|_| !inquiry.is_late()) {
        let cases = indices.iter().map(|&index| case(index)).collect::<Result<Vec<_>, _>>()?;
        let sets: Vec<_> = cases.iter().map(|case| vec![(&suite.relations[relation].formula, &case[..])]).collect();
        judge(&sets, &suite.callees, session, |_, rulings, _| {
            let failed = finding.smallest.symptom.shows_in(&rulings[0]);
            if failed || matches!(rulings[0].judgement, Judgement::Held(_)) {
                let calls = features(inquiry, &suite.group_of(relation).cases, &rulings[0]);
                observations.push((Observation { calls, failed }, is_own_follow_up(&rulings[0])));
            }
            ControlFlow::Continue(())
        })?;
        // What fails everywhere has no condition, and a slow subject shouldn't have to show that again and again.
        let fails_everywhere = observations.len() >= ENOUGH_FAILURES && observations.iter().all(|(it, _)| it.failed);
        if fails_everywhere && may_give_up {
            break;
        }
    }
    // Some formulas only ever repeat one call.
    let has_follow_ups =
        finding.smallest.symptom.kind == FailureKind::Violation && observations.iter().any(|(_, is_own)| !is_own);
    observations.retain(|(observation, is_own)| observation.failed || !(has_follow_ups && *is_own));
    Ok(observations.into_iter().map(|(observation, _)| observation).collect())
}

/// As a single column is its own mirror image. That such a case passes says next to nothing about the subject.
pub fn is_own_follow_up(ruling: &Ruling) -> bool {
    ruling.exchanges.len() > 1 && ruling.exchanges.windows(2).all(|pair| pair[0].call == pair[1].call)
}

/// For each call to a subject; where one failed, for that call alone.
pub fn features(inquiry: &Inquiry, cases: &Cases, ruling: &Ruling) -> Vec<Features> {
    let wanted = if let Judgement::Faulted(..) = ruling.judgement { 1 } else { MOST_CALLS };
    let calls =
        ruling.exchanges.iter().rev().map(|exchange| &*exchange.call).filter(|call| {
            !inquiry.suite.callees[call.callee].is_helper || inquiry.suite.callees[call.callee].is_relation
        });
    calls.take(wanted).map(|call| call_features(inquiry, cases, call)).collect()
}

fn call_features(inquiry: &Inquiry, cases: &Cases, call: &Call) -> Features {
    let callee = &inquiry.suite.callees[call.callee].name;
    let mut found = Features::new();
    let mut waiting: Vec<_> = arguments(inquiry.subjects, call)
        .into_iter()
        .enumerate()
        .map(|(at, it)| (it.name, it.value, at == 0))
        .rev()
        .collect();
    while let Some((label, value, is_first)) = waiting.pop() {
        let outline =
            cases.members().find_map(|(_, named)| named.input.outline(&value)).unwrap_or_else(|| outline(&value));
        let owner = match outline.noun {
            "" => "",
            noun if is_first => noun,
            _ => &label,
        };
        let mut add = |name: &str, measure, summary| {
            let name = if name.is_empty() { label.clone() } else { name.into() };
            found.push((FeatureName { callee: callee.clone(), owner: owner.into(), name, summary }, measure));
        };
        outline.measures.into_iter().for_each(|(name, measure)| add(name, measure, false));
        outline.derived.into_iter().chain(contents(&value)).for_each(|(name, measure)| add(name, measure, true));
        match &value {
            Value::Record(record) if call.driver.is_none() => {
                let fields = record
                    .fields
                    .iter()
                    .take(32)
                    .filter_map(|(key, field)| Some((format!("{label}.{}", key.as_text()?), field.clone(), false)));
                waiting.extend(fields.collect::<Vec<_>>().into_iter().rev());
            }
            // A short text is often one of a few options.
            Value::Text(text) if text.len() <= 24 => {
                found.push((
                    FeatureName { callee: callee.clone(), owner: String::new(), name: label, summary: false },
                    Measure::Label(value.to_string().into()),
                ));
            }
            _ => {}
        }
    }
    found
}
