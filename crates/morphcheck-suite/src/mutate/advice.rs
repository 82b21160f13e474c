//! Catalog relations that hold on the original and would kill a survivor.

use std::collections::{BTreeMap, BTreeSet};

use morphcheck_formula::call::Halt;
use morphcheck_formula::setting::Setting;
use morphcheck_mutate::matrix::{Cell, Matrix};

use super::lab::Lab;
use super::recording::{Recording, Take};
use super::station::Station;
use super::trial::{self, Depth};
use crate::catalog::{CATALOG, GAINS, Stated, TRIED_BORDERS};
use crate::suite::{Purpose, Suite};
use crate::uses::{INPUTS, SUBJECTS};

/// Most of the catalog fails within the first cases, and most mutants die within the next.
const SCREENED_CASES: u64 = 24;
const TRIED_CASES: u64 = 200;
const RADII: [Option<&str>; 3] = [Some("1"), Some("2"), None];

/// Items for `use`: each catalog relation, bound as the suite binds others, with each likely radius, border and gain.
/// Those that differ only in their radius stand together, the smallest first.
pub fn items(root: &Setting, subjects: &[&str]) -> Vec<String> {
    let bound = |item: &Setting| -> String {
        let keys = SUBJECTS.iter().chain(&INPUTS).filter_map(|key| Some((key, item.get(key)?.as_text()?)));
        keys.map(|(key, text)| format!(", {key} = {}", serde_json::json!(text))).collect()
    };
    let mut bindings: BTreeSet<_> =
        root.get("use").and_then(|it| it.list().ok()).unwrap_or_default().iter().map(bound).collect();
    bindings.insert(String::new());
    bindings.extend(
        subjects
            .iter()
            .filter(|_| subjects.len() > 1 && !subjects.contains(&"f"))
            .map(|name| format!(", f = \"{name}\"")),
    );
    let mut items = Vec::new();
    for name in CATALOG.relations.iter().map(|entry| entry.key.as_str()) {
        let instance = |radius: Option<&str>| {
            CATALOG
                .expand(name, &Stated { radius: radius.map(String::from), ..Stated::default() })
                .ok()?
                .pop()
                .map(|it| (it.lacks, it.holds, it.when))
        };
        let radii =
            if instance(RADII[0]) == instance(None) || root.get("radius").is_some() { &RADII[2..] } else { &RADII };
        let stated: Vec<_> = match instance(None).and_then(|it| it.0) {
            Some("border") => TRIED_BORDERS.iter().map(|border| format!(", border = \"{border}\"")).collect(),
            Some(_) => GAINS.iter().map(|gain| format!(", gain = {gain}")).collect(),
            None => vec![String::new()],
        };
        for keys in bindings.iter().flat_map(|binding| stated.iter().map(move |stated| format!("{binding}{stated}"))) {
            items.extend(radii.iter().map(|radius| match radius {
                Some(radius) => format!("{{ name = \"{name}\"{keys}, radius = {radius} }}"),
                None if keys.is_empty() => format!("\"{name}\""),
                None => format!("{{ name = \"{name}\"{keys} }}"),
            }));
        }
    }
    items
}

/// The suite's subjects and inputs, with the catalog for relations.
pub struct Advisor<'a> {
    lab: &'a Lab<'a>,
    suite: Suite,
    holding: Vec<usize>,
    recording: Recording,
}

fn without_radius(item: &str) -> String {
    let kept = item.split(", radius = ").next().unwrap_or(item);
    kept.trim_start_matches("{ name = ").trim_end_matches(" }").into()
}

/// Returns those of `relations` that held on some case and failed on none.
fn record(
    lab: &Lab,
    suite: &Suite,
    relations: Vec<usize>,
    cases: u64,
    patience: std::time::Duration,
) -> Result<(Vec<usize>, Recording), Halt> {
    let mut session = lab.session(true)?;
    session.limits.timeout = session.limits.timeout.min(patience);
    let mut take = Take::begin(suite, relations, &mut session)?;
    take.add_own(0..cases)?;
    let Take { mut relations, recording, .. } = take;
    relations.retain(|&it| recording.outcomes[it].checked > 0);
    Ok((relations, recording))
}

impl<'a> Advisor<'a> {
    /// None if the catalog has nothing to say of this suite.
    pub fn new(lab: &'a Lab, baseline: &Recording) -> Result<Option<Self>, Halt> {
        let Ok(suite) = lab.suite.reloaded(Purpose::Advice) else { return Ok(None) };
        let patience = baseline.slowest * 100 + std::time::Duration::from_secs(2);
        let name = |at: usize| &suite.relations[at].name;
        let (mut waiting, mut screened): (Vec<_>, Vec<usize>) = ((0..suite.relations.len()).collect(), Vec::new());
        // A wider radius is dearer and weaker, so it is tried only where a narrower one fails.
        while !waiting.is_empty() {
            let (mut seen, held) =
                (BTreeSet::new(), BTreeSet::from_iter(screened.iter().map(|&at| without_radius(name(at)))));
            waiting.retain(|&at| !held.contains(&without_radius(name(at))));
            let next = waiting.extract_if(.., |at| seen.insert(without_radius(name(*at)))).collect();
            screened.extend(record(lab, &suite, next, SCREENED_CASES, patience)?.0);
        }
        screened.sort_unstable();
        let (holding, recording) = record(lab, &suite, screened, TRIED_CASES, patience)?;
        Ok((!holding.is_empty()).then_some(Self { lab, suite, holding, recording }))
    }

    /// The relations that the mutant violates.
    pub fn killers(&self, station: &mut Station, mutant: usize) -> Result<Vec<usize>, Halt> {
        let Self { suite, recording, holding, .. } = self;
        let affected = recording.affected(self.lab.probe(mutant));
        if !affected.contains(&true) {
            return Ok(Vec::new());
        }
        let row = station.with_mutant(mutant, |mutated| {
            trial::run(suite, recording, holding, &affected, mutated, Depth::Relation)
        })?;
        Ok(row
            .map_or(Vec::new(), |row| holding.iter().copied().filter(|&it| row.cells[it] == Cell::Violated).collect()))
    }

    /// Those of `relations` that hold on all the cases that they would get, each with its name.
    pub fn confirm(&self, relations: Vec<usize>) -> Result<Vec<(usize, String)>, Halt> {
        let (holding, _) = record(self.lab, &self.suite, relations, u64::MAX, self.suite.limits.timeout)?;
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
            return Ok(chosen
                .iter()
                .rev()
                .flat_map(|&it| matrix.0[it].iter().map(move |&mutant| (mutant, it)))
                .collect());
        }
        confirmed.extend(holds(doubtful.clone())?);
        doubtful.into_iter().filter(|it| !confirmed.contains(it)).for_each(|failed| matrix.0[failed].clear());
    }
}
