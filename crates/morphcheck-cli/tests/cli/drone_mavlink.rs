//! Real MAVLink clients fly the simulated vehicle.

use crate::environment::scientific_python;
use crate::project::{Project, Run};

pub fn example() -> Option<Project> {
    scientific_python().map(|python| Project::new().example("drone/mavlink").finding(&[&python]))
}

const OPENING: &str = "
import json, sys
from with_pymavlink import command, connect, position
link = connect(sys.argv[1])
goal, far = json.loads(sys.argv[2])[0], json.loads(sys.argv[3])[0]
def take_off(height=2):
    link.set_mode('GUIDED')
    command(link, 'MAV_CMD_COMPONENT_ARM_DISARM', 1)
    command(link, 'MAV_CMD_NAV_TAKEOFF', 0, 0, 0, 0, 0, 0, height)
    while position(link)[2] > -0.98 * height: pass
def aim(frame, mask, place, velocity=(0, 0, 0)):
    link.mav.set_position_target_local_ned_send(0, 1, 0, frame, mask, *place, *velocity, 0, 0, 0, 0, 0)
    # Once this is answered, the setpoint has been read.
    command(link, 'MAV_CMD_GET_HOME_POSITION')
";

fn fly(script: &str, mission: &str, holds: &str) -> Option<Run> {
    fly_with("speedup = 30", script, mission, holds)
}

pub fn fly_with(keys: &str, script: &str, mission: &str, holds: &str) -> Option<Run> {
    let suite = format!(
        "repeats = 1\nrelations.r = '{holds}'\ninputs.m.mission = {mission}
        subject.f = {{ mavlink = ['python3', 'p.py', '{{address}}', '{{waypoints}}', '{{coordinates}}'], {keys} }}"
    );
    Some(
        example()?
            .file("p.py", format!("{OPENING}{script}"))
            .file("test.morph.toml", suite)
            .check(&["test.morph.toml"]),
    )
}

const LEG: &str = "{ route = [[5, 5], [13, 11]] }";

#[test]
fn pymavlink_and_mavsdk_both_fly_around_an_obstacle() {
    for suite in ["pymavlink.morph.toml", "mavsdk.morph.toml"] {
        let Some(project) = example() else { return };
        project.check(&[suite]).says("a case fails if any of its 3 runs does").holds(1);
    }
}

#[test]
fn a_dronekit_script_finds_its_vehicle_on_the_usual_udp_port() {
    example().into_iter().for_each(|project| _ = project.check(&["dronekit.morph.toml"]).holds(1));
}

/// `keys` are further ones of the subject.
pub fn answers_as_arducopter(keys: &str) {
    let Some(project) = example() else { return };
    let suite = format!(
        "repeats = 1\nuse = 'arrival'
        inputs.m.mission = {{ route = [[0, 0], [-10, 20]], obstacles = [{{ cylinder = 1, at = [-5, -5] }}] }}
        [subject.f]\nmavlink = ['python3', 'p.py', '{{coordinates}}']\nspeedup = 10\n{keys}"
    );
    project
        .file("p.py", include_str!("vehicle_answers.py"))
        .file("test.morph.toml", suite)
        .check(&["test.morph.toml"])
        .holds(1);
}

#[test]
fn the_vehicle_answers_as_arducopter_does() {
    answers_as_arducopter("");
}

#[test]
fn a_client_that_reads_its_scan_backwards_collides() {
    let Some(project) = example() else { return };
    project.edit("steering.py", "heading + math.radians", "heading + math.pi - math.radians");
    let run = project.check(&["pymavlink.morph.toml", "--only", "no-collision"]);
    run.says("of 3 runs").exits(1).failure("violation");
}

#[test]
fn every_sort_of_position_setpoint_leads_to_the_waypoint() {
    let global = "link.mav.set_position_target_global_int_send(0, 1, 0, 6, 3576, int(far[0] * 1e7), int(far[1] * 1e7), far[2], *[0] * 8)";
    let setpoints = [
        "aim(1, 3576, goal)",
        "aim(7, 3576, [6, 8, 0])",
        "aim(9, 3576, [10, 0, 0])",
        &format!("{global}; command(link, 'MAV_CMD_GET_HOME_POSITION')"),
    ];
    for setpoint in setpoints {
        let holds = "fly(f, m).arrived and fly(f, m).distance < 10 and fly(f, m).manoeuvres == 0";
        let Some(run) = fly(&format!("take_off()\n{setpoint}"), LEG, holds) else { return };
        run.holds(1);
    }
}

#[test]
fn a_velocity_holds_for_three_seconds_and_ending_early_is_a_false_claim() {
    let holds = "2.8 < fly(f, m).distance < 3.3 and fly(f, m).claimed == 1 and fly(f, m).reached == 0";
    let Some(run) = fly("take_off()\naim(8, 3527, [0, 0, 0], [1, 0, 0])", LEG, holds) else { return };
    run.holds(1);
}

/// The script, the mission, and what holds of its flight.
pub const ENDINGS: [(&str, &str, &str); 4] = [
    (
        "take_off()\naim(1, 3576, goal)\nwhile position(link)[0] < 5.8: pass\nlink.set_mode('RTL')\nlink.motors_disarmed_wait()",
        "{ route = [[0, 0], [0, 6], [0, 0]] }",
        "fly(f, m).arrived and max(fly(f, m).path[:, 2]) > 14",
    ),
    (
        "take_off()\naim(1, 3576, goal)\ncommand(link, 'MAV_CMD_COMPONENT_ARM_DISARM', 0, 21196)",
        LEG,
        "fly(f, m).drones[0].hit == \"ground\"",
    ),
    (
        "take_off(8)",
        "{ route = [[0, 0], [9, 0]], obstacles = [{ box = [4, 4], at = [0, 0], base = 5, top = 6 }] }",
        "fly(f, m).drones[0].hit == \"box\"",
    ),
    ("take_off()\ncommand(link, 'MAV_CMD_NAV_LAND')", LEG, "fly(f, m).claimed == 1 and fly(f, m).collisions == 0"),
];

#[test]
fn a_return_a_fall_a_high_take_off_and_a_landing_are_all_judged() {
    for (script, mission, holds) in ENDINGS {
        fly(script, mission, holds).into_iter().for_each(|run| _ = run.holds(1));
    }
}

#[test]
fn each_drone_has_a_program_of_its_own() {
    let head_on = "{ drones = [{ route = [[0, 0], [12, 0]] }, { route = [[12, 0], [0, 0]] }] }";
    let Some(run) = fly("take_off()\naim(1, 3576, goal)", head_on, "fly(f, m).collisions == 2") else { return };
    run.holds(1);
}

#[test]
fn a_program_that_never_flies_is_told_why() {
    let Some(run) = fly("command(link, 'MAV_CMD_NAV_TAKEOFF', 0, 0, 0, 0, 0, 0, 2)", LEG, "fly(f, m).arrived") else {
        return;
    };
    run.says("refused MAV_CMD_NAV_TAKEOFF: it is not in guided mode").exits(1).failure("crash");
    let idle =
        "command(link, 'MAV_CMD_COMPONENT_ARM_DISARM', 1)\nlink.motors_armed_wait()\nlink.motors_disarmed_wait()";
    fly(idle, LEG, "fly(f, m).arrived").unwrap().says("did not keep its vehicle armed and take off").exits(1);
    let rubbish = "link.write(bytes(range(256)) * 40)";
    fly(rubbish, LEG, "fly(f, m).arrived").unwrap().says("ended, and did not arm its vehicle").exits(1);
}

#[test]
fn a_bad_program_is_refused() {
    for (words, cause) in
        [("['true', '{adress}']", "did you mean `address`"), ("['no-such-program', '{port}']", "there is no program")]
    {
        Project::new().suite(&format!("use = 'arrival'\nsubject.f.mavlink = {words}")).check(&[]).refuses(&[cause]);
    }
}
