//! The shards of `mutate` share one recording of the unmutated subject, for as long as it is good.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Child;

use crate::campaigns::{assert_same, merge};
use crate::mutate_harness::{on_digits, python};
use crate::project::{Project, Run, wait_until};

const SHARED: &str = "is another shard's";
const FLAGS: [&str; 4] = ["--no-triage", "--operator", "AOR", "-j1"];
const SETTINGS: &str = "
    import os, time
    def offset(n):
        time.sleep(float(os.environ.get('HOLD', 0)))
        return int(os.environ.get('UNSEEN', 0)) + (int(open('last.txt').read()) if n == 9 else 0)
";

fn project() -> Project {
    let source = "from settings import offset\n# LEVEL\ndef f(n):\n    return n + n + offset(n)";
    python(source, "grows = 'f(n) >= n'").source("settings.py", SETTINGS).file("last.txt", "0")
}

fn start(project: &Project, part: &str, variables: &[(&str, &str)]) -> Child {
    let mut command = project.reporting(&[&["mutate", "--shard", part], &FLAGS[..]].concat());
    command.envs(variables.iter().copied()).spawn().unwrap()
}

fn shard(project: &Project, part: &str) -> Run {
    project.finish(start(project, part, &[])).exits(0)
}

/// The file in the one recording's folder whose name begins so.
fn stored(project: &Project, stem: &str) -> Option<std::path::PathBuf> {
    let folder = format!(".morphcheck/recordings/{}", project.list(".morphcheck/recordings").first()?);
    Some(project.path(&folder).join(project.list(&folder).iter().find(|it| it.starts_with(stem))?))
}

fn await_waiting(child: &mut Child) {
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.contains("waiting for another shard"), "{line}");
}

#[test]
fn later_shards_take_the_firsts_recording_and_the_last_removes_it() {
    let arrays = Project::new().example("sobel").suite(
        "use = ['symmetry']\ncases = 5\ninputs.x.image = { dtype = 'uint8', width = [1, 5], height = [1, 5] }
         subject.f = { c = 'sobel.c:sobel', args = ['input', 'output', 'width', 'height', 'stride'] }",
    );
    let raising = on_digits("subject.f = 'f.py:f'", "safe = 'call(f, n).raised == None or n == 0'")
        .source("f.py", "def f(n):\n    return {'share': 9 // n, 'pair': (n, 0.5)}");
    for project in [arrays, raising] {
        let run = |more: &[&str]| project.mutate(&[&["test.morph.toml"], &FLAGS[..], more].concat()).exits(0);
        let files = ["1", "2"].map(|number| {
            let ran = run(&["--shard", &format!("{number}/2")]);
            assert_eq!(ran.stderr.contains(SHARED), number == "2", "{ran}");
            assert_eq!(stored(&project, "tape").is_some(), number == "1");
            project.write(number, ran.report.to_string());
            number.to_owned()
        });
        assert_same(&merge(&project, &files), &run(&[]));
    }
}

#[test]
fn a_recording_is_not_taken_once_anything_has_changed() {
    let project = project();
    let mut number = 0;
    let mut shares = |variables: &[(&str, &str)]| {
        number += 1;
        project.finish(start(&project, &format!("{number}/20"), variables)).exits(0).stderr.contains(SHARED)
    };
    assert!(!shares(&[]) && shares(&[]));
    for (file, old, new) in
        [("settings.py", "n == 9", "n >= 9"), ("last.txt", "0", "1"), ("test.morph.toml", ">=", "+ 1 >")]
    {
        project.edit(file, old, new);
        assert!(!shares(&[]), "{file}");
    }
    assert!(!shares(&[("UNSEEN", "1")]), "a sample of the calls shows it");
    assert!(shares(&[]));
    let tape = stored(&project, "tape").unwrap();
    let text = String::from_utf8_lossy(&fs::read(&tape).unwrap()).replace(":19}", ":18}");
    fs::write(tape, text).unwrap();
    assert!(!shares(&[]), "it is damaged");
    assert!(!shares(&[("LEVEL", "1")]) && shares(&[("LEVEL", "1")]), "the source names it");
}

#[test]
fn a_new_file_in_a_listed_folder_and_data_that_c_names_are_changes() {
    let listing = "import os\nBAD = os.listdir('bad')\ndef f(n):\n    return n + n - 99 * (str(n) in BAD)";
    let reading = "#include <stdio.h>\nlong f(long n) {\n    FILE *data = fopen(\"bad/0.txt\", \"r\");\n    \
                   int bad = fgetc(data) - '0';\n    fclose(data);\n    return n == bad ? -1 : n + n;\n}";
    let native = on_digits("subject.f = 'f.c:f'", "grows = 'f(n) >= n'").file("f.c", reading);
    for (project, file) in [(python(listing, "grows = 'f(n) >= n'"), "bad/7"), (native, "bad/0.txt")] {
        project.write("bad/0.txt", "x");
        shard(&project, "1/3");
        assert!(shard(&project, "2/3").stderr.contains(SHARED));
        project.write(file, "7");
        project.finish(start(&project, "3/3", &[])).exits(3);
    }
}

#[test]
fn a_shard_that_comes_again_records_again_unless_it_resumes() {
    let project = project();
    shard(&project, "1/2");
    assert!(!shard(&project, "1/2").stderr.contains(SHARED));
    assert!(project.mutate(&[&FLAGS[..], &["--shard", "1/2", "--resume"]].concat()).exits(0).stderr.contains(SHARED));
}

#[test]
fn a_shard_waits_for_the_one_that_records() {
    let project = project();
    shard(&project, "1/2");
    let (summary, lock) =
        (stored(&project, "summary").unwrap(), File::open(stored(&project, "lock").unwrap()).unwrap());
    lock.lock().unwrap();
    fs::rename(&summary, project.path("aside")).unwrap();
    let mut second = start(&project, "2/2", &[]);
    await_waiting(&mut second);
    fs::rename(project.path("aside"), summary).unwrap();
    lock.unlock().unwrap();
    assert!(project.finish(second).exits(0).stderr.contains(SHARED));
}

#[test]
fn a_shard_records_by_itself_when_the_one_that_it_waits_for_dies() {
    let project = project();
    let mut first = start(&project, "1/3", &[("HOLD", "600")]);
    wait_until("the first shard records", || stored(&project, "tape").is_some());
    let mut second = start(&project, "2/3", &[]);
    await_waiting(&mut second);
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(!project.finish(second).exits(0).stderr.contains(SHARED));
    assert!(shard(&project, "3/3").stderr.contains(SHARED));
}
