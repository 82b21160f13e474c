//! What the terminal shows, and in which order.

use crate::project::{Project, Run};

const SOURCE: &str = "
    def double(x):
        return 2 * x

    def pad(x, mode):
        return x + (mode == 'wrap')";

fn project() -> Project {
    let suite = |function: &str, relations: &str| {
        format!(
            "subject.f = 'own.py:{function}'\ninputs.x.int = [0, 99]\ninputs.mode.values = ['wrap', 'edge']\n{relations}"
        )
    };
    Project::new()
        .source("own.py", SOURCE)
        .file("a.morph.toml", suite("pad", "relations.same = 'f(x, mode) == x'"))
        .file("b.morph.toml", suite("double", "relations.grows = { holds = 'f(x) > x', when = 'x > 9' }"))
}

fn lines(run: &Run) -> Vec<&str> {
    run.stdout.lines().collect()
}

#[test]
fn failures_come_last_with_their_function_their_rate_and_a_closing_line() {
    let run = project().check(&[]).exits(1).says("f is pad, in own.py:4").says("100 of 200 cases failed (50 %)");
    let run = run.says(r#"200 cases, exhaustive: x 0 to 99; mode "edge", "wrap""#).never_says("ruled out");
    let lines = lines(&run);
    assert!(
        lines[0].starts_with("b  1 relation held") && lines[1].starts_with("  scope") && lines[2].is_empty(),
        "{run}"
    );
    assert!(lines[lines.len() - 3].contains("morphcheck replay a.failures/"), "{run}");
    assert!(lines[lines.len() - 1].starts_with("failed: 1 failure found. Next: "), "{run}");
    let [failed, held] = [0, 1].map(|at| &run.report["suites"][at]);
    assert_eq!(failed["failures"][0]["frequency"], serde_json::json!({ "failed": 100, "checked": 200 }));
    assert_eq!(failed["failures"][0]["places"][0]["function"], "pad");
    assert_eq!(held["relations"][0]["when"], "x > 9");
}

#[test]
fn verbose_has_each_relation_and_the_whole_scope() {
    let run = project().check(&["b.morph.toml", "--verbose"]).exits(0).says("held grows 90 cases, 10 skipped");
    run.says("x = { int = [0, 99] }")
        .says("ruled out there: a violation of grows (in 90)")
        .says("passed: 1 relation held.");
}

#[test]
fn the_first_command_fits_a_screen_and_a_narrow_terminal() {
    let project = Project::new().example("sobel");
    let run = project.check(&["--cases", "100"]).exits(0).says("XFAIL");
    assert!(lines(&run).len() <= 24 && lines(&run).iter().all(|it| it.chars().count() <= 120), "{run}");
    let narrow = project.with_variable("COLUMNS", "50").check(&["stride-fault.morph.toml", "--verbose"]).exits(0);
    assert!(lines(&narrow).iter().all(|it| it.chars().count() <= 50), "{narrow}");
    narrow
        .says("fails when f is given an image with width % 4 != 0")
        .says("morphcheck replay \\ stride-fault.failures/");
}

#[test]
fn mutate_leads_with_one_score_and_has_its_tables_on_request() {
    let project = project();
    let mutate =
        |flags: &[&str]| crate::campaigns::run(&project, &[&["mutate", "b.morph.toml"], flags].concat()).exits(0);
    let run = mutate(&[])
        .says("MISSED")
        .says("in code that no input reached: own.py:5")
        .never_says("Detection by")
        .never_says("by a violation");
    assert!(run.stdout.starts_with("b  score ") && run.stdout.matches("score").count() == 1, "{run}");
    mutate(&["--full"]).says("Detection by relation").says("Detection by operator").says("by a violation");
}

#[test]
fn nothing_is_claimed_of_skipped_cases_or_of_suites_that_were_not_run() {
    let project = project();
    project.check(&["b.morph.toml", "-v"]).exits(0).says("out-of-memory error (in the cases that were not skipped)");
    project.check(&["--fail-fast"]).exits(1).says("these suites were not run: b");
}

#[test]
fn a_replay_does_not_pass_a_function_that_has_lost_its_return() {
    let project = project()
        .file("a.morph.toml", "subject.f = 'own.py:double'\ninputs.x.int = [1, 9]\nrelations.even = 'f(x) == f(-x)'");
    let failure = project.check(&["a.morph.toml"]).exits(1).failure("violation").clone();
    project.edit("own.py", "return 2 * x", "2 * x");
    project.replay(&failure).exits(3).says("nothing to compare").says("inconclusive: ");
    project.edit("own.py", "2 * x", "return x * x");
    project.replay(&failure).exits(0).says("passed: ");
}

#[test]
fn a_decorated_function_goes_by_the_name_that_the_suite_gives() {
    let decorated = "def logged(f):\n    return lambda x: f(x)\n@logged\ndef double(x):\n    return 0";
    project().file("own.py", decorated).check(&["b.morph.toml"]).exits(1).says("f is double, in own.py ");
}
