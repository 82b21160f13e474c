//! What the bridge is told of a mission: its world, and how to step it.

use morphcheck_formula::Problem;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::raster::Raster;
use super::sdf;
use crate::embedded::{LAG, MOST_ACCELERATION};
use crate::mission::Mission;
use crate::vector::length;

/// Gazebo renders a quarter of a turn with at most 1,024 pixels.
const MOST_RAYS: usize = 4096;
/// The renderer's single precision is good to 4 mm here.
const FURTHEST: f64 = 50_000.0;

#[derive(Debug, Serialize)]
pub struct Plan {
    world: String,
    /// The milliseconds in one of the mission's steps, and in one of the physics'.
    period: u64,
    tick: u64,
    lag: f64,
    most_acceleration: f64,
    rays: Vec<usize>,
    drones: Vec<Json>,
    /// The obstacles that move.
    movers: Vec<Json>,
}

fn check(mission: &Mission) -> Result<(), Problem> {
    let (lidar, period) = (&mission.settings.lidar, 1000.0 / mission.settings.rate);
    let (cause, help) = if (period - period.round()).abs() > 1e-6 {
        ("its step is not a whole number of milliseconds", "choose a `rate` such as 10, 20, 25 or 50")
    } else if lidar.rays > MOST_RAYS {
        ("its lidar is finer than Gazebo renders", "give the lidar at most 4096 `rays`")
    } else if lidar.range < 2.0 * sdf::NEAREST {
        ("its lidar is too short-sighted", "give the lidar a `range` of at least 0.1")
    } else if mission.points().any(|point| length(point) > FURTHEST) {
        ("a route goes over 50 km from the origin, where scans lose precision", "move the scene nearer to [0, 0]")
    } else {
        return Ok(());
    };
    Err(Problem::new(format!("Gazebo can't fly this mission: {cause}")).help(help))
}

impl Plan {
    pub fn new(mission: &Mission) -> Result<Self, Problem> {
        check(mission)?;
        let (lidar, period) = (&mission.settings.lidar, (1000.0 / mission.settings.rate).round() as u64);
        let tick = (1..=4).rev().find(|&tick| period.is_multiple_of(tick)).unwrap_or(1);
        // Gazebo rounds a sensor's period down, so it must not be a hair too short.
        let (raster, rate) = (Raster::new(lidar), 1000.0 / (period as f64 + 1e-7));
        let (mut models, mut drones, mut movers) = (String::new(), Vec::new(), Vec::new());
        for (at, drone) in mission.drones.iter().enumerate() {
            let (name, gimbal) = (format!("drone{at}"), format!("gimbal{at}"));
            let (start, heading) = (drone.route[0], drone.heading());
            models += &sdf::multicopter(&name, start, heading);
            models +=
                &sdf::gimbal(&gimbal, start, heading, mission.settings.body, &sdf::lidar(&name, &raster, lidar, rate));
            drones.push(json!({ "name": name, "gimbal": gimbal, "start": start, "heading": heading }));
        }
        for (at, obstacle) in mission.obstacles.iter().enumerate() {
            let (name, yaw) = (format!("obstacle{at}"), obstacle.degrees.to_radians());
            models += &sdf::obstacle(&name, obstacle);
            if obstacle.moves() {
                movers.push(json!({ "name": name, "start": obstacle.at, "velocity": obstacle.velocity, "yaw": yaw }));
            }
        }
        let (world, rays) = (sdf::world(tick as f64 / 1000.0, &models), raster.rays);
        Ok(Self { world, period, tick, lag: LAG, most_acceleration: MOST_ACCELERATION, rays, drones, movers })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mission() -> Mission {
        let mission = json!({
            "drones": [{ "route": [[0, 0, 2], [9, 0, 2]] }, { "id": 7, "route": [[0, 5, 3], [0, 9, 3]] }],
            "obstacles": [
                { "shape": "cylinder", "at": [4, 1, 0], "size": [3, 3, 10] },
                { "shape": "wall", "at": [6, 7, 1], "size": [0.4, 8, 5], "degrees": 180, "velocity": [0, 1, 0] },
            ],
        });
        serde_json::from_value(mission).unwrap()
    }

    fn changed(change: impl Fn(&mut Mission)) -> Result<Plan, Problem> {
        let mut mission = mission();
        change(&mut mission);
        Plan::new(&mission)
    }

    #[test]
    fn a_world_is_whole_and_refers_to_no_file() {
        let world = Plan::new(&mission()).unwrap().world;
        assert!(!world.contains(['{', '}']) && !world.contains("<uri>") && !world.contains("<include>"), "{world}");
        let mut open = Vec::new();
        for tag in world.split('<').skip(1).map(|it| it.split_once('>').unwrap().0) {
            match tag.strip_prefix('/') {
                Some(name) => assert_eq!(open.pop(), Some(name)),
                None if tag.starts_with(['?', '!']) || tag.ends_with('/') => {}
                None => open.extend(tag.split(' ').next()),
            }
        }
        assert!(open.is_empty());
    }

    #[test]
    fn each_drone_has_four_rotors_and_a_lidar_and_faces_its_waypoint() {
        let world = Plan::new(&mission()).unwrap().world;
        let counts = ["MotorModel", "VelocityControl", "gpu_lidar", "/drone1/scan"].map(|it| world.matches(it).count());
        assert_eq!(counts, [8, 2, 2, 1]);
        assert_eq!(world.matches("<pose>0 5 3 0 0 1.5707963267948966</pose>").count(), 2);
    }

    #[test]
    fn obstacles_stand_on_their_bases_and_only_movers_are_moved() {
        let Plan { world, movers, .. } = Plan::new(&mission()).unwrap();
        let has = |name: &str, parts: [&str; 3]| {
            let model = world.lines().find(|line| line.contains(name)).unwrap();
            assert!(parts.iter().all(|part| model.contains(part)), "{model}");
        };
        has("obstacle0", [">4 1 0 0 0 0<", ">0 0 5 0 0 0<", "<radius>1.5</radius><length>10<"]);
        has("obstacle1", [">6 7 1 0 0 3.14159", ">0 0 2.5 0 0 0<", "<size>0.4 8 5<"]);
        assert_eq!(Vec::from_iter(movers.iter().map(|it| &it["name"])), ["obstacle1"]);
    }

    #[test]
    fn a_step_is_a_whole_number_of_ticks() {
        for (rate, expected) in [(10.0, (100, 4)), (20.0, (50, 2)), (40.0, (25, 1)), (0.1, (10_000, 4))] {
            let plan = changed(|it| it.settings.rate = rate).unwrap();
            assert_eq!((plan.period, plan.tick), expected);
        }
    }

    #[test]
    fn what_gazebo_cannot_model_is_refused_with_help() {
        let help = |change: fn(&mut Mission)| changed(change).unwrap_err().help.unwrap();
        assert!(help(|it| it.settings.rate = 30.0).contains("`rate`"));
        assert!(help(|it| it.settings.lidar.rays = 5000).contains("`rays`"));
        assert!(help(|it| it.settings.lidar.range = 0.01).contains("`range`"));
        assert!(help(|it| it.drones[1].route[1][0] = 6e4).contains("nearer"));
    }
}
