//! DICOM's photometric interpretations.

use dicom_dictionary_std::{tags, uids};
use morphcheck_formula::Extent;
use morphcheck_value::{Array, DType};

use super::{Object, number, text};
use crate::formats::Failure;
use crate::formats::colour::YCbCr;

/// Their decoders give RGB for luma and chroma.
pub const LOSSY_JPEG: [&str; 2] = [uids::JPEG_BASELINE8_BIT, uids::JPEG_EXTENDED12_BIT];
const JPEG_2000: [&str; 2] = ["1.2.840.10008.1.2.4.9", "1.2.840.10008.1.2.4.20"];

#[derive(Clone, Copy, PartialEq)]
pub enum Colours {
    Grey {
        is_inverted: bool,
    },
    Rgb,
    Palette,
    YCbCr,
    /// Luma and chroma that the codec turns into RGB.
    Decoded,
}

impl Colours {
    pub fn of(object: &Object, extent: Extent, dtype: DType) -> Result<Self, Failure> {
        let (name, syntax) = (text(object, tags::PHOTOMETRIC_INTERPRETATION), object.meta().transfer_syntax());
        let has_bytes = dtype == DType::U8 && number(object, tags::BITS_STORED).is_none_or(|bits| bits == 8);
        Ok(match (name.as_deref(), extent.channels) {
            (Some("MONOCHROME2") | None, 1) => Self::Grey { is_inverted: false },
            (Some("MONOCHROME1"), 1) => Self::Grey { is_inverted: true },
            (Some("PALETTE COLOR"), 1) if dtype.size() <= 2 => Self::Palette,
            (Some("RGB") | None, 3) => Self::Rgb,
            (Some("YBR_FULL" | "YBR_FULL_422"), 3) if LOSSY_JPEG.contains(&syntax) => Self::Decoded,
            (Some("YBR_FULL" | "YBR_FULL_422"), 3) if has_bytes => Self::YCbCr,
            (Some("YBR_RCT" | "YBR_ICT"), 3) if JPEG_2000.iter().any(|it| syntax.starts_with(it)) => Self::Decoded,
            (name, samples) => {
                let name = name.unwrap_or("(none)");
                return Err(format!("its photometric interpretation, {name} in {samples} x {dtype}, isn't read").into());
            }
        })
    }

    /// Greys stay as they are.
    pub fn to_rgb(self, image: Array, object: &Object) -> Result<Array, Failure> {
        match self {
            Self::YCbCr => {
                let mut pixels = image.bytes().to_vec();
                YCbCr::FULL.to_rgb(&mut pixels);
                Ok(image.with_bytes(image.shape().to_vec(), pixels))
            }
            Self::Palette => looked_up(&image, object),
            _ => Ok(image),
        }
    }
}

/// A palette's colours are as deep as its indices.
pub fn palette_dtype(indices: DType) -> DType {
    if indices.size() == 1 { DType::U8 } else { DType::U16 }
}

fn looked_up(indices: &Array, object: &Object) -> Result<Array, Failure> {
    let descriptor = object.element(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR)?.to_multi_int::<i32>()?;
    let [count, first, bits] = descriptor[..] else { return Err("its palette's descriptor is wrong".into()) };
    let count = if count as u16 == 0 { 1 << 16 } else { usize::from(count as u16) };
    let first = if indices.dtype().letter() == 'i' { i128::from(first as i16) } else { i128::from(first as u16) };
    let dtype = palette_dtype(indices.dtype());
    let table = |tag| -> Result<Vec<u16>, Failure> {
        let bytes = object.get(tag).ok_or("its palette is missing, or segmented, which isn't read")?.to_bytes()?;
        let entries: Vec<u16> = match bytes.len() {
            length if length >= 2 * count => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
            length if length >= count && bits == 8 => bytes.iter().copied().map(u16::from).collect(),
            _ => return Err("its palette is too short".into()),
        };
        let is_narrow = bits == 8 && entries.iter().all(|&entry| entry < 256);
        let wide = entries.into_iter().map(|entry| if is_narrow { entry * 257 } else { entry });
        Ok(wide.map(|entry| if dtype == DType::U8 { entry >> 8 } else { entry }).collect())
    };
    let tables = [
        table(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
        table(tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
        table(tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
    ];
    let mut bytes = Vec::with_capacity(3 * indices.bytes().len());
    for index in indices.elements().blocks::<i128>().flatten() {
        for level in tables.iter().map(|table| table[(index - first).clamp(0, count as i128 - 1) as usize]) {
            if dtype == DType::U8 { bytes.push(level as u8) } else { bytes.extend(level.to_ne_bytes()) }
        }
    }
    Ok(Array::from_bytes(dtype, [indices.shape(), &[3]].concat(), bytes))
}

/// From `YBR_FULL_422`, in which two neighbours share their chroma.
pub fn with_all_chroma(stored: &[u8], extent: Extent) -> Result<Vec<u8>, Failure> {
    if extent.width % 2 == 1 || stored.len() >= 3 * extent.width * extent.height * extent.depth {
        return Err("its pixels are not laid out as YBR_FULL_422 says".into());
    }
    Ok(stored.as_chunks().0.iter().flat_map(|&[left, right, blue, red]| [left, blue, red, right, blue, red]).collect())
}
