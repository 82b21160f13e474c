//! Whether mutants get into the program: through CMake's build folders, and where they can't.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::environment::or_skip;
use crate::mutate_harness::on_digits;
use crate::project::{Project, Run};

const NONE_REACHES: &str = "no mutant reaches the program";
const LINE: &str = "line = 'f(n) == 2 * n'";

fn library(file: &str, build: &str, sources: &str) -> String {
    let signature = "args = ['int'], returns = 'int'";
    format!("subject.f = {{ library = '{file}:f', {signature}, build = '{build}', sources = [{sources}] }}")
}

pub fn shell(project: &Project, line: &str) -> bool {
    Command::new("sh").args(["-c", line]).current_dir(project.path("")).output().unwrap().status.success()
}

fn times(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let paths = folder.read_dir().into_iter().flatten().map(|it| it.unwrap().path());
    let all = paths.filter(|it| !it.ends_with("report.json") && !it.ends_with(".morphcheck"));
    all.flat_map(|it| times(&it).into_iter().chain([(it.clone(), it.metadata().unwrap().modified().unwrap())]))
        .collect()
}

/// A project that is right only with an option from the cache. `configure` has been run in it.
fn cmake(configure: &str, file: &str, build: &str) -> Option<Project> {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(f C)\nadd_library(f SHARED f.c)\n\
                 target_compile_definitions(f PRIVATE FACTOR=${FACTOR})\n";
    let project = on_digits(&library(file, build, "'f.c'"), LINE)
        .file("CMakeLists.txt", lists)
        .file("f.c", "int f(int n) { return n * FACTOR + 0; }\n");
    or_skip(shell(&project, "cmake --version && ninja --version").then_some(()), "CMake and Ninja")?;
    assert!(shell(&project, &format!("{configure} -DFACTOR=2 -DCMAKE_BUILD_TYPE=Release && {build}")));
    Some(project)
}

#[test]
fn a_cmake_build_folder_is_used_with_its_options_and_left_alone() {
    for (configure, file, build) in [
        ("cmake -B build -G 'Unix Makefiles'", "build/libf.so", "cmake -S . -B build && cmake --build build"),
        ("cmake -B build -G Ninja", "build/libf.so", "cmake --build build"),
        ("cmake . -G 'Unix Makefiles'", "libf.so", "make"),
    ] {
        let Some(project) = cmake(configure, file, build) else { return };
        let before = times(&project.path(""));
        let run = project.mutate(&["-j1", "--operator", "AOR"]).succeeds();
        run.finds("killed", &["n + FACTOR", "n / FACTOR", "* 0"]).finds("equivalent", &["- 0"]);
        assert_eq!(times(&project.path("")), before);
    }
}

#[test]
fn a_link_to_a_cmake_build_folder_is_not_built_through() {
    let outside = tempfile::tempdir().unwrap();
    let configure = format!("ln -s {:?} build && cmake -B build -G Ninja", outside.path());
    let Some(project) = cmake(&configure, "build/libf.so", "cmake --build build") else { return };
    let before = times(outside.path());
    project.mutate(&["--no-triage", "--operator", "CRP"]).succeeds().finds("killed", &["+ 1"]);
    assert_eq!(times(outside.path()), before);
}

#[test]
fn a_message_that_sets_the_copy_against_the_original_keeps_both_paths() {
    let project =
        on_digits(&library("libf.so", "sh build.sh", "'f.c'"), LINE).file("f.c", "int f(int n) { return n + n; }");
    project.write("build.sh", "echo \"cannot build in $PWD/sub\"; false");
    project.mutate(&[]).refuses(&["cannot build in [project]/sub"]);
    project.write(
        "build.sh",
        format!("echo \"$PWD is not {}\"; false", project.path("").canonicalize().unwrap().display()),
    );
    project.mutate(&[]).refuses(&["[project] is not [project]", "/morphcheck-"]);
}

fn mutate(project: &Project, file: &str) -> Run {
    project.mutate(&["--no-triage", "--operator", "AOR", "--file", file])
}

#[test]
fn c_that_is_linked_but_never_called_is_scored_and_c_that_is_not_is_refused() {
    let project = on_digits(&library("libf.so", "sh build.sh", "'*.c'"), LINE)
        .file("f.c", "int f(int n) { return n + n; }")
        .file("rare.c", "int rare(int n) { return n + 1; }")
        .file("build.sh", "cc -shared -fPIC -o libf.so f.c rare.c");
    assert_eq!(mutate(&project, "rare.c").exits(0).each("reached"), ["false"]);
    project.write("build.sh", "cc -shared -fPIC -o libf.so f.c && cc -c rare.c");
    mutate(&project, "rare.c").refuses(&[NONE_REACHES, "does not compile the copy of rare.c into the subject"]);
    project.write("build.sh", format!("cc -shared -fPIC -o libf.so {}", project.path("f.c").display()));
    mutate(&project, "f.c").refuses(&[NONE_REACHES, "copy of f.c", "paths must be relative"]);
}

#[test]
fn rust_that_is_linked_but_never_called_is_scored_and_rust_that_is_not_is_refused() {
    let main = r#"fn main() { println!("{}", 2 * std::env::args().last().unwrap().parse::<i64>().unwrap()); }"#;
    let build = "rustc --crate-type rlib rare.rs && rustc -L . f.rs";
    let subject = format!("subject.f = {{ command = ['./f', '{{0}}'], build = '{build}', sources = ['rare.rs'] }}");
    let project = on_digits(&subject, LINE)
        .file("rare.rs", "#![forbid(unsafe_code)]\npub fn rare(n: i64) -> i64 { n + 1 }")
        .file("f.rs", format!("extern crate rare;\n{main}"));
    assert_eq!(mutate(&project, "rare.rs").exits(0).each("reached"), ["false"]);
    project.write("f.rs", main);
    mutate(&project, "rare.rs").refuses(&[NONE_REACHES, "copy of rare.rs"]);
}

#[test]
fn a_program_that_loses_its_environment_is_built_for_each_mutant() {
    let c =
        "#include <stdio.h>\nint main(int count, char **words) { int n = (*words[1] - 48) << 1; printf(\"%d\", n); }";
    let rust =
        "fn main() { let n = std::env::args().last().unwrap().parse::<i64>().unwrap() << 1; println!(\"{n}\"); }";
    for (file, source, build) in [("f.c", c, "cc -o f f.c"), ("f.rs", rust, "rustc f.rs")] {
        let subject = format!("command = ['env', '-i', './f', '{{0}}'], build = '{build}', sources = ['{file}']");
        let project = on_digits(&format!("subject.f = {{ {subject} }}"), LINE).file(file, source);
        project.mutate(&["--operator", "LOR"]).exits(0).says("there is no coverage").finds("killed", &[">> 1"]);
    }
}

const LAZY: &str = "
    def f(n):
        if n > 50:
            import rare
            return rare.g(n)
        return n + n

    if __name__ == '__main__':
        import sys
        print(f(int(sys.argv[1])))
";

fn python(subject: &str) -> Project {
    let other = "def g(n):\n    return n + 1\n";
    on_digits(subject, LINE).source("f.py", LAZY).file("rare.py", other).file("stray.py", other)
}

#[test]
fn a_module_that_is_imported_on_demand_is_scored_and_one_that_never_is_is_refused() {
    let project = python("subject.f = { python = 'f.py:f', sources = ['*.py', 'src/f.py'] }").source("src/f.py", LAZY);
    assert_eq!(mutate(&project, "rare.py").exits(0).each("reached"), ["false"]);
    mutate(&project, "stray.py").refuses(&[NONE_REACHES, "never imports stray.py"]);
    mutate(&project, "src/f.py").refuses(&[NONE_REACHES, "imports [project]/f.py, and not src/f.py"]);
}

#[test]
fn a_script_must_be_run_from_the_copy() {
    let interpreter = crate::environment::plain_python();
    let project =
        python(&format!("subject.f = {{ command = [{interpreter:?}, '-S', 'f.py', '{{0}}'], sources = ['*.py'] }}"));
    assert_eq!(mutate(&project, "rare.py").exits(0).each("status"), ["untriaged"]);
    mutate(&project, "stray.py").refuses(&[NONE_REACHES, "does not read the copy of stray.py"]);
    project.edit("test.morph.toml", "'f.py'", &format!("{:?}", project.path("f.py")));
    for file in ["f.py", "rare.py"] {
        project.mutate(&["--file", &project.path(file).to_string_lossy()]).refuses(&[NONE_REACHES, file]);
    }
}
