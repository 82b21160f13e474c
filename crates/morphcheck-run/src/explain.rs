//! Feeds the search for a failure's condition: seeded cases, and the features of their calls.

use std::ops::ControlFlow;

use morphcheck::condition::{FeatureName, Features, Measure};
use morphcheck::explain::{self, Explanation, Observation};
use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck::space::Space;
use morphcheck_formula::features::{contents, outline};
use morphcheck_formula::{Call, Case, Cases, Halt, Judgement, Ruling};
use morphcheck_report::Named;
use morphcheck_value::Value;

use crate::failure::{Investigation, RawFailure};
use crate::investigator::Investigator;
use crate::worker::Worker;

const PROBES: u64 = 240;
const SLOW_PROBES: u64 = 32;
const ENOUGH_FAILURES: usize = 96;
/// A space up to this size is looked at whole.
const SMALL_SPACE: u64 = 2000;
const MOST_CALLS: usize = 16;
const LONGEST_OPTION: usize = 24;
const MOST_OPTIONS: u128 = 64;

pub(crate) fn explain(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    failure: &Investigation,
) -> Result<Option<Explanation>, Halt> {
    let smallest = &failure.smallest;
    let group = investigator.suite.group_of(smallest.relation);
    let is_slow = smallest.symptom.kind.is_slow() || investigator.suite.relations[smallest.relation].formula.is_driven;
    let most = if is_slow { 2 * SLOW_PROBES } else { SMALL_SPACE };
    if group.plan.exhaustive && group.cases.listed() == 0 && group.plan.count <= most {
        let nth = |index: u64| Ok(group.cases.nth(index.into())?);
        let all = observe(investigator, worker, failure, (group.plan.count, false), nth)?;
        return Ok(explain::explain_all(&all).filter(|_| !investigator.is_late()));
    }
    let is_alike = |it: &&RawFailure| it.symptom == smallest.symptom && it.relation == smallest.relation;
    let observed =
        |it: &RawFailure| Observation { calls: features(investigator, &group.cases, &it.ruling), failed: true };
    let known = [&failure.first, smallest].into_iter().filter(is_alike).map(observed).collect();
    let mut halt = None;
    let found = explain::explain(known, |round| {
        let stream = Stream::new(investigator.suite.seed()).named(&format!("probes {round}"));
        // A rare failure would never be met again by chance, so some probes stay close to the known ones.
        let centres = [None, Some(&smallest.case), None, Some(&failure.first.case), None, Some(&smallest.case)];
        let is_light = |case: &&Case| case.iter().map(Value::weight).sum::<usize>() < 10_000 || **case == smallest.case;
        let near = |index: u64| centres[index as usize % centres.len()].filter(is_light);
        let probe = |index| Ok(group.cases.probe(stream, index, near(index))?);
        observe(investigator, worker, failure, (if is_slow { SLOW_PROBES } else { PROBES }, round == 0), probe)
            .map_err(|it| halt = Some(it))
            .unwrap_or_default()
    });
    halt.map_or(Ok(found), Err)
}

/// Cases that are skipped, or fail in another way, say nothing about this failure.
fn observe(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    failure: &Investigation,
    (count, may_give_up): (u64, bool),
    case: impl Fn(u64) -> Result<Case, Halt>,
) -> Result<Vec<Observation>, Halt> {
    let (suite, relation) = (investigator.suite, failure.smallest.relation);
    let mut observations = Vec::new();
    investigator.probe(worker, relation, count, case, |_, ruling| {
        let failed = failure.smallest.symptom.shows_in(ruling);
        if failed || matches!(ruling.judgement, Judgement::Held(_)) {
            let calls = features(investigator, &suite.group_of(relation).cases, ruling);
            observations.push((Observation { calls, failed }, is_own_follow_up(ruling)));
        }
        // What fails everywhere has no condition, and a slow subject shouldn't have to show that again and again.
        let fails_everywhere = observations.len() >= ENOUGH_FAILURES && observations.iter().all(|(it, _)| it.failed);
        if fails_everywhere && may_give_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    // Some formulas only ever repeat one call.
    let has_follow_ups =
        failure.smallest.symptom.kind == FailureKind::Violation && observations.iter().any(|(_, is_own)| !is_own);
    observations.retain(|(observation, is_own)| observation.failed || !(has_follow_ups && *is_own));
    Ok(observations.into_iter().map(|(observation, _)| observation).collect())
}

/// Whether all its calls are the same, as where a single column is its own mirror image. That such a case passes says next to nothing about the subject.
pub fn is_own_follow_up(ruling: &Ruling) -> bool {
    ruling.exchanges.len() > 1 && ruling.exchanges.windows(2).all(|pair| pair[0].call == pair[1].call)
}

/// For each call to a subject; where one failed, for that call alone.
pub fn features(investigator: &Investigator, cases: &Cases, ruling: &Ruling) -> Vec<Features> {
    let wanted = if let Judgement::Faulted(..) = ruling.judgement { 1 } else { MOST_CALLS };
    let calls = ruling.exchanges.iter().rev().map(|exchange| &*exchange.call).filter(|call| {
        !investigator.suite.callees[call.callee].is_helper || investigator.suite.callees[call.callee].is_relation
    });
    calls.take(wanted).map(|call| call_features(investigator, cases, call)).collect()
}

/// Whether a text is one of a few names, which a suite lists or a formula spells out. Its letters explain nothing.
fn is_option(cases: &Cases, value: &Value, is_keyword: bool) -> bool {
    if value.as_text().is_none_or(|text| text.len() > LONGEST_OPTION) {
        return false;
    }
    let inputs = || cases.members().map(|(_, named)| &named.input).filter(|input| input.depends().is_empty());
    match inputs().find(|input| input.admits(value, &[])) {
        Some(input) => input.growth().is_none() && input.size(&[]).is_some_and(|size| size <= MOST_OPTIONS),
        None => is_keyword,
    }
}

pub fn call_features(investigator: &Investigator, cases: &Cases, call: &Call) -> Features {
    let (callee, arguments) =
        (&investigator.suite.callees[call.callee].name, crate::describe::arguments(investigator.subjects, call));
    argument_features(callee, arguments, call.args.len(), cases, call.driver.is_none())
}

/// The first `positional` of the arguments go by position. With `has_fields`, a record's fields have features too.
pub fn argument_features(
    callee: &str,
    arguments: Vec<Named>,
    positional: usize,
    cases: &Cases,
    has_fields: bool,
) -> Features {
    let (mut found, callee, arguments) = (Features::new(), callee.to_owned(), arguments.into_iter().enumerate());
    let mut waiting = Vec::from_iter(arguments.map(|(at, it)| (it.name, it.value, Some(at))).rev());
    while let Some((label, value, position)) = waiting.pop() {
        let is_first = position == Some(0);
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
        if !is_option(cases, &value, position >= Some(positional)) {
            outline.measures.into_iter().for_each(|(name, measure)| add(name, measure, false));
            outline.derived.into_iter().chain(contents(&value)).for_each(|(name, measure)| add(name, measure, true));
        }
        match &value {
            Value::Record(record) if has_fields => {
                let fields =
                    record.fields.iter().take(32).rev().filter_map(|(key, field)| Some((key.as_text()?, field)));
                waiting.extend(fields.map(|(key, field)| (format!("{label}.{key}"), field.clone(), None)));
            }
            // A short text is often one of a few options.
            Value::Text(text) if text.len() <= LONGEST_OPTION => {
                let name = FeatureName { callee: callee.clone(), owner: String::new(), name: label, summary: false };
                found.push((name, Measure::Label(value.to_string().into())));
            }
            _ => {}
        }
    }
    found
}
