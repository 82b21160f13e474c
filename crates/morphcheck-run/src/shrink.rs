//! Shrinks a case by a test that makes calls, and so may be halted or run out of time.

use std::ops::ControlFlow;

use morphcheck::shrink::Shrink;
use morphcheck_formula::Halt;

use crate::clock::Deadline;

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
    ) -> (Option<(C, T)>, Result<(), Halt>) {
        let (mut latest, mut ending, mut slow) = (None, Ok(()), 0);
        let case = morphcheck::shrink::shrink(space, start, self.steps, |case| {
            if self.deadline.is_past() || slow >= self.slow_failures {
                return ControlFlow::Break(());
            }
            match test(case) {
                Ok(None) => ControlFlow::Continue(false),
                Ok(Some(found)) => {
                    slow += usize::from(is_slow(&found));
                    latest = Some(found);
                    ControlFlow::Continue(true)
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
