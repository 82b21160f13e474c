//! Choosing which mutants are made.

use std::process::Command;

use crate::mutate_harness::{on_digits, python};
use crate::project::Project;

fn two_files() -> Project {
    on_digits("subject.f = { python = 'f.py:f', sources = ['f.py', 'lib/*.py'] }", "line = 'f(n) == 2 * n'")
        .file("f.py", "from lib.parts import double\ndef f(n):\n    return double(n) + 0\n")
        .file(
            "lib/parts.py",
            "def double(n):\n    return n + n\nclass Box:\n    def has(self, n):\n        return n < 3\n",
        )
}

pub fn listed(project: &Project, flags: &[&str], field: &str) -> Vec<String> {
    project.mutate(&[&["--list"], flags].concat()).exits(0).each(field)
}

pub fn git(project: &Project, words: &str) {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(words.split(' '));
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_SYSTEM", "/dev/null")]);
    assert!(command.current_dir(project.path("")).output().unwrap().status.success());
}

#[test]
fn a_listing_shows_diffs_and_runs_nothing() {
    let project = python("raise SystemExit\ndef f(n):\n    return n + 1", "same = 'f(n) == n'");
    let run = project.mutate(&["--list"]).exits(0).says("f.py:3  AOR in f");
    assert_eq!(run.says("- return n + 1\n          + return n - 1").each("status"), ["null"]);
}

#[test]
fn by_operator_file_and_function() {
    let project = two_files();
    assert_eq!(listed(&project, &[], "function"), ["Box.has", "double", "f"]);
    assert_eq!(listed(&project, &["--operator", "ror,CRP"], "operator"), ["CRP", "ROR"]);
    assert_eq!(listed(&project, &["--file", "f.py"], "file"), ["f.py"]);
    assert_eq!(listed(&project, &["--file", "lib"], "file"), ["lib/parts.py"]);
    assert_eq!(listed(&project, &["--function", "Box,f"], "function"), ["Box.has", "f"]);
    assert_eq!(listed(&project, &["--file", "parts.py", "--operator", "AOR"], "function"), ["double"]);
}

#[test]
fn a_name_that_matches_nothing_is_refused() {
    let project = two_files();
    project.mutate(&["--operator", "XYZ"]).refuses(&["AOR", "an arithmetic operator replaced"]);
    project.mutate(&["--file", "lib/part.py"]).refuses(&["lib/part.py", "lib/parts.py"]);
    project.mutate(&["--function", "doubel"]).refuses(&["doubel", "double"]);
}

#[test]
fn among_several_suites_one_with_the_name_is_enough() {
    let other = "subject.f = 'g.py:g'\ninputs.n = { int = [0, 9] }\nrelations.same = 'f(n) == n'";
    let project = two_files().file("g.morph.toml", other).file("g.py", "def g(n):\n    return n * 1\n");
    project.mutate(&["--function", "g", "--no-triage"]).exits(0).says("nothing to mutate").says("score");
    project.mutate(&["--function", "g,doubel", "--fail-under", "1"]).refuses(&["doubel"]);
    project.mutate(&["--file", "h.py", "--fail-under", "1"]).refuses(&["h.py"]);
}

#[test]
fn by_the_lines_that_git_says_have_changed() {
    let project = two_files();
    project.mutate(&["--diff", "HEAD"]).refuses(&["cannot compare", "not a git repository"]);
    ["init", "add .", "commit -m first"].iter().for_each(|words| git(&project, words));
    project.mutate(&["--diff", "HEAD", "--fail-under", "100"]).exits(0).says("nothing to mutate");
    project.edit("lib/parts.py", "n < 3", "n < 4");
    assert_eq!(listed(&project, &["--diff", "HEAD"], "line"), ["5"]);
    project.write("lib/new.py", "def new(n):\n    return -n\n");
    assert_eq!(listed(&project, &["--diff", "HEAD"], "function"), ["Box.has", "new"]);
    project.mutate(&["--diff", "nowhere"]).refuses(&["cannot compare", "nowhere"]);
    project.mutate(&["--diff=--output=stray"]).refuses(&["cannot compare"]);
    assert!(!project.path("lib/stray").exists() && !project.path("stray").exists());
}

#[test]
fn a_comment_opts_its_line_out() {
    let source = "
        def f(n):
            n = n + 1  # morphcheck: skip
            n = n + 2  # pragma: no mutate
            return n + len('morphcheck: skip')
    ";
    assert_eq!(listed(&python(source, "more = 'f(n) > n'"), &[], "line"), ["4"]);
}

#[test]
fn a_helper_in_the_subjects_file_is_left_alone() {
    let project = on_digits("subject.f = 'f.py:f'\nhelpers.g = 'f.py:g'", "same = 'f(n) == g(n)'");
    let project = project.file("f.py", "def f(n):\n    return n + n\ndef g(n):\n    return 2 * n\n");
    assert_eq!(listed(&project, &[], "function"), ["f"]);
}

#[test]
fn a_subject_with_no_source_is_refused() {
    on_digits("subject.f = { command = ['cat'] }", "same = 'f(n) == n'").mutate(&[]).refuses(&["sources"]);
    let wide: Vec<_> = "def f(n): return n + 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    python("", "more = 'f(n) > n'").file("f.py", wide).mutate(&[]).refuses(&["f.py", "UTF-16"]);
}

#[test]
fn among_several_suites_those_that_cannot_be_mutated_are_passed_over_and_namesakes_go_by_their_paths() {
    let inputs = "inputs.n.int = [0, 9]\nrelations.twice = 'f(n) == 2 * n'\n";
    let project = Project::new()
        .file("f.py", "def f(n): return 2 * n")
        .file("a/test.morph.toml", format!("subject.f = '../f.py:f'\n{inputs}"))
        .file("b/test.morph.toml", format!("expect = 'fail'\nsubject.f = 'math:factorial'\n{inputs}"))
        .file("c.morph.toml", "subject.f = 'math:fabs'\ninputs.n.int = [0, 9]\nrelations.even = 'f(n) == f(-n)'");
    let run = project.mutate(&["--no-triage", "--fail-under", "90"]).exits(0);
    run.says("a/test  ").says("b/test  ").says("expected to fail").says("nothing to mutate");
}
