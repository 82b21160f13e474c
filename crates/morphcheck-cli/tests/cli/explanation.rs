//! From many failing cases to one small report for each bug, with the condition that brings it on.

use serde_json::{Value, json};

use crate::project::{Project, Run, pixels, text};

/// Copies an image, then runs `fault`.
fn check_copy(fault: &str) -> Run {
    let source = "
        #include <stdlib.h>
        #include <string.h>
        void copy(const unsigned char *in, unsigned char *out, int width, int height) {
            memcpy(out, in, width * height);
            FAULT
        }
    ";
    let project = Project::new().source("copy.c", &source.replace("FAULT", fault)).suite(
        r#"
        use = ["symmetry"]
        subject.f = { c = "copy.c:copy", args = ["input", "output", "width", "height"] }
        inputs.x = { image = { dtype = "uint8", width = [1, 40], height = [1, 40] } }
        "#,
    );
    project.check(&[]).exits(1)
}

#[test]
fn one_bug_that_breaks_four_relations_is_one_report() {
    let run = check_copy("if (width > 20) out[0] ^= 1;");
    let failure = run.failure("violation");
    assert_eq!(failure["relations"].as_array().unwrap().len(), 4, "{run}");
    assert_eq!(pixels(&failure["inputs"]["x"]), 21);
    assert_eq!(failure["when"], "f is given an image with width >= 21");
}

#[test]
fn a_fault_in_one_corner_is_one_report_though_each_mirror_needs_another_shape() {
    let run = check_copy("out[0] ^= 1;");
    assert_eq!(run.failure("violation")["relations"], json!(["rotate90", "flip-lr", "flip-ud"]));
    // An image one pixel wide passes only because it is its own mirror image.
    run.never_says("fails when");
}

#[test]
fn two_faults_that_both_break_the_rotation_stay_two_reports() {
    let across = "if (width == 5) for (int y = 0; y < height; y++) out[y * width] ^= 1;";
    let down = "if (height > 20) for (int x = 0; x < width; x++) out[x] ^= 2;";
    let run = check_copy(&format!("{across} {down}"));
    let conditions = Vec::from_iter(run.failures().iter().map(|failure| &failure["when"]));
    assert_eq!(conditions, ["f is given an image with width == 5", "f is given an image with height >= 21"], "{run}");
}

#[test]
fn a_condition_may_list_a_few_values() {
    let run = check_copy("if (width == 2 || width == 3 || width == 7) out[0] ^= 1;");
    assert_eq!(run.failure("violation")["when"], "f is given an image with width == 2, 3 or 7");
}

#[test]
fn a_condition_may_join_two_tests() {
    let run = check_copy("if (width % 2 == 0 && height > 10) out[0] ^= 1;");
    let when = text(&run.failure("violation")["when"]);
    assert!(when.contains("width % 2 == 0") && when.contains("height >= 11"), "{run}");
}

#[test]
fn a_violation_and_a_crash_are_two_reports_each_with_its_condition() {
    let run = check_copy("if (width == 3) out[0] ^= 1; if (width == 40 && height == 40) abort();");
    assert_eq!(Vec::from_iter(run.failures().iter().map(|failure| &failure["kind"])), ["violation", "crash"], "{run}");
    assert_eq!(run.failures()[0]["when"], "f is given an image with width == 3");
}

fn check_numbers(source: &str, relations: &str) -> Run {
    let suite = format!("subject.f = 'subject.py:f'\ninputs.n.int = [0, 100000]\nrelations = {{ {relations} }}");
    Project::new().source("subject.py", source).suite(&suite).check(&[]).exits(1)
}

fn smallest(run: &Run) -> Value {
    let mut numbers = Vec::from_iter(run.failures().iter().map(|failure| failure["inputs"]["n"].as_i64()));
    numbers.sort();
    json!(numbers)
}

#[test]
fn exceptions_from_two_lines_are_two_reports() {
    let source = "
        def f(n):
            if n > 5000: raise ValueError(n)
            if n > 70: raise ValueError(n)
            return n
    ";
    let run = check_numbers(source, "same = 'f(n) == n', grows = 'f(n) < n + 1'");
    assert_eq!(smallest(&run), json!([71, 5001]), "{run}");
}

#[test]
fn violations_with_different_causes_are_two_reports() {
    let source = "def f(n): return n + (n > 900), n + (n % 2)";
    let run = check_numbers(source, "first = 'f(n)[0] == n', second = 'f(n)[1] == n'");
    assert_eq!(smallest(&run), json!([1, 901]), "{run}");
    assert!(text(&run.failures()[0]["when"]).ends_with("n >= 901"), "{run}");
    assert!(text(&run.failures()[1]["when"]).contains("n % 2"), "{run}");
}

#[test]
fn two_faults_without_conditions_are_two_reports_when_their_smallest_cases_differ() {
    let source = "
        import hashlib
        def f(n): return [n + (byte < 80) for byte in hashlib.sha256(b'%d' % n).digest()[6:8]]
    ";
    let run = check_numbers(source, "first = 'f(n)[0] == n', second = 'f(n)[1] == n'");
    assert_eq!(run.failures().len(), 2, "{run}");
}

#[test]
fn no_condition_is_given_when_there_is_none() {
    let scattered = "import hashlib\ndef f(n): return n + (hashlib.sha256(b'%d' % n).digest()[0] < 80)";
    for source in [scattered, "def f(n): return n + 1"] {
        let run = check_numbers(source, "same = 'f(n) == n'").never_says("fails when");
        assert_eq!(run.failure("violation")["when"], Value::Null);
    }
}

#[test]
fn no_condition_on_size_is_given_for_a_fault_that_scatters_over_images() {
    let hash = "unsigned h = width * 977 + height; for (int i = 0; i < width * height; i++) h = (h ^ in[i]) * 2654435761u + 1;";
    let run = check_copy(&format!("{hash} if (h * 2654435761u >> 30 == 0) out[0] ^= 1;"));
    run.never_says("fails when");
}

#[test]
fn an_option_is_named_by_its_value_and_never_by_its_length() {
    let project = Project::new().source("s.py", "def f(x, mode): return x + (mode in ('reflect', 'nearest'))").suite(
        r#"
        subject.f = "s.py:f"
        inputs.x = { int = [0, 20] }
        inputs.mode = { values = ["wrap", "constant", "reflect", "nearest"] }
        relations.same = "f(x, mode) == x"
        "#,
    );
    let run = project.check(&[]).exits(1);
    assert_eq!(run.failure("violation")["when"], r#"f is given mode == "nearest" or "reflect""#);
}
