//! The parameters that programs commonly read or set, with ArduCopter's defaults.

use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::autopilot::Speeds;
use super::telemetry::STREAMS;
use crate::mavlink::mode::AUTO;
use crate::mission::TOP_SPEED;

const MOST: usize = 2000;
/// The first is the mission's speed.
const SPEEDS: [(&str, f32); 3] = [("WPNAV_SPEED", 0.0), ("WPNAV_SPEED_UP", 250.0), ("WPNAV_SPEED_DN", 150.0)];
const HEEDED: [(&str, f32); 8] = [
    ("WPNAV_RADIUS", 200.0),
    ("WP_YAW_BEHAVIOR", 2.0),
    ("ATC_SLEW_YAW", 6000.0),
    ("GUID_TIMEOUT", 3.0),
    ("AUTO_OPTIONS", 0.0),
    ("LAND_SPEED", 50.0),
    ("RTL_ALT", 1500.0),
    ("DISARM_DELAY", 10.0),
];
const KEPT: [(&str, f32); 29] = [
    ("SYSID_THISMAV", 1.0),
    ("SYSID_MYGCS", 255.0),
    ("FRAME_CLASS", 1.0),
    ("FRAME_TYPE", 1.0),
    ("ARMING_CHECK", 1.0),
    ("ANGLE_MAX", 3000.0),
    ("WPNAV_ACCEL", 250.0),
    ("WPNAV_ACCEL_Z", 100.0),
    ("GUID_OPTIONS", 0.0),
    ("RTL_ALT_FINAL", 0.0),
    ("RTL_SPEED", 0.0),
    ("RTL_LOIT_TIME", 5000.0),
    ("LAND_SPEED_HIGH", 0.0),
    ("LOIT_SPEED", 1250.0),
    ("PILOT_SPEED_UP", 250.0),
    ("PILOT_TKOFF_ALT", 0.0),
    ("FENCE_ENABLE", 0.0),
    ("FENCE_RADIUS", 300.0),
    ("FENCE_ALT_MAX", 100.0),
    ("FS_GCS_ENABLE", 0.0),
    ("FS_THR_ENABLE", 1.0),
    ("FS_EKF_ACTION", 1.0),
    ("BATT_MONITOR", 4.0),
    ("BATT_CAPACITY", 3300.0),
    ("BATT_FS_LOW_ACT", 0.0),
    ("AVOID_ENABLE", 0.0),
    ("OA_TYPE", 0.0),
    ("PRX1_TYPE", 2.0),
    ("MIS_RESTART", 0.0),
];

pub struct Parameters(Vec<(String, f32)>);

impl Parameters {
    pub fn new(speed: f64) -> Self {
        let rates = STREAMS.map(|it| (it.parameter, 0.0));
        let all = SPEEDS.into_iter().chain(HEEDED).chain(rates).chain(KEPT);
        let mut all = Vec::from_iter(all.map(|(name, value)| (name.to_owned(), value)));
        all[0].1 = 100.0 * speed as f32;
        Self(all)
    }

    pub fn has_effect(name: &str) -> bool {
        SPEEDS.iter().chain(&HEEDED).any(|it| it.0 == name) || STREAMS.iter().any(|it| it.parameter == name)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|it| it.0 == name)
    }

    pub fn get(&self, name: &str) -> f64 {
        self.position(name).map_or(0.0, |at| self.0[at].1.into())
    }

    pub fn speeds(&self) -> Speeds {
        let [level, up, down] = SPEEDS.map(|it| (self.get(it.0) / 100.0).min(TOP_SPEED));
        Speeds { level, up, down }
    }
}

impl Pretend {
    pub(super) fn serve_parameters(&mut self, message: &MavMessage) -> Result<(), String> {
        let parameters = &self.autopilot.parameters;
        match message {
            MavMessage::PARAM_REQUEST_READ(it) => {
                let name = it.param_id.to_str().unwrap_or_default();
                let at = usize::try_from(it.param_index).ok().or(parameters.position(name));
                self.tell_parameter(at.ok_or(format!("{name} is not simulated"))?);
            }
            MavMessage::PARAM_SET(it) => {
                self.set_parameter(it.param_id.to_str().unwrap_or_default(), it.param_value)?
            }
            _ => (0..parameters.0.len()).for_each(|at| self.tell_parameter(at)),
        }
        Ok(())
    }

    pub(super) fn set_parameter(&mut self, name: &str, value: f32) -> Result<(), String> {
        let needs_more = SPEEDS.iter().any(|it| it.0 == name) || name == "ATC_SLEW_YAW";
        if !value.is_finite() || (needs_more && value <= 0.0) {
            return Err(format!("{name} can't be {value}"));
        }
        if !Parameters::has_effect(name) {
            self.complain(format!("{name} is kept, and has no effect"));
        }
        let parameters = &mut self.autopilot.parameters;
        if parameters.position(name).is_none() && parameters.0.len() < MOST {
            parameters.0.push((name.into(), value));
        }
        let at = parameters.position(name).ok_or("there are too many")?;
        parameters.0[at].1 = value;
        // Guided mode reads its speeds only when its guidance changes.
        if needs_more && self.autopilot.mode == AUTO {
            self.autopilot.speeds = parameters.speeds();
        }
        if let Some(stream) = STREAMS.iter().find(|it| it.parameter == name) {
            self.telemetry.set_rate(stream.id, value.into());
        }
        self.tell_parameter(at);
        Ok(())
    }

    fn tell_parameter(&mut self, at: usize) {
        let all = &self.autopilot.parameters.0;
        let Some((name, value)) = all.get(at) else { return };
        self.send(MavMessage::PARAM_VALUE(PARAM_VALUE_DATA {
            param_id: name.as_str().into(),
            param_value: *value,
            param_type: MavParamType::MAV_PARAM_TYPE_REAL32,
            param_count: all.len() as u16,
            param_index: at as u16,
        }));
    }
}
