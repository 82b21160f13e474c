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
