//! From a suite's text to a suite.

use morphcheck::space::Limit;
use morphcheck_formula::{Callee, Content, Entry, Problem, Setting, Tolerance, Vocabulary};
use morphcheck_subject::Subject;

use crate::catalog::Catalog;
use crate::file::SuiteFile;
use crate::inputs::SuiteInputs;
use crate::options::{DEFAULT_CASES, Options, parse_limits};
use crate::relation::{Relation, chosen, parse_expect};
use crate::suite::Suite;
use crate::uses::Uses;
use crate::{keys, network, python_input, relations, repeats, scripts};

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Check,
    /// A saved failure holds its inputs whole, so the suite's files needn't be there.
    Replay,
    /// A budget ends the mutants, and doesn't add cases.
    Mutate,
    /// Those of these items of `use` that fit stand in for the suite's relations, each named by its text.
    Trying(&'a [Setting]),
    /// No files are left out for their classes.
    AllFiles,
    /// It needs no relations, since its subjects are compared with other versions.
    Compare,
}

impl Suite {
    /// `flags` override the suite's keys. The error is ready to print.
    pub fn load(file: SuiteFile, vocabulary: Vocabulary, flags: &Options, purpose: Purpose) -> Result<Self, String> {
        read(&file, vocabulary, flags, purpose).map_err(|problem| file.render(&problem))
    }

    pub fn reloaded(&self, purpose: Purpose) -> Result<Self, Problem> {
        // Other relations may have too many cases to run them all.
        let most = Some(Limit::AtMost(self.most_cases()));
        let cases = if self.options.cases == Some(Limit::All) { most } else { self.options.cases };
        read(&self.file, self.vocabulary, &Options { cases, ..self.options.clone() }, purpose)
    }
}

fn read(file: &SuiteFile, vocabulary: Vocabulary, flags: &Options, purpose: Purpose) -> Result<Suite, Problem> {
    let mut root = Setting::parse(&file.text)?;
    if let Purpose::AllFiles = purpose {
        drop_class_choices(&mut root);
    }
    check_keys(&root, vocabulary)?;
    let mut options = flags.over(&Options::parse(&root, &file.folder, vocabulary)?);
    let (mut callees, mut subjects) = subjects(&root, file, vocabulary)?;
    check_names(&root)?;
    if named_entries(&root, "inputs")?.iter().any(|it| has_four_channels(&it.value)) {
        subjects.iter_mut().for_each(|it| it.imply_channels(4));
    }
    let scripts = scripts::parse(&root, &file.folder, &mut callees, &mut subjects, vocabulary)?;
    let (mut inputs, limits) = (SuiteInputs::new(named_entries(&root, "inputs")?), parse_limits(&root)?);
    let tolerance = root.optional("tolerance", Tolerance::parse)?.unwrap_or_default();
    let uses = Uses { root: &root, callees: &callees, vocabulary, tolerance };
    let only = Vec::from_iter(options.only.iter().map(|name| (name.as_str(), None)));
    let (network, relations, count) = match (purpose, root.get("network")) {
        (Purpose::Trying(_), Some(_)) => (None, Vec::new(), 0),
        (Purpose::Trying(items), None) => {
            let relation = |item: &Setting| {
                let relation = uses.parse(std::slice::from_ref(item), &mut inputs).ok()?.pop()?;
                Some(Relation { name: item.to_string(), ..relation })
            };
            (None, items.iter().filter_map(relation).collect(), 0)
        }
        (_, Some(_)) => {
            let (rating, relations, count) =
                network::parse(&root, &callees, &subjects, vocabulary, only, limits.memory)?;
            (Some(rating), relations, count)
        }
        (_, None) => {
            let mut relations = relations::parse(&uses, &scripts, &mut inputs)?;
            let count = relations.len();
            inputs.keeps_repeats = relations.iter().any(|it| it.may_fail.is_some());
            chosen(only, &mut relations, |it| &it.name)?;
            (None, relations, count)
        }
    };
    let python = |it: &Setting| {
        python_input::values(it, &subjects, &file.folder, options.interpreter(&file.folder), limits, vocabulary)
    };
    let is_lenient = matches!(purpose, Purpose::Replay | Purpose::Trying(_));
    let inputs = inputs.parse(file, vocabulary, root.get("use"), is_lenient, &python);
    let inputs =
        inputs.map_err(|(entry, problem)| entry.into_iter().fold(problem, |it, entry| misplaced(entry, it)))?;
    if relations.is_empty() && !matches!(purpose, Purpose::Compare) {
        let help = "add use = [\"symmetry\"], or a [relations] table";
        return Err(Problem::new("this suite has no relations").help(help));
    }
    let (budget, is_whole) = (options.budget, relations.len() >= count);
    if let Purpose::Mutate | Purpose::Compare = purpose {
        (options.cases, options.budget) = (options.cases.or(Some(Limit::AtMost(DEFAULT_CASES))), None);
    }
    let mut suite =
        Suite { is_whole, options, limits, subjects, network, ..Suite::new(file.clone(), vocabulary, callees, inputs) };
    let shrinks = root.optional("shrink", Setting::flag)?;
    for relation in relations {
        let relation = Relation { shrinks: relation.shrinks.or(shrinks), ..relation };
        let at_cases = |problem: Problem| root.get("cases").map_or(problem.clone(), |key| problem.at(&key.span));
        suite.add(relation).map_err(at_cases)?;
    }
    (suite.options.budget, suite.expect) = (budget, parse_expect(&root)?);
    suite.false_alarm = repeats::false_alarm(&root)?;
    match repeats::settle(&mut suite, &root) {
        // The suite's `repeats` were not chosen for the relations that are being tried.
        Err(problem) if !matches!(purpose, Purpose::Trying(_)) => Err(problem),
        _ => Ok(suite),
    }
}

fn check_keys(root: &Setting, vocabulary: Vocabulary) -> Result<(), Problem> {
    // First, since a newer suite would otherwise be refused for its keys.
    if let Some(setting) = root.get("format")
        && let format = setting.count(1, u64::MAX)?
        && format > keys::FORMAT
    {
        return Err(setting.problem(format!("this suite has format {format}, which needs a newer morphcheck")));
    }
    // Many suites never need the catalog read.
    if root.within(keys::SUITE).is_err() {
        root.within(&Vec::from_iter(keys::SUITE.iter().copied().chain(keys::parameters(Catalog::of(vocabulary)?))))?;
    }
    Ok(())
}

/// The subjects, and then the helpers.
fn subjects(root: &Setting, file: &SuiteFile, vocabulary: Vocabulary) -> Result<(Vec<Callee>, Vec<Subject>), Problem> {
    let (mut callees, mut subjects) = (Vec::new(), Vec::new());
    for (key, is_helper) in [("subject", false), ("helpers", true)] {
        for entry in named_entries(root, key)? {
            subjects.push(Subject::parse(&entry.value, &file.folder, vocabulary).map_err(|it| misplaced(entry, it))?);
            callees.push(Callee { name: entry.key.clone(), is_helper, is_relation: false });
        }
    }
    Ok((callees, subjects))
}

/// Whether an input says that its values all have four channels, which C code mostly takes packed.
fn has_four_channels(input: &Setting) -> bool {
    let kinds = input.entries().unwrap_or_default();
    kinds.iter().any(|it| it.value.get("channels").is_some_and(|count| matches!(count.content, Content::Int(4))))
}

fn check_names(root: &Setting) -> Result<(), Problem> {
    let all =
        [named_entries(root, "subject")?, named_entries(root, "helpers")?, named_entries(root, "inputs")?].concat();
    if let Some((_, again)) = all.iter().enumerate().find(|(at, entry)| all[..*at].iter().any(|it| it.key == entry.key))
    {
        return Err(Problem::new(format!("the name `{}` is used twice", again.key)).at(&again.key_span));
    }
    let is_astray = |it: &&Entry| is_suite_key(&it.key) && it.value.get("python").or(it.value.get("holds")).is_none();
    match root.optional("relations", Setting::entries)?.unwrap_or_default().iter().find(is_astray) {
        Some(it) => Err(misplaced(it, Problem::new(format!("`{}` can't name a relation", it.key)).at(&it.key_span))),
        None => Ok(()),
    }
}

fn drop_class_choices(setting: &mut Setting) {
    let has_files = setting.get("files").is_some();
    match &mut setting.content {
        Content::Table(entries) => {
            entries.retain(|entry| !(has_files && ["select", "classes", "per-class"].contains(&entry.key.as_str())));
            entries.iter_mut().for_each(|entry| drop_class_choices(&mut entry.value));
        }
        Content::List(items) => items.iter_mut().for_each(drop_class_choices),
        _ => {}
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
    let Some(odd) = entries.iter().find(|entry| !is_name(&entry.key)) else { return Ok(entries) };
    let problem = Problem::new(format!("a formula can't name `{}`", odd.key)).at(&odd.key_span);
    Err(misplaced(odd, problem.help("use letters, digits and _")))
}

fn is_suite_key(key: &str) -> bool {
    ["use", "only", "cases", "timeout", "tolerance", "expect", "fail-fast", "repeats", "false-alarm", "shrink"]
        .contains(&key)
}

/// TOML puts a key that is written below a table's heading into that table.
fn misplaced(entry: &Entry, problem: Problem) -> Problem {
    let help = format!("if this is the suite's `{}`, move it above the first [table]", entry.key);
    if is_suite_key(&entry.key) { problem.help(help) } else { problem }
}
