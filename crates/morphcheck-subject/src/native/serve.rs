//! The host process for a native subject.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Call, Reply, Trace, Vocabulary};
use morphcheck_value::Value;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::buffer::{Flush, Guarded};
use super::frame::fit;
use super::function::{Function, find};
use super::runtime::{self, Heap};
use super::stepping::Stepper;
use super::{Setup, crash, trace};
use crate::host::{BATCH_DONE, LOADED, WANT_TRACING, WANT_WORKER, WORKER_ENDED, WORKER_STARTED};
use crate::mailbox::{BODY, Counter, Mailbox};
use crate::process::DESCRIPTORS;
use crate::wire::{Reader, write_reply, write_value};

pub const ROLE: &str = "--internal-native-host";

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// The function in its instrumented build. Only its trace is kept: the answer is the plain build's.
struct Instrumented {
    function: Function,
    tables: *const c_void,
    /// They go with a worker's first trace.
    constants: Vec<Value>,
}

impl Instrumented {
    fn load(plain: &Setup, told: &Value) -> Option<Self> {
        let [shim, constants] = told.as_sequence()? else { return None };
        let setup = Setup { shim: shim.as_text()?.into(), ..plain.clone() };
        let tables = find(&setup.shim, "morphcheck_trace").ok()?;
        let function = Function::load(setup, "morphcheck_traced_call").ok()?;
        Some(Self { function, tables, constants: constants.parts().cloned().collect() })
    }

    fn trace(&mut self, call: &Call) -> Trace {
        let Ok(arguments) = fit(&self.function.signature, call) else { return Trace::default() };
        _ = self.function.quietly(|it| it.run(&arguments, Flush::Start));
        // SAFETY: this is that symbol's address, and the call has ended.
        Trace { constants: std::mem::take(&mut self.constants), ..unsafe { trace::read(self.tables) } }
    }
}

fn malformed() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

pub fn serve(vocabulary: Vocabulary) -> io::Result<()> {
    let descriptors = std::env::var(DESCRIPTORS).map_err(|_| malformed())?;
    // SAFETY: our parent opened these descriptors for us, and each is listed once.
    let files = descriptors.split(' ').filter_map(|number| Some(unsafe { File::from_raw_fd(number.parse().ok()?) }));
    let [mut requests, mut frames, shared, notes] = Vec::from_iter(files).try_into().map_err(|_| malformed())?;
    let mut tell = |tag: u8, number: i64| frames.write_all(&[&[tag][..], &number.to_ne_bytes()].concat());
    let mut mailbox = Mailbox::open(shared)?;
    let setup = Reader(mailbox.read(BODY)?).value().ok_or_else(malformed)?;
    // SAFETY: nothing has used C's stdout yet. Unbuffered, what a subject prints survives its crash.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
    let setup: Setup = serde_json::from_str(setup.as_text().unwrap_or_default())?;
    runtime::preload(&setup.runtimes)?;
    let heap = Heap::find(!setup.keeps_results && setup.driver.is_none());
    let mut stepper = setup.driver.as_ref().and_then(|name| vocabulary.driver(name)).map(Stepper::new);
    let loaded = Function::load(setup.clone(), "morphcheck_call");
    write_value(&mut mailbox, &loaded.as_ref().err().map_or(Value::None, |error| Value::text(&error.to_string())));
    tell(LOADED, 0)?;
    let Ok(mut function) = loaded else { return Ok(()) };
    function.heap = heap;
    // Nobody asks where a mutant crashed.
    if function.probe_memory.is_none() {
        crash::install(notes);
    }
    // Both set something up on first use, which each fork would otherwise do again.
    function.quietly(|_| Guarded::room_for(1));
    let mut instrumented = None;
    let mut start_tracing = || {
        instrumented = Reader(mailbox.read(BODY)?).value().and_then(|told| Instrumented::load(&setup, &told));
        mailbox.end = BODY;
        write_value(&mut mailbox, &instrumented.as_ref().map_or(Value::None, |_| Value::list([])));
        Ok(())
    };
    if !fork_workers(&mut requests, &mut tell, &mut start_tracing)? {
        return Ok(());
    }
    tell(WORKER_STARTED, std::process::id().into())?;
    while requests.read(&mut [0])? == 1 {
        let count = mailbox.get(Counter::Calls);
        let mut reader = Reader(mailbox.read(BODY)?);
        let calls: Vec<_> = (0..count).map(|_| reader.call()).collect::<Option<_>>().ok_or_else(malformed)?;
        mailbox.end = mailbox.get(Counter::Replies) as usize;
        for (marker, call) in (1..).step_by(2).zip(&calls) {
            mailbox.set(Counter::Marker, marker);
            let pulse = || mailbox.set(Counter::Pulse, mailbox.get(Counter::Pulse) + 1);
            let trace = instrumented.as_mut().filter(|_| mailbox.get(Counter::Traced) != 0).map(|it| it.trace(call));
            let reply = match &mut stepper {
                _ if trace.as_ref().is_some_and(|it| it.is_cut) => Err(Answer::Declined(String::new())),
                Some(stepper) => stepper.answer(&function, call, &pulse),
                None => function.answer(call),
            };
            let reply = reply.unwrap_or_else(Reply::from);
            write_reply(&mut mailbox, &reply);
            trace.iter().for_each(|trace| write_value(&mut mailbox, &trace.to_value()));
            mailbox.finish()?;
            mailbox.set(Counter::Marker, marker + 1);
            if reply.fault().is_some_and(|fault| matches!(fault.kind, FailureKind::Memory | FailureKind::Crash)) {
                break;
            }
        }
        tell(BATCH_DONE, 0)?;
    }
    Ok(())
}

/// A fork gives a fresh worker without a fresh load, unless the load has started threads that it would lose. Returns
/// true in the process that is to work, and false when the requests end.
fn fork_workers(
    requests: &mut File,
    tell: &mut impl FnMut(u8, i64) -> io::Result<()>,
    start_tracing: &mut impl FnMut() -> io::Result<()>,
) -> io::Result<bool> {
    let (mut request, mut last, may_fork) = ([0], None, crate::linux::is_single_threaded());
    while requests.read(&mut request)? == 1 {
        if request == [WANT_TRACING] {
            start_tracing()?;
            tell(LOADED, 0)?;
        }
        if request != [WANT_WORKER] {
            continue;
        }
        if !may_fork {
            return Ok(true);
        }
        last.into_iter().for_each(|pid| _ = rustix::process::waitpid(Some(pid), WaitOptions::empty()));
        // SAFETY: there is no other thread to hold a lock.
        let pid = match unsafe { libc::fork() } {
            ..0 => return Err(io::Error::last_os_error()),
            forked => Pid::from_raw(forked),
        };
        let Some(pid) = pid else { return Ok(rustix::process::setpgid(None, None).map(|()| true)?) };
        let ended = rustix::process::waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        _ = rustix::process::kill_process_group(pid, Signal::KILL);
        let status = ended.and_then(|it| it.terminating_signal().or(it.exit_status().map(|code| code << 8)));
        tell(WORKER_ENDED, status.unwrap_or(libc::SIGKILL).into())?;
        last = Some(pid);
    }
    Ok(false)
}
