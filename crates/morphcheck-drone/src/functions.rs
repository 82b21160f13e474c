//! The formula functions for missions and flights.

use morphcheck_formula::functions::Function;
use morphcheck_formula::stop::{Outcome, error, skip};
use morphcheck_value::Value;

use crate::frechet::frechet;
use crate::log::{floats, path_value, read_path, read_paths};
use crate::mission::Mission;
use crate::scene::Motion;
use crate::vector::{between, tidy};

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "rotate_scene(m, degrees)",
        "a mission, flight or path turned anticlockwise about the origin",
        |args| moved(&args[0], Motion { degrees: finite(&args[1])?, ..Motion::default() }),
    ),
    Function::new("mirror_scene(m)", "a mission, flight or path with north and south exchanged", |args| {
        moved(&args[0], Motion { mirrors: true, ..Motion::default() })
    }),
    Function::new("translate_scene(m, east, north)", "a mission, flight or path moved by so many metres", |args| {
        moved(&args[0], Motion { offset: [finite(&args[1])?, finite(&args[2])?, 0.0], ..Motion::default() })
    }),
    Function::new("reorder_scene(m)", "the mission with its drones and obstacles listed backwards; ids stay", |args| {
        let mut mission = Mission::read(&args[0])?;
        mission.drones.reverse();
        mission.obstacles.reverse();
        Ok(mission.value())
    }),
    Function::new("reverse_route(m)", "the mission with every route flown backwards", |args| {
        Ok(Mission::read(&args[0])?.with_each_drone(|drone| drone.route.reverse()).value())
    }),
    Function::new("scale_speed(m, factor)", "the mission with its drones' speeds multiplied", |args| {
        let (mut mission, factor) = (Mission::read(&args[0])?, finite(&args[1])?);
        let settings = &mut mission.settings;
        [&mut settings.limit, &mut settings.patience].into_iter().flatten().for_each(|time| *time /= factor.min(1.0));
        Ok(mission.with_each_drone(|drone| drone.speed *= factor).value())
    }),
    Function::new(
        "side_by_side(m, apart=25, influence=None)",
        "the first drone's first leg with no obstacles, and a second drone beside it",
        |args| {
            let reach = if args[2].is_none() { None } else { Some(finite(&args[2])?) };
            let pair = Mission::read(&args[0])?.side_by_side(finite(&args[1])?);
            Ok(pair.with_each_drone(|drone| drone.influence[1] = reach.unwrap_or(drone.influence[1])).value())
        },
    ),
    Function::new(
        "shared_target(m, apart=25)",
        "the same, with both drones bound for the point between their goals",
        |args| {
            let pair = Mission::read(&args[0])?.side_by_side(finite(&args[1])?);
            let target = between(pair.drones[0].route[1], pair.drones[1].route[1], 0.5);
            Ok(pair.with_each_drone(|drone| drone.route[1] = target).value())
        },
    ),
    Function::new(
        "with_far_obstacle(m, flight)",
        "the mission with a post well beyond the influence of that flight",
        |args| {
            let found = Mission::read(&args[0])?.with_far_obstacle(&read_paths(&args[1])?);
            found.map_or_else(|| skip("the flight left no room for a far obstacle"), |mission| Ok(mission.value()))
        },
    ),
    Function::new(
        "nudged(m)",
        "six missions with routes moved by up to 0.3 m and obstacles turned by up to 2°, to tell a tie",
        |args| Ok(Value::list(Mission::read(&args[0])?.nudged().map(|mission| mission.value()))),
    ),
    Function::new("is_symmetric(m)", "whether the scene is its own mirror image about the first leg", |args| {
        Ok(Value::Bool(Mission::read(&args[0])?.is_symmetric()))
    }),
    Function::new("is_lopsided(m)", "whether the lidar sees more to one side than to the other", |args| {
        Ok(Value::Bool(Mission::read(&args[0])?.settings.lidar.is_lopsided()))
    }),
    Function::new("can_stall(m)", "whether the limit leaves each drone the time to run out of patience", |args| {
        let Mission { drones, settings, .. } = Mission::read(&args[0])?;
        Ok(Value::Bool(drones.iter().all(|it| it.limit(&settings) > it.patience(&settings))))
    }),
    Function::new("is_blocked(m)", "whether a straight route would run into a fixed obstacle", |args| {
        Ok(Value::Bool(Mission::read(&args[0])?.is_blocked()))
    }),
    Function::new(
        "frechet(a, b)",
        "the Fréchet distance of two paths, to 0.1 m; of two flights, the greatest by drone",
        |args| {
            let (first, second) = (read_paths(&args[0])?, read_paths(&args[1])?);
            if first.len() != second.len() {
                return error(format!("one has {} paths, and the other {}", first.len(), second.len()));
            }
            let each = first.iter().zip(&second).map(|(a, b)| frechet(a, b));
            Ok(Value::Float(tidy(each.fold(0.0, |most, next| if next > most || next.is_nan() { next } else { most }))))
        },
    ),
];

fn finite(value: &Value) -> Outcome<f64> {
    Some(value.float()?).filter(|it| it.is_finite()).map_or_else(|| value.expected("a finite number"), Ok)
}

fn moved(value: &Value, motion: Motion) -> Outcome<Value> {
    match value {
        Value::Record(record) if value.field("path").is_some() => {
            let part = |(key, part): &(Value, Value)| match key.as_text() {
                Some("path") => Ok((key.clone(), moved(part, motion)?)),
                Some("turns") if motion.mirrors => {
                    let turns = Vec::from_iter(part.array()?.floats().into_iter().map(|turn| 0.0 - turn));
                    Ok((key.clone(), floats(vec![turns.len()], &turns)))
                }
                Some("drones") => Ok((key.clone(), part.map_parts(|drone| moved(drone, motion))?)),
                _ => Ok((key.clone(), part.clone())),
            };
            Ok(Value::dict(record.fields.iter().map(part).collect::<Outcome<_>>()?))
        }
        Value::Record(_) => Ok(motion.mission(Mission::read(value)?).value()),
        _ => Ok(path_value(&Vec::from_iter(read_path(value)?.into_iter().map(|point| motion.point(point))))),
    }
}
