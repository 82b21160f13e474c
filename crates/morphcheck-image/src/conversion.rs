//! What `as` does to an image that was read from a file.

use morphcheck_formula::Extent;
use morphcheck_formula::features::spatial_axes;
use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Header, Levels};

use crate::formats::with_header;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Gray,
    Rgb,
    /// Floats from 0 to 1.
    Unit,
    /// What the stored values stand for.
    Rescaled,
    Type(DType),
}

impl Conversion {
    pub fn named() -> impl Iterator<Item = (&'static str, Self)> {
        let types = DType::REAL.map(|dtype| (dtype.name(), Self::Type(dtype)));
        let colours = [("gray", Self::Gray), ("grey", Self::Gray), ("rgb", Self::Rgb)];
        let levels = [("unit", Self::Unit), ("rescaled", Self::Rescaled)];
        colours.into_iter().chain(levels).chain(types)
    }

    pub fn dtype(self, before: DType) -> DType {
        match self {
            Self::Gray | Self::Rgb if before == DType::Bool => DType::U8,
            Self::Gray | Self::Rgb => before,
            Self::Unit | Self::Rescaled => DType::F64,
            Self::Type(dtype) => dtype,
        }
    }

    /// Mixes colours along the axis that the layout names.
    fn apply_by_layout(self, image: &Array, layout: &str) -> Outcome<Array> {
        let Some(axis) = layout.find('C') else {
            let grey = self.dtype(image.dtype());
            return match self {
                Self::Gray => Self::Type(grey).apply(image.clone()),
                _ => error(format!("the layout {layout} has no axis for the colours")),
            };
        };
        let mut selection = Selection::whole(image);
        selection.axes[axis..].rotate_left(1);
        let mixed = self.apply(image.select(&selection).with_header(Some(Header::plain(layout.len() - 1).into())))?;
        if self == Self::Gray {
            let rest = layout.replacen('C', "", 1);
            let header = (rest.len() > 1).then(|| Header::laid_out(image.header.as_deref().cloned(), &rest).into());
            return Ok(mixed.with_header(header));
        }
        let mut selection = Selection::whole(&mixed);
        selection.axes[axis..].rotate_right(1);
        Ok(mixed.select(&selection).with_header(image.header.clone()))
    }

    pub fn apply(self, image: Array) -> Outcome<Array> {
        if matches!(self, Self::Gray | Self::Rgb) {
            image.known_letters()?;
            if let Some(layout) = image.stated_layout() {
                return self.apply_by_layout(&image, layout);
            }
        }
        let (dtype, axis, channels) = (self.dtype(image.dtype()), spatial_axes(&image), Extent::of(&image).channels);
        let converted = match self {
            Self::Gray | Self::Rgb if image.dtype() == DType::Bool => return self.apply(widened(&image, DType::U8)?),
            Self::Gray if image.shape().len() == axis => return Ok(image),
            Self::Gray if channels < 3 => image.select(&Selection::whole(&image).pick(axis, 0)),
            Self::Gray => {
                // ITU-R 601, in the fixed point that Pillow uses.
                let luma = |pixel: &[f64]| (pixel[0] * 19595.0 + pixel[1] * 38470.0 + pixel[2] * 7471.0) / 65536.0;
                let rounded = |level: f64| if dtype.is_float() { level } else { (level + 0.5).floor() };
                let levels: Vec<_> = image.floats().chunks_exact(channels).map(|pixel| rounded(luma(pixel))).collect();
                Array::from_floats(dtype, image.shape()[..axis].to_vec(), &levels)?
            }
            Self::Rgb => {
                let with_axis = image.reshaped([&image.shape()[..axis], &[channels]].concat());
                with_axis.gather(axis, if channels < 3 { [0, 0, 0] } else { [0, 1, 2] })?
            }
            Self::Unit => {
                return match image.dtype().int_range() {
                    Some((0, high)) => scaled(&image, (0.0, high as f64), dtype, (0.0, 1.0)),
                    _ => scaled(&image, own_range(&image), dtype, (0.0, 1.0)),
                };
            }
            Self::Rescaled if image.header.as_ref().is_some_and(|header| header.meaning.levels.is_tabulated) => {
                return error("its values are rescaled by a table, or frame by frame");
            }
            Self::Rescaled => return rescaled(image).cast(dtype),
            Self::Type(_) if image.dtype() == DType::Bool && dtype == DType::U8 => widened(&image, dtype)?,
            Self::Type(_) => match (image.cast(dtype), dtype.int_range()) {
                (Ok(fitting), _) => fitting,
                (_, range) => {
                    let range = range.map_or((0.0, 1.0), |(low, high)| (low as f64, high.min(1 << 52) as f64));
                    return scaled(&image, own_range(&image), dtype, range);
                }
            },
        };
        Ok(converted.with_header(image.header))
    }
}

/// In a wider unsigned dtype, with white still white.
pub fn widened(image: &Array, dtype: DType) -> Outcome<Array> {
    let white = |dtype: DType| (0.0, dtype.int_range().map_or(1.0, |(_, high)| high as f64));
    scaled(image, white(image.dtype()), dtype, white(dtype))
}

/// The values that the stored ones stand for, if the file says so.
pub fn rescaled(image: Array) -> Array {
    let Some([slope, intercept]) = image.header.as_ref().and_then(|header| header.meaning.levels.rescale) else {
        return image;
    };
    let values = image.floats().into_iter().flat_map(|value| (value * slope + intercept).to_ne_bytes());
    let real = Array::from_bytes(DType::F64, image.shape().to_vec(), values.collect()).with_header(image.header);
    with_header(real, |header| (header.meaning.levels.rescale, header.meaning.levels.white) = (None, None))
}

fn own_range(image: &Array) -> (f64, f64) {
    let finite = image.floats().into_iter().filter(|level| level.is_finite());
    finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), level| (low.min(level), high.max(level)))
}

fn scaled(image: &Array, from: (f64, f64), dtype: DType, to: (f64, f64)) -> Outcome<Array> {
    let share = |level: f64| if from.1 > from.0 { (level - from.0) / (from.1 - from.0) } else { 0.0 };
    let rounded = |level: f64| if dtype.is_float() { level } else { level.round() };
    let levels: Vec<_> = image.floats().into_iter().map(|level| rounded(to.0 + share(level) * (to.1 - to.0))).collect();
    let scaled = Array::from_floats(dtype, image.shape().to_vec(), &levels)?.with_header(image.header.clone());
    let Some(is_inverted) = image.header.as_ref().map(|header| header.meaning.levels.is_inverted) else {
        return Ok(scaled);
    };
    // The rescaling, window and white level described the old values, so only the inversion is kept.
    Ok(with_header(scaled, |header| header.meaning.levels = Levels { is_inverted, ..Levels::default() }))
}
