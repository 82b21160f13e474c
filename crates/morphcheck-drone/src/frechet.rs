//! How unlike two paths are: the shortest leash on which both can be walked, neither going back.

use crate::vector::{Vector, between, distance, dot, minus, path_length};

/// Paths are compared at points this far apart, unless that makes too many.
const SPACING: f64 = 0.1;
const MOST_POINTS: f64 = 20_000.0;

fn evenly_spaced(path: &[Vector], spacing: f64) -> Vec<Vector> {
    let (mut points, mut ahead) = (Vec::new(), 0.0);
    for leg in path.windows(2) {
        let length = distance(leg[0], leg[1]);
        while ahead < length {
            points.push(between(leg[0], leg[1], ahead / length));
            ahead += spacing;
        }
        ahead -= length;
    }
    points.extend(path.last());
    points
}

fn squared(a: Vector, b: Vector) -> f64 {
    dot(minus(a, b), minus(a, b))
}

/// The squared leash of one walk, which always takes the nearest step.
fn greedy(a: &[Vector], b: &[Vector]) -> f64 {
    let (mut at, mut longest) = ((0, 0), squared(a[0], b[0]));
    loop {
        let steps = [(at.0 + 1, at.1 + 1), (at.0 + 1, at.1), (at.0, at.1 + 1)].into_iter();
        let leashes = steps.filter_map(|(i, j)| Some((squared(*a.get(i)?, *b.get(j)?), (i, j))));
        let Some((leash, next)) = leashes.min_by(|one, other| one.0.total_cmp(&other.0)) else { return longest };
        (at, longest) = (next, longest.max(leash));
    }
}

/// The Fréchet distance, to within the spacing. Neither path may be empty.
pub fn frechet(a: &[Vector], b: &[Vector]) -> f64 {
    let lengths = path_length(a) + path_length(b);
    if !lengths.is_finite() {
        return f64::NAN;
    }
    let spacing = SPACING.max(lengths / MOST_POINTS);
    let (a, b) = (evenly_spaced(a, spacing), evenly_spaced(b, spacing));
    // No pair beyond a known leash can be on the best walk, so alike paths fill only a narrow band of the table.
    let (known, mut row, mut band) = (greedy(&a, &b), vec![f64::INFINITY; b.len()], 0..0);
    for (i, &point) in a.iter().enumerate() {
        let (mut diagonal, mut left) = (if i == 0 { 0.0 } else { f64::INFINITY }, f64::INFINITY);
        let mut open: Option<std::ops::Range<usize>> = None;
        for j in band.start..b.len() {
            let leash = squared(point, b[j]).max(diagonal.min(left).min(row[j]));
            left = if leash <= known { leash } else { f64::INFINITY };
            diagonal = std::mem::replace(&mut row[j], left);
            if left.is_finite() {
                open.get_or_insert(j..j).end = j + 1;
            } else if j >= band.end {
                break;
            }
        }
        band = open.unwrap_or(0..0);
    }
    row[b.len() - 1].sqrt()
}

#[cfg(test)]
mod tests {
    use morphcheck::random::Rng;

    use super::*;

    #[test]
    fn order_matters_and_pace_does_not() {
        let line = |places: &[f64]| Vec::from_iter(places.iter().map(|&x| [x, 0.0, 0.0]));
        assert!(frechet(&line(&[0.0, 10.0]), &line(&[0.0, 1.0, 1.0, 9.5, 10.0])) < 0.11);
        assert_eq!(frechet(&line(&[0.0, 10.0]), &line(&[10.0, 0.0])), 10.0);
        assert!((frechet(&line(&[0.0, 10.0]), &line(&[0.0, 7.0, 3.0, 10.0])) - 2.0).abs() < 0.11);
    }

    #[test]
    fn the_band_gives_what_the_whole_table_does() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..200 {
            let [one, other] =
                [(); 2].map(|()| Vec::from_iter((0..rng.usize(1..6)).map(|_| [(); 3].map(|()| 2.0 * rng.f64()))));
            let (a, b) = (evenly_spaced(&one, SPACING), evenly_spaced(&other, SPACING));
            let mut table = vec![vec![f64::INFINITY; b.len() + 1]; a.len() + 1];
            table[0][0] = 0.0;
            for (i, j) in (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))) {
                table[i + 1][j + 1] = distance(a[i], b[j]).max(table[i][j].min(table[i][j + 1]).min(table[i + 1][j]));
            }
            assert_eq!(frechet(&one, &other), table[a.len()][b.len()]);
        }
    }
}
