//! Statuses, scores, triage and exit codes of `mutate`.

use serde_json::{Value, json};

use crate::mutate_harness::{names, python};
use crate::project::{Project, text};

/// Its mutants have every status that triage leaves, except `invalid`.
pub fn mixed() -> Project {
    let source = "
        def f(n):
            steady = n + 0
            folded = 2 + 2
            share = 9 // (n + 1)
            return steady, folded, share
    ";
    python(source, "same = 'f(n)[0] == n'\nfour = 'f(n)[1] == 4'")
}

fn fraction(rate: &Value) -> [u64; 2] {
    [&rate["count"], &rate["of"]].map(|it| it.as_u64().unwrap())
}

#[test]
fn every_status_and_the_scores_that_follow() {
    let project = mixed();
    let run = project.confirms(project.mutate(&["--operator", "AOR"]).succeeds());
    let run = run.finds("killed", &["n * 0", "2 - 2"]).finds("crashed", &["n - 1", "n * 1"]);
    let run = run.finds("survived", &["9 * (", "9 / (", "9 % ("]).finds("equivalent", &["2 * 2"]);
    let run =
        run.finds("indistinct", &["n - 0"]).says("50.0 % (4 of 8)").says("1 indistinct, with the original's answer");
    let scores = ["score", "without_indistinct", "by_violation"].map(|key| fraction(&run.suite()["mutation"][key]));
    assert_eq!(scores, [[4, 8], [4, 7], [2, 8]]);
    assert_eq!(run.mutant("n - 1")["crashed_by"], json!(["same", "four"]));
    assert!(text(&run.mutant("n - 1")["reason"]).contains("ZeroDivisionError"));
}

#[test]
fn without_triage_all_that_got_through_count_against_the_score() {
    let run = mixed().mutate(&["--operator", "AOR", "--no-triage"]).succeeds().says("(4 of 9)");
    assert_eq!(run.each("status"), ["crashed", "killed", "untriaged"]);
}

#[test]
fn a_violation_after_a_crash_still_kills() {
    let project = python("def f(n):\n    return 90 // (n + 1)", "exact = 'f(n) == 90 // (n + 1)'\nsign = 'f(n) > 0'");
    let run = project.mutate(&["--operator", "AOR", "--no-triage"]).finds("killed", &["n * 1"]);
    let mutant = run.mutant("n * 1");
    assert_eq!((names(&mutant["killed_by"]), names(&mutant["crashed_by"])), (vec!["exact"], vec!["sign"]));
}

#[test]
fn a_survivor_comes_with_the_smallest_input_that_shows_it() {
    let project = python("def f(n):\n    return 7 if n > 500 else 0", "sign = 'f(n) >= 0'");
    project.edit("test.morph.toml", "[0, 9]", "[0, 100000]");
    let run = project.mutate(&["--operator", "CRP", "--cases", "3"]).exits(0).finds("survived", &["return 8"]);
    let difference = &run.mutant("return 8")["difference"];
    assert_eq!([&difference["inputs"]["n"], &difference["original"], &difference["mutant"]], [501, 7, 8]);
}

#[test]
fn calls_that_differ_only_in_a_keywords_name_are_told_apart() {
    let project = python("def f(a=0, b=0):\n    return a * 2 + b", "more = 'f(a=n) >= f(b=n)'");
    let run = project.mutate(&["--operator", "CRP"]).exits(0).finds("survived", &["a * 3"]);
    assert_eq!(run.mutant("a * 3")["difference"]["arguments"], json!([{ "name": "a", "value": 1 }]));
}

#[test]
fn an_indistinct_mutant_comes_with_the_bound_of_the_search() {
    let project = python("def f(n):\n    return n + 0", "same = 'f(n) == n'");
    project.mutate(&["--operator", "AOR", "--full"]).says("indistinct in 10 calls").says("difference: every case");
    project.edit("test.morph.toml", "[0, 9]", "[0, 100000]");
    let run = project.mutate(&["--operator", "AOR", "--cases", "3", "--full"]).finds("indistinct", &["n - 0"]);
    run.says("the first 512 values; 1,000 random cases");
}

#[test]
fn a_suggested_relation_holds_and_kills_when_it_is_pasted() {
    let suite = "
        use = ['deterministic']
        cases = 20
        subject.f = { python = 'f.py:f', arrays = 'lists' }
        inputs.x = { image = { dtype = 'uint8', width = [1, 4], height = [1, 4] } }
    ";
    let source = "def f(x):\n    return [[row[i + 0] for i in range(len(row))] for row in x]\n";
    let project = Project::new().suite(suite).file("f.py", source);
    let run = project.mutate(&["--operator", "AOR"]).finds("survived", &["i * 0"]).says("would be killed by");
    project.edit("test.morph.toml", "['deterministic']", &format!("[{}]", text(&run.mutant("i * 0")["suggestion"])));
    project.check(&[]).exits(0);
    project.mutate(&["--operator", "AOR", "--no-triage"]).finds("killed", &["i * 0"]);
}

#[test]
fn fail_under_compares_with_the_score() {
    mixed().mutate(&["--operator", "AOR", "--fail-under", "50"]).exits(0).never_says("FAILED");
    mixed().mutate(&["--operator", "AOR", "--fail-under", "50.1"]).exits(1).says("the score is under 50.1 %");
    mixed().mutate(&["--fail-under", "101"]).refuses(&["0 to 100"]);
}

#[test]
fn a_score_of_nothing_is_inconclusive_and_says_why() {
    let project = python("def f(n):\n    return 2 ** 2", "four = 'f(n) == 4'");
    project.mutate(&["--operator", "AOR", "--fail-under", "90"]).exits(3).says("there is no score");
    project.mutate(&["--operator", "ROR"]).exits(3).says("nothing to mutate");
}

#[test]
fn fail_fast_keeps_the_statuses_and_drops_the_tables() {
    let project = mixed();
    let (whole, fast) = (
        project.mutate(&["--no-triage", "--full"]),
        project.mutate(&["--no-triage", "--fail-fast", "--full"]).exits(0),
    );
    assert!(whole.mutants().iter().map(|it| &it["status"]).eq(fast.mutants().iter().map(|it| &it["status"])));
    whole.says("Detection by relation");
    fast.never_says("Detection by relation").says("no tables");
}

#[test]
fn a_budget_that_runs_out_is_inconclusive() {
    let source = "
        import time
        def f(n):
            time.sleep(0.2)  # morphcheck: skip
            return n + 0
    ";
    let project = python(source, "same = 'f(n) == n'");
    project.edit("test.morph.toml", "[0, 9]", "[0, 49]");
    let run = project.mutate(&["--budget", "100ms", "--fail-under", "1"]).exits(3).says("the budget ran out");
    assert_eq!(run.relation("same")["verdict"], "inconclusive");
    mixed().mutate(&["--budget", "600s", "--no-triage"]).succeeds();
}

#[test]
fn a_subject_that_already_fails_is_inconclusive_and_one_that_does_not_load_is_an_error() {
    let source = "def f(n):\n    return n + 1";
    python(source, "same = 'f(n) == n'").mutate(&[]).exits(3).says("already fails `same`");
    python(source, "idle = { holds = 'f(n) == n', when = 'n > 50' }").mutate(&[]).exits(3).says("no relation checked");
    python(&format!("import absent\n{source}"), "more = 'f(n) > n'").mutate(&[]).refuses(&["absent"]);
    python("def f(n:\n    return n + 1", "more = 'f(n) > n'").mutate(&[]).refuses(&["SyntaxError"]);
}

#[test]
fn a_relation_that_is_expected_to_fail_kills_nothing() {
    let relations = "known = { holds = 'f(n) == 0', expect = 'fail' }\nsign = 'f(n) >= 0'";
    let run = python("def f(n):\n    return n + n", relations).mutate(&["--operator", "AOR"]).exits(0);
    assert_eq!(run.says("expected to fail: known").each("status"), ["survived"]);
}

#[test]
fn the_report_is_the_same_for_any_number_of_jobs() {
    let project = mixed();
    project.edit("test.morph.toml", "[0, 9]", "[0, 100000]");
    let report = |jobs| project.mutate(&["--cases", "30", "--per-input", "-j", jobs]).exits(0).steady_report();
    assert_eq!(report("1"), report("3"));
}

#[test]
fn an_answer_that_varies_only_beyond_the_suites_cases_is_no_difference() {
    let source = "
        import os
        def f(n):
            noise = os.urandom(8) * (n % 97 == 40)  # morphcheck: skip
            return n + 0, noise
    ";
    let project = python(source, "same = 'f(n)[0] == n'");
    project.edit("test.morph.toml", "[0, 9]", "[0, 999]");
    let run = project.mutate(&["--cases", "3", "--operator", "AOR"]).exits(0);
    assert_eq!(run.mutant("n - 0")["status"], "indistinct");
}

#[test]
fn a_subjects_own_chance_is_no_difference_of_a_mutant() {
    for chance in [1, 64] {
        let noise = format!("noise = int(os.urandom(1)[0] < {chance})  # morphcheck: skip");
        let project =
            python(&format!("import os\ndef f(n):\n    {noise}\n    return n * 1 + noise"), "r = 'f(n) >= 0'");
        project.edit("test.morph.toml", "[0, 9]", "[0, 5000]");
        let run = project.mutate(&["--operator=AOR", "--cases=100"]);
        assert_eq!(["n // 1", "n + 1"].map(|it| &run.mutant(it)["status"]), ["indistinct", "survived"]);
    }
}
