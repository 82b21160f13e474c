//! A flight of ROS nodes from start to end, and whether what went wrong is theirs or the suite's.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck::words::brief;
use morphcheck_formula::Answer;
use morphcheck_formula::driver::{Outside, Start};
use morphcheck_subject::{Limits, Lockstep};
use morphcheck_value::Value;

use super::Options;
use super::crew::Crew;
use super::node::Node;
use crate::outside::fleet::{Company, Fleet};
use crate::vehicle::{Abort, Equipment, Phase};

/// The simulated seconds that a node has to take off.
const LONGEST_START: f64 = 120.0;
/// After so many simulated seconds on the ground, and in the air, the clock stops once for so many real ones.
const PAUSES: [(f64, f64); 2] = [(30.0, 3.0), (1.0, 1.1)];
const KNOWN_SPIN: Duration = Duration::from_secs(1);
const NO_TAKE_OFF: &str = "take-off";
const BY_REAL_CLOCK: &str = "gave a command while the simulated clock stood still, so it goes by the real one; \
    give it timers of ROS's time, or give the subject speedup = 1";

pub fn fly(
    start: &Start,
    program: &Outside,
    equipment: &Equipment,
    options: &Options,
    printed: &mut String,
) -> Result<Value, Abort> {
    let mut fleet = Fleet::new(start, program, equipment, Company::Together)?;
    let mut lockstep = Lockstep::new()?;
    let begin = |at| Node::start((start, program, equipment), options, (&fleet, at), &mut lockstep);
    let nodes = (0..fleet.members.len()).map(begin).collect::<Result<_, _>>()?;
    let has = |name: &str| program.placeholders.iter().any(|it| it == name);
    let limits = Limits { timeout: start.timeout, memory: None };
    let spin = if options.spins.load(Relaxed) { KNOWN_SPIN } else { start.timeout };
    let mut crew = Crew {
        ticks: Default::default(),
        spin,
        nodes,
        lockstep,
        version: options.version,
        limits,
        has_waypoints: has("waypoints"),
    };
    let flown = keep_step(&mut fleet, &mut crew, options);
    options.spins.fetch_or(flown.is_ok() && crew.lockstep.has_spun(), Relaxed);
    printed.extend(crew.nodes.iter_mut().map(|it| it.pilot.printed(&fleet)));
    let is_grounded = matches!(&flown, Err(Abort::Answer(Answer::Failed(fault))) if fault.site == NO_TAKE_OFF);
    let all = Vec::from_iter(crew.nodes.iter().map(|it| &it.uses));
    for (at, node) in crew.nodes.iter().enumerate().filter(|_| flown.is_ok() || is_grounded) {
        let unserved = node.uses.unserved(&all);
        let mut misfits = node.uses.misfits(&all, has("waypoints") || has("coordinates"));
        misfits.extend(node.mavros.as_ref().and_then(|it| it.unknown.clone()));
        if misfits.is_empty() && !fleet.flight.has_finished(at) {
            misfits = if is_grounded || node.commands == 0 { unserved.clone() } else { node.uses.unserved_calls() };
        }
        if !misfits.is_empty() {
            printed.clear();
            return Err(Abort::misused(misfits.join("\nand ")));
        }
        printed
            .extend(unserved.iter().map(|it| format!("node of drone {}: {it}\n", fleet.flight.mission.drones[at].id)));
    }
    flown.map(|()| fleet.flight.result())
}

/// Lifts the drone of a node that doesn't take off itself, and checks one that does.
fn watch_start(fleet: &mut Fleet, node: &mut Node, at: usize, options: &Options) -> Result<(), Abort> {
    let takes_off = node.mavros.is_some() && !options.is_airborne;
    if !node.is_lifted && !takes_off && (node.mavros.is_some() || node.uses.any(|it| it.key == "velocity")) {
        node.is_lifted = true;
        fleet.members[at].vehicle.lift()?;
    }
    let missing_step = match node.mavros {
        _ if node.is_lifted => None,
        Some(_) => fleet.missing_step(at),
        None => Some("publish a velocity or use MAVROS"),
    };
    node.pilot.check_ending(fleet, missing_step)?;
    let Some(step) = missing_step.filter(|_| fleet.clock() > LONGEST_START) else { return Ok(()) };
    let advice = if takes_off { "; if that is another program's job, give the subject airborne = true" } else { "" };
    let message = format!("did not {step} within {LONGEST_START} simulated seconds{advice}");
    Err(node.pilot.fault(fleet, FailureKind::Timeout, NO_TAKE_OFF, message).into())
}

/// At many times real time, a node that goes by the real clock would seem to fly badly.
fn check_for_real_clock(fleet: &Fleet, crew: &mut Crew, options: &Options) -> Result<(), Abort> {
    let is_grounded = fleet.members.iter().any(|it| it.phase == Phase::Starting);
    let (which, seconds) = if is_grounded { (0, fleet.clock()) } else { (1, fleet.flight.time()) };
    let ((after, length), has_stood_still) = (PAUSES[which], &options.has_stood_still[which]);
    if seconds < after || has_stood_still.load(Relaxed) || crew.lockstep.has_spun() {
        return Ok(());
    }
    let before = crew.commands();
    crew.idle(fleet, Duration::from_secs_f64(length))?;
    if crew.commands() > before {
        return Err(Abort::misused(BY_REAL_CLOCK));
    }
    has_stood_still.store(true, Relaxed);
    Ok(())
}

fn keep_step(fleet: &mut Fleet, crew: &mut Crew, options: &Options) -> Result<(), Abort> {
    let step = 1.0 / fleet.flight.mission.settings.rate;
    let (mut commands, mut last_sign_of_life) = (0, awake::now());
    // Only a node that uses MAVROS has anything to do after its last waypoint.
    let is_done = |fleet: &Fleet, (at, node): (usize, &Node)| {
        fleet.is_done(at) || (node.mavros.is_none() && fleet.members[at].phase == Phase::Released)
    };
    while !crew.nodes.iter().enumerate().all(|it| is_done(fleet, it)) {
        crew.await_programs(fleet, options.speedup.is_none())?;
        let began = awake::now();
        for (at, node) in crew.nodes.iter_mut().enumerate() {
            watch_start(fleet, node, at, options)?;
            node.talk(fleet);
        }
        crew.tell(fleet)?;
        crew.nodes.iter().try_for_each(|it| it.check_for_exception(fleet))?;
        match options.speedup {
            Some(speedup) => {
                crew.idle(fleet, Duration::from_secs_f64(step / speedup).saturating_sub(awake::since(began)))?
            }
            None => check_for_real_clock(fleet, crew, options)?,
        }
        // A loop that never waits is sound if it polls, and hangs if nothing comes of it.
        let before = std::mem::replace(&mut commands, crew.commands());
        if commands > before || !crew.lockstep.has_spun() {
            last_sign_of_life = awake::now();
        } else if awake::since(last_sign_of_life) > crew.limits.timeout
            && fleet.members.iter().all(|it| it.vehicle.status().is_idle)
        {
            let message = format!(
                "ran for {} s without a pause or a command (the suite's `timeout`)",
                brief(crew.limits.timeout.as_secs_f64())
            );
            return Err(crew.nodes[0].pilot.fault(fleet, FailureKind::Timeout, "spinning", message).into());
        }
        crew.nodes.iter_mut().for_each(|it| it.steer(fleet));
        fleet.step()?;
    }
    Ok(())
}
