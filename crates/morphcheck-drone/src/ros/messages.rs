//! Places, bodies and scans as ROS's messages, and back.

use glam::{DQuat, EulerRot};
use serde_json::{Value as Json, json};

use crate::mission::Lidar;
use crate::vector::{Vector, turned};
use crate::world::Body;

pub const BODY_FRAME: &str = "base_link";
pub const LIDAR_FRAME: &str = "laser";

pub fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

pub fn header(seconds: f64, frame: &str) -> Json {
    json!({ "stamp": nanoseconds(seconds), "frame_id": frame })
}

pub fn point([x, y, z]: Vector) -> Json {
    json!({ "x": x, "y": y, "z": z })
}

/// From a roll, a pitch and a yaw.
pub fn quaternion([roll, pitch, yaw]: Vector) -> Json {
    let [x, y, z, w] = DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll).to_array();
    json!({ "x": x, "y": y, "z": z, "w": w })
}

pub fn pose(place: Vector, yaw: f64) -> Json {
    json!({ "position": point(place), "orientation": quaternion([0.0, 0.0, yaw]) })
}

pub fn twist(linear: Vector, angular: Vector) -> Json {
    json!({ "linear": point(linear), "angular": point(angular) })
}

pub fn odometry(header: Json, pose: Json, twist: Json) -> Json {
    json!({ "header": header, "child_frame_id": BODY_FRAME, "pose": { "pose": pose }, "twist": { "twist": twist } })
}

/// Its velocity is in its own frame.
pub fn body_odometry(header: Json, body: Body, yaw_rate: f64) -> Json {
    odometry(header, pose(body.position, body.yaw), twist(turned(body.velocity, -body.yaw), [0.0, 0.0, yaw_rate]))
}

/// Where the frame `child` lies in the header's.
pub fn transform(header: Json, child: &str, place: Vector, yaw: f64) -> Json {
    let transform = json!({ "translation": point(place), "rotation": quaternion([0.0, 0.0, yaw]) });
    json!({ "header": header, "child_frame_id": child, "transform": transform })
}

/// The most level ring, with its angles in the lidar's own frame.
pub fn scan(header: Json, lidar: &Lidar, ranges: &[f64], seconds: f64) -> Json {
    json!({
        "header": header,
        "angle_min": lidar.own_angle(0),
        "angle_max": lidar.own_angle(lidar.rays - 1),
        "angle_increment": lidar.own_angle(1) - lidar.own_angle(0),
        "scan_time": seconds,
        "range_max": lidar.range,
        "ranges": lidar.level_ring(ranges),
    })
}

pub fn read_number(number: &Json) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

pub fn read_point(point: &Json) -> Vector {
    ["x", "y", "z"].map(|axis| read_number(&point[axis]))
}

/// As MAVROS reads it, so a quaternion that was left at zero faces east.
pub fn read_yaw(quaternion: &Json) -> f64 {
    let ([x, y, z], w) = (read_point(quaternion), read_number(&quaternion["w"]));
    (2.0 * (w * z + x * y)).atan2(1.0 - 2.0 * (y * y + z * z))
}

/// The velocity and the rate of turn of a `Twist` or a `TwistStamped`.
pub fn read_twist(message: &Json) -> (Vector, f64) {
    let twist = message.get("twist").unwrap_or(message);
    (read_point(&twist["linear"]), read_number(&twist["angular"]["z"]))
}
