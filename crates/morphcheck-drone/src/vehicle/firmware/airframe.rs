//! A quadcopter as a rigid body, with motors and flat ground. Its axes are north, east and down, from home.

use glam::{DQuat, DVec3, EulerRot};

const GRAVITY: f64 = 9.80665;
const MASS: f64 = 1.5;
const INERTIA: DVec3 = DVec3::new(0.02, 0.02, 0.04);
/// ArduPilot's order for an X frame: ahead, right, and the sense in which each rotor turns the body.
const ROTORS: [(f64, f64, f64); 4] = [(0.16, 0.16, 1.0), (-0.16, -0.16, 1.0), (0.16, -0.16, -1.0), (-0.16, 0.16, -1.0)];
/// In newtons for each rotor, and the metres from a thrust to its torque.
const FULL_THRUST: f64 = 10.0;
const MOMENT: f64 = 0.05;
/// The share of the thrust that grows with the square of the pulse, as `MOT_THST_EXPO` expects.
const CURVE: f64 = 0.65;
/// In seconds.
const MOTOR_LAG: f64 = 0.02;
/// Each is per second.
const DRAG: f64 = 0.25;
const SPIN_DRAG: f64 = 0.5;
/// The legs are a spring of this many radians a second, damped so that they don't bounce.
const LEGS: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct Airframe {
    pub position: DVec3,
    pub velocity: DVec3,
    /// From the body's axes, which are ahead, right and down.
    pub attitude: DQuat,
    /// In the body's axes, like the next.
    pub spin: DVec3,
    /// What an accelerometer feels.
    pub specific_force: DVec3,
    throttles: [f64; 4],
}

impl Airframe {
    /// At rest on the ground. The yaw is clockwise from north.
    pub fn new(yaw: f64) -> Self {
        let (attitude, specific_force) = (DQuat::from_rotation_z(yaw), -GRAVITY * DVec3::Z);
        let [position, velocity, spin] = [DVec3::ZERO; 3];
        Self { position, velocity, attitude, spin, specific_force, throttles: [0.0; 4] }
    }

    pub fn yaw(&self) -> f64 {
        self.attitude.to_euler(EulerRot::ZYX).0
    }

    /// Pulses are in microseconds, and `air` is the wind's velocity.
    pub fn advance(&mut self, pulses: [u16; 4], air: DVec3, seconds: f64) {
        let (mut lift, mut torque) = (0.0, DVec3::ZERO);
        for ((throttle, pulse), (ahead, right, sense)) in self.throttles.iter_mut().zip(pulses).zip(ROTORS) {
            *throttle +=
                ((f64::from(pulse) / 1000.0 - 1.0).clamp(0.0, 1.0) - *throttle) * seconds / (MOTOR_LAG + seconds);
            let thrust = FULL_THRUST * *throttle * (1.0 - CURVE + CURVE * *throttle);
            lift += thrust;
            torque += thrust * DVec3::new(-right, ahead, sense * MOMENT);
        }
        let mut force = self.attitude * DVec3::new(0.0, 0.0, -lift / MASS) - DRAG * (self.velocity - air);
        let mut angular = (torque - self.spin.cross(INERTIA * self.spin)) / INERTIA - SPIN_DRAG * self.spin;
        // The legs bear the whole weight at a height of 0.
        let support = GRAVITY + LEGS * LEGS * self.position.z;
        if support > 0.0 {
            let load = (support / GRAVITY).min(1.0);
            let (down, grip) = (self.attitude.inverse() * DVec3::Z, 2.0 * LEGS * load);
            let friction = -grip * self.velocity.with_z(0.0);
            force = force.with_z(0.0) * (1.0 - load)
                + friction
                + DVec3::Z * (force.z - (support + 2.0 * LEGS * self.velocity.z).max(0.0));
            angular += LEGS * LEGS * load * DVec3::Z.cross(down) - grip * self.spin;
        }
        self.velocity += (force + GRAVITY * DVec3::Z) * seconds;
        self.position += self.velocity * seconds;
        self.spin += angular * seconds;
        self.attitude = (self.attitude * DQuat::from_scaled_axis(self.spin * seconds)).normalize();
        self.specific_force = self.attitude.inverse() * force;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOVER: u16 = 1530;

    fn after(mut airframe: Airframe, pulses: [u16; 4], air: DVec3, seconds: f64) -> Airframe {
        (0..(seconds * 1000.0) as usize).for_each(|_| airframe.advance(pulses, air, 0.001));
        airframe
    }

    fn aloft() -> Airframe {
        Airframe { position: -10.0 * DVec3::Z, throttles: [0.53; 4], ..Airframe::new(0.0) }
    }

    #[test]
    fn it_stands_still_on_the_ground_in_wind_and_feels_its_weight() {
        let it = after(Airframe::new(1.0), [1000; 4], DVec3::new(5.0, 0.0, 0.0), 5.0);
        assert!(it.position.length() < 1e-9 && (it.yaw() - 1.0).abs() < 1e-9);
        assert!(it.specific_force.distance(-GRAVITY * DVec3::Z) < 1e-9);
    }

    #[test]
    fn it_hovers_at_about_half_throttle_and_drifts_with_the_wind() {
        let it = after(aloft(), [HOVER; 4], DVec3::new(0.0, 2.0, 0.0), 2.0);
        assert!((it.position.z + 10.0).abs() < 0.1 && it.position.y > 0.5 && it.position.x == 0.0, "{}", it.position);
    }

    #[test]
    fn a_fall_feels_like_nothing_and_ends_level_on_the_ground() {
        let tilted = Airframe { attitude: DQuat::from_rotation_x(0.3), throttles: [0.0; 4], ..aloft() };
        assert!(after(tilted, [1000; 4], DVec3::ZERO, 0.1).specific_force.length() < 0.3);
        let it = after(tilted, [1000; 4], DVec3::ZERO, 8.0);
        assert!(it.position.z.abs() < 1e-3 && it.velocity.length() < 1e-3, "{}", it.position);
        assert!((it.attitude * DVec3::Z).distance(DVec3::Z) < 1e-3);
    }

    #[test]
    fn each_pair_of_motors_turns_it_as_ardupilot_expects() {
        let spin = |faster: [usize; 2]| {
            let pulses = [1, 2, 3, 4].map(|motor| if faster.contains(&motor) { HOVER + 20 } else { HOVER - 20 });
            after(aloft(), pulses, DVec3::ZERO, 0.1).spin.normalize().round()
        };
        assert_eq!(spin([2, 3]), DVec3::X, "the left pair rolls it to the right");
        assert_eq!(spin([1, 3]), DVec3::Y, "the front pair lifts the nose");
        assert_eq!(spin([1, 2]), DVec3::Z, "the anticlockwise pair turns it clockwise");
    }
}
