//! The suites of `examples/native`, on libyuv and stb as the system has them.

use std::path::Path;

use serde_json::json;

use crate::environment::or_skip;
use crate::project::{Project, Run};

fn check(name: &str, header: &str, package: &str) -> Option<Run> {
    or_skip(Path::new("/usr/include").join(header).exists().then_some(()), package)?;
    let (project, suite) = (Project::new().example("native"), format!("{name}.morph.toml"));
    assert!(project.read(&suite).lines().count() < 12);
    Some(project.finish(project.reporting(&["check", &suite, "--cases", "100"]).spawn().unwrap()))
}

#[test]
fn the_box_filter_of_libyuv_darkens_a_flat_image() {
    let Some(run) = check("libyuv-box", "libyuv.h", "libyuv-dev") else { return };
    assert_eq!(run.exits(1).failure("violation")["inputs"]["level"], json!(1));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_two_paths_of_libyuv_round_differently() {
    let Some(run) = check("libyuv-simd", "libyuv.h", "libyuv-dev") else { return };
    run.exits(1).says("by 1,").failure("violation");
}

#[test]
fn the_resizer_of_stb_holds_under_a_sanitizer() {
    check("stb", "stb/stb_image_resize.h", "libstb-dev").into_iter().for_each(|run| _ = run.holds(100));
}
