//! `replay`: one saved failure again, with every call on show.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_formula::call::{Caller, Halt};
use morphcheck_formula::formula::{Exchange, Judgement};
use morphcheck_formula::problem::Problem;
use morphcheck_report::{CallRecord, RelationReport, Status, SuiteReport, diagnostic};

use crate::check::describe::{call_record, failure};
use crate::check::halted;
use crate::check::investigate::{Finding, Inquiry};
use crate::check::sighting::{Origin, Sighting, Symptom};
use crate::saved::Saved;
use crate::{Options, Suite};

const FLAKY_REPEATS: usize = 20;

pub struct Replay {
    /// Each list of calls under its heading.
    pub calls: Vec<(String, Vec<CallRecord>)>,
    pub report: SuiteReport,
}

/// The error is ready to print.
pub fn replay(path: &Path, flags: &Options) -> Result<Replay, String> {
    let began = Instant::now();
    let read = Saved::read(path).and_then(|saved| Ok((saved.suite_file(path)?, saved)));
    let (file, saved) = read.map_err(|problem| diagnostic::render(&problem, None))?;
    let suite = Suite::load_for_replay(file, flags)?;
    let mut calls = Vec::new();
    let mut report = run(&suite, path, &saved, &mut calls).unwrap_or_else(|halt| halted(&suite, &halt));
    report.calls += calls.iter().map(|(_, calls)| calls.len() as u64).sum::<u64>();
    report.seconds = began.elapsed().as_secs_f64();
    Ok(Replay { calls, report })
}

fn now_skipped(reason: impl std::fmt::Display) -> (Verdict, Status, Option<String>) {
    (Verdict::Vacuous, Status::Inconclusive, Some(format!("the case is now skipped, because {reason}")))
}

fn run(
    suite: &Suite,
    path: &Path,
    saved: &Saved,
    calls: &mut Vec<(String, Vec<CallRecord>)>,
) -> Result<SuiteReport, Halt> {
    if let Some(rating) = &suite.network {
        return crate::network::check::replay(suite, rating, path, saved);
    }
    // The others in the list were merged into this bug, and needn't fail on this very input.
    let name = saved.relations.first().map_or("", String::as_str);
    let unknown = || Problem::unknown("relation", name, suite.relations.iter().map(|relation| relation.name.as_str()));
    let fitting = Vec::from_iter((0..suite.relations.len()).filter(|&it| saved.case(suite, it).is_some()));
    let renamed = fitting.first().copied().filter(|_| fitting.len() == 1);
    let relation = saved.relation(suite).or(renamed).ok_or_else(unknown)?;
    let name = suite.relations[relation].name.as_str();
    let case = saved
        .case(suite, relation)
        .ok_or_else(|| Problem::new(format!("`{name}` now has inputs that the saved failure lacks")))?;
    let subjects = suite.prepare()?;
    let inquiry = Inquiry { suite, subjects: &subjects, slowest: Duration::ZERO, deadline: None };
    let (mut session, history) = (subjects.session(), saved.history(suite));
    session.load()?;
    let mut earlier = Vec::new();
    for call in &history {
        let reply = session.call(std::slice::from_ref(call))?.remove(0).into();
        earlier.push(call_record(suite, &subjects, &Exchange { call: call.clone(), reply }));
    }
    calls.extend((!earlier.is_empty()).then(|| ("earlier calls".into(), earlier)));
    let ruling = inquiry.afresh(&mut session, relation, &case, &history)?;
    // A call that the formula names twice is made once.
    let (text, mut made) = (&suite.relations[relation].text, HashSet::new());
    calls.push((
        format!("{name}: {text}"),
        ruling
            .exchanges
            .iter()
            .filter(|it| made.insert(Arc::as_ptr(&it.reply)))
            .map(|it| call_record(suite, &subjects, it))
            .collect(),
    ));

    let symptom = Symptom::of(&ruling);
    let sighting = Sighting {
        relation,
        symptom: symptom.clone().unwrap_or(Symptom { kind: saved.kind, site: None }),
        origin: Origin::Saved(path.into()),
        case,
        ruling,
        history,
    };
    let wavering =
        if saved.kind == FailureKind::Flaky { inquiry.wavering(&mut session, &sighting, FLAKY_REPEATS)? } else { None };
    let (verdict, status, reason) = match &sighting.ruling.judgement {
        _ if wavering.is_some() => {
            (Verdict::Inconclusive, Status::Failed, Some("can't be judged while the subject is flaky".into()))
        }
        Judgement::Held(_) => (Verdict::Held, Status::Passed, Some("the saved failure no longer fails".into())),
        Judgement::Violated(_) | Judgement::Faulted(..) => (Verdict::Failed, Status::Failed, None),
        Judgement::Skipped(reason) => now_skipped(reason),
        Judgement::Inapplicable(reason) => now_skipped(reason),
        Judgement::Error(problem) => return Err(Halt::Broken(*problem.clone())),
    };
    let finding = Finding {
        cause: None,
        relations: vec![relation],
        first: sighting.clone(),
        smallest: sighting,
        wavering,
        explanation: None,
        is_fluke: false,
        halt: None,
    };
    let failures = Vec::from_iter((status == Status::Failed).then(|| failure(suite, &subjects, &finding)));
    let skipped = u64::from(verdict == Verdict::Vacuous);
    let relation = RelationReport {
        checked: 1 - skipped,
        failed: (verdict == Verdict::Failed).into(),
        skipped,
        ..RelationReport::new(name, text, verdict, reason)
    };
    let status = if failures.iter().any(|failure| failure.expected) { Status::Passed } else { status };
    Ok(SuiteReport {
        name: suite.file.name.clone(),
        status,
        seed: suite.seed(),
        cases: 1,
        relations: vec![relation],
        failures,
        ..SuiteReport::default()
    })
}
