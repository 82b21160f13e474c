//! A suite: its subjects, inputs and relations, ready to be run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use morphcheck::results::FailureKind;
use morphcheck_formula::{Callee, Cases, Content, Halt, NamedInput, Problem, Setting, Vocabulary};
use morphcheck_network::Rating;
use morphcheck_subject::{Builder, Limits, Making, Subject, Subjects};

use crate::file::SuiteFile;
use crate::group::Group;
use crate::options::Options;
use crate::relation::Relation;

pub(crate) const FALSE_ALARM: f64 = 0.01;

pub struct Suite {
    pub file: SuiteFile,
    pub vocabulary: Vocabulary,
    /// No relation was left out by a flag.
    pub is_whole: bool,
    pub options: Options,
    pub limits: Limits,
    pub expect: Option<FailureKind>,
    /// The most chance that noise decides a relation.
    pub false_alarm: f64,
    pub callees: Vec<Callee>,
    /// By callee. A suite that is given its workers may have none.
    pub subjects: Vec<Subject>,
    pub inputs: Arc<[NamedInput]>,
    pub relations: Vec<Relation>,
    pub groups: Vec<Group>,
    pub network: Option<Arc<Rating>>,
    pub read_at: SystemTime,
}

impl Suite {
    /// With no subjects or relations yet.
    pub fn new(file: SuiteFile, vocabulary: Vocabulary, callees: Vec<Callee>, inputs: Arc<[NamedInput]>) -> Self {
        Self {
            file,
            vocabulary,
            is_whole: true,
            options: Options::default(),
            limits: Limits::default(),
            expect: None,
            false_alarm: FALSE_ALARM,
            callees,
            subjects: Vec::new(),
            inputs,
            relations: Vec::new(),
            groups: Vec::new(),
            network: None,
            read_at: SystemTime::now(),
        }
    }

    /// Puts a relation into the group of those with its inputs, and returns its index.
    pub fn add(&mut self, mut relation: Relation) -> Result<usize, Problem> {
        // A rate needs cases that are drawn evenly, and a search for failures does not.
        let members = |it: &Relation| (Cases::closure(&self.inputs, &it.formula.inputs), it.may_fail.is_some());
        let (index, own) = (self.relations.len(), members(&relation));
        let found = self.groups.iter().position(|group| members(&self.relations[group.relations[0]]) == own);
        relation.group = found.unwrap_or(self.groups.len());
        if let Some(group) = found {
            self.groups[group].relations.push(index);
        } else {
            let cases = Cases::new(self.inputs.clone(), &relation.formula.inputs);
            let names = Vec::from_iter(cases.members().map(|(_, input)| input.name.as_str())).join(", ");
            let make = if relation.may_fail.is_some() { Group::for_a_rate } else { Group::new };
            self.groups.push(make(cases, index, &self.options).ok_or_else(|| {
                Problem::new(format!("`{}` has too many cases to run them all: it ranges over {names}", relation.name))
                    .help("narrow those inputs, give a number of cases, or give a budget to grow their sizes within")
            })?);
        }
        self.relations.push(relation);
        Ok(index)
    }

    /// Builds the subjects.
    pub fn prepare(&self) -> Result<Subjects, Halt> {
        // Other runs of the suite, as under pytest-xdist, must not build in the same folder at once.
        let builds = self.subjects.iter().any(|subject| subject.making() == Making::Built);
        let _turn = std::fs::File::open(&self.file.folder).ok().filter(|folder| builds && folder.lock().is_ok());
        self.prepare_moved(&|path| path.into(), &mut Builder::default())
    }

    /// Builds them from where `moved` says that their files are.
    pub fn prepare_moved(&self, moved: &dyn Fn(&Path) -> PathBuf, builder: &mut Builder) -> Result<Subjects, Halt> {
        let named =
            self.callees.iter().zip(&self.subjects).map(|(callee, it)| (callee.name.clone(), it.relocated(moved)));
        let (folder, simulator) = (moved(&self.file.folder), self.options.simulator);
        Subjects::prepare(named.collect(), &folder, self.interpreter(), self.limits, simulator, builder)
    }

    pub fn interpreter(&self) -> PathBuf {
        self.options.interpreter(&self.file.folder)
    }

    pub fn input_files(&self) -> BTreeSet<PathBuf> {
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
    pub fn most_cases(&self) -> u64 {
        self.groups.iter().map(|group| group.plan.count).max().unwrap_or(0)
    }

    pub fn group_of(&self, relation: usize) -> &Group {
        &self.groups[self.relations[relation].group]
    }

    pub fn expects(&self, relation: usize, kind: FailureKind) -> bool {
        [self.relations[relation].expect, self.expect].contains(&Some(kind))
    }

    /// Whether its calls take so long that a failure is reported as it was found.
    pub fn is_slow(&self, relation: usize) -> bool {
        let is_simulator_slow = self.options.simulator.is_some_and(|it| it.is_slow);
        self.is_timed(relation) || (self.relations[relation].formula.is_driven && is_simulator_slow)
    }

    pub fn is_timed(&self, relation: usize) -> bool {
        let formula = &self.relations[relation].formula;
        formula.callees.iter().any(|&callee| self.subjects.get(callee).is_some_and(Subject::is_timed))
    }

    pub fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(0)
    }
}

fn input_files(setting: &Setting, folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for pattern in ["files", "like"].into_iter().filter_map(|key| setting.get(key)?.one_or_more().ok()).flatten() {
        found.extend(morphcheck_formula::paths::matching(pattern, folder).unwrap_or_default());
    }
    match &setting.content {
        Content::Table(entries) => entries.iter().for_each(|it| input_files(&it.value, folder, found)),
        Content::List(items) => items.iter().for_each(|it| input_files(it, folder, found)),
        _ => {}
    }
}
