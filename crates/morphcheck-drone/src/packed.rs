//! Events and outputs as the structs of `morphcheck_drone.h`, whose fields all take eight bytes.

use std::sync::Arc;

use morphcheck_value::Value;

use crate::flight::{Flight, Steering};
use crate::mission::{Drone, Mission};

pub const STATE_BYTES: usize = 65536;
const MESSAGE_NUMBERS: usize = 16;
const MESSAGE_BYTES: usize = 8 * (1 + MESSAGE_NUMBERS);
const BROADCAST_AT: usize = 8 * 5;
pub const OUTPUT_BYTES: usize = BROADCAST_AT + MESSAGE_BYTES + 8;
const EVENT_BYTES: usize = 8 * 24;
pub const POINTERS: [usize; 5] = [8 * 17, 8 * 18, 8 * 19, 8 * 21, 8 * 23];
const NAME_BYTES: usize = 56;

pub struct Fixed {
    /// The angles, and then the elevations.
    rays: Vec<u8>,
    /// By drone.
    params: Vec<Vec<u8>>,
}

fn params(drone: &Drone) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, value) in drone.params.iter().filter(|(name, _)| name.len() < NAME_BYTES) {
        if let Some(number) = value.as_f64().or(value.as_bool().map(f64::from)) {
            bytes.extend(name.bytes().chain(std::iter::repeat(0)).take(NAME_BYTES).chain(number.to_ne_bytes()));
        }
    }
    bytes
}

impl Fixed {
    pub fn new(mission: &Mission) -> Self {
        let lidar = &mission.settings.lidar;
        let rays = lidar.ray_angles().chain(lidar.ray_elevations()).flat_map(f64::to_ne_bytes).collect();
        Self { rays, params: mission.drones.iter().map(params).collect() }
    }

    /// The struct, and then what its pointers lead to, with the ranges last so that reading past them faults.
    pub fn event(&self, flight: &mut Flight, drone: usize, inbox: &[Value]) -> Value {
        let (own, body, params) = (&flight.mission.drones[drone], flight.body(drone), &self.params[drone]);
        let inbox_at = EVENT_BYTES + params.len();
        let angles_at = inbox_at + inbox.len() * MESSAGE_BYTES;
        let (ranges_at, scan_bytes) = (angles_at + self.rays.len(), self.rays.len() / 2);
        let mut bytes = Vec::with_capacity(angles_at);
        bytes.extend(i64::from(own.id).to_ne_bytes());
        let rest = [body.yaw, own.speed, own.influence[0], own.influence[1], flight.mission.settings.tolerance];
        let numbers = [&[flight.time()][..], &body.position, &body.velocity, &flight.goal(drone), &rest];
        for number in numbers.into_iter().flatten() {
            bytes.extend(number.to_ne_bytes());
        }
        let scan = [scan_bytes / 8, ranges_at, angles_at, angles_at + scan_bytes];
        for word in scan.into_iter().chain([inbox.len(), inbox_at, params.len() / (NAME_BYTES + 8), EVENT_BYTES]) {
            bytes.extend((word as u64).to_ne_bytes());
        }
        bytes.extend(params);
        for message in inbox {
            if let Value::Bytes(message) = message {
                bytes.extend(&**message);
            }
        }
        // The rays are written in place. A copy between two blocks of one size can take a third of a flight's time.
        let mut event: Arc<[u8]> = Arc::from_iter(std::iter::repeat_n(0, ranges_at + scan_bytes));
        let (head, ranges) = Arc::get_mut(&mut event).expect("it is new").split_at_mut(ranges_at);
        head[..bytes.len()].copy_from_slice(&bytes);
        head[angles_at..].copy_from_slice(&self.rays);
        for (place, range) in ranges.as_chunks_mut().0.iter_mut().zip(flight.scan(drone)) {
            *place = range.to_ne_bytes();
        }
        Value::Bytes(event)
    }
}

pub fn read_output(output: &Value) -> Result<(Steering, Option<Value>), String> {
    let Value::Bytes(bytes) = output else { return Err("gave no output".into()) };
    let &[east, north, up, avoiding, reached, length, .., yaw_rate] = bytes.as_chunks::<8>().0 else {
        return Err("gave no output".into());
    };
    let reached = match i64::from_ne_bytes(reached) {
        0 => None,
        word @ (1 | 2) => Some(word == 1),
        _ => return Err("set `reached` to none of its three values".into()),
    };
    let broadcast = match u64::from_ne_bytes(length) as usize {
        0 => None,
        1..=MESSAGE_NUMBERS => Some(Value::Bytes(bytes[BROADCAST_AT..][..MESSAGE_BYTES].into())),
        _ => return Err(format!("set the length of its `broadcast` outside 0 to {MESSAGE_NUMBERS}")),
    };
    let velocity = [east, north, up].map(f64::from_ne_bytes);
    Ok((
        Steering { velocity, yaw_rate: f64::from_ne_bytes(yaw_rate), avoiding: avoiding != [0; 8], reached },
        broadcast,
    ))
}
