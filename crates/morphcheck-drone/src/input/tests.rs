use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use morphcheck::shrink::{Shrink, shrink};

use super::*;
use crate::vector::{Vector, distance};

fn input(table: &str) -> Box<dyn Input> {
    parse(Setting::parse(&format!("m = {table}")).unwrap().require("m").unwrap()).unwrap()
}

fn samples(input: &dyn Input, count: u64) -> impl Iterator<Item = Value> {
    (0..count).map(|seed| input.sample(&mut Draw::probe(seed, &[])).unwrap())
}

/// A flood over a grid of metres, through the cells that leave a metre around the body.
fn has_way(mission: &Mission, from: Vector, to: Vector) -> bool {
    let place = |(x, y): (i32, i32)| [from[0] + f64::from(x), from[1] + f64::from(y), from[2]];
    let is_free = |point: Vector| {
        mission.obstacles.iter().all(|it| it.moves() || it.clearance(point, mission.settings.body) >= 0.9)
    };
    let (mut seen, mut waiting) = (HashSet::new(), VecDeque::from([(0, 0)]));
    while let Some((x, y)) = waiting.pop_front() {
        let point = place((x, y));
        if distance(point, to) < 1.0 {
            return true;
        }
        if distance(from, point) + distance(point, to) < 1.3 * distance(from, to)
            && seen.insert((x, y))
            && is_free(point)
        {
            waiting.extend([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]);
        }
    }
    false
}

#[test]
fn generated_missions_are_admitted_and_have_a_way_through() {
    for table in ["{}", "{ obstacles = 12, drones = 3, movers = 2, leg = [60, 80], speed = [1, 3] }"] {
        let input = input(table);
        for value in samples(&*input, 25) {
            assert!(input.admits(&value, &[]), "{value}");
            let mission = Mission::read(&value).unwrap();
            let mut legs = mission.drones.iter().flat_map(|drone| drone.route.windows(2));
            assert!(legs.all(|leg| has_way(&mission, leg[0], leg[1])), "{value}");
        }
    }
}

#[test]
fn most_generated_missions_have_something_in_the_way() {
    let missions = input("{}");
    let blocked = samples(&*missions, 200).filter(|it| Mission::read(it).unwrap().is_blocked());
    assert!(blocked.count() > 100);
}

#[test]
fn a_grid_gives_each_mission_once() {
    let grid = input("{ grid = { along = [30, 60], across = [0, 3] }, obstacles = [0, 3], shapes = ['box', 'wall'] }");
    assert_eq!(grid.size(&[]), Some(1 + 4 * 2 + 6 * 4 + 4 * 8));
    let all = Vec::from_iter((0..65).map(|index| grid.nth(index, &[]).unwrap()));
    assert!(all.iter().all(|it| grid.admits(it, &[])));
    assert_eq!(HashSet::<String>::from_iter(all.iter().map(Value::to_string)).len(), 65);
}

struct Admitted(Box<dyn Input>);

impl Shrink<Value> for Admitted {
    fn edits<'a>(&'a self, case: &'a Value, stage: Stage) -> Edits<'a, Value> {
        morphcheck::shrink::within(self.0.edits(case, stage), |it| self.0.admits(&it, &[]).then_some(it))
    }
}

#[test]
fn a_blocked_mission_shrinks_to_one_obstacle_on_a_short_leg_east() {
    let space = Admitted(input("{}"));
    let is_blocked = |value: &Value| Mission::read(value).unwrap().is_blocked();
    for value in samples(&*space.0, 40).filter(is_blocked) {
        let mut tries = 0;
        let smallest = shrink(&space, value, 1000, |it| {
            tries += 1;
            ControlFlow::Continue(is_blocked(it))
        });
        let Mission { drones, obstacles, .. } = Mission::read(&smallest).unwrap();
        assert_eq!((drones.len(), obstacles.len(), drones[0].route.len()), (1, 1, 2), "{smallest}");
        assert!(
            drones[0].heading() == 0.0 && crate::vector::path_length(&drones[0].route) < 55.0 && tries < 100,
            "{tries} tries for {smallest}"
        );
    }
}
