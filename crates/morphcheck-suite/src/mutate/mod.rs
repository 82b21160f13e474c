//! `mutate`: record the unmutated subject, put each mutant to every relation, and look into those that got through.

pub(crate) mod advice;
mod caches;
mod campaign;
mod changes;
pub(crate) mod code;
mod coverage;
mod habits;
mod lab;
mod recording;
mod score;
mod scratch;
mod small;
mod station;
mod tables;
mod targets;
mod triage;
mod trial;

use std::time::{Duration, Instant};

pub use coverage::cover;
use morphcheck::results::Verdict;
use morphcheck_formula::call::Halt;
use morphcheck_formula::formula::Judgement;
use morphcheck_formula::problem::{Blame, Problem};
pub use morphcheck_mutate::Operator;
use morphcheck_report::mutation::Listing;
use morphcheck_report::{Command, RelationReport, Status, SuiteReport};
pub use targets::Selection;

use crate::Suite;
use crate::check::halted;
use crate::progress::{Progress, Watcher};
use campaign::Campaign;
use habits::Habits;
use lab::Lab;
use recording::{Recording, Take};
pub(crate) use score::Score;
#[cfg(feature = "fuzzing")]
pub(crate) use score::Sheet;
use targets::Targets;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub selection: Selection,
    pub triages: bool,
    pub is_per_input: bool,
    /// None, or two lists of relations.
    pub compared: Vec<String>,
    pub fail_under: Option<f64>,
}

/// A name need be in only one of several suites, but one that is in none would pass any `--fail-under`.
pub fn check_names(suites: &[Suite], selection: &Selection) -> Result<(), Problem> {
    if selection.is_strict || (selection.files.is_empty() && selection.functions.is_empty()) {
        return Ok(());
    }
    // A suite whose sources can't be read says so in its turn.
    let all = suites.iter().map(|suite| Targets::find(suite, &Selection::default())).collect::<Result<Vec<_>, _>>();
    all.map_or(Ok(()), |all| selection.check_names(&all))
}

pub fn list(suite: &Suite, selection: &Selection) -> Result<Listing, Halt> {
    let targets = Targets::find(suite, selection)?;
    let mutants = (0..targets.mutants.len()).map(|mutant| targets.change(mutant)).collect();
    Ok(Listing { name: suite.file.name.clone(), mutants, notes: targets.notes })
}

/// `budget` is this suite's share of the time.
pub fn mutate(suite: &Suite, request: &Request, budget: Option<Duration>, watch: Watcher) -> SuiteReport {
    let began = Instant::now();
    watch(Progress::Starting);
    let deadline = budget.or(suite.options.budget).map(|budget| began + budget);
    let targets = Targets::find(suite, &request.selection);
    let report =
        targets.as_ref().map_err(Halt::clone).and_then(|targets| run(suite, request, targets, deadline, watch));
    let report = report.unwrap_or_else(|halt| halted(suite, &halt));
    let sources = targets.map(|it| it.sources()).unwrap_or_default();
    let seconds = report.seconds + began.elapsed().as_secs_f64();
    crate::merge::stamped(suite, SuiteReport { command: Command::Mutate, seconds, sources, ..report })
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Records the unmutated subject, without the caches that earlier runs of it have filled.
fn record<'a>(
    suite: &'a Suite,
    targets: &'a Targets,
    relations: &[usize],
    is_probed: bool,
    deadline: Option<Instant>,
) -> Result<(Lab<'a>, Recording), Halt> {
    let mut lab = Lab::open(suite, targets, is_probed)?;
    let mut recording;
    (recording, lab.habits) = record_in(&lab, relations, deadline)?;
    if !has_failed(&recording) && !recording.is_cut_short {
        lab.confinement.hidden = caches::find(&mut lab, relations, &recording)?;
    }
    if !lab.confinement.hidden.is_empty() {
        (recording, lab.habits) = record_in(&lab, relations, deadline)?;
    }
    Ok((lab, recording))
}

/// It ends at the first failure, or at the deadline.
fn record_in(lab: &Lab, relations: &[usize], deadline: Option<Instant>) -> Result<(Recording, Habits), Halt> {
    let (suite, mut session) = (lab.suite, lab.session(true)?);
    let mut take = Take::begin(suite, relations.into(), &mut session)?;
    for index in 0..relations.iter().map(|&it| suite.group_of(it).plan.count).max().unwrap_or(0) {
        if is_past(deadline) {
            take.recording.is_cut_short = true;
            break;
        }
        take.add_own(index..index + 1)?;
        if take.relations.len() < relations.len() {
            break;
        }
    }
    let recording = take.recording;
    let mut habits = Habits::of(lab, &session);
    if lab.has_probe.contains(&true) && !has_failed(&recording) && !recording.is_cut_short {
        habits.keeps_state = habits::keeps_state(suite, &recording, &mut session)?;
    }
    Ok((recording, habits))
}

fn has_failed(recording: &Recording) -> bool {
    recording.outcomes.iter().any(|outcome| outcome.failure.is_some())
}

fn run(
    suite: &Suite,
    request: &Request,
    targets: &Targets,
    deadline: Option<Instant>,
    watch: Watcher,
) -> Result<SuiteReport, Halt> {
    let mut report = SuiteReport {
        name: suite.file.name.clone(),
        seed: suite.seed(),
        notes: targets.notes.clone(),
        ..SuiteReport::default()
    };
    let (known, relations): (Vec<_>, Vec<_>) =
        (0..suite.relations.len()).partition(|&it| suite.relations[it].expect.is_some());
    let names = |relations: &[usize]| Vec::from_iter(relations.iter().map(|&it| suite.relations[it].name.as_str()));
    let compared = request.compared.iter().map(|list| Ok((list.clone(), tables::named_set(list, &names(&relations))?)));
    let compared = compared.collect::<Result<Vec<_>, Halt>>()?;
    if !known.is_empty() {
        report.notes.push(format!("left out, since they are expected to fail: {}", names(&known).join(", ")));
    }
    if suite.expect.is_some() && !request.selection.is_strict {
        return Ok(SuiteReport { stopped: Some("left out, since this suite is expected to fail".into()), ..report });
    }
    if targets.mutants.is_empty() {
        // The cause may be a syntax error, which the subject's own compiler can name.
        if targets.files.iter().any(|file| !file.outline.unread.is_empty()) {
            Lab::open(suite, targets, false)?.session(false)?.load()?;
        }
        // A change that touches none of the subject's code is nothing to fail a build for.
        let is_narrowed = request.selection.since.is_some() || !request.selection.is_strict;
        let status = if is_narrowed { Status::Passed } else { Status::Inconclusive };
        return Ok(SuiteReport {
            status,
            stopped: Some("there is nothing to mutate in the chosen code".into()),
            ..report
        });
    }

    // Probes are not for every program: one may read its own source, or hand its functions to a compiler.
    let (lab, baseline) = match record(suite, targets, &relations, true, deadline) {
        Ok((lab, recording)) if !has_failed(&recording) => (lab, recording),
        Err(Halt::Interrupted) => return Err(Halt::Interrupted),
        Err(Halt::Broken(problem)) if problem.blame == Blame::System => return Err(problem.into()),
        _ => {
            let (mut lab, recording) = record(suite, targets, &relations, false, deadline)?;
            let note = "the subject fails with probes in it, so there is no coverage, every case runs, and only the clock ends a loop";
            lab.notes.extend((!has_failed(&recording)).then(|| note.into()));
            (lab, recording)
        }
    };
    report.notes.extend(lab.notes.iter().cloned());
    report.relations = relations.iter().map(|&it| relation_report(suite, &baseline, it)).collect::<Result<_, _>>()?;
    report.cases = baseline.rounds.len() as u64;
    report.exhaustive = report.relations.iter().all(|relation| relation.exhaustive);
    let failing = report.relations.iter().find(|it| it.verdict == Verdict::Failed);
    report.notes.extend(failing.and(lab.confinement.hindrance()).map(String::from));
    let refusal = match failing {
        Some(it) => Some(format!(
            "the unmutated subject already fails `{}`: {}; `morphcheck check` shows more",
            it.name,
            it.reason.as_deref().unwrap_or("")
        )),
        None if baseline.is_cut_short => Some("the budget ran out before the first mutant".into()),
        None => report
            .relations
            .iter()
            .all(|it| it.checked == 0)
            .then(|| "no relation checked any case on the unmutated subject".into()),
    };
    if refusal.is_some() {
        return Ok(SuiteReport { status: Status::Inconclusive, stopped: refusal, ..report });
    }
    report.coverage = coverage::coverage(&lab, &baseline.covered());
    Campaign { lab: &lab, baseline: &baseline, relations: &relations, request, deadline, watch }.run(compared, report)
}

/// What the unmutated subject made of a relation. An error in its formula is the suite's.
fn relation_report(suite: &Suite, baseline: &Recording, relation: usize) -> Result<RelationReport, Halt> {
    let (outcome, own) = (&baseline.outcomes[relation], &suite.relations[relation]);
    let (verdict, reason) = match &outcome.failure {
        Some((_, Judgement::Error(problem))) => return Err(Halt::Broken(*problem.clone())),
        Some((index, Judgement::Faulted(callee, fault))) => {
            (Verdict::Failed, Some(format!("on case {index}, {} {}", suite.callees[*callee].name, fault.message)))
        }
        Some((index, _)) => (Verdict::Failed, Some(format!("case {index} violates it"))),
        None if has_failed(baseline) => {
            (Verdict::Inconclusive, Some("the run ended at another relation's failure".into()))
        }
        None if baseline.is_cut_short => (Verdict::Inconclusive, Some("the budget ran out".into())),
        None if outcome.checked == 0 => (Verdict::Vacuous, Some("checked nothing".into())),
        None => (Verdict::Held, None),
    };
    let failed = u64::from(verdict == Verdict::Failed);
    Ok(RelationReport {
        exhaustive: suite.group_of(relation).plan.exhaustive && !has_failed(baseline) && !baseline.is_cut_short,
        checked: outcome.checked + failed,
        failed,
        skipped: outcome.skipped,
        ..RelationReport::new(&own.name, &own.text, verdict, reason)
    })
}
