//! What the loop needs of whatever makes its calls.

use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::{Answer, Call, Caller, Halt, Reply};
use morphcheck_subject::{Limits, Session};

/// One thread's way to the subjects.
pub trait Worker: Caller + Send {
    /// Starts every subject now, to learn whether it loads.
    fn load(&mut self) -> Result<(), Halt> {
        Ok(())
    }

    /// The next calls go to subjects that have made none.
    fn refresh(&mut self) -> Result<(), Halt>;

    fn set_limits(&mut self, _limits: Limits) {}

    /// No call that returned has taken longer.
    fn slowest(&self) -> Duration {
        Duration::ZERO
    }

    /// How many calls are worth making side by side.
    fn breadth(&self) -> usize {
        1
    }

    /// As `call`, where it doesn't matter which process makes each.
    fn call_apart(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.call(calls)
    }
}

impl Worker for Session<'_> {
    fn load(&mut self) -> Result<(), Halt> {
        Session::load(self)
    }

    fn refresh(&mut self) -> Result<(), Halt> {
        Session::refresh(self)
    }

    fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    fn slowest(&self) -> Duration {
        self.slowest
    }
}

/// A subject that is a closure of a call, and of the number of calls since it was fresh.
#[derive(Clone)]
pub struct InProcess<F>(pub F, pub u64);

impl<F: Fn(&Call, u64) -> Answer> Caller for InProcess<F> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let reply = |call: &Arc<Call>| {
            self.1 += 1;
            Reply { args_after: Some(call.args.clone()), ..self.0(call, self.1 - 1).into() }
        };
        Ok(calls.iter().map(reply).collect())
    }
}

impl<F: Fn(&Call, u64) -> Answer + Send> Worker for InProcess<F> {
    fn refresh(&mut self) -> Result<(), Halt> {
        self.1 = 0;
        Ok(())
    }
}
