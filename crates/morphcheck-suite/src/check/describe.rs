//! Findings and calls in the report's words.

use std::collections::{BTreeMap, HashSet};

use morphcheck::results::FailureKind;
use morphcheck::words::grouped;
use morphcheck_formula::call::{Answer, Call, Reply};
use morphcheck_formula::figure::{Figure, Scene, Series};
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::formula::{Exchange, Judgement};
use morphcheck_formula::inputs::Case;
use morphcheck_report::{CallMade, CallRecord, Calls, Exhibit, Failure, Named, Original};
use morphcheck_subject::Subjects;
use morphcheck_value::{Value, shape_text};

use super::investigate::{Finding, Wavering};
use super::sighting::{Origin, Sighting};
use crate::storage::shown;
use crate::{Suite, VOCABULARY};

const MOST_CALLS: usize = 8;

fn named(name: impl Into<String>, value: &Value) -> Named {
    Named { name: name.into(), value: value.bare() }
}

/// Under the names that the subject has for them.
pub fn arguments(subjects: &Subjects, call: &Call) -> Vec<Named> {
    let unnamed = |at: usize| if call.args.len() == 1 { "argument".into() } else { format!("argument {}", at + 1) };
    let positional = call.args.iter().enumerate().map(|(at, value)| {
        let name =
            call.driver.map_or_else(|| subjects.parameter(call.callee, at), |driver| driver.parameters().nth(at));
        named(name.map_or_else(|| unnamed(at), String::from), value)
    });
    positional.chain(call.keywords.iter().map(|(name, value)| named(&**name, value))).collect()
}

pub fn result(reply: &Reply) -> Result<Value, String> {
    match &reply.answer {
        Answer::Returned(value) => Ok(value.bare()),
        Answer::Failed(fault) => Err(fault.message.clone()),
        Answer::Declined(reason) | Answer::Inapplicable(reason) | Answer::Misused(reason) => Err(reason.clone()),
    }
}

pub fn call_record(suite: &Suite, subjects: &Subjects, Exchange { call, reply }: &Exchange) -> CallRecord {
    let subject = suite.callees[call.callee].name.clone();
    CallRecord { subject, arguments: arguments(subjects, call), result: result(reply), printed: reply.printed.clone() }
}

pub fn inputs(suite: &Suite, relation: usize, case: &Case) -> BTreeMap<String, Value> {
    suite.group_of(relation).cases.members().map(|(index, input)| (input.name.clone(), case[index].clone())).collect()
}

pub fn failure(suite: &Suite, subjects: &Subjects, finding: &Finding) -> Failure {
    let (kind, smallest) = (finding.kind(), &finding.smallest);
    let blamed = if kind == FailureKind::Flaky { &[][..] } else { &finding.relations };
    let exchanges = &smallest.ruling.exchanges;
    let cause = finding.cause.as_ref().filter(|_| kind != FailureKind::Flaky);
    let mut failure = Failure {
        expected: suite.expects(smallest.relation, kind),
        relations: blamed.iter().map(|&relation| suite.relations[relation].name.clone()).collect(),
        formula: blamed.first().map(|&relation| suite.relations[relation].text.clone()),
        when: cause.map(|it| it.text.clone()).or(finding.explanation.as_ref().map(|it| it.condition.to_string())),
        confirmation: cause.map(|it| it.split).or(finding.explanation.as_ref().map(|it| it.split)),
        inputs: inputs(suite, smallest.relation, &smallest.case),
        printed: exchanges
            .iter()
            .enumerate()
            .filter(|(at, it)| !exchanges[..*at].iter().any(|other| std::sync::Arc::ptr_eq(&other.reply, &it.reply)))
            .map(|(_, it)| it.reply.printed.as_str())
            .collect(),
        origin: origin(suite, finding),
        earlier_calls: smallest.history.len(),
        calls: calls(suite, subjects, exchanges),
        ..Failure::new(kind)
    };
    // The arguments of a call are news only where the formula made them.
    let given = |call: &Call| {
        let is_input = |argument: &Named| smallest.case.iter().any(|input| input.bare() == argument.value);
        let name = &suite.callees[call.callee].name;
        Vec::from_iter(
            arguments(subjects, call)
                .into_iter()
                .filter(|it| !is_input(it))
                .map(|it| named(format!("{name}'s {}", it.name), &it.value)),
        )
    };
    match (&finding.wavering, &smallest.ruling.judgement, exchanges.last()) {
        (Some(Wavering { first, second }), ..) => {
            failure.message =
                format!("{} answers differently on the same input", suite.callees[first.call.callee].name);
            failure.shown = given(&first.call);
            for (name, reply) in [("one answer", &first.reply), ("another", second)] {
                match result(reply) {
                    Ok(value) => {
                        failure.shown.push(named(name, &value));
                        failure.sides += 1;
                    }
                    Err(fault) => {
                        failure.traceback =
                            format!("once, it {fault}\n{}", reply.fault().map_or("", |fault| &fault.traceback))
                    }
                }
            }
        }
        (None, Judgement::Faulted(callee, fault), Some(last)) => {
            failure.message = format!("{} {}", suite.callees[*callee].name, fault.message);
            (failure.shown, failure.traceback) = (given(&last.call), fault.traceback.clone());
        }
        (None, Judgement::Violated(evidence), _) => {
            (failure.message, failure.sides) = (evidence.summary.clone(), evidence.sides.len());
            failure.comparison = evidence.comparison;
            let text = &suite.relations[smallest.relation].formula.text();
            // A scene that the formula built tells more than the input that it was built from.
            let driven = || evidence.driven.iter().map(|(at, _)| &exchanges[*at].call);
            let built = driven().next_back().filter(|_| driven().all(|call| !given(call).is_empty()));
            failure.shown = built.map_or_else(Vec::new, |call| given(call));
            failure
                .shown
                .extend(evidence.variables.iter().map(|(name, value)| named(name, &as_used(value, name, text))));
            failure.shown.extend(evidence.sides.iter().map(|(name, value)| named(name, value)));
        }
        _ => {}
    }
    failure.written = written(failure.inputs.iter().chain(failure.shown.iter().map(|it| (&it.name, &it.value))));
    if finding.wavering.is_none() {
        failure.figures = figures(suite, smallest);
        failure.original = (finding.first.case != smallest.case).then(|| original(suite, subjects, &finding.first));
    }
    failure
}

fn written<'a>(values: impl Iterator<Item = (&'a String, &'a Value)>) -> BTreeMap<String, String> {
    values.filter_map(|(name, value)| Some((name.clone(), VOCABULARY.written(value)?))).collect()
}

/// Of a long record, the first three fields, which tend to say which it is, and those that the formula reads.
fn as_used(value: &Value, name: &str, formula: &str) -> Value {
    const MOST_FIELDS: usize = 8;
    let Value::Record(record) = value else { return value.clone() };
    let read = Tree::parse(formula).map(|tree| tree.attributes_of(name)).unwrap_or_default();
    let is_read = |key: &Value| read.iter().any(|field| key.as_text() == Some(field));
    let kept = Vec::from_iter(record.fields.iter().enumerate().filter(|(at, it)| *at < 3 || is_read(&it.0)));
    if record.fields.len() <= MOST_FIELDS || !kept.iter().any(|(_, it)| is_read(&it.0)) {
        return value.clone();
    }
    Value::dict(kept.into_iter().map(|(_, field)| field.clone()).collect())
}

fn calls(suite: &Suite, subjects: &Subjects, exchanges: &[Exchange]) -> Calls {
    let mut seen = HashSet::new();
    let distinct: Vec<_> = exchanges
        .iter()
        .filter(|it| !suite.callees[it.call.callee].is_relation && seen.insert(std::sync::Arc::as_ptr(&it.reply)))
        .collect();
    let made = |exchange: &&Exchange| {
        let CallRecord { subject, arguments, result, .. } = call_record(suite, subjects, exchange);
        CallMade {
            subject,
            arguments: arguments.iter().map(|it| Exhibit::new(&it.name, &it.value)).collect(),
            result: result.as_ref().ok().map(|value| Exhibit::new("result", value)),
            failure: result.err(),
        }
    };
    Calls {
        count: distinct.len(),
        last: distinct[distinct.len().saturating_sub(MOST_CALLS)..].iter().map(made).collect(),
    }
}

fn figures(suite: &Suite, Sighting { relation, case, ruling, .. }: &Sighting) -> Vec<Figure> {
    let mut answered: Vec<(&String, &Exchange)> = match &ruling.judgement {
        Judgement::Violated(it) if !it.driven.is_empty() => {
            it.driven.iter().map(|(at, text)| (text, &ruling.exchanges[*at])).collect()
        }
        _ => ruling.exchanges.iter().map(|it| (&suite.callees[it.call.callee].name, it)).collect(),
    };
    answered.retain(|(_, it)| matches!(it.reply.answer, Answer::Returned(_)));
    let returned = |&(name, it): &(&String, &Exchange)| Some((name.clone(), result(&it.reply).ok()?));
    let mut figures = VOCABULARY.figures(&Scene {
        arguments: &Vec::from_iter(answered.iter().map(|(_, it)| it.call.args.iter().map(Value::bare).collect())),
        inputs: &Vec::from_iter(inputs(suite, *relation, case)),
        sides: if let Judgement::Violated(evidence) = &ruling.judgement { &evidence.sides } else { &[] },
        results: &Vec::from_iter(answered.iter().filter_map(returned)),
    });
    if let Judgement::Violated(evidence) = &ruling.judgement
        && !evidence.spread.is_empty()
    {
        let series = evidence.spread.iter().map(|(name, points)| Series::new(name, points.iter().copied())).collect();
        figures.push(Figure::Plot {
            title: "Over the repeats".into(),
            x_label: "run".into(),
            y_label: "value".into(),
            series,
        });
    }
    figures
}

fn original(suite: &Suite, subjects: &Subjects, first: &Sighting) -> Original {
    let each = |values: &[(String, Value)]| values.iter().map(|(name, value)| Exhibit::new(name, value)).collect();
    let (message, variables, sides) = match &first.ruling.judgement {
        Judgement::Violated(it) => (it.summary.clone(), each(&it.variables), each(&it.sides)),
        Judgement::Faulted(callee, fault) => {
            (format!("{} {}", suite.callees[*callee].name, fault.message), Vec::new(), Vec::new())
        }
        _ => Default::default(),
    };
    Original {
        message,
        inputs: each(&Vec::from_iter(inputs(suite, first.relation, &first.case))),
        variables,
        sides,
        calls: calls(suite, subjects, &first.ruling.exchanges),
        figures: figures(suite, first),
        written: written(inputs(suite, first.relation, &first.case).iter()),
    }
}

fn origin(suite: &Suite, Finding { first, smallest, halt, .. }: &Finding) -> String {
    let group = suite.group_of(first.relation);
    let place = match &first.origin {
        Origin::Saved(path) => format!("the saved failure {}", shown(path)),
        Origin::Index(index) => match group.cases.origins(&group.plan, *index) {
            files if files.is_empty() => format!("case {}", grouped(index)),
            files => Vec::from_iter(files.iter().map(|file| suite.file.input_name(file))).join(" and "),
        },
    };
    let arrays = group.cases.members().filter_map(|(index, input)| {
        let before = first.case[index]
            .as_array()
            .filter(|before| smallest.case[index].as_array().is_some_and(|after| after.shape() != before.shape()))?;
        Some(format!(", where {} had shape {}", input.name, shape_text(before.shape())))
    });
    let verb = if first.case == smallest.case { "found in" } else { "shrunk from" };
    format!(
        "{verb} {place}{}{}",
        arrays.take(1).collect::<String>(),
        if halt.is_some() { "; the run ended before this was fully shrunk and confirmed" } else { "" }
    )
}
