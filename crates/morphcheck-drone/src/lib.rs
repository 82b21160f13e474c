//! The drone domain: missions, the simulators that fly them, and relations between flights.
//!
//! This crate is internal to morphcheck and may change in any release.
#![allow(deprecated, reason = "ArduPilot still takes MAVLink's older messages, and its clients still send them")]

mod controller;
mod embedded;
mod figure;
mod flight;
mod flown;
mod frechet;
mod functions;
mod gazebo;
mod input;
mod lidar;
mod log;
mod mavlink;
mod mission;
mod narrative;
mod obstacle;
mod outside;
mod packed;
mod recording;
mod ros;
mod scene;
mod vector;
mod vehicle;
mod world;

use morphcheck_formula::Domain;
use morphcheck_formula::driver::{Driver, NativeForm};

pub const DOMAIN: Domain = Domain {
    functions: functions::FUNCTIONS,
    drivers: &[Driver {
        signature: "fly(f, m)",
        about: "the flight of the controller f on the mission m",
        simulators: world::SIMULATORS,
        check: |args| mission::Mission::read(&args[0]).map(|_| ()),
        begin: controller::begin,
        outside: outside::FORMS,
        native: NativeForm {
            name: "controller",
            header_name: "morphcheck_drone.h",
            header: include_str!("../include/morphcheck_drone.h"),
            state_bytes: packed::STATE_BYTES,
            output_bytes: packed::OUTPUT_BYTES,
            pointers: &packed::POINTERS,
        },
    }],
    input_kinds: input::KINDS,
    catalog: &[include_str!("../catalog/avoidance.toml")],
    figures: figure::figures,
    narrative: narrative::narrative,
    recording: recording::mcap,
    written: |value, _| input::as_written(value),
    ..Domain::EMPTY
};
