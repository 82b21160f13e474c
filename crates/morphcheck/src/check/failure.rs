//! Turns a failing index into the smallest case that fails in the same way.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::channel;

use super::job::{AnyCase, Job};
use super::outcome::{Evidence, Judgement};
use super::step::Step;
use super::sweep::Symptom;
use super::watchdog::watch;
use super::when::When;
use crate::panics::{Panic, catch};
use crate::results::FailureKind;
use crate::shrink::{Edits, Shrink, Stage, shrink};
use crate::spaces::{AnyPoint, Space, joint_reductions};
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
    pub(super) when: Option<When>,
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

    /// When it fails, such as `case.len() >= 3`, if the check [explains](super::Check::explain) and has found out.
    ///
    /// Of all the cases that were tried, those that meet it fail in this way, and no others do.
    pub fn condition(&self) -> Option<&str> {
        self.when.as_ref().map(|when| when.condition.as_str())
    }
}

impl Failure<AnyCase> {
    pub(super) fn typed<C: 'static>(self) -> Failure<C> {
        let Self { relation, case, kind, evidence, origin, when } = self;
        let case = case.map(|case| *case.downcast().expect("a check has cases of one type"));
        Failure { relation, case, kind, evidence, origin, when }
    }
}

impl Shrink<AnyPoint> for Job {
    fn edits<'a>(&'a self, point: &'a AnyPoint, stage: Stage) -> Edits<'a, AnyPoint> {
        let (space, own) = (&self.space, self.space.reductions(point, stage));
        if stage == Stage::Size { own } else { Box::new(joint_reductions(space, point).chain(own)) }
    }
}

/// A way in which a relation has failed, before it is shrunk.
pub struct Found {
    pub symptom: Symptom,
    pub origin: Origin,
    /// How many of the run's cases failed so.
    pub count: u64,
}

pub enum Origin {
    Index(u64),
    Saved(AnyPoint),
}

/// What the shrinking thread has learnt. It tells each step at once, since the next may hang.
enum ShrinkStep {
    Built(AnyPoint),
    Unbuilt(Panic),
    Fails(AnyPoint, Evidence),
}

fn panicked(panic: &Panic) -> Evidence {
    let site = panic.site.as_ref().map(|site| format!(" at {site}")).unwrap_or_default();
    let step = Step::take_unfinished().map(|step| format!("{step} ")).unwrap_or_default();
    Evidence { message: format!("{step}panicked{site}: {}", panic.message), ..Evidence::default() }
}

/// `None` unless the point fails.
pub fn attempt(job: &Job, relation: usize, point: &AnyPoint) -> Option<(Symptom, Evidence)> {
    let case = catch(|| job.space.build(point)).ok()??;
    match catch(move || job.relations[relation].1.judge(&case).0) {
        Ok(Judgement::Held | Judgement::Skipped) => None,
        Ok(Judgement::Violated(evidence)) => Some(((FailureKind::Violation, None), *evidence.unwrap_or_default())),
        Err(panic) => Some(((FailureKind::Exception, panic.site.clone()), panicked(&panic))),
    }
}

/// The failure, and the point of its case.
pub fn investigate(job: &Arc<Job>, relation: usize, found: Found) -> (Failure<AnyCase>, Option<AnyPoint>) {
    let Found { symptom, origin, count } = found;
    let source = match origin {
        Origin::Index(index) => format!("case {}", grouped(index)),
        Origin::Saved(_) => "a saved case".into(),
    };
    let (mut kind, shared, (tell, findings)) = (symptom.0, Arc::clone(job), channel());
    let watched = watch(1, job.timeout, move |markers| {
        let (job, marker, mut step) = (&*shared, &markers[0], 0);
        marker.enter(step);
        let start = || match origin {
            Origin::Index(index) => job.point(index),
            Origin::Saved(point) => point,
        };
        let point = match catch(|| Some(start()).filter(|it| job.space.build(it).is_some())) {
            Ok(Some(point)) => point,
            Ok(None) => return,
            Err(panic) => return tell.send(ShrinkStep::Unbuilt(panic)).unwrap_or(()),
        };
        _ = tell.send(ShrinkStep::Built(point.clone()));
        let mut fails = |point: &AnyPoint| {
            step += 1;
            marker.enter(step);
            let Some((_, evidence)) = attempt(job, relation, point).filter(|(seen, _)| *seen == symptom) else {
                return ControlFlow::Continue(false);
            };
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
    let mut origin = format!("{} {source}", if successes > 1 { "shrunk from" } else { "found in" });
    if kind == FailureKind::Timeout {
        let what = if point.is_some() { "the relation" } else { "building the case" };
        evidence.message = format!("{what} did not return within {:?}; its thread is left running", job.timeout);
    } else if successes == 0 && evidence.message.is_empty() {
        evidence.message = format!("flaky: the {kind} did not happen again when the case was run once more");
        kind = FailureKind::Flaky;
    } else {
        if count > 0 {
            origin += &format!("; {} failed in this way", counted(count, "case"));
        }
        origin += if watched.is_err() { "; shrinking ended at a case that hangs" } else { "" };
    }
    let case = point.as_ref().and_then(|point| job.space.build(point));
    (Failure { relation: job.relations[relation].0.clone(), case, kind, evidence, origin, when: None }, point)
}
