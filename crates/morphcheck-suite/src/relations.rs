//! The `use` list and the `[relations]` table of a suite.

use morphcheck::results::FailureKind;
use morphcheck_formula::call::Callee;
use morphcheck_formula::formula::{Formula, Scope, Source, Tolerance};
use morphcheck_formula::problem::{Problem, Span};
use morphcheck_formula::setting::Setting;

use crate::VOCABULARY;
use crate::catalog::{CATALOG, Instance, Stated};
use crate::declared::Declared;
use crate::keys;
use crate::noise::Noise;
use crate::scripts::Script;

/// The names in the catalog that stand for subjects, and for inputs that a suite may supply.
pub const SUBJECTS: [&str; 3] = ["f", "dilate", "erode"];
pub const INPUTS: [&str; 4] = ["x", "s", "r", "m"];
/// The inputs that the catalog models on one of those.
pub const MODELLED: [(&str, &str); 2] = [("white", "x"), ("course", "m")];
pub const STATED_KEYS: [&str; 3] = ["radius", "border", "gain"];

pub struct Relation {
    pub name: String,
    /// The formula as a reader should see it.
    pub text: String,
    pub formula: Formula,
    /// Its own `expect`; the suite's applies as well.
    pub expect: Option<FailureKind>,
    pub is_from_catalog: bool,
    pub noise: Noise,
}

/// A catalog relation, and the item of `use` that has the last word on it.
struct Use<'a> {
    name: String,
    instance: Instance,
    bindings: Vec<(String, Source)>,
    item: &'a Setting,
}

pub fn parse_expect(table: &Setting) -> Result<Option<FailureKind>, Problem> {
    table.optional("expect", |it| it.choice("kind of failure", &keys::failure_kinds()))
}

pub fn one_line(formula: &str) -> String {
    formula.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().into()
}

pub fn parse(
    root: &Setting,
    callees: &[Callee],
    scripts: &[Script],
    declared: &mut Declared,
) -> Result<Vec<Relation>, Problem> {
    let default = root.optional("tolerance", Tolerance::parse)?.unwrap_or_default();
    let mut relations = uses(root.get("use"), root, callees)?
        .iter()
        .map(|it| it.compile(default, callees, declared))
        .collect::<Result<Vec<_>, _>>()?;
    let names = declared.own_names();
    let scope = Scope { vocabulary: VOCABULARY, inputs: &names, callees, bindings: &[] };
    for own in root.optional("relations", Setting::entries)?.unwrap_or_default() {
        let table = &own.value;
        let when = table.optional("when", Source::of)?;
        let (text, formula) = match scripts.iter().find(|script| script.relation == own.key) {
            Some(Script { callee, arguments, .. }) => {
                let formula =
                    Formula::script(*callee, arguments, when.as_slice(), &table.require("python")?.span, scope)?;
                (format!("{}({})", own.key, arguments.join(", ")), formula)
            }
            None if let Some(key) =
                keys::ORACLES[1..].iter().map(|it| it[0].name).find(|key| table.get(key).is_some()) =>
            {
                return Err(table.problem(format!("`{key}` speaks of messages, and this suite has no [network]")));
            }
            None if let Some(calls) = table.get("leak") => {
                let source = table.within(keys::LEAK).and_then(|_| Source::of(calls))?;
                let formula = Formula::leak(&source, when.as_slice(), scope)?;
                if formula.callees.iter().all(|&callee| callees[callee].is_helper) {
                    return Err(calls
                        .problem("this calls no subject")
                        .help("write the call to watch, as in leak = \"f(x)\""));
                }
                (format!("{} keeps no memory", one_line(&source.text)), formula)
            }
            None => {
                // With `python` and `leak` among them, so that a slip in those is recognised.
                let known = [keys::FORMULA, &keys::SCRIPT[..1], &keys::LEAK[..1]].concat();
                let holds =
                    Source::of(if table.entries().is_ok() { table.within(&known)?.require("holds")? } else { table })?;
                let tolerance = table.optional("tolerance", Tolerance::parse)?.unwrap_or(default);
                (one_line(&holds.text), Formula::compile(&holds, when.as_slice(), tolerance, scope)?)
            }
        };
        // A leak is the only way in which such a relation fails.
        let as_meant =
            |kind| if kind == FailureKind::Violation && formula.watches_memory { FailureKind::Leak } else { kind };
        let expect = parse_expect(table)?.map(as_meant);
        relations.retain(|other| other.name != own.key);
        relations.push(Relation {
            name: own.key.clone(),
            text,
            formula,
            expect,
            is_from_catalog: false,
            noise: Noise::parse(table, false)?,
        });
    }
    if let Some(names) = root.optional("only", Setting::one_or_more)? {
        let names =
            names.iter().map(|name| Ok((name.text()?, Some(&name.span)))).collect::<Result<Vec<_>, Problem>>()?;
        chosen(&names, &mut relations, |it| &it.name)?;
    }
    Ok(relations)
}

/// Leaves the named relations, in that order. A name has a place if it stands in the suite.
pub fn chosen<T>(
    names: &[(&str, Option<&Span>)],
    relations: &mut Vec<T>,
    name_of: fn(&T) -> &str,
) -> Result<(), Problem> {
    let all = || relations.iter().map(name_of);
    if let Some((odd, span)) = names.iter().find(|(name, _)| !all().any(|other| other == *name)) {
        return Err(Problem { span: span.cloned(), ..Problem::unknown("relation", odd, all()) });
    }
    let position = |relation: &T| names.iter().position(|(name, _)| *name == name_of(relation));
    relations.retain(|relation| position(relation).is_some());
    relations.sort_by_key(position);
    Ok(())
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
