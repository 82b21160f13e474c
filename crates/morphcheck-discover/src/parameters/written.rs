//! What held, for `--write`: an input for each parameter, and the relations written out with them.

use morphcheck_formula::{Halt, Setting};
use morphcheck_suite::one_line;
use morphcheck_value::Value;
use serde_json::{Value as Json, json};

use super::factors::What;
use super::finding::is_literal;
use super::inquiry::{Inquiry, Question};
use super::probe::{Answered, probe};
use super::reproduction::{Script, source};
use super::space::Draft;
use super::spelling::{Spelling, variable};
use crate::suite_parts::{Item, Written, key};

/// So many of the inputs' combinations are tried, before the values are taken to go together.
const SAMPLED: usize = 150;
const MOST_VALUES: usize = 8;

fn as_json(value: &Value) -> Option<Json> {
    match value {
        Value::Bool(flag) => Some(json!(flag)),
        Value::Int(number) => Some(json!(i64::try_from(*number).ok()?)),
        Value::Float(number) if number.is_finite() => Some(json!(number)),
        Value::Text(text) => Some(json!(**text)),
        _ => None,
    }
}

impl Inquiry<'_> {
    fn sampled(&mut self, chosen: &[Vec<usize>]) -> Vec<Draft> {
        let mut rng = self.runner.rng();
        let draft =
            |_| Draft { levels: chosen.iter().map(|own| own[rng.usize(..own.len())]).collect(), seed: rng.u64(..) };
        (0..SAMPLED).map(draft).collect()
    }

    /// By factor, levels of which every combination seems to be valid. The data keeps the root's.
    fn chosen(&mut self) -> Result<Vec<Vec<usize>>, Halt> {
        let (space, root) = (self.space, &self.learnt.roots[0]);
        let levels = |factor: usize| {
            let all = &space.factors[factor].0;
            let is_plain =
                |&level: &usize| all[level].fixed().is_some_and(|it| it.as_array().is_none()) && factor < space.count();
            let is_free = |&level: &usize| {
                self.learnt.witnesses[factor][level]
                    .as_ref()
                    .is_some_and(|it| it.levels == root.with(factor, level).levels)
            };
            let own = Vec::from_iter(self.learnt.taken(factor).filter(is_plain).filter(is_free).take(MOST_VALUES));
            if own.is_empty() || space.roles[factor].1.receives { vec![root.levels[factor]] } else { own }
        };
        let mut chosen = Vec::from_iter((0..root.levels.len()).map(levels));
        loop {
            let drafts = self.sampled(&chosen);
            let refused =
                Vec::from_iter(probe(&mut self.runner, space, &drafts)?.into_iter().map(|it| it.valid().is_none()));
            let rate = |&(factor, level): &(usize, usize)| {
                let own = Vec::from_iter(
                    drafts.iter().zip(&refused).filter(|it| it.0.levels[factor] == level).map(|it| *it.1),
                );
                (1000 * own.iter().filter(|it| **it).count() / own.len().max(1), level)
            };
            let all = chosen.iter().enumerate().flat_map(|(factor, own)| own.iter().map(move |&level| (factor, level)));
            let worst = all.filter(|&(factor, level)| level != root.levels[factor]).max_by_key(rate);
            let Some((factor, level)) = worst.filter(|_| refused.contains(&true)) else { return Ok(chosen) };
            chosen[factor].retain(|&it| it != level);
            if chosen[factor].is_empty() {
                chosen[factor].push(root.levels[factor]);
            }
        }
    }

    /// None if a value needs more than an expression.
    fn input(&mut self, at: usize, levels: &[usize], call: &Answered, script: &Script) -> Result<Option<Json>, Halt> {
        let (all, root) = (&self.space.factors[at].0, &self.learnt.roots[0]);
        let is_made = matches!(all[levels[0]].what, What::Data)
            && self.learnt.takes_made_up_data()
            && root.levels[self.space.contents()] == 0;
        if let Some(array) = call.arguments[at].as_ref().and_then(Value::as_array).filter(|_| is_made) {
            let shape = Vec::from_iter(array.shape().iter().map(|side| [side, side]));
            let (key, range) = match array.dtype().int_range() {
                Some((_, top)) => ("int", json!([i32::from(top > 1), top.min(99) as i64])),
                None => ("float", json!([0.05, 0.95])),
            };
            return Ok(Some(json!({ "array": { "shape": shape, "dtype": array.dtype().name(), key: range } })));
        }
        let values = Vec::from_iter(levels.iter().filter_map(|&it| all[it].fixed().or(call.arguments[at].as_ref())));
        if let Some(plain) = values.iter().map(|it| as_json(it)).collect::<Option<Vec<_>>>() {
            return Ok(Some(json!({ "values": plain })));
        }
        let texts = values.into_iter().map(|it| match is_literal(it) {
            true => Ok(it.to_string()),
            false => source(self.runner.caller(), script.describer, it, &mut Vec::new()),
        });
        Ok(Some(json!({ "python": format!("[{}]", texts.collect::<Result<Vec<_>, _>>()?.join(", ")) })))
    }

    pub fn written(&mut self, script: &Script) -> Result<Option<Written>, Halt> {
        let (chosen, space) = (self.chosen()?, self.space);
        let drafts = self.sampled(&chosen);
        let calls = Vec::from_iter(probe(&mut self.runner, space, &drafts)?.into_iter().filter_map(|it| it.valid()));
        let (Some(first), mut written) = (calls.first(), Written::default()) else { return Ok(None) };
        for at in (0..space.count()).filter(|&at| first.arguments[at].is_some()) {
            let Some(input) = self.input(at, &chosen[at], first, script)? else { return Ok(None) };
            written.inputs.push((variable(space, at), Setting::from(input).to_string()));
        }
        for (at, claim) in self.claims.clone().iter().enumerate() {
            let questions = Vec::from_iter(calls.iter().map(|call| Question { claim: at, formula: None, call }));
            let outcomes = self.outcomes(&questions)?;
            // Its `for` is no part of the formula, so the keyword's value has to tell which calls it is for.
            let value = |call: &Answered| claim.own.and_then(|own| call.arguments[own].clone());
            let judged = || calls.iter().zip(&outcomes);
            let values = morphcheck::space::distinct(judged().filter(|it| it.1.is_some()).filter_map(|it| value(it.0)));
            let is_told = |call| value(call).is_some_and(|it| !values.contains(&it)) && values.iter().all(is_literal);
            let is_sound = judged().all(|(call, it)| it.as_ref().map_or(is_told(call), |it| !it.fails()))
                && outcomes.iter().flatten().any(|it| it.confirms());
            let guard = claim.own.filter(|_| outcomes.iter().any(Option::is_none));
            let guard = guard.map(|own| format!("{} in {}", variable(space, own), Value::list(values.clone())));
            let has_inputs =
                claim.own.is_none_or(|own| first.arguments[own].is_some() || !claim.holds.contains("value"));
            let Some(arguments) = claim.arguments(space, &first.arguments).filter(|_| is_sound && has_inputs) else {
                continue;
            };
            let spelling = Spelling {
                space,
                claim,
                written: (0..space.count()).map(|at| arguments[at].as_ref().map(|_| variable(space, at))).collect(),
                has_rest: false,
                is_array: arguments.iter().map(|it| it.as_ref().is_some_and(|it| it.as_array().is_some())).collect(),
                peers: &claim.peers(&arguments),
                part: &first.parts[0].0,
            };
            let when = claim.trial.when.as_ref().or(claim.entry.when.as_ref()).filter(|it| *it != "True");
            let when = when.map(|it| spelling.formula(it).map(|it| one_line(&it))).transpose()?;
            let when = match (guard, when) {
                (Some(guard), Some(when)) => Some(format!("{guard} and ({when})")),
                (guard, when) => guard.or(when),
            };
            let holds = one_line(&spelling.formula(claim.holds)?);
            let name = format!("{}-{}", claim.name, space.name(claim.own.unwrap_or(claim.x)));
            let repeats = written
                .relations
                .iter()
                .filter(|it| it.name.trim_end_matches(|it: char| it == '-' || it.is_ascii_digit()) == name)
                .count();
            let name = if repeats == 0 { name } else { format!("{name}-{}", repeats + 1) };
            let text =
                Setting::from(if when.is_some() { json!({ "holds": holds, "when": when }) } else { json!(holds) });
            written.relations.push(Item { text: format!("{} = {text}", key(&name)), name, is_use: false });
        }
        Ok(Some(written))
    }
}
