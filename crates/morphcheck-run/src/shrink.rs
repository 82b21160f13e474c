//! Shrinks a case by a test that makes calls, and so may be halted or run out of time.

use std::ops::ControlFlow;

use morphcheck::shrink::{Effort, Shrink, shrink_ahead};
use morphcheck_formula::Halt;

use crate::clock::Deadline;

pub type Shrunk<C, T> = (Option<(C, T)>, Result<(), Halt>);
pub type Next<'a, C> = &'a mut dyn FnMut() -> Option<C>;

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
        let case = shrink_ahead(space, start, Effort { steps: self.steps, patience }, |next| {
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
        });
        (latest.map(|found| (case, found)), ending)
    }
}
