//! Violations, panics, hangs and flaky cases.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use morphcheck::{Grid, Outcome, Report, Space, bools, check, close, compare, equal, ints};

use crate::runs::steady;

fn found<C: Copy>(report: &Report<C>) -> Vec<(&str, Option<C>)> {
    report.failures().iter().map(|failure| (failure.kind(), failure.case().copied())).collect()
}

pub fn hang() -> bool {
    loop {
        thread::park();
    }
}

#[test]
fn a_failure_shows_both_sides_and_ends_with_the_scope() {
    let flip = |x: &Grid<u8>| Grid::from_fn(x.width(), x.height(), |row, column| x[(row, x.width() - 1 - column)]);
    let report = check(ints(0..2).grids(1..=2, 2..=2))
        .relation("mirror", move |x| equal!(flip(x), *x))
        .relation("twice", move |x| equal!(flip(&flip(x)), *x))
        .run();
    let expected = "  FAILED  mirror    flip(x) == *x
          case      flip(x)    *x
          1 0       0 1        1 0
          0 0       0 0        0 0
          (2, 2)    (2, 2)     (2, 2)
          found in case 5; 12 cases failed in this way

  failed  mirror    12 of 20 cases
  held    twice    20 cases
  scope   20 cases, exhaustive: grids, width 1-2, height 2, of 0 to 1
          ruled out, anywhere in this space: a violation, panic or hang of twice
";
    assert_eq!(steady(&report), expected);
}

#[test]
fn each_kind_of_outcome_can_hold_and_fail() {
    let up_to = |end| {
        check(ints(0..end))
            .relation("compare", |&n| compare!(n, <, 3))
            .relation("close", |&n| close!(n, 0.0, 2.5))
            .relation("nan", |&n| close!(f64::from(2 - n).sqrt(), 1.0, 9))
            .relation("result", |&n| u8::try_from(2 - n).map(|_| true))
            .relation("reason", |&n| if n < 3 { true.into() } else { Outcome::fail("too large") })
            .run()
    };
    assert!(up_to(3).passed());
    assert_eq!(found(&up_to(4)), [("violation", Some(3)); 5]);
    assert!(["n < 3", "they differ, by 3.0", "NaN", "too large"].iter().all(|words| steady(&up_to(4)).contains(words)));
}

#[test]
#[should_panic(expected = "case = true")]
fn assert_fails_the_test_with_the_report() {
    check(bools()).relation("r", |&it| !it).unsaved().assert();
}

#[test]
fn panics_at_different_sites_are_different_failures() {
    let relation = |&n: &i32| {
        assert!(n < 90, "large");
        assert!(n != 7, "seven");
        n != 50
    };
    let report = check(ints(0..100)).relation("r", relation).run();
    assert_eq!(found(&report), [("exception", Some(7)), ("violation", Some(50)), ("exception", Some(90))]);
    assert_eq!(report.counts("r").map(|it| (it.checked, it.failed)), Some((100, 12)));
    assert!(steady(&report).contains(&format!("panicked at {}:", file!())));
}

#[test]
fn only_the_panics_of_cases_are_silent() {
    if env::var_os("MORPHCHECK_TEST_CHILD").is_some() {
        let relation = |&n: &i32| {
            _ = thread::spawn(move || assert!(n != 2, "elsewhere")).join();
            panic!("in a case") as bool
        };
        check(ints(0..3)).relation("r", relation).run();
        panic!("afterwards");
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["only_the_panics_of_cases_are_silent", "--nocapture"]).env("MORPHCHECK_TEST_CHILD", "1");
    let errors = String::from_utf8(child.output().unwrap().stderr).unwrap();
    assert!(errors.contains("elsewhere") && errors.contains("afterwards") && !errors.contains("in a case"), "{errors}");
}

#[test]
fn the_first_hang_is_named_with_its_case() {
    let check = check(ints(0..900)).threads(3).timeout(Duration::from_millis(500));
    let report = check.relation("other", |_| true).relation("ends", |&n| n < 77 || hang()).run();
    assert_eq!(found(&report), [("timeout", Some(77))]);
    assert!(steady(&report).contains("did not return within 500ms") && steady(&report).contains("ruled out: nothing"));
}

#[test]
fn a_long_run_of_quick_cases_is_no_hang() {
    let slow = |_: &_| thread::sleep(Duration::from_millis(5));
    check(ints(0..150)).timeout(Duration::from_millis(500)).relation("r", slow).assert();
}

#[test]
fn a_hang_while_shrinking_keeps_the_failure() {
    static FAILED: AtomicBool = AtomicBool::new(false);
    let relation = |&n: &u64| {
        assert!(n > 0 || !FAILED.load(Ordering::Relaxed) || hang());
        FAILED.store(true, Ordering::Relaxed);
        false
    };
    let report = check(ints(..)).cases(1).timeout(Duration::from_millis(500)).relation("r", relation).run();
    assert!(steady(&report).contains("shrinking ended at a case that hangs"), "{report}");
}

#[test]
fn a_space_that_panics_or_hangs_is_blamed() {
    let divides = check(ints(0..3).map(|n| 6 / n)).relation("r", |_| true).run();
    assert_eq!(found(&divides), [("exception", None)]);
    assert!(steady(&divides).contains("building the case panicked"));
    let hangs = check(bools().map(|_| hang())).timeout(Duration::from_millis(100)).relation("r", |_| true).run();
    assert_eq!(found(&hangs), [("timeout", None)]);
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky() {
    let called = AtomicBool::new(false);
    let report = check(bools()).relation("r", move |_| called.swap(true, Ordering::Relaxed)).run();
    assert_eq!(found(&report), [("flaky", Some(false))]);
    assert!(!report.passed());
}
