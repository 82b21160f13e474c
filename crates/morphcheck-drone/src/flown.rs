//! The flights of one case, and how their scenes lie on each other.

use morphcheck_formula::figure::Scene;
use morphcheck_value::Value;

use crate::log::read_path;
use crate::mission::{Drone, Mission};
use crate::obstacle::Obstacle;
use crate::scene::Motion;
use crate::vector::{Vector, ZERO, distance, minus};

const MOST_MISSIONS: usize = 4;

/// Every run of one mission, and the motion that lays its scene on that of the first mission.
pub struct Flown<'a> {
    pub name: &'a str,
    value: &'a Value,
    pub mission: Mission,
    pub runs: Vec<&'a Value>,
    pub motion: Option<Motion>,
}

/// What one drone did in one run.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    pub drone: &'a Drone,
    pub record: &'a Value,
}

impl Track<'_> {
    /// One for each point of its path.
    pub fn numbers(&self, field: &str) -> Vec<f64> {
        self.record.field(field).and_then(|it| it.array().ok()).map_or_else(Vec::new, |it| it.floats())
    }

    pub fn number(&self, field: &str) -> f64 {
        self.record.field(field).and_then(|it| it.float().ok()).unwrap_or_default()
    }

    pub fn text(&self, field: &str) -> &str {
        self.record.field(field).and_then(Value::as_text).unwrap_or_default()
    }

    pub fn path(&self) -> Vec<Vector> {
        self.record.field("path").and_then(|it| read_path(it).ok()).unwrap_or_default()
    }

    pub fn has_arrived(&self) -> bool {
        self.record.field("arrived") != Some(&Value::Bool(false))
    }
}

impl Flown<'_> {
    /// In order of id.
    pub fn tracks<'a>(&'a self, run: &'a Value) -> Vec<Track<'a>> {
        let mut drones = Vec::from_iter(&self.mission.drones);
        drones.sort_by_key(|it| it.id);
        let records = run.field("drones").and_then(Value::as_sequence).unwrap_or_default();
        drones.into_iter().zip(records).map(|(drone, record)| Track { drone, record }).collect()
    }

    /// Of the first run in which a drone did not arrive, or else of the first run.
    pub fn worst_tracks(&self) -> Vec<Track<'_>> {
        let all = self.runs.iter().map(|run| self.tracks(run));
        all.min_by_key(|tracks| tracks.iter().all(Track::has_arrived)).unwrap_or_default()
    }

    /// The obstacle that a drone has hit, as it was at the start.
    pub fn struck(&self, track: Track) -> Option<&Obstacle> {
        let (end, time) = (track.path().pop()?, track.number("time"));
        let gap = |it: &Obstacle| it.after(time).clearance(end, self.mission.settings.body);
        self.mission
            .obstacles
            .iter()
            .filter(|it| it.noun() == track.text("hit"))
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// On the first mission's scene.
    pub fn placed(&self, track: Track) -> Vec<Vector> {
        track.path().into_iter().map(|point| self.motion.unwrap_or_default().point(point)).collect()
    }
}

fn landmarks(mission: &Mission) -> impl Iterator<Item = Vector> {
    mission.points().chain(mission.obstacles.iter().map(|it| it.at))
}

/// The motion that lays `other` on `first`, unless it lies there already or is another scene.
fn alignment(first: &Mission, other: &Mission) -> Option<Motion> {
    let fits =
        |motion: &Motion| landmarks(other).all(|it| landmarks(first).any(|own| distance(motion.point(it), own) < 1e-3));
    let candidate = |mirrors: bool| {
        let heading = other.drones[0].heading() * if mirrors { -1.0 } else { 1.0 };
        let turn = Motion { mirrors, degrees: (first.drones[0].heading() - heading).to_degrees(), offset: ZERO };
        Motion { offset: minus(first.drones[0].route[0], turn.point(other.drones[0].route[0])), ..turn }
    };
    [false, true].map(candidate).into_iter().find(|motion| !fits(&Motion::default()) && fits(motion))
}

pub fn flown<'a>(scene: &Scene<'a>) -> Vec<Flown<'a>> {
    let mut all: Vec<Flown> = Vec::new();
    let flights = scene.arguments.iter().zip(scene.results).filter(|(_, (_, result))| result.field("path").is_some());
    for (name, value, run) in flights.filter_map(|(args, (name, run))| Some((name.as_str(), args.first()?, run))) {
        match all.iter_mut().find(|it| it.value == value && it.name == name) {
            Some(known) if known.runs.contains(&run) => {}
            Some(known) => known.runs.push(run),
            None => {
                let Ok(mission) = Mission::read(value) else { continue };
                all.push(Flown { name, value, mission, runs: vec![run], motion: None });
            }
        }
    }
    all.sort_by_key(|it| !scene.inputs.iter().any(|(_, input)| input == it.value));
    all.truncate(MOST_MISSIONS);
    for at in 1..all.len() {
        all[at].motion = alignment(&all[0].mission, &all[at].mission);
    }
    all
}
