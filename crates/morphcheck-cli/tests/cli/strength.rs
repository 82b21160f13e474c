//! Every entry of the catalog catches a faulty subject.

use crate::families::{Subjects, suite};
use crate::project::{Project, Run, text};

const FAULTY: Subjects = Subjects(include_str!("subjects/faulty.py"));
const SMALL: &str = "inputs.x = { image = { width = [1, 8], height = [1, 8] } }
inputs.volume = { image = { width = 2, height = 2, depth = 3 } }";

/// Each relation, with the keys that bind it to a fault.
const FAULTS: &[(&str, &str)] = &[
    ("deterministic", "f = 'counts_calls'"),
    ("input-unchanged", "f = 'overwrites'"),
    ("finite", "f = 'divides', x = 'x // 255'"),
    ("layout", "f = 'reads_memory'"),
    ("byte-order", r#"f = 'reads_bytes', x = 'astype(x, "uint16")'"#),
    ("read-only", "f = 'minds_read_only'"),
    ("dtype-widening", "f = 'doubles'"),
    ("rotate90", "f = 'one_axis'"),
    ("transpose", "f = 'one_axis'"),
    ("flip-lr", "f = 'shifted'"),
    ("flip-ud", "f = 'striped'"),
    ("flip-depth", "f = 'roll(identity(x), 1, 0)', x = 'volume'"),
    ("translate", "f = 'striped'"),
    ("constant", "f = 'striped'"),
    ("same-size", "f = 'blur(x)[1:]'"),
    ("non-negative", "f = 'blur(x) - x'"),
    ("idempotent", "f = 'dilate'"),
    ("extensive", "f = 'blur'"),
    ("anti-extensive", "f = 'blur'"),
    ("monotone", "f = 'sobel'"),
    ("keeps-maximum", "f = 'erode'"),
    ("keeps-minimum", "f = 'dilate'"),
    ("keeps-flat", "f = 'dilate(x) // 2'"),
    ("local", "f = 'blur(blur(x))', radius = 1"),
    ("border", "f = 'sobel', border = 'zero'"),
    ("flat-no-edge", "f = 'sobel(x) + 1'"),
    ("step-edge", "f = 'transpose(one_axis(transpose(x)))'"),
    ("offset", "f = 'sobel(x) * x'"),
    ("inversion", "f = 'maximum(blur(x) - x, 0)'"),
    ("more-contrast", "f = 'wraps'"),
    ("impulse-ring", "f = 'l1_norm'"),
    ("step-response", "f = 'prewitt'"),
    ("double-contrast", "f = 'sobel(x) ** 2'"),
    ("isotropy", "f = 'max_norm'"),
    ("sobel-gain", "f = 'sobel', gain = 0.25"),
    ("sobel-ramp", "f = 'l1_norm', gain = 1"),
    ("sobel-peak", "f = 'minimum(sobel(x), 254)', gain = 1"),
    ("no-wrap", "f = 'wraps'"),
    ("within-range", "f = '2 * x - blur(x)'"),
    ("smooths", "f = 'identity'"),
    ("smoothing-gain", "f = 'blur(x) * 9 / 8', gain = 1"),
    ("grows-specks", "f = 'identity'"),
    ("removes-specks", "f = 'identity'"),
    ("fills-holes", "f = 'identity'"),
    ("size-from-size", "f = 'trimmed'"),
    ("keeps-sides", "f = 'fliplr(identity(x))'"),
    ("zero-on-background", "f = 'dilate', x = 'mask(x)'"),
    ("lipschitz", "f = 'rows'"),
    ("descends", "f = 'identity', x = 'pad(mask(x), 1)'"),
    ("distance-ramp", "f = 'blur'"),
    ("distance-gain", "f = 'identity', gain = 1"),
    ("labels-symmetric", "f = 'rows'"),
    ("labels-translate", "f = 'rows(x) * (arange(width(x)) > 0)'"),
    ("labels-background", "f = 'rows(x) + 1'"),
    ("labels-separate", "f = 'identity'"),
    ("labels-connected", "f = 'rows'"),
    ("varies", "f = 'sum(black(x))'"),
    ("permutation", "f = 'identity(x)[0]', x = 'ravel(x)'"),
    ("scaling", "f = 'identity(x) + 1', x = 'x // 2'"),
    ("shift", "f = '2 * identity(x)', x = 'x // 2'"),
    ("negation", r#"f = 'identity(x) + 1', x = 'astype(x, "int16")'"#),
    ("duplication", "f = 'sum(identity(x))', x = 'ravel(x)'"),
    ("concatenation", "f = 'max(identity(x))', x = 'ravel(x)'"),
    ("morph-flip-lr", "dilate = 'skips_last'"),
    ("morph-flip-ud", "dilate = 'skips_last'"),
    ("duality", "dilate = 'unturned'"),
    ("open-close", "dilate = 'unturned'"),
    ("grows-and-shrinks", "dilate = 'averages'"),
    ("object-count", "dilate = 'striped'"),
    ("commutative", "dilate = 'unturned'"),
    ("element-shift", "dilate = 'unturned'"),
    ("dilate-rotate90", "dilate = 'skips_last'"),
    ("erode-rotate90", "erode = 'erosion_skips_last'"),
    ("dilate-transpose", "dilate = 'skips_last'"),
    ("erode-transpose", "erode = 'erosion_skips_last'"),
    ("element-order", "dilate = 'striped'"),
    ("morph-translate", "dilate = 'striped'"),
    ("identity-element", "dilate = 'striped'"),
    ("impulse-element", "dilate = 'unturned'"),
    ("decomposition", "dilate = 'skips_last'"),
    ("element-union", "dilate = 'averages'"),
    ("adjunction", "dilate = 'unturned'"),
    ("morph-threshold", "dilate = 'averages'"),
    ("morph-border", "dilate = 'dilate', border = 'wrap'"),
    ("morph-flat", "erode = 'erosion_skips_last(x, s) // 2', border = 'wrap'"),
];

/// Families whose subjects are no functions of an array. Their domains' own tests try them both ways.
const OF_OTHER_DOMAINS: &[&str] =
    &["intersection", "avoidance", "table", "ordered-table", "row-wise", "graph", "estimator", "metric", "batched"];

/// The names under one heading of `morphcheck catalog`, but for those and the relations that `roles.rs` tries.
pub fn listed(heading: &str) -> Vec<String> {
    let overview = Project::new().run(&["catalog"]).exits(0).stdout;
    let rows = overview.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.is_empty());
    let others: String =
        OF_OTHER_DOMAINS.iter().map(|family| Project::new().run(&["catalog", family]).stdout).collect();
    let is_other = |name: &str| OF_OTHER_DOMAINS.contains(&name) || others.contains(&format!("[relations.{name}]"));
    let is_of_role = |name: &str| crate::roles::ROLES.iter().any(|it| it.0 == name);
    rows.map(|row| row.split_whitespace().next().unwrap())
        .filter(|name| !is_other(name) && !is_of_role(name) && !crate::fields::is_tried_here(name))
        .map(String::from)
        .collect()
}

fn violated(run: &Run) -> Vec<&str> {
    let violations = run.failures().iter().filter(|failure| failure["kind"] == "violation");
    violations.flat_map(|failure| failure["relations"].as_array().unwrap()).map(text).collect()
}

/// Runs each family on its subject, and wants a violation from each pair.
#[track_caller]
fn rejects(pairs: &[(&str, &str)]) {
    let Some(project) = FAULTY.project() else { return };
    for (index, (family, keys)) in pairs.iter().enumerate() {
        let text = suite(&[format!("{{ name = '{family}', {keys} }}")], SMALL, FAULTY);
        project.write(&format!("{index}.morph.toml"), text);
        let run = project.check(&[&format!("{index}.morph.toml"), "--cases", "100", "--fail-fast", "--jobs", "1"]);
        assert!(!violated(&run).is_empty(), "{family} accepts {keys}{run}");
    }
}

#[test]
fn every_relation_has_a_fault_in_the_table() {
    let missing: Vec<_> =
        listed("relations").into_iter().filter(|name| FAULTS.iter().all(|(other, _)| other != name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
    assert_eq!(listed("relations").len(), FAULTS.len());
}

#[test]
fn every_relation_catches_its_fault() {
    let Some(project) = FAULTY.project() else { return };
    let uses = Vec::from_iter(FAULTS.iter().map(|(name, keys)| format!("{{ name = '{name}', {keys} }}")));
    let run = project.suite(&suite(&uses, SMALL, FAULTY)).check(&["--cases", "60"]).exits(1);
    let mut caught = violated(&run);
    // A second answer to the same input is a failure of its own kind.
    caught.extend(run.failures().iter().any(|failure| failure["kind"] == "flaky").then_some("deterministic"));
    let missed = Vec::from_iter(FAULTS.iter().filter(|(name, _)| !caught.contains(name)));
    assert!(missed.is_empty(), "{missed:?}{run}");
}

#[test]
fn sobel_rejects_its_look_alikes_whether_or_not_they_saturate() {
    let faults = ["one_axis", "l1_norm", "max_norm", "prewitt", "shifted"];
    let keys = faults.iter().flat_map(|name| [format!("f = '{name}'"), format!("f = 'saturated({name}(x))'")]);
    let keys = Vec::from_iter(keys.chain(["f = 'wraps'".into()]));
    rejects(&Vec::from_iter(keys.iter().map(|keys| ("sobel", keys.as_str()))));
}

#[test]
fn every_family_rejects_zeros_and_the_identity_unless_they_belong_to_it() {
    let families = listed("families");
    let mut pairs = Vec::new();
    for family in families.iter().map(String::as_str) {
        let impostors: &[&str] = match family {
            "pure" | "symmetry" => &[],
            "resize" => &["f = 'black'"],
            "morphology" => &["dilate = 'empty', erode = 'empty'", "dilate = 'unchanged', erode = 'unchanged'"],
            _ => &["f = 'black'", "f = 'identity'"],
        };
        pairs.extend(impostors.iter().map(|&keys| (family, keys)));
    }
    pairs.push(("measure", "f = 'sum(black(x))'"));
    rejects(&pairs);
}
