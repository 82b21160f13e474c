//! A suite, read and checked as far as can be without running anything.

use std::sync::Arc;

use morphcheck::results::FailureKind;
use morphcheck::space::Plan;
use morphcheck_formula::call::{Callee, Halt};
use morphcheck_formula::formula::Scope;
use morphcheck_formula::inputs::{Cases, Context, NamedInput};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::{Entry, Setting};
use morphcheck_subject::{Limits, Subject, Subjects, find_interpreter};

use crate::options::parse_limits;
use crate::relations::{self, Relation, parse_expect};
use crate::{Options, SuiteFile, VOCABULARY};

const KEYS: [&str; 9] =
    ["use", "subject", "helpers", "inputs", "relations", "timeout", "memory", "tolerance", "expect"];
/// For a suite that uses the catalog and declares no inputs.
const DEFAULT_INPUTS: &str = "x = { image = {} }";

/// The relations that mention the same inputs, and so share their cases.
pub(crate) struct Group {
    pub cases: Cases,
    pub plan: Plan,
    pub relations: Vec<usize>,
}

pub struct Suite {
    pub file: SuiteFile,
    pub(crate) options: Options,
    pub(crate) limits: Limits,
    pub(crate) expect: Option<FailureKind>,
    pub(crate) callees: Vec<Callee>,
    subjects: Vec<Subject>,
    pub(crate) inputs: Arc<[NamedInput]>,
    pub(crate) relations: Vec<Relation>,
    pub(crate) groups: Vec<Group>,
}

impl Suite {
    /// `flags` override the suite's keys. The error is ready to print.
    pub fn load(file: SuiteFile, flags: &Options) -> Result<Self, String> {
        Self::parse(&file, flags).map_err(|problem| file.render(&problem))
    }

    fn parse(file: &SuiteFile, flags: &Options) -> Result<Self, Problem> {
        let root = Setting::parse(&file.text)?;
        root.only(&[&KEYS[..], &Options::KEYS].concat())?;
        let options = flags.over(&Options::parse(&root, &file.folder)?);
        let section = |key| named_entries(&root, key);
        let (mut callees, mut subjects) = (Vec::new(), Vec::new());
        for (entries, is_helper) in [(section("subject")?, false), (section("helpers")?, true)] {
            for entry in entries {
                subjects.push(
                    Subject::parse(&entry.value, &file.folder, VOCABULARY)
                        .map_err(|problem| misplaced(entry, problem))?,
                );
                callees.push(Callee { name: entry.key.clone(), is_helper });
            }
        }
        let all = [section("subject")?, section("helpers")?, section("inputs")?].concat();
        if let Some((_, again)) =
            all.iter().enumerate().find(|(at, entry)| all[..*at].iter().any(|other| other.key == entry.key))
        {
            return Err(Problem::new(format!("the name `{}` is used twice", again.key)).at(&again.key_span));
        }

        let defaults = Setting::parse(DEFAULT_INPUTS)?;
        let entries = if section("inputs")?.is_empty() && root.get("use").is_some() {
            defaults.entries()?
        } else {
            section("inputs")?
        };
        let declared: Vec<_> =
            entries.iter().enumerate().map(|(index, entry)| (index, entry.key.as_str(), &entry.value)).collect();
        let context = Context { vocabulary: VOCABULARY, folder: &file.folder, declared: &declared };
        let input = |entry: &Entry| {
            Ok(NamedInput {
                name: entry.key.clone(),
                input: context.parse(&entry.value).map_err(|problem| misplaced(entry, problem))?,
            })
        };
        let inputs: Arc<[NamedInput]> = entries.iter().map(input).collect::<Result<_, Problem>>()?;

        let names: Vec<_> = inputs.iter().map(|input| input.name.as_str()).collect();
        if let Some(entry) = root
            .optional("relations", Setting::entries)?
            .unwrap_or_default()
            .iter()
            .find(|entry| is_suite_key(&entry.key))
        {
            return Err(misplaced(
                entry,
                Problem::new(format!("`{}` can't name a relation", entry.key)).at(&entry.key_span),
            ));
        }
        let relations = relations::parse(
            &root,
            Scope { vocabulary: VOCABULARY, inputs: &names, callees: &callees, bindings: &[] },
        )?;
        if relations.is_empty() {
            return Err(
                Problem::new("this suite has no relations").help("add use = [\"symmetry\"], or a [relations] table")
            );
        }
        let groups = group(&relations, &inputs, &options)
            .map_err(|problem| root.get("cases").map_or(problem.clone(), |key| problem.at(&key.span)))?;
        let (limits, expect) = (parse_limits(&root)?, parse_expect(&root)?);
        Ok(Self { file: file.clone(), options, limits, expect, callees, subjects, inputs, relations, groups })
    }

    /// Builds the subjects.
    pub(crate) fn prepare(&self) -> Result<Subjects, Halt> {
        let named = self.callees.iter().map(|callee| callee.name.clone()).zip(self.subjects.iter().cloned());
        let interpreter = self.options.python.clone().unwrap_or_else(|| find_interpreter(&self.file.folder));
        Subjects::prepare(named.collect(), &self.file.folder, interpreter, self.limits)
    }

    pub(crate) fn group_of(&self, relation: usize) -> &Group {
        self.groups.iter().find(|group| group.relations.contains(&relation)).expect("every relation is in a group")
    }

    pub(crate) fn expects(&self, relation: usize, kind: FailureKind) -> bool {
        [self.relations[relation].expect, self.expect].contains(&Some(kind))
    }

    pub(crate) fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(0)
    }
}

/// The entries of a table whose keys formulas must be able to say.
fn named_entries<'a>(root: &'a Setting, key: &str) -> Result<&'a [Entry], Problem> {
    let Some(table) = root.get(key) else { return Ok(&[]) };
    let entries =
        table.entries().map_err(|problem| problem.help(format!("write [{key}] on a line, and under it name = ...")))?;
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_numeric())
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    match entries.iter().find(|entry| !is_name(&entry.key)) {
        Some(odd) => Err(misplaced(
            odd,
            Problem::new(format!("a formula can't name `{}`", odd.key))
                .at(&odd.key_span)
                .help("use letters, digits and _"),
        )),
        None => Ok(entries),
    }
}

fn is_suite_key(key: &str) -> bool {
    ["use", "cases", "timeout", "tolerance", "expect", "fail-fast"].contains(&key)
}

/// TOML puts a key that is written below a table's heading into that table.
fn misplaced(entry: &Entry, problem: Problem) -> Problem {
    if is_suite_key(&entry.key) {
        problem.help(format!("if this is the suite's `{}`, move it above the first [table]", entry.key))
    } else {
        problem
    }
}

fn group(relations: &[Relation], inputs: &Arc<[NamedInput]>, options: &Options) -> Result<Vec<Group>, Problem> {
    let mut groups: Vec<Group> = Vec::new();
    for (index, relation) in relations.iter().enumerate() {
        if let Some(group) =
            groups.iter_mut().find(|group| relations[group.relations[0]].formula.inputs == relation.formula.inputs)
        {
            group.relations.push(index);
            continue;
        }
        let cases = Cases::new(inputs.clone(), &relation.formula.inputs);
        let plan = Plan::new(&cases, options.limit()).ok_or_else(|| {
            let names: Vec<_> = cases.members().map(|(_, input)| input.name.as_str()).collect();
            let message =
                format!("`{}` has too many cases to run them all: it ranges over {}", relation.name, names.join(", "));
            Problem::new(message).help("narrow those inputs, or give a number of cases")
        })?;
        groups.push(Group { cases, plan, relations: vec![index] });
    }
    Ok(groups)
}
