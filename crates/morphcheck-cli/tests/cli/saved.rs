//! Saved failures, and `replay`.

use crate::project::{Project, text};

fn faulty() -> Project {
    Project::new().file("subject.py", "def f(n):\n    print('given', n)\n    return min(n, 700) ** 2").suite(
        r#"
        subject.f = "subject.py:f"
        inputs.n = { int = [0, 999] }
        relations.even = "f(-n) == f(n)"
        "#,
    )
}

#[test]
fn a_saved_failure_runs_first_even_when_no_case_would_find_it() {
    let project = faulty();
    project.edit("subject.py", "min(n, 700) ** 2", "n * n + (n == 701)");
    let saved = project.check(&[]).exits(1).failure("violation")["saved"].clone();
    assert_eq!(project.check(&["--cases", "1"]).exits(1).failure("violation")["saved"], saved);
    std::fs::remove_file(project.path(text(&saved))).unwrap();
    project.check(&["--cases", "1"]).holds(1);
}

#[test]
fn running_again_saves_nothing_new() {
    let project = faulty();
    for seed in ["0", "0", "1"] {
        project.check(&["--seed", seed, "--cases", "300"]).exits(1);
        assert_eq!(project.list("test.failures").len(), 1);
    }
}

#[test]
fn replay_shows_every_call_and_passes_once_the_bug_is_fixed() {
    let project = faulty();
    let run = project.check(&[]).exits(1);
    insta::assert_snapshot!(project.replay(run.failure("violation")).exits(1).screen());
    project.edit("subject.py", "min(n, 700)", "n");
    project.replay(run.failure("violation")).exits(0);
    project.check(&[]).holds(1000);
}

#[test]
fn a_saved_failure_replays_from_another_checkout_and_folder() {
    let first = faulty();
    let saved = first.check(&[]).exits(1).failure("violation")["saved"].clone();
    let second = Project::new();
    for name in ["subject.py", "test.morph.toml", text(&saved)] {
        second.write(&format!("moved/{name}"), first.read(name));
    }
    drop(first);
    second.run(&["replay", &format!("moved/{}", text(&saved))]).exits(1).says("701");
}

#[test]
fn a_saved_failure_that_the_inputs_no_longer_cover_is_noted_and_left_out() {
    let project = faulty();
    project.check(&[]).exits(1);
    project.edit("test.morph.toml", "[0, 999]", "[0, 699]");
    project.check(&[]).holds(700).says("no longer fits");
}

#[test]
fn a_damaged_or_missing_saved_failure_is_named() {
    let project = faulty().file("test.failures/cut.json", "{ \"format\": 1, ");
    project.check(&[]).refuses(&["cut.json"]);
    project.run(&["replay", "test.failures/cut.json"]).refuses(&["cut.json"]);
    project.run(&["replay", "test.failures/absent.json"]).refuses(&["absent.json"]);
}

#[test]
fn a_failure_replays_after_its_input_file_has_gone() {
    let project = Project::new()
        .file("data/one.json", "[1, 2, 30]")
        .suite("subject.f = 'builtins:sum'\ninputs.xs.files = 'data/*.json'\nrelations.small = 'f(xs) < 10'");
    let run = project.check(&[]).exits(1);
    std::fs::remove_dir_all(project.path("data")).unwrap();
    assert_eq!(project.replay(run.failure("violation")).exits(1).failure("violation")["inputs"]["xs"][0], 10);
}

/// Its saved failure is one that a run of a single case would not find.
fn with_a_rare_failure() -> Project {
    let project = faulty();
    project.edit("subject.py", "min(n, 700) ** 2", "n * n + (n == 701)");
    project.check(&[]).exits(1);
    project
}

#[test]
fn renaming_or_moving_a_suite_loses_no_failure() {
    let project = with_a_rare_failure();
    let rename = |old, new| std::fs::rename(project.path(old), project.path(new)).unwrap();
    let name = project.list("test.failures").remove(0);
    rename("test.morph.toml", "new.morph.toml");
    project.check(&["--cases", "1"]).exits(1).says("test.failures belongs to no suite");
    project.run(&["replay", &format!("test.failures/{name}")]).exits(1);
    rename("test.failures", "new.failures");
    project.check(&["--cases", "1"]).exits(1).never_says("belongs to no suite");
    project.run(&["replay", &format!("new.failures/{name}")]).exits(1);
    project.write("moved/subject.py", project.read("subject.py"));
    rename("new.morph.toml", "moved/new.morph.toml");
    project.check(&["--cases", "1"]).exits(1).says("new.failures belongs to no suite");
    project.edit("moved/subject.py", "n == 701", "0");
    project.check(&["--cases", "1"]).holds(1);
}

#[test]
fn renaming_a_relation_or_an_input_loses_no_failure() {
    let project = with_a_rare_failure();
    project.edit("test.morph.toml", "inputs.n", "inputs.m");
    project.edit("test.morph.toml", "even = \"f(-n) == f(n)", "mirrored = \"f(-m) == f(m)");
    let run = project.check(&["--cases", "1"]).exits(1);
    project.replay(run.failure("violation")).exits(1).says("mirrored");
}
