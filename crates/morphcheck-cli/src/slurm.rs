//! `--on slurm`: the same command as a job array of shards. A shard is judged by its report, since many clusters keep no accounts.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use morphcheck_formula::Problem;
use morphcheck_report::text::inert;
use morphcheck_report::{Report, Status, SuiteReport};
use morphcheck_run::Progress;
use morphcheck_run::store::files::own_folder;
use morphcheck_subject::interrupt;

use crate::console::{Bar, refusal};
use crate::flags::Run;
use crate::merge;

const ATTEMPTS: u32 = 3;
/// The pause between polls of the queue grows up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A file that another machine wrote may take this long to show here.
const FILE_LAG: Duration = Duration::from_secs(3);
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const SUBMIT_PAUSE: Duration = Duration::from_secs(120);
const LOG_LINES: usize = 10;
/// sbatch's options that we set ourselves, or that would keep it from returning a job.
const OURS: [&str; 10] = ["--array", "-a", "--wrap", "--wait", "-W", "--chdir", "-D", "--test-only", "--quiet", "-Q"];
/// Reasons to wait that pass by themselves.
const USUAL_REASONS: [&str; 4] = ["None", "Priority", "Resources", "JobArrayTaskLimit"];

#[derive(Debug, thiserror::Error)]
enum ToolError {
    #[error("cannot start `{0}`: {1}")]
    Missing(&'static str, std::io::Error),
    /// With what it printed.
    #[error("`{0}` failed: {1}")]
    Failed(&'static str, String),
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
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(ToolError::Failed(name, inert(String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

struct Job {
    id: String,
    /// For a federation, as `--clusters=NAME`.
    cluster: Option<String>,
}

impl Job {
    fn ask(&self, name: &'static str, words: &[&str]) -> Result<String, ToolError> {
        tool(name, self.cluster.as_deref().into_iter().chain(words.iter().copied()).chain([self.id.as_str()]))
    }
}

#[derive(Default)]
struct Task {
    attempts: u32,
    /// The index in `jobs` of its latest submission.
    job: usize,
    /// Since when it has been neither in the queue nor done.
    gone: Option<Instant>,
    report: Option<Report>,
    is_given_up: bool,
}

impl Task {
    fn is_open(&self) -> bool {
        self.report.is_none() && !self.is_given_up
    }
}

/// A task that waits or runs.
struct Queued {
    job: usize,
    shard: u64,
    is_running: bool,
    obstacle: Option<String>,
}

struct JobArray<'a> {
    flags: &'a Run,
    folder: PathBuf,
    jobs: Vec<Job>,
    tasks: BTreeMap<u64, Task>,
    bar: Bar,
}

impl JobArray<'_> {
    fn say(&self, text: &str) {
        self.bar.show(Progress::Notice(text));
    }

    fn submit(&mut self, shards: &[u64]) -> Result<(), String> {
        let attempt = shards.iter().map(|it| self.tasks[it].attempts + 1).max().unwrap_or(1);
        let run = |run: &[u64]| format!("{}-{}", run[0], run[run.len() - 1]);
        let array = Vec::from_iter(shards.chunk_by(|a, b| a + 1 == *b).map(run)).join(",");
        let program = std::env::current_exe().map_err(|error| format!("cannot find morphcheck's own file: {error}"))?;
        let mut words =
            vec![OsString::from("--job-name=morphcheck"), "--output".into(), self.folder.join("%a.log").into()];
        words.extend(self.flags.sbatch.iter().cloned().chain(["--parsable".into(), format!("--array={array}").into()]));
        words.extend([self.folder.join("task.sh"), self.folder.clone()].map(OsString::from));
        words.extend([self.flags.shards.to_string().into(), attempt.to_string().into(), program.into()]);
        let answer =
            tool("sbatch", words.into_iter().chain(std::env::args_os().skip(1))).map_err(|it| it.to_string())?;
        let mut parts = answer.lines().last().unwrap_or_default().trim().split(';');
        let id = parts.next().filter(|it| it.parse::<u64>().is_ok());
        let id = id.ok_or(format!("`sbatch` named no job: {}", inert(&answer)))?;
        self.say(&format!("submitted job {id}, for the shards {array}"));
        for task in self.tasks.iter_mut().filter(|it| shards.contains(it.0)).map(|it| it.1) {
            *task = Task { attempts: task.attempts + 1, job: self.jobs.len(), ..Task::default() };
        }
        self.jobs.push(Job { id: id.into(), cluster: parts.next().map(|it| format!("--clusters={it}")) });
        Ok(())
    }

    fn queue(&self) -> Result<Vec<Queued>, ToolError> {
        let mut queued = Vec::new();
        for (at, job) in self.open_jobs() {
            let lines = match job.ask("squeue", &["--noheader", "--array", "--format=%K %T %r", "--jobs"]) {
                // Slurm has only these words, and no exit code, for a job that it has forgotten.
                Err(ToolError::Failed(_, printed)) if printed.contains("Invalid job id") => continue,
                other => other?,
            };
            queued.extend(lines.lines().filter_map(|line| {
                let mut words = line.trim().splitn(3, ' ');
                let (shard, state) = (words.next()?.parse().ok()?, words.next()?);
                let obstacle = words.next().filter(|it| state == "PENDING" && !USUAL_REASONS.contains(it)).map(inert);
                Some(Queued { job: at, shard, is_running: state == "RUNNING", obstacle })
            }));
        }
        Ok(queued)
    }

    /// The jobs that have an unfinished task, each with its index.
    fn open_jobs(&self) -> impl Iterator<Item = (usize, &Job)> {
        self.jobs.iter().enumerate().filter(|(at, _)| self.tasks.values().any(|it| it.is_open() && it.job == *at))
    }

    fn collect(&mut self) {
        // NFS remembers for up to a minute that a file was missing, unless its folder is opened again.
        _ = self.folder.read_dir().map(Iterator::count);
        for (shard, task) in self.tasks.iter_mut().filter(|(_, task)| task.report.is_none()) {
            let path = self.folder.join(format!("{shard}.json"));
            // Slurm warns a task before it kills it, and the task then reports that it was interrupted.
            task.report = merge::read(&path).ok().filter(|it| it.status != Status::Interrupted);
        }
    }

    fn log(&self, shard: u64) -> String {
        let text = std::fs::read(self.folder.join(format!("{shard}.log"))).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let lines = Vec::from_iter(text.lines());
        String::from_iter(lines[lines.len().saturating_sub(LOG_LINES)..].iter().map(|line| format!("\n  {line}")))
    }

    fn resubmit_lost(&mut self, queue: &[Queued]) {
        let mut lost = Vec::new();
        for (&shard, task) in self.tasks.iter_mut().filter(|(_, task)| task.is_open()) {
            let is_queued = queue.iter().any(|it| (it.job, it.shard) == (task.job, shard));
            task.gone = (!is_queued).then(|| task.gone.unwrap_or_else(Instant::now));
            if task.gone.is_some_and(|since| since.elapsed() >= FILE_LAG) {
                task.is_given_up = task.attempts >= ATTEMPTS;
                lost.push(shard);
            }
        }
        for &shard in &lost {
            if self.tasks[&shard].is_given_up {
                self.say(&format!("shard {shard} was lost {ATTEMPTS} times, and is given up{}", self.log(shard)));
            } else {
                self.say(&format!("shard {shard} was lost, and goes on from its journal"));
            }
        }
        lost.retain(|it| !self.tasks[it].is_given_up);
        // A full queue or a restarting controller must not stop the other shards.
        if !lost.is_empty()
            && let Err(cause) = self.submit(&lost)
        {
            self.say(&cause);
            for task in self.tasks.iter_mut().filter(|it| lost.contains(it.0)).map(|it| it.1) {
                (task.attempts, task.gone) = (task.attempts + 1, Some(Instant::now() + SUBMIT_PAUSE));
            }
        }
    }

    /// Until every shard is done or given up, or until Ctrl-C.
    fn wait(&mut self) -> Result<(), String> {
        let (began, mut heard, mut told) = (Instant::now(), Instant::now(), BTreeSet::new());
        while self.tasks.values().any(Task::is_open) {
            let until = Instant::now() + (began.elapsed() / 20).clamp(Duration::from_millis(500), LONGEST_PAUSE);
            while Instant::now() < until {
                if interrupt::check().is_err() {
                    return Ok(());
                }
                std::thread::sleep(Duration::from_millis(50));
            }
            // The queue first: a task that has left it has written what it ever will.
            let queue = self.queue();
            self.collect();
            match queue {
                Ok(queue) => {
                    heard = Instant::now();
                    self.resubmit_lost(&queue);
                    for obstacle in queue.iter().filter_map(|it| it.obstacle.as_ref()) {
                        if told.insert(obstacle.clone()) {
                            self.say(&format!("a shard waits, for this reason: {obstacle}"));
                        }
                    }
                    let done = self.tasks.values().filter(|it| it.report.is_some()).count() as u64;
                    let running = queue.iter().filter(|it| it.is_running).count() as u64;
                    self.bar.show(Progress::Shards { done, running, total: self.flags.shards });
                }
                // A controller that is restarted is silent for a while, and its jobs go on.
                Err(cause) if heard.elapsed() > LONGEST_SILENCE || matches!(cause, ToolError::Missing(..)) => {
                    return Err(cause.to_string());
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn cancel(&self) {
        for (_, job) in self.open_jobs() {
            match job.ask("scancel", &[]) {
                Ok(_) => self.say(&format!("cancelled job {}; --resume goes on from there", job.id)),
                Err(cause) => self.say(&format!("job {} may still be running: {cause}", job.id)),
            }
        }
    }
}

fn prepare() -> std::io::Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("slurm-").tempdir_in(own_folder(Path::new("."))?)?;
    std::fs::write(folder.path().join("task.sh"), include_str!("slurm_task.sh"))?;
    Ok(folder)
}

/// The merged reports, if the flags send this run to a cluster.
pub fn run(flags: &Run) -> Result<Option<Vec<SuiteReport>>, String> {
    if flags.on.is_none() || flags.as_task.is_some() {
        return Ok(None);
    }
    let refuse = |message: String| refusal(Problem::new(message));
    if flags.shard.is_some() {
        return Err(refuse("--on runs every shard, so it takes no --shard; --shards N says how many".into()));
    }
    let is_ours =
        |word: &OsString| OURS.into_iter().find(|ours| word.to_string_lossy().split('=').next() == Some(ours));
    if let Some(word) = flags.sbatch.iter().find_map(is_ours) {
        let message =
            format!("sbatch's {word} can't be used here, since morphcheck submits the array and waits for it");
        return Err(refuse(message));
    }
    let mut home = prepare()
        .map_err(|error| refuse(format!("cannot write to .morphcheck, which the tasks must share: {error}")))?;
    // Relative, since sbatch would read a % in the folders above as a pattern.
    let folder = Path::new(".morphcheck").join(home.path().file_name().unwrap_or_default());
    let tasks = (1..=flags.shards).map(|shard| (shard, Task::default())).collect();
    let mut array = JobArray { flags, folder, jobs: Vec::new(), tasks, bar: Bar::new("slurm") };
    let waited = array.submit(&Vec::from_iter(1..=flags.shards)).and_then(|()| array.wait());
    array.cancel();
    array.collect();
    // What is left helps to find out why, and a task that is being cancelled still writes there.
    let is_unfinished = !array.jobs.is_empty() && array.tasks.values().any(|it| it.report.is_none());
    if is_unfinished {
        home.disable_cleanup(true);
        array.say(&format!("the shards' logs and reports are in {}", array.folder.display()));
    }
    waited.map_err(refuse)?;
    let reports = array.tasks.iter().filter_map(|(&shard, it)| Some((format!("the task {shard}"), it.report.clone()?)));
    let mut suites = merge::join(reports.collect()).map_err(refusal)?;
    if suites.is_empty() {
        let report = SuiteReport { name: "slurm".into(), status: Status::Inconclusive, ..SuiteReport::default() };
        suites.push(SuiteReport { stopped: Some("no shard was finished".into()), ..report });
    }
    if is_unfinished && interrupt::check().is_err() {
        suites.iter_mut().for_each(|it| it.status = Status::Interrupted);
    }
    Ok(Some(suites))
}
