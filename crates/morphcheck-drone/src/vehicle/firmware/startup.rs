//! Starts the firmware in a folder of its own, and runs it until it is ready to fly.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;
use morphcheck_formula::driver::Outside;
use morphcheck_formula::{Answer, Problem};
use morphcheck_subject::{Launch, Network, Processor};

use super::physics::{FRAME_RATE, Physics};
use super::{Firmware, Port, Told};
use crate::mavlink::frames::{Home, swapped_yaw};
use crate::mavlink::sectors::Sectors;
use crate::mavlink::{AUTOPILOT, SYSTEM, Sender, command, mode, set_interval, set_mode};
use crate::mission::{Drone, Settings};
use crate::vector::ZERO;
use crate::vehicle::{Abort, Equipment, Remarks, Vehicle};

/// In simulated seconds: how often it is asked again, and for how long.
const ASKING: f64 = 0.5;
const LONGEST_WAIT: f64 = 120.0;
/// Its simulated receiver and beacon listen on these, so each firmware in a network needs its own.
const FIRST_PORT: usize = 5501;

pub struct Setup<'a> {
    pub firmware: &'a Path,
    pub equipment: &'a Equipment,
    pub program: &'a Outside<'a>,
    pub network: &'a Network,
    /// Its number in that network.
    pub instance: usize,
    /// Its own avoidance is the subject. Under a program that is off, since it would hide the program's faults.
    pub avoids: bool,
    pub patience: Duration,
}

fn parameters(drone: &Drone, setup: &Setup) -> String {
    let avoidance: &[_] =
        if setup.avoids { &[("OA_TYPE", 1.0), ("GUID_OPTIONS", 64.0)] } else { &[("AVOID_ENABLE", 0.0)] };
    let ours = [("SIM_RATE_HZ", FRAME_RATE), ("WPNAV_SPEED", 100.0 * drone.speed)]
        .into_iter()
        .chain(avoidance.iter().copied());
    let theirs = &setup.equipment.parameters;
    let is_kept = |line: &&str| theirs.iter().all(|(name, _)| line.split(' ').next() != Some(name));
    let mut text = include_str!("defaults.parm").to_owned();
    ours.for_each(|(name, value)| _ = writeln!(text, "{name} {value}"));
    let kept = text.lines().filter(is_kept).map(|line| format!("{line}\n"));
    kept.chain(theirs.iter().map(|(name, value)| format!("{name} {value}\n"))).collect()
}

impl Firmware {
    pub fn start(drone: &Drone, settings: &Settings, setup: &Setup) -> Result<Self, Abort> {
        let Setup { network, program, equipment, instance, .. } = *setup;
        let port = || network.datagrams().map(|socket| Port { socket, firmware: None });
        let (for_program, own, home) = (port()?, port()?, Home::below(drone.route[0]));
        let scratch = tempfile::tempdir_in(program.scratch)?;
        let (folder, yaw) = (scratch.path().to_owned(), swapped_yaw(drone.heading()));
        std::fs::write(folder.join("defaults.parm"), parameters(drone, setup))?;
        let [latitude, longitude, _] = equipment.origin.coordinates(home.0);
        let address = |port: &Port| port.socket.local_addr().map(|it| format!("udpclient:{it}"));
        let options = [
            ("--defaults", "defaults.parm".into()),
            (
                "--home",
                format!("{latitude},{longitude},{},{}", equipment.origin.ground(), yaw.to_degrees().rem_euclid(360.0)),
            ),
            ("--serial0", address(&for_program)?),
            ("--serial1", address(&own)?),
            ("--serial2", "none".into()),
            ("--rc-in-port", (FIRST_PORT + 2 * instance).to_string()),
            ("--irlock-port", (FIRST_PORT + 2 * instance + 1).to_string()),
            // Its GPS takes the date from here.
            ("--start-time", "1700000000".into()),
        ];
        let words = options.into_iter().flat_map(|(name, value)| [OsString::from(name), value.into()]);
        let launch = Launch {
            merges_errors: true,
            surroundings: program.surroundings,
            network: Some(network),
            scratch: Some(scratch),
            ..Launch::new([setup.firmware.into()].into_iter().chain(words), &folder)
        };
        let (processor, socket) = (Processor::claim(), network.datagrams()?);
        let mut firmware = Self {
            physics: processor.run(|| Physics::start(launch, socket, yaw, setup.patience))?,
            processor: processor.into(),
            for_program,
            own,
            sender: Sender::new(MavComponent::MAV_COMP_ID_OBSTACLE_AVOIDANCE),
            told: Told::default(),
            delayed: (0..=settings.latency_steps()).map(|_| Vec::new()).collect(),
            outbox: Vec::new(),
            remarks: Remarks::default(),
            home,
            start_height: drone.route[0][2],
            step: 1.0 / settings.rate,
            clock: 0.0,
            scanned: 0.0,
            moved: 0.0,
            sectors: Sectors::clear(&settings.lidar),
        };
        firmware.boot(equipment).map_err(|abort| firmware.blame_setup(abort, setup.firmware))?;
        Ok(firmware)
    }

    /// What fails before any program has spoken is no failure of a flight.
    fn blame_setup(&mut self, abort: Abort, path: &Path) -> Abort {
        let Abort::Answer(Answer::Failed(fault)) = abort else { return abort };
        let (what, printed) = (fault.message.replace("has firmware that ", ""), self.physics.process.take_prints());
        let help = "`autopilot` names a build of ArduCopter for SITL, such as build/sitl/bin/arducopter";
        Problem::new(format!("{} {what}\n{}", path.display(), printed.trim_end()).trim_end()).help(help).into()
    }

    /// Says these again and again, until the firmware has done what they ask.
    fn insist(&mut self, messages: &[MavMessage], what: &str, is_done: impl Fn(&Self) -> bool) -> Result<(), Abort> {
        let began = self.clock;
        while !is_done(self) {
            if self.clock - began > LONGEST_WAIT {
                let said = String::from_iter(self.remarks.0.iter().map(|it| format!("\nit said: {it}")));
                return Err(Abort::misused(format!(
                    "has firmware that did not {what} within {LONGEST_WAIT} simulated seconds{said}"
                )));
            }
            messages.iter().for_each(|message| self.tell(message));
            self.run_for(ASKING, ZERO)?;
        }
        Ok(())
    }

    fn boot(&mut self, equipment: &Equipment) -> Result<(), Abort> {
        self.physics.await_frame()?;
        let for_boot = [SYS_STATUS_DATA::ID, EKF_STATUS_REPORT_DATA::ID];
        let is_ready = |it: &Self| it.told.passes_checks && it.told.knows_position;
        self.insist(&for_boot.map(|id| set_interval(id, ASKING)), "become ready to arm", is_ready)?;
        for_boot.into_iter().for_each(|id| self.tell(&set_interval(id, -1e-6)));
        for id in [HEARTBEAT_DATA::ID, EXTENDED_SYS_STATE_DATA::ID] {
            self.tell(&set_interval(id, 0.1));
        }
        // The firmware passes over names that it doesn't know, in silence.
        for (name, _) in &equipment.parameters {
            let (param_id, param_index) = (name.as_str().into(), -1);
            let request =
                PARAM_REQUEST_READ_DATA { param_id, param_index, target_system: SYSTEM, target_component: AUTOPILOT };
            for _ in 0..40 {
                if !self.told.parameters.contains(name) {
                    self.tell(&MavMessage::PARAM_REQUEST_READ(request.clone()));
                    self.run_for(ASKING, ZERO)?;
                }
            }
            if !self.told.parameters.contains(name) {
                return Err(Abort::misused(format!("sets {name}, which its firmware doesn't have")));
            }
        }
        (self.outbox, self.remarks) = Default::default();
        Ok(())
    }

    pub(super) fn take_off(&mut self) -> Result<(), Abort> {
        self.insist(&[set_mode(mode::GUIDED)], "enter guided mode", |it| it.told.mode == mode::GUIDED)?;
        self.insist(&[command(MavCmd::MAV_CMD_COMPONENT_ARM_DISARM, &[1.0])], "arm", |it| it.told.is_armed)?;
        self.tell(&command(MavCmd::MAV_CMD_NAV_TAKEOFF, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, self.start_height]));
        let hovers =
            |it: &Self| it.told.landed_state == MavLandedState::MAV_LANDED_STATE_IN_AIR && it.clock - it.moved > 1.0;
        self.insist(&[], "take off", |it| hovers(it) && it.status().body.position[2] > it.start_height / 2.0)
    }
}
