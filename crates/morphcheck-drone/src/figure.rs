//! Draws the flights of a failure on their scene, with their heights and their clearance over time.

use morphcheck::words::brief;
use morphcheck_formula::figure::{Figure, Mark, Scene, Series};
use morphcheck_value::Value;

use crate::log::read_path;
use crate::mission::Mission;
use crate::obstacle::{Obstacle, SHAPES};
use crate::scene::Motion;
use crate::vector::{Vector, ZERO, distance, minus, tidy, turned};

const MOST_MISSIONS: usize = 4;
const MOST_POINTS: usize = 600;
/// Clearance is drawn up to this, in metres.
const FAR: f64 = 15.0;
/// An obstacle that reaches less far above the route is drawn from the side too.
const LOW: f64 = 3.0;

/// Every run of one mission, and the motion that lays its scene on that of the first mission.
struct Flown<'a> {
    name: &'a str,
    value: &'a Value,
    mission: Mission,
    runs: Vec<&'a Value>,
    motion: Option<Motion>,
}

fn flat(point: Vector) -> [f64; 2] {
    [tidy(point[0]), tidy(point[1])]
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

fn flown<'a>(scene: &Scene<'a>) -> Vec<Flown<'a>> {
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

/// One series for each run of each drone.
fn lines(all: &[Flown], points: impl Fn(&Flown, &Value) -> Option<Vec<[f64; 2]>>) -> Vec<Series> {
    let mut lines = Vec::new();
    for (number, flown) in all.iter().enumerate() {
        let mut ids = Vec::from_iter(flown.mission.drones.iter().map(|drone| drone.id));
        ids.sort_unstable();
        for (at, id) in ids.iter().enumerate() {
            let parts = [
                (true, flown.name.to_owned()),
                (all.iter().filter(|it| it.name == flown.name).count() > 1, format!("flight {}", number + 1)),
                (ids.len() > 1, format!("drone {id}")),
                (flown.motion.is_some(), "laid on the first".into()),
                (flown.runs.len() > 1, format!("{} runs", flown.runs.len())),
            ];
            let name = Vec::from_iter(parts.into_iter().filter(|it| it.0).map(|it| it.1)).join(", ");
            for run in flown.runs.iter().filter_map(|run| points(flown, run.field("drones")?.as_sequence()?.get(at)?)) {
                let kept = run.iter().step_by(run.len() / MOST_POINTS + 1).chain(run.last());
                lines.push(Series::new(&name, kept.copied()));
            }
        }
    }
    lines
}

fn placed(flown: &Flown, drone: &Value) -> Option<Vec<Vector>> {
    let path = read_path(drone.field("path")?).ok()?;
    Some(path.into_iter().map(|point| flown.motion.unwrap_or_default().point(point)).collect())
}

fn description(obstacle: &Obstacle) -> String {
    let name = SHAPES.iter().find(|it| it.1 == obstacle.shape).map_or("", |it| it.0);
    format!("{name}, {} to {} m high", brief(obstacle.at[2]), brief(obstacle.top()))
}

fn outline(obstacle: &Obstacle, lasts: f64) -> Series {
    let mut series = Series::new(description(obstacle), obstacle.outline().into_iter().map(flat));
    if obstacle.moves() {
        series.name += ", moving";
        series.points.extend([None, Some(flat(obstacle.at)), Some(flat(obstacle.after(lasts).at))]);
    }
    series
}

fn map(first: &Mission, all: &[Flown]) -> Figure {
    let (mut marks, mut outlines): (Vec<Mark>, Vec<Series>) = Default::default();
    let lasts = all.first().and_then(|it| it.runs[0].field("time")?.as_float()).unwrap_or(10.0);
    let mut mark = |label: &str, at: Vector| {
        if marks.iter().all(|it| it.at != flat(at)) {
            marks.push(Mark { label: label.into(), at: flat(at) });
        }
    };
    for mission in [first].into_iter().chain(all.iter().filter(|it| it.motion.is_none()).map(|it| &it.mission)) {
        for drone in &mission.drones {
            mark("start", drone.route[0]);
            drone.route[1..].iter().for_each(|&point| mark("waypoint", point));
        }
        for series in mission.obstacles.iter().map(|it| outline(it, lasts)) {
            if !outlines.contains(&series) {
                outlines.push(series);
            }
        }
    }
    for flown in all {
        for drone in flown.runs[flown.runs.len() - 1].field("drones").into_iter().flat_map(Value::parts) {
            let ending = drone.field("ending").and_then(Value::as_text).unwrap_or_default();
            if drone.field("arrived") == Some(&Value::Bool(false))
                && let Some(last) = placed(flown, drone).and_then(|mut path| path.pop())
            {
                mark(if ending == "finished" { "claims to be there" } else { ending }, last);
            }
        }
    }
    let paths = lines(all, |flown, drone| Some(placed(flown, drone)?.into_iter().map(flat).collect()));
    let (x_label, y_label) = ("east (m)".into(), "north (m)".into());
    Figure::Paths { title: "From above".into(), x_label, y_label, paths, outlines, marks }
}

/// Across the first leg, where heights matter: a drone climbs, or could pass over or under something.
fn side_view(first: &Mission, all: &[Flown]) -> Option<Figure> {
    let (start, heading) = (first.drones[0].route[0], first.drones[0].heading());
    let along = |point: Vector| tidy(turned(minus(point, start), -heading)[0]);
    let paths =
        lines(all, |flown, drone| Some(placed(flown, drone)?.into_iter().map(|it| [along(it), tidy(it[2])]).collect()));
    let climbs = paths.iter().flat_map(|it| it.points.iter().flatten()).any(|it| (it[1] - start[2]).abs() > 0.3);
    let is_passable = |it: &Obstacle| it.at[2] > 0.0 || it.top() < start[2] + LOW;
    let profile = |it: &Obstacle| {
        let (near, far) =
            it.outline().into_iter().map(along).fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
        Series::new(description(it), [[near, it.at[2]], [far, it.at[2]], [far, it.top()], [near, it.top()]])
    };
    (climbs || first.obstacles.iter().any(is_passable)).then(|| Figure::Paths {
        title: "From the side".into(),
        x_label: "along the first leg (m)".into(),
        y_label: "up (m)".into(),
        paths,
        outlines: first.obstacles.iter().map(profile).collect(),
        marks: Vec::new(),
    })
}

fn clearance(all: &[Flown]) -> Option<Figure> {
    let series = lines(all, |_, drone| {
        let floats = |name| Some(drone.field(name)?.array().ok()?.floats());
        let samples = floats("times")?.into_iter().zip(floats("clearances")?);
        Some(samples.map(|(time, gap)| [time, gap.min(FAR)].map(tidy)).collect())
    });
    let mut levels = series.iter().flat_map(|it| it.points.iter().flatten()).map(|point| point[1]);
    let first = levels.next()?;
    let varies = levels.any(|level| (level - first).abs() > 0.1);
    let y_label = format!("metres, up to {FAR}");
    varies.then(|| Figure::Plot { title: "Clearance".into(), x_label: "time (s)".into(), y_label, series })
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    let all = flown(scene);
    let given =
        || scene.inputs.iter().find_map(|(_, value)| value.field("drones").and_then(|_| Mission::read(value).ok()));
    let Some(first) = all.first().map(|it| it.mission.clone()).or_else(given) else { return Vec::new() };
    [map(&first, &all)].into_iter().chain(side_view(&first, &all)).chain(clearance(&all)).collect()
}
