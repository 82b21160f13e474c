//! Calls that are made of many steps. Many run in lockstep, so that their steps travel to the subject together.

use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck_formula::driver::{Drive, Filler, Manner, Outside, Start};
use morphcheck_formula::{Answer, Call, Caller, Fault, Halt, Reply, SharedSearch};
use morphcheck_value::Value;

use crate::marshal::Marshaller;
use crate::probe_memory::Word;
use crate::session::{Session, is_slow};
use crate::subject::Form;
use crate::watch::Watch;

/// More runs at once would only push their events out of the cache.
const WIDTH: usize = 48;
const MOST_PRINTED: usize = 8192;

struct Run {
    /// Among the calls.
    place: usize,
    drive: Box<dyn Drive>,
    /// By actor.
    states: Vec<Value>,
    printed: String,
    /// If the subject is Python.
    marshaller: Option<Marshaller>,
}

/// A step's fault, with the moment in which it came.
pub(crate) fn at_moment(mut fault: Fault, drive: &dyn Drive, actor: usize) -> Fault {
    fault.traceback = format!("{}\n{}", drive.moment(actor), fault.traceback);
    fault
}

pub(crate) fn bad_output(message: String) -> Fault {
    Fault::new(FailureKind::Exception, message.clone(), message)
}

impl Run {
    /// Takes the reply to one step. The error ends the run.
    fn absorb(&mut self, actor: usize, reply: Reply) -> Result<(), Answer> {
        if self.printed.len() < MOST_PRINTED {
            self.printed += &reply.printed;
        }
        let fault = match reply.answer {
            Answer::Returned(pair) => {
                let acted = match pair.as_sequence() {
                    Some([state, output]) => {
                        self.drive.act(actor, &output.bare()).map(|()| self.states[actor] = state.clone())
                    }
                    _ => Err(format!("returned {}, and not a pair of its state and its output", pair.kind())),
                };
                let Err(message) = acted else { return Ok(()) };
                bad_output(message)
            }
            Answer::Failed(fault) => *fault,
            other => return Err(other),
        };
        Err(Answer::Failed(Box::new(at_moment(fault, &*self.drive, actor))))
    }
}

/// Keeps the most steps that any one call took, by which a mutant's are limited.
struct Counting<'a, 'b>(&'a mut Session<'b>, u64);

impl Caller for Counting<'_, '_> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        let replies = self.0.call(calls)?;
        self.1 = self.0.watch.as_ref().map_or(0, |watch| watch.probe_memory.get(Word::Steps)).max(self.1);
        Ok(replies)
    }
}

impl Session<'_> {
    pub(crate) fn search(&mut self, search: &SharedSearch) -> Result<Reply, Halt> {
        let mut counting = Counting(self, 0);
        let (reply, most_steps) = (search.0.run(&mut counting)?, counting.1);
        self.watch.iter().for_each(|watch| watch.probe_memory.set(Word::Steps, most_steps));
        Ok(reply)
    }

    /// Replies to the calls up to the first that fails slowly. Each comes with its function's position in `program`.
    pub(crate) fn drive(&mut self, program: usize, calls: &[(usize, &Call)]) -> Result<Vec<Reply>, Halt> {
        let subjects = self.subjects();
        let (simulator, is_native) = (subjects.simulator, subjects.built[program].is_some());
        let is_simulator_slow = simulator.is_some_and(|it| it.is_slow);
        // Its host runs the whole of each call, with no round trip for each step.
        if is_native && !is_simulator_slow {
            return self.send(program, calls);
        }
        let manner = if is_native { Manner::Packed } else { Manner::Values };
        let timeout = self.limits.timeout;
        let start = |at: usize| {
            let Call { args, turn, .. } = calls[at].1;
            Start { args, turn: *turn, manner, simulator, folder: subjects.folder_of(program), timeout }
        };
        if let Form::Outside(own) = &subjects.subjects[program].1.form {
            self.connection(program)?;
            let (watch, words) = (self.watch.as_ref(), &|fill: Filler| own.words(fill));
            let (site, placeholders) = (self.site(), &own.placeholders());
            let (scratch, surroundings) = (site.shared.map_or_else(|| subjects.scratch(), Ok)?, site.surroundings());
            let outside = Outside { words, placeholders, memory: self.limits.memory, scratch, surroundings };
            watch.into_iter().for_each(Watch::begin_batch);
            let mut replies = vec![own.runner.run(&start(0), &outside)?];
            watch.into_iter().for_each(|watch| watch.end_batch(&mut replies));
            return Ok(replies);
        }
        let (mut replies, mut runs, mut begun) = (vec![None; calls.len()], Vec::new(), 0);
        let mut most_steps = 0;
        while begun < replies.len() || !runs.is_empty() {
            while begun < replies.len() && runs.len() < if is_simulator_slow { 1 } else { WIDTH } {
                let drive = (calls[begun].1.driver.expect("these calls are driven").begin)(&start(begun))?;
                let marshaller = subjects.position_in_python(program).map(|_| Marshaller::default());
                runs.push(Run { place: begun, drive, states: Vec::new(), printed: String::new(), marshaller });
                begun += 1;
            }
            self.step(program, calls, &mut runs, &mut replies)?;
            if let Some(slow) = replies[..begun].iter().position(|it| it.as_ref().is_some_and(is_slow)) {
                replies.truncate(slow + 1);
                begun = slow + 1;
            }
            runs.retain(|run| replies.get(run.place).is_some_and(Option::is_none));
            most_steps = self.watch.as_ref().map_or(0, |watch| watch.probe_memory.get(Word::Steps)).max(most_steps);
        }
        // A mutant's steps are limited in each step of the run, by the most that the original took in any.
        self.watch.iter().for_each(|watch| watch.probe_memory.set(Word::Steps, most_steps));
        Ok(replies.into_iter().flatten().collect())
    }

    /// Takes every run one step further, or ends it with a reply.
    fn step(
        &mut self,
        program: usize,
        calls: &[(usize, &Call)],
        runs: &mut [Run],
        replies: &mut [Option<Reply>],
    ) -> Result<(), Halt> {
        let mut steps = Vec::new();
        for (at, run) in runs.iter_mut().enumerate() {
            let events = run.drive.events()?;
            if events.is_empty() {
                let result = run.drive.result();
                replies[run.place] = Some(Reply { printed: run.printed.clone() + &result.printed, ..result });
            }
            for (actor, event) in events {
                run.states.resize(run.states.len().max(actor + 1), Value::None);
                let state = std::mem::take(&mut run.states[actor]);
                let args = match &mut run.marshaller {
                    Some(marshaller) => marshaller.arguments(state, event),
                    None => vec![state, event],
                };
                steps.push((at, actor, Call { callee: calls[run.place].1.callee, args, ..Call::default() }));
            }
        }
        while !steps.is_empty() {
            let batch = Vec::from_iter(steps.iter().map(|(at, _, step)| (calls[runs[*at].place].0, step)));
            let answered = self.send(program, &batch)?;
            let was_slow = answered.iter().any(is_slow);
            for ((at, actor, _), reply) in steps.drain(..answered.len()).zip(answered) {
                let run = &mut runs[at];
                if replies[run.place].is_none()
                    && let Err(answer) = run.absorb(actor, reply)
                {
                    replies[run.place] = Some(Reply { printed: std::mem::take(&mut run.printed), ..answer.into() });
                }
            }
            // The runs after a slow failure are given up.
            steps.retain(|(at, ..)| !was_slow && replies[runs[*at].place].is_none());
        }
        Ok(())
    }
}
