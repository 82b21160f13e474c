//! The calls that a formula makes.

use std::sync::Arc;

use super::evaluate::Evaluation;
use super::expr::{CallSite, Expr, Node};
use super::memo::Exchange;
use super::rounding::is_whole;
use crate::stop::{Outcome, Stop, error, skip};
use crate::{Answer, Call, Callee};
use morphcheck_value::{Array, DType, Operator, Value};

impl<'a> Evaluation<'a> {
    pub async fn call(&mut self, site: &'a CallSite, text: &str) -> Outcome<Value> {
        self.rerun.iter_mut().for_each(|rerun| rerun.depth += 1);
        let mut call = self.arguments(site).await?;
        if let Some(rerun) = &mut self.rerun {
            rerun.depth -= 1;
            call.values_mut().enumerate().for_each(|(position, value)| *value = rerun.argument(value, position));
        }
        self.context.involved.release();
        if site.driver.is_some() {
            self.driven.push((self.exchanges.len(), text.into()));
        }
        call.inspected = site.inspected || self.inspecting;
        call.repeated = self.repeating && !self.callees[site.callee].is_helper;
        let (exchange, result) = self.make(call).await;
        let result = self.blamed(result, site.arguments());
        if !site.inspected {
            return result;
        }
        let mut after = Call::clone(&exchange.call);
        after.values_mut().zip(exchange.reply.args_after.iter().flatten()).for_each(|(own, left)| *own = left.clone());
        self.inspection(result, &after)
    }

    async fn arguments(&mut self, site: &'a CallSite) -> Outcome<Call> {
        let mut call = Call { callee: site.callee, driver: site.driver, ..Call::default() };
        // Each argument as it is written, with its position among the call's values.
        let mut written: Vec<(usize, &Expr)> = Vec::new();
        let has_several = site.args.len() + site.keywords.len() > 1;
        for expr in &site.args {
            if has_several {
                written.push((call.args.len(), expr));
            }
            match expr.node {
                Node::Spread(_) => call.args.extend(Box::pin(self.values(std::slice::from_ref(expr))).await?),
                _ => {
                    let value = self.argument(expr).await?;
                    match self.formula.vocabulary.kind_of(&value).and_then(|kind| kind.spread) {
                        Some(spread) => {
                            let Call { args, keywords, .. } = spread(&value)?;
                            call.args.extend(args);
                            call.keywords.extend(keywords);
                        }
                        None => call.args.push(value),
                    }
                }
            }
        }
        for (name, expr) in &site.keywords {
            let value = self.argument(expr).await?;
            match (name, value.plain()) {
                (Some(name), _) => {
                    written.push((call.args.len() + call.keywords.len(), expr));
                    call.keywords.push((name.clone(), value));
                }
                (None, Value::Record(record)) => {
                    for (key, value) in &record.fields {
                        call.keywords.push((key.str()?.into(), value.clone()));
                    }
                }
                (None, other) => return other.expected("a record after `**`"),
            }
        }
        for (at, value) in call.values_mut().enumerate() {
            let own = written.iter().filter(|it| it.0 == at).map(|it| it.1);
            *value = self.blamed(sent(value), own.chain(site.arguments().filter(|_| !has_several)))?;
        }
        for &(at, expr) in &written {
            let first = written.iter().find(|&&(first, other)| first < at && other.is_same_object(expr));
            call.aliases.extend(first.map(|&(first, _)| (at, first)));
        }
        site.driver.map_or(Ok(()), |driver| (driver.check)(&call.args))?;
        Ok(call)
    }

    /// Integers that have become fractions go as floats, as in NumPy. The catalog knows only the subject's own dtypes.
    async fn argument(&mut self, expr: &'a Expr) -> Outcome<Value> {
        let value = self.value(expr).await?;
        let Value::Array(array) = &value else { return Ok(value) };
        let was_whole = array.dtype().is_float() && array.home.is_some_and(|home| home.int_range().is_some());
        let is_fraction = || {
            matches!(expr.node, Node::Binary(Operator::Divide, _)) || !array.elements().blocks().flatten().all(is_whole)
        };
        if self.formula.is_from_catalog || !was_whole || !is_fraction() {
            return Ok(value);
        }
        let mut floats = Array::clone(array);
        floats.home = Some(floats.dtype());
        Ok(floats.into())
    }

    pub async fn make(&mut self, call: Call) -> (Exchange, Outcome<Value>) {
        let (turn, copy) = if self.callees[call.callee].is_helper { (0, 0) } else { (self.run, self.copy) };
        let exchange = self.memo.exchange(Call { turn, copy, ..call }).await;
        exchange.call.values().for_each(|value| self.context.involved.note(value));
        self.exchanges.push(exchange.clone());
        let Callee { name, is_helper, .. } = &self.callees[exchange.call.callee];
        let result = match &exchange.reply.answer {
            Answer::Returned(value) => {
                self.context.involved.note(value);
                Ok(value.clone())
            }
            Answer::Failed(fault) if *is_helper => {
                error(format!("the helper `{name}` {}\n{}", fault.message, fault.traceback))
            }
            Answer::Failed(fault) if self.formula.may_refuse && fault.raised.is_some() => {
                Err(Stop::Inapplicable(format!("{name} {:.160}", fault.message.lines().next().unwrap_or_default())))
            }
            Answer::Misused(reason) if self.formula.may_refuse => Err(Stop::Inapplicable(format!("{name} {reason}"))),
            Answer::Failed(_) => Err(Stop::Fault),
            Answer::Declined(reason) => skip(format!("{name} {reason}")),
            Answer::Inapplicable(reason) => Err(Stop::Inapplicable(format!("{name} {reason}"))),
            Answer::Misused(reason) => error(format!("`{name}` {reason}")),
        };
        (exchange, result)
    }

    /// `call(f, x)` where `f` is a formula. Each argument is given back as the subject that received it left it.
    pub async fn inspect(&mut self, slots: &[usize], body: &'a Expr) -> Outcome<Value> {
        let (before, was_inspecting) = (self.exchanges.len(), std::mem::replace(&mut self.inspecting, true));
        let result = self.value(body).await;
        self.inspecting = was_inspecting;
        let after = |&slot: &usize| {
            let given = sent(&self.locals[slot])?;
            let changed = self.exchanges[before..].iter().find_map(|Exchange { call, reply }| {
                reply.args_after.as_ref()?.get(call.args.iter().position(|arg| *arg == given)?).cloned()
            });
            Ok(changed.unwrap_or(given))
        };
        self.inspection(result, &Call { args: slots.iter().map(after).collect::<Outcome<_>>()?, ..Call::default() })
    }

    fn inspection(&self, result: Outcome<Value>, after: &Call) -> Outcome<Value> {
        let raised = self.exchanges.last().and_then(|last| last.reply.fault()?.raised.as_deref());
        let (result, raised) = match (result, raised) {
            (Err(Stop::Fault | Stop::Inapplicable(_)), Some(raised)) => (Value::None, Value::text(raised)),
            (result, _) => (result?, Value::None),
        };
        let keywords = Value::record(after.keywords.iter().map(|(name, value)| (&**name, value.clone())));
        Ok(Value::record([
            ("result", result),
            ("args", Value::tuple(after.args.clone())),
            ("kwargs", keywords),
            ("raised", raised),
        ]))
    }
}

/// A value as a subject receives it: each array back in the dtype that it came from. Masks stay boolean.
fn sent(value: &Value) -> Outcome<Value> {
    let home = |array: &Array| array.home.filter(|&home| home != array.dtype() && array.dtype() != DType::Bool);
    match value {
        Value::Array(array) if let Some(home) = home(array) => Ok(Value::Array(Arc::new(array.cast(home)?))),
        Value::Object(object) if value.has_array(&|array| home(array).is_some()) => {
            Ok(object.holding(sent(&object.plain)?).into())
        }
        _ if value.has_array(&|array| home(array).is_some()) => value.map_parts(sent),
        _ => Ok(value.clone()),
    }
}
