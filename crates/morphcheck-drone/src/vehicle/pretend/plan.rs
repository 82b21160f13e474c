//! A stored mission, and how auto mode flies it.

use mavlink::dialects::ardupilotmega::MavCmd::*;
use mavlink::dialects::ardupilotmega::*;

use super::Pretend;
use super::autopilot::Target;
use crate::mavlink::mode::{AUTO, LAND, RETURN};
use crate::vector::{Vector, distance};

pub type Item = MISSION_ITEM_INT_DATA;

/// The bit of `AUTO_OPTIONS` that allows a take-off with no pilot to raise the throttle.
const TAKES_OFF_ALONE: u32 = 2;
/// In one step, since jumps can go round for ever.
const MOST_ITEMS: usize = 100;
/// A waypoint that it stops at is reached within so many metres.
const AT_WAYPOINT: f64 = 0.1;
/// Before one that it only passes it turns at so many metres, times the square of its speed, as the firmware was seen to.
const CORNER: f64 = 0.6;

#[derive(Default)]
pub struct Plan {
    /// From item 1. Item 0 is always home.
    pub items: Vec<Item>,
    /// Among those.
    current: usize,
    has_begun_current: bool,
    /// When it came to the current item's place.
    arrival: Option<f64>,
    /// Each jump that was taken, by its position.
    jumps: Vec<usize>,
    /// `MISSION_START` has stood in for the pilot's throttle.
    pub is_started: bool,
}

pub fn is_navigation(item: &&Item) -> bool {
    (item.command as u32) < MAV_CMD_NAV_LAST as u32
}

impl Plan {
    /// ArduPilot goes on at the same number in a new mission, unless the old one was flown to its end.
    pub fn replace(&mut self, items: Vec<Item>) {
        let current = if self.current < self.items.len().min(items.len()) { self.current } else { 0 };
        *self = Self { items, current, ..Self::default() };
    }

    pub fn is_running(&self) -> bool {
        self.items.get(self.current).is_some_and(|it| it.command != MAV_CMD_NAV_LOITER_UNLIM)
    }

    pub fn progress(&self) -> MavMessage {
        let seq = if self.has_begun_current || self.current > 0 { self.items.len().min(self.current + 1) } else { 0 };
        let total = self.items.len() as u16;
        MavMessage::MISSION_CURRENT(MISSION_CURRENT_DATA { seq: seq as u16, total, ..Default::default() })
    }

    fn move_to(&mut self, position: usize) {
        (self.current, self.has_begun_current, self.arrival) = (position, false, None);
    }
}

impl Pretend {
    pub(super) fn enter_auto(&mut self) -> Result<(), &'static str> {
        let plan = &mut self.plan;
        let takes_off = plan.items.iter().find(is_navigation).is_some_and(|it| it.command == MAV_CMD_NAV_TAKEOFF);
        if plan.items.is_empty() && self.autopilot.is_armed {
            return Err("there is no stored mission");
        }
        if self.autopilot.is_armed && self.autopilot.is_on_ground() && !takes_off {
            return Err("the stored mission doesn't begin with a take-off");
        }
        plan.move_to(if plan.current < plan.items.len() { plan.current } else { 0 });
        Ok(())
    }

    pub(super) fn set_current(&mut self, seq: usize) -> Result<(), String> {
        if seq > self.plan.items.len() {
            return Err(format!("there is no item {seq}"));
        }
        self.plan.move_to(seq.saturating_sub(1));
        let (seq, total) = (seq as u16, self.plan.items.len() as u16);
        self.send(MavMessage::MISSION_CURRENT(MISSION_CURRENT_DATA { seq, total, ..Default::default() }));
        Ok(())
    }

    /// Where an item lies. A zero stands for where the vehicle is.
    fn place_of(&self, item: &Item) -> Vector {
        let here = self.autopilot.body.position;
        let place = self.autopilot.origin.place(item.frame, item.x, item.y, item.z).unwrap_or(here);
        let level = if (item.x, item.y) == (0, 0) { here } else { place };
        [level[0], level[1], if item.z == 0.0 || item.command == MAV_CMD_NAV_LAND { here[2] } else { place[2] }]
    }

    fn begin_item(&mut self, item: &Item) {
        let (place, autopilot) = (self.place_of(item), &mut self.autopilot);
        let mut outcome = Ok(());
        match item.command {
            MAV_CMD_NAV_TAKEOFF if autopilot.is_on_ground() => autopilot.take_off(place[2].max(1.0)),
            MAV_CMD_NAV_TAKEOFF => {
                let [east, north, up] = autopilot.body.position;
                autopilot.aim(Target { place: Some([east, north, place[2].max(up)]), ..Target::default() });
            }
            MAV_CMD_NAV_WAYPOINT
            | MAV_CMD_NAV_SPLINE_WAYPOINT
            | MAV_CMD_NAV_LOITER_TIME
            | MAV_CMD_NAV_LOITER_UNLIM
            | MAV_CMD_NAV_LAND => autopilot.aim(Target { place: Some(place), ..Target::default() }),
            MAV_CMD_NAV_RETURN_TO_LAUNCH => autopilot.plan_ending = Some(RETURN),
            MAV_CMD_DO_CHANGE_SPEED => outcome = self.change_speed(item.param1, item.param2),
            MAV_CMD_CONDITION_YAW => outcome = self.turn([item.param1, item.param2, item.param3, item.param4]),
            MAV_CMD_NAV_DELAY | MAV_CMD_DO_JUMP => {}
            _ => outcome = Err("it is not simulated".into()),
        }
        if let Err(refusal) = outcome {
            self.complain(format!("skipped {:?} in the stored mission: {}", item.command, refusal.1));
        }
    }

    fn is_item_done(&mut self, item: &Item) -> bool {
        let autopilot = &mut self.autopilot;
        let left = autopilot.target.place.map_or(0.0, |it| distance(it, autopilot.body.position));
        let radius = autopilot.parameters.get("WPNAV_RADIUS") / 100.0;
        let next = self.plan.items.iter().skip(self.plan.current + 1).find(is_navigation);
        let goes_on =
            [MAV_CMD_NAV_WAYPOINT, MAV_CMD_NAV_SPLINE_WAYPOINT, MAV_CMD_NAV_LOITER_TIME, MAV_CMD_NAV_LOITER_UNLIM];
        let is_passed = item.param1 == 0.0 && next.is_some_and(|it| goes_on.contains(&it.command));
        let (is_there, stay) = match item.command {
            MAV_CMD_NAV_TAKEOFF => (!autopilot.is_taking_off() && left <= 2.0 * AT_WAYPOINT, 0.0),
            MAV_CMD_NAV_WAYPOINT | MAV_CMD_NAV_SPLINE_WAYPOINT if is_passed => {
                (left <= radius.min(CORNER * autopilot.speeds.level.powi(2)).max(AT_WAYPOINT), 0.0)
            }
            MAV_CMD_NAV_WAYPOINT | MAV_CMD_NAV_SPLINE_WAYPOINT | MAV_CMD_NAV_LOITER_TIME => {
                (left <= AT_WAYPOINT, item.param1)
            }
            MAV_CMD_NAV_DELAY => (true, item.param1),
            MAV_CMD_NAV_LAND if left <= AT_WAYPOINT => {
                autopilot.plan_ending = Some(LAND);
                (false, 0.0)
            }
            MAV_CMD_NAV_LAND | MAV_CMD_NAV_RETURN_TO_LAUNCH | MAV_CMD_NAV_LOITER_UNLIM => (false, 0.0),
            _ => (true, 0.0),
        };
        if is_there {
            self.plan.arrival.get_or_insert(autopilot.clock);
        }
        self.plan.arrival.is_some_and(|since| autopilot.clock - since >= f64::from(stay))
    }

    pub(super) fn fly_plan(&mut self) {
        let autopilot = &self.autopilot;
        if autopilot.mode != AUTO || !autopilot.is_armed {
            return;
        }
        let takes_off_alone = autopilot.parameters.get("AUTO_OPTIONS") as u32 & TAKES_OFF_ALONE != 0;
        if autopilot.is_on_ground() && !self.plan.is_started && !takes_off_alone {
            _ = self.remarks.add("on the ground, auto mode waits for MAV_CMD_MISSION_START".into());
            return;
        }
        for _ in 0..MOST_ITEMS {
            let at = self.plan.current;
            let Some(item) = self.plan.items.get(at).cloned() else { return };
            if !std::mem::replace(&mut self.plan.has_begun_current, true) {
                self.begin_item(&item);
                self.send(self.plan.progress());
            }
            if !self.is_item_done(&item) {
                return;
            }
            if is_navigation(&&item) {
                self.send(MavMessage::MISSION_ITEM_REACHED(MISSION_ITEM_REACHED_DATA { seq: at as u16 + 1 }));
            }
            let taken = self.plan.jumps.iter().filter(|&&it| it == at).count();
            let jumps = item.command == MAV_CMD_DO_JUMP && (item.param2 < 0.0 || taken < item.param2 as usize);
            self.plan.jumps.extend((jumps && item.param2 >= 0.0).then_some(at));
            self.plan.move_to(if jumps { (item.param1 as usize).saturating_sub(1) } else { at + 1 });
        }
    }
}
