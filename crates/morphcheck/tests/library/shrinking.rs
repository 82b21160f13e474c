//! A sampled failure reaches its smallest case, whatever the seed.

use std::fmt::Debug;

use morphcheck::{Grid, Space, bools, check, ints, permutations, values};

#[track_caller]
pub fn reaches<S: Space<Case: Debug + PartialEq>>(space: S, fails: fn(&S::Case) -> bool, smallest: S::Case) {
    for seed in 0..5 {
        let report = check(space.clone()).cases(300).seed(seed).relation("r", move |case| !fails(case)).run();
        assert!(!report.exhaustive());
        assert_eq!(report.failures().first().and_then(|failure| failure.case()), Some(&smallest), "{report}");
    }
}

#[test]
fn numbers_reach_their_threshold() {
    reaches(ints::<i64>(..), |n| n.unsigned_abs() > 1000, 1001);
    reaches((ints(5..1000), values(["a", "b", "c"])), |&(n, word)| n > 70 && word != "a", (71, "b"));
    reaches(ints(0..1000).array(), |row| row[1] > 9, [0, 10, 0]);
}

#[test]
fn collections_lose_what_does_not_matter() {
    reaches(ints(0..1000).vecs(..50), |x| !x.is_sorted(), vec![1, 0]);
    reaches(bools().vecs(3..50), |_| true, vec![false; 3]);
    reaches(ints(0..1000).sets(..50), |x| x.len() > 1 && x[x.len() - 1] > 500, vec![0, 501]);
    reaches(permutations(..30), |x| x.len() > 3 && x[0] > x[1], vec![1, 0, 2, 3]);
    reaches(bools().grids(1..20, 1..20), |x| x.width() > 2 && x.height() > 1, Grid::from_fn(3, 2, |_, _| false));
}

#[test]
fn numbers_that_must_stay_equal_shrink_together() {
    reaches((ints(0..40), ints(0..40), ints::<u64>(..)), |&(a, b, _)| a == b && a > 4, (5, 5, 0));
}

#[test]
fn shrinking_passes_through_combinators() {
    reaches(ints(0..9999).map(|n| n.to_string()), |text| text.len() > 2, "100".into());
    reaches(ints(0..9999).filter(|n| n % 2 == 1), |&n| n > 99, 101);
    reaches(ints(0..5).or(ints(100..9999)), |&n| n > 3, 4);
    let with_a_position = ints(1..40).flat_map(|n| (bools().vecs(n..=n), ints(0..n)));
    reaches(with_a_position, |(_, at)| *at > 2, (vec![false; 4], 3));
}
