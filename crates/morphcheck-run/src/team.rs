//! Several workers that look into one failure together.

use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck::runner;
use morphcheck_formula::{Call, Caller, Halt, Reply};
use morphcheck_subject::Limits;

use crate::worker::Worker;

/// Quicker calls aren't worth a thread, or a case that is tried ahead and turns out not to be needed.
const SLOW_CALL: Duration = Duration::from_millis(4);

/// The first makes all calls whose order matters.
pub struct Team<'a, W> {
    members: &'a mut [W],
    is_slow: bool,
}

impl<'a, W: Worker> Team<'a, W> {
    /// So many teams of nearly one size, or one for each worker if those are fewer.
    pub fn divide(mut workers: &'a mut [W], count: usize) -> Vec<Self> {
        let team = |left: usize| {
            let members = workers.split_off_mut(..workers.len().div_ceil(left))?;
            (!members.is_empty()).then_some(Self { members, is_slow: false })
        };
        (1..=count).rev().map_while(team).collect()
    }
}

impl<W: Worker> Caller for Team<'_, W> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.members[0].call(calls)
    }
}

impl<W: Worker> Worker for Team<'_, W> {
    fn refresh(&mut self) -> Result<(), Halt> {
        self.members.iter_mut().try_for_each(W::refresh)
    }

    fn set_limits(&mut self, limits: Limits) {
        self.members.iter_mut().for_each(|member| member.set_limits(limits));
    }

    fn breadth(&self) -> usize {
        if self.is_slow { self.members.len() } else { 1 }
    }

    fn call_apart(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let (shares, began) = (Vec::from_iter(calls.chunks(calls.len().div_ceil(self.breadth()))), Instant::now());
        let answered = match shares.len() {
            1 => vec![self.call(calls)],
            count => runner::map(&mut self.members[..count], &shares, |member, share| member.call(share)),
        };
        self.is_slow = began.elapsed() >= SLOW_CALL * shares[0].len() as u32;
        let mut replies = Vec::new();
        for (share, answered) in shares.iter().zip(answered) {
            let wanted = replies.len() + share.len();
            replies.extend(answered?);
            if replies.len() < wanted {
                break;
            }
        }
        Ok(replies)
    }
}

/// Makes calls that don't depend on each other on all of a worker's members.
pub struct Apart<'a>(pub &'a mut dyn Worker);

impl Caller for Apart<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.0.call_apart(calls)
    }

    fn is_impatient(&self) -> bool {
        self.0.is_impatient()
    }
}
