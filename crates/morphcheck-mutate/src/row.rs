//! One mutant against every relation: its row of the matrix.

use std::cell::{Cell as Shared, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck::space::Space;
use morphcheck_formula::{Call, Caller, Halt, Judgement, Reply};
use morphcheck_mutant::matrix::Cell;
use morphcheck_run::batch::{Part, asked, run_batch};
use morphcheck_subject::ENDLESS;

use crate::recording::Recording;
use crate::runner::Mutated;
use morphcheck_suite::Suite;

/// A relation goes on past a crash, since a later case may violate it, until its crashes have cost this much.
const CRASH_BUDGET: u32 = 64;
const MOST_ROUNDS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Until any relation is violated.
    FirstKill,
    /// Each relation until it is violated.
    Relation,
    Input,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    /// By relation.
    pub cells: Vec<Cell>,
    /// At the depth of inputs: the relation, the index and the cell of each case that failed.
    pub failures: Vec<(usize, u64, Cell)>,
    pub first_crash: Option<String>,
    pub calls: u64,
}

/// Answers from the recording what the mutant can't have changed, and asks the mutant nothing twice.
struct Shortcut<'a, 'b, 'c> {
    recording: &'a Recording,
    affected: &'a [bool],
    mutated: &'a mut Mutated<'b, 'c>,
    /// The most that the original took on a case of this batch.
    steps: &'a Shared<u64>,
    answered: HashMap<usize, Reply>,
    calls: u64,
}

impl Caller for Shortcut<'_, '_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let known = &self.recording.known;
        let found: Vec<_> =
            calls.iter().map(|call| self.recording.find(call).filter(|&at| !known[at].is_flaky)).collect();
        let ready =
            |at: usize| if self.affected[known[at].reach] { self.answered.get(&at) } else { Some(&known[at].reply) };
        let mut replies: Vec<_> = found.iter().map(|at| ready((*at)?).cloned()).collect();
        let open: Vec<_> = (0..calls.len()).filter(|&at| replies[at].is_none()).collect();
        if !open.is_empty() {
            self.mutated.allow(self.recording, self.steps.get());
            let asked = Vec::from_iter(open.iter().map(|&at| calls[at].clone()));
            for (&at, reply) in open.iter().zip(self.mutated.call(&asked)?) {
                self.answered.extend(found[at].filter(|_| !calls[at].inspected).map(|known| (known, reply.clone())));
                (replies[at], self.calls) = (Some(reply), self.calls + 1);
            }
        }
        Ok(replies.into_iter().map_while(|reply| reply).collect())
    }
}

/// The cell, what it costs of the budget, and how the subject failed.
fn read(suite: &Suite, judgement: &Judgement) -> Option<(Cell, u32, Option<String>)> {
    match judgement {
        Judgement::Violated(_) => Some((Cell::Violated, 0, None)),
        Judgement::Faulted(callee, fault) => {
            let cost = match fault.kind {
                FailureKind::Timeout if fault.site == ENDLESS => CRASH_BUDGET / 4,
                FailureKind::Timeout | FailureKind::Memory => CRASH_BUDGET,
                FailureKind::Crash | FailureKind::Sanitizer => CRASH_BUDGET / 16,
                _ => 1,
            };
            let is_late = cost == CRASH_BUDGET && fault.kind == FailureKind::Timeout;
            let words = if is_late { "took far longer than the original" } else { &fault.message };
            Some((Cell::Crashed, cost, Some(format!("{} {words}", suite.callees[*callee].name))))
        }
        // A result that the formula can't even use, such as None for an image, would be an exception in a test.
        Judgement::Error(problem) => Some((Cell::Crashed, 1, problem.message.lines().next().map(String::from))),
        _ => None,
    }
}

impl Row {
    pub fn quiet(suite: &Suite) -> Self {
        Self { cells: vec![Cell::Quiet; suite.relations.len()], ..Self::default() }
    }
}

/// `affected` is by reach, and `relations` are those to try.
pub fn run(
    suite: &Suite,
    recording: &Recording,
    relations: &[usize],
    affected: &[bool],
    mutated: &mut Mutated,
    depth: Depth,
) -> Result<Row, Halt> {
    let mut row = Row::quiet(suite);
    let budgets = (0..suite.relations.len()).map(|it| if relations.contains(&it) { CRASH_BUDGET } else { 0 });
    let (budgets, steps) = (RefCell::new(Vec::from_iter(budgets)), Shared::new(0));
    let mut shortcut = Shortcut { recording, affected, mutated, steps: &steps, answered: HashMap::new(), calls: 0 };
    // Generated cases come small first. Files come by name, and the cheapest is as likely to end a row as any.
    let mut order = Vec::from_iter(&recording.rounds);
    let listed = suite.groups.iter().map(|group| group.cases.listed()).max().unwrap_or(0);
    let files = order.partition_point(|round| round.index < listed && depth != Depth::Input);
    order[..files].sort_by_key(|round| (round.steps, round.weight));
    let source = |position: u64| {
        let (round, mut parts) = (order[position as usize], Vec::new());
        for part in &round.parts {
            let open = part.asked.iter().filter(|&&(it, reach)| affected[reach] && budgets.borrow()[it] > 0);
            let relations = Vec::from_iter(open.map(|&(it, _)| it));
            if !relations.is_empty() {
                parts.push(Part { case: round.case(suite, part)?, relations });
                steps.set(steps.get().max(round.steps));
            }
        }
        Ok(parts)
    };
    let (mut positions, mut width) = (0..order.len() as u64, 1);
    while !positions.is_empty() && budgets.borrow().iter().any(|&left| left > 0) {
        let mut has_failed = false;
        steps.set(0);
        run_batch(suite, &mut shortcut, &mut positions, width, source, |judged| {
            let (mut budgets, mut is_slow) = (budgets.borrow_mut(), false);
            for ((relation, _), ruling) in asked(judged.parts).zip(judged.rulings) {
                let Some((cell, cost, crash)) = read(suite, &ruling.judgement).filter(|_| budgets[relation] > 0) else {
                    continue;
                };
                row.cells[relation] = row.cells[relation].max(cell);
                row.first_crash = row.first_crash.take().or(crash);
                (has_failed, is_slow) = (true, is_slow || cost >= CRASH_BUDGET / 4);
                match (depth, cell) {
                    (Depth::Input, _) => row.failures.push((relation, order[judged.position as usize].index, cell)),
                    (Depth::FirstKill, Cell::Violated) => budgets.fill(0),
                    (_, Cell::Violated) => budgets[relation] = 0,
                    _ => budgets[relation] = budgets[relation].saturating_sub(cost),
                }
            }
            if is_slow { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        // Most relations that fail do so at once, and the rest of a wide batch would be wasted on them.
        width = if has_failed && depth != Depth::Input { width.div_ceil(2) } else { (2 * width).min(MOST_ROUNDS) };
    }
    Ok(Row { calls: shortcut.calls, ..row })
}
