//! Rows of options that hold every pair of values, and then every triple, in far fewer rows than the whole product.
//!
//! It is greedy: each row starts from a combination that no row has yet, and takes for each other option the value
//! that brings the most new ones.

use crate::random::{Rng, Stream};

/// For each option, the position of its value.
pub type Row = Vec<u8>;

/// Past this many combinations of a strength, it is not attempted.
const MOST_COMBINATIONS: usize = 4 << 20;
/// A combination counts as impossible once this many rows that hold it were refused.
const MOST_TRIES: usize = 200;

/// What the first so many rows cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
pub struct Level {
    pub strength: usize,
    pub rows: usize,
    pub covered: usize,
    /// Those for which no row that is allowed was found.
    pub left_out: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Covering {
    pub rows: Vec<Row>,
    /// Those that were completed.
    pub levels: Vec<Level>,
}

/// The combinations of values of every set of so many options.
struct Wanted<'a> {
    radices: &'a [usize],
    /// Each with where its combinations start in `is_open`.
    sets: Vec<(Vec<usize>, usize)>,
    sets_of: Vec<Vec<usize>>,
    is_open: Vec<bool>,
}

impl<'a> Wanted<'a> {
    fn new(radices: &'a [usize], strength: usize) -> Option<Self> {
        let (mut sets, mut sets_of, mut total) = (Vec::new(), vec![Vec::new(); radices.len()], 0);
        for rank in 0..crate::space::binomial(radices.len() as u128, strength)? {
            let options = Vec::from_iter(crate::space::combination(rank, strength).into_iter().map(|it| it as usize));
            options.iter().for_each(|&option| sets_of[option].push(sets.len()));
            let start = total;
            total += options.iter().map(|&option| radices[option]).product::<usize>();
            sets.push((options, start));
            if total > MOST_COMBINATIONS {
                return None;
            }
        }
        Some(Self { radices, sets, sets_of, is_open: vec![true; total] })
    }

    /// None while one of the set's options has no value.
    fn place(&self, set: usize, row: &[Option<u8>]) -> Option<usize> {
        let (options, start) = &self.sets[set];
        let within =
            options.iter().try_fold(0, |at, &option| Some(at * self.radices[option] + usize::from(row[option]?)));
        within.map(|within| start + within)
    }

    fn close(&mut self, row: &[u8]) {
        let row = Vec::from_iter(row.iter().copied().map(Some));
        for place in Vec::from_iter((0..self.sets.len()).filter_map(|set| self.place(set, &row))) {
            self.is_open[place] = false;
        }
    }

    /// A row with only the combination at this place.
    fn seed(&self, place: usize) -> Vec<Option<u8>> {
        let (options, start) = &self.sets[self.sets.partition_point(|(_, start)| *start <= place) - 1];
        let (mut row, mut rest) = (vec![None; self.radices.len()], place - start);
        for &option in options.iter().rev() {
            row[option] = Some((rest % self.radices[option]) as u8);
            rest /= self.radices[option];
        }
        row
    }

    fn complete(&self, mut row: Vec<Option<u8>>, is_greedy: bool, rng: &mut Rng) -> Row {
        let mut free = Vec::from_iter((0..row.len()).filter(|&option| row[option].is_none()));
        rng.shuffle(&mut free);
        for option in free {
            let (radix, first) = (self.radices[option], rng.usize(..self.radices[option]));
            let gain = |&value: &u8| {
                row[option] = Some(value);
                let places = self.sets_of[option].iter().filter_map(|&set| self.place(set, &row));
                places.filter(|&at| self.is_open[at]).count()
            };
            let values = (0..if is_greedy { radix } else { 1 }).map(|step| ((first + step) % radix) as u8);
            row[option] = values.max_by_key(gain);
        }
        row.into_iter().flatten().collect()
    }
}

impl Covering {
    /// `radices` has each option's number of values, up to 256. Fewer rows are the start of more.
    pub fn new(radices: &[usize], most_rows: usize, stream: Stream, allows: impl Fn(&[u8]) -> bool) -> Self {
        let (mut covering, mut rng) = (Self::default(), stream.at(0));
        for strength in (2..=3).filter(|&strength| strength < radices.len()) {
            let Some(mut wanted) = Wanted::new(radices, strength) else { break };
            covering.rows.iter().for_each(|row| wanted.close(row));
            for place in 0..wanted.is_open.len() {
                if !wanted.is_open[place] {
                    continue;
                }
                let mut tried = (0..MOST_TRIES).map(|tries| wanted.complete(wanted.seed(place), tries < 4, &mut rng));
                let Some(row) = tried.find(|it| allows(it)) else { continue };
                if covering.rows.len() == most_rows {
                    return covering;
                }
                wanted.close(&row);
                covering.rows.push(row);
            }
            let left_out = wanted.is_open.iter().filter(|&&is_open| is_open).count();
            let (rows, covered) = (covering.rows.len(), wanted.is_open.len() - left_out);
            covering.levels.push(Level { strength, rows, covered, left_out });
        }
        covering
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn distinct(rows: &[Row], strength: usize) -> usize {
        let sets = (0..crate::space::binomial(rows[0].len() as u128, strength).unwrap())
            .map(|rank| crate::space::combination(rank, strength));
        let seen = |set: Vec<u128>| {
            BTreeSet::from_iter(rows.iter().map(|row| Vec::from_iter(set.iter().map(|&at| row[at as usize])))).len()
        };
        sets.map(seen).sum()
    }

    #[test]
    fn the_rows_hold_every_pair_and_then_every_triple() {
        for seed in 0..20 {
            let mut rng = Stream::new(seed).at(0);
            let radices = Vec::from_iter((0..rng.usize(4..9)).map(|_| rng.usize(2..6)));
            let Covering { rows, levels } = Covering::new(&radices, 10_000, Stream::new(seed), |_| true);
            for (level, strength) in levels.iter().zip([2, 3]) {
                assert_eq!((level.strength, level.left_out), (strength, 0));
                assert_eq!(distinct(&rows[..level.rows], strength), level.covered);
            }
            assert!(levels.len() == 2 && rows.len() < radices.iter().product());
        }
    }

    #[test]
    fn ten_options_of_three_values_need_few_rows() {
        let levels = Covering::new(&[3; 10], 1000, Stream::new(0), |_| true).levels;
        assert_eq!((levels[0].covered, levels[1].covered), (45 * 9, 120 * 27));
        assert!(levels[0].rows <= 22 && levels[1].rows <= 90, "{levels:?}");
    }

    #[test]
    fn a_forbidden_pair_is_left_out_and_too_few_rows_claim_nothing() {
        let Covering { rows, levels } = Covering::new(&[2; 5], 100, Stream::new(0), |row| row[..2] != [1, 1]);
        assert!(rows.iter().all(|row| row[..2] != [1, 1]));
        assert_eq!((levels[0].covered, levels[0].left_out), (39, 1));
        assert_eq!(Covering::new(&[4; 5], 15, Stream::new(0), |_| true).levels, []);
    }
}
