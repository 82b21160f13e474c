//! Sobel filters on generated images, photographs and MRI slices: no false alarms, and the stride fault found.

use serde_json::json;

use crate::environment::{image_magick, shared};
use crate::project::{Project, Run, pixels, text};

const IMAGES: &str = "images/*.{png,jpg,bmp}";
const IMAGE_COUNT: u64 = 22;
const ARGS: &str = r#"args = ["input", "output", "width", "height", "stride"], row-align = 4"#;

fn on_files(project: Project, subject: &str, files: &str) -> Option<Project> {
    let suite = format!("use = ['symmetry']\ntimeout = '60s'\nsubject.f = {subject}\ninputs.x = {{ {files} }}");
    Some(project.link("images", &shared("images")?).suite(&suite))
}

fn stride_fault(files: &str) -> Option<Project> {
    let subject = format!("{{ c = 'stride_fault.c:sobel_with_stride_fault', {ARGS} }}");
    on_files(Project::new().example("sobel"), &subject, files)
}

#[track_caller]
fn is_the_stride_fault(project: &Project, run: &Run) {
    let failure = run.failure("violation");
    assert!(pixels(&failure["inputs"]["x"]) <= 20, "{run}");
    assert!(text(&failure["when"]).starts_with("f is given an image with width % 4 != 0"), "{run}");
    let replay = project.replay(failure).says("call 2");
    assert_eq!(replay.code, run.code);
    assert_eq!(replay.failure("violation")["inputs"], failure["inputs"]);
}

#[test]
fn the_example_shows_a_shrunk_failure_and_exits_0() {
    insta::assert_snapshot!(Project::new().example("sobel").check(&[]).exits(0).screen());
}

#[test]
fn the_stride_fault_is_found_from_generated_images_whatever_the_seed() {
    for seed in ["0", "1", "2"] {
        let project = Project::new().example("sobel");
        is_the_stride_fault(&project, &project.check(&["stride-fault.morph.toml", "--seed", seed]).exits(0));
    }
}

#[test]
fn the_stride_fault_is_found_from_files() {
    let Some(project) = stride_fault(&format!("files = '{IMAGES}', as = 'gray'")) else { return };
    is_the_stride_fault(&project, &project.check(&["test.morph.toml"]).exits(1));
}

#[test]
fn a_photograph_of_512_by_512_comes_down_to_a_pixel_that_replays_without_it() {
    let source = "
        void copy(const unsigned char *in, unsigned char *out, int count) {
            for (int i = 0; i < count; i++) out[i] = in[i] > 250 ? 0 : in[i];
        }
    ";
    let subject = "{ c = 'copy.c:copy', args = ['input', 'output', 'length'] }";
    let project = Project::new().source("copy.c", source);
    let Some(project) = on_files(project, subject, "files = 'images/camera.png'") else { return };
    project.edit("test.morph.toml", "use = ['symmetry']", "relations.same = 'f(x) == x'");
    let run = project.check(&[]).exits(1).says("camera.png");
    assert_eq!(run.failure("violation")["inputs"]["x"], json!({ "dtype": "uint8", "shape": [1, 1], "data": [251] }));
    project.edit("test.morph.toml", "camera.png", "coins.png");
    project.replay(run.failure("violation")).exits(1);
}

#[test]
fn the_c_sobel_holds_on_every_file_and_takes_16_bit_slices_only_once_converted() {
    let subject = format!("{{ c = 'sobel.c:sobel', {ARGS} }}");
    let files = format!("files = '{IMAGES}', as = 'gray'");
    let Some(project) = on_files(Project::new().example("sobel"), &subject, &files) else { return };
    let run = project.check(&["test.morph.toml"]).holds(IMAGE_COUNT - 2);
    assert_eq!(run.relation("rotate90")["skipped"], 2);
    project.edit("test.morph.toml", "'gray'", "['gray', 'uint8']");
    project.edit("test.morph.toml", IMAGES, "images/mri*.png");
    project.check(&["test.morph.toml"]).holds(3);
}

#[test]
fn scipys_sobel_magnitude_holds_on_every_file() {
    let source = "
        import numpy as np
        from scipy import ndimage
        def magnitude(x):
            x = x.astype(float)
            return np.hypot(ndimage.sobel(x, 0), ndimage.sobel(x, 1))
    ";
    let Some(project) = Project::scientific() else { return };
    let files = format!("files = '{IMAGES}', as = 'gray'");
    let Some(project) = on_files(project.source("edges.py", source), "'edges.py:magnitude'", &files) else { return };
    project.check(&[]).holds(IMAGE_COUNT);
    project.edit("edges.py", "sobel(x, 1)", "prewitt(x, 1)");
    project.edit("test.morph.toml", IMAGES, "images/mri*.png");
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["relations"].as_array().unwrap().len(), 2, "{run}");
    assert_eq!(run.relation("flip-lr")["verdict"], "held");
}

#[test]
fn image_magicks_edges_hold_on_every_file() {
    let Some(convert) = image_magick() else { return };
    // Threads that wait for a busy core, and compression, would take most of the time.
    let words =
        format!("{convert:?}, '-limit', 'thread', '1', '{{input}}', '-edge', '1', '-quality', '10', '{{output}}'");
    let subject = format!("{{ command = [{words}], format = 'png' }}");
    let Some(project) = on_files(Project::new(), &subject, &format!("files = '{IMAGES}', as = 'gray'")) else { return };
    project.edit("test.morph.toml", "use = ['symmetry']", "use = ['flip-lr']");
    if crate::environment::is_full_size() {
        project.check(&[]).holds(IMAGE_COUNT);
    }
    project.edit("test.morph.toml", IMAGES, "images/mri_epi_8bit_94.png");
    project.check(&[]).holds(1);
    project.edit("test.morph.toml", "'-edge', '1'", "'-roll', '+1+0'");
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["x"]["shape"], json!([1, 3]), "{run}");
}
