//! One mutant against every relation: its row of the matrix.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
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
    /// Until any relation is violated, or meets a crash. Where answers depend on earlier calls, another order than the
    /// matrix's could kill other mutants.
    FirstKill {
        may_reorder: bool,
    },
    /// Until any relation is violated.
    FirstViolation,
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
    /// It has given the original's very answer to each recorded call that triage would compare.
    pub is_unchanged: bool,
}

/// Answers from the recording what the mutant can't have changed, and asks the mutant nothing twice.
struct Shortcut<'a, 'b, 'c> {
    recording: &'a Recording,
    affected: &'a [bool],
    mutated: &'a mut Mutated<'b, 'c>,
    /// The most that the original took on a case of this block.
    steps: u64,
    answered: HashMap<usize, Reply>,
    /// The positions of those with a call that the mutant has answered otherwise.
    changed_rounds: HashSet<usize>,
    calls: u64,
}

impl Caller for Shortcut<'_, '_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let known = &self.recording.known;
        let found: Vec<_> =
            calls.iter().map(|call| self.recording.find(call).filter(|&at| !known[at].is_flaky)).collect();
        let ready = |at: usize| match self.affected[known[at].reach] {
            true => self.answered.get(&at).filter(|_| !known[at].call.inspected),
            false => Some(&known[at].reply),
        };
        let mut replies: Vec<_> = found.iter().map(|at| ready((*at)?).cloned()).collect();
        let open: Vec<_> = (0..calls.len()).filter(|&at| replies[at].is_none()).collect();
        if !open.is_empty() {
            self.mutated.allow(self.recording, self.steps);
            let asked = Vec::from_iter(open.iter().map(|&at| calls[at].clone()));
            for (&at, reply) in open.iter().zip(self.mutated.call(&asked)?) {
                if let Some(found) = found[at] {
                    if !known[found].is_answered_by(&reply) {
                        self.changed_rounds.insert(known[found].round);
                    }
                    self.answered.insert(found, reply.clone());
                }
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

/// Rounds whose calls may travel together. They share a limit of steps, which is thus the same at every depth.
struct Block {
    /// Positions in the recording.
    rounds: Vec<usize>,
    steps: u64,
}

/// All the rounds in the order that they are tried, in blocks that double in size.
fn blocks(suite: &Suite, recording: &Recording, depth: Depth) -> Vec<Block> {
    let rounds = &recording.rounds;
    // Generated cases come small first. Files come by name, and the cheapest is as likely to end a row as any.
    let mut order = Vec::from_iter(0..rounds.len());
    let listed = suite.groups.iter().map(|group| group.cases.listed()).max().unwrap_or(0);
    let files = rounds.partition_point(|round| round.index < listed && depth != Depth::Input);
    order[..files].sort_by_key(|&at| (rounds[at].steps, rounds[at].weight));
    let (mut left, mut blocks) = (&order[..], Vec::new());
    while !left.is_empty() {
        let size = (order.len() - left.len() + 1).min(MOST_ROUNDS).min(left.len());
        let steps = left[..size].iter().map(|&at| rounds[at].steps).max().unwrap_or(0);
        blocks.push(Block { rounds: left[..size].into(), steps });
        left = &left[size..];
    }
    blocks
}

/// A row that is being filled.
struct Filling<'a, 'b, 'c> {
    suite: &'a Suite,
    shortcut: Shortcut<'a, 'b, 'c>,
    depth: Depth,
    /// By relation: what its crashes may still cost, or 0 if it is done.
    budgets: Vec<u32>,
    /// How many rounds the next batch takes.
    width: usize,
    row: Row,
}

impl Filling<'_, '_, '_> {
    /// Puts each round to the relations that `pick` keeps of those that it could change, and that aren't done.
    fn sweep(&mut self, block: &Block, pick: impl Fn(&mut Vec<usize>)) -> Result<(), Halt> {
        let Self { suite, shortcut, depth, budgets, width, row } = self;
        let (suite, depth, recording, affected) = (*suite, *depth, shortcut.recording, shortcut.affected);
        let round = |position: u64| &recording.rounds[block.rounds[position as usize]];
        let mut positions = 0..block.rounds.len() as u64;
        shortcut.steps = block.steps;
        while !positions.is_empty() && budgets.iter().any(|&left| left > 0) {
            let (budgets_before, mut has_failed) = (budgets.clone(), false);
            let source = |position: u64| {
                let all = round(position).parts.iter().flat_map(|part| &part.asked);
                let open = all.filter(|&&(it, reach)| affected[reach] && budgets_before[it] > 0);
                let (mut wanted, mut parts) = (Vec::from_iter(open.map(|&(it, _)| it)), Vec::new());
                pick(&mut wanted);
                for part in &round(position).parts {
                    let own = wanted.iter().copied().filter(|&it| suite.relations[it].group == part.group);
                    let relations = Vec::from_iter(own);
                    if !relations.is_empty() {
                        parts.push(Part { case: round(position).case(suite, part)?, relations });
                    }
                }
                Ok(parts)
            };
            run_batch(suite, shortcut, &mut positions, *width, source, |judged| {
                let mut is_slow = false;
                for ((relation, _), ruling) in asked(judged.parts).zip(judged.rulings) {
                    let Some((cell, cost, crash)) = read(suite, &ruling.judgement).filter(|_| budgets[relation] > 0)
                    else {
                        continue;
                    };
                    row.cells[relation] = row.cells[relation].max(cell);
                    row.first_crash = row.first_crash.take().or(crash);
                    (has_failed, is_slow) = (true, is_slow || cost >= CRASH_BUDGET / 4);
                    match (depth, cell) {
                        (Depth::Input, _) => row.failures.push((relation, round(judged.position).index, cell)),
                        (Depth::FirstKill { .. }, _) | (Depth::FirstViolation, Cell::Violated) => budgets.fill(0),
                        (_, Cell::Violated) => budgets[relation] = 0,
                        _ => budgets[relation] = budgets[relation].saturating_sub(cost),
                    }
                }
                let is_done = budgets.iter().all(|&left| left == 0);
                if is_slow || is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            // Most relations that fail do so at once, and the rest of a wide batch would be wasted on them.
            let narrows = has_failed && depth != Depth::Input;
            *width = if narrows { width.div_ceil(2) } else { (2 * *width).min(MOST_ROUNDS) };
        }
        Ok(())
    }

    /// A relation can only kill where the mutant changes an answer. So each case goes to its plainest relation, and at
    /// once to the others, a few at a time, only if that has shown a change. All that is left over comes last.
    fn sweep_likeliest_first(&mut self, blocks: &[Block], relations: &[usize]) -> Result<(), Halt> {
        let mut ranks = vec![0; self.suite.relations.len()];
        for (rank, relation) in self.shortcut.recording.plainest_first(relations).into_iter().enumerate() {
            ranks[relation] = rank;
        }
        let ranked = |wanted: Range<usize>| {
            let ranks = &ranks;
            move |open: &mut Vec<usize>| {
                open.sort_by_key(|&it| ranks[it]);
                open.truncate(wanted.end);
                open.drain(..wanted.start.min(open.len()));
            }
        };
        let mut left_over = Vec::new();
        for block in blocks {
            self.sweep(block, ranked(0..1))?;
            let (rounds, others) = block.rounds.iter().partition(|it| self.shortcut.changed_rounds.contains(it));
            left_over.push(Block { rounds: others, ..*block });
            let (changed, mut start) = (Block { rounds, ..*block }, 1);
            while start < relations.len() {
                self.sweep(&changed, ranked(start..2 * start))?;
                start *= 2;
            }
        }
        left_over.iter().try_for_each(|block| self.sweep(block, ranked(1..usize::MAX)))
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
    let budgets = (0..suite.relations.len()).map(|it| if relations.contains(&it) { CRASH_BUDGET } else { 0 }).collect();
    let (answered, changed_rounds) = Default::default();
    let shortcut = Shortcut { recording, affected, mutated, steps: 0, answered, changed_rounds, calls: 0 };
    let mut filling = Filling { suite, shortcut, depth, budgets, width: 1, row: Row::quiet(suite) };
    let blocks = blocks(suite, recording, depth);
    if let Depth::FirstKill { may_reorder: true } = depth {
        filling.sweep_likeliest_first(&blocks, relations)?;
    } else {
        blocks.iter().try_for_each(|block| filling.sweep(block, |_| ()))?;
    }
    let Filling { shortcut, row, .. } = filling;
    let is_unchanged = shortcut.changed_rounds.is_empty()
        && recording.telling(affected).all(|(at, _)| shortcut.answered.contains_key(&at));
    Ok(Row { calls: shortcut.calls, is_unchanged, ..row })
}
