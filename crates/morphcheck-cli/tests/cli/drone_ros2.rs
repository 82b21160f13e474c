//! Real ROS 2 nodes. These run only under `scripts/test-ros2`.

use crate::drone_ros::{POST, keeps_the_family, paths_under_load, suite};
use crate::environment::{asked_for, plain_python};
use crate::project::Project;

const NODE: &str = "ros2 = ['python3', 'with_ros2.py']";

fn example() -> Option<Project> {
    asked_for("MORPHCHECK_TEST_ROS2", "test-ros2").map(|python| Project::new().example("drone/ros").finding(&[&python]))
}

#[test]
fn an_interpreter_without_rclpy_is_named() {
    let subject = format!("ros2 = ['sleep', '600']\ninterpreter = {:?}", plain_python());
    let run = Project::new().suite(&suite(&subject, POST, "use = 'arrival'")).check(&[]);
    run.refuses(&["No module named 'rclpy'", "source your ROS 2 setup"]);
}

#[test]
fn the_example_passes_the_family_and_has_one_path() {
    let Some(project) = example() else { return };
    keeps_the_family(project.check(&["ros2.morph.toml"]).exits(0));
    assert_eq!(paths_under_load(project, NODE, 10).len(), 1);
}

#[test]
fn a_frame_slip_is_caught() {
    let Some(project) = example() else { return };
    project.edit("corridor.py", "- yaw_of(", "+ yaw_of(");
    let mission = "{ route = [[0, 0], [8, 0]], limit = 10, shrink = false }";
    project
        .suite(&suite(NODE, mission, "use = 'rotate-scene'"))
        .check(&["test.morph.toml"])
        .exits(1)
        .failure("violation");
}

#[test]
fn what_does_not_fit_is_named() {
    for (old, new, cause) in [
        ("\"scan\"", "\"laser\"", r#"topics = { scan = "/laser" }"#),
        ("Twist, \"cmd_vel\"", "Vector3, \"cmd_vel\"", "publishes /cmd_vel as geometry_msgs/Vector3"),
        ("0.1, steer)", "0.1, steer, clock=rclpy.clock.Clock())", "speedup = 1"),
        ("rclpy.init()", "rclpy.init(args=[])", "doesn't follow /clock"),
    ] {
        let Some(project) = example() else { return };
        project.edit("with_ros2.py", old, new);
        project.suite(&suite(NODE, POST, "use = 'arrival'")).check(&["test.morph.toml"]).refuses(&[cause]);
    }
}
