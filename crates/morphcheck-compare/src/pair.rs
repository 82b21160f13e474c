//! The two versions of one function, each in workers of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use morphcheck_discover::{Describer, LEAST_TIMEOUT, Signature};
use morphcheck_formula::{Call, Caller, Halt};
use morphcheck_subject::{Session, Subject, interrupt};
use morphcheck_value::Value;

use crate::difference::{Judgement, Rules, judge, lost_base};
use crate::observation::{Observation, Outcome};
use crate::request::OLD;

/// `observer.py`'s keyword.
const SEED: &str = "_morphcheck_seed";
/// After so many calls of a batch have run into a limit, the rest are not made.
const MOST_SLOW_CALLS: usize = 2;
/// A larger batch goes to both versions at once.
const FEW_CALLS: usize = 4;

/// One version of one function.
#[derive(Clone)]
pub struct Version {
    pub subject: Subject,
    pub callee: usize,
    /// For Python: the function itself, where a suite drives it; and who answers questions about it.
    pub bare: usize,
    pub describer: Option<Describer>,
    pub signature: Signature,
    /// Where it is defined, and its name there.
    pub origin: Option<(PathBuf, String)>,
    /// What follows its name in source, as `.fget` does a property's.
    pub suffix: String,
    pub has_numpy: bool,
    pub is_async: bool,
    /// The parameters that take an object of the package's own, each with the name of its recipe.
    pub classes: Vec<(String, String)>,
    /// By name, the bases of the package's own exceptions.
    pub errors: Value,
}

/// One input, as each version is given it.
#[derive(Clone)]
pub struct Trial {
    pub calls: [Call; 2],
    /// Of the old call's values.
    pub names: Vec<String>,
    /// For the global generators of random numbers.
    pub seed: u64,
}

impl Trial {
    pub fn reseeded(&self, step: u64) -> Self {
        Self { seed: self.seed + step, ..self.clone() }
    }
}

pub struct Pair<'a, 's> {
    pub versions: &'a [Version; 2],
    pub sessions: &'a mut [Session<'s>; 2],
    pub rules: Rules,
    pub calls: u64,
}

impl Version {
    pub fn observe(
        &self,
        session: &mut Session,
        calls: &[(&Call, u64)],
        traced: bool,
    ) -> Result<Vec<Observation>, Halt> {
        let is_observed = |call: &Call| self.describer.is_some() && call.driver.is_none();
        let sent = |&(call, seed): &(&Call, u64)| {
            let callee = if is_observed(call) { self.callee } else { self.bare };
            let mut call =
                Call { callee, traced, inspected: self.describer.is_none() && call.driver.is_none(), ..call.clone() };
            if is_observed(&call) {
                call.keywords.push((SEED.into(), Value::Int((seed as u32).into())));
            }
            Arc::new(call)
        };
        let (sent, mut found) = (Vec::from_iter(calls.iter().map(sent)), Vec::<Observation>::new());
        while found.len() < sent.len() && found.iter().filter(|it| it.outcome.is_slow()).count() < MOST_SLOW_CALLS {
            let waiting = &sent[found.len()..];
            found.extend(
                session
                    .call(waiting)?
                    .into_iter()
                    .zip(waiting)
                    .map(|(reply, call)| Observation::of(reply, is_observed(call))),
            );
        }
        found
            .resize(sent.len(), Observation { outcome: Outcome::Unmade("was not called in time".into()), trace: None });
        Ok(found)
    }
}

impl Pair<'_, '_> {
    pub fn refresh(&mut self) -> Result<(), Halt> {
        self.sessions.iter_mut().try_for_each(Session::refresh)
    }

    pub fn limit_calls_to(&mut self, timeout: Duration) {
        let timeout = timeout.max(LEAST_TIMEOUT);
        self.sessions.iter_mut().for_each(|it| it.limits.timeout = timeout.min(it.subjects().limits.timeout));
    }

    pub fn observe(&mut self, trials: &[&Trial], traced: bool) -> Result<Vec<[Observation; 2]>, Halt> {
        interrupt::check()?;
        self.calls += 2 * trials.len() as u64;
        let (versions, [old, new]) = (self.versions, &mut *self.sessions);
        let run = |side: usize, session: &mut Session| {
            versions[side].observe(session, &Vec::from_iter(trials.iter().map(|it| (&it.calls[side], it.seed))), traced)
        };
        let (olds, news) = match trials.len() {
            ..=FEW_CALLS => (run(0, old), run(1, new)),
            _ => std::thread::scope(|scope| {
                let other = scope.spawn(|| run(1, new));
                (run(0, old), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            }),
        };
        Ok(olds?.into_iter().zip(news?).map(Into::into).collect())
    }

    /// None if one version didn't get the call.
    pub fn judge(&mut self, trial: &Trial, outcomes: [&Outcome; 2]) -> Result<Option<Judgement>, Halt> {
        let (version, session) = (&self.versions[OLD], &mut self.sessions[OLD]);
        let mut again = |call: Call| Ok(version.observe(session, &[(&call, trial.seed)], false)?.remove(0).outcome);
        let mut judgement = judge(outcomes, &trial.calls[OLD], self.rules, &mut again)?;
        if let (Some(judgement), [Some(old), Some(new)]) =
            (&mut judgement, outcomes.map(|it| it.fault()?.raised.as_ref()))
            && old == new
            && let [Some(olds), Some(news)] = self.versions.each_ref().map(|it| it.errors.field(old))
        {
            let lost = olds.parts().find(|it| news.parts().all(|other| other != *it)).and_then(Value::as_text);
            judgement.differences.extend(lost.map(|base| lost_base(old, base)));
        }
        Ok(judgement)
    }

    /// The outcomes of the last of these, in workers that have made no other calls.
    pub fn afresh(&mut self, trials: &[&Trial], traced: bool) -> Result<[Observation; 2], Halt> {
        self.refresh()?;
        Ok(self.observe(trials, traced)?.pop().expect("there is a trial"))
    }
}
