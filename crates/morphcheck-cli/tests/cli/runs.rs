//! Which cases run: flags, seeds, budgets, and what it costs to run many.

use std::fs;

use serde_json::{Value, json};

use crate::project::Project;

fn identity(range: &str, body: &str) -> Project {
    Project::new().file("subject.c", format!("long f(long n) {{ return {body}; }}")).suite(&format!(
        r#"
        subject.f = {{ c = "subject.c:f", args = ["long"], returns = "long" }}
        inputs.n = {{ int = {range} }}
        relations.same = "f(n) == n"
        "#
    ))
}

#[test]
fn a_space_that_fits_is_exhausted_and_a_larger_one_is_sampled() {
    let run = identity("[1, 1000]", "n").check(&[]).holds(1000).says("exhaustive");
    assert_eq!(run.suite()["exhaustive"], true);
    let run = identity("[1, 1001]", "n").check(&[]).holds(1000).says("sampled");
    assert_eq!(run.suite()["exhaustive"], false);
}

#[test]
fn a_dozen_cases_reach_beyond_the_smallest_values() {
    let run = identity("[0, 100000]", "n + (n > 1000)").check(&["--cases", "12"]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["n"], 1001);
}

#[test]
fn all_cases_find_the_one_that_fails() {
    let run = identity("[0, 19999]", "n + (n == 12345)").check(&["--cases", "all"]).exits(1);
    assert_eq!((&run.relation("same")["checked"], &run.relation("same")["failed"]), (&json!(20000), &json!(1)));
    assert_eq!(run.failure("violation")["inputs"]["n"], 12345);
}

#[test]
fn all_cases_of_an_endless_space_are_refused() {
    let project = identity("[0, 1]", "n");
    project.edit("test.morph.toml", "int =", "float =");
    project.check(&["--cases", "all"]).refuses(&["all"]);
}

#[test]
fn a_flag_overrides_the_suite_key_of_the_same_name() {
    let project = identity("[0, 99999]", "n");
    project.edit("test.morph.toml", "subject.f", "cases = 30\nseed = 4\nsubject.f");
    assert_eq!(project.check(&[]).holds(30).suite()["seed"], 4);
    assert_eq!(project.check(&["--cases", "70", "--seed", "5"]).holds(70).suite()["seed"], 5);
}

#[test]
fn a_seed_repeats_its_cases_and_another_seed_draws_others() {
    let source = "def f(n):\n    with open('seen', 'a') as file: print(n, file=file)\n    return n";
    let seen = |seed| {
        let project = Project::new().file("subject.py", source).suite(
            r#"
            subject.f = "subject.py:f"
            inputs.n = { int = [0, 1000000] }
            relations.same = "f(n) == n"
            "#,
        );
        project.check(&["-j1", "--cases", "50", "--seed", seed]).holds(50);
        project.read("seen")
    };
    assert_eq!(seen("1"), seen("1"));
    assert_ne!(seen("1"), seen("2"));
}

#[test]
fn the_report_is_the_same_for_any_number_of_jobs() {
    for flags in [&[][..], &["--fail-fast"]] {
        let report = |jobs| -> Value {
            let project = Project::new().example("sobel");
            project.edit("stride-fault.morph.toml", "expect = \"fail\"", "");
            project.check(&[&["stride-fault.morph.toml", "--jobs", jobs], flags].concat()).exits(1).steady_report()
        };
        let alone = report("1");
        assert_eq!(alone, report("2"));
        assert_eq!(alone, report("5"));
    }
}

#[test]
fn crashes_are_reported_the_same_for_any_number_of_jobs() {
    let body = "n % 97 == 50 ? *(volatile long *)0 : n + (n % 10 == 7)";
    let report = |jobs| identity("[0, 499]", body).check(&["--jobs", jobs]).exits(1).steady_report();
    assert_eq!(report("1"), report("3"));
}

#[test]
fn a_budget_alone_runs_until_it_is_spent_and_passes() {
    let run = identity("[0, 1000000000000]", "n").check(&["--budget", "2s"]).exits(0);
    assert_eq!(run.relation("same")["verdict"], "held");
}

#[test]
fn a_budget_that_cuts_the_promised_cases_short_is_inconclusive() {
    // Arrays of one shape have no bound that could grow.
    let suite = "subject.f = { python = 'builtins:len', arrays = 'lists' }\ninputs.x.array = { shape = [6, 6], dtype = 'bool' }\nrelations.same = 'f(x) == 6'";
    let run = Project::new().suite(suite).check(&["--budget", "500ms", "--cases", "all"]).exits(3);
    assert_eq!(run.says("budget").relation("same")["verdict"], "inconclusive");
}

#[test]
fn fail_fast_stops_at_the_first_failure_and_skips_later_suites() {
    let project = identity("[0, 999]", "n + (n >= 20)");
    project.write("z.morph.toml", project.read("test.morph.toml"));
    let run = project.check(&["--fail-fast"]).exits(1);
    assert_eq!(run.relation("same")["checked"], 21);
    assert_eq!(run.failure("violation")["inputs"]["n"], 20);
}

#[test]
fn every_suite_under_the_folder_runs_unless_git_ignores_it() {
    let project = identity("[0, 9]", "n").file(".gitignore", "vendor/").file("vendor/broken.morph.toml", "?");
    project.write("deep/er/other.morph.toml", project.read("test.morph.toml").replace("subject.c", "../../subject.c"));
    let run = project.check(&[]).exits(0);
    let names = Vec::from_iter(run.report["suites"].as_array().unwrap().iter().map(|suite| &suite["name"]));
    assert_eq!(names, ["other", "test"]);
}

#[test]
fn results_go_to_standard_output_and_a_pipe_gets_no_progress_or_colour() {
    let project = identity("[0, 9]", "n");
    assert_eq!(project.check(&[]).holds(10).never_says("\x1b").stderr, "");
    let report: Value = serde_json::from_str(&project.run(&["check", "--json", "-"]).exits(0).stdout).unwrap();
    assert_eq!(report["format"], 1);
}

/// In KiB. The kernel keeps the peak, so a late look misses nothing but the last moments.
fn own_peak_memory(project: &Project, cases: u64) -> u64 {
    let mut child = project.start_check(&["-j2", "--cases", &cases.to_string()]);
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = line.unwrap_or(peak);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert_eq!(project.finish(child).suite()["cases"], cases);
    peak
}

#[test]
fn a_million_cases_take_no_more_memory_than_a_hundred_thousand() {
    // Failing cases must not pile up either.
    let project = identity("[0, 1000000000000]", "n + (n % 8 == 5)");
    project.edit("test.morph.toml", r#""f(n) == n""#, "{ holds = 'f(n) == n', expect = 'fail' }");
    let [few, many] = [100_000, 1_000_000].map(|cases| own_peak_memory(&project, cases));
    // The allocator takes memory from the system in steps; ten bytes a case would be more than this.
    assert!(many < few + 8 * 1024 && many < 100_000, "{few} KiB, then {many} KiB");
}

#[test]
fn a_budget_that_ends_after_a_handful_of_cases_is_inconclusive() {
    let slow = |range| {
        let project = identity(range, "usleep(200000), n");
        project.edit("subject.c", "long f", "#include <unistd.h>\nlong f");
        project
    };
    for range in ["[0, 99]", "[0, 1000000]"] {
        slow(range).check(&["--budget", "500ms", "-j1"]).exits(3).says("the run ended early");
    }
    slow("[0, 1]").check(&["--budget", "60s"]).holds(2);
}
