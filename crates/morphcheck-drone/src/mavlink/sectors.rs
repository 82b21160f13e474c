//! A scan as MAVLink carries it.

use std::f64::consts::TAU;

use mavlink::dialects::ardupilotmega::*;

use crate::mission::Lidar;

const SECTORS: usize = 72;
/// ArduPilot takes a range of 0 for none.
const NEAREST: u16 = 1;

/// The level ring of a scan, in sectors of 5° clockwise from the nose, in centimetres.
#[derive(Clone)]
pub struct Sectors {
    distances: [u16; SECTORS],
    furthest: u16,
}

impl Sectors {
    pub fn new(lidar: &Lidar, ranges: &[f64]) -> Self {
        let furthest = (100.0 * lidar.range).min(f64::from(u16::MAX - 2)) as u16;
        let mut distances = [u16::MAX; SECTORS];
        for (range, angle) in lidar.level_ring(ranges).iter().zip(lidar.ray_angles()) {
            let sector = (-angle / TAU * SECTORS as f64).round().rem_euclid(SECTORS as f64) as usize;
            distances[sector] = distances[sector].min(((100.0 * range).round() as u16).clamp(NEAREST, furthest + 1));
        }
        Self { distances, furthest }
    }

    pub fn clear(lidar: &Lidar) -> Self {
        Self::new(lidar, &vec![f64::INFINITY; lidar.ray_count()])
    }

    /// What the lidar itself sends.
    pub fn obstacle_distance(&self, clock: f64) -> MavMessage {
        MavMessage::OBSTACLE_DISTANCE(OBSTACLE_DISTANCE_DATA {
            time_usec: (clock * 1e6) as u64,
            distances: self.distances,
            min_distance: 0,
            max_distance: self.furthest,
            sensor_type: MavDistanceSensor::MAV_DISTANCE_SENSOR_LASER,
            increment: 5,
            increment_f: 5.0,
            angle_offset: 0.0,
            frame: MavFrame::MAV_FRAME_BODY_FRD,
        })
    }

    /// What ArduPilot makes of that: the nearest range in each eighth of the circle that has one.
    pub fn distance_sensors(&self, clock: f64) -> impl Iterator<Item = MavMessage> {
        use MavSensorOrientation::*;
        let eighths = [
            MAV_SENSOR_ROTATION_NONE,
            MAV_SENSOR_ROTATION_YAW_45,
            MAV_SENSOR_ROTATION_YAW_90,
            MAV_SENSOR_ROTATION_YAW_135,
            MAV_SENSOR_ROTATION_YAW_180,
            MAV_SENSOR_ROTATION_YAW_225,
            MAV_SENSOR_ROTATION_YAW_270,
            MAV_SENSOR_ROTATION_YAW_315,
        ];
        eighths.into_iter().enumerate().filter_map(move |(at, orientation)| {
            let sectors = (0..9).map(|sector| self.distances[(SECTORS - 4 + 9 * at + sector) % SECTORS]);
            Some(MavMessage::DISTANCE_SENSOR(DISTANCE_SENSOR_DATA {
                time_boot_ms: (clock * 1e3) as u32,
                max_distance: self.furthest,
                current_distance: sectors.min().filter(|&it| it <= self.furthest)?,
                id: 10 + at as u8,
                orientation,
                ..Default::default()
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sectors_run_clockwise_from_the_nose() {
        let mut ranges = [f64::INFINITY; 360];
        ranges[90] = 4.2;
        let seen = |mount: f64| {
            let Sectors { distances, furthest } = Sectors::new(&Lidar { mount, ..Lidar::default() }, &ranges);
            Vec::from_iter(distances.into_iter().enumerate().filter(|it| it.1 != furthest + 1))
        };
        assert_eq!(seen(0.0), [(54, 420)]);
        assert_eq!(seen(-100.0), [(2, 420)]);
    }

    #[test]
    fn what_lies_outside_the_field_of_view_is_unknown() {
        let Sectors { distances, .. } = Sectors::clear(&Lidar { fov: Some(90.0), ..Lidar::default() });
        assert_eq!([0, 9, 10, 36, 62, 63].map(|at| distances[at] == u16::MAX), [false, false, true, true, true, false]);
    }
}
