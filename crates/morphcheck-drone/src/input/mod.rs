//! The `mission` input: one that is written out, generated ones, or every one on a grid.

mod course;
mod generated;
mod grid;
mod settings;
mod shrink;
mod wording;
mod written;

use morphcheck::condition::Measure;
use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck_formula::features::size;
use morphcheck_formula::keys::names;
use morphcheck_formula::{Draw, Input, InputKind, Key, Made, Outline, Parsed, Setting, Sizes, Takes};
use morphcheck_value::Value;

use crate::mission::{MOST_DRONES, MOST_OBSTACLES, MOST_WAYPOINTS, Mission};
use crate::obstacle::{SHAPES, Shape};
use generated::Generator;
use grid::Grid;
use settings::{BODY, INFLUENCE, LIDAR, PARAMS, POINT};
pub use wording::as_written;

const SPAN: Takes = Takes::Range(&Takes::Number);
const POSITIVE: Takes = Takes::Below(f64::INFINITY);

const KEYS: &[Key] = &[
    Key::new("route", written::ROUTE, "One drone's start and waypoints, each [east, north] or [east, north, up]"),
    Key::new(
        "drones",
        Takes::Either(&[Takes::Range(&Takes::Count(1, MOST_DRONES)), Takes::List(&Takes::Table(written::DRONE))]),
        "How many to generate, or each one written out. Default: [1, 2]",
    ),
    Key::new(
        "obstacles",
        Takes::Either(&[Takes::Range(&Takes::Count(0, MOST_OBSTACLES)), Takes::List(&Takes::Kinds(written::OBSTACLE))]),
        "How many fixed ones to generate or place, or each one written out. Default: [0, 4]; on a grid, [0, 2]",
    ),
    Key::new("grid", Takes::Table(grid::KEYS), "Where obstacles may stand along one leg; every choice is a case"),
    Key::new("movers", Takes::Range(&Takes::Count(0, 16)), "How many moving obstacles to generate. Default: [0, 1]"),
    Key::new("waypoints", Takes::Range(&Takes::Count(1, MOST_WAYPOINTS)), "How many each drone gets. Default: [1, 2]"),
    Key::new("leg", SPAN, "The metres from one waypoint to the next. Default: 100, and less when shrunk"),
    Key::new("shapes", Takes::OneOrMore(&Takes::Choice(|_| names(SHAPES))), "Of the fixed obstacles. Default: all"),
    Key::new("top", SPAN, "How high the obstacles reach. Default: 4 to 10 m above the route"),
    Key::new("base", SPAN, "How high the fixed obstacles begin. Default: 0"),
    Key::new("speed", SPAN, "Metres a second. Default: 1"),
    Key::new("height", POSITIVE, "Of the points that give none. Default: 2"),
    INFLUENCE,
    PARAMS,
    Key::new("tolerance", POSITIVE, "How near to a waypoint counts as there. Default: 0.5"),
    Key::new("rate", POSITIVE, "Steps a second. Default: 10"),
    LIDAR,
    BODY,
    Key::new("wind", POINT, "The steady drift that the autopilot leaves, in metres a second"),
    Key::new("gusts", POSITIVE, "The standard deviation of a level drift that comes and goes, in metres a second"),
    Key::new("noise", POSITIVE, "The standard deviation of each range, in metres"),
    Key::new("latency", POSITIVE, "The seconds before a command takes effect"),
    Key::new(
        "limit",
        POSITIVE,
        "The seconds that a drone may take. Default: its patience, and four times the direct time",
    ),
    Key::new(
        "patience",
        POSITIVE,
        "The seconds without coming a metre nearer that make a livelock. Default: 30 + 120 / speed",
    ),
    Key::new(
        "seed",
        Takes::Count(0, u32::MAX as u64),
        "For noise and gusts. Default: 0, or one for each generated mission",
    ),
    Key::new("shrink", Takes::Flag, "With false, a failure keeps its mission as it is"),
];

pub const KINDS: &[InputKind] = &[
    InputKind {
        keys: &[Key::required("mission", Takes::Table(KEYS), "Drones with routes, among obstacles")],
        parse: |it, _, _| parse(it),
    },
    InputKind {
        keys: &[Key::required(
            "course",
            Takes::Text,
            "Clear legs for one drone, equipped as in the missions of this input",
        )],
        parse: |it, _, context| course::parse(it, context),
    },
];

enum Source {
    Written(Mission),
    Generated(Box<Generator>),
    Grid(Grid),
}

struct Missions {
    source: Source,
    shrinks: bool,
}

fn parse(table: &Setting) -> Parsed {
    table.within(KEYS)?;
    let is_table_list = |it: &Setting| it.list().is_ok_and(|items| items.iter().any(|item| item.entries().is_ok()));
    let is_written = table.get("route").is_some() || table.get("drones").is_some_and(is_table_list);
    let (source, idle, kind): (_, &[_], _) = if is_written {
        let idle = &["grid", "movers", "waypoints", "leg", "shapes", "top", "base"];
        (Source::Written(written::parse(table)?), idle, "is written out")
    } else if let Some(list) = table.get("obstacles").filter(|it| is_table_list(it)) {
        return Err(list.problem("obstacles that are written out need a route").help("add route = [[0, 0], [100, 0]]"));
    } else if table.get("grid").is_some() {
        (Source::Grid(Grid::parse(table)?), &["drones", "movers", "waypoints"], "lies on a grid")
    } else {
        (Source::Generated(Box::new(Generator::parse(table)?)), &[], "")
    };
    if let Some((key, setting)) = idle.iter().find_map(|key| Some((key, table.get(key)?))) {
        return Err(setting.problem(format!("`{key}` has no meaning for a mission that {kind}")));
    }
    Ok(Box::new(Missions { source, shrinks: table.optional("shrink", Setting::flag)?.unwrap_or(true) }))
}

impl Input for Missions {
    fn size(&self, _: Sizes) -> Option<u128> {
        match &self.source {
            Source::Written(_) => Some(1),
            Source::Generated(_) => None,
            Source::Grid(grid) => Some(grid.size()),
        }
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        match &self.source {
            Source::Written(mission) => Ok(mission.value()),
            Source::Generated(_) => unreachable!("generated missions have no size"),
            Source::Grid(grid) => Ok(grid.nth(index).value()),
        }
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        match &self.source {
            Source::Generated(generator) => Ok(generator.sample(&mut draw.rng, draw.scale)?.value()),
            _ => self.nth(draw.rng.u128(..self.size(draw.sizes).unwrap_or(1)), draw.sizes),
        }
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        Mission::read(value).is_ok_and(|mission| match &self.source {
            Source::Written(whole) => mission == *whole || (self.shrinks && written::is_part(&mission, whole)),
            Source::Generated(generator) => generator.admits(&mission),
            Source::Grid(grid) => grid.admits(&mission),
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let Some(mission) = Mission::read(value).ok().filter(|_| self.shrinks) else { return no_edits() };
        let simpler = if stage == Stage::Size { shrink::smaller(&mission) } else { shrink::plainer(&mission) };
        edits(simpler, move |it| (it != mission).then(|| it.value()))
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        let mission = Mission::read(value.field("drones").and(Some(value))?).ok()?;
        let Mission { drones, obstacles, .. } = &mission;
        let has = |shape: Shape| obstacles.iter().any(|it| it.shape == shape && !it.moves());
        let traits = [
            ("an obstacle in the way", mission.is_blocked()),
            ("a moving obstacle", obstacles.iter().any(|it| it.moves())),
            ("a box", has(Shape::Box)),
            ("a wall", has(Shape::Wall)),
            ("a cylinder", has(Shape::Cylinder)),
        ];
        let waypoints = drones.iter().map(|drone| drone.route.len() - 1).max()?;
        Some(Outline {
            noun: "a mission",
            measures: vec![
                ("drones", size(drones.len())),
                ("obstacles", size(obstacles.len())),
                ("waypoints", size(waypoints)),
            ],
            derived: traits.into_iter().filter(|it| it.1).map(|it| (it.0, Measure::Present)).collect(),
        })
    }
}

#[cfg(test)]
mod tests;
