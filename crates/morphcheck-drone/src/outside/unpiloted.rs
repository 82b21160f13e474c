//! Flies the firmware's own avoidance: each vehicle is sent to one waypoint after another, and finds the way itself.

use mavlink::dialects::ardupilotmega::{MavComponent, MavFrame};
use morphcheck_formula::driver::{Outside, Start};
use morphcheck_value::Value;

use super::fleet::{Company, Fleet};
use crate::mavlink::frames::Home;
use crate::mavlink::{Sender, ignore, local_setpoint};
use crate::vector::ZERO;
use crate::vehicle::{Abort, Equipment};

pub fn fly(start: &Start, program: &Outside, equipment: &Equipment, printed: &mut String) -> Result<Value, Abort> {
    let mut fleet = Fleet::new(start, program, equipment, Company::None)?;
    let flown = guide(&mut fleet);
    printed.extend((0..fleet.members.len()).map(|at| fleet.remarks(at)));
    flown.map(|()| fleet.flight.result())
}

fn guide(fleet: &mut Fleet) -> Result<(), Abort> {
    fleet.members.iter_mut().try_for_each(|it| it.vehicle.lift())?;
    let (mut sender, mut goals) =
        (Sender::new(MavComponent::MAV_COMP_ID_ONBOARD_COMPUTER), vec![None; fleet.members.len()]);
    while !fleet.is_judged() {
        for (at, member) in fleet.members.iter_mut().enumerate() {
            let (goal, home) = (fleet.flight.goal(at), Home::below(fleet.flight.mission.drones[at].route[0]));
            if goals[at].replace(goal) != Some(goal) {
                let frame = MavFrame::MAV_FRAME_LOCAL_NED;
                let ignored = ignore::VELOCITY | ignore::ACCELERATION | ignore::YAW | ignore::YAW_RATE;
                member.vehicle.receive(sender.packet(&local_setpoint(
                    frame,
                    ignored,
                    [home.local(goal), ZERO, ZERO],
                    0.0,
                    0.0,
                )));
            }
            member.vehicle.take_sent();
        }
        fleet.step()?;
    }
    Ok(())
}
