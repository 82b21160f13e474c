//! What a formula does to objects, where only Python knows the meaning. morphcheck-value's `operations.py` does it.

use super::compare::{Difference, Leeway, compare};
use super::evaluate::Evaluation;
use super::expr::{Comparison, Method};
use crate::functions::Function;
use crate::stop::{Outcome, Stop, error};
use crate::{Answer, Call};
use morphcheck_value::{Equality, Operator, Subscript, Value};

/// Whether its class may give operators and attributes a meaning of its own.
pub(super) fn has_methods(value: &Value) -> bool {
    match value {
        Value::Object(object) => object.equality != Equality::Array && !object.pickle.is_none(),
        Value::Record(record) => record.class.is_some(),
        _ => false,
    }
}

/// Whether a formula's function would see less of it than there is, or of one of its items.
pub(super) fn is_more_than_plain(value: &Value) -> bool {
    let is_more = |value: &Value| value.as_object().is_some_and(|object| !object.is_plain());
    // The arguments of `max(a, b)` come as a list, so the items of `max(xs)` are two deep.
    is_more(value) || value.parts().any(|part| is_more(part) || part.parts().next().is_some_and(is_more))
}

/// The operands of a call as it was written, if a table, a sparse matrix or the like gives it its meaning.
pub(super) fn method_call(method: &Method, function: &Function, values: &[Value]) -> Option<Vec<Value>> {
    let parameters = function.parameters();
    let given = parameters.iter().zip(values).flat_map(|((name, _), value)| match name.starts_with('*') {
        true => value.as_sequence().unwrap_or_default(),
        false => std::slice::from_ref(value),
    });
    let args = Vec::from_iter(given.take(1 + method.positional).cloned());
    let has_meaning = if method.is_in_module {
        args.iter().any(|it| it.as_object().is_some_and(|it| !it.is_plain()))
    } else {
        args.first()?.as_object().is_some_and(|it| it.equality != Equality::Plain || it.plain.as_array().is_some())
    };
    let value = |name: &str| Some(values[parameters.iter().position(|it| it.0 == name)?].clone());
    let keywords = Value::record(method.keywords.iter().filter_map(|name| Some((&**name, value(name)?))));
    has_meaning.then(|| vec![Value::text(&method.name), Value::list(args), keywords])
}

/// Its name in Python's `operator`.
pub(super) fn python_name(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "add",
        Operator::Subtract => "sub",
        Operator::Multiply => "mul",
        Operator::Divide => "truediv",
        Operator::FloorDivide => "floordiv",
        Operator::Modulo => "mod",
        Operator::Power => "pow",
        Operator::And => "and_",
        Operator::Or => "or_",
        Operator::Xor => "xor",
        Operator::ShiftLeft => "lshift",
        Operator::ShiftRight => "rshift",
        _ => "",
    }
}

pub(super) fn python_subscripts(subscripts: &[Subscript]) -> Value {
    Value::list(subscripts.iter().map(|subscript| match subscript {
        Subscript::Ellipsis => Value::None,
        Subscript::At(at) => Value::tuple([at.clone()]),
        Subscript::Slice(parts) => Value::tuple(parts.clone()),
    }))
}

/// An array that was computed from a tensor or the like is one of that class again.
pub(super) fn in_kind<'v>(result: Value, operands: impl IntoIterator<Item = &'v Value>) -> Value {
    match operands.into_iter().filter_map(Value::as_object).find(|it| it.can_hold(&result)) {
        Some(model) => model.holding(result).into(),
        None => result,
    }
}

impl Evaluation<'_> {
    /// Python's result, or why it has none. The reason is empty where it wasn't asked, or leaves it to the formula.
    async fn ask(&mut self, operation: &'static str, args: Vec<Value>) -> Outcome<Result<Value, String>> {
        let has_objects = |value: &Value| value.has_object(&|_| true) || value.has_class();
        let widened =
            |arg: Value| if let Value::Array(array) = &arg { array.widened().map(Value::from) } else { Ok(arg) };
        let args = args.into_iter().map(widened).collect::<Outcome<_>>()?;
        // The host that made an object is sure to know its class.
        let maker = self.exchanges.iter().rev().find(|it| it.reply.result().is_some_and(has_objects));
        let Some(callee) = maker.map(|it| it.call.callee).or(self.formula.callees.first().copied()) else {
            return Ok(Err(String::new()));
        };
        let exchange = self.memo.exchange(Call { callee, args, operation: Some(operation), ..Call::default() }).await;
        match &exchange.reply.answer {
            Answer::Returned(said) => Ok(match said.as_sequence() {
                Some([Value::Bool(true), result]) => Ok(result.clone()),
                Some([_, reason]) => Err(reason.as_text().unwrap_or_default().into()),
                _ => Err(String::new()),
            }),
            Answer::Failed(_) => {
                self.exchanges.push(exchange);
                Err(Stop::Fault)
            }
            _ => Ok(Err(String::new())),
        }
    }

    /// Python's result if it has one, and else the formula's own.
    pub async fn operate(
        &mut self,
        operation: &'static str,
        args: Vec<Value>,
        own: impl FnOnce() -> Outcome<Value>,
    ) -> Outcome<Value> {
        match self.ask(operation, args).await? {
            Ok(result) => Ok(result),
            Err(reason) => match own() {
                Err(Stop::Error(_)) if !reason.is_empty() => error(format!("Python raised {reason}")),
                own => own,
            },
        }
    }

    /// What a `for` over it gives.
    pub async fn listed(&mut self, value: Value) -> Outcome<Value> {
        match value.as_object().is_some_and(|object| !object.is_plain()) {
            true => Box::pin(self.operate("items", vec![value.clone()], || Ok(value))).await,
            false => Ok(value),
        }
    }

    /// Compares, and asks Python about each pair of objects that have an `==` of their own.
    pub async fn compare(
        &mut self,
        comparison: Comparison,
        sides: [&Value; 2],
        leeway: Leeway<'_>,
    ) -> Outcome<Difference> {
        loop {
            let found = compare(comparison, sides, self.tolerance, leeway, &mut self.context);
            let Some(questions) = self.context.questions.waiting() else { return found };
            let answers = Box::pin(self.ask("compare", vec![questions])).await?;
            self.context.questions.answer(&answers.unwrap_or_default());
        }
    }
}
