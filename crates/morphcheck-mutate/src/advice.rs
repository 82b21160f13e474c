//! Catalog relations that hold on the original and would kill a survivor.

use std::collections::{BTreeMap, VecDeque};

use morphcheck_formula::{Content, Entry, Halt, Problem, Setting};
use morphcheck_mutant::matrix::{Cell, Matrix};

use crate::build::MutantBuild;
use crate::recording::{Recorder, Recording};
use crate::row::{self, Depth};
use crate::runner::MutantRunner;
use morphcheck_run::store::identity::digest;
use morphcheck_suite::catalog::{Catalog, Stated};
use morphcheck_suite::{Purpose, Suite};

/// Most of the catalog fails within the first cases, and most mutants die within the next.
const SCREENED_CASES: u64 = 24;
const TRIED_CASES: u64 = 200;

/// How the suite binds the catalog's names, and how it might.
fn bindings(catalog: &Catalog, suite: &Suite, root: &Setting) -> Vec<Stated> {
    let bound = |item: &Setting| -> Stated {
        catalog.bindable().filter_map(|(name, _)| Some((name.into(), item.get(name)?.clone()))).collect()
    };
    let mut all = vec![Stated::new()];
    all.extend(root.get("use").and_then(|it| it.list().ok()).unwrap_or_default().iter().map(bound));
    let subjects = Vec::from_iter(suite.callees.iter().filter(|it| !it.is_helper).map(|it| it.name.as_str()));
    if subjects.len() > 1 && !subjects.contains(&"f") {
        all.extend(subjects.iter().map(|name| Stated::from([("f".into(), serde_json::json!(name).into())])));
    }
    all.sort_by_cached_key(|keys| item("", keys.clone()).to_string());
    all.dedup_by_key(|keys| item("", keys.clone()).to_string());
    all
}

fn item(name: &str, keys: Stated) -> Setting {
    let name = Setting::from(serde_json::json!(name));
    if keys.is_empty() {
        return name;
    }
    let entries =
        [("name".into(), name)].into_iter().chain(keys).map(|(key, value)| Entry { key, key_span: 0..0, value });
    Setting { span: 0..0, content: Content::Table(entries.collect()) }
}

/// Items for `use`: each catalog relation with each binding and each likely value of what it lacks. Those of one inner
/// list differ only in a parameter with a default, and the strongest comes first.
fn items(suite: &Suite) -> Result<Vec<Vec<Setting>>, Problem> {
    let (catalog, root) = (Catalog::of(suite.vocabulary)?, Setting::parse(&suite.file.text)?);
    let (bindings, mut all) = (bindings(catalog, suite, &root), Vec::new());
    for name in catalog.relation.keys() {
        let instance = catalog.expand(name, &Stated::new())?.remove(0);
        let mut stronger = Vec::new();
        for (key, parameter) in &catalog.parameter {
            let is_used = instance.mentions(key) || instance.entry.with.contains_key(key);
            if is_used && parameter.default.is_some() && root.get(key).is_none() {
                stronger.extend(parameter.tried.iter().map(|value| Some((key.clone(), value.clone().into()))));
            }
        }
        for binding in &bindings {
            for stated in catalog.settings(&instance, &Default::default()) {
                let with = |more| item(name, binding.clone().into_iter().chain(stated.clone()).chain(more).collect());
                all.push(stronger.iter().cloned().chain([None]).map(with).collect());
            }
        }
    }
    Ok(all)
}

/// The suite's subjects and inputs, with the catalog for relations.
pub struct Advisor<'a> {
    build: &'a MutantBuild<'a>,
    suite: Suite,
    holding: Vec<usize>,
    recording: Recording,
}

/// Returns those of `relations` that held on some case and failed on none.
fn record(
    build: &MutantBuild,
    suite: &Suite,
    relations: Vec<usize>,
    cases: u64,
    patience: std::time::Duration,
) -> Result<(Vec<usize>, Recording), Halt> {
    let mut session = build.session(true)?;
    session.limits.timeout = session.limits.timeout.min(patience);
    let mut recorder = Recorder::begin(suite, relations, &mut session)?;
    recorder.add_own(0..cases)?;
    let Recorder { mut relations, recording, .. } = recorder;
    relations.retain(|&it| recording.outcomes[it].checked > 0);
    Ok((relations, recording))
}

impl<'a> Advisor<'a> {
    /// None if the catalog has nothing to say of this suite.
    pub fn new(build: &'a MutantBuild, baseline: &Recording) -> Result<Option<Self>, Halt> {
        let items = items(build.suite)?;
        let Ok(suite) = build.suite.reloaded(Purpose::Trying(&items.concat())) else { return Ok(None) };
        let patience = baseline.slowest * 100 + std::time::Duration::from_secs(2);
        let positions = BTreeMap::from_iter(suite.relations.iter().enumerate().map(|(at, it)| (it.name.as_str(), at)));
        let fitting =
            |items: &Vec<Setting>| items.iter().filter_map(|it| positions.get(&*it.to_string()).copied()).collect();
        let (mut waiting, mut screened): (Vec<VecDeque<usize>>, _) = (items.iter().map(fitting).collect(), Vec::new());
        // A weaker relation also takes longer, so it is tried only where a stronger one fails.
        while waiting.iter().any(|it| !it.is_empty()) {
            let next = waiting.iter().filter_map(|it| it.front().copied()).collect();
            screened.extend(record(build, &suite, next, SCREENED_CASES, patience)?.0);
            waiting.retain_mut(|it| it.pop_front().is_some_and(|tried| !screened.contains(&tried)));
        }
        screened.sort_unstable();
        let (holding, recording) = record(build, &suite, screened, TRIED_CASES, patience)?;
        Ok((!holding.is_empty()).then_some(Self { build, suite, holding, recording }))
    }

    pub fn digest(&self) -> String {
        digest(Vec::from_iter(self.suite.relations.iter().map(|it| it.name.as_str())).join("\n"))
    }

    /// The relations that the mutant violates.
    pub fn killers(&self, runner: &mut MutantRunner, mutant: usize) -> Result<Vec<usize>, Halt> {
        let Self { suite, recording, holding, .. } = self;
        let affected = recording.affected(self.build.probe(mutant));
        if !affected.contains(&true) {
            return Ok(Vec::new());
        }
        let row = runner
            .with_mutant(mutant, |mutated| row::run(suite, recording, holding, &affected, mutated, Depth::Relation))?;
        Ok(row
            .map_or(Vec::new(), |row| holding.iter().copied().filter(|&it| row.cells[it] == Cell::Violated).collect()))
    }

    /// Those of `relations` that hold on all the cases that they would get, each with its name.
    pub fn confirm(&self, relations: Vec<usize>) -> Result<Vec<(usize, String)>, Halt> {
        let (holding, _) = record(self.build, &self.suite, relations, u64::MAX, self.suite.limits.timeout)?;
        Ok(holding.into_iter().map(|it| (it, self.suite.relations[it].name.clone())).collect())
    }
}

/// By mutant, one of the fewest relations that kill all that can be. `holds` keeps those that may be advised.
pub fn choose(
    killers: &[(usize, Vec<usize>)],
    mut holds: impl FnMut(Vec<usize>) -> Result<Vec<usize>, Halt>,
) -> Result<BTreeMap<usize, usize>, Halt> {
    let count = killers.iter().flat_map(|it| &it.1).max().map_or(0, |last| last + 1);
    let kills =
        |relation| killers.iter().filter(|(_, own)| own.contains(&relation)).map(|&(mutant, _)| mutant).collect();
    let (mut matrix, mut confirmed) = (Matrix((0..count).map(kills).collect()), Vec::new());
    loop {
        let chosen: Vec<_> = matrix.smallest_set().0.into_iter().map(|(relation, _)| relation).collect();
        let doubtful: Vec<_> = chosen.iter().copied().filter(|it| !confirmed.contains(it)).collect();
        if doubtful.is_empty() {
            let killed = |&relation: &usize| matrix.0[relation].iter().map(move |&mutant| (mutant, relation));
            return Ok(chosen.iter().rev().flat_map(killed).collect());
        }
        confirmed.extend(holds(doubtful.clone())?);
        doubtful.into_iter().filter(|it| !confirmed.contains(it)).for_each(|failed| matrix.0[failed].clear());
    }
}
