//! The guided search reaches what sampling doesn't, stays within the inputs, and repeats.

use serde_json::json;

use crate::environment::clang;
use crate::project::{Project, Run};

const RARE_C: &str = "
    #include <stddef.h>
    #include <stdint.h>
    int magic(int k) { return k == 1234567 ? 0 : k; }
    int nested(const uint8_t *x, size_t n) {
        if (n > 3 && x[0] == 'G' && x[1] == 'I' && x[2] == 'F' && x[3] == '8') return -1;
        return (int)n;
    }
";

fn native(language: &str) -> Project {
    Project::new().source(&format!("rare.{language}"), RARE_C).suite(&format!(
        "
        [subject]
        magic = {{ {language} = 'rare.{language}:magic', args = ['int'], returns = 'int' }}
        nested = {{ {language} = 'rare.{language}:nested', args = ['input', 'length'], returns = 'int' }}
        [inputs]
        k = {{ int = [-2147483648, 2147483647] }}
        x = {{ array = {{ shape = [[1, 8]], dtype = 'uint8' }} }}
        [relations]
        magic = 'magic(k) == k'
        nested = 'nested(x) == len(x)'
        "
    ))
}

fn python(source: &str, input: &str, relation: &str) -> Project {
    let suite = format!("subject.f = 'f.py:f'\ninputs.x = {input}\nrelations.r = '{relation}'");
    Project::new().source("f.py", source).suite(&suite)
}

fn finds_both(project: &Project) {
    let run = project.check(&["--guided"]).exits(1);
    let input = |name: &str| run.failures().iter().find_map(|it| it["inputs"].get(name)).unwrap().clone();
    assert_eq!((input("k"), &input("x")["data"]), (json!(1234567), &json!([71, 73, 70, 56])));
}

#[test]
fn it_finds_in_c_what_sampling_misses() {
    let project = native("c");
    project.check(&[]).exits(0);
    finds_both(&project);
}

#[test]
fn it_traces_cpp() {
    finds_both(&native("cpp"));
}

#[test]
fn it_traces_with_clang() {
    let Some(clang) = clang() else { return };
    finds_both(&native("c").with_variable("CC", clang));
}

#[test]
fn it_solves_comparisons_in_python() {
    let numbers = "{ list = { of = { int = [0, 1000000] }, length = [2, 2] } }";
    for (condition, input, found) in [
        ("x * 3 + 7 == 3703708", "{ int = [0, 100000000] }", json!(1234567)),
        ("x.startswith('BEGIN:') and x[6:] in {'ab', 'cd'}", "{ text = {} }", json!("BEGIN:ab")),
        ("x[0] == 4242 and x[0] + x[1] == 777777", numbers, json!([4242, 773535])),
    ] {
        let project =
            python(&format!("def f(x):\n    if {condition}:\n        return 1\n    return 0"), input, "f(x) == 0");
        let run = project.check(&["--guided"]).exits(1);
        let own = &run.failure("violation")["inputs"]["x"];
        assert!(*own == found || *own == "BEGIN:cd", "{own}");
    }
}

#[test]
fn it_stays_within_the_declared_inputs() {
    let source = "def f(x):\n    return x == 1234567 or x == 'zz' or x == [1, 2, 3, 4]";
    for input in [
        "{ int = [0, 1234566] }",
        "{ text = { alphabet = 'abcdefgh' } }",
        "{ list = { of = { int = [0, 999] }, length = [0, 3] } }",
    ] {
        python(source, input, "not f(x)")
            .check(&["--guided", "--cases", "300"])
            .exits(0)
            .says("tried 300 further cases");
    }
}

#[test]
fn a_run_repeats_and_the_next_goes_on_from_its_corpus() {
    let source = "def f(x):\n    return 1 if x % 1000 == 777 else 2 if x > 5000 else 3";
    let project = python(source, "{ int = [0, 100000000] }", "f(x) > 0");
    let run = |flags: &[&str]| project.check(&[&["--guided", "--cases", "200"], flags].concat()).exits(0);
    let first = run(&["-j1"]).never_says("from its corpus");
    assert_eq!(Run::steady_report(&first), run(&["-j2"]).steady_report());
    run(&["--seed", "1"]).says("of them from its corpus");
    project.write(&format!(".morphcheck/corpus/{}", project.list(".morphcheck/corpus")[0]), "{");
    run(&[]).says("is no corpus that this morphcheck reads");
}

#[test]
fn a_subject_with_no_source_gets_a_note() {
    let suite = "guided = true\nsubject.f = 'math:floor'\ninputs.x = { float = [0, 9] }\nrelations.r = 'f(x) <= x'";
    Project::new().suite(suite).check(&[]).exits(0).says("no guided search");
}

#[test]
fn triage_tells_a_mutant_in_a_rare_branch_from_the_original() {
    let source = "def f(x):\n    if x == 1234567:\n        return x + 1\n    return x";
    let run = python(source, "{ int = [0, 100000000] }", "f(x) >= 0").mutate(&["--operator", "AOR"]).exits(0);
    assert_eq!(run.each("status"), ["survived"]);
    assert_eq!(run.suite()["mutants"][0]["difference"]["inputs"]["x"], 1234567);
}

#[test]
fn discover_reaches_a_rare_branch() {
    let source =
        "def f(items: list[int], k: int = 1):\n    if k == 1234567:\n        items.sort()\n    return sum(items) * k";
    let project = Project::new().source("f.py", source);
    project.finish(project.reporting(&["discover", "f.py:f"]).spawn().unwrap()).exits(1).says("k == 1234567");
}
