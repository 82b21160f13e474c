//! The host process for a native subject.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;

use libloading::os::unix::{Library, RTLD_NOW};
use morphcheck::results::FailureKind;
use morphcheck_formula::formula::agree;
use morphcheck_formula::{Answer, Call, Fault, Reply, Tolerance, Trace, Vocabulary};
use morphcheck_value::{DType, Value};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::buffer::{Flush, Guarded};
use super::frame::{Argument, fit};
use super::signature::Signature;
use super::stepping::Stepper;
use super::{Setup, crash, trace};
use crate::host::{BATCH_DONE, LOADED, WANT_TRACING, WANT_WORKER, WORKER_ENDED, WORKER_STARTED};
use crate::mailbox::{BODY, Counter, Mailbox};
use crate::probe_memory::{ProbeMemory, Word};
use crate::process::DESCRIPTORS;
use crate::wire::{Reader, write_reply, write_value};

pub const ROLE: &str = "--internal-native-host";

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) union Slot {
    pub pointer: *mut c_void,
    integer: i64,
    real: f64,
}

type Shim = unsafe extern "C" fn(*mut Slot) -> *const c_char;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub(super) struct Function {
    shim: Shim,
    /// A library's function, which the shim is handed.
    target: *mut c_void,
    signature: Signature,
    /// By parameter, kept from call to call.
    memory: Vec<Option<Guarded>>,
    pub probe_memory: Option<ProbeMemory>,
}

/// The function in its instrumented build. Only its trace is kept: the answer is the plain build's.
struct Instrumented {
    function: Function,
    tables: *const c_void,
    /// They go with a worker's first trace.
    constants: Vec<Value>,
}

fn find(path: &Path, name: &str) -> Result<*mut c_void, libloading::Error> {
    // SAFETY: running the user's code is this process's purpose. The library is never unloaded.
    let library = std::mem::ManuallyDrop::new(unsafe { Library::open(Some(path), RTLD_NOW)? });
    // SAFETY: only the address is taken.
    unsafe { library.get::<*mut c_void>(name.as_bytes()).map(|symbol| symbol.into_raw()) }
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
        _ = quietly(|| self.function.run(&arguments, Flush::End));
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
    let mut stepper = setup.driver.as_ref().and_then(|name| vocabulary.driver(name)).map(Stepper::new);
    let loaded = Function::load(setup.clone(), "morphcheck_call");
    write_value(&mut mailbox, &loaded.as_ref().err().map_or(Value::None, |error| Value::text(&error.to_string())));
    tell(LOADED, 0)?;
    let Ok(mut function) = loaded else { return Ok(()) };
    // Nobody asks where a mutant crashed.
    if function.probe_memory.is_none() {
        crash::install(notes, if function.target.is_null() { function.shim as *mut c_void } else { function.target });
    }
    // Both set something up on first use, which each fork would otherwise do again.
    quietly(|| Guarded::room_for(1));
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
            if reply.fault().is_some_and(|fault| fault.kind == FailureKind::Memory) {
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

/// Sends standard output and error nowhere while `work` runs.
fn quietly<T>(work: impl FnOnce() -> T) -> T {
    static ENDS: LazyLock<Option<[OwnedFd; 2]>> = LazyLock::new(|| {
        Some([File::create("/dev/null").ok()?.into(), io::stdout().as_fd().try_clone_to_owned().ok()?])
    });
    let point = |end: usize| {
        ENDS.iter()
            .for_each(|ends| _ = (rustix::stdio::dup2_stdout(&ends[end]), rustix::stdio::dup2_stderr(&ends[end])))
    };
    point(0);
    let result = work();
    point(1);
    result
}

impl Function {
    fn load(setup: Setup, entry: &str) -> Result<Self, libloading::Error> {
        let target = setup.library.map_or(Ok(std::ptr::null_mut()), |(path, name)| find(&path, &name))?;
        // SAFETY: we wrote this function, with this type.
        let shim = unsafe { std::mem::transmute::<*mut c_void, Shim>(find(&setup.shim, entry)?) };
        Ok(Self {
            shim,
            target,
            memory: setup.signature.parameters.iter().map(|_| None).collect(),
            signature: setup.signature,
            probe_memory: ProbeMemory::inherited(),
        })
    }

    /// Runs the call with its arrays against the guard behind them, then against the guard in front, so that a step
    /// outside on either side always faults.
    fn answer(&mut self, call: &Call) -> Result<Reply, Answer> {
        let arguments = fit(&self.signature, call)?;
        let result = self.run(&arguments, Flush::End)?;
        let args_after = call.inspected.then(|| self.args_after(call, &arguments));
        if self.signature.buffers().next().is_some() {
            let again = quietly(|| self.run(&arguments, Flush::Start))?;
            let nudged = |call: Call| {
                let result = fit(&self.signature, &call).and_then(|it| quietly(|| self.run(&it, Flush::End)));
                Ok::<_, Answer>(result.ok())
            };
            if !agree([&result, &again], call, &Tolerance::default(), nudged)? {
                let message = format!("answered {result:#} and then {again:#} to the same call");
                return Err(Answer::Failed(Box::new(Fault::new(FailureKind::Flaky, "", message))));
            }
        }
        let args_after = if call.repeated { Some(vec![crate::linux::heap_in_use().into()]) } else { args_after };
        Ok(Reply { args_after, ..Answer::Returned(result).into() })
    }

    /// An `inout` array is the result, so it doesn't count as changed.
    fn args_after(&mut self, call: &Call, arguments: &[Argument]) -> Vec<Value> {
        let after = |((position, _), given): ((usize, &str), &Value)| {
            let is_result = self.signature.buffers().any(|(at, buffer)| at == position && buffer.is_written);
            let left =
                if is_result { None } else { read_back(&arguments[position], &mut self.memory[position], Flush::End) };
            left.unwrap_or(given.clone())
        };
        self.signature.given().zip(&call.args).map(after).collect()
    }

    /// Adds the last slot, which takes the return value.
    pub fn invoke(&self, slots: &mut Vec<Slot>) -> Result<(), Answer> {
        slots.push(Slot { pointer: self.target });
        self.probe_memory.iter().for_each(|memory| memory.set(Word::Steps, 0));
        errno::set_errno(errno::Errno(0));
        // SAFETY: none, as far as the subject goes, which is why it has a process of its own. The shim was made for
        // these slots, and returns null or a C string.
        let thrown = unsafe { (self.shim)(slots.as_mut_ptr()).as_ref().map(|text| CStr::from_ptr(text)) };
        let Some(thrown) = thrown.map(CStr::to_string_lossy) else { return Ok(()) };
        let (mangled, what) = thrown.split_once('\n').ok_or_else(out_of_memory)?;
        let demangled = cpp_demangle::Symbol::new(mangled).ok().and_then(|symbol| symbol.demangle().ok());
        let name = demangled.unwrap_or(mangled.into());
        let fault = Fault::new(FailureKind::Exception, &name, format!("threw {name}: {what:.500}"));
        Err(Answer::Failed(Box::new(Fault { raised: Some(name), ..fault })))
    }

    fn run(&mut self, arguments: &[Argument], flush: Flush) -> Result<Value, Answer> {
        let mut slots = Vec::with_capacity(arguments.len() + 1);
        for (position, argument) in arguments.iter().enumerate() {
            slots.push(match argument {
                Argument::Int(number) => Slot { integer: *number as i64 },
                Argument::Float(number) => Slot { real: *number },
                Argument::Rows(rows) => {
                    let room = Guarded::room_for(rows.bytes());
                    let kept = self.memory[position].take().filter(|memory| memory.usable() == room);
                    let memory = kept.map_or_else(|| Guarded::new(room), Ok).map_err(|_| out_of_memory())?;
                    let memory = self.memory[position].insert(memory).place(rows.bytes(), flush);
                    rows.store(memory);
                    crash::watch(position, memory);
                    Slot { pointer: memory.as_mut_ptr().cast() }
                }
            });
        }
        self.invoke(&mut slots)?;
        let mut results = Vec::new();
        for (at, buffer) in self.signature.buffers().filter(|(_, buffer)| buffer.is_written) {
            results.extend(read_back(&arguments[at], &mut self.memory[at], flush).map(|it| (&*buffer.name, it)));
        }
        // SAFETY: every bit pattern is an integer and a float.
        let (integer, real) = unsafe { (slots[arguments.len()].integer, slots[arguments.len()].real) };
        results.extend(self.signature.returns.map(|dtype| ("returned", returned(dtype, integer, real))));
        Ok(if results.len() == 1 { results.remove(0).1 } else { Value::record(results) })
    }
}

/// What the function has left in the memory of an argument that is an array.
fn read_back(argument: &Argument, memory: &mut Option<Guarded>, flush: Flush) -> Option<Value> {
    let Argument::Rows(rows) = argument else { return None };
    Some(rows.load(memory.as_mut()?.place(rows.bytes(), flush)))
}

pub(super) fn out_of_memory() -> Answer {
    Answer::Failed(Box::new(Fault::new(FailureKind::Memory, "", "")))
}

fn returned(dtype: DType, integer: i64, real: f64) -> Value {
    match dtype {
        DType::Bool => Value::Bool(integer != 0),
        DType::U64 => Value::Int(integer.cast_unsigned().into()),
        DType::F32 => morphcheck_value::Array::from_bytes(dtype, vec![], (real as f32).to_ne_bytes().into()).into(),
        DType::F64 => Value::Float(real),
        _ => Value::Int(integer.into()),
    }
}
