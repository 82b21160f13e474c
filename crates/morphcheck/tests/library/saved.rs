//! Saved failures: replayed first, whatever the seed, and never as another case.

use std::collections::HashSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use morphcheck::{Report, Space, any, bools, check, floats, ints, just, permutations, recursive, strings, values};

use crate::failures::hang;

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("saved").join(name);
    _ = fs::remove_dir_all(&folder);
    folder
}

fn files(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn run<S: Space<Case: Debug>>(folder: &Path, space: S, holds: fn(&S::Case) -> bool) -> Report<S::Case> {
    check(space).cases(100).saved_in(folder).relation("r", holds).run()
}

#[test]
fn a_failure_is_replayed_first_whatever_the_seed_and_stays_after_its_fix() {
    let folder = empty_folder("first");
    check(ints(0..9000)).all().saved_in(&folder).relation("r", |&n| n != 7777).run();
    for (seed, is_fixed) in [(1, false), (2, false), (3, true)] {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&seen);
        let relation = move |&n: &i32| {
            shared.lock().unwrap().push(n);
            is_fixed || n != 7777
        };
        let check = check(ints(0..9000)).cases(40).seed(seed).saved_in(&folder);
        let report = check.relation("r", relation).relation("other", |_| true).run();
        assert_eq!((seen.lock().unwrap()[0], report.replayed(), report.passed()), (7777, 1, is_fixed));
        assert_eq!(report.to_string().contains("failed  r    a saved case, and none of 40 cases"), !is_fixed);
    }
    assert_eq!(files(&folder).len(), 1);
}

#[test]
fn a_failure_that_the_run_finds_again_is_reported_once() {
    let folder = empty_folder("once");
    run(&folder, ints(0..99), |&n| n < 50);
    let report = run(&folder, ints(0..99), |&n| n < 50);
    assert_eq!((report.failures().len(), report.counts("r").unwrap().failed), (1, 49));
}

#[test]
fn every_kind_of_space_gives_its_case_back() {
    let folder = empty_folder("kinds");
    let tree = recursive(just(1), 3, |tree| tree.array::<2>().map(|[a, b]| a + b));
    let sized = (bools().grids(2..4, 2..4), permutations(3..5), ints(0..9).sets(2..4), strings(2..4), tree);
    let space = (sized, floats(0.5..9.0), ints(1..4).flat_map(|n| ints(-n..0)), any::<HashSet<u64>>().options());
    let first =
        run(&folder, space.clone(), |(sized, .., set)| sized.4 < 3 || set.as_ref().is_none_or(|it| it.len() < 6));
    let fixed = run(&folder, space, |_| true);
    assert_eq!((first.passed(), fixed.replayed(), fixed.stale()), (false, 1, &[][..]));
}

#[test]
fn a_changed_space_replays_the_same_case_or_says_that_it_cannot() {
    let folder = empty_folder("changed");
    run(&folder, (ints(0..9), values(["a", "b"])), |&case| case != (5, "b"));
    let wider = run(&folder, (ints(-999..999), values(["a", "b", "c"])), |&case| case != (5, "b"));
    assert_eq!((wider.failures()[0].case(), wider.stale().len()), (Some(&(5, "b")), 0));

    #[track_caller]
    fn is_stale<C: Debug>(report: Report<C>, made: &str) {
        assert!(report.passed() && report.replayed() == 0);
        assert!(report.to_string().contains(&format!("makes {made} in place of (5, \"b\")")), "{report}");
    }
    is_stale(run(&folder, (ints(0..9), values(["b", "a"])), |_| true), "(5, \"a\")");
    is_stale(run(&folder, (ints(0..9).map(|n| n + 1), values(["a", "b"])), |_| true), "(6, \"b\")");
    is_stale(run(&folder, (ints(0..5), values(["a", "b"])), |_| true), "nothing");
    is_stale(run(&folder, (ints(0..9).filter(|&n| n != 5), values(["a", "b"])), |_| true), "nothing");
    is_stale(run(&folder, ints(0..9), |_| true), "nothing");
    is_stale(run(&folder, permutations(..9), |_| true), "nothing");
}

/// Never rewrite this: it is what users have in their repositories.
const FORMAT_1: (&str, &str) = (
    "r.3f3dbbef.d30258be15745cb2.txt",
    r#"morphcheck saved case, format 1
relation: r
choices: 1 -2 4607632778762754458 1 0
digest: d30258be15745cb2
case: ([-2], 1.1, Some(""))
"#,
);

#[test]
fn format_one_is_read_and_other_files_are_named() {
    let (folder, (name, text)) = (empty_folder("format"), FORMAT_1);
    let space = (ints(-9..9).vecs(..3), floats(0.0..2.0), strings(..2).options());
    run(&folder, space.clone(), |(items, x, text)| !(items.contains(&-2) && *x > 1.0 && text.is_some()));
    assert_eq!(files(&folder), [folder.join(name)]);
    assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), text);
    let with = |text: &str| {
        fs::write(folder.join(name), text).unwrap();
        let report = run(&folder, space.clone(), |_| true);
        (report.replayed(), report.stale().concat())
    };
    assert_eq!(with(&text.replace('\n', "\r\n")), (1, String::new()));
    for (changed, words) in [
        (text.replace("format 1", "format 2"), "it has format 2, and this version reads format 1"),
        (text.replace("choices:", "choices: x"), "it is damaged"),
        (text.replace("choices: 1", "choices: 99999999999999999999"), "makes nothing"),
        (text[..50].into(), "it is damaged"),
    ] {
        let (replayed, stale) = with(&changed);
        assert!(replayed == 0 && stale.contains(name) && stale.contains(words), "{stale}");
    }
}

#[test]
fn parallel_runs_lose_nothing_and_see_no_half_file() {
    let folder = empty_folder("parallel");
    thread::scope(|scope| {
        for at in 0..8 {
            let folder = &folder;
            scope.spawn(move || {
                for _ in 0..5 {
                    let report = check(ints(0..4)).saved_in(folder).relation("r", move |&n| n != at % 4).run();
                    assert!(report.stale().is_empty() && report.to_string().contains("saved as"), "{report}");
                }
            });
        }
    });
    assert_eq!((files(&folder).len(), run(&folder, ints(0..4), |_| true).replayed()), (4, 4));
}

#[test]
fn a_saved_hang_is_a_hang_again() {
    let folder = empty_folder("hang");
    let hangs = || check(ints(0..9)).timeout(Duration::from_millis(300)).saved_in(&folder);
    let [first, second] = [(); 2].map(|()| hangs().relation("r", |&n| n != 5 || hang()).run());
    assert!(
        [&first, &second].iter().all(|it| (it.failures()[0].kind(), it.failures()[0].case()) == ("timeout", Some(&5)))
    );
    assert_eq!((second.replayed(), second.cases()), (1, 0));
}

#[test]
fn a_folder_that_cannot_be_written_hides_no_failure() {
    let report = run(&env::current_exe().unwrap().join("inside a file"), bools(), |&it| !it);
    assert!(!report.passed() && report.to_string().contains("it could not be saved in"));
}

#[test]
fn assert_saves_beside_the_calling_file() {
    if let Ok(mode) = env::var("MORPHCHECK_TEST_CHILD") {
        let check = check(values(if mode == "changed" { [1, 0] } else { [0, 1] }));
        let check = if mode == "unsaved" { check.unsaved() } else { check };
        check.relation("a/b", move |&n| n == 0 || mode == "changed").assert();
        return;
    }
    let workspace = empty_folder("beside");
    let (source, package) = (workspace.join(file!()), workspace.join("package"));
    fs::create_dir_all(source.parent().unwrap()).and_then(|()| fs::write(&source, "")).unwrap();
    let child = |mode| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("assert_saves_beside").env("MORPHCHECK_TEST_CHILD", mode).env("CARGO_MANIFEST_DIR", &package);
        child.output().unwrap()
    };
    let folder = source.with_extension("failures");
    assert!(!child("unsaved").status.success() && !folder.exists());
    assert!(!child("fails").status.success());
    assert!(files(&folder)[0].to_string_lossy().contains("saved.failures/assert_saves_beside_the_calling_file.a_b."));
    let changed = child("changed");
    assert!(changed.status.success() && String::from_utf8_lossy(&changed.stderr).contains("makes 0 in place of 1"));
}
