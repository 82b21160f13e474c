//! A mission that the suite writes out.

use morphcheck_formula::{Key, Problem, Setting, Takes};

use super::generated::ROOM;
use super::settings::{self, INFLUENCE, PARAMS, POINT, metres, number, point};
use crate::mission::{Drone, FURTHEST, Mission};
use crate::obstacle::{Obstacle, Shape, Size, WALL_THICKNESS};
use crate::vector::{ZERO, bearing, between, distance};

pub const ROUTE: Takes = Takes::List(&POINT);
pub const DRONE: &[Key] = &[
    Key::required("route", ROUTE, "Its start and its waypoints"),
    Key::new("speed", Takes::Number, "Metres a second. Default: the mission's"),
    INFLUENCE,
    PARAMS,
];
const AT: Key = Key::required("at", POINT, "Its middle, as [east, north]");
const TOP: Key = Key::new("top", Takes::Number, "How high it reaches. Default: 10");
const BASE: Key = Key::new("base", Takes::Number, "How high it begins. Default: 0");
const VELOCITY: Key = Key::new("velocity", POINT, "Metres a second, for one that moves");
pub const OBSTACLE: &[&[Key]] = &[
    &[Key::required("cylinder", Takes::Number, "Its diameter"), AT, TOP, BASE, VELOCITY],
    &[
        Key::required("box", Takes::Pair(&Takes::Number), "Its sides, to the east and to the north"),
        AT,
        Key::new("degrees", Takes::Number, "How far it is turned anticlockwise"),
        TOP,
        BASE,
        VELOCITY,
    ],
    &[
        Key::required("wall", Takes::Pair(&POINT), "Its two ends, each [east, north]"),
        Key::new("thickness", Takes::Number, "Default: 0.4"),
        TOP,
        BASE,
        VELOCITY,
    ],
];

fn place(setting: &Setting) -> Result<[f64; 3], Problem> {
    match setting.list()?.len() {
        2 => point(setting, 0.0),
        _ => Err(setting.expected("[east, north]").help("`base` and `top` give an obstacle's heights")),
    }
}

fn obstacle(table: &Setting) -> Result<Obstacle, Problem> {
    let kind = table.kind("shape", OBSTACLE)?;
    let extent = table.require(kind)?;
    let pair = |what: &str| match extent.list() {
        Ok([first, second]) => Ok([first, second]),
        _ => Err(extent.expected(what)),
    };
    let (shape, at, sides, degrees) = match kind {
        "cylinder" => (Shape::Cylinder, place(table.require("at")?)?, [metres(extent)?; 2], 0.0),
        "box" => {
            let ([east, north], degrees) =
                (pair("two sides, such as [4, 6]")?, table.optional("degrees", Setting::float)?);
            (Shape::Box, place(table.require("at")?)?, [metres(east)?, metres(north)?], degrees.unwrap_or(0.0))
        }
        _ => {
            let [from, to] = pair("two ends, such as [[50, -10], [50, 10]]")?;
            let (from, to, thickness) = (place(from)?, place(to)?, table.optional("thickness", metres)?);
            let sides = [thickness.unwrap_or(WALL_THICKNESS), distance(from, to)];
            (Shape::Wall, between(from, to, 0.5), sides, (bearing(from, to).to_degrees() - 90.0).rem_euclid(180.0))
        }
    };
    let base = table.optional("base", |it| number(it, 0.0, FURTHEST))?.unwrap_or(0.0);
    let height = table.optional("top", metres)?.unwrap_or(10.0) - base;
    if height <= 0.0 {
        return Err(table.problem("its `top` must lie above its `base`"));
    }
    let velocity = table.optional("velocity", |it| point(it, 0.0))?.unwrap_or(ZERO);
    Ok(Obstacle { shape, at: [at[0], at[1], base], size: [sides[0], sides[1], height], degrees, velocity })
}

fn drone(table: &Setting, like: Drone, height: f64, body: Size, obstacles: &[Obstacle]) -> Result<Drone, Problem> {
    let points = table.require("route")?;
    let route = points.list()?.iter().map(|it| point(it, height)).collect::<Result<Vec<_>, _>>()?;
    if route.len() < 2 {
        return Err(points.expected("a start and a waypoint, such as [[0, 0], [100, 0]]"));
    }
    for (at, (setting, &point)) in points.list()?.iter().zip(&route).enumerate() {
        if point[2] <= body.height / 2.0 {
            return Err(setting.problem("a drone here would touch the ground").help("leave the third number out"));
        }
        if let Some(number) =
            obstacles.iter().position(|it| (at == 0 || !it.moves()) && it.clearance(point, body) <= 0.0)
        {
            return Err(setting.problem(format!("a drone here would touch obstacle {}", number + 1)));
        }
    }
    let speed = table.optional("speed", settings::speed)?.unwrap_or(like.speed);
    settings::equipped(table, Drone { route, speed, ..like })
}

pub fn parse(table: &Setting) -> Result<Mission, Problem> {
    let listed = table.optional("obstacles", Setting::list)?.unwrap_or_default();
    let (obstacles, height) = (listed.iter().map(obstacle).collect::<Result<Vec<_>, _>>()?, settings::height(table)?);
    let body = settings::body(table)?;
    let drones = match (table.get("drones"), table.get("route")) {
        (Some(_), Some(route)) => return Err(route.problem("`route` and `drones` can't stand together")),
        (None, _) => vec![drone(table, Drone::default(), height, body, &obstacles)?],
        (Some(list), None) => {
            let speed = table.optional("speed", settings::speed)?.unwrap_or(Drone::default().speed);
            let like = settings::equipped(table, Drone { speed, ..Drone::default() })?;
            let own = |(id, it): (u32, &Setting)| {
                drone(it.within(DRONE)?, Drone { id, ..like.clone() }, height, body, &obstacles)
            };
            (0..).zip(list.list()?).map(own).collect::<Result<_, _>>()?
        }
    };
    let mission = Mission { drones, obstacles, settings: settings::settings(table)? };
    if mission.start_room() <= body.width {
        return Err(table.problem("two drones would touch at the start"));
    }
    settings::checked(mission, table)
}

/// Whether shrinking may have led here: to no more of anything, and with no less room than a mission needs or had.
pub fn is_part(part: &Mission, whole: &Mission) -> bool {
    let is_cut_from = |it: &Drone, own: &Drone| {
        it.route.len() <= own.route.len() && *it == Drone { route: it.route.clone(), ..own.clone() }
    };
    let has_heights =
        |it: &Obstacle| whole.obstacles.iter().any(|own| (own.at[2], own.size[2]) == (it.at[2], it.size[2]));
    let keeps = |room: fn(&Mission) -> f64| room(part) >= room(whole).min(ROOM) - 0.01;
    settings::are_alike(&part.settings, &whole.settings)
        && part.drones.iter().all(|it| whole.drones.iter().any(|own| is_cut_from(it, own)))
        && part.obstacles.len() <= whole.obstacles.len()
        && part.obstacles.iter().all(has_heights)
        && [Mission::start_room, Mission::point_room, Mission::shortest_leg].into_iter().all(keeps)
}
