//! The whole loop on subjects that are closures, by a clock that only their calls move.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Call, Fault, Vocabulary};
use morphcheck_run::{
    Bug, Clock, Counts, Deadline, InProcess, Investigator, SuiteSummary, Tally, grouping, pipeline, sweep,
};
use morphcheck_suite::{Options, Purpose, Share, Suite, SuiteFile};
use morphcheck_value::Value;

const LISTS: &str = "
    inputs.xs.list = { of = { int = [0, 99] }, length = [0, 24] }
    relations.reversal = 'f(xs[::-1]) == f(xs)'
";

fn suite(text: &str) -> Suite {
    let text = format!("subject.f = 'module:f'\n{text}");
    let file = SuiteFile { name: "test".into(), folder: "/nonexistent".into(), text, ..SuiteFile::default() };
    Suite::load(file, Vocabulary(&[morphcheck_plain::DOMAIN]), &Options::default(), Purpose::Check).unwrap()
}

fn run(
    text: &str,
    jobs: usize,
    deadline: Deadline,
    subject: impl Fn(&Call, u64) -> Answer + Sync,
) -> (Counts, Vec<Bug>) {
    let (suite, mut workers) = (suite(text), vec![InProcess(&subject, 0); jobs]);
    let mut tally = Tally::new(&suite, Share::WHOLE);
    sweep::sweep(&suite, &mut workers, deadline, &mut tally, |_| {});
    let investigator = Investigator { deadline, ..Investigator::new(&suite, None) };
    let (bugs, halts) = pipeline::bugs(&investigator, &mut workers, &mut tally, &BTreeMap::new(), |_, _| {});
    assert_eq!((tally.halt, halts), (None, Vec::new()));
    (tally.counts, grouping::merge(&SuiteSummary::of(&suite), bugs))
}

fn bugs(text: &str, subject: impl Fn(&Call, u64) -> Answer + Sync) -> Vec<Bug> {
    run(text, 1, Deadline::NEVER, subject).1
}

fn items(call: &Call) -> Vec<i128> {
    call.args[0].parts().map(|item| item.as_int().unwrap()).collect()
}

fn sum(items: &[i128]) -> Answer {
    Answer::Returned(Value::Int(items.iter().sum()))
}

fn drops_the_tail(call: &Call, _: u64) -> Answer {
    sum(&items(call)[..items(call).len() / 4 * 4])
}

fn raised(site: &str) -> Answer {
    Answer::Failed(Box::new(Fault::new(FailureKind::Exception, site, "raised ValueError")))
}

#[test]
fn a_correct_subject_passes_every_case() {
    let (counts, bugs) = run(LISTS, 2, Deadline::NEVER, |call, _| sum(&items(call)));
    assert_eq!((counts.relations[0].checked, counts.failed_cases, bugs.len()), (1000, 0, 0));
}

#[test]
fn a_violation_is_shrunk_and_explained() {
    let [bug] = &bugs(LISTS, drops_the_tail)[..] else { panic!() };
    let mut smallest = Vec::from_iter(bug.failure.inputs["xs"].parts().filter_map(Value::as_int));
    smallest.sort_unstable();
    assert_eq!(smallest, [0, 0, 0, 0, 1]);
    assert!(bug.failure.when.as_ref().unwrap().contains("length % 4 != 0"), "{:?}", bug.failure.when);
}

#[test]
fn nothing_depends_on_the_number_of_workers() {
    let [one, five] = [1, 5].map(|jobs| serde_json::json!(run(LISTS, jobs, Deadline::NEVER, drops_the_tail)));
    assert_eq!(one, five);
}

#[test]
fn relations_that_meet_one_bug_share_its_report() {
    let text = format!("{LISTS}relations.rotation = 'f(xs[1:] + xs[:1]) == f(xs)'");
    assert_eq!(Vec::from_iter(bugs(&text, drops_the_tail).iter().map(|it| it.relations.len())), [2]);
}

#[test]
fn each_place_that_raises_is_a_bug_of_its_own() {
    let found = bugs(LISTS, |call, _| match items(call).len() {
        0 => raised("empty"),
        9.. => raised("long"),
        _ => sum(&items(call)),
    });
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.failure.inputs["xs"].parts().count())), [0, 9]);
}

#[test]
fn answers_that_vary_blame_the_subject_and_no_relation() {
    let [bug] = &bugs(LISTS, |_, earlier| sum(&[earlier.into()]))[..] else { panic!() };
    assert_eq!((bug.kind(), bug.failure.relations.len()), (FailureKind::Flaky, 0));
}

#[test]
fn a_failure_that_needs_earlier_calls_keeps_them() {
    let [bug] = &bugs(LISTS, |call, earlier| if earlier >= 6 { raised("full") } else { sum(&items(call)) })[..] else {
        panic!()
    };
    assert!((5..=6).contains(&bug.failure.earlier_calls), "{}", bug.failure.earlier_calls);
}

#[test]
fn two_combinations_of_options_are_two_bugs() {
    let text = "
        inputs = { a.values = ['x', 'y', 'z'], b.values = ['x', 'y', 'z'], c.values = ['x', 'y'] }
        relations.zero = 'f(a + b + c) == 0'
    ";
    let subject = |call: &Call, _| {
        let options = call.args[0].as_text().unwrap();
        sum(&[(options.starts_with("xy") || options.ends_with("zy")).into()])
    };
    let mut conditions = Vec::from_iter(bugs(text, subject).into_iter().map(|it| it.failure.when.unwrap()));
    conditions.sort();
    assert_eq!(conditions, [r#"a == "x" and b == "y""#, r#"b == "z" and c == "y""#]);
}

#[test]
fn a_deadline_ends_the_cases_and_the_shrinking() {
    static SECONDS: AtomicU64 = AtomicU64::new(0);
    let start = Instant::now();
    let clock: Clock = Box::leak(Box::new(move || start + Duration::from_secs(SECONDS.load(Relaxed))));
    let (counts, bugs) = run(LISTS, 1, Deadline::after(clock, Some(Duration::from_secs(200))), |call, earlier| {
        SECONDS.fetch_add(1, Relaxed);
        drops_the_tail(call, earlier)
    });
    assert!((100..500).contains(&counts.done), "{}", counts.done);
    assert!(bugs[0].failure.origin.starts_with("found in case") && bugs[0].failure.when.is_none());
}
