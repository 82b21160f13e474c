//! DICOM. Greys are the stored values, with their rescaling in the header; colours are RGB. Several frames are a volume.

mod colour;
mod geometry;
mod lengths;
mod write;

use std::io::{Cursor, Read};

use dicom_core::{Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::adapters::PixelDataObject;
use dicom_encoding::{Codec, TransferSyntaxIndex};
use dicom_object::file::ReadPreamble;
use dicom_object::{DefaultDicomObject as Object, InMemDicomObject as Item, OpenFileOptions};
use dicom_transfer_syntax_registry::TransferSyntaxRegistry;
use morphcheck_formula::Extent;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Levels};

use self::colour::Colours;
use self::lengths::check_lengths;
pub use self::write::encode;
use super::placement::INCH;
use super::{Decoder, Failure, Properties, finite, picture, swapped_if};

/// Tags that say what the values mean, and stay true after a flip, turn or crop. A command's file gets them too.
const KEPT: [(&str, Tag, VR); 6] = [
    ("Modality", tags::MODALITY, VR::CS),
    ("RescaleType", tags::RESCALE_TYPE, VR::LO),
    ("Units", tags::UNITS, VR::CS),
    ("DoseUnits", tags::DOSE_UNITS, VR::CS),
    ("DoseType", tags::DOSE_TYPE, VR::CS),
    ("FrameTime", tags::FRAME_TIME, VR::DS),
];
const JPEG_LS: [&str; 2] = [uids::JPEGLS_LOSSLESS, uids::JPEGLS_NEAR_LOSSLESS];
/// The JPEG segment which says that the channels were stored without a colour transform.
const ADOBE_RGB: &[u8] = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0";

pub const DECODER: Decoder = Decoder {
    name: "DICOM",
    extensions: &["dcm", "dicom"],
    is_own: |head| head.get(128..132) == Some(b"DICM"),
    inspect: |source| {
        check_lengths(source)?;
        source.rewind()?;
        properties(&open(source, OpenFileOptions::new().read_until(tags::PIXEL_DATA))?)
    },
    decode,
};

fn open(source: impl Read, options: OpenFileOptions) -> Result<Object, Failure> {
    Ok(options.read_preamble(ReadPreamble::Always).from_reader(source)?)
}

fn number(item: &Item, tag: Tag) -> Option<usize> {
    item.get(tag)?.to_int().ok()
}

fn text(item: &Item, tag: Tag) -> Option<String> {
    let element = item.get(tag)?;
    let text = match element.vr() {
        VR::UN => String::from_utf8_lossy(&element.to_bytes().ok()?).into_owned(),
        _ => element.to_str().ok()?.into_owned(),
    };
    Some(text.trim_matches([' ', '\0']).to_owned()).filter(|text| !text.is_empty())
}

/// A writer that doesn't know an element, or finds it too long, leaves its decimals as bytes of no type.
fn decimals(item: &Item, tag: Tag) -> Option<Vec<f64>> {
    let element = item.get(tag)?;
    match element.vr() {
        VR::UN => text(item, tag)?.split('\\').map(|number| number.trim().parse().ok()).collect(),
        _ => element.to_multi_float64().ok(),
    }
}

fn items(item: &Item, tag: Tag) -> &[Item] {
    item.get(tag).and_then(|sequence| sequence.items()).unwrap_or_default()
}

/// Each frame's numbers, or one list for them all. An enhanced multi-frame file has them in functional groups.
fn by_frame(object: &Object, tag: Tag) -> Vec<Vec<f64>> {
    let own = |item: &Item| decimals(item, tag).filter(|numbers| !numbers.is_empty());
    let grouped = |group: &Item| group.iter().find_map(|it| own(it.items()?.first()?));
    let each = Vec::from_iter(items(object, tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).iter().filter_map(grouped));
    let shared = || items(object, tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE).iter().find_map(grouped);
    let detector = || items(object, tags::DETECTOR_INFORMATION_SEQUENCE).iter().find_map(own);
    if each.is_empty() { shared().or_else(|| own(object)).or_else(detector).into_iter().collect() } else { each }
}

/// Those of the first frame.
fn floats<const N: usize>(object: &Object, tag: Tag) -> Option<[f64; N]> {
    finite(by_frame(object, tag).into_iter().next()?)
}

/// Whether frames differ by more than the rounding of decimals.
fn varies(object: &Object, tag: Tag, least: f64) -> bool {
    let frames = by_frame(object, tag);
    frames.iter().any(|it| it.iter().zip(&frames[0]).any(|(a, b)| (a - b).abs() > least + 1e-4 * b.abs()))
}

/// The size and dtype as stored, before any palette.
fn stored(object: &Object) -> Result<(Extent, DType), Failure> {
    let (width, height) = number(object, tags::COLUMNS).zip(number(object, tags::ROWS)).ok_or("it holds no image")?;
    let count = |tag| number(object, tag).unwrap_or(1).max(1);
    let extent =
        Extent { width, height, depth: count(tags::NUMBER_OF_FRAMES), channels: count(tags::SAMPLES_PER_PIXEL) };
    let letter = match number(object, tags::PIXEL_REPRESENTATION) {
        _ if float_pixels(object).is_some() => 'f',
        Some(1) => 'i',
        _ => 'u',
    };
    let bits = count(tags::BITS_ALLOCATED);
    let dtype = DType::sized(letter, bits / 8).filter(|_| bits % 8 == 0);
    Ok((extent, dtype.ok_or(format!("its {bits}-bit samples aren't read"))?))
}

fn float_pixels(object: &Object) -> Option<Tag> {
    [tags::FLOAT_PIXEL_DATA, tags::DOUBLE_FLOAT_PIXEL_DATA].into_iter().find(|&tag| object.get(tag).is_some())
}

fn properties(object: &Object) -> Result<Properties, Failure> {
    let (mut extent, mut dtype) = stored(object)?;
    let bits = number(object, tags::BITS_STORED).unwrap_or(8 * dtype.size()) * extent.channels;
    if Colours::of(object, extent, dtype)? == Colours::Palette {
        (extent.channels, dtype) = (3, colour::palette_dtype(dtype));
    }
    let (header, no_volume) = geometry::read(object, extent.depth)?;
    let resolution = header.meaning.unit.zip(header.spacing.last()).map(|(_, across)| INCH / across);
    Ok(Properties { resolution, no_volume, ..Properties::new(extent, dtype, bits as u32) })
}

/// The samples in the machine's byte order, and whether each channel lies in a plane of its own.
fn samples(object: &Object, extent: Extent, dtype: DType) -> Result<(Vec<u8>, bool), Failure> {
    let uid = object.meta().transfer_syntax();
    let syntax = TransferSyntaxRegistry.get(uid).ok_or(format!("its transfer syntax {uid} is unknown"))?;
    let is_rgb = Colours::of(object, extent, dtype)? == Colours::Rgb;
    let mut bytes = Vec::new();
    match syntax.codec() {
        _ if JPEG_LS.contains(&uid) && extent.channels == 1 && dtype.size() <= 2 => {
            for frame in 0..extent.depth as u32 {
                let stream = object.frame_pixel_data(frame).ok_or("a frame is missing")?;
                let (levels, ..) = jpegls::decode(&stream, extent.width as u32, extent.height as u32)?;
                bytes.extend(levels.into_iter().flat_map(|level| level.to_le_bytes().into_iter().take(dtype.size())));
            }
        }
        // Left to itself, a JPEG decoder takes three channels for YCbCr.
        _ if colour::LOSSY_JPEG.contains(&uid) && is_rgb => {
            for frame in 0..extent.depth as u32 {
                let stream = object.frame_pixel_data(frame).ok_or("a frame is missing")?;
                let (start, rest) = stream.split_at_checked(2).ok_or("a frame is empty")?;
                let marker = if rest.get(4..8) == Some(b"JFIF") { &[] } else { ADOBE_RGB };
                bytes.extend_from_slice(super::decode(&[start, marker, rest].concat())?.bytes());
            }
        }
        Codec::EncapsulatedPixelData(Some(reader), _) => reader.decode(object, &mut bytes)?,
        Codec::EncapsulatedPixelData(None, _) => {
            return Err(format!("its compression, {}, isn't read", syntax.name()).into());
        }
        _ => {
            let pixels = object.element(float_pixels(object).unwrap_or(tags::PIXEL_DATA))?;
            // The parser has put 16-bit words in the machine's order already.
            let is_swapped = syntax.endianness() == dicom_encoding::Endianness::Big;
            if is_swapped && (dtype.size() > 2 || (dtype.size() == 2) != (pixels.vr() == VR::OW)) {
                return Err("big-endian pixels of this width aren't read".into());
            }
            if text(object, tags::PHOTOMETRIC_INTERPRETATION).as_deref() == Some("YBR_FULL_422") {
                return Ok((colour::with_all_chroma(&pixels.to_bytes()?, extent)?, false));
            }
            return Ok((pixels.to_bytes()?.into_owned(), number(object, tags::PLANAR_CONFIGURATION) == Some(1)));
        }
    }
    Ok((swapped_if(false, bytes, dtype), false))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let object = open(Cursor::new(bytes), OpenFileOptions::new())?;
    let (extent, dtype) = stored(&object)?;
    let (mut bytes, is_planar) = samples(&object, extent, dtype)?;
    bytes.truncate(extent.width * extent.height * extent.depth * extent.channels * dtype.size());
    let mut image = picture(extent, dtype, bytes)?;
    if is_planar {
        let planes = image.reshaped(vec![extent.depth, extent.channels, extent.height * extent.width]);
        image = planes.select(&Selection::whole(&planes).swap(1, 2)).reshaped(image.shape().to_vec());
    }
    // The bits beside those stored may hold anything, and a signed value has its sign in the highest stored one.
    let bits =
        number(&object, tags::BITS_STORED).filter(|bits| (1..8 * dtype.size()).contains(bits) && !dtype.is_float());
    if let Some(bits) = bits {
        // A codec gives the stored bits alone.
        let is_native = object.get(tags::PIXEL_DATA).is_some_and(|pixels| pixels.fragments().is_none());
        let high = number(&object, tags::HIGH_BIT).filter(|high| is_native && (bits..8 * dtype.size()).contains(high));
        let (is_signed, above) = (dtype.letter() == 'i', 127 - high.unwrap_or(bits - 1));
        let kept = |value: i128| (value << above >> (128 - bits)) & if is_signed { -1 } else { (1 << bits) - 1 };
        image = Array::from_ints(dtype, image.shape().to_vec(), &Vec::from_iter(image.ints().into_iter().map(kept)))
            .map_err(|_| "a value is out of range")?;
    }
    let colours = Colours::of(&object, extent, dtype)?;
    let mut header = geometry::read(&object, extent.depth)?.0;
    header.meaning.tags = KEPT.iter().filter_map(|&(name, tag, _)| Some((name.into(), text(&object, tag)?))).collect();
    if let Colours::Grey { is_inverted } = colours {
        let white = bits.filter(|_| dtype.letter() == 'u').map(|bits| (1 << bits) - 1);
        header.meaning.levels = Levels { is_inverted, white, ..levels(&object) };
    }
    Ok(colours.to_rgb(image, &object)?.with_header(Some(header.into())))
}

fn levels(object: &Object) -> Levels {
    let first = |tag| by_frame(object, tag).first().map(|numbers| numbers[0]).filter(|number| number.is_finite());
    let slope = first(tags::DOSE_GRID_SCALING).or(first(tags::RESCALE_SLOPE)).filter(|&slope| slope != 0.0);
    let rescale = [slope.unwrap_or(1.0), first(tags::RESCALE_INTERCEPT).unwrap_or(0.0)];
    let is_tabulated = !items(object, tags::MODALITY_LUT_SEQUENCE).is_empty()
        || [tags::RESCALE_SLOPE, tags::RESCALE_INTERCEPT].into_iter().any(|tag| varies(object, tag, 0.0));
    Levels {
        rescale: Some(rescale).filter(|&rescale| rescale != [1.0, 0.0] && !is_tabulated),
        is_tabulated,
        window: first(tags::WINDOW_CENTER).zip(first(tags::WINDOW_WIDTH)).map(Into::into),
        ..Levels::default()
    }
}
