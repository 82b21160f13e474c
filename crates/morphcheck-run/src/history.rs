//! Failures that a fresh worker doesn't show, because they need earlier calls: hidden state, or a damaged heap.

use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::inputs::reduce::stretches;
use morphcheck_formula::{Call, Halt};
use morphcheck_value::Value;

use crate::failure::{Origin, RawFailure, Symptom};
use crate::investigator::Investigator;
use crate::worker::Worker;

/// How many cases before the failure are run again, in turn.
const WINDOWS: [u64; 4] = [0, 16, 256, 4096];
/// The most values that the saved calls may hold.
const MOST_WEIGHT: usize = 1 << 23;
const MOST_TRIMS: usize = 80;
/// A subject that fails at random will sooner or later do so after any calls, but not this many times in a row.
const CONFIRMATIONS: usize = 8;

/// Runs the cases that led up to a failure again, and returns the same kind of failure with the calls that it needs.
pub fn search(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    raw: &RawFailure,
) -> Result<Option<RawFailure>, Halt> {
    let Origin::Index(last) = raw.origin else { return Ok(None) };
    for window in WINDOWS {
        if let Some(found) = retrace(investigator, worker, raw, last.saturating_sub(window)..=last)? {
            return trim(investigator, worker, found);
        }
        if window >= last || investigator.is_late() {
            break;
        }
    }
    Ok(None)
}

fn retrace(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    raw: &RawFailure,
    indices: std::ops::RangeInclusive<u64>,
) -> Result<Option<RawFailure>, Halt> {
    let suite = investigator.suite;
    let (mut history, mut weight) = (Vec::new(), 0);
    worker.refresh()?;
    for index in indices {
        for group in suite.groups.iter().filter(|group| index < group.plan.count) {
            let case = group.case(index)?;
            for &relation in &group.relations {
                let ruling = investigator.judge(worker, relation, &case)?;
                let is_alike = |symptom: &Symptom| {
                    let is_expected = |relation| suite.expects(relation, symptom.kind);
                    symptom.kind == raw.symptom.kind
                        && (symptom.site.is_some() || relation == raw.relation)
                        && is_expected(relation) == is_expected(raw.relation)
                };
                match Symptom::of(&ruling) {
                    Some(symptom) if is_alike(&symptom) => {
                        let found = RawFailure::new(relation, symptom, Origin::Index(index), case, ruling);
                        return Ok(Some(RawFailure { history, ..found }));
                    }
                    Some(symptom) if symptom.kind.is_slow() => return Ok(None),
                    _ => {}
                }
                let values = ruling.exchanges.iter().flat_map(|exchange| exchange.call.values());
                weight += values.map(Value::weight).sum::<usize>();
                history.extend(ruling.exchanges.into_iter().map(|exchange| exchange.call));
                if weight > MOST_WEIGHT {
                    return Ok(None);
                }
            }
        }
    }
    Ok(None)
}

/// Drops the earlier calls that aren't needed; gives nothing if the failure doesn't repeat even with them all.
fn trim(
    investigator: &Investigator,
    worker: &mut dyn Worker,
    mut found: RawFailure,
) -> Result<Option<RawFailure>, Halt> {
    let mut repeats = |found: &mut RawFailure, history: Vec<Arc<Call>>| -> Result<bool, Halt> {
        let ruling = investigator.judge_afresh(worker, found.relation, &found.case, &history)?;
        let Some(symptom) = Symptom::of(&ruling).filter(|symptom| symptom.kind == found.symptom.kind) else {
            return Ok(false);
        };
        (found.symptom, found.ruling, found.history) = (symptom, ruling, history);
        Ok(true)
    };
    let whole = found.history.clone();
    if !repeats(&mut found, whole)? {
        return Ok(None);
    }
    let mut position = 0;
    for _ in 0..if found.symptom.kind.is_slow() { 4 } else { MOST_TRIMS } {
        let Some(gone) = stretches(found.history.len()).nth(position).filter(|_| !investigator.is_late()) else {
            break;
        };
        let shorter = [&found.history[..gone.start], &found.history[gone.end..]].concat();
        position = if repeats(&mut found, shorter)? { 1 } else { position + 1 };
    }
    // A crash is spared this, since what a damaged heap does may depend on where the system put it.
    let may_be_chance = matches!(found.symptom.kind, FailureKind::Violation | FailureKind::Exception);
    for _ in 0..if may_be_chance { CONFIRMATIONS } else { 0 } {
        let needed = found.history.clone();
        if !repeats(&mut found, needed)? {
            return Ok(None);
        }
    }
    Ok(Some(found))
}
