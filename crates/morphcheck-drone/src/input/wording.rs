//! A mission as a suite would write it, with the defaults left out, so that it can be read and pasted.

use morphcheck_value::Value;
use serde_json::{Value as Json, json};

use crate::mission::{Drone, Mission, Settings};
use crate::obstacle::{Obstacle, Shape, WALL_THICKNESS};
use crate::vector::{Vector, minus, plus, tidy, turned};

const USUAL_HEIGHT: f64 = 2.0;

fn toml(json: &Json) -> String {
    let entry = |(key, value): (&String, &Json)| match key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
        true => format!("{key} = {}", toml(value)),
        false => format!("{} = {}", json!(key), toml(value)),
    };
    match json {
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(toml)).join(", ")),
        Json::Object(entries) => format!("{{ {} }}", Vec::from_iter(entries.iter().map(entry)).join(", ")),
        other => other.to_string(),
    }
}

fn point(point: Vector, usual_up: f64) -> Json {
    json!(point.map(tidy)[..if point[2] == usual_up { 2 } else { 3 }])
}

/// The entries of `own` that `usual` doesn't have.
fn unusual(own: Json, usual: Json) -> Json {
    let entries = own.as_object().into_iter().flatten().filter(|(key, value)| usual.get(key) != Some(value));
    let inner = |(key, value): (&String, &Json)| match key.as_str() {
        "lidar" => (key.clone(), unusual(value.clone(), usual[key].clone())),
        _ => (key.clone(), value.clone()),
    };
    Json::Object(entries.map(inner).collect())
}

fn drone(it: &Drone) -> Json {
    let route = Vec::from_iter(it.route.iter().map(|&at| point(at, USUAL_HEIGHT)));
    let own = json!({ "route": route, "speed": it.speed, "influence": it.influence, "params": it.params });
    unusual(own, json!(Drone::default()))
}

fn obstacle(it: &Obstacle) -> Json {
    let (level, [across, along, _]) = (|[east, north, _]: Vector| point([east, north, 0.0], 0.0), it.size.map(tidy));
    let half = turned([0.0, along / 2.0, 0.0], it.degrees.to_radians());
    let mut own = match it.shape {
        Shape::Cylinder => json!({ "cylinder": across, "at": level(it.at) }),
        Shape::Box => json!({ "box": [across, along], "at": level(it.at), "degrees": tidy(it.degrees) }),
        Shape::Wall => json!({ "wall": [level(minus(it.at, half)), level(plus(it.at, half))], "thickness": across }),
    };
    own["base"] = json!(tidy(it.at[2]));
    own["top"] = json!(tidy(it.top()));
    own["velocity"] = point(it.velocity, 0.0);
    let usual =
        json!({ "degrees": 0.0, "thickness": WALL_THICKNESS, "base": 0.0, "top": 10.0, "velocity": [0.0, 0.0] });
    unusual(own, usual)
}

pub fn as_written(value: &Value) -> Option<String> {
    let mission = Mission::read(value.field("settings").and(Some(value))?).ok()?;
    let lines = |table: Json| {
        Vec::from_iter(table.as_object().into_iter().flatten().map(|(key, value)| format!("{key} = {}", toml(value))))
    };
    let list = |key: &str, items: Vec<Json>| match &items[..] {
        [] => Vec::new(),
        [only] => vec![format!("{key} = [{}]", toml(only))],
        _ => vec![format!("{key} = [\n{}]", String::from_iter(items.iter().map(|it| format!("  {},\n", toml(it)))))],
    };
    let drones = match &mission.drones[..] {
        [only] => lines(drone(only)),
        all => list("drones", all.iter().map(drone).collect()),
    };
    let obstacles = list("obstacles", mission.obstacles.iter().map(obstacle).collect());
    Some([drones, obstacles, lines(unusual(json!(mission.settings), json!(Settings::default())))].concat().join("\n"))
}
