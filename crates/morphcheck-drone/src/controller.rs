//! Flies a controller that is a step function, in lockstep with the simulator.

use morphcheck::words::brief;
use morphcheck_formula::driver::{Drive, Manner, Start};
use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Answer, Halt, Reply};
use morphcheck_value::Value;

use crate::flight::{Flight, Steering};
use crate::mission::{Mission, from_json};
use crate::packed;

const KEYS: [&str; 11] =
    ["id", "time", "position", "velocity", "goal", "yaw", "params", "inbox", "ranges", "angles", "elevations"];

/// The parts of the events that never change.
#[expect(clippy::large_enum_variant, reason = "a flight has one, and is boxed")]
enum Fixed {
    Values { keys: [Value; KEYS.len()], params: Vec<Value>, angles: Value, elevations: Value },
    Packed(packed::Fixed),
}

struct Lockstep {
    flight: Flight,
    fixed: Fixed,
    /// By drone: what it broadcast in this step.
    broadcasts: Vec<Option<Value>>,
    has_begun: bool,
}

fn numbers(numbers: impl IntoIterator<Item = f64>) -> Value {
    Value::list(numbers.into_iter().map(Value::Float))
}

pub fn begin(start: &Start) -> Result<Box<dyn Drive>, Halt> {
    let mission = Mission::given(start)?;
    let settings = &mission.settings;

    let fixed = match start.manner {
        Manner::Packed => Fixed::Packed(packed::Fixed::new(&mission)),
        Manner::Values => Fixed::Values {
            keys: KEYS.map(Value::text),
            params: mission.drones.iter().map(|drone| from_json(drone.all_params(settings))).collect(),
            angles: numbers(settings.lidar.ray_angles()),
            elevations: numbers(settings.lidar.ray_elevations()),
        },
    };
    let broadcasts = vec![None; mission.drones.len()];
    Ok(Box::new(Lockstep { flight: Flight::new(mission, start)?, fixed, broadcasts, has_begun: false }))
}

impl Lockstep {
    fn event(&mut self, drone: usize) -> Value {
        let others = self.broadcasts.iter().enumerate().filter(|&(other, _)| other != drone);
        let inbox = others.filter_map(|(_, message)| message.clone());
        let flight = &mut self.flight;
        let (keys, params, angles, elevations) = match &self.fixed {
            Fixed::Packed(fixed) => return fixed.event(flight, drone, &Vec::from_iter(inbox)),
            Fixed::Values { keys, params, angles, elevations } => (keys, params, angles, elevations),
        };
        let body = flight.body(drone);
        let values = [
            Value::Int(flight.mission.drones[drone].id.into()),
            Value::Float(flight.time()),
            numbers(body.position),
            numbers(body.velocity),
            numbers(flight.goal(drone)),
            Value::Float(body.yaw),
            params[drone].clone(),
            Value::list(inbox),
            numbers(flight.scan(drone).iter().copied()),
            angles.clone(),
            elevations.clone(),
        ];
        Value::dict(keys.iter().cloned().zip(values).collect())
    }
}

fn read_output(output: &Value) -> Result<(Steering, Option<Value>), String> {
    let given = |name: &str| output.field(name).filter(|it| !it.is_none());
    let needed = |name: &str| given(name).ok_or_else(|| format!("gave an output with no `{name}`"));
    let flag = |name: &str, value: &Value| match value.as_int() {
        Some(flag @ (0 | 1)) => Ok(flag == 1),
        _ => Err(format!("gave an output whose `{name}` is not true or false")),
    };
    // Other keys are the user's own, unless one looks like a misspelt known key, which would be silently ignored.
    let known = ["velocity", "yaw_rate", "avoiding", "reached", "broadcast"];
    let keys = if let Value::Record(record) = output { &record.fields[..] } else { &[] };
    for key in keys.iter().filter_map(|it| it.0.as_text()).filter(|it| !known.contains(it)) {
        if let Some(near) = nearest(key, known).filter(|near| output.field(near).is_none()) {
            return Err(format!("gave an output with `{key}`; did you mean `{near}`?"));
        }
    }
    let components = match needed("velocity")?.plain() {
        Value::Array(array) => Some(array.floats()),
        other => other.as_sequence().and_then(|items| items.iter().map(Value::as_float).collect()),
    };
    let steering = Steering {
        velocity: components.and_then(|it| it.try_into().ok()).ok_or("gave a `velocity` that is not three numbers")?,
        yaw_rate: given("yaw_rate")
            .map_or(Some(0.0), Value::as_float)
            .ok_or("gave a `yaw_rate` that is not a number")?,
        avoiding: flag("avoiding", needed("avoiding")?)?,
        reached: given("reached").map(|it| flag("reached", it)).transpose()?,
    };
    Ok((steering, given("broadcast").cloned()))
}

impl Drive for Lockstep {
    fn events(&mut self) -> Result<Vec<(usize, Value)>, Halt> {
        if std::mem::replace(&mut self.has_begun, true) && self.flight.flying().next().is_some() {
            self.flight.advance()?;
        }
        let flying = Vec::from_iter(self.flight.flying());
        let events = flying.into_iter().map(|drone| (drone, self.event(drone))).collect();
        self.broadcasts.fill(None);
        Ok(events)
    }

    fn act(&mut self, drone: usize, output: &Value) -> Result<(), String> {
        let (steering, broadcast) = match self.fixed {
            Fixed::Packed(_) => packed::read_output(output)?,
            Fixed::Values { .. } => read_output(output)?,
        };
        if !steering.velocity.iter().all(|it| it.is_finite()) {
            return Err("gave a `velocity` that is not finite".into());
        }
        if !steering.yaw_rate.is_finite() {
            return Err("gave a `yaw_rate` that is not finite".into());
        }
        self.flight.steer(drone, steering);
        self.broadcasts[drone] = broadcast;
        Ok(())
    }

    fn moment(&self, drone: usize) -> String {
        let [east, north, up] = self.flight.body(drone).position.map(brief);
        let (id, time) = (self.flight.mission.drones[drone].id, brief(self.flight.time()));
        format!("in the step of drone {id} at {time} s, at ({east}, {north}, {up})")
    }

    fn result(&mut self) -> Reply {
        Answer::Returned(self.flight.result()).into()
    }
}
