//! Says what happened in the flights of a failure: what was hit, where and when, and where paths part.

use morphcheck::words::brief;
use morphcheck_formula::figure::Scene;

use crate::flown::{Flown, Track, flown};
use crate::vector::{Vector, distance, filled_in};

const MOST_LINES: usize = 6;
/// In metres: paths have parted once they are the first apart, and that is told if they come to be the second.
const PARTING: f64 = 0.25;
const APART: f64 = 1.0;
/// Of a path that is compared with another, since each is compared with all.
const MOST_POINTS: usize = 2000;

fn tenths(number: f64) -> String {
    brief((number * 10.0).round() / 10.0 + 0.0)
}

fn place(point: Vector) -> String {
    format!("[{}]", point.map(tenths).join(", "))
}

/// What a drone touched at the end of its path.
fn struck(flown: &Flown, tracks: &[Track], track: Track, end: Vector) -> Option<String> {
    if track.text("hit") == "drone" {
        let time = track.number("time");
        let others = tracks.iter().filter(|it| it.drone.id != track.drone.id && it.number("time") == time);
        let gaps = others.filter_map(|it| Some((distance(it.path().pop()?, end), it.drone.id)));
        return Some(format!("drone {}", gaps.min_by(|a, b| a.0.total_cmp(&b.0))?.1));
    }
    let nearest = flown.struck(track)?;
    let (verb, [east, north, _]) = (if nearest.moves() { "from" } else { "at" }, nearest.at.map(tenths));
    Some(format!("the {} {verb} [{east}, {north}]", nearest.name()))
}

fn ending(flown: &Flown, tracks: &[Track], track: Track) -> Option<String> {
    let (end, route) = (track.path().pop()?, &track.drone.route);
    let number = (track.number("claimed") as usize + 1).min(route.len() - 1);
    let goal = if route.len() > 2 { format!("waypoint {number}") } else { "its waypoint".into() };
    let what = match track.text("ending") {
        "collided" => {
            format!("hit {}", struck(flown, tracks, track, end).unwrap_or_else(|| format!("the {}", track.text("hit"))))
        }
        _ if track.has_arrived() => return None,
        "stalled" => {
            format!("came no nearer for {} s, and was given up", tenths(track.drone.patience(&flown.mission.settings)))
        }
        "finished" => {
            let missed = track.number("claimed") - track.number("reached");
            format!(
                "claimed {} that it had not come to, and ended",
                if missed > 1.0 { format!("{missed} waypoints") } else { "a waypoint".into() }
            )
        }
        _ => "ran out of time".into(),
    };
    let (time, left) = (tenths(track.number("time")), tenths(distance(end, route[number])));
    Some(format!("drone {} {what} after {time} s, at {}, {left} m from {goal}", track.drone.id, place(end)))
}

/// Where a drone leaves the path that it took in the first flight, of which this is a turned or moved copy.
fn parting(first: &Flown, flown: &Flown, track: Track) -> Option<String> {
    let original = first.worst_tracks().into_iter().find(|it| it.drone.id == track.drone.id)?.path();
    let path = flown.motion.map(|_| flown.placed(track)).filter(|it| it.len().max(original.len()) <= MOST_POINTS)?;
    let original = Vec::from_iter(filled_in(&original, PARTING / 2.0));
    let gaps = Vec::from_iter(
        path.iter().map(|&point| original.iter().map(|&it| distance(it, point)).fold(f64::MAX, f64::min)),
    );
    let at = gaps[..gaps.iter().position(|&it| it > APART)?].iter().rposition(|&it| it <= PARTING)?;
    let (id, time) = (track.drone.id, tenths(*track.numbers("times").get(at)?));
    Some(format!("drone {id} left the path of {} after {time} s, at {} on that path", first.name, place(path[at])))
}

pub fn narrative(scene: &Scene) -> Vec<String> {
    let (all, mut lines) = (flown(scene), Vec::new());
    for (number, flown) in all.iter().enumerate() {
        let flight = match all.iter().filter(|it| it.name == flown.name).count() {
            _ if all.len() == 1 => String::new(),
            1 => format!("in {}, ", flown.name),
            _ => format!("in flight {}, ", number + 1),
        };
        let tracks = flown.worst_tracks();
        let events = tracks.iter().flat_map(|&it| [parting(&all[0], flown, it), ending(flown, &tracks, it)]);
        lines.extend(events.flatten().map(|event| format!("{flight}{event}")));
    }
    lines.truncate(MOST_LINES);
    lines
}
