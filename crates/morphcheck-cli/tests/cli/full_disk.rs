//! A full disk is an error of the run, and no verdict on the subject.

use crate::mutate_harness::{on_digits, python};
use crate::project::Project;

const FILL: &str = "cat /dev/zero >$TMPDIR/fill 2>&- || true";

fn small_disk(place: &Project) -> String {
    format!("export TMPDIR={}; mount -t tmpfs -o size=8m none $TMPDIR", place.path("").display())
}

#[test]
fn no_kind_of_subject_is_blamed() {
    let native = on_digits("subject.f = { c = 'f.c:f', args = ['int'], returns = 'int' }", "same = 'f(n) == n'")
        .file("f.c", "int f(int n) { return n + 0; }");
    let command = on_digits("subject.f = { command = ['cat', '{input}'], format = 'json' }", "same = 'f(n) == n'");
    let plain = python("def f(n):\n    return n + 0", "same = 'f(n) == n'");
    let place = Project::new();
    let small = small_disk(&place);
    for (project, verb) in [(&plain, "mutate"), (&native, "check"), (&native, "mutate"), (&command, "check")] {
        let Some(run) = project.run_unshared(&format!("{small}; {FILL}"), &[verb]) else { return };
        run.refuses(&["the disk is full"]);
        project.run_unshared(&small, &[verb, "-j1"]).unwrap().exits(0);
    }
}

#[test]
fn a_subject_that_is_refused_room_has_not_failed() {
    let source = "
        import tempfile
        def f(n):
            with tempfile.TemporaryFile() as file:
                file.write(bytes(1 << 24))
            return n
    ";
    let project = python(source, "same = 'f(n) == n'");
    let place = Project::new();
    let Some(run) = project.run_unshared(&small_disk(&place), &["check"]) else { return };
    run.refuses(&["the disk is full"]);
    assert!(project.list("test.failures").is_empty());
    project.check(&[]).holds(10);
}
