//! One function that both versions have, from its first call to its findings.

use std::collections::{BTreeSet, HashSet};

use morphcheck::random::Stream;
use morphcheck::words::listed;
use morphcheck_discover::{Entrances, Given};
use morphcheck_formula::Halt;
use morphcheck_report::SuiteReport;
use morphcheck_run::guided::{Corpus, Search, corpus_key};
use morphcheck_run::{Progress, SYSTEM_CLOCK, Watcher};
use morphcheck_subject::Session;
use morphcheck_suite::catalog::Catalog;
use morphcheck_value::Value;

use crate::allowance::Allowance;
use crate::chance::{Randomness, randomness};
use crate::changes::{Change, Clues};
use crate::difference::Symptom;
use crate::finding::finding;
use crate::hunt::{Aim, Hunt};
use crate::inputs::Inputs;
use crate::investigate::{Found, Investigator};
use crate::pair::Pair;
use crate::request::{Function, Module, OLD, Plan, Request};
use crate::seeds::{self, Hints};
use crate::spots::{Key, Spot, mark_reached, watched};

const MOST_PATTERNS: usize = 12;
/// The user's own calls come within so many. Further starts are combinations, of which there may be thousands.
const FIRST_INPUTS: u64 = 500;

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
    /// A digest of the file of recorded calls, which may be large.
    pub recording: &'a str,
    pub changes: &'a [Change],
    pub clues: &'a Clues,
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
        allowance: &Allowance,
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
            budget: allowance.learning(),
            clock: SYSTEM_CLOCK,
            announce: &|_| {},
        };
        let asks_for_a_class = |it: &Spot| ["type(", "__class__", "cls"].iter().any(|own| it.line.text.contains(own));
        let hints = Hints { asks_for_a_class: spots.iter().any(asks_for_a_class), literals, keys: &self.clues.keys };
        Ok(seeds::calls(pair, &plan, self.given, hints)?
            .map(|(lead, calls)| vec![Inputs::of_calls(calls, lead, pair.versions)]))
    }

    /// The keys, the literals, and texts that match those which are regular expressions.
    fn literals(&self, pair: &mut Pair) -> Result<Vec<Value>, Halt> {
        let Clues { keys, literals } = self.clues;
        let texts = Value::list(literals.iter().filter(|it| it.as_text().is_some()).take(MOST_PATTERNS).cloned());
        let asked = pair.versions[OLD].describer.map(|it| it.ask(&mut pair.sessions[OLD], "matches", [texts]));
        let matches = asked.transpose()?.and_then(Result::ok).unwrap_or_default();
        Ok(morphcheck::space::distinct(keys.iter().chain(matches.parts()).chain(literals).cloned()))
    }

    fn seed(&self) -> u64 {
        self.module.options.seed.unwrap_or(0)
    }

    fn announce(&self, stage: &'static str) {
        (self.watch)(Progress::Discovering { function: &self.function.name, stage });
    }

    fn corpus(&self, pair: &Pair, part: usize) -> Option<Corpus> {
        let (Module { file, options, .. }, Request { examples, set, cases, .. }) = (self.module, self.request);
        let folder =
            options.corpus.clone().or_else(|| Some(morphcheck_subject::cache_folder()?.join("morphcheck/corpus")))?;
        let name = format!("{} {} {} {part}", file.folder.display(), file.name, self.function.name);
        let changed = self.changes.iter().map(|it| it.item.0.path.clone());
        let defining = pair.versions.iter().filter_map(|it| Some(it.origin.clone()?.0));
        let files = BTreeSet::from_iter(changed.chain(defining));
        let settings = format!("{:?}", (&file.text, examples, set, cases, self.seed(), self.recording));
        Some(Corpus::open(&folder, &name, Some(corpus_key(files, &settings))))
    }

    fn is_settled(&self, spots: &[Spot]) -> bool {
        spots.iter().all(|it| it.is_reached || !it.is_required || self.reached.contains(&it.key))
    }

    /// Whether a search gets its next stage.
    fn goes_on(&self, allowance: &Allowance, hunt: &Hunt, spots: &[Spot]) -> bool {
        match allowance.is_mere_caller {
            _ if hunt.answered == 0 => false,
            true => hunt.sightings.is_empty() && spots.iter().any(|it| it.is_reached),
            // One difference must not hide another, in the lines that are left.
            false => !self.is_settled(spots),
        }
    }

    fn add_finding(&self, pair: &mut Pair, found: &Found, hunt: &Hunt, examined: &mut Examined) -> Result<(), Halt> {
        let finding = finding(pair, found, hunt.compared, self.request.vocabulary, &self.module.file.folder)?;
        let ran = found.kind.ran.iter().map(|&at| examined.spots[at].key.clone()).collect();
        examined.report.findings.push(finding);
        examined.causes.push((found.kind.symptom.clone(), ran));
        Ok(())
    }

    /// Leaves `examined` fit to report at every step, since any may be interrupted.
    pub fn examine<'s>(
        &self,
        pair: &mut Pair<'_, 's>,
        maker: &mut Session<'s>,
        examined: &mut Examined,
    ) -> Result<(), Halt> {
        let allowance = Allowance::new(self.request, self.function.is_untouched && self.is_settled(&examined.spots));
        self.announce("learning valid calls");
        pair.refresh()?;
        let literals = self.literals(pair)?;
        let all = match self.inputs(pair, &examined.spots, &literals, &allowance)? {
            Ok(all) => all,
            Err(complaint) => {
                examined.complaint = Some(complaint);
                return Ok(());
            }
        };
        let (watched, stream) = (&watched(&examined.spots), Stream::new(self.seed()).named("compare"));
        let (mut answered, mut complaint) = (0, None);
        for (part, inputs) in all.iter().enumerate() {
            self.announce("searching for a difference");
            let corpus = self.corpus(pair, part);
            let kept = corpus.iter().flat_map(|it| it.cases(&inputs.cases));
            let starts = Vec::from_iter(inputs.starts.iter().cloned().chain(kept));
            let (efforts, deadline) = (allowance.efforts(starts.len()), allowance.searching(all.len() - part));
            let (mut search, mut hunt) = (Search::new(&inputs.cases, stream, efforts[0], starts), Hunt::default());
            search.add_constants(&literals);
            pair.refresh()?;
            pair.limit_calls_to(allowance.budget / 5);
            for effort in efforts {
                search.effort = effort;
                hunt.run(pair, maker, inputs, &mut search, Aim { watched, clues: self.clues }, deadline)?;
                mark_reached(&mut examined.spots, &hunt);
                if !self.goes_on(&allowance, &hunt, &examined.spots) {
                    break;
                }
            }
            if hunt.has_untried_starts && hunt.compared < FIRST_INPUTS && !allowance.is_mere_caller {
                examined.open.push("the budget ended before its first calls had all been made".into());
            }
            examined.report.cases += hunt.compared;
            examined.report.notes.extend(corpus.and_then(|it| it.keep(&inputs.cases, &search.corpus())));
            (answered, complaint) = (answered + hunt.answered, complaint.or(hunt.complaint.clone()));

            self.announce("shrinking");
            pair.limit_calls_to(allowance.budget / 10);
            let (search, deadline) = (&search, allowance.investigating());
            let investigated =
                Investigator { pair, maker, inputs, search, watched, deadline, stream }.investigate(&hunt)?;
            investigated.found.iter().try_for_each(|it| self.add_finding(pair, it, &hunt, examined))?;
            let randomness = match investigated.is_random {
                true => Randomness::Unruly,
                false if hunt.sightings.is_empty() => randomness(pair, &hunt.history)?,
                false => Randomness::None,
            };
            examined.note_doubts(inputs, &hunt, randomness, investigated.has_fluke);
        }
        examined.complaint = (answered == 0 && examined.report.findings.is_empty())
            .then(|| complaint.unwrap_or("no call fits both signatures".into()));
        Ok(())
    }
}

impl Examined {
    fn note_doubts(&mut self, inputs: &Inputs, hunt: &Hunt, randomness: Randomness, has_fluke: bool) {
        let Self { report: SuiteReport { compared, notes, findings, .. }, open, .. } = self;
        let compared = compared.get_or_insert_default();
        // Answers that vary can also come close by chance.
        let rounding = hunt.rounding.filter(|_| randomness != Randomness::Unruly);
        compared.rounding = compared.rounding.into_iter().chain(rounding).reduce(f64::max);
        compared.random |= randomness != Randomness::None;
        match randomness {
            Randomness::Unruly => open.push(
                "its answers are random, go by the clock or hold unset memory, and one seed doesn't make the two versions' the same".into(),
            ),
            Randomness::Seeded => notes.push("its answers are random, so both versions got the same seeds".into()),
            Randomness::None if has_fluke => {
                open.push("a difference showed once and not again; its answers may be random, or depend on the time".into())
            }
            Randomness::None => {}
        }
        match hunt.reads_the_date {
            true if findings.is_empty() => {
                open.push("it reads the date or the time, and only the present was tried".into())
            }
            true => notes.push("it reads the date or the time, so a reproduction may not hold later".into()),
            false => {}
        }
        open.extend(hunt.open.clone());
        let never = inputs.never_given();
        notes.extend((!never.is_empty() && hunt.answered > 0).then(|| format!("no call gave {}", listed(never, "or"))));
        if let Some([old, new]) = &hunt.rewording {
            notes.push(format!("an error has other words: it {old:.100}, and now {new:.100}"));
        }
        if hunt.is_cut_short {
            notes.push("the budget cut the search short; a larger --budget allows it all".into());
        }
    }
}
