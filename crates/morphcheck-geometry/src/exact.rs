//! Where a ray meets a triangle, in whole numbers and so without error.

pub type Point = [i64; 3];
pub type Triangle = [Point; 3];

pub fn minus(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

/// Six times the signed volume that three vectors span.
pub fn volume(a: Point, b: Point, c: Point) -> i64 {
    (0..3).map(|axis| a[axis] * (b[(axis + 1) % 3] * c[(axis + 2) % 3] - b[(axis + 2) % 3] * c[(axis + 1) % 3])).sum()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    Misses,
    /// At an edge or a corner.
    Touches,
    Crosses,
}

/// None if the origin lies in the triangle's plane, as it does for every triangle without an area.
pub fn meeting(triangle: Triangle, origin: Point, direction: Point) -> Option<Meeting> {
    let [a, b, c] = triangle.map(|corner| minus(corner, origin));
    let facing = Some(volume(a, b, c).signum()).filter(|&sign| sign != 0)?;
    // These are the direction's coordinates in the basis of the corners, but for a positive factor.
    let least =
        [(b, c), (c, a), (a, b)].map(|(one, other)| facing * volume(direction, one, other)).into_iter().min()?;
    Some(match least {
        ..0 => Meeting::Misses,
        0 => Meeting::Touches,
        _ => Meeting::Crosses,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inside_edge_outside_and_behind_are_told_apart() {
        let triangle = [[0, 0, 0], [4, 0, 0], [0, 4, 0]];
        let towards = |x: i64, y: i64, z: i64| meeting(triangle, [1, 1, 2], [x - 1, y - 1, z - 2]);
        assert_eq!(towards(1, 2, 0), Some(Meeting::Crosses));
        assert_eq!([towards(2, 2, 0), towards(4, 0, 0)], [Some(Meeting::Touches); 2]);
        assert_eq!([towards(3, 2, 0), towards(1, 1, 4), towards(2, 1, 2)], [Some(Meeting::Misses); 3]);
        assert_eq!(meeting(triangle, [9, 9, 0], [-1, -1, 0]), None);
    }
}
