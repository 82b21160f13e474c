//! The calls of one case, each made once however many relations need it.

use std::cell::RefCell;
use std::sync::Arc;
use std::task::Poll;

use crate::{Answer, Call, Reply};

#[derive(Clone, Debug)]
pub struct Exchange {
    pub call: Arc<Call>,
    pub reply: Arc<Reply>,
}

struct Entry {
    fingerprint: u64,
    call: Arc<Call>,
    reply: Option<Arc<Reply>>,
}

#[derive(Default)]
pub struct Memo(RefCell<Vec<Entry>>);

impl Memo {
    /// Waits for the reply to `call`, which goes out with the next batch unless it is known already.
    pub(super) async fn exchange(&self, call: Call) -> Exchange {
        let position = self.enter(call);
        std::future::poll_fn(|_| {
            let Entry { call, reply, .. } = &self.0.borrow()[position];
            reply.clone().map_or(Poll::Pending, |reply| Poll::Ready(Exchange { call: call.clone(), reply }))
        })
        .await
    }

    fn enter(&self, call: Call) -> usize {
        let fingerprint = call.values().fold(0_u64, |hash, value| hash.rotate_left(5) ^ value.fingerprint());
        let mut entries = self.0.borrow_mut();
        let is_shared = |entry: &Entry| !call.inspected && entry.fingerprint == fingerprint && *entry.call == call;
        entries.iter().position(is_shared).unwrap_or_else(|| {
            entries.push(Entry { fingerprint, call: Arc::new(call), reply: None });
            entries.len() - 1
        })
    }

    pub(super) fn list_waiting(&self, calls: &mut Vec<Arc<Call>>) {
        calls.extend(self.0.borrow().iter().filter(|entry| entry.reply.is_none()).map(|entry| entry.call.clone()));
    }

    /// Takes replies for the waiting calls, in the order that they were listed.
    pub(super) fn answer(&self, replies: &mut impl Iterator<Item = Reply>) {
        for (entry, reply) in self.0.borrow_mut().iter_mut().filter(|entry| entry.reply.is_none()).zip(replies) {
            entry.reply = Some(Arc::new(reply));
        }
    }

    /// Declines the waiting calls if an earlier one has run into a limit.
    pub(super) fn give_up_if_stalled(&self) {
        let is_slow =
            |entry: &Entry| entry.reply.as_ref().and_then(|it| it.fault()).is_some_and(|it| it.kind.is_slow());
        if self.0.borrow().iter().any(is_slow) {
            self.answer(&mut std::iter::repeat(Answer::Declined("was too slow on this case".into()).into()));
        }
    }

    pub fn call_count(&self) -> usize {
        self.0.borrow().iter().filter(|entry| entry.call.operation.is_none()).count()
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        let answered = |entry: &Entry| Some(Exchange { call: entry.call.clone(), reply: entry.reply.clone()? });
        self.0.borrow().iter().filter_map(answered).collect()
    }
}
