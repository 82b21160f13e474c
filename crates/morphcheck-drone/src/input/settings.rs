//! The keys that every form of mission has.

use morphcheck_formula::{Key, Problem, Setting, Takes};

use crate::mission::{Drone, FURTHEST, LARGEST_BODY, Lidar, MOST_RAYS, Mission, Settings, TOP_SPEED, to_json};
use crate::obstacle::{SHAPES, Shape, Size};
use crate::vector::Vector;

pub type Span = (f64, f64);

const RINGS: [f64; 7] = [-45.0, -15.0, -5.0, 0.0, 5.0, 15.0, 45.0];
const LIDAR_KEYS: &[Key] = &[
    Key::new("rays", Takes::Count(1, MOST_RAYS), "In each ring. Default: 360"),
    Key::new("range", Takes::Number, "In metres. Default: 30"),
    Key::new("elevations", Takes::List(&Takes::Number), "Of the rings, in degrees. Default: [0]"),
    Key::new("fov", Takes::Number, "The field of view, in degrees. Default: 360"),
    Key::new("mount", Takes::Number, "Where it faces, in degrees anticlockwise from the nose. Default: 0"),
    Key::new("offset", POINT, "Where it sits in the body, as [ahead, left, up] in metres. Default: the centre"),
];
const BODY_KEYS: &[Key] = &[
    Key::new("width", Takes::Number, "In metres. Default: 0.7"),
    Key::new("height", Takes::Number, "In metres. Default: 0.4"),
];
pub const BODY: Key = Key::new("body", Takes::Table(BODY_KEYS), "The upright cylinder that a drone fills");
pub const LIDAR: Key = Key::new(
    "lidar",
    Takes::Either(&[Takes::Choice(|_| vec!["planar", "3d"]), Takes::Table(LIDAR_KEYS)]),
    "One level ring of rays, seven rings, or your own. Default: \"planar\"",
);
pub const POINT: Takes = Takes::List(&Takes::Number);
pub const INFLUENCE: Key = Key::new(
    "influence",
    Takes::Range(&Takes::Number),
    "The nearest and furthest range that a controller should heed, or the furthest. Default: [0.35, 10]",
);
pub const PARAMS: Key = Key::new("params", Takes::Named(&Takes::Anything), "Further values for the controller");

pub fn number(setting: &Setting, low: f64, high: f64) -> Result<f64, Problem> {
    let found = Some(setting.float()?).filter(|it| (low..=high).contains(it));
    found.ok_or_else(|| setting.expected(&format!("a number from {low} to {high}")))
}

pub fn metres(setting: &Setting) -> Result<f64, Problem> {
    number(setting, 0.01, FURTHEST)
}

pub fn speed(setting: &Setting) -> Result<f64, Problem> {
    number(setting, 0.01, TOP_SPEED)
}

pub fn point(setting: &Setting, default_up: f64) -> Result<Vector, Problem> {
    let numbers = setting.list()?.iter().map(|it| number(it, -FURTHEST, FURTHEST)).collect::<Result<Vec<_>, _>>()?;
    match numbers[..] {
        [east, north] => Ok([east, north, default_up]),
        [east, north, up] => Ok([east, north, up]),
        _ => Err(setting.expected("[east, north] or [east, north, up]")),
    }
}

pub fn height(table: &Setting) -> Result<f64, Problem> {
    let lowest = body(table)?.height;
    Ok(table.optional("height", |it| number(it, lowest, FURTHEST))?.unwrap_or(lowest.max(2.0)))
}

pub fn body(table: &Setting) -> Result<Size, Problem> {
    let (usual, Some(own)) = (Size::default(), table.get("body")) else { return Ok(Size::default()) };
    let side = |key| own.within(BODY_KEYS)?.optional(key, |it| number(it, 0.05, LARGEST_BODY));
    Ok(Size { width: side("width")?.unwrap_or(usual.width), height: side("height")?.unwrap_or(usual.height) })
}

pub fn counts(table: &Setting, key: &str, allowed: (u64, u64), default: (u64, u64)) -> Result<(usize, usize), Problem> {
    let (low, high) = table.optional(key, |it| it.range(|end| end.count(allowed.0, allowed.1)))?.unwrap_or(default);
    Ok((low as usize, high as usize))
}

pub fn shapes(table: &Setting) -> Result<Vec<Shape>, Problem> {
    let listed = |it: &Setting| it.one_or_more()?.iter().map(|name| name.choice("shape", &SHAPES)).collect();
    let mut shapes: Vec<_> = table.optional("shapes", listed)?.unwrap_or(SHAPES.map(|it| it.1).into());
    shapes.sort_unstable();
    shapes.dedup();
    Ok(shapes)
}

/// The ranges of the obstacles' bases and tops.
pub fn levels(table: &Setting) -> Result<(Span, Span), Problem> {
    let height = height(table)?;
    let base = table.optional("base", |it| it.range(|end| number(end, 0.0, FURTHEST)))?.unwrap_or((0.0, 0.0));
    let top = table.optional("top", |it| it.range(metres))?.unwrap_or((height + 4.0, height + 10.0));
    if top.0 > base.1 { Ok((base, top)) } else { Err(table.problem("every `top` must lie above every `base`")) }
}

/// `like`, with the influence and the params of this table.
pub fn equipped(table: &Setting, mut like: Drone) -> Result<Drone, Problem> {
    if let Some(setting) = table.get("influence") {
        let (near, far) = setting.range(|end| number(end, 0.0, FURTHEST))?;
        like.influence = [if setting.list().is_ok() { near } else { like.influence[0].min(far) }, far];
    }
    for entry in table.optional("params", Setting::entries)?.unwrap_or_default() {
        if ["speed", "influence", "tolerance"].contains(&entry.key.as_str()) {
            return Err(Problem::new(format!("`{}` is a key of the mission itself", entry.key)).at(&entry.key_span));
        }
        like.params.insert(entry.key.clone(), to_json(&entry.value.to_value()).unwrap_or_default());
    }
    Ok(like)
}

fn lidar(setting: &Setting) -> Result<Lidar, Problem> {
    let usual = Lidar::default();
    if setting.as_text().is_some() {
        let elevations = setting.choice("lidar", &[("planar", &[0.0][..]), ("3d", &RINGS)])?;
        return Ok(Lidar { elevations: elevations.into(), ..usual });
    }
    let rings = |it: &Setting| it.one_or_more()?.iter().map(|ring| number(ring, -89.0, 89.0)).collect();
    let rays = setting.within(LIDAR_KEYS)?.optional("rays", |it| it.count(1, MOST_RAYS))?;
    Ok(Lidar {
        rays: rays.map_or(usual.rays, |it| it as usize),
        range: setting.optional("range", metres)?.unwrap_or(usual.range),
        elevations: setting.optional("elevations", rings)?.unwrap_or(usual.elevations),
        fov: setting.optional("fov", |it| number(it, 0.1, 360.0))?.filter(|&it| it < 360.0),
        mount: setting.optional("mount", |it| number(it, -360.0, 360.0))?.unwrap_or(usual.mount),
        offset: setting.optional("offset", |it| point(it, 0.0))?.unwrap_or(usual.offset),
    })
}

pub fn settings(table: &Setting) -> Result<Settings, Problem> {
    let usual = Settings::default();
    let within = |key, low, high| table.optional(key, |it| number(it, low, high));
    Ok(Settings {
        tolerance: table.optional("tolerance", metres)?.unwrap_or(usual.tolerance),
        rate: within("rate", 0.1, 1000.0)?.unwrap_or(usual.rate),
        lidar: table.optional("lidar", lidar)?.unwrap_or(usual.lidar),
        body: body(table)?,
        wind: table.optional("wind", |it| point(it, 0.0))?.unwrap_or(usual.wind),
        gusts: within("gusts", 0.0, TOP_SPEED)?.unwrap_or(0.0),
        noise: within("noise", 0.0, 100.0)?.unwrap_or(0.0),
        latency: within("latency", 0.0, 60.0)?.unwrap_or(0.0),
        limit: within("limit", 0.1, 1e7)?,
        patience: within("patience", 0.1, 1e7)?,
        seed: table.optional("seed", |it| it.count(0, u32::MAX.into()))?.unwrap_or(0) as u32,
    })
}

pub fn checked(mission: Mission, table: &Setting) -> Result<Mission, Problem> {
    mission.flaw().map_or(Ok(mission), |flaw| Err(table.problem(format!("this mission can't be flown: {flaw}"))))
}

/// Whether they differ in no more than the seed, and the way that the wind blows.
pub fn are_alike(one: &Settings, other: &Settings) -> bool {
    let strength = |it: &Settings| crate::vector::length(it.wind);
    (strength(one) - strength(other)).abs() < 0.01
        && *one == Settings { seed: one.seed, wind: one.wind, ..other.clone() }
}
