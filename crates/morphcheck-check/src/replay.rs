//! `replay`: one saved failure again, with every call on show.

use std::path::Path;
use std::time::Instant;

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::{Caller, Exchange, Halt, Judgement, Problem, Vocabulary};
use morphcheck_report::{CallRecord, RelationReport, Status, SuiteReport, diagnostic};
use morphcheck_run::describe::{call_record, distinct, empty_report, failure, halted, with_scene};
use morphcheck_run::{Investigation, Investigator, Origin, RawFailure, Saved, Symptom};
use morphcheck_suite::{Options, Purpose, Suite};

const FLAKY_REPEATS: usize = 20;

/// Each list of calls under its heading.
type Listings = Vec<(String, Vec<CallRecord>)>;

#[derive(Default)]
pub struct Replay {
    pub calls: Listings,
    /// As MCAP, if it was asked for and something moves in the case.
    pub recording: Option<Vec<u8>>,
    pub report: SuiteReport,
}

/// The error is ready to print.
pub fn replay(path: &Path, vocabulary: Vocabulary, flags: &Options, records: bool) -> Result<Replay, String> {
    let began = Instant::now();
    let read = Saved::read(path).and_then(|saved| Ok((saved.suite_file(path)?, saved)));
    let (file, saved) = read.map_err(|problem| diagnostic::render(&problem, None))?;
    let suite = Suite::load(file, vocabulary, flags, Purpose::Replay)?;
    let mut replay = Replay::default();
    let mut report = run(&suite, path, &saved, records, &mut replay).unwrap_or_else(|halt| halted(&suite, &halt));
    report.calls += replay.calls.iter().map(|(_, calls)| calls.len() as u64).sum::<u64>();
    report.seconds = began.elapsed().as_secs_f64();
    Ok(Replay { report, ..replay })
}

fn now_skipped(reason: impl std::fmt::Display) -> (Verdict, Status, Option<String>) {
    (Verdict::Vacuous, Status::Inconclusive, Some(format!("the case is now skipped, because {reason}")))
}

fn run(
    suite: &Suite,
    path: &Path,
    saved: &Saved,
    records: bool,
    Replay { calls, recording, .. }: &mut Replay,
) -> Result<SuiteReport, Halt> {
    if let Some(rating) = &suite.network {
        return crate::network::replay(suite, rating, path, saved);
    }
    // The others in the list were merged into this bug, and needn't fail on this very input.
    let name = saved.relations.first().map_or("", String::as_str);
    let unknown = || Problem::unknown("relation", name, suite.relations.iter().map(|relation| relation.name.as_str()));
    let fitting = Vec::from_iter((0..suite.relations.len()).filter(|&it| saved.case(suite, it).is_some()));
    let renamed = fitting.first().copied().filter(|_| fitting.len() == 1);
    let relation = saved.relation(suite).or(renamed).ok_or_else(unknown)?;
    let name = suite.relations[relation].name.as_str();
    let lacking = || Problem::new(format!("`{name}` now has inputs that the saved failure lacks"));
    let case = saved.case(suite, relation).ok_or_else(lacking)?;
    let subjects = suite.prepare()?;
    let investigator = Investigator::new(suite, Some(&subjects));
    let (mut session, history) = (subjects.session(), saved.history(suite));
    session.load()?;
    let mut earlier = Vec::new();
    for call in &history {
        let reply = session.call(std::slice::from_ref(call))?.remove(0).into();
        earlier.push(call_record(suite, Some(&subjects), &Exchange { call: call.clone(), reply }));
    }
    calls.extend((!earlier.is_empty()).then(|| ("earlier calls".into(), earlier)));
    let ruling = investigator.judge_afresh(&mut session, relation, &case, &history)?;
    let text = &suite.relations[relation].text;
    let made = distinct(&ruling.exchanges).map(|it| call_record(suite, Some(&subjects), it));
    calls.push((format!("{name}: {text}"), made.collect()));

    let symptom = Symptom::of(&ruling).unwrap_or(Symptom { kind: saved.kind, site: None });
    let raw = RawFailure { history, ..RawFailure::new(relation, symptom, Origin::Saved(path.into()), case, ruling) };
    if records {
        *recording = with_scene(suite, &raw, |scene| suite.vocabulary.recording(scene));
    }
    let repeat = || investigator.flakiness(&mut session, &raw, FLAKY_REPEATS);
    let flakiness = (saved.kind == FailureKind::Flaky).then(repeat).transpose()?.flatten();
    let (verdict, status, reason) = match &raw.ruling.judgement {
        _ if flakiness.is_some() => {
            (Verdict::Inconclusive, Status::Failed, Some("can't be judged while the subject is flaky".into()))
        }
        Judgement::Held(_) if let Some(reason) = &raw.ruling.undecided => now_skipped(reason),
        Judgement::Held(_) if raw.ruling.is_empty_answer => {
            now_skipped("the subject returns None, NaN or something empty, which leaves nothing to compare")
        }
        Judgement::Held(_) => (Verdict::Held, Status::Passed, Some("the saved failure no longer fails".into())),
        Judgement::Violated(_) | Judgement::Faulted(..) => (Verdict::Failed, Status::Failed, None),
        Judgement::Skipped(reason) => now_skipped(reason),
        Judgement::Inapplicable(reason) => now_skipped(reason),
        Judgement::Error(problem) => return Err(Halt::Broken(*problem.clone())),
    };
    let found = Investigation { flakiness, ..Investigation::new(raw) };
    let failures = Vec::from_iter((status == Status::Failed).then(|| failure(suite, Some(&subjects), &found)));
    let skipped = u64::from(verdict == Verdict::Vacuous);
    let relation = RelationReport {
        checked: 1 - skipped,
        failed: (verdict == Verdict::Failed).into(),
        skipped,
        ..RelationReport::new(name, text, verdict, reason)
    };
    let status = if failures.iter().any(|failure| failure.expected) { Status::Passed } else { status };
    let patched = "a call in Python saved this, and what that program had patched or set is not so here";
    let notes = Vec::from_iter((verdict == Verdict::Held && saved.is_from_python()).then(|| patched.into()));
    Ok(SuiteReport { status, notes, cases: 1, relations: vec![relation], failures, ..empty_report(suite) })
}
