//! `examples/intervals.rs` adds a relation for lists and a new kind of value, and every command takes them up.

use std::path::Path;

use serde_json::json;

use crate::environment::scientific_python;
use crate::project::{Project, Run};

const SUBJECTS: &str = "
    def total(items: list):
        return sum(2 * item for item in items)

    def count(items: list):
        return len(items)

    def width(span):
        return span['high'] - span['low']

    def clipped_width(span):
        return min(span['high'], 40) - span['low']

    def hull(span):
        span['low'] -= 1
        return span
";

fn project(function: &str, suite: &str) -> Project {
    let suite = format!("subject.f = {{ python = 'subject.py:{function}', arrays = 'lists' }}\n{suite}");
    Project::new().source("subject.py", SUBJECTS).suite(&suite)
}

fn extended(project: &Project, args: &[&str]) -> Run {
    let program = Path::new(env!("CARGO_BIN_EXE_morphcheck")).with_file_name("examples/intervals");
    assert!(program.exists(), "run `cargo build --examples` first");
    let usual = project.reporting(args);
    let mut command = std::process::Command::new(program);
    command.args(usual.get_args()).env_remove("VIRTUAL_ENV").env_remove("PYTHONPATH");
    let piped = std::process::Stdio::piped;
    project.finish(command.current_dir(project.path("")).stdout(piped()).stderr(piped()).spawn().unwrap())
}

fn is_advised(run: &Run, relation: &str) -> bool {
    run.mutants().iter().any(|mutant| mutant["suggestion"] == format!("{relation:?}"))
}

#[test]
fn a_new_relation_for_lists_reaches_check_discover_and_mutate() {
    let suite = "use = 'zero-padding'\ncases = 50\ninputs.x.array = { shape = [[1, 6]], int = [0, 9] }";
    extended(&project("total", suite), &["check"]).holds(50);
    let project = project("count", suite);
    assert_eq!(extended(&project, &["check"]).exits(1).failure("violation")["inputs"]["x"]["data"], json!([0]));

    let discover = |target, flag| extended(&project, &["discover", target, "--size=1..9", flag]);
    discover("subject.py:total", "-j1").finds_nothing().learns("zero-padding", "");
    discover("subject.py:count", "-j1").finds_nothing().rules_out("zero-padding");
    discover("subject.py:count", "--as=zero-padding").exits(1).finding("fault", "any input");

    let run = extended(&self::project("total", suite), &["mutate", "--function=total", "--operator=AOR"]).exits(0);
    assert!(run.mutants().iter().any(|mutant| mutant["killed_by"] == json!(["zero-padding"])), "{run}");
}

#[test]
fn a_new_kind_of_value_reaches_check_discover_and_mutate() {
    let suite = "use = 'slide'\ninputs.x.interval = 40";
    extended(&project("width", suite), &["check"]).holds(861);
    let project = project("clipped_width", suite);
    let run = extended(&project, &["check"]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"], json!({ "low": 0, "high": 34 }), "{run}");

    let discover = |target, flag| extended(&project, &["discover", target, flag]);
    discover("subject.py:width", "--write=width.morph.toml").finds_nothing().says("intervals").learns("slide", "");
    extended(&project, &["check", "width.morph.toml", "-v"]).exits(0).says("slide");
    let run = discover("subject.py:clipped_width", "--as=slide").exits(1);
    assert_eq!(run.finding("fault", "high >= 3")["inputs"]["x"]["high"], 34, "{run}");
    assert!(scientific_python().is_none() || project.reproduces(&run.findings()[0]), "{run}");
    let run = discover("subject.py:hull", "-j1").exits(1).learns("slide", "with the result moved along");
    assert_eq!(run.finding("fault", "any input")["relations"], json!(["input-unchanged"]));
    assert!(scientific_python().is_none() || project.reproduces(&run.findings()[0]), "{run}");

    let weak = self::project("width", "cases = 50\ninputs.x.interval = 40\nrelations.positive = 'f(x) >= 0'");
    let run = extended(&weak, &["mutate", "--function=width", "--operator=AOR"]).exits(0);
    assert!(is_advised(&run, "slide"), "{run}");
}
