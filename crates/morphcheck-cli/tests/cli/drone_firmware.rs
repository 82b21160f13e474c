//! ArduPilot in the loop. The tests that need the firmware run only under `scripts/test-firmware`.

use crate::drone_mavlink::{ENDINGS, answers_as_arducopter, example, fly_with};
use crate::drone_mavros::with_mavros;
use crate::drone_ros::{POST, suite};
use crate::environment::asked_for;
use crate::project::Project;

/// The key that names it.
fn firmware() -> Option<String> {
    asked_for("MORPHCHECK_TEST_FIRMWARE", "test-firmware").map(|path| format!("autopilot = {path:?}"))
}

#[test]
fn what_is_no_firmware_is_named() {
    let check = |subject: &str, rest: &str| {
        Project::new().suite(&suite(subject, POST, &format!("use = 'arrival'\n{rest}"))).check(&[])
    };
    check("autopilot = 'false'", "").refuses(&["false exited with status 1", "a build of ArduCopter for SITL"]);
    check("autopilot = 'false'\nparameters.gain = 1", "").refuses(&["`gain` is no name of an ArduPilot parameter"]);
    check("autopilot = 'false'", "simulator = 'gazebo'").refuses(&["can't fly in Gazebo"]);
    check("mavlink = ['true', '{port}']\nparameters.OA_TYPE = 1", "")
        .refuses(&["OA_TYPE, which has no effect without the firmware"]);
}

#[test]
fn r1_and_r2_hold_for_the_pymavlink_program() {
    let (Some(firmware), Some(project)) = (firmware(), example()) else { return };
    project.edit("firmware.morph.toml", "autopilot = \"arducopter\"", &firmware);
    let run = project.check(&["firmware.morph.toml"]).exits(0);
    assert!(["avoids-both-ways", "separate-paths"].iter().all(|it| run.relation(it)["verdict"] == "held"), "{run}");
}

#[test]
fn the_dronekit_and_mavsdk_programs_fly() {
    for name in ["dronekit.morph.toml", "mavsdk.morph.toml"] {
        let (Some(firmware), Some(project)) = (firmware(), example()) else { return };
        project.edit(name, "speedup = 10", &format!("speedup = 10\n{firmware}"));
        project.check(&[name, "--only", "arrival", "--only", "no-collision"]).holds(1);
    }
}

#[test]
fn a_mavros_node_flies() {
    let (Some(firmware), Some(project)) = (firmware(), with_mavros()) else { return };
    project.edit("mavros.morph.toml", "[subject.f]", &format!("[subject.f]\n{firmware}"));
    project.check(&["mavros.morph.toml", "--only", "arrival", "--only", "no-collision"]).holds(1);
}

#[test]
fn it_answers_as_the_pretend_vehicle_does() {
    firmware().into_iter().for_each(|it| answers_as_arducopter(&it));
}

#[test]
fn its_flights_end_as_the_pretend_vehicles_do() {
    let Some(firmware) = firmware() else { return };
    for (script, mission, holds) in ENDINGS {
        fly_with(&format!("speedup = 10, {firmware}"), script, mission, holds).unwrap().holds(1);
    }
}

#[test]
fn its_own_avoidance_passes_a_post_and_hits_it_when_switched_off() {
    let Some(firmware) = firmware() else { return };
    let mission = "{ route = [[0, 0], [30, 0]], obstacles = [{ cylinder = 2, at = [15, 0.6] }] }";
    let check = |keys: &str| {
        Project::new()
            .suite(&suite(&format!("{firmware}\n{keys}"), mission, "use = ['no-collision', 'arrival']"))
            .check(&[])
    };
    check("").holds(1);
    check("parameters = { OA_TYPE = 0, AVOID_ENABLE = 0 }").says("hit the cylinder at [15, 0.6]").exits(1);
    check("parameters.NO_SUCH = 1").refuses(&["NO_SUCH, which its firmware doesn't have"]);
}
