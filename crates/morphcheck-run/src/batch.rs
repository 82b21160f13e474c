//! The batch loop. A source gives cases by position, their calls travel together, and each position is settled in order.

use std::ops::{ControlFlow, Range};

use morphcheck_formula::formula::batch;
use morphcheck_formula::{Caller, Case, Halt, Memo, Question, Ruling};
use morphcheck_subject::interrupt;
use morphcheck_suite::Suite;
use morphcheck_value::Value;

/// A batch takes no more cases once its inputs hold this many values.
const BATCH_WEIGHT: usize = 1 << 16;

/// A case, and the relations to put to it.
#[derive(Clone)]
pub struct Part {
    pub case: Case,
    pub relations: Vec<usize>,
}

/// What a source has at one position. These parts share their calls.
pub type Parts = Result<Vec<Part>, Halt>;

impl Part {
    pub fn one(case: Case, relation: usize) -> Parts {
        Ok(vec![Self { case, relations: vec![relation] }])
    }
}

/// The source of a suite's own cases: those at `index`, for the relations that are wanted.
pub fn own_cases(suite: &Suite, index: u64, is_wanted: impl Fn(usize) -> bool) -> Parts {
    let mut parts = Vec::new();
    for group in suite.groups.iter().filter(|group| index < group.plan.count) {
        let relations = Vec::from_iter(group.relations.iter().copied().filter(|&it| is_wanted(it)));
        if !relations.is_empty() {
            parts.push(Part { case: group.case(index)?, relations });
        }
    }
    Ok(parts)
}

pub struct Judged<'a> {
    pub position: u64,
    pub parts: &'a [Part],
    /// One for each relation of each part.
    pub rulings: Vec<Ruling>,
    pub memo: &'a Memo,
}

/// Each relation with its case, in the order of the rulings.
pub fn asked(parts: &[Part]) -> impl Iterator<Item = (usize, &Case)> {
    parts.iter().flat_map(|part| part.relations.iter().map(|&relation| (relation, &part.case)))
}

pub fn questions<'a>(suite: &'a Suite, parts: &'a [Part]) -> Vec<Question<'a>> {
    asked(parts).map(|(relation, case)| (&suite.relations[relation].formula, &case[..])).collect()
}

/// A batch of one position.
pub fn judge(suite: &Suite, caller: &mut dyn Caller, parts: &[Part]) -> Result<Vec<Ruling>, Halt> {
    interrupt::check()?;
    batch::judge_set(questions(suite, parts), &suite.callees, caller)
}

/// The parts of up to `width` of the first positions that have any, and of those between them.
pub(crate) fn gather(
    positions: Range<u64>,
    width: usize,
    mut source: impl FnMut(u64) -> Parts,
) -> Result<Vec<Vec<Part>>, Halt> {
    interrupt::check()?;
    let (mut all, mut weight, mut taken) = (Vec::new(), 0, 0);
    for position in positions {
        let parts = match source(position) {
            Ok(parts) => parts,
            Err(halt) if all.is_empty() => return Err(halt),
            // The cases before a bad file still count.
            Err(_) => break,
        };
        weight += parts.iter().flat_map(|part| &part.case).map(Value::weight).sum::<usize>();
        taken += usize::from(!parts.is_empty());
        all.push(parts);
        if weight >= BATCH_WEIGHT || taken >= width {
            break;
        }
    }
    Ok(all)
}

/// Takes the positions that were settled off the range.
pub(crate) fn judge_all(
    suite: &Suite,
    caller: &mut dyn Caller,
    positions: &mut Range<u64>,
    all: &[Vec<Part>],
    mut settle: impl FnMut(Judged) -> ControlFlow<()>,
) -> Result<(), Halt> {
    let sets = Vec::from_iter(all.iter().map(|parts| questions(suite, parts)));
    batch::judge(&sets, &suite.callees, caller, |at, rulings, memo| {
        positions.start += 1;
        settle(Judged { position: positions.start - 1, parts: &all[at], rulings, memo })
    })
}

/// Judges up to `width` of the first positions that have parts, and takes those that were settled off the range.
pub fn run_batch(
    suite: &Suite,
    caller: &mut dyn Caller,
    positions: &mut Range<u64>,
    width: usize,
    source: impl FnMut(u64) -> Parts,
    settle: impl FnMut(Judged) -> ControlFlow<()>,
) -> Result<(), Halt> {
    let all = gather(positions.clone(), width, source)?;
    judge_all(suite, caller, positions, &all, settle)
}
