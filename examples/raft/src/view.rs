//! All that affects a peer between two steps.
//!
//! The rest of a `RawNode` is constant in this harness, which never ticks, proposes, reads or changes the membership.
//! Only `tick` reads the random election timeout, and the ticks that have passed.

use std::collections::BTreeSet;

use raft::Progress;
use serde::Serialize;

use crate::peer::Peer;

#[derive(Serialize)]
pub struct View {
    id: u64,
    role: String,
    term: u64,
    vote: u64,
    leader: u64,
    led: BTreeSet<u64>,
    /// The term of each entry.
    log: Vec<u64>,
    committed: u64,
    persisted: u64,
    applied: u64,
    pending_conf_index: u64,
    /// The term, vote and commit index on its disk.
    saved: [u64; 3],
    votes: BTreeSet<(u64, bool)>,
    /// What it knows of each peer's log.
    progress: Vec<String>,
}

fn progress(it: &Progress) -> String {
    // The indices of the appends in flight are private, but freeing them shows them.
    let (mut open, mut indices) = (it.ins.clone(), Vec::new());
    for index in 0.. {
        let before = open.count();
        if before == 0 {
            break;
        }
        open.free_to(index);
        indices.extend(std::iter::repeat_n(index, before - open.count()));
    }
    let (paused, active) = (if it.paused { " paused" } else { "" }, if it.recent_active { " active" } else { "" });
    format!("{:?} {} {} {} {indices:?}{paused}{active}", it.state, it.matched, it.next_idx, it.committed_index)
}

impl View {
    pub fn of(peer: &Peer) -> Self {
        let (raft, log) = (&peer.node.raft, &peer.node.raft.raft_log);
        let saved = peer.node.store().rl().hard_state().clone();
        Self {
            id: raft.id,
            role: format!("{:?}", raft.state).to_lowercase(),
            term: peer.params.shown(raft.term),
            vote: raft.vote,
            leader: raft.leader_id,
            led: peer.led.clone(),
            log: log.all_entries().iter().map(|it| it.term).collect(),
            committed: log.committed,
            persisted: log.persisted,
            applied: log.applied,
            pending_conf_index: raft.pending_conf_index,
            saved: [peer.params.shown(saved.term), saved.vote, saved.commit],
            votes: raft.prs().votes().iter().map(|(&id, &is_granted)| (id, is_granted)).collect(),
            progress: (1..).map_while(|id| raft.prs().get(id)).map(progress).collect(),
        }
    }
}
