//! Calls that are made of many steps, such as a flight. A domain supplies the events; the subject is a plain function
//! `step(state, event) -> (state, output)`. To a formula the whole of it is one call.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::stop::Outcome;
use crate::{Halt, Key, Problem, Reply, Setting};
use morphcheck_value::Value;

#[derive(Debug)]
pub struct Driver {
    /// Its first parameter is the subject, and none has a default.
    pub signature: &'static str,
    pub about: &'static str,
    /// The first is the default.
    pub simulators: &'static [Simulator],
    /// Refuses arguments that `begin` can't use.
    pub check: fn(&[Value]) -> Outcome<()>,
    pub begin: fn(&Start) -> Result<Box<dyn Drive>, Halt>,
    pub native: NativeForm,
    pub outside: &'static [OutsideForm],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simulator {
    pub name: &'static str,
    /// A run takes many seconds and a process of its own, so runs are made one by one and failures aren't shrunk.
    pub is_slow: bool,
}

/// How a C or C++ function steps: `void step(void *state, const Event *event, Output *output)`.
#[derive(Debug)]
pub struct NativeForm {
    /// What a subject's `args` says.
    pub name: &'static str,
    pub header_name: &'static str,
    pub header: &'static str,
    pub state_bytes: usize,
    pub output_bytes: usize,
    /// Where an event holds offsets from its own start, which the host turns into pointers.
    pub pointers: &'static [usize],
}

/// How a whole program takes part, over a protocol of the domain's.
#[derive(Debug)]
pub struct OutsideForm {
    /// A subject's keys. The first lists the program's words, or names the program.
    pub keys: &'static [Key],
    pub placeholders: &'static [&'static str],
    pub parse: fn(&Setting) -> Result<Arc<dyn Runner>, Problem>,
}

/// Starts such a program for each run, with the settings that its subject has.
pub trait Runner: std::fmt::Debug + Send + Sync {
    /// Whether it runs by the real clock, so that no two runs are alike.
    fn is_timed(&self) -> bool;

    fn run(&self, start: &Start, program: &Outside) -> Result<Reply, Halt>;
}

/// Gives the text for a placeholder.
pub type Filler<'a> = &'a dyn Fn(&str) -> String;

pub struct Outside<'a> {
    pub words: &'a dyn Fn(Filler) -> Vec<String>,
    /// Those that its words have.
    pub placeholders: &'a [String],
    pub memory: Option<u64>,
    /// A folder that it can write to.
    pub scratch: &'a Path,
    pub surroundings: Surroundings<'a>,
}

/// What `mutate` puts around a program.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    pub probe_memory: Option<&'a Path>,
    /// The way into the view that confines it.
    pub entrance: &'a [std::ffi::OsString],
}

/// How events reach the subject.
#[derive(Clone, Copy)]
pub enum Manner {
    Values,
    /// Events and outputs are bytes, as the header lays them out.
    Packed,
}

pub struct Start<'a> {
    /// Those after the subject.
    pub args: &'a [Value],
    /// Which of a relation's `repeats` this is.
    pub turn: u32,
    pub manner: Manner,
    pub simulator: Option<Simulator>,
    /// The suite's.
    pub folder: &'a Path,
    pub timeout: Duration,
}

/// One run, in which each actor has a state of its own.
pub trait Drive {
    /// The actors that step next, each with its event; none once it is over. Each is answered before the next are asked for.
    fn events(&mut self) -> Result<Vec<(usize, Value)>, Halt>;

    /// The error reads after the subject's name.
    fn act(&mut self, actor: usize, output: &Value) -> Result<(), String>;

    /// Which step this is, for a failure's traceback.
    fn moment(&self, actor: usize) -> String;

    fn result(&mut self) -> Reply;
}

impl Driver {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.signature.split(['(', ',', ')']).skip(2).map(str::trim).filter(|name| !name.is_empty())
    }
}

impl PartialEq for Driver {
    fn eq(&self, other: &Self) -> bool {
        self.signature == other.signature
    }
}
