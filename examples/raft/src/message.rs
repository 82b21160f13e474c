//! The crate's messages as plain data.

use raft::eraftpb::{self, Entry, MessageType};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub src: String,
    pub dest: String,
    pub body: Body,
}

#[derive(Serialize)]
pub struct Message {
    dest: String,
    body: Body,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Body {
    Init { node_ids: Vec<String>, params: Params, restart: bool },
    Timeout,
    Vote(Fields),
    VoteReply(Fields),
    Append(Fields),
    AppendReply(Fields),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Params {
    /// No peer stands for a later term than this.
    pub terms: Option<u64>,
    #[serde(default)]
    pub forgets_vote: bool,
    /// By peer, the ticks of its election timeout. Without, an election may begin at any moment.
    pub timeouts: Option<[u32; 3]>,
    /// Views and messages tell only whether a term is odd or even.
    #[serde(default)]
    pub wraps: bool,
}

/// Those that are zero are left out, as on the crate's own wire.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    term: u64,
    #[serde(skip_serializing_if = "is_default")]
    index: u64,
    #[serde(skip_serializing_if = "is_default")]
    log_term: u64,
    /// The terms of the entries after `index`. Each is the empty entry with which a leader begins.
    #[serde(skip_serializing_if = "is_default")]
    entries: Vec<u64>,
    #[serde(skip_serializing_if = "is_default")]
    commit: u64,
    #[serde(skip_serializing_if = "is_default")]
    commit_term: u64,
    #[serde(skip_serializing_if = "is_default")]
    reject: bool,
    #[serde(skip_serializing_if = "is_default")]
    reject_hint: u64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Params {
    /// A term as others see it. If terms wrap, they go 0, 1, 2, 1, 2 and so on.
    pub fn shown(self, term: u64) -> u64 {
        if self.wraps && term > 0 { 2 - term % 2 } else { term }
    }
}

/// `peer2` is 2 to the crate.
pub fn id(name: &str) -> u64 {
    name.strip_prefix("peer").and_then(|it| it.parse().ok()).expect("the subject is named `peer`")
}

impl Body {
    pub fn to_raft(&self, from: u64, to: u64) -> eraftpb::Message {
        let (msg_type, fields) = match self {
            Self::Vote(fields) => (MessageType::MsgRequestVote, fields),
            Self::VoteReply(fields) => (MessageType::MsgRequestVoteResponse, fields),
            Self::Append(fields) => (MessageType::MsgAppend, fields),
            Self::AppendReply(fields) => (MessageType::MsgAppendResponse, fields),
            Self::Init { .. } | Self::Timeout => unreachable!("that is for the harness"),
        };
        let Fields { term, index, log_term, ref entries, commit, commit_term, reject, reject_hint } = *fields;
        let entries = (index + 1..).zip(entries).map(|(index, &term)| Entry { index, term, ..Entry::default() });
        eraftpb::Message {
            msg_type,
            from,
            to,
            term,
            index,
            log_term,
            entries: entries.collect(),
            commit,
            commit_term,
            reject,
            reject_hint,
            ..Default::default()
        }
    }
}

impl Message {
    pub fn timer(id: u64, ticks: u32) -> Self {
        Self { dest: format!("peer{id}"), body: Body::Timeout, after: Some(ticks) }
    }

    pub fn from_raft(message: eraftpb::Message) -> Self {
        let eraftpb::Message { from, to, term, index, log_term, commit, commit_term, reject, reject_hint, .. } =
            message;
        let entries = message.entries.iter().map(|it| it.term).collect();
        let fields = Fields { term, index, log_term, entries, commit, commit_term, reject, reject_hint };
        let body = match message.msg_type {
            MessageType::MsgRequestVote => Body::Vote(fields),
            MessageType::MsgRequestVoteResponse => Body::VoteReply(fields),
            MessageType::MsgAppend => Body::Append(fields),
            MessageType::MsgAppendResponse => Body::AppendReply(fields),
            other => panic!("the harness doesn't carry {other:?}"),
        };
        assert_eq!(body.to_raft(from, to), message, "the harness would lose a field");
        Self { dest: format!("peer{to}"), body, after: None }
    }
}
