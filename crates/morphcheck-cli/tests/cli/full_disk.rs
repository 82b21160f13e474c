//! A full disk is an error of the run, and no verdict on the subject.

use crate::mutate_harness::{on_digits, python};

const SMALL: &str = "mkdir -p small; mount -t tmpfs -o size=256k none small; export TMPDIR=$PWD/small";
const FILL: &str = "cat /dev/zero >small/fill 2>&- || true";

#[test]
fn no_kind_of_subject_is_blamed() {
    let native = on_digits("subject.f = { c = 'f.c:f', args = ['int'], returns = 'int' }", "same = 'f(n) == n'")
        .file("f.c", "int f(int n) { return n + 0; }");
    let command = on_digits("subject.f = { command = ['cat', '{input}'], format = 'json' }", "same = 'f(n) == n'");
    let plain = python("def f(n):\n    return n + 0", "same = 'f(n) == n'");
    for (project, verb) in [(&plain, "mutate"), (&native, "check"), (&native, "mutate"), (&command, "check")] {
        let Some(run) = project.run_unshared(&format!("{SMALL}; {FILL}"), &[verb]) else { return };
        run.refuses(&["the disk is full"]);
        project.run_unshared(SMALL, &[verb, "-j1"]).unwrap().exits(0);
    }
}

#[test]
fn a_subject_that_is_refused_room_has_not_failed() {
    let source = "
        import tempfile
        def f(n):
            with tempfile.TemporaryFile() as file:
                file.write(bytes(1 << 20))
            return n
    ";
    let project = python(source, "same = 'f(n) == n'");
    let Some(run) = project.run_unshared(SMALL, &["check"]) else { return };
    run.refuses(&["the disk is full"]);
    assert!(project.list("test.failures").is_empty());
    project.check(&[]).holds(10);
}
