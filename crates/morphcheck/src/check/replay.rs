//! Runs the saved failures again, before any other case, and saves new ones.

use std::sync::Arc;
use std::sync::mpsc::channel;

use super::failure::attempt;
use super::job::Job;
use super::saved::{Saved, Store, digest};
use super::shown::Show;
use super::sweep::Symptom;
use super::watchdog::watch;
use crate::panics::catch;
use crate::results::FailureKind;
use crate::spaces::{AnyPoint, Choices, Space, read};

/// A saved case that fails again.
pub struct Relapse {
    pub relation: usize,
    pub symptom: Symptom,
    pub point: AnyPoint,
}

pub struct Replayed {
    pub count: u64,
    /// The first for each symptom of a relation.
    pub relapses: Vec<Relapse>,
    /// For each file that was not replayed, why.
    pub stale: Vec<String>,
}

impl Replayed {
    pub fn nothing() -> Self {
        Self { count: 0, relapses: Vec::new(), stale: Vec::new() }
    }

    pub fn hangs(&self) -> bool {
        self.relapses.iter().any(|relapse| relapse.symptom.0 == FailureKind::Timeout)
    }
}

pub fn replay(job: &Arc<Job>, store: &Store, show: Show) -> Replayed {
    let mut replayed = Replayed::nothing();
    for (relation, (name, _)) in job.relations.iter().enumerate() {
        let files = store.files(name).unwrap_or_else(|error| {
            replayed
                .stale
                .push(format!("the cases of {name} in {} were not replayed: {error}", store.folder.display()));
            Vec::new()
        });
        for path in files {
            let point = match Saved::read(&path).and_then(|saved| rebuild(job, saved, show)) {
                Ok(point) => point,
                Err(reason) => {
                    replayed.stale.push(format!("{} was not replayed: {reason}", path.display()));
                    continue;
                }
            };
            replayed.count += 1;
            let tried = point.clone();
            let symptom = in_time(job, move |job| attempt(job, relation, &tried).map(|(symptom, _)| symptom));
            if let Some(symptom) = symptom.unwrap_or(Some((FailureKind::Timeout, None)))
                && !replayed.relapses.iter().any(|it| it.relation == relation && it.symptom == symptom)
            {
                replayed.relapses.push(Relapse { relation, symptom, point });
            }
            if replayed.hangs() {
                return replayed;
            }
        }
    }
    replayed
}

/// `None` if the work hangs.
fn in_time<T: Send + 'static>(job: &Arc<Job>, work: impl FnOnce(&Job) -> T + Send + 'static) -> Option<T> {
    let (shared, (tell, result)) = (Arc::clone(job), channel());
    _ = watch(1, job.timeout, move |markers| {
        markers[0].enter(0);
        _ = tell.send(work(&shared));
    });
    result.try_recv().ok()
}

/// The saved point, if it still makes the case that was saved.
fn rebuild(job: &Arc<Job>, saved: Saved, show: Show) -> Result<AnyPoint, String> {
    let Saved { choices, digest: expected, case } = saved;
    let made = in_time(job, move |job| {
        let space = &job.space;
        catch(|| read(space, &choices).and_then(|point| Some((show(&space.build(&point)?), point)))).ok()?
    });
    match made.ok_or("building its case did not return")? {
        Some((text, point)) if digest(&text) == expected => Ok(point),
        Some((text, _)) => Err(format!("the space has changed, and makes {text} in place of {case}")),
        None => Err(format!("the space has changed, and makes nothing in place of {case}")),
    }
}

/// Saves a failing point, whose case has this text, and says where.
pub fn save(job: &Job, store: &Store, relation: &str, point: &AnyPoint, case: String) -> String {
    let saved = Saved { choices: Choices::of(&job.space, point).words, digest: digest(&case), case };
    match store.write(relation, &saved) {
        Ok(path) => format!("saved as {}", path.display()),
        Err(error) => format!("it could not be saved in {}: {error}", store.folder.display()),
    }
}
