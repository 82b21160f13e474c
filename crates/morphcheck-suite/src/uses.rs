//! A suite's `use`: the catalog's relations, bound to its subjects and inputs.

use morphcheck_formula::call::Callee;
use morphcheck_formula::formula::{Formula, Scope, Source, Tolerance};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Setting;

use crate::catalog::{CATALOG, Instance, Stated};
use crate::declared::Declared;
use crate::noise::Noise;
use crate::relations::{Relation, one_line, parse_expect};
use crate::{VOCABULARY, keys};

/// The names in the catalog that stand for subjects, and for inputs that a suite may supply.
pub const SUBJECTS: [&str; 3] = ["f", "dilate", "erode"];
pub const INPUTS: [&str; 4] = ["x", "s", "r", "m"];
/// The inputs that the catalog models on one of those.
pub const MODELLED: [(&str, &str); 2] = [("white", "x"), ("course", "m")];
const STATED_KEYS: [&str; 3] = ["radius", "border", "gain"];

/// A catalog relation, and the item of `use` that has the last word on it.
struct Use<'a> {
    name: String,
    instance: Instance,
    bindings: Vec<(String, Source)>,
    item: &'a Setting,
}

pub fn parse(
    root: &Setting,
    default: Tolerance,
    callees: &[Callee],
    declared: &mut Declared,
) -> Result<Vec<Relation>, Problem> {
    uses(root.get("use"), root, callees)?.iter().map(|it| it.compile(default, callees, declared)).collect()
}

/// The relations that these items of `use` would each give, named by their text. Those that don't fit are left out.
pub fn parse_each(items: Vec<String>, root: &Setting, callees: &[Callee], declared: &mut Declared) -> Vec<Relation> {
    let default = root.optional("tolerance", Tolerance::parse).ok().flatten().unwrap_or_default();
    let relation = |name: String| {
        let own = Setting::parse(&format!("use = [{name}]")).ok()?;
        let relation = uses(own.get("use"), root, callees).ok()?.pop()?.compile(default, callees, declared).ok()?;
        Some(Relation { name, ..relation })
    };
    items.into_iter().filter_map(relation).collect()
}

fn stated(item: &Setting, root: &Setting) -> Result<Stated, Problem> {
    let setting = |key| item.get(key).or(root.get(key));
    let borders: Vec<_> = keys::borders().into_iter().map(|name| (name, name)).collect();
    Ok(Stated {
        radius: setting("radius")
            .map(|it| it.count(1, keys::MOST_RADIUS))
            .transpose()?
            .map(|radius| radius.to_string()),
        border: setting("border")
            .map(|it| it.choice("border", &borders))
            .transpose()?
            .map(|border| format!("'{border}'")),
        gain: setting("gain").map(Setting::float).transpose()?.map(|gain| format!("{gain:?}")),
    })
}

fn uses<'a>(items: Option<&'a Setting>, root: &Setting, callees: &[Callee]) -> Result<Vec<Use<'a>>, Problem> {
    let mut uses: Vec<Use> = Vec::new();
    for item in items.map(|uses| uses.list().unwrap_or(std::slice::from_ref(uses))).unwrap_or_default() {
        let is_table = item.entries().is_ok();
        let name = if is_table { item.require("name")? } else { item };
        let mut instances =
            CATALOG.expand(name.text()?, &stated(item, root)?).map_err(|problem| problem.at(&name.span))?;
        if is_table {
            let is_meant = |key: &&str| {
                instances
                    .iter()
                    .any(|it| it.mentions(key) || MODELLED.iter().any(|(own, model)| key == model && it.mentions(own)))
            };
            let is_used = |key: &&str| {
                CATALOG
                    .expand(name.as_text().unwrap_or_default(), &Stated::default())
                    .is_ok_and(|all| *key == "radius" || all.iter().any(|it| it.lacks == Some(key)))
            };
            let applies = |key: &&str| {
                let is_name = SUBJECTS.contains(key) || INPUTS.contains(key);
                (!is_name || is_meant(key)) && (!STATED_KEYS.contains(key) || is_used(key))
            };
            item.only(&Vec::from_iter(keys::USE.iter().map(|key| key.name).filter(applies)))?;
        }
        if let [Instance { name, lacks: Some(key), .. }] = instances[..] {
            return Err(item
                .problem(format!("`{name}` needs a `{key}`"))
                .help(format!("write {{ name = \"{name}\", {key} = ... }}")));
        }
        instances.retain(|instance| instance.lacks.is_none());
        let is_single = CATALOG.family(name.text()?).is_none();
        let bindings = bindings(item, callees)?;
        let texts = |bindings: &[(String, Source)]| {
            Vec::from_iter(bindings.iter().map(|(name, source)| (name.clone(), one_line(&source.text))))
        };
        for instance in instances {
            let is_namesake =
                |other: &&mut Use| other.instance.name == instance.name && texts(&other.bindings) == texts(&bindings);
            // Naming a member again adjusts it as its family has it; binding it to something else adds it.
            match uses.iter_mut().filter(is_namesake).find(|other| is_single || other.instance.holds == instance.holds)
            {
                Some(earlier) if is_table => {
                    earlier.item = item;
                    if STATED_KEYS.iter().any(|key| item.get(key).is_some()) {
                        earlier.instance = instance;
                    }
                }
                Some(_) => {}
                None => {
                    let bound = texts(&bindings)
                        .into_iter()
                        .filter(|(name, text)| name != text)
                        .map(|(_, text)| text)
                        .collect::<Vec<_>>()
                        .join(", ");
                    let labels = [
                        instance.name.into(),
                        format!("{}[{bound}]", instance.name),
                        format!("{}[{}]", instance.name, name.text()?),
                    ];
                    let is_free =
                        |label: &String| !label.ends_with("[]") && uses.iter().all(|other| other.name != *label);
                    let name = labels
                        .into_iter()
                        .find(is_free)
                        .unwrap_or_else(|| format!("{}[{}]", instance.name, uses.len()));
                    uses.push(Use { name, instance, bindings: bindings.clone(), item });
                }
            }
        }
    }
    Ok(uses)
}

/// What the suite means by the names that the catalog uses.
fn bindings(item: &Setting, callees: &[Callee]) -> Result<Vec<(String, Source)>, Problem> {
    let subjects: Vec<_> = callees.iter().filter(|callee| !callee.is_helper).collect();
    let mut bindings = Vec::new();
    for name in SUBJECTS.into_iter().chain(INPUTS) {
        // A lone subject needs no introduction.
        let lone = subjects.first().copied().filter(|_| name == "f" && subjects.len() == 1);
        let namesake = callees.iter().find(|callee| callee.name == name && SUBJECTS.contains(&name)).or(lone);
        let source =
            item.optional(name, Source::of)?.or(namesake.map(|callee| Source::borrowed(&callee.name, &item.span)));
        bindings.extend(source.map(|source| (name.to_owned(), source)));
    }
    Ok(bindings)
}

impl Use<'_> {
    fn compile(&self, default: Tolerance, callees: &[Callee], declared: &mut Declared) -> Result<Relation, Problem> {
        let Self { instance, item, bindings, .. } = self;
        let bound =
            |name: &str| bindings.iter().find(|(other, _)| other == name).map(|(_, source)| one_line(&source.text));
        if let Some(name) = SUBJECTS.into_iter().find(|name| instance.mentions(name) && bound(name).is_none()) {
            return Err(undefined(instance, item, name));
        }
        let names = declared.names_for(instance, &bound).map_err(|name| undefined(instance, item, name))?;
        let source = |text: &String| Source::from_catalog(text, &item.span);
        let when: Vec<_> =
            item.optional("when", Source::of)?.into_iter().chain(instance.when.iter().map(source)).collect();
        let tolerance = item
            .optional("tolerance", Tolerance::parse)?
            .unwrap_or(Tolerance { levels: default.levels.max(instance.levels), ..default });
        let formula = Formula::compile(
            &source(&instance.holds),
            &when,
            tolerance,
            Scope { vocabulary: VOCABULARY, inputs: &names, callees, bindings },
        )?;
        let renamed = bindings.iter().filter(|(name, source)| instance.mentions(name) && *name != source.text.trim());
        let meanings: Vec<_> = renamed.map(|(name, source)| format!("{name} is {}", one_line(&source.text))).collect();
        let text =
            one_line(&instance.holds) + if meanings.is_empty() { "" } else { ", where " } + &meanings.join(" and ");
        Ok(Relation {
            name: self.name.clone(),
            text,
            formula,
            expect: parse_expect(item)?,
            is_from_catalog: true,
            noise: Noise::parse(item, instance.every_run)?,
        })
    }
}

fn undefined(instance: &Instance, item: &Setting, name: &str) -> Problem {
    let problem = item.problem(format!("`{}` speaks of `{name}`, which this suite doesn't define", instance.name));
    problem.help(format!("define it, or bind it: {{ name = \"{}\", {name} = \"...\" }}", instance.name))
}
