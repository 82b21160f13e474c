//! A random protocol: nodes with a few states and a table of answers, and random bounds.

use std::sync::Arc;

use morphcheck::random::Rng;
use morphcheck_formula::{Answer, Call, Caller, Halt, Reply};
use morphcheck_value::Value;

use crate::faults::UNLIMITED;

const STATES: usize = 3;
/// The bodies below this are messages, and the two from it on are timers.
pub const TIMERS: usize = 2;
pub const INIT: usize = TIMERS + 2;

#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub dest: usize,
    pub body: usize,
    /// For a timer.
    pub after: u32,
}

/// The next state, and what is sent.
type Response = (usize, Vec<Output>);

#[derive(Clone, Debug)]
pub struct Protocol {
    /// By node, state and the event's body.
    pub answers: Vec<[[Response; INIT + 1]; STATES]>,
    pub delay: Option<(u32, u32)>,
    pub capacity: Option<usize>,
    pub is_ordered: bool,
    /// Drops, duplicates, crashes and partitions.
    pub budgets: [u32; 4],
    /// No fault affects a message with this body.
    pub spared: Option<usize>,
}

fn answer(rng: &mut Rng, nodes: usize, [node, state, body]: [usize; 3]) -> Response {
    let mut outputs = Vec::new();
    for _ in 0..if rng.u8(..8) == 0 { 2 } else { rng.usize(..2) } {
        outputs.push(Output { dest: rng.usize(..nodes), body: rng.usize(..TIMERS), after: 0 });
    }
    if rng.u8(..6) < if body < TIMERS { 1 } else { 3 } {
        let timer = if (TIMERS..INIT).contains(&body) && rng.u8(..4) > 0 { body } else { rng.usize(TIMERS..INIT) };
        outputs.push(Output { dest: node, body: timer, after: rng.u32(1..4) });
    }
    (if rng.bool() { state } else { rng.usize(..STATES) }, outputs)
}

impl Protocol {
    pub fn random(rng: &mut Rng) -> Self {
        let nodes = rng.usize(2..4);
        let table =
            |node| std::array::from_fn(|state| std::array::from_fn(|body| answer(rng, nodes, [node, state, body])));
        let answers = (0..nodes).map(table).collect();
        let mut protocol = Self {
            answers,
            budgets: [(); 4].map(|()| [0, 0, 0, 0, 0, 1, 1, UNLIMITED][rng.usize(..8)]),
            spared: (rng.u8(..4) == 0).then(|| rng.usize(..TIMERS)),
            delay: [None, None, Some((0, 1)), Some((1, 1)), Some((1, 2))][rng.usize(..5)],
            capacity: [None, None, Some(1), Some(2)][rng.usize(..4)],
            is_ordered: rng.u8(..4) == 0,
        };
        if protocol.keeps_messages() {
            (protocol.delay, protocol.capacity, protocol.is_ordered) = (None, None, false);
        }
        protocol
    }

    pub fn keeps_messages(&self) -> bool {
        self.budgets[1] == UNLIMITED
    }

    /// As a suite has it.
    pub fn table(&self) -> String {
        let mut text = format!("[network]\nnodes.n = {}\nordered = {}\n", self.answers.len(), self.is_ordered);
        text.extend(self.delay.map(|(least, most)| format!("delay = [{least}, {most}]\n")));
        text.extend(self.capacity.map(|it| format!("capacity = {it}\n")));
        for (key, count) in ["drops", "duplicates", "crashes", "partitions"].into_iter().zip(self.budgets) {
            text += &format!(
                "{key}.count = {}\n",
                if count == UNLIMITED { "'unlimited'".into() } else { count.to_string() }
            );
            text.extend(
                self.spared.filter(|_| key != "crashes").map(|it| format!("{key}.when = 'message.body != {it}'\n")),
            );
        }
        text
    }
}

impl Caller for Protocol {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let number = |value: &Value| value.as_int().map(|it| it as usize);
        let message = |it: &Output| {
            let after = (it.body >= TIMERS).then(|| ("after", Value::Int(it.after.into())));
            let dest = Value::text(&format!("n{}", it.dest + 1));
            Value::record([("dest", dest), ("body", it.body.into())].into_iter().chain(after))
        };
        let reply = |call: &Arc<Call>| {
            let (state, event) = (number(&call.args[0]).unwrap_or(0), &call.args[1]);
            let node = event.field("dest").unwrap().as_text().unwrap()[1..].parse::<usize>().unwrap() - 1;
            let (next, outputs) = &self.answers[node][state][number(event.field("body").unwrap()).unwrap_or(INIT)];
            Answer::Returned(Value::tuple([(*next).into(), Value::list(outputs.iter().map(message))])).into()
        };
        Ok(calls.iter().map(reply).collect())
    }
}
