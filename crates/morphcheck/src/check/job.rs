//! A check with its types erased. Only the loop over a chunk of cases is compiled for each check, which keeps tests
//! quick to build.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::outcome::Outcome;
use super::sweep::{Tally, tally};
use super::watchdog::Marker;
use crate::random::Stream;
use crate::spaces::{AnyPoint, BoxedSpace, Dice, Space};

pub type AnyCase = Box<dyn Any>;

pub fn erased<S: Space>(space: S) -> BoxedSpace<AnyCase> {
    space.map(|case| Box::new(case) as AnyCase).boxed()
}

pub fn typed<C: 'static>(case: &AnyCase) -> &C {
    case.downcast_ref().expect("a check has cases of one type")
}

/// What the threads of a run share.
pub struct Job {
    pub space: BoxedSpace<AnyCase>,
    /// Present when the cases are samples, and not the space in order.
    pub samples: Option<Stream>,
    pub relations: Vec<(String, Box<dyn Relation>)>,
    pub timeout: Duration,
}

impl Job {
    pub fn point(&self, index: u64) -> AnyPoint {
        match self.samples {
            Some(stream) => self.space.draw(&mut Dice::new(stream, index)),
            None => self.space.point(index),
        }
    }
}

pub trait Relation: Send + Sync {
    fn judge(&self, case: &AnyCase) -> Outcome;
    fn tally(&self, samples: Option<Stream>, indices: Range<u64>, marker: &Marker) -> Tally;
}

/// A relation's closure, with the space as its own type, so that only a chunk pays for dynamic dispatch.
pub struct Closure<S, F> {
    pub space: Arc<S>,
    pub holds: F,
}

impl<S: Space, O: Into<Outcome>, F: Fn(&S::Case) -> O + Send + Sync> Relation for Closure<S, F> {
    fn judge(&self, case: &AnyCase) -> Outcome {
        (self.holds)(typed(case)).into()
    }

    fn tally(&self, samples: Option<Stream>, indices: Range<u64>, marker: &Marker) -> Tally {
        tally(&*self.space, &self.holds, samples, indices, marker)
    }
}
