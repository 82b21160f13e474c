//! Ranges of floats: their members, their edges, and how they shrink.

use std::ops::Bound::{Excluded, Included};

use morphcheck::{Space, any, check, floats};

use crate::samples::samples;
use crate::shrinking::reaches;
use crate::spaces::yields;

#[test]
fn a_range_has_each_of_its_floats_once() {
    let one = 1_f32.to_bits();
    for count in [0, 1, 2, 5, 6, 7, 100, 1001] {
        yields(floats(1.0..f32::from_bits(one + count)).map(f32::to_bits), one..one + count);
    }
    let tiny = f64::from_bits(1);
    let bits = |range| floats(range).map(f64::to_bits);
    yields(bits((Included(-tiny), Included(tiny))), [-tiny, -0.0, 0.0, tiny].map(f64::to_bits));
    yields(bits((Included(-tiny), Excluded(0.0))), [(-tiny).to_bits()]);
    yields(bits((Excluded(-0.0), Included(tiny))), [tiny.to_bits()]);
    yields(bits((Included(f64::MAX), Included(f64::INFINITY))), [f64::MAX, f64::INFINITY].map(f64::to_bits));
    yields(bits((Included(2.0), Included(1.0))), []);
    yields(floats(1.0..1.0).with_nan().with_nan().map(f64::to_bits), [f64::NAN.to_bits()]);
    assert_eq!(floats::<f32>(..).count(), Some((1 << 32) - (1 << 24)));
}

#[test]
fn samples_stay_in_the_range_and_reach_its_edges() {
    for (low, high) in [(0.0, 1.0), (-1e-300, 1e300), (-7.5, -7.25), (1e15, 1e16), (f64::MIN, f64::MAX)] {
        let drawn = samples(floats(low..high), 1000);
        assert!(drawn.iter().all(|x| (low..high).contains(x)));
        assert!(drawn.contains(&low) && drawn.contains(&high.next_down()), "{low}..{high}");
    }
    let drawn = samples(any::<f32>(), 1000);
    assert!(drawn.iter().all(|x| x.is_finite()) && drawn.iter().any(|x| x.is_subnormal()));
    assert!(drawn.iter().any(|x| x.to_bits() == (-0_f32).to_bits()) && drawn.contains(&f32::MAX));
    assert!(drawn.iter().filter(|x| (0.01..1000.0).contains(&x.abs())).count() > 100);
}

#[test]
fn samples_cancel_each_other() {
    let pairs = samples(floats(-1e9..1e9_f64).array(), 1000);
    assert!(pairs.iter().filter(|[a, b]| a.abs() > 1e6 && a + b == 0.0).count() > 5);
}

#[test]
fn both_samples_and_a_walk_spread_over_the_range() {
    let drawn = samples(floats(0.0..10.0), 1000);
    assert!((0..10).all(|whole| drawn.iter().filter(|&&x| x as i32 == whole).count() > 40));
    let walked = Vec::from_iter(floats(1.0..2.0).iter().take(100));
    assert!((10..20).all(|tenth| walked.iter().any(|&x| (x * 10.0) as i32 == tenth)));
}

#[test]
fn nan_and_the_infinities_come_only_on_request() {
    let kinds = |space| {
        let drawn: Vec<f64> = samples(space, 300);
        [drawn.iter().any(|x| x.is_nan()), drawn.contains(&f64::INFINITY), drawn.contains(&f64::NEG_INFINITY)]
    };
    assert_eq!(kinds(floats(..)), [false; 3]);
    assert_eq!(kinds(floats(0.0..f64::INFINITY)), [false; 3]);
    assert_eq!(kinds(floats(0.0..=f64::INFINITY)), [false, true, false]);
    assert_eq!(kinds(floats(..).with_nan()), [true, false, false]);
    assert_eq!(kinds(floats(..).with_infinities()), [false, true, true]);
}

#[test]
fn floats_shrink_to_round_numbers() {
    reaches(any::<f64>(), |&x| x > 0.0, 1.0);
    reaches(any::<f64>(), |&x| x.abs() > 1234.5, 2000.0);
    reaches(any::<f64>(), |&x| x < -2.5, -3.0);
    reaches(any::<f64>(), |&x| (x * x).is_infinite(), 2e154);
    reaches(any::<f32>(), |&x| x.fract() != 0.0, 0.1);
    reaches(floats(0.0..1.0_f32), |&x| x > 0.25, 0.3);
    reaches(floats(0.123..0.129), |_| true, 0.123);
    reaches(floats(0.0..200.0), |&x| x > 100.5, 110.0);
    reaches(floats(..).with_nan().with_infinities(), |&x: &f64| !x.is_finite(), f64::INFINITY);
    let report = check(floats::<f64>(..).with_nan()).relation("ordered", |x| x.partial_cmp(x).is_some()).run();
    assert!(report.failures()[0].case().unwrap().is_nan());
}

#[test]
#[should_panic(expected = "with_nan")]
fn a_range_that_ends_at_nan_is_refused() {
    floats(0.0..f64::NAN);
}
