//! Shards and `--resume` give the report of one unbroken run.

use std::process::Child;
use std::time::Duration;

use serde_json::Value;

use crate::project::{Project, Run, signal, wait_until};

const SUBJECT: &str = "
import os, time
def f(n):
    with open('calls', 'a') as calls:
        print(n, file=calls)
    while n == 300 and os.path.exists('hold'):
        time.sleep(0.01)
    time.sleep(float(os.environ.get('PAUSE', 0)))
    if n % 97 == 96:
        raise ValueError('odd')
    return n + (n % 41 == 40)
def g(shape, size, mode):
    return (shape == 'b' and mode == 'y') or (size == 3 and mode == 'z')
def norm(x, y):
    if x > 900:
        return 0.0
    return abs(x) + abs(y)
";

/// It has violations in two relations, an exception, bugs that need options, and a relation with a single case.
pub const CHECKED: &str = "
    subject = { f = 's.py:f', g = 's.py:g' }
    [inputs]
    n.int = [0, 399]
    shape.values = ['a', 'b', 'c']
    size.values = [1, 2, 3]
    mode.values = ['x', 'y', 'z']
    [relations]
    same = 'f(n) == n'
    bounded = { holds = 'f(n) <= n', when = 'n > 100' }
    growing = 'f(n) >= n'
    sound = 'not g(shape, size, mode)'
    zero = 'f(0) == 0'";

pub const MUTATED: &str = "
    subject.norm = 's.py:norm'
    cases = 30
    inputs = { x.int = [-9, 9], y.int = [-9, 9] }
    relations = { swap = 'norm(x, y) == norm(y, x)', even = 'norm(x, y) == norm(-x, y)' }";

pub fn project(suite: &str) -> Project {
    Project::new().file("s.py", SUBJECT).suite(suite)
}

pub fn run(project: &Project, args: &[&str]) -> Run {
    project.finish(project.reporting(args).spawn().unwrap())
}

pub fn shards(project: &Project, args: &[&str], count: usize) -> Vec<String> {
    let shard = |number: usize| {
        let (name, part) = (format!("{number}.json"), format!("{number}/{count}"));
        let ran = run(project, &[args, &["--shard", &part]].concat());
        assert!(matches!(ran.code, Some(0 | 1)), "{ran}");
        project.write(&name, ran.report.to_string());
        name
    };
    (1..=count).map(shard).collect()
}

pub fn merge(project: &Project, files: &[String]) -> Run {
    project.run(&[vec!["merge", "--json", "report.json"], files.iter().map(String::as_str).collect()].concat())
}

#[track_caller]
pub fn assert_same(one: &Run, other: &Run) {
    let text = |run: &Run| serde_json::to_string_pretty(&run.steady_report()).unwrap();
    let (first, second) = (text(one), text(other));
    let parting = first.lines().zip(second.lines()).enumerate().find(|(_, (a, b))| a != b);
    assert!(first == second && one.code == other.code, "they part at {parting:?}{one}{other}");
}

#[test]
fn shards_of_check_merge_to_the_single_run_with_no_subject_at_hand() {
    let single = project(CHECKED).check(&[]).exits(1);
    assert!(single.failures().len() >= 4, "{single}");
    for count in [2, 7] {
        let project = project(CHECKED);
        let files = shards(&project, &["check"], count);
        assert_eq!(project.list("test.failures"), [""; 0], "a later shard would run them");
        std::fs::remove_file(project.path("s.py")).unwrap();
        assert_same(&merge(&project, &files), &single);
        assert_eq!(project.list("test.failures").len(), single.failures().len());
    }
}

#[test]
fn shards_of_images_merge_to_the_single_run() {
    let (args, project) = (["check", "stride-fault.morph.toml", "--cases", "200"], || Project::new().example("sobel"));
    let sharded = project();
    assert_same(&merge(&sharded, &shards(&sharded, &args, 3)), &run(&project(), &args));
}

#[test]
fn shards_of_mutate_merge_to_the_single_run() {
    let args = ["mutate", "--function", "norm", "--fail-under", "99", "--per-input"];
    let project = project(MUTATED);
    assert_same(&merge(&project, &shards(&project, &args, 3)), &run(&project, &args));
}

#[test]
fn a_network_goes_to_the_first_shard() {
    let (args, project) = (["check", "late-grant.morph.toml"], || Project::new().example("lock-server"));
    let sharded = project();
    assert_same(&merge(&sharded, &shards(&sharded, &args, 2)), &run(&project(), &args));
}

#[test]
fn merge_names_a_shard_that_is_missing_repeated_or_foreign() {
    let project = project(CHECKED);
    let files = shards(&project, &["check", "--only", "zero"], 4);
    merge(&project, &files[..2]).says("shards 3-4 of 4 are missing").exits(3);
    merge(&project, &[&files[..], &files[1..2]].concat()).refuses(&["shard 2 of test is repeated"]);
    project.edit("s.py", "odd", "even");
    let foreign = run(&project, &["check", "--only", "zero", "--shard", "3/4"]);
    project.write("3.json", foreign.report.to_string());
    merge(&project, &files).refuses(&["shard 3 of test, in 3.json, is from another run", "the subject's sources"]);
    project.edit("1.json", "\"counts\"", "\"gone\"");
    merge(&project, &files[..2]).refuses(&["the shard in 1.json can't be read"]);
    project.check(&["--shard", "0/4"]).refuses(&["K from 1"]);
}

fn calls(project: &Project) -> Vec<u64> {
    std::fs::read_to_string(project.path("calls"))
        .unwrap_or_default()
        .lines()
        .filter_map(|it| it.parse().ok())
        .collect()
}

fn journals(project: &Project) -> Vec<String> {
    project.list(".morphcheck").into_iter().filter(|it| it.ends_with(".json")).collect()
}

/// It has written its journal, and stands at a call that waits for the file `hold` to go.
fn held_run(project: &Project) -> Child {
    project.write("hold", "");
    let child = project.reporting(&["check", "--jobs", "1"]).env("PAUSE", "0.005").spawn().unwrap();
    wait_until("the run is held", || calls(project).contains(&300) && !journals(project).is_empty());
    child
}

#[test]
fn a_resumed_run_repeats_little_and_ends_with_the_same_report() {
    let suite = format!("    timeout = '60s'{CHECKED}");
    let single = project(&suite).check(&[]);
    for name in ["KILL", "INT"] {
        let project = project(&suite);
        let child = held_run(&project);
        project.check(&["--resume"]).refuses(&["still going on"]);
        signal(child.id(), name);
        project.finish(child);
        ["hold", "calls"].iter().for_each(|file| std::fs::remove_file(project.path(file)).unwrap());
        assert_same(&project.check(&["--resume", "--jobs", "1"]), &single);
        let first = calls(&project).into_iter().find(|n| n % 97 != 96 && n % 41 != 40);
        assert!(first > Some(0), "it began again at {first:?}");
        assert_eq!(project.list("test.failures").len(), single.failures().len(), "no unshrunk failure is left");
        assert_same(&project.check(&["--resume"]), &single);
    }
}

#[test]
fn a_change_since_the_journal_is_named_and_never_mixed_in() {
    let suite = format!("    timeout = '60s'{CHECKED}\n    [inputs.t]\n    files = '*.txt'");
    let project = project(&suite).file("a.txt", "a").file("helper.py", "x = 1");
    let child = held_run(&project);
    signal(child.id(), "KILL");
    project.finish(child);
    std::fs::remove_file(project.path("hold")).unwrap();
    for (file, words) in
        [("test.morph.toml", "the suite"), ("helper.py", "the subject's sources"), ("a.txt", "the input files")]
    {
        let before = project.read(file);
        project.write(file, format!("{before}\n"));
        project.check(&["--resume"]).refuses(&[&format!("{words} changed since"), "leave out --resume"]);
        project.write(file, before);
    }
    assert!(project.check(&["--resume", "--seed", "5"]).stderr.contains("starts from the beginning"));
    for journal in journals(&project) {
        project.write(&format!(".morphcheck/{journal}"), "{\"format\": 1");
    }
    project.check(&["--resume"]).refuses(&["it is damaged"]);
}

#[test]
fn sources_that_only_the_flags_name_are_watched_too() {
    let suite = "subject.f = { c = 'f.c:f', args = ['int'], returns = 'int', flags = ['-I../include'] }\n\
                 inputs.n.int = [0, 9]\nrelations.r = 'f(n) >= n'";
    let project = Project::new().file("a/test.morph.toml", suite).file("include/deep/step.h", "#define STEP 1");
    project.write("a/f.c", "#include <deep/step.h>\nint f(int n) { return n + STEP; }");
    let files = shards(&project, &["check"], 2);
    merge(&project, &files).holds(10);
    project.edit("include/deep/step.h", "1", "2");
    project.write("2.json", project.check(&["--shard", "2/2"]).report.to_string());
    merge(&project, &files).refuses(&["from another run", "the subject's sources"]);
}

#[test]
fn a_worker_that_is_signalled_just_before_morphcheck_has_not_crashed() {
    let source = "import os, time\ndef f(n):\n    \
                  if n == 5: open('worker', 'w').write(str(os.getpid())); time.sleep(60)\n    return n";
    let suite = "timeout = '60s'\nsubject.f = 's.py:f'\ninputs.n.int = [0, 9]\nrelations.r = 'f(n) == n'";
    let project = Project::new().file("s.py", source).suite(suite);
    let child = project.start_check(&["--jobs", "1"]);
    wait_until("the call waits", || project.path("worker").metadata().is_ok_and(|it| it.len() > 0));
    let both = [project.read("worker"), child.id().to_string()];
    assert!(std::process::Command::new("kill").args(both).status().unwrap().success());
    assert_eq!(project.finish(child).exits(130).failures().len(), 0);
}

#[test]
fn a_finished_run_is_not_repeated_from_its_journal_once_a_new_failure_is_saved() {
    let suite =
        "cases = 20\nsubject.f = 's.py:f'\ninputs.n.int = [0, 299]\nrelations = { a = 'f(n) == n', b = 'f(n) < 0' }";
    let project = project(suite);
    let first = project.check(&["--resume"]).exits(1);
    assert!(project.check(&["--resume"]).stderr.is_empty());
    let path = crate::project::text(&first.failures()[0]["saved"]);
    let mut saved: Value = serde_json::from_str(&project.read(path)).unwrap();
    saved["inputs"]["n"] = 163.into();
    project.write("test.failures/other.json", saved.to_string());
    assert!(project.check(&["--resume"]).stderr.contains("the saved failures changed"));
}

#[test]
fn a_shard_that_could_not_begin_hides_no_failure_and_none_is_saved_yet() {
    let project = project(CHECKED);
    let files = shards(&project, &["check"], 2);
    project.run(&["check", "--shard", "2/2", "--python", "/bin/false", "--json", "2.json"]).exits(2);
    let merged = merge(&project, &files).says("shard 2 of 2 is missing").exits(2);
    assert!(!merged.failures().is_empty() && project.list("test.failures").is_empty(), "{merged}");
}

#[test]
fn a_run_goes_on_when_its_journal_cannot_be_written() {
    let single = project(CHECKED).check(&[]);
    let project = project(CHECKED).file(".morphcheck", "a file is in the way");
    let slow = project.finish(project.reporting(&["check", "--jobs", "1"]).env("PAUSE", "0.004").spawn().unwrap());
    assert!(slow.stderr.contains("progress can't be written"), "{slow}");
    assert_same(&slow, &single);
}

#[test]
fn two_runs_in_one_folder_both_end_well() {
    let project = project(CHECKED);
    let start = |name: &str| {
        project.command(&["check", "--only", "same", "--json", name]).env("PAUSE", "0.004").spawn().unwrap()
    };
    for (child, name) in [(start("a.json"), "a.json"), (start("b.json"), "b.json")] {
        project.finish(child).exits(1);
        let report: Value = serde_json::from_str(&project.read(name)).unwrap();
        assert_eq!(report["suites"][0]["relations"][0]["checked"], 400);
    }
}

fn processes_in(project: &Project) -> usize {
    let folder = project.path("").canonicalize().unwrap();
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    all.filter(|it| it.path().join("cwd").read_link().is_ok_and(|own| own == folder)).count()
}

/// Each run is killed again and again, at seeded moments, until it gets to its end.
fn kill_often(suite: &str, args: &[&str], pause: &str, kills: usize) {
    let slowed = |project: Project| {
        let pause = "time.sleep(float(os.environ.get('PAUSE', 0)))  # morphcheck: skip";
        project.edit("s.py", "    if x > 900", &format!("    {pause}\n    if x > 900"));
        project
    };
    let (single, mut rng, mut left) =
        (run(&slowed(project(suite)), args), morphcheck::random::Rng::with_seed(1), kills);
    while left > 0 {
        let (project, args) = (slowed(project(suite)), [args, &["--resume"]].concat());
        let start = |pause: &str| project.reporting(&args).env("PAUSE", pause).spawn().unwrap();
        for _ in 0..left.min(5) {
            let mut child = start(pause);
            std::thread::sleep(Duration::from_millis(rng.u64(..1800)));
            child.kill().unwrap();
            child.wait().unwrap();
            wait_until("no process is left", || processes_in(&project) == 0);
            left -= 1;
        }
        assert_same(&project.finish(start("0")), &single);
    }
}

#[test]
fn check_survives_10_kills() {
    kill_often(CHECKED, &["check"], "0.006", 10);
}

#[test]
fn mutate_survives_5_kills() {
    kill_often(&MUTATED.replace("30", "8"), &["mutate", "--function", "norm"], "0.004", 5);
}
