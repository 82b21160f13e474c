//! Image files, against the independent readers and writers in `formats.py`.

use std::process::Command;

use crate::environment::{scientific_python, shared};
use crate::project::Project;

const NUMBERS: &str = "'uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32', 'uint64', 'int64', 'float32', 'float64'";

fn with_readers() -> Option<Project> {
    Some(Project::scientific()?.file("formats.py", include_str!("formats.py")))
}

/// With a folder of this name, made by the function of this name.
fn with_samples(name: &str) -> Option<Project> {
    let project = with_readers()?;
    let made = Command::new(scientific_python()?).args(["formats.py", name]).current_dir(project.path("")).output();
    let made = made.unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    Some(project)
}

fn files(project: &Project, folder: &str) -> Vec<String> {
    let is_image =
        |name: &String| name.contains('.') && !["md", "LICENSE", "README"].iter().any(|it| name.ends_with(it));
    project.list(folder).into_iter().filter(is_image).map(|name| format!("{folder}/{name}")).collect()
}

/// How many levels two right decoders may differ by.
fn leeway(file: &str) -> u8 {
    match file {
        _ if file.ends_with(".jpg") || file.contains("jpeg.") => 5,
        // Five bits are spread over eight by rounding here, and by truncation in Pillow.
        _ if file.contains("/rgb16") => 1,
        _ => 0,
    }
}

fn agree_with_the_readers(project: Project, files: &[String]) {
    let mut suite = "timeout = '60s'\nsubject.difference = 'formats.py:difference'\n".to_owned();
    for (at, file) in files.iter().enumerate() {
        suite += &format!("inputs.x{at} = {{ files = '{file}' }}\n");
        suite += &format!("relations.'{file}' = \"difference(x{at}, '{file}') <= {}\"\n", leeway(file));
    }
    project.suite(&suite).check(&["--jobs", "1"]).holds(1);
}

fn reading(project: Project, input: &str, relation: &str) -> Project {
    project.suite(&format!("subject.f = 'copy:copy'\ninputs.x = {input}\nrelations.r = \"{relation}\""))
}

#[test]
fn the_conformance_files_load_with_the_pixels_that_other_readers_give() {
    let (Some(project), Some(formats), Some(images)) = (with_readers(), shared("formats"), shared("images")) else {
        return;
    };
    let project = project.link("sets", &formats).link("images", &images);
    let folders = project.list("sets").into_iter().map(|name| format!("sets/{name}")).chain(["images".into()]);
    let files: Vec<_> = folders.flat_map(|folder| files(&project, &folder)).collect();
    assert!(files.len() > 250);
    agree_with_the_readers(project, &files);
}

#[test]
fn what_other_libraries_write_loads_with_the_pixels_that_they_read() {
    let Some(project) = with_samples("varied") else { return };
    let files = files(&project, "varied");
    agree_with_the_readers(project, &files);
}

#[test]
fn six_encodings_of_one_slice_are_equal() {
    let Some(medical) = shared("formats/medical") else { return };
    let project = Project::new().link("scans", &medical).suite(
        r#"
        subject.f = "copy:copy"
        inputs.x = { files = "scans/MR_small*" }
        inputs.y = { files = "scans/MR_small.dcm" }
        relations.same = "x == y and x.dtype == 'int16' and x.affine == y.affine and x.spacing[0] == 0.3125"
        "#,
    );
    project.check(&[]).holds(6);
}

#[test]
fn spacing_and_affine_are_nibabels_through_flips_turns_crops_slices_and_commands() {
    let Some(project) = with_samples("volumes") else { return };
    let mut suite = "timeout = '60s'\ntolerance = { abs = 1e-4 }\nsubject.geometry = 'formats.py:geometry'\n\
                     subject.copy = { command = ['cp', '{input}', '{output}'], format = 'nii.gz' }\n"
        .to_owned();
    let mut volumes = files(&project, "volumes");
    let project = match shared("formats/medical") {
        Some(medical) => project.link("scans", &medical),
        None => project,
    };
    volumes.extend(files(&project, "scans").into_iter().filter(|name| name.contains(".nii")));
    for (at, file) in volumes.iter().enumerate() {
        suite += &format!("inputs.x{at} = {{ files = '{file}' }}\n");
        for (change, ours, axes) in [
            ("whole", "X", 3),
            ("whole", "copy(X)", 3),
            ("flipped", "flipud(X)", 3),
            ("cropped", "X[1:5, 2:, ::2]", 3),
            ("turned", "rot90(X)", 3),
            ("sliced", "X[:, :, 1]", 2),
        ] {
            let (ours, theirs) = (ours.replace('X', &format!("x{at}")), format!("geometry('{file}', '{change}')"));
            suite += &format!(
                "relations.'{ours}' = \"{ours}.affine == {theirs}.affine and {ours}.spacing == {theirs}.spacing[:{axes}]\"\n"
            );
        }
    }
    project.suite(&suite).check(&["--jobs", "1"]).holds(1);
}

#[test]
fn an_enhanced_dicom_file_has_the_geometry_of_its_functional_groups() {
    let Some(project) = with_samples("enhanced") else { return };
    let relation = "x.spacing == [3, 0.5, 0.25] and x.affine[:3] == [[0, 0, 0.25, 5], [0, 0.5, 0, 6], [3, 0, 0, 7]]";
    reading(project, "{ files = 'enhanced/frames.dcm' }", relation).check(&[]).holds(1);
}

#[test]
fn slices_are_flat_and_named_even_in_a_series_of_volumes() {
    let Some(project) = with_samples("volumes") else { return };
    let project = project.suite(
        r#"
        subject.f = "copy:copy"
        inputs.x = { files = "volumes/series.nii.gz", as = ["slices", "gray"] }
        inputs.whole = { files = "volumes/series.nii.gz" }
        relations.flat = "x.shape == (6, 5) and any(x == whole[:, :, k, t] for k in range(4) for t in range(3))"
        "#,
    );
    project.check(&[]).holds(12);
    let project = reading(project, "{ files = 'volumes/sform.nii', as = 'slices' }", "x.spacing[0] > 2.5");
    project.check(&[]).exits(1).says("volumes/sform.nii, slice 0");
}

#[test]
fn every_writable_format_round_trips_and_other_readers_accept_it() {
    let Some(project) = with_readers() else { return };
    let formats = [
        ("png", "dtype = ['uint8', 'uint16'], channels = [1, 2, 3, 4]".to_owned()),
        ("png", "dtype = 'bool'".into()),
        ("bmp", "channels = [1, 3, 4]".into()),
        ("gif", "channels = [1, 3]".into()),
        ("webp", "channels = [1, 3, 4]".into()),
        ("pnm", "dtype = ['uint8', 'uint16'], channels = [1, 3]".into()),
        ("pnm", "dtype = 'bool'".into()),
        ("tiff", "dtype = 'bool', depth = [1, 3]".into()),
        ("tiff", format!("dtype = [{NUMBERS}], channels = [1, 2, 3, 4]")),
        ("tiff", format!("dtype = [{NUMBERS}], channels = [1, 3], depth = [1, 3], spacing = [0.5, 3]")),
        ("npy", format!("dtype = ['bool', {NUMBERS}], channels = [1, 3]")),
        ("dcm", "dtype = ['uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32'], channels = [1, 3]".into()),
        ("dcm", "dtype = 'int16', depth = [1, 3], spacing = [0.5, 3]".into()),
        ("nii", format!("dtype = [{NUMBERS}]")),
        ("nii.gz", format!("dtype = [{NUMBERS}], depth = [1, 3], spacing = [0.5, 3]")),
    ];
    let mut suite = "cases = 16\ntimeout = '60s'\nsubject.accepts = 'formats.py:accepts'\n".to_owned();
    for (at, (format, kinds)) in formats.iter().enumerate() {
        let copy = format!("command = ['cp', '{{input}}', '{{output}}'], format = '{format}'");
        suite += &format!(
            "subject.copy{at} = {{ {copy} }}\nsubject.file{at} = {{ {copy}, output-format = 'bytes' }}\n\
             inputs.x{at} = {{ image = {{ width = [1, 13], height = [1, 9], {kinds} }} }}\n\
             relations.'{format} {at} returns' = 'copy{at}(x{at}) == x{at} and copy{at}(x{at}).dtype == x{at}.dtype \
             and copy{at}(x{at}).spacing == x{at}.spacing and copy{at}(x{at}).affine == x{at}.affine'\n\
             relations.'{format} {at} is accepted' = \"accepts(x{at}, file{at}(x{at}), '{format}')\"\n"
        );
    }
    project.suite(&suite).check(&["--jobs", "1"]).holds(16);
}

#[test]
fn a_damaged_file_is_named_with_its_cause() {
    let Some(mut project) = with_samples("damaged") else { return };
    for file in files(&project, "damaged") {
        let cause = match file.split(['/', '-', '.']).nth(1).unwrap() {
            "empty" => "it is empty",
            "half" => "cut short",
            "flipped" => "checksum",
            "length" => "wrong length",
            "page" => "named like PNG",
            "complex" | "pickled" => "unsupported NPY",
            _ => "cannot read",
        };
        project = reading(project, &format!("{{ files = '{file}' }}"), "x == x");
        project.run(&["inputs", "test.morph.toml", "--write", "out"]).refuses(&[&file, cause]).never_says("panicked");
    }
    let project = reading(project, "{ files = 'damaged/half-colour.png' }", "x == x");
    project.check(&[]).refuses(&["half-colour.png", "cut short"]);
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_any_pixel_is_read() {
    let Some(mut project) = with_samples("boastful") else { return };
    for file in files(&project, "boastful") {
        project = reading(project, &format!("{{ files = '{file}' }}"), "x == x");
        project.run(&["inputs", "test.morph.toml"]).refuses(&[&file, "limit"]);
    }
}

#[test]
fn text_arrives_with_the_line_ends_of_any_system_as_newlines() {
    let project = Project::new().file("a.txt", "a\nb\n").file("b.txt", "a\r\nb\r\n").file("c.txt", "a\rb\r");
    reading(project, "{ files = '*.txt' }", r"x == 'a\\nb\\n'").check(&[]).holds(3);
}

#[test]
fn the_contents_of_a_file_tell_its_type() {
    let project = Project::new().file("scans/a.png", "P2 2 1 255 7 9").file("scans/IM0001", "P2 2 1 255 7 9");
    reading(project, "{ files = 'scans' }", "x[0] == [7, 9]").check(&[]).holds(2);
}
