//! `discover` on functions of several parameters: learning a call, saying what was tried, and the findings.

use serde_json::{Value, json};

use crate::project::{Project, Run, text};

const QUICK: [&str; 3] = ["--size=1..13", "--rounds=1", "--dtype=float64"];

fn project() -> Option<Project> {
    Some(Project::scientific()?.file("signatures.py", include_str!("subjects/signatures.py")))
}

fn discover(project: &Project, name: &str, args: &[&str]) -> Run {
    project.discover(&format!("signatures.py:{name}"), &[&QUICK, args].concat())
}

#[track_caller]
fn parameter<'a>(run: &'a Run, name: &str) -> &'a Value {
    run.suite()["discovery"]["parameters"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn one_wrong_option_is_one_finding_in_its_own_words() {
    let Some(project) = project() else { return };
    let run = discover(&project, "blur", &[]).exits(1);
    let finding = run.finding("suspect", "mode == \"wrap\"");
    assert!(finding["parameters"].as_array().unwrap().contains(&json!("mode")) && project.reproduces(finding), "{run}");
    let mode = parameter(&run, "mode");
    assert_eq!(
        [&mode["role"], &mode["source"], &mode["varied"]],
        [&json!("option"), &json!("docstring"), &json!(true)]
    );
    discover(&project, "blur", &["--set", "mode=edge"]).finds_nothing().says("never varied: mode (\"edge\")");
    discover(&project, "blur", &["--set", "mood=1"]).refuses(&["did you mean `mode`"]);
}

#[test]
fn annotations_give_values_and_what_never_varied_is_named() {
    let Some(project) = project() else { return };
    let run = discover(&project, "annotated", &[]).exits(1).says("never varied: hook").says("Settings(gain=0.5");
    assert_eq!(parameter(&run, "kind")["tried"], "\"a\", \"b\"");
    let finding = run.finding("suspect", "MIRROR");
    assert!(text(&finding["reproduction"]).contains("Edge.MIRROR") && project.reproduces(finding), "{run}");
}

#[test]
fn every_argument_must_be_left_alone_and_lists_stay_lists() {
    let Some(project) = project() else { return };
    let run = discover(&project, "of_lists", &[]).exits(1);
    let finding = run.finding("fault", "");
    assert_eq!([&finding["relations"], &finding["parameters"]], [&json!(["input-unchanged"]), &json!(["more"])]);
    assert!(project.reproduces(finding), "{run}");
}

#[test]
fn a_rich_precondition_is_met_by_an_example_a_docstring_or_recorded_calls() {
    let Some(project) = project() else { return };
    let call = "f(np.arange(26.0).reshape(13, 2), {'gain': 2})";
    let unaided = ["--size=1..12", "--dtype=float64"];
    project.discover("signatures.py:lookup", &unaided).refuses(&["wants 13 rows", "--example"]);
    project.write("use.py", format!("import numpy as np\nfrom signatures import lookup as f\n{call}"));
    let python = crate::environment::scientific_python().unwrap();
    project
        .run(&["record", "signatures", "--calls", "calls.json", "--", python.to_str().unwrap(), "-B", "use.py"])
        .exits(0);
    for (name, args, source) in [
        ("lookup", &["--example", call][..], "example"),
        ("documented", &[], "docstring"),
        ("lookup", &["--calls", "calls.json"], "calls"),
    ] {
        let run = discover(&project, name, args).exits(1);
        assert_eq!(parameter(&run, "keys")["source"], source, "{run}");
        assert!(
            run.finding("fault", "axis")["relations"][0] == "negative-axis" && project.reproduces(&run.findings()[0]),
            "{run}"
        );
    }
    discover(&project, "lookup", &["--example", "f(np.ones(3), {})"]).refuses(&["the example", "wants 13 rows"]);
    discover(&project, "lookup", &["--example", "1 +"]).refuses(&["SyntaxError"]);
}

#[test]
fn documented_randomness_is_seeded_and_documented_changes_are_no_fault() {
    let Some(project) = project() else { return };
    discover(&project, "jitter", &[]).finds_nothing().learns("deterministic", "");
    discover(&project, "doubles", &[]).exits(0);
    project.edit("signatures.py", "Adds random noise.", "");
    project.edit("signatures.py", "Scales x in place.", "");
    assert_eq!(discover(&project, "jitter", &[]).exits(1).findings()[0]["relations"][0], "deterministic");
    assert_eq!(discover(&project, "doubles", &[]).exits(1).findings()[0]["relations"][0], "input-unchanged");
}

#[test]
fn builtins_and_callable_objects_are_examined() {
    let Some(project) = project() else { return };
    assert_eq!(discover(&project, "scaler", &[]).exits(1).findings()[0]["relations"][0], "negative-axis");
    let run = project.discover("numpy:hypot", &QUICK).exits(0).learns("arguments-commute[x2]", "");
    assert_eq!(parameter(&run, "out")["role"], "output");
}

#[test]
fn one_bug_in_a_shared_helper_is_one_finding() {
    let Some(project) = project() else { return };
    let source = "
        import numpy as np
        def _total(x, axis): return np.cumsum(x, max(axis, 0))
        def first(x, axis=0): return _total(x, axis) + 1
        def second(data, axis=0): return 2 * _total(data, axis)
        def other(x, axis=0): return np.cumprod(x, max(axis, 0))
    ";
    let run = project.source("sums.py", source).discover("sums.py", &QUICK).exits(1);
    let findings = run.report["suites"].as_array().unwrap().iter().flat_map(|it| it["findings"].as_array().unwrap());
    assert_eq!(Vec::from_iter(findings.map(|it| &it["also_in"])), [&json!(["second"]), &Value::Null], "{run}");
}

#[test]
fn a_written_suite_has_the_parameters_as_inputs_and_no_path_of_this_machine() {
    let Some(project) = project() else { return };
    let source = "import numpy as np\ndef total(a, gain: float, axis=0): return gain * np.cumsum(a, axis)";
    let project = project.file("m.py", source);
    project.discover("m.py:total", &[&QUICK[..], &["--write=t.morph.toml"]].concat()).exits(0);
    let suite = project.read("t.morph.toml");
    assert!(
        suite.contains("\naxis = {")
            && suite.contains("\ngain = {")
            && !suite.contains("\npython")
            && !suite.contains("\"/"),
        "{suite}"
    );
    project.check(&["--cases", "40"]).exits(0);
    project.edit("m.py", "(a, axis)", "(a, max(axis, 0))");
    project.check(&["--fail-fast"]).exits(1).says("negative-axis-axis");
}

#[test]
fn an_accident_under_one_choice_is_a_suspect_and_a_refusal_on_purpose_is_not() {
    let Some(project) = project() else { return };
    let args = ["--takes=list", "--size=1..9"];
    let run = project.discover("signatures.py:spread", &args).exits(1);
    assert!(project.reproduces(run.finding("suspect", "kind == \"gap\" and x has one element")), "{run}");
    project.edit(
        "signatures.py",
        "        return np.diff",
        "        if x.size < 2:\n            raise ValueError\n        return np.diff",
    );
    project.discover("signatures.py:spread", &args).finds_nothing();
}

#[test]
fn zeros_for_every_option_are_no_pass() {
    let Some(project) = project() else { return };
    discover(&project, "blank", &[]).exits(3).never_says("holds");
}

#[test]
fn work_in_place_is_excused_only_where_the_docstring_allows_it() {
    let Some(project) = project() else { return };
    let cases = [
        ("It is never changed in place.", "flag", 1),
        ("If `flag` is true, it works in place.", "flag", 0),
        ("If `flag` is true, it works in place.", "True", 1),
        ("Args:\n    flag (bool): If true, copy. Otherwise work in place. Default is True.", "not flag", 0),
        ("Args:\n    flag (bool): If False, work in place.", "True", 1),
    ];
    for (docstring, changes, code) in cases {
        let body = format!("y = x if {changes} else x.copy()\n    y *= 2\n    return y");
        project.write("m.py", format!("def f(x, flag=True):\n    '''{docstring}'''\n    {body}"));
        project.discover("m.py:f", &["--size=2..3", QUICK[1], QUICK[2]]).exits(code);
    }
}

#[test]
fn plain_containers_keep_to_their_annotations_and_state_in_a_default_is_found() {
    let Some(project) = project() else { return };
    let source = "def fresh(words: list[str], seen=set()):
    new = [it for it in words if it not in seen]
    seen.update(new)
    return new
def added(counts: dict[str, int], step: int):
    counts['a'] = step
    return dict(counts)
def less(a: float, b: float): return a < b
def first(items: list[float], gain: float): return items[0] * gain";
    let project = project.file("m.py", source);
    assert_eq!(project.discover("m.py:fresh", &QUICK).exits(1).findings()[0]["relations"][0], "deterministic");
    project.discover("m.py:less", &QUICK).exits(0);
    let run = project.discover("m.py:first", &QUICK).exits(0);
    assert_eq!(parameter(&run, "items")["tried"], "lists of 1 axis in float64");
    let run = project.discover("m.py:added", &QUICK).exits(1);
    assert!(project.reproduces(&run.findings()[0]), "{run}");
    project.edit("m.py", "counts['a'] = step", "pass");
    assert!(!project.reproduces(&run.findings()[0]), "{run}");
}

#[test]
fn a_nan_that_should_be_omitted_must_not_change_the_other_items() {
    let Some(project) = project() else { return };
    let source = "import numpy as np
def shares(x, nan_policy='propagate'):
    return x / (max(1, x.size) if nan_policy == 'omit' else x.size)";
    let project = project.file("m.py", source);
    assert_eq!(project.discover("m.py:shares", &QUICK).exits(1).findings()[0]["relations"][0], "nan-omitted");
    project.edit("m.py", "1, x.size", "1, np.sum(x == x)");
    project.discover("m.py:shares", &QUICK).exits(0);
}

#[test]
fn ignored_weights_and_a_choice_of_nothing_but_nan_are_suspects() {
    let Some(project) = project() else { return };
    let source = "def mean(x, weights=None): return x.mean()
def scaled(x, kind='a'): return x * {'a': 1, 'b': 9, 'c': float('nan')}[kind]";
    let project = project.file("m.py", source);
    let run = project.discover("m.py:mean", &QUICK).exits(1).says("no result was seen to depend on weights");
    assert_eq!(run.findings()[0]["relations"][0], "weights-as-repetition");
    project.discover("m.py:scaled", &QUICK).exits(1).finding("suspect", "kind == \"c\"");
}
