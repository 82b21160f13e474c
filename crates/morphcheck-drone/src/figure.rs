//! Draws the flights of a failure on their scene, with their heights and their clearance over time.

use morphcheck::words::brief;
use morphcheck_formula::figure::{Figure, Mark, Scene, Series};

use crate::flown::{Flown, Track, flown};
use crate::mission::Mission;
use crate::obstacle::Obstacle;
use crate::vector::{Vector, ZERO, minus, tidy, turned};

const MOST_POINTS: usize = 600;
/// More labels would hide the scene.
const MOST_LABELS: usize = 12;
/// Clearance is drawn up to this, in metres.
const FAR: f64 = 15.0;
/// An obstacle that reaches less far above the route is drawn from the side too.
const LOW: f64 = 3.0;

fn flat(point: Vector) -> [f64; 2] {
    [tidy(point[0]), tidy(point[1])]
}

fn thinned(name: &str, points: &[[f64; 2]], stride: usize) -> Series {
    Series::new(name, points.iter().step_by(stride).chain(points.last()).copied())
}

/// One series for each run of each drone.
fn lines(all: &[Flown], points: impl Fn(&Flown, Track) -> Vec<[f64; 2]>) -> Vec<Series> {
    let mut lines = Vec::new();
    for (number, flown) in all.iter().enumerate() {
        let mut tracks = Vec::from_iter(flown.runs.iter().flat_map(|run| flown.tracks(run)));
        tracks.sort_by_key(|it| it.drone.id);
        for track in tracks {
            let parts = [
                (true, flown.name.to_owned()),
                (all.iter().filter(|it| it.name == flown.name).count() > 1, format!("flight {}", number + 1)),
                (flown.mission.drones.len() > 1, format!("drone {}", track.drone.id)),
                (flown.motion.is_some(), "laid on the first".into()),
                (flown.runs.len() > 1, format!("{} runs", flown.runs.len())),
            ];
            let name = Vec::from_iter(parts.into_iter().filter(|it| it.0).map(|it| it.1)).join(", ");
            let points = points(flown, track);
            lines.push(thinned(&name, &points, points.len() / MOST_POINTS + 1));
        }
    }
    lines
}

/// The stretches of the paths on which a drone was avoiding something.
fn manoeuvres(all: &[Flown], project: impl Fn(Vector) -> [f64; 2]) -> Vec<Series> {
    let mut stretches = Vec::new();
    for (flown, track) in all.iter().flat_map(|it| it.worst_tracks().into_iter().map(move |track| (it, track))) {
        let (points, mut start) = (Vec::from_iter(flown.placed(track).into_iter().map(&project)), 0_usize);
        for alike in track.numbers("avoiding").chunk_by(|a, b| a == b) {
            let stretch = points.get(start.saturating_sub(1)..start + alike.len()).filter(|_| alike[0] != 0.0);
            stretches.extend(stretch.map(|it| thinned("manoeuvre", it, points.len() / MOST_POINTS + 1)));
            start += alike.len();
        }
    }
    stretches
}

fn description(obstacle: &Obstacle) -> String {
    format!("{}, {} to {} m high", obstacle.noun(), brief(obstacle.at[2]), brief(obstacle.top()))
}

fn outline(obstacle: &Obstacle, lasts: f64) -> Series {
    let mut series = Series::new(description(obstacle), obstacle.outline().into_iter().map(flat));
    if obstacle.moves() {
        series.name += ", moving";
        series.points.extend([None, Some(flat(obstacle.at)), Some(flat(obstacle.after(lasts).at))]);
    }
    series
}

fn labels(obstacles: &[Obstacle], place: impl Fn(&Obstacle) -> [f64; 2]) -> Vec<Mark> {
    let mut labels = Vec::new();
    for label in obstacles.iter().map(|it| Mark { label: it.name(), at: place(it) }) {
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    if labels.len() > MOST_LABELS { Vec::new() } else { labels }
}

/// A label stands above this, clear of the outline.
fn north_end(obstacle: &Obstacle) -> [f64; 2] {
    flat([obstacle.at[0], obstacle.outline().iter().map(|it| it[1]).fold(f64::MIN, f64::max), 0.0])
}

fn map(first: &Mission, all: &[Flown]) -> Figure {
    let (mut marks, mut outlines, mut obstacles): (Vec<Mark>, Vec<Series>, Vec<Obstacle>) = Default::default();
    let lasts = all.first().and_then(|it| it.runs[0].field("time")?.as_float()).unwrap_or(10.0);
    let mut mark = |label: String, at: Vector| {
        if marks.iter().all(|it| it.at != flat(at)) {
            marks.push(Mark { label, at: flat(at) });
        }
    };
    for mission in [first].into_iter().chain(all.iter().filter(|it| it.motion.is_none()).map(|it| &it.mission)) {
        for drone in &mission.drones {
            mark("start".into(), drone.route[0]);
            let name = |number| if drone.route.len() > 2 { format!("waypoint {number}") } else { "waypoint".into() };
            drone.route.iter().enumerate().skip(1).for_each(|(number, &point)| mark(name(number), point));
        }
        for (obstacle, series) in mission.obstacles.iter().map(|it| (it, outline(it, lasts))) {
            if !outlines.contains(&series) {
                outlines.push(series);
                obstacles.push(*obstacle);
            }
        }
    }
    // What moves is drawn again where it was hit.
    for flown in all.iter().filter(|it| it.motion.is_none()) {
        for track in flown.worst_tracks() {
            let Some(struck) = flown.struck(track).filter(|it| it.moves()) else { continue };
            outlines.push(outline(&Obstacle { velocity: ZERO, ..struck.after(track.number("time")) }, 0.0));
        }
    }
    for flown in all {
        for track in flown.worst_tracks().into_iter().filter(|it| !it.has_arrived()) {
            let what = match track.text("ending") {
                "finished" => "claims to be there".into(),
                "collided" => format!("collided at {} s", brief(track.number("time"))),
                ending => ending.into(),
            };
            flown.placed(track).pop().into_iter().for_each(|last| mark(what.clone(), last));
        }
    }
    Figure::Paths {
        title: "From above".into(),
        x_label: "east (m)".into(),
        y_label: "north (m)".into(),
        paths: lines(all, |flown, track| flown.placed(track).into_iter().map(flat).collect()),
        outlines,
        marks,
        labels: labels(&obstacles, north_end),
        highlights: manoeuvres(all, flat),
    }
}

/// Across the first leg, where heights matter: a drone climbs, or could pass over or under something.
fn side_view(first: &Mission, all: &[Flown]) -> Option<Figure> {
    let (start, heading) = (first.drones[0].route[0], first.drones[0].heading());
    let along = |point: Vector| tidy(turned(minus(point, start), -heading)[0]);
    let project = |point: Vector| [along(point), tidy(point[2])];
    let paths = lines(all, |flown, track| flown.placed(track).into_iter().map(project).collect());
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
        labels: labels(&first.obstacles, |it| [along(it.at), tidy(it.top())]),
        highlights: manoeuvres(all, project),
    })
}

fn clearance(all: &[Flown]) -> Option<Figure> {
    let series = lines(all, |_, track| {
        let samples = track.numbers("times").into_iter().zip(track.numbers("clearances"));
        samples.map(|(time, gap)| [time, gap.min(FAR)].map(tidy)).collect()
    });
    let mut levels = series.iter().flat_map(|it| it.points.iter().flatten()).map(|point| point[1]);
    let first = levels.next()?;
    let varies = levels.any(|level| (level - first).abs() > 0.1);
    let y_label = format!("m, capped at {FAR}");
    varies.then(|| Figure::Plot { title: "Clearance".into(), x_label: "time (s)".into(), y_label, series })
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    let all = flown(scene);
    let given =
        || scene.inputs.iter().find_map(|(_, value)| value.field("drones").and_then(|_| Mission::read(value).ok()));
    let Some(first) = all.first().map(|it| it.mission.clone()).or_else(given) else { return Vec::new() };
    [map(&first, &all)].into_iter().chain(side_view(&first, &all)).chain(clearance(&all)).collect()
}
