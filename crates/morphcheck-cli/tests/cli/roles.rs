//! The relations that follow from a parameter's role, each both ways: in a suite, and under `discover`.

use crate::project::{Project, text};

const SOURCE: &str = include_str!("subjects/roles.py");
const PLANE: &str = "x = { array = { shape = [[1, 4], [2, 4]], float = [1, 9] } }";
const ROW: &str = "x = { array = { shape = [8], float = [1, 9] } }";

/// A relation, the further keys of its `use`, the suite's inputs, and a parameter that a finding must name.
pub const ROLES: &[(&str, &str, [&str; 2], &str)] = &[
    ("negative-axis", "", [PLANE, "axis = { int = [0, 1] }"], "axis"),
    ("moved-axis", "", [PLANE, "axis = { int = [0, 1] }"], "axis"),
    ("slices", "", [PLANE, "axis = { int = [0, 1] }"], "axis"),
    ("reordered-axes", "", [PLANE, "axes = { python = '[(1, 0)]' }"], "axes"),
    ("all-axes", "", [PLANE, ""], "axes"),
    ("output-filled", "", [PLANE, ""], "out"),
    ("output-strided", "", [PLANE, ""], "out"),
    ("output-aliased", "", [PLANE, ""], "out"),
    ("unit-weights", ", weights = 'x'", [ROW, ""], "weights"),
    ("scaled-weights", ", weights = 'x / 1e9'", [ROW, ""], "weights"),
    (
        "weights-as-repetition",
        "",
        [ROW, "weights = { array = { shape = [8], int = [0, 2], dtype = 'int64' } }"],
        "weights",
    ),
    ("full-mask", ", value = 'x > 0'", [PLANE, ""], "mask"),
    ("nan-omitted", "", ["x = { python = '[np.array([1, np.nan, 2])]' }", ""], "nan_policy"),
    (
        "scalar-as-tuple",
        ", keyword = 'scale', with = '{\"squared\": True}'",
        [PLANE, "value = { float = [2, 3] }"],
        "scale",
    ),
    ("number-type", ", keyword = 'radius'", [PLANE, "value = { int = [1, 3] }"], "radius"),
    ("default-spelled-out", ", keyword = 'gain', value = '2'", [PLANE, ""], "gain"),
    ("arguments-commute", ", keyword = 'y', value = '3 * x'", [PLANE, ""], "y"),
    ("flag-transposes", ", keyword = 'rows'", [PLANE, "value = { values = [true, false] }"], "rows"),
    ("one-side", "", [ROW, "value = { python = '[(1, 2), (1, 11)]' }"], "width"),
    ("no-history", ", value = '2'", ["x = { python = '[np.array([9e7, 1, 2, 3, 4, 5.5])]' }", ""], "window"),
    ("grid-points", "", ["x = { array = { shape = [[2, 5]], float = [1, 9] } }", ""], "coordinates"),
    ("periodic", ", value = '\"wrap\"'", [ROW, ""], "mode"),
    ("integers-as-floats", ", f = 'g(x, x[::-1])'", ["x = { array = { shape = [4], dtype = 'uint8' } }", ""], "x"),
    ("single-as-double", ", f = 'g(x, \"max\")'", ["x = { array = { shape = [12], dtype = 'float32' } }", ""], "kind"),
    ("complex-parts", "", ["x = { array = { shape = [[1, 3]], dtype = 'complex128' } }", ""], "x"),
];

fn mend(project: &Project) {
    project.edit("roles.py", "MENDED = False", "MENDED = True");
}

#[test]
fn a_suite_catches_each_bug_and_passes_its_mended_function() {
    let Some(project) = Project::scientific() else { return };
    let project = project.file("roles.py", SOURCE);
    // Naming the axes in another order is no bug until their shifts are reordered too, which only `discover` does.
    let roles = Vec::from_iter(ROLES.iter().filter(|it| it.0 != "reordered-axes"));
    for (name, keys, [x, other], _) in &roles {
        let subject = format!("subject.g = 'roles.py:{}'", name.replace('-', "_"));
        project.write(
            &format!("{name}.morph.toml"),
            format!("use = [{{ name = '{name}'{keys} }}]\n{subject}\n[inputs]\n{x}\n{other}"),
        );
    }
    let args = ["--cases", "40", "--jobs", "1", "--fail-fast"];
    for (name, ..) in &roles {
        let run = project.check(&[&[&*format!("{name}.morph.toml")], &args[..]].concat()).exits(1);
        assert_eq!(run.failures()[0]["kind"], "violation", "{run}");
    }
    mend(&project);
    let run = project.check(&args[..4]).exits(0);
    assert!(run.report["suites"].as_array().unwrap().iter().all(|it| it["relations"][0]["verdict"] == "held"), "{run}");
}

const QUICK: [&str; 3] = ["--size=1..12", "--rounds=1", "--dtype=float64,uint8,int64,float32,complex128"];

#[test]
fn discover_finds_each_bug_once_and_names_its_parameter() {
    let Some(project) = Project::scientific() else { return };
    let project = project.file("roles.py", SOURCE);
    let run = project.discover("roles.py", &QUICK).exits(1);
    let mut found = Vec::new();
    for (name, _, _, parameter) in ROLES {
        let suite = run.report["suites"].as_array().unwrap().iter().find(|it| it["name"] == name.replace('-', "_"));
        let mut alarms = suite.unwrap()["findings"].as_array().unwrap().iter().filter(|it| it["level"] != "refusal");
        let has = |finding: &serde_json::Value, key: &str, word: &str| {
            finding[key].as_array().unwrap().iter().any(|it| it == word)
        };
        let finding = alarms.find(|it| has(it, "relations", name) && has(it, "parameters", parameter));
        found.push(finding.unwrap_or_else(|| panic!("{name} was missed{run}")));
    }
    let scripts = Vec::from_iter(found.iter().map(|it| text(&it["reproduction"])));
    assert_eq!(project.failing_scripts(&scripts), scripts.len(), "{run}");
    mend(&project);
    assert_eq!(project.failing_scripts(&scripts), 0, "{run}");
}

#[test]
fn discover_is_quiet_on_the_mended_functions() {
    let Some(_) = crate::environment::asked_for("MORPHCHECK_TEST_STUDIES", "test-studies") else { return };
    let Some(project) = Project::scientific() else { return };
    let project = project.file("roles.py", SOURCE);
    mend(&project);
    project.discover("roles.py", &QUICK).exits(0).says("25 functions");
}
