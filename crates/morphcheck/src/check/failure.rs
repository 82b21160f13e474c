//! Turns a failing index into the smallest case that fails in the same way.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::channel;

use super::outcome::{Evidence, Judgement};
use super::sweep::{Job, Symptom};
use super::watchdog::watch;
use crate::panics::{Panic, catch};
use crate::results::FailureKind;
use crate::shrink::{Edits, Shrink, Stage, shrink};
use crate::spaces::Space;
use crate::words::{counted, grouped};

const STEPS: usize = 20_000;

/// One way in which a relation failed. Panics at different sites are different failures.
#[derive(Debug)]
pub struct Failure<C> {
    pub(super) relation: String,
    pub(super) case: Option<C>,
    pub(super) kind: FailureKind,
    pub(super) evidence: Evidence,
    pub(super) origin: String,
}

impl<C> Failure<C> {
    /// The name of the relation.
    pub fn relation(&self) -> &str {
        &self.relation
    }

    /// The shrunk case; `None` if the space's own closures panicked or hung while building it.
    pub fn case(&self) -> Option<&C> {
        self.case.as_ref()
    }

    /// As in the command's reports: `violation`, `exception` for a panic, `timeout` or `flaky`. More may come.
    pub fn kind(&self) -> &'static str {
        self.kind.name()
    }
}

impl<S: Space> Shrink<S::Point> for Job<S> {
    fn edits<'a>(&'a self, point: &'a S::Point, stage: Stage) -> Edits<'a, S::Point> {
        self.cases.space.reductions(point, stage)
    }
}

/// What the shrinking thread has learnt. It tells each step at once, since the next may hang.
enum ShrinkStep<P> {
    Built(P),
    Unbuilt(Panic),
    Fails(P, Evidence),
}

fn panicked(panic: &Panic) -> Evidence {
    let site = panic.site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
    Evidence { message: format!("panicked{site}: {}", panic.message), ..Evidence::default() }
}

/// `None` unless the point fails with this symptom.
fn attempt<S: Space>(job: &Job<S>, relation: usize, symptom: &Symptom, point: &S::Point) -> Option<Evidence> {
    let case = catch(|| job.cases.space.build(point)).ok()??;
    let (seen, evidence) = match catch(move || job.relations[relation].1.judge(&case).0) {
        Ok(Judgement::Held | Judgement::Skipped) => return None,
        Ok(Judgement::Violated(evidence)) => ((FailureKind::Violation, None), *evidence.unwrap_or_default()),
        Err(panic) => ((FailureKind::Exception, panic.site.clone()), panicked(&panic)),
    };
    (seen == *symptom).then_some(evidence)
}

pub fn investigate<S: Space>(job: &Arc<Job<S>>, relation: usize, found: &(Symptom, u64, u64)) -> Failure<S::Case> {
    let (symptom, index, count) = found.clone();
    let (mut kind, shared, (tell, findings)) = (symptom.0, Arc::clone(job), channel());
    let watched = watch(1, job.timeout, move |markers| {
        let (job, marker, mut step) = (&*shared, &markers[0], 0);
        marker.enter(step);
        let point = match catch(|| Some(job.cases.point(index)).filter(|it| job.cases.space.build(it).is_some())) {
            Ok(Some(point)) => point,
            Ok(None) => return,
            Err(panic) => return tell.send(ShrinkStep::Unbuilt(panic)).unwrap_or(()),
        };
        _ = tell.send(ShrinkStep::Built(point.clone()));
        let mut fails = |point: &S::Point| {
            step += 1;
            marker.enter(step);
            let Some(evidence) = attempt(job, relation, &symptom, point) else { return ControlFlow::Continue(false) };
            tell.send(ShrinkStep::Fails(point.clone(), evidence))
                .map_or(ControlFlow::Break(()), |()| ControlFlow::Continue(true))
        };
        // A hang is not shrunk, since each try that hangs would cost a thread for good.
        if symptom.0 != FailureKind::Timeout && fails(&point) == ControlFlow::Continue(true) {
            shrink(job, point, STEPS, fails);
        }
    });
    let (mut point, mut evidence, mut successes) = (None, Evidence::default(), 0);
    for step in findings.try_iter() {
        match step {
            ShrinkStep::Built(built) => point = Some(built),
            ShrinkStep::Unbuilt(panic) => evidence.message = format!("building the case {}", panicked(&panic).message),
            ShrinkStep::Fails(smaller, shown) => (point, evidence, successes) = (Some(smaller), shown, successes + 1),
        }
    }
    let mut origin = format!("{} case {}", if successes > 1 { "shrunk from" } else { "found in" }, grouped(index));
    if kind == FailureKind::Timeout {
        let what = if point.is_some() { "the relation" } else { "building the case" };
        evidence.message = format!("{what} did not return within {:?}; its thread is left running", job.timeout);
    } else if successes == 0 && evidence.message.is_empty() {
        evidence.message = format!("flaky: the {kind} did not happen again when the case was run once more");
        kind = FailureKind::Flaky;
    } else {
        origin += &format!("; {} failed in this way", counted(count, "case"));
        origin += if watched.is_err() { "; shrinking ended at a case that hangs" } else { "" };
    }
    let case = point.and_then(|point| job.cases.space.build(&point));
    Failure { relation: job.relations[relation].0.clone(), case, kind, evidence, origin }
}
