//! `mutate` on code that others wrote: a module of scikit-image, and LZ4 from Debian's sources.

use std::fs;

use serde_json::Value;

use crate::environment::{or_skip, repository};
use crate::project::{Project, Run, text};

/// The example with a copy of its sources. Without those the test is skipped.
pub fn lz4() -> Option<Project> {
    let files = or_skip(repository().join("examples/lz4/source").read_dir().ok(), "examples/lz4/fetch to be run")?;
    let project = Project::new().example("lz4");
    for file in files.flatten().filter(|file| file.path().is_file()) {
        project.write(&format!("source/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    Some(project)
}

fn mutate(project: &Project, args: &str) -> Run {
    let args = Vec::from_iter(["mutate"].into_iter().chain(args.split(' ')));
    project.finish(project.reporting(&args).spawn().unwrap()).exits(0).never_says("does not compile with switches")
}

fn mutants(run: &Run) -> &[Value] {
    run.suite()["mutants"].as_array().unwrap()
}

fn with_status<'a>(run: &'a Run, status: &str) -> &'a Value {
    mutants(run).iter().find(|it| it["status"] == status).unwrap_or_else(|| panic!("no mutant is {status}{run}"))
}

/// Makes the mutant's change in the file itself, and checks the suite.
fn check_edited(project: &Project, suite: &str, mutant: &Value) -> Run {
    let (file, cases) = (text(&mutant["file"]), ["--cases", "30"]);
    let original = project.read(file);
    let offset = |place: &Value| {
        let [line, column] = ["line", "column"].map(|key| place[key].as_u64().unwrap() as usize - 1);
        original.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
    };
    let (start, end) = (offset(&mutant["start"]), offset(&mutant["end"]));
    project.write(file, [&original[..start], text(&mutant["replacement"]), &original[end..]].concat());
    let run = project.check(&[&[suite, "--fail-fast"], &cases[..]].concat());
    project.write(file, original);
    run
}

#[test]
fn an_installed_module_is_mutated_in_memory() {
    let Some(project) = Project::scientific() else { return };
    let project = project.example("skimage");
    let run = mutate(&project, "--function adjust_log --operator AOR --cases 10");
    assert!(mutants(&run).iter().all(|it| it["file"] == "skimage/exposure/exposure.py"), "{run}");
    assert_eq!(with_status(&run, "killed")["killed_by"][0], "logarithm-inverts");
    assert!(mutants(&run).iter().all(|it| it["status"] != "invalid" && it["status"] != "untriaged"), "{run}");
    project.check(&["--cases", "10"]).exits(0);
}

#[test]
fn a_switched_mutant_has_the_fate_of_a_real_edit() {
    let Some(project) = lz4() else { return };
    let run = mutate(&project, "blocks.morph.toml --function LZ4_count --operator AOR,ASR --cases 30 --no-triage");
    for (status, exit) in [("killed", 1), ("untriaged", 0), ("invalid", 2)] {
        check_edited(&project, "blocks.morph.toml", with_status(&run, status)).exits(exit);
    }
}

#[test]
fn a_function_that_the_preprocessor_cuts_up_is_mutated() {
    let Some(project) = lz4() else { return };
    let args = "blocks.morph.toml --function LZ4_decompress_generic --operator BCR,LOR --cases 30 --no-triage";
    with_status(&mutate(&project, args), "killed");
}

#[test]
fn a_library_is_built_by_its_own_makefile_outside_its_folder() {
    let Some(project) = lz4() else { return };
    let args = "frames.morph.toml --function LZ4F_writeLE32,LZ4F_readLE32 --operator LOR,SDL --cases 30 --no-triage";
    let original = project.read("source/lz4frame.c");
    with_status(&mutate(&project, args), "killed");
    assert!(project.list("build").is_empty() && project.read("source/lz4frame.c") == original);
}
