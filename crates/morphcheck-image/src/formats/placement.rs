//! What pictures say about how they are to be shown: which way up, and how large.

use image::metadata::Orientation;
use morphcheck_formula::Extent;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, Header};

use super::{Properties, with_header};

pub const INCH: f64 = 25.4;
/// What writers state for a picture that has no size.
const SCREEN_DPI: [f64; 2] = [72.0, 96.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// From 1 to 8, as in EXIF and TIFF.
    pub orientation: u8,
    /// Pixels in a unit of length, across and down.
    pub density: Option<[f64; 2]>,
    /// That unit in millimetres. Without it the density gives only a pixel's shape.
    pub unit: Option<f64>,
    /// The spacing is in millimetres, as ITK reads it. Else it counts in pixels' widths, whose length is the unit.
    pub is_measured: bool,
}

impl Placement {
    pub fn new(exif: Option<&[u8]>, density: Option<[f64; 2]>, unit: Option<f64>) -> Self {
        let exif = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
        let orientation = exif.and_then(Orientation::from_exif_chunk).map_or(1, Orientation::to_exif);
        let density = density.filter(|it| it.iter().all(|dots| dots.is_normal() && *dots > 0.0));
        Self { orientation, density, unit, is_measured: false }
    }

    /// The properties of the upright picture, from those of the stored one.
    pub fn describe(self, stored: Properties) -> Properties {
        let Extent { width, height, .. } = stored.extent;
        let extent =
            if self.orientation > 4 { Extent { width: height, height: width, ..stored.extent } } else { stored.extent };
        let resolution = self.density.zip(self.unit).map(|([across, _], unit)| across * INCH / unit);
        Properties { extent, resolution, ..stored }
    }

    /// Turns the picture upright, and gives it its spacing.
    pub fn apply(self, mut stored: Array) -> Array {
        let is_sized =
            |across: f64| self.unit.is_some_and(|unit| !SCREEN_DPI.contains(&(across * INCH / unit).round()));
        if let Some([across, down]) = self.density.filter(|&[across, down]| across != down || is_sized(across)) {
            stored = with_header(stored, |header| {
                let rows = header.spacing.len() - 2;
                let length = self.unit.filter(|_| self.is_measured).unwrap_or(across);
                header.spacing[rows..].copy_from_slice(&[length / down, length / across]);
                header.meaning.unit = self.unit.map(|unit| unit / length);
            });
        }
        let (rows, columns) = (spatial_axes(&stored) - 2, spatial_axes(&stored) - 1);
        let flips: &[usize] = match self.orientation {
            2 | 6 => &[columns],
            3 | 7 => &[rows, columns],
            4 | 8 => &[rows],
            5 => &[],
            _ => return stored,
        };
        let whole = Selection::whole(&stored);
        let turned = if self.orientation > 4 { whole.swap(rows, columns) } else { whole };
        stored.select(&flips.iter().copied().fold(turned, Selection::flip))
    }
}

/// Pixels in this many millimetres, across and down, if the image knows its size.
pub fn density(image: &Array, length: f64) -> Option<[f64; 2]> {
    let Header { spacing, meaning, .. } = image.header.as_deref()?;
    let (&[down, across], unit) = (spacing.last_chunk()?, meaning.unit?);
    Some([across, down].map(|step| length / (step * unit)))
}
