//! `cmake = "TARGET"` under `check`, `mutate` and `compare`.

use crate::compare_revisions::committed;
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
    let run = project.run(&["mutate", "--no-triage", "--function", "total", "--full"]).exits(0);
    run.says("src/total.cpp: statements 100.0 %").says("score 100.0 %");
}

fn small(lists: &str) -> Option<Project> {
    cmake()?;
    let project = Project::new()
        .file("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.19)\nproject(p C CXX)\n{lists}"));
    Some(project.suite(
        "subject.f = { c = 'f.c:f', cmake = 'lib' }\ninputs.k = { int = [0, 9] }\nrelations.r = 'f(k) == 3 * k'",
    ))
}

#[test]
fn a_target_may_have_listed_objects_a_unity_build_and_c_files_that_are_cpp() {
    let lists = "
        add_library(part OBJECT part.c)
        add_library(lib STATIC f.c other.c $<TARGET_OBJECTS:part>)
        set_target_properties(lib PROPERTIES UNITY_BUILD ON)
        set_source_files_properties(f.c other.c part.c PROPERTIES LANGUAGE CXX)
        target_compile_options(lib PRIVATE --coverage)
    ";
    let Some(project) = small(lists) else { return };
    let project = project
        .file("f.c", "int other(int);\nint f(int k) { return other(k) * sizeof 'a'; }\n")
        .file("other.c", "int part(int);\nint other(int k) { return part(k); }\n")
        .file("part.c", "int part(int k) { return 3 * k; }\n");
    project.run(&["mutate", "--no-triage", "--function", "part"]).exits(0).says("score   100.0 %");
}

#[test]
fn code_that_is_generated_among_the_sources_is_never_taken_stale() {
    let Some(project) = small("configure_file(v.h.in ${CMAKE_SOURCE_DIR}/v.h)\nadd_library(lib f.c)") else { return };
    let project = project.file("f.c", "#include \"v.h\"\nint f(int k) { return V * k; }\n");
    let project = project.file("v.h.in", "// ${CMAKE_BINARY_DIR}\n#define V 3\n");
    let project = committed(project);
    assert!(shell(&project, "cmake -B build"));
    project.check(&[]).holds(10);
    project.edit("v.h.in", "V 3", "V 4");
    // Without overlays, configuring writes the header itself.
    let run = project.check(&[]);
    if project.read("v.h").contains("V 3") {
        run.refuses(&["v.h", "out of date"])
    } else {
        run.exits(1)
    };
    assert!(shell(&project, "cmake -B build"));
    project.run(&["compare", "test.morph.toml", "--against", "HEAD", "--cases", "100"]).exits(1);
}

#[test]
fn a_change_to_a_library_that_the_target_uses_or_to_its_flags_is_compared() {
    let Some(project) = project().map(committed) else { return };
    project.edit("add.c", "a + b", "a + (b < 9 ? b : 8)");
    project.run(&["compare", "--against", "HEAD", "--cases", "100"]).exits(1).says("values = [9]");
    assert!(shell(&project, "git checkout -q add.c"));
    project.edit("CMakeLists.txt", "a b", "a bc");
    project.run(&["compare", "--against", "HEAD", "--cases", "100"]).exits(1);
}
