//! Puts every relation to its cases.

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use morphcheck::runner::{self, Deliver, Schedule};
use morphcheck_formula::call::Halt;
use morphcheck_formula::formula::batch::{Question, judge, judge_set};
use morphcheck_formula::inputs::Case;
use morphcheck_formula::problem::Problem;
use morphcheck_subject::{Session, interrupt};
use morphcheck_value::Value;

use super::elusive::Ledger;
use super::sighting::{Origin, Sighting};
use super::tally::{CaseResult, Seen, Signals, Tally};
use super::{constant, coverage, history};
use crate::saved::Saved;
use crate::storage::shown;
use crate::{Share, Suite};

const LARGEST_CHUNK: u64 = 256;
/// A batch takes no more cases once its inputs hold this many values.
const BATCH_WEIGHT: usize = 1 << 16;

type Delivery = Result<Vec<CaseResult>, Halt>;

/// Runs a saved failure through every relation that it has the inputs for.
pub fn rerun(suite: &Suite, path: &Path, saved: &Saved, session: &mut Session, tally: &mut Tally) -> Result<(), Halt> {
    let history = saved.history(suite);
    // Earlier calls were found for one relation. If that has been renamed, it may be any.
    let own = saved.relation(suite);
    let is_meant = |&relation: &usize| history.is_empty() || own.map_or(suite.is_whole, |own| own == relation);
    let case = |relation| {
        saved
            .case(suite, relation)
            .filter(|case| suite.group_of(relation).cases.admits(case))
            .map(|case| (relation, case))
    };
    let cases: Vec<_> = (0..suite.relations.len()).filter(is_meant).filter_map(case).collect();
    if cases.is_empty() && suite.is_whole {
        tally.notes.push(format!("{} no longer fits this suite's inputs, and was not run", shown(path)));
    }
    if !cases.is_empty() && saved.has_lost_calls(suite) {
        tally.notes.push(format!("{} was run without its earlier calls to subjects that are gone", shown(path)));
    }
    history::restore(session, &history)?;
    let questions = cases.iter().map(|(relation, case)| (&suite.relations[*relation].formula, &case[..])).collect();
    for ((relation, case), ruling) in cases.iter().zip(judge_set(questions, &suite.callees, session)?) {
        match Seen::of(*relation, ruling, case, Origin::Saved(path.into())) {
            Seen::Failed(sighting) => tally.sight(Sighting { history: history.clone(), ..*sighting }),
            Seen::Error(problem, _) => {
                let message = format!("{}\nin the saved failure {}", problem.message.trim_end(), shown(path));
                return Err(Problem { message, ..*problem }.into());
            }
            _ => {}
        }
    }
    session.refresh()
}

/// Goes on from where the tally stands. The runner counts positions within the share, and `observe` sees each advance.
pub fn sweep(
    suite: &Suite,
    sessions: &mut [Session],
    deadline: Option<Instant>,
    tally: &mut Tally,
    mut observe: impl FnMut(&Tally) + Send,
) {
    let (share, first) = (tally.share, tally.counts.done);
    let total = share.count(suite.most_cases());
    let schedule = Schedule {
        indices: first..if tally.is_over() { first } else { total },
        largest_chunk: LARGEST_CHUNK,
        deadline,
    };
    let signals = tally.signals.clone();
    let work = |session: &mut Session, mut chunk: Range<u64>, deliver: &mut Deliver<Delivery>| {
        while !chunk.is_empty() {
            let began = chunk.start;
            match run_batch(suite, share, &signals, session, &mut chunk, deliver) {
                Ok(ControlFlow::Continue(())) if chunk.start > began => {}
                Ok(_) => return,
                Err(halt) => {
                    // It stands for the rest of the chunk: a gap would stop the run before the error's turn came.
                    _ = deliver((chunk.end - chunk.start).max(1), Err(halt));
                    return;
                }
            }
        }
    };
    runner::run(&schedule, sessions, work, |_, delivery| {
        let flow = match delivery {
            Ok(results) => results.into_iter().try_for_each(|result| tally.absorb(result)),
            Err(halt) => {
                tally.halt = Some(halt);
                ControlFlow::Break(())
            }
        };
        observe(tally);
        flow
    });
}

/// Judges some of the first cases of `chunk`, delivers them, and takes them off it.
fn run_batch(
    suite: &Suite,
    share: Share,
    signals: &Signals,
    session: &mut Session,
    chunk: &mut Range<u64>,
    deliver: &mut Deliver<Delivery>,
) -> Result<ControlFlow<()>, Halt> {
    interrupt::check()?;
    session.load()?;
    let live: Vec<Vec<usize>> = suite
        .groups
        .iter()
        .map(|group| group.relations.iter().copied().filter(|&it| !signals.retired[it].load(Relaxed)).collect())
        .collect();
    let (mut batch, mut weight): (Vec<Vec<(usize, Case)>>, _) = (Vec::new(), 0);
    for index in chunk.clone().map(|position| share.index(position)) {
        let running =
            suite.groups.iter().enumerate().filter(|&(at, group)| index < group.plan.count && !live[at].is_empty());
        match running.map(|(at, group)| Ok((at, group.case(index)?))).collect::<Result<Vec<_>, Halt>>() {
            Ok(cases) => batch.push(cases),
            // The cases before a bad file still count.
            Err(halt) if batch.is_empty() => return Err(halt),
            Err(_) => break,
        }
        weight += batch[batch.len() - 1].iter().flat_map(|(_, case)| case).map(Value::weight).sum::<usize>();
        if weight >= BATCH_WEIGHT {
            break;
        }
    }
    let asked = |position: usize| {
        batch[position].iter().flat_map(|(group, case)| live[*group].iter().map(move |&relation| (relation, case)))
    };
    let sets: Vec<Vec<Question>> = (0..batch.len())
        .map(|position| {
            asked(position).map(|(relation, case)| (&suite.relations[relation].formula, &case[..])).collect()
        })
        .collect();

    let (first, mut results) = (chunk.start, Vec::with_capacity(batch.len()));
    let judged = judge(&sets, &suite.callees, session, |position, rulings, memo| {
        let index = share.index(first + position as u64);
        let seen = asked(position)
            .zip(rulings)
            .map(|((relation, case), ruling)| (relation, Seen::of(relation, ruling, case, Origin::Index(index))));
        let result = CaseResult {
            seen: seen.collect(),
            calls: memo.call_count() as u64,
            outlines: batch[position]
                .iter()
                .map(|(group, case)| (*group, &suite.groups[*group].cases, case))
                .filter(|(_, cases, case)| !cases.is_shut_out(case))
                .map(|(group, cases, case)| {
                    (group, coverage::outlines(cases, case), Ledger::suits(cases).then(|| cases.row(case)).flatten())
                })
                .collect(),
            constants: constant::try_constants(suite, signals, index, &sets[position], memo),
        };
        // A slow failure may retire its relation, which the rest of the chunk should hear of first.
        let is_slow = result
            .seen
            .iter()
            .any(|(_, seen)| matches!(seen, Seen::Failed(sighting) if sighting.symptom.kind.is_slow()));
        results.push(result);
        if is_slow { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    chunk.start += results.len() as u64;
    let flow = if results.is_empty() { ControlFlow::Continue(()) } else { deliver(results.len() as u64, Ok(results)) };
    judged.map(|()| flow)
}
