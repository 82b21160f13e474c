//! The three passes over the mutants, on all threads: the matrix, triage, and advice.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use morphcheck::runner;
use morphcheck_formula::call::Halt;
use morphcheck_formula::text::{counted, grouped};
use morphcheck_mutate::matrix::{Cell, MutantStatus};
use morphcheck_report::mutation::{Mutant, Revealing};
use morphcheck_report::{Status, SuiteReport};
use morphcheck_subject::{Patch, Session, interrupt};

use super::advice::Advisor;
use super::lab::{Lab, Route};
use super::recording::Recording;
use super::station::{Station, Valid};
use super::triage::{Finding, Triage, first_difference};
use super::trial::{self, Depth, Row};
use super::{Request, is_past, tables};
use crate::check::{Progress, Watcher};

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

impl Campaign<'_> {
    /// The results of the first of `mutants`: all, unless `halt` gets set or the time runs out.
    fn each<T: Send>(
        &self,
        (desks, halt): (&mut [Desk], &mut Option<Halt>),
        stage: &'static str,
        mutants: &[usize],
        work: impl Fn(&mut Desk, usize) -> Result<T, Halt> + Sync,
    ) -> Vec<(usize, T)> {
        let (done, stop) = (AtomicUsize::new(0), Mutex::new(halt.take()));
        let is_over = || stop.lock().map_or(true, |it| it.is_some()) || is_past(self.deadline);
        let results = runner::map(desks, mutants, |desk, &mutant| {
            let result = (!is_over()).then(|| interrupt::check().and_then(|()| work(desk, mutant)))?;
            (self.watch)(Progress::Mutants {
                stage,
                done: done.fetch_add(1, Relaxed) as u64 + 1,
                total: mutants.len() as u64,
            });
            result.map_err(|found| stop.lock().map(|mut it| _ = it.get_or_insert(found))).ok()
        });
        *halt = stop.into_inner().unwrap_or_default();
        mutants.iter().zip(results).map_while(|(&mutant, result)| Some((mutant, result?))).collect()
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
        let Some(mutant) = (0..lab.routes.len()).find(runs_on_import) else { return Ok(true) };
        let nothing =
            Patch { path: lab.targets.get(mutant).0.path.clone(), lines: 0..0, text: Vec::new(), runs_on_import: true };
        let same = station.with_patch(nothing, |it| {
            Ok(first_difference(self.baseline, &affected, it, RELOAD_CALLS, &mut 0)?.is_none())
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

    /// Returns the bound of the search, if it went beyond the suite's cases, and whether the passes were finished.
    fn triage(&self, desks: &mut [Desk], halt: &mut Option<Halt>, mutants: &mut [Mutant]) -> (Option<String>, bool) {
        let with =
            |mutants: &[Mutant], status| Vec::from_iter((0..mutants.len()).filter(|&at| mutants[at].status == status));
        let triage =
            Triage { lab: self.lab, baseline: self.baseline, relations: self.relations, corpus: Default::default() };
        let examine = |(station, original): &mut Desk, mutant| triage.examine(station, original, mutant);
        for (at, finding) in self.each((desks, halt), "triaging", &with(mutants, MutantStatus::Untriaged), examine) {
            let mutant = &mut mutants[at];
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
        }
        let bound = triage.corpus.into_inner().and_then(Result::ok).map(|corpus| corpus.bound);
        let (survivors, is_finished) =
            (with(mutants, MutantStatus::Survived), with(mutants, MutantStatus::Untriaged).is_empty());
        if is_finished && !survivors.is_empty() && halt.is_none() && !is_past(self.deadline) {
            (self.watch)(Progress::Mutants { stage: "trying the catalog on", done: 0, total: survivors.len() as u64 });
            let advice = Advisor::new(self.lab, self.baseline).and_then(|advisor| {
                let Some(advisor) = advisor else { return Ok(BTreeMap::new()) };
                advisor.choose(&self.each((desks, halt), "trying the catalog on", &survivors, |(station, _), it| {
                    advisor.killers(station, it)
                }))
            });
            match advice {
                Ok(advice) => advice.into_iter().for_each(|(at, item)| mutants[at].suggestion = Some(item)),
                Err(found) => _ = halt.get_or_insert(found),
            }
        }
        (bound, is_finished)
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

    pub fn run(&self, compared: &[(String, Vec<usize>)], mut report: SuiteReport) -> Result<SuiteReport, Halt> {
        let (suite, all) = (self.lab.suite, Vec::from_iter(0..self.lab.routes.len()));
        let desk = |_| Ok((Station::new(self.lab, self.baseline)?, self.lab.session(false)?));
        let mut desks = (0..suite.options.job_count().min(all.len())).map(desk).collect::<Result<Vec<Desk>, Halt>>()?;
        let can_reload = self.can_reload(&mut desks[0].0)?;
        desks.iter_mut().for_each(|(station, _)| station.can_reload = can_reload);
        report.notes.extend(self.notes(can_reload));

        let mut halt = None;
        let rows =
            self.each((&mut desks, &mut halt), "running", &all, |(station, _), mutant| self.row(station, mutant));
        report.calls = rows.iter().flat_map(|(_, row)| row).map(|row| row.calls).sum();
        report.mutants = rows.iter().map(|(mutant, row)| self.describe(*mutant, row)).collect();
        let (searched, is_triaged) =
            if self.request.triages { self.triage(&mut desks, &mut halt, &mut report.mutants) } else { (None, true) };

        let mut mutation = tables::scores(&report.mutants);
        (mutation.searched, mutation.required) = (searched, self.request.fail_under);
        let names: Vec<_> = self.relations.iter().map(|&it| suite.relations[it].name.as_str()).collect();
        let inputs = self.request.is_per_input.then(|| {
            let asked = self
                .baseline
                .rounds
                .iter()
                .flat_map(|round| round.parts.iter().filter_map(|part| Some((part.asked.first()?.0, round.index))));
            let mut seen = std::collections::HashSet::new();
            asked
                .map(|(relation, index)| self.input_name(relation, index))
                .filter(|name| seen.insert(name.clone()))
                .collect()
        });
        match self.depth() {
            Depth::FirstKill => report
                .notes
                .push("with fail-fast each mutant stops at its first violation, so there are no tables".into()),
            _ => mutation.tables = Some(tables::tables(&report.mutants, &names, compared, inputs)),
        }

        let is_cut_short = rows.len() < all.len() || !is_triaged;
        let is_under =
            self.request.fail_under.zip(mutation.score.percent).is_some_and(|(required, score)| score < required);
        let (status, cause) = match &halt {
            Some(Halt::Interrupted) => (Status::Interrupted, "interrupted"),
            Some(Halt::Broken(problem)) => {
                report.errors.push(suite.file.render(problem));
                (Status::Error, "stopped by an error")
            }
            None if is_cut_short || mutation.score.of == 0 => (Status::Inconclusive, "the budget ran out"),
            None => (if is_under { Status::Failed } else { Status::Passed }, ""),
        };
        let progress = match rows.len() < all.len() {
            true => format!("after {} of {}", grouped(rows.len()), counted(all.len() as u64, "mutant")),
            false => "during triage".into(),
        };
        let stopped = (is_cut_short || halt.is_some()).then(|| format!("{cause} {progress}"));
        let no_score = "every mutant is equivalent or invalid, so there is no score";
        let stopped = stopped.or_else(|| (mutation.score.of == 0).then(|| no_score.into()));
        Ok(SuiteReport { status, stopped, mutation: Some(mutation), ..report })
    }
}
