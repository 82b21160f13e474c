//! What a page's tags say about its samples.

use morphcheck_formula::Extent;
use morphcheck_value::DType;
use tiff::tags::Tag;

use super::{Reader, number, numbers};
use crate::formats::colour::YCbCr;
use crate::formats::{Failure, finite, flat};

const INK_SET: Tag = Tag::Unknown(332);
const DOT_RANGE: Tag = Tag::Unknown(336);
const YCBCR_COEFFICIENTS: Tag = Tag::Unknown(529);
const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
const JPEG: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Colours {
    Grey,
    Rgb,
    Palette,
    Inks,
    YCbCr(YCbCr),
}

/// What the samples after a pixel's colour are.
#[derive(Clone, Copy, PartialEq)]
pub enum Extra {
    /// Also if there are none.
    Alpha,
    MultipliedAlpha,
    Bands,
}

#[derive(Clone, PartialEq)]
pub struct Page {
    /// As it is stored: a palette's indices are one channel.
    pub extent: Extent,
    pub bits: u32,
    pub dtype: DType,
    pub colours: Colours,
    pub extra: Extra,
    /// All the reds, then the greens, then the blues.
    pub palette: Vec<u16>,
    pub orientation: u8,
    pub is_bit_reversed: bool,
    /// The height of a tile, if each channel has tiles of its own; else 1.
    pub planar_tile: usize,
}

impl Page {
    pub fn read(reader: &mut Reader) -> Result<Self, Failure> {
        let bits = number(reader, Tag::BitsPerSample, 1);
        let dtype = match (number(reader, Tag::SampleFormat, 1), bits) {
            (1, 1) => Some(DType::Bool),
            (1, 2..=16) => DType::sized('u', bits.div_ceil(8)),
            (format @ 1..=3, 8 | 16 | 32 | 64) => DType::sized(['u', 'i', 'f'][format - 1], bits / 8),
            _ => None,
        };
        let dtype = dtype.ok_or(format!("its {bits}-bit samples are of a type that isn't read"))?;
        if number(reader, IMAGE_DEPTH, 1) > 1 {
            return Err("pages with an ImageDepth aren't read".into());
        }
        let channels = number(reader, Tag::SamplesPerPixel, 1);
        let colours = colours(reader, bits, dtype, channels)?;
        let own = match colours {
            Colours::Grey | Colours::Palette => 1,
            Colours::Rgb | Colours::YCbCr(_) => 3,
            Colours::Inks => 4,
        };
        let extra = match (channels.checked_sub(own), &numbers(reader, Tag::ExtraSamples)[..]) {
            (None, _) => return Err(format!("its colours need {own} samples, and it has {channels}").into()),
            (Some(0), _) | (Some(1), [2.0] | []) => Extra::Alpha,
            (Some(1), [1.0]) if bits.is_multiple_of(8) => Extra::MultipliedAlpha,
            (_, kinds) if kinds.contains(&1.0) => return Err("this form of premultiplied alpha isn't read".into()),
            _ => Extra::Bands,
        };
        Ok(Self {
            extent: flat(number(reader, Tag::ImageWidth, 0), number(reader, Tag::ImageLength, 0), channels),
            bits: bits as u32,
            dtype,
            colours,
            extra,
            palette: if colours == Colours::Palette { reader.get_tag_u16_vec(Tag::ColorMap)? } else { Vec::new() },
            orientation: number(reader, Tag::Orientation, 1).min(9) as u8,
            is_bit_reversed: number(reader, Tag::FillOrder, 1) == 2 && number(reader, Tag::Compression, 1) != JPEG,
            planar_tile: match number(reader, Tag::PlanarConfiguration, 1) {
                2 => number(reader, Tag::TileLength, 1).clamp(1, 1 << 16),
                _ => 1,
            },
        })
    }
}

fn colours(reader: &mut Reader, bits: usize, dtype: DType, channels: usize) -> Result<Colours, Failure> {
    let is_unsigned = matches!(dtype.letter(), 'u' | 'b') && !dtype.is_float();
    let refused = match number(reader, Tag::PhotometricInterpretation, 1) {
        0 if !is_unsigned || channels > 1 => "white-is-zero in signed numbers, floats or several channels".into(),
        0 | 1 => return Ok(Colours::Grey),
        2 => return Ok(Colours::Rgb),
        3 if is_unsigned && channels == 1 && bits <= 16 => return Ok(Colours::Palette),
        3 => "a palette with alpha, or with such indices,".into(),
        4 => "a transparency mask".into(),
        5 if number(reader, INK_SET, 1) != 1 => "a set of inks other than CMYK".into(),
        5 if !is_unsigned || ![8, 16].contains(&bits) => "CMYK in other than 8 or 16 unsigned bits".into(),
        5 if numbers(reader, DOT_RANGE).chunks(2).any(|it| it != [0.0, f64::from((1 << bits) - 1)]) => {
            "CMYK with a DotRange".into()
        }
        5 => return Ok(Colours::Inks),
        6 if (channels, bits, dtype) == (3, 8, DType::U8) => {
            let weights = finite(numbers(reader, YCBCR_COEFFICIENTS)).unwrap_or(YCbCr::FULL.weights);
            // A JPEG stream has the full range, whatever the tag says.
            let codes =
                finite(numbers(reader, REFERENCE_BLACK_WHITE)).filter(|_| number(reader, Tag::Compression, 1) != JPEG);
            return Ok(Colours::YCbCr(YCbCr { weights, codes: codes.unwrap_or(YCbCr::FULL.codes) }));
        }
        6 => "YCbCr in other than three 8-bit channels".into(),
        8..=10 => "L*a*b* colour".into(),
        32803 | 34892 => "a camera's raw data".into(),
        other => format!("the photometric interpretation {other}"),
    };
    Err(format!("{refused} isn't read").into())
}
