//! The step of a sequence that a thread is at, so that a panic can name it.

use std::cell::Cell;
use std::fmt;

thread_local! {
    static UNFINISHED: Cell<Option<Step>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub struct Step {
    pub number: usize,
    pub of: usize,
}

impl Step {
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = UNFINISHED.replace(Some(self));
        let result = work();
        UNFINISHED.set(outer);
        result
    }

    /// The step that a panic has broken off on this thread since the last call.
    pub(super) fn take_unfinished() -> Option<Self> {
        UNFINISHED.take()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "step {} of {}", self.number, self.of)
    }
}
