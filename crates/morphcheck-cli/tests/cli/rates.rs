//! Claims about a rate.

use crate::project::Project;

fn project(inputs: &str, keys: &str) -> Project {
    let suite = format!("subject.f = 'rare.py:f'\ninputs.x = {inputs}\nrelations.r = {{ holds = 'f(x)', {keys} }}");
    Project::new().file("rare.py", "def f(x): return x % 100 >= 4").suite(&suite)
}

#[test]
fn a_whole_set_is_judged_exactly_and_its_failing_cases_are_named() {
    let run = project("{ int = [0, 99] }", "may-fail = 0.04").check(&[]).exits(0).says("x = 3");
    assert_eq!(run.relation("r")["failed"], 4);
    project("{ int = [0, 99] }", "may-fail = 0.039").check(&[]).exits(1).says("4 of 100");
    project("{ values = [0, 0, 0, 9] }", "may-fail = 0.6").check(&[]).exits(1).says("3 of 4");
}

#[test]
fn a_sample_is_judged_by_an_interval_and_is_open_while_that_spans_the_bound() {
    let sampled = |keys, cases| project("{ int = [0, 1000000000] }", keys).check(&["--cases", cases]);
    sampled("may-fail = 0.1", "1000").exits(0);
    sampled("may-fail = 0.01", "1000").exits(1);
    sampled("may-fail = 0.05", "50").exits(3);
}

#[test]
fn an_exception_is_no_part_of_the_rate() {
    let project = project("{ int = [0, 99] }", "may-fail = 0.5");
    project.write("rare.py", "def f(x): return 1 / x > 0");
    project.check(&[]).exits(1).says("ZeroDivisionError");
}

#[test]
fn a_fraction_of_single_values_is_refused_and_shrink_false_keeps_the_case() {
    let project = project("{ int = [1000, 1000000000] }", "shrink = false");
    project.check(&[]).exits(1).never_says("x = 1000\n");
    project.edit("test.morph.toml", "false", "true");
    project.check(&[]).exits(1).says("x = 1000\n");
    project.edit("test.morph.toml", "'f(x)', shrink = true", "'f(x) == f(x + 1)', tolerance.fraction = 0.5");
    project.check(&[]).refuses(&["may-fail"]);
}
