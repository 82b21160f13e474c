//! The `rays` input, and the study in `examples/rays`.

use std::fs;

use crate::environment::{built, is_full_size, repository};
use crate::project::{Project, Run, text};

/// In fractions, with the comparison at the edges left to the caller.
const EXACT: &str = "
from fractions import Fraction

def volume(a, b, c):
    return sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3))

def sides(triangle, origin, direction):
    a, b, c = ([Fraction(p) - Fraction(o) for p, o in zip(corner, origin)] for corner in triangle)
    facing = 1 if volume(a, b, c) > 0 else -1
    return [facing * volume([Fraction(d) for d in direction], *edge) for edge in ((b, c), (c, a), (a, b))]

def closed(triangles, *ray):
    return any(min(sides(it, *ray)) >= 0 for it in triangles)

def open_edges(triangles, *ray):
    return any(min(sides(it, *ray)) > 0 for it in triangles)

def whole_line(triangles, *ray):
    return any(min(sides(it, *ray)) >= 0 or max(sides(it, *ray)) <= 0 for it in triangles)
";

fn check(function: &str, keys: &str) -> Run {
    let suite =
        format!("use = 'intersection'\nsubject.f = 'exact.py:{function}'\ninputs.r = {{ rays = {{ {keys} }} }}");
    Project::new().file("exact.py", EXACT).suite(&suite).check(&["--cases", "300"])
}

fn counts(run: &Run) -> Vec<(&str, u64, u64)> {
    let relations = run.suite()["relations"].as_array().unwrap().iter();
    relations.map(|it| (text(&it["name"]), it["failed"].as_u64().unwrap(), it["checked"].as_u64().unwrap())).collect()
}

#[test]
fn an_exact_test_passes_at_every_scale_and_on_a_larger_grid() {
    check("closed", "").exits(0);
    check("closed", "grid = 4, origins = [-8, 8], scale = [1e-6, 0.3, 1e6], outer-edge = 'hit'").exits(0);
}

#[test]
fn misses_and_false_hits_are_both_caught_and_drawn() {
    for (function, relation, through) in
        [("open_edges", "no-miss", "shared-"), ("whole_line", "no-false-hit", "behind")]
    {
        let run = check(function, "").exits(1);
        let [failure] = run.failures() else { panic!("{run}") };
        assert_eq!(failure["relations"], serde_json::json!([relation]), "{run}");
        assert!(text(&failure["inputs"]["r"]["through"]).starts_with(through), "{run}");
        assert_eq!(failure["figures"].as_array().unwrap().len(), 2, "{run}");
    }
}

#[test]
fn the_rim_may_go_either_way_unless_the_suite_says_which() {
    let rim = "surface = 'single', through = ['interior', 'outer-edge', 'outside']";
    for (function, rule, code) in [
        ("closed", "either", 0),
        ("open_edges", "either", 0),
        ("closed", "miss", 1),
        ("open_edges", "hit", 1),
        ("open_edges", "miss", 0),
    ] {
        check(function, &format!("{rim}, outer-edge = '{rule}'")).exits(code);
    }
}

#[test]
fn a_place_that_no_surface_has_is_refused() {
    let run = check("closed", "surface = 'single', through = 'shared-edge'").exits(2);
    assert!(run.stderr.contains("a shared edge needs a pair"), "{run}");
}

/// The suite runs in a scratch folder, with the worker that is built in the repository.
fn study(name: &str) -> Run {
    let suite = fs::read_to_string(repository().join(format!("examples/rays/{name}.morph.toml"))).unwrap();
    let suite = suite.replace("cargo build --release --locked", "true").replace("target/release", "built");
    let project = Project::new().file("src/watertight.rs", "").link("built", &built("examples/rays", &[]));
    project.suite(&suite).check(if is_full_size() { &[] } else { &["--cases", "2000"] }).exits(0)
}

#[test]
fn three_tests_have_cracks_and_the_watertight_one_has_none() {
    // The suite itself expects the cracks.
    let (run, watertight) = (study("cracks"), study("watertight"));
    if !is_full_size() {
        return;
    }
    let expected = [
        ("no-miss", 228, 69768),
        ("no-miss[bvh]", 1191, 69768),
        ("no-miss[textbook]", 1216, 69768),
        ("no-miss[watertight]", 0, 69768),
        ("no-miss[parry, apex]", 27, 8640),
        ("no-miss[bvh, apex]", 546, 8640),
        ("no-miss[textbook, apex]", 499, 8640),
        ("no-miss[watertight, apex]", 0, 8640),
    ];
    assert_eq!(counts(&run), expected, "{run}");
    let number =
        |it: &serde_json::Value| it["inputs"].as_object().unwrap().values().next().unwrap()["number"].as_u64().unwrap();
    assert_eq!(Vec::from_iter(run.failures().iter().map(number)), [2013, 1819, 1819, 20855, 3478, 3479], "{run}");
    assert_eq!(counts(&watertight), [("no-miss", 0, 18_456), ("no-false-hit", 0, 27_184)]);
}

#[test]
fn trimesh_passes_through_python() {
    let Some(project) = Project::scientific() else { return };
    let read = |name: &str| fs::read_to_string(repository().join("examples/rays").join(name)).unwrap();
    let run =
        project.file("with_trimesh.py", read("with_trimesh.py")).suite(&read("trimesh.morph.toml")).check(&[]).exits(0);
    assert_eq!(counts(&run), [("no-miss", 0, 764), ("no-false-hit", 0, 1604)]);
}
