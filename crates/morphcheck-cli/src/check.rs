//! `check` and `replay`.

use std::path::PathBuf;
use std::time::Instant;

use morphcheck_formula::Problem;
use morphcheck_report::Status;
use morphcheck_report::terminal::Reader;
use morphcheck_run::store::orphans::find_orphans;
use morphcheck_suite::{Options, Purpose, Suite, SuiteFile, find_suites};

use crate::console::{Bar, refusal};
use crate::destination::Format;
use crate::flags::{Check, Replay};
use crate::output::Output;
use crate::slurm;
use crate::suites::{load_all, share_of, title};
use crate::vocabulary::vocabulary;

fn suite_files(flags: &Check) -> Result<Vec<SuiteFile>, Problem> {
    if let (Some(name), [path]) = (&flags.for_caller, &flags.targets[..]) {
        return Ok(vec![SuiteFile::for_caller(path, name)?]);
    }
    let here = [PathBuf::from(".")];
    let targets = if flags.targets.is_empty() { &here[..] } else { &flags.targets };
    let mut files: Vec<SuiteFile> = Vec::new();
    let is_of_function = !flags.uses.is_empty() || !flags.inputs.is_empty();
    for target in targets {
        match target.to_str().filter(|text| text.contains(':') && !target.exists()) {
            Some(function) if flags.uses.is_empty() => {
                return Err(Problem::new(format!("say what must be true of {function}"))
                    .help("add --use symmetry; `morphcheck catalog` lists the choices"));
            }
            Some(function) => files.push(SuiteFile::for_function(function, &flags.uses, &flags.inputs)?),
            None if is_of_function || target.extension().is_some_and(|it| it == "py") => {
                let help = "a function is checked as in: morphcheck check edges.py:sobel --use symmetry; a suite takes neither --use nor --inputs";
                return Err(Problem::new(format!("{} names no function", target.display())).help(help));
            }
            None => files
                .extend(find_suites(target)?.iter().map(|path| SuiteFile::read(path)).collect::<Result<Vec<_>, _>>()?),
        }
    }
    Ok(files)
}

pub fn check(flags: &Check) -> Result<Status, String> {
    let began = Instant::now();
    let mut output = Output::of_run(&flags.run, &flags.shared.json, &flags.documents)?;
    if flags.for_caller.is_some() {
        output.reader = Reader::Python;
    } else if !flags.uses.is_empty() {
        output.reader = Reader::Function;
    }
    let options = Options {
        orphans: if flags.for_caller.is_some() { Vec::new() } else { find_orphans(&flags.targets) },
        guided: flags.guided.then_some(true),
        corpus: flags.corpus.clone(),
        ..flags.run.options(&flags.shared)
    };
    let suites = load_all(suite_files(flags).map_err(refusal)?, |file| {
        Suite::load(file, vocabulary(), &options, Purpose::Check)
    })?;
    output.spare(suites.iter().flat_map(Suite::files))?;
    if let Some(reports) = slurm::run(&flags.run)? {
        reports.into_iter().for_each(|report| output.add(report));
        return output.finish();
    }
    for (position, suite) in suites.iter().enumerate() {
        let share = share_of(flags.run.budget, began, suites.len() - position);
        let mut report = {
            let bar = Bar::new(&suite.file.name);
            morphcheck_check::check(suite, share, &|progress| bar.show(progress))
        };
        report.name = title(suite, &suites);
        let status = report.status;
        let fails_fast = flags.run.fail_fast && flags.run.shard.is_none();
        let is_last = status == Status::Interrupted || (fails_fast && status == Status::Failed);
        let rest = Vec::from_iter(suites[position + 1..].iter().filter(|_| is_last).map(|it| title(it, &suites)));
        report.notes.extend((!rest.is_empty()).then(|| format!("these suites were not run: {}", rest.join(", "))));
        output.add(report);
        if is_last {
            break;
        }
    }
    output.finish()
}

pub fn replay(flags: &Replay) -> Result<Status, String> {
    let mut output = Output::new(&flags.shared.json, &flags.documents)?.with(Format::Mcap, &flags.mcap)?;
    let replay =
        morphcheck_check::replay::replay(&flags.failure, vocabulary(), &flags.shared.options(), flags.mcap.is_some())?;
    output.reader = Reader::Replay;
    let mut first = 1;
    for (heading, calls) in &replay.calls {
        output.print(&output.screen.calls(heading, first, calls));
        first += calls.len();
    }
    output.add(replay.report);
    let status = output.finish()?;
    match replay.recording {
        Some(recording) => output.write(Format::Mcap, || recording)?,
        None if flags.mcap.is_some() && status != Status::Error => {
            return Err(refusal(Problem::new(
                "there is nothing to write as MCAP: no flight of this case came to its end",
            )));
        }
        None => {}
    }
    Ok(status)
}
