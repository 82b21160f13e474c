//! Rust functions, served by the library.

use crate::environment::built;
use crate::project::{Project, text};

const MAIN: &str = r#"
    mod double;

    fn main() {
        morphcheck::Worker::new()
            .function("double", double::double)
            .function("inverse", |rows: Vec<Vec<f64>>| 1.0 / rows[0][1])
            .function("panics", |n: u8| assert!(n < 70, "too large") == ())
            .function("hangs", |n: u8| n != 70 || loop { std::thread::park() })
            .function("aborts", |n: u8| n != 70 || std::process::abort())
            .function("refuses", |n: u8| if n == 70 { Err("odd") } else { Ok(n) })
            .serve()
    }"#;

const DOUBLE: &str = "
    pub fn double(n: i64) -> i64 {
        n * 2
    }";

/// The library is built once and kept, so that a build is one run of rustc.
fn project() -> Project {
    let built = built(".", &["-p", "morphcheck", "--features", "worker"]);
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    let build = format!(
        "{rustc:?} --edition 2024 main.rs -o served -L {:?} --extern morphcheck={:?}",
        built.join("deps"),
        built.join("libmorphcheck.rlib")
    );
    Project::new().source("main.rs", MAIN).source("double.rs", DOUBLE).file("build.sh", build)
}

fn suite(function: &str, holds: &str) -> String {
    format!(
        "timeout = '2s'\ninputs.n.int = [0, 99]\nrelations.r = '{holds}'\n[subject.f]\n\
         worker = ['./served']\nfunction = '{function}'\nbuild = 'sh build.sh'\nsources = ['double.rs']"
    )
}

#[test]
fn check_and_mutate_reach_a_rust_function() {
    let project = project().suite(&suite("double", "f(n + 1) == f(n) + 2"));
    project.check(&[]).holds(100);
    let run = project.mutate(&["--no-triage"]).exits(0);
    assert!(run.mutants().iter().any(|mutant| mutant["status"] == "killed"), "{run}");
}

#[test]
fn arrays_go_in_and_infinities_come_out() {
    project().suite(&suite("inverse", "f(array([[n, 0.0]])) == inf")).check(&[]).holds(100);
}

#[test]
fn a_panic_a_hang_and_an_abort_are_each_traced_to_their_case() {
    for (function, kind) in [("panics", "exception"), ("hangs", "timeout"), ("aborts", "crash")] {
        let run = project().suite(&suite(function, "f(n)")).check(&[]).exits(1);
        assert_eq!(run.failure(kind)["inputs"]["n"], 70, "{run}");
        assert!(function != "panics" || text(&run.failure(kind)["traceback"]).contains("main.rs:7"), "{run}");
    }
}

#[test]
fn an_err_is_a_failure() {
    let run = project().suite(&suite("refuses", "len(f(n)) == 1")).check(&[]).exits(1).says("odd");
    assert_eq!(run.failure("exception")["inputs"]["n"], 70, "{run}");
}

#[test]
fn each_call_of_a_batch_has_its_own_steps_and_an_endless_one_is_traced() {
    // Together the calls of a batch take far more steps than one of them may.
    let source = "
        pub fn double(n: i64) -> i64 {
            let (mut sum, mut left) = (0, if n == 70 { 1 } else { 4000 });
            while left != 0 {
                left -= 1;
                sum = n;
            }
            sum + sum
        }";
    let project = project().source("double.rs", source).suite(&suite("double", "f(n + 100) == f(n) + 200"));
    let run = project.mutate(&["--no-triage", "--per-input", "--operator", "CRP"]).succeeds();
    let run = run.finds("untriaged", &["4001"]).finds("crashed", &["left -= 2"]);
    assert_eq!(run.mutant("left -= 2")["reason"], "f went on for far more steps than the original");
    assert_eq!(run.mutant("left -= 2")["inputs"]["r"]["crashed"], serde_json::json!(["case 70"]));
}
