//! One mutant against every relation: its row of the matrix.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck::space::Space;
use morphcheck_formula::call::{Call, Caller, Halt, Reply};
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::formula::batch::{Question, judge};
use morphcheck_formula::inputs::Case;
use morphcheck_mutate::matrix::Cell;
use morphcheck_subject::{ENDLESS, interrupt};

use super::recording::{Recording, Round};
use super::station::Mutated;
use crate::Suite;

/// A relation goes on past a crash, since a later case may violate it, until its crashes have cost this much.
const CRASH_BUDGET: u32 = 64;
const MOST_ROUNDS: usize = 64;
const BATCH_WEIGHT: usize = 1 << 16;

/// A round, and its cases, each with the relations that are still to be put to it.
type Asked<'a> = (&'a &'a Round, Vec<(Case, Vec<usize>)>);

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
    steps: u64,
    answered: HashMap<usize, Reply>,
    calls: u64,
}

impl Caller for Shortcut<'_, '_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let known = &self.recording.known;
        let found: Vec<_> =
            calls.iter().map(|call| self.recording.find(call).filter(|&at| !known[at].wavers)).collect();
        let ready =
            |at: usize| if self.affected[known[at].reach] { self.answered.get(&at) } else { Some(&known[at].reply) };
        let mut replies: Vec<_> = found.iter().map(|at| ready((*at)?).cloned()).collect();
        let open: Vec<_> = (0..calls.len()).filter(|&at| replies[at].is_none()).collect();
        if !open.is_empty() {
            self.mutated.allow(self.recording, self.steps);
            for (&at, reply) in
                open.iter().zip(self.mutated.call(&Vec::from_iter(open.iter().map(|&at| calls[at].clone())))?)
            {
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
                FailureKind::Crash => CRASH_BUDGET / 16,
                _ => 1,
            };
            let words = if cost == CRASH_BUDGET && fault.kind == FailureKind::Timeout {
                "took far longer than the original"
            } else {
                &fault.message
            };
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
    let mut budgets: Vec<_> =
        (0..suite.relations.len()).map(|it| if relations.contains(&it) { CRASH_BUDGET } else { 0 }).collect();
    let mut shortcut = Shortcut { recording, affected, mutated, steps: 0, answered: HashMap::new(), calls: 0 };
    // Generated cases come small first. Files come by name, and the cheapest is as likely to end a row as any.
    let mut order = Vec::from_iter(&recording.rounds);
    let listed = suite.groups.iter().map(|group| group.cases.listed()).max().unwrap_or(0);
    let files = order.partition_point(|round| round.index < listed && depth != Depth::Input);
    order[..files].sort_by_key(|round| (round.steps, round.weight));
    let (mut rounds, mut width) = (order.iter(), 1);
    while rounds.len() > 0 && budgets.iter().any(|&left| left > 0) {
        interrupt::check()?;
        let (mut batch, mut weight): (Vec<Asked>, _) = (Vec::new(), 0);
        while let Some(round) = (batch.len() < width && weight < BATCH_WEIGHT).then(|| rounds.next()).flatten() {
            let mut parts = Vec::new();
            for part in &round.parts {
                let asked: Vec<_> = part
                    .asked
                    .iter()
                    .filter(|&&(it, reach)| budgets[it] > 0 && affected[reach])
                    .map(|&(it, _)| it)
                    .collect();
                if !asked.is_empty() {
                    parts.push((round.case(suite, part)?, asked));
                }
            }
            if !parts.is_empty() {
                weight += round.weight;
                batch.push((round, parts));
            }
        }
        let asked = |at: usize| {
            batch[at].1.iter().flat_map(|(case, asked)| asked.iter().map(move |&relation| (relation, case)))
        };
        let sets: Vec<Vec<Question>> = (0..batch.len())
            .map(|at| asked(at).map(|(it, case)| (&suite.relations[it].formula, &case[..])).collect())
            .collect();
        shortcut.steps = batch.iter().map(|(round, _)| round.steps).max().unwrap_or(0);
        let (mut settled, mut has_failed) = (0, false);
        judge(&sets, &suite.callees, &mut shortcut, |at, rulings, _| {
            let mut is_dear = false;
            for ((relation, _), ruling) in asked(at).zip(rulings) {
                let Some((cell, cost, crash)) = read(suite, &ruling.judgement).filter(|_| budgets[relation] > 0) else {
                    continue;
                };
                row.cells[relation] = row.cells[relation].max(cell);
                row.first_crash = row.first_crash.take().or(crash);
                (has_failed, is_dear) = (true, is_dear || cost >= CRASH_BUDGET / 4);
                match (depth, cell) {
                    (Depth::Input, _) => row.failures.push((relation, batch[at].0.index, cell)),
                    (Depth::FirstKill, Cell::Violated) => budgets.fill(0),
                    (_, Cell::Violated) => budgets[relation] = 0,
                    _ => budgets[relation] = budgets[relation].saturating_sub(cost),
                }
            }
            settled = at + 1;
            if is_dear { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        if let Some((next, _)) = batch.get(settled) {
            rounds = order[order.element_offset(next).expect("it is one of them")..].iter();
        }
        // Most relations that fail do so at once, and the rest of a wide batch would be wasted on them.
        width = if has_failed && depth != Depth::Input { width.div_ceil(2) } else { (2 * width).min(MOST_ROUNDS) };
    }
    Ok(Row { calls: shortcut.calls, ..row })
}
