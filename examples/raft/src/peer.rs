//! The harness: what an application has to do around a `RawNode`.

use std::collections::BTreeSet;

use raft::storage::MemStorage;
use raft::{Config, INVALID_ID, RawNode, StateRole, eraftpb};

use crate::message::{Body, Event, Message, Params, id};

pub struct Peer {
    pub node: RawNode<MemStorage>,
    /// The terms that it has led, across crashes. Only the oracle reads it.
    pub led: BTreeSet<u64>,
    pub params: Params,
}

fn boot(id: u64, disk: MemStorage) -> RawNode<MemStorage> {
    RawNode::new(&Config::new(id), disk, &slog::Logger::root(slog::Discard, slog::o!())).unwrap()
}

impl Peer {
    pub fn new(first: &Event) -> Self {
        let Body::Init { node_ids, params, .. } = &first.body else { panic!("a history begins with `init`") };
        let disk = MemStorage::new_with_conf_state((node_ids.iter().map(|it| id(it)), []));
        Self { node: boot(id(&first.dest), disk), led: BTreeSet::new(), params: *params }
    }

    pub fn step(&mut self, event: &Event) -> Vec<Message> {
        let own = self.node.raft.id;
        // The crate sets this to 0 whenever its election timeout starts again.
        self.node.raft.election_elapsed = 1;
        match &event.body {
            Body::Init { restart: true, .. } => self.restart(),
            // This is where `tick` leads after a random number of calls. Here the search chooses the moment.
            Body::Timeout if self.may_stand() => self.node.campaign().unwrap(),
            Body::Init { .. } | Body::Timeout => {}
            body => self.receive(body.to_raft(id(&event.src), own)),
        }
        if self.node.raft.state == StateRole::Leader {
            self.led.insert(self.node.raft.term);
        }
        let mut messages = self.save_and_send();
        // The timer is always set, so where ticks aren't counted it tells no states apart.
        let timeout = self.params.timeouts.map(|it| it[own as usize - 1]);
        let starts_again = timeout.is_some() && self.node.raft.election_elapsed == 0;
        if starts_again || matches!(event.body, Body::Init { .. } | Body::Timeout) {
            messages.push(Message::timer(own, timeout.unwrap_or(1)));
        }
        messages
    }

    /// There are no heartbeats, so with timeouts a peer trusts a leader for as long as it knows of one.
    fn may_stand(&self) -> bool {
        let raft = &self.node.raft;
        self.params.terms.is_none_or(|last| raft.term < last)
            && (self.params.timeouts.is_none() || raft.leader_id == INVALID_ID)
    }

    fn receive(&mut self, mut message: eraftpb::Message) {
        if self.params.wraps {
            let term = self.node.raft.term;
            assert!(
                message.term == self.params.shown(term) && self.led.is_empty(),
                "terms wrap only among candidates in step"
            );
            message.term = term;
        }
        self.node.step(message).unwrap();
    }

    fn restart(&mut self) {
        let disk = self.node.store().clone();
        if self.params.forgets_vote {
            disk.wl().mut_hard_state().vote = INVALID_ID;
        }
        self.node = boot(self.node.raft.id, disk);
    }

    fn save_and_send(&mut self) -> Vec<Message> {
        let (disk, mut sent) = (self.node.store().clone(), Vec::new());
        while self.node.has_ready() {
            let mut ready = self.node.ready();
            sent.extend(ready.take_messages());
            disk.wl().append(ready.entries()).unwrap();
            if let Some(hard_state) = ready.hs() {
                disk.wl().set_hardstate(hard_state.clone());
            }
            sent.extend(ready.take_persisted_messages());
            let mut rest = self.node.advance(ready);
            if let Some(commit) = rest.commit_index() {
                disk.wl().mut_hard_state().commit = commit;
            }
            sent.extend(rest.take_messages());
            self.node.advance_apply();
        }
        sent.iter_mut().for_each(|it| it.term = self.params.shown(it.term));
        sent.into_iter().map(Message::from_raft).collect()
    }
}
