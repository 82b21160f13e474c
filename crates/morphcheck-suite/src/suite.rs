//! A suite, read and checked as far as can be without running anything.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use morphcheck::results::FailureKind;
use morphcheck::space::Limit;
use morphcheck_formula::call::{Callee, Halt};
use morphcheck_formula::inputs::{Cases, NamedInput};
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::{Content, Entry, Setting};
use morphcheck_network::Rating;
use morphcheck_subject::{Builder, Limits, Making, Subject, Subjects, find_interpreter};

use crate::declared::Declared;
use crate::options::{DEFAULT_CASES, parse_limits};
use crate::relations::{self, Relation, parse_expect};
use crate::route::Group;
use crate::{Options, SuiteFile, VOCABULARY};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Check,
    /// A saved failure holds its inputs whole, so the suite's files needn't be there.
    Replay,
    /// A budget ends the mutants, and doesn't add cases.
    Mutate,
    /// The catalog stands in for the suite's relations.
    Advice,
    /// No files are left out for their classes.
    AllFiles,
}

pub struct Suite {
    pub file: SuiteFile,
    /// No relation was left out by a flag.
    pub(crate) is_whole: bool,
    pub(crate) options: Options,
    pub(crate) limits: Limits,
    pub(crate) expect: Option<FailureKind>,
    pub(crate) callees: Vec<Callee>,
    pub(crate) subjects: Vec<Subject>,
    pub(crate) inputs: Arc<[NamedInput]>,
    pub(crate) relations: Vec<Relation>,
    pub(crate) groups: Vec<Group>,
    pub(crate) network: Option<Arc<Rating>>,
    pub(crate) read_at: SystemTime,
}

impl Suite {
    /// `flags` override the suite's keys. The error is ready to print.
    pub fn load(file: SuiteFile, flags: &Options) -> Result<Self, String> {
        Self::parse(&file, flags, Purpose::Check).map_err(|problem| file.render(&problem))
    }

    pub fn load_to_mutate(file: SuiteFile, flags: &Options) -> Result<Self, String> {
        Self::parse(&file, flags, Purpose::Mutate).map_err(|problem| file.render(&problem))
    }

    pub(crate) fn reloaded(&self, purpose: Purpose) -> Result<Self, Problem> {
        // Other relations may have too many cases to run them all.
        let most = Some(Limit::AtMost(self.most_cases()));
        let cases = if self.options.cases == Some(Limit::All) { most } else { self.options.cases };
        Self::parse(&self.file, &Options { cases, ..self.options.clone() }, purpose)
    }

    pub(crate) fn load_for_replay(file: SuiteFile, flags: &Options) -> Result<Self, String> {
        Self::parse(&file, flags, Purpose::Replay).map_err(|problem| file.render(&problem))
    }

    fn parse(file: &SuiteFile, flags: &Options, purpose: Purpose) -> Result<Self, Problem> {
        let mut root = Setting::parse(&file.text)?;
        if purpose == Purpose::AllFiles {
            drop_class_choices(&mut root);
        }
        // First, since a newer suite would otherwise be refused for its keys.
        if let Some(setting) = root.get("format")
            && let format = setting.count(1, u64::MAX)?
            && format > crate::keys::FORMAT
        {
            return Err(setting.problem(format!("this suite has format {format}, which needs a newer morphcheck")));
        }
        root.within(crate::keys::SUITE)?;
        let mut options = flags.over(&Options::parse(&root, &file.folder)?);
        if purpose == Purpose::Mutate {
            options.cases.get_or_insert(Limit::AtMost(DEFAULT_CASES));
        }
        let budget = options.budget.filter(|_| purpose != Purpose::Mutate);
        let section = |key| named_entries(&root, key);
        let (mut callees, mut subjects) = (Vec::new(), Vec::new());
        for (entries, is_helper) in [(section("subject")?, false), (section("helpers")?, true)] {
            for entry in entries {
                subjects.push(
                    Subject::parse(&entry.value, &file.folder, VOCABULARY)
                        .map_err(|problem| misplaced(entry, problem))?,
                );
                callees.push(Callee { name: entry.key.clone(), is_helper, is_relation: false });
            }
        }
        let all = [section("subject")?, section("helpers")?, section("inputs")?].concat();
        if let Some((_, again)) =
            all.iter().enumerate().find(|(at, entry)| all[..*at].iter().any(|other| other.key == entry.key))
        {
            return Err(Problem::new(format!("the name `{}` is used twice", again.key)).at(&again.key_span));
        }

        if let Some(entry) =
            root.optional("relations", Setting::entries)?.unwrap_or_default().iter().find(|entry| {
                is_suite_key(&entry.key) && entry.value.get("python").or(entry.value.get("holds")).is_none()
            })
        {
            return Err(misplaced(
                entry,
                Problem::new(format!("`{}` can't name a relation", entry.key)).at(&entry.key_span),
            ));
        }
        let scripts = crate::scripts::parse(&root, &file.folder, &mut callees, &mut subjects)?;
        let mut declared = Declared::new(section("inputs")?);
        let limits = parse_limits(&root)?;
        let (mut network, mut unchosen) = (None, 0);
        let mut relations = if root.get("network").is_some() && purpose != Purpose::Advice {
            let (rating, relations, count) =
                crate::network::parse(&root, &callees, &subjects, &options.only, limits.memory)?;
            (network, unchosen) = (Some(rating), count - relations.len());
            relations
        } else if root.get("network").is_some() {
            Vec::new()
        } else if purpose == Purpose::Advice {
            let names: Vec<_> = section("subject")?.iter().map(|entry| entry.key.as_str()).collect();
            crate::uses::parse_each(crate::mutate::advice::items(&root, &names), &root, &callees, &mut declared)
        } else {
            relations::parse(&root, &callees, &scripts, &mut declared)?
        };
        let all_relations = relations.len() + unchosen;
        if purpose != Purpose::Advice && !options.only.is_empty() {
            relations::chosen(
                &Vec::from_iter(options.only.iter().map(|name| (name.as_str(), None))),
                &mut relations,
                |it| &it.name,
            )?;
        }
        let python = |input: &Setting| {
            let interpreter = options.python.clone().unwrap_or_else(|| find_interpreter(&file.folder));
            crate::python_input::values(input, &subjects, &file.folder, interpreter, limits)
        };
        let inputs = declared
            .parse(file, root.get("use"), matches!(purpose, Purpose::Replay | Purpose::Advice), &python)
            .map_err(|(entry, problem)| entry.into_iter().fold(problem, |problem, entry| misplaced(entry, problem)))?;
        if relations.is_empty() {
            return Err(
                Problem::new("this suite has no relations").help("add use = [\"symmetry\"], or a [relations] table")
            );
        }
        let groups = group(&relations, &inputs, &Options { budget, ..options.clone() })
            .map_err(|problem| root.get("cases").map_or(problem.clone(), |key| problem.at(&key.span)))?;
        let expect = parse_expect(&root)?;
        let is_whole = relations.len() == all_relations;
        let mut suite = Self {
            file: file.clone(),
            is_whole,
            options,
            limits,
            expect,
            callees,
            subjects,
            inputs,
            relations,
            groups,
            network,
            read_at: SystemTime::now(),
        };
        // Advice tries relations that the suite's `repeats` were not chosen for.
        crate::noise::settle(&mut suite, &root)
            .or_else(|problem| if purpose == Purpose::Advice { Ok(()) } else { Err(problem) })?;
        Ok(suite)
    }

    /// Builds the subjects.
    pub(crate) fn prepare(&self) -> Result<Subjects, Halt> {
        // Other runs of the suite, as under pytest-xdist, must not build in the same folder at once.
        let builds = self.subjects.iter().any(|subject| subject.making() == Making::Built);
        let _turn = std::fs::File::open(&self.file.folder).ok().filter(|folder| builds && folder.lock().is_ok());
        let named = self.callees.iter().map(|callee| callee.name.clone()).zip(self.subjects.iter().cloned());
        Subjects::prepare(
            named.collect(),
            &self.file.folder,
            self.interpreter(),
            self.limits,
            self.options.simulator,
            &mut Builder::default(),
        )
    }

    pub(crate) fn interpreter(&self) -> PathBuf {
        self.options.python.clone().unwrap_or_else(|| find_interpreter(&self.file.folder))
    }

    pub(crate) fn input_files(&self) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        if let Some(table) = Setting::parse(&self.file.text).ok().as_ref().and_then(|root| root.get("inputs")) {
            input_files(table, &self.file.folder, &mut found);
        }
        found
    }

    /// Its own file, and those that it names.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let named = self.subjects.iter().flat_map(|subject| subject.files(&self.file.folder));
        named.chain(self.input_files()).chain(self.file.path.clone())
    }

    /// The most that any relation gets.
    pub(crate) fn most_cases(&self) -> u64 {
        self.groups.iter().map(|group| group.plan.count).max().unwrap_or(0)
    }

    pub(crate) fn group_of(&self, relation: usize) -> &Group {
        self.groups.iter().find(|group| group.relations.contains(&relation)).expect("every relation is in a group")
    }

    pub(crate) fn expects(&self, relation: usize, kind: FailureKind) -> bool {
        [self.relations[relation].expect, self.expect].contains(&Some(kind))
    }

    /// Whether its calls take so long that a failure is reported as it was found.
    pub(crate) fn is_dear(&self, relation: usize) -> bool {
        let is_simulator_dear = self.options.simulator.is_some_and(|it| it.is_dear);
        self.is_timed(relation) || (self.relations[relation].formula.is_driven && is_simulator_dear)
    }

    pub(crate) fn is_timed(&self, relation: usize) -> bool {
        let formula = &self.relations[relation].formula;
        formula.callees.iter().any(|&callee| self.subjects[callee].is_timed())
    }

    pub(crate) fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(0)
    }
}

fn input_files(setting: &Setting, folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for pattern in setting.get("files").and_then(|it| it.one_or_more().ok()).unwrap_or_default() {
        found.extend(morphcheck_formula::paths::matching(pattern, folder).unwrap_or_default());
    }
    match &setting.content {
        Content::Table(entries) => entries.iter().for_each(|it| input_files(&it.value, folder, found)),
        Content::List(items) => items.iter().for_each(|it| input_files(it, folder, found)),
        _ => {}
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
    ["use", "only", "cases", "timeout", "tolerance", "expect", "fail-fast", "repeats", "false-alarm"].contains(&key)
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
        let members = Cases::closure(inputs, &relation.formula.inputs);
        let is_same = |other: usize| Cases::closure(inputs, &relations[other].formula.inputs) == members;
        if let Some(group) = groups.iter_mut().find(|group| is_same(group.relations[0])) {
            group.relations.push(index);
            continue;
        }
        let cases = Cases::new(inputs.clone(), &relation.formula.inputs);
        let names: Vec<_> = cases.members().map(|(_, input)| input.name.clone()).collect();
        let group = Group::new(cases, index, options).ok_or_else(|| {
            let message =
                format!("`{}` has too many cases to run them all: it ranges over {}", relation.name, names.join(", "));
            Problem::new(message)
                .help("narrow those inputs, give a number of cases, or give a budget to grow their sizes within")
        })?;
        groups.push(group);
    }
    Ok(groups)
}
