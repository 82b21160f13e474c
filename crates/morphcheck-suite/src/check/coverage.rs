//! What a relation's checked cases ranged over.

use morphcheck::condition::Measure;
use morphcheck_formula::features::{Measures, outline};
use morphcheck_formula::inputs::{Case, Cases};
use morphcheck_formula::text::brief;
use morphcheck_formula::value::Value;

const MOST_LABELS: usize = 12;

/// For each of the inputs of a case.
pub fn outlines(cases: &Cases, case: &Case) -> Vec<Measures> {
    cases
        .members()
        .map(|(index, named)| match &case[index] {
            // The length of an option's name says nothing.
            Value::Text(_) if cases.is_option(index) => Measures::default(),
            value => named.input.outline(value).unwrap_or_else(|| outline(value)).measures,
        })
        .collect()
}

struct Spread {
    input: usize,
    name: &'static str,
    /// The least and the greatest number, or the distinct labels.
    seen: Vec<Measure>,
}

#[derive(Default)]
pub struct Coverage(Vec<Spread>);

impl Coverage {
    pub fn include(&mut self, outlines: &[Measures]) {
        for (input, (name, measure)) in
            outlines.iter().enumerate().flat_map(|(input, measures)| measures.iter().map(move |it| (input, it)))
        {
            let is_label = matches!(measure, Measure::Label(_));
            let is_own = |spread: &&mut Spread| {
                spread.input == input
                    && spread.name == *name
                    && std::mem::discriminant(&spread.seen[0]) == std::mem::discriminant(measure)
            };
            match self.0.iter_mut().find(is_own).map(|spread| &mut spread.seen) {
                None => self.0.push(Spread { input, name, seen: vec![measure.clone(); if is_label { 1 } else { 2 }] }),
                Some(seen) if is_label => {
                    seen.extend((seen.len() < MOST_LABELS && !seen.contains(measure)).then(|| measure.clone()))
                }
                Some(seen) if *measure < seen[0] => seen[0] = measure.clone(),
                Some(seen) if *measure > seen[1] => seen[1] = measure.clone(),
                Some(_) => {}
            }
        }
    }

    /// "widths 1-64, heights 1-64, uint8"; with several inputs, each under its name.
    pub fn describe(&self, cases: &Cases) -> String {
        let is_alone = cases.members().count() == 1;
        let of_input = |(input, name): (usize, &str)| {
            let spreads = || self.0.iter().filter(|spread| spread.input == input);
            let parts: Vec<_> = spreads().filter_map(Spread::describe).collect();
            let is_bare = spreads().any(|spread| spread.name.is_empty());
            (!parts.is_empty())
                .then(|| if is_alone && !is_bare { parts.join(", ") } else { format!("{name} {}", parts.join(", ")) })
        };
        cases
            .members()
            .map(|(_, named)| named.name.as_str())
            .enumerate()
            .filter_map(of_input)
            .collect::<Vec<_>>()
            .join("; ")
    }
}

impl Spread {
    fn describe(&self) -> Option<String> {
        let text =
            |measure: &Measure| if let Measure::Float(number) = measure { brief(*number) } else { measure.to_string() };
        let mut texts: Vec<_> = self.seen.iter().map(text).collect();
        let described = match &self.seen[..] {
            [Measure::Label(_), ..] => {
                texts.sort();
                texts.join(", ")
            }
            [Measure::Int(1), Measure::Int(1)] if self.name == "channels" => return None,
            [low, high] if low == high => format!("{} {}", self.name, texts[0]),
            _ if self.name.is_empty() => texts.join(" to "),
            _ => format!("{}{} {}", self.name, if self.name.ends_with(['s', ']']) { "" } else { "s" }, texts.join("-")),
        };
        Some(described.trim_start().into())
    }
}
