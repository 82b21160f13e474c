//! Whether the subject's own result is why a case can't be judged. Such a case doesn't count as a pass.

use super::evaluate::Evaluation;
use super::expr::{Expr, Node};
use crate::Call;
use crate::stop::{Outcome, Stop};
use morphcheck_value::{Array, DType, Object, PART, Value};

pub(super) fn is_empty(value: &Value) -> bool {
    match value.plain() {
        Value::Array(array) => array.is_empty(),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.is_empty(),
        Value::Text(text) => text.is_empty(),
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::Record(record) => record.fields.is_empty(),
        _ => false,
    }
}

fn has_empty(value: &Value) -> bool {
    is_empty(value) || value.plain().parts().any(has_empty)
}

fn is_all_nan(value: &Value) -> bool {
    match value.plain() {
        Value::Array(array) => !array.is_empty() && array.items().all(|it| it.has_nan()),
        other if other.parts().next().is_some() => other.parts().all(is_all_nan),
        other => other.as_complex().is_some_and(|it| it.is_nan()),
    }
}

/// Whether it says nothing: it is `None`, empty, or NaN throughout.
fn is_void(value: &Value) -> bool {
    let has_nothing = |object: &Object| object.plain.is_none() && is_blank(&object.content);
    value.is_none() || is_empty(value) || is_all_nan(value) || value.as_object().is_some_and(|it| has_nothing(it))
}

/// The content of a graph with no nodes, or of a table with no rows.
fn is_blank(content: &Value) -> bool {
    let is_part = |key: &Value| key.as_text().is_some_and(|it| it.starts_with(PART));
    let Value::Record(record) = content else { return is_empty(content) };
    let is_blank = |part: &Value| part.is_none() || is_empty(part) || part.parts().next().is_some_and(is_empty);
    !record.fields.is_empty() && record.fields.iter().all(|(key, part)| is_part(key) && is_blank(part))
}

impl Evaluation<'_> {
    /// The calls that went to subjects and not to helpers, each with its result if it returned one.
    fn subject_results(&self) -> impl Iterator<Item = (&Call, Option<&Value>)> {
        let own = self.exchanges.iter().filter(|it| !self.callees[it.call.callee].is_helper);
        own.map(|it| (&*it.call, it.reply.result()))
    }

    /// Whether a claim held only because the subjects returned nothing, and the claim wasn't about that.
    pub fn is_empty_answer(&self) -> bool {
        let all = |test: fn(&Value) -> bool| {
            // A result is excused if the subject was given the same, as in an empty list for an empty list.
            let is_unexcused = |(call, result): (&Call, Option<&Value>)| {
                result.is_some_and(|it| test(it) && (it.is_none() || !call.values().any(test)))
            };
            self.subject_results().next().is_some() && self.subject_results().all(is_unexcused)
        };
        let is_about_nan = |node: &Node| match node {
            Node::Function(function, ..) => function.names().any(|name| ["isnan", "isfinite"].contains(&name)),
            Node::Constant(value) => value.has_nan(),
            Node::Call(site) => site.inspected,
            _ => false,
        };
        if self.formula.script.is_some() {
            return self.wants_answers && all(is_void);
        }
        all(is_void) && (self.has_compared_results() || all(is_all_nan) && !self.formula.holds.has(&is_about_nan))
    }

    /// Whether a subject's result goes into this expression.
    pub fn is_from_subject(&self, expr: &Expr) -> bool {
        let mut slots = vec![false; self.formula.locals.len()];
        self.formula.when.iter().chain([&self.formula.holds]).for_each(|it| _ = self.spread_results(it, &mut slots));
        self.spread_results(expr, &mut slots)
    }

    /// Also marks the locals that get a result.
    fn spread_results(&self, expr: &Expr, slots: &mut [bool]) -> bool {
        match &expr.node {
            Node::Assign(slot, value) => slots[*slot] |= self.spread_results(value, slots),
            Node::Bind(arguments, _) => {
                arguments.iter().for_each(|(slot, value)| slots[*slot] |= self.spread_results(value, slots))
            }
            Node::Comprehension(_, _, loops) => {
                for each in loops {
                    let is_result = self.spread_results(&each.over, slots);
                    each.target.slots().into_iter().for_each(|slot| slots[slot] |= is_result);
                }
            }
            _ => {}
        }
        let is_result = match &expr.node {
            Node::Local(slot) => slots[*slot],
            Node::Call(site) => !self.callees[site.callee].is_helper,
            _ => false,
        };
        expr.children().into_iter().fold(is_result, |found, child| self.spread_results(child, slots) | found)
    }

    /// Whether a subject returned something empty, though it was given nothing that is.
    pub fn has_empty_answer(&self) -> bool {
        let is_cropped = |result: &Value| {
            self.formula.is_from_catalog && result.has_array(&|array| array.shape().len() > 1 && array.is_empty())
        };
        self.subject_results().any(|(call, result)| {
            result.is_some_and(|it| has_empty(it) && !is_cropped(it)) && !call.values().any(has_empty)
        })
    }

    /// Whether a subject returned a mask that selects nothing.
    pub fn has_blank_mask(&self) -> bool {
        let is_clear = |array: &Array| array.dtype() == DType::Bool && !array.is_empty() && !array.bytes().contains(&1);
        let mut results = self.subject_results().filter_map(|(_, result)| result);
        !self.formula.is_from_catalog && results.any(|it| it.has_array(&is_clear))
    }

    /// Passes on an outcome. If it is a skip, and one of `causes` comes from a subject, the case is undecided.
    pub fn blamed<'e, T>(&mut self, outcome: Outcome<T>, causes: impl IntoIterator<Item = &'e Expr>) -> Outcome<T> {
        if let Err(Stop::Skip(reason)) = &outcome
            && causes.into_iter().any(|cause| self.is_from_subject(cause))
        {
            self.undecided = Some(reason.to_string());
        }
        outcome
    }
}
