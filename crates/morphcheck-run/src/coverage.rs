//! What a relation's checked cases ranged over.

use std::borrow::Cow;

use morphcheck::condition::Measure;
use morphcheck::words::brief;
use morphcheck_formula::features::outline;
use morphcheck_formula::{Case, Cases, Measures, NamedInput};
use morphcheck_value::Value;
use serde::{Deserialize, Serialize};

const MOST_LABELS: usize = 12;

/// For each of the inputs of a case.
pub fn outlines(cases: &Cases, case: &Case) -> Vec<Measures> {
    let measures = |(index, named): (usize, &NamedInput)| match &case[index] {
        // The length of an option's name says nothing.
        Value::Text(_) if cases.is_option(index) => Measures::default(),
        value => named.input.outline(value).unwrap_or_else(|| outline(value)).measures,
    };
    cases.members().map(measures).collect()
}

#[derive(Clone, Serialize, Deserialize)]
struct Spread {
    input: usize,
    name: Cow<'static, str>,
    /// The index of the case that first had it, and its place among that case's measures.
    first: (u64, usize),
    /// The least and the greatest number, or the distinct labels.
    seen: Vec<Measure>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Coverage(Vec<Spread>);

impl Coverage {
    pub fn include(&mut self, outlines: &[Measures], index: u64) {
        for (input, measures) in outlines.iter().enumerate() {
            for (place, (name, measure)) in measures.iter().enumerate() {
                self.add(input, &Cow::Borrowed(name), (index, place), measure);
            }
        }
    }

    pub fn join(&mut self, other: &Self) {
        for Spread { input, name, first, seen } in &other.0 {
            seen.iter().for_each(|measure| self.add(*input, name, *first, measure));
        }
        self.0.sort_by_key(|spread| spread.first);
    }

    #[expect(clippy::ptr_arg, reason = "a borrowed name is kept without a copy")]
    fn add(&mut self, input: usize, name: &Cow<'static, str>, first: (u64, usize), measure: &Measure) {
        let is_label = matches!(measure, Measure::Label(_));
        let is_own = |spread: &&mut Spread| {
            spread.input == input
                && spread.name == *name
                && spread.seen.first().map(std::mem::discriminant) == Some(std::mem::discriminant(measure))
        };
        let Some(spread) = self.0.iter_mut().find(is_own) else {
            let seen = vec![measure.clone(); if is_label { 1 } else { 2 }];
            return self.0.push(Spread { input, name: name.clone(), first, seen });
        };
        spread.first = spread.first.min(first);
        match &mut spread.seen[..] {
            seen if is_label && !seen.contains(measure) => {
                let at = seen.partition_point(|it| it < measure);
                spread.seen.insert(at, measure.clone());
                spread.seen.truncate(MOST_LABELS);
            }
            [low, _] if !is_label && *measure < *low => *low = measure.clone(),
            [_, high] if !is_label && *measure > *high => *high = measure.clone(),
            _ => {}
        }
    }

    /// "widths 1-64, heights 1-64, uint8"; with several inputs, each under its name.
    pub fn describe(&self, inputs: &[String]) -> String {
        let is_alone = inputs.len() == 1;
        let of_input = |(input, name): (usize, &str)| {
            let spreads = || self.0.iter().filter(|spread| spread.input == input);
            let parts: Vec<_> = spreads().filter_map(Spread::describe).collect();
            let is_bare = spreads().any(|spread| spread.name.is_empty());
            (!parts.is_empty())
                .then(|| if is_alone && !is_bare { parts.join(", ") } else { format!("{name} {}", parts.join(", ")) })
        };
        inputs.iter().map(String::as_str).enumerate().filter_map(of_input).collect::<Vec<_>>().join("; ")
    }
}

impl Spread {
    fn describe(&self) -> Option<String> {
        let text =
            |measure: &Measure| if let Measure::Float(number) = measure { brief(*number) } else { measure.to_string() };
        let texts: Vec<_> = self.seen.iter().map(text).collect();
        let described = match &self.seen[..] {
            [Measure::Label(_), ..] => texts.join(", "),
            [Measure::Int(1), Measure::Int(1)] if self.name == "channels" => return None,
            [low, high] if low == high => format!("{} {}", self.name, texts[0]),
            _ if self.name.is_empty() => texts.join(" to "),
            _ => format!("{}{} {}", self.name, if self.name.ends_with(['s', ']']) { "" } else { "s" }, texts.join("-")),
        };
        Some(described.trim_start().into())
    }
}
