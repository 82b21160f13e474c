//! The run of the unmutated subject, and whether it leaves anything to measure mutants against.

use morphcheck::results::Verdict;
use morphcheck_formula::{Blame, Halt, Judgement};
use morphcheck_report::{RelationReport, Status, SuiteReport};
use morphcheck_run::describe::empty_report;
use morphcheck_run::{Deadline, Progress, Watcher};
use morphcheck_suite::Suite;

use crate::build::MutantBuild;
use crate::campaign::{Campaign, Request};
use crate::recording::{Recorder, Recording};
use crate::sharing::{Found, SharedRecording, Visit};
use crate::side_effects::{self, SideEffects};
use crate::tape::Tape;
use crate::targets::Targets;
use crate::{arrival, caches, coverage, tables};

/// Records the unmutated subject, without the caches that earlier runs of it have filled.
fn record<'a>(
    suite: &'a Suite,
    targets: &'a Targets,
    relations: &[usize],
    is_probed: bool,
    deadline: Deadline,
    watch: Watcher,
) -> Result<(MutantBuild<'a>, Recording, Option<Visit>), Halt> {
    let mut build = MutantBuild::open(suite, targets, is_probed)?;
    let (mut recording, mut visit);
    (recording, build.side_effects, visit) = record_in(&build, relations, deadline, watch)?;
    if !has_failed(&recording) && !recording.is_cut_short {
        build.confinement.hidden = caches::find(&mut build, relations, &recording)?;
    }
    if !build.confinement.hidden.is_empty() {
        (recording, build.side_effects, visit) = record_in(&build, relations, deadline, watch)?;
    }
    Ok((build, recording, visit))
}

/// It ends at the first failure, or at the deadline.
fn add_cases(suite: &Suite, recorder: &mut Recorder, deadline: Deadline) -> Result<(), Halt> {
    let relations = recorder.relations.clone();
    for index in 0..relations.iter().map(|&it| suite.group_of(it).plan.count).max().unwrap_or(0) {
        if deadline.is_past() {
            recorder.recording.is_cut_short = true;
            break;
        }
        recorder.add_own(index..index + 1)?;
        if recorder.relations.len() < relations.len() {
            break;
        }
    }
    Ok(())
}

/// The recording that another shard's tape gives, if the subject bears it out.
fn play(
    suite: &Suite,
    mut recorder: Recorder,
    keeps_state: bool,
    deadline: Deadline,
) -> Result<Option<Recording>, Halt> {
    let is_sound = match add_cases(suite, &mut recorder, deadline) {
        Err(Halt::Broken(_)) => false,
        played => played.map(|()| !has_failed(&recorder.recording))? && recorder.confirms_tape(keeps_state)?,
    };
    Ok(is_sound.then_some(recorder.recording))
}

fn record_in(
    build: &MutantBuild,
    relations: &[usize],
    deadline: Deadline,
    watch: Watcher,
) -> Result<(Recording, SideEffects, Option<Visit>), Halt> {
    let (suite, mut session) = (build.suite, build.session(true)?);
    session.load()?;
    let shared = SharedRecording::open(build);
    let draft = match shared.as_ref().map_or(Ok(Found::Nothing(None)), |it| it.find(deadline, watch))? {
        Found::Nothing(draft) => draft,
        Found::Tape(tape, side_effects, footprint) => {
            let mut recorder = Recorder::begin(suite, relations.into(), &mut session)?;
            recorder.tape = Tape::Playing(tape);
            if let Some(recording) = play(suite, recorder, side_effects.keeps_state, deadline)? {
                watch(Progress::Notice("the recording of the unmutated subject is another shard's"));
                let own = SideEffects::of(&session, build.targets, build.home.as_ref());
                return Ok((recording, side_effects.joined(own), shared.map(|it| it.leave(footprint))));
            }
            watch(Progress::Notice(
                "another shard's recording doesn't fit the subject here, so this one makes its own",
            ));
            session = build.session(true)?;
            None
        }
    };
    let mut recorder = Recorder::begin(suite, relations.into(), &mut session)?;
    recorder.tape = draft.map_or(Tape::None, Tape::Writing);
    add_cases(suite, &mut recorder, deadline)?;
    let Recorder { recording, tape, .. } = recorder;
    let mut side_effects = SideEffects::of(&session, build.targets, build.home.as_ref());
    // A failure may be this machine's, so it is not shared.
    if !has_failed(&recording) && !recording.is_cut_short {
        if build.has_probe.contains(&true) {
            side_effects.keeps_state = side_effects::keeps_state(suite, &recording, &mut session)?;
        }
        if let (Some(shared), Tape::Writing(draft)) = (&shared, tape) {
            shared.publish(draft, &side_effects);
        }
    }
    Ok((recording, side_effects, shared.map(|it| it.leave(Default::default()))))
}

fn has_failed(recording: &Recording) -> bool {
    recording.outcomes.iter().any(|outcome| outcome.failure.is_some())
}

pub fn run(
    suite: &Suite,
    request: &Request,
    targets: &Targets,
    deadline: Deadline,
    watch: Watcher,
) -> Result<SuiteReport, Halt> {
    let mut report = SuiteReport { notes: targets.notes.clone(), ..empty_report(suite) };
    let (known, relations): (Vec<_>, Vec<_>) =
        (0..suite.relations.len()).partition(|&it| suite.relations[it].expect.is_some());
    let (rates, relations): (Vec<_>, Vec<_>) =
        relations.into_iter().partition(|&it| suite.relations[it].may_fail.is_some());
    let names = |relations: &[usize]| Vec::from_iter(relations.iter().map(|&it| suite.relations[it].name.as_str()));
    let compared = request.compared.iter().map(|list| Ok((list.clone(), tables::named_set(list, suite, &relations)?)));
    let compared = compared.collect::<Result<Vec<_>, Halt>>()?;
    if !known.is_empty() {
        report.notes.push(format!("left out, since they are expected to fail: {}", names(&known).join(", ")));
    }
    if !rates.is_empty() {
        report.notes.push(format!("left out, since no one case decides a rate: {}", names(&rates).join(", ")));
    }
    if suite.expect.is_some() && !request.selection.is_strict {
        return Ok(SuiteReport { stopped: Some("left out, since this suite is expected to fail".into()), ..report });
    }
    if targets.mutants.is_empty() {
        // The cause may be a syntax error, which the subject's own compiler can name.
        if targets.files.iter().any(|file| !file.outline.unread.is_empty()) {
            MutantBuild::open(suite, targets, false)?.session(false)?.load()?;
        }
        // A change that touches none of the subject's code is nothing to fail a build for.
        let is_narrowed = request.selection.since.is_some() || !request.selection.is_strict;
        let status = if is_narrowed { Status::Passed } else { Status::Inconclusive };
        let stopped = Some("there is nothing to mutate in the chosen code".into());
        return Ok(SuiteReport { status, stopped, ..report });
    }

    // Probes are not for every program: one may read its own source, clear its environment, or hand its functions to a compiler.
    let (build, baseline, visit) = match record(suite, targets, &relations, true, deadline, watch) {
        Ok((build, recording, visit)) if !has_failed(&recording) && !arrival::misses_switches(&build, &recording)? => {
            (build, recording, visit)
        }
        Err(Halt::Interrupted) => return Err(Halt::Interrupted),
        Err(Halt::Broken(problem)) if problem.blame == Blame::System => return Err(problem.into()),
        _ => {
            let (mut build, recording, visit) = record(suite, targets, &relations, false, deadline, watch)?;
            let note = "the subject fails with probes in it, so there is no coverage, every case runs, and only the clock ends a loop";
            build.notes.extend((!has_failed(&recording)).then(|| note.into()));
            (build, recording, visit)
        }
    };
    report.notes.extend(build.notes.iter().cloned());
    report.relations = relations.iter().map(|&it| relation_report(suite, &baseline, it)).collect::<Result<_, _>>()?;
    report.cases = baseline.rounds.len() as u64;
    report.exhaustive = report.relations.iter().all(|relation| relation.exhaustive);
    let failing = report.relations.iter().find(|it| it.verdict == Verdict::Failed);
    report.notes.extend(failing.and(build.confinement.hindrance()).map(String::from));
    let refusal = match failing {
        Some(it) => Some(format!(
            "the unmutated subject already fails `{}`: {}; `morphcheck check` shows more",
            it.name,
            it.reason.as_deref().unwrap_or("")
        )),
        None if baseline.is_cut_short => Some("the budget ran out before the first mutant".into()),
        None if report.relations.iter().any(|it| it.checked > 0) => None,
        None => Some("no relation checked any case on the unmutated subject".into()),
    };
    if refusal.is_some() {
        return Ok(SuiteReport { status: Status::Inconclusive, stopped: refusal, ..report });
    }
    arrival::check(&build, &baseline)?;
    report.coverage = coverage::coverage(&build, &baseline.covered());
    let footprint = visit.as_ref().map(|it| &it.footprint);
    Campaign { build: &build, baseline: &baseline, footprint, relations: &relations, request, deadline, watch }
        .run(compared, report)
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
        when: own.when.clone(),
        ..RelationReport::new(&own.name, &own.text, verdict, reason)
    })
}
