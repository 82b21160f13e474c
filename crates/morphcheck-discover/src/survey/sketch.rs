//! Asks the domains whether a function's arguments are an object of theirs, and tries whether it answers those.

use std::sync::Arc;

use morphcheck_formula::discovery::{Reading, Sketch, Slot};
use morphcheck_formula::{Halt, Reply};
use morphcheck_value::Value;

use super::placing::Placing;
use crate::parameters::Starts;
use crate::runner::Runner;
use crate::signature::{Arguments, Describer, texts};

const PROBES: usize = 12;
/// A function of trees, say, answers few of the ordinary values. It gets so many more before it is given up.
const FURTHER_PROBES: usize = 48;
const FEWEST_ANSWERS: usize = 3;
const MOST_EXAMPLES: usize = 4;

/// A reading that the function answers.
pub struct Taken {
    pub reading: Reading,
    pub placings: Vec<Placing>,
    /// With the reading's own.
    pub traits: Vec<&'static str>,
    /// Lines that make a function of a model.
    pub adapting: String,
}

fn answered(runner: &mut Runner, taken: &Taken, count: usize) -> Result<usize, Halt> {
    let (reading, placing) = (&taken.reading, &taken.placings[0]);
    let (vocabulary, callee) = (runner.suite.vocabulary, runner.suite.callees.len() - 1);
    let objects = Vec::from_iter((0..count).map(|_| reading.input.make(reading.contents[0].name, runner.rng())));
    let call = |object| placing.signature.call(callee, &placing.with_object(vocabulary, object)?).map(Arc::new);
    let replies = runner.call_all(&Vec::from_iter(objects.into_iter().filter_map(call)))?;
    Ok(replies.iter().filter_map(Reply::result).count())
}

/// The user's first example; or the docstring's, without what they needn't give, and then no example.
fn examples(starts: &Starts) -> Vec<Arguments> {
    if let Some(own) = starts.own_examples().next() {
        return vec![own.arguments.clone()];
    }
    let parameters = &starts.signature.parameters;
    let needed = |all: &Arguments| {
        Arguments::from_iter(parameters.iter().zip(all).map(|(it, value)| value.clone().filter(|_| it.is_required)))
    };
    let documented = starts.examples.iter().map(|it| needed(&it.arguments)).take(MOST_EXAMPLES);
    documented.chain([vec![None; parameters.len()]]).collect()
}

pub fn taken(runner: &mut Runner, describer: Describer, starts: &Starts) -> Result<Vec<Taken>, Halt> {
    let Ok(told) = describer.ask(runner.caller(), "sketch", [])? else { return Ok(Vec::new()) };
    let text = |name| told.field(name).and_then(Value::as_text).unwrap_or_default();
    let (catalog, words) = (runner.plan.catalog, told.field("words").map(texts).unwrap_or_default());
    let mut traits = Vec::new();
    for (phrases, text) in [(&catalog.in_source, &*text("source").to_lowercase()), (&catalog.in_notes, text("notes"))] {
        traits.extend(phrases.iter().filter(|(_, own)| own.iter().any(|it| text.contains(it))).map(|it| it.0.as_str()));
    }
    let (signature, callee) = (&starts.signature, runner.suite.callees.len() - 1);
    for example in examples(starts) {
        let slot = |at: usize| {
            let (own, set) = (&signature.parameters[at], starts.set.iter().find(|it| it.0 == at));
            Slot {
                name: &own.name,
                classes: told.field("classes").and_then(|it| it.field(&own.name)).map(texts).unwrap_or_default(),
                example: set.map(|it| &it.1).or(example[at].as_ref()),
                is_required: own.is_required,
                text: &own.text,
            }
        };
        let (slots, is_shown) = ((0..example.len()).map(slot).collect(), starts.own_examples().next().is_some());
        let sketch = Sketch { slots, traits: &traits, source: text("source"), words: &words, is_shown };
        let mut found = Vec::<Taken>::new();
        for reading in catalog.vocabulary.readings(&sketch) {
            let is_held = reading.parameters.iter().any(|at| starts.set.iter().any(|it| it.0 == *at));
            if is_held || found.iter().any(|it| it.reading.number == reading.number) {
                continue;
            }
            let placings = Placing::all((signature, callee), &reading, &example, &starts.set);
            let (traits, adapting) = ([&traits[..], &reading.traits].concat(), text("adapting").into());
            let own = Taken { reading, placings, traits, adapting };
            if answered(runner, &own, PROBES)? >= FEWEST_ANSWERS
                || answered(runner, &own, FURTHER_PROBES)? >= FEWEST_ANSWERS
            {
                found.push(own);
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

impl Taken {
    /// Calls with `count` objects of each content, for the plainest placing, and fewer for the others.
    pub fn calls(&self, runner: &mut Runner, count: usize) -> Vec<Arguments> {
        let mut calls = Vec::new();
        for turn in 0..count {
            for content in self.reading.contents {
                let placing = &self.placings[if turn % 2 == 0 { 0 } else { turn / 2 % self.placings.len() }];
                let object = self.reading.input.make(content.name, runner.rng());
                calls.extend(placing.with_object(runner.suite.vocabulary, object));
            }
        }
        calls
    }
}
