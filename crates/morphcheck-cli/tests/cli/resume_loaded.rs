//! `--resume` goes by what the subject really loaded, wherever that lies.

use crate::environment;
use crate::mutate_harness::{on_digits, python};
use crate::project::{Project, Run};

/// With a relation that always fails, so that even a short run leaves a journal.
const RELATIONS: &str = "same = 'f(n) == n'\nknown = { holds = 'f(0) == 1', expect = 'fail' }";

fn resume(project: &Project, elsewhere: &Project) -> Run {
    let mut command = project.reporting(&["check", "--resume"]);
    command.envs(["PYTHONPATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"].map(|name| (name, elsewhere.path(""))));
    project.finish(command.spawn().unwrap())
}

/// `edit` breaks the subject.
#[track_caller]
fn notices(project: &Project, elsewhere: &Project, edit: impl Fn()) {
    resume(project, elsewhere).exits(0);
    let again = resume(project, elsewhere).exits(0);
    assert!(again.stderr.is_empty(), "{again}");
    edit();
    let run = resume(project, elsewhere).exits(1);
    assert!(run.stderr.contains("changed since the last run"), "{run}");
}

#[test]
fn modules_that_are_imported_early_or_late_or_are_installed() {
    let late = "def f(n):\n    if n < 9:\n        return n\n    from core import g\n    return g(n)";
    for (source, file) in [
        ("from core import g as f", "core.py"),
        (late, "core.py"),
        (
            "import os, sys\nsys.path.append(os.environ['CPATH'] + '/site-packages')\nfrom core import g as f",
            "site-packages/core.py",
        ),
    ] {
        let elsewhere = Project::new().file(file, "def g(n):\n    return +n\n");
        notices(&python(source, RELATIONS), &elsewhere, || elsewhere.edit(file, "+n", "-n"));
    }
}

#[test]
fn data_that_a_function_reads_but_not_a_log_that_it_writes() {
    let source = "def f(n):\n    print(n, file=open('log', 'a'))\n    return n * int(open('gain.txt').read())";
    let project = python(source, RELATIONS).file("gain.txt", "1");
    notices(&project, &Project::new(), || project.write("gain.txt", "2"));
}

#[test]
fn another_module_of_the_same_name() {
    let elsewhere = Project::new().file("core.py", "def g(n):\n    return n\n");
    let other = "def g(n):\n    return -n\n";
    notices(&python("from core import g as f", RELATIONS), &elsewhere, || elsewhere.write("core/__init__.py", other));
}

#[test]
fn a_header_and_a_shared_library() {
    let subject = "subject.f = { c = 'f.c:f', args = ['int'], returns = 'int', flags = '-lcore' }";
    let elsewhere = Project::new().file("gain.h", "#define GAIN 1\n");
    let build = |source: &str| {
        elsewhere.write("core.c", source);
        let mut cc = std::process::Command::new("cc");
        assert!(
            cc.args(["-shared", "-olibcore.so", "core.c"]).current_dir(elsewhere.path("")).status().unwrap().success()
        );
    };
    let project = || {
        on_digits(subject, RELATIONS)
            .file("f.c", "#include <gain.h>\nint g(int);\nint f(int n) { return GAIN * g(n); }")
    };
    build("int g(int n) { return n; }");
    notices(&project(), &elsewhere, || build("int g(int n) { return -n; }"));
    build("int g(int n) { return n; }");
    notices(&project(), &elsewhere, || elsewhere.edit("gain.h", "1", "2"));
}

#[test]
fn a_finished_run_of_a_command_is_made_again() {
    let elsewhere = Project::new().file("gain", "1");
    let code = "import os, sys; print(int(sys.argv[1]) * int(open(os.environ[\"CPATH\"] + \"/gain\").read()))";
    let words = format!("['{}', '-Sc', '{code}', '{{0}}']", environment::plain_python().display());
    let project = on_digits(&format!("subject.f.command = {words}"), RELATIONS);
    resume(&project, &elsewhere).exits(0);
    elsewhere.write("gain", "2");
    resume(&project, &elsewhere).exits(1);
}

#[test]
fn a_module_or_a_plugin_that_was_not_there() {
    let optional =
        "def f(n):\n    try:\n        from fast import g\n    except ImportError:\n        return n\n    return g(n)";
    let plugins = "import os\ndef f(n):\n    return n - len(os.listdir(os.environ['CPATH']))";
    for source in [optional, plugins] {
        let elsewhere = Project::new();
        notices(&python(source, RELATIONS), &elsewhere, || elsewhere.write("fast.py", "def g(n):\n    return -n\n"));
    }
}

#[test]
fn a_file_that_is_named_but_opened_out_of_sight() {
    let source = "import os\ndef f(n):\n    return n * os.stat('gain.txt').st_size - os.path.exists('offset.txt')";
    for (file, text) in [("gain.txt", "xx"), ("offset.txt", "")] {
        let project = python(source, RELATIONS).file("gain.txt", "x");
        notices(&project, &Project::new(), || project.write(file, text));
    }
}
