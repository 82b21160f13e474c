//! What a relation's checked cases ranged over.

use std::borrow::Cow;

use morphcheck::condition::Measure;
use morphcheck::words::brief;
use morphcheck_formula::features::outline;
use morphcheck_formula::{Case, Cases, Measures, NamedInput};
use serde::{Deserialize, Serialize};

const MOST_LABELS: usize = 12;

/// For each of the inputs of a case. One of a few listed values stands for itself, since its length says nothing.
pub fn outlines(cases: &Cases, case: &Case) -> Vec<Measures> {
    let measures = |(index, named): (usize, &NamedInput)| match named.input.label(&case[index]) {
        Some(label) => vec![("", Measure::Label(label.into()))],
        None => named.input.outline(&case[index]).unwrap_or_else(|| outline(&case[index])).measures,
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
                spread.seen.truncate(MOST_LABELS + 1);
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
            let (axes, others): (Vec<_>, Vec<_>) = spreads().partition(|it| it.name.starts_with("shape["));
            let lengths = Vec::from_iter(axes.iter().map(|it| it.ends().join("-")));
            let shape = (!axes.is_empty()).then(|| format!("shape ({})", lengths.join(", ")));
            let parts = Vec::from_iter(shape.into_iter().chain(others.into_iter().filter_map(Spread::describe)));
            let is_bare = spreads().any(|spread| spread.name.is_empty());
            (!parts.is_empty())
                .then(|| if is_alone && !is_bare { parts.join(", ") } else { format!("{name} {}", parts.join(", ")) })
        };
        inputs.iter().map(String::as_str).enumerate().filter_map(of_input).collect::<Vec<_>>().join("; ")
    }
}

impl Spread {
    /// Its labels; or its least and its greatest number, if they differ.
    fn ends(&self) -> Vec<String> {
        let text =
            |measure: &Measure| if let Measure::Float(number) = measure { brief(*number) } else { measure.to_string() };
        let mut texts = Vec::from_iter(self.seen.iter().map(text));
        texts.dedup();
        texts
    }

    fn describe(&self) -> Option<String> {
        let texts = self.ends();
        let described = match &self.seen[..] {
            [Measure::Label(_), ..] if texts.len() > MOST_LABELS => {
                format!("{}, and more", texts[..MOST_LABELS].join(", "))
            }
            [Measure::Label(_), ..] => texts.join(", "),
            [Measure::Int(1), Measure::Int(1)] if self.name == "channels" => return None,
            [low, high] if low == high && self.name == "axes" => return None,
            [low, high] if low == high => format!("{} {}", self.name, texts[0]),
            _ if self.name.is_empty() => texts.join(" to "),
            _ => format!("{}{} {}", self.name, if self.name.ends_with('s') { "" } else { "s" }, texts.join("-")),
        };
        Some(described.trim_start().into())
    }
}
