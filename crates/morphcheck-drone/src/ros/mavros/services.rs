//! The services of MAVROS: each sends something to the vehicle, and most wait for its answer.

use mavlink::dialects::ardupilotmega::MavCmd::*;
use mavlink::dialects::ardupilotmega::*;
use num_traits::FromPrimitive;
use serde_json::{Value as Json, json};

use super::Mavros;
use super::setpoints::read_frame;
use crate::mavlink::frames::whole_degrees;
use crate::mavlink::{AUTOPILOT, SYSTEM, command, mode, set_mode};
use crate::ros::definitions::Definition;
use crate::ros::messages::read_number;

/// In simulated seconds. After that a call fails.
const LONGEST_CALL: f64 = 5.0;

enum State {
    Commanded(MavCmd),
    Uploading(Vec<MISSION_ITEM_INT_DATA>),
    Counting,
    Answered(Json),
}

pub struct Call {
    ticket: u64,
    definition: &'static Definition,
    began: f64,
    state: State,
}

fn read_command(number: &Json) -> Result<MavCmd, String> {
    number
        .as_u64()
        .and_then(MavCmd::from_u64)
        .ok_or_else(|| format!("sends the command {number}, which MAVLink doesn't have"))
}

fn item((seq, waypoint): (usize, &Json)) -> Result<MISSION_ITEM_INT_DATA, String> {
    let number = |name: &str| read_number(&waypoint[name]);
    let [param1, param2, param3, param4, z] =
        ["param1", "param2", "param3", "param4", "z_alt"].map(|it| number(it) as f32);
    Ok(MISSION_ITEM_INT_DATA {
        seq: seq as u16,
        frame: read_frame(&waypoint["frame"])?,
        command: read_command(&waypoint["command"])?,
        current: (waypoint["is_current"] == true).into(),
        autocontinue: (waypoint["autocontinue"] == true).into(),
        x: whole_degrees(number("x_lat")),
        y: whole_degrees(number("y_long")),
        target_system: SYSTEM,
        target_component: AUTOPILOT,
        z,
        param1,
        param2,
        param3,
        param4,
        ..Default::default()
    })
}

fn read_mode(request: &Json) -> Result<u32, String> {
    let name = request["custom_mode"].as_str().unwrap_or_default();
    let named = mode::NAMES.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1);
    named
        .or(name.parse().ok())
        .ok_or_else(|| format!("asks for the mode {name:?}, and the vehicle is an ArduCopter, which has none such"))
}

fn begin(key: &str, request: &Json) -> Result<(Option<MavMessage>, State), String> {
    let number = |name: &str| request.get(name).map_or(0.0, read_number);
    let commanded = |id, parameters: &[f64]| (Some(command(id, parameters)), State::Commanded(id));
    let at_place = ["min_pitch", "", "", "yaw", "latitude", "longitude", "altitude"].map(number);
    let (target_system, target_component) = (SYSTEM, AUTOPILOT);
    Ok(match key.trim_start_matches("mavros/") {
        "cmd/arming" => commanded(MAV_CMD_COMPONENT_ARM_DISARM, &[(request["value"] == true).into()]),
        "cmd/takeoff" => commanded(MAV_CMD_NAV_TAKEOFF, &at_place),
        "cmd/land" => commanded(MAV_CMD_NAV_LAND, &at_place),
        "cmd/command" => commanded(
            read_command(&request["command"])?,
            &[1, 2, 3, 4, 5, 6, 7].map(|at| number(&format!("param{at}"))),
        ),
        "set_mode" => (Some(set_mode(read_mode(request)?)), State::Answered(json!({ "mode_sent": true }))),
        "mission/set_current" => commanded(MAV_CMD_DO_SET_MISSION_CURRENT, &[number("wp_seq")]),
        "mission/pull" => {
            let list = MISSION_REQUEST_LIST_DATA { target_system, target_component, ..Default::default() };
            (Some(MavMessage::MISSION_REQUEST_LIST(list)), State::Counting)
        }
        "mission/push" | "mission/clear" if number("start_index") == 0.0 => {
            let items: Vec<_> = request["waypoints"]
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .map(item)
                .collect::<Result<_, _>>()?;
            let count =
                MISSION_COUNT_DATA { count: items.len() as u16, target_system, target_component, ..Default::default() };
            (Some(MavMessage::MISSION_COUNT(count)), State::Uploading(items))
        }
        "mission/push" => return Err("pushes part of a mission, which is not simulated".into()),
        // Its topics come in every step, whatever rate it asks for.
        _ => (None, State::Answered(Json::Null)),
    })
}

impl Mavros {
    pub fn call(&mut self, key: &str, request: &Json, (ticket, definition): (u64, &'static Definition), clock: f64) {
        let (message, state) = begin(key, request).unwrap_or_else(|reason| {
            self.unknown.get_or_insert(reason);
            (None, State::Answered(Json::Null))
        });
        self.outbox.extend(message);
        self.calls.push(Call { ticket, definition, began: clock, state });
    }

    pub(super) fn continue_calls(&mut self, message: &MavMessage) {
        use MavMessage::*;
        for call in &mut self.calls {
            let answer = match (&call.state, message) {
                (State::Commanded(id), COMMAND_ACK(it)) if it.command == *id => {
                    json!({ "success": it.result == MavResult::MAV_RESULT_ACCEPTED, "result": it.result as u8 })
                }
                (State::Counting, MISSION_COUNT(it)) => json!({ "success": true, "wp_received": it.count }),
                (State::Uploading(items), MISSION_ACK(it)) => {
                    let success = it.mavtype == MavMissionResult::MAV_MISSION_ACCEPTED;
                    json!({ "success": success, "wp_transfered": if success { items.len() } else { 0 } })
                }
                (
                    State::Uploading(items),
                    MISSION_REQUEST(MISSION_REQUEST_DATA { seq, .. })
                    | MISSION_REQUEST_INT(MISSION_REQUEST_INT_DATA { seq, .. }),
                ) => return self.outbox.extend(items.get(usize::from(*seq)).cloned().map(MISSION_ITEM_INT)),
                _ => continue,
            };
            call.state = State::Answered(answer);
            return;
        }
    }

    /// One call that is over, with its answer.
    pub fn take_answer(&mut self, clock: f64) -> Option<(u64, &'static Definition, Json)> {
        let is_over = |it: &Call| matches!(it.state, State::Answered(_)) || clock - it.began > LONGEST_CALL;
        let Call { ticket, definition, state, .. } = self.calls.remove(self.calls.iter().position(is_over)?);
        Some((ticket, definition, if let State::Answered(answer) = state { answer } else { Json::Null }))
    }
}
