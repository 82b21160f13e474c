//! A suite's inputs: its own, and those that its catalog relations bring.

use std::sync::Arc;

use morphcheck_formula::inputs::{Context, Evaluator, NamedInput, Values, WHERE, expression};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::{Content, Entry, Setting};
use morphcheck_value::Value;

use crate::VOCABULARY;
use crate::catalog::{CATALOG, Instance};
use crate::file::SuiteFile;
use crate::uses::{INPUTS, MODELLED};

pub struct Declared<'a> {
    own: &'a [Entry],
    /// Each with the input that it takes after, if it does.
    brought: Vec<(&'static Entry, Option<String>)>,
}

impl<'a> Declared<'a> {
    pub fn new(own: &'a [Entry]) -> Self {
        Self { own, brought: Vec::new() }
    }

    pub fn own_names(&self) -> Vec<&'a str> {
        self.own.iter().map(|entry| entry.key.as_str()).collect()
    }

    /// The inputs that a catalog relation sees, by index, with no name for those that it doesn't. `bound` gives the
    /// formula that the suite binds a name to. The error is a name that the suite has to define.
    pub fn names_for(
        &mut self,
        instance: &Instance,
        bound: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<&'a str>, &'static str> {
        let mut names = self.own_names();
        let own = names.clone();
        let model_for = |usual: &str| {
            let formula = bound(usual).unwrap_or(usual.into());
            let is_in_formula = |name: &&&str| crate::catalog::pieces(&formula).any(|piece| piece == (**name, true));
            own.iter().find(is_in_formula).copied().unwrap_or(usual).to_owned()
        };
        for (input, _) in &CATALOG.inputs {
            let name = input.key.as_str();
            let is_needed =
                instance.mentions(name) || MODELLED.iter().any(|&(own, model)| name == model && instance.mentions(own));
            if !is_needed
                || (INPUTS.contains(&name) && names.contains(&name))
                || (["x", "m"].contains(&name) && bound(name).is_some() && !self.own.is_empty())
            {
                continue;
            }
            // Generated images stand in only where a suite has no inputs that it could have meant.
            if name == "x" && self.own.iter().any(|entry| entry.key != "s") {
                return Err("x");
            }
            if name == "m" && self.own.iter().any(|entry| entry.value.get("mission").is_some()) {
                return Err("m");
            }
            let model = MODELLED.iter().find(|it| it.0 == name).map(|it| model_for(it.1));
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
        file: &SuiteFile,
        uses: Option<&Setting>,
        is_lenient: bool,
        python: Evaluator,
    ) -> Result<Arc<[NamedInput]>, (Option<&Entry>, Problem)> {
        let brought = self.brought.iter().map(|(entry, model)| {
            let mut entry = Entry::clone(entry);
            if let (Content::Table(keys), Some(model)) = (&mut entry.value.content, model) {
                keys[0].value.content = Content::Text { text: model.clone(), start: None };
            }
            entry
        });
        let whole: Vec<_> = self.own.iter().cloned().chain(brought).collect();
        let mut entries = whole.clone();
        for entry in &mut entries {
            if let Content::Table(keys) = &mut entry.value.content {
                keys.retain(|it| it.key != WHERE.name);
            }
        }
        let declared: Vec<_> =
            entries.iter().enumerate().map(|(index, entry)| (index, entry.key.as_str(), &entry.value)).collect();
        let context =
            Context { vocabulary: VOCABULARY, folder: &file.folder, declared: &declared, python: Some(python) };
        let input = |(index, entry): (usize, &Entry)| {
            let named = |(input, filter)| NamedInput {
                name: entry.key.clone(),
                input,
                filter,
                bounds: brief(&whole[index].value, file),
            };
            let filter = whole[index].value.optional(WHERE.name, |it| it.text().and_then(|_| expression(it, &context)));
            match (context.parse(&entry.value).and_then(|input| Ok((input, filter?))), self.own.get(index)) {
                (Ok(parsed), _) => Ok(named(parsed)),
                _ if is_lenient => Ok(named((Box::new(Values(vec![Value::None])), None))),
                (Err(problem), None) => Err((None, Problem { span: uses.map(|uses| uses.span.clone()), ..problem })),
                (Err(problem), own) => Err((own, problem)),
            }
        };
        let inputs: Arc<[NamedInput]> = entries.iter().enumerate().map(input).collect::<Result<_, _>>()?;
        match self.own.iter().enumerate().find(|&(index, _)| depends_on_itself(&inputs, index)) {
            Some((_, entry)) => Err((None, entry.value.problem(format!("`{}` depends on itself", entry.key)))),
            None => Ok(inputs),
        }
    }
}

fn depends_on_itself(inputs: &[NamedInput], start: usize) -> bool {
    let (mut waiting, mut seen) = (inputs[start].input.depends(), vec![false; inputs.len()]);
    while let Some(input) = waiting.pop() {
        if !std::mem::replace(&mut seen[input], true) {
            waiting.extend(inputs[input].input.depends());
        }
    }
    seen[start]
}

/// A declaration, cut short if it lists very much.
fn brief(setting: &Setting, file: &SuiteFile) -> String {
    const MOST_LETTERS: usize = 600;
    let text = Vec::from_iter(setting.to_string().split('"').map(|part| file.input_name(part))).join("\"");
    if text.len() <= MOST_LETTERS { text } else { format!("{} ...", &text[..text.floor_char_boundary(MOST_LETTERS)]) }
}
