//! Which cases run, and what the report makes of them.

use std::time::Duration;

use morphcheck::{Outcome, Space, bools, by_size, check, ints, permutations};

/// Without the first line, which has the time.
pub fn steady(report: &impl ToString) -> String {
    report.to_string().split_once("\n\n").unwrap().1.into()
}

#[test]
fn a_space_is_walked_exactly_when_it_fits_or_all_are_asked_for() {
    let digits = || check(ints(0..2000)).relation("r", |_| true);
    assert!(steady(&digits().cases(2000).assert()).contains("2,000 cases, exhaustive: 0 to 1999"));
    assert!(digits().all().assert().exhaustive());
    assert!(!digits().cases(1999).assert().exhaustive());
    let sampled = steady(&digits().assert());
    assert!(sampled.contains("1,000 cases of 2,000, sampled with seed 0") && sampled.contains("in those cases only"));
}

#[test]
fn the_report_depends_on_the_seed_and_not_on_the_threads() {
    let run = |seed, threads| {
        let check = check(ints(0..1000_u32).vecs(..20)).cases(3000).seed(seed).threads(threads);
        let check = check.relation("small", |x| Some(x.first()? + x.iter().sum::<u32>() < 9000));
        steady(&check.relation("short", |x| assert!(x.len() < 19)).run())
    };
    assert!([0, 2, 7].into_iter().all(|threads| run(0, threads) == run(0, 1)));
    assert_ne!(run(0, 1), run(1, 1));
}

#[test]
fn the_environment_replaces_the_defaults_and_not_what_a_test_has_set() {
    if std::env::var_os("MORPHCHECK_TEST_CHILD").is_some() {
        let wide = || check(ints::<u64>(..)).relation("r", |_| true);
        return print!("{}{}", wide().run(), wide().cases(60).seed(3).run());
    }
    let output = |seed| {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["the_environment_replaces", "--nocapture"]).env("MORPHCHECK_TEST_CHILD", "1");
        let output = child.env("MORPHCHECK_SEED", seed).env("MORPHCHECK_CASES", "50").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let text = output("7").replace(" of 18,446,744,073,709,551,616,", "");
    assert!(text.contains("50 cases sampled with seed 7") && text.contains("60 cases sampled with seed 3"), "{text}");
    assert!(output("seven").contains("MORPHCHECK_SEED must be a whole number"));
}

#[test]
fn a_relation_that_checked_nothing_does_not_pass() {
    let from = |least| check(ints(0..10)).relation("r", move |&n| (n >= least).then_some(true)).run();
    assert_eq!(from(9).counts("r").map(|it| (it.checked, it.skipped)), Some((1, 9)));
    assert!(from(9).passed() && !from(10).passed());
    assert!(steady(&from(10)).contains("VACUOUS r    it checked no case, 10 skipped"));
    assert!(!check(ints(0..0)).relation("r", |_| true).run().passed());
    assert!(!check(bools().filter(|_| false)).relation("r", |_| true).run().passed());
    assert!(!check(bools()).relation("r", |_| true).relation("s", |_| Outcome::skip()).run().passed());
}

#[test]
fn a_filter_is_accounted_for_and_costs_no_samples() {
    let even = |end| check(ints(0..end).filter(|n| n % 2 == 0)).relation("r", |n| n % 2 == 0).assert();
    assert!(steady(&even(10)).contains("a filter rejected 5, which left 5"));
    assert_eq!(even(1_000_000).cases(), 1000);
}

#[test]
fn a_budget_reports_the_largest_size_completed() {
    fn grows<S: Space>(space: S, up_to: impl Fn(usize) -> Option<u128>) {
        let report = check(space).budget(Duration::from_millis(20)).threads(2).relation("r", |_| true).run();
        let next = report.largest_size().map_or(0, |size| size + 1);
        assert!(report.passed() && !report.exhaustive());
        assert!(next == 0 || up_to(next - 1) <= Some(report.cases().into()));
        assert!(up_to(next).is_none_or(|count| count > report.cases().into()));
    }
    grows(bools().vecs(..500), |n| bools().vecs(..=n).count());
    grows((permutations(..50), bools()), |n| (permutations(..=n), bools()).count());
    grows(bools().grids(..50, ..50), |n| bools().grids(..=n, ..=n).count());
    grows(ints(0..90).sets(..50), |n| ints(0..90).sets(..=n).count());
    grows(by_size(..99, permutations_of), |n| permutations(..=n).count());
    grows(by_size(..99, |n| ints(n..=n)).flat_map(permutations_of), |n| permutations(..=n).count());
    fn permutations_of(n: usize) -> impl Space {
        permutations(n..=n)
    }
}

#[test]
fn all_does_not_pass_if_a_budget_cuts_it_short() {
    let within = |time| check(bools().vecs(..5)).all().budget(time).relation("r", |_| true).run();
    assert!(!within(Duration::ZERO).passed() && within(Duration::MAX).passed());
    assert_eq!((within(Duration::ZERO).largest_size(), within(Duration::MAX).largest_size()), (Some(0), Some(4)));
}

#[test]
#[should_panic(expected = "too many cases")]
fn all_of_too_many_is_refused() {
    check(bools().array::<64>()).all().relation("r", |_| true).run();
}

#[test]
#[should_panic(expected = "add a relation")]
fn a_check_without_a_relation_is_refused() {
    check(bools()).run();
}

#[test]
fn a_filter_that_lets_only_an_edge_value_through_proves_nothing() {
    let multiples = |end: i32, step: i32| check(ints(0..end).filter(move |x| x % step == 0));
    let report = multiples(100_000_000, 100_000).relation("any", |_| true).run();
    assert!(!report.passed() && report.to_string().contains("differed"), "{report}");
    assert!(multiples(100_000_000, 3).relation("any", |_| true).run().passed());
    // Here the few are all there is.
    assert!(multiples(2000, 200).relation("any", |_| true).run().passed());
}
