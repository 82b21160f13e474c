//! A suite's inputs: its own, and those that its catalog relations bring.

use std::sync::Arc;

use morphcheck_formula::formula::syntax::Tree;
use morphcheck_formula::inputs::{WHERE, expression};
use morphcheck_formula::{Content, Context, Entry, Evaluator, NamedInput, Problem, Setting, Values, Vocabulary};
use morphcheck_value::Value;
use serde_json::Value as Json;

use crate::catalog::{Catalog, Instance};
use crate::file::SuiteFile;

pub struct SuiteInputs<'a> {
    own: &'a [Entry],
    /// Each with its declaration.
    brought: Vec<(&'static str, Json)>,
    /// A value that is listed twice is two cases, as it must be for a rate.
    pub keeps_repeats: bool,
}

impl<'a> SuiteInputs<'a> {
    pub fn new(own: &'a [Entry]) -> Self {
        Self { own, brought: Vec::new(), keeps_repeats: false }
    }

    pub fn own_names(&self) -> Vec<&'a str> {
        self.own.iter().map(|entry| entry.key.as_str()).collect()
    }

    /// The inputs that a catalog relation sees, by index, with no name for those that it doesn't. `bound` gives the
    /// formula that the suite binds a name to. The error is a name that the suite has to define.
    pub fn names_for(
        &mut self,
        catalog: &'static Catalog,
        instance: &Instance,
        bound: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Vec<&'a str>, &'static str> {
        let mut names = self.own_names();
        let own = names.clone();
        let model_for = |usual: &str| {
            let formula = bound(usual).unwrap_or(usual.into());
            let mentioned = Tree::parse(&formula).map(|tree| tree.names()).unwrap_or_default();
            own.iter().find(|name| mentioned.iter().any(|it| it.text == **name)).copied().unwrap_or(usual).to_owned()
        };
        for (name, input) in catalog.input.iter().filter(|(name, _)| catalog.needs(instance, name)) {
            let name = name.as_str();
            let could_be_meant = |own: &Entry| {
                input.only_beside.as_ref().is_some_and(|others| !others.contains(&own.key))
                    || input.unless_kind.as_ref().is_some_and(|kind| own.value.get(kind).is_some())
            };
            let is_supplied = input.about.is_some() && names.contains(&name);
            if let Some(kind) = input.kind.as_ref().filter(|_| !is_supplied) {
                let of_kind = Vec::from_iter((0..self.own.len()).filter(|&at| self.own[at].value.get(kind).is_some()));
                match (&of_kind[..], self.own) {
                    _ if bound(name).is_some() => {}
                    (&[only], _) => names[only] = name,
                    ([], [only]) if only.value.get("python").or(only.value.get("computed")).is_some() => {
                        names[0] = name
                    }
                    ([], _) if !input.default.is_null() => {}
                    _ => return Err(name),
                }
                if bound(name).is_some() || names[..self.own.len()].contains(&name) {
                    continue;
                }
            }
            let is_guarded = input.only_beside.is_some() || input.unless_kind.is_some();
            if is_supplied || (is_guarded && bound(name).is_some() && !self.own.is_empty()) {
                continue;
            }
            if self.own.iter().any(could_be_meant) {
                return Err(name);
            }
            let mut brought = (name, input.default.clone());
            if let (Some(usual), Some(keys)) = (&input.modelled_on, brought.1.as_object_mut()) {
                keys.values_mut().for_each(|model| *model = model_for(usual).into());
            }
            let position = self.brought.iter().position(|other| *other == brought).unwrap_or(self.brought.len());
            if position == self.brought.len() {
                self.brought.push(brought);
            }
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
        vocabulary: Vocabulary,
        uses: Option<&Setting>,
        is_lenient: bool,
        python: Evaluator,
    ) -> Result<Arc<[NamedInput]>, (Option<&Entry>, Problem)> {
        let brought = self.brought.iter().cloned();
        let brought = brought.map(|(name, json)| Entry { key: name.into(), key_span: 0..0, value: json.into() });
        let whole: Vec<_> = self.own.iter().cloned().chain(brought).collect();
        let mut entries = whole.clone();
        for entry in &mut entries {
            if let Content::Table(keys) = &mut entry.value.content {
                keys.retain(|it| it.key != WHERE.name);
            }
        }
        let declared: Vec<_> =
            entries.iter().enumerate().map(|(index, entry)| (index, entry.key.as_str(), &entry.value)).collect();
        let context = Context { vocabulary, folder: &file.folder, declared: &declared, python: Some(python) };
        let input = |(index, entry): (usize, &Entry)| {
            let bounds = brief(&whole[index].value, file);
            let named = |(input, filter)| NamedInput { name: entry.key.clone(), input, filter, bounds };
            let filter = whole[index].value.optional(WHERE.name, |it| it.text().and_then(|_| expression(it, &context)));
            match (context.parse(&entry.value).and_then(|input| Ok((input, filter?))), self.own.get(index)) {
                (Ok((_, filter)), _)
                    if self.keeps_repeats
                        && let Some(Ok(listed)) = entry.value.get("values").map(Setting::list)
                        && entry.value.entries().is_ok_and(|keys| keys.len() == 1) =>
                {
                    Ok(named((Box::new(Values(listed.iter().map(Setting::to_value).collect())), filter)))
                }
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
