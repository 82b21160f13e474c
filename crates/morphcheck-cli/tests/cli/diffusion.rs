//! The finite-element study in full, for `scripts/test-studies`. `examples` runs a sample of it.

use serde_json::json;

use crate::environment::is_full_size;
use crate::project::Project;

const CHECKED: [(&str, u64); 6] = [
    ("finite", 1536),
    ("mirror", 768),
    ("point-symmetry", 1536),
    ("conservation", 768),
    ("smoothing", 1376),
    ("memory", 1536),
];

#[test]
fn the_correct_solver_raises_no_alarm() {
    let Some(project) = Project::scientific().filter(|_| is_full_size()) else { return };
    let run = project.example("diffusion").check(&["diffusion.morph.toml"]).exits(0).never_says("a constant function");
    for (name, checked) in CHECKED {
        let it = run.relation(name);
        assert!(it["verdict"] == "held" && it["checked"] == checked && it["exhaustive"] == true, "{it}{run}");
    }
    assert_eq!(run.suite()["scope"].as_array().unwrap().len(), 1, "{run}");
    run.says("all 1,536 cases").says("want of memory, leak");
}

#[test]
fn the_lumped_mass_and_the_leak_are_each_named_by_their_options() {
    let Some(project) = Project::scientific().filter(|_| is_full_size()) else { return };
    let run = project.example("diffusion").check(&["faults.morph.toml"]).exits(0);
    let [lumping, leak] = run.failures() else { panic!("expected two failures{run}") };
    assert_eq!(
        lumping["when"],
        r#"shape == "simplex" and dimension == 3 and basis == "quadratic" and mass == "lumped""#
    );
    assert_eq!(lumping["relations"], json!(["smoothing", "point-symmetry", "conservation"]), "{run}");
    assert_eq!((&leak["kind"], &leak["when"]), (&json!("leak"), &json!("dimension == 3 and rendering == True")));
    // Symmetry and conservation fail through rounding errors that grow, so their counts depend on the machine.
    for (name, failed) in [("finite", 0), ("mirror", 0), ("smoothing", 84), ("memory", 384)] {
        assert_eq!(run.relation(name)["failed"], failed, "{name}{run}");
    }
}
