//! The three passes over the mutants, on all threads: the matrix, triage, and advice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use morphcheck::runner;
use morphcheck_formula::Halt;
use morphcheck_mutant::matrix::{Cell, MutantStatus};
use morphcheck_report::SuiteReport;
use morphcheck_report::mutation::{Mutant, Revealing};
use morphcheck_subject::{Patch, Session, interrupt};

use crate::advice::{self, Advisor};
use crate::build::{MutantBuild, Route};
use crate::equivalence::Equivalence;
use crate::recording::{Recording, Round};
use crate::result::{Entry, MutantTable, MutationResult};
use crate::row::{self, Depth, Row};
use crate::runner::{MutantRunner, Valid};
use crate::targets::Selection;
use crate::triage::{Triage, Triaged, first_difference};
use morphcheck_run::store::footprint::Footprint;
use morphcheck_run::store::identity::digest;
use morphcheck_run::store::journal::misfit;
use morphcheck_run::store::shard::{Part, as_shard};
use morphcheck_run::{Deadline, Journal, Progress, Watcher};

/// How many recorded calls have to come out the same after Python's modules are run again.
const RELOAD_CALLS: usize = 32;
const NO_RELOAD: &str =
    "the subject's modules can't be run twice, so each mutant of import-time code gets an interpreter";
const FIRST_KILL: &str = "with --first-kill each mutant stops at its first violation or crash, so there are no tables";
const FAIL_FAST: &str = "with fail-fast each mutant stops at its first violation, so there are no tables";

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub selection: Selection,
    pub triages: bool,
    pub is_per_input: bool,
    pub is_first_kill: bool,
    /// None, or two lists of relations.
    pub compared: Vec<String>,
    pub fail_under: Option<f64>,
}

pub struct Campaign<'a> {
    pub build: &'a MutantBuild<'a>,
    pub baseline: &'a Recording,
    /// What the subject loaded in the shard that recorded it.
    pub footprint: Option<&'a Footprint>,
    pub relations: &'a [usize],
    pub request: &'a Request,
    pub deadline: Deadline,
    pub watch: Watcher<'a>,
}

/// A runner, and an unmutated session beside it.
type Workers<'a> = (MutantRunner<'a>, Session<'a>);

/// What the threads share.
struct SharedProgress<'a> {
    table: MutantTable,
    journal: Journal<'a>,
    halt: Option<Halt>,
}

fn lock<'a, 'b>(progress: &'a Mutex<SharedProgress<'b>>) -> MutexGuard<'a, SharedProgress<'b>> {
    progress.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Campaign<'_> {
    /// Works on the first of `mutants` and enters each result: on all, unless there is a halt or the time runs out.
    fn each<T>(
        &self,
        (workers, progress): (&mut [Workers], &Mutex<SharedProgress>),
        stage: &'static str,
        mutants: &[usize],
        work: impl Fn(&mut Workers, usize) -> Result<T, Halt> + Sync,
        enter: impl Fn(&mut MutantTable, usize, T) + Sync,
    ) {
        let done = AtomicUsize::new(0);
        runner::map(workers, mutants, |own, &mutant| {
            if lock(progress).halt.is_some() || self.deadline.is_past() {
                return;
            }
            // What ends just as Ctrl-C comes may have been cut short by it.
            let result =
                interrupt::check().and_then(|()| work(own, mutant)).and_then(|it| interrupt::check().map(|()| it));
            let done = done.fetch_add(1, Relaxed) as u64 + 1;
            (self.watch)(Progress::Mutants { stage, done, total: mutants.len() as u64 });
            let SharedProgress { table, journal, halt } = &mut *lock(progress);
            match result {
                Ok(result) => enter(table, mutant, result),
                Err(found) => _ = halt.get_or_insert(found),
            }
            if journal.is_due() {
                journal.write(table, false);
            }
        });
    }

    fn depth(&self) -> Depth {
        match self.request {
            Request { is_per_input: true, .. } => Depth::Input,
            Request { is_first_kill: true, .. } => {
                // A mutant may spoil a cache, and then its answers depend on the order.
                Depth::FirstKill { may_reorder: self.build.is_steady(self.baseline) && !self.baseline.fills_a_cache }
            }
            Request { compared, .. } if compared.is_empty() && self.build.suite.options.fail_fast => {
                Depth::FirstViolation
            }
            _ => Depth::Relation,
        }
    }

    /// A module that registers itself somewhere may refuse to run twice, and every mutant would seem to crash it.
    fn can_reload(&self, runner: &mut MutantRunner) -> Result<bool, Halt> {
        let (build, affected) = (self.build, self.baseline.affected(None));
        let runs_on_import =
            |&it: &usize| build.routes[it] == Route::Patch && self.baseline.reaches_every_call(build.probe(it));
        let mutant = (0..build.routes.len()).find(runs_on_import).filter(|_| build.side_effects.allows_fork(true));
        let Some(mutant) = mutant else { return Ok(true) };
        let path = build.targets.get(mutant).0.path.clone();
        let nothing = Patch { path, lines: 0..0, text: Vec::new(), runs_on_import: true };
        let same = runner.with_patch(nothing, |it| {
            Ok(first_difference(self.build.suite, self.baseline, &affected, it, RELOAD_CALLS, &mut 0, None)?.is_none())
        })?;
        Ok(same == Ok(true))
    }

    fn row(&self, runner: &mut MutantRunner, mutant: usize) -> Result<Valid<Row>, Halt> {
        let (suite, affected) = (self.build.suite, self.baseline.affected(self.build.probe(mutant)));
        if !affected.contains(&true) && !self.build.may_be_invalid(mutant) {
            return Ok(Ok(Row::quiet(suite)));
        }
        runner.with_mutant(mutant, |mutated| {
            row::run(suite, self.baseline, self.relations, &affected, mutated, self.depth())
        })
    }

    /// A case goes by its files, or failing those by its index.
    fn input_name(&self, relation: usize, index: u64) -> String {
        let group = self.build.suite.group_of(relation);
        let (files, is_alone) = (group.origins(index).join(", "), group.cases.members().count() == 1);
        match files.is_empty() {
            true => format!("case {index}"),
            false if is_alone || group.plan.exhaustive => files,
            false => format!("case {index}: {files}"),
        }
    }

    fn describe(&self, mutant: usize, row: &Valid<Row>) -> Mutant {
        let (suite, quiet) = (self.build.suite, Row::quiet(self.build.suite));
        let (status, reason, row) = match row {
            Ok(row) => (MutantStatus::of(&row.cells), row.first_crash.clone(), row),
            Err(cause) => (MutantStatus::Invalid, Some(cause.clone()), &quiet),
        };
        let with = |cell| {
            let relations = self.relations.iter().filter(|&&it| row.cells[it] == cell);
            relations.map(|&it| suite.relations[it].name.clone()).collect()
        };
        let mut inputs: BTreeMap<String, Revealing> = BTreeMap::new();
        for &(relation, index, cell) in &row.failures {
            let Revealing { violated, crashed } = inputs.entry(suite.relations[relation].name.clone()).or_default();
            let (list, name) =
                (if cell == Cell::Violated { violated } else { crashed }, self.input_name(relation, index));
            if !list.contains(&name) {
                list.push(name);
            }
        }
        Mutant {
            change: self.build.targets.change(mutant),
            status,
            killed_by: with(Cell::Violated),
            crashed_by: with(Cell::Crashed),
            reached: self.build.probe(mutant).map(|probe| self.baseline.affected(Some(probe)).contains(&true)),
            reason,
            difference: None,
            suggestion: None,
            compared: None,
            inputs: self.request.is_per_input.then_some(inputs),
        }
    }

    fn triage(&self, workers: &mut [Workers], progress: &Mutex<SharedProgress>) {
        let Self { build, baseline, relations, .. } = *self;
        let equivalence = Equivalence::new(build, baseline);
        let triage = Triage { build, baseline, relations, equivalence, corpus: Default::default() };
        let examine = |(runner, original): &mut Workers, mutant| {
            let is_unchanged = lock(progress).table.entries[&mutant].is_unchanged;
            triage.examine(runner, original, mutant, is_unchanged)
        };
        let untriaged = lock(progress).table.with(MutantStatus::Untriaged);
        self.each((workers, progress), "triaging", &untriaged, examine, |table, at, triaged| {
            let searched = triage.corpus.get().and_then(|it| it.as_ref().ok()).map(|corpus| corpus.bound.clone());
            table.searched = table.searched.take().or(searched);
            let Some(Entry { mutant, .. }) = table.entries.get_mut(&at) else { return };
            match triaged {
                Triaged::Invalid(cause) => (mutant.status, mutant.reason) = (MutantStatus::Invalid, Some(cause)),
                Triaged::Equivalent => mutant.status = MutantStatus::Equivalent,
                Triaged::Differs(difference) => {
                    (mutant.status, mutant.difference) = (MutantStatus::Survived, Some(*difference))
                }
                Triaged::Indistinct(calls) => {
                    (mutant.status, mutant.compared) = (MutantStatus::Indistinct, Some(calls))
                }
            }
        });
    }

    /// Finds what would kill the survivors, and returns those relations that may be advised.
    fn advise(
        &self,
        workers: &mut [Workers],
        progress: &Mutex<SharedProgress>,
    ) -> Result<BTreeMap<usize, String>, Halt> {
        let (table, mut confirmed) = (lock(progress).table.clone(), BTreeMap::new());
        let mut survivors = table.with(MutantStatus::Survived);
        let is_stopped = lock(progress).halt.is_some() || self.deadline.is_past();
        if is_stopped || survivors.is_empty() || !table.with(MutantStatus::Untriaged).is_empty() {
            return Ok(confirmed);
        }
        let stage = "trying the catalog on";
        (self.watch)(Progress::Mutants { stage, done: 0, total: survivors.len() as u64 });
        let Some(advisor) = Advisor::new(self.build, self.baseline)? else { return Ok(confirmed) };
        lock(progress).table.use_advice(advisor.digest());
        survivors.retain(|it| lock(progress).table.entries[it].killers.is_none());
        let enter = |table: &mut MutantTable, at, killers| {
            _ = table.entries.entry(at).and_modify(|it| it.killers = Some(killers))
        };
        self.each((workers, progress), stage, &survivors, |(runner, _), it| advisor.killers(runner, it), enter);
        let killers = lock(progress).table.killers();
        let mut confirm = |relations| {
            let holding = advisor.confirm(relations)?;
            confirmed.extend(holding.clone());
            Ok(holding.into_iter().map(|it| it.0).collect())
        };
        // Which of a shard's killers the whole run will choose is unknown.
        match self.build.suite.options.shard {
            Some(_) => _ = confirm(Vec::from_iter(BTreeSet::from_iter(killers.into_iter().flat_map(|it| it.1))))?,
            None => _ = advice::choose(&killers, confirm)?,
        }
        Ok(confirmed)
    }

    fn notes(&self, can_reload: bool) -> Vec<String> {
        let (suite, baseline) = (self.build.suite, self.baseline);
        let idle = self.relations.iter().filter(|&&it| baseline.outcomes[it].checked == 0);
        let idle: Vec<_> = idle.map(|&it| suite.relations[it].name.as_str()).collect();
        let is_unreached = self.build.has_probe.contains(&true) && baseline.covered().is_empty();
        let mut notes = Vec::new();
        if !idle.is_empty() {
            notes.push(format!("checked nothing on the unmutated subject: {}", idle.join(", ")));
        }
        if is_unreached {
            notes.push("no call ran any of the mutated code".into());
        }
        if baseline.is_flaky() {
            notes.push("the subject gave two answers to one call, so a verdict may be down to chance".into());
        }
        if !can_reload {
            notes.push(NO_RELOAD.into());
        }
        match self.depth() {
            Depth::FirstKill { .. } => notes.push(FIRST_KILL.into()),
            Depth::FirstViolation => notes.push(FAIL_FAST.into()),
            Depth::Relation | Depth::Input => {}
        }
        notes
    }

    /// The names of the cases, if each is tried.
    fn inputs(&self) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for Round { index, parts, .. } in self.request.is_per_input.then_some(&self.baseline.rounds)? {
            names.extend(parts.iter().filter_map(|part| Some(self.input_name(part.asked.first()?.0, *index))));
        }
        let mut seen = BTreeSet::new();
        names.retain(|name| seen.insert(name.clone()));
        Some(names)
    }

    /// What tells this campaign from others on the same suite.
    fn purpose(&self) -> String {
        let Request { selection, triages, is_per_input, is_first_kill, compared, .. } = self.request;
        let Selection { operators, files, functions, since, .. } = selection;
        let flags = (operators, files, functions, since, triages, is_per_input, compared);
        format!("{flags:?}{}", if *is_first_kill { " first-kill" } else { "" })
    }

    pub fn run(&self, compared: Vec<(String, Vec<usize>)>, report: SuiteReport) -> Result<SuiteReport, Halt> {
        let (suite, total) = (self.build.suite, self.build.routes.len() as u64);
        let share = suite.options.share();
        let mut journal = Journal::open(suite, &self.build.subjects, "mutate", &self.purpose(), self.watch)?;
        let mutants = format!("{:?} {}", self.build.targets.mutants, self.purpose());
        journal.own_parts.insert("the mutants".into(), digest(mutants));
        journal.footprint = self.footprint.cloned().unwrap_or_default();
        let table: MutantTable = journal.resume(|_, _| Default::default())?.unwrap_or_default();
        let own = (0..share.count(total)).map(|position| share.index(position) as usize);
        if table.entries.keys().any(|&it| it as u64 >= total) {
            return Err(misfit().into());
        }
        let open = Vec::from_iter(own.filter(|it| !table.entries.contains_key(it)));
        let own = |_| Ok((MutantRunner::new(self.build, self.baseline)?, self.build.session(false)?));
        let jobs = suite.options.job_count().min(share.count(total) as usize).max(1);
        let mut workers = (0..jobs).map(own).collect::<Result<Vec<Workers>, Halt>>()?;
        let can_reload = self.can_reload(&mut workers[0].0)?;
        workers.iter_mut().for_each(|(runner, _)| runner.can_reload = can_reload);
        let notes = [report.notes.clone(), self.notes(can_reload)].concat();

        let progress = Mutex::new(SharedProgress { table, journal, halt: None });
        let row = |(runner, _): &mut Workers, mutant| {
            let row = self.row(runner, mutant)?;
            let (calls, is_unchanged) = row.as_ref().map_or((0, false), |it| (it.calls, it.is_unchanged));
            Ok(Entry { mutant: self.describe(mutant, &row), calls, is_unchanged, killers: None })
        };
        self.each((&mut workers, &progress), "running", &open, row, |table, at, entry| {
            _ = table.entries.insert(at, entry)
        });
        let mut advice = Ok(BTreeMap::new());
        if self.request.triages {
            self.triage(&mut workers, &progress);
            advice = self.advise(&mut workers, &progress);
        }
        let SharedProgress { table, mut journal, halt } = progress.into_inner().unwrap_or_else(PoisonError::into_inner);
        let halt = halt.or(advice.as_ref().err().cloned());
        if journal.is_begun || halt.is_some() || self.deadline.is_past() {
            journal.write(&table, halt.is_none() && !self.deadline.is_past());
        }
        let result = MutationResult {
            table,
            total,
            relations: self.relations.iter().map(|&it| suite.relations[it].name.clone()).collect(),
            compared,
            inputs: self.inputs(),
            has_tables: matches!(self.depth(), Depth::Relation | Depth::Input),
            is_first_kill: self.request.is_first_kill,
            triages: self.request.triages,
            required: self.request.fail_under,
            confirmed: advice.unwrap_or_default(),
            is_interrupted: halt == Some(Halt::Interrupted),
            errors: if let Some(Halt::Broken(problem)) = &halt { vec![suite.file.render(problem)] } else { Vec::new() },
            notes,
        };
        let report = SuiteReport { seconds: journal.earlier_seconds, ..result.report(share, report) };
        Ok(match suite.options.shard {
            Some(share) => as_shard(report, share, journal.final_identity(), &Part::<(), _>::Mutate(result)),
            None => report,
        })
    }
}
