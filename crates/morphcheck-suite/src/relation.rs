//! One relation of a suite, and the keys that every kind of relation has.

use morphcheck::results::FailureKind;
use morphcheck_formula::{Formula, Problem, Repeats, Setting, Span};

use crate::keys;

pub struct Relation {
    pub name: String,
    /// The formula as a reader should see it.
    pub text: String,
    pub formula: Formula,
    /// Its own `expect`; the suite's applies as well.
    pub expect: Option<FailureKind>,
    /// Its name in the catalog, if it is from there.
    pub entry: Option<&'static str>,
    /// Its position among the suite's groups.
    pub group: usize,
    /// What it says of `repeats` itself.
    pub(crate) runs: Option<(u32, Span)>,
    pub(crate) every_run: bool,
}

impl Relation {
    pub fn new(name: &str, text: String, formula: Formula) -> Self {
        Self { name: name.into(), text, formula, expect: None, entry: None, group: 0, runs: None, every_run: false }
    }

    pub(crate) fn with_keys(self, table: &Setting) -> Result<Self, Problem> {
        // A leak is the only way in which such a relation fails.
        let is_leak = |kind| kind == FailureKind::Violation && self.formula.watches_memory;
        Ok(Self {
            expect: parse_expect(table)?.map(|kind| if is_leak(kind) { FailureKind::Leak } else { kind }),
            runs: parse_runs(table)?,
            every_run: table.optional("every-run", Setting::flag)?.unwrap_or(self.every_run),
            ..self
        })
    }
}

pub fn parse_runs(table: &Setting) -> Result<Option<(u32, Span)>, Problem> {
    table.optional("repeats", |it| Ok((it.count(1, Repeats::MOST_RUNS.into())? as u32, it.span.clone())))
}

pub fn parse_expect(table: &Setting) -> Result<Option<FailureKind>, Problem> {
    table.optional("expect", |it| it.choice("kind of failure", &keys::failure_kinds()))
}

pub fn one_line(formula: &str) -> String {
    formula.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().into()
}

/// The names that a suite's `only` or the flag has, each with its place if it has one.
pub type Only<'a> = Vec<(&'a str, Option<&'a Span>)>;

pub fn parse_only(root: &Setting) -> Result<Only<'_>, Problem> {
    let names = root.optional("only", Setting::one_or_more)?.unwrap_or_default();
    names.iter().map(|name| Ok((name.text()?, Some(&name.span)))).collect()
}

/// Leaves the named relations, in that order; with no names, all.
pub fn chosen<T>(names: Only, relations: &mut Vec<T>, name_of: fn(&T) -> &str) -> Result<(), Problem> {
    let all = || relations.iter().map(name_of);
    if let Some((odd, span)) = names.iter().find(|(name, _)| !all().any(|other| other == *name)) {
        return Err(Problem { span: span.cloned(), ..Problem::unknown("relation", odd, all()) });
    }
    let position = |relation: &T| names.iter().position(|(name, _)| *name == name_of(relation));
    relations.retain(|relation| names.is_empty() || position(relation).is_some());
    relations.sort_by_key(position);
    Ok(())
}
