//! What every step from a failure to its report works with.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::formula::batch::judge_one;
use morphcheck_formula::{Call, Caller, Case, Halt, Reply, Ruling};
use morphcheck_subject::Subjects;
use morphcheck_suite::Suite;

use crate::batch::{Part, run_batch};
use crate::clock::Deadline;
use crate::failure::Investigation;
use crate::team::Apart;
use crate::worker::Worker;

/// The clock is read after so many probes.
const PROBES_AT_ONCE: usize = 16;

#[derive(Clone, Copy)]
pub struct Investigator<'a> {
    pub suite: &'a Suite,
    /// They know the names of their parameters.
    pub subjects: Option<&'a Subjects>,
    /// No call that returned has taken longer.
    pub slowest: Duration,
    pub deadline: Deadline,
    pub on_confirmed: &'a (dyn Fn(&Investigation) + Sync),
}

/// Sends calls singly, so that each one's prints are its own.
struct OneByOne<'a>(&'a mut dyn Worker);

impl Caller for OneByOne<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.0.call(&calls[..1])
    }
}

/// Gives the worker fresh subjects that have made just these calls.
pub fn restore(worker: &mut dyn Worker, mut history: &[Arc<Call>]) -> Result<(), Halt> {
    worker.refresh()?;
    while !history.is_empty() {
        history = &history[worker.call(history)?.len()..];
    }
    Ok(())
}

impl<'a> Investigator<'a> {
    /// With no deadline.
    pub fn new(suite: &'a Suite, subjects: Option<&'a Subjects>) -> Self {
        Self { suite, subjects, slowest: Duration::ZERO, deadline: Deadline::NEVER, on_confirmed: &|_| {} }
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_past()
    }

    pub fn judge(&self, caller: &mut dyn Caller, relation: usize, case: &Case) -> Result<Ruling, Halt> {
        judge_one((&self.suite.relations[relation].formula, case), &self.suite.callees, caller)
    }

    pub fn judge_afresh(
        &self,
        worker: &mut dyn Worker,
        relation: usize,
        case: &Case,
        history: &[Arc<Call>],
    ) -> Result<Ruling, Halt> {
        restore(worker, history)?;
        self.judge(&mut OneByOne(worker), relation, case)
    }

    /// Puts a relation to so many cases, for as long as there is time and `observe` wants more.
    pub fn probe(
        &self,
        worker: &mut dyn Worker,
        relation: usize,
        count: u64,
        case: impl Fn(u64) -> Result<Case, Halt>,
        mut observe: impl FnMut(&Case, &Ruling) -> ControlFlow<()>,
    ) -> Result<(), Halt> {
        let (mut positions, mut flow) = (0..count, ControlFlow::Continue(()));
        while !positions.is_empty() && flow.is_continue() && !self.is_late() {
            let source = |position| Part::one(case(position)?, relation);
            let width = PROBES_AT_ONCE.max(worker.breadth());
            run_batch(self.suite, &mut Apart(worker), &mut positions, width, source, |judged| {
                flow = observe(&judged.parts[0].case, &judged.rulings[0]);
                if self.is_late() { ControlFlow::Break(()) } else { flow }
            })?;
        }
        Ok(())
    }
}
