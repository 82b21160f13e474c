//! Puts every relation to its saved failures and its own cases, and tallies what comes of that.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use morphcheck_formula::{Halt, Problem};
use morphcheck_suite::Suite;

use crate::batch::{self, Judged, Part, asked, own_cases};
use crate::clock::Deadline;
use crate::failure::{Origin, RawFailure};
use crate::investigator::restore;
use crate::option_table::OptionTable;
use crate::store::files::shown;
use crate::store::saved::Saved;
use crate::tally::{CaseOutcome, CaseResult, Tally};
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
        tally.notes.push(format!("{} no longer fits this suite's inputs, and was not run", shown(path)));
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
    let digest = |judged: Judged| {
        let index = share.index(judged.position);
        let outcome =
            |((relation, case), ruling)| (relation, CaseOutcome::of(relation, ruling, case, Origin::Index(index)));
        let is_refuted = |callee: usize, fill: usize| signals.refuted[callee][fill].load(Relaxed);
        CaseResult {
            calls: judged.memo.call_count() as u64,
            outlines: judged.parts.iter().filter_map(outline).collect(),
            constants: constant::try_constants(suite, index, &judged, is_refuted),
            seen: asked(judged.parts).zip(judged.rulings).map(outcome).collect(),
        }
    };
    let ending = batch::run(suite, workers, positions, deadline, source, digest, |results| {
        let flow = results.into_iter().try_for_each(|result| tally.absorb(result));
        observe(tally);
        flow
    });
    tally.halt = ending.err();
}
