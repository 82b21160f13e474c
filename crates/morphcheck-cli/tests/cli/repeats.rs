//! `repeats`, on a noisy subject that is no drone.

use crate::project::{Project, Run};

/// Its noise is seeded in each worker, so that these tests repeat.
fn check(bias: f64, keys: &str) -> Run {
    let source = format!(
        "import random\nnoise = random.Random(1)\ndef f(x):\n    return abs(x) + noise.gauss({bias} * (x < 0), 1)"
    );
    let suite =
        format!("{keys}\nsubject.f = 'f.py:f'\ninputs.x.int = [1, 20]\nrelations.even = 'abs(f(x) - f(-x)) <= 2'");
    Project::new().file("f.py", source).file("test.morph.toml", suite).check(&["--jobs", "1"])
}

#[test]
fn noise_alone_fails_one_run_and_not_repeats() {
    check(0.0, "").exits(1);
    check(0.0, "repeats = 25").says("the chance of a false alarm is at most").holds(20);
}

#[test]
fn a_bias_under_the_noise_is_caught() {
    check(5.0, "repeats = 25").says("of 25 runs").exits(1).failure("violation");
}

#[test]
fn too_few_repeats_to_fail_are_refused() {
    check(0.0, "repeats = 5").refuses(&["can never fail `even`", "repeats = 12"]);
}

fn verdict(relation: &str) -> String {
    let source = "import random\nnoise = random.Random(2)\ndef f(x):\n    return x + noise.gauss(0, 1)";
    let suite = format!("repeats = 15\nsubject.f = 'f.py:f'\nrelations.r = {relation}");
    let run = Project::new().file("f.py", source).file("test.morph.toml", suite).check(&[]);
    crate::project::text(&run.relation("r")["verdict"]).into()
}

#[test]
fn a_way_of_failing_is_a_turn_of_a_loop_and_the_first_element() {
    assert_eq!(verdict("'all(f(t) <= t for t in [1.5, 2.5, 3.5, 4.5, 5.5, 6.5])'"), "held");
    assert_eq!(verdict("'all(n <= 5 for n in [round(100 * f(9))])'"), "failed");
    assert_eq!(verdict("{ holds = '[f(100), f(101), f(102)] == [0.0, 1.0, 2.0]', tolerance.abs = 9 }"), "failed");
}

#[test]
fn a_skipped_run_neither_passes_nor_clears_a_case() {
    assert_eq!(verdict(r#"{ holds = 'f(9) < 0', when = 'require(f(0) < 1, "a tie")' }"#), "failed");
    assert_eq!(verdict("{ holds = 'f(9) < 0', when = 'f(0) > 1' }"), "vacuous");
}
