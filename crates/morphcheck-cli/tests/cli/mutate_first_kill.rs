//! `mutate --first-kill`: the matrix's score and survivors, and no claim that would take the matrix.

use serde_json::{Value, json};

use crate::campaigns::{assert_same, merge, shards};
use crate::mutate_harness::python;
use crate::mutate_verdicts::mixed;
use crate::project::Run;

const FIRST_KILL: [&str; 3] = ["--first-kill", "--operator", "AOR"];

fn undetected(run: &Run) -> Vec<&Value> {
    run.mutants().iter().filter(|it| it["status"] != "killed" && it["status"] != "crashed").collect()
}

#[test]
fn the_score_and_the_survivors_are_the_matrixs_and_nothing_else_is_claimed() {
    let project = mixed();
    let run = |flags: &[&str]| {
        let run = project.mutate(&[flags, &["--full", "--html", "a.html", "--junit", "a.xml"]].concat()).exits(0);
        let all = [&*run.stdout, &project.read("a.html"), &project.read("a.xml")].concat().to_lowercase();
        (run, ["by a violation", "kill matrix", " crashed", "detection by"].map(|it| all.contains(it)))
    };
    let ((whole, whole_claims), (first, first_claims)) = (run(&FIRST_KILL[1..]), run(&FIRST_KILL));
    assert_eq!((whole_claims, first_claims), ([true; 4], [false; 4]));
    assert_eq!(undetected(&whole), undetected(&first));
    let (old, new) = (&whole.suite()["mutation"], &first.suite()["mutation"]);
    assert_eq!([&old["score"], &Value::Null, &Value::Null], [&new["score"], &new["by_violation"], &new["tables"]]);
    assert!(first.suite()["calls"].as_u64() < whole.suite()["calls"].as_u64());
    assert!(first.stdout.contains(&format!("{} detected", old["score"]["count"])), "{first}");
}

#[test]
fn a_crash_ends_a_row_where_fail_fast_goes_on_to_a_violation() {
    let project = python("def f(n):\n    return 20 // (n + 1) * (n + 1)", "most = 'f(n) <= 20'\nsign = 'f(n) >= 0'");
    let status = |flag| project.mutate(&[flag, "--no-triage", "--operator", "CRP"]).exits(0).each("status").join(" ");
    assert_ne!(status("--first-kill"), status("--fail-fast"));
    project.mutate(&["--first-kill", "--per-input"]).refuses(&["--per-input"]);
    project.mutate(&["--first-kill", "--compare", "most", "sign"]).refuses(&["--compare"]);
}

#[test]
fn a_case_goes_to_further_relations_first_where_an_answer_has_changed_and_last_where_none_has() {
    let source = "def f(n):\n    return n if n < 9 or 9 < n < 100 else n + 0";
    let project = python(source, "far = 'f(n + 100) == n + 100'\nsign = 'f(n) >= 0'");
    let killers = |flags: &[&str]| project.mutate(flags).exits(0).mutant("n * 0")["killed_by"].clone();
    assert_eq!(killers(&["--first-kill", "--no-triage", "--operator", "AOR"]), json!(["far"]));

    let project = python("def f(n):\n    return n + 0", "next = 'f(n + 1) == n + 1'\nsame = 'f(n) == n'");
    project.edit("test.morph.toml", "[0, 9]", "[1, 9]");
    let killers = |flag| project.mutate(&[flag, "--no-triage"]).exits(0).mutant("n * 0")["killed_by"].clone();
    assert_eq!([killers("--first-kill"), killers("--fail-fast")], [json!(["same"]), json!(["next"])]);
}

#[test]
fn jobs_and_shards_give_one_report_and_a_matrix_is_not_mixed_in() {
    let project = mixed();
    let args = ["mutate", "--first-kill", "--no-triage"];
    let [one, three] = ["-j1", "-j3"].map(|jobs| project.mutate(&[&args[1..], &[jobs]].concat()));
    assert_same(&one, &three);
    assert_eq!(one.suite()["calls"], three.suite()["calls"]);
    let files = shards(&project, &args, 2);
    assert_same(&merge(&project, &files), &one);
    project.write(&files[1], project.mutate(&["--no-triage", "--shard", "2/2"]).report.to_string());
    merge(&project, &files).refuses(&["from another run"]);
}

#[test]
fn a_mutant_that_spoils_a_cache_meets_the_calls_in_the_matrixs_order() {
    let source = "seen = {}\ndef f(a, b):\n    key = (a, b // 1)\n    if key not in seen:\n        seen[key] = a + b\n    \
                  return seen[key]";
    for relations in [
        "two = 'f(n, 0) <= n and f(n, 4) >= 0'\none = 'f(n, 1) <= n + 1'",
        "two = 'f(n, 1) <= n + 1 and f(n, 0) == n'\none = 'f(n, 0) >= n'",
    ] {
        let project = python(source, relations);
        let [whole, first] = [&FIRST_KILL[1..], &FIRST_KILL].map(|flags| project.mutate(flags).exits(0));
        assert_eq!(undetected(&whole), undetected(&first));
    }
}
