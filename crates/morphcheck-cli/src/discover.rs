//! `discover`.

use morphcheck_discover::Request;
use morphcheck_formula::Problem;
use morphcheck_formula::discovery::Narrowing;
use morphcheck_report::terminal::Reader;
use morphcheck_report::{Level, Status};
use morphcheck_suite::Options;

use crate::console::{Bar, refusal};
use crate::flags::Discover;
use crate::output::Output;
use crate::vocabulary::vocabulary;

pub fn discover(flags: &Discover) -> Result<Status, String> {
    if flags.shared.simulator.is_some() {
        return Err(refusal(Problem::new("`discover` flies no missions, so it takes no --simulator")));
    }
    let mut output = Output::new(&flags.shared.json, &flags.documents)?;
    if flags.known_as.is_some() {
        output.reader = Reader::Python;
    }
    let (form, dtypes, jobs) = (flags.takes, flags.dtypes.clone(), flags.jobs.map(usize::from));
    let request = Request {
        target: &flags.target,
        known_as: flags.known_as.as_deref(),
        required: &flags.required,
        globs: &flags.inputs,
        examples: &flags.examples,
        set: &flags.set,
        calls: flags.calls.as_deref(),
        write: flags.write.as_deref(),
        narrowing: Narrowing { form, dtypes, sides: flags.size, values: flags.values },
        rounds: flags.rounds.into(),
        vocabulary: vocabulary(),
        budget: flags.budget,
        options: Options { seed: Some(flags.seed), jobs, fail_fast: flags.fail_fast, ..flags.shared.options() },
    };
    let found = {
        let bar = Bar::new("discover");
        morphcheck_discover::discover(&request, &|progress| bar.show(progress))?
    };
    let ranking = found.is_many.then(|| output.screen.ranking(&found.reports, &found.left_out));
    for report in found.reports {
        // Among many functions, the ranking says enough of those that have nothing grave.
        if found.is_many && report.findings.iter().all(|finding| finding.level == Level::Refusal) {
            output.keep(report);
        } else {
            output.add(report);
        }
    }
    ranking.iter().for_each(|ranking| output.print_part(ranking));
    output.finish()
}
