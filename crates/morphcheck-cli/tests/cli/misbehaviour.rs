//! Subjects that raise, crash, hang, print or waver.

use serde_json::json;

use crate::project::{Project, Run, text};

/// The identity, but for `statement` on numbers from 37 up.
fn python(statement: &str, keys: &str) -> Project {
    let source = format!("import ctypes, os, sys\ndef f(n):\n    if n >= 37:\n        {statement}\n    return n\n");
    Project::new().file("subject.py", source).suite(&suite(r#""subject.py:f""#, keys))
}

fn c(statement: &str, keys: &str) -> Project {
    let headers = "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>";
    let source = format!("{headers}\nint f(int n) {{\n    if (n >= 37) {{ {statement} }}\n    return n;\n}}\n");
    let subject = r#"{ c = "subject.c:f", args = ["int"], returns = "int" }"#;
    Project::new().file("subject.c", source).suite(&suite(subject, keys))
}

fn suite(subject: &str, keys: &str) -> String {
    format!("{keys}\nsubject.f = {subject}\ninputs.n.int = [0, 100000]\nrelations.same = 'f(n) == n'")
}

#[track_caller]
fn fails_from_37(project: &Project, kind: &str, words: &str) -> Run {
    let run = project.check(&["--fail-fast"]).exits(1).says(words);
    assert_eq!(run.failure(kind)["inputs"], json!({ "n": 37 }), "{run}");
    run
}

#[test]
fn an_exception_is_shrunk_and_shown_with_its_traceback() {
    let run = fails_from_37(&python("print('about to divide'); n // 0", ""), "exception", "ZeroDivisionError");
    let traceback = text(&run.failure("exception")["traceback"]);
    assert!(traceback.contains("\"subject.py\", line 4") && !traceback.contains("<morphcheck>"), "{traceback}");
    assert_eq!(run.failure("exception")["printed"], "about to divide\n");
}

#[test]
fn a_segfault_under_python_is_shrunk_and_shown_with_its_line() {
    fails_from_37(&python("ctypes.string_at(0)", ""), "crash", "SIGSEGV").says("\"subject.py\", line 4");
}

#[test]
fn a_segfault_in_c_is_shrunk_and_shown_with_what_was_printed() {
    let project = c(r#"printf("last words\n"); *(volatile int *)0 = 1;"#, "");
    fails_from_37(&project, "crash", "SIGSEGV").says("printed: last words").says("f at subject.c:6");
}

#[test]
fn a_failed_c_assertion_is_shown() {
    fails_from_37(&c("assert(n < 0);", ""), "crash", "SIGABRT").says("n < 0");
}

#[test]
fn exiting_is_a_failure_even_with_status_zero() {
    fails_from_37(&c("exit(0);", ""), "crash", "status 0");
    fails_from_37(&python("os._exit(3)", ""), "crash", "status 3");
    fails_from_37(&python("sys.exit(0)", ""), "crash", "exit(0)");
}

#[test]
fn an_endless_loop_in_python_is_a_timeout() {
    fails_from_37(&python("while True: pass", "timeout = '300ms'"), "timeout", "subject.py");
}

#[test]
fn an_endless_loop_in_c_is_a_timeout() {
    let project = c("for (volatile int i = 0;; i = 1) {}", "timeout = '300ms'");
    project.edit("test.morph.toml", "[0, 100000]", "[0, 38]");
    fails_from_37(&project, "timeout", "0.3 s").says("subject.c:");
}

#[test]
fn runaway_allocation_in_python_is_a_memory_failure() {
    let statement = "hoard = [bytearray(1 << 22) for _ in iter(int, 1)]";
    fails_from_37(&python(statement, "memory = '32MiB'"), "memory", "32 MiB");
}

#[test]
fn runaway_allocation_in_c_is_a_memory_failure() {
    let statement = "for (;;) { char *volatile block = malloc(1 << 20); memset(block, 1, 1 << 20); }";
    fails_from_37(&c(statement, "memory = '32MiB'"), "memory", "32 MiB");
}

#[test]
fn the_run_goes_on_after_a_crash_and_counts_each_case_once() {
    let project = c("if (n % 25 == 0) abort();", "");
    project.edit("test.morph.toml", "[0, 100000]", "[0, 199]");
    let run = project.check(&[]).exits(1);
    assert_eq!((&run.relation("same")["checked"], &run.relation("same")["failed"]), (&json!(200), &json!(6)));
    assert_eq!(run.failure("crash")["inputs"]["n"], 50);
}

#[test]
fn prints_and_reads_of_standard_input_disturb_nothing() {
    let statement = r#"print('noise' * 20000); os.write(1, b'\xff\0noise'); os.write(2, b'noise'); sys.stdin.read()"#;
    python(statement, "cases = 100").check(&[]).holds(100).never_says("noise");
    c(r#"puts("noise"); fputs("noise", stderr); getchar();"#, "").check(&[]).holds(1000).never_says("noise");
}

#[test]
fn a_failure_shows_only_its_own_prints() {
    let run = fails_from_37(&python("print('saw', n); n += 1", ""), "violation", "printed: saw 37");
    assert_eq!(run.failure("violation")["printed"], "saw 37\n");
}

#[test]
fn terminal_escapes_from_a_subject_stay_text() {
    let project = python(r"print('\x1b]0;title\x07\x9b2J\rover'); raise ValueError('\x1b[2Jwiped')", "");
    // With colours on, nothing strips escapes on the way out.
    let coloured = |args: &[&str]| project.finish(project.reporting(args).env("CLICOLOR_FORCE", "1").spawn().unwrap());
    let check = coloured(&["check", "--fail-fast"]).exits(1);
    let replay = coloured(&["replay", text(&check.failure("exception")["saved"])]).exits(1);
    for run in [check, replay] {
        let run = run.says("title").says("[2Jwiped").says("\x1b[1m");
        ["\x1b]", "\x07", "\u{9b}", "\r", "\x1b[2J"].into_iter().fold(run, Run::never_says);
    }
}

#[track_caller]
fn is_flaky(project: &Project) {
    let run = project.check(&["--cases", "200"]).exits(1).says("FLAKY");
    assert_eq!(run.failure("flaky")["relations"], json!([]));
    assert_eq!(run.relation("same")["verdict"], "inconclusive");
}

#[test]
fn a_random_answer_is_flaky_and_no_relation_is_blamed() {
    is_flaky(&python("n += 1 + int.from_bytes(os.urandom(6), 'big')", ""));
}

#[test]
fn an_answer_that_is_wrong_now_and_then_is_flaky() {
    is_flaky(&python("n += os.urandom(1)[0] < 32", ""));
}

#[test]
fn an_exception_that_comes_now_and_then_is_flaky() {
    is_flaky(&python("assert os.urandom(1)[0] >= 32", ""));
}

#[test]
fn hidden_state_is_saved_with_the_earlier_calls_that_it_needs() {
    let source = "
        seen = set()
        def f(n):
            seen.add(n)
            return -1 if n == 20 and 5 in seen else n
    ";
    let project = python("pass", "").source("subject.py", source);
    project.edit("test.morph.toml", "[0, 100000]", "[0, 30]");
    let run = project.check(&["-j1"]).exits(1).says("shows only after 1 earlier call");
    assert_eq!(run.failure("flaky")["inputs"]["n"], 20);
    project.replay(run.failure("flaky")).exits(1).says("call 2");
    project.edit("subject.py", "seen.add(n)", "pass");
    project.replay(run.failure("flaky")).exits(0);
}

#[test]
fn heap_damage_is_saved_with_the_call_that_did_it() {
    let source = "
        #include <stdlib.h>
        static struct { volatile char name[8]; int *volatile count; } *table;
        int f(int n) {
            if (!table) { table = malloc(sizeof *table); table->count = calloc(1, sizeof(int)); }
            ++*table->count;
            volatile char *name = (volatile char *)table;
            for (int i = 0; i < (n == 5 ? 16 : 8); i++) name[i] = 1;
            return n;
        }
    ";
    let project = c("", "").source("subject.c", source);
    project.edit("test.morph.toml", "[0, 100000]", "[0, 30]");
    let run = project.check(&["-j1"]).exits(1);
    assert_eq!(run.failure("crash")["earlier_calls"], 1);
    project.replay(run.failure("crash")).exits(1).says("SIGSEGV");
    project.edit("subject.c", "16", "8");
    project.replay(run.failure("crash")).exits(0);
}
