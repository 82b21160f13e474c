//! One call of the unmutated subject: its reply, and what it took.

use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck_formula::{Call, Caller, Halt, Reply};
use morphcheck_subject::{ProbeMemory, Session, Word};
use serde::{Deserialize, Serialize};

/// The probes, steps and time of a call.
#[derive(Clone, Serialize, Deserialize)]
pub struct Effort {
    pub hits: Vec<u32>,
    pub steps: u64,
    /// The probes and steps that its repeat did without.
    pub lasting: Vec<u32>,
    pub warm_up: u64,
    /// Zero for a call that failed.
    pub time: Duration,
}

/// What the unmutated subject did with a call.
pub struct Observation {
    pub reply: Reply,
    pub effort: Effort,
    pub is_flaky: bool,
}

pub fn probe_memory<'a>(session: &'a Session) -> &'a ProbeMemory {
    &session.watch.as_ref().expect("`mutate` has only watched sessions").probe_memory
}

/// Makes a call on its own, so that the probes that were hit are its own.
pub fn attempt(session: &mut Session, call: &Arc<Call>) -> Result<(Reply, Effort), Halt> {
    session.load()?;
    let began = Instant::now();
    let mut reply = session.call(std::slice::from_ref(call))?.remove(0);
    let time = if reply.fault().is_none() { began.elapsed() } else { Duration::ZERO };
    reply.printed.clear();
    let (hits, steps) = (probe_memory(session).take_hits(), probe_memory(session).get(Word::Steps));
    Ok((reply, Effort { hits, steps, lasting: Vec::new(), warm_up: 0, time }))
}
