//! The `course` input: clear legs of 100 m, for the relations that bring a scene of their own. Their drone and their
//! settings are those of another input's missions.

use morphcheck::random::Stream;
use morphcheck_formula::{Context, Draw, Parsed, Problem, Setting, Values};

use crate::mission::{Drone, Mission, Settings};
use crate::vector::ZERO;

/// Where each leg ends: due east, and to the north-west.
const GOALS: [[f64; 2]; 2] = [[100.0, 0.0], [-60.0, 80.0]];

pub fn parse(setting: &Setting, context: &Context) -> Parsed {
    let name = setting.text()?;
    let others = || context.declared.iter().filter(|(_, _, declared)| declared.get("course").is_none());
    let unknown = || Problem::unknown("input", name, others().map(|&(_, name, _)| name)).at(&setting.span);
    let declared = others().find(|&&(_, other, _)| other == name).ok_or_else(unknown)?.2;
    // Without the other inputs in sight, nothing can lead back here.
    let model = Context { declared: &[], ..*context }.parse(declared)?;
    let mut courses = Vec::new();
    for (index, [east, north]) in (0..).zip(GOALS) {
        let sample = model.sample(&mut Draw { rng: Stream::new(0).at(index), ..Draw::probe(0, &[]) })?;
        let like = Mission::read(&sample)
            .map_err(|_| setting.problem(format!("this needs missions, and `{name}` has none")))?;
        let height = like.drones[0].route[0][2];
        let drone = Drone { id: 0, route: vec![[0.0, 0.0, height], [east, north, height]], ..like.drones[0].clone() };
        // A steady wind rightly makes the way back differ, and a time limit was meant for another route.
        let settings = Settings { wind: ZERO, limit: None, ..like.settings };
        courses.push(Mission { drones: vec![drone], obstacles: Vec::new(), settings }.value());
    }
    Ok(Box::new(Values(courses)))
}
