//! A quick subset of `benches/discover`: public bugs in the libraries that the tests install, found without the large inputs.

use crate::environment::shared;
use crate::project::{Project, Run};

fn discover(case: &str) -> Option<(Project, Run)> {
    let source = std::fs::read(shared(&format!("real-bugs/{case}.py"))?).unwrap();
    let project = Project::scientific()?.file("case.py", source);
    let run = project.discover("case.py:f", &["--size=1..130"]);
    Some((project, run))
}

#[track_caller]
fn finds(bug: &str, relation: &str) {
    let Some((project, run)) = discover(&format!("bugs/{bug}")) else { return };
    let run = run.exits(1);
    let finding = run.findings().iter().find(|it| it["relations"].as_array().unwrap().contains(&relation.into()));
    assert!(finding.is_some_and(|it| project.reproduces(it)), "{run}");
}

#[test]
fn scipys_wiener_filter_overflows_bytes() {
    finds("scipy_wiener_uint8", "dtype-widening");
}

#[test]
fn scipys_zoom_blackens_an_edge_at_some_widths() {
    finds("scipy_zoom_black_edge", "flip-lr");
}

#[test]
fn opencvs_opening_drifts_with_an_even_kernel() {
    finds("opencv_open_even_kernel", "idempotent");
}

#[test]
fn correct_functions_raise_no_alarm() {
    for control in ["scipy_label", "scipy_uniform_even4"] {
        let Some((_, run)) = discover(&format!("controls/{control}")) else { return };
        run.exits(0);
    }
}
