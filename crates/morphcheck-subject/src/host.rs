//! Our side of a built-in host, which takes batches of calls through a mailbox.
//!
//! The host loads the subject and says so. Asked for a worker, it forks one or becomes one. The channel only carries
//! notifications: single bytes to the host, and from it frames of a tag and a number.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck_formula::{Call, Fault, Halt, Problem, Reply};
use morphcheck_value::Value;
use rustix::process::{Pid, Signal};

use crate::mailbox::{BODY, Counter, Mailbox};
use crate::process::{Exit, Launch, Process, system_error};
use crate::wire::{Reader, write_call, write_value};
use crate::{Limits, linux};

pub const WANT_WORKER: u8 = b'w';
/// The host itself reads how to trace from the mailbox, so that every later worker can.
pub const WANT_TRACING: u8 = b't';
const BATCH_READY: u8 = b'b';
pub const LOADED: u8 = b'l';
pub const WORKER_STARTED: u8 = b's';
pub const BATCH_DONE: u8 = b'd';
pub const WORKER_ENDED: u8 = b'x';
const FRAME_BYTES: usize = 9;
/// A batch ends with the call that takes it past so many bytes. Larger ones save no time, and cost memory.
const LARGE_BATCH: usize = 1 << 19;

/// Adds to a crash or a timeout what the worker noted as it died.
pub type Annotate<'a> = &'a dyn Fn(Fault, &str) -> Reply;

enum Event {
    Frame(u8, i64),
    Ended(Exit),
    Silence,
}

pub struct Host {
    process: Process,
    mailbox: Mailbox,
    /// Where a dying worker writes its stack.
    notes: File,
    worker: Option<Pid>,
    /// What it said when it was asked to trace: None if it can't.
    pub tracing: Option<Value>,
}

impl Host {
    /// Returns the host and what it says of the subject: text if it couldn't load it.
    pub fn start(launch: Launch, setup: &[Value], limits: &Limits) -> Result<(Self, Value), Halt> {
        let (mut mailbox, notes) =
            (Mailbox::create().map_err(system_error)?, linux::anonymous_file().map_err(system_error)?);
        setup.iter().for_each(|value| write_value(&mut mailbox, value));
        let private = [&[mailbox.file.as_fd(), notes.as_fd()], launch.private].concat();
        let process = Process::start(Launch { private: &private, ..launch })?;
        let mut host = Self { process, mailbox, notes, worker: None, tracing: None };
        let failure = match host.next_event(limits.startup(), limits.startup())? {
            Event::Frame(..) => {
                let said = Reader(host.mailbox.read(BODY).map_err(system_error)?).value();
                return Ok((host, said.unwrap_or_default()));
            }
            Event::Ended(exit) => format!("{} while it loaded", exit.describe()),
            Event::Silence => {
                format!("did not load within {} s; a longer `timeout` allows more", limits.startup().as_secs())
            }
        };
        Err(Problem::new(format!("the subject {failure}\n{}{}", host.process.take_prints(), host.take_notes())).into())
    }

    pub fn is_alive(&self) -> bool {
        self.process.exit.is_none()
    }

    pub fn has_worker(&self) -> bool {
        self.worker.is_some() && self.is_alive()
    }

    pub fn mapped_bytes(&self) -> Option<u64> {
        linux::mapped_bytes(self.worker?)
    }

    /// The wait begins again whenever the marker moves.
    fn next_event(&mut self, in_call: Duration, between_calls: Duration) -> Result<Event, Halt> {
        let progress = |mailbox: &Mailbox| (mailbox.get(Counter::Marker), mailbox.get(Counter::Pulse));
        let (mut marker, mut since) = (progress(&self.mailbox), awake::now());
        loop {
            if let Some(&[tag, ref number @ ..]) = self.process.received.first_chunk::<FRAME_BYTES>() {
                let number = i64::from_ne_bytes(*number);
                self.process.received.drain(..FRAME_BYTES);
                let exit = Exit { status: ExitStatusExt::from_raw(number as i32), peak_memory: 0 };
                return Ok(if tag == WORKER_ENDED { Event::Ended(exit) } else { Event::Frame(tag, number) });
            }
            if let Some(exit) = self.process.exit {
                return Ok(Event::Ended(exit));
            }
            let now = progress(&self.mailbox);
            if now != marker {
                (marker, since) = (now, awake::now());
            } else if awake::since(since) >= if marker.0 % 2 == 1 { in_call } else { between_calls } {
                return Ok(Event::Silence);
            }
            self.process.step()?;
        }
    }

    fn start_worker(&mut self, limits: &Limits) -> Result<(), Halt> {
        self.process.send(&[WANT_WORKER]);
        if let Event::Frame(WORKER_STARTED, pid @ 2..) = self.next_event(limits.startup(), limits.startup())? {
            self.worker = Pid::from_raw(pid as i32);
        }
        let refusal = || Problem::new(format!("a worker did not start\n{}", self.process.take_prints()));
        let pid = self.worker.ok_or_else(refusal)?;
        // If it has died already, the next batch will tell.
        limits.memory.into_iter().for_each(|bytes| _ = linux::allow_growth(pid, bytes));
        Ok(())
    }

    /// There must be no worker.
    pub fn start_tracing(&mut self, setup: &Value, limits: &Limits) -> Result<(), Halt> {
        self.mailbox.end = BODY;
        write_value(&mut self.mailbox, setup);
        self.mailbox.finish().map_err(system_error)?;
        self.process.send(&[WANT_TRACING]);
        let Event::Frame(LOADED, _) = self.next_event(limits.startup(), limits.startup())? else {
            let prints = self.process.take_prints();
            return Err(Problem::new(format!("the subject could not be instrumented\n{prints}")).into());
        };
        self.tracing = Some(Reader(self.mailbox.read(BODY).map_err(system_error)?).value().unwrap_or_default());
        Ok(())
    }

    /// Ends the worker and its group. The host keeps it unreaped until the next is wanted, so the id is still its own.
    pub fn end_worker(&mut self) -> Result<(), Halt> {
        let Some(pid) = self.worker.take() else { return Ok(()) };
        _ = rustix::process::kill_process_group(pid, Signal::KILL);
        let patience = Duration::from_secs(30);
        while let Event::Frame(..) = self.next_event(patience, patience)? {}
        Ok(())
    }

    fn take_notes(&mut self) -> String {
        let mut notes = Vec::new();
        _ = self.notes.rewind().and_then(|()| (&self.notes).take(1 << 14).read_to_end(&mut notes));
        _ = self.notes.set_len(0).and_then(|()| self.notes.rewind());
        String::from_utf8_lossy(&notes).into()
    }

    /// Replies to some of the first calls, up to one that ends the worker. Each comes with its function's position in the host.
    pub fn call(&mut self, calls: &[(usize, &Call)], limits: &Limits, annotate: Annotate) -> Result<Vec<Reply>, Halt> {
        if self.worker.is_none() {
            self.start_worker(limits)?;
        }
        self.process.take_prints();
        self.mailbox.end = BODY;
        let is_last = |&(function, call): &(usize, &Call)| {
            write_call(&mut self.mailbox, function, call);
            self.mailbox.end > LARGE_BATCH
        };
        let calls = calls.iter().position(is_last).map_or(calls, |last| &calls[..=last]);
        self.mailbox.finish().map_err(system_error)?;
        // A lone call has been read before its reply is written, so the reply may take its place.
        let start = if calls.len() == 1 { BODY } else { self.mailbox.end };
        let is_traced = calls[0].1.traced && self.tracing.as_ref().is_some_and(|it| !it.is_none());
        self.mailbox.set(Counter::Traced, is_traced.into());
        self.mailbox.set(Counter::Marker, 0);
        self.mailbox.set(Counter::Calls, calls.len() as u64);
        self.mailbox.set(Counter::Replies, start as u64);
        self.process.send(&[BATCH_READY]);

        let event = self.next_event(limits.timeout, limits.startup())?;
        let finished = (self.mailbox.get(Counter::Marker) / 2).min(calls.len() as u64) as usize;
        let fault = match event {
            Event::Frame(..) => None,
            Event::Ended(exit) => {
                self.worker = None;
                Some(exit.crash())
            }
            Event::Silence => self.ask_where().map(|()| Some(limits.timed_out()))?,
        };
        let mut reader = Reader(self.mailbox.read(start).map_err(system_error)?);
        let mut replies: Vec<_> =
            (0..finished).map_while(|_| if is_traced { reader.traced_reply() } else { reader.reply() }).collect();
        let unread = reader.0.len();
        self.mailbox.shed(unread);
        let has_died = fault.is_some();
        let notes = if has_died { self.take_notes() } else { String::new() };
        if replies.len() < finished || (finished == 0 && fault.is_none()) {
            replies.push(Fault::new(FailureKind::Crash, "mailbox", "wrote over memory that isn't its own").into());
        } else if let Some(fault) = fault.filter(|_| finished < calls.len()) {
            replies.push(annotate(fault, &notes));
        }
        if let Some(last) = replies.last_mut() {
            if let Some(fault) = last.fault().filter(|fault| fault.kind == FailureKind::Memory) {
                *last = Fault { traceback: fault.traceback.clone(), ..limits.out_of_memory() }.into();
            }
            if last.fault().is_some_and(|fault| matches!(fault.kind, FailureKind::Memory | FailureKind::Crash)) {
                self.end_worker()?;
            }
            if calls.len() == 1 || has_died {
                last.printed = self.process.take_prints();
            }
        }
        Ok(replies)
    }

    /// Has a worker that is stuck note its stack, and ends it.
    fn ask_where(&mut self) -> Result<(), Halt> {
        self.worker.into_iter().for_each(|pid| _ = rustix::process::kill_process(pid, Signal::USR1));
        let patience = Duration::from_millis(200);
        if let Event::Ended(_) = self.next_event(patience, patience)? {
            self.worker = None;
        }
        self.end_worker()
    }
}
