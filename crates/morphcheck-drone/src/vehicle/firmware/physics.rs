//! The firmware's process, and the physics that it waits for in every frame.

use std::ffi::OsString;
use std::net::UdpSocket;
use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::Fault;
use morphcheck_subject::{Launch, Process};

use super::airframe::Airframe;
use super::packets::{Frame, write_state};
use crate::mavlink::frames::swapped;
use crate::vector::Vector;
use crate::vehicle::Abort;

/// Arming wants 1.8 times the firmware's loop rate of 400 Hz.
pub const FRAME_RATE: f64 = 800.0;
/// How often a silent firmware is looked at.
const GLANCE: Duration = Duration::from_millis(50);

pub struct Physics {
    pub process: Process,
    socket: UdpSocket,
    pub airframe: Airframe,
    /// The one that the firmware waits for an answer to.
    frame: Option<Frame>,
    frames: u64,
    line: Vec<u8>,
    patience: Duration,
}

impl Physics {
    /// The yaw is clockwise from north.
    pub fn start(mut launch: Launch, socket: UdpSocket, yaw: f64, patience: Duration) -> Result<Self, Abort> {
        socket.set_nonblocking(false).and(socket.set_read_timeout(Some(GLANCE)))?;
        let port = socket.local_addr()?.port().to_string();
        // We set the pace, so its own must never hold it back.
        let words = ["--model", "JSON:127.0.0.1", "--sim-port-out", &port, "--speedup", "1000"];
        launch.words.extend(words.map(OsString::from));
        let (process, airframe) = (Process::start(launch)?, Airframe::new(yaw));
        Ok(Self { process, socket, airframe, frame: None, frames: 0, line: Vec::new(), patience })
    }

    pub fn seconds(&self) -> f64 {
        self.frames as f64 / FRAME_RATE
    }

    pub fn listen(&mut self) -> Result<(), Abort> {
        self.process.listen()?;
        match self.process.exit {
            Some(exit) => {
                Err(Fault { message: format!("has firmware that {}", exit.describe()), ..exit.crash() }.into())
            }
            None => Ok(()),
        }
    }

    pub fn await_frame(&mut self) -> Result<(), Abort> {
        let (mut bytes, mut silent_since) = ([0; 128], None);
        loop {
            if let Ok((count, source)) = self.socket.recv_from(&mut bytes)
                && let Some(frame) = Frame::read(&bytes[..count])
                && self.frame.is_none_or(|last| last.count != frame.count)
            {
                if self.frame.replace(frame).is_none() {
                    self.socket.connect(source)?;
                }
                return Ok(());
            }
            self.listen()?;
            if awake::since(*silent_since.get_or_insert_with(awake::now)) > self.patience {
                let message = format!("has firmware that sent no frame for {} s", brief(self.patience.as_secs_f64()));
                return Err(Fault::new(FailureKind::Timeout, "firmware", message).into());
            }
        }
    }

    /// Answers one frame, and returns when the firmware waits for the next.
    pub fn advance(&mut self, air: Vector) -> Result<(), Abort> {
        self.airframe.advance(self.frame.map_or([0; 4], |it| it.pulses), swapped(air).into(), 1.0 / FRAME_RATE);
        self.frames += 1;
        // The firmware drops what is less than a microsecond, so each frame is a hair too long.
        write_state(&mut self.line, self.frames as f64 * (1.0 / FRAME_RATE + 1e-8), &self.airframe);
        _ = self.socket.send(&self.line);
        self.await_frame()
    }
}
