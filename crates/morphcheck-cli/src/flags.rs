//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use morphcheck::space::Limit;
use morphcheck_suite::{Options, parse_cases, parse_duration};

const EXIT_CODES: &str = "\
Exit codes:
    0  everything held, or failed as `expect` said it would
    1  a failure was found
    2  bad usage, suite or input file, or a subject that doesn't build or load
    3  inconclusive: a relation checked no case, or the run was cut short
  130  interrupted; the results so far are written";

const CHECK_EXAMPLES: &str = "\
Examples:
  morphcheck check                          every *.morph.toml under this folder
  morphcheck check edges.morph.toml --cases 10000
  morphcheck check edges.py:sobel --use symmetry --inputs 'scans/*.png'";

/// Tests programs that nobody can write expected outputs for, by checking relations between their runs
#[derive(Parser)]
#[command(name = "morphcheck", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run suites: find failures, shrink them and explain them
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Check),
    /// Rerun one saved failure, showing every call
    Replay(Replay),
    /// Count, classify or write out a suite's cases, without running it
    Inputs(Inputs),
    /// List the built-in relations, families and formula functions
    Catalog {
        /// A relation, a family or a function; or `functions` for all of those
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct Check {
    /// Suite files, folders of them, or a function as file.py:name [default: this folder]
    #[arg(value_name = "SUITE|DIR")]
    pub targets: Vec<PathBuf>,
    /// For a function: the catalog relations or families that it must obey
    #[arg(long = "use", value_name = "NAME", value_delimiter = ',')]
    pub uses: Vec<String>,
    /// For a function: the files to give it [default: generated images]
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    pub inputs: Vec<String>,
    /// Where the random cases start from [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Cases for each relation [default: 1000]
    #[arg(long, value_name = "N|all", value_parser = parse_cases)]
    cases: Option<Limit>,
    /// Start no case after this long, such as 30s; without a number of cases, run until then
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub budget: Option<Duration>,
    /// Workers that run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Stop at the first unexpected failure
    #[arg(long)]
    pub fail_fast: bool,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Replay {
    /// A file in a suite's .failures folder
    pub failure: PathBuf,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Inputs {
    pub suite: PathBuf,
    /// Write every case into this folder, as PNG, NPY or JSON files
    #[arg(long, value_name = "DIR")]
    pub write: Option<PathBuf>,
    /// As for check
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// As for check
    #[arg(long, value_name = "N|all", value_parser = parse_cases)]
    pub cases: Option<Limit>,
    /// Also write the counts and classes as JSON; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

#[derive(Args)]
pub struct Shared {
    /// Also write the report as JSON; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// The interpreter for Python subjects [default: the active virtual environment, else the nearest .venv, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
}

impl Shared {
    pub fn options(&self) -> Options {
        // Subjects run in their suite's folder. Links stay as they are, since a virtual environment is found by one.
        let anchored = |path: &PathBuf| {
            std::path::absolute(path).ok().filter(|_| path.components().count() > 1).unwrap_or(path.clone())
        };
        Options { python: self.python.as_ref().map(anchored), ..Options::default() }
    }
}

impl Check {
    pub fn options(&self) -> Options {
        let Self { seed, cases, budget, fail_fast, .. } = *self;
        Options { seed, cases, budget, jobs: self.jobs.map(usize::from), fail_fast, ..self.shared.options() }
    }
}
