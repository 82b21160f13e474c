//! `examples/drone` finds what the paper found, and its better controller passes.

use serde_json::Value;

use crate::environment::repository;
use crate::project::{Project, Run};

fn check(suite: &str) -> Run {
    let mut project = Project::new().example("drone");
    project = project.link("bug", &repository().join("examples/drone/bug"));
    project.check(&[&format!("{suite}.morph.toml")]).exits(0)
}

/// Each failure's first relation, and how many drones and obstacles its mission has.
fn findings(run: &Run) -> Vec<(&str, usize, usize)> {
    let count = |failure: &Value, part: &str| {
        failure["inputs"].as_object().unwrap().values().next().unwrap()[part].as_array().unwrap().len()
    };
    run.failures()
        .iter()
        .map(|it| (it["relations"][0].as_str().unwrap(), count(it, "drones"), count(it, "obstacles")))
        .collect()
}

#[test]
fn the_papers_findings_come_out_shrunk() {
    assert_eq!(findings(&check("zigzag")), [("equal-manoeuvres", 1, 1)]);
    assert_eq!(findings(&check("livelock")), [("twins-arrive", 2, 0)]);
    assert_eq!(findings(&check("false-waypoint")), [("no-false-waypoint", 1, 1)]);
    let obstacles = Vec::from_iter(findings(&check("planar-lidar")).into_iter().map(|it| it.2));
    assert_eq!(obstacles, [1, 1, 1, 4]);
}

#[test]
fn the_papers_relations_hold_for_its_controller() {
    let run = check("paper");
    assert!(["avoids-both-ways", "separate-paths"].iter().all(|name| run.relation(name)["verdict"] == "held"), "{run}");
}

#[test]
fn turning_the_scene_catches_the_slip_and_spares_the_sound_controller() {
    let run = check("frame-slip");
    assert_eq!(findings(&run), [("rotate-scene", 1, 1)]);
    let paths = run.failures()[0]["figures"][0]["paths"].as_array().unwrap();
    assert_eq!(paths.len(), 2, "both flights are drawn, and none of the nudged ones");
}

#[test]
fn the_better_controller_passes() {
    for suite in ["bug", "bug-fast", "bug-rough", "bug-escapes", "bug-climbs"] {
        let run = check(suite);
        assert!(run.suite()["relations"].as_array().unwrap().iter().all(|it| it["verdict"] == "held"), "{run}");
    }
}

#[test]
fn a_wall_that_is_met_head_on_is_a_tie() {
    let project = Project::new().example("drone").link("bug", &repository().join("examples/drone/bug"));
    let walls = ["[[50, -10], [50, 10]]", "[[50, -10], [50, 14]]"]
        .map(|ends| format!("{{ mission = {{ route = [[0, 0], [100, 0]], obstacles = [{{ wall = {ends} }}] }} }}"));
    project.edit("bug.morph.toml", "{ mission = {} }", &format!("[{}]", walls.join(", ")));
    let run = project.check(&["bug.morph.toml"]);
    assert!(run.failures().is_empty(), "{run}");
}
