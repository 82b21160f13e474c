//! Evaluates a relation again on nudged values, for `sensitivity.rs`.
//!
//! The second evaluation must reach the same comparison, so each claim before it gets the truth that it had.

use std::sync::Arc;

use super::compare::{Difference, Leeway, trace};
use super::evaluate::Evaluation;
use super::expr::{Comparison, Expr};
use super::memo::Exchange;
use super::nudge::{Moved, Nudge};
use super::sensitivity::Measurement;
use super::trace::Trace;
use crate::Call;
use crate::stop::Outcome;
use morphcheck_value::Value;

/// A comparison or a flag, as one evaluation met it.
struct Link<'a> {
    holds: bool,
    sides: Option<(&'a Expr, [Value; 2], Moved)>,
}

/// The state of an evaluation on nudged values.
#[derive(Default)]
pub(super) struct Rerun<'a> {
    nudge: Nudge,
    /// The truths of the first evaluation, as far as it has come.
    truths: Vec<bool>,
    links: Vec<Link<'a>>,
    moved: Moved,
    operands: u64,
    is_large: bool,
    /// How many calls are waiting for their arguments.
    pub depth: u32,
}

impl<'a> Rerun<'a> {
    pub fn argument(&mut self, value: &Value, position: usize) -> Value {
        self.nudge.argument(value, position as u64, &mut self.moved)
    }

    pub fn operand(&mut self, value: &Value) -> Value {
        self.operands += 1;
        self.nudge.operand(value, self.operands, self.depth == 0)
    }

    /// The truth that the next link had. Those to come are taken to hold, so that one rerun serves them too.
    pub fn truth(&self, is_claim: bool) -> Option<bool> {
        self.truths.get(self.links.len()).copied().or(is_claim.then_some(true))
    }

    pub fn note(&mut self, holds: bool, sides: Option<(&'a Expr, [Value; 2])>) {
        self.links.push(Link { holds, sides: sides.map(|(expr, sides)| (expr, sides, self.moved)) });
    }

    /// Whether it took the same course as an evaluation with these truths.
    fn follows(&mut self, truths: &[bool]) -> bool {
        let known = self.truths.len();
        let follows = truths.iter().zip(&self.links).skip(known).all(|(&truth, link)| truth == link.holds);
        if follows {
            self.truths.extend(truths.iter().skip(known));
        }
        follows
    }
}

impl<'a> Evaluation<'a> {
    /// Compares again, with a measured tolerance for each doubt.
    pub async fn settle(
        &mut self,
        comparison: Comparison,
        (expr, sides): (&'a Expr, [&Value; 2]),
        doubtful: Difference,
    ) -> Outcome<Difference> {
        let Some(base) = trace(comparison, sides) else {
            return self.compare(comparison, sides, Leeway::Unmeasured).await;
        };
        let mut measurement = Measurement::new(doubtful.doubts, base, self.context.involved.scale(), self.tolerance);
        while let Some(nudge) = measurement.next_nudge() {
            measurement.record(self.nudged_trace(comparison, expr, nudge).await);
        }
        self.compare(comparison, sides, Leeway::Measured(&measurement.tolerances())).await
    }

    /// What the present comparison, whose right side is `expr`, sets side by side under a nudge.
    pub async fn nudged_trace(&mut self, comparison: Comparison, expr: &Expr, nudge: Nudge) -> Option<(Trace, Moved)> {
        let at = self.truths.len();
        let (other, [a, b], moved) = self.rerun_with(nudge).await.links.get(at)?.sides.as_ref()?;
        Some((trace(comparison, [a, b]).filter(|_| std::ptr::eq(*other, expr))?, *moved))
    }

    fn has_made(&self, call: &Arc<Call>) -> bool {
        self.exchanges.iter().any(|it| Arc::ptr_eq(&it.call, call))
    }

    async fn rerun_with(&mut self, nudge: Nudge) -> &Rerun<'a> {
        let truths = &self.truths;
        self.reruns.retain_mut(|it| it.nudge != nudge || it.follows(truths));
        if let Some(at) = self.reruns.iter().position(|it| it.nudge == nudge) {
            return &self.reruns[at];
        }
        // Large arrays would pile up with each round. The first rounds settle most comparisons, so those are kept.
        self.reruns.retain(|it| !it.is_large || it.nudge.round < 2);
        let mut again = Evaluation::new(self.formula, self.case, self.memo, self.callees);
        again.run = self.run;
        again.rerun = Some(Box::new(Rerun { nudge, truths: truths.clone(), ..Rerun::default() }));
        // A nudged value may be one that the subject refuses, which is no failure.
        Box::pin(again.once()).await;
        self.memo.forget(|call| again.exchanges.iter().any(|it| Arc::ptr_eq(&it.call, call)) && !self.has_made(call));
        let is_large = again.exchanges.iter().any(Exchange::is_large);
        self.reruns.extend(again.rerun.map(|it| Rerun { is_large, ..*it }));
        self.reruns.last().expect("it was just added")
    }
}
