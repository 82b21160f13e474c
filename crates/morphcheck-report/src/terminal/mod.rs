//! The report as people read it. The colours are escape codes, which the caller strips where they aren't wanted.

mod closing;
mod differences;
mod failures;
mod findings;
mod mutants;
mod page;
mod tables;
mod verdicts;
mod wrap;

use anstyle::{AnsiColor, Style};

pub use closing::Reader;
use page::Page;
pub(crate) use tables::percent;
pub(crate) use verdicts::{story, tally};

use crate::{Command, SuiteReport};

const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const BOLD: Style = Style::new().bold();

const USUAL_WIDTH: usize = 120;
const LEAST_WIDTH: usize = 40;

/// How much is shown, and in how many columns.
#[derive(Clone, Copy)]
pub struct Screen {
    width: usize,
    /// The width is a terminal's. A pipe has none, and may lead to a script that looks for a command.
    has_edge: bool,
    is_verbose: bool,
}

/// For a file.
impl Default for Screen {
    fn default() -> Self {
        Self::new(None, false)
    }
}

impl Screen {
    pub fn new(width: Option<usize>, is_verbose: bool) -> Self {
        Self { width: width.unwrap_or(USUAL_WIDTH).max(LEAST_WIDTH), has_edge: width.is_some(), is_verbose }
    }

    pub fn suite(self, suite: &SuiteReport) -> String {
        match suite.command {
            Command::Check => self.checked(suite),
            Command::Discover => self.discovery(suite),
            Command::Compare => self.comparison(std::slice::from_ref(suite)),
            Command::Mutate => self.mutation(suite),
        }
    }
}
