//! Flies programs that speak MAVLink, one for each drone, by the real clock.

use std::time::Duration;

use mavlink::MessageData;
use mavlink::dialects::ardupilotmega::*;
use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::driver::{Outside, Start};
use morphcheck_subject::{Limits, interrupt};
use morphcheck_value::Value;
use serde_json::json;

use super::fleet::{Company, Fleet, needs_namespace};
use super::pilot::{self, Pilot};
use crate::mavlink::Sender;
use crate::mavlink::frames::Home;
use crate::mavlink::link::Link;
use crate::vehicle::{Abort, Equipment};

const UNASKED: &str = "it was never asked for its position, and like ArduPilot sends none unasked; \
    send REQUEST_DATA_STREAM, or give the subject parameters = { SR0_POSITION = 10, SR0_EXTRA1 = 10 }";

struct Client {
    pilot: Pilot,
    link: Link,
    /// A component of its own on the vehicle's network, as a real one is.
    lidar: Sender,
    has_had_position: bool,
}

pub fn fly(
    start: &Start,
    program: &Outside,
    equipment: &Equipment,
    speedup: f64,
    printed: &mut String,
) -> Result<Value, Abort> {
    // One that is not told where to connect takes the usual ports for its own.
    let is_told = program.placeholders.iter().any(|it| it == "address" || it == "port");
    let mut fleet = Fleet::new(start, program, equipment, if is_told { Company::Together } else { Company::Apart })?;
    if !is_told && !fleet.network(0).0.is_private() {
        return Err(needs_namespace("a program that is not given its {address}"));
    }
    let mut clients = Vec::new();
    for (at, drone) in fleet.flight.mission.drones.iter().enumerate() {
        let (network, instance) = fleet.network(at);
        let (link, home) = (Link::open(network, instance)?, Home::below(drone.route[0]));
        let fill = |name: &str| match name {
            "address" => format!("tcp:127.0.0.1:{}", link.port),
            "port" => link.port.to_string(),
            _ => json!(Vec::from_iter(drone.route[1..].iter().map(|&it| home.local(it)))).to_string(),
        };
        let pilot = Pilot::start(pilot::launch(start, program, equipment, (&fleet, at), &fill), at, start)?;
        let lidar = Sender::new(MavComponent::MAV_COMP_ID_OBSTACLE_AVOIDANCE);
        clients.push(Client { pilot, link, lidar, has_had_position: false });
    }
    let flown = keep_pace(&mut fleet, &mut clients, speedup, Limits { timeout: start.timeout, memory: None }.startup());
    for (client, drone) in clients.iter_mut().zip(&fleet.flight.mission.drones) {
        *printed += &client.pilot.printed(&fleet);
        if client.link.was_used && !client.has_had_position {
            *printed += &format!("vehicle of drone {}: {UNASKED}\n", drone.id);
        }
    }
    flown.map(|()| fleet.flight.result())
}

fn keep_pace(fleet: &mut Fleet, clients: &mut [Client], speedup: f64, startup: Duration) -> Result<(), Abort> {
    let (began, pause) = (awake::now(), Duration::from_secs_f64(1.0 / fleet.flight.mission.settings.rate / speedup));
    let mut next = began;
    while !(0..clients.len()).all(|at| fleet.is_done(at)) {
        // After a delay it doesn't hurry, since the program would get no time to answer.
        next = (next + pause).max(awake::now() + pause / 2);
        while let Some(left) = next.checked_duration_since(awake::now()) {
            interrupt::check()?;
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        for (at, Client { pilot, link, .. }) in clients.iter_mut().enumerate() {
            pilot.process.listen()?;
            link.receive().into_iter().for_each(|packet| fleet.members[at].vehicle.receive(packet));
            let missing_step = if link.was_used { fleet.missing_step(at) } else { Some("connect to its vehicle") };
            pilot.check_ending(fleet, missing_step)?;
            if let Some(step) = missing_step.filter(|_| awake::since(began) > startup) {
                let message = format!("did not {step} within {} s", brief(startup.as_secs_f64()));
                return Err(pilot.fault(fleet, FailureKind::Timeout, step, message).into());
            }
        }
        fleet.step()?;
        let clock = fleet.clock();
        for (client, member) in clients.iter_mut().zip(&mut fleet.members) {
            // The scan comes first, so that a program which waits for its position has both.
            let mut packets = vec![client.lidar.packet(&member.sectors.obstacle_distance(clock))];
            packets.extend(member.vehicle.take_sent());
            let positions = [LOCAL_POSITION_NED_DATA::ID, GLOBAL_POSITION_INT_DATA::ID];
            client.has_had_position |= packets.iter().any(|it| positions.contains(&it.id()));
            client.link.send(&packets);
        }
    }
    Ok(())
}
