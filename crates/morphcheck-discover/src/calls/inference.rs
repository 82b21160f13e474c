//! What `discover` learns of a function's calls, for those who want only the calls.

use morphcheck_formula::Halt;
use morphcheck_run::Worker;
use morphcheck_value::Value;

use crate::learn::{Learnt, learn};
use crate::parameters::{self, Given, Starts, Way};
use crate::plan::Plan;
use crate::runner::Runner;
use crate::signature::{Arguments, Describer, Signature};
use crate::survey;

const OF_EACH_CONTENT: usize = 24;
const SIDES: [[usize; 2]; 5] = [[3, 4], [1, 1], [2, 7], [9, 5], [17, 16]];

pub struct Inferred {
    pub signature: Signature,
    /// As the user, a recording or the docstring has them.
    pub shown: Vec<Arguments>,
    /// Calls that it answers, the plainest first; and then others, with pairs and triples of what those have.
    pub valid: Vec<Arguments>,
    pub combined: Vec<Arguments>,
    /// The parameters that `--set` holds, and those that are not to be edited, such as a number of workers.
    pub set: Vec<(usize, Value)>,
    pub closed: Vec<usize>,
    /// What came of the first call that it refused.
    pub complaint: Option<String>,
}

fn runner<'a>(plan: &'a Plan, worker: &'a mut impl Worker) -> Runner<'a> {
    let mut runner = Runner::new(plan, std::slice::from_mut(worker));
    runner.suite = plan.suite(plan.entrances.arrays.or(plan.entrances.lists).unwrap_or(0), Vec::new());
    runner.limit_calls_to(plan.budget / 5);
    runner.begin("learning a valid call", 1.0);
    runner
}

/// `name` is the function's, as `module:name`. Without `takes_arrays` its data goes as lists.
pub fn infer(
    plan: &Plan,
    worker: &mut impl Worker,
    describer: Describer,
    name: &str,
    given: Given,
    takes_arrays: bool,
) -> Result<Inferred, Halt> {
    let mut runner = runner(plan, worker);
    // What the user has given must not fail for a short budget.
    runner.limit_calls_to(plan.limits.timeout);
    let starts = Starts::gather(&mut runner, describer, name, given)?;
    runner.limit_calls_to(plan.budget / 5);
    let (mut valid, mut combined, mut closed, mut complaint) = (Vec::new(), Vec::new(), Vec::new(), None);
    let taken = survey::taken(&mut runner, describer, &starts)?;
    let built = Vec::from_iter(taken.iter().flat_map(|it| it.calls(&mut runner, OF_EACH_CONTENT)));
    let mut is_declared = false;
    for way in [Way::Arrays, Way::Lists, Way::Plain] {
        let is_needed = match way {
            _ if taken.iter().any(|it| !it.reading.is_of_arrays) => false,
            Way::Arrays => takes_arrays,
            Way::Lists => valid.is_empty(),
            Way::Plain => valid.is_empty() || !is_declared,
        };
        let Some(learning) =
            is_needed.then(|| parameters::learn_in(&mut runner, &starts, describer, way, !takes_arrays)).transpose()?
        else {
            continue;
        };
        match learning {
            Ok(learnt) => {
                let (own, more) = learnt.calls(&mut runner.rng());
                valid.extend(own);
                combined.extend(more);
                (closed, is_declared) = (learnt.unedited(), learnt.has_declared_data());
            }
            Err(words) => complaint = complaint.or(words),
        }
    }
    let examples = starts.examples.into_iter().map(|it| it.arguments).chain(starts.spare);
    let shown = examples.chain(built.first().cloned()).collect();
    valid.extend(built);
    Ok(Inferred { signature: starts.signature, shown, valid, combined, set: starts.set, closed, complaint })
}

/// Values for a program of one argument, or what it made of the first that it refused.
pub fn infer_data(plan: &Plan, worker: &mut impl Worker) -> Result<Result<Vec<Value>, String>, Halt> {
    let mut runner = runner(plan, worker);
    let profile = match learn(&mut runner)? {
        Learnt::Profile(profile) => profile,
        Learnt::Nothing(complaint) => return Ok(Err(complaint)),
    };
    let mut found = Vec::new();
    for guess in profile.guesses.iter().filter(|it| !it.is_rare) {
        for (content, sides) in guess.contents.iter().chain(guess.form.contents).zip(SIDES.iter().cycle()) {
            let size = Vec::from_iter((0..guess.form.sides.len()).map(|axis| sides[axis % 2].max(profile.least)));
            found.push(plan.value(guess, &size, profile.least, content, runner.rng())?);
        }
    }
    Ok(Ok(found))
}
