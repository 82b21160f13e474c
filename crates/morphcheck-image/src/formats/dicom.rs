//! DICOM, with its stored values: no rescaling, window or palette is applied. Several frames are a volume.

use std::io::{Cursor, Read, SeekFrom};

use dicom_core::value::PrimitiveValue;
use dicom_core::{DataElement, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::adapters::PixelDataObject;
use dicom_encoding::{Codec, TransferSyntaxIndex};
use dicom_object::file::ReadPreamble;
use dicom_object::{DefaultDicomObject as Object, FileMetaTableBuilder, InMemDicomObject, OpenFileOptions};
use dicom_transfer_syntax_registry::TransferSyntaxRegistry;
use morphcheck_formula::features::{Extent, spatial_axes};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Header};

use super::{Decoder, Failure, Properties, Source, picture, swapped_if};

const JPEG_LS: [&str; 2] = [uids::JPEGLS_LOSSLESS, uids::JPEGLS_NEAR_LOSSLESS];
/// The JPEG segment which says that the channels were stored without a colour transform.
const ADOBE_RGB: &[u8] = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0";
/// A UID from a UUID, which needs no registry.
const INSTANCE: &str = "2.25.184467440737095516151234567890123456";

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

/// The parser fills a buffer of whatever length an element claims, up to 4 GiB, before it reads any of it.
fn check_lengths(source: &mut dyn Source) -> Result<(), Failure> {
    const LONG: [&[u8; 2]; 13] =
        [b"OB", b"OD", b"OF", b"OL", b"OV", b"OW", b"SQ", b"SV", b"UC", b"UN", b"UR", b"UT", b"UV"];
    let (end, mut at) = (source.seek(SeekFrom::End(0))?, source.seek(SeekFrom::Start(132))?);
    let (mut syntax, mut is_in_pixels, mut head) = (String::new(), false, [0; 12]);
    while at + 12 <= end {
        source.read_exact(&mut head)?;
        let is_meta = head[..2] == [2, 0];
        if !is_meta && syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            break;
        }
        let is_big_endian = !is_meta && syntax == "1.2.840.10008.1.2.2";
        let number = |bytes: &[u8]| {
            let push = |total: u64, byte: &u8| total << 8 | u64::from(*byte);
            if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
        };
        let (tag, vr) = (Tag(number(&head[..2]) as u16, number(&head[2..4]) as u16), [head[4], head[5]]);
        let is_item = tag.0 == 0xfffe;
        let has_vr =
            !is_item && (is_meta || syntax != uids::IMPLICIT_VR_LITTLE_ENDIAN) && vr.iter().all(u8::is_ascii_uppercase);
        let (size, length) = match has_vr {
            true if LONG.contains(&&vr) || VR::from_binary(vr).is_none() => (12, number(&head[8..])),
            true => (8, number(&head[6..8])),
            false => (8, number(&head[4..8])),
        };
        let is_open = length == u64::from(u32::MAX);
        if !is_open && at + size + length > end {
            return Err(format!("it is cut short, or element {tag} has a wrong length").into());
        }
        // Sequences and their items are entered; the items of compressed pixels hold no elements.
        let is_sequence = if has_vr { vr == *b"SQ" } else { head[8..] == [0xfe, 0xff, 0, 0xe0] && length > 0 };
        let is_entered = is_open || if is_item { !is_in_pixels } else { is_sequence && tag != tags::PIXEL_DATA };
        is_in_pixels = if is_item { is_in_pixels && tag.1 == 0xe000 } else { tag == tags::PIXEL_DATA };
        let step = size + if is_entered { 0 } else { length };
        if tag == tags::TRANSFER_SYNTAX_UID && is_meta && !is_entered {
            let mut uid = vec![0; length as usize];
            source.seek_relative(size as i64 - 12)?;
            source.read_exact(&mut uid)?;
            syntax = String::from_utf8_lossy(&uid).trim_end_matches(['\0', ' ']).into();
        } else {
            source.seek_relative(step as i64 - 12)?;
        }
        at += step;
    }
    Ok(())
}

fn open(source: impl Read, options: OpenFileOptions) -> Result<Object, Failure> {
    Ok(options.read_preamble(ReadPreamble::Always).from_reader(source)?)
}

fn number(object: &Object, tag: Tag) -> Option<usize> {
    object.get(tag)?.to_int().ok()
}

/// An enhanced multi-frame file has its geometry in functional groups: the shared ones, or else its first frame's.
fn floats<const N: usize>(object: &Object, tag: Tag) -> Option<[f64; N]> {
    let grouped = |groups| {
        let group = object.get(groups)?.items()?.first()?;
        group.iter().find_map(|it| it.items()?.first()?.get(tag))
    };
    object
        .get(tag)
        .or_else(|| grouped(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE))
        .or_else(|| grouped(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE))?
        .to_multi_float64()
        .ok()
        .filter(|numbers| numbers.iter().all(|number| number.is_finite()))?
        .try_into()
        .ok()
}

fn properties(object: &Object) -> Result<Properties, Failure> {
    let (width, height) = number(object, tags::COLUMNS).zip(number(object, tags::ROWS)).ok_or("it holds no image")?;
    let count = |tag| number(object, tag).unwrap_or(1).max(1);
    let extent =
        Extent { width, height, depth: count(tags::NUMBER_OF_FRAMES), channels: count(tags::SAMPLES_PER_PIXEL) };
    let (bits, letter) =
        (count(tags::BITS_ALLOCATED), if number(object, tags::PIXEL_REPRESENTATION) == Some(1) { 'i' } else { 'u' });
    let dtype = DType::sized(letter, bits / 8)
        .filter(|_| bits % 8 == 0)
        .ok_or(format!("its {bits}-bit samples aren't read"))?;
    let resolution =
        floats(object, tags::PIXEL_SPACING).filter(|[_, across]| *across > 0.0).map(|[_, across]| 25.4 / across);
    Ok(Properties {
        resolution,
        ..Properties::new(extent, dtype, (number(object, tags::BITS_STORED).unwrap_or(bits) * extent.channels) as u32)
    })
}

/// The samples in the machine's byte order, and whether each channel lies in a plane of its own.
fn samples(object: &Object, extent: Extent, dtype: DType) -> Result<(Vec<u8>, bool), Failure> {
    let uid = object.meta().transfer_syntax();
    let syntax = TransferSyntaxRegistry.get(uid).ok_or(format!("its transfer syntax {uid} is unknown"))?;
    let colours = object.get(tags::PHOTOMETRIC_INTERPRETATION).and_then(|element| element.to_str().ok());
    let is_rgb = colours.is_some_and(|name| name.trim() == "RGB");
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
        _ if uid == uids::JPEG_BASELINE8_BIT && is_rgb => {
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
            let pixels = object.element(tags::PIXEL_DATA)?;
            // The parser has put 16-bit words in the machine's order already.
            let is_swapped = syntax.endianness() == dicom_encoding::Endianness::Big;
            if is_swapped && (dtype.size() > 2 || (dtype.size() == 2) != (pixels.vr() == VR::OW)) {
                return Err("big-endian pixels of this width aren't read".into());
            }
            return Ok((pixels.to_bytes()?.into_owned(), number(object, tags::PLANAR_CONFIGURATION) == Some(1)));
        }
    }
    Ok((swapped_if(false, bytes, dtype), false))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let object = open(Cursor::new(bytes), OpenFileOptions::new())?;
    let Properties { extent, dtype, .. } = properties(&object)?;
    let (mut bytes, is_planar) = samples(&object, extent, dtype)?;
    bytes.truncate(extent.width * extent.height * extent.depth * extent.channels * dtype.size());
    let mut image = picture(extent, dtype, bytes)?;
    if is_planar {
        let planes = image.reshaped(vec![extent.depth, extent.channels, extent.height * extent.width]);
        image = planes.select(&Selection::whole(&planes).swap(1, 2)).reshaped(image.shape().to_vec());
    }
    // The bits above those stored may hold anything, and a signed value has its sign in the highest stored one.
    if let Some(stored) = number(&object, tags::BITS_STORED).filter(|bits| (1..8 * dtype.size()).contains(bits)) {
        let is_signed = dtype.letter() == 'i';
        let kept = |value: i128| {
            if is_signed { value << (128 - stored) >> (128 - stored) } else { value & ((1 << stored) - 1) }
        };
        image = Array::from_ints(dtype, image.shape().to_vec(), &Vec::from_iter(image.ints().into_iter().map(kept)))
            .map_err(|_| "a value is out of range")?;
    }
    Ok(image.with_header(Some(header(&object, extent.depth > 1).into())))
}

/// One component of the cross product.
fn normal(row: &[f64], column: &[f64], at: usize) -> f64 {
    row[(at + 1) % 3] * column[(at + 2) % 3] - row[(at + 2) % 3] * column[(at + 1) % 3]
}

/// The affine is to the patient's own left-posterior-superior axes.
fn header(object: &Object, is_volume: bool) -> Header {
    let [down, across] = floats(object, tags::PIXEL_SPACING).unwrap_or([1.0; 2]);
    let [apart] =
        floats(object, tags::SPACING_BETWEEN_SLICES).or(floats(object, tags::SLICE_THICKNESS)).unwrap_or([1.0]);
    let place =
        floats::<6>(object, tags::IMAGE_ORIENTATION_PATIENT).zip(floats::<3>(object, tags::IMAGE_POSITION_PATIENT));
    let affine = place.map(|(cosines, origin)| {
        let (row, column) = cosines.split_at(3);
        let normal = |at| normal(row, column, at);
        let line = |at: usize| match is_volume {
            true => [normal(at) * apart, column[at] * down, row[at] * across, origin[at]],
            false => [column[at] * down, row[at] * across, normal(at) * apart, origin[at]],
        };
        [line(0), line(1), line(2), [0.0, 0.0, 0.0, 1.0]]
    });
    Header { spacing: [apart.abs(), down, across][usize::from(!is_volume)..].to_vec(), affine }
}

/// A secondary capture with the pixels and their geometry, and nothing about any patient.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let (Extent { width, height, depth, channels }, dtype, axes) =
        (Extent::of(image), image.dtype(), spatial_axes(image));
    if dtype == DType::Bool || dtype.is_float() || dtype.size() > 4 {
        return Err(format!("can't hold {dtype}"));
    }
    if image.is_empty() || !(2..=3).contains(&axes) || ![1, 3].contains(&channels) || width.max(height) > 0xffff {
        return Err("hold grey or RGB images and volumes only".into());
    }
    let text = |tag, vr, text: &str| DataElement::new(tag, vr, PrimitiveValue::from(text));
    let decimal = |number: &f64| {
        Some(number.to_string()).filter(|text| text.len() <= 16).unwrap_or_else(|| format!("{number:.8e}"))
    };
    let decimals = |tag, numbers: &[f64]| {
        DataElement::new(tag, VR::DS, PrimitiveValue::Strs(numbers.iter().map(decimal).collect()))
    };
    let bits = 8 * dtype.size();
    let shorts = [
        (tags::ROWS, height),
        (tags::COLUMNS, width),
        (tags::SAMPLES_PER_PIXEL, channels),
        (tags::PLANAR_CONFIGURATION, 0),
        (tags::BITS_ALLOCATED, bits),
        (tags::BITS_STORED, bits),
        (tags::HIGH_BIT, bits - 1),
        (tags::PIXEL_REPRESENTATION, usize::from(dtype.letter() == 'i')),
    ];
    let mut elements =
        Vec::from_iter(shorts.map(|(tag, number)| DataElement::new(tag, VR::US, PrimitiveValue::from(number as u16))));
    let spacing = image.header.as_ref().map_or(vec![1.0; axes], |header| header.spacing.clone());
    elements.extend([
        text(tags::SOP_CLASS_UID, VR::UI, uids::SECONDARY_CAPTURE_IMAGE_STORAGE),
        text(tags::SOP_INSTANCE_UID, VR::UI, INSTANCE),
        text(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, if channels == 1 { "MONOCHROME2" } else { "RGB" }),
        text(tags::NUMBER_OF_FRAMES, VR::IS, &depth.to_string()),
        decimals(tags::PIXEL_SPACING, &spacing[axes - 2..]),
        DataElement::new(
            tags::PIXEL_DATA,
            if bits == 8 { VR::OB } else { VR::OW },
            PrimitiveValue::from(swapped_if(false, image.bytes().to_vec(), dtype)),
        ),
    ]);
    let mut apart = spacing[0];
    if let Some(affine) = image.header.as_ref().and_then(|header| header.affine) {
        let column = |at: usize, length: f64| [0, 1, 2].map(|row| affine[row][at] / length);
        let cosines = [axes - 1, axes - 2].map(|axis| column(axis, spacing[axis]));
        // The file has no other way to say that its frames run against their normal.
        let along = (0..3).map(|at| normal(&cosines[0], &cosines[1], at) * affine[at][0]).sum::<f64>();
        apart = if along < 0.0 { -apart } else { apart };
        elements.extend([
            decimals(tags::IMAGE_ORIENTATION_PATIENT, cosines.as_flattened()),
            decimals(tags::IMAGE_POSITION_PATIENT, &column(3, 1.0)),
        ]);
    }
    elements.extend((axes == 3).then(|| decimals(tags::SPACING_BETWEEN_SLICES, &[apart])));
    let mut file = Vec::new();
    let object = InMemDicomObject::from_element_iter(elements)
        .with_meta(FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN));
    object.map_err(|error| error.to_string())?.write_all(&mut file).map_err(|error| error.to_string())?;
    Ok(file)
}
