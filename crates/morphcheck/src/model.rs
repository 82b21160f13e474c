//! Checks a stateful subject, operation by operation, against a simpler model of it.

use std::fmt::{self, Debug};
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::check::{Outcome, Step};
use crate::spaces::{Sequences, Space, inclusive};

type Apply<M, O, R> = dyn Fn(&mut M, &O) -> R + Send + Sync;
type Precondition<M, O> = dyn Fn(&M, &O) -> bool + Send + Sync;

/// What a subject should do: a state `M`, and for each operation `O` the next state and an answer `R`.
///
/// ```
/// use std::collections::VecDeque;
///
/// use morphcheck::{Model, Space, check, ints};
///
/// // `Some` pushes, and `None` pops.
/// let stack = Model::new(Vec::new(), |items, operation: &Option<u8>| match *operation {
///     Some(item) => (items.push(item), None).1,
///     None => items.pop(),
/// })
/// .precondition(|items, operation| operation.is_some() || !items.is_empty());
///
/// let report = check(stack.sequences(ints(0..9).options(), 1..=20))
///     .relation("is a stack", move |operations| {
///         stack.agrees(operations, VecDeque::new(), |queue, operation| match *operation {
///             Some(item) => (queue.push_back(item), None).1,
///             None => queue.pop_front(),
///         })
///     })
///     .run();
/// assert_eq!(report.failures()[0].case().unwrap().len(), 3);
/// assert!(report.to_string().contains("step 3 of 3 diverged: None"));
/// ```
pub struct Model<M, O, R> {
    start: M,
    apply: Arc<Apply<M, O, R>>,
    preconditions: Vec<Arc<Precondition<M, O>>>,
}

impl<M: Clone, O, R> Model<M, O, R> {
    /// A model that begins each sequence as `start`. `apply` changes it, and returns what the subject should.
    pub fn new(start: M, apply: impl Fn(&mut M, &O) -> R + Send + Sync + 'static) -> Self {
        Self { start, apply: Arc::new(apply), preconditions: Vec::new() }
    }

    /// Allows an operation only in the states that `allows` accepts, and any earlier precondition too.
    #[must_use]
    pub fn precondition(mut self, allows: impl Fn(&M, &O) -> bool + Send + Sync + 'static) -> Self {
        self.preconditions.push(Arc::new(allows));
        self
    }

    /// The sequences of so many operations that meet their preconditions. The size of one is its length.
    #[track_caller]
    pub fn sequences<S, L>(&self, operations: S, lengths: L) -> impl Space<Case = Vec<O>> + use<M, O, R, S, L>
    where
        S: Space<Case = O>,
        L: RangeBounds<usize>,
        M: Send + Sync + 'static,
        O: 'static,
        R: 'static,
    {
        Sequences::new(operations, inclusive(lengths), self.clone())
    }

    /// Holds if `apply` answers each operation on `subject` as the model does. A failure names the step.
    pub fn agrees<T>(&self, operations: &[O], mut subject: T, mut apply: impl FnMut(&mut T, &O) -> R) -> Outcome
    where
        M: Debug,
        O: Debug,
        R: Debug + PartialEq,
    {
        self.each_step(operations, |operation, expected, _| {
            let (subject, model) = (apply(&mut subject, operation), expected);
            crate::equal!(subject, model)
        })
    }

    /// Holds if `judge` does at every step: for invariants, and answers that need not be equal.
    ///
    /// It is given the operation, the model's answer and the model's state afterwards. The case is skipped if it
    /// breaks a precondition, or if no step is judged.
    pub fn each_step<J: Into<Outcome>>(&self, operations: &[O], mut judge: impl FnMut(&O, R, &M) -> J) -> Outcome
    where
        M: Debug,
        O: Debug,
    {
        let (mut state, mut outcome) = (self.start(), Outcome::skip());
        for (at, operation) in operations.iter().enumerate() {
            let step = Step { number: at + 1, of: operations.len() };
            let judged = step.run(|| {
                let expected = self.allows(&state, operation).then(|| (self.apply)(&mut state, operation))?;
                Some(judge(operation, expected, &state).into())
            });
            match judged {
                None => return Outcome::skip(),
                Some(judged) if judged.is_violated() => {
                    return judged.noting(format!("{step} diverged: {operation:?}\nthe model is then {state:?}"));
                }
                Some(judged) if judged.is_skipped() => {}
                Some(held) => outcome = held,
            }
        }
        outcome
    }

    pub(crate) fn start(&self) -> M {
        self.start.clone()
    }

    pub(crate) fn has_precondition(&self) -> bool {
        !self.preconditions.is_empty()
    }

    fn allows(&self, state: &M, operation: &O) -> bool {
        self.preconditions.iter().all(|allows| allows(state, operation))
    }

    /// Applies the operation if it is allowed, and says whether it was.
    pub(crate) fn advance(&self, state: &mut M, operation: &O) -> bool {
        self.allows(state, operation).then(|| (self.apply)(state, operation)).is_some()
    }
}

impl<M: Clone, O, R> Clone for Model<M, O, R> {
    fn clone(&self) -> Self {
        Self { start: self.start(), apply: Arc::clone(&self.apply), preconditions: self.preconditions.clone() }
    }
}

impl<M: Debug, O, R> Debug for Model<M, O, R> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Model").field("start", &self.start).finish_non_exhaustive()
    }
}
