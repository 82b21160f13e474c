//! Surfaces of one to three triangles that share edges, numbered so that each comes once.

use morphcheck::space::{binomial, combination, take_digit};

use crate::exact::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    /// On the edge from corner 0 to corner 1.
    Pair,
    /// Three that close around corner 0.
    Fan,
    /// Three in a row.
    Strip,
}

impl Shape {
    /// The corners of each triangle. Neighbours are wound alike.
    pub fn triangles(self) -> &'static [[usize; 3]] {
        match self {
            Self::Single => &[[0, 1, 2]],
            Self::Pair => &[[0, 1, 2], [1, 0, 3]],
            Self::Fan => &[[0, 1, 2], [0, 2, 3], [0, 3, 1]],
            Self::Strip => &[[0, 1, 2], [1, 0, 3], [0, 2, 4]],
        }
    }

    /// The corners in runs whose order makes no other surface.
    fn runs(self) -> &'static [usize] {
        match self {
            Self::Single => &[3],
            Self::Pair => &[2, 2],
            Self::Fan => &[1, 3],
            Self::Strip => &[1, 2, 1, 1],
        }
    }

    /// The ways to put it on so many points.
    pub fn count(self, mut points: u128) -> u128 {
        let ways = |&run: &usize| {
            points -= run as u128;
            binomial(points + run as u128, run).expect("the grid is small")
        };
        self.runs().iter().map(ways).product()
    }

    /// The corners of the surface with this rank, on a grid with so many points along each axis.
    pub fn corners(self, mut rank: u128, side: u128) -> Vec<Point> {
        let (mut free, mut corners) = (Vec::from_iter(0..side.pow(3)), Vec::new());
        for &run in self.runs() {
            let chosen = combination(take_digit(&mut rank, binomial(free.len() as u128, run).unwrap_or(1)), run);
            corners.extend(chosen.iter().map(|&at| grid_point(free[at as usize], side)));
            chosen.into_iter().rev().for_each(|at| _ = free.remove(at as usize));
        }
        corners
    }
}

pub fn grid_point(mut number: u128, side: u128) -> Point {
    [(); 3].map(|()| take_digit(&mut number, side) as i64)
}
