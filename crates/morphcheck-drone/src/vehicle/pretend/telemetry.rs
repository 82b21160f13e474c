//! When a vehicle tells of itself. Like ArduPilot, it sends little more than its heartbeat until it is asked.

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;

use super::autopilot::Autopilot;

/// A group of messages, which `REQUEST_DATA_STREAM` or a parameter gives a rate.
pub struct Stream {
    pub id: u8,
    pub parameter: &'static str,
    messages: &'static [u32],
}

const ALL_STREAMS: u8 = 0;
pub const STREAMS: [Stream; 5] = [
    Stream {
        id: 2,
        parameter: "SR0_EXT_STAT",
        messages: &[
            SYS_STATUS_DATA::ID,
            GPS_RAW_INT_DATA::ID,
            NAV_CONTROLLER_OUTPUT_DATA::ID,
            MISSION_CURRENT_DATA::ID,
        ],
    },
    Stream { id: 10, parameter: "SR0_EXTRA1", messages: &[ATTITUDE_DATA::ID] },
    Stream { id: 11, parameter: "SR0_EXTRA2", messages: &[VFR_HUD_DATA::ID] },
    Stream {
        id: 12,
        parameter: "SR0_EXTRA3",
        messages: &[
            SYSTEM_TIME_DATA::ID,
            DISTANCE_SENSOR_DATA::ID,
            BATTERY_STATUS_DATA::ID,
            EKF_STATUS_REPORT_DATA::ID,
        ],
    },
    Stream { id: 6, parameter: "SR0_POSITION", messages: &[GLOBAL_POSITION_INT_DATA::ID, LOCAL_POSITION_NED_DATA::ID] },
];
const IN_NO_STREAM: [u32; 5] = [
    HEARTBEAT_DATA::ID,
    EXTENDED_SYS_STATE_DATA::ID,
    HOME_POSITION_DATA::ID,
    GPS_GLOBAL_ORIGIN_DATA::ID,
    AUTOPILOT_VERSION_DATA::ID,
];

struct Schedule {
    id: u32,
    /// In seconds, like the next.
    interval: f64,
    /// The rate of its stream, in hertz.
    usual_rate: f64,
    due: f64,
}

pub struct Telemetry {
    schedules: Vec<Schedule>,
    /// The mode and whether it was armed, at the last heartbeat.
    told: (u32, bool),
}

impl Schedule {
    fn set_interval(&mut self, seconds: f64) {
        (self.interval, self.due) = (seconds, if seconds.is_finite() { 0.0 } else { seconds });
    }
}

impl Default for Telemetry {
    fn default() -> Self {
        let ids = IN_NO_STREAM.iter().chain(STREAMS.iter().flat_map(|it| it.messages));
        let silent = |&id| Schedule { id, interval: f64::INFINITY, usual_rate: 0.0, due: f64::INFINITY };
        let mut schedules = Vec::from_iter(ids.map(silent));
        schedules[0] = Schedule { id: HEARTBEAT_DATA::ID, interval: 1.0, usual_rate: 1.0, due: 0.0 };
        Self { schedules, told: (0, false) }
    }
}

impl Telemetry {
    fn schedule(&mut self, id: u32) -> Result<&mut Schedule, String> {
        self.schedules.iter_mut().find(|it| it.id == id).ok_or_else(|| format!("message {id} is not simulated"))
    }

    pub fn set_rate(&mut self, stream: u8, hertz: f64) {
        let ids = STREAMS.iter().filter(|it| [ALL_STREAMS, it.id].contains(&stream)).flat_map(|it| it.messages);
        for schedule in self.schedules.iter_mut().filter(|it| ids.clone().any(|&id| id == it.id)) {
            schedule.usual_rate = hertz.max(0.0);
            schedule.set_interval(1.0 / schedule.usual_rate);
        }
    }

    /// Zero asks for the usual interval, and less for no messages.
    pub fn set_interval(&mut self, id: u32, seconds: f64) -> Result<(), String> {
        let schedule = self.schedule(id)?;
        schedule.set_interval(match seconds {
            0.0 => 1.0 / schedule.usual_rate,
            0.0.. => seconds,
            _ => f64::INFINITY,
        });
        Ok(())
    }

    pub fn ask_for(&mut self, id: u32) -> Result<(), String> {
        self.schedule(id).map(|it| it.due = 0.0)
    }

    pub fn due(&mut self, autopilot: &Autopilot) -> Vec<u32> {
        let (state, now) = ((autopilot.mode, autopilot.is_armed), autopilot.clock);
        if std::mem::replace(&mut self.told, state) != state {
            self.schedules[0].due = 0.0;
        }
        let mut ids = Vec::new();
        for it in self.schedules.iter_mut().filter(|it| it.due <= now + 1e-6) {
            // An interval that is no whole number of steps is kept on average.
            it.due = if it.due + it.interval > now { it.due } else { now } + it.interval;
            ids.push(it.id);
        }
        ids
    }
}
