//! `close!` and `all_close!`, both ways.

use morphcheck::{Outcome, all_close, check, close, just};

const INFINITY: f64 = f64::INFINITY;

fn report(outcome: impl Fn() -> Outcome + Send + Sync + 'static) -> morphcheck::Report<()> {
    check(just(())).relation("r", move |()| outcome()).run()
}

fn holds(outcome: impl Fn() -> Outcome + Send + Sync + 'static) -> bool {
    report(outcome).passed()
}

#[test]
fn a_relative_tolerance_scales_with_the_larger_side() {
    for scale in [1e-300, -1.0, 1e300] {
        for (a, b) in [(scale, scale * 1.001), (scale * 1.001, scale)] {
            assert!(holds(move || close!(a, b, relative = 0.002)) && !holds(move || close!(a, b, relative = 0.0005)));
        }
    }
    assert!(holds(|| close!(0.0, -0.0, relative = 0)) && !holds(|| close!(0.0, 1e-300, relative = 0.5)));
    assert!(holds(|| close!(1_f32, 1.5, absolute = 0.5)) && !holds(|| close!(1_f32, 1.5, absolute = 0.4,)));
}

#[test]
fn either_of_two_tolerances_is_enough() {
    let within = |a: f64, b: f64| {
        let held = holds(move || close!(a, b, relative = 1e-3, absolute = 1e-9));
        assert_eq!(held, holds(move || close!(a, b, absolute = 1e-9, relative = 1e-3)));
        held
    };
    assert!(within(0.0, 1e-10) && within(1e6, 1e6 + 1.0) && !within(0.0, 1e-8) && !within(1.0, 1.01));
}

#[test]
fn no_tolerance_excuses_a_nan_an_infinity_or_an_overflow() {
    for (a, b) in [(f64::NAN, f64::NAN), (f64::NAN, 1.0), (INFINITY, f64::MAX), (1.0, -INFINITY), (INFINITY, -INFINITY)]
    {
        assert!(!holds(move || close!(a, b, relative = INFINITY, absolute = INFINITY)), "{a}, {b}");
        assert!(!holds(move || close!(a, b, relative = 1e-9)) && !holds(move || all_close!([a], [b], INFINITY)));
    }
    assert!(holds(|| close!(INFINITY, INFINITY, relative = 0)));
    assert!(
        !holds(|| close!(f64::MAX, f64::MIN, relative = 1.5)) && holds(|| close!(f64::MAX, f64::MIN, relative = 2))
    );
    assert!(!holds(|| close!(1, 2, relative = f64::NAN, absolute = f64::NAN)));
}

#[test]
fn slices_are_compared_whole_and_the_item_is_named() {
    assert!(holds(|| all_close!(Vec::from([1_f32, 2.0]), [1.0, 2.001], relative = 1e-3)));
    let apart = report(|| all_close!([1.0, 2.0], [1.0, 2.5], relative = 1e-3)).to_string();
    assert!(apart.contains("within a relative 1e-3") && apart.contains("item 1 differs, by 0.5"), "{apart}");
    assert!(report(|| all_close!([1.0], [1.0, 2.0], 9)).to_string().contains("their lengths are 1 and 2"));
}
