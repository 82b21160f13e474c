//! `discover` on lists, numbers and every form of subject; its reports; and what it refuses.

use serde_json::json;

use crate::discover::gallery;
use crate::environment::{plain_python, scientific_python};
use crate::project::{Project, text, wait_until};

const SMALL: [&str; 2] = ["--dtype=int64", "--size=1..24"];
const WORKER: &str = "
    import json, sys
    for line in sys.stdin:
        request = json.loads(line)
        reply = {'morphcheck': 1} if 'morphcheck' in request else {'id': request['id']}
        if 'id' in reply:
            items = request['args'][0]
            reply['result'] = sum(items[:len(items) // 4 * 4])
        print(json.dumps(reply), flush=True)
";

fn python(source: &str) -> Project {
    Project::new().source("subject.py", source)
}

#[test]
fn a_function_of_lists_gets_their_catalog_and_a_suite() {
    let project = python("def f(items): return sum(items) / len(items)");
    let run = project.discover("subject.py:f", &["--size=1..24", "--write=f.morph.toml"]).finds_nothing();
    let run = run.says("lists of numbers").learns("permutation", "").learns("shift", "").learns("duplication", "");
    run.learns("concatenation", "with the results averaged").rules_out("non-negative");
    project.check(&[]).exits(0);
}

#[test]
fn a_relation_whose_inputs_are_refused_does_not_hold() {
    let run = python("from math import sqrt").discover("subject.py:sqrt", &[]).finds_nothing();
    run.says("single numbers").learns("non-negative", "").rules_out("negation").never_says("layout");
}

#[test]
fn a_family_of_images_is_not_passed_by_a_function_of_lists() {
    let project = python("def f(items): return sum(items) / len(items)");
    project.discover("subject.py:f", &[SMALL[1], "--as=smoothing"]).exits(3).says("smoothing could not be put");
}

#[test]
fn a_relation_of_lists_asks_for_lists() {
    let Some(project) = Project::scientific() else { return };
    project
        .discover("numpy:max", &[SMALL[1], "--as=permutation"])
        .finds_nothing()
        .learns("concatenation", "with f applied to the results, with the default options");
}

#[test]
fn images_come_as_nested_lists_where_there_is_no_numpy() {
    let source = "
        def f(image):
            image[:] = [[255 - value for value in row] for row in image]
            return image
    ";
    let run = python(source).discover("subject.py:f", &SMALL).exits(1).says("grey images as nested lists");
    assert_eq!(run.finding("fault", "")["relations"], json!(["input-unchanged"]));
}

#[test]
fn a_native_function_gets_its_own_element_type() {
    let source = "
        void invert(const unsigned char *in, unsigned char *out, int width, int height) {
            for (int y = 0; y < height; y++)
                for (int x = 0; x < width; x++) out[y * width + x] = x < width / 4 * 4 ? 255 - in[y * width + x] : 0;
        }
    ";
    let target = r#"{ c = "invert.c:invert", args = ["input", "output", "width", "height"] }"#;
    let project = Project::new().source("invert.c", source);
    let run = project.discover(target, &SMALL[1..]).exits(1).never_says("float64");
    assert_eq!(run.finding("suspect", "width % 4 != 0")["inputs"]["x"]["dtype"], "uint8");

    let library = r#"library = "./invert.so:invert", build = "cc -shared -fPIC invert.c -o invert.so""#;
    let run = project.discover(&target.replace(r#"c = "invert.c:invert""#, library), &SMALL[1..]);
    run.exits(1).says("so it got uint8").finding("suspect", "width % 4 != 0");
}

#[test]
fn a_suites_worker_is_searched_and_its_report_takes_every_format() {
    let suite = format!("subject.total = {{ worker = [{:?}, 'worker.py'] }}", plain_python());
    let project = Project::new().suite(&suite).source("worker.py", WORKER);
    let args =
        [&SMALL[..], &["--takes=list", "--html=page.html", "--junit=junit.xml", "--write=total.morph.toml"]].concat();
    let run = project.discover("test.morph.toml", &args).exits(1);
    let finding = run.finding("suspect", "length % 4 != 0");
    assert!(scientific_python().is_none() || project.reproduces(finding), "{run}");
    assert!(project.read("page.html").contains("length % 4 != 0"));
    assert!(project.read("junit.xml").contains(r#"type="suspect""#));
    assert_eq!(project.run(&["merge", "report.json", "--verbose"]).exits(1).stdout, run.stdout);
    project.check(&["total.morph.toml"]).exits(0);
}

#[test]
fn a_command_is_searched() {
    let run = Project::new().discover(r#"{ command = ["cat"] }"#, &["--takes=number", "--dtype=int64"]).finds_nothing();
    run.learns("negation", "").learns("idempotent", "");
}

#[test]
fn colour_and_a_picture_within_a_record_are_learned() {
    let Some(project) = Project::scientific() else { return };
    let project =
        project.source("subject.py", "def f(image): return {'count': 3, 'grey': image[:, :, :3] @ [0.3, 0.6, 0.1]}");
    let run = project.discover("subject.py:f", &["--dtype=float64", "--size=1..16"]).finds_nothing();
    run.says("colour images of 3 channels").says("a record whose ['grey'] is an image").learns("rotate90", "");
}

#[test]
fn the_users_files_take_the_place_of_generated_inputs() {
    let Some(project) = gallery() else { return };
    let levels = (0..24 * 24).map(|at: u32| (at * at % 251) as u8);
    project.write("scan.pgm", Vec::from_iter(b"P5 24 24 255\n".iter().copied().chain(levels)));
    let run = project.discover("discover_bugs.py:wraps", &["--inputs=*.pgm", SMALL[1]]).exits(1).says("images (uint8)");
    assert_eq!(run.finding("fault", "")["relations"], json!(["dtype-widening"]));
}

#[test]
fn values_keeps_to_its_range() {
    let source = "
        import os
        def f(items): return max(items) if min(items) >= 5 and max(items) <= 9 else os.abort()
    ";
    let run = python(source).discover("subject.py:f", &[SMALL[1], "--takes=list", "--values=5..9"]);
    run.finds_nothing().says("from 5 to 9");
}

#[test]
fn a_crash_is_a_fault() {
    let source = "
        import os
        def f(items: list): return os.abort() if len(items) == 2 else max(items)
    ";
    let run = python(source).discover("subject.py:f", &SMALL).exits(1).says("SIGABRT");
    assert_eq!(run.finding("fault", "")["inputs"]["x"]["data"], json!([0, 0]));
}

#[test]
fn ctrl_c_writes_a_report_that_says_so() {
    let source = "
        import time
        def f(image):
            with open('/proc/self/comm', 'w') as name:
                name.write('NAME')
            time.sleep(600)
    ";
    // A confined call can leave no file, but it can rename its process.
    let name = format!("called{}", std::process::id());
    let is_named =
        |it: std::fs::DirEntry| std::fs::read_to_string(it.path().join("comm")).is_ok_and(|own| own.trim() == name);
    let project = python(&source.replace("NAME", &name));
    let child = project.reporting(&["discover", "subject.py", "--budget=20m", "-j1"]).spawn().unwrap();
    wait_until("the function is called", || std::fs::read_dir("/proc").unwrap().flatten().any(is_named));
    crate::project::signal(child.id(), "INT");
    let run = project.finish(child).exits(130).says("interrupted");
    assert_eq!(text(&run.report["status"]), "interrupted");
}

#[test]
fn bad_targets_and_flags_are_refused() {
    let project = python("def f(items): pass\ndef g(items): pass").file("edges.c", "");
    let refuses = |target, args: &[&str], words| _ = project.discover(target, args).refuses(&[words]);
    refuses("missing.py:f", &[], "there is no file missing.py");
    refuses("subject.py:h", &[], "unknown function `h`");
    refuses("edges.c", &[], "expected file.py:function");
    refuses(".", &[], "expected file.py:function");
    refuses("subject.py:f", &SMALL, "returned None");
    refuses("subject.py:f", &["--as=smothing"], "did you mean `smoothing`");
    refuses("subject.py:f", &["--as=morphology"], "several arguments");
    refuses("subject.py:f", &["--size=9..2"], "the lower first");
    refuses("subject.py:f", &["--dtype=uint8", "--values=300..400"], "the flags leave no input");
    refuses("subject.py:f", &["--inputs=*.png"], "no file matches");
    refuses("subject.py", &["--write=all.morph.toml"], "for one function");
}

#[test]
fn a_function_that_levels_off_is_tried_near_zero_too() {
    python("from math import erf").discover("subject.py:erf", &[]).finds_nothing().rules_out("scaling");
}

#[test]
fn changing_only_a_long_argument_is_a_fault() {
    let source = "
        def f(items: list):
            if len(items) > 40:
                items.sort()
            return sum(items)
    ";
    let run = python(source).discover("subject.py:f", &[SMALL[0], "--size=1..50"]).exits(1);
    assert_eq!(run.finding("fault", "length >= 41")["relations"], json!(["input-unchanged"]));
}

#[test]
fn code_that_makes_an_array_of_its_argument_gets_arrays_and_code_for_lists_does_not() {
    let Some(project) = Project::scientific() else { return };
    let source = "
        import numpy as np
        def centred(x):
            x = np.asarray(x, dtype=float)
            x -= x.mean()
            return float(x @ x)
        def least(items):
            copy = items[:]
            copy.sort()
            return copy[0]
    ";
    let (project, args) = (project.source("subject.py", source), ["--takes=list", "--dtype=float64", SMALL[1]]);
    let run = project.discover("subject.py:centred", &args).exits(1).says("arrays with one axis");
    assert!(project.reproduces(run.finding("fault", "")), "{run}");
    project.discover("subject.py:least", &args).finds_nothing().says("lists of numbers");
}
