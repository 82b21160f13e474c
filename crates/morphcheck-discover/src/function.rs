//! One Python function: the search over its parameters, and the search on its data alone.

use std::time::Instant;

use morphcheck::results::Verdict;
use morphcheck::words::listed;
use morphcheck_formula::{Call, Halt};
use morphcheck_report::{Finding, SuiteReport};
use morphcheck_run::Worker;
use morphcheck_suite::catalog::Catalog;

use crate::adapter::{Completes, Completion, adapted};
use crate::destination::Destination;
use crate::examine::{Examined, cut_note, examine};
use crate::grouping::Origin;
use crate::guided::GUIDED;
use crate::merging::{add_further, excuse_documented, merge};
use crate::parameters::{self, Given, Learnt, Script, Searched, Starts};
use crate::plan::Plan;
use crate::reproduction::Import;
use crate::runner::Runner;
use crate::signature::{Describer, Parameter, place};
use crate::survey::{self, Surveyor, Taken};

/// The shares of the budget by which learning must end, and that the search on the data alone is sure of.
const LEARNING: f64 = 0.3;
const ALONE: f64 = 0.25;
/// That by which a survey must end, if those searches follow it.
const SURVEYING: f64 = 0.6;

pub struct Function<'a> {
    pub plan: &'a Plan<'a>,
    /// As `module:name`.
    pub name: &'a str,
    pub describer: Describer,
    pub given: Given<'a>,
    /// It is told which callee the function is.
    pub import: &'a dyn Fn(usize) -> Import,
    pub destination: Option<&'a Destination>,
}

/// What learning has left for the searches.
struct Lesson {
    starts: Starts,
    learnt: Option<Learnt>,
    complaint: Option<String>,
    calls: u64,
    cut_short: Vec<&'static str>,
}

impl Lesson {
    /// The parameter that the search on the data alone varies.
    fn data(&self) -> usize {
        self.learnt.as_ref().and_then(|it| it.space.data).unwrap_or(0)
    }

    /// Those of the plainest call.
    fn traits(&self, catalog: &'static Catalog) -> Vec<&'static str> {
        match &self.learnt {
            Some(learnt) => parameters::call_traits(&learnt.space, &learnt.plain.arguments),
            None => parameters::function_traits(catalog, &self.starts.signature, 0),
        }
    }
}

/// The call that the search on the data alone completes, unless another of its arrays would have to change with the data.
fn completion(learnt: &Learnt) -> Option<Completion> {
    let (space, arguments) = (&learnt.space, &learnt.plain.arguments);
    let shape = |at: usize| Some(arguments[at].as_ref()?.as_array()?.shape());
    let is_fit = match space.data {
        Some(data) => {
            learnt.takes_made_up_data() && (0..arguments.len()).all(|at| at == data || shape(at) != shape(data))
        }
        None => {
            arguments.iter().flatten().count() == 1 && arguments[0].as_ref().is_some_and(|it| it.as_float().is_some())
        }
    };
    let is_fit = is_fit && space.like.is_none() && learnt.plain.parts[0].0.argument.is_none();
    Some(Completion { call: space.call(0, arguments)?, place: place(arguments, space.data.unwrap_or(0)) })
        .filter(|_| is_fit)
}

impl Function<'_> {
    fn plan_for(&self, share: f64, began: Instant) -> Plan<'_> {
        let (whole, used) = (self.plan.budget, (self.plan.clock)() - began);
        Plan { budget: whole.mul_f64(share).saturating_sub(used).max(whole.mul_f64(ALONE)), ..self.plan.clone() }
    }

    fn runner<'a>(plan: &'a Plan, workers: &'a mut [impl Worker]) -> Result<Runner<'a>, Halt> {
        let mut runner = Runner::new(plan, workers);
        runner.suite = plan.suite(plan.entrances.arrays.or(plan.entrances.lists).unwrap_or(0), Vec::new());
        runner.refresh()?;
        runner.limit_calls_to(plan.budget / 5);
        runner.begin("learning a valid call", LEARNING);
        Ok(runner)
    }

    /// With `is_retry`, it learns even a function of one parameter.
    fn learn(&self, mut runner: Runner, starts: Starts, is_retry: bool) -> Result<Lesson, Halt> {
        let count = starts.signature.parameters.len();
        let (mut learnt, mut complaint) = (None, None);
        let is_told = |it: &Parameter| it.is_other_than_numbers() || starts.own_examples().next().is_some();
        if count > 1 || starts.signature.parameters.iter().any(|it| is_retry || is_told(it)) {
            parameters::check_examples(&mut runner, &starts)?;
            runner.begin("learning a valid call", LEARNING);
            parameters::learn(&mut runner, &starts, self.describer)?
                .map_or_else(|it| complaint = Some(it), |it| learnt = Some(it));
        }
        if let Some(learnt) = &mut learnt {
            runner.begin(GUIDED, LEARNING);
            learnt.add_rare_calls(&mut runner)?;
        }
        Ok(Lesson { starts, learnt, complaint, calls: runner.calls(), cut_short: runner.cut_short })
    }

    fn seeding(&self, is_seeded: bool) -> Option<Call> {
        is_seeded.then(|| self.describer.question("seed", []))
    }

    fn search(&self, workers: &mut [impl Worker], learnt: &Learnt, began: Instant) -> Result<Searched, Halt> {
        let plan = self.plan_for(if completion(learnt).is_some() { 1.0 - ALONE } else { 1.0 }, began);
        let import = (self.import)(plan.entrances.arrays.unwrap_or(0));
        let script = Script { import: &import.lines, describer: self.describer, is_seeded: learnt.is_seeded() };
        let mut workers = adapted(workers, self.seeding(script.is_seeded).as_ref(), None);
        parameters::search(Runner::new(&plan, &mut workers), learnt, &script, self.destination.is_some())
    }

    /// The search on the data alone, and the call that it made. None where there can be none.
    fn alone(
        &self,
        workers: &mut [impl Worker],
        lesson: &Lesson,
        searched: Option<&Searched>,
        began: Instant,
    ) -> Result<Option<(Examined, String)>, Halt> {
        let (signature, catalog) = (&lesson.starts.signature, self.plan.catalog);
        let completion = lesson.learnt.as_ref().and_then(completion);
        let takes_one = signature.parameters.iter().skip(1).all(|it| !it.is_required) && lesson.starts.set.is_empty();
        if signature.parameters.is_empty() || (completion.is_none() && (lesson.learnt.is_some() || !takes_one)) {
            return Ok(None);
        }
        let traits = lesson.traits(catalog);
        let is_seeded = lesson.learnt.as_ref().map_or(traits.contains(&parameters::CHANCE), Learnt::is_seeded);
        let mut plan = Plan { traits: &traits, ..self.plan_for(1.0, began) };
        let required = Vec::from_iter(plan.required.iter().filter(|it| !catalog.has_keyword(it)).cloned());
        (plan.required, plan.annotation) =
            (&required, if completion.as_ref().is_some_and(|it| it.place > 0) { "" } else { plan.annotation });
        let import = (self.import)(plan.entrances.arrays.or(plan.entrances.lists).unwrap_or(0));
        let script = Script { import: &import.lines, describer: self.describer, is_seeded };
        let whole = lesson.learnt.as_ref().map(|it| (&it.space, &it.plain.arguments));
        let (lines, call) = parameters::one_argument(&mut workers[0], whole, &script)?;
        // A suite's `use` calls the function with its data alone.
        let further = searched.and_then(|it| it.written.clone());
        let destination = self.destination.filter(|_| call == "f(x)").map(|it| Destination { further, ..it.clone() });
        let mut workers = adapted(workers, self.seeding(is_seeded).as_ref(), completion.as_ref().map(|it| it as _));
        let mut examined =
            examine(&plan, &mut workers, |_| Import { lines, passing_changes: None }, destination.as_ref())?;
        if let Examined::Report(report) = &mut examined {
            let data = lesson.data();
            report.findings.iter_mut().for_each(|it| it.parameters = vec![signature.parameters[data].name.clone()]);
            excuse_documented(report, &plan);
        }
        Ok(Some((examined, call)))
    }

    /// With what tells each finding from those of other functions, if it is one of many.
    pub fn examine(&self, workers: &mut [impl Worker], is_one_of_many: bool) -> Result<(Examined, Vec<Origin>), Halt> {
        let began = (self.plan.clock)();
        let mut runner = Self::runner(self.plan, workers)?;
        let starts = Starts::gather(&mut runner, self.describer, self.name, self.given)?;
        let taken = if self.plan.is_open() { survey::taken(&mut runner, self.describer, &starts)? } else { Vec::new() };
        if taken.is_empty() {
            if let Some(name) = self.plan.required.iter().find(|name| survey::is_surveyed(self.plan.catalog, name)) {
                return Ok((Examined::NothingTaken(format!("it takes nothing that `{name}` is about")), Vec::new()));
            }
            let lesson = self.learn(runner, starts, false)?;
            return self.examine_arrays(workers, lesson, began, is_one_of_many);
        }
        parameters::check_examples(&mut runner, &starts)?;
        drop(runner);
        self.examine_built(workers, (starts, &taken), began, is_one_of_many)
    }

    /// A survey, and then the searches with arrays if it may take those too.
    fn examine_built(
        &self,
        workers: &mut [impl Worker],
        (starts, taken): (Starts, &[Taken]),
        began: Instant,
        is_one_of_many: bool,
    ) -> Result<(Examined, Vec<Origin>), Halt> {
        let is_of_arrays = taken.iter().any(|it| it.reading.is_of_arrays);
        let plan = self.plan_for(if is_of_arrays { SURVEYING } else { 1.0 }, began);
        let import = (self.import)(plan.entrances.arrays.unwrap_or(0)).lines;
        let (mut report, mut findings) =
            Surveyor { plan: &plan, describer: self.describer, import: &import }.run(workers, taken)?;
        findings.sort_by_key(|(it, _)| it.level);
        let data = &starts.signature.parameters[taken[0].reading.parameters[0]].name;
        let origin =
            |(finding, call): &(Finding, Call)| Origin::of(&mut workers[0], self.describer, finding, call, data);
        let mut origins: Vec<_> = findings.iter().filter(|_| is_one_of_many).map(origin).collect::<Result<_, _>>()?;
        report.findings = findings.into_iter().map(|it| it.0).collect();

        let (surveyed, mut required): (Vec<_>, Vec<_>) =
            self.plan.required.iter().cloned().partition(|name| survey::is_surveyed(self.plan.catalog, name));
        for name in surveyed {
            let members = survey::about(self.plan.catalog, &name, &taken[0].reading)?;
            if !members.iter().any(|own| report.relations.iter().any(|it| it.name == own.name)) {
                report.stopped.get_or_insert(format!("{name} could not be put to this function"));
            }
        }
        let mut is_written = false;
        if is_of_arrays {
            let plan = Plan { required: &required, ..self.plan_for(1.0, began) };
            let (function, began) = (Function { plan: &plan, ..*self }, (plan.clock)());
            let lesson = function.learn(Self::runner(&plan, workers)?, starts, false)?;
            if let (Examined::Report(further), more) =
                function.examine_arrays(workers, lesson, began, is_one_of_many)?
            {
                add_further(&mut report, *further, std::mem::take(&mut required).is_empty());
                origins.extend(more);
                is_written = true;
            }
        }
        if !required.is_empty() {
            report.stopped.get_or_insert(format!("{} could not be put to this function", listed(&required, "and")));
        }
        if self.destination.is_some() && !is_written {
            let takes = &taken[0].reading.takes;
            report.errors.push(format!("error: no suite was written, since --write can't declare {takes}"));
        }
        let cut_short = report.discovery.as_ref().map(|it| &it.cut_short).filter(|it| !it.is_empty());
        report.notes.splice(..0, cut_short.map(|it| cut_note(it)));
        report.status = crate::examine::status(&report);
        Ok((Examined::Report(Box::new(report)), origins))
    }

    fn examine_arrays(
        &self,
        workers: &mut [impl Worker],
        mut lesson: Lesson,
        began: Instant,
        is_one_of_many: bool,
    ) -> Result<(Examined, Vec<Origin>), Halt> {
        let mut searched = lesson.learnt.as_ref().map(|it| self.search(workers, it, began)).transpose()?;
        let alone = self.alone(workers, &lesson, searched.as_ref(), began)?;
        let is_untaken = !matches!(alone, Some((Examined::Report(_), _)));
        if is_untaken && lesson.starts.signature.parameters.len() == 1 && searched.is_none() && self.plan.is_open() {
            lesson = self.learn(Self::runner(self.plan, workers)?, lesson.starts, true)?;
            searched = lesson.learnt.as_ref().map(|it| self.search(workers, it, began)).transpose()?;
        }
        let (mut report, call) = match (alone, &searched) {
            (Some((Examined::Report(report), call)), _) => (*report, Some(call)),
            (_, Some(_)) => (SuiteReport::default(), None),
            (Some((nothing, _)), None) if lesson.starts.signature.parameters.len() == 1 => {
                return Ok((nothing, Vec::new()));
            }
            _ => {
                return Ok((
                    Examined::NothingTaken(lesson.complaint.unwrap_or("it has no parameters".into())),
                    Vec::new(),
                ));
            }
        };
        // The note on the stages that were cut short is made again, for both searches.
        let earlier = report.discovery.as_ref().map(|it| cut_note(&it.cut_short));
        report.notes.retain(|it| Some(it) != earlier.as_ref());
        let completion = lesson.learnt.as_ref().and_then(completion);
        let with_call = |finding: Finding| {
            let call = Call { args: Vec::from_iter(finding.failure.inputs.get("x").cloned()), ..Call::default() };
            let call = completion.as_ref().map(|it| it.of(&call)).unwrap_or(call);
            (finding, call)
        };
        let mut findings = Vec::from_iter(report.findings.drain(..).map(with_call));
        match (&lesson.learnt, searched) {
            (Some(learnt), Some(mut searched)) => {
                let written = searched.written.take();
                merge(self.plan, &mut report, &mut findings, learnt, searched, call.as_deref());
                if let Some(destination) = self.destination.filter(|_| call.as_deref() != Some("f(x)")) {
                    let written = destination.write_further(written, self.plan);
                    written.map_or_else(|it| report.errors.push(it), |it| report.notes.push(it));
                }
            }
            _ => report
                .discovery
                .iter_mut()
                .for_each(|it| it.parameters = parameters::unvaried(&lesson.starts.signature, &it.takes)),
        }
        findings.sort_by_key(|(it, _)| it.level);
        let data = lesson.starts.signature.parameters.get(lesson.data());
        let origin = |(finding, call): &(Finding, Call)| {
            Origin::of(&mut workers[0], self.describer, finding, call, data.map_or("", |it| &it.name))
        };
        let origins = findings.iter().filter(|_| is_one_of_many).map(origin).collect::<Result<_, _>>()?;
        report.findings = findings.into_iter().map(|it| it.0).collect();
        report.calls += lesson.calls;
        self.conclude(&mut report, &lesson);
        Ok((Examined::Report(Box::new(report)), origins))
    }

    fn conclude(&self, report: &mut SuiteReport, lesson: &Lesson) {
        let is_settled = |name: &&String| {
            let is_own = |it: &&morphcheck_report::RelationReport| it.name.split('[').next() == Some(name);
            let was_put = lesson.learnt.as_ref().is_none_or(|it| completion(it).is_some())
                && !self.plan.catalog.has_keyword(name);
            was_put
                || report
                    .relations
                    .iter()
                    .filter(is_own)
                    .any(|it| matches!(it.verdict, Verdict::Held | Verdict::Failed))
        };
        let open = Vec::from_iter(self.plan.required.iter().filter(|it| !is_settled(it)));
        if !open.is_empty() {
            report.stopped.get_or_insert(format!("{} could not be put to this function", listed(open, "and")));
        }
        if let Some(discovery) = &mut report.discovery {
            discovery.cut_short.splice(..0, lesson.cut_short.iter().map(|&it| it.into()));
            report.notes.splice(..0, (!discovery.cut_short.is_empty()).then(|| cut_note(&discovery.cut_short)));
        }
        if !self.given.recorded.is_empty()
            && !lesson.starts.examples.iter().any(|it| it.source == "calls")
            && !self.plan.is_in_module
        {
            report.notes.push("none of the recorded calls is of this function".into());
        }
        if lesson.traits(self.plan.catalog).contains(&parameters::IN_PLACE) {
            report
                .notes
                .push("its documentation speaks of work in place, so a change to an argument is no fault".into());
        }
        report.status = crate::examine::status(report);
    }
}
