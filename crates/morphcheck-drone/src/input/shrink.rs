//! Simpler missions to try in place of one that fails. The input drops those that it doesn't admit.

use crate::mission::Mission;
use crate::obstacle::{Obstacle, Shape};
use crate::scene::Motion;
use crate::vector::{Vector, ZERO, between, distance, plus, tidy, times};

/// No route is shortened by less than this, in metres, so that shrinking soon ends.
const LEAST_CUT: f64 = 4.0;

fn changed(mission: &Mission, change: impl FnOnce(&mut Mission)) -> Mission {
    let mut copy = mission.clone();
    change(&mut copy);
    copy
}

/// Fewer drones, obstacles and waypoints, and then shorter routes.
pub fn smaller(mission: &Mission) -> Vec<Mission> {
    let Mission { drones, obstacles, .. } = mission;
    let mut all = vec![changed(mission, |it| it.obstacles.clear())];
    if drones.len() > 1 {
        all.extend((0..drones.len()).rev().map(|at| changed(mission, |it| _ = it.drones.remove(at))));
    }
    for (at, drone) in drones.iter().enumerate().filter(|(_, drone)| drone.route.len() > 2) {
        all.extend([drone.route.len() - 1, 0].map(|end| changed(mission, |it| _ = it.drones[at].route.remove(end))));
    }
    if obstacles.len() > 1 {
        all.extend((0..obstacles.len()).map(|at| changed(mission, |it| _ = it.obstacles.remove(at))));
    }
    // Drones must lose the same stretch of time if they are still to meet.
    for share in [0.5, 0.25, 0.125] {
        for is_start in [false, true] {
            all.extend(shortened(mission, None, is_start, share));
        }
    }
    if drones.len() > 1 {
        all.extend((0..drones.len()).filter_map(|at| shortened(mission, Some(at), false, 0.4)));
    }
    all
}

/// Cuts a share from the first or the last leg of one drone, or of all.
fn shortened(mission: &Mission, only: Option<usize>, is_start: bool, share: f64) -> Option<Mission> {
    let (mut copy, mut seconds) = (mission.clone(), 0.0);
    let leg = |route: &[Vector]| {
        if is_start { [route[0], route[1]] } else { [route[route.len() - 1], route[route.len() - 2]] }
    };
    for (_, drone) in copy.drones.iter_mut().enumerate().filter(|(at, _)| only.is_none_or(|it| it == *at)) {
        // A waypoint that drones share stays shared, since it is likely the cause.
        let end = leg(&drone.route)[0];
        let sharing = Vec::from_iter(mission.drones.iter().map(|it| leg(&it.route)).filter(|it| it[0] == end));
        let inner = times(sharing.iter().fold(ZERO, |sum, it| plus(sum, it[1])), 1.0 / sharing.len() as f64);
        let length = distance(end, inner);
        let cut =
            Some((length * share).round()).filter(|&cut| cut >= LEAST_CUT && (only.is_none() || sharing.len() == 1))?;
        let at = if is_start { 0 } else { drone.route.len() - 1 };
        drone.route[at] = between(end, inner, cut / length).map(tidy);
        seconds = if is_start { cut / drone.speed } else { 0.0 };
    }
    copy.obstacles.iter_mut().for_each(|it| it.at = it.after(seconds).at.map(tidy));
    Some(copy)
}

fn with_numbers(mission: &Mission, round: fn(f64) -> f64) -> Mission {
    let level = |[east, north, up]: Vector| [round(east) + 0.0, round(north) + 0.0, up];
    changed(mission, |copy| {
        copy.drones.iter_mut().flat_map(|drone| &mut drone.route).for_each(|point| *point = level(*point));
        copy.settings.wind = copy.settings.wind.map(tidy);
        for it in &mut copy.obstacles {
            (it.at, it.velocity) = (level(it.at), it.velocity.map(tidy));
            it.degrees = if it.shape == Shape::Cylinder { 0.0 } else { round(it.degrees).rem_euclid(180.0) + 0.0 };
        }
    })
}

/// From the origin, towards the east or else the north; then round numbers, and plainer obstacles.
pub fn plainer(mission: &Mission) -> Vec<Mission> {
    let first = &mission.drones[0];
    let [east, north, _] = times(first.route[0], -1.0);
    let home = Motion { offset: [east, north, 0.0], ..Motion::default() }.mission(mission.clone());
    let facing = |degrees: f64| {
        Motion { degrees: degrees - first.heading().to_degrees(), ..Motion::default() }.mission(home.clone())
    };
    let mut all = vec![with_numbers(&facing(0.0), tidy)];
    all.extend((first.heading() != 0.0).then(|| with_numbers(&facing(90.0), tidy)));
    all.push(with_numbers(&home, tidy));
    all.push(with_numbers(mission, f64::round));
    all.push(with_numbers(mission, |it| (10.0 * it).round() / 10.0));
    all.push(changed(mission, |it| it.settings.seed = 0));
    all.push(changed(mission, |it| it.drones.iter_mut().zip(0..).for_each(|(drone, id)| drone.id = id)));
    for (at, obstacle) in mission.obstacles.iter().enumerate() {
        all.extend(plainer_obstacles(*obstacle).map(|plain| changed(mission, |it| it.obstacles[at] = plain)));
    }
    all
}

fn plainer_obstacles(it: Obstacle) -> impl Iterator<Item = Obstacle> {
    let [length, width, height] = it.size;
    let resized = |side: fn(f64) -> f64| Obstacle { size: [side(length), side(width), height], ..it };
    let candidates = [
        Obstacle { velocity: ZERO, ..it },
        Obstacle { shape: Shape::Cylinder, size: [length.max(width), length.max(width), height], degrees: 0.0, ..it },
        Obstacle { degrees: 0.0, ..it },
        Obstacle { velocity: it.velocity.map(|part| (10.0 * part).round() / 10.0 + 0.0), ..it },
        Obstacle { at: [it.at[0].round() + 0.0, it.at[1].round() + 0.0, it.at[2]], ..it },
        resized(|side| side.min(1.0)),
        resized(|side| side.min((side / 2.0).ceil())),
        resized(|side| if side > 1.0 { side.floor() } else { side }),
        Obstacle { size: [length, width, if height > 4.0 { height.floor() } else { height }], ..it },
    ];
    candidates.into_iter().filter(move |other| *other != it)
}
