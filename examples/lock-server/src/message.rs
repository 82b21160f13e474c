//! What the nodes receive and send.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Body {
    Init { params: Params },
    Request { msg_id: u32 },
    Grant { in_reply_to: u32 },
    Release { request: u32 },
    Timeout { request: u32 },
    Done,
}

#[derive(Serialize, Deserialize)]
pub struct Params {
    pub requests: Option<u32>,
}

#[derive(Deserialize)]
pub struct Event {
    pub src: String,
    pub dest: String,
    pub body: Body,
}

#[derive(Serialize)]
pub struct Message {
    pub dest: String,
    pub body: Body,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
}
