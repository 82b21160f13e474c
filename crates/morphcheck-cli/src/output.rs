//! Where the results go.

use std::path::{Path, PathBuf};

use morphcheck_formula::Problem;
use morphcheck_report::terminal::{Reader, Screen};
use morphcheck_report::{Command, Report, Status, SuiteReport, html, junit, markdown};
use morphcheck_run::store::files::{file_id, json_text, write_whole};

use crate::console::{self, refusal};
use crate::destination::{Format, real_path};
use crate::flags::{Documents, Run};

pub struct Output<'a> {
    files: Vec<(Format, &'a Path)>,
    suites: Vec<SuiteReport>,
    pub screen: Screen,
    pub reader: Reader,
    /// The positions of the suites that are printed last, where the eye lands.
    held_back: Vec<usize>,
    /// Whether the last part that was printed had paragraphs; none before the first.
    was_long: Option<bool>,
}

fn is_standard_output(path: &Path) -> bool {
    path == Path::new("-")
}

fn unwritable(path: &Path, cause: impl std::fmt::Display) -> String {
    refusal(Problem::new(format!("cannot write the report to {}: {cause}", path.display())))
}

fn spare_other_files(format: Format, path: &Path) -> Result<(), String> {
    if !is_standard_output(path) && format.would_destroy(path) {
        return Err(unwritable(
            path,
            "that file is not an earlier report of this kind; remove it, or choose another name",
        ));
    }
    Ok(())
}

impl<'a> Output<'a> {
    pub fn json(json: &'a Option<PathBuf>) -> Result<Self, String> {
        let (files, suites, held_back, was_long) = Default::default();
        Self { files, suites, screen: console::screen(false), reader: Reader::Shell, held_back, was_long }
            .with(Format::Json, json)
    }

    pub fn new(json: &'a Option<PathBuf>, documents: &'a Documents) -> Result<Self, String> {
        let output = Self { screen: console::screen(documents.verbose), ..Self::json(json)? };
        output.with(Format::Html, &documents.html)?.with(Format::Junit, &documents.junit)
    }

    /// A task of a job array has its parent's flags, and must leave their files alone.
    pub fn of_run(run: &'a Run, json: &'a Option<PathBuf>, documents: &'a Documents) -> Result<Self, String> {
        if run.as_task.is_some() { Self::json(&run.as_task) } else { Self::new(json, documents) }
    }

    /// Refuses now a report that couldn't be written after the run.
    pub fn with(mut self, format: Format, path: &'a Option<PathBuf>) -> Result<Self, String> {
        let Some(path) = path.as_deref() else { return Ok(self) };
        if self.files.iter().any(|(_, other)| real_path(other) == real_path(path)) {
            return Err(refusal(Problem::new(format!("two reports can't both go to {}", path.display()))));
        }
        if !is_standard_output(path) && (path.is_dir() || path.ancestors().skip(1).any(Path::is_file)) {
            return Err(unwritable(path, "a folder or a file is in the way"));
        }
        if path.extension().is_some_and(|extension| extension == "toml") {
            return Err(unwritable(path, "that is a suite's name, not a report's"));
        }
        spare_other_files(format, path)?;
        self.files.push((format, path));
        Ok(self)
    }

    /// Refuses a report in the place of a file that the command reads, even if that is a report itself.
    pub fn spare(&self, read: impl IntoIterator<Item = PathBuf>) -> Result<(), String> {
        let files = self.files.iter().map(|it| it.1).filter(|path| !is_standard_output(path));
        let taken = Vec::from_iter(files.filter_map(|path| Some((file_id(path)?, path))));
        if taken.is_empty() {
            return Ok(());
        }
        let clash = |other: PathBuf| file_id(&other).and_then(|id| taken.iter().find(|it| it.0 == id));
        read.into_iter()
            .find_map(clash)
            .map_or(Ok(()), |(_, path)| Err(unwritable(path, "this command reads that file")))
    }

    pub fn print(&self, text: &str) {
        if !self.files.iter().any(|(_, path)| is_standard_output(path)) {
            console::result(text);
        }
    }

    /// Prints it, with an empty line between it and the part before, unless both are short.
    pub fn print_part(&mut self, text: &str) {
        let is_long = text.contains("\n\n");
        let is_apart = self.was_long.replace(is_long).is_some_and(|was_long| was_long || is_long);
        self.print(&format!("{}{text}", if is_apart { "\n" } else { "" }));
    }

    pub fn add(&mut self, suite: SuiteReport) {
        let is_plain_pass = suite.status == Status::Passed && suite.failures.is_empty();
        match suite.command {
            _ if suite.relations.is_empty() && !suite.errors.is_empty() => {}
            Command::Check if !is_plain_pass => self.held_back.push(self.suites.len()),
            _ => self.print_part(&self.screen.suite(&suite)),
        }
        self.keep(suite);
    }

    /// Adds a suite to the report files without printing it.
    pub fn keep(&mut self, suite: SuiteReport) {
        suite.errors.iter().for_each(|error| console::error(error));
        self.suites.push(suite);
    }

    /// Writes every report file, even if an earlier one can't be written.
    pub fn finish(&mut self) -> Result<Status, String> {
        let report = Report::new(std::mem::take(&mut self.suites));
        let mut last = Vec::from_iter(self.held_back.iter().map(|&at| &report.suites[at]));
        last.sort_by_key(|suite| (suite.failures.iter().any(|it| !it.expected), suite.status));
        last.into_iter().for_each(|suite| self.print_part(&self.screen.suite(suite)));
        let written = [
            self.write(Format::Json, || json_text(&report)),
            self.write(Format::Junit, || junit::document(&report)),
            self.write(Format::Html, || html::page(&report)),
            self.write(Format::Markdown, || markdown::summary(&report)),
        ];
        written.into_iter().collect::<Result<(), _>>()?;
        if self.was_long.is_some() {
            self.print_part(&self.screen.closing(&report, self.reader));
        }
        Ok(report.status)
    }

    pub fn write_json(&self, report: &impl serde::Serialize) -> Result<(), String> {
        self.write(Format::Json, || json_text(report))
    }

    pub fn write<T: AsRef<[u8]>>(&self, format: Format, content: impl FnOnce() -> T) -> Result<(), String> {
        match self.files.iter().find(|(own, _)| *own == format) {
            Some((_, path)) if is_standard_output(path) => console::raw(content()),
            Some((_, path)) => {
                // The run itself may have put a file there.
                spare_other_files(format, path)?;
                write_whole(path, content().as_ref()).map_err(|error| unwritable(path, error))?;
            }
            None => {}
        }
        Ok(())
    }
}
