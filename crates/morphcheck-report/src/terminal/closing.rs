//! The last line: the verdict, and the next step.

use super::{GREEN, Page, RED, Screen, YELLOW};
use crate::mutation::MutantStatus;
use crate::{Command, Report, Status};

/// Who asked for the report, and so which steps are at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Shell,
    /// `check` of a function with no suite, which `mutate` would need.
    Function,
    /// `morphcheck.check` or `morphcheck.discover`.
    Python,
    Replay,
}

fn next_step(report: &Report, reader: Reader) -> &'static str {
    let suites = || report.suites.iter();
    let failures = || suites().flat_map(|it| &it.failures);
    // `merge` may join the reports of several commands, and a failure then matters most.
    let is_of = |command| report.is_of(command) && failures().all(|it| it.expected);
    let is_mutation = is_of(Command::Mutate);
    let mutants = || suites().flat_map(|it| &it.mutants).filter(|_| is_mutation);
    let survivors = || mutants().filter(|it| it.status == MutantStatus::Survived);
    let has = |status| mutants().any(|it| it.status == status);
    let is_python = reader == Reader::Python;
    match report.status {
        Status::Error => "correct what the error names, and run it again",
        Status::Interrupted if report.is_of(Command::Discover) || report.is_of(Command::Compare) => "run it again",
        Status::Interrupted => "add --resume to go on from here",
        _ if suites().any(|it| it.shard.is_some()) => "`morphcheck merge` gives the verdict on all the shards",
        Status::Inconclusive if report.is_of(Command::Compare) => {
            "give calls that reach the rest, with --example or --calls"
        }
        Status::Inconclusive if report.is_of(Command::Discover) => {
            "give it an example call or inputs that matter to it, or a larger budget"
        }
        Status::Inconclusive => "remove the cause that is given above, and run it again",
        Status::Failed if is_of(Command::Compare) => "run the Python above, and decide whether the change is meant",
        Status::Passed if report.is_of(Command::Compare) => {
            "further calls to start from, by --calls or --example, would show more"
        }
        Status::Failed if is_of(Command::Discover) => "run the Python above to see it without morphcheck",
        Status::Passed if report.is_of(Command::Discover) && is_python => "write=FILE keeps what holds as a suite",
        Status::Passed if report.is_of(Command::Discover) => "--write FILE keeps what holds for a function as a suite",
        _ if is_mutation && survivors().next().is_some() && survivors().all(|it| it.reached == Some(false)) => {
            "raise --cases or widen the inputs, to reach what was MISSED"
        }
        _ if has(MutantStatus::Survived) => "add a relation that catches what was MISSED",
        _ if has(MutantStatus::Untriaged) => "run it with triage, to learn which of them matter",
        _ if has(MutantStatus::Indistinct) => "--full shows them; none was seen to change an answer",
        _ if is_mutation && mutants().next().is_none() => "choose other code, or name its files in `sources`",
        _ if is_mutation => "--full shows what each relation detects",
        Status::Passed if reader == Reader::Replay && failures().next().is_none() => {
            "run the check or the test that found it, for the other cases"
        }
        _ if reader == Reader::Replay => "mend it, and replay it again",
        Status::Failed if failures().all(|it| it.expected) => "remove the `expect`",
        _ if failures().any(|it| it.saved.is_some()) && is_python => "the replay command shows each call",
        _ if failures().any(|it| it.saved.is_some()) => "the replay command shows each call, and --html FILE draws it",
        _ if failures().next().is_some() && is_python => "the report's `html` draws each call",
        _ if failures().next().is_some() => "--html FILE draws each call",
        _ if reader != Reader::Shell && suites().all(|it| it.exhaustive) => "further inputs would show more",
        _ if is_python => "more `cases` look further",
        _ if reader == Reader::Function => "--cases 10000 looks further",
        _ => "`morphcheck mutate` shows which faults in the source would get through",
    }
}

impl Screen {
    pub fn closing(self, report: &Report, reader: Reader) -> String {
        let (style, verdict) = match report.status {
            Status::Passed => (GREEN, "passed"),
            Status::Inconclusive => (YELLOW, "inconclusive"),
            Status::Failed => (RED, "failed"),
            Status::Error => (RED, "error"),
            Status::Interrupted => (YELLOW, "interrupted"),
        };
        let mut page = Page::new(self);
        page.title(style, verdict, &format!(": {}. Next: {}.", report.headline(), next_step(report, reader)));
        page.text
    }
}
