//! The tables, coverage and the mutation-testing-elements report.

use std::process::Command;

use serde_json::{Value, json};

use crate::environment;
use crate::mutate_harness::{names, python};
use crate::mutate_verdicts::mixed;
use crate::project::{Project, Run};

/// Of its six mutants, `first` detects two, `both` those and one more, `last` another, and two survive.
fn overlapping() -> Project {
    let source = "
        def f(n):
            a = n + 1
            b = -n
            c = n ** 2
            d = n + 2
            return a, b, c, d
    ";
    let relations = "first = 'f(n)[0] == n + 1'\nboth = 'f(n)[0] + f(n)[1] == 1'\nlast = 'f(n)[2] == n * n'";
    python(source, relations)
}

fn tables(project: &Project, flags: &[&str]) -> Run {
    project.mutate(&[&["--operator", "AOR,AOD"], flags].concat()).exits(0)
}

fn column(run: &Run, table: &str, pointer: &str) -> Value {
    let rows = run.suite()["mutation"]["tables"][table].as_array().unwrap();
    rows.iter().map(|row| row.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn detection_by_relation_and_by_operator() {
    let run = tables(&overlapping(), &["--full"]).says("Detection by relation, of 6 mutants");
    assert_eq!(column(&run, "relations", "/detected/count"), json!([2, 3, 1]));
    assert_eq!(column(&run, "relations", "/alone"), json!([0, 1, 1]));
    assert_eq!(column(&run, "relations", "/beyond"), json!([[0, 0, 2], [1, 0, 3], [1, 1, 0]]));
    assert_eq!(column(&run, "relations", "/subsumes"), json!([[], ["first"], []]));
    assert_eq!(column(&run, "operators", "/share/count"), json!([1, 5]));
    assert_eq!(column(&run, "operators", "/by_relation"), json!([[0, 1, 0], [2, 2, 1]]));
    tables(&overlapping(), &["--full"]).says("Subsumption").says("by relation and operator").says("the column misses");
}

#[test]
fn two_sets_are_compared() {
    let run = tables(&overlapping(), &["--compare", "first,last", "both"]);
    let run = run.says("first,last detects 50.0 %, with 1 mutant that both misses");
    let own = |side: usize| column(&run, "comparison", "/only")[side][0].as_u64().unwrap() as usize;
    assert_eq!([0, 1].map(|side| &run.mutants()[own(side)]["line"]), [4, 3]);
    overlapping().mutate(&["--compare", "frist", "both"]).refuses(&["frist", "first"]);
}

#[test]
fn each_input_gets_a_row_on_request() {
    let project = overlapping().file("in/two.json", "2").file("in/zero.json", "0").file("in/three.json", "3");
    project.edit("test.morph.toml", "int = [0, 9]", "files = 'in/*.json'");
    let run = tables(&project, &["--per-input"]).says("Mutants detected on each input");
    let row = |name: &str| {
        let at = names(&column(&run, "inputs", "/name")).iter().position(|it| *it == name).unwrap();
        column(&run, "inputs", "/by_relation")[at].clone()
    };
    let rows = ["in/zero.json", "in/two.json", "in/three.json"].map(row);
    assert_eq!(rows, [json!([2, 2, 0]), json!([2, 3, 0]), json!([2, 3, 1])]);
    tables(&project, &[]).never_says("each input");
}

#[test]
fn the_printed_smallest_set_keeps_the_power_when_it_is_pasted() {
    let project = overlapping();
    let whole = tables(&project, &["--full"]).says(r#"only = ["both", "last"]"#);
    let line = whole.stdout.lines().find(|line| line.contains("only = ")).unwrap();
    project.edit("test.morph.toml", "subject.f", &format!("{line}\nsubject.f"));
    let narrowed = tables(&project, &["--fail-fast"]).says("2 relations");
    assert_eq!(narrowed.suite()["mutation"]["score"], whole.suite()["mutation"]["score"]);
    project.edit("test.morph.toml", r#", "last"]"#, "]");
    assert_eq!(tables(&project, &[]).suite()["mutation"]["score"]["count"], 3);
    assert_eq!(project.check(&[]).holds(10).suite()["relations"].as_array().unwrap().len(), 1);
    project.edit("test.morph.toml", r#""both"]"#, r#""bath"]"#);
    project.check(&[]).refuses(&["bath", "both"]);
}

const BRANCHING: &str = "
    def f(x):
        if x[0][0] == 9:
            return 0
        if len(x) > 50:
            return 1
        return 2
";

/// Three files of one class, of which only the second begins with a 9.
fn one_class() -> Project {
    let suite = "
        subject.f = { python = 'f.py:f', arrays = 'lists' }
        inputs.x = { files = 'scans', select = 'classes' }
        relations.sign = 'f(x) >= 0'
    ";
    let image = |pixel: u8| [&b"P5 1 1 255\n"[..], &[pixel]].concat();
    let project = Project::new().suite(suite).source("f.py", BRANCHING);
    project.file("scans/a.pgm", image(1)).file("scans/b.pgm", image(9)).file("scans/c.pgm", image(2))
}

#[test]
fn coverage_counts_statements_and_branches() {
    let run = one_class().mutate(&["--no-triage", "--operator", "ROR"]).exits(0).says("never reached: lines 3, 5");
    let coverage = &run.suite()["coverage"][0];
    assert_eq!(coverage["branches"], json!({ "count": 2, "of": 4, "percent": 50.0 }));
    assert_eq!(coverage["one_way_lines"], json!([2, 4]));
    assert_eq!(coverage["statements"]["of"].as_u64(), coverage["statements"]["count"].as_u64().map(|it| it + 2));
}

#[test]
fn cover_adds_the_files_that_reach_more_and_its_list_can_be_pasted() {
    let project = one_class();
    let cover = || project.finish(project.reporting(&["inputs", "test.morph.toml", "--cover"]).spawn().unwrap());
    let run = cover().exits(0).says("1 chosen, 1 added");
    assert_eq!(run.report["cover"]["files"]["x"], json!({ "chosen": ["scans/a.pgm"], "added": ["scans/b.pgm"] }));
    assert_eq!(run.report["cover"]["after"][0]["unreached_lines"], json!([5]));
    let list = &run.stdout[run.stdout.find("files = [").unwrap()..];
    project.edit("test.morph.toml", "inputs.x = { files = 'scans', select = 'classes' }", &format!("inputs.x.{list}"));
    cover().exits(0).says("2 chosen, 0 added");
    project.edit("test.morph.toml", &format!("inputs.x.{list}"), "inputs.x = { image = {} }");
    cover().refuses(&["no `files` input"]);
}

const VALIDATOR: &str = "
    const schema = require('mutation-testing-report-schema/mutation-testing-report-schema.json');
    const ajv = new (require('ajv'))({ strict: false, validateFormats: false });
    const is_valid = ajv.validate(schema, JSON.parse(require('fs').readFileSync(process.argv[1])));
    console.log(is_valid ? 'valid' : ajv.errorsText());
";

#[test]
fn the_elements_report_fits_the_published_schema() {
    let Some(packages) = environment::elements_schema() else { return };
    let project = mixed();
    let verdict = || {
        let mut node = Command::new("node");
        let said = node.args(["-e", VALIDATOR]).arg(project.path("elements.json")).current_dir(&packages).output();
        said.map(|it| String::from_utf8([it.stdout, it.stderr].concat()).unwrap()).unwrap()
    };
    project.edit("f.py", "    return", "    if n > 50:\n        n = -n\n    return");
    project.mutate(&["--elements", "elements.json"]).exits(0);
    assert_eq!(verdict(), "valid\n");
    project.edit("elements.json", "\"Killed\"", "\"killed\"");
    assert!(verdict().contains("status must be"));
    project.edit("test.morph.toml", "== 4", "== 5");
    project.mutate(&["--elements", "elements.json"]).exits(3);
    assert_eq!(verdict(), "valid\n");
}

#[test]
fn the_elements_report_places_each_mutant_and_gives_the_same_score() {
    let project = mixed();
    let run = project.mutate(&["--operator", "AOR", "--elements", "-"]).exits(0);
    let elements: Value = serde_json::from_str(&run.stdout).unwrap();
    let file = &elements["files"]["f.py"];
    assert_eq!(file["source"], project.read("f.py"));
    let with = |status: &str| file["mutants"].as_array().unwrap().iter().filter(|it| it["status"] == status).count();
    assert_eq!(["Killed", "Survived", "Ignored"].map(with), [4, 4, 1]);
    assert_eq!(file["mutants"][1]["location"]["start"]["line"], 2);
    assert_eq!(file["mutants"][1]["killedBy"], json!([elements["testFiles"]["test"]["tests"][0]["id"]]));
    project.mutate(&["--elements", "report.json"]).refuses(&["two reports"]);
}
