//! Puts every relation to its saved failures and its own cases, and tallies what comes of that.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use morphcheck_formula::{Case, Halt, Problem, Ruling};
use morphcheck_suite::Suite;

use crate::batch::{self, Part, asked, own_cases};
use crate::clock::Deadline;
use crate::failure::{Origin, RawFailure};
use crate::investigator::{Investigator, restore};
use crate::option_table::OptionTable;
use crate::progress::SHORT_RUN;
use crate::store::files::shown;
use crate::store::saved::Saved;
use crate::tally::{CaseOutcome, CaseResult, Tally};
use crate::threads::{self, Digest, Pace};
use crate::worker::Worker;
use crate::{constant, coverage};

/// Runs a saved failure through every relation that it has the inputs for.
pub fn rerun(
    suite: &Suite,
    path: &Path,
    saved: &Saved,
    worker: &mut dyn Worker,
    tally: &mut Tally,
) -> Result<(), Halt> {
    let history = saved.history(suite);
    // Earlier calls were found for one relation. If that has been renamed, it may be any.
    let own = saved.relation(suite);
    let is_meant = |&relation: &usize| history.is_empty() || own.map_or(suite.is_whole, |own| own == relation);
    let part = |relation| {
        let case = saved.case(suite, relation).filter(|case| suite.group_of(relation).cases.admits(case))?;
        Some(Part { case, relations: vec![relation] })
    };
    let cases = Vec::from_iter((0..suite.relations.len()).filter(is_meant).filter_map(part));
    if cases.is_empty() && suite.is_whole {
        tally.notes.push(format!("{} no longer fits the inputs, and was not run", shown(path)));
    }
    if !cases.is_empty() && saved.has_lost_calls(suite) {
        tally.notes.push(format!("{} was run without its earlier calls to subjects that are gone", shown(path)));
    }
    restore(worker, &history)?;
    for ((relation, case), ruling) in asked(&cases).zip(batch::judge(suite, worker, &cases)?) {
        match CaseOutcome::of(relation, ruling, case, Origin::Saved(path.into())) {
            CaseOutcome::Failed(raw) if suite.relations[relation].tolerates(raw.symptom.kind) => {}
            CaseOutcome::Failed(raw) => tally.add_failure(RawFailure { history: history.clone(), ..*raw }),
            CaseOutcome::Error(problem, _) => {
                let message = format!("{}\nin the saved failure {}", problem.message.trim_end(), shown(path));
                return Err(Problem { message, ..*problem }.into());
            }
            _ => {}
        }
    }
    worker.refresh()
}

/// Goes on from where the tally stands. Positions count within its share, and `observe` sees each advance.
pub fn sweep(
    suite: &Suite,
    workers: &mut [impl Worker],
    deadline: Deadline,
    tally: &mut Tally,
    mut observe: impl FnMut(&Tally) + Send,
) {
    let (share, first, signals) = (tally.share, tally.counts.done, tally.signals.clone());
    let positions = first..if tally.is_over() { first } else { share.count(suite.most_cases()) };
    let source = |position| own_cases(suite, share.index(position), |it| !signals.stopped[it].load(Relaxed));
    let outline = |Part { case, relations }: &Part| {
        let (group, cases) = (suite.relations[relations[0]].group, &suite.group_of(relations[0]).cases);
        let row = || OptionTable::suits(cases).then(|| cases.row(case)).flatten();
        (!cases.is_filtered_out(case)).then(|| (group, coverage::outlines(cases, case), row()))
    };
    let start = |position, parts: &[Part]| CaseResult {
        index: share.index(position),
        outlines: parts.iter().filter_map(outline).collect(),
        constants: Vec::new(),
        seen: Vec::with_capacity(suite.relations.len()),
    };
    let add = |result: &mut CaseResult, relation: usize, case: &Case, ruling: Ruling| {
        let is_refuted = |callee: usize, fill: usize| signals.refuted[callee][fill].load(Relaxed);
        let question = (&suite.relations[relation].formula, &case[..]);
        constant::try_constants(suite, result.index, question, &ruling, is_refuted, &mut result.constants);
        result.seen.push((relation, CaseOutcome::of(relation, ruling, case, Origin::Index(result.index))));
    };
    let pace = Pace { deadline, is_paused: &|| signals.is_paused.load(Relaxed) };
    let ending = threads::run(suite, workers, positions, pace, source, Digest { start, add }, |results| {
        let flow = results.into_iter().try_for_each(|result| tally.absorb(result));
        observe(tally);
        flow
    });
    tally.halt = ending.err();
}

/// The same, but a run that is not over at once pauses for each new failure, to confirm and announce it.
pub fn announcing(
    investigator: &Investigator,
    workers: &mut [impl Worker],
    deadline: Deadline,
    tally: &mut Tally,
    mut observe: impl FnMut(&Tally) + Send,
) {
    let (short_run, mut known) = (Deadline::after(deadline.clock, Some(SHORT_RUN)), 0);
    loop {
        sweep(investigator.suite, workers, deadline, tally, |tally| {
            tally.signals.is_paused.fetch_or(tally.failures.len() > known && short_run.is_past(), Relaxed);
            observe(tally);
        });
        if !tally.signals.is_paused.swap(false, Relaxed)
            || tally.halt.is_some()
            || tally.is_over()
            || deadline.is_past()
        {
            return;
        }
        if let Err(halt) = investigator.confirm_new(&mut workers[0], &tally.failures, known) {
            return tally.halt = Some(halt);
        }
        known = tally.failures.len();
    }
}
