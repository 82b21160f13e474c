//! `--on slurm`: the same command as a job array of shards. A shard is judged by its report, since many clusters keep no accounts.

mod commands;
pub mod journals;
mod submission;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use morphcheck::awake;
use morphcheck_formula::Problem;
use morphcheck_report::{Report, Status, SuiteReport};
use morphcheck_run::Progress;
use morphcheck_run::store::files::own_folder;
use morphcheck_subject::interrupt;

use crate::console::{Bar, refusal};
use crate::flags::Run;
use crate::merge;
use commands::{Job, Queued, ToolError};
use journals::Journals;
use submission::{LONGEST_SILENCE, Submitter, pause};

/// A shard is given up after so many tries in a row that leave its journals as they were.
const FRUITLESS_TRIES: u32 = 3;
/// The pause between polls of the queue grows up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A file that another machine wrote may take this long to show here.
const FILE_LAG: Duration = Duration::from_secs(3);
const SUBMIT_PAUSE: Duration = Duration::from_secs(120);
const LOG_LINES: usize = 10;
/// sbatch's options that we set ourselves, or that would keep it from returning a job.
const OURS: [&str; 10] = ["--array", "-a", "--wrap", "--wait", "-W", "--chdir", "-D", "--test-only", "--quiet", "-Q"];

#[derive(Default)]
struct Task {
    attempts: u32,
    /// How many of the latest got nowhere.
    fruitless: u32,
    journals: Journals,
    /// The index in `jobs` of its latest submission.
    job: usize,
    /// Since when it has been neither in the queue nor done.
    gone: Option<Instant>,
    report: Option<Report>,
}

impl Task {
    fn is_open(&self) -> bool {
        self.report.is_none() && self.fruitless < FRUITLESS_TRIES
    }
}

struct JobArray<'a> {
    flags: &'a Run,
    folder: &'a Path,
    submitter: Submitter<'a>,
    jobs: Vec<Job>,
    tasks: BTreeMap<u64, Task>,
    bar: Bar,
}

fn report_path(folder: &Path, shard: u64) -> PathBuf {
    folder.join(format!("{shard}.json"))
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
        let mut arguments = vec![self.flags.shards.to_string().into(), attempt.to_string().into(), program.into()];
        arguments.extend(std::env::args_os().skip(1));
        let say = |text: &str| self.bar.show(Progress::Notice(text));
        let Some(job) = self.submitter.submit(&array, &arguments, &say)? else { return Ok(()) };
        self.say(&format!("submitted job {}, for the shards {array}", job.id));
        for task in self.tasks.iter_mut().filter(|it| shards.contains(it.0)).map(|it| it.1) {
            (task.attempts, task.job, task.gone) = (task.attempts + 1, self.jobs.len(), None);
        }
        self.jobs.push(job);
        self.cancel_late_jobs();
        Ok(())
    }

    fn cancel_late_jobs(&mut self) {
        self.submitter.cancel_late_jobs(&|text| self.bar.show(Progress::Notice(text)));
    }

    /// Each task with the index of its job.
    fn queue(&self) -> Result<Vec<(usize, Queued)>, ToolError> {
        let mut queued = Vec::new();
        for (at, job) in self.open_jobs() {
            queued.extend(job.tasks()?.into_iter().map(|task| (at, task)));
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
            let path = report_path(self.folder, *shard);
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

    fn resubmit_lost(&mut self, queue: &[(usize, Queued)]) {
        let mut lost = Vec::new();
        for (&shard, task) in self.tasks.iter_mut().filter(|(_, task)| task.is_open()) {
            let is_queued = queue.iter().any(|(job, it)| (*job, it.shard) == (task.job, shard));
            task.gone = (!is_queued).then(|| task.gone.unwrap_or_else(awake::now));
            if task.gone.is_some_and(|since| awake::since(since) >= FILE_LAG) {
                let has_advanced = task.journals.have_advanced(&report_path(self.folder, shard));
                task.fruitless = if has_advanced { 0 } else { task.fruitless + 1 };
                lost.push(shard);
            }
        }
        for &shard in &lost {
            if self.tasks[&shard].is_open() {
                self.say(&format!("shard {shard} was lost, and goes on from its journal"));
            } else {
                let log = self.log(shard);
                self.say(&format!("shard {shard} made no progress in {FRUITLESS_TRIES} tries, and is given up{log}"));
            }
        }
        lost.retain(|it| self.tasks[it].is_open());
        // A full queue or a restarting controller must not stop the other shards.
        if !lost.is_empty()
            && let Err(cause) = self.submit(&lost)
        {
            self.say(&cause);
            for task in self.tasks.iter_mut().filter(|it| lost.contains(it.0)).map(|it| it.1) {
                task.gone = Some(awake::now() + SUBMIT_PAUSE);
            }
        }
    }

    /// Until every shard is done or given up, or until Ctrl-C.
    fn wait(&mut self) -> Result<(), String> {
        let (began, mut heard, mut told) = (awake::now(), awake::now(), BTreeSet::new());
        while self.tasks.values().any(Task::is_open)
            && pause((awake::since(began) / 20).clamp(Duration::from_millis(500), LONGEST_PAUSE))
        {
            // The queue first: a task that has left it has written what it ever will.
            let queue = self.queue();
            self.collect();
            match queue {
                Ok(queue) => {
                    self.resubmit_lost(&queue);
                    heard = awake::now();
                    for obstacle in queue.iter().filter_map(|it| it.1.obstacle.as_ref()) {
                        if told.insert(obstacle.clone()) {
                            self.say(&format!("a shard waits, for this reason: {obstacle}"));
                        }
                    }
                    let done = self.tasks.values().filter(|it| it.report.is_some()).count() as u64;
                    let running = queue.iter().filter(|it| it.1.is_running).count() as u64;
                    self.bar.show(Progress::Shards { done, running, total: self.flags.shards });
                }
                Err(cause) if awake::since(heard) > LONGEST_SILENCE || matches!(cause, ToolError::Missing(..)) => {
                    return Err(cause.to_string());
                }
                Err(_) => {}
            }
        }
        Ok(())
    }

    fn cancel(&mut self) {
        self.cancel_late_jobs();
        for (_, job) in self.open_jobs() {
            match job.cancel() {
                Ok(()) => self.say(&format!("cancelled job {}; --resume goes on from there", job.id)),
                Err(cause) => self.say(&format!("job {} may still be running: {cause}", job.id)),
            }
        }
    }
}

/// The merged reports, if the flags send this run to a cluster.
pub fn run(flags: &Run) -> Result<Option<Vec<SuiteReport>>, String> {
    if let Some(report) = &flags.as_task {
        journals::begin_list(report);
    }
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
    let mut home = own_folder(Path::new("."))
        .and_then(|own| tempfile::Builder::new().prefix("slurm-").tempdir_in(own))
        .map_err(|error| refuse(format!("cannot write to .morphcheck, which the tasks must share: {error}")))?;
    // Relative, since sbatch would read a % in the folders above as a pattern.
    let folder = Path::new(".morphcheck").join(home.path().file_name().unwrap_or_default());
    let tasks = (1..=flags.shards).map(|shard| (shard, Task::default())).collect();
    let submitter = Submitter::new(&folder, &flags.sbatch);
    let mut array = JobArray { flags, folder: &folder, submitter, jobs: Vec::new(), tasks, bar: Bar::new("slurm") };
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
