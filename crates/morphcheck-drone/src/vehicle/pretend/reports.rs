//! What a vehicle tells of itself.

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::autopilot::Autopilot;
use crate::mavlink::frames::{swapped, swapped_yaw};
use crate::mavlink::mode::{AUTO, GUIDED};
use crate::mavlink::sectors::Sectors;
use crate::vector::minus;

/// The battery stays full.
const MILLIVOLTS: u16 = 12_600;

impl Pretend {
    pub(super) fn report(&mut self, id: u32, sectors: &Sectors) {
        match id {
            DISTANCE_SENSOR_DATA::ID => sectors.distance_sensors(self.autopilot.clock).for_each(|it| self.send(it)),
            MISSION_CURRENT_DATA::ID => self.send(self.plan.progress()),
            _ => self.send(message(id, &self.autopilot)),
        }
    }
}

fn message(id: u32, autopilot: &Autopilot) -> MavMessage {
    let (body, time_boot_ms, time_usec) =
        (autopilot.body, (autopilot.clock * 1e3) as u32, (autopilot.clock * 1e6) as u64);
    let ([x, y, z], [vx, vy, vz]) =
        (autopilot.home.local(body.position).map(|it| it as f32), swapped(body.velocity).map(|it| it as f32));
    let ([lat, lon, alt], yaw, speed) = (autopilot.origin.fix(body.position), swapped_yaw(body.yaw), vx.hypot(vy));
    let heading = yaw.to_degrees().rem_euclid(360.0);
    let [latitude, longitude, altitude] = autopilot.origin.fix(autopilot.home.0);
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
        SYSTEM_TIME_DATA::ID => MavMessage::SYSTEM_TIME(SYSTEM_TIME_DATA { time_unix_usec: 0, time_boot_ms }),
        BATTERY_STATUS_DATA::ID => {
            let mut voltages = [u16::MAX; 10];
            voltages[0] = MILLIVOLTS;
            MavMessage::BATTERY_STATUS(BATTERY_STATUS_DATA {
                voltages,
                temperature: i16::MAX,
                battery_remaining: 100,
                ..Default::default()
            })
        }
        HEARTBEAT_DATA::ID => {
            let mut base_mode =
                MavModeFlag::MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | MavModeFlag::MAV_MODE_FLAG_STABILIZE_ENABLED;
            base_mode.set(MavModeFlag::MAV_MODE_FLAG_GUIDED_ENABLED, [GUIDED, AUTO].contains(&autopilot.mode));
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
                voltage_battery: MILLIVOLTS,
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
            landed_state: match () {
                () if autopilot.is_on_ground() => MavLandedState::MAV_LANDED_STATE_ON_GROUND,
                () if autopilot.is_taking_off() => MavLandedState::MAV_LANDED_STATE_TAKEOFF,
                () if autopilot.is_coming_down() => MavLandedState::MAV_LANDED_STATE_LANDING,
                () => MavLandedState::MAV_LANDED_STATE_IN_AIR,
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
