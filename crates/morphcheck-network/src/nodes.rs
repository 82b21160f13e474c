//! What the nodes answer. Each is asked once for each state and event.

use std::sync::Arc;

use morphcheck::random::stable_hash;
use morphcheck::results::FailureKind;
use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Answer, Call, Caller, Fault, Halt, Problem, Reply};
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::network::{MOST_TICKS, Network, Replay};
use crate::table::{Id, Table, canonical_bytes};

/// In one answer.
const MOST_MESSAGES: usize = 10_000;
/// Maelstrom gives each message an `id`, which means nothing here.
const MESSAGE_KEYS: [&str; 5] = ["src", "dest", "body", "after", "id"];
/// The state of a node before its `init`.
pub const FRESH: Id = 0;

/// A node's state, and an envelope to it.
pub type Question = (Id, Id);
/// An envelope, and for a timer its ticks.
pub type Posting = (Id, Option<u32>);

/// A message, a timer or an `init`.
pub struct Envelope {
    pub value: Value,
    /// The nodes, and after them the outside names that the preset messages have.
    pub src: usize,
    pub dest: usize,
    pub is_timer: bool,
}

pub struct Local {
    /// What formulas see.
    pub value: Value,
    /// For a node that is replayed, what first led here.
    after: Option<Question>,
}

#[derive(Clone, PartialEq)]
pub enum Response {
    Next(Id, Arc<[Posting]>),
    Failed(Arc<Fault>),
}

pub struct Nodes<'a> {
    network: Arc<Network>,
    caller: &'a mut dyn Caller,
    /// By the number that an envelope has for them.
    pub names: Vec<String>,
    pub envelopes: Table<Envelope>,
    pub locals: Table<Local>,
    responses: FxHashMap<Question, Response>,
    /// In the order of asking.
    pub asked: Vec<Question>,
    pub calls: u64,
    /// Of all questions and answers, in any order.
    pub digest: u64,
}

impl<'a> Nodes<'a> {
    pub fn new(network: Arc<Network>, caller: &'a mut dyn Caller) -> Self {
        let mut names = Vec::from_iter(network.ids().map(String::from));
        for src in network.messages.iter().filter_map(|(it, _)| it.field("src")?.as_text()) {
            if !names.iter().any(|it| it == src) {
                names.push(src.into());
            }
        }
        let (envelopes, locals, responses, asked) = Default::default();
        let mut nodes = Self { network, caller, names, envelopes, locals, responses, asked, calls: 0, digest: 0 };
        nodes.local(0, Value::None);
        nodes
    }

    pub fn local(&mut self, node: usize, value: Value) -> Id {
        let in_order = self.network.role(node).sees_order;
        self.locals.enter(canonical_bytes(&[0], &value, in_order), || Local { value, after: None })
    }

    fn envelope(&mut self, [src, dest]: [usize; 2], from: &str, body: Value, is_timer: bool) -> Id {
        let value =
            Value::record([("src", Value::text(from)), ("dest", Value::text(&self.names[dest])), ("body", body)]);
        self.envelopes.enter(canonical_bytes(&[is_timer.into()], &value, false), || Envelope {
            value,
            src,
            dest,
            is_timer,
        })
    }

    pub fn init(&mut self, node: usize, is_restart: bool) -> Id {
        let body = Value::record([
            ("type", Value::text("init")),
            ("node_id", Value::text(&self.names[node])),
            ("node_ids", Value::list(self.network.ids().map(Value::text))),
            ("params", self.network.params.clone()),
            ("restart", Value::Bool(is_restart)),
        ]);
        self.envelope([node; 2], "network", body, false)
    }

    /// What is left of a state after a crash.
    pub fn durable(&mut self, node: usize, state: Id) -> Result<Id, Problem> {
        let (role, value) = (self.network.role(node), &self.locals[state].value);
        let kept = |name: &String| {
            let missing = || {
                Problem::new(format!("`durable` names `{name}`, and the state of {} is {value:#}", self.names[node]))
            };
            Ok((Value::text(name), value.field(name).ok_or_else(missing)?.clone()))
        };
        match role.durable.iter().map(kept).collect::<Result<Vec<_>, Problem>>()? {
            _ if role.replay.is_some() => Ok(state),
            fields if fields.is_empty() => Ok(FRESH),
            fields => Ok(self.local(node, Value::dict(fields))),
        }
    }

    /// Reads a message that `sender` gave, or without one, a preset message. The error reads after "a message".
    pub fn posting(&mut self, sender: Option<usize>, message: &Value) -> Result<Posting, String> {
        let named = |key: &str| {
            let name = message.field(key).and_then(Value::as_text).ok_or(format!("with no `{key}`"))?;
            let near = nearest(name, self.names.iter().map(String::as_str)).map(|it| format!("; did you mean {it}?"));
            let unknown = || format!("whose `{key}` is {name:?}, which is no node{}", near.unwrap_or_default());
            self.names.iter().position(|it| it == name).ok_or_else(unknown)
        };
        let fields = if let Value::Record(record) = message { &record.fields[..] } else { &[] };
        let is_known = |key: &Value| key.as_text().is_some_and(|it| MESSAGE_KEYS.contains(&it));
        if let Some((key, _)) = fields.iter().find(|(key, _)| !is_known(key)) {
            return Err(format!("with the field {key}; beside its `body` are only `src`, `dest`, `after` and `id`"));
        }
        let src = sender.filter(|_| message.field("src").is_none()).map_or_else(|| named("src"), Ok)?;
        let (dest, body) = (named("dest")?, message.field("body").ok_or("with no `body`")?);
        let ticks = |it: &Value| it.as_int().filter(|it| (0..=MOST_TICKS.into()).contains(it)).map(|it| it as u32);
        let after = message.field("after").filter(|it| !it.is_none());
        match after.map(|it| ticks(it).ok_or("whose `after` is not a count of ticks up to 1,000,000")).transpose()? {
            _ if sender.is_some_and(|it| it != src) => Err("whose `src` is another node".into()),
            Some(_) if src != dest => Err("with `after` to another node; only one to itself is a timer".into()),
            after => Ok((self.envelope([src, dest], &self.names[src].clone(), body.clone(), after.is_some()), after)),
        }
    }

    pub fn call(&self, (state, envelope): Question) -> Call {
        let (event, role) = (self.envelopes[envelope].value.clone(), self.network.role(self.envelopes[envelope].dest));
        let args = match role.replay {
            None => vec![self.locals[state].value.clone(), event],
            Some(_) => {
                let steps = std::iter::successors(Some((state, envelope)), |&(state, _)| self.locals[state].after);
                let history = Vec::from_iter(steps.map(|(_, envelope)| self.envelopes[envelope].value.clone()));
                vec![Value::list(history.into_iter().rev())]
            }
        };
        Call { callee: role.callee, args, ..Call::default() }
    }

    fn read(&mut self, question @ (state, envelope): Question, answer: &Value) -> Result<Response, String> {
        let node = self.envelopes[envelope].dest;
        let Some([value, output]) = answer.as_sequence() else {
            return Err(format!("returned {}, and not a pair of its state and its messages", answer.kind()));
        };
        let messages = output.as_sequence().ok_or(format!("gave {}, and not a list of messages", output.kind()))?;
        if messages.len() > MOST_MESSAGES {
            return Err("sent over 10,000 messages in one step".into());
        }
        let postings =
            messages.iter().map(|it| self.posting(Some(node), it).map_err(|flaw| format!("sent a message {flaw}")));
        let postings = postings.collect::<Result<_, _>>()?;
        let replayed = || Local { value: value.clone(), after: Some(question) };
        let next = match self.network.role(node).replay {
            None => self.local(node, value.clone()),
            Some(Replay::Views) => self.locals.enter(canonical_bytes(&[1, node as u32], value, false), replayed),
            Some(Replay::Histories) => {
                self.locals.enter(canonical_bytes(&[2, state, envelope], value, false), replayed)
            }
        };
        Ok(Response::Next(next, postings))
    }

    /// Asks, whether or not it has asked before. After a slow failure the rest go unanswered.
    pub fn inquire(&mut self, questions: &[Question]) -> Result<Vec<(Reply, Response)>, Halt> {
        let calls = Vec::from_iter(questions.iter().map(|&it| Arc::new(self.call(it))));
        self.ask(questions, &calls)
    }

    /// What a replayed node answers after these envelopes, which needn't be those that first led to its state.
    pub fn response_to_history(&mut self, question: Question, history: &[Id]) -> Result<Response, Halt> {
        let events = Value::list(history.iter().map(|&it| self.envelopes[it].value.clone()));
        let call = Call { args: vec![events], ..self.call(question) };
        Ok(self.ask(&[question], &[Arc::new(call)])?.remove(0).1)
    }

    fn ask(&mut self, questions: &[Question], calls: &[Arc<Call>]) -> Result<Vec<(Reply, Response)>, Halt> {
        let replies = self.caller.call(calls)?;
        self.calls += replies.len() as u64;
        let understand = |(&question, reply): (&Question, Reply)| {
            let response = match &reply.answer {
                Answer::Returned(value) => self.read(question, value).unwrap_or_else(|message| {
                    Response::Failed(Arc::new(Fault::new(FailureKind::Exception, message.clone(), message)))
                }),
                Answer::Failed(fault) => Response::Failed(Arc::new(*fault.clone())),
                Answer::Declined(reason) | Answer::Inapplicable(reason) | Answer::Misused(reason) => {
                    let help = "a node that can't hand over its state needs `replay`";
                    return Err(Problem::new(format!("{} {reason}", self.asked_of(question))).help(help).into());
                }
            };
            Ok((reply, response))
        };
        questions.iter().zip(replies).map(understand).collect()
    }

    /// Makes sure of an answer to each, in as few batches as it can.
    pub fn learn(&mut self, questions: impl Iterator<Item = Question>) -> Result<(), Halt> {
        let mut open = Vec::from_iter(questions.filter(|it| !self.responses.contains_key(it)));
        open.sort_unstable();
        open.dedup();
        while !open.is_empty() {
            let answered = self.inquire(&open)?;
            for (question, (reply, response)) in open.drain(..answered.len()).zip(answered) {
                let answer = if let Answer::Returned(value) = reply.answer { value } else { Value::None };
                let whole = Value::tuple(self.with_answer(question, answer));
                self.digest = self.digest.wrapping_add(stable_hash(&canonical_bytes(&[], &whole, false)));
                self.responses.insert(question, response);
                self.asked.push(question);
            }
        }
        Ok(())
    }

    /// A question's state and event, and this answer.
    pub fn with_answer(&self, (state, envelope): Question, answer: Value) -> [Value; 3] {
        [self.locals[state].value.clone(), self.envelopes[envelope].value.clone(), answer]
    }

    pub fn asked_of(&self, (_, envelope): Question) -> String {
        self.names[self.envelopes[envelope].dest].clone()
    }

    pub fn known(&self, question: Question) -> Option<&Response> {
        self.responses.get(&question)
    }

    /// Panics unless `learn` has been given this question.
    pub fn response(&self, question: Question) -> &Response {
        &self.responses[&question]
    }

    /// As the node gave it.
    pub fn answer(&self, response: &Response) -> Value {
        match response {
            Response::Next(state, postings) => {
                let message = |&(envelope, after): &Posting| match (&self.envelopes[envelope].value, after) {
                    (Value::Record(record), Some(ticks)) => {
                        let after = (Value::text("after"), Value::Int(ticks.into()));
                        Value::dict(record.fields.iter().cloned().chain([after]).collect())
                    }
                    (value, _) => value.clone(),
                };
                Value::tuple([self.locals[*state].value.clone(), Value::list(postings.iter().map(message))])
            }
            Response::Failed(fault) => Value::text(&fault.message),
        }
    }
}
