//! MAVLink's protocol for uploading and downloading a stored mission.

use mavlink::dialects::ardupilotmega::MavMissionResult::*;
use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::plan::{Item, Plan, is_navigation};
use crate::mavlink::frames::whole_degrees;

/// As many as ArduPilot's own simulator stores, about.
const MOST_ITEMS: u16 = 700;
/// An item with this as its `current` is a guided waypoint.
const GUIDED_WAYPOINT: u8 = 2;
const MISSION: MavMissionType = MavMissionType::MAV_MISSION_TYPE_MISSION;

pub struct Upload {
    items: Vec<Item>,
    count: u16,
}

/// Converts between the two forms of an item, which differ only in their degrees.
macro_rules! converted {
    ($it:expr, $form:ident, $degrees:expr) => {{
        let it = $it;
        $form {
            x: $degrees(it.x),
            y: $degrees(it.y),
            z: it.z,
            param1: it.param1,
            param2: it.param2,
            param3: it.param3,
            param4: it.param4,
            seq: it.seq,
            command: it.command,
            frame: it.frame,
            current: it.current,
            autocontinue: it.autocontinue,
            target_system: it.target_system,
            target_component: it.target_component,
            mission_type: it.mission_type,
        }
    }};
}

impl Pretend {
    pub(super) fn serve_plan(&mut self, sender: (u8, u8), message: &MavMessage) -> Result<(), String> {
        let (target_system, target_component) = sender;
        match message {
            MavMessage::MISSION_REQUEST_LIST(MISSION_REQUEST_LIST_DATA { mission_type, .. }) => {
                // Home counts only beside other items, though it can always be asked for.
                let is_empty = *mission_type != MISSION || self.plan.items.is_empty();
                let count = if is_empty { 0 } else { self.plan.items.len() as u16 + 1 };
                let mission_type = *mission_type;
                let answer =
                    MISSION_COUNT_DATA { count, target_system, target_component, mission_type, ..Default::default() };
                self.send(MavMessage::MISSION_COUNT(answer));
            }
            MavMessage::MISSION_REQUEST_INT(it) => {
                let item = self.stored_item(sender, it.seq)?;
                self.send(MavMessage::MISSION_ITEM_INT(item));
            }
            MavMessage::MISSION_REQUEST(it) => {
                let item =
                    converted!(self.stored_item(sender, it.seq)?, MISSION_ITEM_DATA, |it| (f64::from(it) / 1e7) as f32);
                self.send(MavMessage::MISSION_ITEM(item));
            }
            MavMessage::MISSION_CLEAR_ALL(it) => {
                if [MISSION, MavMissionType::MAV_MISSION_TYPE_ALL].contains(&it.mission_type) {
                    self.plan = Plan::default();
                }
                self.end_transfer(sender, it.mission_type, MAV_MISSION_ACCEPTED);
            }
            MavMessage::MISSION_COUNT(it) if it.mission_type != MISSION => {
                self.end_transfer(sender, it.mission_type, MAV_MISSION_UNSUPPORTED);
                return Err("fences and rally points are not simulated".into());
            }
            MavMessage::MISSION_COUNT(it) if it.count > MOST_ITEMS => {
                self.end_transfer(sender, MISSION, MAV_MISSION_NO_SPACE)
            }
            MavMessage::MISSION_COUNT(it) => {
                self.go_on_uploading(sender, Upload { items: Vec::new(), count: it.count })
            }
            MavMessage::MISSION_ITEM(it) => self.take_item(sender, converted!(it, Item, whole_degrees))?,
            MavMessage::MISSION_ITEM_INT(it) => self.take_item(sender, it.clone())?,
            MavMessage::MISSION_SET_CURRENT(it) => self.set_current(it.seq.into())?,
            MavMessage::MISSION_WRITE_PARTIAL_LIST(_) => return Err("it is not simulated".into()),
            _ => {}
        }
        Ok(())
    }

    fn end_transfer(
        &mut self,
        (target_system, target_component): (u8, u8),
        mission_type: MavMissionType,
        mavtype: MavMissionResult,
    ) {
        let answer = MISSION_ACK_DATA { target_system, target_component, mavtype, mission_type, ..Default::default() };
        self.send(MavMessage::MISSION_ACK(answer));
    }

    fn stored_item(&mut self, sender: (u8, u8), seq: u16) -> Result<Item, String> {
        let [x, y, altitude] = self.autopilot.origin.fix(self.autopilot.home.0);
        let (command, frame) = (MavCmd::MAV_CMD_NAV_WAYPOINT, MavFrame::MAV_FRAME_GLOBAL);
        let home = Item { x, y, z: altitude as f32 / 1e3, command, frame, ..Default::default() };
        let Some(item) = [&home].into_iter().chain(&self.plan.items).nth(seq.into()).cloned() else {
            self.end_transfer(sender, MISSION, MAV_MISSION_ERROR);
            return Err(format!("there is no item {seq}"));
        };
        Ok(Item { seq, current: 0, autocontinue: 1, target_system: sender.0, target_component: sender.1, ..item })
    }

    fn go_on_uploading(&mut self, sender: (u8, u8), mut upload: Upload) {
        let (seq, (target_system, target_component)) = (upload.items.len() as u16, sender);
        if seq < upload.count {
            self.upload = Some(upload);
            let request = MISSION_REQUEST_DATA { seq, target_system, target_component, mission_type: MISSION };
            return self.send(MavMessage::MISSION_REQUEST(request));
        }
        if upload.items.first().is_some_and(|it| it.command != MavCmd::MAV_CMD_NAV_WAYPOINT) {
            self.complain("item 0 of a stored mission is home, so the one that was sent is lost".into());
        }
        self.plan.replace(upload.items.split_off(seq.min(1).into()));
        self.upload = None;
        self.end_transfer(sender, MISSION, MAV_MISSION_ACCEPTED);
    }

    fn take_item(&mut self, sender: (u8, u8), item: Item) -> Result<(), String> {
        if item.current == GUIDED_WAYPOINT {
            let outcome = self.go_to(self.autopilot.origin.place(item.frame, item.x, item.y, item.z));
            self.end_transfer(sender, MISSION, if outcome.is_ok() { MAV_MISSION_ACCEPTED } else { MAV_MISSION_ERROR });
            return outcome;
        }
        let has_place = is_navigation(&&item) && (item.x, item.y) != (0, 0);
        let (result, reason) = match self.upload.take_if(|it| it.items.len() == usize::from(item.seq)) {
            None if self.upload.is_some() => (MAV_MISSION_INVALID_SEQUENCE, "another item was asked for"),
            None => (MAV_MISSION_ERROR, "no MISSION_COUNT came before it"),
            Some(_) if !item.z.is_finite() => (MAV_MISSION_INVALID_PARAM7, "its height is not finite"),
            Some(_) if has_place && self.autopilot.origin.place(item.frame, 0, 0, 0.0).is_none() => {
                (MAV_MISSION_UNSUPPORTED_FRAME, "its frame is not a global one")
            }
            Some(mut upload) => {
                upload.items.push(item);
                self.go_on_uploading(sender, upload);
                return Ok(());
            }
        };
        self.end_transfer(sender, MISSION, result);
        Err(reason.into())
    }
}
