//! Gazebo's lidar has evenly spaced rows and columns. This finds such a raster that has all of a mission's rays.

use crate::mission::Lidar;

/// How far a row may lie from the ring that it stands for, in degrees. A rendered pixel is several times as wide.
const SLACK: f64 = 0.1;
const FEWEST_COLUMNS: usize = 8;

/// Evenly spaced angles, in radians.
#[derive(Debug, PartialEq)]
pub struct Fan {
    pub count: usize,
    pub first: f64,
    pub last: f64,
}

pub struct Raster {
    pub columns: Fan,
    pub rows: Fan,
    /// Where each of the mission's rays lies in Gazebo's scan.
    pub rays: Vec<usize>,
}

impl Raster {
    pub fn new(lidar: &Lidar) -> Self {
        let stride = FEWEST_COLUMNS.div_ceil(lidar.rays);
        let (count, first) = (lidar.rays * stride, lidar.own_angle(0));
        let spacing = match lidar.fov {
            Some(degrees) if lidar.rays == 1 => degrees.to_radians(),
            _ => lidar.own_angle(1) - first,
        } / stride as f64;
        let count = if lidar.fov.is_some() && lidar.rays > 1 { count + 1 - stride } else { count };
        let extreme = |choose: fn(f64, f64) -> f64| lidar.elevations.iter().copied().reduce(choose).unwrap_or(0.0);
        let (low, high) = (extreme(f64::min), extreme(f64::max));
        let row_of = |degrees: f64, gaps: usize| {
            let spacing = (high - low) / gaps.max(1) as f64;
            let row = if gaps == 0 { 0.0 } else { ((degrees - low) / spacing).round() };
            ((low + row * spacing - degrees).abs() <= SLACK).then_some(row as usize)
        };
        let fitted = |gaps| Some((gaps, lidar.elevations.iter().map(|&it| row_of(it, gaps)).collect::<Option<_>>()?));
        let (gaps, rows): (_, Vec<_>) = (0..).find_map(fitted).expect("rows that are close enough fit any rings");
        let last = if gaps == 0 { low } else { high };
        Self {
            columns: Fan { count, first, last: first + spacing * (count - 1) as f64 },
            rows: Fan { count: gaps + 1, first: low.to_radians(), last: last.to_radians() },
            rays: rows.iter().flat_map(|row| (row * count..(row + 1) * count).step_by(stride)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ray_is_found_where_it_points() {
        let rings: [&[f64]; 5] =
            [&[0.0], &[-12.0], &[3.0, 3.0], &[35.0, -20.0, 0.0], &[-89.0, -0.37, 1.234, 17.77, 88.1]];
        let fans = [1, 3, 360].into_iter().flat_map(|rays| [(rays, None), (rays, Some(100.0))]);
        for (elevations, (rays, fov)) in rings.into_iter().flat_map(|it| fans.clone().map(|fan| (it.to_vec(), fan))) {
            let lidar = Lidar { rays, elevations, fov, ..Lidar::default() };
            let Raster { columns, rows, rays } = Raster::new(&lidar);
            let angle =
                |fan: &Fan, at: usize| fan.first + (fan.last - fan.first) * at as f64 / (fan.count - 1).max(1) as f64;
            assert_eq!(rays.len(), lidar.ray_count());
            for ((ray, around), up) in rays.into_iter().zip(lidar.ray_angles()).zip(lidar.ray_elevations()) {
                assert!((angle(&columns, ray % columns.count) - around).abs() < 1e-9, "{lidar:?}");
                assert!((angle(&rows, ray / columns.count) - up).abs() <= SLACK.to_radians(), "{lidar:?}");
            }
        }
    }

    #[test]
    fn no_more_rows_are_rendered_than_the_rings_need() {
        let rows = |rings: &[f64]| Raster::new(&Lidar { elevations: rings.into(), ..Lidar::default() }).rows.count;
        assert_eq!(rows(&[0.0]), 1);
        assert_eq!(rows(&[-45.0, -15.0, -5.0, 0.0, 5.0, 15.0, 45.0]), 19);
    }
}
