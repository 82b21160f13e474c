//! Keeps a thread on one processor with a program that it takes turns with, many thousand times a second. To wake an
//! idle processor for each turn costs more than the turn.

use std::sync::Mutex;
use std::thread::ThreadId;

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

static CLAIMS: Mutex<Vec<(ThreadId, usize)>> = Mutex::new(Vec::new());

pub struct Processor {
    claim: (ThreadId, usize),
    allowed: CpuSet,
}

impl Processor {
    /// One that the other threads have claimed least, and if possible the one that this is on.
    pub fn claim() -> Self {
        let (thread, allowed) = (std::thread::current().id(), sched_getaffinity(None).unwrap_or_default());
        let (mut claims, present) = (CLAIMS.lock().expect("nothing panics under this lock"), sched_getcpu());
        let others = |number| claims.iter().filter(|it| it.1 == number && it.0 != thread).count();
        let rank = |&number: &usize| (!claims.contains(&(thread, number)), others(number), number != present);
        let number = (0..CpuSet::MAX_CPU).filter(|&it| allowed.is_set(it)).min_by_key(rank).unwrap_or(0);
        claims.push((thread, number));
        Self { claim: (thread, number), allowed }
    }

    /// A program that `work` starts stays there for good.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut only = CpuSet::new();
        only.set(self.claim.1);
        _ = sched_setaffinity(None, &only);
        let result = work();
        _ = sched_setaffinity(None, &self.allowed);
        result
    }
}

impl Drop for Processor {
    fn drop(&mut self) {
        let mut claims = CLAIMS.lock().expect("nothing panics under this lock");
        if let Some(at) = claims.iter().position(|it| *it == self.claim) {
            claims.swap_remove(at);
        }
    }
}
