//! The value of an expression, for one case.

use super::batch::Ruling;
use super::blame::is_empty;
use super::compare::Context;
use super::expr::{Collection, Expr, Loop, Method, Node, Target};
use super::memo::{Exchange, Memo};
use super::operation::{has_methods, in_kind, is_more_than_plain, method_call, python_name, python_subscripts};
use super::remeasure::Rerun;
use super::tolerance::{Margin, Tolerance};
use super::truth::Decisive;
use super::{Formula, Judgement};
use crate::functions::Function;
use crate::stop::{Outcome, SkipReason, Stop, error};
use crate::{Call, Callee, Kind, interrupt};
use morphcheck_value::index::{attribute, index};
use morphcheck_value::{Object, Operator, Subscript, Value, arithmetic};

/// The most turns that the comprehensions of one relation may take on one case.
const MOST_TURNS: u64 = 20_000_000;
/// A turn may search a long list, so it counts for much.
const EFFORT_OF_A_TURN: usize = 1 << 14;
const EFFORT_BETWEEN_LOOKS: usize = 1 << 22;

pub(super) struct Evaluation<'a> {
    pub formula: &'a Formula,
    pub case: &'a [Value],
    pub memo: &'a Memo,
    pub callees: &'a [Callee],
    pub locals: Vec<Value>,
    pub exchanges: Vec<Exchange>,
    turns: u64,
    effort: usize,
    /// Within `call(f, ...)` of a formula, every call is inspected.
    pub inspecting: bool,
    pub repeating: bool,
    /// The `Call::copy` of calls that are made now.
    pub copy: u32,
    /// The highest that has been given out.
    copies: u32,
    pub run: u32,
    pub tolerance: &'a Tolerance,
    pub context: Context,
    /// The truth of each comparison and flag so far, for a rerun to follow.
    pub truths: Vec<bool>,
    pub reruns: Vec<Rerun<'a>>,
    /// Present if this evaluation is itself a rerun on nudged values.
    pub rerun: Option<Box<Rerun<'a>>>,
    /// Becomes `Ruling::undecided`.
    pub undecided: Option<String>,
    /// A relation in Python has held, and nothing in it expects an empty answer.
    pub wants_answers: bool,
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
    /// Becomes `Evidence::driven`.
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
        let mut context = Context { is_driven: formula.is_driven, ..Context::default() };
        context.questions.can_be_asked = !formula.callees.is_empty();
        Self {
            formula,
            case,
            memo,
            callees,
            locals: vec![Value::None; formula.locals.len()],
            exchanges: Vec::new(),
            turns: 0,
            effort: 0,
            inspecting: false,
            repeating: false,
            run: 0,
            tolerance: &formula.tolerance,
            context,
            truths: Vec::new(),
            reruns: Vec::new(),
            rerun: None,
            undecided: None,
            copy: 0,
            copies: 0,
            margin: Margin::default(),
            decisive: None,
            turning: Vec::new(),
            ordinals: vec![0; formula.repeats.map_or(0, |_| formula.locals.len())],
            first_difference: String::new(),
            nan_failures: 0,
            wants_answers: false,
            driven: Vec::new(),
        }
    }

    pub async fn rule(mut self) -> Ruling {
        let judgement = match self.formula.repeats {
            Some(repeats) => Box::pin(self.repeated(repeats)).await,
            None => self.once().await,
        };
        let is_empty_answer = match &judgement {
            Judgement::Skipped(SkipReason::NothingCompared | SkipReason::NoAssertion) => self.has_empty_answer(),
            Judgement::Skipped(_) => false,
            _ => self.is_empty_answer(),
        };
        Ruling { judgement, exchanges: self.exchanges, undecided: self.undecided, is_empty_answer }
    }

    pub async fn once(&mut self) -> Judgement {
        self.truths.clear();
        self.reruns.clear();
        self.copies = 0;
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
            return Err(Stop::Skip(SkipReason::Filtered));
        }
        for when in &self.formula.when {
            let before = self.driven.len();
            // The suite has said that such a case is not its concern.
            let undecided = self.undecided.take();
            let is_met = self.condition(when).await;
            self.undecided = undecided;
            self.driven.truncate(before);
            if !is_met? {
                return Err(Stop::Skip(SkipReason::WhenFalse));
            }
        }
        if let Some(script) = &self.formula.script {
            return Box::pin(self.run_script(script)).await.map_err(|stop| stop.at(&script.span));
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
            self.context.involved = Default::default();
        }
        let truth = self.truth(&self.formula.holds).await?;
        match (truth.holds, truth.compared) {
            (true, true) => Ok(Judgement::Held(self.margin)),
            (true, false) => Err(Stop::Skip(SkipReason::NothingCompared)),
            (false, _) => Ok(Judgement::Violated(Box::new(self.evidence()))),
        }
    }

    /// The commonest nodes have futures of their own, which are far smaller to allocate than that for all the rest.
    pub async fn value(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let located = |stop: Stop| stop.at(&expr.span);
        match &expr.node {
            Node::Constant(value) => Ok(value.clone()),
            Node::Input(input) => Ok(self.case[*input].clone()),
            Node::Local(slot) => Ok(self.locals[*slot].clone()),
            Node::Call(site) => Box::pin(self.call(site, &expr.text)).await.map_err(located),
            Node::Function(function, arguments, method) => {
                Box::pin(self.apply(function, arguments, method.as_deref())).await.map_err(located)
            }
            _ => Box::pin(self.compound(expr)).await.map_err(located),
        }
    }

    /// A value that is computed with, so that its rounding may reach a comparison.
    async fn operand(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let value = self.value(expr).await?;
        self.context.involved.release();
        self.context.involved.note(&value);
        self.exert(value.as_array().map_or(0, |array| array.len()))?;
        Ok(self.rerun.as_mut().map_or(value.clone(), |rerun| rerun.operand(&value)))
    }

    /// Counts work, in elements of arrays, and now and then looks whether it is still wanted.
    pub fn exert(&mut self, effort: usize) -> Outcome<()> {
        self.effort += effort;
        if self.effort >= EFFORT_BETWEEN_LOOKS {
            self.effort = 0;
            interrupt::heed()?;
        }
        Ok(())
    }

    /// Begins a `Node::Again`, and returns the copy to go back to.
    pub fn next_copy(&mut self) -> u32 {
        self.copies += 1;
        std::mem::replace(&mut self.copy, self.copies)
    }

    pub async fn values(&mut self, exprs: &'a [Expr]) -> Outcome<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match &expr.node {
                Node::Spread(inner) => values.extend(Box::pin(self.items(inner)).await?.map(|(_, item)| item)),
                _ => values.push(self.value(expr).await?),
            }
        }
        Ok(values)
    }

    async fn apply(&mut self, function: &Function, arguments: &'a [Expr], method: Option<&Method>) -> Outcome<Value> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            values.push(self.operand(argument).await?);
        }
        let has_objects = |value: &Value| value.as_object().is_some() || is_more_than_plain(value);
        let result = match values.iter().any(has_objects) {
            true => Box::pin(self.apply_to_objects(function, &values, method)).await,
            false => (function.run)(&values),
        };
        let is_excused =
            |this: &Self| values.iter().any(|it| is_empty(it) || it.parts().any(is_empty)) && !this.has_empty_answer();
        if result.is_ok() || is_excused(self) { result } else { self.blamed(result, arguments) }
    }

    async fn apply_to_objects(
        &mut self,
        function: &Function,
        values: &[Value],
        method: Option<&Method>,
    ) -> Outcome<Value> {
        let own = |kind: &Kind| kind.method(function, values.first()?);
        if let Some(own) = self.formula.vocabulary.kinds().find_map(own).or(function.takes_objects.then_some(function))
        {
            return (own.run)(values);
        }
        if let Some(call) = method.and_then(|method| method_call(method, function, values)) {
            let result = self.operate("method", call, || Ok(Value::None)).await?;
            if !result.is_none() {
                return Ok(result);
            }
        }
        let mut plain = Vec::from_iter(values.iter().map(|value| value.plain().clone()));
        if values.iter().any(is_more_than_plain) {
            let name = Value::text(function.names().next().unwrap_or_default());
            let result = self.operate("function", vec![name, Value::list(values.to_vec())], || Ok(Value::None)).await?;
            if !result.is_none() {
                return Ok(result);
            }
            if function.parameters().first().is_some_and(|(name, _)| *name == "xs") {
                plain[0] = self.listed(plain[0].clone()).await?;
            }
        }
        let result = (function.run)(&plain).map(|it| in_kind(it, values));
        // Only a transform, which moves each of them alike, can work on the several arrays that one is made of.
        let several = values.iter().filter_map(Value::as_object).find(|it| it.can_hold(&it.plain) && !it.is_plain());
        let has_lost_class = match &result {
            Ok(value) => value.as_object().is_none(),
            Err(stop) => matches!(stop, Stop::Error(_)),
        };
        if has_lost_class && let Some(Object { kind, .. }) = several.map(AsRef::as_ref) {
            return error(format!("this function doesn't take a {kind}; write it with `np.`, or take a field"));
        }
        result
    }

    async fn binary(&mut self, operator: Operator, sides: &'a [Expr; 2]) -> Outcome<Value> {
        let (a, b) = (self.operand(&sides[0]).await?, self.operand(&sides[1]).await?);
        let own = || Ok(in_kind(operator.apply(&a, &b)?, [&a, &b]));
        let result = match has_methods(&a) || has_methods(&b) {
            true => Box::pin(self.operate(python_name(operator), vec![a.clone(), b.clone()], own)).await,
            false => own(),
        };
        let is_division = matches!(operator, Operator::Divide | Operator::FloorDivide | Operator::Modulo);
        self.blamed(result, &sides[usize::from(is_division)..])
    }

    /// `name` is the operation's in Python, where `more` are its further operands.
    async fn unary(
        &mut self,
        target: Value,
        name: &'static str,
        more: impl FnOnce() -> Option<Value>,
        own: impl FnOnce(&Value) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let own = || Ok(in_kind(own(&target)?, [&target]));
        match has_methods(&target) {
            true => Box::pin(self.operate(name, [target.clone()].into_iter().chain(more()).collect(), own)).await,
            false => own(),
        }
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
            Node::Again(inner) => {
                let outer = self.next_copy();
                let value = self.value(inner).await;
                self.copy = outer;
                value
            }
            Node::Negate(operand) => {
                let operand = self.value(operand).await?;
                self.unary(operand, "neg", || None, arithmetic::negate).await
            }
            Node::Invert(operand) => {
                let operand = self.value(operand).await?;
                self.unary(operand, "invert", || None, arithmetic::invert).await
            }
            Node::Binary(operator, sides) => self.binary(*operator, sides).await,
            Node::Attribute(target, name) => {
                let target = self.value(target).await?;
                // The catalog reads a user's own graph, say, as one that was built.
                let is_adopted = self.formula.is_from_catalog && target.as_array().is_none();
                let adopted = self.formula.vocabulary.kinds().filter(|_| is_adopted).find_map(|it| (it.adopt)(&target));
                let target = adopted.unwrap_or(target);
                if let Some(kind) = self.formula.vocabulary.kind_of(&target) {
                    return (kind.attribute)(&target, name);
                }
                if let Some(field) = target.field(name) {
                    return Ok(field.clone());
                }
                self.unary(target, "attribute", || Some(Value::text(name)), |it| attribute(it, name)).await
            }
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
                let own = |target: &Value| index(target, &evaluated);
                match target {
                    _ if let Some(kind) = self.formula.vocabulary.kind_of(&target) => (kind.index)(&target, &evaluated),
                    Value::Record(_) if let Ok(field) = own(&target) => Ok(field),
                    _ => self.unary(target, "index", || Some(python_subscripts(&evaluated)), own).await,
                }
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
            self.exert(EFFORT_OF_A_TURN)?;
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
        let value = self.value(over).await?;
        self.listed(value).await?.items().map(|items| items.into_iter().enumerate()).map_err(|stop| stop.at(&over.span))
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
}

fn collect(collection: Collection, items: Vec<Value>) -> Outcome<Value> {
    Ok(match collection {
        Collection::List => Value::list(items),
        Collection::Tuple => Value::tuple(items),
        Collection::Set => Value::set(items),
        Collection::Dict => return crate::functions::dict(&items),
    })
}
