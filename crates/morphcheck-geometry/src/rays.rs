//! The `rays` input.

use morphcheck::shrink::{Edits, Stage, edits, no_edits, towards};
use morphcheck::space::{locate, take_digit};
use morphcheck_formula::keys::names;
use morphcheck_formula::{Choice, Dependence, Draw, Input, Key, Made, Problem, Setting, Sizes, Takes, Values};
use morphcheck_value::Value;

use crate::aim::{Aim, Through, aims};
use crate::surface::{Shape, grid_point};

/// On a larger grid, a ray that grazes a triangle would be in doubt in single precision.
const LARGEST_GRID: u64 = 4;
const FARTHEST_ORIGIN: i128 = 8;
const MOST_DRAWS: usize = 1000;
const ORDERS: [(&str, u128); 3] = [("fixed", 1), ("rotations", 3), ("all", 6)];
const OUTER_EDGES: [(&str, Option<bool>); 3] = [("either", None), ("hit", Some(true)), ("miss", Some(false))];
const SHAPES: [(&str, Shape); 4] =
    [("single", Shape::Single), ("pair", Shape::Pair), ("fan", Shape::Fan), ("strip", Shape::Strip)];
/// The fields of a ray, of which the last four are options.
const FIELDS: [&str; 9] =
    ["triangles", "origin", "direction", "hit", "number", "surface", "through", "scale", "normalised"];

pub const KEYS: &[Key] = &[
    Key::new("grid", Takes::Count(1, LARGEST_GRID), "The corners' coordinates go from 0 to this. Default: 1"),
    Key::new(
        "origins",
        Takes::Range(&Takes::Int),
        "The range of the origins' coordinates. Default: one step past the grid",
    ),
    Key::new(
        "surface",
        Takes::OneOrMore(&Takes::Choice(|_| names(SHAPES))),
        "Of one, two or three triangles. Default: all",
    ),
    Key::new(
        "through",
        Takes::OneOrMore(&Takes::Choice(|_| names(Through::NAMED))),
        "What the rays are aimed at. Default: all",
    ),
    Key::new("order", Takes::Choice(|_| names(ORDERS)), "The orders of each triangle's corners. Default: all"),
    Key::new("scale", Takes::OneOrMore(&Takes::Number), "The factors for all coordinates. Default: 1 and 0.1"),
    Key::new("normalised", Takes::OneOrMore(&Takes::Flag), "Whether directions have length 1. Default: both"),
    Key::new(
        "outer-edge",
        Takes::Choice(|_| names(OUTER_EDGES)),
        "What a ray exactly on the rim must do. Default: either",
    ),
];

pub struct Rays {
    /// Points along each axis.
    side: u128,
    origins: (i128, i128),
    shapes: Vec<(Shape, Vec<Aim>)>,
    throughs: Vec<Through>,
    orders: u128,
    scales: Vec<f64>,
    normalised: Vec<bool>,
    outer_edge: Option<bool>,
}

/// Without repeats.
fn listed<T: PartialEq>(
    table: &Setting,
    key: &str,
    default: Vec<T>,
    one: impl Fn(&Setting) -> Result<T, Problem>,
) -> Result<Vec<T>, Problem> {
    let Some(given) = table.optional(key, Setting::one_or_more)? else { return Ok(default) };
    let mut all = Vec::new();
    for setting in given {
        let item = one(setting)?;
        if !all.contains(&item) {
            all.push(item);
        }
    }
    Ok(all)
}

impl Rays {
    pub fn parse(table: &Setting) -> Result<Self, Problem> {
        table.within(KEYS)?;
        let grid = table.optional("grid", |it| it.count(1, LARGEST_GRID))?.unwrap_or(1);
        let coordinate = |it: &Setting| match it.int() {
            Ok(number) if number.abs() <= FARTHEST_ORIGIN => Ok(number),
            _ => Err(it.expected("a whole number from -8 to 8")),
        };
        let factor = |it: &Setting| match it.float() {
            Ok(factor @ 1e-9..=1e9) => Ok(factor),
            _ => Err(it.expected("a factor from 1e-9 to 1e9")),
        };
        let throughs =
            listed(table, "through", Through::NAMED.map(|it| it.1).into(), |it| it.choice("place", &Through::NAMED))?;
        let aimed =
            |shape| (shape, Vec::from_iter(aims(shape).into_iter().filter(|aim| throughs.contains(&aim.through))));
        let shapes = listed(table, "surface", SHAPES.map(|it| it.1).into(), |it| it.choice("surface", &SHAPES))?;
        let shapes = Vec::from_iter(shapes.into_iter().map(aimed).filter(|(_, aims)| !aims.is_empty()));
        if shapes.is_empty() {
            let problem = table.problem("none of these surfaces has such a place");
            return Err(problem.help("a shared edge needs a pair, and a shared vertex a fan"));
        }
        Ok(Self {
            side: u128::from(grid) + 1,
            origins: table.optional("origins", |it| it.range(coordinate))?.unwrap_or((-1, i128::from(grid) + 1)),
            shapes,
            throughs,
            orders: table.optional("order", |it| it.choice("order", &ORDERS))?.unwrap_or(6),
            scales: listed(table, "scale", vec![1.0, 0.1], factor)?,
            normalised: listed(table, "normalised", vec![false, true], Setting::flag)?,
            outer_edge: table.optional("outer-edge", |it| it.choice("answer", &OUTER_EDGES))?.flatten(),
        })
    }

    /// The digits of a shape's rays, the fastest first: normalised, aim, origin, orders, surface and scale.
    fn radices(&self, (shape, aims): &(Shape, Vec<Aim>)) -> [u128; 6] {
        let origins = (self.origins.1.abs_diff(self.origins.0) + 1).pow(3);
        let orders = self.orders.pow(shape.triangles().len() as u32);
        let surfaces = shape.count(self.side.pow(3));
        [self.normalised.len() as u128, aims.len() as u128, origins, orders, surfaces, self.scales.len() as u128]
    }

    fn by_shape(&self) -> impl Iterator<Item = (&(Shape, Vec<Aim>), u128)> {
        self.shapes.iter().map(|shape| (shape, self.radices(shape).iter().product()))
    }

    fn ray(&self, number: u128) -> Option<Value> {
        let (own @ (shape, aims), mut rest) = locate(number, self.by_shape())?;
        let [normalised, aim, origin, mut orders, surface, scale] =
            self.radices(own).map(|radix| take_digit(&mut rest, radix));
        let (earlier, aim) = (&aims[..aim as usize], &aims[aim as usize]);
        let is_normalised = self.normalised[normalised as usize];
        let scale = self.scales[scale as usize];
        let origin =
            grid_point(origin, self.origins.1.abs_diff(self.origins.0) + 1).map(|it| it + self.origins.0 as i64);
        let corners = shape.corners(surface, self.side);
        let direction = aim.direction(*shape, &corners, origin)?.map(|it| it as f64);
        if aim.repeats(earlier, &corners, origin) {
            return None;
        }
        let factor = if is_normalised { 1.0 / direction.iter().map(|it| it * it).sum::<f64>().sqrt() } else { scale };
        let point = |point: [i64; 3]| Value::list(point.map(|it| Value::Float(it as f64 * scale)));
        let triangle = |own: &[usize; 3]| {
            let order = take_digit(&mut orders, self.orders) as usize;
            Value::list([0, 1, 2].map(|at| point(corners[own[(order + if order < 3 { at } else { 3 - at }) % 3]])))
        };
        // Any other scale, and normalising, round the ray off the rim.
        let is_exact = !is_normalised && scale.log2().fract() == 0.0;
        let hit = aim.through.hits().or(self.outer_edge.filter(|_| is_exact));
        let values = [
            Value::list(shape.triangles().iter().map(triangle)),
            point(origin),
            Value::list(direction.map(|it| Value::Float(it * factor))),
            hit.map_or(Value::None, Value::Bool),
            Value::Int(number as i128),
            Value::text(SHAPES[*shape as usize].0),
            Value::text(aim.through.name()),
            Value::Float(scale),
            Value::Bool(is_normalised),
        ];
        Some(Value::record(FIELDS.into_iter().zip(values)))
    }

    fn options(&self) -> [Vec<Value>; 4] {
        let is_met =
            |through: &&Through| self.shapes.iter().any(|(_, aims)| aims.iter().any(|aim| aim.through == **through));
        [
            self.shapes.iter().map(|(shape, _)| Value::text(SHAPES[*shape as usize].0)).collect(),
            self.throughs.iter().filter(is_met).map(|it| Value::text(it.name())).collect(),
            self.scales.iter().copied().map(Value::Float).collect(),
            self.normalised.iter().copied().map(Value::Bool).collect(),
        ]
    }

    /// A saved ray may have had another number, under another declaration.
    fn number(&self, ray: &Value) -> Option<u128> {
        u128::try_from(ray.parts().nth(4)?.as_int()?).ok().filter(|&number| self.ray(number).as_ref() == Some(ray))
    }
}

impl Input for Rays {
    fn size(&self, _: Sizes) -> Option<u128> {
        Some(self.by_shape().map(|(_, count)| count).sum())
    }

    fn dependence(&self) -> Dependence {
        Dependence::Sparse
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.ray(index).unwrap_or_default())
    }

    /// Each shape gets the same share, though there are far more strips than single triangles.
    fn sample(&self, draw: &mut Draw) -> Made {
        let counts = Vec::from_iter(self.by_shape().map(|(_, count)| count));
        let shape = draw.rng.usize(..counts.len());
        let start: u128 = counts[..shape].iter().sum();
        Ok((0..MOST_DRAWS).find_map(|_| self.ray(start + draw.rng.u128(..counts[shape]))).unwrap_or_default())
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        let Value::Record(record) = value else { return false };
        let mut options = self.options().into_iter().zip(value.parts().skip(5));
        record.fields.iter().map(|(key, _)| key.as_text()).eq(FIELDS.map(Some))
            && options.all(|(values, own)| Values(values).admits(own, &[]))
    }

    fn choices(&self) -> Vec<Choice> {
        let choice = |(values, at): (Vec<Value>, usize)| {
            Some(Choice { is_free: false, ..Choice::among(values, false)?.under(FIELDS[at], at) })
        };
        self.options().into_iter().zip(5..).filter_map(choice).collect()
    }

    /// Lowers one digit of its number at a time.
    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(number), Stage::Values) = (self.number(value), stage) else { return no_edits() };
        let Some((shape, mut rest)) = locate(number, self.by_shape()) else { return no_edits() };
        let (mut lower, mut weight) = (Vec::new(), 1);
        for radix in self.radices(shape) {
            let digit = take_digit(&mut rest, radix);
            let digits = if digit <= 128 { (0..digit as i128).collect() } else { towards(digit as i128, 0) };
            lower.splice(..0, digits.into_iter().map(|new| number - (digit - new as u128) * weight));
            weight *= radix;
        }
        edits(lower, |number| self.ray(number))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn rays(keys: &str) -> Vec<Value> {
        let rays = Rays::parse(Setting::parse(&format!("r = {{ {keys} }}")).unwrap().get("r").unwrap()).unwrap();
        (0..rays.size(&[]).unwrap()).filter_map(|number| rays.ray(number)).collect()
    }

    #[test]
    fn each_surface_comes_once() {
        for (shape, count) in SHAPES.map(|it| it.1).into_iter().zip([56, 420, 280, 3360]) {
            let triangles = |rank| {
                let corners = shape.corners(rank, 2);
                BTreeSet::from_iter(shape.triangles().iter().map(|it| BTreeSet::from(it.map(|corner| corners[corner]))))
            };
            assert_eq!(
                (shape.count(8), BTreeSet::from_iter((0..shape.count(8)).map(triangles)).len()),
                (count, count as usize)
            );
        }
    }

    #[test]
    fn each_ray_comes_once() {
        let all =
            rays("surface = ['single', 'pair'], origins = [2, 3], order = 'fixed', scale = 1, normalised = false");
        let identity = |ray: &Value| Value::list(ray.parts().take(3).chain(ray.parts().nth(6)).cloned()).to_string();
        assert_eq!(BTreeSet::from_iter(all.iter().map(identity)).len(), all.len());
        let orders = rays("surface = 'single', through = 'interior', origins = 3, scale = 1, normalised = false");
        assert_eq!(BTreeSet::from_iter(orders.iter().map(identity)).len(), orders.len());
    }

    /// By solving for the point in floats, which shares nothing with the exact test.
    fn hits(ray: &Value, nudge: [f64; 3]) -> bool {
        let [triangles, origin, direction] = [0, 1, 2].map(|at| ray.parts().nth(at).unwrap().array().unwrap().floats());
        let cross = |a: [f64; 3], b: [f64; 3]| {
            [0, 1, 2].map(|at| a[(at + 1) % 3] * b[(at + 2) % 3] - a[(at + 2) % 3] * b[(at + 1) % 3])
        };
        let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let direction = [0, 1, 2].map(|at| direction[at] + nudge[at]);
        triangles.chunks(9).any(|it| {
            let [one, other] = [3, 6].map(|start| [0, 1, 2].map(|at| it[start + at] - it[at]));
            let (from, normal) = ([0, 1, 2].map(|at| origin[at] - it[at]), cross(one, other));
            let distance = -dot(from, normal) / dot(direction, normal);
            let point = [0, 1, 2].map(|at| from[at] + distance * direction[at]);
            let [u, v] = [cross(point, other), cross(one, point)].map(|it| dot(it, normal) / dot(normal, normal));
            distance > 0.0 && u >= 0.0 && v >= 0.0 && u + v <= 1.0
        })
    }

    #[test]
    fn the_answer_stands_when_the_ray_is_moved_by_more_than_single_precision() {
        let all = rays("origins = [2, 3], order = 'fixed', scale = 0.1, normalised = true");
        let mut rng = morphcheck::random::Stream::new(0).at(0);
        let mut sure = BTreeSet::new();
        for ray in all.iter().step_by(3) {
            if let Some(&Value::Bool(hit)) = ray.parts().nth(3) {
                assert_eq!(hits(ray, [(); 3].map(|()| (rng.f64() - 0.5) * 2e-6)), hit, "{ray}");
                sure.insert(ray.parts().nth(6).unwrap().to_string());
            }
        }
        assert_eq!(sure.len(), 5);
    }
}
