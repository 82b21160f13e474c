//! `cmake = "TARGET"` under `check`, `mutate` and `compare`.

use crate::environment::cmake;
use crate::mutate_builds::shell;
use crate::project::Project;

const LISTS: &str = r#"
    cmake_minimum_required(VERSION 3.16)
    project(stats C CXX)
    option(BIASED "" OFF)
    configure_file(config.h.in config.h)
    add_library(parts SHARED add.c)
    target_compile_definitions(parts PRIVATE "NAME=\"a b\"")
    add_library(stats STATIC src/total.cpp src/unused.cpp)
    target_include_directories(stats PUBLIC include PRIVATE ${CMAKE_BINARY_DIR})
    target_compile_options(stats PRIVATE -Wall -Werror -fdiagnostics-color=always)
    target_link_libraries(stats PRIVATE parts)
"#;

const TOTAL: &str = r#"
    #include "config.h"
    #include "stats.hpp"
    extern "C" int add(int, int);
    int stats::total(const std::vector<int> &values) {
        int sum = BIASED;
        for (int value : values) sum = add(sum, value);
        return sum;
    }
"#;

fn project() -> Option<Project> {
    cmake()?;
    let project = Project::new().source("CMakeLists.txt", LISTS).source("src/total.cpp", TOTAL);
    let project = project
        .file("config.h.in", "#cmakedefine01 BIASED\n")
        .file("add.c", "int add(int a, int b) { return a + b + sizeof NAME - 4; }\n")
        .file("src/unused.cpp", "int undefined();\nvoid unused() { undefined(); }\n")
        .file(
            "include/stats.hpp",
            "#include <vector>\nnamespace stats { int total(const std::vector<int> &values); }\n",
        );
    Some(project.suite(
        r#"
        cases = 30
        subject.f = { cpp = "include/stats.hpp:stats::total", cmake = "stats" }
        inputs.v = { list = { of = { int = [-9, 9] }, max-length = 5 } }
        relations.sums = "f(v) == sum(v)"
        "#,
    ))
}

#[test]
fn a_target_is_checked_with_the_options_of_the_build_folder() {
    let Some(project) = project() else { return };
    project.check(&[]).holds(30);
    assert!(shell(&project, "cmake -B build -DBIASED=ON"));
    let before = project.list("build");
    project.check(&[]).exits(1).failure("violation");
    assert_eq!(project.list("build"), before);
    project.edit("test.morph.toml", "\"stats\"", "\"stast\"");
    project.check(&[]).refuses(&["unknown CMake target", "did you mean `stats`"]);
}

#[test]
fn the_sources_of_a_target_are_mutated() {
    let Some(project) = project() else { return };
    let run = project.run(&["mutate", "--no-triage", "--function", "total"]).exits(0);
    run.says("src/total.cpp: statements 100.0 %").says("score   100.0 %");
}

#[test]
fn a_change_to_a_library_that_the_target_uses_or_to_its_flags_is_compared() {
    let Some(project) = project() else { return };
    assert!(shell(
        &project,
        "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm first"
    ));
    project.edit("add.c", "a + b", "a + (b < 9 ? b : 8)");
    project.run(&["compare", "--against", "HEAD", "--cases", "100"]).exits(1).says("values = [9]");
    assert!(shell(&project, "git checkout -q add.c"));
    project.edit("CMakeLists.txt", "a b", "a bc");
    project.run(&["compare", "--against", "HEAD", "--cases", "100"]).exits(1);
}
