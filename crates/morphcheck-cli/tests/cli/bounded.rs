//! Spaces that are enumerated, dependent, filtered or grown, and the scope that a run reports.

use serde_json::{Value, json};

use crate::project::{Project, Run};

const SUBJECT: &str = "
    import json

    def record(*args):
        with open('calls', 'a') as file:
            print(json.dumps(args, default=sorted), file=file)
        return True

    def size(value):
        return len(value)

    def add(a, b):
        return a + b
";

fn project(inputs: &str, relations: &str) -> Project {
    let subjects = ["record", "size", "add"].into_iter().filter(|name| relations.contains(&format!("{name}(")));
    let subjects = String::from_iter(subjects.map(|name| format!("{name} = \"subject.py:{name}\"\n")));
    let suite = format!("[subject]\n{subjects}[inputs]\n{inputs}\n[relations]\n{relations}\n");
    Project::new().source("subject.py", SUBJECT).file("test.morph.toml", suite)
}

/// The sorted arguments of every call of an exhaustive run.
fn members(inputs: &str, arguments: &str) -> Vec<String> {
    let project = project(inputs, &format!("r = 'record({arguments})'"));
    let run = project.check(&["--jobs", "1"]).exits(0);
    assert_eq!(scope(&run)["reached"], "all", "{run}");
    let mut calls = Vec::from_iter(project.read("calls").lines().map(|line| line.replace(' ', "")));
    calls.sort();
    assert_eq!(scope(&run)["cases"], calls.len(), "{run}");
    calls
}

#[track_caller]
fn scope(run: &Run) -> &Value {
    match run.suite()["scope"].as_array().map(Vec::as_slice) {
        Some([scope]) => scope,
        _ => panic!("expected one scope{run}"),
    }
}

#[test]
fn sets_and_grids_give_each_member_once() {
    let sets = members("s = { set = { of = { int = [1, 3] }, size = [1, 2] } }", "sorted(s)");
    assert_eq!(sets, ["[[1,2]]", "[[1,3]]", "[[1]]", "[[2,3]]", "[[2]]", "[[3]]"]);
    assert_eq!(members("g = { grid = { from = 0, to = 0.3, step = 0.1 } }", "g"), ["[0.0]", "[0.1]", "[0.2]", "[0.3]"]);
    let points = members("g = { grid = { from = [0, 0], to = [1, 1] }, where = 'g[0] <= g[1]' }", "g");
    assert_eq!(points, ["[[0,0]]", "[[0,1]]", "[[1,1]]"]);
}

#[test]
fn inputs_depend_on_others_in_any_order() {
    let inputs =
        "d = { computed = 'n * 10 + c' }\nc = { each = 'range(b)' }\nb = { int = [2, 'n'] }\nn = { int = [0, 3] }";
    assert_eq!(members(inputs, "b, d"), ["[2,20]", "[2,21]", "[2,30]", "[2,31]", "[3,30]", "[3,31]", "[3,32]"]);
}

#[test]
fn relations_that_reach_the_same_inputs_share_their_calls_and_their_scope() {
    let inputs = "a = { int = [0, 4] }\nb = { computed = '2 * a' }";
    let run = project(inputs, "even = 'add(b, b) % 2 == 0'\nexact = 'add(b, b) == 4 * a'").check(&[]).holds(5);
    assert_eq!(run.suite()["calls"], 5, "{run}");
    assert_eq!(scope(&run)["held"], json!([{ "relation": "even", "cases": 5 }, { "relation": "exact", "cases": 5 }]));
}

#[test]
fn a_failure_shrinks_within_the_filter_and_replays() {
    let inputs = "a = { int = [0, 9999], where = 'a % 7 == 3' }\nb = { int = ['a', 'a + 50'] }";
    let project = project(inputs, "small = 'add(a, b) < 10'");
    let run = project.check(&[]).exits(1);
    let inputs = &run.failure("violation")["inputs"];
    assert!([json!({ "a": 3, "b": 7 }), json!({ "a": 10, "b": 10 })].contains(inputs), "{run}");
    project.replay(run.failure("violation")).exits(1);
    project.check(&[]).exits(1).says("the saved failure");
}

#[test]
fn a_space_without_cases_is_inconclusive() {
    for inputs in ["a = { int = [0, 5], where = 'a > 9' }", "n = { int = [0, 3] }\na = { int = ['n + 5', 4] }"] {
        project(inputs, "r = 'record(a)'").check(&[]).exits(3).says("no case").never_says("ruled out");
    }
}

#[test]
fn bad_dependencies_and_filters_are_refused() {
    for (inputs, words) in [
        ("a = { computed = 'b' }\nb = { each = '[a]' }", "depends on itself"),
        ("a = { int = [0, 500], where = 'a' }", "must be true or false"),
        ("a = { int = [0, 5], where = 'z > 1' }", "`z`"),
        ("n = { int = [1, 2] }\na = { each = 'n' }", "must give a list"),
        ("n = { int = [1, 2] }\na = { int = [0, 'n / 4'] }", "must give whole numbers"),
        ("a = { grid = { from = 1, to = 0 } }", "a grid goes up"),
        ("a = { set = { of = { int = [0, 1] }, size = 3 } }", "can't have 3 items"),
    ] {
        project(inputs, "r = 'record(a)'").check(&["--jobs", "2"]).refuses(&[words]);
    }
}

#[test]
fn a_space_of_any_size_is_counted() {
    let inputs = "p = { permutation = 1000 }\ng = { grid = { from = [0, 0], to = [10, 10] }, where = 'g[0] < g[1]' }";
    let run = project(inputs, "p = 'size(p) > 0'\ng = 'size(g) > 0'").run(&["inputs", "test.morph.toml"]);
    run.exits(0).says("about 4.02e2567").says("at most 121 cases");
}

#[test]
fn only_the_cases_that_a_filter_allows_are_written() {
    let project = project("a = { int = [0, 9], where = 'a % 3 == 0' }", "r = 'record(a)'");
    project.run(&["inputs", "test.morph.toml", "--write", "out"]).exits(0);
    assert_eq!(project.list("out/a").len(), 4);
}

#[test]
fn a_budget_grows_the_bound_and_names_the_last_one_completed() {
    let project = project("x = { list = { of = { int = [0, 1] }, length = [0, 200] } }", "r = 'size(x) == len(x)'");
    project.check(&["--cases", "all"]).refuses(&["too many cases", "budget"]);
    for flags in [&["--budget", "2s", "--cases", "all"][..], &["--budget", "2s"]] {
        let run = project.check(flags);
        // A busy machine may complete no bound at all.
        let Some(bound) = run.suite()["scope"][0]["bound"].as_u64() else { continue };
        assert!(scope(&run)["cases"].as_u64().unwrap() >= (2 << bound) - 1, "{run}");
        run.exits(0).says(&format!("every case with the length of x up to {bound}:"));
    }
}

#[test]
fn a_bound_that_takes_in_every_case_ends_the_run() {
    let project = project("x = { list = { of = { int = [0, 1] }, length = [0, 4] } }", "r = 'size(x) == len(x)'");
    let run = project.check(&["--cases", "all", "--budget", "600s"]).holds(31);
    assert_eq!(run.suite()["exhaustive"], true, "{run}");
}

#[test]
fn samples_and_failed_relations_rule_nothing_out() {
    let run = project("a = { float = [0, 1] }", "r = 'add(a, 0) == a'").check(&["--cases", "20", "-v"]);
    run.exits(0).says("nothing is ruled out beyond those");
    let run = project("a = { int = [0, 3] }", "good = 'add(a, 0) == a'\nbad = 'add(a, a) < 6'").check(&[]).exits(1);
    assert_eq!(scope(&run)["held"], json!([{ "relation": "good", "cases": 4 }]));
    let run = project("a = { values = ['x', 1] }", "r = 'size(a) == 1'").check(&[]).exits(1);
    assert_eq!(scope(&run)["unseen"], json!([]), "{run}");
}

#[test]
fn mutants_meet_only_the_cases_that_a_filter_allows() {
    let suite = "subject.f = 'f.py:f'\ninputs.a = { int = [-5, 5], where = 'a > 0' }\nrelations.r = 'f(a) == a + 1'";
    let project = Project::new().file("f.py", "def f(a):\n    return a + 1 if a > 0 else a * 7\n").suite(suite);
    let run = project.mutate(&["--no-triage"]).exits(0);
    let is_killed = |it: &&Value| it["status"] == "killed";
    let killed = run.mutants().iter().filter(is_killed).count();
    assert!(0 < killed && killed < run.mutants().len(), "{run}");
}
