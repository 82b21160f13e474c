//! Where the results go.

use std::path::Path;

use morphcheck_formula::problem::Problem;
use morphcheck_report::{Report, Status, SuiteReport};
use morphcheck_suite::storage::{json_text, write_whole};

use crate::check::refusal;
use crate::console;

pub struct Output<'a> {
    json: Option<&'a Path>,
    suites: Vec<SuiteReport>,
    /// Standard output is another's.
    is_quiet: bool,
}

impl<'a> Output<'a> {
    /// Refuses now a report that couldn't be written after the run.
    pub fn new(json: Option<&'a Path>) -> Result<Self, String> {
        let output = Self { json, suites: Vec::new(), is_quiet: false };
        if let Some(path) = output.json.filter(|_| !output.is_json_only()) {
            let blocked = path.is_dir() || path.ancestors().skip(1).any(Path::is_file);
            if blocked || path.extension().is_some_and(|extension| extension == "toml") {
                let cause =
                    if blocked { "a folder or a file is in the way" } else { "that is a suite's name, not a report's" };
                return Err(refusal(Problem::new(format!("cannot write the report to {}: {cause}", path.display()))));
            }
        }
        Ok(output)
    }

    /// For a second file of the same run.
    pub fn yield_to(&mut self, other: &Self) -> Result<(), String> {
        self.is_quiet = other.is_json_only();
        match self.json.filter(|_| self.json == other.json) {
            Some(path) => Err(refusal(Problem::new(format!("two reports can't both go to {}", path.display())))),
            None => Ok(()),
        }
    }

    fn is_json_only(&self) -> bool {
        self.json == Some(Path::new("-"))
    }

    pub fn print(&self, text: &str) {
        if !self.is_json_only() && !self.is_quiet {
            console::result(text);
        }
    }

    /// `text` is the report as people read it.
    pub fn add(&mut self, text: String, suite: SuiteReport) {
        if !suite.relations.is_empty() || suite.errors.is_empty() {
            self.print(&format!("{}{text}", if self.suites.is_empty() { "" } else { "\n" }));
        }
        suite.errors.iter().for_each(|error| console::error(error));
        self.suites.push(suite);
    }

    pub fn finish(mut self) -> Result<Status, String> {
        let report = Report::new(std::mem::take(&mut self.suites));
        self.write_json(&report).map(|()| report.status)
    }

    pub fn write_json(&self, report: &impl serde::Serialize) -> Result<(), String> {
        match self.json {
            Some(_) if self.is_json_only() => console::raw(&json_text(report)),
            Some(path) => write_whole(path, json_text(report).as_bytes()).map_err(|error| {
                refusal(Problem::new(format!("cannot write the report to {}: {error}", path.display())))
            })?,
            None => {}
        }
        Ok(())
    }
}
