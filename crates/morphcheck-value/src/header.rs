//! What an image knows about itself besides its pixels.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::axes::{UNTOLD, is_spatial};
use super::meaning::{Meaning, World, is_default};
use super::selection::{Axis, Selection};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    /// The distance between samples along each spatial axis. Any further axes hold channels.
    pub spacing: Vec<f64>,
    /// Takes the indices along the first three axes, and a 1, to a place in the world.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub affine: Option<[[f64; 4]; 4]>,
    /// The steps along the further axes, if they are times or the like and no channels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub meaning: Meaning,
    /// A letter for each axis, as in NCHW, where the spacing alone doesn't tell which is which. The spacing then
    /// covers every axis up to the last spatial one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub layout: String,
}

impl Header {
    /// For an image with this many spatial axes and no stated geometry.
    pub fn plain(axes: usize) -> Self {
        Self { spacing: vec![1.0; axes], ..Self::default() }
    }

    /// With its axes along the world's, and its first sample at the origin.
    pub fn upright(spacing: Vec<f64>) -> Self {
        let step = |axis: usize| spacing.get(axis).filter(|_| axis < 3).copied().unwrap_or(1.0);
        let affine =
            std::array::from_fn(|row| std::array::from_fn(|column| if row == column { step(row) } else { 0.0 }));
        Self { spacing, affine: Some(affine), ..Self::default() }
    }

    /// With this layout, and with as much of `old` as agrees with it.
    pub fn laid_out(old: Option<Self>, layout: &str) -> Self {
        let axes = layout.rfind(is_spatial).map_or(2, |last| 2.max(last + 1));
        let fitted = old.map_or(Self::plain(axes), |old| match old.spacing.len() == axes {
            true => old,
            false => Self { meaning: Meaning { unit: None, ..old.meaning }, ..Self::plain(axes) },
        });
        Self { layout: layout.into(), ..fitted }
    }

    /// The header of a selection from the image.
    pub(super) fn after(&self, selection: &Selection) -> Option<Self> {
        let (placed, old) = (self.placed_after(selection), self.layout.as_bytes());
        if old.len() != selection.starts.len() {
            return placed;
        }
        let letter = |axis: &Axis| axis.source.map(|at| char::from(old[at])).or((axis.length == 1).then_some('N'));
        let moved = selection.axes.iter().map(letter).collect::<Option<String>>()?;
        if moved.len() < 2 || (self.layout == UNTOLD && moved != UNTOLD) {
            return None;
        }
        // A turned picture has its rows where the rows were.
        let mut space = self.layout.chars().filter(|&letter| is_spatial(letter) && moved.contains(letter));
        let letters = moved.chars().filter_map(|letter| if is_spatial(letter) { space.next() } else { Some(letter) });
        Some(Self::laid_out(placed, &String::from_iter(letters)))
    }

    /// The one under which every sample keeps its place in the world.
    fn placed_after(&self, selection: &Selection) -> Option<Self> {
        let is_spatial = |source: usize| source < self.spacing.len();
        let spatial =
            selection.axes.iter().map_while(|axis| Some((axis.source.filter(|&s| is_spatial(s))?, axis.step)));
        let spatial = Vec::from_iter(spatial);
        if spatial.len() < 2 || selection.axes[spatial.len()..].iter().any(|axis| axis.source.is_some_and(is_spatial)) {
            return None;
        }
        let spacing = spatial.iter().map(|&(source, step)| self.spacing[source] * step.abs() as f64).collect();
        let affine = self.affine.filter(|_| spatial.iter().all(|&(source, _)| source < 3)).map(|old| {
            // A slice keeps the direction of the axis that it was cut from, as its third.
            let dropped =
                (0..3).filter(|&source| spatial.iter().all(|&(kept, _)| kept != source)).map(|source| (source, 1));
            let columns: Vec<_> = spatial.iter().copied().chain(dropped).collect();
            self.moved(&selection.starts).affine.unwrap_or(old).map(|row| {
                let column = |at: usize| row[columns[at].0] * columns[at].1 as f64;
                [column(0), column(1), column(2), row[3]]
            })
        });
        let step = |axis: &Axis| Some(self.steps.get(axis.source? - self.spacing.len())? * axis.step.abs() as f64);
        let steps = selection.axes[spatial.len()..].iter().map_while(step).collect();
        Some(Self { spacing, affine, steps, meaning: self.meaning.clone(), layout: String::new() })
    }

    /// The header of the same grid, with its first sample at index `origin`.
    pub fn moved(&self, origin: &[isize]) -> Self {
        let origin = &origin[..origin.len().min(self.spacing.len())];
        let shift = |row: [f64; 4]| origin.iter().zip(&row[..3]).map(|(&start, step)| start as f64 * step).sum::<f64>();
        let affine = self.affine.map(|affine| affine.map(|row| [row[0], row[1], row[2], row[3] + shift(row)]));
        Self { affine, ..self.clone() }
    }

    /// The same places, with the world's axes and the unit of length of another file. What isn't known stays as it is.
    pub fn in_terms(&self, world: Option<World>, unit: Option<f64>) -> Self {
        let scale = self.meaning.unit.zip(unit).map_or(1.0, |(own, unit)| own / unit);
        let sign = if self.meaning.world.zip(world).is_some_and(|(own, world)| own != world) { -1.0 } else { 1.0 };
        let factors = [sign * scale, sign * scale, scale, 1.0];
        Self {
            spacing: self.spacing.iter().map(|step| step * scale).collect(),
            affine: self.affine.map(|rows| std::array::from_fn(|row| rows[row].map(|part| part * factors[row] + 0.0))),
            meaning: Meaning { world, unit: self.meaning.unit.map(|own| unit.unwrap_or(own)), ..self.meaning.clone() },
            ..self.clone()
        }
    }
}
