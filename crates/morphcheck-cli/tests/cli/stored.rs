//! What users have stored with a release opens whole. The samples in `tests/stored` are never rewritten.

use serde_json::Value;

use crate::campaigns::{assert_same, run};
use crate::environment::repository;
use crate::project::Project;

fn samples() -> Project {
    let (project, root) = (Project::new(), repository().join("crates/morphcheck-cli/tests/stored/1"));
    let mut folders = vec![root.clone()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
            match std::fs::read(&path) {
                Ok(bytes) => project.write(path.strip_prefix(&root).unwrap().to_str().unwrap(), bytes),
                Err(_) => folders.push(path),
            }
        }
    }
    project
}

fn with_journals() -> Project {
    let project = samples();
    std::fs::rename(project.path("journals"), project.path(".morphcheck")).unwrap();
    project
}

/// Later versions may add fields.
#[track_caller]
fn assert_within(old: &Value, new: &Value, place: &str) {
    match (old, new) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().for_each(|(key, own)| assert_within(own, &new[key], &format!("{place}.{key}")));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_within(old, new, place));
        }
        _ => assert_eq!(old, new, "at {place}"),
    }
}

#[test]
fn each_report_is_shown_and_written_again_with_every_field() {
    let project = samples();
    assert_eq!(project.list("reports").len(), 5);
    for name in project.list("reports").iter().map(|it| format!("reports/{it}")) {
        let shown = project.run(&["merge", &name, "--json", "report.json", "--html", "a.html", "--junit", "a.xml"]);
        assert_within(&serde_json::from_str(&project.read(&name)).unwrap(), &shown.report, &name);
    }
}

#[test]
fn each_saved_failure_fails_again_with_its_inputs() {
    let project = samples();
    let names = ["values", "history", "network"].map(|suite| format!("{suite}.failures"));
    for name in names.iter().map(|folder| format!("{folder}/{}", project.list(folder)[0])) {
        let saved: Value = serde_json::from_str(&project.read(&name)).unwrap();
        let replayed = run(&project, &["replay", &name]).exits(1);
        assert_eq!(replayed.failure(saved["kind"].as_str().unwrap())["inputs"], saved["inputs"]);
    }
}

#[test]
fn shards_are_merged() {
    let merge = |command: &str| {
        let [first, second] = [1, 2].map(|number| format!("shards/{command}-{number}.json"));
        samples().run(&["merge", &first, &second, "--json", "report.json"])
    };
    let checked = merge("check").exits(1);
    assert_eq!(
        (&checked.relation("same")["checked"], &checked.failure("violation")["inputs"]["n"]),
        (&100.into(), &7.into())
    );
    assert!(merge("mutate").exits(0).suite()["mutation"]["score"]["count"].as_u64() > Some(0));
}

#[test]
fn journals_are_resumed() {
    for args in [&["check", "long.toml"][..], &["mutate", "long.toml", "--only", "near", "--function", "bump"]] {
        let project = with_journals();
        let resumed = run(&project, &[args, &["--resume"]].concat());
        assert!(resumed.stderr.is_empty(), "{resumed}");
        _ = std::fs::remove_dir_all(project.path("long.failures"));
        assert_same(&resumed, &run(&project, args));
    }
}

#[test]
fn a_newer_format_asks_for_a_newer_morphcheck() {
    let project = with_journals();
    let first = |folder: &str| format!("{folder}/{}", project.list(folder)[0]);
    let (saved, journal) = (first("values.failures"), first(".morphcheck"));
    for (file, one, args) in [
        ("reports/check.json", "\"format\": 1", &["merge", "reports/check.json"][..]),
        (&saved, "\"format\": 1", &["replay", &saved]),
        (&journal, "\"format\":1", &["check", "long.toml", "--resume"]),
        ("long.toml", "format = 1", &["check", "long.toml"]),
    ] {
        project.edit(file, one, &one.replace('1', "2"));
        project.run(args).refuses(&[file, "format 2", "needs a newer morphcheck"]);
    }
}

#[test]
fn a_count_that_was_changed_in_a_journal_is_noticed() {
    let project = with_journals();
    project.edit(&format!(".morphcheck/{}", project.list(".morphcheck")[0]), "\"done\":", "\"done\":1");
    run(&project, &["check", "long.toml", "--resume"]).refuses(&["it is damaged", "not as it was written"]);
}
