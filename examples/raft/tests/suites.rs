//! Each suite has the outcome that the README claims. The binary is `MORPHCHECK_BINARY`, or else the workspace's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

/// Runs a suite in a folder of its own, with some of its text replaced. It has to end as it expects.
fn check(name: &str, edits: &[(&str, &str)]) -> Value {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut suite = fs::read_to_string(here.join(format!("{name}.morph.toml"))).unwrap();
    let built = [("target/debug/raft-peer", env!("CARGO_BIN_EXE_raft-peer")), ("cargo build --locked", "true")];
    for (old, new) in built.iter().chain(edits) {
        assert!(suite.contains(old), "{name} has no `{old}`");
        suite = suite.replace(old, new);
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", edits.len()));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("test.morph.toml"), suite).unwrap();
    let binary = env::var_os("MORPHCHECK_BINARY").map_or(here.join("../../target/debug/morphcheck"), PathBuf::from);
    let output = Command::new(binary).args(["check", "--json", "report.json"]).current_dir(&folder).output();
    let output = output.expect("build the workspace first, or set MORPHCHECK_BINARY");
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
    serde_json::from_slice::<Value>(&fs::read(folder.join("report.json")).unwrap()).unwrap()["suites"][0].take()
}

#[test]
fn no_term_has_two_leaders() {
    assert_eq!(check("one-term", &[])["network"]["states"], 685_167);
    assert_eq!(check("two-terms", &[])["network"]["states"], 446_274);
}

#[test]
fn a_forgotten_vote_is_caught_in_seven_steps_however_states_merge() {
    for edits in [&[][..], &[("\"views\"", "\"histories\"")]] {
        let report = check("forgets-vote", edits);
        let trace = report["failures"][0]["inputs"]["trace"].as_array().unwrap();
        assert_eq!((trace.len(), trace.iter().filter(|it| it.get("crash").is_some()).count()), (7, 1), "{trace:?}");
    }
}

#[test]
fn histories_with_equal_views_answer_alike() {
    assert_eq!(check("histories", &[])["network"]["states"], 69_041);
}

#[test]
fn a_leader_is_elected_if_timeouts_differ() {
    assert_eq!(check("elects", &[])["network"]["states"], 200_048);
    assert_eq!(check("elects", &[("crashes = 2", "drops = 1")])["network"]["states"], 8_633);
}

#[test]
fn a_peer_with_an_old_log_and_the_shortest_timeout_keeps_the_others_from_standing() {
    let edits = [
        ("crashes = 2", "crashes = 1\ndrops = 1"),
        ("20] }", "20], terms = 12 }"),
        ("peer)\" }", "peer)\", expect = 'fail' }"),
    ];
    let report = check("elects", &edits);
    let trace = report["failures"][0]["written"]["trace"].as_str().unwrap();
    assert!(
        (2..=12).all(|term| trace.contains(&format!("peer1's timer timeout fires; sends vote(term={term})"))),
        "{trace}"
    );
}

#[test]
fn equal_timeouts_split_the_votes_for_ever() {
    let report = check("split-votes", &[]);
    assert_eq!(report["network"]["states"], 273);
    assert_eq!(report["failures"][0]["origin"], "a way in of 3 steps, and a cycle of 30 steps");
}
