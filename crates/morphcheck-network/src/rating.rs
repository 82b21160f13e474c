//! An exploration as one call, which is how `mutate` rates the oracles.

use std::sync::{Arc, OnceLock};

use morphcheck::results::FailureKind;
use morphcheck::words::{counted, grouped, listed};
use morphcheck_formula::{Answer, Caller, Evidence, Fault, Halt, Judgement, Margin, Reply, Search};
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::contrast::changed_answer;
use crate::explore::{Ending, Plan, Trouble, Unjudged, explore};
use crate::network::Network;
use crate::oracle::Oracle;
use crate::table::canonical_bytes;

/// A mutant may have endless states. It gets so many times the original's, and this many more.
const GROWTH: u64 = 10;
const LEEWAY: u64 = 10_000;
const KEPT_ANSWERS: usize = 5000;

#[derive(Debug)]
pub struct Rating {
    pub network: Arc<Network>,
    pub oracles: Arc<[Oracle]>,
    memory: Option<u64>,
    /// The first exploration is the original's.
    baseline: OnceLock<Baseline>,
}

#[derive(Debug)]
struct Baseline {
    states: u64,
    /// By the canonical bytes of a state and an event.
    answers: FxHashMap<Vec<u8>, Value>,
}

fn key([state, event, _]: &[Value; 3]) -> Vec<u8> {
    canonical_bytes(&[], &Value::tuple([state.clone(), event.clone()]), false)
}

/// Whether a result has this oracle in the list of that name.
fn lists(result: &Value, name: &str, oracle: usize) -> bool {
    result.field(name).is_some_and(|it| it.parts().any(|own| *own == Value::from(oracle)))
}

impl Rating {
    pub fn new(network: Network, oracles: Vec<Oracle>, memory: Option<u64>) -> Self {
        Self { network: Arc::new(network), oracles: oracles.into(), memory, baseline: OnceLock::new() }
    }
}

impl Search for Rating {
    fn run(&self, caller: &mut dyn Caller) -> Result<Reply, Halt> {
        let most_states = self.baseline.get().map(|it| GROWTH * it.states + LEEWAY);
        let plan = Plan { memory: self.memory, most_states, kept_answers: KEPT_ANSWERS, ..Plan::default() };
        let found = explore(&self.network, &self.oracles, &plan, caller, &|_| {})?;
        let baseline = self.baseline.get_or_init(|| Baseline {
            states: found.states,
            answers: found.answers.iter().map(|it| (key(it), it[2].clone())).collect(),
        });
        let mut fields = vec![("states", Value::Int(found.states.into()))];
        let first_change = found.answers.iter().find_map(|own| {
            let original = baseline.answers.get(&key(own))?;
            (canonical_bytes(&[], original, false) != canonical_bytes(&[], &own[2], false)).then_some((own, original))
        });
        if let Some((own, original)) = first_change {
            fields.extend(["state", "event", "answer"].into_iter().zip(own.clone()));
            fields.push(("instead_of", original.clone()));
        } else if found.answers.len() == KEPT_ANSWERS {
            // A change among the answers that weren't kept must still tell the results apart.
            fields.push(("digest", Value::text(&format!("{:016x}", found.digest))));
        }
        let (mut broken, mut fault) = (Vec::new(), None);
        for trouble in found.counterexamples.into_iter().map(|it| it.trouble) {
            match trouble {
                Trouble::Broke { oracle, .. } => broken.push(Value::from(oracle)),
                Trouble::Failed { call, fault: Fault { kind, site, message, .. }, .. } => {
                    let [kind, site, message] = [kind.name(), &site, &message].map(Value::text);
                    fault = Some(("fault", Value::tuple([call.callee.into(), kind, site, message])));
                }
                Trouble::Flaky { .. } => {}
            }
        }
        match found.ending {
            Ending::Halted(Halt::Broken(problem)) if broken.is_empty() => {
                return Ok(Answer::Misused(problem.message).into());
            }
            Ending::Halted(Halt::Interrupted) => return Err(Halt::Interrupted),
            Ending::OutOfMemory => fields.push(("unfinished", Value::Bool(true))),
            _ => {}
        }
        fields.extend(fault);
        let (mut idle, mut open) = (Vec::new(), Vec::new());
        for (oracle, unjudged) in found.unjudged.iter().enumerate() {
            match unjudged {
                Some(Unjudged::Vacuous(_)) => idle.push(Value::from(oracle)),
                Some(Unjudged::Open(_)) => open.push(Value::from(oracle)),
                None => {}
            }
        }
        for (name, oracles) in [("broken", broken), ("idle", idle), ("open", open)] {
            if !oracles.is_empty() {
                fields.push((name, Value::list(oracles)));
            }
        }
        Ok(Answer::Returned(Value::record(fields)).into())
    }

    fn judge(&self, oracle: usize, result: &Value) -> Judgement {
        let lists = |name| lists(result, name, oracle);
        let fault = || {
            let [callee, kind, site, message] = result.field("fault")?.as_sequence()? else { return None };
            let kind = FailureKind::ALL.into_iter().find(|it| Some(it.name()) == kind.as_text())?;
            let fault = Fault::new(kind, site.as_text()?, message.as_text()?);
            Some(Judgement::Faulted(callee.count().ok()?, Box::new(fault)))
        };
        match fault() {
            _ if lists("broken") => {
                Judgement::Violated(Box::new(Evidence { summary: "a trace breaks it".into(), ..Evidence::default() }))
            }
            Some(fault) => fault,
            None if result.field("unfinished").is_some() => Judgement::Skipped("the search ran out of memory".into()),
            None if lists("idle") => Judgement::Skipped("it had nothing to judge".into()),
            None if lists("open") => Judgement::Skipped("the bounds leave it open".into()),
            None => Judgement::Held(Margin::default()),
        }
    }

    fn narrate(&self, original: &Value, changed: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        if let [Some(state), Some(event), Some(answer), Some(instead_of)] =
            ["state", "event", "answer", "instead_of"].map(|it| changed.field(it))
        {
            lines.extend(changed_answer(state, event, [instead_of, answer]));
        }
        let states = |result: &Value| result.field("states").and_then(Value::as_int).unwrap_or_default() as u64;
        let [before, after] = [original, changed].map(states);
        if changed.field("unfinished").is_some() {
            lines.push(format!(
                "its search was cut short after {}; the original has {}",
                counted(after, "state"),
                grouped(before)
            ));
            return lines;
        }
        if before != after || lines.is_empty() {
            lines.push(format!("it has {}, and the original {}", counted(after, "state"), grouped(before)));
        }
        for (name, words) in [("idle", "nothing to judge"), ("open", "no verdict within the bounds")] {
            let is_new = |&oracle: &usize| lists(changed, name, oracle) && !lists(original, name, oracle);
            let names = listed((0..self.oracles.len()).filter(is_new).map(|it| &self.oracles[it].name), "and");
            lines.extend((!names.is_empty()).then(|| format!("it leaves {names} with {words}")));
        }
        lines
    }
}
