//! The parts of a world in Gazebo's own format. None refers to a file, so nothing is downloaded.

use std::fmt::Display;

use super::raster::{Fan, Raster};
use crate::embedded::LAG;
use crate::mission::Lidar;
use crate::obstacle::{Obstacle, Shape, Size};
use crate::vector::{Vector, ZERO};

/// The nearest range that a lidar reports.
pub const NEAREST: f64 = 0.05;
const MASS: f64 = 1.5;
/// Ahead, left, and whether it turns anticlockwise.
const ROTORS: [(f64, f64, bool); 4] =
    [(0.16, -0.16, true), (-0.16, 0.16, true), (0.16, 0.16, false), (-0.16, -0.16, false)];
/// Newtons for a squared radian a second, and the metres from that thrust to its torque.
const THRUST: f64 = 1e-5;
const MOMENT: f64 = 0.016;
/// In radians. The scan is read from a rendered cube, and a ray right on an edge may be read from the opposite one.
const OFF_THE_EDGE: f64 = 5e-4;

fn filled(template: &str, values: &[(&str, &dyn Display)]) -> String {
    values.iter().fold(template.into(), |text, (key, value)| text.replace(&format!("{{{key}}}"), &value.to_string()))
}

fn pose([east, north, up]: Vector, yaw: f64) -> String {
    format!("{east} {north} {up} 0 0 {yaw}")
}

pub fn world(tick_seconds: f64, models: &str) -> String {
    filled(include_str!("world.sdf"), &[("tick", &tick_seconds), ("models", &models)])
}

pub fn multicopter(name: &str, position: Vector, yaw: f64) -> String {
    let (mut rotors, mut configuration) = (String::new(), String::new());
    for (number, (ahead, left, is_anticlockwise)) in ROTORS.into_iter().enumerate() {
        let (turning, direction) = if is_anticlockwise { ("ccw", 1) } else { ("cw", -1) };
        rotors += &filled(
            include_str!("rotor.sdf"),
            &[("number", &number), ("ahead", &ahead), ("left", &left), ("turning", &turning)],
        );
        configuration += &format!(
            "<rotor><jointName>shaft{number}</jointName><direction>{direction}</direction>\
             <forceConstant>{THRUST}</forceConstant><momentConstant>{MOMENT}</momentConstant></rotor>"
        );
    }
    let text = filled(include_str!("multicopter.sdf"), &[("rotors", &rotors), ("configuration", &configuration)]);
    let (pose, gain) = (pose(position, yaw), MASS / LAG);
    filled(&text, &[("name", &name), ("pose", &pose), ("gain", &gain), ("thrust", &THRUST), ("moment", &MOMENT)])
}

/// The lidar of the multicopter `name`.
pub fn lidar(name: &str, raster: &Raster, own: &Lidar, rate: f64) -> String {
    let [columns, rows] = [&raster.columns, &raster.rows].map(|&Fan { count, first, last }| {
        let (first, last) = (first + OFF_THE_EDGE, last + OFF_THE_EDGE);
        format!("<samples>{count}</samples><min_angle>{first}</min_angle><max_angle>{last}</max_angle>")
    });
    let text = filled(include_str!("lidar.sdf"), &[("name", &name), ("columns", &columns), ("rows", &rows)]);
    let pose = pose(own.offset, own.mount.to_radians());
    filled(&text, &[("pose", &pose), ("rate", &rate), ("nearest", &NEAREST), ("range", &own.range)])
}

/// A level frame for a lidar, inside the shape that other lidars see. From within, that shape isn't drawn.
pub fn gimbal(name: &str, position: Vector, yaw: f64, size: Size, lidar: &str) -> String {
    let body = Obstacle::body(ZERO, size);
    placed(name, &pose(position, yaw), &(visual(&body, 0.0) + lidar))
}

pub fn obstacle(name: &str, obstacle: &Obstacle) -> String {
    placed(name, &pose(obstacle.at, obstacle.degrees.to_radians()), &visual(obstacle, obstacle.size[2] / 2.0))
}

/// A model that no force moves.
fn placed(name: &str, pose: &str, parts: &str) -> String {
    format!(
        "<model name=\"{name}\"><static>true</static><pose>{pose}</pose><link name=\"link\">{parts}</link></model>\n"
    )
}

fn visual(obstacle: &Obstacle, middle: f64) -> String {
    let [length, width, height] = obstacle.size;
    let geometry = match obstacle.shape {
        Shape::Cylinder => format!("<cylinder><radius>{}</radius><length>{height}</length></cylinder>", length / 2.0),
        Shape::Box | Shape::Wall => format!("<box><size>{length} {width} {height}</size></box>"),
    };
    format!("<visual name=\"shape\"><pose>0 0 {middle} 0 0 0</pose><geometry>{geometry}</geometry></visual>")
}
