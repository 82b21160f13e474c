//! The smallest combinations of options under which cases fail. Each stands for one bug.

use std::collections::BTreeMap;

use crate::covering::Row;
use crate::explain::Split;

/// More exact combinations than this are taken for the pieces of a bug that options don't wholly decide.
const MOST_EXACT: usize = 4;
/// So are two that agree on this many options.
const LEAST_SHARED: usize = 3;
const LEAST_DENSITY: f64 = 0.6;
const MOST_PIECES: usize = 64;
/// The search for the fewest options goes this deep, and then takes them greedily.
const MOST_SEARCHED: usize = 5;

/// How the cases with one row of options came out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcomes {
    pub held: u64,
    pub failed: u64,
}

pub type Table = BTreeMap<Row, Outcomes>;

/// For each option, a bit for each value that it may have. An option has up to 64.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
pub struct Combination(pub Vec<u64>);

const ANY: u64 = u64::MAX;

impl Combination {
    pub fn accepts(&self, row: &[u8]) -> bool {
        self.0.iter().zip(row).all(|(values, value)| values >> value & 1 == 1)
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| other & !own == 0)
    }

    fn shared_clauses(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).filter(|&(own, other)| own == other && *own != ANY).count()
    }

    /// The options that it says something of, each with its values.
    pub fn clauses(&self, radices: &[usize]) -> Vec<(usize, Vec<usize>)> {
        let values = |option: usize| {
            (option, Vec::from_iter((0..radices[option]).filter(|value| self.0[option] >> value & 1 == 1)))
        };
        (0..radices.len()).map(values).filter(|(option, values)| values.len() < radices[*option]).collect()
    }

    /// The failures of `others` are left out of the count.
    pub fn split(&self, table: &Table, others: &[Self]) -> Split {
        let mut split = Split::default();
        for (row, Outcomes { held, failed }) in table {
            if self.accepts(row) {
                (split.inside, split.inside_failed) = (split.inside + held + failed, split.inside_failed + failed);
            } else if !others.iter().any(|other| other.accepts(row)) {
                (split.outside, split.outside_failed) = (split.outside + held + failed, split.outside_failed + failed);
            }
        }
        split
    }

    /// The narrowest that accepts all that either does.
    fn hull(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(one, other)| one | other).collect())
    }

    /// Without the clauses that exclude no case of the table.
    fn without_redundant_clauses(mut self, table: &Table) -> Self {
        let inside = self.split(table, &[]).inside;
        for option in (0..self.0.len()).rev() {
            let values = std::mem::replace(&mut self.0[option], ANY);
            if values != ANY && self.split(table, &[]).inside > inside {
                self.0[option] = values;
            }
        }
        self
    }
}

/// Up to `most` options, one of which is in each of `sets`.
fn hitting(sets: &[u128], most: usize) -> Option<u128> {
    let Some(&smallest) = sets.iter().min_by_key(|set| set.count_ones()) else { return Some(0) };
    (0..128).map(|option| 1 << option).filter(|bit| most > 0 && smallest & bit != 0).find_map(|bit| {
        let rest = Vec::from_iter(sets.iter().copied().filter(|set| set & bit == 0));
        hitting(&rest, most - 1).map(|others| others | bit)
    })
}

/// The fewest options of a failing row that no row which held shares with it, widened by other values that fail too.
fn around(row: &[u8], table: &Table) -> Combination {
    let differences =
        |other: &Row| (0..row.len()).filter(|&at| other[at] != row[at]).fold(0_u128, |set, at| set | 1 << at);
    let mut all = Vec::from_iter(table.iter().filter(|(_, it)| it.held > 0).map(|(other, _)| differences(other)));
    all.sort_unstable_by_key(|set| set.count_ones());
    let mut sets: Vec<u128> = Vec::new();
    for set in all {
        if !sets.iter().any(|smaller| smaller & set == *smaller) {
            sets.push(set);
        }
    }
    let kept = (0..=MOST_SEARCHED).find_map(|most| hitting(&sets, most)).unwrap_or_else(|| {
        let is_needed = |kept: u128, at: usize| sets.iter().any(|set| set & kept & !(1 << at) == 0);
        (0..row.len()).rev().fold(u128::MAX, |kept, at| if is_needed(kept, at) { kept } else { kept & !(1 << at) })
    });
    let mut found =
        Combination((0..row.len()).map(|at| if kept >> at & 1 == 1 { 1 << row[at] } else { ANY }).collect());
    for option in (0..row.len()).filter(|&at| kept >> at & 1 == 1) {
        let own = std::mem::replace(&mut found.0[option], ANY);
        let (mut failing, mut holding) = (own, 0);
        for (other, outcomes) in table.iter().filter(|(other, _)| found.accepts(other)) {
            failing |= u64::from(outcomes.failed > 0) << other[option];
            holding |= u64::from(outcomes.held > 0) << other[option];
        }
        found.0[option] = failing & !holding;
    }
    found
}

/// Combinations that accept every failure and nothing that held. None if the options don't decide the outcome.
pub fn exact(table: &Table) -> Option<Vec<Combination>> {
    let failing = || table.iter().filter(|(_, it)| it.failed > 0);
    if failing().any(|(_, it)| it.held > 0) {
        return None;
    }
    let mut found: Vec<Combination> = Vec::new();
    for (row, _) in failing() {
        if !found.iter().any(|it| it.accepts(row)) {
            if found.len() == MOST_PIECES {
                return None;
            }
            found.push(around(row, table));
        }
    }
    // A later one can make an earlier one redundant.
    for at in (0..found.len()).rev() {
        let own = found.remove(at);
        if failing().any(|(row, _)| !found.iter().any(|it| it.accepts(row))) {
            found.insert(at, own);
        }
    }
    Some(found)
}

/// One combination for each bug, from a table of all the cases that there are. No failure lies outside them.
pub fn bugs(table: &Table) -> Vec<Combination> {
    let Some(mut pieces) = exact(table) else {
        let failing = table.iter().filter(|(_, it)| it.failed > 0);
        let rows = failing.map(|(row, _)| Combination(row.iter().map(|value| 1 << value).collect()));
        let hull = rows.reduce(|one, other| one.hull(&other));
        return Vec::from_iter(hull.map(|it| it.without_redundant_clauses(table)));
    };
    let is_scattered = pieces.len() > MOST_EXACT;
    while pieces.len() > 1 {
        let pairs = (1..pieces.len()).flat_map(|one| (0..one).map(move |other| (one, other)));
        let are_related =
            |&(one, other): &(usize, usize)| is_scattered || pieces[one].shared_clauses(&pieces[other]) >= LEAST_SHARED;
        let joined = pairs.filter(are_related).map(|(one, other)| {
            let Split { inside, inside_failed, outside, .. } = pieces[one].hull(&pieces[other]).split(table, &[]);
            (if outside == 0 { 0.0 } else { inside_failed as f64 / inside as f64 }, one, other)
        });
        let Some((_, one, other)) = joined.filter(|it| it.0 >= LEAST_DENSITY).max_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        let gone = pieces.remove(one);
        pieces[other] = pieces[other].hull(&gone).without_redundant_clauses(table);
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    const RADICES: [usize; 5] = [2, 3, 2, 4, 2];

    fn explained(fails: impl Fn(&[u8]) -> bool) -> Vec<Vec<(usize, Vec<usize>)>> {
        let row =
            |mut index: u128| RADICES.map(|radix| crate::space::take_digit(&mut index, radix as u128) as u8).to_vec();
        let outcomes =
            |row: Row| (row.clone(), Outcomes { held: u64::from(!fails(&row)), failed: u64::from(fails(&row)) });
        bugs(&(0..96).map(row).map(outcomes).collect()).iter().map(|it| it.clauses(&RADICES)).collect()
    }

    #[test]
    fn one_bug_is_named_by_its_options_alone() {
        assert_eq!(explained(|row| row[1] == 2 && row[4] == 1), [[(1, vec![2]), (4, vec![1])]]);
        assert_eq!(explained(|row| row[3] != 1 && row[0] == 0), [[(0, vec![0]), (3, vec![0, 2, 3])]]);
        assert_eq!(explained(|_| true), [[]]);
    }

    #[test]
    fn two_bugs_stay_apart_though_they_overlap() {
        let found = explained(|row| row[0] == 1 && (row[2] == 1 || row[3] == 3));
        assert_eq!(found, [[(0, vec![1]), (3, vec![3])], [(0, vec![1]), (2, vec![1])]]);
    }

    #[test]
    fn pieces_that_agree_on_three_options_are_one_bug() {
        let found = explained(|row| row[..3] == [1, 2, 1] && (row[3] != 0 || row[4] == 1));
        assert_eq!(found, [[(0, vec![1]), (1, vec![2]), (2, vec![1])]]);
    }

    #[test]
    fn a_bug_that_some_cases_escape_by_luck_is_one_bug() {
        let is_lucky = |row: &[u8]| (row[1] + 2 * row[3] + 3 * row[2] + row[4]).is_multiple_of(5);
        assert_eq!(explained(|row| row[0] == 1 && !is_lucky(row)), [[(0, vec![1])]]);
    }
}
