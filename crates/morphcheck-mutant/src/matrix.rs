//! The kill matrix, mutants by relations, and what follows from it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most partial sets that the search for the smallest one tries.
const MOST_TRIES: usize = 200_000;

/// What one relation made of one mutant. A later variant outranks an earlier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    #[default]
    Quiet,
    /// Only crashes, exceptions or timeouts.
    Crashed,
    Violated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MutantStatus {
    Killed,
    Crashed,
    Survived,
    Indistinct,
    Untriaged,
    Equivalent,
    Invalid,
}

impl MutantStatus {
    pub const ALL: [Self; 7] = [
        Self::Killed,
        Self::Crashed,
        Self::Survived,
        Self::Indistinct,
        Self::Untriaged,
        Self::Equivalent,
        Self::Invalid,
    ];

    /// Before any triage.
    pub fn of(row: &[Cell]) -> Self {
        match row.iter().max() {
            Some(Cell::Violated) => Self::Killed,
            Some(Cell::Crashed) => Self::Crashed,
            _ => Self::Untriaged,
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Crashed)
    }

    /// Whether the score's denominator counts it.
    pub fn is_scored(self) -> bool {
        !matches!(self, Self::Equivalent | Self::Invalid)
    }

    /// Whether the papers' denominator counts it.
    pub fn may_differ(self) -> bool {
        self.is_scored() && self != Self::Indistinct
    }
}

/// For each relation, the mutants that it detects.
pub struct Matrix(pub Vec<BTreeSet<usize>>);

impl Matrix {
    pub fn detected_by(&self, relations: &[usize]) -> BTreeSet<usize> {
        relations.iter().flat_map(|&relation| &self.0[relation]).copied().collect()
    }

    /// What `catching` detects and `missing` doesn't.
    pub fn missed(&self, catching: &[usize], missing: &[usize]) -> Vec<usize> {
        self.detected_by(catching).difference(&self.detected_by(missing)).copied().collect()
    }

    /// The other relations that detect something, and nothing that this one doesn't.
    pub fn subsumed_by(&self, relation: usize) -> Vec<usize> {
        let is_subsumed = |&other: &usize| {
            other != relation && !self.0[other].is_empty() && self.0[other].is_subset(&self.0[relation])
        };
        (0..self.0.len()).filter(is_subsumed).collect()
    }

    /// Those of `relations` that add something, each time the one that adds most, with how many it adds.
    fn strongest_first(&self, relations: &[usize]) -> Vec<(usize, usize)> {
        let (mut order, mut left) = (Vec::new(), self.detected_by(relations));
        while let Some((relation, gain @ 1..)) =
            relations.iter().rev().map(|&it| (it, self.0[it].intersection(&left).count())).max_by_key(|&(_, gain)| gain)
        {
            left.retain(|mutant| !self.0[relation].contains(mutant));
            order.push((relation, gain));
        }
        order
    }

    /// The fewest relations that detect what all do, strongest first, and whether no smaller set is possible.
    pub fn smallest_set(&self) -> (Vec<(usize, usize)>, bool) {
        let all: Vec<_> = (0..self.0.len()).collect();
        let catchers = |mutant| Vec::from_iter(all.iter().copied().filter(|&it| self.0[it].contains(&mutant)));
        let mut needs = Vec::from_iter(BTreeSet::from_iter(self.detected_by(&all).into_iter().map(catchers)));
        needs.sort_by_key(Vec::len);
        let mut best: Vec<_> = self.strongest_first(&all).into_iter().map(|(relation, _)| relation).collect();
        let (mut waiting, mut tries) = (vec![Vec::new()], 0);
        while let Some(chosen) = waiting.pop_if(|_| tries < MOST_TRIES) {
            tries += 1;
            match needs.iter().find(|need| !need.iter().any(|it| chosen.contains(it))) {
                None if chosen.len() < best.len() => best = chosen,
                Some(need) if chosen.len() + 1 < best.len() => {
                    waiting.extend(need.iter().rev().map(|&it| [&chosen[..], &[it]].concat()))
                }
                _ => {}
            }
        }
        best.sort_unstable();
        (self.strongest_first(&best), waiting.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matrix(columns: &[&[usize]]) -> Matrix {
        Matrix(columns.iter().map(|column| column.iter().copied().collect()).collect())
    }

    #[test]
    fn the_smallest_set_need_not_hold_the_strongest_relation() {
        let matrix = matrix(&[&[0, 1, 3, 4], &[0, 1, 2], &[3, 4, 5], &[]]);
        assert_eq!(matrix.smallest_set(), (vec![(1, 3), (2, 3)], true));
    }

    #[test]
    fn a_relation_that_detects_nothing_is_subsumed_by_none() {
        let matrix = matrix(&[&[0, 1], &[1], &[], &[0, 1], &[2]]);
        assert_eq!(matrix.subsumed_by(0), [1, 3]);
        assert_eq!(matrix.missed(&[0, 4], &[1]), [0, 2]);
    }
}
