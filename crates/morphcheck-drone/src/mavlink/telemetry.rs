//! What a vehicle tells of itself, and how often.

use std::f64::consts::TAU;

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;

use super::autopilot::{Autopilot, GUIDED, Stage};
use super::frames::{GROUND, coordinates, swapped, swapped_yaw};
use crate::mission::Lidar;
use crate::vector::{Vector, minus};

const SECTORS: usize = 72;
/// Each message, with its usual interval in seconds.
const STREAMS: [(u32, f64); 14] = [
    (HEARTBEAT_DATA::ID, 1.0),
    (SYS_STATUS_DATA::ID, 0.5),
    (GPS_RAW_INT_DATA::ID, 0.5),
    (EKF_STATUS_REPORT_DATA::ID, 0.5),
    (EXTENDED_SYS_STATE_DATA::ID, 0.5),
    (HOME_POSITION_DATA::ID, 1.0),
    (GPS_GLOBAL_ORIGIN_DATA::ID, f64::INFINITY),
    (AUTOPILOT_VERSION_DATA::ID, f64::INFINITY),
    (ATTITUDE_DATA::ID, 0.0),
    (VFR_HUD_DATA::ID, 0.0),
    (NAV_CONTROLLER_OUTPUT_DATA::ID, 0.0),
    (OBSTACLE_DISTANCE_DATA::ID, 0.0),
    (GLOBAL_POSITION_INT_DATA::ID, 0.0),
    (LOCAL_POSITION_NED_DATA::ID, 0.0),
];

pub struct Telemetry {
    intervals: [f64; STREAMS.len()],
    due: [f64; STREAMS.len()],
    /// The mode and whether it was armed, at the last heartbeat.
    told: (u32, bool),
}

impl Default for Telemetry {
    fn default() -> Self {
        Self { intervals: STREAMS.map(|it| it.1), due: [0.0; STREAMS.len()], told: (0, false) }
    }
}

/// The level ring of a scan, in sectors of 5° clockwise from the nose, in centimetres.
pub struct Sectors {
    distances: [u16; SECTORS],
    furthest: u16,
}

impl Sectors {
    /// `turned` is how far the nose has turned anticlockwise from the scan's first ray.
    pub fn new(lidar: &Lidar, ranges: &[f64], turned: f64) -> Self {
        let furthest = (100.0 * lidar.range).min(f64::from(u16::MAX - 2)) as u16;
        let rings = lidar.elevations.iter().zip(ranges.chunks(lidar.rays));
        let level = rings.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).map_or(&[][..], |ring| ring.1);
        let mut distances = [u16::MAX; SECTORS];
        for (range, angle) in level.iter().zip(lidar.ray_angles()) {
            let sector = ((turned - angle) / TAU * SECTORS as f64).round().rem_euclid(SECTORS as f64) as usize;
            distances[sector] = distances[sector].min(((100.0 * range).round() as u16).min(furthest + 1));
        }
        Self { distances, furthest }
    }
}

fn stream(id: u32) -> Result<usize, String> {
    STREAMS.iter().position(|it| it.0 == id).ok_or_else(|| format!("message {id} is not simulated"))
}

impl Telemetry {
    pub const VERSION: u32 = AUTOPILOT_VERSION_DATA::ID;
    pub const HOME: u32 = HOME_POSITION_DATA::ID;

    /// Zero asks for the usual interval, and less for no messages.
    pub fn set_interval(&mut self, id: u32, seconds: f64) -> Result<(), String> {
        let at = stream(id)?;
        let interval = if seconds > 0.0 { seconds } else { STREAMS[at].1 };
        (self.intervals[at], self.due[at]) =
            if seconds < 0.0 { (f64::INFINITY, f64::INFINITY) } else { (interval, 0.0) };
        Ok(())
    }

    pub fn ask_for(&mut self, id: u32) -> Result<(), String> {
        stream(id).map(|at| self.due[at] = 0.0)
    }

    pub fn greet(&mut self) {
        self.due.fill(0.0);
    }

    pub fn due(&mut self, autopilot: &Autopilot, sectors: &Sectors) -> Vec<MavMessage> {
        let state = (autopilot.mode, autopilot.is_armed);
        if std::mem::replace(&mut self.told, state) != state {
            self.due[0] = 0.0;
        }
        let mut messages = Vec::new();
        for (at, (id, _)) in STREAMS.into_iter().enumerate() {
            if self.due[at] <= autopilot.clock + 1e-6 {
                self.due[at] = autopilot.clock + self.intervals[at];
                messages.push(message(id, autopilot, sectors));
            }
        }
        messages
    }
}

/// In ten millionths of a degree, and millimetres above the sea.
fn fix(place: Vector) -> [i32; 3] {
    let [latitude, longitude, up] = coordinates(place);
    [latitude * 1e7, longitude * 1e7, (GROUND + up) * 1e3].map(|it| it.round() as i32)
}

fn message(id: u32, autopilot: &Autopilot, sectors: &Sectors) -> MavMessage {
    let (body, time_boot_ms, time_usec) =
        (autopilot.body, (autopilot.clock * 1e3) as u32, (autopilot.clock * 1e6) as u64);
    let ([x, y, z], [vx, vy, vz]) =
        (autopilot.home.local(body.position).map(|it| it as f32), swapped(body.velocity).map(|it| it as f32));
    let ([lat, lon, alt], yaw, speed) = (fix(body.position), swapped_yaw(body.yaw), vx.hypot(vy));
    let heading = yaw.to_degrees().rem_euclid(360.0);
    let [latitude, longitude, altitude] = fix(autopilot.home.0);
    match id {
        LOCAL_POSITION_NED_DATA::ID => {
            MavMessage::LOCAL_POSITION_NED(LOCAL_POSITION_NED_DATA { time_boot_ms, x, y, z, vx, vy, vz })
        }
        GLOBAL_POSITION_INT_DATA::ID => {
            let ([vx, vy, vz], hdg) =
                ([vx, vy, vz].map(|it| (100.0 * it).round() as i16), (100.0 * heading) as u16 % 36000);
            let relative_alt = (-1e3 * z).round() as i32;
            MavMessage::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
                time_boot_ms,
                lat,
                lon,
                alt,
                relative_alt,
                vx,
                vy,
                vz,
                hdg,
            })
        }
        GPS_RAW_INT_DATA::ID => MavMessage::GPS_RAW_INT(GPS_RAW_INT_DATA {
            time_usec,
            lat,
            lon,
            alt,
            eph: 100,
            epv: 100,
            vel: (100.0 * speed) as u16,
            cog: u16::MAX,
            fix_type: GpsFixType::GPS_FIX_TYPE_3D_FIX,
            satellites_visible: 10,
            ..Default::default()
        }),
        ATTITUDE_DATA::ID => {
            MavMessage::ATTITUDE(ATTITUDE_DATA { time_boot_ms, yaw: yaw as f32, ..Default::default() })
        }
        VFR_HUD_DATA::ID => MavMessage::VFR_HUD(VFR_HUD_DATA {
            airspeed: speed,
            groundspeed: speed,
            alt: alt as f32 / 1e3,
            climb: -vz,
            heading: heading as i16 % 360,
            throttle: if autopilot.is_on_ground() { 0 } else { 50 },
        }),
        NAV_CONTROLLER_OUTPUT_DATA::ID => {
            let [north, east, down] = swapped(minus(autopilot.target.place.unwrap_or(body.position), body.position));
            MavMessage::NAV_CONTROLLER_OUTPUT(NAV_CONTROLLER_OUTPUT_DATA {
                nav_bearing: heading as i16,
                target_bearing: east.atan2(north).to_degrees().rem_euclid(360.0) as i16,
                wp_dist: north.hypot(east) as u16,
                alt_error: -down as f32,
                ..Default::default()
            })
        }
        OBSTACLE_DISTANCE_DATA::ID => MavMessage::OBSTACLE_DISTANCE(OBSTACLE_DISTANCE_DATA {
            time_usec,
            distances: sectors.distances,
            min_distance: 0,
            max_distance: sectors.furthest,
            sensor_type: MavDistanceSensor::MAV_DISTANCE_SENSOR_LASER,
            increment: 5,
            increment_f: 5.0,
            angle_offset: 0.0,
            frame: MavFrame::MAV_FRAME_BODY_FRD,
        }),
        HEARTBEAT_DATA::ID => {
            let mut base_mode =
                MavModeFlag::MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | MavModeFlag::MAV_MODE_FLAG_STABILIZE_ENABLED;
            base_mode.set(MavModeFlag::MAV_MODE_FLAG_GUIDED_ENABLED, autopilot.mode == GUIDED);
            base_mode.set(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED, autopilot.is_armed);
            let is_idle = autopilot.is_on_ground();
            MavMessage::HEARTBEAT(HEARTBEAT_DATA {
                custom_mode: autopilot.mode,
                mavtype: MavType::MAV_TYPE_QUADROTOR,
                autopilot: MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA,
                base_mode,
                system_status: if is_idle { MavState::MAV_STATE_STANDBY } else { MavState::MAV_STATE_ACTIVE },
                mavlink_version: 3,
            })
        }
        SYS_STATUS_DATA::ID => {
            let sensors = MavSysStatusSensor::MAV_SYS_STATUS_SENSOR_3D_GYRO
                | MavSysStatusSensor::MAV_SYS_STATUS_SENSOR_3D_ACCEL
                | MavSysStatusSensor::MAV_SYS_STATUS_SENSOR_3D_MAG
                | MavSysStatusSensor::MAV_SYS_STATUS_SENSOR_GPS
                | MavSysStatusSensor::MAV_SYS_STATUS_SENSOR_XY_POSITION_CONTROL
                | MavSysStatusSensor::MAV_SYS_STATUS_AHRS
                | MavSysStatusSensor::MAV_SYS_STATUS_PREARM_CHECK;
            MavMessage::SYS_STATUS(SYS_STATUS_DATA {
                onboard_control_sensors_present: sensors,
                onboard_control_sensors_enabled: sensors,
                onboard_control_sensors_health: sensors,
                voltage_battery: 12_600,
                current_battery: -1,
                battery_remaining: 100,
                ..Default::default()
            })
        }
        EKF_STATUS_REPORT_DATA::ID => {
            // Every estimate is good: attitude, velocities, positions, and the two predicted positions.
            let flags = EkfStatusFlags::from_bits_retain(0b11_0011_1111);
            MavMessage::EKF_STATUS_REPORT(EKF_STATUS_REPORT_DATA { flags, ..Default::default() })
        }
        EXTENDED_SYS_STATE_DATA::ID => MavMessage::EXTENDED_SYS_STATE(EXTENDED_SYS_STATE_DATA {
            vtol_state: MavVtolState::MAV_VTOL_STATE_MC,
            landed_state: match autopilot.stage {
                _ if autopilot.is_on_ground() => MavLandedState::MAV_LANDED_STATE_ON_GROUND,
                Stage::Climbing => MavLandedState::MAV_LANDED_STATE_TAKEOFF,
                _ if autopilot.is_coming_down() => MavLandedState::MAV_LANDED_STATE_LANDING,
                _ => MavLandedState::MAV_LANDED_STATE_IN_AIR,
            },
        }),
        HOME_POSITION_DATA::ID => {
            let q = [1.0, 0.0, 0.0, 0.0];
            MavMessage::HOME_POSITION(HOME_POSITION_DATA { latitude, longitude, altitude, q, ..Default::default() })
        }
        GPS_GLOBAL_ORIGIN_DATA::ID => {
            MavMessage::GPS_GLOBAL_ORIGIN(GPS_GLOBAL_ORIGIN_DATA { latitude, longitude, altitude, time_usec: 0 })
        }
        _ => MavMessage::AUTOPILOT_VERSION(AUTOPILOT_VERSION_DATA {
            capabilities: MavProtocolCapability::MAV_PROTOCOL_CAPABILITY_MAVLINK2
                | MavProtocolCapability::MAV_PROTOCOL_CAPABILITY_COMMAND_INT
                | MavProtocolCapability::MAV_PROTOCOL_CAPABILITY_MISSION_INT
                | MavProtocolCapability::MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_LOCAL_NED
                | MavProtocolCapability::MAV_PROTOCOL_CAPABILITY_SET_POSITION_TARGET_GLOBAL_INT,
            flight_sw_version: u32::from_be_bytes([4, 5, 0, 255]),
            ..Default::default()
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sectors_run_clockwise_from_the_nose() {
        let mut ranges = [f64::INFINITY; 360];
        ranges[90] = 4.2;
        let seen = |turned: f64| {
            let Sectors { distances, furthest } = Sectors::new(&Lidar::default(), &ranges, turned.to_radians());
            Vec::from_iter(distances.into_iter().enumerate().filter(|it| it.1 != furthest + 1))
        };
        assert_eq!(seen(0.0), [(54, 420)]);
        assert_eq!(seen(100.0), [(2, 420)]);
    }
}
