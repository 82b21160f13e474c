//! Mutants that go into a forked Python worker behave as the edited file would.

use crate::mutate_harness::{latin1, on_digits, python};
use crate::project::{Project, Run};

fn confirmed(project: &Project, operators: &str) -> Run {
    project.confirms(project.mutate(&["--no-triage", "--operator", operators]).succeeds())
}

#[test]
fn constants_defaults_and_tables_that_are_made_on_import() {
    let source = "
        GAIN = 3
        SPARE = 50
        def scaled(n):
            return n * GAIN
        TABLE = [scaled(n) for n in range(10)]
        def f(n, shift=7):
            return TABLE[n] + shift
    ";
    let run = confirmed(&python(source, "line = 'f(n) == 3 * n + 7'"), "CRP,AOR");
    run.finds("killed", &["GAIN = 4", "n + GAIN", "shift=8"]).finds("untriaged", &["SPARE = 51", "range(11)"]);
}

#[test]
fn a_cache_or_a_lazy_table_carries_the_mutant_to_later_calls() {
    let source = "
        import functools
        table = []
        @functools.lru_cache
        def offset():
            return 20
        def f(n):
            if not table:
                table.extend(k + k for k in range(10))
            return table[n] + offset()
    ";
    let project = python(source, "first = 'f(0) == 20'\nlater = 'f(n) - f(0) == 2 * n'\nlast = 'f(9) == 38'");
    let run = confirmed(&project, "CRP,AOR,DDL");
    assert_eq!(run.mutant("k * k")["killed_by"], serde_json::json!(["later", "last"]));
    assert_eq!(run.mutant("return 21")["killed_by"], serde_json::json!(["first", "last"]));
}

#[test]
fn state_carries_the_mutant_to_a_call_that_does_not_reach_it() {
    let source = "store = {}\ndef put(n):\n    store[n] = n + n\n    return n\ndef get(n):\n    return store.get(n)\n";
    let project = on_digits("subject = { put = 'f.py:put', get = 'f.py:get' }", "kept = 'get(put(n)) == 2 * n'");
    project.file("f.py", source).mutate(&["--no-triage", "--operator", "AOR"]).exits(0).finds("killed", &["n - n"]);
}

#[test]
fn decorators_closures_and_lambdas() {
    let source = "
        def plus(k):
            def wrap(function):
                return lambda n: function(n) + k
            return wrap
        @plus(5)
        def f(n):
            return n + n
    ";
    let run = confirmed(&python(source, "line = 'f(n) == 2 * n + 5'"), "CRP,AOR,DDL");
    assert!(run.each("operator") == ["AOR", "CRP", "DDL"] && run.each("status") == ["killed"], "{run}");
}

#[test]
fn names_imported_from_other_sources_follow_the_mutant() {
    let project = on_digits("subject.f = { python = 'f.py:f', sources = ['*.py'] }", "line = 'f(n) == 2 * n + 5'")
        .file("helper.py", "SHIFT = 5\ndef double(n):\n    return n + n\n")
        .file("late.py", "def same(n):\n    return n + 0\n")
        .file(
            "f.py",
            "from helper import SHIFT, double\ndef f(n):\n    import late\n    return late.same(double(n)) + SHIFT\n",
        );
    let run = confirmed(&project, "CRP,AOR").finds("killed", &["SHIFT = 6", "n * n", "n + 1"]);
    assert_eq!(run.each("file"), ["f.py", "helper.py", "late.py"]);
}

#[test]
fn a_constant_is_followed_through_modules_outside_the_suites_folder() {
    let suite = "subject.f = { python = '../src/f.py:f', sources = ['../src/shift.py'] }
        inputs.n = { int = [0, 9] }
        relations.line = 'f(n) == n + 5'";
    let project = Project::new()
        .file("tests/test.morph.toml", suite)
        .file("src/shift.py", "SHIFT = 5\n")
        .file("src/between.py", "from shift import SHIFT\n")
        .file("src/f.py", "from between import SHIFT\ndef f(n):\n    return n + SHIFT\n");
    project.mutate(&["--operator", "CRP"]).succeeds().finds("killed", &["SHIFT = 6"]);
}

#[test]
fn a_function_named_by_its_module_is_mutated_where_it_is_defined() {
    let project = on_digits("subject.f = 'pkg:f'", "line = 'f(n) == n + 5'")
        .file("pkg/__init__.py", "from .inner import f\n")
        .file("pkg/inner.py", "SHIFT = 5\ndef f(n):\n    return n + SHIFT\n");
    let run = confirmed(&project, "CRP,AOR");
    assert!(run.each("file") == ["pkg/inner.py"] && run.each("status") == ["killed"], "{run}");
}

#[test]
fn a_module_that_cannot_be_run_twice_gets_an_interpreter_for_each_mutant() {
    let source = "
        import sys
        assert not hasattr(sys, 'registered')
        sys.registered = True
        SHIFT, SPARE = 5, 50
        def f(n):
            return n + SHIFT
    ";
    let project = python(source, "line = 'f(n) == n + 5'");
    let run = project.mutate(&["--no-triage", "--operator", "CRP"]).exits(0).says("can't be run twice");
    project.confirms(run).finds("killed", &["= 6, 50"]).finds("untriaged", &["= 5, 51"]);
}

#[test]
fn a_module_that_starts_a_thread_is_mutated_too() {
    let source = "
        import threading
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        def f(n):
            return n + 0
    ";
    let project = python(source, "same = 'f(n) == n'");
    confirmed(&project, "AOR").finds("killed", &["n * 0"]).finds("untriaged", &["n - 0"]);
}

#[test]
fn a_subject_that_fails_with_probes_in_it_is_mutated_without_them() {
    let source = "
        def f(n):
            assert '_morphcheck_hits' not in f.__code__.co_names
            return n + 0
    ";
    let run = python(source, "same = 'f(n) == n'")
        .mutate(&["--operator", "AOR", "--full"])
        .exits(0)
        .says("fails with probes");
    run.finds("killed", &["n * 0"]).finds("indistinct", &["n - 0"]).never_says("covered");
}

#[test]
fn handlers_are_deleted_and_exceptions_swallowed() {
    let source = "
        def f(n):
            result = 1
            try:
                result = n // n
            except ZeroDivisionError:
                result = 0
            return result
    ";
    let run = confirmed(&python(source, "sign = 'f(n) == min(n, 1)'"), "EHD,EXS");
    let status = |operator: &str| &run.mutants().iter().find(|it| it["operator"] == operator).unwrap()["status"];
    assert!(status("EHD") == "crashed" && status("EXS") == "killed", "{run}");
}

#[test]
fn a_relation_may_ask_for_an_exception() {
    let source = "
        def f(n):
            if n > 4:
                raise ValueError(n)
            return n
    ";
    let project = python(source, "refuses = '(call(f, n).raised == \"ValueError\") == (n > 4)'");
    confirmed(&project, "ROR,SDL").finds("killed", &["n >= 4"]);
}

#[test]
fn a_negative_case_a_dataclass_method_and_keyword_only_parameters() {
    let source = "
        from dataclasses import dataclass
        @dataclass
        class Line:
            gain: int = 2
            def at(self, a, *, b):
                return self.gain * a + b
        def f(n):
            match n - 3:
                case -2:
                    return 70
            return Line().at(n, b=n)
    ";
    let project = python(source, "line = 'f(n) == (70 if n == 1 else 3 * n)'");
    let run = confirmed(&project, "AOD,AOR,CRP,SDI,CDI,DDL").finds("killed", &["a - b", "int = 3"]);
    assert!(!run.each("status").contains(&"invalid".into()), "{run}");
}

#[test]
fn a_subject_may_print_what_its_locale_lacks() {
    let project = python("def f(n):\n    print('ú')\n    return n + 0", "same = 'f(n) == n'");
    let mut command = project.reporting(&["mutate", "--operator", "AOR"]);
    command.envs([("LC_ALL", "C"), ("PYTHONCOERCECLOCALE", "0"), ("PYTHONUTF8", "0")]);
    let run = project.finish(command.spawn().unwrap()).succeeds();
    run.finds("killed", &["n * 0"]).finds("indistinct", &["n - 0"]);
}

#[test]
fn line_ends_tabs_and_encodings_change_no_verdict() {
    let source = "WORD = 'é'; SHIFT = 5\ndef f(n):\n    for é in 'ñ':\n        n = len('ñú') + n\n    return n - SHIFT";
    let verdicts = |bytes: Vec<u8>| {
        let project = python("", "line = 'f(n) == n - 3'").file("f.py", bytes);
        let run = project.mutate(&["--operator", "AOR,CRP,SDL,ZIL"]).succeeds();
        let verdict = |it: &serde_json::Value| [&it["operator"], &it["status"]].map(ToString::to_string);
        let verdicts = Vec::from_iter(run.mutants().iter().map(verdict));
        confirmed(&project, "AOR").finds("killed", &["len('ñú') - n"]);
        verdicts
    };
    let plain = verdicts(source.into());
    assert_eq!(verdicts(source.replace('\n', "\r\n").replace("    ", "\t").into()), plain);
    assert_eq!(verdicts(format!("\u{feff}{source}").into()), plain);
    assert_eq!(verdicts(latin1(&format!("#!/usr/bin/env python\n# coding: latin-1\n{source}"))), plain);
}

#[test]
fn a_script_that_is_run_as_a_command_never_sees_a_stale_cache() {
    let subject = format!(
        "subject.f = {{ worker = ['{}', 'serve.py'], sources = ['f.py'] }}",
        crate::environment::plain_python().display()
    );
    let server = "
        import json, sys
        sys.dont_write_bytecode = False
        from f import f
        for line in sys.stdin:
            request = json.loads(line)
            reply = {'id': request['id'], 'result': f(*request['args'])} if 'id' in request else request
            print(json.dumps(reply), flush=True)
    ";
    let project = on_digits(&subject, "same = 'f(n) == n'").source("serve.py", server);
    let run = project.file("f.py", "def f(n):\n    return (n + 0) - 0\n").mutate(&[
        "-j1",
        "--no-triage",
        "--operator",
        "AOR",
    ]);
    run.succeeds().finds("killed", &["n * 0", ") * 0"]).finds("untriaged", &["n - 0", ") + 0"]);
}

#[test]
fn a_script_is_not_equivalent_because_a_build_beside_it_is_the_same() {
    let subject = format!(
        "subject.f = {{ command = ['{}', '-S', 'f.py', '{{0}}'], sources = ['f.py'], build = 'cc -o tool tool.c' }}",
        crate::environment::plain_python().display()
    );
    let suite = format!("{subject}\ninputs.n = {{ values = [0] }}\nrelations.same = 'f(n) == n'");
    let project = Project::new().suite(&suite).file("tool.c", "int main(void) { return 0; }\n");
    let run = project.file("f.py", "import sys\ny = int(sys.argv[1]) ** 2\nprint(y)\n").mutate(&["--operator", "AOR"]);
    assert_eq!(run.exits(0).each("status"), ["indistinct"]);
}
