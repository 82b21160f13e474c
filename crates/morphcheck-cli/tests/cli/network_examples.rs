//! `examples/lock-server` and `examples/two-phase-commit`, in both languages. `examples/raft` has tests of its own.

use std::fs;
use std::process::Command;

use crate::environment::{built, is_full_size, plain_python, repository};
use crate::project::{Project, Run};

/// A copy of an example, with the worker that is built in the repository.
fn example(name: &str) -> Project {
    let package = format!("examples/{name}");
    let project = Project::new().example(name).link("built", &built(&package, &[]));
    for suite in project.list("").iter().filter(|it| it.ends_with(".morph.toml")) {
        let text = project.read(suite).replace("target/debug", "built").replace("target/release", "built");
        project.write(suite, text.replace("build = \"cargo", "build = \"true"));
    }
    project.link("src", &repository().join(package).join("src"))
}

fn check(project: &Project, suite: &str) -> Run {
    project.check(&[&format!("{suite}.morph.toml")]).exits(0)
}

fn states(run: &Run) -> u64 {
    run.suite()["network"]["states"].as_u64().unwrap()
}

#[test]
fn the_late_grant_is_found_in_six_steps_in_both_languages() {
    let project = example("lock-server");
    let [python, rust] = ["late-grant", "late-grant-rust"].map(|suite| check(&project, suite));
    let trace = &python.failure("violation")["inputs"]["trace"];
    assert_eq!(trace.as_array().unwrap().len(), 6, "{python}");
    assert_eq!(trace, &rust.failure("violation")["inputs"]["trace"], "{rust}");
    assert_eq!([states(&python), states(&rust)], [138; 2]);
}

#[test]
fn the_mended_lock_passes_with_the_same_states_in_both_languages() {
    let project = example("lock-server");
    for (suite, count) in
        [("three-clients", 2959)].into_iter().chain(is_full_size().then_some(("two-clients", 218_023)))
    {
        for language in ["", "-rust"] {
            assert_eq!(states(&check(&project, &format!("{suite}{language}")).holds(1)), count, "{suite}{language}");
        }
    }
}

#[test]
fn the_manuals_first_suite_passes() {
    let page = fs::read_to_string(repository().join("docs/networks.md")).unwrap();
    let suite = page.split("```").find_map(|it| it.strip_prefix("toml\n")).unwrap();
    check(&Project::new().example("lock-server").suite(suite), "test").holds(1);
}

#[test]
fn random_walks_of_six_steps_seldom_find_the_late_grant() {
    let script = repository().join("examples/lock-server/random_walks.py");
    let output = Command::new(plain_python()).arg("-B").arg(script).args(["--walks", "1000"]).output().unwrap();
    assert!(output.stdout.starts_with(b"up to 6 steps, requests = 1: 14 of 1,000 walks"), "{output:?}");
}

#[test]
fn two_phase_commit_has_the_states_of_a_model_written_for_stateright() {
    let plain = is_full_size().then(|| built("benches/network", &[]).join("plain-stateright"));
    let project = example("two-phase-commit");
    for (resources, count) in [(3, 288), (5, 8832)] {
        if let Some(plain) = &plain {
            let output = Command::new(plain).arg(resources.to_string()).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{count}\n"), "{output:?}");
        }
        for name in ["python", "rust", "liveness"] {
            let suite = project.read(&format!("{name}.morph.toml"));
            project.write("test.morph.toml", suite.replace("resource = 5", &format!("resource = {resources}")));
            assert_eq!(states(&check(&project, "test").holds(1)), count, "{name}");
        }
    }
}
