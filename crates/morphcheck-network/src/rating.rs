//! An exploration as one call, which is how `mutate` rates the oracles.

use std::sync::{Arc, OnceLock};

use morphcheck::results::FailureKind;
use morphcheck_formula::call::{Answer, Caller, Fault, Halt, Reply};
use morphcheck_formula::formula::{Evidence, Judgement, Margin};
use morphcheck_formula::search::Search;
use morphcheck_value::Value;
use rustc_hash::FxHashMap;

use crate::explore::{Ending, Plan, Trouble, explore};
use crate::network::Network;
use crate::oracle::Oracle;
use crate::table::spelt;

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
    usual: OnceLock<Usual>,
}

#[derive(Debug)]
struct Usual {
    states: u64,
    /// By a state and an event, as they are spelt.
    answers: FxHashMap<Vec<u8>, Value>,
}

fn key([state, event, _]: &[Value; 3]) -> Vec<u8> {
    spelt(&[], &Value::tuple([state.clone(), event.clone()]), false)
}

impl Rating {
    pub fn new(network: Network, oracles: Vec<Oracle>, memory: Option<u64>) -> Self {
        Self { network: Arc::new(network), oracles: oracles.into(), memory, usual: OnceLock::new() }
    }
}

impl Search for Rating {
    fn run(&self, caller: &mut dyn Caller) -> Result<Reply, Halt> {
        let most_states = self.usual.get().map(|it| GROWTH * it.states + LEEWAY);
        let plan = Plan { memory: self.memory, most_states, kept_answers: KEPT_ANSWERS, ..Plan::default() };
        let mut found = explore(&self.network, &self.oracles, plan, caller, &|_| {})?;
        let usual = self.usual.get_or_init(|| Usual {
            states: found.states,
            answers: found.answers.iter().map(|it| (key(it), it[2].clone())).collect(),
        });
        let change = |own @ [state, event, answer]: &[Value; 3]| {
            let instead =
                usual.answers.get(&key(own)).filter(|it| spelt(&[], it, false) != spelt(&[], answer, false))?;
            Some(
                [("state", state), ("event", event), ("answer", answer), ("instead_of", instead)]
                    .map(|(name, it)| (name, it.clone())),
            )
        };
        let first_change = found.answers.iter().find_map(change);
        let (mut broken, mut fault) = (Vec::new(), Value::None);
        for trouble in std::mem::take(&mut found.findings).into_iter().map(|it| it.trouble) {
            match trouble {
                Trouble::Broke { oracle, .. } => broken.push(Value::from(oracle)),
                Trouble::Failed { call, fault: Fault { kind, site, message, .. }, .. } => {
                    fault = Value::tuple([
                        call.callee.into(),
                        Value::text(kind.name()),
                        Value::text(&site),
                        Value::text(&message),
                    ]);
                }
                Trouble::Wavered { .. } => {}
            }
        }
        let mut fields = vec![("states", Value::Int(found.states.into()))];
        // A change among the answers that weren't kept must still tell the results apart.
        let digest = (first_change.is_none() && found.answers.len() == KEPT_ANSWERS)
            .then(|| Value::text(&format!("{:016x}", found.digest)));
        fields.extend(first_change.into_iter().flatten().chain(digest.map(|it| ("digest", it))));
        fields.extend((found.ending == Ending::OutOfMemory).then_some(("unfinished", Value::Bool(true))));
        fields.extend((!fault.is_none()).then_some(("fault", fault)));
        let idle = Vec::from_iter((0..found.idle.len()).filter(|&it| found.idle[it].is_some()).map(Value::from));
        match found.ending {
            Ending::Halted(Halt::Broken(problem)) if broken.is_empty() => {
                return Ok(Answer::Misused(problem.message).into());
            }
            Ending::Halted(Halt::Interrupted) => return Err(Halt::Interrupted),
            _ => fields.extend(
                [("broken", broken), ("idle", idle)]
                    .into_iter()
                    .filter(|it| !it.1.is_empty())
                    .map(|(name, it)| (name, Value::list(it))),
            ),
        }
        Ok(Answer::Returned(Value::record(fields)).into())
    }

    fn judge(&self, oracle: usize, result: &Value) -> Judgement {
        let lists = |name| result.field(name).is_some_and(|it| it.parts().any(|own| *own == Value::from(oracle)));
        let fault = || {
            let [callee, kind, site, message] = result.field("fault")?.as_sequence()? else { return None };
            let kind = FailureKind::ALL.into_iter().find(|it| Some(it.name()) == kind.as_text())?;
            Some(Judgement::Faulted(
                callee.count().ok()?,
                Box::new(Fault::new(kind, site.as_text()?, message.as_text()?)),
            ))
        };
        match fault() {
            _ if lists("broken") => {
                Judgement::Violated(Box::new(Evidence { summary: "a trace breaks it".into(), ..Evidence::default() }))
            }
            Some(fault) => fault,
            None if result.field("unfinished").is_some() => Judgement::Skipped("the search ran out of memory".into()),
            None if lists("idle") => Judgement::Skipped("it had nothing to judge".into()),
            None => Judgement::Held(Margin::default()),
        }
    }
}
