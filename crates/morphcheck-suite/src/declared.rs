//! A suite's inputs: its own, and those that its catalog relations bring.

use std::path::Path;
use std::sync::Arc;

use morphcheck_formula::inputs::{Context, NamedInput, Values};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::{Content, Entry, Setting};
use morphcheck_formula::value::Value;

use crate::VOCABULARY;
use crate::catalog::{CATALOG, Instance};
use crate::relations::INPUTS;

pub struct Declared<'a> {
    own: &'a [Entry],
    /// Each with the input that it takes after, if it is `white`.
    brought: Vec<(&'static Entry, Option<String>)>,
}

impl<'a> Declared<'a> {
    pub fn new(own: &'a [Entry]) -> Self {
        Self { own, brought: Vec::new() }
    }

    pub fn own_names(&self) -> Vec<&'a str> {
        self.own.iter().map(|entry| entry.key.as_str()).collect()
    }

    /// The inputs that a catalog relation sees, by index, with no name for those that it doesn't. `x` is the formula
    /// that the suite binds that name to. The error is a name that the suite has to define.
    pub fn names_for(&mut self, instance: &Instance, x: Option<&str>) -> Result<Vec<&'a str>, &'static str> {
        let mut names = self.own_names();
        let is_in_x = |name: &&str| {
            x.unwrap_or("x").split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == *name)
        };
        let model = names.iter().copied().find(is_in_x).unwrap_or("x");
        for (input, _) in &CATALOG.inputs {
            let name = input.key.as_str();
            let is_needed = instance.mentions(name) || (name == "x" && instance.mentions("white"));
            if !is_needed
                || (INPUTS.contains(&name) && names.contains(&name))
                || (name == "x" && x.is_some() && !self.own.is_empty())
            {
                continue;
            }
            // Generated images stand in only where a suite has no inputs that it could have meant.
            if name == "x" && self.own.iter().any(|entry| entry.key != "s") {
                return Err("x");
            }
            let model = (name == "white").then(|| model.to_owned());
            let found = self.brought.iter().position(|(other, its)| other.key == name && *its == model);
            let position = found.unwrap_or_else(|| {
                self.brought.push((input, model));
                self.brought.len() - 1
            });
            names.iter_mut().filter(|other| **other == name).for_each(|shadowed| *shadowed = "");
            names.resize(self.own.len() + self.brought.len(), "");
            names[self.own.len() + position] = name;
        }
        Ok(names)
    }

    /// `uses` is where the catalog's inputs are blamed. If `is_lenient`, one that can't be read does no harm.
    pub fn parse(
        &self,
        folder: &Path,
        uses: Option<&Setting>,
        is_lenient: bool,
    ) -> Result<Arc<[NamedInput]>, (Option<&Entry>, Problem)> {
        let brought = self.brought.iter().map(|(entry, model)| {
            let mut entry = Entry::clone(entry);
            if let (Content::Table(keys), Some(model)) = (&mut entry.value.content, model) {
                keys[0].value.content = Content::Text { text: model.clone(), start: None };
            }
            entry
        });
        let entries: Vec<_> = self.own.iter().cloned().chain(brought).collect();
        let declared: Vec<_> =
            entries.iter().enumerate().map(|(index, entry)| (index, entry.key.as_str(), &entry.value)).collect();
        let context = Context { vocabulary: VOCABULARY, folder, declared: &declared };
        let input = |(index, entry): (usize, &Entry)| match (context.parse(&entry.value), self.own.get(index)) {
            (Ok(input), _) => Ok(NamedInput { name: entry.key.clone(), input }),
            _ if is_lenient => Ok(NamedInput { name: entry.key.clone(), input: Box::new(Values(vec![Value::None])) }),
            (Err(problem), None) => Err((None, Problem { span: uses.map(|uses| uses.span.clone()), ..problem })),
            (Err(problem), own) => Err((own, problem)),
        };
        entries.iter().enumerate().map(input).collect()
    }
}
