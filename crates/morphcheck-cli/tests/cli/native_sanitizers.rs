//! A sanitizer's report is a failure, in every form of subject and under every command.

use serde_json::json;

use crate::environment::clang;
use crate::project::{Project, Run, text};

const SOURCE: &str = r#"#include <stdio.h>
#include <stdlib.h>
int f(int k) {
    char *volatile block = calloc(4, 1);
    volatile int sum = k;
    if (k == 4) sum += block[k];
    if (k == 6) sum *= 1000000000;
    if (k != 8) free(block);
    /* A pointer that is left on the stack would hide one leak. */
    for (sum = 0; k == 8 && sum < 9; sum++) block = malloc(4);
    return k;
}
#ifdef MAIN
int main(int count, char **words) {
    char line[200];
    int id, k;
    if (count > 1) return printf("%d\n", f(atoi(words[1]))) < 0;
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "{\"id\":%d,\"function\":\"f\",\"args\":[%d", &id, &k) == 2) printf("{\"id\":%d,\"result\":%d}\n", id, f(k));
        else fputs(line, stdout);
        fflush(stdout);
    }
}
#endif
"#;

fn project(subject: &str, inputs: &str) -> Project {
    let suite = format!("subject.f = {{ {subject} }}\ninputs.k = {{ {inputs} }}\nrelations.same = 'f(k) == k'");
    Project::new().file("f.c", SOURCE).suite(&suite)
}

/// Each failure's input, with the kind and the line that it names.
fn reports(run: Run) -> Vec<String> {
    let run = run.exits(1);
    let report = |failure: &serde_json::Value| {
        assert_eq!(failure["kind"], "sanitizer", "{run}");
        let words = text(&failure["message"]).split_once(" report ").unwrap().1;
        format!("{} {}", failure["inputs"]["k"], words.split(": ").next().unwrap())
    };
    let mut all = Vec::from_iter(run.failures().iter().map(report));
    all.sort();
    all
}

const REPORTS: [&str; 3] =
    ["4 heap-buffer-overflow at f.c:6", "6 signed-integer-overflow at f.c:7", "8 memory-leak at f.c:"];
const BOTH: &str = "sanitize = ['address', 'undefined']";

fn every_form_reports(compiler: &str) {
    let library =
        "library = 'libf.so:f', args = ['int'], returns = 'int', build = '$CC $CFLAGS -shared -fPIC -o libf.so f.c'";
    let program = "build = '$CC $CFLAGS -DMAIN -o f f.c'";
    let forms = [
        ("c = 'f.c:f'".to_owned(), 3),
        (library.into(), 3),
        (format!("command = ['./f', '{{0}}'], {program}"), 3),
        // It never ends, so nothing looks for its leaks.
        (format!("worker = ['./f'], {program}"), 2),
    ];
    for (form, count) in forms {
        let project = project(&format!("{form}, {BOTH}"), "values = [0, 1, 4, 6, 8]").with_variable("CC", compiler);
        let found = reports(project.check(&[]));
        assert!(
            found.len() == count && found.iter().zip(REPORTS).all(|(own, it)| own.starts_with(it)),
            "{form}: {found:?}"
        );
    }
    project(&format!("c = 'f.c:f', {BOTH}"), "int = [9, 38]").with_variable("CC", compiler).check(&[]).holds(30);
}

#[test]
fn every_form_reports_with_gcc() {
    every_form_reports("cc");
}

#[test]
fn every_form_reports_with_clang() {
    clang().iter().for_each(|it| every_form_reports(it.to_str().unwrap()));
}

#[test]
fn a_report_counts_however_it_was_turned_on_and_whatever_hides_it() {
    let by_flag = project("c = 'f.c:f', flags = '-fsanitize=undefined'", "int = [5, 7]");
    let by_flag = by_flag.with_variable("UBSAN_OPTIONS", "halt_on_error=0:log_path=log");
    assert_eq!(reports(by_flag.check(&[])), [REPORTS[1]]);
    let script = "command = ['sh', '-c', 'seq 9999 >&2; ./f {0} >/dev/null; seq 99999 >&2; echo {0}']";
    let hidden = project(&format!("{script}, build = 'cc -g -fsanitize=address -DMAIN -o f f.c'"), "int = [3, 4]");
    assert_eq!(reports(hidden.check(&[])), [REPORTS[0]]);
}

#[test]
fn a_program_may_speak_of_runtime_errors_itself() {
    let command = "command = ['sh', '-c', 'echo a.lox:1:2: runtime error: no such name >&2; echo {0}']";
    project(command, "int = [0, 2]").check(&[]).holds(3);
}

#[test]
fn a_build_that_ignores_the_sanitizer_is_refused() {
    let subject = format!("command = ['./f', '{{0}}'], build = 'cc -DMAIN -o f f.c', {BOTH}");
    project(&subject, "int = [0, 9]").check(&[]).refuses(&["not built with -fsanitize=address", "$CFLAGS"]);
    let only_linked = subject.replace("cc -DMAIN -o f f.c", "cc -DMAIN -c f.c && cc -o f f.o $LDFLAGS");
    project(&only_linked, "int = [0, 9]").check(&[]).refuses(&["f.c in f was not built with"]);
}

#[test]
fn a_budget_brings_a_guided_search_that_reaches_a_rare_report() {
    let project = project("c = 'f.c:f', sanitize = 'address'", "int = [9, 2000000000]");
    project.edit("f.c", "if (k == 4) sum += block[k]", "if (k == 123456789) sum += block[4]");
    let run = project.check(&["--budget", "10m", "--fail-fast"]).exits(1);
    assert_eq!(run.failure("sanitizer")["inputs"]["k"], json!(123_456_789));
}

#[test]
fn a_mutant_that_only_overruns_the_heap_is_detected() {
    let source =
        "#include <stdlib.h>\nint f(int k) {\n char *volatile p = malloc(4);\n p[3] = k;\n free(p);\n return k;\n}";
    let score = |keys: &str| {
        let project = project(&format!("c = 'f.c:f'{keys}"), "int = [0, 3]").file("f.c", source);
        project.run(&["mutate", "--operator", "CRP", "--no-triage"]).exits(0)
    };
    score("").says("(0 of 4)");
    score(", sanitize = 'address'").says("(2 of 4)");
}
