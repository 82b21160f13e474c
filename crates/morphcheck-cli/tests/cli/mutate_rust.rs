//! Rust's switches: each mutant has the fate that it has when it is built alone, in crates as people write them.

use serde_json::Value;

use crate::mutate_harness::on_digits;
use crate::project::{Project, Run};

const MAIN: &str = r#"fn main() { println!("{}", f(std::env::args().last().unwrap().parse().unwrap())); }"#;
/// Fails the build of a mutant that is on its own, and any build after the first few.
const ONLY_SWITCHES: &str = "grep -rq '::on()' --include='*.rs' . && echo >> rounds && test $(wc -l < rounds) -le 7";
const NO_SWITCHES: &str = "! grep -q morphcheck_ f.rs";

fn program(source: &str, relation: &str, build: &str) -> Project {
    let subject = "subject.f = { command = ['./f', '{0}'], build = 'sh build.sh', sources = ['f.rs'] }";
    let project = on_digits(subject, &format!("r = '{relation}'")).source("f.rs", source);
    project.file("main.rs", format!("mod f;\nuse f::f;\n{MAIN}")).file("build.sh", build)
}

/// Runs the mutants behind switches and then with a build each, and returns the first run if they agree.
#[track_caller]
fn agreed(source: &str, relation: &str, guard: &str, operators: &str) -> Run {
    let run = |guard: &str| {
        let build = format!("{guard} && rustc --edition 2021 --color always -o f main.rs");
        program(source, relation, &build).mutate(&["--no-triage", "--operator", operators])
    };
    let (switched, alone) = (run(guard).succeeds(), run(NO_SWITCHES).says("each mutant there is built"));
    let fates = |run: &Run| -> Vec<[Value; 3]> {
        run.mutants().iter().map(|it| ["line", "after", "status"].map(|key| it[key].clone())).collect()
    };
    assert_eq!(fates(&switched), fates(&alone));
    switched
}

#[test]
fn places_moves_closures_and_generics_behave_as_they_do_alone() {
    let source = "
        fn bump(cell: &mut [i64; 1]) { cell[0] += 5; }
        fn least<'a, T: PartialOrd>(left: &'a T, b: &'a T) -> &'a T { if left < b { left } else { b } }
        fn adder(k: i64) -> impl Fn(i64) -> i64 { move |a| a + k }
        const fn late(a: i64) -> i64 { a - 20 }
        pub fn f(n: i64) -> i64 {
            let (mut c1, mut c2, s1, s2) = ([n], [n], String::from(\"a\"), String::from(\"bcd\"));
            bump(&mut c1);
            let taken = s1.into_bytes();
            if let Some(&first) = [c1[0], taken.len() as i64, s2.len() as i64].iter().max() {
                return adder(first)(late(*least(&n, &4)));
            }
            unreachable!()
        }
    ";
    let run = agreed(source, "f(n) == n - 15 + min(n, 4)", ONLY_SWITCHES, "LVS,ROR,AOR");
    run.finds("killed", &["bump(&mut c2)", "a * k", "a + 20", "left > b"]).finds("invalid", &["s2.into", "s1.len"]);
}

#[test]
fn what_only_the_original_beside_it_would_let_compile_is_invalid() {
    let source = "
        pub fn f(n: i64) -> i64 {
            let mut seen = Vec::new();
            seen.push(n);
            let divisor = 1;
            let late;
            late = n / divisor;
            late.max(255u8 as i64) ^ seen.len() as i64
        }
    ";
    let run = agreed(source, "f(n) == 254", ONLY_SWITCHES, "SDL,CRP").finds("invalid", &["divisor = 0", "256u8"]);
    assert!(run.mutants().iter().all(|it| it["operator"] != "SDL" || it["status"] == "invalid"), "{run}");
    assert_eq!(run.mutant("divisor = 0")["reason"], "this operation will panic at runtime");
}

#[test]
fn denied_warnings_refuse_the_same_mutants_and_no_others() {
    let source = "
        #![forbid(unsafe_code, warnings)]
        struct Sum(i64);
        impl Sum {
            fn raised(mut self) -> Self {
                self.0 += 0;
                self
            }
            fn close(mut self, (extra, ref more): (i64, i64)) -> i64 {
                self.0 += extra;
                self.0 += extra * *more;
                self.0
            }
        }
        fn only_once(total: &mut i64) { total.clone_from(&(*total + 1)) }
        pub fn f(mut n: i64) -> i64 {
            n += n;
            let mut total = n;
            only_once(&mut total);
            total += n;
            Sum(total).raised().close((n, 0))
        }
    ";
    let run = agreed(source, "f(n) == 6 * n + 1", "true", "SDL");
    let statuses = Vec::from_iter(run.mutants().iter().map(|it| &it["status"]));
    assert_eq!(statuses, ["invalid", "killed", "invalid", "invalid", "invalid", "killed"]);
}

#[test]
fn a_const_fn_that_a_constant_needs_is_built_alone() {
    let source = "
        const fn inner(a: i64) -> i64 { a | 4 }
        const fn outer(a: i64) -> i64 { inner(a) }
        const BASE: i64 = outer(1);
        pub fn f(n: i64) -> i64 { n ^ BASE }
    ";
    let run = agreed(source, "f(n) == n ^ 5", "true", "LOR").finds("killed", &["a & 4", "n | BASE"]);
    assert!(run.mutant("a & 4")["reached"].is_null() && run.mutant("n | BASE")["reached"] == true, "{run}");
}

#[test]
fn a_library_has_coverage_and_its_endless_loops_end_by_steps() {
    let source = r#"
        #[no_mangle]
        pub extern "C" fn f(mut n: i32) -> i32 {
            if n > 50 {
                return n + 1;
            }
            while n > 0 {
                n -= 1;
            }
            n
        }
    "#;
    let build = "rustc -O --edition 2015 --crate-type cdylib --error-format short f.rs";
    let subject = format!("library = 'libf.so:f', args = ['int'], returns = 'int', build = '{build}'");
    let project = on_digits(&format!("subject.f = {{ {subject}, sources = ['f.rs'] }}"), "r = 'f(n) == 0'");
    let run = project.source("f.rs", source).mutate(&["--no-triage", "--operator", "ASR,AOR"]).succeeds();
    assert_eq!(run.mutant("n *= 1")["reason"], "f went on for far more steps than the original");
    assert_eq!(run.mutant("n - 1")["reached"], false);
    run.says("never reached: lines 4").says("branches 75.0 % (3 of 4)");
}

/// Two libraries whose files rustc calls by names that end alike, and a program.
fn workspace(build: &str, sources: &str) -> Project {
    let package = |name, edition, rest| format!("[package]\nname = '{name}'\nedition = '{edition}'\n{rest}");
    let subject = format!("command = ['target/debug/f', '{{0}}'], build = 'sh build.sh', sources = [{sources}]");
    let top = "[dependencies]\nold.path = 'old'\n[workspace]\n[lints.rust]\nunsafe_code = 'forbid'";
    let new = "
        pub mod outer { pub mod inner { pub fn g(n: i64) -> i64 { old::h(n) + 0 } } }
        pub fn f(n: i64) -> i64 {
            if let Some(m) = Some(n) && m > 4 { outer::inner::g(m) } else { old::h(n) }
        }
        pub fn unused(n: i64) -> i64 { n + 9 }
    ";
    let old = "
        #![no_std]
        #![forbid(unsafe_code)]
        #![deny(warnings, unused_qualifications, unreachable_pub)]
        mod parts;
        const NONE: core::time::Duration = core::time::Duration::ZERO;
        pub fn h(n: i64) -> i64 { parts::twice(n) + (NONE + NONE).as_secs() as i64 }
    ";
    on_digits(&format!("subject.f = {{ {subject} }}"), "r = 'f(n) == 2 * n'")
        .with_variable("CARGO_TERM_COLOR", "always")
        .with_variable("RUSTC_WORKSPACE_WRAPPER", "")
        .file("build.sh", build)
        .file("Cargo.toml", package("f", 2024, top))
        .file("src/main.rs", format!("use f::f;\n{MAIN}"))
        .source("src/lib.rs", new)
        .file("old/Cargo.toml", package("old", 2015, ""))
        .source("old/src/lib.rs", old)
        .file("old/src/parts.rs", "pub(crate) fn twice(n: i64) -> i64 { n + n }")
}

const CARGO: &str = "cargo build --offline --target-dir target";

#[test]
fn a_workspace_of_strict_and_old_crates_takes_a_few_builds() {
    let project = workspace(&format!("{ONLY_SWITCHES} && {CARGO}"), "'src/lib.rs', 'old/src/*.rs'");
    let run = project.mutate(&["--no-triage", "--operator", "AOR,ROR"]).succeeds();
    let run = run.finds("killed", &["n * n", "h(n) * 0", "twice(n) * ("]).finds("untriaged", &["m >= 4", "n - 9"]);
    assert_eq!(run.mutant("NONE * NONE")["reason"], "mismatched types");
    assert!(!project.path("target").exists() && project.read("Cargo.toml").contains("forbid"));
}

#[test]
fn triage_of_a_debug_build_compiles_only_for_functions_that_never_ran() {
    let project = workspace(
        &format!("! grep -q 'h(n) - 0' src/lib.rs || grep -q '::on()' src/lib.rs && {CARGO}"),
        "'src/lib.rs'",
    );
    let run = project.mutate(&["-j1", "--operator", "AOR"]).succeeds();
    run.finds("indistinct", &["h(n) - 0"]).finds("equivalent", &["n - 9", "n * 9"]);
}

#[test]
fn code_that_the_build_runs_is_built_for_each_mutant() {
    let build = r#"rustc -o maker main.rs && printf '#!/bin/sh\necho %s' "$(./maker 3)" > f && chmod +x f"#;
    let run = program("pub fn f(n: i64) -> i64 { n + n }", "f(n) == 6", build).mutate(&["--operator", "AOR"]);
    run.exits(0).says("the build runs code of f.rs").finds("killed", &["n - n", "n * n"]);
}
