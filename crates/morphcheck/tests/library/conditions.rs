//! "Fails when": what is stated is exact, and where nothing exact is known, nothing is stated.

use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use morphcheck::{Space, any, bools, check, floats, ints, strings};

use crate::failures::hang;

#[track_caller]
fn condition<S: Space<Case: Debug>>(space: S, fails: impl Fn(&S::Case) -> bool + Send + Sync + 'static) -> String {
    let check = check(space).cases(300).timeout(Duration::from_secs(300)).explain(true);
    check.relation("r", move |case| !fails(case)).run().failures()[0].condition().unwrap_or("").into()
}

#[test]
fn bounds_are_exact_at_both_ends() {
    assert_eq!(condition(any::<i64>(), |&n| n > 1000), "case >= 1001");
    assert_eq!(condition(ints(0..1_000_000), |n| (123_456..=654_321).contains(n)), "case >= 123456 and case <= 654321");
    assert_eq!(condition(floats(-10.0..10.0), |&x| x > 1.5), "case > 1.5");
    assert_eq!(condition(floats(-10.0..10.0_f32), |&x| x.abs() >= 0.7), "case.abs() >= 0.7");
}

#[test]
fn parts_of_a_case_are_named_by_their_paths() {
    #[derive(Debug)]
    struct Image {
        width: u32,
        title: Option<String>,
    }
    let images = (ints(1..999), strings(..4).options()).map(|(width, title)| Image { width: width + 1, title });
    assert_eq!(condition(images.clone(), |it| it.width % 4 != 0), "case.width % 4 != 0");
    assert_eq!(condition(images, |it| it.title.is_none()), "case.title is None");
    assert_eq!(condition(strings(..4), |text| !text.is_ascii()), "case has a character outside ASCII");
    assert_eq!(condition(bools().vecs(..20), |items| items.len() > 4), "case.len() >= 5");
    assert_eq!(condition(ints(0..999).vecs(..4), |items| items.iter().any(|&n| n > 700)), "some case[_] >= 701");
    assert_eq!(condition((ints(0..999), ints(0..999)), |(a, b)| a > b), "case.0 > case.1");
    assert_eq!(condition(bools().grids(1..6, 1..6), |grid| grid.width() > 3), "case.width >= 4");
    assert_eq!(condition((floats::<f64>(..).with_nan(), ints(0..999)), |(x, _)| x.is_nan()), "case.0 is NaN");
}

#[test]
fn nothing_is_stated_where_a_simple_condition_would_be_false() {
    let pairs = (ints(0..1000), ints(0..1000));
    assert_eq!(condition(pairs, |(a, b)| a + b > 1500), "");
    assert_eq!(condition(pairs, |&(a, b)| a > 500 || b == 999), "");
    assert_eq!(condition(pairs, |_| true), "");
    assert_eq!(condition(any::<u64>(), |n| n.count_ones() > 20), "");
    // Exceptions that the run's samples miss.
    assert_eq!(condition(any::<u32>(), |&n| n > 1000 && !n.is_power_of_two()), "");
    assert_eq!(condition(any::<u32>(), |&n| n > 1000 && n % 1009 != 0), "");
    assert_eq!(condition(ints(0..1_000_000), |n| *n > 1000 && !(500_500..502_500).contains(n)), "");
    // One passing case among those of the run, which no sample or search comes near.
    let report = check(ints(0..9000)).all().explain(true).relation("r", |&n| n < 100 || n == 7777).run();
    assert_eq!(report.failures()[0].condition(), None);
    // The space has nothing between 700 and 710, so the bound is unknown.
    assert_eq!(condition(ints(0..9999).map(|n| n * 10), |&n| n > 704), "");
    let calls = AtomicU32::new(0);
    assert_eq!(condition(ints(0..999), move |&n| n > 500 && calls.fetch_add(1, Ordering::Relaxed) % 50 != 49), "");
}

#[test]
fn a_stated_condition_is_true_of_the_whole_space() {
    let mut stated = 0;
    for seed in 0..4 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (a, b) = (rng.u32(100..700), rng.u32(100..700));
        let found = condition((ints(0..1000), ints(0..1000)), move |&(x, y)| x >= a && y <= b);
        stated += usize::from(!found.is_empty());
        assert!(found.is_empty() || found == format!("case.0 >= {a} and case.1 <= {b}"), "{found}");
    }
    assert!(stated >= 3, "{stated}");
}

#[test]
fn each_way_of_failing_has_its_own_condition_and_its_evidence() {
    let relation = |&n: &i32| {
        assert!(n < 90);
        n >= 10
    };
    let report = check(ints(0..100)).relation("r", relation).explain(true).run();
    assert_eq!(
        Vec::from_iter(report.failures().iter().map(|it| it.condition())),
        [Some("case <= 9"), Some("case >= 90")]
    );
    assert!(
        report.to_string().contains("in this whole space, all 10 such cases fail so, and none of 90 others"),
        "{report}"
    );
    assert_eq!(check(ints(0..100)).relation("r", relation).run().failures()[0].condition(), None);
}

#[test]
#[should_panic(expected = "fails when case >= 5")]
fn assert_explains() {
    check(ints(0..10)).relation("r", |&n| n < 5).unsaved().assert();
}

#[test]
fn a_probe_that_hangs_costs_only_the_condition() {
    let check = check(ints::<u32>(..)).cases(1).timeout(Duration::from_millis(300)).explain(true);
    let is_shrunk = AtomicBool::new(false);
    let report = check.relation("r", move |&n| is_shrunk.fetch_or(n == 0, Ordering::Relaxed) && n != 0 && hang()).run();
    assert_eq!(Vec::from_iter(report.failures().iter().map(|it| (it.case(), it.condition()))), [(Some(&0), None)]);
}
