//! Real ROS 1 nodes, with Debian's rospy and roscpp.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::environment::{is_full_size, ros_python, scientific_python};
use crate::project::{Project, Run, text};

pub const POST: &str = "{ route = [[0, 0], [14, 0]], obstacles = [{ cylinder = 2, at = [7, 0.6] }] }";
const PYTHON_NODE: &str = "ros = ['/usr/bin/python3', 'avoid.py']";
/// Calls are shared only within a case, so each value of `k` is a flight.
const NOTED: &str = "cases = 'all'\nhelpers.note = { python = 'note.py:note', arrays = 'lists' }\nrelations.r = 'note(k, fly(f, m).arrived, fly(f, m).path)'";
const NOTE: &str = "def note(k, arrived, path):\n    print(path, file=open(f'paths/{k}', 'w'))\n    return arrived";
const OPENING: &str = "
import json, math, sys, time, rospy
from geometry_msgs.msg import *
from nav_msgs.msg import Odometry
from sensor_msgs.msg import *
from std_msgs.msg import *
rospy.init_node('node')
def ahead(speed, topic='cmd_vel'):
    publisher = rospy.Publisher(topic, Twist, queue_size=1)
    publisher.publish(Twist(linear=Vector3(x=speed)))
    return publisher
";

pub fn example() -> Option<Project> {
    ros_python().map(|_| Project::new().example("drone/ros"))
}

pub fn suite(subject: &str, mission: &str, rest: &str) -> String {
    format!("{rest}\ninputs.m.mission = {mission}\n[subject.f]\n{subject}")
}

/// Flies a script, which goes on to spin.
pub fn fly(project: Project, script: &str, keys: &str, mission: &str, holds: &str) -> Run {
    let subject = format!("ros = ['/usr/bin/python3', 'node.py', '{{id}}']\n{keys}");
    let project = project.file("test.morph.toml", suite(&subject, mission, &format!("relations.r = '{holds}'")));
    project.file("node.py", format!("{OPENING}{script}\nrospy.spin()")).check(&["test.morph.toml"])
}

/// The paths of so many flights, while every core is busy. Short of full size the other tests see to that, and there
/// are three flights at most.
pub fn paths_under_load(project: Project, subject: &str, count: usize) -> Vec<String> {
    let cores = std::thread::available_parallelism().unwrap().get();
    let (count, spinners) = if is_full_size() { (count, cores) } else { (count.min(3), 0) };
    let rest = format!("{NOTED}\ninputs.k.int = [1, {count}]");
    let project =
        project.file("note.py", NOTE).file("paths/.keep", "").file("test.morph.toml", suite(subject, POST, &rest));
    let is_over = AtomicBool::new(false);
    let run = std::thread::scope(|scope| {
        for _ in 0..spinners {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let run = project.check(&["test.morph.toml"]);
        is_over.store(true, Relaxed);
        run
    });
    run.holds(count as u64);
    let mut paths = Vec::from_iter((1..=count).map(|k| project.read(&format!("paths/{k}"))));
    paths.dedup();
    paths
}

pub fn keeps_the_family(run: Run) {
    let relations = run.suite()["relations"].as_array().unwrap();
    assert!(relations.len() == 16 && relations.iter().all(|it| it["verdict"] == "held"), "{run}");
}

#[test]
fn the_python_example_passes_the_family_and_has_one_path() {
    let Some(project) = example() else { return };
    keeps_the_family(project.check(&["python.morph.toml"]).exits(0));
    assert_eq!(paths_under_load(project, PYTHON_NODE, 10).len(), 1);
}

#[test]
fn the_cpp_example_passes_the_family_and_has_one_path() {
    let Some(project) = example() else { return };
    match is_full_size() {
        true => keeps_the_family(project.check(&["cpp.morph.toml"]).exits(0)),
        false => _ = project.check(&["cpp.morph.toml", "--only", "rotate-scene"]).holds(1),
    }
    assert_eq!(paths_under_load(project, "ros = ['./avoid']", 10).len(), 1);
}

#[test]
fn a_frame_slip_is_caught_and_shrunk() {
    let Some(_) = crate::environment::asked_for("MORPHCHECK_TEST_STUDIES", "test-studies") else { return };
    let Some(project) = example() else { return };
    project.edit("corridor.py", "- yaw_of(", "+ yaw_of(");
    let mission = "{ route = [[0, 0], [8, 0]], obstacles = [{ cylinder = 1, at = [4, 6] }], rate = 2, limit = 10 }";
    let run = project.suite(&suite(PYTHON_NODE, mission, "use = 'rotate-scene'")).check(&["test.morph.toml"]);
    let run = run.says("left the path of fly(f, m)").exits(1);
    assert!(!text(&run.failure("violation")["written"]["m"]).contains("obstacles"), "{run}");
}

const READ_MCAP: &str = r#"
import sys
from mcap_ros2.reader import read_ros2_messages
last = {it.channel.topic: it.ros_msg for it in read_ros2_messages(sys.argv[1])}
end, scan = last["/drone0/pose"].pose.position, last["/drone0/scan"]
post = next(it for it in last["/scene"].markers if it.ns == "obstacles")
print(sorted(last), round(post.pose.position.x - end.x - post.scale.x / 2, 1), round(scan.ranges[0], 1))
assert last["/drone0/path"].poses[-1].pose.position.x == end.x == last["/tf"].transforms[1].transform.translation.x
"#;

#[test]
fn a_collision_is_told_and_replayed_as_mcap() {
    let (Some(project), Some(python)) = (example(), scientific_python()) else { return };
    project.edit("corridor.py", "HALF_WIDTH = 1.5", "HALF_WIDTH = 0");
    let mission = "{ route = [[0, 0], [14, 0]], obstacles = [{ cylinder = 2, at = [7, 0] }], shrink = false }";
    let project =
        project.suite(&suite(PYTHON_NODE, mission, "use = 'no-collision'")).file("real.mcap", b"\x89MCAP0\r\n");
    let story = "drone 0 hit the cylinder at [7, 0] after 6.1 s, at [5.7, 0, 2], 8.3 m from its waypoint";
    let run = project.check(&["test.morph.toml", "--html", "page.html"]).says(story).exits(1);
    assert!(
        ["class=\"arrowhead\"", ">cylinder</text>", "collided at 6.1 s", story]
            .iter()
            .all(|it| project.read("page.html").contains(it))
    );
    let saved = text(&run.failure("violation")["saved"]);
    for _ in 0..2 {
        project.run(&["replay", saved, "--mcap", "flight.mcap"]).says(story).exits(1);
    }
    project.run(&["replay", saved, "--mcap", "real.mcap"]).refuses(&["not an earlier report"]);
    let read =
        std::process::Command::new(python).args(["-c", READ_MCAP]).arg(project.path("flight.mcap")).output().unwrap();
    let topics = "['/drone0/clearance', '/drone0/path', '/drone0/pose', '/drone0/scan', '/scene', '/tf'] 0.3 0.3\n";
    assert!(read.status.success() && read.stdout == topics.as_bytes(), "{read:?}");
}

#[test]
fn a_mutant_of_a_node_is_killed() {
    let Some(project) = example() else { return };
    let project = project.file("speed.py", "def speed():\n    return 1 + 1\n");
    let subject = "ros = ['/usr/bin/python3', 'node.py']\nsources = ['speed.py']";
    let project =
        project.file("node.py", format!("{OPENING}from speed import speed\nkept = ahead(speed())\nrospy.spin()"));
    let project = project.suite(&suite(subject, "{ route = [[0, 0], [8, 0]], limit = 8 }", "use = 'arrival'"));
    let run =
        project.finish(project.reporting(&["mutate", "test.morph.toml", "--no-triage"]).spawn().unwrap()).exits(0);
    let outcomes = Vec::from_iter(run.suite()["mutants"].as_array().unwrap().iter().map(|it| text(&it["status"])));
    assert!(outcomes.contains(&"killed") && outcomes.contains(&"untriaged"), "{outcomes:?}{run}");
}

#[test]
fn what_does_not_fit_is_named() {
    let subscribe = |topic: &str, kind: &str| format!("kept = ahead(1); rospy.Subscriber('{topic}', {kind}, print)");
    for (script, cause) in [
        (subscribe("base_scan", "LaserScan"), r#"nobody serves; give the subject topics = { scan = "/base_scan" }"#),
        (subscribe("points", "PointCloud2"), "the scan is a LaserScan, on /scan"),
        (subscribe("scan", "Range"), "subscribes to /scan as sensor_msgs/Range, but that is sensor_msgs/LaserScan"),
        (
            format!("Odometry._md5sum = '0' * 32; {}", subscribe("odom", "Odometry")),
            "is not Noetic's nav_msgs/Odometry",
        ),
        ("kept = ahead(1, 'drive')".into(), r#"nobody listens to; give the subject topics = { velocity = "/drive" }"#),
        ("kept = rospy.Publisher('cmd_vel', Point, queue_size=1)".into(), "publishes /cmd_vel as geometry_msgs/Point"),
        ("rospy.wait_for_service('plan')".into(), "calls /plan, which nobody serves"),
        ("rospy.wait_for_message('go', Empty)".into(), "subscribes to /go (std_msgs/Empty), which nobody serves"),
        (subscribe("uav0/mavros/local_position/odom", "Odometry"), r#"topics = { mavros = "/uav0/mavros" }"#),
    ] {
        let Some(project) = example() else { return };
        fly(project, &script, "", POST, "fly(f, m).arrived").refuses(&[cause]);
    }
}

#[test]
fn a_node_that_never_connects_is_told_so() {
    let check =
        |words: &str| Project::new().suite(&suite(&format!("ros = {words}"), POST, "use = 'arrival'")).check(&[]);
    check("['sh', '-c', 'echo No module named rospy; exit 1']")
        .refuses(&["status 1 before it had connected to ROS", "No module named"]);
    check("['sleep', '600']").refuses(&["did not connect to ROS within 30 s"]);
    check("['true']\ntopics.scan = 'a b'").refuses(&["a name of letters"]);
    check("['true']\ntopics.scan = 'odom'").refuses(&["`scan` and `odometry` can't both be /odom"]);
}

#[test]
fn a_faulty_node_fails_and_is_no_error() {
    for (script, kind, words) in [
        ("kept = ahead(math.nan)", "crash", "a velocity that is not finite"),
        ("kept = ahead(1); rospy.sleep(2); 1 / 0", "crash", "ZeroDivisionError"),
        (
            "kept = ahead(1); rospy.Subscriber('scan', LaserScan, lambda _: 1 / 0)",
            "exception",
            "raised ZeroDivisionError",
        ),
        ("kept = ahead(1); rospy.Timer(rospy.Duration(1), lambda _: {}[0])", "exception", "raised KeyError: 0"),
        ("kept = ahead(1); rospy.sleep(2); sys.exit()", "violation", "hit the cylinder"),
        ("pass", "timeout", "did not publish a velocity or use MAVROS"),
        ("kept = ahead(1); rospy.Subscriber('lamp', Empty, print)", "violation", "subscribes to /lamp"),
    ] {
        let Some(project) = example() else { return };
        let mission = POST.replace(" }] }", " }], shrink = false }");
        fly(project, script, "", &mission, "fly(f, m).arrived").says(words).exits(1).failure(kind);
    }
}

#[test]
fn a_node_that_starts_late_keeps_the_path_and_its_messages_are_passed_on() {
    let Some(project) = example() else { return };
    let relay = "out = rospy.Publisher('cmd_vel', Twist, queue_size=1)\nrospy.Subscriber('raw', Twist, out.publish)\nrospy.spin()";
    let both = "ros = ['sh', '-c', '/usr/bin/python3 avoid.py cmd_vel:=raw & /usr/bin/python3 relay.py']";
    let project = project.file("relay.py", format!("sum(range(10**7))\n{OPENING}{relay}"));
    assert_eq!(paths_under_load(project, both, 4), paths_under_load(example().unwrap(), PYTHON_NODE, 1));
}

#[test]
fn a_loop_that_never_waits_flies_and_one_that_hangs_is_a_timeout() {
    let Some(project) = example() else { return };
    let node = |script: &str| format!("{OPENING}kept = ahead(0)\n{script}");
    let polling = "while rospy.get_time() < 1: pass\nkept = ahead(2)\nwhile True: pass";
    let (subject, mission) = ("ros = ['/usr/bin/python3', 'node.py']", "{ route = [[0, 0], [3, 0]], shrink = false }");
    let project =
        project.file("node.py", node(polling)).suite(&suite(subject, mission, "use = 'arrival'\ntimeout = '2s'"));
    project.check(&["test.morph.toml"]).holds(1);
    project.write("node.py", node("while True: pass"));
    project.check(&["test.morph.toml"]).says("without a pause or a command").exits(1).failure("timeout");
}

#[test]
fn a_loop_that_is_faster_than_the_steps_keeps_its_rate() {
    for pause in ["rate.sleep()", "rospy.sleep(0.02)", "time.sleep(0.02)"] {
        let script = format!(
            "kept = ahead(0); rospy.sleep(1); rate = rospy.Rate(50)\nfor _ in range(250): ahead(1); {pause}\nahead(0); sys.exit()"
        );
        let Some(project) = example() else { return };
        fly(project, &script, "", "{ route = [[0, 0], [30, 0]] }", "4.9 < fly(f, m).distance < 5.3").holds(1);
    }
}

#[test]
fn a_publisher_may_come_before_its_node() {
    let Some(project) = example() else { return };
    project.edit(
        "avoid.py",
        "    rospy.init_node(",
        "    early = rospy.Publisher('cmd_vel', Twist, queue_size=1)\n    rospy.init_node(",
    );
    project.check(&["python.morph.toml", "--only", "arrival"]).holds(1);
}

#[test]
fn a_sleep_takes_simulated_time() {
    let Some(project) = example() else { return };
    let script = "kept = ahead(0); time.sleep(100); kept = ahead(1)";
    fly(project, script, "", "{ route = [[0, 0], [4, 0]] }", "103.7 < fly(f, m).time < 104.1").holds(1);
}

#[test]
fn a_node_that_goes_by_the_real_clock_needs_a_pace() {
    let script = "import threading\nwhile not threading.Event().wait(0.1): kept = ahead(1)";
    let Some(project) = example() else { return };
    let script = &format!("kept = ahead(1)\n{script}");
    fly(project, script, "", "{ route = [[0, 0], [4, 0]] }", "fly(f, m).arrived").refuses(&["real one", "speedup = 1"]);
    fly(example().unwrap(), script, "speedup = 20", "{ route = [[0, 0], [4, 0]] }", "fly(f, m).arrived").holds(1);
}

#[test]
fn the_scan_and_the_odometry_turn_with_the_drone() {
    let script = "
turning = rospy.Publisher('drive', TwistStamped, queue_size=1)
turning.publish(TwistStamped(twist=Twist(angular=Vector3(z=math.pi / 4))))
rospy.sleep(2.2)
turning.publish(TwistStamped())
rospy.sleep(1)
scan, odometry = rospy.wait_for_message('front', LaserScan), rospy.wait_for_message('odom', Odometry)
q, ray = odometry.pose.pose.orientation, scan.ranges.index(min(scan.ranges))
yaw, angle = 2 * math.atan2(q.z, q.w), scan.angle_min + ray * scan.angle_increment
assert 1.5 < yaw < 1.9 and abs(yaw + math.radians(-60) + angle) < 0.02 and abs(min(scan.ranges) - 4) < 0.01, (yaw, angle)
assert (len(scan.ranges), round(math.degrees(scan.angle_max)), odometry.pose.pose.position.x) == (181, 45, 3)
sys.exit()";
    let mission = "{ route = [[3, 0], [30, 0]], obstacles = [{ cylinder = 2, at = [8, 0] }], lidar = { rays = 181, fov = 90, mount = -60 } }";
    let Some(project) = example() else { return };
    fly(
        project,
        script,
        "topics = { scan = 'front', velocity = '/drive' }",
        mission,
        "fly(f, m).drones[0].turns[-1] > 1.5",
    )
    .holds(1);
}

#[test]
fn drones_have_namespaces_and_hear_each_other() {
    let script = "
own, heard = int(sys.argv[1]), {}
assert rospy.get_namespace() == f'/drone{own}/'
rospy.Subscriber('/chat', Int32, lambda it: heard.update({it.data: True}))
rospy.Subscriber(f'/drone{1 - own}/odom', Odometry, lambda it: heard.update(y=it.pose.pose.position.y))
chat, kept = rospy.Publisher('/chat', Int32, queue_size=1), ahead(0)
while heard != {0: True, 1: True, 'y': 9 - 9 * own}:
    rospy.sleep(0.5)
    chat.publish(own)
kept = ahead(1)";
    let Some(project) = example() else { return };
    fly(
        project,
        script,
        "",
        "{ drones = [{ route = [[0, 0], [5, 0]] }, { route = [[0, 9], [5, 9]] }] }",
        "fly(f, m).arrived",
    )
    .holds(1);
}
