//! Subjects in any language: commands, and workers that speak JSON lines.

use serde_json::json;

use crate::environment::plain_python;
use crate::project::Project;

fn with_python(suite: &str) -> Project {
    Project::new().suite(&suite.replace("PYTHON", &format!("{:?}, '-S'", plain_python())))
}

#[test]
fn a_command_without_placeholders_speaks_json_on_its_standard_streams() {
    let project = with_python(
        r#"
        subject.f = { command = ["sh", "double.sh"] }
        inputs.n = { int = [0, 19] }
        relations.doubles = "f(n).twice == n + n"
        "#,
    )
    .file("double.sh", r#"read n; echo working >&2; echo "{\"twice\": $((2 * n))}""#);
    project.check(&[]).holds(20).never_says("working");
    project.edit("double.sh", "2 * n", "2 * n % 16");
    assert_eq!(project.check(&[]).exits(1).says("printed: working").failure("violation")["inputs"]["n"], 8);
}

#[test]
fn a_command_gets_and_gives_image_files() {
    for format in ["png", "bmp"] {
        let project = with_python(&format!(
            r#"
            cases = 20
            subject.f = {{ command = ["cp", "{{input}}", "{{output}}"], format = "{format}" }}
            inputs.x = {{ image = {{ dtype = "uint8", channels = [1, 3] }} }}
            relations.same = "f(x) == x"
            "#
        ));
        project.check(&[]).holds(20);
    }
}

#[test]
fn further_arguments_fill_placeholders_and_no_shell_sees_them() {
    let project = with_python(
        r#"
        subject.f = { command = ["printf", "%s|%s", "{0}", "{end}"], format = "text" }
        inputs.s = { values = ["two words", "$HOME", "*", "a; b", "'"] }
        relations.joins = "f(s, end=7) == s + '|7'"
        "#,
    );
    project.check(&[]).holds(5);
}

#[test]
fn a_command_that_fails_is_shown_with_its_status_and_its_complaint() {
    let project = with_python(
        r#"
        subject.f = { command = ["sh", "-c", "read n; [ $n -lt 5 ] || { echo too big >&2; exit 4; }; echo $n"] }
        inputs.n = { int = [0, 9] }
        relations.same = "f(n) == n"
        "#,
    );
    let run = project.check(&[]).exits(1).says("status 4").says("too big");
    assert_eq!(run.failures()[0]["inputs"], json!({ "n": 5 }));
}

#[test]
fn a_command_that_writes_no_output_file_is_an_error() {
    let project = with_python(
        r#"
        use = ["flip-lr"]
        subject.f = { command = ["true", "{input}", "{output}"], format = "png" }
        "#,
    );
    project.check(&[]).refuses(&["{output}"]);
}

const WORKER: &str = "
    import json, os, sys

    def f(xs):
        return sorted(xs)

    for line in sys.stdin:
        request = json.loads(line)
        if 'morphcheck' in request:
            reply = {'morphcheck': 1}
        else:
            print('thinking')
            try:
                reply = {'id': request['id'], 'result': f(*request['args'], **request['kwargs'])}
            except Exception as error:
                reply = {'id': request['id'], 'error': repr(error)}
        print(json.dumps(reply), flush=True)
";

fn worker(body: &str) -> Project {
    let suite = r#"
        cases = 100
        subject.f = { worker = [PYTHON, "worker.py"] }
        inputs.xs = { list = { of = { int = [0, 99] }, length = [0, 6] } }
        relations.sorts = "f(xs) == sorted(xs)"
    "#;
    with_python(suite).source("worker.py", &WORKER.replace("sorted(xs)", body))
}

#[test]
fn a_worker_is_served_in_twenty_lines() {
    worker("sorted(xs)").check(&[]).exits(0).never_says("thinking");
    let run = worker("sorted(set(xs))").check(&[]).exits(1).says("printed: thinking");
    assert_eq!(run.failure("violation")["inputs"]["xs"], json!([0, 0]));
}

#[test]
fn a_workers_error_is_an_exception() {
    let run = worker("sorted(xs) if len(xs) < 3 else xs[99]").check(&[]).exits(1).says("IndexError");
    assert_eq!(run.failure("exception")["inputs"]["xs"], json!([0, 0, 0]));
}

#[test]
fn a_worker_that_dies_is_started_again() {
    let project = worker("sorted(xs) if len(xs) < 2 else os.abort()");
    project.edit("test.morph.toml", "[0, 99] }, length = [0, 6]", "[0, 2] }, length = [0, 2]");
    let run = project.check(&["--fail-fast"]).exits(1);
    assert_eq!(run.failure("crash")["inputs"]["xs"], json!([0, 0]));
}

#[test]
fn a_worker_of_another_version_is_refused() {
    let project = worker("xs");
    project.edit("worker.py", "{'morphcheck': 1}", "{'morphcheck': 2}");
    project.check(&[]).refuses(&["version 2"]);
}

#[test]
fn awkward_numbers_survive_the_json_of_a_worker() {
    let project = worker("xs");
    project.edit("test.morph.toml", "f(xs) == sorted(xs)", "str(f(xs)) == str(xs)");
    let values = "values = [nan, inf, -inf, -0.0, 0.1, 9223372036854775807]";
    project.edit("test.morph.toml", "list = { of = { int = [0, 99] }, length = [0, 6] }", values);
    project.check(&[]).holds(6);
}
