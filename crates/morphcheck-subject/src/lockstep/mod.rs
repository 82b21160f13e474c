//! Keeps whole programs in step with a simulated clock: it tells when they have done all that they can, and ends
//! their sleeps by that clock.

pub(crate) mod sleeps;
mod threads;

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use morphcheck::awake;
use morphcheck_formula::{Blame, Halt, Problem};
use rustix::event::{PollFd, PollFlags, Timespec};

use crate::{Process, interrupt};
use sleeps::Sleep;
use threads::Threads;

/// A thread that waits for less than this is polling the clock, as roscpp's timers do.
const POLLING: Duration = Duration::from_millis(2);
/// A sleep no longer than this only lets other threads go first.
const BRIEF: Duration = Duration::from_micros(2);
const LONGEST_POLL: Duration = Duration::from_secs(10);
/// For a folder at the start of `PYTHONPATH`, as `sitecustomize.py`.
pub const PYTHON_SLEEPS: &str = include_str!("sitecustomize.py");
const PAUSE: Duration = Duration::from_micros(50);

struct Sleeper {
    program: usize,
    sleep: Sleep,
    began: Instant,
    /// In simulated seconds.
    until: f64,
}

struct Program {
    /// Where its sleeps arrive, while it lives and they are held.
    listener: Option<OwnedFd>,
    follows_clock: bool,
}

pub struct Lockstep {
    threads: Threads,
    programs: Vec<Program>,
    sleepers: Vec<Sleeper>,
    /// In simulated seconds.
    now: f64,
    /// The threads that were woken in this step, each with the moment at which its sleep was over.
    woken: Vec<(u32, f64)>,
}

/// Waits until one of these can be read, and says which can.
fn poll<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>, longest: Duration) -> Vec<PollFlags> {
    let mut polled = Vec::from_iter(descriptors.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)));
    _ = rustix::event::poll(&mut polled, Timespec::try_from(longest).ok().as_ref());
    polled.iter().map(PollFd::revents).collect()
}

impl Lockstep {
    /// It must be made before its programs are started.
    pub fn new() -> Result<Self, Halt> {
        let threads = Threads::new().map_err(|cause| Problem {
            blame: Blame::System,
            ..Problem::new(format!("this system's /proc doesn't tell when a program is idle: {cause}"))
        })?;
        Ok(Self { threads, programs: Vec::new(), sleepers: Vec::new(), now: 0.0, woken: Vec::new() })
    }

    /// Returns the program's number.
    pub fn add(&mut self, process: &mut Process) -> usize {
        process.supervisor_id().into_iter().for_each(|id| self.threads.add(id));
        self.programs.push(Program { listener: process.sleeps.take(), follows_clock: false });
        self.programs.len() - 1
    }

    pub fn set_clock(&mut self, seconds: f64) {
        self.now = seconds;
        self.woken.clear();
    }

    /// Until it does, a program's sleeps take real time.
    pub fn set_follows_clock(&mut self, program: usize, follows_clock: bool) {
        self.programs[program].follows_clock = follows_clock;
    }

    fn end(&mut self, sleeper: usize) {
        let Sleeper { program, sleep, .. } = self.sleepers.remove(sleeper);
        self.programs[program].listener.iter().for_each(|listener| sleep.end(listener));
    }

    /// Takes in new sleeps, waiting at most so long for one or for any of `others`. Says whether anything came.
    pub fn wait(&mut self, others: &[BorrowedFd], longest: Duration) -> bool {
        let listeners = self.programs.iter().filter_map(|it| it.listener.as_ref().map(AsFd::as_fd));
        let events = poll(others.iter().copied().chain(listeners), longest);
        let listening = self.programs.iter_mut().enumerate().filter(|(_, it)| it.listener.is_some());
        for ((program, own), events) in listening.zip(&events[others.len()..]) {
            if events.contains(PollFlags::HUP) {
                own.listener = None;
            }
            if let Some(sleep) = own.listener.as_ref().filter(|_| !events.is_empty()).and_then(Sleep::receive) {
                self.sleepers.retain(|it| it.sleep.thread != sleep.thread);
                // Sleeps that follow each other add up, so several may end in one step. Those that only poll don't.
                let earlier = self.woken.iter().rfind(|it| it.0 == sleep.thread && sleep.length >= POLLING);
                let until = earlier.map_or(self.now, |it| it.1) + sleep.length.as_secs_f64().max(1e-6);
                self.sleepers.push(Sleeper { program, sleep, began: Instant::now(), until });
            }
        }
        let is_over = |it: &Sleeper, programs: &[Program]| {
            let is_real = !programs[it.program].follows_clock && it.sleep.length > BRIEF;
            it.sleep.length.is_zero() || (is_real && it.began.elapsed() >= it.sleep.length)
        };
        let mut has_ended_one = false;
        while let Some(at) = self.sleepers.iter().position(|it| is_over(it, &self.programs)) {
            self.end(at);
            has_ended_one = true;
        }
        has_ended_one || events.iter().any(|it| !it.is_empty())
    }

    /// Ends one sleep that only waits for the other threads to rest, and says whether there was one.
    pub fn wake_brief(&mut self) -> bool {
        self.sleepers.iter().position(|it| it.sleep.length <= BRIEF).map(|at| self.end(at)).is_some()
    }

    /// Ends one sleep that is over by the simulated clock, and says whether there was one. Threads take their turns in
    /// the order in which they were made.
    pub fn wake_one(&mut self) -> Result<bool, Halt> {
        let over = self.sleepers.iter().enumerate().filter(|(_, it)| it.until <= self.now + 1e-7);
        let Some((at, it)) = over.min_by_key(|(_, it)| (it.program, it.sleep.thread)) else { return Ok(false) };
        while it.sleep.is_by_real_clock
            && let Some(left) = it.sleep.length.checked_sub(it.began.elapsed())
        {
            interrupt::check()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        self.woken.push((it.sleep.thread, it.until));
        self.end(at);
        Ok(true)
    }

    /// Waits until each thread that polls the clock has looked again, and says whether there was one.
    pub fn await_pollers(&self) -> bool {
        let (began, mut awaited) = (awake::now(), Vec::new());
        for thread in self.threads.iter() {
            let (before, left) = (thread.progress(), thread.call().and_then(|call| sleeps::timeout(thread.id, call)));
            awaited.extend(before.zip(left.filter(|it| *it <= POLLING)).map(|it| (thread, it)));
        }
        for &(thread, (before, left)) in &awaited {
            while thread.progress() == Some(before) && awake::since(began) < LONGEST_POLL {
                std::thread::sleep(left.saturating_sub(awake::since(began)).max(PAUSE));
            }
        }
        !awaited.is_empty()
    }

    /// Call it when the programs have been given something to do.
    pub fn begin_turn(&mut self) {
        self.threads.begin_turn();
    }

    /// Whether every thread waits. Data that is on its way to us is not looked at.
    pub fn is_at_rest(&mut self) -> bool {
        self.threads.are_at_rest()
    }

    /// Whether a loop that never waits has had its turn. It is taken for one once it has run for `patience`.
    pub fn has_spun_enough(&mut self, patience: Duration) -> bool {
        self.threads.has_spun_enough(patience)
    }

    pub fn has_spun(&self) -> bool {
        self.threads.has_spun
    }
}
