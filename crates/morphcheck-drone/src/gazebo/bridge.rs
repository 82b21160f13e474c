//! Finds Gazebo, and talks to `bridge.py`, inside which it runs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use morphcheck::awake;
use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::{Halt, Problem};
use morphcheck_subject::{Launch, Network, Process, system_error};
use serde::Serialize;

const FOLDER_VARIABLE: &str = "MORPHCHECK_GAZEBO";
/// Under the home folder.
const DEFAULT_FOLDER: &str = ".local/share/morphcheck/gazebo";
const PACKAGES: &str = "gz-sim-python=10.1.0 gz-math-python=9.0.0 gz-msgs-python gz-transport-python mesalib";
/// Of what Gazebo printed before it failed.
const SHOWN_LINES: usize = 8;

pub struct Bridge {
    process: Process,
    folder: PathBuf,
    _network: Network,
}

fn installation(folder: &Path) -> String {
    format!("micromamba create -y -p {} --override-channels -c conda-forge {PACKAGES}", folder.display())
}

impl Bridge {
    pub fn start() -> Result<Self, Halt> {
        let named = env::var_os(FOLDER_VARIABLE).filter(|it| !it.is_empty()).map(PathBuf::from);
        let folder = named.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(DEFAULT_FOLDER));
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        let python = folder.join("bin/python");
        if !python.is_file() {
            let help = format!("set {FOLDER_VARIABLE} to its folder, or install it: {}", installation(&folder));
            return Err(Problem::new(format!("Gazebo is not installed in {}", folder.display())).help(help).into());
        }
        let words =
            [python.as_os_str()].into_iter().chain(["-I", "-B", "-c", include_str!("bridge.py")].map(OsStr::new));
        let network = Network::open(Surroundings::default())?;
        let scratch = tempfile::Builder::new().prefix("morphcheck-").tempdir().map_err(system_error)?;
        let overrides = vec![
            // A sourced ROS workspace would put another Gazebo's libraries and modules first.
            ("LD_LIBRARY_PATH", None),
            // Without one, every Mesa makes the same folder, and of two that do so at once, one crashes.
            ("XDG_RUNTIME_DIR", Some(scratch.path().into())),
        ];
        let launch =
            Launch { overrides, network: Some(&network), scratch: Some(scratch), ..Launch::new(words, &folder) };
        Ok(Self { process: Process::start(launch)?, folder, _network: network })
    }

    /// Sends a line, and waits for so many numbers.
    pub fn ask(&mut self, line: &impl Serialize, count: usize, timeout: Duration) -> Result<Vec<f64>, Halt> {
        let line = serde_json::to_string(line).expect("plain data makes JSON") + "\n";
        self.process.send(line.as_bytes());
        let (began, bytes) = (awake::now(), count * size_of::<f64>());
        while self.process.received.len() < bytes {
            if let Some(exit) = self.process.exit {
                // An installation that lacks something ends in Python, with a status.
                let help = match exit.status.code() {
                    Some(_) => {
                        format!("check {FOLDER_VARIABLE}, or install Gazebo afresh: {}", installation(&self.folder))
                    }
                    None => "run it again; if that was for lack of memory, lower --jobs".into(),
                };
                return Err(self.failure(&exit.describe(), help));
            }
            if awake::since(began) > timeout {
                let help = "on a slow or busy machine, lower --jobs or raise the suite's `timeout`";
                return Err(self.failure(&format!("did not answer within {} s", timeout.as_secs()), help.into()));
            }
            self.process.step()?;
        }
        let answer = Vec::from_iter(self.process.received.drain(..bytes));
        Ok(answer.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
    }

    fn failure(&mut self, what: &str, help: String) -> Halt {
        let printed = without_colours(&self.process.take_prints());
        // It has no home to log in, on purpose.
        let lines = Vec::from_iter(printed.lines().filter(|it| !it.trim().is_empty() && !it.contains("/dev/null/")));
        let before = if lines.len() == 1 { ": " } else { "\n" };
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().map(|line| format!("{before}{line}"));
        let message = format!("the Gazebo in {} {what}{}", self.folder.display(), String::from_iter(last));
        Problem::new(message).help(help).into()
    }
}

fn without_colours(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.split_once('m').map_or(part, |(_, rest)| rest))).collect()
}
