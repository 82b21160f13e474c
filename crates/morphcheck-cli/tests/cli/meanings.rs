//! Tags that change what a file's samples mean, against the independent readers and writers in `meanings.py`.

use std::process::Command;

use crate::environment::scientific_python;
use crate::project::Project;

/// With a folder of this name, made by the function of this name.
fn with_samples(name: &str) -> Option<Project> {
    let project = Project::scientific()?
        .file("formats.py", include_str!("formats.py"))
        .file("meanings.py", include_str!("meanings.py"));
    let made = Command::new(scientific_python()?).args(["meanings.py", name]).current_dir(project.path("")).output();
    let made = made.unwrap();
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
    Some(project)
}

/// Each claim is about `X`, read from its file. `nii(as_nii(X))` is what nibabel finds in the file that a command is
/// given, and `via_nii(X)` is what comes back if the command copies it; likewise for `dcm` and `tif`.
fn claims(folder: &str, claims: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let mut suite = "timeout = '60s'\ntolerance = { abs = 1e-4 }\nsubject.shown = 'meanings.py:shown'\n".to_owned();
    suite += "subject.as_png = { command = ['cp', '{input}', '{output}'], format = 'png', output-format = 'bytes' }\n";
    for format in ["nii", "dcm", "tif"] {
        let copy = format!("command = ['cp', '{{input}}', '{{output}}'], format = '{format}'");
        suite += &format!(
            "subject.{format} = 'meanings.py:{format}'\nsubject.via_{format} = {{ {copy} }}\n\
             subject.as_{format} = {{ {copy}, output-format = 'bytes' }}\n"
        );
    }
    for (at, (file, claim)) in claims.iter().enumerate() {
        let (file, claim) = (file.as_ref(), claim.as_ref().replace('X', &format!("x{at}")));
        suite += &format!("inputs.x{at} = {{ files = '{folder}/{file}' }}\nrelations.'{at} {file}' = \"{claim}\"\n");
    }
    suite
}

#[test]
fn colours_bit_orders_and_orientations_arrive_as_a_viewer_shows_them() {
    let Some(project) = with_samples("colours") else { return };
    let claim = |file: &String| {
        // Colours that were converted may be rounded either way.
        let is_exact = file.starts_with("turn") || file.starts_with("fill");
        (file.clone(), format!("abs(X * 1 - shown('colours/{file}')) <= {}", u8::from(!is_exact)))
    };
    let suite = claims("colours", &Vec::from_iter(project.list("colours").iter().map(claim)));
    project.suite(&suite).check(&["--jobs", "1"]).holds(1);
}

#[test]
fn a_form_that_is_not_read_is_refused_by_its_name() {
    let Some(mut project) = with_samples("unread") else { return };
    for (file, cause) in [
        ("lab.tif", "L*a*b*"),
        ("hyperstack.tif", "channels: 3"),
        ("nested.tif", "several axes"),
        ("partial.dcm", "YBR_PARTIAL_420"),
        ("uneven.dcm", "not evenly spaced"),
        ("offsets.dcm", "not evenly spaced"),
    ] {
        project = project.suite(&claims("unread", &[(file, "X == X")]));
        project.check(&[]).refuses(&[file, cause]);
    }
    let slices = claims("unread", &[("uneven.dcm", "X.shape == (6, 8)")]).replace(".dcm' }", ".dcm', as = 'slices' }");
    project.suite(&slices).check(&[]).holds(3);
}

#[test]
fn spacing_and_affine_come_from_whichever_tags_a_file_has() {
    let Some(project) = with_samples("placed") else { return };
    let expected = [
        ("down.dcm", "X.spacing == [2, 0.5, 0.25] and X.affine[2] == [-2, 0, 0, 7]"),
        ("dose.dcm", "X.spacing == [4, 0.5, 0.25]"),
        ("detector.dcm", "X.spacing == [0.2, 0.1]"),
        ("untyped.dcm", "X.spacing == [0.2, 0.1]"),
        ("aspect.dcm", "X.spacing == [2, 1]"),
        ("stack.tif", "X.shape == (3, 6, 8) and X.spacing == [3, 0.5, 0.25]"),
        ("stack.ome.tif", "X.spacing == [3, 0.5, 0.25]"),
        ("map.tif", "X.affine[:2] == [[0, 30, 0, 1015], [-20, 0, 0, 1990]]"),
        ("print.png", "X.spacing == [2, 1]"),
        ("print.tif", "X.spacing == [0.2, 0.1]"),
        ("scale.png", "X.spacing == [0.5, 0.25]"),
    ];
    project.suite(&claims("placed", &expected)).check(&["--jobs", "1"]).holds(1);
}

#[test]
fn the_file_that_a_command_is_given_means_what_the_original_meant() {
    let Some(project) = with_samples("placed") else { return };
    let expected = [
        ("ct.dcm", "nii(as_nii(X)).affine == X.affine * [[-1], [-1], [1], [1]]"),
        ("ct.dcm", "nii(as_nii(X)).values == 2 * X - 1024 and nii(as_nii(X)).units[0] == 'mm'"),
        ("ct.dcm", "dcm(as_dcm(X)).values == 2 * X - 1024 and dcm(as_dcm(X)).cosines == [0, 1, 0, 0, 0, -1]"),
        ("ct.dcm", "all(y == X and y.affine == X.affine for y in (via_nii(X), via_dcm(X)))"),
        ("down.dcm", "all(y == X and y.affine == X.affine for y in (via_nii(X), via_dcm(X)))"),
        ("detector.dcm", "dcm(as_dcm(X)).photometric == 'MONOCHROME1' and dcm(as_dcm(X)).sizes == [0.2, 0.1]"),
        ("dose.dcm", "dcm(as_dcm(X)).values == X / 2 and dcm(as_dcm(X)).offsets == [0, 4, 8]"),
        ("series.nii", "nii(as_nii(X)).sizes == [50, 60, 70, 2.5] and nii(as_nii(X)).units == ('micron', 'sec')"),
        ("series.nii", "nii(as_nii(X[::2, :, :, ::2])).sizes == [100, 60, 70, 5]"),
        ("series.nii", "dcm(as_dcm(X[..., 0])).sizes == [0.06, 0.07] and via_dcm(X[..., 0]).affine == X.affine"),
        ("stack.tif", "tif(as_tif(X)).dots == (4, 2) and tif(as_tif(X)).spacing == 3 and tif(as_tif(X)).unit == 'um'"),
        ("print.tif", "tif(as_tif(X)).dots == (254, 127) and nii(as_nii(X)).sizes == [0.2, 0.1]"),
        ("scale.png", "as_png(X)[37:50] == b'sCAL\\\\x010.25\\\\x000.5'"),
        ("map.tif", "via_tif(rot90(X)).affine == rot90(X).affine"),
        ("print.png", "tif(as_tif(transpose(X))).dots == (127, 254)"),
    ];
    project.suite(&claims("placed", &expected)).check(&["--jobs", "1"]).holds(1);
}

#[test]
fn a_command_that_drops_the_rescaling_has_changed_the_picture() {
    let Some(project) = with_samples("placed") else { return };
    let source = "import sys, pydicom\nfile = pydicom.dcmread(sys.argv[1])\n\
                  file.RescaleIntercept = 0\nfile.save_as(sys.argv[2])";
    let python = scientific_python().unwrap();
    let suite = format!(
        "timeout = '60s'\nsubject.f = {{ command = [{python:?}, 'drop.py', '{{input}}', '{{output}}'], format = 'dcm' }}\n\
         inputs.x = {{ files = 'placed/ct.dcm' }}\nrelations.r = 'f(x) == x'"
    );
    project.file("drop.py", source).suite(&suite).check(&["--budget", "5s"]).exits(1);
}
