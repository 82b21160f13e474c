//! `mutate`.

use std::time::Instant;

use morphcheck_formula::Halt;
use morphcheck_mutate::{Request, Selection, check_names};
use morphcheck_report::elements::Elements;
use morphcheck_report::{FORMAT, Status, SuiteReport};
use morphcheck_run::store::files::json_text;
use morphcheck_suite::{Purpose, Suite, SuiteFile, find_suites};

use crate::console::{Bar, refusal};
use crate::destination::Format;
use crate::flags::Mutate;
use crate::output::Output;
use crate::slurm;
use crate::suites::{load_all, share_of, title};
use crate::vocabulary::vocabulary;

pub fn mutate(flags: &Mutate) -> Result<Status, String> {
    let began = Instant::now();
    let mut output = Output::of_run(&flags.run, &flags.shared.json, &flags.documents)?;
    if flags.run.as_task.is_none() {
        output = output.with(Format::Elements, &flags.elements)?;
    }
    let paths =
        flags.targets.iter().map(|target| find_suites(target)).collect::<Result<Vec<_>, _>>().map_err(refusal)?;
    let files = paths.concat().iter().map(|path| SuiteFile::read(path)).collect::<Result<_, _>>().map_err(refusal)?;
    let suites =
        load_all(files, |file| Suite::load(file, vocabulary(), &flags.run.options(&flags.shared), Purpose::Mutate))?;
    output.spare(suites.iter().flat_map(Suite::files))?;
    let selection = Selection {
        operators: flags.operators.clone(),
        files: flags.files.clone(),
        functions: flags.functions.clone(),
        since: flags.diff.clone(),
        is_strict: suites.len() == 1,
    };
    check_names(&suites, &selection).map_err(refusal)?;
    if flags.list {
        return list(&suites, &selection, &mut output);
    }
    let request = Request {
        selection,
        triages: !flags.no_triage,
        is_per_input: flags.per_input,
        is_first_kill: flags.first_kill,
        compared: flags.compare.clone(),
        fail_under: flags.fail_under,
    };
    let mut elements = Elements::default();
    let here = suites.iter().enumerate().map(|(position, suite)| {
        let (share, bar) = (share_of(flags.run.budget, began, suites.len() - position), Bar::new(&suite.file.name));
        let report = morphcheck_mutate::mutate(suite, &request, share, &|progress| bar.show(progress));
        SuiteReport { name: title(suite, &suites), ..report }
    });
    let elsewhere = slurm::run(&flags.run)?;
    let runs_here = elsewhere.is_none();
    let mut has_mutants = false;
    for (position, mut report) in
        elsewhere.into_iter().flatten().chain(runs_here.then_some(here).into_iter().flatten()).enumerate()
    {
        // One suite among others may have nothing to mutate, but a required score must rest on something.
        has_mutants |= report.mutation.is_some();
        let needs_mutants = flags.fail_under.is_some() && flags.diff.is_none();
        if needs_mutants && !has_mutants && position + 1 == suites.len() && report.status == Status::Passed {
            report.status = Status::Inconclusive;
            report.notes.insert(0, "no suite has a mutant, so there is no score for --fail-under".into());
        }
        elements.add(&report);
        let status = report.status;
        output.add(report);
        if status == Status::Interrupted && runs_here {
            break;
        }
    }
    let status = output.finish();
    output.write(Format::Elements, || json_text(&elements.to_json())).and(status)
}

fn list(suites: &[Suite], selection: &Selection, output: &mut Output) -> Result<Status, String> {
    let mut listings = Vec::new();
    for suite in suites {
        let listing = match morphcheck_mutate::list(suite, selection) {
            Ok(listing) => listing,
            Err(Halt::Broken(problem)) => return Err(suite.file.render(&problem)),
            Err(Halt::Interrupted) => return Ok(Status::Interrupted),
        };
        output.print_part(&output.screen.listing(&listing));
        listings.push(listing);
    }
    output.write_json(&serde_json::json!({ "format": FORMAT, "suites": listings })).map(|()| Status::Passed)
}
