//! Slips in a suite are refused before anything runs, with their place and the nearest valid name.

use crate::project::{Project, Run};

const SUITE: &str = r#"
    cases = 10

    [subject]
    f = "subject.py:double"

    [inputs]
    count = { int = [0, 9] }

    [relations]
    doubles = "f(count) == count + count"
"#;

fn project() -> Project {
    Project::new().file("subject.py", "def double(n):\n    open('called', 'w')\n    return 2 * n").suite(SUITE)
}

#[track_caller]
fn refused(old: &str, new: &str, line: u32, phrases: &[&str]) -> Run {
    let project = project();
    project.edit("test.morph.toml", old, new);
    let run = project.check(&[]).refuses(phrases).refuses(&[&format!("test.morph.toml:{line}:")]);
    assert!(!project.path("called").exists(), "the subject ran{run}");
    run
}

#[test]
fn the_suite_without_a_slip_holds() {
    project().check(&[]).holds(10);
}

#[test]
fn a_wrong_key_gets_the_nearest_and_the_valid_ones() {
    refused("cases", "csaes", 1, &["did you mean `cases`", "tolerance"]);
    refused("[relations]", "[relation]", 9, &["did you mean `relations`"]);
    refused("int =", "itn =", 7, &["did you mean `int`", "permutation"]);
    refused("cases = 10", "tolerance = { absolute = 1 }", 1, &["abs", "rel", "fraction"]);
    refused(r#""f(count) == count + count""#, "{ holds = 'f(count) > 0', wehn = 'count > 0' }", 10, &["`when`"]);
}

#[test]
fn a_wrong_name_gets_the_nearest() {
    insta::assert_snapshot!(refused("count + count", "count + cuont", 10, &[]).stderr);
    refused("count + count", "sqr(count)", 10, &["did you mean `sqrt`"]);
    refused("cases = 10", "use = ['rotate-90']", 1, &["did you mean `rotate90`"]);
    refused("py:double", "py:duoble", 4, &["did you mean `double`"]);
    refused("int = [0, 9]", "image = { dtype = 'unit8' }", 7, &["did you mean `uint8`"]);
}

#[test]
fn a_wrong_type_or_range_is_refused() {
    refused("10", "'many'", 1, &["all"]);
    refused("10", "0", 1, &[]);
    refused("10", "-1", 1, &[]);
    refused("cases = 10", "timeout = 'soon'", 1, &[]);
    refused("cases = 10", "tolerance = { abs = -1 }", 1, &[]);
    refused("[0, 9]", "[9, 0]", 7, &[]);
    refused("[0, 9]", "[0, 9.5]", 7, &[]);
    refused("{ int = [0, 9] }", "[1, 2, 3]", 7, &["values"]);
    refused("int = [0, 9]", "values = []", 7, &[]);
}

#[test]
fn broken_toml_is_refused() {
    refused("[0, 9] }", "[0, 9 }", 7, &[]);
}

#[test]
fn a_wrong_formula_is_refused() {
    refused("==", "=", 10, &[]);
    refused("f(count)", "f(count", 10, &[]);
    refused("count + count", "sqrt(count, count)", 10, &["sqrt"]);
    refused("count + count", "(lambda: 1)()", 10, &[]);
}

#[test]
fn a_formula_is_never_passed_to_python() {
    refused("count + count", "open('called', 'w')", 10, &["`open`"]);
}

#[test]
fn a_wrong_path_gets_the_nearest_file() {
    refused("subject.py", "subjet.py", 4, &["did you mean `subject.py`"]);
    project().check(&["tset.morph.toml"]).refuses(&["did you mean `test.morph.toml`"]);
}

#[test]
fn a_glob_that_matches_nothing_is_named() {
    refused("int = [0, 9]", "files = 'scans/*.png'", 7, &["scans/*.png"]);
}

#[test]
fn a_file_that_is_no_image_is_named() {
    let project = project().file("scans/cut.png", b"\x89PNG\r\n\x1a\n\0\0");
    project.edit("test.morph.toml", "int = [0, 9]", "files = 'scans/*.png'");
    project.check(&[]).refuses(&["cut.png"]);
}

#[test]
fn a_missing_interpreter_or_program_is_named() {
    project().run(&["check", "--python", "no/such/python"]).refuses(&["no/such/python", "--python"]);
    refused(r#""subject.py:double""#, "{ command = ['no-such-program'] }", 4, &["no-such-program"]);
    refused(r#""subject.py:double""#, "{ worker = ['no-such-program'] }", 4, &["no-such-program"]);
}

#[test]
fn an_error_on_import_names_its_cause() {
    let check = |source: &str| project().file("subject.py", source).check(&[]);
    check("import no_such_module").refuses(&["test.morph.toml:4:", "ModuleNotFoundError", "no_such_module"]);
    check("def double(n:\n").refuses(&["SyntaxError", "line 1"]);
    check("import os\nos.abort()").refuses(&["SIGABRT"]);
}

#[test]
fn a_compile_error_or_a_failed_build_names_its_cause() {
    let native = |keys: &str| {
        let subject = format!("{{ {keys}, args = ['int'], returns = 'int' }}");
        let source = "int twice(int n) {\n    return 2 * missing;\n}";
        project().file("twice.c", source).suite(&SUITE.replace(r#""subject.py:double""#, &subject)).check(&[])
    };
    native("c = 'twice.c:twice'").refuses(&["twice.c:2", "missing"]);
    native("library = 'libtwice.so:twice', build = 'echo out of $((6 * 7)) >&2; false'").refuses(&["out of 42"]);
    native("library = 'libtwice.so:twice'").refuses(&["libtwice.so"]);
}

#[test]
fn a_slip_in_the_last_suite_is_refused_before_the_first_runs() {
    let project = project().file("z.morph.toml", "csaes = 1");
    project.check(&[]).refuses(&["z.morph.toml:1:"]);
    assert!(!project.path("called").exists());
}

#[test]
fn a_folder_without_suites_or_a_suite_without_relations_is_no_pass() {
    Project::new().check(&[]).refuses(&["*.morph.toml"]);
    project().suite("subject.f = 'subject.py:double'").check(&[]).refuses(&["relation"]);
}

#[test]
fn a_wrong_flag_value_is_refused() {
    for flag in [["--jobs", "0"], ["--cases", "0"], ["--budget", "soon"], ["--seed", "x"]] {
        project().check(&flag).refuses(&[flag[0]]);
    }
}
