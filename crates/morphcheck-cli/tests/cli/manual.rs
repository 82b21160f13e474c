//! The manual's examples, run as they stand.

use std::fs;

use crate::environment::{image_magick, repository, scientific_python};
use crate::project::Project;

const EDGES: &str = "
    import numpy as np
    from scipy import ndimage
    def sobel(x):
        x = x.astype(float)
        return np.hypot(ndimage.sobel(x, 0), ndimage.sobel(x, 1))";

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")).map(String::from))
        .collect()
}

#[test]
fn the_readmes_three_commands_print_what_it_shows() {
    let Some(project) = Project::scientific() else { return };
    let project = project.file("text.py", "def slug(text: str) -> str:\n    return '-'.join(text.lower().split())\n");
    let project = crate::compare_revisions::committed(project);
    project.edit("text.py", "split()", "split(' ')");
    let project = project.example("sobel");
    let shown = blocks("README.md", "console");
    assert_eq!(shown.len(), 3);
    for block in shown {
        let (command, output) = block.split_once('\n').unwrap();
        let command =
            command.replace("examples/sobel", "stride-fault.morph.toml").replace("--against", "text.py --against");
        let run = crate::campaigns::run(&project, &Vec::from_iter(command.split(' ').skip(2)));
        output.split('…').fold(run, |run, part| run.says(part));
    }
}

#[test]
fn every_suite_in_the_manual_passes() {
    let Some(convert) = image_magick() else { return };
    let mut suites = 0;
    for page in ["README.md", "docs/suites.md", "docs/inputs.md", "docs/subjects.md", "docs/native.md"] {
        for suite in blocks(page, "toml") {
            let Some(project) = Project::scientific() else { return };
            let suite = suite.replace("\"convert\"", &format!("{convert:?}"));
            let project = project.example("sobel").source("edges.py", EDGES).suite(&suite);
            project.check(&["test.morph.toml", "--cases", "20"]).exits(0);
            suites += 1;
        }
    }
    assert_eq!(suites, 9);
}

#[test]
fn the_manuals_drone_suites_can_be_read() {
    for (page, at, example) in [
        ("docs/drones.md", 0, "drone"),
        ("docs/mavlink.md", 0, "drone/mavlink"),
        ("docs/mavlink.md", 1, "drone/mavlink"),
        ("docs/ros.md", 0, "drone/ros"),
    ] {
        Project::new().example(example).suite(&blocks(page, "toml")[at]).run(&["inputs", "test.morph.toml"]).exits(0);
    }
}

#[test]
fn the_manuals_python_runs_as_it_stands() {
    for page in ["README.md", "docs/python.md"] {
        let Some((project, python)) = Project::scientific().zip(scientific_python()) else { return };
        let project = project.source("edges.py", EDGES).file("job.py", &blocks(page, "python")[0]);
        let mut job = std::process::Command::new(python);
        job.args(["-B", "job.py"]).current_dir(project.path("")).env("PYTHONPATH", repository().join("python"));
        let ran = job.env("MORPHCHECK_BINARY", env!("CARGO_BIN_EXE_morphcheck")).output().unwrap();
        assert!(ran.status.success(), "{page}: {}", String::from_utf8_lossy(&ran.stderr));
    }
}

#[test]
fn the_manuals_worker_serves_a_suite() {
    let Some(node) = crate::environment::node() else { return };
    let suite = format!(
        "subject.f.worker = [{node:?}, 'worker.js']\ninputs.a.int = [0, 99]\nrelations.r = 'f(3 * a, 4 * a) == 5.0 * a'"
    );
    Project::new().file("worker.js", &blocks("docs/subjects.md", "js")[0]).suite(&suite).check(&[]).holds(100);
}

#[test]
fn every_link_in_the_manual_leads_to_a_page() {
    let pages = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md"));
    for page in pages.chain([repository().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| target.ends_with(".md") || target.ends_with(".png")) {
            assert!(page.with_file_name(target).is_file(), "{} links to {target}", page.display());
        }
    }
}

#[test]
fn the_tutorial_goes_as_it_says() {
    let [code, suites, shown] = ["python", "toml", "text"].map(|it| blocks("docs/tutorial.md", it));
    let project = Project::new().file("smoothing.py", &code[0]);
    let run = |parts: usize, args: &[&str]| {
        project.write("smoothing.morph.toml", suites[..parts].concat());
        crate::campaigns::run(&project, args)
    };
    run(1, &["check"]).says(&shown[0]).exits(0);
    run(2, &["check"]).says(&shown[1]).exits(1);
    project.edit("smoothing.py", "(2 * radius + 1)", "len(window)");
    run(2, &["check"]).exits(0);
    run(2, &["mutate", "--cases", "100"]).says(&shown[2]).says("// len(window)").exits(0);
    run(3, &["mutate", "--cases", "100"]).never_says("MISSED").exits(0);
}
