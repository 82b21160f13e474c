//! The `leak` relation: memory that keeps growing, and memory that only seems to.

use serde_json::json;

use crate::environment::plain_python;
use crate::project::Project;

const SUBJECT: &str = r#"
    import collections
    import functools

    KEPT = []
    RECENT = collections.deque(maxlen=300)

    def leaks(a, b):
        if a == "p" and b == "q":
            KEPT.append(bytearray(1000))

    def ring(a, b):
        RECENT.append(bytearray(1000))

    @functools.cache
    def cached(a, b):
        return len(KEPT.append(bytearray(100_000)) or a)

    def cycle(a, b):
        items = [bytearray(5000)]
        items.append(items)

    def raises(a, b):
        raise ValueError("no")
"#;

fn project(functions: &[&str]) -> Project {
    let entry =
        |name| format!("subject.{name} = 'subject.py:{name}'\nrelations.{name} = {{ leak = '{name}(a, b)' }}\n");
    let inputs = "inputs.a = { values = ['o', 'p', 'r'] }\ninputs.b = { values = ['q', 's'] }\n";
    let suite = format!("{inputs}{}", String::from_iter(functions.iter().map(entry)));
    Project::new().source("subject.py", SUBJECT).file("test.morph.toml", suite)
}

#[test]
fn a_leak_is_traced_to_its_options_and_replays() {
    let project = project(&["leaks"]);
    let run = project.check(&[]).exits(1).never_says("memory, leak");
    assert_eq!(run.failure("leak")["when"], r#"a == "p" and b == "q""#, "{run}");
    project.replay(run.failure("leak")).exits(1);
    project.edit("subject.py", "KEPT.append(bytearray(1000))", "pass");
    project.replay(run.failure("leak")).exits(0);
}

#[test]
fn caches_and_garbage_are_no_leaks() {
    project(&["ring", "cached", "cycle"])
        .check(&["-v"])
        .holds(6)
        .says("out-of-memory error, leak")
        .never_says("a constant function");
}

#[test]
fn a_leak_in_one_function_casts_no_suspicion_on_another() {
    let run = project(&["leaks", "ring"]).check(&["--jobs", "1"]).exits(1);
    assert_eq!(run.failure("leak")["relations"], json!(["leaks"]), "{run}");
}

#[test]
fn an_exception_is_reported_as_one() {
    project(&["raises"]).check(&[]).exits(1).failure("exception");
}

fn foreign(subject: &str) -> Project {
    Project::new()
        .suite(&format!("subject.f = {subject}\ninputs.a = {{ int = [0, 3] }}\nrelations.m = {{ leak = 'f(a)' }}"))
}

#[test]
fn a_leak_in_c_is_found() {
    let source =
        "#include <stdlib.h>\nvoid *volatile p;\nint f(int a) { p = malloc(64); if (a != 2) free(p); return a; }";
    let project = foreign("{ c = 'f.c:f', args = ['int'], returns = 'int' }").file("f.c", source);
    assert_eq!(project.check(&[]).exits(1).failure("leak")["inputs"], json!({ "a": 2 }));
    project.edit("f.c", "if (a != 2) ", "");
    project.check(&[]).holds(4);
}

#[test]
fn a_leak_in_a_worker_is_found() {
    let worker = r#"
        import json, sys

        kept = []
        for line in sys.stdin:
            request = json.loads(line)
            if request.get("args") == [0]:
                kept.append(b"x" * (100_000 + len(kept) % 2))
            print(json.dumps({"id": request["id"], "result": 1} if "id" in request else request), flush=True)
    "#;
    let project = foreign(&format!("{{ worker = ['{}', 'w.py'] }}", plain_python().display())).source("w.py", worker);
    assert_eq!(project.check(&["--jobs", "1"]).exits(1).failure("leak")["inputs"], json!({ "a": 0 }));
    project.edit("w.py", "== [0]", "== [9]");
    project.check(&[]).holds(4);
}

#[test]
fn a_command_cannot_leak() {
    foreign("{ command = ['cat'] }").check(&[]).exits(3).says("can't leak");
}

#[test]
fn a_leak_relation_must_call_a_subject() {
    let project = project(&["ring"]);
    project.edit("test.morph.toml", "ring(a, b)", "len(a)");
    project.check(&[]).refuses(&["calls no subject"]);
}

#[test]
fn memory_that_is_mapped_directly_counts() {
    let source = "#include <sys/mman.h>\n\
                  int f(int n) { void *it = mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); return n; }";
    let suite = "subject.f = { c = 'f.c:f', args = ['int'], returns = 'int' }\n\
                 inputs.n.int = [0, 1]\nrelations.tight = { leak = 'f(n)' }";
    let project = Project::new().suite(suite).file("f.c", source);
    project.check(&[]).exits(1).failure("leak");
    project.edit("f.c", "return n", "munmap(it, 8192); return n");
    project.check(&[]).holds(2);
}

#[test]
fn a_temporary_file_for_each_call_is_no_leak() {
    let source =
        "import os, tempfile\ndef f(n):\n    file, path = tempfile.mkstemp()\n    os.close(file)\n    os.remove(path)";
    let suite = "subject.f = 'f.py:f'\ninputs.n.int = [0, 1]\nrelations.tight = { leak = 'f(n)' }";
    Project::new().suite(suite).file("f.py", source).check(&[]).holds(2);
}
