//! A supervised program, with a channel to it and a record of what it prints. Nothing here ever blocks for long.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck_formula::driver::Surroundings;
use morphcheck_formula::{Blame, Fault, Halt, Problem};
use rustix::event::{PollFd, PollFlags, Timespec};
use tempfile::TempDir;

use crate::probe_memory::PROBE_MEMORY;
use crate::{Limits, Network, caller, confine, interrupt, linux, sanitizer, supervisor};

/// Tells a built-in host its descriptors: the channel in, the channel out, and those of `Launch::private`.
pub const DESCRIPTORS: &str = "MORPHCHECK_DESCRIPTORS";
/// The most that one reply may take.
pub const MOST_REPLY_BYTES: usize = 256 << 20;
/// How much is kept of the start, and again of the end, of what a call prints.
const KEPT_PRINT_BYTES: usize = 4096;
const KEPT_REPORT_BYTES: usize = 1 << 16;
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
/// There is one worker for each core already.
const THREAD_COUNTS: [&str; 5] =
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"];

/// What programs print, in lower case, when they run out of memory.
const OUT_OF_MEMORY: [&str; 7] = [
    "hard rss limit exhausted",
    "out of memory",
    "memoryerror",
    "bad_alloc",
    "cannot allocate memory",
    "allocation failed",
    "memory allocation of",
];

pub struct Launch<'a> {
    pub words: Vec<OsString>,
    pub folder: &'a Path,
    pub memory: Option<u64>,
    /// Set unless the user has set them.
    pub environment: &'a [(&'a str, &'a str)],
    /// Set, or else removed, whatever the user has set.
    pub overrides: Vec<(&'a str, Option<OsString>)>,
    /// With these, the channel is a pair of descriptors of its own. Without, it is standard input and output.
    pub private: &'a [BorrowedFd<'a>],
    /// Standard error goes to the channel too, so that none of it is left out.
    pub merges_errors: bool,
    pub surroundings: Surroundings<'a>,
    /// The calling program forks it, and has it run the last of the words.
    pub is_forked: bool,
    pub network: Option<&'a Network>,
    /// It goes with the program, even if morphcheck is killed.
    pub scratch: Option<TempDir>,
    /// Its sleeps end only when a `Lockstep` ends them.
    pub holds_sleeps: bool,
}

impl<'a> Launch<'a> {
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>, folder: &'a Path) -> Self {
        Self {
            words: words.into_iter().map(Into::into).collect(),
            folder,
            memory: None,
            environment: &[],
            private: &[],
            merges_errors: false,
            surroundings: Surroundings::default(),
            is_forked: false,
            overrides: Vec::new(),
            network: None,
            scratch: None,
            holds_sleeps: false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub status: ExitStatus,
    pub peak_memory: u64,
}

impl Exit {
    /// "was killed by SIGSEGV", "exited with status 3".
    pub fn describe(&self) -> String {
        match self.status.signal() {
            Some(signal) if let Some(name) = signal_hook::low_level::signal_name(signal) => {
                format!("was killed by {name}")
            }
            Some(signal) => format!("was killed by signal {signal}"),
            None => format!("exited with status {}", self.status.code().unwrap_or_default()),
        }
    }

    /// The failure of a program whose insides we can't see.
    pub fn fault(&self, printed: &str, limits: &Limits) -> Fault {
        let lower = printed.to_lowercase();
        let was_full = limits.memory.is_some_and(|limit| self.peak_memory > limit / 4 * 3);
        if was_full || OUT_OF_MEMORY.iter().any(|words| lower.contains(words)) {
            return limits.out_of_memory();
        }
        self.crash()
    }

    pub fn crash(&self) -> Fault {
        Fault { signal: self.status.signal(), ..Fault::new(FailureKind::Crash, self.describe(), self.describe()) }
    }
}

#[derive(Default)]
struct Prints {
    kept: Vec<u8>,
    dropped: usize,
}

pub struct Process {
    program: String,
    /// Unless the calling program is its parent.
    supervisor: Option<Child>,
    lifeline: UnixStream,
    input: Option<PipeWriter>,
    output: Option<PipeReader>,
    errors: Option<PipeReader>,
    unsent: Vec<u8>,
    sent: usize,
    prints: Prints,
    /// What has come over the channel and not been taken.
    pub received: Vec<u8>,
    pub exit: Option<Exit>,
    pub(crate) sleeps: Option<OwnedFd>,
    _scratch: Option<TempDir>,
}

pub fn system_error(error: io::Error) -> Halt {
    let problem = match crate::is_full(&error) {
        true => Problem::new(format!("the system refused morphcheck: the disk is full: {error}"))
            .help("make room, or set TMPDIR to a folder that has some"),
        false => Problem::new(format!("the system refused morphcheck: {error}")),
    };
    Problem { blame: Blame::System, ..problem }.into()
}

/// What a tool writes to standard output. If it fails, the problem is what it wrote to standard error.
pub fn output_of(words: &[&std::ffi::OsStr], folder: &Path) -> Result<Vec<u8>, Halt> {
    launched_output(Launch::new(words, folder))
}

pub(crate) fn launched_output(launch: Launch) -> Result<Vec<u8>, Halt> {
    let mut process = Process::run(launch, &[], Duration::from_secs(600))?;
    match process.exit.is_some_and(|exit| exit.status.success()) {
        true => Ok(std::mem::take(&mut process.received)),
        false => Err(Problem::new(process.take_prints().trim_end()).into()),
    }
}

impl Process {
    pub fn resident_bytes(&self) -> u64 {
        self.supervisor.as_ref().map_or(0, |supervisor| crate::linux::resident_below(supervisor.id()))
    }

    pub fn start(launch: Launch) -> Result<Self, Halt> {
        let holds_sleeps = launch.holds_sleeps;
        // A caller that has hung up forks nothing.
        let mut process = Self::spawn(launch).map_err(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Halt::Interrupted } else { system_error(error) }
        })?;
        if holds_sleeps {
            process.sleeps = linux::receive_descriptor(&process.lifeline).ok();
            if process.sleeps.is_none() {
                let help =
                    "lockstep takes seccomp's user notification (Linux 5.0), which some containers keep to themselves";
                process.exit = Some(process.read_exit().map_err(|problem| problem.help(help))?);
            }
        }
        Ok(process)
    }

    pub(crate) fn supervisor_id(&self) -> Option<u32> {
        self.supervisor.as_ref().map(Child::id)
    }

    /// Those that become readable when it has written or ended.
    pub fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let pipes = [&self.output, &self.errors].into_iter().flatten().map(AsFd::as_fd);
        pipes.chain(self.exit.is_none().then(|| self.lifeline.as_fd()))
    }

    fn spawn(launch: Launch) -> io::Result<Self> {
        let (lifeline, far_end) = UnixStream::pair()?;
        let ((their_input, input), (output, their_output), (errors, their_errors)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        for end in [input.as_fd(), output.as_fd(), errors.as_fd()] {
            rustix::io::ioctl_fionbio(end, true)?;
        }
        let supervisor = if launch.is_forked {
            let (prelude, rulesets) = confine::prelude(launch.surroundings.entrance)?;
            let rulesets = Vec::from_iter(rulesets.iter().map(AsFd::as_fd));
            let descriptors = [
                &[far_end.as_fd(), their_input.as_fd(), their_output.as_fd()],
                launch.private,
                &rulesets,
                &[their_errors.as_fd()],
            ];
            let bootstrap = launch.words.last().map_or(&[][..], |code| code.as_encoded_bytes());
            caller::fork(&[prelude.as_bytes(), bootstrap].concat(), &descriptors.concat())?;
            None
        } else {
            Some(Self::spawn_supervisor(&launch, &far_end, their_input, [their_output, their_errors])?)
        };
        Ok(Self {
            program: launch.words[0].to_string_lossy().into(),
            supervisor,
            lifeline,
            input: Some(input),
            output: Some(output),
            errors: Some(errors),
            unsent: Vec::new(),
            sent: 0,
            prints: Prints::default(),
            received: Vec::new(),
            exit: None,
            sleeps: None,
            _scratch: launch.scratch,
        })
    }

    fn spawn_supervisor(
        launch: &Launch,
        far_end: &UnixStream,
        their_input: PipeReader,
        [their_output, their_errors]: [PipeWriter; 2],
    ) -> io::Result<Child> {
        let mut command = Command::new(linux::own_program());
        let Surroundings { probe_memory, entrance } = launch.surroundings;
        let memory = launch.memory.map_or("-".into(), |bytes| bytes.to_string());
        command
            .arg0("supervisor")
            .args([supervisor::ROLE, &far_end.as_raw_fd().to_string(), &memory])
            .arg(launch.scratch.as_ref().map_or(Path::new(""), TempDir::path))
            .arg(launch.holds_sleeps.to_string());
        for list in [entrance, &launch.network.map_or_else(Vec::new, Network::entrance)] {
            command.arg(list.len().to_string()).args(list);
        }
        command.args(&launch.words);
        let defaults = THREAD_COUNTS.iter().map(|&name| (name, "1")).chain(launch.environment.iter().copied());
        command.current_dir(launch.folder).envs(defaults.filter(|(name, _)| std::env::var_os(name).is_none()));
        command.env_remove(caller::CALLER).env_remove(PROBE_MEMORY).envs(probe_memory.map(|path| (PROBE_MEMORY, path)));
        // Any subject may have loaded code with a sanitizer in it. A tool's run is no call.
        if !launch.merges_errors {
            command.envs(sanitizer::variables(""));
        }
        for (name, value) in &launch.overrides {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let their_errors = if launch.merges_errors { their_output.try_clone()? } else { their_errors };
        let mut inherited: Vec<RawFd> = Vec::new();
        if launch.private.is_empty() {
            command.stdin(their_input.try_clone()?).stdout(their_output.try_clone()?);
        } else {
            inherited.extend(
                [their_input.as_fd(), their_output.as_fd()].iter().chain(launch.private).map(AsRawFd::as_raw_fd),
            );
            command.env(DESCRIPTORS, inherited.iter().map(RawFd::to_string).collect::<Vec<_>>().join(" "));
            command.stdin(Stdio::null()).stdout(their_errors.try_clone()?);
        }
        inherited.push(far_end.as_raw_fd());
        // SAFETY: the descriptors stay open until `spawn` returns, and the closure makes only `fcntl` calls.
        unsafe {
            command.stderr(their_errors).pre_exec(move || {
                let inherit = |&descriptor| {
                    rustix::io::fcntl_setfd(BorrowedFd::borrow_raw(descriptor), rustix::io::FdFlags::empty())
                };
                Ok(inherited.iter().try_for_each(inherit)?)
            });
        }
        command.spawn()
    }

    /// Runs a program to its end, or until the timeout leaves `exit` empty.
    pub fn run(launch: Launch, input: &[u8], timeout: Duration) -> Result<Self, Halt> {
        let (mut process, began) = (Self::start(launch)?, awake::now());
        process.send(input);
        while process.exit.is_none() && awake::since(began) < timeout && process.received.len() <= MOST_REPLY_BYTES {
            if process.unsent.is_empty() {
                process.input = None;
            }
            process.step()?;
        }
        Ok(process)
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        self.flush();
    }

    fn flush(&mut self) {
        match self.input.as_mut().map(|input| input.write(&self.unsent[self.sent..])) {
            Some(Ok(count)) => self.sent += count,
            Some(Err(error)) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {}
            // It has stopped reading; its exit or its silence will say why.
            _ => self.sent = self.unsent.len(),
        }
        if self.sent == self.unsent.len() {
            self.unsent.clear();
            self.sent = 0;
        }
    }

    /// Waits a moment for something to happen, and takes in what has.
    pub fn step(&mut self) -> Result<(), Halt> {
        self.wait_for(&TICK)
    }

    /// The same, without waiting.
    pub fn look(&mut self) -> Result<(), Halt> {
        self.wait_for(&Timespec { tv_sec: 0, tv_nsec: 0 })
    }

    /// The same, for a program whose channel carries only what it prints. Gives what is new of that.
    pub fn listen(&mut self) -> Result<Vec<u8>, Halt> {
        self.look()?;
        let printed = std::mem::take(&mut self.received);
        self.print(&printed);
        Ok(printed)
    }

    fn wait_for(&mut self, longest: &Timespec) -> Result<(), Halt> {
        interrupt::check()?;
        let ends = [
            (Some(self.lifeline.as_fd()), PollFlags::IN),
            (self.output.as_ref().map(AsFd::as_fd), PollFlags::IN),
            (self.errors.as_ref().map(AsFd::as_fd), PollFlags::IN),
            (self.input.as_ref().filter(|_| !self.unsent.is_empty()).map(AsFd::as_fd), PollFlags::OUT),
        ];
        // The lifeline stands in for an end that is closed or has nothing to do.
        let mut polled = ends.map(|(end, flags)| match end {
            Some(end) => PollFd::from_borrowed_fd(end, flags),
            None => PollFd::new(&self.lifeline, PollFlags::IN),
        });
        _ = rustix::event::poll(&mut polled, Some(longest));
        let [ended, replied, printed, has_room] = polled.map(|end| !end.revents().is_empty());
        if has_room {
            self.flush();
        }
        if replied || ended {
            drain(&mut self.output, &mut self.received);
        }
        if printed || ended {
            self.collect_prints();
        }
        if ended && self.exit.is_none() {
            self.exit = Some(self.read_exit()?);
        }
        Ok(())
    }

    fn read_exit(&mut self) -> Result<Exit, Problem> {
        let mut line = String::new();
        _ = self.lifeline.read_to_string(&mut line);
        let numbers =
            line.trim().split_once(' ').and_then(|(status, peak)| Some((status.parse().ok()?, peak.parse().ok()?)));
        match numbers {
            Some((status, peak_memory)) => Ok(Exit { status: ExitStatus::from_raw(status), peak_memory }),
            None if line.is_empty() => Ok(Exit { status: ExitStatus::from_raw(libc::SIGKILL), peak_memory: 0 }),
            None => Err(Problem::new(format!("cannot start `{}`: {}", self.program, line.trim()))),
        }
    }

    fn collect_prints(&mut self) {
        drain(&mut self.errors, &mut self.prints.kept);
        self.print(&[]);
    }

    /// Counts bytes from the channel among the prints.
    pub fn print(&mut self, bytes: &[u8]) {
        let Prints { kept, dropped } = &mut self.prints;
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT_PRINT_BYTES));
        let skipped = rest.len().saturating_sub(KEPT_REPORT_BYTES);
        kept.extend([head, &rest[skipped..]].concat());
        *dropped += skipped;
        if kept.len() <= 2 * KEPT_PRINT_BYTES {
            return;
        }
        // A sanitizer's report is kept, whatever comes before and after it.
        let start = sanitizer::report_start(kept).filter(|&start| {
            kept.len() - start < KEPT_REPORT_BYTES || sanitizer::has_spoken(&String::from_utf8_lossy(&kept[start..]))
        });
        if let Some(start) = start.filter(|start| kept.len() - start >= KEPT_REPORT_BYTES) {
            let summary = memchr::memmem::find(&kept[start..], b"\nSUMMARY: ").unwrap_or(0);
            kept.truncate(start + summary + KEPT_PRINT_BYTES);
        }
        let end = start.unwrap_or(kept.len()).min(kept.len().saturating_sub(KEPT_PRINT_BYTES));
        *dropped += kept.drain(KEPT_PRINT_BYTES.min(end)..end).count();
    }

    pub fn take_prints(&mut self) -> String {
        self.collect_prints();
        let Prints { mut kept, dropped } = std::mem::take(&mut self.prints);
        if dropped > 0 {
            kept.splice(KEPT_PRINT_BYTES..KEPT_PRINT_BYTES, format!("\n... {dropped} bytes left out ...\n").bytes());
        }
        String::from_utf8_lossy(&kept).into()
    }
}

/// Reads what is there, but no more than a pipe can hold, so that an endless writer can't keep us here.
fn drain(pipe: &mut Option<PipeReader>, into: &mut Vec<u8>) {
    const MOST: u64 = 1 << 20;
    if let Some(Ok(count)) = pipe.as_mut().map(|pipe| pipe.take(MOST).read_to_end(into))
        && (count as u64) < MOST
    {
        *pipe = None;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.lifeline.shutdown(std::net::Shutdown::Write);
        match &mut self.supervisor {
            Some(supervisor) => _ = supervisor.wait(),
            // Its end closes when it has left nothing behind.
            None => _ = self.lifeline.read_to_end(&mut Vec::new()),
        }
    }
}
