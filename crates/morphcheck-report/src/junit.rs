//! JUnit XML: a test case for each relation and finding, or one for a mutation score. The pytest plugin reads it too.

use std::time::Duration;

use morphcheck::results::Verdict;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::terminal::Screen;
use crate::text::inert;
use crate::{Command, Failure, Level, RelationReport, Report, Status, SuiteReport};

/// The name of the case that stands for a suite as a whole.
const WHOLE: &str = "(suite)";

/// Without our colours, and without the two letters that XML forbids and `inert` lets by.
fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string().replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}")
}

fn outcome(mut status: TestCaseStatus, kind: &str, message: &str, details: &str) -> TestCaseStatus {
    status.set_type(kind).set_message(plain(&inert(message).replace('\n', "; "))).set_description(plain(details));
    status
}

fn failed(kind: &str, message: &str, details: &str) -> TestCaseStatus {
    outcome(TestCaseStatus::non_success(NonSuccessKind::Failure), kind, message, details)
}

fn relation_status(suite: &SuiteReport, relation: &RelationReport) -> TestCaseStatus {
    let is_first = std::ptr::eq(relation, &suite.relations[0]);
    // A failure that blames no relation goes to those that it leaves open, or else to the first.
    let is_open = |it: &RelationReport| it.verdict == Verdict::Inconclusive;
    let takes_blameless = is_open(relation) || (is_first && !suite.relations.iter().any(is_open));
    let is_own = |it: &&Failure| it.relations.contains(&relation.name) || (it.relations.is_empty() && takes_blameless);
    let own: Vec<_> = suite.failures.iter().filter(is_own).collect();
    let details: String = own.iter().map(|failure| Screen::default().failure(failure)).collect();
    let summary = |it: &Failure| {
        it.message.clone() + &it.when.as_ref().map(|when| format!("; fails when {when}")).unwrap_or_default()
    };
    let unmet = suite.unmet.iter().find(|it| {
        it.starts_with(&format!("{} is expected", relation.name)) || (is_first && it.starts_with("this suite "))
    });
    let reason = relation.reason.as_deref().unwrap_or_default();
    match (own.iter().find(|it| !it.expected), unmet, own.first(), relation.verdict) {
        (Some(failure), ..) => failed(failure.kind.name(), &summary(failure), &details),
        (_, Some(unmet), ..) => failed("xpass", unmet, &details),
        (_, _, Some(failure), _) => outcome(TestCaseStatus::skipped(), "xfail", &summary(failure), &details),
        (.., Verdict::Held) => TestCaseStatus::success(),
        (.., Verdict::Inapplicable) if suite.relations.iter().any(|it| it.verdict != Verdict::Inapplicable) => {
            outcome(TestCaseStatus::skipped(), "inapplicable", reason, "")
        }
        // `--fail-fast` stopped it, and the failure has a case of its own.
        (.., Verdict::Inconclusive) if suite.status == Status::Failed && suite.stopped.is_some() => {
            outcome(TestCaseStatus::skipped(), "inconclusive", reason, "")
        }
        _ => failed("inconclusive", reason, ""),
    }
}

fn score_case(suite: &SuiteReport) -> TestCase {
    let text = Screen::default().suite(suite);
    let status = match suite.status {
        Status::Failed => failed("score", "the mutation score is under --fail-under", &text),
        Status::Inconclusive => {
            failed("inconclusive", suite.stopped.as_deref().unwrap_or("no mutant could be scored"), &text)
        }
        _ => TestCaseStatus::success(),
    };
    let mut case = TestCase::new("mutation score", status);
    case.set_system_out(plain(&text));
    case
}

fn discovery_cases(suite: &SuiteReport) -> Vec<TestCase> {
    let found = suite.findings.iter().map(|finding| {
        let Failure { relations, message, when, kind, .. } = &finding.failure;
        let summary = format!("{message}{}", when.as_ref().map(|when| format!("; when {when}")).unwrap_or_default());
        let status = match finding.level {
            Level::Refusal => TestCaseStatus::skipped(),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        let name = if relations.is_empty() { kind.name().into() } else { relations.join(", ") };
        let status = outcome(status, finding.level.name(), &summary, &Screen::default().finding(finding));
        TestCase::new(plain(&inert(&name)), status)
    });
    let held = suite.relations.iter().filter(|it| it.verdict == Verdict::Held);
    let open = (suite.status == Status::Inconclusive)
        .then(|| TestCase::new(WHOLE, failed("inconclusive", suite.stopped.as_deref().unwrap_or_default(), "")));
    found.chain(held.map(|it| TestCase::new(plain(&inert(&it.name)), TestCaseStatus::success()))).chain(open).collect()
}

fn comparison_cases(suite: &SuiteReport) -> Vec<TestCase> {
    let status = match suite.status {
        Status::Passed if suite.cases > 0 => TestCaseStatus::success(),
        Status::Passed => outcome(TestCaseStatus::skipped(), "uncompared", &suite.outcome(), ""),
        Status::Inconclusive => failed("inconclusive", &suite.outcome(), &Screen::default().suite(suite)),
        _ => return discovery_cases(suite),
    };
    vec![TestCase::new(WHOLE, status)]
}

fn test_suite(suite: &SuiteReport) -> TestSuite {
    let relation = |it: &RelationReport| TestCase::new(plain(&inert(&it.name)), relation_status(suite, it));
    let mut cases = match suite.command {
        Command::Check => suite.relations.iter().map(relation).collect(),
        Command::Mutate => vec![score_case(suite)],
        Command::Discover => discovery_cases(suite),
        Command::Compare => comparison_cases(suite),
    };
    if suite.status >= Status::Error {
        let message =
            suite.errors.first().or(suite.stopped.as_ref()).and_then(|it| it.lines().next()).unwrap_or_default();
        let error = TestCaseStatus::non_success(NonSuccessKind::Error);
        cases.push(TestCase::new(WHOLE, outcome(error, "error", message, &inert(&suite.errors.join("\n")))));
    }
    let (name, time) = (plain(&inert(&suite.name)), Duration::try_from_secs_f64(suite.seconds).unwrap_or_default());
    // Relations share their calls, so none has a time of its own.
    let share = time / cases.len().max(1) as u32;
    cases.iter_mut().for_each(|case| _ = case.set_classname(&name).set_time(share));
    let mut tests = TestSuite::new(name);
    tests.set_time(time).add_property(("seed", &*suite.seed.to_string())).add_test_cases(cases);
    tests
}

pub fn document(report: &Report) -> String {
    let mut document = quick_junit::Report::new("morphcheck");
    document.add_test_suites(report.suites.iter().map(test_suite));
    let text = document.to_string().expect("it is written to memory");
    // Jenkins' schema allows `skipped` on a suite, but not on the root, which has the first.
    text.replacen(&format!(" skipped=\"{}\"", document.skipped), "", 1)
}
