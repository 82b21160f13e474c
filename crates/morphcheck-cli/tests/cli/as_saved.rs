//! Files as people save them give the clean file's result, or a message that names the cause.

use std::process::{Command, Stdio};

use crate::environment::{or_skip, plain_python};
use crate::project::{Project, Run, text};

const SUITE: &str = "# Größe, 大きさ\nsubject.f = 's.py:größe'\n[inputs]\nt.files = 'in/*.txt'\nj.files = 'in/*.json'\n\
                     [relations]\nr = \"\"\"\nf(t) == 9\n  and j.name == 'Zoë 雪'\"\"\"\n";
const FILES: [(&str, &str); 4] = [
    ("test.morph.toml", SUITE),
    ("s.py", "def größe(t):\n    return len(t)\n"),
    ("in/a.txt", "né\nснег\n雪"),
    ("in/a.json", "{\n\"name\": \"Zoë 雪\"\n}\n"),
];

fn clean() -> Project {
    FILES.iter().fold(Project::new(), |project, (name, text)| project.file(name, text))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn marks_line_ends_and_utf16_change_nothing() {
    for (name, text) in FILES {
        let (marked, crlf) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
        let mut forms = vec![marked.clone().into_bytes(), crlf.clone().into_bytes()];
        // Python itself reads no UTF-16.
        if name != "s.py" {
            forms.extend([utf16(&format!("\u{feff}{crlf}"), u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)]);
        }
        forms.iter().for_each(|form| _ = clean().file(name, form).check(&[]).holds(1));
    }
}

#[test]
fn an_encoding_that_could_only_be_guessed_is_named() {
    for name in ["test.morph.toml", "in/a.txt", "in/a.json"] {
        clean().file(name, b"\n\"caf\xe9\"").check(&[]).refuses(&[name, "line 2", "save the file as UTF-8"]);
        clean().file(name, utf16("{}", u16::to_le_bytes)).check(&[]).refuses(&[name, "save the file as UTF-8"]);
    }
}

#[test]
fn a_space_that_only_looks_like_one_is_named() {
    clean().file("test.morph.toml", SUITE.replace("t.files = ", "t.files\u{a0}= ")).check(&[]).refuses(&["U+00A0"]);
}

#[test]
fn stored_files_survive_an_editor() {
    let project = clean().file("in/a.txt", "short");
    let run = project.check(&[]).exits(1);
    project.write("kept.json", run.report.to_string());
    let saved = text(&run.failure("violation")["saved"]);
    for name in [saved, "kept.json"] {
        project.write(name, utf16(&format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")), u16::to_le_bytes));
    }
    project.run(&["merge", "kept.json"]).says("FAILED").exits(1);
    project.replay(run.failure("violation")).exits(1);
}

#[test]
fn upper_case_endings_count_and_litter_does_not() {
    let suite =
        "subject.f.command = ['cat']\ninputs.x.files = ['scans/*.pgm', 'more']\nrelations.r = 'f(sum(x)) == 48'";
    let mut project = Project::new().file("EDGES.MORPH.TOML", suite);
    for name in ["scans/A.PGM", "scans/b.Pgm", "more/c.pgm"] {
        project = project.file(name, "P5 1 1 255\n0");
    }
    for name in [".DS_Store", "Thumbs.db", "desktop.ini", "._c.pgm", "__MACOSX/c.pgm"] {
        project = project.file(&format!("more/{name}"), [0, 5, 22, 7]).file(&format!("scans/{name}"), [0, 5]);
    }
    assert_eq!(project.check(&[]).holds(3).suite()["name"], "EDGES");
}

#[test]
fn a_source_with_an_upper_case_ending_is_mutated_or_named() {
    let rest = "inputs.x.int = [0, 9]\nrelations.r = 'f(x) == x + 1'";
    let project = Project::new().file("A.CPP", "extern \"C\" int f(int x) { return x + 1; }");
    let project = project.suite(&format!("subject.f = {{ cpp = 'A.CPP:f', args = ['int'], returns = 'int' }}\n{rest}"));
    project.run(&["mutate"]).says("score").exits(0);
    let project = project.file("S.PY", "f = abs").suite(&format!("subject.f = 'S.PY:f'\n{rest}"));
    project.check(&[]).refuses(&["rename it to S.py"]);
}

#[test]
fn brackets_in_the_name_of_a_folder_are_no_wildcard() {
    let suite = "subject.f.command = ['cat']\ninputs.x.files = 'scans [1]/[ab].json'\nrelations.r = 'f(x) == 5'";
    let project =
        Project::new().file("scans [1]/a.json", "5").file("scans [1]/c.json", "6").file("scans 1/b.json", "7");
    project.suite(suite).check(&[]).holds(1);
}

/// A shell would make the file `ran` of it.
const AWKWARD: &str = "-my \"odd\" $(touch ran) `touch ran` 'é' ;x";

#[test]
fn no_name_is_read_by_a_shell_or_as_a_flag() {
    let project = Project::new();
    let file = |ending: &str, text: &str| project.write(&format!("{AWKWARD}/{AWKWARD}{ending}"), text);
    file(".py", "def f(x):\n    return x + 1");
    file(".c", "int f(int x) { return x + 1; }");
    file(".json", "5");
    let named = |ending: &str| format!("{:?}", format!("{AWKWARD}{ending}"));
    let suite = format!(
        "subject.p = {}\nsubject.c = {{ c = {}, args = ['int'], returns = 'int' }}\n\
         subject.k = {{ command = ['cat', '{{input}}'], format = 'json' }}\n\
         inputs.x.files = {}\nrelations.r = 'p(x) + c(x) == 2 * k(x) + 2'",
        named(".py:f"),
        named(".c:f"),
        named(".json"),
    );
    file(".morph.toml", &suite);
    project.check(&[]).holds(1);
    let mutated = project.finish(project.reporting(&["mutate", &format!("./{AWKWARD}")]).spawn().unwrap()).exits(0);
    let mutants = mutated.suite()["mutants"].as_array().unwrap();
    for ending in [".py", ".c"] {
        assert!(mutants.iter().any(|it| text(&it["file"]).ends_with(ending) && it["status"] == "killed"), "{mutated}");
    }

    file(".morph.toml", &suite.replace("+ 2'", "+ 3'"));
    let run = project.check(&[]).exits(1);
    let line = run.stdout.lines().find_map(|it| it.trim().strip_prefix("replay: morphcheck ")).unwrap();
    let mut pasted = Command::new("sh");
    pasted.args(["-c", &format!("\"$0\" {line}"), env!("CARGO_BIN_EXE_morphcheck")]).current_dir(project.path(""));
    assert_eq!(pasted.output().unwrap().status.code(), Some(1), "the printed command can be pasted{run}");
    assert!(!project.path("ran").exists() && !project.path(&format!("{AWKWARD}/ran")).exists());
}

#[test]
fn a_run_from_another_folder_is_the_same() {
    let (project, elsewhere) = (clean(), Project::new());
    let from_afar = elsewhere.check(&[project.path("test.morph.toml").to_str().unwrap()]).holds(1);
    assert_eq!(from_afar.steady_report(), project.check(&[]).steady_report());
}

/// Permissions don't bind root, so the folder is mounted read-only, in a namespace.
fn read_only(project: &Project, args: &[&str]) -> Option<Run> {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c"]).current_dir(project.path(""));
        command.arg(r#"mount --bind . . && mount -o remount,ro,bind "$PWD" && cd "$PWD" && exec "$@""#).arg("sh");
        command
    };
    or_skip(unshare().arg("true").output().ok().filter(|it| it.status.success()), "the right to make namespaces")?;
    let mut command = unshare();
    command.arg(env!("CARGO_BIN_EXE_morphcheck")).args(args).arg("--python").arg(plain_python());
    Some(project.finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
}

#[test]
fn a_read_only_checkout_is_checked_and_mutated() {
    let Some(run) = read_only(&clean(), &["check"]) else { return };
    run.says("held").exits(0);
    read_only(&clean(), &["mutate"]).unwrap().says("score").exits(0);
    let failing = clean().file("in/a.txt", "short");
    read_only(&failing, &["check"]).unwrap().says("FAILED").says("could not be saved").says("Read-only").exits(1);
}
