//! Calls one function on many workers, and keeps to the clock.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use morphcheck::random::{Rng, Stream};
use morphcheck::runner;
use morphcheck_formula::call::{Answer, Call, Callee, Caller, Fault, Halt, Reply};
use morphcheck_formula::formula::Formula;
use morphcheck_formula::formula::batch::{Ruling, judge};
use morphcheck_subject::Session;
use morphcheck_value::Value;

/// The size of the inputs on which the pace is measured.
const USUAL_WEIGHT: f64 = 500.0;
/// The clock is read about this often.
const STRIDE_SECONDS: f64 = 0.03;
const MOST_CASES_AT_ONCE: usize = 8;
const TOO_LATE: &str = "was not called in time";

pub fn is_too_late(answer: &Answer) -> bool {
    matches!(answer, Answer::Declined(words) if words == TOO_LATE)
}

pub fn callees() -> [Callee; 1] {
    [Callee { name: "f".into(), is_helper: false, is_relation: false }]
}

pub struct Lab<'a, 'b> {
    sessions: &'b mut [Session<'a>],
    /// Which of the sessions' subjects `f` is.
    pub callee: usize,
    /// Seconds for a call on an input of the usual size.
    pub pace: f64,
    pub calls: AtomicU64,
    /// Whether the clock has cost any case.
    pub was_cut: bool,
    began: Instant,
    budget: Duration,
    deadline: Instant,
    stream: Stream,
    drawn: u64,
}

/// Declines the calls that come too late.
struct Line<'a, 'b> {
    session: &'b mut Session<'a>,
    callee: usize,
    pace: f64,
    calls: &'b AtomicU64,
    deadline: Instant,
}

/// The time limit comes from the budget, and there may be no suite.
pub fn what_it_did(fault: &Fault) -> &str {
    fault.message.trim_end_matches(" (the suite's `timeout`)")
}

fn cost(pace: f64, weight: usize) -> f64 {
    pace * (weight as f64 / USUAL_WEIGHT).max(1.0)
}

impl Caller for Line<'_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let mut replies = Vec::new();
        while replies.len() < calls.len() && Instant::now() < self.deadline {
            let (mut batch, mut seconds) = (Vec::new(), 0.0);
            for call in &calls[replies.len()..] {
                batch.push(Arc::new(Call { callee: self.callee, ..Call::clone(call) }));
                seconds += cost(self.pace, call.values().map(Value::weight).sum());
                if seconds > STRIDE_SECONDS {
                    break;
                }
            }
            let answered = self.session.call(&batch)?;
            self.calls.fetch_add(answered.len() as u64, Ordering::Relaxed);
            let was_slow = answered.iter().any(|reply| reply.fault().is_some_and(|fault| fault.kind.is_slow()));
            replies.extend(answered);
            // The next calls on this input would wait as long.
            if was_slow {
                self.deadline = Instant::now();
            }
        }
        replies.resize(calls.len(), Answer::Declined(TOO_LATE.into()).into());
        Ok(replies)
    }
}

impl<'a, 'b> Lab<'a, 'b> {
    pub fn new(sessions: &'b mut [Session<'a>], callee: usize, seed: u64, budget: Duration) -> Self {
        let (began, stream, calls) = (Instant::now(), Stream::new(seed), AtomicU64::new(0));
        Self { sessions, callee, pace: 1.0, calls, was_cut: false, began, budget, deadline: began, stream, drawn: 0 }
    }

    /// Begins a stage that ends at this share of the budget. Its inputs don't depend on how far earlier ones got.
    pub fn begin(&mut self, stage: &str, seed: u64, end: f64) {
        (self.stream, self.drawn) = (Stream::new(seed).named(stage), 0);
        self.deadline = (self.began + self.budget.mul_f64(end)).max(Instant::now() + self.budget / 25);
    }

    /// Gives the next piece of work one of so many equal shares of the time until `end`.
    pub fn share(&mut self, end: Instant, shares: usize) {
        self.deadline = Instant::now() + end.saturating_duration_since(Instant::now()) / shares as u32;
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn is_late(&mut self) -> bool {
        let is_late = Instant::now() >= self.deadline;
        self.was_cut |= is_late;
        is_late
    }

    pub fn limit_calls_to(&mut self, timeout: Duration) {
        self.sessions.iter_mut().for_each(|it| it.limits.timeout = it.subjects().limits.timeout.min(timeout));
    }

    /// The longest that one call may take.
    pub fn call_limit(&self) -> Duration {
        self.sessions[0].limits.timeout
    }

    pub fn refresh(&mut self) -> Result<(), Halt> {
        self.sessions.iter_mut().try_for_each(Session::refresh)
    }

    pub fn rng(&mut self) -> Rng {
        self.drawn += 1;
        self.stream.at(self.drawn)
    }

    /// Work that has begun may run a little over, rather than be lost.
    fn last_call(&self) -> Instant {
        self.deadline.max(Instant::now()) + self.budget / 20
    }

    pub fn call(&mut self, inputs: &[Value]) -> Result<Vec<Answer>, Halt> {
        let call = |x: &Value| Arc::new(Call { callee: 0, args: vec![x.clone()], ..Call::default() });
        let (callee, pace, deadline) = (self.callee, self.pace, self.last_call());
        let mut line = Line { session: &mut self.sessions[0], callee, pace, calls: &self.calls, deadline };
        Ok(line.call(&Vec::from_iter(inputs.iter().map(call)))?.into_iter().map(|reply| reply.answer).collect())
    }

    pub fn result(&mut self, x: &Value) -> Result<Option<Value>, Halt> {
        Ok(if let Some(Answer::Returned(y)) = self.call(std::slice::from_ref(x))?.pop() { Some(y) } else { None })
    }

    pub fn rule(&mut self, formula: &Formula, case: &[Value]) -> Result<Ruling, Halt> {
        let (callee, pace, deadline) = (self.callee, self.pace, self.last_call());
        let mut line = Line { session: &mut self.sessions[0], callee, pace, calls: &self.calls, deadline };
        morphcheck_formula::formula::batch::judge_one((formula, case), &callees(), &mut line)
    }

    /// Judges every formula on each case that there is time for. `digest` gets the positions of the case and the formula.
    pub fn rule_all<T: Send>(
        &mut self,
        formulas: &[&Formula],
        cases: &[&[Value]],
        digest: impl Fn(usize, usize, &Ruling) -> T + Sync,
    ) -> Result<Vec<(usize, Vec<T>)>, Halt> {
        let (callee, pace, deadline, last_call) = (self.callee, self.pace, self.deadline, self.last_call());
        let mut chunks: Vec<std::ops::Range<usize>> = Vec::new();
        let mut seconds = f64::INFINITY;
        for (at, case) in cases.iter().enumerate() {
            seconds += cost(pace, case[0].weight()) * formulas.len() as f64;
            match chunks.last_mut().filter(|chunk| seconds < STRIDE_SECONDS && chunk.len() < MOST_CASES_AT_ONCE) {
                Some(chunk) => chunk.end += 1,
                None => {
                    chunks.push(at..at + 1);
                    seconds = cost(pace, case[0].weight()) * formulas.len() as f64;
                }
            }
        }
        let calls = &self.calls;
        let done = runner::map(self.sessions, &chunks, |session, chunk| {
            let mut found = Vec::new();
            if Instant::now() < deadline {
                let questions = |at: usize| formulas.iter().map(|&formula| (formula, cases[at])).collect();
                let mut line = Line { session, callee, pace, calls, deadline: last_call };
                judge(&Vec::from_iter(chunk.clone().map(questions)), &callees(), &mut line, |set, rulings, _| {
                    let at = chunk.start + set;
                    found.push((at, rulings.iter().enumerate().map(|(law, it)| digest(at, law, it)).collect()));
                    ControlFlow::Continue(())
                })?;
            }
            Ok(found)
        });
        let done: Vec<_> = done.into_iter().collect::<Result<Vec<_>, Halt>>()?.into_iter().flatten().collect();
        self.was_cut |= done.len() < cases.len();
        Ok(done)
    }
}
