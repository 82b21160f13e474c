//! A worker that makes a function fit to be searched: it seeds it, or gives it all but one of its arguments.

use std::sync::Arc;
use std::time::Duration;

use morphcheck_formula::{Call, Caller, Halt, Reply};
use morphcheck_run::Worker;
use morphcheck_subject::Limits;

/// A whole call, and the place among its values of the one argument that the search gives.
pub struct Completion {
    pub call: Call,
    pub place: usize,
}

/// Makes a whole call of one that has only what a search gives.
pub trait Completes: Sync {
    fn of(&self, call: &Call) -> Call;

    /// Where the search's first argument stands among the whole call's values.
    fn place(&self) -> usize;
}

pub struct Adapter<'a> {
    worker: &'a mut dyn Worker,
    /// It goes before each call.
    seeding: Option<Arc<Call>>,
    completion: Option<&'a dyn Completes>,
}

pub fn adapted<'a>(
    workers: &'a mut [impl Worker],
    seeding: Option<&Call>,
    completion: Option<&'a dyn Completes>,
) -> Vec<Adapter<'a>> {
    workers.iter_mut().map(|worker| Adapter { worker, seeding: seeding.cloned().map(Arc::new), completion }).collect()
}

impl Completes for Completion {
    fn place(&self) -> usize {
        self.place
    }

    fn of(&self, call: &Call) -> Call {
        let mut whole = Call { args: self.call.args.clone(), keywords: self.call.keywords.clone(), ..call.clone() };
        whole.values_mut().skip(self.place).zip(&call.args).for_each(|(own, given)| *own = given.clone());
        whole
    }
}

impl Caller for Adapter<'_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let whole = |call: &Arc<Call>| match self.completion {
            Some(completion) if call.operation.is_none() => Arc::new(completion.of(call)),
            _ => call.clone(),
        };
        let sent = Vec::from_iter(calls.iter().flat_map(|call| self.seeding.clone().into_iter().chain([whole(call)])));
        let (mut replies, stride) = (self.worker.call(&sent)?, sent.len() / calls.len().max(1));
        if stride > 1 {
            // Where a seeding was the last to be answered, its slow failure stands for the call's.
            replies = replies.chunks(stride).filter_map(|pair| pair.last().cloned()).collect();
        }
        for after in replies.iter_mut().filter_map(|it| it.args_after.as_mut()) {
            if let Some(place) = self.completion.map(Completes::place).filter(|place| *place < after.len()) {
                after.swap(0, place);
            }
        }
        Ok(replies)
    }
}

impl Worker for Adapter<'_> {
    fn load(&mut self) -> Result<(), Halt> {
        self.worker.load()
    }

    fn refresh(&mut self) -> Result<(), Halt> {
        self.worker.refresh()
    }

    fn set_limits(&mut self, limits: Limits) {
        self.worker.set_limits(limits);
    }

    fn slowest(&self) -> Duration {
        self.worker.slowest()
    }
}
