//! A whole report in a few words.

use morphcheck::results::Verdict;
use morphcheck::words::{counted, grouped};

use crate::comparison::is_repeat;
use crate::{Command, Level, Report, Status, SuiteReport};

impl Report {
    pub(crate) fn is_of(&self, command: Command) -> bool {
        self.suites.iter().any(|it| it.command == command)
    }

    fn findings(&self, level: Level) -> u64 {
        let own = |(at, suite): (usize, &SuiteReport)| {
            suite.findings.iter().filter(|it| it.level == level && !is_repeat(&self.suites, at, it)).count() as u64
        };
        self.suites.iter().enumerate().map(own).sum()
    }

    pub(crate) fn headline(&self) -> String {
        let suites = || self.suites.iter();
        let failures =
            |expected| suites().flat_map(|it| &it.failures).filter(|it| it.expected == expected).count() as u64;
        let held = suites().flat_map(|it| &it.relations).filter(|it| it.verdict == Verdict::Held).count() as u64;
        let scored = || suites().flat_map(|it| &it.mutants).filter(|it| it.status.is_scored());
        let (mutants, missed) = (scored().count() as u64, scored().filter(|it| it.got_through()).count());
        let findings =
            |level: Level| Some(self.findings(level)).filter(|&it| it > 0).map(|it| counted(it, level.name()));
        let found = Vec::from_iter([Level::Fault, Level::Suspect, Level::Difference].into_iter().filter_map(findings));
        let compared = suites().filter(|it| it.cases > 0).count() as u64;
        match self.status {
            Status::Interrupted => "the run was cut short".into(),
            Status::Error if self.is_of(Command::Compare) => "some functions could not be compared".into(),
            Status::Error => "a suite could not run".into(),
            _ if failures(false) > 0 => format!("{} found", counted(failures(false), "failure")),
            _ if !found.is_empty() => format!("{} found", found.join(" and ")),
            _ if suites().any(|it| !it.unmet.is_empty()) => "an expected failure did not happen".into(),
            Status::Inconclusive if self.is_of(Command::Compare) => {
                "no difference found, but not all was tested".into()
            }
            Status::Inconclusive => "the run left questions open".into(),
            _ if mutants > 0 && missed == 0 => format!("none of {} got through", counted(mutants, "mutant")),
            _ if mutants > 0 => format!("{} of {} got through", grouped(missed), counted(mutants, "mutant")),
            _ if failures(true) > 0 => format!("{}, as expected", counted(failures(true), "failure")),
            Status::Failed => "the run failed".into(),
            Status::Passed if self.is_of(Command::Mutate) => "nothing to mutate".into(),
            Status::Passed if self.is_of(Command::Compare) && compared == 0 => "no function was compared".into(),
            Status::Passed if self.is_of(Command::Compare) => {
                format!("no difference found in {}", counted(compared, "function"))
            }
            Status::Passed if let Some(refusals) = findings(Level::Refusal) => {
                format!("{} held, with {refusals}", counted(held, "relation"))
            }
            Status::Passed => format!("{} held", counted(held, "relation")),
        }
    }
}
