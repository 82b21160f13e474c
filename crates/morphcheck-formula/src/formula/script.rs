//! Relations that are Python functions. morphcheck-subject's `relation.py` has the other side, and says how they run.

use ruff_python_ast as py;

use super::compare::{Context, Leeway, compare};
use super::evaluate::Evaluation;
use super::expr::Comparison;
use super::{Evidence, Exchange, Formula, Judgement, Margin, Scope, Source, Tolerance};
use crate::stop::{Outcome, SkipReason, Stop, error, skip};
use crate::{Answer, Call, Problem, Span};
use morphcheck_value::Value;

/// Each call runs the function again, so the time grows with the square of their number.
const MOST_CALLS: usize = 500;

#[derive(Clone, Copy, Debug)]
enum Argument {
    Input(usize),
    Callee(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Script {
    /// The function itself.
    callee: usize,
    arguments: Vec<Argument>,
    pub span: Span,
}

/// The parameters of a function at the top of a Python file, each with whether it has a default. A `*`, which has one,
/// stands before those that are only keywords.
pub fn parameters(source: &str, function: &str) -> Option<Vec<(String, bool)>> {
    let module = ruff_python_parser::parse_module(source).ok()?.into_syntax();
    let definitions = module.body.iter().filter_map(py::Stmt::as_function_def_stmt);
    let own = &definitions.rev().find(|it| it.name.as_str() == function)?.parameters;
    let describe = |it: &py::ParameterWithDefault| (it.parameter.name.to_string(), it.default.is_some());
    let positional = own.posonlyargs.iter().chain(&own.args).map(describe);
    Some(positional.chain([("*".into(), true)]).chain(own.kwonlyargs.iter().map(describe)).collect())
}

impl Formula {
    /// `callee` is the function, and `names` are the inputs, subjects and helpers that it is given.
    pub fn script(
        callee: usize,
        names: &[String],
        when: &[Source],
        span: &Span,
        scope: Scope,
    ) -> Result<Self, Problem> {
        let mut formula = Self::compile(&Source::borrowed("True", span), when, Tolerance::EXACT, scope)?;
        let argument = |name: &String| {
            let programs = || scope.callees.iter().filter(|it| !it.is_relation).map(|it| it.name.as_str());
            let input = scope.inputs.iter().position(|other| other == name).map(Argument::Input);
            let found = input.or_else(|| programs().position(|other| other == name).map(Argument::Callee));
            found.ok_or_else(|| {
                Problem::unknown("parameter", name, programs().chain(scope.inputs.iter().copied())).at(span)
            })
        };
        let arguments = names.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        for argument in &arguments {
            match *argument {
                Argument::Input(input) => formula.inputs.push(input),
                Argument::Callee(callee) => formula.callees.push(callee),
            }
        }
        formula.callees.push(callee);
        for list in [&mut formula.inputs, &mut formula.callees] {
            list.sort_unstable();
            list.dedup();
        }
        Ok(Self { script: Some(Script { callee, arguments, span: span.clone() }), ..formula })
    }
}

fn named(list: &Value) -> Vec<(String, Value)> {
    let pair = |pair: &Value| {
        if let [name, value] = pair.as_sequence()? { Some((name.as_text()?.into(), value.bare())) } else { None }
    };
    list.parts().filter_map(pair).collect()
}

/// The arguments that a call changed, each after its position.
fn changes(Exchange { call, reply }: &Exchange) -> Value {
    let after = reply.args_after.iter().flatten().enumerate();
    let changed = after.filter(|&(at, value)| call.values().nth(at) != Some(value));
    Value::list(changed.map(|(at, value)| Value::tuple([at.into(), value.clone()])))
}

/// The function only says that its claim failed. How far apart the sides are is worked out here.
/// `claim` is its text, and the name of its comparison.
fn evidence(claim: &Value, message: &str, sides: &Value, variables: &Value) -> Evidence {
    let (sides, variables) = (named(sides), named(variables));
    let mut texts = claim.parts().filter_map(Value::as_text);
    let (claim, name) = (texts.next().unwrap_or_default(), texts.next());
    let comparison: Option<Comparison> = serde_json::from_value(name.into()).ok();
    let apart = match (&sides[..], comparison) {
        ([(_, a), (_, b)], Some(comparison @ (Comparison::Equal | Comparison::Same))) => {
            let difference = compare(comparison, [a, b], &Tolerance::EXACT, Leeway::None, &mut Context::default());
            difference.ok().filter(|it| !it.holds(&Tolerance::EXACT)).map(|it| it.summary(comparison))
        }
        _ => None,
    };
    let apart = apart.unwrap_or_default();
    let claim = if claim.is_empty() { String::new() } else { format!("not true: {claim}") };
    let parts: Vec<_> = [&*claim, message, &apart].into_iter().filter(|part| !part.is_empty()).collect();
    let summary = if parts.is_empty() { "an assertion failed".into() } else { parts.join("\n") };
    Evidence { comparison, sides, variables, summary, ..Evidence::default() }
}

impl Evaluation<'_> {
    /// Runs the function again after each call that it asks for, until it gives a verdict.
    pub(super) async fn run_script(&mut self, script: &Script) -> Outcome<Judgement> {
        let input =
            |it: &Argument| if let Argument::Input(input) = *it { Some(self.case[input].clone()) } else { None };
        let args: Vec<_> = script.arguments.iter().filter_map(input).collect();
        // A relation that is given no subject calls the program by itself, so its crash is the subject's.
        let is_subject = |it: &Argument| matches!(*it, Argument::Callee(callee) if !self.callees[callee].is_helper);
        let calls_subject_itself = !script.arguments.iter().any(is_subject);
        let (mut answers, mut made): (Vec<Value>, Vec<(Value, Exchange)>) = Default::default();
        loop {
            let mut request = Call { callee: script.callee, args: args.clone(), turn: self.run, ..Call::default() };
            if !answers.is_empty() {
                request.keywords.push(("answers".into(), Value::list(answers.clone())));
            }
            let exchange = self.memo.exchange(request).await;
            if calls_subject_itself {
                self.exchanges.retain(|it| it.call.callee != script.callee);
                self.exchanges.push(exchange.clone());
            }
            let said = match &exchange.reply.answer {
                Answer::Returned(said) => said.as_sequence().unwrap_or_default(),
                Answer::Failed(_) if calls_subject_itself => return Err(Stop::Fault),
                Answer::Failed(fault) => {
                    return error(format!("the relation itself {}\n{}", fault.message, fault.traceback));
                }
                Answer::Declined(reason) => return skip(format!("the relation {reason}")),
                Answer::Inapplicable(reason) | Answer::Misused(reason) => {
                    return error(format!("the relation {reason}"));
                }
            };
            let (digest, call) = match (said.first().and_then(Value::as_text), said) {
                (Some("held"), [_, wants_answers]) => {
                    self.wants_answers = *wants_answers == Value::Bool(true);
                    return Ok(Judgement::Held(Margin::default()));
                }
                (Some("unasserted"), _) => return Err(Stop::Skip(SkipReason::NoAssertion)),
                (Some("skipped"), [_, reason]) => return skip(reason.str()?),
                (Some("violated"), [_, claim, message, sides, variables]) => {
                    return Ok(Judgement::Violated(Box::new(evidence(claim, message.str()?, sides, variables))));
                }
                (Some("fault"), [_, digest])
                    if let Some((_, raising)) = made.iter().find(|(other, _)| other == digest) =>
                {
                    self.exchanges.push(raising.clone());
                    return Err(Stop::Fault);
                }
                (Some("call"), _) if made.len() == MOST_CALLS => {
                    return error("the relation makes more than 500 calls on one case");
                }
                (Some("call"), [_, digest, position, args, Value::Record(keywords), firsts])
                    if let Some(&Argument::Callee(callee)) = script.arguments.get(position.count()?) =>
                {
                    let keywords = keywords.fields.iter().map(|(key, value)| Ok((key.str()?.into(), value.clone())));
                    let firsts = firsts.parts().map(Value::count).collect::<Outcome<Vec<_>>>()?;
                    let aliases = firsts.into_iter().enumerate().filter(|(at, first)| at != first).collect();
                    let (args, keywords) = (args.items()?, keywords.collect::<Outcome<_>>()?);
                    // As in plain Python, the same call twice is two calls, and may change its arguments.
                    (digest, Call { callee, args, keywords, inspected: true, aliases, ..Call::default() })
                }
                (_, [.., cause]) => return error(format!("the relation {}", cause.str()?)),
                _ => return error("the relation gave no verdict"),
            };
            let (exchange, result) = self.make(call).await;
            // It may expect an exception, so it hears of one.
            answers.push(match (result, exchange.reply.fault()) {
                (Err(Stop::Fault), Some(fault)) if let Some(raised) = &fault.raised => {
                    let words = fault.message.split_once(": ").map_or("", |(_, words)| words);
                    Value::tuple([digest.clone(), Value::text(raised), Value::text(words), Value::list([])])
                }
                (result, _) => Value::tuple([digest.clone(), Value::None, result?, changes(&exchange)]),
            });
            made.push((digest.clone(), exchange));
        }
    }
}
