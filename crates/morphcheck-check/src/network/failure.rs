//! What an exploration found, in the report's words.

use std::collections::BTreeMap;

use morphcheck::results::FailureKind;
use morphcheck::words::counted;
use morphcheck_formula::Call;
use morphcheck_network::{Counterexample, Trouble};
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
        inputs: BTreeMap::from([(TRACE.into(), Value::list(trace.steps.clone()))]),
        origin: format!("a shortest trace, of {}", counted(trace.steps.len() as u64, "step")),
        figures: trace.figure().into_iter().collect(),
        written: BTreeMap::from([(TRACE.into(), steps)]),
        ..Failure::new(kind)
    };
    match trouble {
        Trouble::Broke { evidence, .. } => {
            // A variable that holds a node's state needn't repeat it.
            let brief = |(name, value): &(String, Value)| {
                let node = trace.states.iter().find(|it| it.1 == *value && value.weight() > 1);
                (name.clone(), node.map_or(value.clone(), |it| Value::text(&format!("as {}", it.0))))
            };
            let variables = Vec::from_iter(evidence.variables.iter().map(brief));
            let states = trace.states.iter().filter(|it| !evidence.sides.contains(it));
            failure.shown = named(states.chain(&variables).chain(&evidence.sides));
            (failure.message, failure.sides) = (evidence.summary.clone(), evidence.sides.len());
            failure.comparison = evidence.comparison;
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
