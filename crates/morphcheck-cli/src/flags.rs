//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::vocabulary::vocabulary;
use clap::{Args, Parser, Subcommand, ValueEnum};
use morphcheck::space::Limit;
use morphcheck_formula::discovery::Form;
use morphcheck_formula::driver::Simulator;
use morphcheck_mutate::Operator;
use morphcheck_suite::{Options, Share, parse_cases, parse_duration};
use morphcheck_value::DType;

const EXIT_CODES: &str = "\
Exit codes:
    0  everything held, or failed as `expect` said it would
    1  a failure, a fault, a suspect or a difference was found, or a mutation score is under --fail-under
    2  bad usage, suite or input file, or a subject that doesn't build or load
    3  inconclusive: a relation checked no case, the run was cut short, an unmutated subject fails,
       or no input reached a changed line
  130  interrupted; the results so far are written";

const CHECK_EXAMPLES: &str = "\
Examples:
  morphcheck check                          every *.morph.toml under this folder
  morphcheck check edges.morph.toml --cases 10000
  morphcheck check edges.py:sobel --use symmetry --inputs 'scans/*.png'";

const DISCOVER_EXAMPLES: &str = "\
Examples:
  morphcheck discover filters.py:denoise
  morphcheck discover filters.py:denoise --as smoothing --write denoise.morph.toml
  morphcheck discover scipy.ndimage         every public function
  morphcheck discover '{ c = \"sobel.c:sobel\", args = [\"input\", \"output\", \"width\", \"height\"] }'";

const MUTATE_EXAMPLES: &str = "\
Examples:
  morphcheck mutate edges.morph.toml
  morphcheck mutate --diff main --fail-under 90
  morphcheck mutate edges.morph.toml --function sobel --operator AOR,ROR --list";

const REPLAY_EXAMPLES: &str = "\
Examples:
  morphcheck replay edges.failures/3f9c1a.json
  morphcheck replay edges.failures/3f9c1a.json --html failure.html
  morphcheck replay avoid.failures/3f9c1a.json --mcap flight.mcap";

const INPUTS_EXAMPLES: &str = "\
Examples:
  morphcheck inputs edges.morph.toml        how many cases there are, and the classes of the files
  morphcheck inputs edges.morph.toml --cases 20 --write cases";

const CATALOG_EXAMPLES: &str = "\
Examples:
  morphcheck catalog                        every family and relation
  morphcheck catalog edge-detector          the formulas of one family
  morphcheck catalog functions              what a formula can call";

const SCHEMA_EXAMPLES: &str = "\
Examples:
  morphcheck schema suite > suite.schema.json     then begin a suite with  #:schema ./suite.schema.json
  morphcheck schema report > report.schema.json";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(morphcheck completions bash)
  morphcheck completions fish > ~/.config/fish/completions/morphcheck.fish";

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
    /// Find what holds for a function, and what looks wrong; no suite needed
    #[command(after_help = DISCOVER_EXAMPLES)]
    Discover(Discover),
    /// Show the smallest input on which two versions of a function differ; no suite needed
    #[command(after_help = crate::compare::EXAMPLES)]
    Compare(crate::compare::Compare),
    /// Run a Python command, and keep a sample of its calls to a module for `discover` and `compare`
    #[command(after_help = crate::record::EXAMPLES)]
    Record(crate::record::Record),
    /// Seed faults in the subjects, and measure which relations catch them
    #[command(after_help = MUTATE_EXAMPLES)]
    Mutate(Mutate),
    /// Rerun one saved failure, showing every call
    #[command(after_help = REPLAY_EXAMPLES)]
    Replay(Replay),
    /// Join shards or stored JSON reports, or write them in another format; runs nothing
    #[command(
        after_help = "Examples:\n  morphcheck merge report.json --html report.html\n  morphcheck merge shard-*.json --junit all.xml"
    )]
    Merge(Merge),
    /// Count, classify or write out a suite's cases
    #[command(after_help = INPUTS_EXAMPLES)]
    Inputs(Inputs),
    /// List the built-in relations, families and formula functions
    #[command(after_help = CATALOG_EXAMPLES)]
    Catalog {
        /// A relation, a family or a function; or `functions` for all of those
        name: Option<String>,
    },
    /// Print the JSON Schema of suite files, for an editor, or that of JSON reports
    #[command(after_help = SCHEMA_EXAMPLES)]
    Schema { of: Document },
    /// Print the C header for drone controllers, which `check` brings along itself when it compiles one
    #[command(after_help = "Examples:\n  morphcheck header > morphcheck_drone.h")]
    Header,
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Document {
    Suite,
    Report,
}

// The last of a repeated flag counts, so that pytest's `--morphcheck` can override a test's own.
#[derive(Args)]
#[command(args_override_self = true)]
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
    /// Also search for inputs that reach rare branches, guided by the subjects' source
    #[arg(long)]
    pub guided: bool,
    /// Where the guided search keeps its cases [default: .morphcheck/corpus beside the suite]
    #[arg(long, value_name = "DIR")]
    pub corpus: Option<PathBuf>,
    /// For the Python package: the one target is a suite that it made, which goes by this name
    #[arg(long, hide = true)]
    pub for_caller: Option<String>,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub documents: Documents,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
#[command(mut_arg("simulator", |it| it.hide(true)))]
pub struct Discover {
    /// A function as file.py:name or module:name; a Python file or module; a subject's table; or a suite's subjects
    pub target: String,
    /// A family or relation that must hold
    #[arg(long = "as", value_name = "NAME", value_delimiter = ',')]
    pub required: Vec<String>,
    /// Give it these files, and pieces of them [default: generated inputs]
    #[arg(long, value_name = "GLOB", num_args = 1.., conflicts_with_all = ["takes", "dtypes", "values"])]
    pub inputs: Vec<String>,
    /// A Python call to start from, such as 'f(np.ones((4, 4)), 3, mode="wrap")'; may be repeated
    #[arg(long = "example", value_name = "CALL")]
    pub examples: Vec<String>,
    /// Start from the calls that `record` kept in this file
    #[arg(long, value_name = "FILE")]
    pub calls: Option<PathBuf>,
    /// Hold a parameter at this Python value; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    pub set: Vec<(String, String)>,
    /// Save what holds as this new suite
    #[arg(long, value_name = "SUITE")]
    pub write: Option<PathBuf>,
    /// What to give it: grey, colour, volume, list or number [default: the first of these that it takes]
    #[arg(long, value_name = "KIND", value_parser = parse_form)]
    pub takes: Option<&'static Form>,
    /// Only these dtypes, such as uint8,float32
    #[arg(long = "dtype", value_name = "NAME", value_delimiter = ',', value_parser = parse_dtype)]
    pub dtypes: Vec<DType>,
    /// Only sides, or lengths, in this range, such as 8..512
    #[arg(long, value_name = "LOW..HIGH", value_parser = parse_sizes)]
    pub size: Option<(usize, usize)>,
    /// Only values in this range, such as -1..1
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = parse_range::<f64>)]
    pub values: Option<(f64, f64)>,
    /// How often each special content is tried; more rounds bring more inputs, and more triples of options
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    pub rounds: u8,
    /// The most time for each function. The report says if it cut the work short
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "30s")]
    pub budget: Duration,
    /// Where the random inputs start from
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Workers that run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Stop at the first function with a fault or a suspect
    #[arg(long)]
    pub fail_fast: bool,
    /// For the Python package: the target is a live function, which others would find as this
    #[arg(long, hide = true)]
    pub known_as: Option<String>,
    #[command(flatten)]
    pub documents: Documents,
    #[command(flatten)]
    pub shared: Shared,
}

pub fn parse_setting(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    parts
        .filter(|(name, value)| !name.is_empty() && !value.is_empty())
        .ok_or("expected a name and a value, as in order=3".into())
}

fn parse_form(name: &str) -> Result<&'static Form, String> {
    let forms = vocabulary().forms();
    let known = || format!("the kinds are {}", Vec::from_iter(forms.iter().map(|it| it.names[0])).join(", "));
    forms.iter().copied().find(|form| form.names.contains(&name)).ok_or_else(known)
}

fn parse_dtype(name: &str) -> Result<DType, String> {
    DType::named(name).map_err(|_| format!("the dtypes are {}", DType::ALL.map(DType::name).join(", ")))
}

fn parse_range<T: std::str::FromStr + PartialOrd + Copy + Into<f64>>(text: &str) -> Result<(T, T), String> {
    let ends = text.split_once("..").and_then(|(low, high)| Some((low.parse::<T>().ok()?, high.parse::<T>().ok()?)));
    ends.filter(|&(low, high)| low <= high && (high.into() - low.into()).is_finite())
        .ok_or_else(|| "expected two numbers, the lower first, as in 1..100".into())
}

fn parse_sizes(text: &str) -> Result<(usize, usize), String> {
    match parse_range::<u32>(text)? {
        (low @ 1..=2048, high) => Ok((low as usize, high as usize)),
        _ => Err("the least size is from 1 to 2048".into()),
    }
}

#[derive(Args)]
#[command(mut_arg("verbose", |it| it.visible_alias("full").help("Show every table, and every mutant that got through")))]
pub struct Mutate {
    /// Suite files, or folders of them
    #[arg(value_name = "SUITE|DIR", default_value = ".")]
    pub targets: Vec<PathBuf>,
    /// Only these operators, such as AOR,ROR
    #[arg(long = "operator", value_name = "NAME", value_delimiter = ',', value_parser = parse_operator)]
    pub operators: Vec<Operator>,
    /// Only this source file, or those in this folder; may be repeated
    #[arg(long = "file", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// Only these functions, classes or macros
    #[arg(long = "function", value_name = "NAME", value_delimiter = ',')]
    pub functions: Vec<String>,
    /// Only the lines that have changed since this git revision
    #[arg(long, value_name = "REV")]
    pub diff: Option<String>,
    /// Show each mutant as a diff, and run none
    #[arg(long, conflicts_with_all = ["fail_under", "elements", "compare", "per_input", "html", "junit", "shard", "on", "resume"])]
    pub list: bool,
    /// Exit 1 if a suite's score is under this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    pub fail_under: Option<f64>,
    /// Don't look into the mutants that no relation detects
    #[arg(long)]
    pub no_triage: bool,
    /// Find only the score and the survivors: stop each mutant at its first violation or crash
    #[arg(long, conflicts_with_all = ["per_input", "compare", "list"])]
    pub first_kill: bool,
    /// Try every mutant on every input, and show what each input reveals
    #[arg(long)]
    pub per_input: bool,
    /// Show what each of two sets detects and the other misses; a set is relations or families, with commas
    #[arg(long, value_names = ["SET", "SET"], num_args = 2, action = clap::ArgAction::Set)]
    pub compare: Vec<String>,
    /// Also write the mutants in the mutation-testing-elements format; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    pub elements: Option<PathBuf>,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub documents: Documents,
    #[command(flatten)]
    pub shared: Shared,
}

fn parse_operator(name: &str) -> Result<Operator, String> {
    let all = || Operator::ALL.iter().map(|it| format!("\n  {}  {}", it.name(), it.about())).collect::<String>();
    let found = Operator::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| format!("the operators are{}", all()))
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').trim().parse().ok().filter(|number| (0.0..=100.0).contains(number));
    number.ok_or_else(|| "expected a percentage from 0 to 100".into())
}

#[derive(Args)]
pub struct Run {
    /// Where the random cases start from [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Cases for each relation [default: 1000]
    #[arg(long, value_name = "N|all", value_parser = parse_cases)]
    cases: Option<Limit>,
    /// Start no case or mutant after this long, such as 30s; without a number of cases, check runs until then
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub budget: Option<Duration>,
    /// Workers that run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Stop at the first unexpected failure; for mutate, stop each mutant at its first violation
    #[arg(long)]
    pub fail_fast: bool,
    /// Only the relation of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Run only the Kth of N even parts; `merge` joins their JSON reports
    #[arg(long, value_name = "K/N", value_parser = Share::parse)]
    pub shard: Option<Share>,
    /// Go on from where the same command was interrupted
    #[arg(long)]
    pub resume: bool,
    /// Run the shards as a job array, wait for them, and merge them
    #[arg(long, value_name = "CLUSTER")]
    pub on: Option<Cluster>,
    /// With --on, how many shards
    #[arg(long, value_name = "N", requires = "on", default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    pub shards: u64,
    /// With --on, one word for sbatch, such as --sbatch=--time=30; may be repeated
    #[arg(long, value_name = "OPTION", requires = "on", allow_hyphen_values = true)]
    pub sbatch: Vec<OsString>,
    /// For a task of a job array: it runs here, and writes only its report, to this file
    #[arg(long, hide = true, requires = "shard")]
    pub as_task: Option<PathBuf>,
    /// For a task of a job array that has run before
    #[arg(long, hide = true, requires = "as_task")]
    again: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Cluster {
    Slurm,
}

#[derive(Args)]
pub struct Replay {
    /// A file in a suite's .failures folder
    pub failure: PathBuf,
    /// Also write its flights as MCAP, for viewers of ROS bags
    #[arg(long, value_name = "FILE")]
    pub mcap: Option<PathBuf>,
    #[command(flatten)]
    pub documents: Documents,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
#[command(mut_arg("verbose", |it| it.visible_alias("full")))]
pub struct Merge {
    /// What --json wrote, for the shards of a run or for different suites
    #[arg(value_name = "REPORT", required = true)]
    pub reports: Vec<PathBuf>,
    /// Also write the report as JSON; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    #[command(flatten)]
    pub documents: Documents,
}

#[derive(Args)]
pub struct Inputs {
    /// A suite file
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
    /// Run the subject, add files to the chosen classes until its coverage stops growing, and show the list
    #[arg(long)]
    pub cover: bool,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Args)]
pub struct Shared {
    /// Also write the report as JSON; with -, write only that, to standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// The interpreter for Python subjects [default: the active virtual environment, else the nearest .venv, else python3]
    #[arg(long, value_name = "PATH")]
    python: Option<PathBuf>,
    /// Where missions are flown: embedded or gazebo [default: embedded]
    #[arg(long, value_name = "NAME", value_parser = parse_simulator)]
    pub simulator: Option<Simulator>,
}

fn parse_simulator(name: &str) -> Result<Simulator, String> {
    let all = || vocabulary().simulators();
    let found = all().find(|it| it.0 == name).map(|it| it.1);
    found.ok_or_else(|| format!("the simulators are {}", Vec::from_iter(all().map(|it| it.0)).join(" and ")))
}

#[derive(Args)]
pub struct Documents {
    /// Also print each relation that held, and the scope in full
    #[arg(long, short)]
    pub verbose: bool,
    /// Also write the report as one HTML page that works offline
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// Subjects run in their suite's folder. Links stay as they are, since a virtual environment is found by one.
pub fn anchored(interpreter: &Path) -> PathBuf {
    std::path::absolute(interpreter).ok().filter(|_| interpreter.components().count() > 1).unwrap_or(interpreter.into())
}

impl Shared {
    pub fn options(&self) -> Options {
        Options { python: self.python.as_deref().map(anchored), simulator: self.simulator, ..Options::default() }
    }
}

impl Run {
    pub fn options(&self, shared: &Shared) -> Options {
        let Self { seed, cases, budget, fail_fast, .. } = *self;
        // Not every cluster confines a task to the cores that it was given.
        let allotted =
            || self.as_task.as_ref().and(std::env::var("SLURM_CPUS_ON_NODE").ok()?.parse().ok().filter(|&it| it > 0));
        Options {
            seed,
            cases,
            budget,
            jobs: self.jobs.map(usize::from).or_else(allotted),
            shard: self.shard,
            journals: true,
            resume: self.resume || self.again,
            fail_fast,
            only: self.only.clone(),
            ..shared.options()
        }
    }
}
