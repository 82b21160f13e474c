//! Every suite under `examples/` has the outcome that it claims.

use std::process::Command;
use std::{env, fs};

use crate::environment::{plain_python, repository, scientific_python};
use crate::mutate_foreign::lz4;
use crate::project::{Project, Run, text};
use crate::strength::listed;

/// Each suite, the cases to run, and the relations that it expects to fail.
const SUITES: &[(&str, &str, &[&str])] = &[
    ("diffusion/diffusion", "30", &[]),
    // Enough to meet a bug that needs four options.
    ("diffusion/faults", "200", &["point-symmetry", "conservation", "smoothing", "memory"]),
    ("libraries/opencv", "100", &["anti-extensive[even_opening]", "idempotent[even_opening]", "flip-lr[area_resize]"]),
    ("libraries/pillow", "30", &[]),
    // Enough for the sweep of sizes to reach 28.
    ("libraries/scipy", "130", &["constant[default_zoom]"]),
    ("libraries/skimage", "30", &[]),
    ("lz4/blocks", "30", &[]),
    ("lz4/frames", "30", &[]),
    ("morphology/morphology", "30", &[]),
    ("papers/jafari-edges", "10", &[]),
    ("papers/jafari-morphology", "10", &[]),
    ("papers/sim", "10", &[]),
    ("skimage/exposure", "30", &[]),
    ("sobel/loops", "30", &[]),
    ("sobel/sobel", "30", &[]),
    ("sobel/stride-fault", "30", &["rotate90", "transpose", "flip-lr", "flip-ud"]),
    ("volumes/nifti", "1", &[]),
    ("volumes/resample", "30", &[]),
];

/// Each of these has a test module of its own.
const STUDIES: &[&str] = &["diffusion", "drone", "lock-server", "native", "raft", "rays", "two-phase-commit"];

fn failed(run: &Run) -> Vec<&str> {
    let relations = run.suite()["relations"].as_array().unwrap().iter();
    relations.filter(|it| it["verdict"] == "failed").map(|it| text(&it["name"])).collect()
}

fn read(suite: &str) -> String {
    fs::read_to_string(repository().join(format!("examples/{suite}.morph.toml"))).unwrap()
}

#[test]
fn every_example_is_in_the_table() {
    for folder in repository().join("examples").read_dir().unwrap().flatten() {
        for file in folder.path().read_dir().into_iter().flatten().flatten() {
            let path = format!("{}/{}", folder.file_name().display(), file.file_name().display());
            let Some(suite) = path.strip_suffix(".morph.toml") else { continue };
            let has_own_test = STUDIES.iter().any(|study| folder.file_name() == *study);
            assert!(has_own_test || SUITES.iter().any(|(other, ..)| *other == suite), "{suite}");
        }
    }
}

#[test]
fn every_example_fails_only_where_it_expects_to() {
    let Some(python) = scientific_python() else { return };
    // The NIfTI command finds its interpreter there.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([python.parent().unwrap().into()].into_iter().chain(env::split_paths(&inherited)));
    for (suite, cases, expected) in SUITES {
        let (folder, name) = suite.split_once('/').unwrap();
        let project = match folder {
            "lz4" => lz4(),
            // These borrow the subjects of other examples.
            "papers" => {
                let text = read(suite).replace("../sobel/", "").replace("../morphology/", "");
                Some(Project::new().example("sobel").example("morphology").file(&format!("{name}.morph.toml"), text))
            }
            _ => Project::scientific().map(|project| project.example(folder)),
        };
        let Some(project) = project else { continue };
        let mut command = project.reporting(&["check", &format!("{name}.morph.toml"), "--cases", cases, "--jobs", "1"]);
        let run = project.finish(command.env("PATH", path.as_ref().unwrap()).spawn().unwrap()).exits(0);
        assert_eq!(failed(&run), *expected, "{run}");
    }
}

#[test]
fn every_family_is_used_on_two_libraries() {
    let libraries = SUITES.iter().filter(|(suite, ..)| suite.starts_with("libraries/"));
    let suites = Vec::from_iter(libraries.map(|(suite, ..)| read(suite)));
    for family in listed("families") {
        assert!(suites.iter().filter(|suite| suite.contains(&format!("name = \"{family}\""))).count() >= 2, "{family}");
    }
}

#[test]
fn the_reflections_see_the_stride_fault_on_every_unaligned_width_and_no_other() {
    let script = repository().join("examples/sobel/stride_table.py");
    let output = Command::new(plain_python()).arg(script).arg(env!("CARGO_BIN_EXE_morphcheck")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let share = |cell: &str| match cell.trim().split_once(" of ")? {
        (_, "0") => Some("empty"),
        ("0", _) => Some("none"),
        (failed, checked) => Some(if failed == checked { "all" } else { "some" }),
    };
    let table = String::from_utf8(output.stdout).unwrap();
    let rows = Vec::from_iter(table.lines().skip(2).map(|row| Vec::from_iter(row.split('|').filter_map(share))));
    assert_eq!(rows, [["all"; 4], ["all"; 4], ["all"; 4], ["all", "none", "none", "all"], ["none"; 4]], "{table}");
}
