//! What the topics that need no MAVROS hold: odometry, goal, scan and transforms.

use serde_json::{Value as Json, json};

use super::messages::{BODY_FRAME, LIDAR_FRAME, body_odometry, header, pose, scan, transform};
use crate::mavlink::frames::Home;
use crate::outside::fleet::Fleet;
use crate::vector::{ZERO, minus, wrapped};
use crate::world::Body;

const FRAME: &str = "odom";

/// One drone's, at one moment.
pub struct Feeds<'a> {
    pub fleet: &'a Fleet,
    pub drone: usize,
    /// Places count from the ground below its start, as they do in MAVROS, and not from the scene's origin.
    pub is_from_home: bool,
    pub previous_yaw: f64,
}

/// ROS takes a time of zero for none, so its clock is a step ahead.
pub fn ros_time(fleet: &Fleet) -> f64 {
    (fleet.steps + 1) as f64 / fleet.flight.mission.settings.rate
}

impl Feeds<'_> {
    /// A number that changes whenever the topic has news.
    pub fn edition(&self, key: &str) -> u64 {
        match key {
            "tf_static" => 0,
            "goal" => self.fleet.flight.leg(self.drone) as u64,
            _ => self.fleet.steps,
        }
    }

    pub fn message(&self, key: &str) -> Json {
        let (flight, member, seconds) = (&self.fleet.flight, &self.fleet.members[self.drone], ros_time(self.fleet));
        let (settings, body) = (&flight.mission.settings, member.vehicle.status().body);
        let origin = if self.is_from_home { Home::below(flight.mission.drones[self.drone].route[0]).0 } else { ZERO };
        let (body, header) = (Body { position: minus(body.position, origin), ..body }, |frame| header(seconds, frame));
        match key {
            "odometry" => body_odometry(header(FRAME), body, wrapped(body.yaw - self.previous_yaw) * settings.rate),
            "goal" => json!({ "header": header(FRAME), "pose": pose(minus(flight.goal(self.drone), origin), 0.0) }),
            "scan" => scan(header(LIDAR_FRAME), &settings.lidar, &member.ranges, 1.0 / settings.rate),
            "tf" => json!({ "transforms": [transform(header(FRAME), BODY_FRAME, body.position, body.yaw)] }),
            _ => {
                let lidar = transform(
                    header(BODY_FRAME),
                    LIDAR_FRAME,
                    settings.lidar.offset,
                    settings.lidar.mount.to_radians(),
                );
                json!({ "transforms": [transform(header("map"), FRAME, ZERO, 0.0), lidar] })
            }
        }
    }
}
