//! `mutate --diff` chooses the lines that are new, wherever the file now is.

use crate::mutate_choice::{git, listed};
use crate::mutate_harness::on_digits;
use crate::project::Project;

const SOURCE: &str = "def f(n):\n    a = n + 1\n    b = a * 2\n    c = b - 3\n    return c\n";

fn all(project: &Project, commands: &[&str]) {
    commands.iter().for_each(|words| git(project, words));
}

fn project(target: &str, file: &str) -> Project {
    on_digits(&format!("subject.f = '{target}:f'"), "grows = 'f(n + 1) > f(n)'").file(file, SOURCE)
}

fn branch(project: &Project) {
    all(project, &["init -b main", "add .", "commit -m first", "checkout -b change"]);
}

fn lines(project: &Project) -> Vec<String> {
    listed(project, &["--diff", "main..."], "line")
}

#[test]
fn uncommitted_edits_count_and_the_other_branchs_do_not() {
    let project = project("m.py", "m.py");
    branch(&project);
    project.edit("m.py", "b - 3", "b - 4");
    all(&project, &["commit -am second", "checkout main"]);
    project.edit("m.py", "n + 1", "n + 5");
    all(&project, &["commit -am theirs", "checkout change"]);
    assert_eq!(lines(&project), ["4"]);
    project.edit("m.py", "def f", "K = 7\n# remark\ndef f");
    assert_eq!(lines(&project), ["1", "6"]);
}

#[test]
fn a_rename_is_no_change() {
    let project = project("m.py", "m.py");
    branch(&project);
    std::fs::rename(project.path("m.py"), project.path("n.py")).unwrap();
    project.edit("test.morph.toml", "m.py", "n.py");
    project.mutate(&["--diff", "main..."]).exits(0).says("nothing to mutate");
    all(&project, &["add .", "commit -m second"]);
    project.edit("n.py", "a * 2", "a * 3");
    assert_eq!(lines(&project), ["3"]);
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_revision_has() {
    let project = project("lib/m.py", "lib/m.py");
    all(&project, &["-C lib init -b trunk", "-C lib add .", "-C lib commit -m first"]);
    branch(&project);
    project.mutate(&["--diff", "main..."]).exits(0).says("nothing to mutate");
    project.edit("lib/m.py", "b - 3", "b - 4");
    all(&project, &["-C lib commit -am second", "commit -am bump"]);
    assert_eq!(lines(&project), ["4"]);
}

#[test]
fn an_installed_copy_has_the_changes_of_its_original() {
    let installed = "env/site-packages/pkg/m.py";
    let project = project(installed, installed).file("src/pkg/m.py", SOURCE).file(".gitignore", "env");
    branch(&project);
    project.mutate(&["--diff", "main..."]).exits(0).says("nothing to mutate");
    project.edit("src/pkg/m.py", "a * 2", "a * 3");
    project.mutate(&["--diff", "main..."]).refuses(&["lacks the changes to src/pkg/m.py"]);
    project.edit(installed, "a * 2", "a * 3");
    assert_eq!(lines(&project), ["3"]);
}
