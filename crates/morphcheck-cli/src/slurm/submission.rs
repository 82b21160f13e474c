//! Gets a job into the queue once, though a busy controller may accept a job and not say so.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use morphcheck::awake;
use morphcheck_subject::interrupt;

use super::commands::{Job, ToolError};

const TRIES: u32 = 5;
/// A controller that is restarted is silent for a while, and its jobs go on.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// For the controller to catch up. It doubles with each try.
const FIRST_PAUSE: Duration = Duration::from_secs(2);

/// False if Ctrl-C has cut it short.
pub fn pause(length: Duration) -> bool {
    let began = awake::now();
    while interrupt::check().is_ok() && awake::since(began) < length {
        std::thread::sleep(Duration::from_millis(50));
    }
    interrupt::check().is_ok()
}

pub struct Submitter<'a> {
    folder: &'a Path,
    /// The user's words for sbatch.
    sbatch: &'a [OsString],
    /// Each try has a script of its own, by which its job is known.
    scripts: u32,
    /// The scripts of tries that got no answer, and whose jobs may yet turn up.
    abandoned: Vec<PathBuf>,
}

impl<'a> Submitter<'a> {
    pub fn new(folder: &'a Path, sbatch: &'a [OsString]) -> Self {
        Self { folder, sbatch, scripts: 0, abandoned: Vec::new() }
    }

    /// `arguments` are the script's, after the folder and itself. None after Ctrl-C.
    pub fn submit(&mut self, array: &str, arguments: &[OsString], say: &dyn Fn(&str)) -> Result<Option<Job>, String> {
        for tried in 0..TRIES {
            self.scripts += 1;
            let script = self.folder.join(format!("task-{}.sh", self.scripts));
            std::fs::write(&script, include_str!("task.sh"))
                .map_err(|error| format!("cannot write {}: {error}", script.display()))?;
            // A late job must not empty the log of the one that took its place.
            let mut words = Vec::from(["--job-name=morphcheck", "--open-mode=append", "--output"].map(OsString::from));
            words.push(self.folder.join("%a.log").into());
            words.extend(self.sbatch.iter().cloned().chain(["--parsable".into(), format!("--array={array}").into()]));
            words.extend([&script, self.folder, &script].map(OsString::from));
            match Job::submit(words.into_iter().chain(arguments.iter().cloned())) {
                Ok(job) => return Ok(Some(job)),
                Err(cause @ ToolError::Unanswered(..)) => say(&format!("{cause}\nlooking for its job in the queue")),
                Err(cause) => return Err(cause.to_string()),
            }
            let found = self.await_job(&script, FIRST_PAUSE * (1 << tried));
            if !matches!(found, Ok(Some(_))) {
                // Its tasks will now do nothing.
                _ = std::fs::remove_file(&script);
                self.abandoned.push(script);
            }
            if !matches!(found, Ok(None)) || interrupt::check().is_err() {
                return found.map_err(|it| it.to_string());
            }
        }
        Err(format!("`sbatch` got no answer {TRIES} times"))
    }

    fn await_job(&self, script: &Path, interval: Duration) -> Result<Option<Job>, ToolError> {
        let began = awake::now();
        while pause(interval) {
            match Job::find(script, self.sbatch) {
                Err(ToolError::Failed(..) | ToolError::Unanswered(..)) if awake::since(began) < LONGEST_SILENCE => {}
                answer => return answer,
            }
        }
        Ok(None)
    }

    /// Cancels the jobs that were accepted after their tries were abandoned, so that they don't wait for nodes.
    pub fn cancel_late_jobs(&mut self, say: &dyn Fn(&str)) {
        self.abandoned.retain(|script| match Job::find(script, self.sbatch) {
            Ok(Some(job)) if job.cancel().is_ok() => {
                say(&format!("cancelled job {}, which Slurm accepted late", job.id));
                false
            }
            _ => true,
        });
    }
}
