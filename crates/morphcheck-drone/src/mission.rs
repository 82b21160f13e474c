//! A mission, and its form as a value. Saved failures hold that form, so its fields and their defaults stay.

use morphcheck_formula::Problem;
use morphcheck_formula::driver::Start;
use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::Value;
use serde::{Deserialize, Serialize};

use crate::obstacle::{Obstacle, Size};
use crate::vector::{Vector, ZERO, bearing, level_length, path_length};

pub const MOST_DRONES: u64 = 64;
pub const MOST_OBSTACLES: u64 = 1000;
pub const MOST_WAYPOINTS: u64 = 1000;
pub const MOST_RAYS: u64 = 100_000;
/// In metres, for every coordinate and size.
pub const FURTHEST: f64 = 1e6;
pub const TOP_SPEED: f64 = 20.0;
/// In metres, for a body's width and its height.
pub const LARGEST_BODY: f64 = 10.0;
const MOST_STEPS: f64 = 1e6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mission {
    pub drones: Vec<Drone>,
    #[serde(default)]
    pub obstacles: Vec<Obstacle>,
    #[serde(default)]
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Drone {
    pub id: u32,
    /// The start, and then the waypoints.
    pub route: Vec<Vector>,
    pub speed: f64,
    pub influence: [f64; 2],
    pub params: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub tolerance: f64,
    pub rate: f64,
    pub lidar: Lidar,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Size,
    pub wind: Vector,
    pub gusts: f64,
    pub noise: f64,
    pub latency: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patience: Option<f64>,
    pub seed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lidar {
    /// In each ring.
    pub rays: usize,
    pub range: f64,
    /// Of the rings, in degrees.
    pub elevations: Vec<f64>,
    /// The field of view in degrees, if it is less than a circle.
    #[serde(skip_serializing_if = "is_default")]
    pub fov: Option<f64>,
    /// Where it faces, in degrees anticlockwise from the nose.
    #[serde(skip_serializing_if = "is_default")]
    pub mount: f64,
    /// Ahead, left and up from the body's centre.
    #[serde(skip_serializing_if = "is_default")]
    pub offset: Vector,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Default for Drone {
    fn default() -> Self {
        Self { id: 0, route: Vec::new(), speed: 1.0, influence: [0.35, 10.0], params: serde_json::Map::new() }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let lidar = Lidar::default();
        let (body, gusts, noise, latency, limit, patience, seed) = Default::default();
        Self { tolerance: 0.5, rate: 10.0, lidar, body, wind: ZERO, gusts, noise, latency, limit, patience, seed }
    }
}

impl Settings {
    pub fn latency_steps(&self) -> usize {
        (self.latency * self.rate).round() as usize
    }
}

impl Default for Lidar {
    fn default() -> Self {
        Self { rays: 360, range: 30.0, elevations: vec![0.0], fov: None, mount: 0.0, offset: ZERO }
    }
}

impl Drone {
    /// It starts facing its first waypoint.
    pub fn heading(&self) -> f64 {
        bearing(self.route[0], self.route[1])
    }

    /// What its controller is told.
    pub fn all_params(&self, settings: &Settings) -> serde_json::Map<String, serde_json::Value> {
        let mut params = self.params.clone();
        params.insert("speed".into(), self.speed.into());
        params.insert("influence".into(), self.influence.into());
        params.insert("tolerance".into(), settings.tolerance.into());
        params
    }

    /// The seconds that it may take in all.
    pub fn limit(&self, settings: &Settings) -> f64 {
        settings.limit.unwrap_or(self.patience(settings) + 4.0 * path_length(&self.route) / self.speed)
    }

    /// The seconds that it may go without coming a metre nearer to its waypoint.
    pub fn patience(&self, settings: &Settings) -> f64 {
        settings.patience.unwrap_or(30.0 + 120.0 / self.speed)
    }
}

pub fn to_json(value: &Value) -> Option<serde_json::Value> {
    serde_json::to_value(value.to_lists()).ok()
}

pub fn from_json(json: impl Serialize) -> Value {
    serde_json::to_value(json).and_then(Value::deserialize).expect("plain data makes a value")
}

impl Mission {
    pub fn read(value: &Value) -> Outcome<Self> {
        let Some(json) = plain(value).filter(serde_json::Value::is_object) else { return value.expected("a mission") };
        let mission = Self::deserialize(json).or_else(|cause| error(format!("this is not a mission: {cause}")))?;
        mission.flaw().map_or(Ok(mission), |flaw| error(format!("this mission can't be flown: {flaw}")))
    }

    pub fn given(start: &Start) -> Result<Self, Problem> {
        Self::read(&start.args[0]).map_err(|_| Problem::new("`fly` was not given a mission"))
    }

    pub fn value(&self) -> Value {
        from_json(self)
    }

    pub fn points(&self) -> impl Iterator<Item = Vector> {
        self.drones.iter().flat_map(|drone| drone.route.iter().copied())
    }

    /// What would make a simulator divide by zero, or never end.
    pub fn flaw(&self) -> Option<&'static str> {
        let Self { drones, obstacles, settings } = self;
        let Settings { lidar, rate, body, .. } = settings;
        let is_near = |numbers: &[f64]| numbers.iter().all(|it| it.abs() <= FURTHEST);
        let all = |test: &dyn Fn(&Drone) -> bool| drones.iter().all(test);
        let is_sound =
            |it: &Obstacle| is_near(&[it.at, it.size, it.velocity].concat()) && it.size.iter().all(|&side| side > 0.0);
        let needs = [
            ((1..=MOST_DRONES).contains(&(drones.len() as u64)), "it needs from 1 to 64 drones"),
            (all(&|it| drones.iter().filter(|other| other.id == it.id).count() == 1), "two drones have one id"),
            (all(&|it| it.route.len() >= 2), "a route needs a start and a waypoint"),
            (all(&|it| is_near(it.route.as_flattened())), "a route goes further than 1,000 km"),
            (all(&|it| it.speed > 0.0 && it.speed <= TOP_SPEED), "a speed must be over 0 and at most 20 m/s"),
            (obstacles.iter().all(is_sound), "an obstacle needs sizes over 0, within 1,000 km"),
            ((0.1..=1000.0).contains(rate), "the rate must be from 0.1 to 1,000 Hz"),
            (
                (1..=MOST_RAYS).contains(&(lidar.rays.saturating_mul(lidar.elevations.len()) as u64)),
                "a lidar needs from 1 to 100,000 rays in all",
            ),
            (lidar.elevations.iter().all(|it| it.abs() < 90.0), "an elevation must lie between -90 and 90 degrees"),
            (lidar.fov.is_none_or(|it| it > 0.0 && it < 360.0), "a field of view must lie between 0 and 360 degrees"),
            (lidar.mount.abs() <= 360.0, "a lidar's mount must be from -360 to 360 degrees"),
            (
                [body.width, body.height].iter().all(|it| (0.05..=LARGEST_BODY).contains(it)),
                "a body's width and height must be from 0.05 to 10 m",
            ),
            (
                level_length(lidar.offset) < body.width / 2.0 && lidar.offset[2].abs() < body.height / 2.0,
                "the lidar's `offset` must lie inside the `body`",
            ),
            (is_near(&[settings.gusts, settings.noise]) && is_near(&settings.wind), "its wind or noise is too strong"),
            ((0.0..=60.0).contains(&settings.latency), "the latency must be from 0 to 60 s"),
        ];
        let too_long = "it may take over 1,000,000 steps; give it a lower `limit` or `rate`";
        let unmet = needs.into_iter().find(|(is_met, _)| !is_met).map(|(_, need)| need);
        unmet.or_else(|| (!all(&|it| it.limit(settings) * rate <= MOST_STEPS)).then_some(too_long))
    }
}

/// As JSON without our tags: a formula may write a point as a tuple or an array.
fn plain(value: &Value) -> Option<serde_json::Value> {
    match value {
        Value::Array(_) => plain(&value.to_lists()),
        Value::List(items) | Value::Tuple(items) => items.iter().map(plain).collect(),
        Value::Record(record) => {
            record.fields.iter().map(|(key, field)| Some((key.as_text()?.to_owned(), plain(field)?))).collect()
        }
        _ => to_json(value),
    }
}
