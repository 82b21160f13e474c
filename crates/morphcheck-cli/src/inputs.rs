//! `inputs`.

use morphcheck::words::counted;
use morphcheck_formula::call::Halt;
use morphcheck_report::{Status, terminal};
use morphcheck_suite::inputs::{survey, write_cases};
use morphcheck_suite::mutate::cover;
use morphcheck_suite::{Options, Suite, SuiteFile};

use crate::console::{self, refusal};
use crate::flags::Inputs;
use crate::output::Output;

pub fn inputs(flags: &Inputs) -> Result<Status, String> {
    let output = Output::json(&flags.shared.json)?;
    let options = Options { seed: flags.seed, cases: flags.cases, ..flags.shared.options() };
    let suite = Suite::load(SuiteFile::read(&flags.suite).map_err(refusal)?, &options)?;
    output.spare(suite.files())?;
    let mut report = survey(&suite).map_err(|problem| suite.file.render(&problem))?;
    output.print(&report.to_text());
    match flags.cover.then(|| Suite::load_to_mutate(suite.file.clone(), &options)).transpose()?.as_ref().map(cover) {
        Some(Ok(found)) => output.print(&terminal::cover(report.cover.insert(found))),
        Some(Err(Halt::Broken(problem))) => return Err(suite.file.render(&problem)),
        Some(Err(Halt::Interrupted)) => return Ok(Status::Interrupted),
        None => {}
    }
    output.write_json(&report)?;
    match flags.write.as_deref().map(|folder| write_cases(&suite, folder)) {
        Some(Ok(count)) => console::error(&format!("wrote {}", counted(count, "file"))),
        Some(Err(Halt::Broken(problem))) => return Err(refusal(problem)),
        Some(Err(Halt::Interrupted)) => return Ok(Status::Interrupted),
        None => {}
    }
    Ok(Status::Passed)
}
