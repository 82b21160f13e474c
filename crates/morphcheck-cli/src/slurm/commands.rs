//! Slurm's commands, and what their answers mean.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use morphcheck_report::text::inert;

/// Slurm's words, from its `slurm_errno.c`, for a request that was sent and got no answer. It may have been carried out.
const UNANSWERED: [&str; 9] = [
    "Socket timed out",
    "Connection timed out",
    "Connection reset",
    "Zero Bytes were transmitted",
    "(send failure)",
    "(receive failure)",
    "(shutdown failure)",
    "Message send failure",
    "Message receive failure",
];
/// Reasons to wait that pass by themselves.
const USUAL_REASONS: [&str; 4] = ["None", "Priority", "Resources", "JobArrayTaskLimit"];

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("cannot start `{0}`: {1}")]
    Missing(&'static str, std::io::Error),
    /// With what it printed.
    #[error("`{0}` failed: {1}")]
    Failed(&'static str, String),
    #[error("`{0}` got no answer: {1}")]
    Unanswered(&'static str, String),
}

fn tool(name: &'static str, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<String, ToolError> {
    let mut command = Command::new(name);
    // The user's own filters would hide our jobs, even where they are named.
    let is_in_the_way = |it: &str| it == "SBATCH_WAIT" || it.starts_with("SQUEUE_") || it.starts_with("SCANCEL_");
    for (variable, _) in std::env::vars_os().filter(|it| it.0.to_str().is_some_and(is_in_the_way)) {
        command.env_remove(variable);
    }
    // Ctrl-C must not end sbatch before it has named its job.
    let ran = command.args(words.into_iter().map(Into::into)).stdin(Stdio::null()).process_group(0).output();
    let output = ran.map_err(|error| ToolError::Missing(name, error))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let printed = inert(String::from_utf8_lossy(&output.stderr).trim());
    match UNANSWERED.iter().any(|words| printed.contains(words)) {
        true => Err(ToolError::Unanswered(name, printed)),
        false => Err(ToolError::Failed(name, printed)),
    }
}

#[derive(Clone, PartialEq)]
pub struct Job {
    pub id: String,
    /// For a federation, as `--clusters=NAME`.
    cluster: Option<String>,
}

/// A task that waits, runs or is suspended.
pub struct Queued {
    pub shard: u64,
    pub is_running: bool,
    pub obstacle: Option<String>,
}

impl Job {
    pub fn submit(words: impl IntoIterator<Item = OsString>) -> Result<Self, ToolError> {
        let answer = tool("sbatch", words)?;
        let mut parts = answer.lines().last().unwrap_or_default().trim().split(';');
        let id = parts.next().filter(|it| it.parse::<u64>().is_ok());
        let id = id.ok_or_else(|| ToolError::Failed("sbatch", format!("it named no job: {}", inert(&answer))))?;
        Ok(Self { id: id.into(), cluster: parts.next().map(|it| format!("--clusters={it}")) })
    }

    /// The job that runs this script, if the controller has one, even one that has lately ended. The user may choose a
    /// job's name and comment, but not its script.
    pub fn find(script: &Path, sbatch: &[OsString]) -> Result<Option<Self>, ToolError> {
        for cluster in clusters(sbatch) {
            let words = ["--me", "--all", "--states=all", "--noheader", "--format=%F %o"];
            let lines = tool("squeue", cluster.as_deref().into_iter().chain(words))?;
            let mut jobs = lines.lines().filter_map(|line| line.trim().split_once(' '));
            if let Some((id, _)) = jobs.find(|(_, command)| command.contains(&*script.to_string_lossy())) {
                return Ok(Some(Self { id: id.into(), cluster }));
            }
        }
        Ok(None)
    }

    fn ask(&self, name: &'static str, words: &[&str]) -> Result<String, ToolError> {
        tool(name, self.cluster.as_deref().into_iter().chain(words.iter().copied()).chain([self.id.as_str()]))
    }

    pub fn tasks(&self) -> Result<Vec<Queued>, ToolError> {
        let lines = match self.ask("squeue", &["--noheader", "--array", "--format=%K %T %r", "--jobs"]) {
            // Slurm has only these words, and no exit code, for a job that it has forgotten.
            Err(ToolError::Failed(_, printed)) if printed.contains("Invalid job id") => String::new(),
            other => other?,
        };
        let task = |line: &str| {
            let mut words = line.trim().splitn(3, ' ');
            let (shard, state) = (words.next()?.parse().ok()?, words.next()?);
            let obstacle = words.next().filter(|it| state == "PENDING" && !USUAL_REASONS.contains(it)).map(inert);
            Some(Queued { shard, is_running: state == "RUNNING", obstacle })
        };
        Ok(lines.lines().filter_map(task).collect())
    }

    pub fn cancel(&self) -> Result<(), ToolError> {
        self.ask("scancel", &[]).map(|_| ())
    }
}

/// Where these words of sbatch's may send a job, each as an option for squeue. None is the usual cluster.
fn clusters(sbatch: &[OsString]) -> Vec<Option<String>> {
    let words = Vec::from_iter(sbatch.iter().map(|it| it.to_string_lossy()));
    let named = |at: usize| match &*words[at] {
        "-M" | "--clusters" | "--cluster" => words.get(at + 1).map(|it| it.to_string()),
        word => ["-M", "--clusters=", "--cluster="].iter().find_map(|it| word.strip_prefix(it)).map(String::from),
    };
    match (0..words.len()).rev().find_map(named).or_else(|| std::env::var("SBATCH_CLUSTERS").ok()) {
        Some(names) if names != "all" => names.split(',').map(|it| Some(format!("--clusters={it}"))).collect(),
        _ => vec![None],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_sought_on_each_cluster_that_sbatch_was_given() {
        let of = |words: &[&str]| clusters(&Vec::from_iter(words.iter().map(OsString::from)));
        let both = ["--clusters=a", "--clusters=b"].map(|it| Some(it.to_owned()));
        for words in [&["-M", "a,b"][..], &["-Ma,b"], &["-Mc", "--time=5", "--clusters=a,b"]] {
            assert_eq!(of(words), both);
        }
        assert_eq!(of(&["--cluster-constraint=a", "-Mall"]), [None]);
    }
}
