//! Random missions that can always be flown.
//!
//! Obstacles are convex and stand apart, so there is a way between any two. Starts and waypoints lie beyond the usual
//! influence of every obstacle. Moving obstacles are slower than the drones, and never close a gap.

use morphcheck::random::Rng;
use morphcheck_formula::{Problem, Setting};

use super::settings::{self, Span, counts};
use crate::mission::{Drone, MOST_DRONES, MOST_OBSTACLES, MOST_WAYPOINTS, Mission, Settings};
use crate::obstacle::{Obstacle, Shape, Size, WALL_THICKNESS};
use crate::vector::{Vector, ZERO, bearing, between, distance, dot, length, minus, plus, tidy, times, turned};

/// In metres: around every start and waypoint, and the least leg.
pub const ROOM: f64 = 12.0;
/// Between any two obstacles, at any time, and more for a body that is wider than usual.
pub const GAP: f64 = 4.0;
const TRIES: usize = 400;

type Count = (usize, usize);

pub struct Generator {
    drones: Count,
    obstacles: Count,
    movers: Count,
    waypoints: Count,
    /// Where it isn't stated, a shrunk mission may have shorter ones.
    leg: Option<Span>,
    shapes: Vec<Shape>,
    base: Span,
    top: Span,
    speed: Span,
    height: f64,
    like: Drone,
    settings: Settings,
    has_seed: bool,
    place: morphcheck_formula::problem::Span,
}

/// The nearest that two things come over the ground from now on, when one is at `offset` and moves at `velocity`.
fn nearest_approach([x, y, _]: Vector, [east, north, _]: Vector) -> f64 {
    let (offset, velocity) = ([x, y, 0.0], [east, north, 0.0]);
    let time = if velocity == ZERO { 0.0 } else { (-dot(offset, velocity) / dot(velocity, velocity)).max(0.0) };
    length(plus(offset, times(velocity, time)))
}

fn room(obstacle: &Obstacle, point: Vector) -> f64 {
    match obstacle.moves() {
        true => nearest_approach(minus(obstacle.at, point), obstacle.velocity) - obstacle.radius(),
        false => obstacle.level_distance(point),
    }
}

fn stand_apart(one: &Obstacle, other: &Obstacle, body: Size) -> bool {
    let gap = GAP + (body.width - Size::default().width).max(0.0);
    let between_circles =
        nearest_approach(minus(one.at, other.at), minus(one.velocity, other.velocity)) - one.radius() - other.radius();
    between_circles >= gap || (!one.moves() && !other.moves() && one.gap(other) >= gap)
}

fn least(all: impl Iterator<Item = f64>) -> f64 {
    all.fold(f64::INFINITY, f64::min)
}

impl Mission {
    pub fn start_room(&self) -> f64 {
        let before =
            |at: usize| (0..at).map(move |other| distance(self.drones[at].route[0], self.drones[other].route[0]));
        least((0..self.drones.len()).flat_map(before))
    }

    pub fn point_room(&self) -> f64 {
        least(self.points().flat_map(|point| self.obstacles.iter().map(move |it| room(it, point))))
    }

    pub fn shortest_leg(&self) -> f64 {
        least(self.drones.iter().flat_map(|drone| drone.route.windows(2)).map(|leg| distance(leg[0], leg[1])))
    }

    fn is_flyable(&self) -> bool {
        let slowest = least(self.drones.iter().map(|drone| drone.speed));
        let fits = |(at, it): (usize, &Obstacle)| {
            length(it.velocity) <= 0.55 * slowest
                && self.obstacles[..at].iter().all(|other| stand_apart(it, other, self.settings.body))
        };
        self.start_room().min(self.point_room()).min(self.shortest_leg()) >= ROOM - 0.01
            && self.obstacles.iter().enumerate().all(fits)
    }
}

/// To a tenth, where the range allows it.
fn draw(rng: &mut Rng, (low, high): Span) -> f64 {
    (((low + (high - low) * rng.f64()) * 10.0).round() / 10.0).clamp(low, high) + 0.0
}

fn on_tenths([east, north, up]: Vector) -> Vector {
    [tidy((east * 10.0).round() / 10.0), tidy((north * 10.0).round() / 10.0), up]
}

impl Generator {
    pub fn parse(table: &Setting) -> Result<Self, Problem> {
        let (base, top) = settings::levels(table)?;
        let generator = Self {
            drones: counts(table, "drones", (1, MOST_DRONES), (1, 2))?,
            obstacles: counts(table, "obstacles", (0, MOST_OBSTACLES), (0, 4))?,
            movers: counts(table, "movers", (0, 16), (0, 1))?,
            waypoints: counts(table, "waypoints", (1, MOST_WAYPOINTS), (1, 2))?,
            leg: table.optional("leg", |it| it.range(|end| settings::number(end, ROOM + 1.0, 10_000.0)))?,
            shapes: settings::shapes(table)?,
            base,
            top,
            speed: table.optional("speed", |it| it.range(settings::speed))?.unwrap_or((1.0, 1.0)),
            height: settings::height(table)?,
            like: settings::equipped(table, Drone::default())?,
            settings: settings::settings(table)?,
            has_seed: table.get("seed").is_some(),
            place: table.span.clone(),
        };
        let reach = generator.legs().1 * generator.waypoints.1 as f64;
        let longest = Drone { route: vec![ZERO, [reach, 0.0, 0.0]], speed: generator.speed.0, ..Drone::default() };
        let slowest = Mission { drones: vec![longest], obstacles: Vec::new(), settings: generator.settings.clone() };
        settings::checked(slowest, table)?;
        Ok(generator)
    }

    fn legs(&self) -> Span {
        self.leg.unwrap_or((100.0, 100.0))
    }

    /// `scale` is the share of the most obstacles that it may have.
    pub fn sample(&self, rng: &mut Rng, scale: f64) -> Result<Mission, Problem> {
        let crowded = || Problem::new("there is no room for so many drones and obstacles").at(&self.place);
        let mission = (0..20).find_map(|_| self.attempt(rng, scale));
        mission.ok_or_else(|| crowded().help("ask for fewer, or for a longer `leg`"))
    }

    fn attempt(&self, rng: &mut Rng, scale: f64) -> Option<Mission> {
        // More than the least of these comes one time in three, since each makes a flight slower.
        let mut seldom =
            |(low, high): Count| if low < high && rng.u8(..3) == 0 { rng.usize(low + 1..=high) } else { low };
        let [drones, movers, waypoints] = [self.drones, self.movers, self.waypoints].map(&mut seldom);
        let (low, high) = self.obstacles;
        let fixed = rng.usize(low..=low + ((high - low) as f64 * scale.max(0.5)).ceil() as usize);
        let is_noisy = self.settings.noise > 0.0 || self.settings.gusts > 0.0;
        let seed = if is_noisy && !self.has_seed { rng.u32(..1000) } else { self.settings.seed };
        let mut mission =
            Mission { drones: Vec::new(), obstacles: Vec::new(), settings: Settings { seed, ..self.settings.clone() } };
        for _ in 0..drones {
            let has_room =
                |it: &Drone| mission.drones.iter().all(|other| distance(other.route[0], it.route[0]) >= ROOM);
            let drone = (0..TRIES).map(|_| self.drone(rng, &mission.drones, waypoints)).find(has_room)?;
            mission.drones.push(drone);
        }
        for at in 0..movers + fixed {
            let fits = |it: &Obstacle| {
                mission.points().all(|point| room(it, point) >= ROOM)
                    && mission.obstacles.iter().all(|other| stand_apart(it, other, self.settings.body))
            };
            // Where the routes are full, obstacles stand further from them.
            let candidate = |tried| self.obstacle(rng, &mission.drones, at < movers, 4.0 + tried as f64 / 4.0);
            mission.obstacles.push((0..TRIES).map(candidate).find(fits)?);
        }
        Some(mission)
    }

    /// A later drone meets an earlier one: head on, across its path, or at its first waypoint.
    fn drone(&self, rng: &mut Rng, others: &[Drone], waypoints: usize) -> Drone {
        let leg = draw(rng, self.legs());
        let (meeting, share, mut heading) = match rng.choice(others) {
            None => ([0.0, 0.0, self.height], 0.0, f64::from(rng.u32(..360)).to_radians()),
            Some(other) => {
                let (side, midway) = (if rng.bool() { 1.0 } else { -1.0 }, draw(rng, (0.3, 0.7)));
                let (along, share, degrees) = match rng.u8(..3) {
                    0 => (0.5, 0.5, 180.0 + f64::from(rng.i32(-2..=2))),
                    1 => (midway, midway, draw(rng, (30.0, 150.0))),
                    _ => (1.0, 1.0, draw(rng, (15.0, 150.0))),
                };
                (between(other.route[0], other.route[1], along), share, other.heading() + (side * degrees).to_radians())
            }
        };
        let start = minus(meeting, turned([share * leg, 0.0, 0.0], heading));
        let mut route = vec![start, plus(start, turned([leg, 0.0, 0.0], heading))];
        for _ in 1..waypoints {
            heading += f64::from(rng.i32(-120..=120)).to_radians();
            route.push(plus(route[route.len() - 1], turned([draw(rng, self.legs()), 0.0, 0.0], heading)));
        }
        let route = route.into_iter().map(on_tenths).collect();
        Drone { id: others.len() as u32, route, speed: draw(rng, self.speed), ..self.like.clone() }
    }

    /// A fixed one stands within `spread` of a route. One that moves crosses a route about when the drone comes by.
    fn obstacle(&self, rng: &mut Rng, drones: &[Drone], moves: bool, spread: f64) -> Obstacle {
        let drone = &drones[rng.usize(..drones.len())];
        let leg = rng.usize(..drone.route.len() - 1);
        let (from, to) = (drone.route[leg], drone.route[leg + 1]);
        let (on_route, top) = (between(from, to, rng.f64()), draw(rng, self.top));
        if moves {
            let flown = crate::vector::path_length(&drone.route[..=leg]) + distance(from, on_route);
            let speed = least(drones.iter().map(|it| it.speed)) * draw(rng, (0.2, 0.5));
            let degrees = f64::from(rng.i32(30..=150)) * if rng.bool() { 1.0 } else { -1.0 };
            let velocity = turned([speed, 0.0, 0.0], bearing(from, to) + degrees.to_radians()).map(tidy);
            let [east, north, _] =
                on_tenths(minus(on_route, times(velocity, (flown + draw(rng, (-3.0, 3.0))) / drone.speed)));
            return Obstacle { velocity, ..Obstacle::cylinder([east, north, 0.0], draw(rng, (1.0, 3.0)), top) };
        }
        let [east, north, _] =
            on_tenths(plus(on_route, turned([0.0, draw(rng, (-spread, spread)), 0.0], bearing(from, to))));
        let (shape, base) = (self.shapes[rng.usize(..self.shapes.len())], draw(rng, self.base));
        let (sides, degrees) = match shape {
            Shape::Cylinder => ([draw(rng, (1.0, 8.0)); 2], 0),
            Shape::Box => ([draw(rng, (1.0, 10.0)), draw(rng, (1.0, 10.0))], rng.u32(..90)),
            Shape::Wall => ([WALL_THICKNESS, draw(rng, (5.0, 20.0))], rng.u32(..180)),
        };
        let size = [sides[0], sides[1], tidy(top - base)];
        Obstacle { shape, at: [east, north, base], size, degrees: degrees.into(), velocity: ZERO }
    }

    pub fn admits(&self, mission: &Mission) -> bool {
        let counts = |count: usize, (low, high): Count| (low..=high).contains(&count);
        let spans = |number: f64, (low, high): Span, slack: f64| (low - slack..=high + slack).contains(&number);
        let legs = self.leg.unwrap_or((ROOM, self.legs().1));
        let is_declared = |it: &Drone| {
            counts(it.route.len() - 1, self.waypoints)
                && spans(it.speed, self.speed, 0.0)
                && it.route.windows(2).all(|leg| spans(distance(leg[0], leg[1]), legs, 0.2))
                && it.route.iter().all(|point| spans(point[2], (self.height, self.height), 0.01))
                && (it.influence, &it.params) == (self.like.influence, &self.like.params)
        };
        let is_offered = |it: &Obstacle| {
            spans(it.top(), self.top, 0.01)
                && (it.moves() || (self.shapes.contains(&it.shape) && spans(it.at[2], self.base, 0.01)))
        };
        let movers = mission.obstacles.iter().filter(|it| it.moves()).count();
        counts(mission.drones.len(), self.drones)
            && counts(movers, self.movers)
            && counts(mission.obstacles.len() - movers, self.obstacles)
            && mission.drones.iter().all(is_declared)
            && mission.obstacles.iter().all(is_offered)
            && settings::are_alike(&mission.settings, &self.settings)
            && mission.is_flyable()
    }
}
