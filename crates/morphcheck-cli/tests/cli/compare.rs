//! `compare` on two functions: what counts as a difference, and what doesn't.

use std::process::Command;

use serde_json::{Value, json};

use crate::environment::{plain_python, scientific_python};
use crate::project::{Project, Run, text};

impl Project {
    pub fn compare(&self, args: &[&str]) -> Run {
        let mut command = self.reporting(&[&["compare"], args].concat());
        let cache = tempfile::tempdir().unwrap();
        self.finish(command.env("XDG_CACHE_HOME", cache.path()).spawn().unwrap())
    }

    /// Whether a finding's reproduction runs to its end on the files as they now are.
    pub fn passes(&self, finding: &Value) -> bool {
        let script = text(&finding["reproduction"]);
        let python = if script.contains("numpy") { scientific_python().unwrap() } else { plain_python() };
        Command::new(python).args(["-B", "-c", script]).current_dir(self.path("")).output().unwrap().status.success()
    }
}

impl Run {
    /// What differs in each finding of the only function.
    fn aspects(&self) -> Vec<&str> {
        self.suite()["findings"].as_array().unwrap().iter().map(|it| text(&it["relations"][0])).collect()
    }
}

fn versions(project: Project, old: &str, new: &str) -> Project {
    project.source("old.py", old).source("new.py", new)
}

fn compared(old: &str, new: &str) -> Run {
    versions(Project::new(), old, new).compare(&["old.py:f", "new.py:f", "--cases", "300"])
}

/// Each reproduction must fail on the new version, and pass with the old one in its place.
fn differs(project: Project, old: &str, new: &str) -> Run {
    let project = versions(project, old, new);
    let run = project.compare(&["old.py:f", "new.py:f", "--cases", "300"]).exits(1);
    let findings = run.suite()["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["level"] == "difference" && !project.passes(it)), "{run}");
    project.write("new.py", project.read("old.py"));
    assert!(findings.iter().all(|it| project.passes(it)), "{run}");
    run
}

fn one_line(parameters: &str, body: &str) -> String {
    format!("import random, re\ndef f({parameters}):\n    {body}")
}

#[test]
fn each_aspect_is_told_and_reproduced() {
    for (parameters, old, new, aspect) in [
        ("x: int", "return abs(x)", "return x", "value"),
        ("x: int", "return x // 1", "return float(x) if x == 2 else x", "type"),
        ("x: int", "return {'a': [x]}", "return {'a': (x,)}", "type"),
        ("x: str", "return x[:1]", "return x[0]", "exception"),
        ("x: list[int]", "return sorted(x)", "x.sort(); return list(x)", "argument"),
        ("x: int", "return (it for it in range(x % 5))", "return iter(range(x % 4))", "value"),
        ("iterable", "return list(iterable)", "return list(iterable) if list(iterable) else []", "value"),
        ("x: list[int]", "return list(x)", "return x", "argument"),
        ("x: str", "return re.sub('(buffal|potat)o$', '', x)", "return re.sub('(buffal)o$', '', x)", "value"),
        ("stream", "return stream.read()", "return stream.read().strip()", "value"),
        ("x: float", "return x", "return x * (1 + 1e-6)", "value"),
    ] {
        let run = differs(Project::new(), &one_line(parameters, old), &one_line(parameters, new));
        assert!(run.aspects().iter().all(|it| *it == aspect), "{run}");
    }
}

#[test]
fn arrays_differ_in_dtype_and_shape() {
    let line = |body: &str| format!("import numpy as np\ndef f(x: np.ndarray):\n    return {body}");
    for (new, aspect) in [("np.ones(3, 'float32')", "dtype"), ("np.ones((3, 1))", "shape")] {
        let Some(project) = Project::with_numpy() else { return };
        assert_eq!(differs(project, &line("np.ones(3)"), &line(new)).aspects(), [aspect]);
    }
}

#[test]
fn a_rare_difference_is_shrunk_and_explained() {
    let new = one_line("k: int", "return 0 if k == 1234567 else k");
    let run = differs(Project::new(), &one_line("k: int", "return k"), &new).says("k == 1234567");
    assert_eq!(run.suite()["findings"][0]["inputs"], json!({"k": 1234567}));
}

#[test]
fn rounding_and_other_words_are_no_difference() {
    let sum = |items| one_line("xs: list[float]", &format!("return sum({items})"));
    let run = compared(&sum("xs"), &sum("reversed(xs)")).exits(0).says("by rounding alone");
    assert!(run.suite()["compared"]["rounding"].is_f64());
    let refusing = |words| format!("def f(x: int):\n    if x < 0:\n        raise ValueError('{words}')\n    return x");
    compared(&refusing("negative"), &refusing("below zero")).exits(0).says("an error has other words");
}

#[test]
fn what_the_old_version_refused_comes_last() {
    let old = one_line("x: int", "return 12 // x");
    let run = differs(Project::new(), &old, &one_line("x: int", "return 12 // x + (x == 5) if x else 0"));
    let refused = run.suite()["findings"].as_array().unwrap().iter().map(|it| it["old_refused"] == true);
    assert_eq!(Vec::from_iter(refused), [false, true]);
    run.says("On inputs that the old version refused");
}

#[test]
fn an_unreached_line_leaves_it_open() {
    let new = "def f(x: int):\n    if x * x < 0:\n        return 7\n    return x";
    let run = compared("def f(x: int):\n    return x", new).exits(3).says("new.py:3  return 7");
    assert_eq!(run.suite()["compared"]["unreached"][0]["line"], 3);
}

#[test]
fn randomness_is_said_as_such() {
    let old = one_line("x: int", "return x + random.random()");
    compared(&old, &one_line("x: int", "return random.random() + x")).exits(0).says("the same seeds");
    compared(&old, &one_line("x: int", "return x + 1 - random.random()")).exits(3).says("its answers are random");
}

#[test]
fn memory_that_nothing_sets_differs_only_from_memory_that_is_set() {
    let line = |maker: &str| format!("import numpy as np\ndef f(x: int):\n    return np.{maker}(x % 300)");
    let Some(project) = Project::with_numpy() else { return };
    let run = |old, new| {
        project.write("old.py", line(old));
        project.write("new.py", line(new));
        project.compare(&["old.py:f", "new.py:f", "--cases=50"])
    };
    // What the memory held is chance, so either may be left open.
    let [both, one] = [run("empty", "ndarray"), run("zeros", "empty")];
    assert!(both.aspects().is_empty() && one.suite()["status"] != "passed", "{both}{one}");
}

#[test]
fn code_that_reads_the_date_gets_dates_near_it_and_earns_no_pass() {
    let line = |body: &str| format!("from datetime import date, datetime\ndef f(x: datetime):\n    return {body}");
    let zoned = line("x.date() == datetime.now(x.tzinfo).date()");
    compared(&line("x.date() == date.today()"), &zoned).exits(1).says("may not hold later");
    compared(&line("x.strftime('%Y')"), &line("format(x, '%Y')")).exits(0);
}

#[test]
fn the_date_is_read_in_many_ways_and_a_stopwatch_is_none() {
    let head = "import time\nfrom datetime import date\nTODAY = date.today()\nask = date.today";
    for (year, code) in [
        ("date.today().year", 3),
        ("date.fromtimestamp(time.time()).year", 3),
        ("time.localtime().tm_year", 3),
        ("TODAY.year", 3),
        ("ask().year", 3),
        ("2500 + (time.time() - time.time() > 99)", 0),
        ("time.gmtime(2e9).tm_year", 0),
    ] {
        let source = |test: &str| format!("{head}\ndef f():\n    return {year} {test}");
        let run = compared(&source("> 2000"), &source("< 3000")).exits(code);
        assert_eq!(run.stdout.contains("only the present was tried"), code == 3, "{run}");
    }
}

#[test]
fn a_difference_that_needs_an_earlier_call_comes_with_it() {
    let cached = "seen = {}\ndef f(x: int):\n    return seen.setdefault(abs(x), x)";
    let run = differs(Project::new(), "def f(x: int):\n    return x", cached);
    assert_eq!(run.suite()["findings"][0]["earlier_calls"], 1);
}

#[test]
fn objects_are_compared_by_what_they_show() {
    let class = |field: &str, value: &str| {
        format!(
            "class Box:\n    def __init__(self, x):\n        self.{field} = {value}\ndef f(x: int):\n    return Box(x)"
        )
    };
    differs(Project::new(), &class("size", "x"), &class("size", "abs(x)")).says("size");
    compared(&class("_size", "x"), &class("_length", "x")).exits(0);
    compared(&class("_size", "x"), &class("_size", "x + 1")).exits(3).says("in private");
}

#[test]
fn an_error_that_has_lost_a_base_differs() {
    let source =
        |base| format!("class Bad({base}):\n    pass\ndef f(x: int):\n    if x < 0:\n        raise Bad\n    return x");
    differs(Project::new(), &source("ValueError"), &source("Exception")).says("no longer a kind of ValueError");
    compared(&source("Exception"), &source("ValueError")).exits(0);
}

#[test]
fn an_examples_keywords_reach_both_versions() {
    let line = |value| one_line("x, **options", &format!("return {value} if options.get('loud') else x"));
    let project = versions(Project::new(), &line(1), &line(2));
    project.compare(&["old.py:f", "new.py:f", "--cases=20", "--example", "f(5, loud=True)"]).exits(1).says("loud");
}

#[test]
fn examples_and_held_parameters_steer_the_calls() {
    let line = |step| format!("def f(spec, scale=1):\n    return [spec['a']['b'] * scale + {step}]");
    let project = versions(Project::new(), &line("0"), &line("(scale == 3)"));
    let run = |flags: &[&str]| {
        project.compare(&[&["old.py:f", "new.py:f", "--cases=300", "--example", "f({'a': {'b': 2}})"], flags].concat())
    };
    run(&[]).exits(1).says("scale = 3");
    run(&["--set", "scale=2"]).exits(0);
}

#[test]
fn a_numpy_reference_meets_its_c_port() {
    let Some(project) = Project::with_numpy() else { return };
    let port = "
        #include <stddef.h>
        #include <stdint.h>
        void brighten(const uint8_t *in, uint8_t *out, size_t n) {
            for (size_t i = 0; i < n; i++) out[i] = in[i] > 245 ? 255 : in[i] + 10;
        }
    ";
    let reference = "import numpy as np\ndef f(x):\n    return np.minimum(x.astype(int) + 10, 255).astype(np.uint8)";
    let project = project.source("port.c", port).source("reference.py", reference);
    let run = || {
        project.compare(&[
            "reference.py:f",
            "{ c = 'port.c:brighten', args = ['input', 'output', 'length'] }",
            "--cases=300",
        ])
    };
    run().exits(0).says("no difference");
    project.edit("port.c", "245", "246");
    assert_eq!(run().exits(1).suite()["findings"][0]["inputs"]["x"]["data"], json!([246]));
}

#[test]
fn two_interpreters_have_their_own_packages() {
    let project = Project::new();
    for (name, body) in [("old", "x"), ("new", "abs(x)")] {
        let made = Command::new(plain_python()).args(["-m", "venv", "--without-pip"]).arg(project.path(name)).status();
        assert!(made.unwrap().success());
        let source = format!("def f(x: int):\n    return {body}\ndef g(x: int):\n    return -x\n");
        project.write(&format!("{name}/lib/{}/site-packages/pkg.py", project.list(&format!("{name}/lib"))[0]), source);
    }
    let project = project.without_python_flag();
    let run = |target| {
        project.compare(&[target, "--against-python", "old/bin/python", "--python", "new/bin/python", "--cases=99"])
    };
    run("pkg:g").exits(0);
    run("pkg").exits(1).says("differs f").says("same    g");
}

#[test]
fn made_up_calls_change_no_file() {
    let line = "def f(x: int):\n    open('kept.txt', 'w').write('lost')\n    return x";
    let project = versions(Project::new(), line, line).file("kept.txt", "kept");
    project.compare(&["old.py:f", "new.py:f", "--cases=20"]).exits(0);
    assert_eq!(project.read("kept.txt"), "kept");
}

#[test]
fn bad_usage_is_named() {
    let project = versions(Project::new(), "def f(x): return x", "def f(x): return x +");
    project.compare(&["old.py:f"]).refuses(&["say what to compare with"]);
    project.compare(&["old.py:f", "old.py:g"]).refuses(&["there is no function `g`"]);
    project.compare(&["old.py:f", "new.py:f"]).refuses(&["in the new version", "SyntaxError"]);
    project.compare(&["old.py:f", "--against", "HEAD"]).refuses(&["a repository around the code"]);
    project.compare(&["old.py:f", "--against-python", "no/python"]).refuses(&["there is no interpreter"]);
}
