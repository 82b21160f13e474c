//! The threads below some supervisors, as `/proc` shows them, and whether all of them are waiting.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

/// A thread that never rests has had its turn when it has run so long alone. Python hands its lock over after 5 ms.
const TURN_ALONE: Duration = Duration::from_millis(12);
/// Or so long in all, since it may keep other threads busy too.
const LONGEST_TURN: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Progress {
    run: Duration,
    /// How often it has been given a processor.
    turns: u64,
}

pub struct Thread {
    pub id: u32,
    process: u32,
    stat: File,
    schedstat: File,
    syscall: Option<File>,
    seen: Progress,
    /// How long it had run when all last rested, and when another thread last ran.
    rested: Duration,
    alone: Duration,
    spins: bool,
}

pub struct Threads {
    all: Vec<Thread>,
    /// The system's newest thread, at the last look.
    newest: u32,
    load: File,
    /// The likeliest to be running still.
    busiest: usize,
    pub has_spun: bool,
}

fn read<T>(file: &File, parse: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let mut bytes = [0; 256];
    let count = file.read_at(&mut bytes, 0).ok()?;
    parse(&bytes[..count])
}

fn words(bytes: &[u8]) -> std::str::SplitWhitespace<'_> {
    str::from_utf8(bytes).unwrap_or_default().split_whitespace()
}

impl Thread {
    fn open(id: u32, process: u32) -> Option<Self> {
        let file = |name| File::open(format!("/proc/{process}/task/{id}/{name}")).ok();
        let (seen, rested, alone, spins) = Default::default();
        let (stat, schedstat, syscall) = (file("stat")?, file("schedstat")?, file("syscall"));
        Some(Self { id, process, stat, schedstat, syscall, seen, rested, alone, spins })
    }

    /// None once it has ended.
    pub fn progress(&self) -> Option<Progress> {
        read(&self.schedstat, |bytes| {
            let mut numbers = words(bytes).map(str::parse);
            Some(Progress { run: Duration::from_nanos(numbers.next()?.ok()?), turns: numbers.nth(1)?.ok()? })
        })
    }

    /// Running, ready to run, waiting for the disk, or stopped: a suspended job's processes go on in any order.
    fn is_busy(&self) -> bool {
        let state = |bytes: &[u8]| bytes.get(bytes.iter().rposition(|&it| it == b')')? + 2).copied();
        matches!(read(&self.stat, state), Some(b'R' | b'D' | b'T'))
    }

    /// The system call that it waits in, with the first four arguments.
    pub fn call(&self) -> Option<(i64, [u64; 4])> {
        read(self.syscall.as_ref()?, |bytes| {
            let mut words = words(bytes);
            let number = words.next()?.parse().ok()?;
            let mut next = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
            Some((number, [next()?, next()?, next()?, next()?]))
        })
    }
}

impl Threads {
    /// It must be made before the first supervisor is started.
    pub fn new() -> std::io::Result<Self> {
        // Without this file every program would look idle.
        File::open("/proc/self/schedstat")?;
        let load = File::open("/proc/loadavg")?;
        let mut threads = Self { all: Vec::new(), newest: 0, load, busiest: 0, has_spun: false };
        threads.newest = threads.system_newest();
        Ok(threads)
    }

    pub fn add(&mut self, supervisor: u32) {
        self.all.extend(Thread::open(supervisor, supervisor));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Thread> {
        self.all.iter()
    }

    fn system_newest(&self) -> u32 {
        read(&self.load, |bytes| words(bytes).last()?.parse().ok()).unwrap_or(self.newest)
    }

    /// Ids are given out in order, so only those since the last look can be new threads of ours.
    fn adopt_up_to(&mut self, newest: u32) {
        let highest = || fs::read_to_string("/proc/sys/kernel/pid_max").ok()?.trim().parse().ok();
        let (end, wrapped) = if newest < self.newest { (highest().unwrap_or(0), newest) } else { (newest, 0) };
        for id in (self.newest + 1..=end).chain(1..=wrapped) {
            let Ok(status) = fs::read(format!("/proc/{id}/status")) else { continue };
            let status = String::from_utf8_lossy(&status);
            let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok());
            let (Some(process), Some(parent)) = (field("Tgid:"), field("PPid:")) else { continue };
            let is_ours = self.all.iter().any(|it| [process, parent].contains(&it.process));
            if is_ours && self.all.iter().all(|it| it.id != id) {
                self.all.extend(Thread::open(id, process));
            }
        }
    }

    /// Whether there was a moment just now at which no thread could run.
    pub fn are_at_rest(&mut self) -> bool {
        if self.all.get(self.busiest).is_some_and(|it| !it.spins && it.is_busy()) {
            return false;
        }
        let (mut have_others_run, count) = (false, self.all.len());
        self.all.retain_mut(|it| {
            let Some(progress) = it.progress() else { return false };
            have_others_run |= std::mem::replace(&mut it.seen, progress) != progress && !it.spins;
            true
        });
        if have_others_run {
            self.all.iter_mut().for_each(|it| it.alone = it.seen.run);
        }
        let holds_up = |it: &Thread| it.is_busy() && !(it.spins && it.seen.run - it.alone >= TURN_ALONE);
        if let Some(at) = self.all.iter().position(holds_up) {
            self.busiest = at;
            return false;
        }
        let newest = self.system_newest();
        self.adopt_up_to(newest);
        // A thread that woke another and went back to sleep, between two looks, has run.
        let is_still = self.all.len() == count && self.all.iter().all(|it| it.spins || it.progress() == Some(it.seen));
        if is_still {
            self.newest = newest;
        }
        is_still
    }

    /// Whether a thread that never rests has had its turn. It counts as such after running for `patience`.
    pub fn has_spun_enough(&mut self, patience: Duration) -> bool {
        let mut is_enough = false;
        for it in &mut self.all {
            let run = it.progress().map_or(Duration::ZERO, |now| now.run.saturating_sub(it.rested));
            it.spins |= run >= patience;
            self.has_spun |= it.spins;
            is_enough |= it.spins && run >= LONGEST_TURN;
        }
        is_enough
    }

    pub fn begin_turn(&mut self) {
        let is_any_spinning = self.all.iter().any(|it| it.spins);
        for it in &mut self.all {
            if is_any_spinning {
                it.seen = it.progress().unwrap_or(it.seen);
                it.spins &= it.seen.run - it.rested >= TURN_ALONE;
            }
            (it.rested, it.alone) = (it.seen.run, it.seen.run);
        }
    }
}
