//! What a whole program flies: something that answers MAVLink as an ArduPilot copter, or ArduPilot itself.

pub mod firmware;
pub mod pretend;

use std::path::PathBuf;

use morphcheck_formula::{Answer, Fault, Halt, Problem};

use crate::mavlink::Packet;
use crate::mavlink::frames::Origin;
use crate::mavlink::sectors::Sectors;
use crate::vector::Vector;
use crate::world::{Body, Command};

const MOST_REMARKS: usize = 20;
/// In metres a second.
pub const STILL: f64 = 0.05;

/// What a subject says of its vehicles.
#[derive(Clone, Debug, Default)]
pub struct Equipment {
    /// From the suite's folder, or on the PATH.
    pub autopilot: Option<PathBuf>,
    pub parameters: Vec<(String, f64)>,
    pub origin: Origin,
}

/// Why a flight ends without a record.
pub enum Abort {
    Halt(Halt),
    Answer(Answer),
}

impl Abort {
    /// For what the suite must mend. The reason reads after the subject's name.
    pub fn misused(reason: impl Into<String>) -> Self {
        Self::Answer(Answer::Misused(reason.into()))
    }
}

impl From<Halt> for Abort {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Problem> for Abort {
    fn from(problem: Problem) -> Self {
        Self::Halt(problem.into())
    }
}

impl From<std::io::Error> for Abort {
    fn from(error: std::io::Error) -> Self {
        Self::Halt(morphcheck_subject::system_error(error))
    }
}

impl From<Fault> for Abort {
    fn from(fault: Fault) -> Self {
        Self::Answer(Answer::Failed(Box::new(fault)))
    }
}

/// What was refused or ignored, each once.
#[derive(Default)]
pub struct Remarks(pub Vec<String>);

impl Remarks {
    /// Says whether it is news.
    pub fn add(&mut self, words: String) -> bool {
        let is_new = self.0.len() < MOST_REMARKS && !self.0.contains(&words);
        self.0.extend(is_new.then_some(words));
        is_new
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// On the ground, or taking off.
    Starting,
    /// It has taken off, and stands still until the others have.
    Waiting,
    Flying,
    /// Its flight is judged, and nothing is in its way, so that the program can finish.
    Released,
}

pub struct Status {
    pub body: Body,
    pub is_armed: bool,
    pub is_taking_off: bool,
    /// It lands, or returns to land.
    pub is_coming_down: bool,
    /// Nothing that it has been told is left to do.
    pub is_idle: bool,
    pub has_stopped: bool,
    /// The velocity that it means to fly.
    pub course: Vector,
}

pub trait Vehicle {
    fn receive(&mut self, packet: Packet);

    /// What it has sent since the last call.
    fn take_sent(&mut self) -> Vec<Packet>;

    fn status(&self) -> Status;

    /// Takes off by itself, to hover at the start of its route in guided mode.
    fn lift(&mut self) -> Result<(), Abort>;

    /// Lets one step pass, in air that moves so. It gives a command if it wants the simulator to move it.
    fn pass(&mut self, phase: Phase, air: Vector) -> Result<Option<Command>, Abort>;

    /// Ends the step, with where the simulator has brought it if it gave a command.
    fn sense(&mut self, body: Option<Body>, sectors: &Sectors);

    fn remarks(&self) -> &Remarks;
}
