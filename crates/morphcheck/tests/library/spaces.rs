//! Each space yields every member exactly once, beside a list made by brute force.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Bound, RangeInclusive};
use std::sync::Arc;

use fastrand::Rng;
use morphcheck::{Grid, Space, bools, by_size, check, ints, permutations, values};

/// Walking, sampling and shrinking also have to stay among the members.
#[track_caller]
pub fn yields<T: Debug + Eq + Hash + Send + Sync + 'static>(
    space: impl Space<Case = T>,
    members: impl IntoIterator<Item = T>,
) {
    let members = Arc::new(HashSet::<T>::from_iter(members));
    let walked: Vec<_> = space.iter().collect();
    assert_eq!(walked.len(), members.len());
    assert_eq!(HashSet::from_iter(walked), *members);
    assert!(space.count() >= Some(members.len() as u128));
    assert_eq!(space.nth(space.count().unwrap() as u64), None);
    let report = check((space, ints::<u64>(..)))
        .cases(40)
        .relation("stays", move |(case, noise)| {
            assert!(members.contains(case));
            (format!("{case:?}").len() as u64 ^ noise) % 3 != 2
        })
        .run();
    assert!(report.failures().iter().all(|failure| failure.kind() == "violation"), "{report}");
}

fn seeded(test: impl Fn(&mut Rng)) {
    (0..40).for_each(|seed| test(&mut Rng::with_seed(seed)));
}

/// Sometimes empty.
fn sizes(rng: &mut Rng, most: usize) -> RangeInclusive<usize> {
    rng.usize(..most)..=rng.usize(..=most)
}

fn rows(items: usize, lengths: RangeInclusive<usize>) -> Vec<Vec<usize>> {
    let longer = |rows: Vec<Vec<usize>>, _| {
        rows.iter().flat_map(|row| (0..items).map(|item| [row, &[item][..]].concat())).collect()
    };
    lengths.flat_map(|length| (0..length).fold(vec![vec![]], longer)).collect()
}

#[test]
fn scalars() {
    seeded(|rng| {
        let (low, high) = (rng.i8(..), rng.i8(..));
        yields(ints(low..=high), low..=high);
        yields(ints(low..high), low..high);
        yields(values(low..high), low..high);
    });
    yields(ints::<i8>(..), i8::MIN..=i8::MAX);
    yields(ints(u64::MAX - 3..), u64::MAX - 3..=u64::MAX);
    yields(bools(), [false, true]);
    assert_eq!(ints::<i64>(..).nth(u64::MAX), Some(i64::MIN));
}

#[test]
fn tuples_and_arrays() {
    seeded(|rng| {
        let [a, b, c] = [(); 3].map(|()| rng.usize(..5));
        let triples = rows(4, 3..=3).into_iter().map(|row| (row[0], row[1], row[2]));
        yields((ints(0..a), ints(0..b), ints(0..c)), triples.filter(|&(x, y, z)| x < a && y < b && z < c));
        yields(ints(0..a).array::<3>(), rows(a, 3..=3).into_iter().map(|row| row.try_into().unwrap()));
        yields(ints(0..a).array::<0>(), [[]]);
    });
}

#[test]
fn vectors_sets_and_permutations() {
    seeded(|rng| {
        let (items, lengths) = (rng.usize(..6), sizes(rng, 4));
        let all = rows(items, lengths.clone());
        yields(ints(0..items).vecs(lengths.clone()), all.clone());
        yields(ints(0..items).sets(lengths.clone()), all.into_iter().filter(|row| row.is_sorted_by(|a, b| a < b)));
        let orders = rows(4, lengths.clone()).into_iter().filter(|row| (0..row.len()).all(|at| row.contains(&at)));
        yields(permutations(lengths), orders);
    });
}

#[test]
fn grids() {
    seeded(|rng| {
        let (items, widths, heights) = (rng.usize(..3), sizes(rng, 3), sizes(rng, 3));
        let shapes = widths.clone().flat_map(|width| heights.clone().map(move |height| (width, height)));
        let all = shapes.flat_map(|(width, height)| {
            let cells = rows(items, width * height..=width * height).into_iter();
            cells.map(move |cells| Grid::from_fn(width, height, |row, column| cells[row * width + column]))
        });
        yields(ints(0..items).grids(widths.clone(), heights.clone()), all);
    });
}

#[test]
fn a_grid_lists_its_cells_row_by_row() {
    assert_eq!(Grid::from_fn(3, 2, |row, column| 10 * row + column).cells(), [0, 1, 2, 10, 11, 12]);
}

#[test]
fn sizes_are_given_by_any_range_that_ends() {
    yields(ints(0..2).vecs(..3), rows(2, 0..=2));
    yields(ints(0..2).vecs(..0), []);
    yields(ints(0..2).vecs((Bound::Excluded(1), Bound::Included(3))), rows(2, 2..=3));
}

#[test]
fn unions_maps_and_filters() {
    seeded(|rng| {
        let (a, b) = (rng.u32(..20), rng.u32(..20));
        yields(ints(0..a).or(ints(a..a + b)), 0..a + b);
        yields(ints(0..a).map(|n| n * 2), (0..a).map(|n| n * 2));
        yields(ints(0..a).filter(|n| n % 3 == 1), (0..a).filter(|n| n % 3 == 1));
    });
    yields(ints(0..3).filter(|&n| n != 1).array(), [[0, 0], [0, 2], [2, 0], [2, 2]]);
}

#[test]
fn dependent_spaces() {
    seeded(|rng| {
        let lengths = sizes(rng, 4);
        yields(by_size(lengths.clone(), |n| ints(0..3).vecs(n..=n)), rows(3, lengths.clone()));
        let parts = |n: usize| (permutations(n..=n), ints(0..n).sets(n / 2..=n / 2), ints(1..n).grids(1..=1, n..=n));
        yields(ints(lengths.clone()).flat_map(parts), lengths.flat_map(|n| parts(n).iter().collect::<Vec<_>>()));
    });
}

#[test]
fn a_huge_space_is_counted_and_indexed_without_walking() {
    assert_eq!(bools().array::<100>().count(), Some(1 << 100));
    assert_eq!(permutations(30..=30).count(), Some(265_252_859_812_191_058_636_308_480_000_000));
    assert_eq!(ints(0..130).sets(65..=65).count(), Some(95_067_625_827_960_698_145_584_333_020_095_113_100));
    assert_eq!(ints::<u8>(..).vecs(..1_000_000).count(), None);
    assert_eq!(ints::<u8>(..).vecs(..1_000_000).nth(258), Some(vec![1, 0]));
    assert_eq!(ints::<u64>(..).sets(3..=3).nth(1), Some(vec![0, 1, 3]));
    assert_eq!((bools(), bools().grids(1..5000, 1..5000)).count(), None);
}

#[test]
#[should_panic(expected = "needs an end")]
fn sizes_without_an_end_are_refused() {
    bools().vecs(1..);
}

#[test]
#[should_panic(expected = "flat_map needs")]
fn too_many_dependent_spaces_are_refused() {
    ints::<u32>(..).flat_map(|n| ints(0..n));
}
