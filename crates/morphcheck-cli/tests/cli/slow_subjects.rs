//! What a run does to spare calls, and to tell of a failure before it ends.

use std::io::{BufRead, BufReader};

use crate::campaigns;
use crate::project::{Project, Run, pixels, signal};

/// A subject of one argument, `x`, that counts its calls in a file.
fn counting(body: &str) -> String {
    format!("import os, time\ndef f(x):\n    with open('calls', 'a') as calls:\n        calls.write('.')\n    {body}\n")
}

fn mirroring() -> Option<Project> {
    Some(Project::with_numpy()?.file("s.py", counting("return x[:, ::-1]")))
}

fn of_numbers(body: &str, inputs: &str, relations: &str) -> Project {
    let suite = format!("subject.f = 's.py:f'\ninputs.x = {inputs}\n[relations]\n{relations}");
    Project::new().file("s.py", counting(body)).file("test.morph.toml", suite)
}

fn counts(run: &Run, relation: &str) -> [u64; 2] {
    ["checked", "failed"].map(|field| run.relation(relation)[field].as_u64().unwrap())
}

#[test]
fn the_header_counts_every_call() {
    for flags in [&["--jobs=1"][..], &["--jobs=2"], &["--fail-fast"]] {
        let Some(project) = mirroring() else { return };
        let run = project.check(&[&["s.py:f", "--use=symmetry"], flags].concat()).exits(1);
        let calls = project.read("calls").len();
        assert_eq!(run.says(&format!(" {} calls", morphcheck::words::grouped(calls as u64))).suite()["calls"], calls);
    }
}

#[test]
fn fail_fast_gives_the_smallest_failure_within_a_hundred_calls() {
    for seed in ["0", "1", "2"] {
        let Some(project) = mirroring() else { return };
        let run = project.check(&["s.py:f", "--use=symmetry", "--fail-fast", "--jobs=1", "--seed", seed]).exits(1);
        assert_eq!(pixels(&run.failure("violation")["inputs"]["x"]), 2, "{run}");
        assert!(project.read("calls").len() <= 100, "{run}");
    }
}

#[test]
fn a_failure_is_shown_while_the_run_goes_on() {
    let project = of_numbers("time.sleep(0.2)\n    return x + 1", "{ int = [0, 399] }", "same = 'f(x) == x'");
    let mut child = project.start_check(&["--jobs=1"]);
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(said.next().unwrap().contains("a failure is confirmed"));
    assert!(said.any(|line| line.contains("f(x) == x")));
    assert!(project.read("calls").len() < 200);
    signal(child.id(), "INT");
    said.for_each(drop);
    project.finish(child).failure("violation");
}

#[test]
fn an_expected_failure_is_not_announced() {
    let relations = "same = { holds = 'f(x) == x', expect = 'fail' }";
    let project = of_numbers("time.sleep(0.1)\n    return x + 1", "{ int = [0, 24] }", relations);
    project.check(&["--jobs=1"]).exits(0).never_says("is confirmed");
}

const THREE: &str = "often = 'f(x) == x'\nseldom = 'f(x) % 200 != 7'\nnever = 'f(x) >= x'";

#[test]
fn a_relation_that_keeps_failing_stops_and_the_others_go_on() {
    let project = of_numbers("return x + x % 3", "{ int = [0, 1000000] }", THREE);
    let run = project.check(&["--jobs=2"]).exits(1).says("since so many of them failed");
    assert_eq!(["often", "seldom", "never"].map(|it| counts(&run, it)[0]), [128, 1000, 1000]);
}

#[test]
fn failures_are_all_counted_where_their_number_is_a_result() {
    let project = of_numbers("return x + x % 3", "{ int = [0, 899] }", THREE);
    assert_eq!(counts(&project.check(&[]).exits(1), "often"), [900, 600]);
    let relations = "often = { holds = 'f(x) == x', may-fail = 0.9 }";
    let project = of_numbers("return x + x % 3", "{ int = [0, 1000000] }", relations);
    assert_eq!(counts(&project.check(&[]).exits(0), "often")[0], 1000);
}

#[test]
fn many_expected_failures_hide_no_later_exception() {
    let relations = "often = { holds = 'f(x) == x', expect = 'fail' }";
    let body = "assert os.path.getsize('calls') != 900\n    return x + 1";
    of_numbers(body, "{ int = [0, 1000000] }", relations).check(&["--jobs=1"]).exits(1);
}

#[test]
fn shards_stop_a_relation_where_one_run_does() {
    let project = || of_numbers("return x + x % 3", "{ int = [0, 1000000] }", THREE);
    let (whole, apart) = (project().check(&[]).exits(1), project());
    let reports = campaigns::shards(&apart, &["check"], 3);
    let merged = apart
        .run(&[&["merge", "--json=report.json"], &Vec::from_iter(reports.iter().map(String::as_str))[..]].concat());
    assert_eq!(merged.exits(1).suite()["relations"], whole.suite()["relations"]);
}

#[test]
fn all_workers_shrink_one_failure_and_reach_what_one_does() {
    let shrunk = |jobs| {
        let body = "print(os.getpid(), file=open('ids', 'a'))\n    time.sleep(0.006)\n    return sum(x) < 165 or len(set(x)) < 2";
        let project = of_numbers(body, "{ list = { of = { int = [20, 300] }, length = [16, 24] } }", "r = 'f(x)'");
        let run = project.check(&["--cases=1", jobs]).exits(1);
        (run.steady_report(), project.read("ids"))
    };
    let ((alone, _), (together, ids)) = (shrunk("--jobs=1"), shrunk("--jobs=3"));
    assert_eq!(alone, together);
    let ids = Vec::from_iter(ids.lines());
    assert!(ids.windows(3).any(|it| it[0] == it[2] && it[0] != it[1]), "no two processes took turns");
}
