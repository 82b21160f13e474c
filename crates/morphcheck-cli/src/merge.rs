//! `merge`.

use std::path::Path;

use morphcheck_formula::problem::Problem;
use morphcheck_report::text::inert;
use morphcheck_report::{Command, Report, Status, SuiteReport, terminal};

use crate::check::refusal;
use crate::flags::Merge;
use crate::output::Output;

pub fn merge(flags: &Merge) -> Result<Status, String> {
    let mut output = Output::new(&flags.json, &flags.documents)?;
    let refuse = |message: String| refusal(Problem::new(inert(&message)));
    let mut suites: Vec<(&Path, SuiteReport)> = Vec::new();
    for path in &flags.reports {
        let text = morphcheck_formula::text::read(path).map_err(refusal)?;
        let report = Report::parse(&text).map_err(|flaw| refuse(format!("{} {flaw}", path.display())))?;
        let is_repeated =
            |old: &SuiteReport| report.suites.iter().any(|it| (&it.name, it.command) == (&old.name, old.command));
        if let Some((other, suite)) = suites.iter().find(|(_, suite)| is_repeated(suite)) {
            let (first, second, name) = (other.display(), path.display(), &suite.name);
            return Err(refuse(format!(
                "{first} and {second} both hold the suite {name}; only different suites can be joined"
            )));
        }
        suites.extend(report.suites.into_iter().map(|suite| (path.as_path(), suite)));
    }
    for (_, mut suite) in suites {
        suite.errors = suite.errors.iter().map(|error| inert(error)).collect();
        let text = match suite.command {
            Command::Check => terminal::suite(&suite),
            Command::Discover => terminal::discovery(&suite),
            Command::Mutate => terminal::mutation(&suite, false),
        };
        output.add(text, suite);
    }
    output.finish()
}
