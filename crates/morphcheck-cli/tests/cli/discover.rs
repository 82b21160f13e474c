//! What `discover` finds in functions of images, and what it rightly leaves alone.

use std::process::Command;

use serde_json::{Value, json};

use crate::environment::scientific_python;
use crate::project::{Project, Run, pixels, text};

/// Far more than any of these runs needs, so that the clock decides nothing.
pub const BUDGET: &str = "--budget=2m";
const FLOATS: [&str; 3] = ["--takes=grey", "--dtype=float64", "--size=1..24"];
const BYTES: [&str; 3] = ["--takes=grey", "--dtype=uint8", "--size=1..24"];

impl Project {
    pub fn discover(&self, target: &str, args: &[&str]) -> Run {
        let budget: &[&str] = if args.iter().any(|it| it.starts_with("--budget")) { &[] } else { &[BUDGET] };
        self.finish(
            self.reporting(&[&["discover", target, "-j1", "--verbose"], budget, args].concat()).spawn().unwrap(),
        )
    }

    /// Whether a finding's reproduction fails. It must get as far as calling the function.
    #[track_caller]
    pub fn reproduces(&self, finding: &Value) -> bool {
        self.write("reproduce.py", text(&finding["reproduction"]));
        let mut python = Command::new(scientific_python().unwrap());
        let output = python.args(["-B", "reproduce.py"]).current_dir(self.path("")).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let raised = text(&finding["message"]).strip_prefix("it raised ").and_then(|rest| rest.split(':').next());
        assert!(output.status.success() || said.contains(raised.unwrap_or("AssertionError")), "{said}");
        !output.status.success()
    }

    /// How many of these reproductions fail an assertion. They run in one process.
    pub fn failing_scripts(&self, scripts: &[&str]) -> usize {
        let runner = "failed = 0\nfor script in SCRIPTS:\n  try: exec(script, {})\n  except AssertionError: failed += 1\nprint(failed)";
        self.write("reproduce.py", format!("SCRIPTS = {}\n{runner}", json!(scripts)));
        let mut python = Command::new(scientific_python().unwrap());
        let output = python.args(["-B", "reproduce.py"]).current_dir(self.path("")).output().unwrap();
        let count = String::from_utf8_lossy(&output.stdout).trim().parse();
        count.unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }
}

impl Run {
    #[track_caller]
    pub fn findings(&self) -> &[Value] {
        self.suite()["findings"].as_array().unwrap()
    }

    /// The only finding, which must have this level and these words in its condition.
    #[track_caller]
    pub fn finding(&self, level: &str, when: &str) -> &Value {
        match self.findings() {
            [finding] if finding["level"] == level && text(&finding["when"]).contains(when) => finding,
            _ => panic!("expected one {level}, when {when}{self}"),
        }
    }

    #[track_caller]
    pub fn finds_nothing(self) -> Self {
        assert!(self.findings().is_empty(), "{self}");
        self.exits(0)
    }

    /// `way` is empty for a relation that holds as the catalog has it.
    #[track_caller]
    pub fn learns(self, name: &str, way: &str) -> Self {
        let relation = self.relation(name);
        assert!(relation["verdict"] == "held" && relation["reason"].as_str().unwrap_or("") == way, "{relation}{self}");
        self
    }

    #[track_caller]
    pub fn rules_out(self, name: &str) -> Self {
        assert_eq!(self.relation(name)["verdict"], "inapplicable", "{self}");
        self
    }
}

pub fn gallery() -> Option<Project> {
    let project = Project::scientific()?.file("discover_sound.py", include_str!("subjects/discover_sound.py"));
    Some(project.file("discover_bugs.py", include_str!("subjects/discover_bugs.py")))
}

/// The function's only finding. Its reproduction fails, and passes once `mended` takes the function's place.
#[track_caller]
fn only_finding(name: &str, mended: &str, args: &[&str], [level, relation, when]: [&str; 3]) -> Option<Value> {
    let project = gallery()?;
    let run = project.discover(&format!("discover_bugs.py:{name}"), args).exits(i32::from(level != "refusal"));
    let finding = run.finding(level, when);
    assert_eq!(finding["relations"][0].as_str().unwrap_or(""), relation, "{run}");
    assert!(project.reproduces(finding), "{run}");
    project.write("discover_bugs.py", format!("from discover_sound import {mended} as {name}"));
    assert!(!project.reproduces(finding), "{run}");
    Some(finding.clone())
}

#[track_caller]
fn quiet(name: &str, args: &[&str]) -> Option<Run> {
    Some(gallery()?.discover(&format!("discover_sound.py:{name}"), args).finds_nothing())
}

#[test]
fn writing_to_the_argument_is_a_fault() {
    let Some(finding) = only_finding("overwrites", "dilate", &FLOATS, ["fault", "input-unchanged", ""]) else { return };
    assert_eq!(pixels(&finding["inputs"]["x"]), 2);
}

#[test]
fn changing_the_argument_by_one_level_is_not_rounding() {
    only_finding("sets_the_lowest_bit", "dilate", &BYTES, ["fault", "input-unchanged", ""]);
}

#[test]
fn misreading_a_layout_is_a_fault() {
    only_finding("assumes_rows", "dilate", &FLOATS, ["fault", "layout", "Fortran order"]);
}

#[test]
fn misreading_the_byte_order_is_a_fault() {
    let args = ["--takes=grey", "--dtype=uint16", "--size=1..24"];
    only_finding("assumes_byte_order", "dilate", &args, ["fault", "byte-order", "big-endian"]);
}

#[test]
fn wrapping_around_is_a_fault_and_rescaling_is_not() {
    only_finding("wraps", "blur", &BYTES, ["fault", "dtype-widening", ""]);
    quiet("rescaled_blur", &BYTES);
}

#[test]
fn a_needless_nan_is_a_fault_and_an_undefined_result_is_not() {
    only_finding("divides_by_zero", "blur", &FLOATS, ["fault", "finite", ""]);
    let Some(run) = quiet("z_score", &FLOATS) else { return };
    run.learns("rotate90", "");
}

#[test]
fn a_random_function_gets_one_finding() {
    only_finding("noisy", "blur", &FLOATS, ["fault", "deterministic", ""]);
    only_finding("noisy_by_a_level", "dilate", &BYTES, ["fault", "deterministic", ""]);
}

#[test]
fn raising_is_a_refusal_which_does_not_fail_the_run() {
    only_finding("needs_to_write", "dilate", &FLOATS, ["refusal", "read-only", "read-only"]);
    only_finding("needs_native_order", "dilate", &FLOATS, ["refusal", "byte-order", "big-endian"]);
    only_finding("needs_room", "dilate", &FLOATS, ["refusal", "", "min(width, height) <= 2"]);
}

#[test]
fn failing_at_certain_sizes_is_suspect_and_pooling_is_not() {
    only_finding("skips_the_tail", "blur", &FLOATS, ["suspect", "flip-lr", "width % 4 != 0"]);
    let Some(run) = quiet("pool", &FLOATS) else { return };
    run.says("an image of another size");
}

#[test]
fn mistreating_a_single_row_is_suspect_and_an_angle_that_wraps_around_is_not() {
    only_finding("clips_a_single_row", "perimeter", &FLOATS, ["suspect", "flip-lr", "height == 1"]);
    quiet("slant", &FLOATS);
    quiet("leaning", &FLOATS);
}

#[test]
fn failing_at_the_border_is_suspect() {
    only_finding("misses_two_sides", "perimeter", &FLOATS, ["suspect", "flip-lr", "touches the border"]);
    let Some(run) = quiet("perimeter", &FLOATS) else { return };
    run.says("returns a scalar").says("family  measure");
}

#[test]
fn failing_on_large_inputs_is_suspect() {
    let args = ["--takes=grey", "--dtype=uint8", "--size=1..300"];
    let Some(finding) = only_finding("counts_in_16_bits", "negative", &args, ["suspect", "flip-ud", "large"]) else {
        return;
    };
    assert!(text(&finding["reproduction"]).len() < 500, "{finding}");
    let sizes = text(&finding["when"]).split([' ', ',', 'x']).filter_map(|word| word.parse().ok());
    let [height, width, held_height, held_width] = Vec::<u64>::from_iter(sizes)[..] else { panic!("{finding}") };
    assert!(text(&finding["reproduction"]).contains(&format!("reshape({height}, {width})")), "{finding}");
    assert!(held_height <= height && held_width <= width, "{finding}");
    quiet("negative", &args);
}

#[test]
fn failing_in_one_dtype_is_suspect() {
    let args = ["--takes=grey", "--dtype=float32,float64", "--size=1..24"];
    only_finding("lopsided_in_float32", "blur", &args, ["suspect", "flip-lr", "the dtype is float32"]);
}

#[test]
fn drifting_is_suspect_and_moving_on_purpose_is_not() {
    only_finding("drifts", "opening", &FLOATS, ["suspect", "idempotent", "by (1, 1)"]);
    quiet("move", &FLOATS);
}

#[test]
fn ties_broken_by_scan_order_are_no_finding() {
    let Some(run) = quiet("brightest", &BYTES) else { return };
    run.says("returns a mask");
}

#[test]
fn rounding_is_learned_as_a_tolerance() {
    let Some(run) = quiet("rounded_blur", &BYTES) else { return };
    run.learns("transpose", "to within 1 grey level").says("family  smoothing");
}

#[test]
fn a_directional_filter_holds_up_to_sign_and_transposition_does_not_apply() {
    let Some(run) = quiet("across", &FLOATS) else { return };
    run.learns("flip-lr", "up to sign").learns("flip-ud", "").rules_out("transpose");
}

#[test]
fn labels_hold_up_to_renaming() {
    let Some(run) = quiet("regions", &["--takes=grey", "--dtype=bool", "--size=1..16"]) else { return };
    run.says("returns labels").says("family  labelling").learns("flip-lr", "up to renaming of labels");
}

#[test]
fn as_makes_a_fault_of_what_would_not_apply() {
    let Some(project) = gallery() else { return };
    let with = |name| [&FLOATS[..], &["--as", name]].concat();
    let run = project.discover("discover_sound.py:across", &with("transpose")).exits(1);
    assert_eq!(run.finding("fault", "")["relations"], json!(["transpose"]));
    assert!(project.reproduces(&run.findings()[0]));
    project.discover("discover_sound.py:dilate", &with("dilation")).finds_nothing().says("family  dilation");
}

#[test]
fn a_written_suite_is_pruned_passes_from_anywhere_and_catches_a_bug() {
    let Some(project) = gallery() else { return };
    project.write("suites/.keep", "");
    let args = [&FLOATS[..], &["--write", "suites/opening.morph.toml"]].concat();
    project
        .discover("discover_sound.py:opening", &args)
        .finds_nothing()
        .learns("transpose", "")
        .says("family  opening");
    let suite = project.read("suites/opening.morph.toml");
    assert!(suite.contains("\"opening\"") && suite.contains("\"rotate90\"") && !suite.contains("transpose"), "{suite}");
    project.finish(project.reporting(&["check"]).current_dir(project.path("suites")).spawn().unwrap()).exits(0);
    project.discover("discover_sound.py:opening", &args).refuses(&["is there already"]);
    project.edit("discover_sound.py", "dilate(erode(image))", "erode(image)");
    project.check(&["--fail-fast", "--cases", "20"]).exits(1);
}

#[test]
fn a_modules_findings_are_ranked() {
    let Some(project) = gallery() else { return };
    let source = "
        import discover_bugs as _bugs
        def a_refusal(image): return _bugs.needs_to_write(image)
        def b_suspect(image): return _bugs.skips_the_tail(image)
        def c_fault(image): return _bugs.noisy(image)
        def d_nothing(image): pass
        def _private(image): return _bugs.noisy(image)
    ";
    let run =
        project.source("all.py", source).discover("all.py", &FLOATS).exits(1).says("3 functions").says("d_nothing");
    let names = Vec::from_iter(run.report["suites"].as_array().unwrap().iter().map(|it| text(&it["name"])));
    assert_eq!(names, ["c_fault", "b_suspect", "a_refusal"]);
    run.never_says("_private");
}
