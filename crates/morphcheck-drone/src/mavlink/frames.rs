//! Between the scene's east, north and up, and MAVLink's frames.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::vector::{Vector, minus, plus};

/// The scene's origin in degrees, and the ground's height above the sea. ArduPilot's own simulator starts here.
const ORIGIN: [f64; 2] = [-35.363_262, 149.165_237];
pub const GROUND: f64 = 584.0;
/// At the equator, as ArduPilot reckons it.
const METRES_PER_DEGREE: f64 = 111_318.845;

/// To north, east and down, or back.
pub fn swapped([first, second, vertical]: Vector) -> Vector {
    [second, first, 0.0 - vertical]
}

/// From radians anticlockwise from east to radians clockwise from north, or back.
pub fn swapped_yaw(yaw: f64) -> f64 {
    wrapped(FRAC_PI_2 - yaw)
}

pub fn wrapped(radians: f64) -> f64 {
    (radians + PI).rem_euclid(TAU) - PI
}

/// A vehicle's local frame begins on the ground where it starts.
#[derive(Clone, Copy, Default)]
pub struct Home(pub Vector);

impl Home {
    pub fn local(self, place: Vector) -> Vector {
        swapped(minus(place, self.0))
    }

    pub fn place(self, local: Vector) -> Vector {
        plus(self.0, swapped(local))
    }
}

fn metres_per_degree_east() -> f64 {
    METRES_PER_DEGREE * ORIGIN[0].to_radians().cos()
}

/// Latitude, longitude and the height above the ground.
pub fn coordinates([east, north, up]: Vector) -> Vector {
    [ORIGIN[0] + north / METRES_PER_DEGREE, ORIGIN[1] + east / metres_per_degree_east(), up]
}

pub fn at_coordinates([latitude, longitude, up]: Vector) -> Vector {
    [(longitude - ORIGIN[1]) * metres_per_degree_east(), (latitude - ORIGIN[0]) * METRES_PER_DEGREE, up]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::distance;

    #[test]
    fn a_place_comes_back_from_either_frame() {
        let (home, place) = (Home([10.0, 20.0, 0.0]), [13.0, 24.0, 2.0]);
        assert_eq!(home.local(place), [4.0, 3.0, -2.0]);
        assert_eq!(home.place(home.local(place)), place);
        assert!(distance(at_coordinates(coordinates(place)), place) < 1e-6);
        assert_eq!(swapped_yaw(0.0), FRAC_PI_2);
    }
}
