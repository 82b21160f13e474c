//! What differs between versions of Python. `scripts/test-pythons` runs these under the oldest and the newest.

use crate::campaigns::run;
use crate::project::{Project, text};

fn project(source: &str, relation: &str) -> Project {
    Project::new()
        .source("s.py", source)
        .suite(&format!("subject.f = 's.py:f'\ninputs.x.int = [0, 9]\nrelations.r = {relation}"))
}

#[test]
fn a_module_with_annotations_is_mutated() {
    let mutated = run(&project("def f(x):\n    return x + K\nK: int = 3", "'f(x) == x + 3'"), &["mutate"]).exits(0);
    assert_eq!(mutated.suite()["mutation"]["score"]["percent"], 100.0, "{mutated}");
}

#[test]
fn an_exception_is_not_named_by_its_note() {
    let source = "def f(x):\n    error = ValueError('bad')\n    error.__notes__ = ['a note']\n    raise error";
    let run = project(source, "'f(x) == x'").check(&[]).exits(1);
    assert!(text(&run.failure("exception")["message"]).contains("raised ValueError: bad"), "{run}");
}

#[test]
fn large_objects_that_are_kept_are_a_leak() {
    let source = "kept = []\ndef f(x):\n    kept.append(bytes(100_000 + x))\n    return x";
    let run = project(source, "{ leak = 'f(x)' }").check(&[]).exits(1);
    assert!(text(&run.failure("leak")["message"]).contains("0,000 bytes"), "{run}");
}

#[test]
fn expressions_in_f_strings_are_mutated_as_if_by_an_edit() {
    let source = r#"def f(x):
    return (f"{x - 1:>{x + 2}} {'a' if x else ''!r}" "{x + 1}" f'{x if x else 7=} {x:=3}{x == 2}{not {x} & {1}}')"#;
    let expected = "def g(x):\n    return \"%*d %r{x + 1}x if x else 7=%d %3d%s%s\" % \
        (x + 2, x - 1, 'a'[:x], x or 7, x, x == 2, x != 1)";
    let project = project(source, "'f(x) == g(x)'\nhelpers.g = 'g.py:g'").file("g.py", expected);
    let mutated = project.mutate(&["--no-triage", "--operator", "AOR,ROR,COD,COI"]).succeeds();
    assert_eq!(mutated.each("status"), ["killed"], "{mutated}");
    project.confirms(mutated).finds("killed", &[":>{x * 2}}", "{x != 2}", "{ {x} & {1}}", "{x if not x else 7=}"]);
}
