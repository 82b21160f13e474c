//! The `image` and `element` inputs, as a subject receives them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::Project;

/// What this Python expression gives for each case, where `x` is nested lists or an array.
fn seen(project: Project, input: &str, cases: &str, expression: &str) -> Vec<Value> {
    let project = project
        .suite(&format!("timeout = '60s'\nsubject.f = 'log.py:f'\ninputs.x = {input}\nrelations.r = 'f(x)'"))
        .file(
            "log.py",
            format!(
                "import json\ndef f(x):\n    with open(__file__ + '.txt', 'a') as log:\n        \
                 print(json.dumps({expression}), file=log)\n    return True\n"
            ),
        );
    project.check(&["--cases", cases, "--jobs", "1"]).exits(0);
    project.read("log.py.txt").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn distinct(values: &[Value]) -> usize {
    values.iter().map(Value::to_string).collect::<BTreeSet<_>>().len()
}

fn shapes(input: &str, cases: &str) -> Option<Vec<Vec<u64>>> {
    let shapes = seen(Project::scientific()?, input, cases, "x.shape");
    Some(shapes.into_iter().map(|shape| serde_json::from_value(shape).unwrap()).collect())
}

#[test]
fn images_have_every_small_shape_every_side_to_64_and_a_few_large_ones() {
    let Some(shapes) = shapes("{ image = {} }", "1000") else { return };
    assert!((1..=5).all(|height| (1..=5).all(|width| shapes.contains(&vec![height, width]))));
    for axis in [0, 1] {
        assert!((1..=64).all(|side| shapes.iter().any(|shape| shape[axis] == side)));
        assert!(shapes.iter().any(|shape| shape[axis] == 1 && shape[1 - axis] > 16));
    }
    assert!((1..50).contains(&shapes.iter().filter(|shape| shape[0].max(shape[1]) > 128).count()));
}

#[test]
fn a_stated_range_is_swept_to_its_end() {
    let Some(shapes) = shapes("{ image = { width = [1, 300], height = 2 } }", "1210") else { return };
    assert!((1..=300).all(|width| shapes.contains(&vec![2, width])));
}

#[test]
fn every_dtype_comes_in_grey_and_colour_and_as_a_volume() {
    let Some(project) = Project::scientific() else { return };
    let dtypes =
        "'bool', 'uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32', 'uint64', 'int64', 'float32', 'float64'";
    let kinds = format!("dtype = [{dtypes}], channels = [1, 3], width = [1, 6], height = [1, 6]");
    let input = format!("[{{ image = {{ {kinds} }} }}, {{ image = {{ {kinds}, depth = 7 }} }}]");
    assert_eq!(distinct(&seen(project, &input, "1000", "[x.dtype.name, x.ndim, len(x) == 7]")), 11 * 4);
}

#[test]
fn each_content_mostly_has_the_number_of_levels_that_its_name_promises() {
    let contents = [
        ("noise", 100..=256),
        ("random", 2..=2),
        ("boolean", 2..=2),
        ("blobs", 10..=256),
        ("labels", 2..=9),
        ("step", 2..=2),
        ("ramp", 3..=256),
        ("impulse", 2..=4),
        ("constant", 1..=1),
        ("extremes", 4..=4),
    ];
    for (content, expected) in contents {
        let Some(project) = Project::scientific() else { return };
        let input = format!("{{ image = {{ content = '{content}', width = 20, height = 20 }} }}");
        let levels = seen(project, &input, "100", "len(set(x.flat))");
        let fitting = levels.iter().filter(|count| expected.contains(&count.as_u64().unwrap())).count();
        assert!(fitting >= 75, "{content}: {levels:?}");
    }
}

#[test]
fn every_element_comes_once_and_most_are_asymmetric() {
    for (options, count, lopsided) in [("", 526, 488), ("origin = true", 265, 244), ("symmetric = true", 38, 0)] {
        let Some(project) = Project::scientific() else { return };
        let input = format!("{{ element = {{ size = [1, 3], {options} }} }}");
        let elements = seen(project, &input, "all", "[x.tolist(), bool((x != x[::-1, ::-1]).any())]");
        assert_eq!((elements.len(), distinct(&elements)), (count, count));
        assert_eq!(elements.iter().filter(|element| element[1] == true).count(), lopsided);
    }
}
