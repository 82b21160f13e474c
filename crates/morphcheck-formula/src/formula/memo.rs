//! The calls of one case, each made once however many relations need it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::task::Poll;

use crate::{Answer, Call, Reply};
use morphcheck_value::Value;

#[derive(Clone, Debug)]
pub struct Exchange {
    pub call: Arc<Call>,
    pub reply: Arc<Reply>,
}

impl Exchange {
    pub fn is_large(&self) -> bool {
        self.call.values().chain(self.reply.result()).any(Value::is_large)
    }
}

struct Entry {
    fingerprint: u64,
    call: Arc<Call>,
    reply: Option<Arc<Reply>>,
    /// The evaluations that have yet to take the reply.
    waiters: u32,
}

impl Entry {
    fn exchange(&self) -> Option<Exchange> {
        Some(Exchange { reply: self.reply.clone()?, call: self.call.clone() })
    }
}

#[derive(Default)]
pub struct Memo {
    /// None where one was forgotten.
    entries: RefCell<Vec<Option<Entry>>>,
    /// Calls are answered in order, so all from here on are waiting.
    answered: Cell<usize>,
}

impl Memo {
    /// Waits for the reply to `call`, which goes out with the next batch unless it is known already.
    pub(super) async fn exchange(&self, call: Call) -> Exchange {
        let position = self.enter(call);
        std::future::poll_fn(|_| {
            let mut entries = self.entries.borrow_mut();
            let entry = entries[position].as_mut().expect("it is kept for its waiters");
            entry.exchange().inspect(|_| entry.waiters -= 1).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn enter(&self, call: Call) -> usize {
        let fingerprint = call.values().fold(0_u64, |hash, value| hash.rotate_left(5) ^ value.fingerprint());
        let mut entries = self.entries.borrow_mut();
        let is_shared = |entry: &Entry| !call.inspected && entry.fingerprint == fingerprint && *entry.call == call;
        let position = entries.iter().position(|it| it.as_ref().is_some_and(is_shared)).unwrap_or_else(|| {
            entries.push(Some(Entry { fingerprint, call: Arc::new(call), reply: None, waiters: 0 }));
            entries.len() - 1
        });
        entries[position].iter_mut().for_each(|entry| entry.waiters += 1);
        position
    }

    pub(super) fn list_waiting(&self, calls: &mut Vec<Arc<Call>>) {
        calls.extend(self.entries.borrow()[self.answered.get()..].iter().flatten().map(|entry| entry.call.clone()));
    }

    /// Takes replies for the waiting calls, in the order that they were listed.
    pub(super) fn answer(&self, replies: &mut impl Iterator<Item = Reply>) {
        for (entry, reply) in self.entries.borrow_mut()[self.answered.get()..].iter_mut().flatten().zip(replies) {
            entry.reply = Some(Arc::new(reply));
            self.answered.update(|count| count + 1);
        }
    }

    /// Declines the waiting calls if an earlier one has run into a limit.
    pub(super) fn give_up_if_stalled(&self) {
        let is_slow =
            |entry: &Entry| entry.reply.as_ref().and_then(|it| it.fault()).is_some_and(|it| it.kind.is_slow());
        if self.entries.borrow().iter().flatten().any(is_slow) {
            self.answer(&mut std::iter::repeat(Answer::Declined("was too slow on this case".into()).into()));
        }
    }

    /// Frees the large calls that returned and that `is_spent` picks. One that is asked for again is made again.
    pub fn forget(&self, is_spent: impl Fn(&Arc<Call>) -> bool) {
        let has_returned = |exchange: Exchange| exchange.reply.result().is_some() && exchange.is_large();
        for entry in self.entries.borrow_mut().iter_mut() {
            entry.take_if(|it| it.waiters == 0 && it.exchange().is_some_and(has_returned) && is_spent(&it.call));
        }
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.entries.borrow().iter().flatten().filter_map(Entry::exchange).collect()
    }
}
