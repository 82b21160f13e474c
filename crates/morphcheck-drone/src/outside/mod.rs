//! Whole programs as subjects of `fly`: what a suite may say of them, and how each sort is flown.

pub mod fleet;
pub mod pilot;
mod timed;
mod unpiloted;

use std::sync::Arc;

use morphcheck_formula::driver::{Outside, OutsideForm, Runner, Start};
use morphcheck_formula::{Answer, Halt, Key, Problem, Reply, Setting, Takes};

use crate::mavlink::frames::Origin;
use crate::ros;
use crate::vehicle::{Abort, Equipment};

const WORDS: Takes = Takes::List(&Takes::Text);
const AUTOPILOT: Key =
    Key::new("autopilot", Takes::Text, "Your build of arducopter, to fly the vehicle with real firmware");
const PARAMETERS: Key =
    Key::new("parameters", Takes::Named(&Takes::Number), "ArduPilot's, such as { WPNAV_SPEED_UP = 100 }");
const HOME: Key = Key::new(
    "home",
    Takes::List(&Takes::Number),
    "Where the scene's origin lies, as [latitude, longitude] or with the ground's altitude. Default: [31, -1.5, 584]",
);
const AIRBORNE: Key =
    Key::new("airborne", Takes::Flag, "With true, a node that uses MAVROS finds its drone in the air");
const PACE: Key =
    Key::new("speedup", Takes::Number, "For a node that goes by the real clock: simulated seconds for each real one");
const NODE_PLACEHOLDERS: &[&str] = &["waypoints", "coordinates", "height", "speed", "id", "params", "namespace"];

pub const FORMS: &[OutsideForm] = &[
    OutsideForm {
        keys: &[
            Key::required(
                "mavlink",
                WORDS,
                "A program that flies a drone over MAVLink, with {address} and {waypoints}",
            ),
            Key::new("speedup", Takes::Number, "Simulated seconds for each real one. Default: 1"),
            AUTOPILOT,
            PARAMETERS,
            HOME,
        ],
        placeholders: &["address", "port", "waypoints", "coordinates", "height", "speed", "id", "params"],
        parse: |table| subject(table, Sort::Mavlink { speedup: speedup(table)?.unwrap_or(1.0) }),
    },
    OutsideForm {
        keys: &[
            Key::required("ros", WORDS, "A ROS 1 node that flies a drone"),
            ros::TOPICS,
            AIRBORNE,
            PACE,
            AUTOPILOT,
            PARAMETERS,
            HOME,
        ],
        placeholders: NODE_PLACEHOLDERS,
        parse: node,
    },
    OutsideForm {
        keys: &[
            Key::required("ros2", WORDS, "A ROS 2 node that flies a drone"),
            Key::new("interpreter", Takes::Text, "A Python that has rclpy. Default: the node's own, or else python3"),
            ros::TOPICS,
            AIRBORNE,
            PACE,
            AUTOPILOT,
            PARAMETERS,
            HOME,
        ],
        placeholders: NODE_PLACEHOLDERS,
        parse: node,
    },
    OutsideForm {
        keys: &[
            Key::required("autopilot", Takes::Text, "Your build of arducopter, whose own avoidance is the subject"),
            PARAMETERS,
            HOME,
        ],
        placeholders: &[],
        parse: |table| subject(table, Sort::Unpiloted),
    },
];

#[derive(Debug)]
enum Sort {
    Mavlink { speedup: f64 },
    Ros(ros::Options),
    Unpiloted,
}

#[derive(Debug)]
struct Subject {
    sort: Sort,
    equipment: Equipment,
}

fn speedup(table: &Setting) -> Result<Option<f64>, Problem> {
    table.optional("speedup", |setting| match setting.float()? {
        speedup @ 0.1..=1000.0 => Ok(speedup),
        _ => Err(setting.expected("a number from 0.1 to 1000")),
    })
}

fn origin(setting: &Setting) -> Result<Origin, Problem> {
    let numbers = setting.list()?.iter().map(Setting::float).collect::<Result<Vec<_>, _>>()?;
    match numbers[..] {
        [latitude @ -80.0..=80.0, longitude @ -179.0..=179.0] => {
            Ok(Origin([latitude, longitude, Origin::default().ground()]))
        }
        [latitude @ -80.0..=80.0, longitude @ -179.0..=179.0, ground @ -400.0..=5000.0] => {
            Ok(Origin([latitude, longitude, ground]))
        }
        _ => Err(setting
            .expected("a latitude within 80 degrees, a longitude within 179, and perhaps an altitude up to 5000 m")),
    }
}

fn subject(table: &Setting, sort: Sort) -> Result<Arc<dyn Runner>, Problem> {
    let mut parameters = Vec::new();
    for entry in table.optional("parameters", Setting::entries)?.unwrap_or_default() {
        let is_letter = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
        if !(1..=16).contains(&entry.key.len()) || !entry.key.chars().all(is_letter) {
            let help =
                "those are in capitals, such as WPNAV_SPEED; a node's own go among its words, as in \"_gain:=2\"";
            return Err(Problem::new(format!("`{}` is no name of an ArduPilot parameter", entry.key))
                .at(&entry.key_span)
                .help(help));
        }
        parameters.push((entry.key.clone(), entry.value.float()?));
    }
    let autopilot = table.optional("autopilot", Setting::text)?.map(Into::into);
    let equipment = Equipment { autopilot, parameters, origin: table.optional("home", origin)?.unwrap_or_default() };
    Ok(Arc::new(Subject { sort, equipment }))
}

fn node(table: &Setting) -> Result<Arc<dyn Runner>, Problem> {
    subject(table, Sort::Ros(ros::Options::parse(table, speedup(table)?)?))
}

impl Runner for Subject {
    /// The firmware plans its paths on threads that go by the real clock.
    fn is_timed(&self) -> bool {
        matches!(self.sort, Sort::Mavlink { .. } | Sort::Ros(ros::Options { speedup: Some(_), .. }))
            || self.equipment.autopilot.is_some()
    }

    fn run(&self, start: &Start, program: &Outside) -> Result<Reply, Halt> {
        let (equipment, mut printed) = (&self.equipment, String::new());
        let flown = match &self.sort {
            Sort::Mavlink { speedup } => timed::fly(start, program, equipment, *speedup, &mut printed),
            Sort::Ros(options) => ros::fly(start, program, equipment, options, &mut printed),
            Sort::Unpiloted => unpiloted::fly(start, program, equipment, &mut printed),
        };
        let answer = match flown {
            Ok(record) => Answer::Returned(record),
            // Such an error is all that the user sees.
            Err(Abort::Answer(Answer::Misused(reason))) => Answer::Misused(reason + &pilot::last_lines(&printed)),
            Err(Abort::Answer(answer)) => answer,
            Err(Abort::Halt(halt)) => return Err(halt),
        };
        Ok(Reply { printed, ..answer.into() })
    }
}
