//! Whatever a mutant does, it ends, and harms neither the next one nor the user's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::mutate_harness::{on_digits, python};
use crate::project::{Project, text, wait_until};

/// Every file and folder but the report, with the bytes of each file.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with("report.json"));
    let within = |path: PathBuf| {
        let inner = if path.is_dir() { tree(&path) } else { BTreeMap::new() };
        inner.into_iter().chain([(path.clone(), fs::read(path).unwrap_or_default())])
    };
    paths.flat_map(within).collect()
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn an_endless_loop_is_ended_by_its_steps_even_if_it_swallows_everything() {
    let source = "
        def f(n):
            total = 0
            while n > 0:
                try:
                    total = total | 1
                except BaseException:
                    pass
                n = n - 1
            return total
    ";
    let run = python(source, "sign = 'f(n) == min(n, 1)'").mutate(&["--no-triage", "--operator", "AOR"]).succeeds();
    assert_eq!(run.each("status"), ["crashed"]);
    assert_eq!(run.each("reason"), ["f went on for far more steps than the original"]);
}

#[test]
fn a_mutant_that_is_merely_slower_is_not_endless() {
    let source = "
        def f(n):
            for _ in range(n + 900):
                pass
            return n
    ";
    let run = python(source, "same = 'f(n) == n'").mutate(&["--no-triage", "--operator", "AOR"]).succeeds();
    assert_eq!(run.each("status"), ["untriaged"]);
}

#[test]
fn a_mutant_that_allocates_without_end_is_a_crash() {
    let source = "
        def f(n):
            kept = []
            while n > 0:
                kept.append(bytes(20_000_000 if n > 9 else 0))  # morphcheck: skip
                n = n - 1
            return len(kept)
    ";
    let project = python(source, "same = 'f(n) == n'");
    project.edit("test.morph.toml", "subject.f", "memory = '128MiB'\nsubject.f");
    let run = project.mutate(&["--no-triage", "--operator", "AOR"]).succeeds().finds("crashed", &["n + 1"]);
    assert!(text(&run.mutant("n + 1")["reason"]).contains("memory"), "{}", run.mutant("n + 1"));
}

#[test]
fn only_the_cases_that_reach_a_mutant_are_run() {
    let source = "
        def f(n):
            if n == 7:  # morphcheck: skip
                return n + 0
            if n == 70:  # morphcheck: skip
                return n - 0
            return n
    ";
    let run = python(source, "same = 'f(n) == n'").mutate(&["--no-triage", "--operator", "AOR"]).says("never reach it");
    assert_eq!((run.mutants().len(), &run.suite()["calls"]), (4, &2.into()));
    assert_eq!(Vec::from_iter(run.mutants().iter().map(|it| it["reached"] == true)), [true, true, false, false]);
}

#[test]
fn one_mutants_damage_never_reaches_the_next() {
    let source = "
        import math, os
        def f(n):
            if n < 0:
                math.floor = None
            if n < -1:
                os._exit(1)
            return math.floor(n) + 0
    ";
    let run = python(source, "same = 'f(n) == n'").mutate(&["-j1", "--no-triage", "--operator", "ROR,AOR"]).succeeds();
    run.finds("crashed", &["n <= 0", "n > 0", "n > -1"]).finds("untriaged", &["n <= -1", "- 0"]);
}

/// Its mutant `n <= 0` leaves a grandchild in a session of its own, writes down the process ids, and does `then`.
fn leaving_a_daemon(notes: &Project, then: &str) -> Project {
    let source = "
        import os, subprocess, time
        def f(n):
            same = n + 0
            if n < 0:
                script = 'sleep 600 >/dev/null & echo $!'
                daemon = subprocess.check_output(['sh', '-c', script], start_new_session=True, text=True)
                with open('IDS.new', 'w') as file:
                    print(os.getpid(), daemon, file=file)
                os.rename('IDS.new', 'IDS')
                THEN
            return same
    ";
    let ids = notes.path("ids").display().to_string();
    python(&source.replace("THEN", then).replace("IDS", &ids), "same = 'f(n) == n'")
}

const IN_ORDER: [&str; 4] = ["-j1", "--no-triage", "--operator", "AOR,ROR"];

fn wait_until_all_are_gone(notes: &Project) {
    wait_until("every process is gone", || !notes.read("ids").split_whitespace().any(is_running));
}

#[test]
fn a_grandchild_neither_holds_up_the_run_nor_outlives_it() {
    let notes = Project::new();
    let project = leaving_a_daemon(&notes, "pass");
    let before = tree(&project.path(""));
    project.mutate(&IN_ORDER).exits(0).finds("untriaged", &["n <= 0"]);
    wait_until_all_are_gone(&notes);
    assert_eq!(tree(&project.path("")), before);
}

#[test]
fn ctrl_c_writes_the_mutants_so_far() {
    let notes = Project::new();
    // The mutant sends the signal, so that it comes before any time limit however busy the machine is.
    let wait = format!("while not os.path.exists('{0}'): pass", notes.path("id").display());
    let send = format!("os.kill(int(open('{}').read()), 2); time.sleep(600)", notes.path("id").display());
    let project = leaving_a_daemon(&notes, &format!("{wait}\n                {send}"));
    let child = project.start_mutate(&[&IN_ORDER[..], &["--elements", "elements.json"]].concat());
    notes.write("id", child.id().to_string());
    let run = project.finish(child).exits(130).says("interrupted after 2 of 4 mutants").finds("killed", &["n * 0"]);
    assert_eq!(run.mutants().len(), 2);
    assert!(project.read("elements.json").contains("Killed"));
    wait_until_all_are_gone(&notes);
}

fn is_untouched_by_kill_9(project: &Project, notes: &Project) {
    let before = tree(&project.path(""));
    let mut command = project.reporting(&[&["mutate"], &IN_ORDER[..]].concat());
    let mut child = command.env("TMPDIR", notes.path("")).spawn().unwrap();
    wait_until("a mutant is running", || notes.path("ids").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until_all_are_gone(notes);
    assert_eq!(tree(&project.path("")), before);
}

#[test]
fn kill_9_leaves_python_sources_as_they_were() {
    let notes = Project::new();
    is_untouched_by_kill_9(&leaving_a_daemon(&notes, "time.sleep(600)"), &notes);
}

#[test]
fn kill_9_in_a_mutants_build_leaves_the_tree_as_it_was() {
    let notes = Project::new();
    let ids = notes.path("ids").display().to_string();
    let subject =
        "subject.f = { library = 'f.so:f', args = ['int'], returns = 'int', build = 'sh build', sources = 'f.c' }";
    let stall = format!("if grep -q '(x) - 0' f.c; then echo $$ > {ids}.new; mv {ids}.new {ids}; sleep 600; fi");
    let project = on_digits(subject, "same = 'f(n) == n'")
        .file("f.c", "#define SAME(x) ((x) + 0)\nint f(int n) { return SAME(n); }\n")
        .file("build", format!("cc -shared -fPIC -o f.so f.c\n{stall}\n"));
    is_untouched_by_kill_9(&project, &notes);
}

#[test]
fn the_users_text_stays_inert_on_the_terminal() {
    let source = "def f(n):\n    return '\u{1b}[2J\u{202e}' * (n + 1)  # \u{1b}]0;title\u{7}\n";
    let suite =
        "subject.f = \"f\\u001b[2J.py:f\"\ninputs.n = { values = [1] }\nrelations.\"r\\u001b[2J\" = 'len(f(n)) > 0'";
    let project = Project::new().suite(suite).file("f\u{1b}[2J.py", source);
    for flags in [&["--list"][..], &["--full", "--per-input", "--compare", "r\u{1b}[2J", "r\u{1b}[2J"]] {
        let mut command = project.reporting(&[&["mutate"], flags].concat());
        let run = project.finish(command.env("CLICOLOR_FORCE", "1").spawn().unwrap()).exits(0).says("\\u{1b}[2J");
        run.never_says("\u{1b}[2J").never_says("\u{1b}]").never_says("\u{7}").never_says("\u{202e}");
    }
}
