//! Whether the nodes give the same answers when they are asked again.

use std::time::Instant;

use morphcheck::awake;
use morphcheck::random::Stream;
use morphcheck_formula::Halt;

use crate::explore::{Counterexample, Trouble};
use crate::nodes::{Question, Response};
use crate::world::World;

/// So many questions are asked again, or one in sixteen if that is more.
const LEAST_REPEATED: usize = 512;
const BATCH: usize = 32;

/// Asks again, in another order: all that the failures rest on, and while there is time a seeded sample of the rest.
pub fn find_flakiness(
    world: &mut World,
    counterexamples: &[Counterexample],
    deadline: Option<Instant>,
) -> Result<Option<Trouble>, Halt> {
    let needed = counterexamples.iter().flat_map(|it| it.trace.questions.iter().rev().copied()).collect();
    if let Some(trouble) = ask_again(world, needed, None)? {
        return Ok(Some(trouble));
    }
    let mut sample = world.nodes.asked.clone();
    Stream::new(0).at(0).shuffle(&mut sample);
    sample.truncate(LEAST_REPEATED.max(sample.len() / 16));
    ask_again(world, sample, deadline)
}

pub fn ask_again(
    world: &mut World,
    mut questions: Vec<Question>,
    deadline: Option<Instant>,
) -> Result<Option<Trouble>, Halt> {
    let nodes = &mut world.nodes;
    questions.retain(|&it| !matches!(nodes.response(it), Response::Failed(fault) if fault.kind.is_slow()));
    for batch in questions.chunks(BATCH).take_while(|_| deadline.is_none_or(|it| awake::now() < it)) {
        for (&question, (_, again)) in batch.iter().zip(nodes.inquire(batch)?) {
            let first = nodes.response(question);
            if !matches!((first, &again), (Response::Failed(_), Response::Failed(_))) && *first != again {
                let answers = [first, &again].map(|it| nodes.answer(it));
                let (node, call) = (nodes.asked_of(question), nodes.call(question));
                return Ok(Some(Trouble::Flaky { node, call, answers }));
            }
        }
    }
    Ok(None)
}
