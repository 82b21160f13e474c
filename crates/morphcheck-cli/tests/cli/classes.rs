//! Choosing files by their classes, and the `inputs` command.

use serde_json::json;

use crate::project::{Project, Run};

/// Grey images of these widths, two pixels high.
fn folder(options: &str) -> Project {
    let suite =
        format!("subject.f = 'copy:copy'\ninputs.x = {{ files = 'scans', {options} }}\nrelations.same = 'x == x'");
    [4_u8, 5, 8, 9, 12, 70].into_iter().fold(Project::new().suite(&suite), |project, width| {
        let pixels = vec![width; 2 * usize::from(width)];
        project.file(&format!("scans/{width}.pgm"), [format!("P5 {width} 2 255\n").into_bytes(), pixels].concat())
    })
}

fn inputs(project: &Project) -> Run {
    project.run(&["inputs", "test.morph.toml", "--json", "report.json"])
}

fn chosen(run: &Run) -> Vec<&str> {
    let classes = run.report["classes"]["x"][0]["classes"].as_array().unwrap();
    let files = classes.iter().flat_map(|class| class["chosen"].as_array().unwrap());
    let mut names: Vec<_> = files.map(|name| name.as_str().unwrap().trim_start_matches("scans/")).collect();
    names.sort_unstable();
    names
}

#[test]
fn the_smallest_file_of_each_class_runs_and_what_the_folder_lacks_is_shown() {
    let project = folder("select = 'classes'");
    let run = inputs(&project).exits(0).says("6 files in 3 of").says("type: colour").says("width % 4: 3");
    let run = run.says("height: (64, 256], (256, 1024], > 1024");
    assert_eq!(chosen(&run), ["4.pgm", "5.pgm", "70.pgm"]);
    project.check(&[]).holds(3);
}

#[test]
fn per_class_keeps_that_many() {
    assert_eq!(chosen(&inputs(&folder("per-class = 2"))), ["4.pgm", "5.pgm", "70.pgm", "8.pgm", "9.pgm"]);
}

#[test]
fn a_users_classes_replace_the_defaults() {
    let run = inputs(&folder("classes = { width = [8, 100], odd = 'width % 2 == 1' }")).exits(0);
    assert_eq!(chosen(&run), ["12.pgm", "4.pgm", "5.pgm", "9.pgm"]);
    assert_eq!(run.report["classes"]["x"][0]["lacking"], json!([["> 100", "False"], ["> 100", "True"]]));
}

#[test]
fn a_misspelt_property_is_refused() {
    inputs(&folder("classes = { widht = [8] }")).refuses(&["widht", "width"]);
}

#[test]
fn choosing_reads_headers_only() {
    let project = folder("select = 'classes'").file("scans/cut.pgm", "P5 16 2 255\n");
    inputs(&project).exits(0).says("7 files");
    project.check(&[]).holds(3);
}

#[test]
fn the_chosen_cases_can_be_written_out() {
    let project = folder("select = 'classes'");
    project.run(&["inputs", "test.morph.toml", "--write", "out"]).exits(0);
    assert_eq!(project.list("out/x"), ["000000.x.png", "000001.x.png", "000002.x.png"]);
}
