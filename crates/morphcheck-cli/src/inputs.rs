//! `inputs`.

use morphcheck::words::counted;
use morphcheck_check::inputs::{survey, write_cases};
use morphcheck_formula::Halt;
use morphcheck_mutate::cover;
use morphcheck_report::Status;
use morphcheck_suite::{Options, Purpose, Suite, SuiteFile};

use crate::console::{self, refusal};
use crate::flags::Inputs;
use crate::output::Output;
use crate::vocabulary::vocabulary;

pub fn inputs(flags: &Inputs) -> Result<Status, String> {
    let output = Output::json(&flags.shared.json)?;
    let options = Options { seed: flags.seed, cases: flags.cases, ..flags.shared.options() };
    let suite = Suite::load(SuiteFile::read(&flags.suite).map_err(refusal)?, vocabulary(), &options, Purpose::Check)?;
    output.spare(suite.files())?;
    let mut report = survey(&suite).map_err(|problem| suite.file.render(&problem))?;
    output.print(&report.to_text());
    let to_mutate = || Suite::load(suite.file.clone(), vocabulary(), &options, Purpose::Mutate);
    match flags.cover.then(to_mutate).transpose()?.as_ref().map(cover) {
        Some(Ok(found)) => output.print(&output.screen.cover(report.cover.insert(found))),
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
