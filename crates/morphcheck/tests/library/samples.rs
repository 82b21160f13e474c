//! What a sampled run puts to its relations.

use std::sync::{Arc, Mutex};

use morphcheck::{Space, check, floats, ints, strings};

/// So many samples, even of a space that is small enough to walk.
pub fn samples<S: Space<Case: Clone + Send>>(space: S, count: u64) -> Vec<S::Case> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&seen);
    let keep = move |(case, _): &(S::Case, u64)| shared.lock().unwrap().push(case.clone());
    assert!(check((space, ints(..))).cases(count).seed(0).relation("keep", keep).run().passed());
    std::mem::take(&mut seen.lock().unwrap())
}

/// The samples of the numbers from 0 up come in these proportions, to within a sixth.
#[track_caller]
pub fn in_proportion(space: impl Space<Case = usize>, weights: &[usize]) {
    let drawn = samples(space, 6000);
    let counts = Vec::from_iter((0..weights.len()).map(|at| drawn.iter().filter(|&&it| it == at).count()));
    for (count, weight) in counts.iter().zip(weights) {
        let expected = drawn.len() * weight / weights.iter().sum::<usize>();
        assert!(count.abs_diff(expected) <= expected / 6, "{counts:?} is not as {weights:?}");
    }
}

#[test]
fn integers_reach_both_ends_and_zero() {
    let (signed, lopsided) = (samples(ints::<i64>(..), 300), samples(ints(-5000..=1 << 40), 300));
    assert!([i64::MIN, 0, i64::MAX].iter().all(|end| signed.contains(end)));
    assert!([-5000_i64, 0, 1 << 40].iter().all(|end| lopsided.contains(end)));
}

#[test]
fn numbers_and_strings_of_a_large_space_repeat_in_some_samples_and_not_in_most() {
    fn repeats<S: Space<Case: Clone + Send + PartialEq>>(space: S) -> usize {
        samples(space.array::<3>(), 1000).iter().filter(|[a, b, c]| a == b && b == c).count()
    }
    let counts = [repeats(ints::<u64>(..)), repeats(floats::<f64>(..)), repeats(strings(9..20))];
    assert!(counts.iter().all(|count| (20..150).contains(count)), "{counts:?}");
}
