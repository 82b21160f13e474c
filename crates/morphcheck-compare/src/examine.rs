//! One function that both versions have, from its first call to its findings.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use morphcheck::random::Stream;
use morphcheck::words::listed;
use morphcheck_discover::{Entrances, Given};
use morphcheck_formula::Halt;
use morphcheck_report::SuiteReport;
use morphcheck_run::guided::{Corpus, Effort, Search};
use morphcheck_run::store::identity::digest;
use morphcheck_run::{Deadline, Progress, SYSTEM_CLOCK, Watcher};
use morphcheck_subject::Session;
use morphcheck_suite::catalog::Catalog;
use morphcheck_value::Value;

use crate::changes::Change;
use crate::difference::Symptom;
use crate::finding::finding;
use crate::hunt::{Hunt, Watched};
use crate::inputs::Inputs;
use crate::investigate::{Investigator, varies};
use crate::pair::{Pair, Trial};
use crate::request::{Function, Module, OLD, Plan, Request};
use crate::seeds::{self, Hints};
use crate::spots::{Key, Spot, mark_reached};

/// Beside the cases that it starts from; and while some changed line is unreached.
const EFFORTS: [Effort; 2] = [Effort { most: 20_000, patience: 2500 }, Effort { most: 60_000, patience: 10_000 }];
/// For a function whose changed lines are all another's, who has reached them; and once it has reached one too.
const MERE_CALLER: [Effort; 2] = [Effort { most: 1000, patience: 400 }, Effort { most: 6000, patience: 1500 }];
const MOST_PATTERNS: usize = 12;
const CALLERS_SHARE: u32 = 6;
/// The shares of the budget by which each version's learning, and the search, must end.
const LEARNING: f64 = 0.12;
const SEARCHING: f64 = 0.7;
/// A function that draws random numbers gets so many seeds on each of so many inputs.
const SEEDS: (u64, usize) = (40, 8);

#[derive(Default)]
pub struct Examined {
    pub report: SuiteReport,
    pub is_public: bool,
    pub is_untouched: bool,
    /// The file that defines it, for where two have one name.
    pub file: String,
    pub spots: Vec<Spot>,
    /// Why it is not shown to be the same, beside any unreached lines; and why no call was compared, if none was.
    pub open: Vec<String>,
    pub complaint: Option<String>,
    /// For each finding: what it has in common with the same difference in another function.
    pub causes: Vec<(Symptom, BTreeSet<Key>)>,
}

pub struct Task<'a> {
    pub request: &'a Request<'a>,
    pub plan: &'a Plan,
    pub module: &'a Module,
    pub function: &'a Function,
    pub given: Given<'a>,
    pub changes: &'a [Change],
    /// Those on the changed lines.
    pub literals: &'a [Value],
    /// What the functions before it have reached.
    pub reached: &'a HashSet<Key>,
    pub watch: Watcher<'a>,
}

pub fn reached<'a>(all: impl IntoIterator<Item = &'a Examined>) -> HashSet<Key> {
    all.into_iter().flat_map(|it| &it.spots).filter(|it| it.is_reached).map(|it| it.key.clone()).collect()
}

impl Task<'_> {
    fn inputs(
        &self,
        pair: &mut Pair,
        spots: &[Spot],
        literals: &[Value],
        budget: Duration,
    ) -> Result<Result<Vec<Inputs<'_>>, String>, Halt> {
        if let Some((suite, callee)) = self.module.suite.as_ref().zip(self.function.callee) {
            let inputs = Inputs::of_suite(suite, callee)?;
            if !inputs.is_empty() {
                return Ok(Ok(inputs));
            }
        }
        let plan = morphcheck_discover::Plan {
            catalog: Catalog::of(self.request.vocabulary)?,
            file: &self.module.file,
            subjects: Some(pair.sessions[OLD].subjects()),
            entrances: Entrances { arrays: None, lists: None },
            annotation: "",
            is_in_module: !self.plan.is_named,
            is_untyped: false,
            traits: &[],
            narrowing: Default::default(),
            examples: &[],
            required: &[],
            rounds: 1,
            seed: self.seed(),
            limits: self.module.limits,
            budget: budget.mul_f64(LEARNING),
            clock: SYSTEM_CLOCK,
            announce: &|_| {},
        };
        let asks_for_a_class = |it: &Spot| ["type(", "__class__", "cls"].iter().any(|own| it.line.text.contains(own));
        let hints = Hints { asks_for_a_class: spots.iter().any(asks_for_a_class), literals };
        Ok(seeds::calls(pair, &plan, self.given, hints)?
            .map(|(lead, calls)| vec![Inputs::of_calls(calls, lead, pair.versions)]))
    }

    /// With texts that match those which are regular expressions.
    fn literals(&self, pair: &mut Pair) -> Result<Vec<Value>, Halt> {
        let texts = Value::list(self.literals.iter().filter(|it| it.as_text().is_some()).take(MOST_PATTERNS).cloned());
        let asked = pair.versions[OLD].describer.map(|it| it.ask(&mut pair.sessions[OLD], "matches", [texts]));
        let matches = asked.transpose()?.and_then(Result::ok).unwrap_or_default();
        Ok(morphcheck::space::distinct(matches.parts().chain(self.literals).cloned()))
    }

    fn seed(&self) -> u64 {
        self.module.options.seed.unwrap_or(0)
    }

    fn announce(&self, stage: &'static str) {
        (self.watch)(Progress::Discovering { function: &self.function.name, stage });
    }

    fn corpus(&self, pair: &Pair, part: usize) -> Option<Corpus> {
        let folder = self
            .module
            .options
            .corpus
            .clone()
            .or_else(|| Some(morphcheck_subject::cache_folder()?.join("morphcheck/corpus")))?;
        let name =
            format!("{} {} {} {part}", self.module.file.folder.display(), self.module.file.name, self.function.name);
        let files = self
            .changes
            .iter()
            .map(|it| it.item.0.path.clone())
            .chain(pair.versions.iter().filter_map(|it| Some(it.origin.clone()?.0)));
        let code = Vec::from_iter(BTreeSet::from_iter(files).iter().flat_map(std::fs::read).map(digest));
        let Request { examples, set, cases, .. } = self.request;
        let key = format!(
            "{:?}",
            (
                BTreeSet::from_iter(code),
                &self.module.file.text,
                examples,
                set,
                cases,
                self.seed(),
                self.given.recorded.len()
            )
        );
        Some(Corpus::open(&folder, &name, Some(key)))
    }

    /// Whether its answers vary with the seed. If they do, some of its inputs get more seeds.
    fn try_seeds(&self, pair: &mut Pair, hunt: &Hunt) -> Result<Option<bool>, Halt> {
        let mut is_random = None;
        for trial in hunt
            .history
            .iter()
            .step_by(hunt.history.len().div_ceil(SEEDS.1).max(1))
            .filter(|it| it.calls[OLD].driver.is_none())
        {
            let first = pair.observe(&[trial], true)?.remove(0).map(|it| it.outcome);
            if first.iter().all(|it| it.result().is_some()) && varies(pair, trial, &[], &first, 1)?.contains(&true) {
                let seeded = Vec::from_iter((1..=SEEDS.0).map(|it| Trial { seed: trial.seed + it, ..trial.clone() }));
                for (trial, seen) in seeded.iter().zip(pair.observe(&Vec::from_iter(&seeded), false)?) {
                    let differs = pair
                        .judge(trial, seen.each_ref().map(|it| &it.outcome))?
                        .is_some_and(|it| !it.differences.is_empty());
                    is_random = Some(is_random == Some(true) || differs);
                }
            }
        }
        Ok(is_random)
    }

    /// Leaves `examined` fit to report at every step, since any may be interrupted.
    pub fn examine<'s>(
        &self,
        pair: &mut Pair<'_, 's>,
        maker: &mut Session<'s>,
        examined: &mut Examined,
    ) -> Result<(), Halt> {
        let is_settled =
            |spots: &[Spot]| spots.iter().all(|it| it.is_reached || !it.is_required || self.reached.contains(&it.key));
        let is_mere_caller = self.function.is_untouched && is_settled(&examined.spots);
        // A change at the heart of a package has scores of them.
        let budget =
            self.request.budget / if is_mere_caller && self.request.cases.is_none() { CALLERS_SHARE } else { 1 };
        let end = Deadline::after(SYSTEM_CLOCK, Some(budget.mul_f64(SEARCHING)));
        self.announce("learning valid calls");
        pair.refresh()?;
        let literals = self.literals(pair)?;
        let all = match self.inputs(pair, &examined.spots, &literals, budget)? {
            Ok(all) => all,
            Err(complaint) => {
                examined.complaint = Some(complaint);
                return Ok(());
            }
        };
        let mut watched = Watched::default();
        for (at, spot) in examined.spots.iter().enumerate() {
            spot.probes.iter().for_each(|probe| watched[spot.key.0].entry(*probe).or_default().push(at));
        }
        let (mut answered, mut complaint) = (0, None);
        for (part, inputs) in all.iter().enumerate() {
            self.announce("searching for a difference");
            let (corpus, stream) = (self.corpus(pair, part), Stream::new(self.seed()).named("compare"));
            let starts =
                [inputs.starts.clone(), corpus.iter().flat_map(|it| it.cases(&inputs.cases)).collect()].concat();
            let beside = |effort: Effort| Effort { most: effort.most + starts.len() as u64, ..effort };
            let stages = if is_mere_caller { MERE_CALLER } else { EFFORTS };
            let efforts = self.request.cases.map_or(stages.to_vec(), |count| vec![Effort::exactly(count)]);
            let efforts = Vec::from_iter(efforts.into_iter().map(beside));
            let (mut search, mut hunt) = (Search::new(&inputs.cases, stream, efforts[0], starts), Hunt::default());
            search.add_constants(&literals);
            let deadline = Deadline::after(end.clock, Some(end.left().max(budget / 5) / (all.len() - part) as u32));
            pair.refresh()?;
            pair.limit_calls_to(budget / 5);
            for effort in efforts {
                search.effort = effort;
                hunt.run(pair, maker, inputs, &mut search, &watched, deadline)?;
                mark_reached(&mut examined.spots, &hunt);
                let goes_on = match is_mere_caller {
                    true => hunt.sightings.is_empty() && examined.spots.iter().any(|it| it.is_reached),
                    // One difference must not hide another, in the lines that are left.
                    false => !is_settled(&examined.spots),
                };
                if !goes_on || hunt.answered == 0 {
                    break;
                }
            }
            examined.report.cases += hunt.compared;
            examined.report.notes.extend(corpus.and_then(|it| it.keep(&inputs.cases, &search.corpus())));
            (answered, complaint) = (answered + hunt.answered, complaint.or(hunt.complaint.clone()));
            self.announce("shrinking");
            pair.limit_calls_to(budget / 10);
            let deadline = Deadline::after(end.clock, Some(end.left() + budget.mul_f64(1.0 - SEARCHING)));
            let investigated =
                Investigator { pair, maker, inputs, search: &search, watched: &watched, deadline, stream }
                    .investigate(&hunt)?;
            for found in &investigated.found {
                examined.report.findings.push(finding(
                    pair,
                    found,
                    hunt.compared,
                    self.request.vocabulary,
                    &self.module.file.folder,
                )?);
                examined.causes.push((
                    found.kind.symptom.clone(),
                    found.kind.ran.iter().map(|&at| examined.spots[at].key.clone()).collect(),
                ));
            }
            let seeded = if investigated.is_random {
                Some(true)
            } else if hunt.sightings.is_empty() {
                self.try_seeds(pair, &hunt)?
            } else {
                None
            };
            self.conclude(examined, inputs, &hunt, seeded, investigated.has_fluke);
        }
        examined.complaint = (answered == 0 && examined.report.findings.is_empty())
            .then(|| complaint.unwrap_or("no call fits both signatures".into()));
        Ok(())
    }

    /// `seeded` is whether the versions differ under one seed, if they draw random numbers.
    fn conclude(
        &self,
        Examined { report, open, .. }: &mut Examined,
        inputs: &Inputs,
        hunt: &Hunt,
        seeded: Option<bool>,
        has_fluke: bool,
    ) {
        let compared = report.compared.get_or_insert_default();
        compared.rounding = compared.rounding.into_iter().chain(hunt.rounding).reduce(f64::max);
        compared.random |= seeded.is_some();
        let notes = &mut report.notes;
        match seeded {
            Some(true) => open.push(
                "its answers are random or go by the clock, and one seed doesn't make the two versions' the same"
                    .into(),
            ),
            Some(false) => notes.push("its answers are random, so both versions got the same seeds".into()),
            None => open.extend(has_fluke.then(|| {
                "a difference showed once and not again; its answers may be random, or depend on the time".into()
            })),
        }
        open.extend(hunt.open.clone());
        let never = inputs.never_given();
        notes.extend((!never.is_empty() && hunt.answered > 0).then(|| format!("no call gave {}", listed(never, "or"))));
        notes.extend(
            hunt.rewording
                .iter()
                .map(|[old, new]| format!("an error has other words: it {old:.100}, and now {new:.100}")),
        );
        notes.extend(
            hunt.is_cut_short.then(|| "the budget cut the search short; a larger --budget allows it all".into()),
        );
    }
}
