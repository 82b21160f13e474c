//! Formulas: Python expressions, compiled to a tree of our own and evaluated with shared, batched calls.

mod agree;
pub mod batch;
mod blame;
pub mod call_text;
mod calling;
mod compare;
mod compile;
mod evaluate;
mod expr;
mod expression;
mod memo;
mod names;
mod noise;
mod nudge;
mod operation;
mod remeasure;
mod repeats;
mod rounding;
mod script;
mod sensitivity;
pub mod syntax;
mod tolerance;
mod trace;
mod truth;

pub use agree::{Mismatch, agree, mismatch};
pub use compare::objects::type_name;
pub use compile::Source;
pub use expr::Comparison;
pub use expression::Expression;
pub use memo::{Exchange, Memo};
pub use names::{SPECIAL_FORMS, Scope};
pub use repeats::Repeats;
pub use script::parameters;
pub use tolerance::{Margin, Tolerance};

use crate::stop::SkipReason;
use crate::{Fault, Problem, SharedSearch, Span, Vocabulary};
use expr::{Expr, Node};
use morphcheck_value::Value;

/// A relation, compiled.
#[derive(Clone, Debug)]
pub struct Formula {
    holds: Expr,
    /// A relation in Python, which is run in place of `holds`.
    script: Option<script::Script>,
    /// A search and the number of one of its claims, which is judged in place of `holds`.
    search: Option<(SharedSearch, usize)>,
    when: Vec<Expr>,
    /// The names of the local variables' slots.
    locals: Vec<String>,
    /// Its calls are repeated to see whether memory grows, and `holds` is only evaluated.
    pub watches_memory: bool,
    /// It has a call that is made of many steps, and so costs far more than most.
    pub is_driven: bool,
    /// The catalog's relations keep to the input's dtype, and allow a filter to crop a small image to nothing.
    is_from_catalog: bool,
    /// A subject that raises has refused what the relation gives it, and has not failed.
    may_refuse: bool,
    /// Its inputs are what subjects have made, as the states of a network's nodes are.
    has_results_as_inputs: bool,
    vocabulary: Vocabulary,
    pub repeats: Option<Repeats>,
    pub tolerance: Tolerance,
    /// The inputs and callees that it mentions, by index, in order.
    pub inputs: Vec<usize>,
    pub callees: Vec<usize>,
}

impl Formula {
    pub fn of_search(
        search: SharedSearch,
        claim: usize,
        callees: Vec<usize>,
        span: &Span,
        scope: Scope,
    ) -> Result<Self, Problem> {
        let formula = Self::compile(&Source::borrowed("True", span), &[], Tolerance::EXACT, scope)?;
        Ok(Self { search: Some((search, claim)), callees, ..formula })
    }

    pub fn refusable(self, may_refuse: bool) -> Self {
        Self { may_refuse, ..self }
    }

    pub fn of_results(self) -> Self {
        Self { has_results_as_inputs: true, ..self }
    }

    /// Its claim as it was written, before any names were bound.
    pub fn text(&self) -> &str {
        &self.holds.text
    }

    /// Whether the two may make the same call on something that they compute.
    pub fn may_share_calls(&self, other: &Self) -> bool {
        let own = self.computed_calls();
        other.computed_calls().iter().any(|text| own.contains(text))
    }

    /// As they are written.
    fn computed_calls(&self) -> Vec<&str> {
        let (mut waiting, mut found) = (Vec::from_iter(self.when.iter().chain([&self.holds])), Vec::new());
        while let Some(expr) = waiting.pop() {
            let is_given = |argument: &Expr| matches!(argument.node, Node::Input(_) | Node::Constant(_));
            if matches!(&expr.node, Node::Call(site) if !site.arguments().all(is_given)) {
                found.push(&*expr.text);
            }
            waiting.extend(expr.children());
        }
        found
    }

    /// Whether it bounds the mean of a comparison, which says nothing of a smaller case.
    pub fn is_about_a_share(&self) -> bool {
        let compares = |node: &Node| matches!(node, Node::Compare(..));
        self.holds.has(&|node| match node {
            Node::Function(function, arguments, _) if function.names().any(|name| name == "mean") => {
                match &arguments[0].node {
                    Node::Comprehension(_, element, _) => compares(&element.node),
                    Node::Function(_, inner, _) => inner.first().is_some_and(|it| compares(&it.node)),
                    other => compares(other),
                }
            }
            _ => false,
        })
    }

    /// The same without its preconditions, if it has any.
    pub fn claim_alone(&self) -> Option<Self> {
        (!self.when.is_empty()).then(|| Self { when: Vec::new(), ..self.clone() })
    }
}

/// What one case says about one relation.
#[derive(Clone, Debug)]
pub enum Judgement {
    Held(Margin),
    Violated(Box<Evidence>),
    /// The callee with this index failed.
    Faulted(usize, Box<Fault>),
    Skipped(SkipReason),
    Inapplicable(String),
    Error(Box<Problem>),
}

/// The comparison that decided a violation.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// Each side as written, and its value.
    pub sides: Vec<(String, Value)>,
    /// The comparison that the two sides fail. There is none for a bare truth value, or for one that holds under `not`.
    pub comparison: Option<Comparison>,
    /// The variables of the comprehensions around it.
    pub variables: Vec<(String, Value)>,
    /// The `any` or `all` that it was the last turn of, as written, if every turn had a part in the verdict.
    pub last_of: Option<String>,
    pub summary: String,
    /// How far the sides are apart, if they hold numbers that could be set side by side.
    pub distance: Option<Distance>,
    /// Under `repeats`: each side that is a number, with the runs that gave it and its values in them.
    pub spread: Vec<(String, Vec<[f64; 2]>)>,
    /// The driven calls that the claim made, and not `when`: each by its place among the exchanges, and as it is written.
    pub driven: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Distance {
    pub largest: f64,
    /// The share of the elements that break the comparison.
    pub share: f64,
}

#[cfg(test)]
mod tests;
