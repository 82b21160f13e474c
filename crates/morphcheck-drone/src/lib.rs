//! The drone domain: missions, the simulators that fly them, and relations between flights.
//!
//! This crate is internal to morphcheck and may change in any release.

mod controller;
mod embedded;
mod figure;
mod flight;
mod frechet;
mod functions;
mod gazebo;
mod input;
mod lidar;
mod log;
mod mavlink;
mod mission;
mod obstacle;
mod packed;
mod scene;
mod vector;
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
        outside: mavlink::FORM,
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
    written: input::as_written,
    ..Domain::EMPTY
};
