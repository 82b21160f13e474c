//! `compare`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use morphcheck_compare::{Request, Versions};
use morphcheck_formula::Problem;
use morphcheck_report::Status;
use morphcheck_suite::{Options, parse_duration};

use crate::console::{Bar, refusal};
use crate::destination::Format;
use crate::flags::{Documents, Shared, anchored, parse_setting};
use crate::output::Output;
use crate::vocabulary::vocabulary;

pub const EXAMPLES: &str = "\
Examples:
  morphcheck compare --against main               the functions that have changed since, and those that reach them
  morphcheck compare text.py:slug --against HEAD --example 'f(\"Two words\")'
  morphcheck compare numpy:pad --against-python old/bin/python
  morphcheck compare sobel.py:sobel '{ c = \"sobel.c:sobel\", args = [\"input\", \"output\", \"width\", \"height\"] }'";

#[derive(Args)]
#[command(mut_arg("simulator", |it| it.hide(true)), mut_arg("verbose", |it| it.hide(true)))]
pub struct Compare {
    /// A function as file.py:name or module:name; a file, folder or module; a subject's table; a suite, or suite.morph.toml:subject
    #[arg(value_name = "TARGET|OLD")]
    target: Option<String>,
    /// The function to compare the first one with
    #[arg(conflicts_with_all = ["against", "against_python"])]
    new: Option<String>,
    /// The old version is that of this git revision; main...HEAD is where the two parted
    #[arg(long, value_name = "REV", conflicts_with = "against_python")]
    against: Option<String>,
    /// The old version is the one that this interpreter has
    #[arg(long, value_name = "PATH", requires = "target")]
    against_python: Option<PathBuf>,
    /// A Python call to start from, such as 'f(np.ones((4, 4)), 3, mode="wrap")'; may be repeated
    #[arg(long = "example", value_name = "CALL")]
    examples: Vec<String>,
    /// Start from the calls that `record` kept in this file
    #[arg(long, value_name = "FILE")]
    calls: Option<PathBuf>,
    /// Hold a parameter at this Python value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    set: Vec<(String, String)>,
    /// Guided cases for each function [default: until they bring nothing new]
    #[arg(long, value_name = "N")]
    cases: Option<u32>,
    /// The most time for each function. The report says if it cut the work short
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "30s")]
    budget: Duration,
    /// Where the random inputs start from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Workers that run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Where the guided search keeps its cases [default: morphcheck/corpus in your cache folder]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Also write a summary for a pull request; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    documents: Documents,
    #[command(flatten)]
    shared: Shared,
}

pub fn compare(flags: &Compare) -> Result<Status, String> {
    let versions = match (&flags.target, &flags.new, &flags.against, &flags.against_python) {
        (target, _, Some(revision), _) => Versions::Revision(target.as_deref(), revision),
        (Some(target), _, _, Some(interpreter)) => Versions::Interpreters(target, anchored(interpreter)),
        (Some(old), Some(new), ..) => Versions::Functions([old, new]),
        _ => {
            let help = "add --against HEAD, or --against-python old/bin/python, or name two functions";
            return Err(refusal(Problem::new("say what to compare with").help(help)));
        }
    };
    let mut output = Output::new(&flags.shared.json, &flags.documents)?.with(Format::Markdown, &flags.markdown)?;
    output.spare(flags.calls.clone())?;
    let (jobs, corpus) = (flags.jobs.map(usize::from), flags.corpus.clone());
    let request = Request {
        versions,
        examples: &flags.examples,
        set: &flags.set,
        calls: flags.calls.as_deref(),
        cases: flags.cases.map(u64::from),
        budget: flags.budget,
        vocabulary: vocabulary(),
        options: Options { seed: Some(flags.seed), jobs, corpus, ..flags.shared.options() },
    };
    let reports = {
        let bar = Bar::new("compare");
        morphcheck_compare::compare(&request, &|progress| bar.show(progress))?
    };
    output.print_part(&output.screen.comparison(&reports));
    reports.into_iter().for_each(|report| output.keep(report));
    output.finish()
}
