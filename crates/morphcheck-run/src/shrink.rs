//! Shrinks a case by a test that makes calls, and so may be halted or run out of time.

use std::ops::ControlFlow;

use morphcheck::shrink::{Edits, Effort, Shrink, Stage, shrink_ahead};
use morphcheck_formula::{Halt, interrupt};

use crate::clock::Deadline;

pub type Shrunk<C, T> = (Option<(C, T)>, Result<(), Halt>);
pub type Next<'a, C> = &'a mut dyn FnMut() -> Option<C>;

/// Edits that come to nothing are never tested, and on a large case they still take long.
struct Heeding<'a, S> {
    space: &'a S,
    deadline: Deadline,
}

impl<C, S: Shrink<C>> Shrink<C> for Heeding<'_, S> {
    fn edits<'a>(&'a self, case: &'a C, stage: Stage) -> Edits<'a, C> {
        Box::new(self.space.edits(case, stage).take_while(|_| !self.deadline.is_past() && interrupt::check().is_ok()))
    }
}

pub struct Shrinker {
    /// The most cases to test.
    pub steps: usize,
    /// The most of them that may fail slowly, since each of those waits for a limit.
    pub slow_failures: usize,
    pub deadline: Deadline,
}

impl Shrinker {
    /// The smallest case in which `test` finds something, with that, if there is one under `start`; and what ended the
    /// search early.
    pub fn shrink<C, T>(
        &self,
        space: &impl Shrink<C>,
        start: C,
        mut test: impl FnMut(&C) -> Result<Option<T>, Halt>,
        is_slow: impl Fn(&T) -> bool,
    ) -> Shrunk<C, T> {
        let test_next = |next: Next<C>| {
            let Some(case) = next() else { return Ok(None) };
            Ok(test(&case)?.map(|found| (0, case, found)))
        };
        self.shrink_ahead(space, start, usize::MAX, test_next, is_slow)
    }

    /// `test` takes as many cases as it likes, and gives the first in which it finds something, with its place.
    pub fn shrink_ahead<C, T>(
        &self,
        space: &impl Shrink<C>,
        start: C,
        patience: usize,
        mut test: impl FnMut(Next<C>) -> Result<Option<(usize, C, T)>, Halt>,
        is_slow: impl Fn(&T) -> bool,
    ) -> Shrunk<C, T> {
        let (mut latest, mut ending, mut slow) = (None, Ok(()), 0);
        let case = shrink_ahead(
            &Heeding { space, deadline: self.deadline },
            start,
            Effort { steps: self.steps, patience },
            |next| {
                if self.deadline.is_past() || slow >= self.slow_failures {
                    return ControlFlow::Break(());
                }
                match test(next) {
                    Ok(None) => ControlFlow::Continue(None),
                    Ok(Some((place, case, found))) => {
                        slow += usize::from(is_slow(&found));
                        latest = Some(found);
                        ControlFlow::Continue(Some((place, case)))
                    }
                    Err(halt) => {
                        ending = Err(halt);
                        ControlFlow::Break(())
                    }
                }
            },
        );
        let ending = ending.and_then(|()| interrupt::check());
        (latest.map(|found| (case, found)), ending)
    }
}
