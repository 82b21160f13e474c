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
