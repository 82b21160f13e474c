//! `record`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use clap::Args;
use morphcheck::words::counted;
use morphcheck_formula::Problem;
use morphcheck_run::store::{files, identity};
use morphcheck_subject::{CallFile, Recorded, Recorder, run_attached};

use crate::console::{self, refusal};
use crate::destination::real_path;

pub const EXAMPLES: &str = "\
Examples:
  morphcheck record mypackage --calls calls.json -- pytest tests
  morphcheck record filters.py --calls calls.json -- python pipeline.py";

#[derive(Args)]
pub struct Record {
    /// A module, a package with its public submodules, or a file.py
    module: String,
    /// Where the calls go. A file of calls that is there already is added to
    #[arg(long, value_name = "FILE")]
    calls: PathBuf,
    /// Any command that runs Python. Its exit code is morphcheck's
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// What the file holds so far.
fn earlier_calls(path: &Path) -> Result<CallFile, Problem> {
    match path.metadata() {
        Err(_) => Ok(CallFile::default()),
        Ok(own) if !own.is_file() => Err(Problem::new(format!("{} is no file of calls", path.display()))),
        // `mktemp` makes an empty file, but an empty `__init__.py` means something.
        Ok(own) if own.len() == 0 && !identity::is_source(&real_path(path)) => Ok(CallFile::default()),
        Ok(_) => CallFile::read(path).map_err(|problem| problem.help("it is left as it is; choose another name")),
    }
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(format!("cannot write {}: {error}", path.display()))
}

fn summary(flags: &Record, recorded: &Recorded, total: usize) -> String {
    let (module, path) = (&flags.module, flags.calls.display());
    let refused = "an argument was too large, an iterator, a path of this machine, or could not be pickled";
    if recorded.calls > 0 {
        let (calls, functions) =
            (counted(recorded.calls as u64, "call"), counted(recorded.functions as u64, "function"));
        let earlier = if total > recorded.calls { format!(", which now has {total}") } else { String::new() };
        let others = if recorded.has_refused { format!("; others were left out, as {refused}") } else { String::new() };
        return format!("kept {calls} of {functions} in {path}{earlier}{others}");
    }
    let cause = if recorded.has_seen_calls {
        "the file has such calls already, or is full".into()
    } else if recorded.has_refused {
        format!("in each one {refused}")
    } else if recorded.was_imported {
        format!("no call to a public function of {module} returned")
    } else {
        format!("the command never imported {module}, or ran Python with -I, -E, -S or a PYTHONPATH of its own")
    };
    format!("kept no calls, and did not write {path}: {cause}")
}

/// Returns the command's exit code.
pub fn record(flags: &Record) -> Result<u8, String> {
    run(flags).map_err(refusal)
}

fn run(flags: &Record) -> Result<u8, Problem> {
    let (recorder, real) = (Recorder::new(&flags.module)?, real_path(&flags.calls));
    // Refused now, not after an hour of tests.
    earlier_calls(&flags.calls)?;
    let folder = real.ancestors().skip(1).find(|it| it.exists()).unwrap_or(Path::new("/"));
    tempfile::tempfile_in(folder).map_err(|error| cannot_write(&flags.calls, &error))?;

    let code = run_attached(&flags.command, &[("PYTHONPATH", recorder.python_path())])?;

    // Another `record` may have added to the file meanwhile, or be about to.
    let _turn = File::open(folder).ok().filter(|it| it.lock().is_ok());
    let mut file = earlier_calls(&flags.calls)?;
    let recorded = recorder.add_to(&mut file);
    if recorded.calls > 0 {
        files::replace(&real, file.text().as_bytes()).map_err(|error| cannot_write(&flags.calls, &error))?;
    }
    console::error(&format!("morphcheck: {}", summary(flags, &recorded, file.count())));
    if let Some(error) = &recorded.error {
        console::error(&format!("morphcheck: calls may be missing, since the recorder raised {error}"));
    }
    Ok(code)
}
