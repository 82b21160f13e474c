//! Mutants of C, C++ and Rust: behind switches in one build, or built one at a time.

use serde_json::json;

use crate::mutate_harness::{latin1, on_digits};
use crate::project::{Project, Run};

const SIGNATURE: &str = "args = ['int'], returns = 'int'";

fn c(source: &str, relations: &str) -> Project {
    on_digits(&format!("subject.f = {{ c = 'f.c:f', {SIGNATURE}, sources = ['f.*'] }}"), relations)
        .source("f.c", source)
}

fn confirmed(project: &Project, operators: &str) -> Run {
    project.confirms(project.mutate(&["--no-triage", "--operator", operators]).succeeds())
}

#[test]
fn static_tables_macros_and_headers() {
    let source = r#"
        #include "f.h"
        static const int table[] = {7, 50};
        int f(int n) { return TWICE(n) ^ shifted(table[0]); }
    "#;
    let header = "#define TWICE(x) ((x) + (x))\nstatic inline int shifted(int n) { return n << 4; }\n";
    let project = c(source, "line = 'f(n) == (2 * n) ^ 112'").file("f.h", header);
    let run = confirmed(&project, "CRP,AOR").finds("killed", &["{8, 50}", "(x) - (x)", "n << 5", "table[1]"]);
    run.finds("untriaged", &["{7, 51}"]);
}

#[test]
fn a_negative_case_label_stays_constant() {
    let source = "
        int f(int n) {
            switch (n - 3) {
            case -1: return 70;
            default: return n;
            }
        }
    ";
    let run = confirmed(&c(source, "line = 'f(n) == (70 if n == 2 else n)'"), "AOD,AOR,CRP");
    assert_eq!(run.each("status"), ["killed"]);
}

#[test]
fn arithmetic_that_pointers_lack_is_invalid_and_left_out_of_the_score() {
    let source = "
        int f(int n) {
            int pair[] = {n, n};
            int *last = pair + 1;
            return *last + 0;
        }
    ";
    let project = c(source, "same = 'f(n) == n'");
    let run = project.mutate(&["--operator", "AOR"]).exits(0).finds("invalid", &["pair * 1"]);
    let run = run.finds("equivalent", &["last - 0"]).finds("killed", &["last * 0"]);
    assert_eq!(run.suite()["mutation"]["score"]["of"], run.mutants().len() - 2);
}

#[test]
fn a_segfault_and_an_endless_loop_are_crashes_and_no_clock_is_needed() {
    let source = "
        int f(int n) {
            int total = 0, *place = 0;
            place = &total;
            while (n > 0) {
                *place = *place | 1;
                n--;
            }
            return total;
        }
    ";
    let run = c(source, "sign = 'f(n) == min(n, 1)'").mutate(&["--no-triage", "--operator", "SDL"]).succeeds();
    let on_line = |line: u64| run.mutants().iter().find(|it| it["line"] == line).unwrap();
    assert!(on_line(3)["status"] == "crashed" && on_line(5)["status"] == "killed", "{run}");
    assert_eq!(on_line(6)["reason"], "f went on for far more steps than the original");
}

#[test]
fn static_state_is_fresh_for_each_mutant() {
    let source = "
        int f(int n) {
            static int shift, is_ready;
            if (!is_ready) shift = 5 + 0, is_ready = 1;
            return n + shift;
        }
    ";
    let project = c(source, "first = 'f(0) == 5'\nlater = 'f(9) == 14'");
    let run = project.mutate(&["-j1", "--no-triage", "--operator", "AOR,CRP"]).succeeds();
    assert_eq!(run.mutant("5 * 0")["killed_by"], json!(["first", "later"]));
    run.finds("untriaged", &["5 - 0", "is_ready = 2"]);
}

#[test]
fn templates_constexpr_and_methods() {
    let source = "
        template <typename T> T twice(T x) { return x + x; }
        constexpr int shift(int k) { return k - 3; }
        struct Line { int at(int n) const { return twice(n) | 0; } };
        int f(int n) {
            constexpr int k = shift(35);
            return Line{}.at(n) ^ k;
        }
    ";
    let project = on_digits(&format!("subject.f = {{ cpp = 'f.cpp:f', {SIGNATURE} }}"), "line = 'f(n) == 2 * n + 32'")
        .source("f.cpp", source);
    let run = project.confirms(project.mutate(&["--no-triage", "--operator", "AOR,LOR"]).exits(0));
    run.finds("killed", &["x - x", "k + 3", "& 0"]).finds("untriaged", &["^ 0", "| k"]);
}

#[test]
fn line_ends_tabs_and_encodings_change_no_verdict() {
    let source = "#define SHIFT(x) \\\n\t((x) + 5)\n/* é */\nint f(int n) {\n\t/* ñú */ return SHIFT(n) - 0;\n}";
    for bytes in [format!("\u{feff}{}", source.replace('\n', "\r\n")).into_bytes(), latin1(source)] {
        let run = confirmed(&c("", "line = 'f(n) == n + 5'").file("f.c", bytes), "AOR");
        run.finds("killed", &["(x) - 5", "ñú */ return SHIFT(n) * 0"]).finds("untriaged", &["SHIFT(n) + 0"]);
    }
}

/// Its Makefile forgets the header, as many do.
fn library() -> Project {
    let subject = format!("subject.f = {{ library = 'libf.so:f', {SIGNATURE}, build = 'make', sources = ['f.?'] }}");
    let rule = "libf.so: f.c\n\tcc -O2 -std=c99 -Wall -Wextra -Werror -shared -fPIC -o $@ f.c\n";
    on_digits(&subject, "line = 'f(n) == 2 * n'")
        .file("Makefile", rule)
        .file("f.h", "#define TWICE(x) ((x) + (x))\n#define SAME(x) ((x) - 0)\n")
        .file("f.c", "#include \"f.h\"\nint f(int n) {\n    return SAME(TWICE(n)) + 0;\n}\n")
}

#[test]
fn a_library_is_made_in_a_copy_with_warnings_as_errors() {
    let project = library();
    let run = project.mutate(&["--operator", "AOR", "--file", "f.c"]).succeeds();
    run.finds("killed", &["* 0"]).finds("equivalent", &["- 0"]);
    project.edit("Makefile", "-Werror", "-Wpedantic -Werror");
    project
        .mutate(&["--full", "--operator", "AOR", "--file", "f.c", "--no-triage"])
        .exits(0)
        .finds("killed", &["* 0"])
        .says("covered f.c");
    // A slow run also writes its journal.
    let files = Vec::from_iter(project.list("").into_iter().filter(|it| it != ".morphcheck"));
    assert_eq!(files, ["Makefile", "f.c", "f.h", "report.json", "test.morph.toml"]);
}

#[test]
fn a_header_that_the_makefile_forgets_is_still_mutated() {
    let project = library();
    project.check(&[]).holds(10);
    let run = project.mutate(&["-j1", "--operator", "AOR", "--file", "f.h"]).succeeds();
    run.finds("killed", &["(x) - (x)", "(x) * (x)", "(x) * 0"]).finds("equivalent", &["(x) + 0"]);
}

#[test]
fn a_subject_that_does_not_build_is_refused_in_the_users_own_terms() {
    let run =
        c("int f(int n) { return n + missing; }", "same = 'f(n) == n'").mutate(&[]).refuses(&["f.c:1", "missing"]);
    run.never_says("MORPHCHECK").never_says("morphcheck-");
}

fn rust(build: &str) -> Project {
    let source = "
        fn f(n: i64) -> i64 {
            (n + n) - 0
        }
        fn main() {
            println!(\"{}\", f(std::env::args().last().unwrap().parse().unwrap()));
        }
    ";
    let subject = format!("subject.f = {{ command = ['./f', '{{0}}'], build = '{build}', sources = ['f.rs'] }}");
    on_digits(&subject, "line = 'f(n) == 2 * n'").source("f.rs", source)
}

#[test]
fn a_rust_mutant_that_is_optimised_to_the_same_code_is_equivalent() {
    let project = rust("rustc -O f.rs");
    let run = project.mutate(&["--operator", "AOR"]).succeeds();
    run.finds("killed", &["n - n", "n * n", "* 0"]).finds("equivalent", &["+ 0"]);
    assert!(!project.path("f").exists());
}

#[test]
fn a_build_that_ignores_the_copy_is_refused() {
    let project = rust("true").file("f", "#!/bin/sh\necho $(($1 * 2))\n");
    std::fs::set_permissions(project.path("f"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    project.mutate(&[]).refuses(&["does not compile the copy of f.rs"]);
}

#[test]
fn coverage_names_the_lines_that_never_ran() {
    let source = "
        int f(int n) {
            if (n > 50)
                return 0;
            return n;
        }
    ";
    let project = c(source, "same = 'f(n) == n or n > 50'");
    let run = project.mutate(&["--no-triage", "--operator", "ROR"]).says("never reached: lines 3");
    let coverage = &run.suite()["coverage"][0];
    assert_eq!([&coverage["statements"]["count"], &coverage["branches"]["count"]], [2, 1]);
    project.edit("test.morph.toml", "[0, 9]", "[50, 51]");
    project
        .mutate(&["--no-triage", "--operator", "ROR", "--full"])
        .says("branches 100.0 % (2 of 2)")
        .never_says("never reached");
}
