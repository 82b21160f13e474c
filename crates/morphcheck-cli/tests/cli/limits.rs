//! Past each row of `docs/limits.md` comes a refusal, within a cap on memory and on processor time.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::environment::plain_python;
use crate::project::{Project, Run};

fn capped(project: &Project, args: &[&str]) -> Run {
    let mut command = Command::new("bash");
    command
        .args(["-c", r#"ulimit -S -d 3000000 -t 20 && exec "$@""#, "bash", env!("CARGO_BIN_EXE_morphcheck")])
        .args(args);
    let command = command.current_dir(project.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
    project.finish(command.spawn().unwrap())
}

fn check(project: &Project) -> Run {
    capped(project, &["check", "--jobs", "1", "--python", plain_python().to_str().unwrap()])
}

fn suite(subject: &str, input: &str, relation: &str) -> Project {
    Project::new()
        .file("test.morph.toml", format!("subject.f = {subject}\ninputs.x = {input}\nrelations.r = '{relation}'"))
}

const CAT: &str = "{ command = ['cat'] }";
const ONE: &str = "{ values = [1] }";

/// It takes no space on the disk.
fn grow(project: &Project, name: &str, mib: u64) {
    File::options().append(true).create(true).open(project.path(name)).unwrap().set_len((mib << 20) + 1).unwrap();
}

fn nest(depth: usize) -> String {
    format!("{}1{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn a_file_that_is_too_large_is_not_read() {
    let project = suite(CAT, "{ files = 'a.*' }", "f(1) == 1 and same(x, x)");
    grow(&project, "a.txt", 256);
    check(&project).refuses(&["a.txt", "limit of 256 MiB"]);
    grow(&project, "big.json", 4096);
    for command in ["merge", "replay"] {
        capped(&project, &[command, "big.json"]).refuses(&["big.json", "limit of 4,096 MiB"]);
    }
    grow(&project, "test.morph.toml", 64);
    check(&project).refuses(&["test.morph.toml", "limit of 64 MiB"]);
}

#[test]
fn too_many_pixels_are_never_allocated() {
    let project = suite(CAT, "{ files = 'a.pgm' }", "f(sum(x)) >= 0").file("a.pgm", "P5 30000 30000 255\n");
    check(&project).refuses(&["a.pgm", "limit of 2^29"]);
    project.write("a.pgm", "P5 1 1 255\n0");
    grow(&project, "a.pgm", 8192);
    check(&project).refuses(&["a.pgm", "limit of 8,192 MiB"]);
    check(&suite(CAT, "{ image = { width = 10000, height = 10000 } }", "f(x) == x")).refuses(&["2^26"]);
    check(&suite(CAT, ONE, "f(x) == sum(zeros([40000, 40000]))")).refuses(&["2^30"]);
}

#[test]
fn running_out_of_memory_within_the_limits_is_said_in_words() {
    check(&suite(CAT, ONE, "f(x) == sum(zeros([30000, 30000]))")).refuses(&["ran out of memory", "6867 MiB"]);
}

#[test]
fn a_formula_has_a_length_a_depth_and_a_number_of_turns() {
    check(&suite(CAT, ONE, &format!("f(x) == x {}", " ".repeat(10_000)))).refuses(&["10,000 bytes"]);
    check(&suite(CAT, ONE, &format!("f(x) == {}", nest(101)))).refuses(&["100"]);
    check(&suite(CAT, ONE, &format!("f(x) == {}", nest(90)))).exits(0);
    check(&suite(CAT, ONE, "f(x) == len(range(10 ** 12))")).refuses(&["range"]);
}

#[test]
fn a_suite_that_nests_without_end_is_refused() {
    check(&suite(CAT, &format!("{{ values = {} }}", nest(100_000)), "f(x) == x")).refuses(&["test.morph.toml:2"]);
}

/// A worker whose reply has this Python expression for the text of its result.
fn worker(result: &str) -> Project {
    let source = format!(
        "input(); print('{{\"morphcheck\": 1}}', flush=True)\ninput(); print('{{\"id\": 1, \"result\": ' + {result} + '}}', flush=True); input()"
    );
    suite(&format!("{{ worker = [{:?}, 'w.py'] }}", plain_python()), ONE, "f(x) == x").file("w.py", source)
}

#[test]
fn values_nest_to_the_same_depth_wherever_they_come_from() {
    for depth in [40, 41, 100_000] {
        let source = format!("def f(x):\n    for _ in range({depth}): x = [x]\n    return x");
        let projects = [
            suite(CAT, "{ files = 'a.json' }", "f(1) == x").file("a.json", nest(depth)),
            suite("{ command = ['cat', 'a.json'] }", ONE, "f(x) == x").file("a.json", nest(depth)),
            suite("'s.py:f'", ONE, "f(x) == x").file("s.py", source),
            worker(&format!("'[' * {depth} + '1' + ']' * {depth}")),
        ];
        for project in projects {
            _ = if depth == 40 { check(&project).exits(0) } else { check(&project).refuses(&["nests", "40"]) };
        }
    }
}

#[test]
fn a_reply_that_is_not_json_is_no_timeout() {
    check(&worker("'[1, 2,]'")).refuses(&["sent a reply that can't be read", "trailing comma"]);
}

#[test]
fn endless_output_is_cut_off() {
    check(&worker("' ' * (257 << 20) + '1' + ' ' * (2 << 20)")).refuses(&["limit of 256 MiB"]);
    check(&suite("{ command = ['yes'] }", ONE, "f(x) == x")).refuses(&["limit of 256 MiB"]);
    let sparse = "{ command = ['truncate', '--size=1G', '{output}'] }";
    check(&suite(sparse, ONE, "f(x) == x")).refuses(&["limit of 256 MiB"]);
    let loud = suite("'s.py:f'", ONE, "f(x) == x").file("s.py", "def f(x):\n    print('a' * 10 ** 8)\n    return 0");
    assert!(check(&loud).says("bytes left out").exits(1).stdout.len() < 20_000);
}
