//! The places on a surface that rays are aimed at, and the origins from which the answer is then beyond doubt.
//!
//! Scaling and normalising round the numbers, which moves a ray a little. So a ray must hit only where it still would if
//! it were moved: a shared edge that is seen as a silhouette doesn't count.

use crate::exact::{Meeting, Point, Triangle, meeting, minus, volume};
use crate::surface::Shape;

/// A ray just outside passes an edge by one part in this many of the triangle's height.
const CLEARANCE: i64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Through {
    Interior,
    SharedEdge,
    SharedVertex,
    /// Or a corner on the rim.
    OuterEdge,
    Outside,
    /// It points away from an interior.
    Behind,
}

impl Through {
    pub const NAMED: [(&str, Self); 6] = [
        ("interior", Self::Interior),
        ("shared-edge", Self::SharedEdge),
        ("shared-vertex", Self::SharedVertex),
        ("outer-edge", Self::OuterEdge),
        ("outside", Self::Outside),
        ("behind", Self::Behind),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// None where either answer is right.
    pub fn hits(self) -> Option<bool> {
        (self != Self::OuterEdge).then_some(!matches!(self, Self::Outside | Self::Behind))
    }
}

#[derive(Clone, Debug)]
pub struct Aim {
    pub through: Through,
    /// The target is the mean of some corners, with these weights.
    weights: Vec<(usize, i64)>,
    /// For a shared edge, the corners that lie on either side of it; for a shared vertex, those around it.
    around: Vec<usize>,
}

pub fn aims(shape: Shape) -> Vec<Aim> {
    let (triangles, mut all) = (shape.triangles(), Vec::new());
    let mut add = |through, weights: &[(usize, i64)], around: &[usize]| {
        all.push(Aim { through, weights: weights.into(), around: around.into() })
    };
    let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]);
    for &[a, b, c] in triangles {
        add(Through::Interior, &[(a, 1), (b, 1), (c, 1)], &[]);
        add(Through::Behind, &[(a, 1), (b, 1), (c, 1)], &[]);
    }
    for [a, b, c] in edges() {
        match edges().find(|other| other[..2] == [b, a]) {
            // A half is exact in binary, and a third isn't.
            Some([.., d]) if a < b => {
                add(Through::SharedEdge, &[(a, 1), (b, 1)], &[c, d]);
                add(Through::SharedEdge, &[(a, 1), (b, 2)], &[c, d]);
            }
            Some(_) => {}
            None => {
                add(Through::OuterEdge, &[(a, 1), (b, 1)], &[]);
                add(Through::OuterEdge, &[(a, 1)], &[]);
                add(Through::Outside, &[(a, CLEARANCE / 2), (b, CLEARANCE / 2 + 1), (c, -1)], &[]);
            }
        }
    }
    if shape == Shape::Fan {
        add(Through::SharedVertex, &[(0, 1)], &[1, 2, 3]);
    }
    all.sort_by_key(|aim| aim.through as usize);
    all
}

impl Aim {
    fn offset(&self, corners: &[Point], origin: Point) -> Point {
        let sign = if self.through == Through::Behind { -1 } else { 1 };
        let part = |axis: usize| {
            self.weights.iter().map(|&(corner, weight)| weight * (corners[corner][axis] - origin[axis])).sum::<i64>()
        };
        [0, 1, 2].map(|axis| sign * part(axis))
    }

    /// Where two triangles are folded flat onto each other, the places just outside their crossing edges coincide.
    pub fn repeats(&self, earlier: &[Self], corners: &[Point], origin: Point) -> bool {
        let is_twin =
            |it: &Self| it.through == self.through && it.offset(corners, origin) == self.offset(corners, origin);
        self.through == Through::Outside && earlier.iter().any(is_twin)
    }

    /// The direction from this origin, unless the ray is not plainly what it is meant to be.
    pub fn direction(&self, shape: Shape, corners: &[Point], origin: Point) -> Option<Point> {
        let seen = |corner: usize| minus(corners[corner], origin);
        let direction = self.offset(corners, origin);
        let placed = |triangle: &[usize; 3]| -> Triangle { triangle.map(|corner| corners[corner]) };
        let meetings =
            shape.triangles().iter().map(|it| meeting(placed(it), origin, direction)).collect::<Option<Vec<_>>>()?;
        let has_target = |triangle: &[usize; 3]| self.weights.iter().all(|(corner, _)| triangle.contains(corner));
        let is_plain = match (self.through, &self.around[..]) {
            (Through::SharedEdge, &[one, other]) => {
                let side = |corner| volume(seen(self.weights[0].0), seen(self.weights[1].0), seen(corner)).signum();
                side(one) == -side(other)
            }
            (Through::SharedVertex, &[a, b, c]) => {
                let side = |one, other| volume(direction, seen(one), seen(other)).signum();
                (side(a, b) + side(b, c) + side(c, a)).abs() == 3
            }
            (Through::OuterEdge, _) => {
                shape.triangles().iter().zip(&meetings).all(|(it, met)| has_target(it) || *met == Meeting::Misses)
            }
            (Through::Outside | Through::Behind, _) => meetings.iter().all(|it| *it == Meeting::Misses),
            _ => true,
        };
        is_plain.then_some(direction)
    }
}
