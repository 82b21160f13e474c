//! The catalog raises no false alarm on correct subjects.

use crate::environment::shared;
use crate::project::{Project, Run, text};
use crate::strength::listed;

/// A Python file, all of whose functions are subjects.
#[derive(Clone, Copy)]
pub struct Subjects(pub &'static str);

impl Subjects {
    pub fn project(self) -> Option<Project> {
        Some(Project::scientific()?.file("subjects.py", self.0))
    }
}

pub fn suite(uses: &[String], inputs: &str, subjects: Subjects) -> String {
    let uses = uses.join(",\n");
    let names = subjects.0.lines().filter_map(|line| Some(line.strip_prefix("def ")?.split_once('(')?.0));
    let names = names.filter(|name| uses.contains(name) || ["dilate", "erode"].contains(name));
    let subjects: String = names.map(|name| format!("subject.{name} = 'subjects.py:{name}'\n")).collect();
    format!("use = [\n{uses}\n]\n{inputs}\n{subjects}")
}

const CORRECT: Subjects = Subjects(include_str!("subjects/correct.py"));
const SIDES: &str = "width = [1, 8], height = [1, 8]";
const MEMBERS: &[(&str, &[&str])] = &[
    ("pure", &["gaussian"]),
    ("symmetry", &["median"]),
    ("sobel", &["sobel", "sobel_float32", "sobel_cropped", "sobel_to_maximum"]),
    ("edge-detector", &["laplace"]),
    ("smoothing", &["gaussian", "box", "median"]),
    ("dilation", &["dilation", "mask_dilation"]),
    ("erosion", &["erosion", "mask_erosion"]),
    ("opening", &["opening", "mask_opening"]),
    ("closing", &["closing", "mask_closing"]),
    ("distance-transform", &["distance", "taxicab"]),
    ("resize", &["double", "oblong"]),
    ("labelling", &["label", "label_corners"]),
    ("measure", &["mean", "area", "brightest"]),
];

fn bound(family: &str, subjects: &[&str]) -> Vec<String> {
    subjects.iter().map(|subject| format!("{{ name = '{family}', f = '{subject}' }}")).collect()
}

fn images(keys: &str) -> String {
    format!("inputs.x = {{ image = {{ {keys} }} }}")
}

/// Exit 0 leaves only `held` and `inapplicable`.
#[track_caller]
fn passes(uses: &[String], inputs: &str, cases: &str) -> Option<Run> {
    Some(CORRECT.project()?.suite(&suite(uses, inputs, CORRECT)).check(&["--cases", cases, "--jobs", "1"]).exits(0))
}

#[track_caller]
fn every_family_passes(inputs: &str, cases: &str) -> Option<Run> {
    let mut uses = Vec::from_iter(MEMBERS.iter().flat_map(|(family, subjects)| bound(family, subjects)));
    uses.extend(
        ["'morphology'", "{ name = 'morphology', dilate = 'mask_dilate', erode = 'mask_erode' }"].map(From::from),
    );
    passes(&uses, inputs, cases)
}

fn inapplicable(run: &Run) -> Vec<&str> {
    let relations = run.suite()["relations"].as_array().unwrap().iter();
    relations.filter(|it| it["verdict"] == "inapplicable").map(|it| text(&it["name"])).collect()
}

#[test]
fn every_family_holds_on_the_default_input() {
    let Some(run) = every_family_passes("", "40") else { return };
    let others = Vec::from_iter(inapplicable(&run).into_iter().filter(|name| !name.contains("mask_dilate")));
    assert_eq!(others, ["byte-order", "transpose[oblong]", "rotate90[oblong]"]);
}

#[test]
fn every_family_holds_on_every_dtype() {
    every_family_passes(&images(&format!("dtype = ['uint16', 'int16', 'float32', 'float64'], {SIDES}")), "60");
}

#[test]
fn binary_morphology_is_checked_in_full_on_masks() {
    let Some(run) = every_family_passes(&images(&format!("dtype = 'bool', {SIDES}")), "30") else { return };
    assert!(inapplicable(&run).iter().all(|name| !name.contains("mask_")), "{run}");
}

#[test]
fn a_filter_that_returns_masks_may_take_negative_pixels_as_set() {
    let uses = [bound("dilation", &["mask_dilation"]), bound("erosion", &["mask_erosion"])].concat();
    passes(&uses, &images(&format!("dtype = 'int16', int = [-1, 1], {SIDES}")), "40");
}

#[test]
fn every_family_holds_on_colour_and_on_volumes_where_it_applies() {
    let colour = images(&format!("channels = 3, {SIDES}"));
    every_family_passes(&colour, "30");
    passes(&bound("sobel", &["sobel_of_grey"]), &colour, "30");
    // These subjects crop and resize their first two axes.
    every_family_passes(&images("depth = [4, 5], width = [4, 5], height = [1, 4], layout = 'HWD'"), "6");
}

#[test]
fn sobel_assumes_no_border_gain_rounding_or_saturation() {
    let variants = "zero wrap mirror blank cropped rounded truncated faint saturated clipped_float to_255 stretched by_unit_floats";
    let names = Vec::from_iter(variants.split(' ').map(|variant| format!("sobel_{variant}")));
    let uses = bound("sobel", &Vec::from_iter(names.iter().map(String::as_str)));
    let cases = if crate::environment::is_full_size() { "100" } else { "30" };
    let Some(run) = passes(&uses, &images(SIDES), cases) else { return };
    assert!(inapplicable(&run).is_empty(), "{run}");
    passes(&bound("sobel", &["sobel_to_255"]), &images(&format!("dtype = 'float64', {SIDES}")), "300");
}

#[test]
fn a_resizer_may_stretch_one_axis_or_clip_between_its_passes() {
    passes(&bound("resize", &["bicubic", "widen"]), &images(SIDES), "100");
}

#[test]
fn a_border_gain_or_radius_that_is_truly_stated_holds() {
    let uses = [
        "{ name = 'sobel', f = 'sobel', border = 'reflect', gain = 1 }",
        "{ name = 'sobel', f = 'sobel_zero', border = 'zero' }",
        "{ name = 'sobel', f = 'sobel_wrap', border = 'wrap', gain = 0.125 }",
        "{ name = 'sobel', f = 'sobel_mirror', border = 'mirror', gain = 3 }",
        "{ name = 'sobel', f = 'sobel_blank', border = 'blank' }",
        "{ name = 'sobel', f = 'sobel_saturated', gain = 1 }",
        "{ name = 'smoothing', f = 'box', border = 'zero', gain = 1, radius = 1 }",
        "{ name = 'distance-transform', f = 'distance', gain = 1 }",
        "{ name = 'local', f = 'median', radius = 1 }",
        "{ name = 'same-size', f = 'median' }",
        "{ name = 'morphology', border = 'reflect' }",
    ];
    passes(&uses.map(From::from), &images(SIDES), "80");
}

#[test]
fn every_family_holds_on_real_files() {
    let (Some(project), Some(folder)) = (CORRECT.project(), shared("images")) else { return };
    let project = project.link("images", &folder);
    let files = "images/{mri_phantom_16bit_64.png,mri_epi_8bit_94.png,coffee_rgb_150.bmp}";
    project.check(&["subjects.py:sobel", "--use", "sobel", "--inputs", files, "--cases", "20"]).exits(0);
    let uses = Vec::from_iter(MEMBERS.iter().flat_map(|(family, subjects)| bound(family, &subjects[..1])));
    let uses = [uses, vec!["'morphology'".into()]].concat();
    project.suite(&suite(&uses, &format!("inputs.x.files = '{files}'"), CORRECT)).check(&["--cases", "6"]).exits(0);
}

#[test]
fn pure_finds_only_what_is_known_of_the_controls() {
    let (Some(project), Some(folder)) = (Project::scientific(), shared("real-bugs/controls")) else { return };
    let project = project.link("controls", &folder);
    let files = project.list("controls");
    // The random one is slow, and has no result to compare.
    let names =
        Vec::from_iter(files.iter().filter_map(|file| file.strip_suffix(".py")).filter(|it| !it.contains("random")));
    let subjects: String = names.iter().map(|name| format!("subject.{name} = 'controls/{name}.py:f'\n")).collect();
    let text = format!("use = [{}]\n{}\n{subjects}", bound("pure", &names).join(", "), images(SIDES));
    let run = project.suite(&text).check(&["--cases", "60"]).exits(1);
    // SciPy's signed derivative does wrap around in uint8.
    assert_eq!(run.failure("violation")["relations"], serde_json::json!(["dtype-widening[scipy_sobel_x_signed]"]));
}

#[test]
fn the_layout_entries_hand_over_real_views() {
    let source = "
        def f(x):
            with open('seen', 'a') as log:
                if not x.flags.writeable: print('read-only', file=log)
                if not x.dtype.isnative: print('byte-swapped', file=log)
                if min(x.strides) < 0: print('reversed', file=log)
                elif not x.flags.c_contiguous: print('fortran' if x.flags.f_contiguous else 'strided', file=log)
            return int(x.sum())
    ";
    let Some(project) = Project::scientific() else { return };
    let inputs = images("dtype = 'uint16', width = 3, height = 2");
    let text = format!("use = ['layout', 'byte-order', 'read-only']\nsubject.f = 'f.py:f'\n{inputs}");
    let project = project.source("f.py", source).suite(&text);
    project.check(&["--cases", "2", "--jobs", "1"]).holds(2);
    for view in ["read-only", "byte-swapped", "reversed", "fortran", "strided"] {
        assert!(project.read("seen").contains(view), "{view}");
    }
}

/// Each relation as Jafari et al. print it, on an image and elements for which correct code breaks it.
#[test]
fn correct_code_breaks_the_relations_as_printed() {
    let source = "
        import numpy as np
        from scipy import ndimage
        def d(x, s): return ndimage.binary_dilation(np.atleast_2d(x), np.atleast_2d(s)).astype(int)
        def e(x, s): return ndimage.binary_erosion(np.atleast_2d(x), np.atleast_2d(s), border_value=1).astype(int)
    ";
    let printed = [
        ("R1", "d([1, 0], [1, 1, 0]) == fliplr(d([0, 1], [1, 1, 0]))"),
        ("R3", "d([0, 1, 0], [1, 1, 1]) == e([1, 0, 1], [1, 1, 1])"),
        (
            "R4",
            "d(e([0, 0, 1, 1, 1, 0, 0], [1, 1, 1]), [1, 1, 1]) != e(d([0, 0, 1, 1, 1, 0, 0], [1, 1, 1]), [1, 1, 1])",
        ),
        ("R5", "d([0, 1, 0], [0, 0, 1]) >= array([[0, 1, 0]])"),
        ("R6", "max(components(d([0, 1, 0], [1, 0, 1]))) <= 1"),
        ("R7", "e([0, 0, 1, 1, 0, 0, 0], [0, 0, 1, 0, 1, 0, 0]) != e([0, 0, 1, 0, 1, 0, 0], [0, 0, 1, 1, 0, 0, 0])"),
        ("R8", "e([0, 0, 1, 0, 0], [0, 0, 1]) == roll(e([0, 0, 1, 0, 0], [0, 1, 0]), 1, 1)"),
        ("MR5", "d(d([0, 1], [0, 0, 1]), [1, 0, 0]) == d(d([0, 1], [1, 0, 0]), [0, 0, 1])"),
        ("MR6", "e([0, 1], [1, 1, 1]) == pad(e([1, 1], [1, 1, 1]), ((0, 0), (1, 0)))[:, :-1]"),
    ];
    let Some(project) = Project::scientific() else { return };
    let relations: String =
        printed.iter().map(|(name, holds)| format!("relations.{name} = 'not ({holds})'\n")).collect();
    let text = format!("subject = {{ d = 'm.py:d', e = 'm.py:e' }}\n{relations}");
    project.source("m.py", source).suite(&text).check(&[]).holds(1);
}

#[test]
fn every_family_as_printed_can_be_pasted_into_a_suite() {
    let Some(project) = CORRECT.project() else { return };
    for family in listed("families") {
        let subjects = match MEMBERS.iter().find(|(name, _)| *name == family) {
            Some((_, subjects)) => format!("f = 'subjects.py:{}'", subjects[0]),
            None => "dilate = 'subjects.py:dilate'\nerode = 'subjects.py:erode'".into(),
        };
        let printed = project.run(&["catalog", &family]).exits(0).stdout;
        let text = format!("[subject]\n{subjects}\n[inputs]\nx = {{ image = {{ {SIDES} }} }}\n{printed}");
        project.write(&format!("{family}.morph.toml"), text);
    }
    project.check(&["--cases", "10", "--jobs", "1"]).exits(0);
}

#[test]
fn a_suites_names_leave_the_catalogs_formulas_alone() {
    let Some(project) = CORRECT.project() else { return };
    let text = "
        use = [
          { name = 'labelling', f = 'label' },
          { name = 'distance-transform', f = 'mask' },
          { name = 'sobel', f = 'pad' },
        ]
        subject = { label = 'subjects.py:label', mask = 'subjects.py:distance', pad = 'subjects.py:sobel' }
        [inputs]
        x = { image = { width = [1, 8], height = [1, 8] } }
        level = { values = ['high'] }
        width = { int = [1, 3] }
        y = { int = [1, 3] }
    ";
    project.suite(text).check(&["--cases", "20"]).exits(0);
}
