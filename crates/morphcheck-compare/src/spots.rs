//! The changed places of a function, the probes that stand for them, and whether a call has passed those.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use morphcheck_formula::Halt;
use morphcheck_mutant::definitions::{Role, Token};
use morphcheck_report::SourceLine;
use morphcheck_subject::{Place, Probe};

use crate::changes::Change;
use crate::hunt::{Hunt, Watched};
use crate::pair::Pair;
use crate::request::{NEW, OLD, Plan};

/// A place in a file of one version, and in C which of the ways through it.
pub type Key = (usize, PathBuf, Place, usize);

const BRANCHING: [&str; 6] = ["if", "for", "while", "?", "&&", "||"];

/// A changed place that can be run.
#[derive(Clone)]
pub struct Spot {
    pub key: Key,
    pub line: SourceLine,
    /// It is the old form of a statement that the new version has too.
    pub is_echo: bool,
    pub is_required: bool,
    pub is_reached: bool,
    pub probes: Vec<u64>,
    /// Its function's place among the changes.
    change: usize,
}

impl Spot {
    /// The same for all places in one function of one version.
    pub fn function(&self) -> usize {
        self.change
    }
}

/// The innermost probes around a place.
fn probes_at(probes: &[&Probe], place: Place) -> Vec<u64> {
    let around = || probes.iter().filter(|it| it.start <= place && place < it.end);
    let innermost = around().map(|it| (it.start, std::cmp::Reverse(it.end))).max();
    around().filter(|it| Some((it.start, std::cmp::Reverse(it.end))) == innermost).map(|it| it.number).collect()
}

/// For a place in C, whose probes know only lines: sets of them, of each of which a call has to pass one. Where the line
/// branches, any of its blocks may hold the place. A line with no code, as a constant may be, goes by its statement.
fn ways_through(probes: &[&Probe], tokens: &[Token], place: Place) -> Vec<Vec<u64>> {
    let on_lines = |tokens: &[&Token]| {
        let lines = BTreeSet::from_iter(tokens.iter().map(|it| it.place.0));
        Vec::from_iter(probes.iter().filter(|it| lines.contains(&it.start.0)))
    };
    let mut near = Vec::from_iter(tokens.iter().filter(|it| it.place.0 == place.0));
    let mut own = on_lines(&near);
    if own.is_empty() {
        let statements = tokens.chunk_by(|_, next| next.role != Role::Start);
        near = statements.filter(|own| own.iter().any(|it| it.place == place)).flatten().collect();
        own = on_lines(&near);
    }
    let mut ways = BTreeMap::<_, Vec<_>>::new();
    let is_split = near.iter().any(|it| it.role == Role::Other && BRANCHING.contains(&it.text.as_str()))
        && own.iter().any(|it| it.branch.is_some());
    for probe in own.into_iter().filter(|it| !is_split || it.branch.is_some()) {
        ways.entry(is_split.then_some((probe.start, probe.branch))).or_default().push(probe.number);
    }
    ways.into_values().collect()
}

/// In C a statement with no probe has no code. In Python it has code that can't be traced.
pub fn spots(plan: &Plan, changes: &[Change], pair: &mut Pair) -> Result<Vec<Spot>, Halt> {
    let (mut spots, mut all) = (Vec::<Spot>::new(), Vec::new());
    for side in [OLD, NEW] {
        all.push(if changes.iter().any(|it| it.side == side) {
            pair.sessions[side].probes(pair.versions[side].callee)?
        } else {
            Vec::new()
        });
    }
    for (change, Change { side, item, places, is_reachable }) in changes.iter().enumerate() {
        let (file, first) = (&item.0, spots.len());
        let (own, lines) = (
            Vec::from_iter(all[*side].iter().filter(|it| it.file == file.path)),
            Vec::from_iter(file.source.text.lines()),
        );
        for &(place, is_echo) in places {
            let is_by_line = file.source.language.is_c_family() && !all[*side].is_empty();
            let ways = if is_by_line { ways_through(&own, &item.tokens, place) } else { vec![probes_at(&own, place)] };
            for (way, probes) in ways.into_iter().enumerate() {
                if spots[first..].iter().any(|it| it.probes == probes && it.line.line == place.0) {
                    continue;
                }
                let text = format!("{:.120}", lines.get(place.0 - 1).unwrap_or(&"").trim());
                let line = SourceLine {
                    file: plan.shown(&file.path),
                    line: place.0,
                    text,
                    old: *side == OLD && plan.is_one_function,
                };
                let key = (*side, file.path.clone(), place, way);
                spots.push(Spot { key, line, is_echo, is_required: *is_reachable, is_reached: false, probes, change });
            }
        }
    }
    Ok(spots)
}

pub fn watched(spots: &[Spot]) -> Watched {
    let mut watched = Watched::default();
    for (at, spot) in spots.iter().enumerate() {
        spot.probes.iter().for_each(|probe| watched[spot.key.0].entry(*probe).or_default().push(at));
    }
    watched
}

pub fn mark_reached(spots: &mut [Spot], hunt: &Hunt) {
    spots
        .iter_mut()
        .for_each(|it| it.is_reached |= it.probes.iter().any(|probe| hunt.passed[it.key.0].contains(probe)));
    let entered = BTreeSet::from_iter(spots.iter().filter(|it| it.is_reached).map(|it| it.change));
    spots.iter_mut().for_each(|it| it.is_required |= entered.contains(&it.change));
}
