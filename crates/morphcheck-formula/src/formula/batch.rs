//! Evaluates many relations on many cases at once, so that their calls travel together.
//!
//! Each evaluation is a future that waits only on its case's memo. They are polled until all are waiting; then the
//! waiting calls go to the subject in one batch, and they are polled again.

use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use morphcheck::awake;

use super::evaluate::Evaluation;
use super::memo::{Exchange, Memo};
use super::{Formula, Judgement};
use crate::stop::SkipReason;
use crate::{Callee, Caller, Halt, interrupt};
use morphcheck_value::Value;

/// A relation, and a value for each input of the suite that it mentions.
pub type Question<'a> = (&'a Formula, &'a [Value]);

#[derive(Clone, Debug)]
pub struct Ruling {
    pub judgement: Judgement,
    /// The calls that this relation needed, in order.
    pub exchanges: Vec<Exchange>,
    /// Why the case, or a part of it, was not judged, if what a subject returned is the cause.
    pub undecided: Option<String>,
    /// The claim is true only because the subject returned nothing: `None`, NaN, or something empty.
    pub is_empty_answer: bool,
}

impl Ruling {
    fn broken_off() -> Self {
        let judgement = Judgement::Skipped(SkipReason::BrokenOff);
        Self { judgement, exchanges: Vec::new(), undecided: None, is_empty_answer: false }
    }

    pub fn is_broken_off(&self) -> bool {
        matches!(self.judgement, Judgement::Skipped(SkipReason::BrokenOff))
    }
}

enum Task<'a> {
    Running(Pin<Box<dyn Future<Output = Ruling> + 'a>>),
    Done(Ruling),
}

/// Judges sets of questions, each of which shares its calls. `settle` gets each set's position, rulings and calls as
/// soon as it and those before it are done, and may end the work.
pub fn judge(
    sets: &[Vec<Question>],
    callees: &[Callee],
    caller: &mut dyn Caller,
    settle: impl FnMut(usize, Vec<Ruling>, &Memo) -> ControlFlow<()>,
) -> Result<(), Halt> {
    judge_with(sets, &Vec::from_iter(sets.iter().map(|_| Memo::default())), callees, caller, settle)
}

/// The same with a memo for each set, which may know some calls already.
pub fn judge_with(
    sets: &[Vec<Question>],
    memos: &[Memo],
    callees: &[Callee],
    caller: &mut dyn Caller,
    mut settle: impl FnMut(usize, Vec<Ruling>, &Memo) -> ControlFlow<()>,
) -> Result<(), Halt> {
    let start =
        |(&(formula, case), memo)| Task::Running(Box::pin(Evaluation::new(formula, case, memo, callees).rule()));
    let with_memos = sets.iter().zip(memos).map(|(set, memo)| set.iter().zip(std::iter::repeat(memo)));
    let mut tasks = Vec::from_iter(with_memos.map(|set| Vec::from_iter(set.map(start))));
    let mut context = Context::from_waker(Waker::noop());
    let (mut next, mut width) = (0, sets.len());
    let mut calls = Vec::new();
    while next < sets.len() {
        let window = next..sets.len().min(next + width);
        let end = caller.time_to_compute().map(|left| awake::now() + left);
        for task in tasks[window.clone()].iter_mut().flatten() {
            let Task::Running(future) = task else { continue };
            match interrupt::watched(end, || future.as_mut().poll(&mut context)) {
                Some(Poll::Pending) => {}
                Some(Poll::Ready(ruling)) => *task = Task::Done(ruling),
                None => *task = interrupt::check().map(|()| Task::Done(Ruling::broken_off()))?,
            }
        }
        while next < window.end && tasks[next].iter().all(|task| matches!(task, Task::Done(_))) {
            let done = tasks[next]
                .drain(..)
                .filter_map(|task| if let Task::Done(ruling) = task { Some(ruling) } else { None });
            if settle(next, done.collect(), &memos[next]).is_break() {
                return Ok(());
            }
            next += 1;
        }
        if caller.is_impatient() {
            memos[next..window.end].iter().for_each(Memo::give_up_if_stalled);
        }
        calls.clear();
        memos[next..window.end].iter().for_each(|memo| memo.list_waiting(&mut calls));
        if !calls.is_empty() {
            let mut replies = caller.call(&calls)?.into_iter();
            // After a slow failure, settle each set before starting on the next.
            if replies.len() < calls.len() {
                width = 1;
            }
            memos[next..window.end].iter().for_each(|memo| memo.answer(&mut replies));
        }
    }
    Ok(())
}

/// Judges one set of questions.
pub fn judge_set(questions: Vec<Question>, callees: &[Callee], caller: &mut dyn Caller) -> Result<Vec<Ruling>, Halt> {
    let mut found = Vec::new();
    judge(&[questions], callees, caller, |_, rulings, _| {
        found = rulings;
        ControlFlow::Continue(())
    })?;
    Ok(found)
}

pub fn judge_one(question: Question, callees: &[Callee], caller: &mut dyn Caller) -> Result<Ruling, Halt> {
    Ok(judge_set(vec![question], callees, caller)?.remove(0))
}
