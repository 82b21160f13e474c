//! A suite's `use`: the catalog's relations, bound to its subjects and inputs.

use morphcheck_formula::formula::call_text::{CallText, Reading, rewrite_calls};
use morphcheck_formula::{Callee, Formula, Problem, Scope, Setting, Source, Tolerance, Vocabulary};
use morphcheck_subject::is_identifier;

use crate::catalog::{Catalog, Instance, Stated};
use crate::inputs::SuiteInputs;
use crate::keys;
use crate::relation::{Relation, both, one_line};

/// What a suite's items of `use` are read with.
#[derive(Clone, Copy)]
pub struct Uses<'a> {
    pub root: &'a Setting,
    pub callees: &'a [Callee],
    pub vocabulary: Vocabulary,
    pub tolerance: Tolerance,
}

/// What the suite means by the names that the catalog uses.
type Bindings = Vec<(String, Source)>;

/// A catalog relation, and the item of `use` that has the last word on it.
struct Use<'a> {
    name: String,
    instance: Instance,
    bindings: Bindings,
    item: &'a Setting,
}

fn texts(bindings: &Bindings) -> Vec<(&str, String)> {
    bindings.iter().map(|(name, source)| (name.as_str(), one_line(&source.text))).collect()
}

/// Beside the usual keys, an item may have those names and parameters that its relations speak of.
fn check_keys(catalog: &Catalog, item: &Setting, instances: &[Instance]) -> Result<(), Problem> {
    let is_meant = |name: &&str| instances.iter().any(|it| catalog.needs(it, name));
    let parameters = catalog.parameter.iter().filter(|(name, it)| it.default.is_some() || is_meant(&name.as_str()));
    let mut known = Vec::from_iter(["name"].into_iter().chain(keys::USE.iter().map(|key| key.name)));
    known.extend(catalog.bindable().map(|it| it.0).filter(is_meant).chain(parameters.map(|it| it.0.as_str())));
    if instances.iter().any(|it| it.entry.keyword.is_some()) {
        known.extend([keys::KEYWORD.name, keys::WITH.name]);
    }
    item.only(&known).map(drop)
}

/// The name under which a catalog formula sees an item's `with`.
const FURTHER: &str = "further";

/// With the keyword as the subject calls it, and the item's further keywords in every call.
fn with_keywords(instance: Instance, item: &Setting) -> Result<Instance, Problem> {
    let Some(usual) = &instance.entry.keyword else { return Ok(instance) };
    let own = item.optional(keys::KEYWORD.name, |it| match it.text()? {
        name if is_identifier(name) => Ok(name.to_owned()),
        _ => Err(it.expected("the name of a parameter")),
    })?;
    let renamed = |name: &str| own.clone().filter(|_| name == usual).unwrap_or(name.into());
    let call = |mut call: CallText| {
        call.keywords.iter_mut().for_each(|(name, _)| *name = renamed(name));
        call.spread = item.get(keys::WITH.name).map(|_| FURTHER.into());
        if let Reading::Keyword(name) = &mut call.reading {
            *name = renamed(name);
        }
        Ok(call.to_string())
    };
    let rewritten = |text: &String| rewrite_calls(text, &call);
    let (holds, when) = (rewritten(&instance.holds)?, instance.when.iter().map(rewritten).collect::<Result<_, _>>()?);
    Ok(instance.with_formulas(holds, when))
}

/// The plainest name for a relation that none of `uses` has.
fn free_name(uses: &[Use], relation: &str, bindings: &Bindings, named: &str) -> String {
    let bound = Vec::from_iter(texts(bindings).into_iter().filter(|(name, text)| name != text).map(|it| it.1));
    let labels = [bound.join(", "), named.into()].into_iter().filter(|label| !label.is_empty());
    let mut names = [relation.into()].into_iter().chain(labels.map(|label| format!("{relation}[{label}]")));
    names.find(|name| uses.iter().all(|it| it.name != *name)).unwrap_or_else(|| format!("{relation}[{}]", uses.len()))
}

impl Uses<'_> {
    pub fn parse(&self, items: &[Setting], inputs: &mut SuiteInputs) -> Result<Vec<Relation>, Problem> {
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let (catalog, mut uses) = (Catalog::of(self.vocabulary)?, Vec::new());
        items.iter().try_for_each(|item| self.add(catalog, item, &mut uses))?;
        uses.iter().map(|it| self.compile(catalog, it, inputs)).collect()
    }

    fn add<'a>(&self, catalog: &'static Catalog, item: &'a Setting, uses: &mut Vec<Use<'a>>) -> Result<(), Problem> {
        let is_table = item.entries().is_ok();
        let name = if is_table { item.require("name")? } else { item };
        let mut stated = Stated::new();
        for (key, parameter) in &catalog.parameter {
            if let Some(value) = item.get(key).or(self.root.get(key)) {
                parameter.formula(key, value)?;
                stated.insert(key.clone(), value.clone());
            }
        }
        let instances = catalog.expand(name.text()?, &stated).map_err(|problem| problem.at(&name.span))?;
        if is_table {
            check_keys(catalog, item, &instances)?;
        }
        if let [Instance { name, lacks: Some(key), .. }] = instances[..] {
            let problem = item.problem(format!("`{name}` needs a `{key}`"));
            return Err(problem.help(format!("write {{ name = \"{name}\", {key} = ... }}")));
        }
        let (is_single, bindings) = (!catalog.family.contains_key(name.text()?), self.bindings(catalog, item)?);
        for instance in instances.into_iter().filter(|it| it.lacks.is_none()) {
            let instance = with_keywords(instance, item)?;
            // Naming a member again adjusts it as its family has it; binding it to something else adds it.
            let is_same = |other: &&mut Use| {
                other.instance.name == instance.name
                    && texts(&other.bindings) == texts(&bindings)
                    && ((is_single && instance.entry.keyword.is_none()) || other.instance.holds == instance.holds)
            };
            match uses.iter_mut().find(is_same) {
                Some(earlier) if is_table => {
                    earlier.item = item;
                    if catalog.parameter.keys().any(|key| item.get(key).is_some()) {
                        earlier.instance = instance;
                    }
                }
                Some(_) => {}
                None => {
                    let name = free_name(uses, instance.name, &bindings, name.text()?);
                    uses.push(Use { name, instance, bindings: bindings.clone(), item });
                }
            }
        }
        Ok(())
    }

    fn bindings(&self, catalog: &Catalog, item: &Setting) -> Result<Bindings, Problem> {
        let subjects = Vec::from_iter(self.callees.iter().filter(|callee| !callee.is_helper));
        let mut bindings = Vec::new();
        for (name, _) in catalog.bindable() {
            let namesake = self.callees.iter().find(|callee| callee.name == name && catalog.subject.contains_key(name));
            // A lone subject needs no introduction.
            let lone = if let ("f", [only]) = (name, &subjects[..]) { Some(*only) } else { None };
            let implied = namesake.or(lone).map(|callee| Source::borrowed(&callee.name, &item.span));
            bindings.extend(item.optional(name, Source::of)?.or(implied).map(|source| (name.to_owned(), source)));
        }
        bindings.extend(item.optional(keys::WITH.name, Source::of)?.map(|source| (FURTHER.to_owned(), source)));
        Ok(bindings)
    }

    fn compile(&self, catalog: &'static Catalog, used: &Use, inputs: &mut SuiteInputs) -> Result<Relation, Problem> {
        let (Use { instance, item, bindings, name }, texts) = (used, texts(&used.bindings));
        let bound = |name: &str| texts.iter().find(|(other, _)| *other == name).map(|(_, text)| text.clone());
        let undefined = |name: &str| {
            item.problem(format!("`{}` speaks of `{name}`, which this suite doesn't define", instance.name))
                .help(format!("define it, or bind it: {{ name = \"{}\", {name} = \"...\" }}", instance.name))
        };
        if let Some(name) = catalog.subject.keys().find(|name| instance.mentions(name) && bound(name).is_none()) {
            return Err(undefined(name));
        }
        if instance.entry.keyword.is_some() && bound("f").is_some_and(|it| !is_identifier(&it)) {
            let problem = item.problem(format!("`{}` passes a keyword, so its `f` must be a subject", instance.name));
            return Err(problem.help("give further arguments as in with = \"{'size': 3}\""));
        }
        let names = inputs.names_for(catalog, instance, &bound).map_err(undefined)?;
        let source = |text: &String| Source::from_catalog(text, &item.span);
        let when =
            Vec::from_iter(item.optional("when", Source::of)?.into_iter().chain(instance.when.iter().map(source)));
        let tolerance = item.optional("tolerance", Tolerance::parse)?.unwrap_or(instance.tolerance(self.tolerance));
        let scope = Scope { vocabulary: self.vocabulary, inputs: &names, callees: self.callees, bindings };
        let formula =
            Formula::compile(&source(&instance.holds), &when, tolerance, scope)?.refusable(instance.entry.may_refuse);
        let renamed = texts.iter().filter(|(name, text)| (instance.mentions(name) || *name == FURTHER) && name != text);
        let meanings = Vec::from_iter(renamed.map(|(name, text)| format!("{name} is {text}"))).join(" and ");
        let text = one_line(&instance.holds) + if meanings.is_empty() { "" } else { ", where " } + &meanings;
        let (entry, every_run) = (Some(instance.name), instance.entry.every_run);
        let when = instance.when.iter().map(|it| one_line(it)).reduce(both);
        Relation { entry, every_run, when, ..Relation::new(name, text, formula) }.with_keys(item)
    }
}
