//! The interface between formulas and the programs that they call.

use std::sync::Arc;

use morphcheck::results::FailureKind;

use crate::driver::Driver;
use crate::{Problem, SharedSearch, Trace};
use morphcheck_value::Value;

/// What a formula knows about a subject or helper.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Callee {
    pub name: String,
    pub is_helper: bool,
    /// A relation that is a Python function. It counts as a helper too.
    pub is_relation: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// An index into the suite's callees.
    pub callee: usize,
    pub args: Vec<Value>,
    pub keywords: Vec<(Arc<str>, Value)>,
    /// Made by `call(f, ...)`: never shared, and the arguments are wanted back.
    pub inspected: bool,
    /// It is made again and again, and fails if memory keeps growing. A host answers it with its bytes in use.
    pub repeated: bool,
    /// Its trace is wanted, if the subject has source to instrument.
    pub traced: bool,
    /// The callee is a step function that this drives, and the arguments are the driver's.
    pub driver: Option<&'static Driver>,
    /// Which of a relation's `repeats` it belongs to. Calls are shared only within one.
    pub turn: u32,
    /// Counts the repeats of an expression, as in `f(x) == f(x)`. Calls are shared only within one.
    pub copy: u32,
    /// Values that are one object with an earlier one: the position of each among `values`, and that of the first.
    pub aliases: Vec<(usize, usize)>,
    /// In place of the callee, its Python host does this to the objects among the arguments.
    pub operation: Option<&'static str>,
    /// It runs in place of the callee, which is just one of those that it calls.
    pub search: Option<SharedSearch>,
}

impl Call {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.args.iter().chain(self.keywords.iter().map(|(_, value)| value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.keywords.iter_mut().map(|(_, value)| value))
    }

    pub fn with_each_value(&self, change: impl Fn(&Value) -> Value) -> Self {
        let mut call = self.clone();
        call.values_mut().for_each(|value| *value = change(value));
        call
    }
}

/// A call that went wrong by the subject's own doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FailureKind,
    /// Equal for faults that come from the same place in the subject.
    pub site: String,
    /// Reads after the subject's name: "raised ValueError: too small".
    pub message: String,
    pub traceback: String,
    /// The type of an exception.
    pub raised: Option<String>,
    /// The signal that killed the subject.
    pub signal: Option<i32>,
    /// It ran past an output whose size was only guessed.
    pub overran_guess: bool,
}

impl Fault {
    pub fn new(kind: FailureKind, site: impl Into<String>, message: impl Into<String>) -> Self {
        let (site, message) = (site.into(), message.into());
        Self { kind, site, message, traceback: String::new(), raised: None, signal: None, overran_guess: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Returned(Value),
    Failed(Box<Fault>),
    /// These arguments can't be passed, or the result can't be held; the case is skipped for this reason.
    Declined(String),
    /// No arguments of this sort can be passed to this form of subject.
    Inapplicable(String),
    /// The suite doesn't match the subject. Reads after its name.
    Misused(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub answer: Answer,
    /// The call's values after an inspected call, as far as the subject could have changed them. Python adds
    /// the parts within them, and which of all those its result is, for a relation that holds them too.
    pub args_after: Option<Vec<Value>>,
    /// Known only for a call that was sent on its own.
    pub printed: String,
    pub trace: Option<Arc<Trace>>,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Self {
        Self { answer, args_after: None, printed: String::new(), trace: None }
    }
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        Answer::Failed(Box::new(fault)).into()
    }
}

impl Reply {
    pub fn result(&self) -> Option<&Value> {
        if let Answer::Returned(result) = &self.answer { Some(result) } else { None }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Answer::Failed(fault) = &self.answer { Some(fault) } else { None }
    }
}

/// Why no more calls can be made.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    Interrupted,
    /// A subject doesn't load, or an input can't be read.
    Broken(Problem),
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Self::Broken(problem)
    }
}

pub trait Caller {
    /// Makes the calls in order and replies to at least the first. It replies to fewer than all only after a slow
    /// failure, so that the run can decide whether more of those are worth the wait.
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt>;

    /// Whether a case makes no more calls once one of them has run into a limit, since they would wait as long.
    fn is_impatient(&self) -> bool {
        false
    }

    /// How much longer formulas may compute. One that takes longer is broken off, and its case skipped.
    fn time_to_compute(&self) -> Option<std::time::Duration> {
        None
    }

    /// What one call returns, if it does.
    fn result(&mut self, call: Call) -> Result<Option<Value>, Halt> {
        let answer = self.call(&[Arc::new(call)])?.pop().map(|reply| reply.answer);
        Ok(if let Some(Answer::Returned(result)) = answer { Some(result) } else { None })
    }
}
