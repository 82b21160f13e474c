//! The value of an expression, for one case.

use std::sync::Arc;

use super::batch::Ruling;
use super::expr::{CallSite, Collection, Expr, Loop, Node, Target};
use super::memo::{Exchange, Memo};
use super::tolerance::{Involved, Margin, Tolerance};
use super::truth::Decisive;
use super::{Formula, Judgement};
use crate::call::{Answer, Call, Callee};
use crate::functions::Function;
use crate::stop::{Outcome, Stop, error, skip};
use morphcheck_value::index::{Subscript, attribute, index};
use morphcheck_value::{Array, DType, Value, arithmetic};

/// The most turns that the comprehensions of one relation may take on one case.
const MOST_TURNS: u64 = 20_000_000;

pub(super) struct Evaluation<'a> {
    pub formula: &'a Formula,
    pub case: &'a [Value],
    pub memo: &'a Memo,
    pub callees: &'a [Callee],
    pub locals: Vec<Value>,
    pub exchanges: Vec<Exchange>,
    turns: u64,
    /// Within `call(f, ...)` of a formula, every call is inspected.
    inspecting: bool,
    repeating: bool,
    pub run: u32,
    pub tolerance: &'a Tolerance,
    pub involved: Involved,
    pub margin: Margin,
    pub decisive: Option<Decisive<'a>>,
    /// The slots of the comprehensions that a failure stands in.
    pub turning: Vec<usize>,
    /// By slot, which turn of its loop gave it its value.
    pub ordinals: Vec<usize>,
    /// Where the sides of the latest evidence first differ.
    pub first_difference: String,
    /// How many comparisons a NaN has failed.
    pub nan_failures: u64,
    /// As in `Evidence`.
    pub driven: Vec<(usize, String)>,
}

type Items = std::iter::Enumerate<std::vec::IntoIter<Value>>;

/// The items left in each loop of a comprehension that has begun.
#[derive(Default)]
pub(super) struct Turns {
    begun: bool,
    left: Vec<Items>,
}

impl<'a> Evaluation<'a> {
    pub fn new(formula: &'a Formula, case: &'a [Value], memo: &'a Memo, callees: &'a [Callee]) -> Self {
        Self {
            formula,
            case,
            memo,
            callees,
            locals: vec![Value::None; formula.locals.len()],
            exchanges: Vec::new(),
            turns: 0,
            inspecting: false,
            repeating: false,
            run: 0,
            tolerance: &formula.tolerance,
            involved: Involved::default(),
            margin: Margin::default(),
            decisive: None,
            turning: Vec::new(),
            ordinals: vec![0; formula.repeats.map_or(0, |_| formula.locals.len())],
            first_difference: String::new(),
            nan_failures: 0,
            driven: Vec::new(),
        }
    }

    pub async fn rule(mut self) -> Ruling {
        let judgement = match self.formula.repeats {
            Some(repeats) => Box::pin(self.repeated(repeats)).await,
            None => self.once().await,
        };
        Ruling { judgement, exchanges: self.exchanges }
    }

    pub async fn once(&mut self) -> Judgement {
        match self.judgement().await {
            Ok(judgement) => judgement,
            Err(Stop::Skip(reason)) => Judgement::Skipped(reason),
            Err(Stop::Inapplicable(reason)) => Judgement::Inapplicable(reason),
            Err(Stop::Error(problem)) => Judgement::Error(problem),
            Err(Stop::Fault) => {
                let last = self.exchanges.last().and_then(|last| Some((last.call.callee, last.reply.fault()?)));
                let (callee, fault) = last.expect("a fault comes from the latest call");
                Judgement::Faulted(callee, Box::new(fault.clone()))
            }
        }
    }

    async fn judgement(&mut self) -> Outcome<Judgement> {
        if self.case.is_empty() && !self.formula.inputs.is_empty() {
            return skip(super::SHUT_OUT);
        }
        for when in &self.formula.when {
            let before = self.driven.len();
            let is_met = self.condition(when).await;
            self.driven.truncate(before);
            if !is_met? {
                return skip("`when` was false");
            }
        }
        if let Some(script) = &self.formula.script {
            return Box::pin(self.run_script(script)).await;
        }
        if let Some((search, claim)) = &self.formula.search {
            let call = Call { callee: self.formula.callees[0], search: Some(search.clone()), ..Call::default() };
            return Ok(search.0.judge(*claim, &self.make(call).await.1?));
        }
        if self.formula.watches_memory {
            self.repeating = true;
            self.value(&self.formula.holds).await?;
            return Ok(Judgement::Held(Margin::default()));
        }
        // What `when` looked at has no part in the claim, unless the claim can name it.
        if self.formula.locals.is_empty() {
            self.involved = Involved::default();
        }
        let truth = self.truth(&self.formula.holds).await?;
        match (truth.holds, truth.compared) {
            (true, true) => Ok(Judgement::Held(self.margin)),
            (true, false) => skip("there was nothing to compare"),
            (false, _) => Ok(Judgement::Violated(Box::new(self.evidence()))),
        }
    }

    /// The commonest nodes have futures of their own, which are far smaller to allocate than that for all the rest.
    pub async fn value(&mut self, expr: &'a Expr) -> Outcome<Value> {
        match &expr.node {
            Node::Constant(value) => Ok(value.clone()),
            Node::Input(input) => Ok(self.case[*input].clone()),
            Node::Local(slot) => Ok(self.locals[*slot].clone()),
            Node::Call(site) => Box::pin(self.call(site, &expr.text)).await.map_err(|stop| located(stop, expr)),
            Node::Function(function, arguments) => {
                Box::pin(self.apply(function, arguments)).await.map_err(|stop| located(stop, expr))
            }
            _ => Box::pin(self.compound(expr)).await.map_err(|stop| located(stop, expr)),
        }
    }

    /// A value that is computed with, so that its rounding may reach a comparison.
    async fn operand(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let value = self.value(expr).await?;
        self.involved.note(&value);
        Ok(value)
    }

    async fn values(&mut self, exprs: &'a [Expr]) -> Outcome<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.node {
                Node::Spread(inner) => values.extend(self.value(inner).await?.items()?),
                _ => values.push(self.value(expr).await?),
            }
        }
        Ok(values)
    }

    async fn apply(&mut self, function: &Function, arguments: &'a [Expr]) -> Outcome<Value> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            values.push(self.operand(argument).await?);
        }
        (function.run)(&values)
    }

    async fn compound(&mut self, expr: &'a Expr) -> Outcome<Value> {
        match &expr.node {
            Node::Assign(slot, value) => {
                self.locals[*slot] = self.value(value).await?;
                Ok(self.locals[*slot].clone())
            }
            Node::Bind(arguments, body) => {
                for (slot, argument) in arguments {
                    self.locals[*slot] = self.value(argument).await?;
                }
                self.value(body).await
            }
            Node::Inspect(slots, body) => self.inspect(slots, body).await,
            Node::Collect(collection, items) => collect(*collection, self.values(items).await?),
            Node::Comprehension(collection, element, loops) => {
                let (mut turns, mut items) = (Turns::default(), Vec::new());
                while self.turn(loops, &mut turns).await? {
                    items.push(self.value(element).await?);
                }
                collect(*collection, items)
            }
            Node::Negate(operand) => arithmetic::negate(&self.value(operand).await?),
            Node::Invert(operand) => arithmetic::invert(&self.value(operand).await?),
            Node::Binary(operator, sides) => {
                operator.apply(&self.operand(&sides[0]).await?, &self.operand(&sides[1]).await?)
            }
            Node::Attribute(target, name) => attribute(&self.value(target).await?, name),
            Node::Index(target, subscripts) => {
                let target = self.value(target).await?;
                let mut evaluated = Vec::with_capacity(subscripts.len());
                for subscript in subscripts {
                    evaluated.push(match subscript {
                        Subscript::Ellipsis => Subscript::Ellipsis,
                        Subscript::At(at) => Subscript::At(self.value(at).await?),
                        Subscript::Slice([start, stop, step]) => Subscript::Slice([
                            self.value(start).await?,
                            self.value(stop).await?,
                            self.value(step).await?,
                        ]),
                    });
                }
                index(&target, &evaluated)
            }
            Node::If(parts) => {
                let branch = if self.condition(&parts[0]).await? { &parts[1] } else { &parts[2] };
                self.value(branch).await
            }
            Node::Compare(first, rest) => self.mask(first, rest).await,
            Node::Not(_) | Node::Quantify { .. } => self.condition(expr).await.map(Value::Bool),
            Node::Spread(_) => error("`*` can't stand here"),
            Node::Constant(_) | Node::Input(_) | Node::Local(_) | Node::Call(_) | Node::Function(..) => {
                self.value(expr).await
            }
        }
    }

    /// Sets the loops' variables for their next turn, if there is one.
    pub async fn turn(&mut self, loops: &'a [Loop], turns: &mut Turns) -> Outcome<bool> {
        if !std::mem::replace(&mut turns.begun, true) {
            turns.left.push(self.items(&loops[0].over).await?);
        }
        'items: while let Some(left) = turns.left.last_mut() {
            let Some((ordinal, item)) = left.next() else {
                turns.left.pop();
                continue;
            };
            self.turns += 1;
            if self.turns > MOST_TURNS {
                return error("the comprehensions of this formula take more than 20,000,000 turns on one case");
            }
            let current = &loops[turns.left.len() - 1];
            self.assign(&current.target, item)?;
            if !self.ordinals.is_empty() {
                current.target.slots().into_iter().for_each(|slot| self.ordinals[slot] = ordinal);
            }
            for condition in &current.conditions {
                if !self.condition(condition).await? {
                    continue 'items;
                }
            }
            let Some(inner) = loops.get(turns.left.len()) else { return Ok(true) };
            turns.left.push(self.items(&inner.over).await?);
        }
        Ok(false)
    }

    async fn items(&mut self, over: &'a Expr) -> Outcome<Items> {
        self.value(over).await?.items().map(|items| items.into_iter().enumerate()).map_err(|stop| located(stop, over))
    }

    fn assign(&mut self, target: &Target, value: Value) -> Outcome<()> {
        match target {
            Target::Slot(slot) => self.locals[*slot] = value,
            Target::Unpack(targets) => {
                let items = value.items()?;
                if items.len() != targets.len() {
                    return error(format!("can't unpack {value:#} into {} names", targets.len()));
                }
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))?;
            }
        }
        Ok(())
    }

    async fn call(&mut self, site: &'a CallSite, text: &str) -> Outcome<Value> {
        let args: Vec<_> = self.values(&site.args).await?.iter().map(sent).collect::<Outcome<_>>()?;
        site.driver.map_or(Ok(()), |driver| (driver.check)(&args))?;
        let mut keywords = Vec::new();
        for (name, value) in &site.keywords {
            match (name, sent(&self.value(value).await?)?) {
                (Some(name), value) => keywords.push((name.clone(), value)),
                (None, Value::Record(record)) => {
                    for (key, value) in &record.fields {
                        keywords.push((key.str()?.into(), value.clone()));
                    }
                }
                (None, other) => return other.expected("a record after `**`"),
            }
        }
        self.driven.extend(site.driver.map(|_| (self.exchanges.len(), text.into())));
        let inspected = site.inspected || self.inspecting;
        let repeated = self.repeating && !self.callees[site.callee].is_helper;
        let (exchange, result) = self
            .make(Call {
                callee: site.callee,
                args,
                keywords,
                inspected,
                repeated,
                driver: site.driver,
                ..Call::default()
            })
            .await;
        match site.inspected {
            true => {
                self.inspection(result, exchange.reply.args_after.clone().unwrap_or_else(|| exchange.call.args.clone()))
            }
            false => result,
        }
    }

    pub async fn make(&mut self, call: Call) -> (Exchange, Outcome<Value>) {
        let turn = if self.callees[call.callee].is_helper { 0 } else { self.run };
        let exchange = self.memo.exchange(Call { turn, ..call }).await;
        exchange.call.values().for_each(|value| self.involved.note(value));
        self.exchanges.push(exchange.clone());
        let Callee { name, is_helper, .. } = &self.callees[exchange.call.callee];
        let result = match &exchange.reply.answer {
            Answer::Returned(value) => {
                self.involved.note(value);
                Ok(value.clone())
            }
            Answer::Failed(fault) if *is_helper => {
                error(format!("the helper `{name}` {}\n{}", fault.message, fault.traceback))
            }
            Answer::Failed(_) => Err(Stop::Fault),
            Answer::Declined(reason) => skip(format!("{name} {reason}")),
            Answer::Inapplicable(reason) => Err(Stop::Inapplicable(format!("{name} {reason}"))),
            Answer::Misused(reason) => error(format!("`{name}` {reason}")),
        };
        (exchange, result)
    }

    /// `call(f, x)` where `f` is a formula. Each argument is given back as the subject that received it left it.
    async fn inspect(&mut self, slots: &[usize], body: &'a Expr) -> Outcome<Value> {
        let (before, was_inspecting) = (self.exchanges.len(), std::mem::replace(&mut self.inspecting, true));
        let result = self.value(body).await;
        self.inspecting = was_inspecting;
        let after = |&slot: &usize| {
            let given = sent(&self.locals[slot])?;
            let changed = self.exchanges[before..].iter().find_map(|Exchange { call, reply }| {
                Some(reply.args_after.as_ref()?[call.args.iter().position(|arg| *arg == given)?].clone())
            });
            Ok(changed.unwrap_or(given))
        };
        self.inspection(result, slots.iter().map(after).collect::<Outcome<_>>()?)
    }

    fn inspection(&self, result: Outcome<Value>, args: Vec<Value>) -> Outcome<Value> {
        let raised = self.exchanges.last().and_then(|last| last.reply.fault()?.raised.as_deref());
        let (result, raised) = match (result, raised) {
            (Err(Stop::Fault), Some(raised)) => (Value::None, Value::text(raised)),
            (result, _) => (result?, Value::None),
        };
        Ok(Value::record([("result", result), ("args", Value::tuple(args)), ("raised", raised)]))
    }
}

pub(super) fn located(stop: Stop, expr: &Expr) -> Stop {
    match stop {
        Stop::Error(problem) => problem.at(&expr.span).into(),
        other => other,
    }
}

/// A value as a subject receives it: each array back in the dtype that it came from. Masks stay boolean.
fn sent(value: &Value) -> Outcome<Value> {
    let home = |array: &Array| array.home.filter(|&home| home != array.dtype() && array.dtype() != DType::Bool);
    match value {
        Value::Array(array) if let Some(home) = home(array) => Ok(Value::Array(Arc::new(array.cast(home)?))),
        _ if value.has_array(&|array| home(array).is_some()) => value.map_parts(sent),
        _ => Ok(value.clone()),
    }
}

fn collect(collection: Collection, items: Vec<Value>) -> Outcome<Value> {
    Ok(match collection {
        Collection::List => Value::list(items),
        Collection::Tuple => Value::tuple(items),
        Collection::Set => Value::set(items),
        Collection::Dict => return crate::functions::dict(&items),
    })
}
