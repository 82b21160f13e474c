//! Between the scene's east, north and up, and MAVLink's frames.

use std::f64::consts::FRAC_PI_2;

use mavlink::dialects::ardupilotmega::MavFrame;

use crate::vector::{Vector, minus, plus, wrapped};

/// At the equator, as ArduPilot reckons it.
const METRES_PER_DEGREE: f64 = 111_318.845;

/// To north, east and down, or back.
pub fn swapped([first, second, vertical]: Vector) -> Vector {
    [second, first, 0.0 - vertical]
}

/// From ahead, left and up to ahead, right and down, or back.
pub fn flipped([ahead, side, vertical]: Vector) -> Vector {
    [ahead, 0.0 - side, 0.0 - vertical]
}

/// From radians anticlockwise from east to radians clockwise from north, or back.
pub fn swapped_yaw(yaw: f64) -> f64 {
    wrapped(FRAC_PI_2 - yaw)
}

/// Where the scene's origin lies: its latitude, its longitude, and the ground's height above the sea.
#[derive(Clone, Copy, Debug)]
pub struct Origin(pub Vector);

impl Default for Origin {
    /// Here single-precision degrees are at most 21 cm apart, and a degree east is still well short of a degree north.
    fn default() -> Self {
        Self([31.0, -1.5, 584.0])
    }
}

impl Origin {
    fn metres_per_degree_east(self) -> f64 {
        METRES_PER_DEGREE * self.0[0].to_radians().cos()
    }

    pub fn ground(self) -> f64 {
        self.0[2]
    }

    /// Latitude, longitude and the height above the ground.
    pub fn coordinates(self, [east, north, up]: Vector) -> Vector {
        [self.0[0] + north / METRES_PER_DEGREE, self.0[1] + east / self.metres_per_degree_east(), up]
    }

    /// In ten millionths of a degree, and millimetres above the sea.
    pub fn fix(self, place: Vector) -> [i32; 3] {
        let [latitude, longitude, up] = self.coordinates(place);
        [latitude * 1e7, longitude * 1e7, (self.ground() + up) * 1e3].map(|it| it.round() as i32)
    }

    /// None unless the frame is a global one. Degrees come in ten millionths.
    pub fn place(self, frame: MavFrame, latitude: i32, longitude: i32, altitude: f32) -> Option<Vector> {
        use MavFrame::*;
        let ground = match frame {
            MAV_FRAME_GLOBAL | MAV_FRAME_GLOBAL_INT => self.ground(),
            MAV_FRAME_GLOBAL_RELATIVE_ALT | MAV_FRAME_GLOBAL_RELATIVE_ALT_INT => 0.0,
            MAV_FRAME_GLOBAL_TERRAIN_ALT | MAV_FRAME_GLOBAL_TERRAIN_ALT_INT => 0.0,
            _ => return None,
        };
        let [north, east] = [(latitude, self.0[0]), (longitude, self.0[1])].map(|(it, own)| f64::from(it) / 1e7 - own);
        Some([east * self.metres_per_degree_east(), north * METRES_PER_DEGREE, f64::from(altitude) - ground])
    }
}

/// In ten millionths.
pub fn whole_degrees(degrees: impl Into<f64>) -> i32 {
    (degrees.into() * 1e7).round() as i32
}

/// A vehicle's local frame begins on the ground where it starts.
#[derive(Clone, Copy, Default)]
pub struct Home(pub Vector);

impl Home {
    pub fn below([east, north, _]: Vector) -> Self {
        Self([east, north, 0.0])
    }

    pub fn local(self, place: Vector) -> Vector {
        swapped(minus(place, self.0))
    }

    pub fn place(self, local: Vector) -> Vector {
        plus(self.0, swapped(local))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::distance;

    #[test]
    fn a_place_comes_back_from_either_frame() {
        let (home, place, origin) = (Home([10.0, 20.0, 0.0]), [13.0, 24.0, 2.0], Origin::default());
        assert_eq!(home.local(place), [4.0, 3.0, -2.0]);
        assert_eq!(home.place(home.local(place)), place);
        let [latitude, longitude, altitude] = origin.fix(place);
        let back = origin.place(MavFrame::MAV_FRAME_GLOBAL, latitude, longitude, altitude as f32 / 1e3);
        assert!(distance(back.unwrap(), place) < 0.01);
        assert_eq!(swapped_yaw(0.0), FRAC_PI_2);
    }

    #[test]
    fn single_precision_degrees_miss_a_place_by_little() {
        let origin = Origin::default();
        for step in -300..300 {
            let place = [1.37 * f64::from(step), 0.91 * f64::from(step), 2.0];
            let [latitude, longitude, _] = origin.coordinates(place).map(|it| whole_degrees(it as f32));
            let back = origin.place(MavFrame::MAV_FRAME_GLOBAL_RELATIVE_ALT, latitude, longitude, 2.0);
            assert!(distance(back.unwrap(), place) < 0.12);
        }
    }
}
