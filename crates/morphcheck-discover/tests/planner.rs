//! `discover` on functions that are closures, by a clock that only their calls move.

mod support;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use morphcheck::results::{FailureKind, Verdict};
use morphcheck_discover::{Examined, Import, Plan, examine};
use morphcheck_formula::discovery::Narrowing;
use morphcheck_formula::{Answer, Call, Domain, Fault, Vocabulary};
use morphcheck_report::{Finding, Level, Status, SuiteReport};
use morphcheck_run::InProcess;
use morphcheck_value::{DType, Value};

static DOMAINS: [Domain; 2] = [morphcheck_plain::DOMAIN, morphcheck_image::DOMAIN];

#[derive(Clone, Copy)]
struct Run {
    jobs: usize,
    /// What each call takes.
    millis: u64,
    longest: usize,
    required: &'static str,
    /// The length at which a call times out.
    hangs_at: usize,
}

const USUAL: Run = Run { jobs: 1, millis: 0, longest: 24, required: "", hangs_at: 0 };

impl Run {
    /// On a function of whole numbers that raises where it gives None.
    fn discover(self, function: impl Fn(&[i128]) -> Option<i128> + Sync) -> SuiteReport {
        let elapsed = &*Box::leak(Box::new(AtomicU64::new(0)));
        let subject = |call: &Call, _| {
            elapsed.fetch_add(self.millis, Relaxed);
            if call.args[0].all_numbers().len() == self.hangs_at {
                elapsed.fetch_add(6000, Relaxed);
                return Answer::Failed(Box::new(Fault::new(FailureKind::Timeout, "", "did not return")));
            }
            let result = function(&Vec::from_iter(call.args[0].all_numbers().into_iter().map(|it| it as i128)));
            let raised = || Answer::Failed(Box::new(Fault::new(FailureKind::Exception, "here", "raised ValueError")));
            result.map_or_else(raised, |result| Answer::Returned(Value::Int(result)))
        };
        let vocabulary = Vocabulary(&DOMAINS);
        let form = vocabulary.forms().into_iter().find(|form| form.names == ["list"]);
        let narrowing = Narrowing { form, dtypes: vec![DType::I64], sides: Some((1, self.longest)), values: None };
        let plan = Plan {
            required: &Vec::from_iter(self.required.split_terminator(',').map(String::from)),
            rounds: 2,
            ..support::plan(vocabulary, narrowing, elapsed)
        };
        match examine(&plan, &mut vec![InProcess(&subject, 0); self.jobs], |_| Import::default(), None).unwrap() {
            Examined::Report(report) => *report,
            Examined::NothingTaken(complaint) => panic!("{complaint}"),
        }
    }
}

fn sum(items: &[i128]) -> Option<i128> {
    Some(items.iter().sum())
}

fn drops_the_tail(items: &[i128]) -> Option<i128> {
    sum(&items[..items.len() / 4 * 4])
}

#[track_caller]
fn only_finding(report: &SuiteReport) -> (Level, &str) {
    let [Finding { level, failure, .. }] = &report.findings[..] else { panic!("{:?}", report.findings) };
    (*level, failure.when.as_deref().unwrap())
}

fn verdict<'a>(report: &'a SuiteReport, name: &str) -> (Verdict, &'a str) {
    let relation = report.relations.iter().find(|it| it.name == name).unwrap();
    (relation.verdict, relation.reason.as_deref().unwrap_or(""))
}

fn cut_short(report: &SuiteReport) -> &[String] {
    &report.discovery.as_ref().unwrap().cut_short
}

#[test]
fn each_relation_is_learnt_in_the_variant_that_holds() {
    let report = USUAL.discover(sum);
    assert_eq!((report.status, report.findings.len()), (Status::Passed, 0));
    assert_eq!(verdict(&report, "permutation"), (Verdict::Held, ""));
    assert_eq!(verdict(&report, "duplication"), (Verdict::Held, "with the result doubled"));
    assert_eq!(verdict(&report, "non-negative").0, Verdict::Inapplicable);
}

#[test]
fn the_report_is_the_same_on_more_jobs_and_on_a_slower_machine() {
    let runs = [USUAL, Run { jobs: 3, ..USUAL }, Run { millis: 1, ..USUAL }].map(|run| run.discover(drops_the_tail));
    assert_eq!(only_finding(&runs[0]), (Level::Suspect, "length % 4 != 0"));
    assert!(cut_short(&runs[2]).is_empty(), "{:?}", cut_short(&runs[2]));
    assert!(runs.iter().all(|it| serde_json::json!(it) == serde_json::json!(runs[0])));
}

#[test]
fn a_run_that_the_cap_cuts_short_says_so_and_keeps_to_it() {
    let report = Run { millis: 100, ..USUAL }.discover(sum);
    assert_eq!(cut_short(&report)[0], "trying contents and dtypes");
    assert!(report.notes[0].starts_with("the budget cut") && report.findings.is_empty(), "{:?}", report.notes);
    assert!((50..125).contains(&report.calls), "{}", report.calls);
}

#[test]
fn minding_the_order_at_some_lengths_is_suspect() {
    let median = |items: &[i128]| {
        let (half, mut sorted) = (items.len() / 2, items.to_vec());
        sorted.sort_unstable();
        Some(if items.len() % 2 == 1 { 2 * sorted[half] } else { items[half - 1] + items[half] })
    };
    assert_eq!(only_finding(&USUAL.discover(median)), (Level::Suspect, "length % 2 == 0"));
}

#[test]
fn taking_pairs_or_only_so_many_items_is_not_suspect() {
    let alternating = |items: &[i128]| Some(items.iter().rev().fold(0, |rest, item| item - rest));
    let first = |count: usize| move |items: &[i128]| sum(&items[..count.min(items.len())]);
    let recent = |items: &[i128]| sum(&items[items.len().saturating_sub(20)..]);
    let reports = [
        USUAL.discover(alternating),
        USUAL.discover(first(10)),
        Run { longest: 40, ..USUAL }.discover(recent),
        Run { longest: 5000, ..USUAL }.discover(first(1000)),
    ];
    for report in reports {
        assert!(report.findings.is_empty(), "{:?}", report.findings);
    }
}

#[test]
fn a_relation_that_the_user_names_must_hold() {
    let named = Run { required: "permutation", ..USUAL };
    assert_eq!(only_finding(&named.discover(|items| Some(items[0]))).0, Level::Fault);
    assert_eq!(named.discover(sum).status, Status::Passed);
    assert_eq!(Run { required: "smoothing", ..USUAL }.discover(sum).status, Status::Inconclusive);
}

#[test]
fn raising_on_some_inputs_is_a_refusal_with_their_condition() {
    let report = USUAL.discover(|items| sum(items).filter(|_| items.len() > 2));
    assert_eq!(
        (report.status, only_finding(&report)),
        (Status::Passed, (Level::Refusal, "f is given an array with length <= 2"))
    );
}

#[test]
fn answers_that_vary_are_the_only_finding() {
    let calls = AtomicU64::new(0);
    let report = USUAL.discover(|items| Some(drops_the_tail(items)? + i128::from(calls.fetch_add(1, Relaxed))));
    assert_eq!((only_finding(&report).0, report.relations.len()), (Level::Fault, 1));
}

#[test]
fn a_hang_that_uses_up_its_stage_is_reported() {
    let report = Run { hangs_at: 19, ..USUAL }.discover(sum);
    assert_eq!(only_finding(&report).0, Level::Refusal);
    assert_eq!(report.findings[0].failure.kind, FailureKind::Timeout);
}
