//! What one drone did, and the value that formulas see of a flight.

use morphcheck_formula::stop::Outcome;
use morphcheck_value::{Array, DType, Value};

use crate::flight::Steering;
use crate::mission::{Drone, Settings};
use crate::vector::{Vector, between, distance, dot, minus, path_length, wrapped};
use crate::world::Body;

/// The seconds between the points of a path.
const SAMPLING: f64 = 0.5;
/// Coming this much nearer to a waypoint is progress.
const PROGRESS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has claimed its last waypoint.
    Finished,
    Collided,
    Stalled,
    OutOfTime,
}

#[derive(Default)]
pub struct Log {
    pub id: u32,
    route: Vec<Vector>,
    tolerance: f64,
    limit: f64,
    patience: f64,
    pub position: Vector,
    yaw: f64,
    /// Since the start, anticlockwise.
    turn: f64,
    time: f64,
    distance: f64,
    manoeuvres: usize,
    is_avoiding: bool,
    claimed: usize,
    reached: usize,
    has_been_at_goal: bool,
    /// How near to the goal it was when it last made progress, and when that was.
    progress: (f64, f64),
    path: Vec<Vector>,
    times: Vec<f64>,
    /// For each point of the path, the least clearance since the point before.
    clearances: Vec<f64>,
    unsampled_clearance: f64,
    turns: Vec<f64>,
    /// For each point of the path, whether it was in a manoeuvre at any time since the point before.
    avoiding: Vec<u8>,
    has_avoided_unsampled: bool,
    hit: Option<&'static str>,
    pub ending: Option<Ending>,
}

impl Log {
    pub fn new(drone: &Drone, settings: &Settings) -> Self {
        Self {
            id: drone.id,
            route: drone.route.clone(),
            tolerance: settings.tolerance,
            limit: drone.limit(settings),
            patience: drone.patience(settings),
            position: drone.route[0],
            yaw: drone.heading(),
            progress: (f64::INFINITY, 0.0),
            unsampled_clearance: f64::INFINITY,
            ..Self::default()
        }
    }

    pub fn goal(&self) -> Vector {
        self.route[self.leg()]
    }

    /// The number of the waypoint that it flies to, from 1.
    pub fn leg(&self) -> usize {
        (self.claimed + 1).min(self.waypoints())
    }

    pub fn last_point(&self) -> Vector {
        self.route[self.claimed]
    }

    fn waypoints(&self) -> usize {
        self.route.len() - 1
    }

    pub fn record_steering(&mut self, steering: &Steering, time: f64) {
        self.manoeuvres += usize::from(steering.avoiding && !self.is_avoiding);
        self.is_avoiding = steering.avoiding;
        self.has_avoided_unsampled |= steering.avoiding;
        if steering.reached == Some(true) {
            self.claim(time);
        }
    }

    fn claim(&mut self, time: f64) {
        self.reached += usize::from(self.has_been_at_goal);
        self.claimed += 1;
        self.has_been_at_goal = self.is_at_goal(self.position, self.position);
        self.progress = (f64::INFINITY, time);
        if self.claimed == self.waypoints() {
            self.end(Ending::Finished);
        }
    }

    /// Anywhere along a step. The slack is for a controller that rounds another way.
    fn is_at_goal(&self, from: Vector, to: Vector) -> bool {
        let step = minus(to, from);
        let share = if from == to { 0.0 } else { dot(minus(self.goal(), from), step) / dot(step, step) };
        distance(between(from, to, share.clamp(0.0, 1.0)), self.goal()) <= self.tolerance + 1e-6
    }

    pub fn record_position(
        &mut self,
        time: f64,
        body: Body,
        clearance: f64,
        hit: Option<&'static str>,
        simulator_decides: bool,
    ) {
        let Body { position, yaw, .. } = body;
        if yaw != self.yaw {
            self.turn += wrapped(yaw - std::mem::replace(&mut self.yaw, yaw));
        }
        self.has_been_at_goal |= self.is_at_goal(self.position, position);
        self.distance += distance(self.position, position);
        (self.time, self.position) = (time, position);
        self.unsampled_clearance = self.unsampled_clearance.min(clearance);
        if self.times.last().is_none_or(|last| time - last >= SAMPLING - 1e-9) {
            self.sample();
        }
        let left = distance(position, self.goal());
        if left <= self.progress.0 - PROGRESS {
            self.progress = (left, time);
        }
        if hit.is_some() {
            self.hit = hit;
            self.end(Ending::Collided);
        } else if simulator_decides && self.has_been_at_goal && time > 0.0 {
            self.claim(time);
        } else if time - self.progress.1 >= self.patience {
            self.end(Ending::Stalled);
        } else if time >= self.limit {
            self.end(Ending::OutOfTime);
        }
    }

    fn sample(&mut self) {
        self.path.push(self.position);
        self.times.push(self.time);
        self.turns.push(self.turn);
        self.avoiding.push(std::mem::take(&mut self.has_avoided_unsampled).into());
        self.clearances.push(std::mem::replace(&mut self.unsampled_clearance, f64::INFINITY));
    }

    fn end(&mut self, ending: Ending) {
        if self.times.last() != Some(&self.time) {
            self.sample();
        }
        self.ending.get_or_insert(ending);
    }

    /// The fields that a drone and a whole flight share.
    fn totals(logs: &[&Self]) -> Vec<(&'static str, Value)> {
        let sum = |count: fn(&Self) -> usize| logs.iter().map(|log| count(log)).sum::<usize>();
        let clearances = logs.iter().flat_map(|log| &log.clearances).copied();
        vec![
            ("time", Value::Float(logs.iter().map(|log| log.time).fold(0.0, f64::max))),
            ("distance", Value::Float(logs.iter().map(|log| log.distance).sum())),
            ("direct", Value::Float(logs.iter().map(|log| path_length(&log.route)).sum())),
            ("manoeuvres", sum(|log| log.manoeuvres).into()),
            ("clearance", Value::Float(clearances.fold(f64::INFINITY, f64::min))),
            ("collisions", sum(|log| usize::from(log.ending == Some(Ending::Collided))).into()),
            ("waypoints", sum(Self::waypoints).into()),
            ("claimed", sum(|log| log.claimed).into()),
            ("reached", sum(|log| log.reached).into()),
            ("arrived", Value::Bool(sum(|log| log.reached) == sum(Self::waypoints))),
            ("stalled", Value::Bool(logs.iter().any(|log| log.ending == Some(Ending::Stalled)))),
            ("path", path_value(&logs[0].path)),
        ]
    }

    fn value(&self) -> Value {
        let ending = match self.ending {
            Some(Ending::Finished) => "finished",
            Some(Ending::Collided) => "collided",
            Some(Ending::Stalled) => "stalled",
            Some(Ending::OutOfTime) | None => "out of time",
        };
        let list = |numbers: &[f64]| floats(vec![numbers.len()], numbers);
        let first = [("id", Value::Int(self.id.into())), ("ending", Value::text(ending))];
        let last = [
            ("times", list(&self.times)),
            ("clearances", list(&self.clearances)),
            ("turns", list(&self.turns)),
            ("avoiding", Array::from_bytes(DType::Bool, vec![self.avoiding.len()], self.avoiding.clone()).into()),
            ("hit", self.hit.map_or(Value::None, Value::text)),
        ];
        Value::record(first.into_iter().chain(Self::totals(&[self])).chain(last))
    }

    pub fn summary(logs: &[&Self]) -> Value {
        let drones = Value::list(logs.iter().map(|log| log.value()));
        Value::record(Self::totals(logs).into_iter().chain([("drones", drones)]))
    }
}

pub fn floats(shape: Vec<usize>, numbers: &[f64]) -> Value {
    Array::from_bytes(DType::F64, shape, numbers.iter().flat_map(|it| it.to_ne_bytes()).collect()).into()
}

pub fn path_value(path: &[Vector]) -> Value {
    floats(vec![path.len(), 3], path.as_flattened())
}

/// Points of two coordinates lie on the ground.
pub fn read_path(value: &Value) -> Outcome<Vec<Vector>> {
    let array = value.array()?;
    let &[1..=usize::MAX, width @ (2 | 3)] = array.shape() else {
        return value.expected("a path of points with 2 or 3 coordinates");
    };
    Ok(array.floats().chunks(width).map(|point| [point[0], point[1], point.get(2).copied().unwrap_or(0.0)]).collect())
}

/// A flight's paths by drone, or the one path that this is.
pub fn read_paths(value: &Value) -> Outcome<Vec<Vec<Vector>>> {
    let of = |it: &Value| read_path(it.field("path").unwrap_or(it));
    value.field("drones").and_then(Value::as_sequence).unwrap_or(std::slice::from_ref(value)).iter().map(of).collect()
}
