//! A native function in its host: memory for its arguments, the call through the shim, and its result.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;

use libloading::os::unix::{Library, RTLD_NOW};
use morphcheck::results::FailureKind;
use morphcheck::words::counted;
use morphcheck_formula::formula::agree;
use morphcheck_formula::{Answer, Call, Fault, Reply, Tolerance};
use morphcheck_value::{DType, Value};

use super::buffer::{Flush, Guarded};
use super::frame::{Argument, Arguments, fit};
use super::packing::up_to_nul;
use super::rows::poison;
use super::runtime::Heap;
use super::signature::{Parameter, Returns, Signature};
use super::size::Measure;
use super::{Setup, crash};
use crate::probe_memory::{ProbeMemory, Word};

#[repr(C)]
#[derive(Clone, Copy)]
pub union Slot {
    pub pointer: *mut c_void,
    integer: i64,
    real: f64,
}

type Shim = unsafe extern "C" fn(*mut Slot) -> *const c_char;

pub struct Function {
    shim: Shim,
    /// A library's function, which the shim is handed.
    target: *mut c_void,
    pub signature: Signature,
    /// By parameter, kept from call to call.
    memory: Vec<Option<Guarded>>,
    pub probe_memory: Option<ProbeMemory>,
    /// A sanitizer writes its report to standard error.
    is_sanitized: bool,
    pub heap: Option<Heap>,
}

thread_local! {
    /// What the shim has packed of the call in flight.
    static PACKED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn put(start: *const u8, length: usize) {
    if length > 0 {
        // SAFETY: the shim passes the bytes of an object of the subject's.
        PACKED.with_borrow_mut(|bytes| bytes.extend(unsafe { std::slice::from_raw_parts(start, length) }));
    }
}

pub fn find(path: &Path, name: &str) -> Result<*mut c_void, libloading::Error> {
    // SAFETY: running the user's code is this process's purpose. The library is never unloaded.
    let library = std::mem::ManuallyDrop::new(unsafe { Library::open(Some(path), RTLD_NOW)? });
    // SAFETY: only the address is taken.
    unsafe { library.get::<*mut c_void>(name.as_bytes()).map(|symbol| symbol.into_raw()) }
}

pub fn out_of_memory() -> Answer {
    Answer::Failed(Box::new(Fault::new(FailureKind::Memory, "", "")))
}

fn crashed(site: String, message: String) -> Answer {
    Answer::Failed(Box::new(Fault::new(FailureKind::Crash, site, message)))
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

impl Argument {
    /// None for a number.
    fn bytes(&self) -> Option<usize> {
        match self {
            Self::Rows(rows) => Some(rows.bytes()),
            Self::Packed(bytes, _) => Some(bytes.len()),
            _ => None,
        }
    }

    /// For the bytes between its end and the next aligned address, which no guard can cover. The two runs of a call
    /// have different ones, and so have the arguments of the first: else a copy from one gap to another wouldn't show.
    fn slack(&self, position: usize, signature: &Signature, flush: Flush) -> impl Iterator<Item = u8> + use<> {
        let dtype = if let Self::Rows(rows) = self { rows.array.dtype() } else { DType::U8 };
        let is_read = signature.parameters[position].data().is_none_or(|it| it.is_read);
        let other = if dtype == DType::Bool { is_read.into() } else { 0xbe ^ position as u8 };
        (0..).map(move |at| poison(dtype, 0, at) ^ if flush == Flush::End { 0 } else { other })
    }
}

impl Function {
    pub(super) fn load(setup: Setup, entry: &str) -> Result<Self, libloading::Error> {
        let target = setup.library.map_or(Ok(std::ptr::null_mut()), |(path, name)| find(&path, &name))?;
        // SAFETY: we wrote this function, with this type.
        let shim = unsafe { std::mem::transmute::<*mut c_void, Shim>(find(&setup.shim, entry)?) };
        if let Ok(prepare) = find(&setup.shim, "morphcheck_setup") {
            // SAFETY: likewise.
            unsafe { std::mem::transmute::<*mut c_void, unsafe extern "C" fn()>(prepare)() };
        }
        Ok(Self {
            shim,
            target,
            memory: setup.signature.parameters.iter().map(|_| None).collect(),
            signature: setup.signature,
            probe_memory: ProbeMemory::inherited(),
            is_sanitized: !setup.runtimes.is_empty(),
            heap: None,
        })
    }

    /// Sends what it prints nowhere while `work` runs.
    pub fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        static ENDS: LazyLock<Option<[OwnedFd; 2]>> = LazyLock::new(|| {
            Some([File::create("/dev/null").ok()?.into(), io::stdout().as_fd().try_clone_to_owned().ok()?])
        });
        let hushes_errors = !self.is_sanitized;
        let point = |end: usize| {
            for ends in ENDS.iter() {
                _ = (
                    rustix::stdio::dup2_stdout(&ends[end]),
                    hushes_errors.then(|| rustix::stdio::dup2_stderr(&ends[end])),
                );
            }
        };
        point(0);
        let result = work(self);
        point(1);
        result
    }

    /// Runs the call with its arrays against the guard in front of them, where they start a page, and then against the
    /// guard behind, so that a step outside on either side always faults.
    pub fn answer(&mut self, call: &Call) -> Result<Reply, Answer> {
        let arguments = fit(&self.signature, call)?;
        let held = self.heap.as_ref().map(Heap::in_use);
        let result = self.run(&arguments, Flush::Start)?;
        let args_after = call.inspected.then(|| self.args_after(call, &arguments));
        // A second run also overwrites the stale pointers that would hide the first one's leak.
        let has_grown = self.heap.as_ref().map(Heap::in_use) > held;
        if self.signature.has_addresses() || has_grown {
            crash::expect_misalignment(self.signature.align.is_none() && self.signature.has_addresses());
            let again = self.quietly(|it| it.run(&arguments, Flush::End));
            crash::expect_misalignment(false);
            let (again, has_slack) = (again?, self.signature.alignment() > 1);
            let nudged = |call: Call| {
                let result = fit(&self.signature, &call).and_then(|it| self.quietly(|own| own.run(&it, Flush::Start)));
                Ok::<_, Answer>(result.ok())
            };
            if !agree([&result, &again], call, &Tolerance::default(), nudged)? {
                let cause = if has_slack { ", with other bytes past the end of its arrays" } else { "" };
                let message = format!("answered {result:#} and then {again:#} to the same call{cause}");
                return Err(Answer::Failed(Box::new(Fault::new(FailureKind::Flaky, "", message))));
            }
        }
        self.heap.iter().filter(|_| has_grown).for_each(Heap::end_if_leaked);
        let in_use = || self.heap.as_ref().map_or_else(crate::linux::heap_in_use, Heap::in_use);
        let args_after = if call.repeated { Some(vec![in_use().into()]) } else { args_after };
        Ok(Reply { args_after, ..Answer::Returned(result).into() })
    }

    /// An `inout` array is the result, so it doesn't count as changed.
    fn args_after(&mut self, call: &Call, arguments: &Arguments) -> Vec<Value> {
        let positions = Vec::from_iter(self.signature.given().map(|it| it.0));
        let after = |(position, given): (usize, &Value)| {
            let is_input = matches!(&self.signature.parameters[position], Parameter::Array(it) if !it.data.is_written);
            let Argument::Rows(sent) = &arguments.all[position] else { return given.clone() };
            let left =
                (is_input && !sent.is_text).then(|| self.read_back(position, arguments, Flush::Start, &mut &[][..]));
            // Our own conversion to the parameter's type, which may round, is not the function's change.
            let is_changed = |left: &Value| left.as_array().is_none_or(|it| it.bytes() != sent.array.bytes());
            left.flatten().filter(is_changed).unwrap_or(given.clone())
        };
        positions.into_iter().zip(&call.args).map(after).collect()
    }

    /// `slots` has one for each parameter, and `shim.rs` says what follows those.
    pub fn invoke(&self, slots: &mut Vec<Slot>, lengths: impl Iterator<Item = usize>) -> Result<(), Answer> {
        let passed = slots.len() as i64;
        slots.resize(self.signature.parameters.len(), Slot { integer: 0 });
        slots.extend([Slot { pointer: self.target }, Slot { pointer: put as *mut c_void }, Slot { integer: passed }]);
        slots.extend(lengths.map(|length| Slot { integer: length as i64 }));
        self.probe_memory.iter().for_each(|memory| memory.set(Word::Steps, 0));
        errno::set_errno(errno::Errno(0));
        self.heap.iter().for_each(|heap| heap.watch(true));
        // SAFETY: none, as far as the subject goes, which is why it has a process of its own. The shim was made for
        // these slots, and returns null or a C string.
        let thrown = unsafe { (self.shim)(slots.as_mut_ptr()).as_ref().map(|text| CStr::from_ptr(text)) };
        self.heap.iter().for_each(|heap| heap.watch(false));
        let Some(thrown) = thrown.map(CStr::to_string_lossy) else { return Ok(()) };
        let (mangled, what) = thrown.split_once('\n').ok_or_else(out_of_memory)?;
        let demangled = cpp_demangle::Symbol::new(mangled).ok().and_then(|symbol| symbol.demangle().ok());
        let name = demangled.unwrap_or(mangled.into());
        let fault = Fault::new(FailureKind::Exception, &name, format!("threw {name}: {what:.500}"));
        Err(Answer::Failed(Box::new(Fault { raised: Some(name), ..fault })))
    }

    /// An argument's memory, and the slack behind it.
    fn place(&mut self, position: usize, bytes: usize, flush: Flush) -> Result<(&mut [u8], &mut [u8]), Answer> {
        let whole = bytes.next_multiple_of(self.signature.alignment());
        let kept = self.memory[position].take().filter(|memory| memory.usable() == Guarded::room_for(whole));
        let memory = kept.map_or_else(|| Guarded::new(Guarded::room_for(whole)), Ok).map_err(|_| out_of_memory())?;
        Ok(self.memory[position].insert(memory).place(whole, flush).split_at_mut(bytes))
    }

    pub fn run(&mut self, arguments: &Arguments, flush: Flush) -> Result<Value, Answer> {
        let mut slots = Vec::with_capacity(2 * self.signature.parameters.len() + 3);
        for (position, argument) in arguments.all.iter().enumerate() {
            slots.push(match (argument, argument.bytes()) {
                (Argument::Int(number), _) => Slot { integer: *number as i64 },
                (Argument::Float(number), _) => Slot { real: *number },
                (_, bytes) => {
                    let poison = argument.slack(position, &self.signature, flush);
                    let (memory, slack) = self.place(position, bytes.unwrap_or(0), flush)?;
                    match argument {
                        Argument::Rows(rows) => rows.store(memory),
                        Argument::Packed(bytes, _) => memory.copy_from_slice(bytes),
                        _ => {}
                    }
                    slack.iter_mut().zip(poison).for_each(|(byte, poison)| *byte = poison);
                    crash::watch(position, memory);
                    Slot { pointer: memory.as_mut_ptr().cast() }
                }
            });
        }
        let length = |argument: &Argument| match argument {
            Argument::Rows(rows) => rows.measure(Measure::Length),
            Argument::Packed(_, shape) => shape.iter().product(),
            _ => 0,
        };
        PACKED.with_borrow_mut(Vec::clear);
        self.invoke(&mut slots, arguments.all.iter().map(length))?;
        self.check_slack(arguments, flush)?;
        let broken = || crashed("result".into(), "left a result that can't be read".into());
        PACKED
            .with_borrow(|packed| self.result(arguments, flush, slots[self.signature.parameters.len()], packed))
            .ok_or_else(broken)
    }

    fn check_slack(&mut self, arguments: &Arguments, flush: Flush) -> Result<(), Answer> {
        let has_slack = self.signature.alignment() > 1;
        for (position, argument) in arguments.all.iter().enumerate().filter(|_| has_slack) {
            let Some(bytes) = argument.bytes() else { continue };
            let poison = argument.slack(position, &self.signature, flush);
            let slack = self.place(position, bytes, flush)?.1;
            if let Some(at) = slack.iter().zip(poison).position(|(&byte, poison)| byte != poison) {
                let name = self.signature.parameters[position].passed().data().map_or("", |it| &it.name);
                let message = format!("wrote {} past the end of `{name}`", counted(at as u64 + 1, "byte"));
                return Err(crashed(format!("past the end of {name}"), message));
            }
        }
        Ok(())
    }

    /// What the function has left in an array or an object. `packed` begins with it, if the shim built it.
    fn read_back(&mut self, position: usize, arguments: &Arguments, flush: Flush, packed: &mut &[u8]) -> Option<Value> {
        let (argument, likeness) = (&arguments.all[position], &arguments.likeness);
        let bytes = argument.bytes()?;
        let whole = bytes.next_multiple_of(self.signature.alignment());
        let mut memory = &self.memory[position].as_mut()?.place(whole, flush)[..bytes];
        match (argument, &self.signature.parameters[position]) {
            (Argument::Rows(rows), Parameter::Array(buffer)) if rows.is_text => {
                let is_counted = buffer.data.is_read && !buffer.is_text;
                Some(likeness.string(if is_counted { memory } else { up_to_nul(memory) }))
            }
            (Argument::Rows(rows), _) => Some(rows.load(memory).into()),
            (Argument::Packed(_, shape), Parameter::Object(object)) if object.is_many => {
                likeness.unpack_each(&mut memory, &object.kind, shape[0])
            }
            (_, Parameter::Object(object)) if object.is_in_place() => likeness.unpack(&mut memory, &object.kind),
            (_, Parameter::Object(object)) => {
                let is_image = object.data.is_read || self.signature.is_image(&object.kind);
                likeness.unpack(packed, &object.kind).map(|it| if is_image { likeness.shaped(it) } else { it })
            }
            _ => None,
        }
    }

    fn result(&mut self, arguments: &Arguments, flush: Flush, slot: Slot, mut packed: &[u8]) -> Option<Value> {
        let (mut results, likeness) = (Vec::new(), &arguments.likeness);
        for position in 0..arguments.all.len() {
            if self.signature.parameters[position].data().is_some_and(|it| it.is_written) {
                results.push((Some(position), self.read_back(position, arguments, flush, &mut packed)?));
            }
        }
        if let Some(returns) = &self.signature.returns {
            results.push((
                None,
                match returns {
                    // SAFETY: every bit pattern is an integer and a float.
                    Returns::Number(dtype) => unsafe { returned(*dtype, slot.integer, slot.real) },
                    Returns::Packed(kind) if self.signature.is_image(kind) => {
                        likeness.shaped(likeness.unpack(&mut packed, kind)?)
                    }
                    Returns::Packed(kind) => likeness.unpack(&mut packed, kind)?,
                    Returns::Pointer(_) if packed.is_empty() => Value::None,
                    Returns::Pointer(kind) => likeness.unpack(&mut packed, kind)?,
                },
            ));
        }
        let name = |at: Option<usize>| {
            at.and_then(|at| self.signature.parameters[at].data()).map_or("returned", |it| &it.name)
        };
        Some(match results.len() {
            1 => results.remove(0).1,
            _ => Value::record(results.into_iter().map(|(at, value)| (name(at), value))),
        })
    }
}
