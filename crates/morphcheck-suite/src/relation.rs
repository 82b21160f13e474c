//! One relation of a suite, and the keys that every kind of relation has.

use morphcheck::results::FailureKind;
use morphcheck_formula::{Formula, Problem, Repeats, Setting, Span};

use crate::keys;

pub struct Relation {
    pub name: String,
    /// The formula as a reader should see it.
    pub text: String,
    pub formula: Formula,
    /// Likewise, what a case must meet.
    pub when: Option<String>,
    /// Its own `expect`; the suite's applies as well.
    pub expect: Option<FailureKind>,
    /// Its name in the catalog, if it is from there.
    pub entry: Option<&'static str>,
    /// Its position among the suite's groups.
    pub group: usize,
    /// The share of its cases that may break it, if it is a claim about a rate.
    pub may_fail: Option<f64>,
    /// Its own tolerance has a `fraction`, which is often meant as that.
    pub has_fraction: bool,
    pub(crate) shrinks: Option<bool>,
    /// What it says of `repeats` itself.
    pub(crate) runs: Option<(u32, Span)>,
    pub(crate) every_run: bool,
}

impl Relation {
    pub fn new(name: &str, text: String, formula: Formula) -> Self {
        let (when, expect, entry, group, may_fail, has_fraction, shrinks, runs, every_run) = Default::default();
        Self {
            name: name.into(),
            text,
            formula,
            when,
            expect,
            entry,
            group,
            may_fail,
            has_fraction,
            shrinks,
            runs,
            every_run,
        }
    }

    pub fn shrinks(&self) -> bool {
        self.shrinks.unwrap_or_else(|| !self.formula.is_about_a_share())
    }

    /// Whether a failure of this kind is only counted towards a rate.
    pub fn tolerates(&self, kind: FailureKind) -> bool {
        self.may_fail.is_some() && kind == FailureKind::Violation
    }

    pub(crate) fn with_keys(self, table: &Setting) -> Result<Self, Problem> {
        // A leak is the only way in which such a relation fails.
        let is_leak = |kind| kind == FailureKind::Violation && self.formula.watches_memory;
        let share = |it: &Setting| {
            let share = it.float().ok().filter(|share| (0.0..1.0).contains(share));
            share.ok_or_else(|| it.expected("a share from 0 up to, but not, 1, such as 0.05 for 5%"))
        };
        let stated = table.optional("when", Setting::text)?.map(one_line);
        Ok(Self {
            when: stated.into_iter().chain(self.when.clone()).reduce(both),
            may_fail: table.optional("may-fail", share)?.filter(|&share| share > 0.0),
            has_fraction: table.get("tolerance").is_some_and(|it| it.get("fraction").is_some()),
            shrinks: table.optional("shrink", Setting::flag)?,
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

pub(crate) fn both(one: String, other: String) -> String {
    format!("({one}) and ({other})")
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
