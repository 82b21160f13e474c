//! What an exploration found, in the report's words.

use std::collections::BTreeMap;

use morphcheck::results::FailureKind;
use morphcheck_formula::Call;
use morphcheck_network::{Counterexample, Trouble, fields};
use morphcheck_report::{Failure, Named};
use morphcheck_suite::Suite;
use morphcheck_value::Value;

/// The name of a failure's one input.
pub const TRACE: &str = "trace";

fn named<'a>(values: impl IntoIterator<Item = &'a (String, Value)>) -> Vec<Named> {
    values.into_iter().map(|(name, value)| Named { name: name.clone(), value: value.clone() }).collect()
}

fn arguments(node: &str, call: &Call) -> Vec<Named> {
    let names: &[_] = if call.args.len() == 1 { &["history"] } else { &["state", "event"] };
    let named = |(name, value): (_, &Value)| Named { name: format!("{node}'s {name}"), value: value.clone() };
    names.iter().zip(&call.args).map(named).collect()
}

/// `others` are the oracles that no trace breaks. A node that fails, fails those.
pub fn describe(suite: &Suite, Counterexample { trouble, trace }: &Counterexample, others: &[usize]) -> Failure {
    let (kind, blamed) = match trouble {
        Trouble::Broke { oracle, .. } => (FailureKind::Violation, std::slice::from_ref(oracle)),
        Trouble::Failed { fault, .. } => (fault.kind, others),
        Trouble::Flaky { .. } => (FailureKind::Flaky, &[][..]),
    };
    let steps = if trace.lines.is_empty() { "no steps".into() } else { trace.lines.join("\n") };
    let mut failure = Failure {
        expected: suite.expect == Some(kind)
            || (!blamed.is_empty() && blamed.iter().all(|&it| suite.expects(it, kind))),
        relations: blamed.iter().map(|&it| suite.relations[it].name.clone()).collect(),
        formula: blamed.first().map(|&it| suite.relations[it].text.clone()),
        inputs: BTreeMap::from([(TRACE.into(), trace.value())]),
        origin: trace.length(),
        figures: trace.figure().into_iter().collect(),
        written: BTreeMap::from([(TRACE.into(), steps)]),
        ..Failure::new(kind)
    };
    match trouble {
        Trouble::Broke { evidence, end, .. } => {
            let states = Vec::from_iter(trace.states.iter().filter(|it| !evidence.sides.contains(it)));
            failure.written.extend(states.iter().map(|(node, state)| (node.clone(), fields(state))));
            failure.shown = named(states.into_iter().chain(&evidence.variables).chain(&evidence.sides));
            failure.message = end.map(|it| format!("{it}, and ")).unwrap_or_default() + &evidence.summary;
            if end.is_some() && trace.has_overflowed {
                failure.narrative.push("a full queue lost a message; if real ones are longer, raise `capacity`".into());
            }
            (failure.sides, failure.comparison) = (evidence.sides.len(), evidence.comparison);
        }
        Trouble::Failed { node, call, fault, printed } => {
            (failure.message, failure.shown) = (format!("{node} {}", fault.message), arguments(node, call));
            (failure.traceback, failure.printed) = (fault.traceback.clone(), printed.clone());
        }
        Trouble::Flaky { node, call, answers: [first, second] } => {
            failure.message = format!("{node} answers differently to the same state and event");
            let answers = named(&[("one answer".into(), first.clone()), ("another".into(), second.clone())]);
            (failure.shown, failure.sides) = ([arguments(node, call), answers].concat(), 2);
            (failure.inputs, failure.written) = Default::default();
            failure.origin = "a node must keep all that it knows in its state, and use no clock and no chance".into();
        }
    }
    failure
}
