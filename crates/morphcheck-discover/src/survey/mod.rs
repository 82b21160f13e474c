//! The search in a function of a built object, such as a table: try the catalog's relations on objects of each content,
//! under some settings of the other parameters. The catalog's `surveys` say what a failure means.

mod finding;
mod placing;
mod report;
mod script;
mod sketch;
mod trials;

use morphcheck::words::counted;
use morphcheck_formula::{Call, Halt};
use morphcheck_report::{Finding, SuiteReport};
use morphcheck_run::Worker;
use morphcheck_value::Value;

use crate::adapter::{Completes, adapted};
use crate::parameters::{Script, UNSEEDED};
use crate::plan::Plan;
use crate::runner::Runner;
use crate::signature::Describer;
use placing::Placing;
use report::Tally;
use script::Writing;
pub use sketch::{Taken, taken};
use trials::{ORDINARY, Trials};
pub use trials::{about, is_surveyed};

/// The share of a setting's time by which the relations must have been tried.
const TRYING: f64 = 0.6;
/// Answers that vary on more than one in so many ordinary objects hide everything else.
const VARYING: usize = 4;
const TURNS: usize = 8;
/// The answers from which its traits are read.
const FIRST: usize = 12;

pub struct Surveyor<'a> {
    pub plan: &'a Plan<'a>,
    pub describer: Describer,
    /// Lines that give the function the name `f`.
    pub import: &'a str,
}

enum Ending {
    Done,
    Varies,
}

impl Surveyor<'_> {
    fn survey<'a>(
        &self,
        runner: Runner<'a>,
        taken: &'a Taken,
        writing: &Writing,
        tally: &mut Tally,
    ) -> Result<Ending, Halt> {
        let (reading, is_plainest) = (&taken.reading, writing.placing.varied.is_none());
        let (mut trials, count) = (Trials::new(runner, reading)?, reading.samples / if is_plainest { 1 } else { 2 });
        trials.runner.limit_calls_to(self.plan.budget / 10);
        trials.runner.begin("trying contents and views", TRYING);
        let (each, mut first) = (count.div_ceil(TURNS), Vec::new());
        for _ in 0..TURNS {
            first.extend(trials.make(ORDINARY, if first.len() < FIRST { each.max(FIRST) } else { 0 })?);
        }
        if trials.varying * VARYING > first.len() {
            tally.calls += trials.runner.calls();
            return Ok(Ending::Varies);
        }
        if !first.is_empty() {
            let traits = [&taken.traits[..], &(reading.of_results)(&trials.answers)].concat();
            trials.choose(&traits, &tally.blamed())?;
            let all = Vec::from_iter(1..trials.all.len());
            trials.run(&all, &first)?;
            // In turns, so that the budget's end costs each content alike.
            for content in (0..reading.contents.len()).cycle().take(TURNS * reading.contents.len()).skip(1) {
                let samples = trials.make(content, if content == ORDINARY { each } else { each.div_ceil(2) })?;
                trials.run(&all, &samples)?;
            }
        }
        let mut shown = Vec::<(usize, Value, usize)>::new();
        for trial in 0..trials.all.len() {
            trials.runner.begin("shrinking", 1.0);
            let (name, loose) = (trials.all[trial].instance.name, trials.all[trial].loose);
            let mut known = None;
            // Relations with one claim differ only in how they rearrange the object, and tend to share their bugs.
            for (finding, object, first) in &shown {
                let is_alike = trials.all[trial].instance.holds == trials.all[*first].instance.holds;
                if known.is_none() && is_alike && trials.all[trial].level().is_some() && trials.breaks(loose, object)? {
                    known = Some(*finding);
                }
            }
            match known {
                Some(finding) => tally.add_relation(finding, name),
                None if let Some((finding, object)) = trials.finding(trial, writing)? => {
                    let call = writing.placing.with_object(self.plan.catalog.vocabulary, object.clone());
                    let call = call.and_then(|it| writing.placing.signature.call(0, &it)).unwrap_or_default();
                    shown.extend(tally.add_finding(finding, call).map(|at| (at, object, trial)));
                }
                None => {}
            }
        }
        tally.absorb(trials, writing.placing);
        Ok(Ending::Done)
    }

    /// Its findings come apart, each with its call.
    pub fn run(&self, workers: &mut [impl Worker], all: &[Taken]) -> Result<(SuiteReport, Vec<(Finding, Call)>), Halt> {
        let (mut tally, began) = (Tally::default(), (self.plan.clock)());
        let mut work: Vec<(&Taken, &Placing)> =
            all.iter().flat_map(|taken| taken.placings.iter().map(move |it| (taken, it))).collect();
        work.sort_by_key(|it| it.1.varied.is_some());
        let mut is_seeded = false;
        for (done, &(taken, placing)) in work.iter().enumerate() {
            let left = self.plan.budget.saturating_sub((self.plan.clock)() - began);
            if done >= all.len() && left < self.plan.budget / 10 {
                tally.notes.push(format!(
                    "the budget left {} of its options untried",
                    counted((work.len() - done) as u64, "setting")
                ));
                break;
            }
            let parts = if done < all.len() { all.len() - done } else { (work.len() - done).min(2) };
            let plan = Plan { budget: (left / parts as u32).max(self.plan.budget / 10), ..self.plan.clone() };
            let import = [self.import, &taken.adapting].join("\n");
            loop {
                let script = Script { import: import.trim_end(), describer: self.describer, is_seeded };
                let seeding = is_seeded.then(|| self.describer.question("seed", []));
                let mut workers = adapted(workers, seeding.as_ref(), Some(placing as &dyn Completes));
                match self.survey(Runner::new(&plan, &mut workers), taken, &Writing { script, placing }, &mut tally)? {
                    Ending::Varies if !is_seeded => is_seeded = true,
                    Ending::Varies if placing.varied.is_none() => break tally.stopped = Some(UNSEEDED.into()),
                    _ => break,
                }
            }
        }
        tally.report(self.plan, all)
    }
}
