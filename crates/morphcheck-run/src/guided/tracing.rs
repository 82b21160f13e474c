//! A caller whose calls are traced.

use std::sync::Arc;

use morphcheck_formula::{Call, Caller, Halt, Reply};

/// Has every call traced, but for those that are repeated to find a leak.
pub struct Tracing<'a>(pub &'a mut dyn Caller);

impl Caller for Tracing<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let traced = |call: &Arc<Call>| Arc::new(Call { traced: !call.repeated, ..Call::clone(call) });
        self.0.call(&Vec::from_iter(calls.iter().map(traced)))
    }

    fn is_impatient(&self) -> bool {
        true
    }
}
