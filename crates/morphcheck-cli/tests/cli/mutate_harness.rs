//! Running `mutate`, reading its verdicts, and holding them against real edits of the files.

use std::collections::BTreeSet;
use std::fs;
use std::process::Child;

use serde_json::Value;

use crate::project::{Project, Run, text};

/// `f.py` with this source, whose `f` takes the integers from 0 to 9.
pub fn python(source: &str, relations: &str) -> Project {
    on_digits("subject.f = 'f.py:f'", relations).source("f.py", source)
}

pub fn on_digits(subject: &str, relations: &str) -> Project {
    Project::new().suite(&format!("{subject}\ninputs.n = {{ int = [0, 9] }}\n[relations]\n{relations}"))
}

pub fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(text).collect()
}

/// The file as it would be if someone typed the mutant in. Columns count letters, or bytes outside UTF-8.
fn edited(original: &[u8], mutant: &Value) -> Vec<u8> {
    let body = original.strip_prefix("\u{feff}".as_bytes()).unwrap_or(original);
    let is_utf8 = str::from_utf8(body).is_ok();
    let source: String = if is_utf8 { String::from_utf8_lossy(body).into() } else { latin1_text(body) };
    let offset = |place: &Value| {
        let [line, column] = ["line", "column"].map(|key| place[key].as_u64().unwrap() as usize - 1);
        let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
        start + source[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
    };
    let (head, tail) = (&source[..offset(&mutant["start"])], &source[offset(&mutant["end"])..]);
    let whole = [head, text(&mutant["replacement"]), tail].concat();
    if is_utf8 { whole.into() } else { latin1(&whole) }
}

fn latin1_text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

impl Project {
    pub fn start_mutate(&self, args: &[&str]) -> Child {
        self.reporting(&[&["mutate"], args].concat()).spawn().unwrap()
    }

    pub fn mutate(&self, args: &[&str]) -> Run {
        self.finish(self.start_mutate(args))
    }

    /// Types each mutant into its file, and sees that `check` says of it what `mutate` did.
    #[track_caller]
    pub fn confirms(&self, run: Run) -> Run {
        assert!(!run.mutants().is_empty(), "{run}");
        for mutant in run.mutants() {
            let file = text(&mutant["file"]);
            let original = fs::read(self.path(file)).unwrap();
            self.write(file, edited(&original, mutant));
            let real = self.check(&["-j1"]);
            self.write(file, original);
            _ = fs::remove_dir_all(self.path("test.failures"));
            let failures = real.report["suites"][0]["failures"].as_array().into_iter().flatten();
            let violations = failures.filter(|failure| failure["kind"] == "violation");
            let violated = BTreeSet::from_iter(violations.flat_map(|failure| names(&failure["relations"])));
            let codes: &[i32] = match text(&mutant["status"]) {
                "killed" => &[1],
                "crashed" => &[1, 2],
                "invalid" => &[2],
                _ => &[0],
            };
            let agrees = codes.contains(&real.code.unwrap()) && violated.iter().eq(&mutant_violations(mutant));
            assert!(agrees, "`check` disagrees about {mutant:#}{real}");
        }
        run
    }
}

fn mutant_violations(mutant: &Value) -> BTreeSet<&str> {
    BTreeSet::from_iter(names(&mutant["killed_by"]))
}

impl Run {
    #[track_caller]
    pub fn mutants(&self) -> &[Value] {
        self.suite()["mutants"].as_array().unwrap_or_else(|| panic!("there are no mutants{self}"))
    }

    /// The only mutant whose changed lines hold these words.
    #[track_caller]
    pub fn mutant(&self, words: &str) -> &Value {
        match Vec::from_iter(self.mutants().iter().filter(|it| text(&it["after"]).contains(words)))[..] {
            [mutant] => mutant,
            _ => panic!("expected one mutant with `{words}` among {:#?}{self}", self.each("after")),
        }
    }

    /// Each of these mutants has this status.
    #[track_caller]
    pub fn finds(self, status: &str, mutants: &[&str]) -> Self {
        for mutant in mutants.iter().map(|words| self.mutant(words)) {
            assert!(mutant["status"] == status, "expected {status}: {mutant:#}{self}");
        }
        self
    }

    /// The values that the mutants have for a field.
    #[track_caller]
    pub fn each(&self, field: &str) -> Vec<String> {
        let shown = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        Vec::from_iter(BTreeSet::from_iter(self.mutants().iter().map(|mutant| shown(&mutant[field]))))
    }

    /// Exit 0, with no note: nothing was given up on the way.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0).never_says("  note ")
    }
}
