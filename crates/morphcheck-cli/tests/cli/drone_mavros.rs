//! ROS 1 nodes that fly through MAVROS's topics and services.

use std::process::Command;

use crate::drone_ros::{POST, example, fly, paths_under_load};
use crate::project::Project;

const ANSWER: &str = "---;bool success;uint8 result";
const LEG: &str = "{ route = [[5, 5], [13, 11]] }";
const OPENING: &str = "
from mavros_msgs.msg import *
from mavros_msgs.srv import *
from with_mavros import call
def read(topic, kind):
    return rospy.wait_for_message('mavros/' + topic, kind)
def take_off():
    assert call('cmd/arming', CommandBool, value=True).success and call('cmd/takeoff', CommandTOL, altitude=2).success
    while read('local_position/pose', PoseStamped).pose.position.z < 2: pass
def keep_sending(topic, message):
    publisher = rospy.Publisher('mavros/setpoint_' + topic, type(message), queue_size=1)
    while not rospy.sleep(0.5): publisher.publish(message)
";

/// The example, with the package `mavros_msgs`, which Debian lacks.
pub fn with_mavros() -> Option<Project> {
    let project = example()?;
    let numbers = |kind: &str, names: &str| String::from_iter(names.split(' ').map(|name| format!("{kind} {name};")));
    let flags = numbers("bool", "connected armed guided manual_input");
    let (vectors, four) = (
        numbers("geometry_msgs/Vector3", "velocity acceleration_or_force"),
        numbers("float32", "param1 param2 param3 param4"),
    );
    let target = |place: &str| {
        format!("Header header;uint8 coordinate_frame;uint16 type_mask;{place};{vectors}float32 yaw;float32 yaw_rate")
    };
    let definitions = [
        ("State.msg", format!("Header header;{flags}string mode;uint8 system_status")),
        ("PositionTarget.msg", target("geometry_msgs/Point position")),
        ("GlobalPositionTarget.msg", target("float64 latitude;float64 longitude;float32 altitude")),
        (
            "Waypoint.msg",
            format!(
                "uint8 frame;uint16 command;bool is_current;bool autocontinue;{four}{}",
                numbers("float64", "x_lat y_long z_alt")
            ),
        ),
        ("CommandBool.srv", format!("bool value;{ANSWER}")),
        ("CommandTOL.srv", numbers("float32", "min_pitch yaw latitude longitude altitude") + ANSWER),
        (
            "CommandLong.srv",
            format!(
                "bool broadcast;uint16 command;uint8 confirmation;{four}{}{ANSWER}",
                numbers("float32", "param5 param6 param7")
            ),
        ),
        ("SetMode.srv", "uint8 base_mode;string custom_mode;---;bool mode_sent".into()),
        ("WaypointPush.srv", "uint16 start_index;Waypoint[] waypoints;---;bool success;uint32 wp_transfered".into()),
    ];
    definitions.iter().for_each(|(name, fields)| project.write(&format!("types/{name}"), fields.replace(';', "\n")));
    let script = "for kind in msg srv; do
        generate=\"/usr/bin/python3 /usr/lib/genpy/gen${kind}_py.py -p mavros_msgs -o mavros_msgs/$kind\"
        $generate types/*.$kind -Imavros_msgs:types -Istd_msgs:/usr/share/std_msgs/msg -Igeometry_msgs:/usr/share/geometry_msgs/msg
        $generate --initpy
    done";
    assert!(Command::new("sh").args(["-ec", script]).current_dir(project.path("")).status().unwrap().success());
    Some(project)
}

#[test]
fn the_example_takes_off_avoids_and_has_one_path() {
    let Some(project) = with_mavros() else { return };
    project.edit("mavros.morph.toml", "\"avoidance\"", "'no-collision', 'arrival', 'rotate-scene', 'translate-scene'");
    project.check(&["mavros.morph.toml"]).holds(1);
    assert_eq!(
        paths_under_load(project, "ros = ['/usr/bin/python3', 'with_mavros.py', '{height}', '{waypoints}']", 4).len(),
        1
    );
}

#[test]
fn every_sort_of_setpoint_leads_to_the_waypoint() {
    let degrees = "here = read('global_position/global', NavSatFix)
latitude, longitude = here.latitude + 6 / 111319, here.longitude + 8 / 111319 / math.cos(math.radians(here.latitude))";
    for setpoint in [
        "keep_sending('position/local', PoseStamped(pose=Pose(position=Point(8, 6, 2))))",
        "keep_sending('velocity/cmd_vel', TwistStamped(twist=Twist(linear=Vector3(0.8, 0.6, 0))))",
        "keep_sending('raw/local', PositionTarget(coordinate_frame=1, type_mask=3576, position=Point(8, 6, 2)))",
        "keep_sending('raw/local', PositionTarget(coordinate_frame=8, type_mask=1479, velocity=Vector3(x=1)))",
        "keep_sending('raw/global', GlobalPositionTarget(None, 6, 3576, latitude, longitude, 2, None, None, 0, 0))",
        "item = Waypoint(frame=3, command=16, x_lat=latitude, y_long=longitude, z_alt=2)
assert call('mission/push', WaypointPush, waypoints=[item, item]).wp_transfered == 2
call('set_mode', SetMode, custom_mode='AUTO')",
    ] {
        let Some(project) = with_mavros() else { return };
        let holds = "fly(f, m).arrived and fly(f, m).distance < 10 and fly(f, m).manoeuvres == 0";
        fly(project, &format!("{OPENING}take_off()\n{degrees}\n{setpoint}"), "", LEG, holds).holds(1);
    }
}

#[test]
fn the_vehicles_state_and_refusals_reach_the_node() {
    let script = "
state = read('state', State)
assert (state.connected, state.armed, state.mode) == (True, False, 'GUIDED')
assert call('cmd/takeoff', CommandTOL, altitude=2).result == 4
take_off()
assert read('state', State).armed and round(read('global_position/compass_hdg', Float64).data) == 53
assert call('cmd/command', CommandLong, command=115, param1=180).success
rospy.sleep(4)
pose = read('global_position/local', Odometry).pose.pose
assert pose.position == Point(0, 0, 2) and abs(2 * math.atan2(pose.orientation.z, pose.orientation.w) + math.pi / 2) < 0.01
call('cmd/land', CommandTOL)
rospy.sleep(8)
assert (read('state', State).armed, read('state', State).mode) == (False, 'LAND')";
    let Some(project) = with_mavros() else { return };
    fly(project, &format!("{OPENING}{script}"), "", LEG, "fly(f, m).claimed == 1 and fly(f, m).reached == 0").holds(1);
}

#[test]
fn a_node_that_does_not_take_off_is_told_how_to_start_in_the_air() {
    let script = format!("{OPENING}keep_sending('position/local', PoseStamped(pose=Pose(position=Point(8, 6, 2))))");
    let (Some(project), mission) = (with_mavros(), LEG.replace(" }", ", shrink = false }")) else { return };
    fly(project, &script, "", &mission, "fly(f, m).arrived")
        .says("did not arm its vehicle")
        .says("airborne = true")
        .exits(1);
    fly(with_mavros().unwrap(), &script, "airborne = true", LEG, "fly(f, m).arrived").holds(1);
    let px4 = format!("{OPENING}call('set_mode', SetMode, custom_mode='OFFBOARD')");
    fly(with_mavros().unwrap(), &px4, "", POST, "fly(f, m).arrived").refuses(&[r#"the mode "OFFBOARD""#, "ArduCopter"]);
}
