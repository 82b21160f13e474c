//! Runs a suite that is in memory through the loop, stage by stage. The work of a stage is fixed, and the budget only
//! caps it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use morphcheck::random::{Rng, Stream};
use morphcheck_formula::{Answer, Call, Caller, Case, Fault, Halt, Judgement, Reply, Ruling};
use morphcheck_run::batch::{self, Part};
use morphcheck_run::threads::{self, Digest, Pace};
use morphcheck_run::{Deadline, Worker};
use morphcheck_subject::Limits;
use morphcheck_suite::Suite;
use morphcheck_value::Value;

use crate::plan::Plan;

/// A call on fewer values than this takes as long as one on so many.
const LEAST_WEIGHT: usize = 500;
/// The clock is read about this often.
const STRIDE_SECONDS: f64 = 0.03;
/// However short the budget, a call isn't taken for a hang sooner: a busy machine can keep it waiting that long.
pub const LEAST_TIMEOUT: Duration = Duration::from_millis(500);
/// Compiled code raises these on purpose, from a line that only calls it.
const DELIBERATE: [&str; 2] = ["RuntimeError", "NotImplementedError"];

/// The time limit comes from the budget, and there may be no suite.
pub fn what_it_did(fault: &Fault) -> &str {
    fault.message.trim_end_matches(" (the suite's `timeout`)")
}

/// Whether the innermost frame is Python, and no `raise` or `assert` statement.
pub fn is_accident(fault: &Fault) -> bool {
    let Some((_, innermost)) = fault.traceback.rsplit_once("  File \"") else { return false };
    let mut lines = innermost.lines();
    let is_python = lines.next().is_some_and(|place| place.contains(".py\""));
    let is_deliberate = lines.next().is_some_and(|line| line.contains("raise ") || line.contains("assert "));
    is_python && !is_deliberate && fault.raised.as_deref().is_some_and(|it| !DELIBERATE.contains(&it))
}

/// A worker that counts its calls, and declines those that come too late.
pub struct Capped<'a> {
    worker: &'a mut dyn Worker,
    deadline: Deadline,
    limits: Limits,
    /// Seconds for each value, in the latest calls.
    pace: f64,
    calls: u64,
}

impl Caller for Capped<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let mut replies = Vec::new();
        while replies.len() < calls.len() && !self.deadline.is_past() {
            let (waiting, began) = (&calls[replies.len()..], (self.deadline.clock)());
            let (mut count, mut weight) = (0, 0.0);
            while count < waiting.len() && weight * self.pace < STRIDE_SECONDS {
                weight += waiting[count].values().map(Value::weight).sum::<usize>().max(LEAST_WEIGHT) as f64;
                count += 1;
            }
            let answered = self.worker.call(&waiting[..count])?;
            self.pace = ((self.deadline.clock)() - began).as_secs_f64() / weight;
            self.calls += answered.len() as u64;
            let was_slow = answered.iter().filter_map(Reply::fault).any(|fault| fault.kind.is_slow());
            replies.extend(answered);
            if was_slow {
                // Further hangs must not use up the budget. A finding is confirmed under the full limit.
                let timeout = (self.limits.timeout / 10).max(10 * self.worker.slowest()).min(self.limits.timeout);
                self.worker.set_limits(Limits { timeout, ..self.limits });
                return Ok(replies);
            }
        }
        replies.resize(calls.len(), Answer::Declined("was not called in time".into()).into());
        Ok(replies)
    }

    fn is_impatient(&self) -> bool {
        true
    }
}

impl Worker for Capped<'_> {
    fn refresh(&mut self) -> Result<(), Halt> {
        self.worker.refresh()
    }
}

pub struct Runner<'a> {
    pub plan: &'a Plan<'a>,
    pub suite: Suite,
    pub deadline: Deadline,
    /// The stages in which the cap has cost some work.
    pub cut_short: Vec<&'static str>,
    workers: Vec<Capped<'a>>,
    began: Instant,
    stage: &'static str,
    drawn: u64,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan, workers: &'a mut [impl Worker]) -> Self {
        let (deadline, began) = (Deadline::after(plan.clock, None), (plan.clock)());
        let (limits, pace, calls) = (plan.limits, 1.0, 0);
        let workers = workers.iter_mut().map(|worker| Capped { worker, deadline, limits, pace, calls }).collect();
        let suite = plan.suite(0, Vec::new());
        Self { plan, suite, deadline, cut_short: Vec::new(), workers, began, stage: "", drawn: 0 }
    }

    /// Begins a stage that must end by this share of the budget. Its inputs don't depend on how far earlier ones got.
    pub fn begin(&mut self, stage: &'static str, end: f64) {
        let Plan { announce, budget, clock, .. } = *self.plan;
        announce(stage);
        (self.stage, self.drawn) = (stage, 0);
        self.deadline.at = Some((self.began + budget.mul_f64(end)).max(clock() + budget / 25));
    }

    pub fn note_cut(&mut self) {
        if !self.cut_short.contains(&self.stage) {
            self.cut_short.push(self.stage);
        }
    }

    /// For a caller that has work left, and leaves it if this is true.
    pub fn is_late(&mut self) -> bool {
        let is_late = self.deadline.is_past();
        if is_late {
            self.note_cut();
        }
        is_late
    }

    pub fn calls(&self) -> u64 {
        self.workers.iter().map(|it| it.calls).sum()
    }

    pub fn slowest(&self) -> Duration {
        self.workers[0].worker.slowest()
    }

    pub fn limit_calls_to(&mut self, timeout: Duration) {
        let limits = Limits { timeout: timeout.max(LEAST_TIMEOUT).min(self.plan.limits.timeout), ..self.plan.limits };
        for capped in &mut self.workers {
            capped.limits = limits;
            capped.worker.set_limits(limits);
        }
    }

    pub fn refresh(&mut self) -> Result<(), Halt> {
        self.workers.iter_mut().try_for_each(Worker::refresh)
    }

    pub fn rng(&mut self) -> Rng {
        self.drawn += 1;
        Stream::new(self.plan.seed).named(self.stage).at(self.drawn)
    }

    /// Work that has begun may run a little over, rather than be lost.
    fn allow_last_calls(&mut self) -> Deadline {
        let last = Deadline::after(self.plan.clock, Some(self.deadline.left() + self.plan.budget / 20));
        self.workers.iter_mut().for_each(|it| it.deadline = last);
        last
    }

    pub fn caller(&mut self) -> &mut dyn Caller {
        self.allow_last_calls();
        &mut self.workers[0]
    }

    pub fn judge(&mut self, relation: usize, case: Case) -> Result<Ruling, Halt> {
        let last = self.allow_last_calls();
        let ruling = batch::judge(&self.suite, &mut self.workers[0], &Part::one(case, relation)?)?.remove(0);
        if was_cut(&ruling, last) {
            self.note_cut();
        }
        Ok(ruling)
    }

    /// A reply to each, even after one that was slow.
    pub fn call_all(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let (last, mut replies) = (self.allow_last_calls(), Vec::new());
        while replies.len() < calls.len() {
            replies.extend(self.workers[0].call(&calls[replies.len()..])?);
        }
        if last.is_past() && replies.iter().any(|it| matches!(it.answer, Answer::Declined(_))) {
            self.note_cut();
        }
        Ok(replies)
    }

    /// The same relations on each case. `digest` is told the case's position and the relation.
    pub fn judge_all<T: Send>(
        &mut self,
        relations: &[usize],
        cases: &[&Case],
        digest: impl Fn(usize, usize, &Ruling) -> T + Sync,
    ) -> Result<Vec<Vec<Option<T>>>, Halt> {
        let sets =
            Vec::from_iter(cases.iter().map(|&case| vec![Part { case: case.clone(), relations: relations.into() }]));
        self.judge_sets(&sets, |at, position, ruling| digest(at, relations[position], ruling))
    }

    /// For each of the first sets that there is time for, what `digest` makes of each ruling, unless its calls came too
    /// late. `digest` is told the positions of the set and of the ruling.
    pub fn judge_sets<T: Send>(
        &mut self,
        sets: &[Vec<Part>],
        digest: impl Fn(usize, usize, &Ruling) -> T + Sync,
    ) -> Result<Vec<Vec<Option<T>>>, Halt> {
        let (last, mut all) = (self.allow_last_calls(), Vec::new());
        let source = |at: u64| Ok(sets[at as usize].clone());
        let digest = Digest {
            start: |position, _: &[Part]| (position as usize, Vec::new()),
            add: |(position, read): &mut (usize, Vec<_>), _, _: &Case, ruling: Ruling| {
                read.push((!was_cut(&ruling, last)).then(|| digest(*position, read.len(), &ruling)));
            },
        };
        let jobs = self.workers.len().min(sets.len());
        let absorb = |more: Vec<(usize, _)>| {
            all.extend(more.into_iter().map(|(_, read)| read));
            ControlFlow::Continue(())
        };
        threads::run(
            &self.suite,
            &mut self.workers[..jobs],
            0..sets.len() as u64,
            Pace { deadline: self.deadline, is_paused: &|| false },
            source,
            digest,
            absorb,
        )?;
        if all.len() < sets.len() || all.iter().flatten().any(Option::is_none) {
            self.note_cut();
        }
        Ok(all)
    }
}

/// A call that failed has said enough, though the rest came too late.
fn was_cut(ruling: &Ruling, last_call: Deadline) -> bool {
    let is_declined = ruling.exchanges.iter().any(|it| matches!(it.reply.answer, Answer::Declined(_)));
    is_declined && last_call.is_past() && !matches!(ruling.judgement, Judgement::Faulted(..))
}
