//! A native step function in its host, which runs a whole driven call itself, or makes one step of it.

use std::path::Path;
use std::time::Duration;

use morphcheck_formula::driver::{Driver, Manner, Start};
use morphcheck_formula::{Answer, Call, Halt, Reply};
use morphcheck_value::Value;

use super::buffer::{Flush, Guarded};
use super::crash;
use super::function::{Function, Slot, out_of_memory};
use crate::driving::{at_moment, bad_output};
use crate::probe_memory::Word;

pub struct Stepper {
    driver: &'static Driver,
    /// By actor, kept from call to call.
    states: Vec<Option<Guarded>>,
    event: Option<Guarded>,
    output: Option<Guarded>,
}

/// So many bytes, which end at a guard.
fn place(memory: &mut Option<Guarded>, bytes: usize) -> Result<&mut [u8], Answer> {
    let kept = memory.take().filter(|memory| memory.usable() >= bytes);
    let kept = kept.map_or_else(|| Guarded::new(Guarded::room_for(bytes)), Ok).map_err(|_| out_of_memory())?;
    Ok(memory.insert(kept).place(bytes, Flush::End))
}

fn misused(halt: Halt) -> Answer {
    Answer::Misused(if let Halt::Broken(problem) = halt { problem.message } else { "was interrupted".into() })
}

impl Stepper {
    pub fn new(driver: &'static Driver) -> Self {
        Self { driver, states: Vec::new(), event: None, output: None }
    }

    fn state(&mut self, actor: usize) -> Result<&mut [u8], Answer> {
        self.states.resize_with(self.states.len().max(actor + 1), || None);
        place(&mut self.states[actor], self.driver.native.state_bytes)
    }

    /// On the wire a whole call has its turn from 1, and a single step has none.
    pub fn answer(&mut self, function: &Function, call: &Call, pulse: &dyn Fn()) -> Result<Reply, Answer> {
        let Some(turn) = call.turn.checked_sub(1) else {
            match &call.args[0] {
                Value::Bytes(state) => self.state(0)?.copy_from_slice(state),
                _ => self.state(0)?.fill(0),
            }
            let output = self.step(function, 0, &call.args[1])?;
            return Ok(Answer::Returned(Value::tuple([Value::Bytes(self.state(0)?.into()), output])).into());
        };
        let (folder, timeout) = (Path::new("."), Duration::MAX);
        let start = Start { args: &call.args, turn, manner: Manner::Packed, simulator: None, folder, timeout };
        let (mut drive, mut actors, mut most_steps) = ((self.driver.begin)(&start).map_err(misused)?, 0, 0);
        while let events = drive.events().map_err(misused)?
            && !events.is_empty()
        {
            for (actor, event) in events {
                for fresh in actors..=actor {
                    self.state(fresh)?.fill(0);
                }
                actors = actors.max(actor + 1);
                pulse();
                let output = self.step(function, actor, &event);
                let failed = |message| Answer::Failed(Box::new(bad_output(message)));
                match output.and_then(|output| drive.act(actor, &output).map_err(failed)) {
                    Err(Answer::Failed(fault)) => return Ok(at_moment(*fault, &*drive, actor).into()),
                    other => other?,
                }
                most_steps = function.probe_memory.as_ref().map_or(0, |memory| memory.get(Word::Steps)).max(most_steps);
            }
        }
        function.probe_memory.iter().for_each(|memory| memory.set(Word::Steps, most_steps));
        Ok(drive.result())
    }

    fn step(&mut self, function: &Function, actor: usize, event: &Value) -> Result<Value, Answer> {
        let (form, Value::Bytes(bytes)) = (&self.driver.native, event) else { unreachable!("its events are packed") };
        let event = place(&mut self.event, bytes.len())?;
        event.copy_from_slice(bytes);
        let start = event.as_ptr().addr();
        for &at in form.pointers {
            let word = event[at..].first_chunk_mut().expect("an event holds its pointers");
            *word = (start + usize::from_ne_bytes(*word)).to_ne_bytes();
        }
        let output = place(&mut self.output, form.output_bytes)?;
        output.fill(0);
        let mut slots = Vec::with_capacity(6);
        for (position, memory) in
            [place(&mut self.states[actor], form.state_bytes)?, event, output].into_iter().enumerate()
        {
            crash::watch(position, memory);
            slots.push(Slot { pointer: memory.as_mut_ptr().cast() });
        }
        function.invoke(&mut slots, std::iter::empty())?;
        Ok(Value::Bytes(place(&mut self.output, form.output_bytes)?.into()))
    }
}
