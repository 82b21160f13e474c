//! Failures and calls in the report's words.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck::words::grouped;
use morphcheck_formula::figure::{Figure, Scene, Series};
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::{Answer, Call, Case, Comparison, Exchange, Halt, Judgement, Reply};
use morphcheck_report::{CallMade, CallRecord, Calls, Exhibit, Failure, Named, Original, Place, Status, SuiteReport};
use morphcheck_subject::Subjects;
use morphcheck_suite::Suite;
use morphcheck_value::{Value, shape_text};

use crate::failure::{Investigation, Origin, RawFailure};
use crate::flakiness::Flakiness;
use crate::store::files::{shown, shown_source};

const MOST_CALLS: usize = 8;

fn named(name: impl Into<String>, value: &Value) -> Named {
    Named { name: name.into(), value: value.bare() }
}

/// Under the names that the subject has for them.
pub fn arguments(subjects: Option<&Subjects>, call: &Call) -> Vec<Named> {
    let unnamed = |at: usize| if call.args.len() == 1 { "argument".into() } else { format!("argument {}", at + 1) };
    let positional = call.args.iter().enumerate().map(|(at, value)| {
        let name =
            call.driver.map_or_else(|| subjects?.parameter(call.callee, at), |driver| driver.parameters().nth(at));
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

pub fn call_record(suite: &Suite, subjects: Option<&Subjects>, Exchange { call, reply }: &Exchange) -> CallRecord {
    let subject = suite.callees[call.callee].name.clone();
    CallRecord { subject, arguments: arguments(subjects, call), result: result(reply), printed: reply.printed.clone() }
}

/// Without those that were answered from an earlier one.
pub fn distinct(exchanges: &[Exchange]) -> impl Iterator<Item = &Exchange> {
    let mut seen = HashSet::new();
    exchanges.iter().filter(move |it| seen.insert(Arc::as_ptr(&it.reply)))
}

pub fn inputs(suite: &Suite, relation: usize, case: &Case) -> BTreeMap<String, Value> {
    suite.group_of(relation).cases.members().map(|(index, input)| (input.name.clone(), case[index].clone())).collect()
}

pub fn place(suite: &Suite, subjects: &Subjects, callee: usize) -> Place {
    let (function, file, line) = subjects.definition(callee);
    // Python gives such a name to source that is in no file.
    let file = file.filter(|it| !it.to_string_lossy().starts_with('<'));
    let line = line.filter(|_| file.is_some());
    Place { subject: suite.callees[callee].name.clone(), function, file: file.map(shown_source), line }
}

/// The subjects that a failure concerns: the one that failed or wavered, or else all that its case called.
fn places(suite: &Suite, subjects: Option<&Subjects>, found: &Investigation) -> Vec<Place> {
    let ruling = &found.smallest.ruling;
    let called = ruling.exchanges.iter().filter(|it| it.call.operation.is_none()).map(|it| it.call.callee);
    let named = suite.relations[found.smallest.relation].formula.callees.iter().copied();
    let mut callees = match (&found.flakiness, &ruling.judgement) {
        (Some(flakiness), _) => BTreeSet::from([flakiness.first.call.callee]),
        (None, Judgement::Faulted(callee, _)) => BTreeSet::from([*callee]),
        _ => called.chain(named).collect(),
    };
    if callees.iter().any(|&it| !suite.callees[it].is_helper) {
        callees.retain(|&it| !suite.callees[it].is_helper);
    }
    subjects.iter().flat_map(|subjects| callees.iter().map(|&it| place(suite, subjects, it))).collect()
}

pub fn failure(suite: &Suite, subjects: Option<&Subjects>, found: &Investigation) -> Failure {
    let (kind, smallest) = (found.kind(), &found.smallest);
    let blamed = if kind == FailureKind::Flaky { &[][..] } else { &found.relations };
    let exchanges = &smallest.ruling.exchanges;
    let interaction = found.interaction.as_ref().filter(|_| kind != FailureKind::Flaky);
    let mut failure = Failure {
        expected: suite.expects(smallest.relation, kind),
        relations: blamed.iter().map(|&relation| suite.relations[relation].name.clone()).collect(),
        formula: blamed.first().map(|&relation| suite.relations[relation].text.clone()),
        when: interaction.map(|it| it.text.clone()).or(found.explanation.as_ref().map(|it| it.condition.to_string())),
        confirmation: interaction.map(|it| it.split).or(found.explanation.as_ref().map(|it| it.split)),
        places: places(suite, subjects, found),
        inputs: inputs(suite, smallest.relation, &smallest.case),
        printed: distinct(exchanges).map(|it| it.reply.printed.as_str()).collect(),
        origin: origin(suite, found),
        earlier_calls: smallest.history.len(),
        calls: calls(suite, subjects, exchanges),
        ..Failure::new(kind)
    };
    // The arguments of a call are news only where the formula made them.
    let given = |call: &Call| {
        let is_input = |argument: &Named| smallest.case.iter().any(|input| input.bare() == argument.value);
        let name = &suite.callees[call.callee].name;
        let made = arguments(subjects, call).into_iter().filter(|it| !is_input(it));
        Vec::from_iter(made.map(|it| named(format!("{name}'s {}", it.name), &it.value)))
    };
    match (&found.flakiness, &smallest.ruling.judgement, exchanges.last()) {
        (Some(Flakiness { first, second }), ..) => {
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
            failure.shown.extend(rearranged(suite, smallest));
            let variables = evidence.variables.iter().map(|(name, value)| named(name, &as_used(value, name, text)));
            failure.shown.extend(variables);
            failure.shown.extend(evidence.sides.iter().map(|(name, value)| named(name, value)));
        }
        _ => {}
    }
    failure.written = written(suite, failure.inputs.iter().chain(failure.shown.iter().map(|it| (&it.name, &it.value))));
    if let ([.., left, right], 2) = (&failure.shown[..], failure.sides) {
        for [own, other] in
            [[left, right], [right, left]].into_iter().filter(|it| !failure.inputs.contains_key(&it[0].name))
        {
            let text = suite.vocabulary.written(&own.value, Some(&other.value));
            failure.written.extend(text.map(|text| (own.name.clone(), text)));
        }
    }
    if found.flakiness.is_none() {
        failure.figures = figures(suite, smallest);
        failure.narrative = with_scene(suite, smallest, |scene| suite.vocabulary.narrative(scene));
        // That a count of collisions differs from 0 says less than what was hit, unless it also counts the runs.
        let are_numbers = failure.shown.iter().rev().take(2).all(|it| it.value.as_float().is_some());
        let is_plain = are_numbers && suite.relations[smallest.relation].formula.repeats.is_none();
        if let ([event], Some(Comparison::Equal), true) = (&failure.narrative[..], failure.comparison, is_plain) {
            failure.message = event.clone();
        }
        failure.original = (found.first.case != smallest.case).then(|| original(suite, subjects, &found.first));
    }
    failure
}

/// A built object that a formula has made from an input for one of its last two calls. Its text doesn't say how the
/// rows or the nodes came out.
fn rearranged(suite: &Suite, RawFailure { case, ruling, .. }: &RawFailure) -> Option<Named> {
    let is_new = |argument: &&Value| {
        let content = |value: &Value| value.as_built().map(|it| it.content.clone());
        content(argument).is_some_and(|own| case.iter().filter_map(content).all(|other| other != own))
    };
    Vec::from_iter(distinct(&ruling.exchanges)).into_iter().rev().take(2).find_map(|Exchange { call, .. }| {
        Some(named(format!("also given to {}", suite.callees[call.callee].name), call.values().find(is_new)?))
    })
}

/// What every report of a suite begins with.
pub fn empty_report(suite: &Suite) -> SuiteReport {
    SuiteReport { name: suite.file.name.clone(), seed: suite.seed(), ..SuiteReport::default() }
}

pub fn halted(suite: &Suite, halt: &Halt) -> SuiteReport {
    let (status, stopped, errors) = match halt {
        Halt::Interrupted => (Status::Interrupted, Some("interrupted before the first case".into()), Vec::new()),
        Halt::Broken(problem) => (Status::Error, None, vec![suite.file.render(problem)]),
    };
    SuiteReport { status, stopped, errors, ..empty_report(suite) }
}

fn written<'a>(suite: &Suite, values: impl Iterator<Item = (&'a String, &'a Value)>) -> BTreeMap<String, String> {
    values.filter_map(|(name, value)| Some((name.clone(), suite.vocabulary.written(value, None)?))).collect()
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

fn calls(suite: &Suite, subjects: Option<&Subjects>, exchanges: &[Exchange]) -> Calls {
    let distinct = Vec::from_iter(distinct(exchanges).filter(|it| !suite.callees[it.call.callee].is_relation));
    let made = |exchange: &&Exchange| {
        let CallRecord { subject, arguments, result, .. } = call_record(suite, subjects, exchange);
        CallMade {
            subject,
            arguments: arguments.iter().map(|it| Exhibit::new(&it.name, &it.value)).collect(),
            result: result.as_ref().ok().map(|value| Exhibit::new("result", value)),
            failure: result.err(),
        }
    };
    let last = distinct[distinct.len().saturating_sub(MOST_CALLS)..].iter().map(made).collect();
    Calls { count: distinct.len(), last }
}

/// Shows a case to the domains.
pub fn with_scene<T>(suite: &Suite, failure: &RawFailure, look: impl FnOnce(&Scene) -> T) -> T {
    let RawFailure { relation, case, ruling, .. } = failure;
    let mut answered: Vec<(&String, &Exchange)> = match &ruling.judgement {
        Judgement::Violated(it) if !it.driven.is_empty() => {
            it.driven.iter().map(|(at, text)| (text, &ruling.exchanges[*at])).collect()
        }
        _ => ruling.exchanges.iter().map(|it| (&suite.callees[it.call.callee].name, it)).collect(),
    };
    answered.retain(|(_, it)| it.reply.result().is_some());
    let returned = |&(name, it): &(&String, &Exchange)| Some((name.clone(), it.reply.result()?.bare()));
    look(&Scene {
        arguments: &Vec::from_iter(answered.iter().map(|(_, it)| it.call.args.iter().map(Value::bare).collect())),
        inputs: &Vec::from_iter(inputs(suite, *relation, case)),
        follow_up: rearranged(suite, failure).map(|it| (it.name, it.value)).as_ref(),
        sides: if let Judgement::Violated(evidence) = &ruling.judgement { &evidence.sides } else { &[] },
        results: &Vec::from_iter(answered.iter().filter_map(returned)),
    })
}

fn figures(suite: &Suite, failure: &RawFailure) -> Vec<Figure> {
    let mut figures = with_scene(suite, failure, |scene| suite.vocabulary.figures(scene));
    if let Judgement::Violated(evidence) = &failure.ruling.judgement
        && !evidence.spread.is_empty()
    {
        let series = evidence.spread.iter().map(|(name, points)| Series::new(name, points.iter().copied())).collect();
        let [title, x_label, y_label] = ["Over the repeats", "run", "value"].map(String::from);
        figures.push(Figure::Plot { title, x_label, y_label, series });
    }
    figures
}

fn original(suite: &Suite, subjects: Option<&Subjects>, first: &RawFailure) -> Original {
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
        written: written(suite, inputs(suite, first.relation, &first.case).iter()),
    }
}

fn origin(suite: &Suite, Investigation { first, smallest, halt, .. }: &Investigation) -> String {
    let group = suite.group_of(first.relation);
    let place = match &first.origin {
        Origin::Saved(path) => format!("the saved failure {}", shown(path)),
        Origin::Guided(number) => format!("guided case {}", grouped(number)),
        Origin::Index(index) => match group.origins(*index) {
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
    let caveat = if halt.is_some() { "; the run ended before this was fully shrunk and confirmed" } else { "" };
    format!("{verb} {place}{}{caveat}", String::from_iter(arrays.take(1)))
}
