//! Python subjects, and what they may return.

use std::process::Command;

use serde_json::json;

use crate::environment;
use crate::project::Project;

const SYMMETRY: &str = r#"
    use = ["symmetry"]
    cases = 100
    subject.f = "subject.py:f"
    inputs.x = { image = { dtype = "uint8", width = [1, 8], height = [1, 8] } }
"#;

/// `result` wraps the array `y`, and `unwrap` is the formula that gets it back from `f(x)`.
fn is_read_as_its_values(prelude: &str, result: &str, unwrap: &str) {
    let Some(project) = Project::with_numpy() else { return };
    let source = format!("import numpy as np\n{prelude}\ndef f(x):\n    y = x.copy()\n    return {result}\n");
    let project = project.file("subject.py", source).suite(&format!(
        r#"
        cases = 100
        subject.f = "subject.py:f"
        inputs.x = {{ image = {{ dtype = "uint8", width = [1, 8], height = [1, 8] }} }}
        relations.same = "{unwrap} == x"
        "#
    ));
    project.check(&["-j1"]).holds(100);
    project.edit("subject.py", "x.copy()", "np.minimum(x, 200)");
    let run = project.check(&["-j1"]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"], json!({ "dtype": "uint8", "shape": [1, 1], "data": [201] }));
}

#[test]
fn an_array_is_read_whatever_its_layout() {
    is_read_as_its_values("", "np.asfortranarray(y.astype('>i4')[::-1])[::-1]", "f(x)");
}

#[test]
fn anything_with_an_array_method_is_read() {
    let class = "class Tensor:\n    def __init__(self, y): self.y = y\n    def __array__(self): return self.y";
    is_read_as_its_values(class, "Tensor(y)", "f(x)");
}

#[test]
fn a_pil_image_is_read() {
    is_read_as_its_values("from PIL import Image", "Image.fromarray(y)", "f(x)");
}

#[test]
fn a_dataclass_is_read_by_attribute() {
    let class = "import dataclasses\n@dataclasses.dataclass\nclass Result:\n    image: 'np.ndarray'\n    count: int";
    is_read_as_its_values(class, "Result(y, 3)", "f(x).image");
}

#[test]
fn dicts_lists_and_tuples_are_read_however_they_nest() {
    is_read_as_its_values("", "{'levels': [(None, y)], 7: 'seven'}", "f(x)['levels'][0][1]");
}

#[test]
fn numpy_scalars_are_read_as_numbers() {
    let Some(project) = Project::with_numpy() else { return };
    let source = "def f(x): return x.sum(), x.mean(), x.any()";
    let project = project.file("subject.py", source).suite(
        r#"
        cases = 100
        subject.f = "subject.py:f"
        inputs.x = { image = { dtype = "uint8" } }
        relations.totals = "f(x) == (sum(x), mean(x), max(x) > 0)"
        "#,
    );
    project.check(&[]).holds(100);
}

#[test]
fn a_function_that_overwrites_its_argument_spoils_no_other_call() {
    let Some(project) = Project::with_numpy() else { return };
    let source = "def f(x):\n    y = x.copy()\n    x[...] = 7\n    return y";
    project.file("subject.py", source).suite(SYMMETRY).check(&[]).holds(100);
}

#[test]
fn a_function_is_checked_without_a_suite() {
    let Some(project) = Project::with_numpy() else { return };
    let project = project.file("edges.py", "def good(x): return 255 - x\ndef bad(x): return x.cumsum(axis=1)");
    project.check(&["edges.py:good", "--use", "symmetry", "--cases", "50"]).holds(50);
    let run = project.check(&["edges.py:bad", "--use", "flip-lr", "--cases", "50"]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"]["shape"], json!([1, 2]));
    project.replay(run.failure("violation")).exits(1);
}

fn with_bare_environment() -> Project {
    let project = Project::new().without_python_flag();
    let mut venv = Command::new(environment::plain_python());
    assert!(venv.args(["-m", "venv", "--without-pip"]).arg(project.path(".venv")).status().unwrap().success());
    project
}

#[test]
fn lists_serve_a_python_without_numpy_and_the_nearest_venv_is_used() {
    let source = "
        import sys
        assert sys.prefix.endswith('.venv')

        def f(rows):
            assert type(rows) is list and type(rows[0][0]) is int
            return [[255 - value for value in row] for row in rows]
    ";
    let suite = SYMMETRY.replace(r#""subject.py:f""#, r#"{ python = "subject.py:f", arrays = "lists" }"#);
    let project = with_bare_environment().source("subject.py", source).suite(&suite);
    project.check(&[]).holds(100);
    project.edit("subject.py", "in row]", "in sorted(row)]");
    assert_eq!(project.check(&[]).exits(1).relation("flip-lr")["verdict"], "failed");
}

#[test]
fn arrays_for_a_python_without_numpy_are_refused_with_the_remedy() {
    let project = with_bare_environment().file("subject.py", "def f(x): return x").suite(SYMMETRY);
    project.check(&[]).refuses(&["NumPy", "arrays = \"lists\""]);
}

#[test]
fn a_function_in_a_package_is_found_and_the_users_folders_get_no_bytecode() {
    let project = Project::new()
        .file("shapes/__init__.py", "")
        .file("shapes/sides.py", "SIDES = 4")
        .file("shapes/square.py", "from .sides import SIDES\ndef perimeter(side, scale=1): return SIDES * side * scale")
        .suite(
            r#"
            subject.f = "shapes.square:perimeter"
            inputs.n = { int = [0, 9] }
            relations.scales = "f(n, scale=3) == f(3 * n)"
            "#,
        );
    project.check(&[]).holds(10);
    assert_eq!(project.list("shapes"), ["__init__.py", "sides.py", "square.py"]);
}

#[test]
fn nested_lists_keep_their_types_whether_or_not_they_make_a_grid() {
    let suite = r#"
        subject.f = "echo.py:echo"
        inputs.x.values = [
            [[1, 2], [3, -4]], [[0.5], [-0.0]], [[true, false]], [[1, 2], [3]], [[1], [2.0]], [[1], [true]], [[], []],
            [[1], [18446744073709551615]], [[1], 2], [[[1, 2]], [[3, 4]]],
        ]
        relations.echoes = "f(f(x)[0])[1] == f(x)[1] and f(x)[1] in f(x)[2]"
    "#;
    let echo = "
        WRITTEN = '[[1, 2], [3, -4]]; [[0.5], [-0.0]]; [[True, False]]; [[1, 2], [3]]; [[1], [2.0]]; [[1], [True]]; ' \\
            '[[], []]; [[1], [18446744073709551615]]; [[1], 2]; [[[1, 2]], [[3, 4]]]'
        def echo(x):
            return x, repr(x), WRITTEN.split('; ')
    ";
    Project::new().source("echo.py", echo).suite(suite).check(&[]).holds(10);
}
