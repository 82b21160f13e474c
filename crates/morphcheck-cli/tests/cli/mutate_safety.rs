//! Whatever a mutant does, it ends, and harms neither the next one nor the user's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Child;

use crate::mutate_harness::{on_digits, python};
use crate::project::{Project, text, wait_until};

/// Every file and folder but the report, with the bytes of each file.
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with("report.json"));
    let within = |path: PathBuf| {
        let inner = if path.is_dir() { tree(&path) } else { BTreeMap::new() };
        inner.into_iter().chain([(path.clone(), fs::read(path).unwrap_or_default())])
    };
    paths.flat_map(within).collect()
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
    let run =
        python(source, "same = 'f(n) == n'").mutate(&["--no-triage", "--operator", "AOR"]).says("cases reached it");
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

/// Its mutant `n <= 0` leaves a grandchild in a session of its own, and does `then`.
fn leaving_a_daemon(then: &str) -> Project {
    let source = "
        import os, subprocess, time
        def parent(process):
            return int(open(f'/proc/{process}/stat').read().split()[3])  # morphcheck: skip
        def f(n):
            same = n + 0
            if n < 0:
                subprocess.check_call(['sh', '-c', 'sleep 600 >/dev/null &'], start_new_session=True)
                THEN
            return same
    ";
    python(&source.replace("THEN", then), "same = 'f(n) == n'")
}

/// Every process that comes of it has `temporary` in its environment.
fn start_in_order(project: &Project, temporary: &Project, flags: &[&str]) -> Child {
    let words = [&["mutate", "-j1", "--no-triage", "--operator", "AOR,ROR"], flags].concat();
    project.reporting(&words).envs(["TMPDIR", "MARK"].map(|name| (name, temporary.path("")))).spawn().unwrap()
}

/// The names of those that are still running.
fn running(temporary: &Project) -> Vec<String> {
    let mark = format!("MARK={}", temporary.path("").display());
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let own =
        all.filter(|it| fs::read(it.join("environ")).is_ok_and(|it| String::from_utf8_lossy(&it).contains(&mark)));
    own.filter_map(|it| fs::read_to_string(it.join("comm")).ok()).collect()
}

#[test]
fn a_grandchild_neither_holds_up_the_run_nor_outlives_it() {
    let (project, temporary) = (leaving_a_daemon("pass"), Project::new());
    let before = tree(&project.path(""));
    project.finish(start_in_order(&project, &temporary, &[])).exits(0).finds("untriaged", &["n <= 0"]);
    wait_until("every process is gone", || running(&temporary).is_empty());
    assert_eq!(tree(&project.path("")), before);
    assert_eq!(temporary.list(""), [""; 0]);
}

#[test]
fn ctrl_c_writes_the_mutants_so_far() {
    // The mutant sends the signal, so that it comes before any time limit however busy the machine is.
    let project = leaving_a_daemon("os.kill(parent(parent(os.getppid())), 2); time.sleep(600)");
    let temporary = Project::new();
    let child = start_in_order(&project, &temporary, &["--elements", "elements.json"]);
    let run = project.finish(child).exits(130).says("interrupted after 2 of 4 mutants").finds("killed", &["n * 0"]);
    assert_eq!(run.mutants().len(), 2);
    assert!(project.read("elements.json").contains("Killed"));
    wait_until("every process is gone", || running(&temporary).is_empty());
}

fn is_untouched_by_kill_9(project: &Project) {
    let (before, temporary) = (tree(&project.path("")), Project::new());
    let mut child = start_in_order(project, &temporary, &[]);
    wait_until("a mutant is running", || running(&temporary).contains(&"sleep\n".into()));
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("every process is gone", || running(&temporary).is_empty());
    assert_eq!(tree(&project.path("")), before);
}

#[test]
fn kill_9_leaves_python_sources_as_they_were() {
    is_untouched_by_kill_9(&leaving_a_daemon("time.sleep(600)"));
}

#[test]
fn kill_9_in_a_mutants_build_leaves_the_tree_as_it_was() {
    let subject =
        "subject.f = { library = 'f.so:f', args = ['int'], returns = 'int', build = 'sh build', sources = 'f.c' }";
    let project = on_digits(subject, "same = 'f(n) == n'")
        .file("f.c", "#define SAME(x) ((x) + 0)\nint f(int n) { return SAME(n); }\n")
        .file("build", "cc -shared -fPIC -o f.so f.c\nif grep -q '(x) - 0' f.c; then sleep 600; fi\n");
    is_untouched_by_kill_9(&project);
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
