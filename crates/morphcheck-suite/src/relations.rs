//! The `use` list and the `[relations]` table of a suite.

use morphcheck::results::FailureKind;
use morphcheck_formula::formula::{Formula, Scope, Source, Tolerance};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Setting;

use crate::catalog::{CATALOG, Entry};

pub struct Relation {
    pub name: String,
    /// The formula as a reader should see it.
    pub text: String,
    pub formula: Formula,
    /// Its own `expect`; the suite's applies as well.
    pub expect: Option<FailureKind>,
    pub is_from_catalog: bool,
}

pub fn parse_expect(table: &Setting) -> Result<Option<FailureKind>, Problem> {
    let kinds = FailureKind::ALL.map(|kind| (kind.name(), kind));
    table.optional("expect", |it| {
        it.choice("kind of failure", &[&[("fail", FailureKind::Violation)], &kinds[..]].concat())
    })
}

fn one_line(formula: &str) -> String {
    formula.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().into()
}

pub fn parse(root: &Setting, scope: Scope) -> Result<Vec<Relation>, Problem> {
    let default = root.optional("tolerance", Tolerance::parse)?.unwrap_or_default();
    let tolerance = |table: &Setting| table.optional("tolerance", Tolerance::parse).map(|own| own.unwrap_or(default));
    let mut relations: Vec<Relation> = Vec::new();
    for item in root.get("use").map(|uses| uses.list().unwrap_or(std::slice::from_ref(uses))).unwrap_or_default() {
        let name = if item.entries().is_ok() { item.require("name")? } else { item };
        let entries = CATALOG.expand(name.text()?).map_err(|problem| problem.at(&name.span))?;
        let bindings = bindings(item, scope)?;
        for entry in entries {
            let mut relation = from_catalog(entry, item, tolerance(item)?, Scope { bindings: &bindings, ..scope })?;
            // Naming a member again adjusts it; binding it to something else adds it.
            if let Some(same) = relations.iter_mut().find(|other| other.text == relation.text) {
                relation.name = same.name.clone();
                if item.entries().is_ok() {
                    *same = relation;
                }
                continue;
            }
            if relations.iter().any(|other| other.name == relation.name) {
                let bound: Vec<_> = bindings.iter().map(|(_, source)| one_line(&source.text)).collect();
                relation.name =
                    format!("{}[{}]", entry.name, if bound.is_empty() { "f".into() } else { bound.join(", ") });
            }
            relations.push(relation);
        }
    }
    for own in root.optional("relations", Setting::entries)?.unwrap_or_default() {
        let table = &own.value;
        let holds = Source::of(if table.entries().is_ok() {
            table.only(&["holds", "when", "tolerance", "expect"])?.require("holds")?
        } else {
            table
        })?;
        let formula =
            Formula::compile(&holds, table.optional("when", Source::of)?.as_slice(), tolerance(table)?, scope)?;
        relations.retain(|other| other.name != own.key);
        relations.push(Relation {
            name: own.key.clone(),
            text: one_line(&holds.text),
            formula,
            expect: parse_expect(table)?,
            is_from_catalog: false,
        });
    }
    Ok(relations)
}

/// What the suite means by the names that the catalog uses.
fn bindings(item: &Setting, scope: Scope) -> Result<Vec<(String, Source)>, Problem> {
    const NAMES: [&str; 2] = ["f", "x"];
    if item.entries().is_ok() {
        item.only(&[&["name", "tolerance", "expect", "when"][..], &NAMES].concat())?;
    }
    let mut bindings = Vec::new();
    for name in NAMES {
        bindings.extend(item.optional(name, Source::of)?.map(|source| (name.to_owned(), source)));
    }
    bindings.retain(|(name, source)| *name != source.text.trim());
    // A lone subject needs no introduction.
    if let [only] = Vec::from_iter(scope.callees.iter().filter(|callee| !callee.is_helper))[..]
        && item.get("f").is_none()
        && scope.callees.iter().all(|callee| callee.name != "f")
    {
        bindings.insert(0, ("f".into(), Source::borrowed(&only.name, &item.span)));
    }
    Ok(bindings)
}

fn from_catalog(entry: &Entry, item: &Setting, tolerance: Tolerance, scope: Scope) -> Result<Relation, Problem> {
    let source = |text: &str| Source::borrowed(text, &item.span);
    let when: Vec<_> =
        item.optional("when", Source::of)?.into_iter().chain(entry.when.as_deref().map(source)).collect();
    let formula = Formula::compile(&source(&entry.holds), &when, tolerance, scope).map_err(|problem| {
        let missing = problem
            .message
            .strip_prefix("unknown ")
            .and_then(|rest| rest.split('`').nth(1))
            .filter(|name| name.len() == 1);
        match missing.filter(|_| problem.span.as_ref() == Some(&item.span)) {
            Some(name) => item
                .problem(format!("`{}` speaks of `{name}`, which this suite doesn't define", entry.name))
                .help(format!("define it, or bind it: {{ name = \"{}\", {name} = \"...\" }}", entry.name)),
            None => problem,
        }
    })?;
    let bound: Vec<_> =
        scope.bindings.iter().map(|(name, source)| format!("{name} is {}", one_line(&source.text))).collect();
    let text = one_line(&entry.holds) + if bound.is_empty() { "" } else { ", where " } + &bound.join(" and ");
    Ok(Relation { name: entry.name.clone(), text, formula, expect: parse_expect(item)?, is_from_catalog: true })
}
