//! `merge`.

use std::path::Path;

use morphcheck_formula::Problem;
use morphcheck_report::text::inert;
use morphcheck_report::{Report, Status, SuiteReport};

use crate::console::refusal;
use crate::destination::was_meant_to_be_read;
use crate::flags::Merge;
use crate::output::Output;

pub fn read(path: &Path) -> Result<Report, Problem> {
    Report::parse(&morphcheck_run::store::files::read_stored(path)?)
        .map_err(|flaw| Problem::new(format!("{} {flaw}", path.display())))
}

/// One report for each suite, from reports with the names of their files.
pub fn join(reports: Vec<(String, Report)>) -> Result<Vec<SuiteReport>, Problem> {
    let mut suites: Vec<Vec<(String, SuiteReport)>> = Vec::new();
    for (file, report) in reports {
        // One run may hold two suites of one name, as when a function is checked in two files.
        let mut taken = Vec::new();
        for suite in report.suites {
            let is_same = |&at: &usize| {
                !taken.contains(&at) && (&suites[at][0].1.name, suites[at][0].1.command) == (&suite.name, suite.command)
            };
            let at = (0..suites.len()).find(is_same).unwrap_or(suites.len());
            suites.resize_with(suites.len().max(at + 1), Vec::new);
            suites[at].push((file.clone(), suite));
            taken.push(at);
        }
    }
    let one = |mut parts: Vec<(String, SuiteReport)>| match &parts[..] {
        _ if parts.iter().any(|it| it.1.shard.is_some()) => crate::shards::join(parts),
        [(first, suite), (second, _), ..] => Err(Problem::new(format!(
            "{first} and {second} both hold the suite {}; only shards and different suites can be joined",
            suite.name
        ))),
        _ => Ok(parts.remove(0).1),
    };
    suites.into_iter().map(one).collect()
}

pub fn merge(flags: &Merge) -> Result<Status, String> {
    let mut output = Output::new(&flags.json, &flags.documents)?;
    output.spare(flags.reports.iter().cloned())?;
    let reports = flags.reports.iter().map(|path| Ok((path.display().to_string(), read(path)?)));
    let suites = reports.collect::<Result<_, _>>().and_then(join);
    let suites = suites.map_err(|it| refusal(Problem { message: inert(&it.message), ..it }))?;
    let names = Vec::from_iter(suites.iter().map(|it| it.name.as_str()));
    if let Some(path) = flags.json.as_ref().filter(|it| was_meant_to_be_read(it, &flags.reports, &names)) {
        let message = format!("cannot write the report to {}: it holds a shard or another suite", path.display());
        return Err(refusal(
            Problem::new(message).help("name the merged report first, as in --json all.json shard-*.json"),
        ));
    }
    for mut suite in suites {
        suite.errors = suite.errors.iter().map(|error| inert(error)).collect();
        output.add(suite);
    }
    output.finish()
}
