//! The three passes over the mutants, on all threads: the matrix, triage, and advice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use morphcheck::runner;
use morphcheck_formula::call::Halt;
use morphcheck_formula::problem::Problem;
use morphcheck_mutate::matrix::{Cell, MutantStatus};
use morphcheck_report::SuiteReport;
use morphcheck_report::mutation::{Mutant, Revealing};
use morphcheck_subject::{Patch, Session, interrupt};

use super::advice::{self, Advisor};
use super::lab::{Lab, Route};
use super::recording::{Recording, Round};
use super::score::{Entry, Score, Sheet};
use super::station::{Station, Valid};
use super::triage::{Finding, Triage, first_difference};
use super::trial::{self, Depth, Row};
use super::{Request, Selection, is_past};
use crate::identity::digest;
use crate::journal::Journal;
use crate::merge::{Part, as_shard};
use crate::progress::{Progress, Watcher};

/// How many recorded calls have to come out the same after Python's modules are run again.
const RELOAD_CALLS: usize = 32;

pub struct Campaign<'a> {
    pub lab: &'a Lab<'a>,
    pub baseline: &'a Recording,
    pub relations: &'a [usize],
    pub request: &'a Request,
    pub deadline: Option<Instant>,
    pub watch: Watcher<'a>,
}

/// A station, and an unmutated session beside it.
type Desk<'a> = (Station<'a>, Session<'a>);

/// What the threads share.
struct Clerk<'a> {
    sheet: Sheet,
    journal: Journal<'a>,
    halt: Option<Halt>,
}

fn at_hand<'a, 'b>(clerk: &'a Mutex<Clerk<'b>>) -> MutexGuard<'a, Clerk<'b>> {
    clerk.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Campaign<'_> {
    /// Works on the first of `mutants` and enters each result: on all, unless there is a halt or the time runs out.
    fn each<T>(
        &self,
        (desks, clerk): (&mut [Desk], &Mutex<Clerk>),
        stage: &'static str,
        mutants: &[usize],
        work: impl Fn(&mut Desk, usize) -> Result<T, Halt> + Sync,
        enter: impl Fn(&mut Sheet, usize, T) + Sync,
    ) {
        let done = AtomicUsize::new(0);
        runner::map(desks, mutants, |desk, &mutant| {
            if at_hand(clerk).halt.is_some() || is_past(self.deadline) {
                return;
            }
            // What ends just as Ctrl-C comes may have been cut short by it.
            let result =
                interrupt::check().and_then(|()| work(desk, mutant)).and_then(|it| interrupt::check().map(|()| it));
            let done = done.fetch_add(1, Relaxed) as u64 + 1;
            (self.watch)(Progress::Mutants { stage, done, total: mutants.len() as u64 });
            let Clerk { sheet, journal, halt } = &mut *at_hand(clerk);
            match result {
                Ok(result) => enter(sheet, mutant, result),
                Err(found) => _ = halt.get_or_insert(found),
            }
            if journal.is_due() {
                journal.write(sheet, false);
            }
        });
    }

    fn depth(&self) -> Depth {
        match (self.request.is_per_input, self.lab.suite.options.fail_fast) {
            (true, _) => Depth::Input,
            (_, true) if self.request.compared.is_empty() => Depth::FirstKill,
            _ => Depth::Relation,
        }
    }

    /// A module that registers itself somewhere may refuse to run twice, and every mutant would seem to crash it.
    fn can_reload(&self, station: &mut Station) -> Result<bool, Halt> {
        let (lab, affected) = (self.lab, self.baseline.affected(None));
        let runs_on_import =
            |&it: &usize| lab.routes[it] == Route::Patch && self.baseline.reaches_every_call(lab.probe(it));
        let mutant = (0..lab.routes.len()).find(runs_on_import).filter(|_| lab.habits.allows_fork(true));
        let Some(mutant) = mutant else { return Ok(true) };
        let nothing =
            Patch { path: lab.targets.get(mutant).0.path.clone(), lines: 0..0, text: Vec::new(), runs_on_import: true };
        let same = station.with_patch(nothing, |it| {
            Ok(first_difference(self.lab.suite, self.baseline, &affected, it, RELOAD_CALLS, &mut 0)?.is_none())
        })?;
        Ok(same == Ok(true))
    }

    fn row(&self, station: &mut Station, mutant: usize) -> Result<Valid<Row>, Halt> {
        let (suite, affected) = (self.lab.suite, self.baseline.affected(self.lab.probe(mutant)));
        if !affected.contains(&true) && !matches!(self.lab.routes[mutant], Route::Invalid(_)) {
            return Ok(Ok(Row::quiet(suite)));
        }
        station.with_mutant(mutant, |mutated| {
            trial::run(suite, self.baseline, self.relations, &affected, mutated, self.depth())
        })
    }

    /// A case goes by its files, or failing those by its index.
    fn input_name(&self, relation: usize, index: u64) -> String {
        let group = self.lab.suite.group_of(relation);
        let (files, is_alone) =
            (group.cases.origins(&group.plan, index).join(", "), group.cases.members().count() == 1);
        match files.is_empty() {
            true => format!("case {index}"),
            false if is_alone || group.plan.exhaustive => files,
            false => format!("case {index}: {files}"),
        }
    }

    fn describe(&self, mutant: usize, row: &Valid<Row>) -> Mutant {
        let (suite, quiet) = (self.lab.suite, Row::quiet(self.lab.suite));
        let (status, reason, row) = match row {
            Ok(row) => (MutantStatus::of(&row.cells), row.first_crash.clone(), row),
            Err(cause) => (MutantStatus::Invalid, Some(cause.clone()), &quiet),
        };
        let with = |cell| {
            self.relations
                .iter()
                .filter(|&&it| row.cells[it] == cell)
                .map(|&it| suite.relations[it].name.clone())
                .collect()
        };
        let mut inputs: BTreeMap<String, Revealing> = BTreeMap::new();
        for &(relation, index, cell) in &row.failures {
            let Revealing { violated, crashed } = inputs.entry(suite.relations[relation].name.clone()).or_default();
            let (list, name) =
                (if cell == Cell::Violated { violated } else { crashed }, self.input_name(relation, index));
            list.extend((!list.contains(&name)).then_some(name));
        }
        Mutant {
            change: self.lab.targets.change(mutant),
            status,
            killed_by: with(Cell::Violated),
            crashed_by: with(Cell::Crashed),
            reached: self.lab.probe(mutant).map(|probe| self.baseline.affected(Some(probe)).contains(&true)),
            reason,
            difference: None,
            suggestion: None,
            compared: None,
            inputs: self.request.is_per_input.then_some(inputs),
        }
    }

    fn triage(&self, desks: &mut [Desk], clerk: &Mutex<Clerk>) {
        let triage =
            Triage { lab: self.lab, baseline: self.baseline, relations: self.relations, corpus: Default::default() };
        let examine = |(station, original): &mut Desk, mutant| triage.examine(station, original, mutant);
        let untriaged = at_hand(clerk).sheet.with(MutantStatus::Untriaged);
        self.each((desks, clerk), "triaging", &untriaged, examine, |sheet, at, finding| {
            let searched = triage.corpus.get().and_then(|it| it.as_ref().ok()).map(|corpus| corpus.bound.clone());
            sheet.searched = sheet.searched.take().or(searched);
            let Some(Entry { mutant, .. }) = sheet.entries.get_mut(&at) else { return };
            match finding {
                Finding::Invalid(cause) => (mutant.status, mutant.reason) = (MutantStatus::Invalid, Some(cause)),
                Finding::Equivalent => mutant.status = MutantStatus::Equivalent,
                Finding::Differs(difference) => {
                    (mutant.status, mutant.difference) = (MutantStatus::Survived, Some(*difference))
                }
                Finding::Indistinct(calls) => {
                    (mutant.status, mutant.compared) = (MutantStatus::Indistinct, Some(calls))
                }
            }
        });
    }

    /// Finds what would kill the survivors, and returns those relations that may be advised.
    fn advise(&self, desks: &mut [Desk], clerk: &Mutex<Clerk>) -> Result<BTreeMap<usize, String>, Halt> {
        let (sheet, mut confirmed) = (at_hand(clerk).sheet.clone(), BTreeMap::new());
        let mut survivors = sheet.with(MutantStatus::Survived);
        if survivors.is_empty()
            || !sheet.with(MutantStatus::Untriaged).is_empty()
            || at_hand(clerk).halt.is_some()
            || is_past(self.deadline)
        {
            return Ok(confirmed);
        }
        let stage = "trying the catalog on";
        (self.watch)(Progress::Mutants { stage, done: 0, total: survivors.len() as u64 });
        let Some(advisor) = Advisor::new(self.lab, self.baseline)? else { return Ok(confirmed) };
        survivors.retain(|it| sheet.entries[it].killers.is_none());
        let enter =
            |sheet: &mut Sheet, at, killers| _ = sheet.entries.entry(at).and_modify(|it| it.killers = Some(killers));
        self.each((desks, clerk), stage, &survivors, |(station, _), it| advisor.killers(station, it), enter);
        let killers = at_hand(clerk).sheet.killers();
        let mut confirm = |relations| {
            let holding = advisor.confirm(relations)?;
            confirmed.extend(holding.clone());
            Ok(holding.into_iter().map(|it| it.0).collect())
        };
        // Which of a shard's killers the whole run will choose is unknown.
        match self.lab.suite.options.shard {
            Some(_) => _ = confirm(Vec::from_iter(BTreeSet::from_iter(killers.into_iter().flat_map(|it| it.1))))?,
            None => _ = advice::choose(&killers, confirm)?,
        }
        Ok(confirmed)
    }

    fn notes(&self, can_reload: bool) -> impl Iterator<Item = String> {
        let (suite, baseline) = (self.lab.suite, self.baseline);
        let idle = self.relations.iter().filter(|&&it| baseline.outcomes[it].checked == 0);
        let idle: Vec<_> = idle.map(|&it| suite.relations[it].name.as_str()).collect();
        let is_unreached = self.lab.has_probe.contains(&true) && baseline.covered().is_empty();
        let notes = [
            (!idle.is_empty(), format!("checked nothing on the unmutated subject: {}", idle.join(", "))),
            (
                is_unreached,
                "no call ran any of the mutated code: see that `sources` are what the subject is made from".into(),
            ),
            (
                baseline.known.iter().any(|it| it.wavers),
                "the subject gave two answers to one call, so a verdict may be down to chance".into(),
            ),
            (
                !can_reload,
                "the subject's modules can't be run twice, so each mutant of import-time code gets an interpreter"
                    .into(),
            ),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note))
    }

    /// The names of the cases, if each is tried.
    fn inputs(&self) -> Option<Vec<String>> {
        let asked = |round: &'_ Round| {
            Vec::from_iter(
                round.parts.iter().filter_map(|part| Some(self.input_name(part.asked.first()?.0, round.index))),
            )
        };
        let mut seen = BTreeSet::new();
        self.request
            .is_per_input
            .then(|| self.baseline.rounds.iter().flat_map(asked).filter(|name| seen.insert(name.clone())).collect())
    }

    /// What tells this campaign from others on the same suite.
    fn purpose(&self) -> String {
        let Request {
            selection: Selection { operators, files, functions, since, .. },
            triages,
            is_per_input,
            compared,
            ..
        } = self.request;
        format!("{:?}", (operators, files, functions, since, triages, is_per_input, compared))
    }

    pub fn run(&self, compared: Vec<(String, Vec<usize>)>, report: SuiteReport) -> Result<SuiteReport, Halt> {
        let (suite, total) = (self.lab.suite, self.lab.routes.len() as u64);
        let share = suite.options.share();
        let mut journal = Journal::open(suite, &self.lab.subjects, "mutate", &self.purpose(), self.watch)?;
        let mutants = format!("{:?} {}", self.lab.targets.mutants, self.purpose());
        journal.own_parts.insert("the mutants".into(), digest(mutants));
        let sheet: Sheet = journal.resume(|_, _| Default::default())?.unwrap_or_default();
        let own = (0..share.count(total)).map(|position| share.index(position) as usize);
        if sheet.entries.keys().any(|&it| it as u64 >= total) {
            return Err(Problem::new("the journal doesn't fit this suite")
                .help("leave out --resume to start again")
                .into());
        }
        let open = Vec::from_iter(own.filter(|it| !sheet.entries.contains_key(it)));
        let desk = |_| Ok((Station::new(self.lab, self.baseline)?, self.lab.session(false)?));
        let jobs = suite.options.job_count().min(share.count(total) as usize).max(1);
        let mut desks = (0..jobs).map(desk).collect::<Result<Vec<Desk>, Halt>>()?;
        let can_reload = self.can_reload(&mut desks[0].0)?;
        desks.iter_mut().for_each(|(station, _)| station.can_reload = can_reload);
        let (mut notes, has_tables) = (report.notes.clone(), self.depth() != Depth::FirstKill);
        notes.extend(self.notes(can_reload));
        notes.extend(
            (!has_tables)
                .then(|| "with fail-fast each mutant stops at its first violation, so there are no tables".into()),
        );

        let clerk = Mutex::new(Clerk { sheet, journal, halt: None });
        let row = |(station, _): &mut Desk, mutant| {
            let row = self.row(station, mutant)?;
            Ok(Entry { mutant: self.describe(mutant, &row), calls: row.map_or(0, |it| it.calls), killers: None })
        };
        self.each((&mut desks, &clerk), "running", &open, row, |sheet, at, entry| _ = sheet.entries.insert(at, entry));
        let mut advice = Ok(BTreeMap::new());
        if self.request.triages {
            self.triage(&mut desks, &clerk);
            advice = self.advise(&mut desks, &clerk);
        }
        let Clerk { sheet, mut journal, halt } = clerk.into_inner().unwrap_or_else(PoisonError::into_inner);
        let halt = halt.or(advice.as_ref().err().cloned());
        if journal.is_begun || halt.is_some() || is_past(self.deadline) {
            journal.write(&sheet, halt.is_none() && !is_past(self.deadline));
        }
        let score = Score {
            sheet,
            total,
            relations: self.relations.iter().map(|&it| suite.relations[it].name.clone()).collect(),
            compared,
            inputs: self.inputs(),
            has_tables,
            triages: self.request.triages,
            required: self.request.fail_under,
            confirmed: advice.unwrap_or_default(),
            is_interrupted: halt == Some(Halt::Interrupted),
            errors: if let Some(Halt::Broken(problem)) = &halt { vec![suite.file.render(problem)] } else { Vec::new() },
            notes,
        };
        let report = SuiteReport { seconds: journal.earlier_seconds, ..score.report(share, report) };
        Ok(match suite.options.shard {
            Some(share) => as_shard(report, share, journal.final_identity(), &Part::Mutate(Box::new(score))),
            None => report,
        })
    }
}
