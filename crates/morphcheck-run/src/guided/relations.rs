//! A guided search over a suite's own inputs, judged by its relations.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use morphcheck::random::Stream;
use morphcheck::results::FailureKind;
use morphcheck::runner;
use morphcheck::space::Limit;
use morphcheck_formula::{Case, Halt, Ruling, Trace};
use morphcheck_subject::{Making, Session};
use morphcheck_suite::{Group, Options, Suite};

use super::corpus::{Corpus, corpus_key};
use super::search::{Effort, Search};
use super::tracing::Tracing;
use crate::batch::{self, Part, run_batch};
use crate::clock::Deadline;
use crate::counts::Guided;
use crate::failure::{Origin, Symptom};
use crate::store::identity::flags;
use crate::tally::{CaseOutcome, Tally};
use crate::worker::Worker;

/// With neither a number of cases nor a budget.
const USUAL: Effort = Effort { most: 50_000, patience: 2000 };
/// A search ends after so many cases have run into a limit.
const MOST_SLOW_FAILURES: usize = 3;

fn is_cut(ruling: &Ruling) -> bool {
    ruling.exchanges.iter().any(|it| it.reply.trace.as_ref().is_some_and(|it| it.is_cut))
}

/// Puts relations of one group to the search's cases. `settle` gets each case with its number and a ruling for each
/// relation, and may end the search.
pub fn search_group(
    suite: &Suite,
    relations: &[usize],
    search: &mut Search,
    worker: &mut dyn Worker,
    deadline: Deadline,
    mut settle: impl FnMut(&mut dyn Worker, u64, &Case, Vec<Ruling>) -> Result<ControlFlow<()>, Halt>,
) -> Result<(), Halt> {
    let (mut number, mut slow) = (0, 0);
    worker.refresh()?;
    loop {
        let batch = search.batch()?;
        let mut positions = 0..batch.len() as u64;
        if batch.is_empty() {
            return Ok(());
        }
        while !positions.is_empty() {
            let (source, mut judged) = (
                |at: u64| Ok(vec![Part { case: batch[at as usize].case.clone(), relations: relations.into() }]),
                Vec::new(),
            );
            run_batch(suite, &mut Tracing(worker), &mut positions, usize::MAX, source, |it| {
                let traces: Vec<Arc<Trace>> =
                    it.memo.exchanges().iter().filter_map(|it| it.reply.trace.clone()).collect();
                let is_slow = it.rulings.iter().filter_map(Symptom::of).any(|it| it.kind.is_slow());
                judged.push((&batch[it.position as usize], traces, it.rulings, is_slow));
                if is_slow { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            for (candidate, traces, rulings, is_slow) in judged {
                search.observe(candidate, traces);
                if is_slow || (rulings.iter().any(is_cut) && !candidate.is_unedited) {
                    search.avoid(&candidate.case);
                }
                (number, slow) = (number + 1, slow + usize::from(is_slow));
                if settle(worker, number - 1, &candidate.case, rulings)?.is_break()
                    || slow == MOST_SLOW_FAILURES
                    || deadline.is_past()
                {
                    search.done = number;
                    return Ok(());
                }
            }
        }
    }
}

/// What one group's search has come to.
#[derive(Default)]
struct Searched {
    outcomes: Vec<(usize, CaseOutcome)>,
    guided: Guided,
    note: Option<String>,
}

/// A call that was broken off has no answer yet, and a crash or a hang may be the instrumented code's alone.
fn needs_plain_calls(ruling: &Ruling) -> bool {
    is_cut(ruling)
        || Symptom::of(ruling).is_some_and(|it| !matches!(it.kind, FailureKind::Violation | FailureKind::Flaky))
}

fn guide_group(
    suite: &Suite,
    group: usize,
    session: &mut Session,
    deadline: Deadline,
    folder: &Path,
) -> Result<Searched, Halt> {
    let (cases, share) = (&suite.groups[group].cases, suite.options.share());
    let mut relations = suite.groups[group].relations.clone();
    relations.retain(|&it| !suite.relations[it].formula.watches_memory && !suite.relations[it].formula.is_driven);
    let callees = relations.iter().flat_map(|&it| &suite.relations[it].formula.callees);
    if !callees.map(|&it| session.can_trace(it)).collect::<Result<Vec<_>, _>>()?.contains(&true) {
        let names = Vec::from_iter(suite.groups[group].relations.iter().map(|&it| suite.relations[it].name.as_str()));
        let note =
            format!("{}: no guided search, which takes plain calls of Python, C or C++ source", names.join(", "));
        return Ok(Searched { note: suite.options.guided.map(|_| note), ..Searched::default() });
    }
    let effort = match (suite.options.cases, deadline.at) {
        (Some(Limit::AtMost(count)), _) => Effort::exactly(share.count(count)),
        (_, Some(_)) if suite.options.guided.is_some() => Effort::exactly(u64::MAX),
        _ => USUAL,
    };
    let name =
        format!("{} {:?} {}", suite.file.name, Vec::from_iter(cases.members().map(|it| &it.1.name)), share.number);
    let defining = (0..suite.subjects.len()).filter_map(|it| session.subjects().python_file(it).map(Into::into));
    let files = suite.subjects.iter().flat_map(|it| it.files(&suite.file.folder)).chain(defining);
    let key = corpus_key(files, &format!("{} {}", suite.file.text, flags(suite)));
    let corpus = Corpus::open(folder, &name, (effort.most < u64::MAX).then_some(key));
    let (starts, stream) = (corpus.cases(cases), Stream::new(suite.seed()).named(&format!("guided {}", share.number)));
    let mut searched =
        Searched { guided: Guided { reused: starts.len() as u64, ..Guided::default() }, ..Searched::default() };
    let mut search = Search::new(cases, stream, effort, starts);
    let mut seen = Vec::new();
    let ending = search_group(suite, &relations, &mut search, session, deadline, |worker, number, case, rulings| {
        let mut flow = ControlFlow::Continue(());
        for (&relation, mut ruling) in relations.iter().zip(rulings) {
            if seen.contains(&(relation, Symptom::of(&ruling))) && Symptom::of(&ruling).is_some() {
                continue;
            }
            if is_cut(&ruling) {
                worker.refresh()?;
            }
            if needs_plain_calls(&ruling) {
                ruling = batch::judge(suite, worker, &Part::one(case.clone(), relation)?)?.remove(0);
            }
            let key = (relation, Symptom::of(&ruling));
            let outcome = CaseOutcome::of(relation, ruling, case, Origin::Guided(number));
            let ends = match &outcome {
                CaseOutcome::Failed(raw) => {
                    raw.symptom.kind.is_slow()
                        || (suite.options.fail_fast && !suite.expects(relation, raw.symptom.kind))
                }
                CaseOutcome::Error(..) => true,
                CaseOutcome::Undecided(..) => false,
                _ => continue,
            };
            if ends || !seen.contains(&key) {
                seen.push(key);
                searched.outcomes.push((relation, outcome));
            }
            flow = if ends { ControlFlow::Break(()) } else { flow };
        }
        Ok(flow)
    });
    // What was found before an interruption is still reported.
    if let Err(broken @ Halt::Broken(_)) = ending.and_then(|()| session.refresh()) {
        return Err(broken);
    }
    let kept = search.corpus();
    (searched.guided.cases, searched.guided.kept) = (search.done, kept.len() as u64);
    Ok(Searched { note: corpus.keep(cases, &kept), ..searched })
}

/// A budget asks for the best use of its time, and C and C++ are traced quickly enough for a short search to be that.
pub fn is_wanted(suite: &Suite) -> bool {
    let Options { guided, budget, cases, .. } = &suite.options;
    let mut subjects = suite.subjects.iter().zip(&suite.callees).filter(|it| !it.1.is_helper);
    guided.unwrap_or_else(|| {
        budget.is_some()
            && cases.is_none()
            && subjects.all(|it| it.0.making() == Making::Compiled)
            && !suite.subjects.is_empty()
    })
}

/// Searches each group that doesn't get all of its cases anyway, and tallies what fails. `folder` holds the corpus.
pub fn guide(
    suite: &Suite,
    sessions: &mut [Session],
    deadline: Deadline,
    folder: &Path,
    tally: &mut Tally,
) -> Result<(), Halt> {
    let is_searched = |group: &Group| !group.plan.exhaustive && suite.relations[group.relations[0]].may_fail.is_none();
    let groups = Vec::from_iter((0..suite.groups.len()).filter(|&it| is_searched(&suite.groups[it])));
    // A search runs on one worker, so that its course doesn't depend on their number.
    let time = deadline.at.map(|_| deadline.left() / groups.len().div_ceil(sessions.len()).max(1) as u32);
    let all = runner::map(sessions, &groups, |session, &group| {
        guide_group(suite, group, session, Deadline::after(deadline.clock, time), folder)
    });
    let mut total = Guided::default();
    for searched in all {
        let Searched { outcomes, guided, note } = searched?;
        total.join(guided);
        tally.notes.extend(note);
        outcomes.into_iter().for_each(|(relation, outcome)| tally.add_further(relation, outcome));
    }
    tally.counts.guided = total;
    Ok(())
}
