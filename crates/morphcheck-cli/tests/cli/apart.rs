//! Python subjects from different folders or interpreters share no module.

use std::process::Command;

use crate::environment;
use crate::mutate_harness::on_digits;
use crate::project::Project;

/// Two copies of some files, in which FACTOR differs.
fn copies(entry: &str, files: &[(&str, &str)]) -> Project {
    let subjects = format!("subject.new = 'new/{entry}:f'\nhelpers.old = 'old/{entry}:f'");
    let project = on_digits(&subjects, "same = 'new(n) == old(n)'");
    for (name, text) in files {
        project.write(&format!("old/{name}"), text.replace("FACTOR", "2"));
        project.write(&format!("new/{name}"), text.replace("FACTOR", "3"));
    }
    project
}

#[track_caller]
fn are_told_apart(entry: &str, scale: &str, others: &[(&str, &str)]) -> Project {
    let project = copies(entry, &[others, &[(scale, "def g(n):\n    return FACTOR * n\n")]].concat());
    project.check(&[]).exits(1).failure("violation");
    project.edit(&format!("new/{scale}"), "3", "2");
    project.check(&[]).holds(10);
    project
}

#[test]
fn neighbours_of_one_name_are_apart_even_when_imported_late() {
    are_told_apart("core.py", "scale.py", &[("core.py", "def f(n):\n    import scale\n    return scale.g(n)\n")]);
}

#[test]
fn two_copies_of_a_package_are_apart() {
    let core = "from pkg.scale import g\ndef f(n):\n    return g(n)\n";
    are_told_apart("pkg/core.py", "pkg/scale.py", &[("pkg/__init__.py", ""), ("pkg/core.py", core)]);
}

#[test]
fn imports_work_in_namespace_packages() {
    let late = "def f(n):\n    from . import middle\n    return middle.g(n)\n";
    let files = [("ns/a/core.py", late), ("ns/a/middle.py", "from ..b.scale import g\n")];
    are_told_apart("ns/a/core.py", "ns/b/scale.py", &files);
    are_told_apart("ns/core.py", "ns/scale.py", &[("ns/core.py", "from ns.scale import g as f\n")]);
    are_told_apart("v1.2/core.py", "v1.2/scale.py", &[("v1.2/core.py", "from .scale import g as f\n")]);
}

#[test]
fn functions_from_one_folder_share_their_modules() {
    let project = on_digits("subject.f = 'a.py:f'\nhelpers.g = 'b.py:f'", "same = 'f(n) == g(n)'");
    let source = "import os\ndef f(n):\n    return os.getppid()\n";
    project.file("a.py", source).file("b.py", source).check(&["-j1"]).holds(10);
}

#[test]
fn a_mutant_reaches_only_its_own_copy() {
    let project =
        copies("pkg/core.py", &[("pkg/__init__.py", ""), ("pkg/core.py", "K = 2\ndef f(n):\n    return K * n\n")]);
    assert_eq!(project.mutate(&["--operator", "AOR,CRP"]).succeeds().each("status"), ["killed"]);
}

#[test]
fn a_subject_may_have_its_own_interpreter() {
    let subjects = "subject.new = 'pkg:f'\nhelpers.old = { python = 'pkg:f', interpreter = 'old/bin/python' }";
    let project = on_digits(subjects, "same = 'new(n) == old(n)'").file("pkg.py", "def f(n):\n    return 3 * n\n");
    project.check(&[]).refuses(&["there is no file old/bin/python"]);
    let mut venv = Command::new(environment::plain_python());
    assert!(venv.args(["-m", "venv", "--without-pip"]).arg(project.path("old")).status().unwrap().success());
    let installed = format!("old/lib/{}/site-packages/pkg.py", project.list("old/lib")[0]);
    project.write(&installed, "def f(n):\n    return 2 * n\n");
    let mut command = project.reporting(&["check"]);
    project.finish(command.env("PYTHONPATH", project.path("")).spawn().unwrap()).exits(1).failure("violation");
    project.edit(&installed, "2", "3");
    project.check(&[]).holds(10);
}

#[test]
fn a_copy_that_imports_by_the_originals_name_gets_its_own_parts() {
    for (folder, subject) in [("pkg_old", "pkg_old/core.py:f"), ("old/pkg", "old.pkg.core:f")] {
        let project =
            on_digits(&format!("subject = {{ new = 'pkg.core:f', old = '{subject}' }}"), "same = 'new(n) == old(n)'");
        for (folder, factor) in [(folder, 2), ("pkg", 3)] {
            project.write(&format!("{folder}/__init__.py"), "");
            project.write(&format!("{folder}/core.py"), "def f(n):\n    from pkg.scale import g\n    return g(n)\n");
            project.write(&format!("{folder}/scale.py"), format!("def g(n):\n    return {factor} * n\n"));
        }
        project.check(&[]).exits(1).failure("violation");
        project.edit("pkg/scale.py", "3", "2");
        project.check(&[]).holds(10);
    }
}

#[test]
fn a_relation_in_python_holds_no_object_of_a_class_that_has_two_copies() {
    let project = on_digits("subject = { old = 'old/s.py:f', new = 'new/s.py:f' }", "same = { python = 'r.py:same' }");
    for (folder, factor) in [("old", 2), ("new", 3)] {
        let class = format!("class Box:\n    def size(self):\n        return {factor}\n");
        project.write(&format!("{folder}/s.py"), class + "def f(n):\n    return Box() if n else [n]\n");
    }
    project.write("r.py", "def same(old, new, n):\n    assert n == 0 or old(n).size() == new(n).size()\n");
    project.check(&[]).refuses(&["several copies"]);
    project.write("r.py", "def same(old, new, n):\n    assert old(0) == new(0)\n");
    project.check(&[]).holds(10);
}
