//! A suite's relations: its own, after those that it takes from the catalog.

use morphcheck::results::FailureKind;
use morphcheck_formula::call::Callee;
use morphcheck_formula::formula::{Formula, Scope, Source, Tolerance};
use morphcheck_formula::problem::{Problem, Span};
use morphcheck_formula::setting::Setting;

use crate::VOCABULARY;
use crate::declared::Declared;
use crate::keys;
use crate::noise::Noise;
use crate::scripts::Script;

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
    let mut relations = crate::uses::parse(root, default, callees, declared)?;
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
