//! Ways in which a failure could end in exit 0, or good input in a panic.

use crate::project::Project;

const SUBJECTS: &str = "
    import os
    seen = set()
    def tired(x):
        seen.add(x)
        if len(seen) > 4: raise ValueError('tired')
        return 0
    def moody(x):
        seen.add(x)
        if x == 5 and {2, 3, 4} <= seen: raise ValueError('tired')
        return -(x == 5)
    def changing(x):
        return x if x != 7 else 'seven' if os.path.exists('changed') else -1
    def plain(x):
        return x + 1 if x >= -5 else x
    def only_true(f, x):
        if f(x) == f(x + 1): return True
    def unused(f, x):
        ok = f(x) == f(x + 1)
    def bare(f, x):
        all([f(x) == f(x + 1)])";

fn project(function: &str, rest: &str) -> Project {
    let input = if rest.contains("inputs") { "" } else { "inputs.x.int = [0, 9]" };
    Project::new().source("s.py", SUBJECTS).suite(&format!("subject.f = 's.py:{function}'\n{input}\n{rest}"))
}

#[test]
fn what_one_relation_expects_does_not_excuse_another() {
    let relations = "relations.k = { holds = 'f(x + 100) >= 0', expect = 'exception' }\nrelations.r = 'f(x) >= 0'";
    project("tired", relations).check(&["--jobs", "1"]).exits(1);
}

#[test]
fn an_expected_violation_does_not_stand_for_an_exception() {
    let project = project("moody", "relations.r = { holds = 'f(x) >= 0', expect = 'fail' }");
    project.check(&["--jobs", "1"]).says("ValueError").exits(1);
}

#[test]
fn a_python_relation_that_claims_nothing_is_an_error() {
    for name in ["only_true", "unused", "bare"] {
        project("plain", &format!("relations.r.python = 's.py:{name}'")).check(&[]).exits(2);
    }
}

#[test]
fn a_saved_failure_that_has_become_an_error_is_told() {
    let project = project("changing", "relations.r = 'f(x) >= 0'");
    project.check(&[]).exits(1);
    project.file("changed", "").check(&["--cases", "1"]).refuses(&["in the saved failure"]);
}

#[test]
fn a_required_score_needs_a_mutant() {
    let suite = "subject.f.command = ['cat']\ninputs.x.int = [0, 1]\nrelations.r = 'f(x) == x'";
    let project = Project::new().file("a.morph.toml", suite).file("b.morph.toml", suite);
    project.run(&["mutate"]).exits(0);
    project.run(&["mutate", "--fail-under", "90"]).says("no suite has a mutant").exits(3);
}

#[test]
fn mutate_takes_a_filter_that_few_cases_pass() {
    let project =
        project("plain", "inputs.x = { int = [0, 1000000], where = 'x % 100 == 37' }\nrelations.r = 'f(x) > x'");
    project.finish(project.reporting(&["mutate", "--function", "plain"]).spawn().unwrap()).exits(0);
}
