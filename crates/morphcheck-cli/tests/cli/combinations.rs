//! Options that are covered in pairs and triples, and bugs that are named by theirs.

use serde_json::json;

use crate::project::{Project, Run, text};

const SUBJECT: &str = r#"
    def fine(*options):
        return True

    def two(a, b, c, d, e):
        return not (a == "p" and b == "q" or c == 2 and d and e == "z")

    def raises(a, b, c, d, e):
        if a == "p" and b == "q":
            raise ValueError("no")
        return 1 / (c != 2 or not d) > 0

    def pair(a, b, c, d, e):
        return a != "o", e != "z"
"#;
const INPUTS: &str = r#"
[inputs]
a = { values = ["o", "p", "r"] }
b = { values = ["q", "s", "t"] }
c = { int = [0, 3] }
d = { values = [false, true] }
e = { values = ["x", "y", "z"] }
"#;
const RELATION: &str = "r = 'f(a, b, c, d, e)'";
const BOTH: [&str; 2] = [r#"a == "p" and b == "q""#, r#"c == 2 and d == True and e == "z""#];

fn project(function: &str, relations: &str) -> Project {
    let suite = format!("subject.f = 'subject.py:{function}'\n{INPUTS}[relations]\n{relations}\n");
    Project::new().source("subject.py", SUBJECT).file("test.morph.toml", suite)
}

fn causes(run: &Run) -> Vec<&str> {
    let mut causes = Vec::from_iter(run.failures().iter().map(|it| text(&it["when"])));
    causes.sort_unstable();
    causes
}

#[test]
fn pairs_come_first_and_then_triples() {
    for (cases, reached) in [("5", "samples"), ("20", "pairs"), ("100", "triples"), ("216", "all")] {
        let run = project("fine", RELATION).check(&["--cases", cases]).exits(0);
        assert_eq!(run.suite()["scope"][0]["reached"], reached, "{run}");
    }
}

#[test]
fn a_relation_that_skipped_cases_is_not_claimed_for_every_pair() {
    let relations = format!("{RELATION}\nsome = {{ holds = 'f(a, b, c, d, e)', when = 'c < 2' }}");
    let run = project("fine", &relations).check(&["--cases", "20"]).exits(0);
    assert_eq!(run.suite()["scope"][0]["held"], json!([{ "relation": "r", "cases": 20 }]), "{run}");
}

#[test]
fn two_bugs_of_one_relation_stay_apart_on_any_number_of_jobs() {
    for cases in ["all", "60"] {
        let [one, two] = ["1", "2"].map(|jobs| project("two", RELATION).check(&["--cases", cases, "--jobs", jobs]));
        assert_eq!(causes(&one), BOTH, "{one}");
        assert_eq!(one.steady_report(), two.steady_report());
        for failure in one.failures() {
            assert!(failure["confirmation"]["inside"].as_u64().unwrap() <= 24, "{one}");
        }
    }
}

#[test]
fn each_bug_is_saved_and_found_again() {
    let project = project("two", RELATION);
    for failure in project.check(&[]).exits(1).failures() {
        project.replay(failure).exits(1);
    }
    assert_eq!(causes(&project.check(&[])), BOTH);
    assert_eq!(project.list("test.failures").len(), 2);
    project.edit("subject.py", r#"a == "p" and b == "q" or "#, "");
    assert_eq!(causes(&project.check(&[])), BOTH[1..]);
}

#[test]
fn exceptions_are_named_by_their_options() {
    let run = project("raises", RELATION).check(&["--cases", "20"]).exits(1);
    assert_eq!(causes(&run), [BOTH[0], "c == 2 and d == True"], "{run}");
}

#[test]
fn relations_share_a_report_only_where_they_share_a_cause() {
    let relations = "one = 'f(a, b, c, d, e)[0]'\nother = 'f(a, b, c, d, e)[1]'\npart = 'f(a, b, c, d, e)[0] or d'";
    let run = project("pair", relations).check(&[]).exits(1);
    assert_eq!(causes(&run), [r#"a == "o""#, r#"e == "z""#], "{run}");
    assert_eq!(run.failures()[0]["relations"], json!(["one", "part"]), "{run}");
}
