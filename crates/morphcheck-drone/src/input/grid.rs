//! Every way to put a few obstacles on a grid along one leg, the fewest first.

use morphcheck::space::{binomial, locate};
use morphcheck_formula::{Key, Problem, Setting, Takes};

use super::settings::{self, metres, number};
use crate::mission::{Drone, FURTHEST, MOST_OBSTACLES, Mission};
use crate::obstacle::{Obstacle, Shape, WALL_THICKNESS};
use crate::vector::ZERO;

const PLACES: Takes = Takes::OneOrMore(&Takes::Number);
pub const KEYS: &[Key] = &[
    Key::new("along", PLACES, "Metres from the start. Default: a quarter, a half and three quarters of the leg"),
    Key::new("across", PLACES, "Metres to the left of the route. Default: [0, 2, -2]"),
    Key::new("size", Takes::Number, "Of each obstacle, in metres. Default: 3"),
];

pub struct Grid {
    empty: Mission,
    /// By place, the obstacles that may stand there.
    choices: Vec<Vec<Obstacle>>,
    /// Each number of obstacles, and how many missions have it.
    layers: Vec<(usize, u128)>,
}

impl Grid {
    pub fn parse(table: &Setting) -> Result<Self, Problem> {
        let grid = table.require("grid")?.within(KEYS)?;
        let (leg, height) = (table.optional("leg", metres)?.unwrap_or(100.0), settings::height(table)?);
        let places = |key: &str, usual: [f64; 3]| {
            let listed =
                |it: &Setting| it.one_or_more()?.iter().map(|place| number(place, -FURTHEST, FURTHEST)).collect();
            let places: Vec<f64> = grid.optional(key, listed)?.unwrap_or(usual.into());
            match (1..places.len()).any(|at| places[..at].contains(&places[at])) {
                true => Err(grid.problem(format!("`{key}` lists a place twice"))),
                false => Ok(places),
            }
        };
        let (along, across) =
            (places("along", [0.25, 0.5, 0.75].map(|it| it * leg))?, places("across", [0.0, 2.0, -2.0])?);
        let (size, shapes) = (grid.optional("size", metres)?.unwrap_or(3.0), settings::shapes(table)?);
        // On a grid each of these is one number.
        for key in ["base", "top"] {
            table.optional(key, Setting::float)?;
        }
        let ((base, _), (top, _)) = settings::levels(table)?;
        let obstacle = |shape: Shape, east: f64, north: f64| {
            let size = [if shape == Shape::Wall { WALL_THICKNESS } else { size }, size, top - base];
            Obstacle { shape, at: [east, north, base], size, degrees: 0.0, velocity: ZERO }
        };
        let cells = along.iter().flat_map(|&east| across.iter().map(move |&north| (east, north)));
        let choices = Vec::from_iter(cells.map(|(x, y)| Vec::from_iter(shapes.iter().map(|&it| obstacle(it, x, y)))));
        let route = vec![[0.0, 0.0, height], [leg, 0.0, height]];
        let body = settings::body(table)?;
        if choices.iter().flatten().any(|it| route.iter().any(|&point| it.clearance(point, body) <= 0.0)) {
            return Err(grid.problem("an obstacle of this grid would touch a drone at the start or at the waypoint"));
        }
        let (low, high) = settings::counts(table, "obstacles", (0, MOST_OBSTACLES), (0, 2))?;
        let layer = |count: usize| {
            let ways =
                binomial(choices.len() as u128, count)?.checked_mul((shapes.len() as u128).checked_pow(count as u32)?);
            Some((count, ways.filter(|&ways| ways <= u64::MAX.into())?))
        };
        let layers: Option<Vec<_>> = (low..=high.min(choices.len())).map(layer).collect();
        let layers = layers.ok_or_else(|| grid.problem("this grid has too many missions to number"))?;
        if layers.is_empty() {
            return Err(grid.problem(format!("this grid has fewer than {low} places")));
        }
        let speed = table.optional("speed", settings::speed)?.unwrap_or(1.0);
        let drones = vec![settings::equipped(table, Drone { route, speed, ..Drone::default() })?];
        let empty =
            settings::checked(Mission { drones, obstacles: Vec::new(), settings: settings::settings(table)? }, table)?;
        Ok(Self { empty, choices, layers })
    }

    pub fn size(&self) -> u128 {
        self.layers.iter().map(|layer| layer.1).sum()
    }

    pub fn nth(&self, index: u128) -> Mission {
        let (count, index) = locate(index, self.layers.iter().copied()).expect("the index is below the size");
        let (shapes, mut mission) = (self.choices[0].len() as u128, self.empty.clone());
        let (mut places, mut looks) = (index / shapes.pow(count as u32), index % shapes.pow(count as u32));
        for (cell, choices) in self.choices.iter().enumerate() {
            let Some(left) = count.checked_sub(mission.obstacles.len() + 1) else { break };
            match places.checked_sub(binomial((self.choices.len() - cell - 1) as u128, left).unwrap_or(u128::MAX)) {
                Some(later) => places = later,
                None => {
                    mission.obstacles.push(choices[(looks % shapes) as usize]);
                    looks /= shapes;
                }
            }
        }
        mission
    }

    pub fn admits(&self, mission: &Mission) -> bool {
        let cells = mission.obstacles.iter().map(|it| self.choices.iter().position(|choices| choices.contains(it)));
        cells.collect::<Option<Vec<_>>>().is_some_and(|cells| cells.is_sorted_by(|a, b| a < b))
            && self.layers.iter().any(|layer| layer.0 == mission.obstacles.len())
            && (&mission.drones, &mission.settings) == (&self.empty.drones, &self.empty.settings)
    }
}
