//! DICOM files for commands: the pixels, where they lie and what they stand for, and nothing about any patient.

use dicom_core::value::{DataSetSequence, PrimitiveValue};
use dicom_core::{DataElement, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::FileMetaTableBuilder;
use dicom_object::mem::InMemElement as Element;
use morphcheck_formula::Extent;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::{Array, DType, Header, Levels, World};

use super::{Item, KEPT};
use crate::formats::{cross, dot, swapped_if, white};

/// A UID from a UUID, which needs no registry.
const INSTANCE: &str = "2.25.184467440737095516151234567890123456";

fn text(tag: Tag, vr: VR, text: &str) -> Element {
    DataElement::new(tag, vr, PrimitiveValue::from(text))
}

/// Each in at most 16 characters.
fn decimals(tag: Tag, numbers: &[f64]) -> Element {
    let decimal = |number: &f64| {
        let mut rounded = (0..15).rev().map(|digits| format!("{number:.digits$e}"));
        Some((number + 0.0).to_string()).filter(|it| it.len() <= 16).or_else(|| rounded.find(|it| it.len() <= 16))
    };
    DataElement::new(tag, VR::DS, PrimitiveValue::Strs(numbers.iter().filter_map(decimal).collect()))
}

fn sequence(tag: Tag, items: impl IntoIterator<Item = Vec<Element>>) -> Element {
    DataElement::new(tag, VR::SQ, DataSetSequence::from(Vec::from_iter(items.into_iter().map(Item::from_element_iter))))
}

/// At the top, where most readers look, and for several frames in functional groups too, which place each one.
fn geometry(header: &Header, frames: usize, is_dose: bool) -> Result<Vec<Element>, String> {
    let axes = header.spacing.len();
    let Some(affine) = header.affine else {
        let apart = (axes == 3).then(|| decimals(tags::SPACING_BETWEEN_SLICES, &header.spacing[..1]));
        return Ok([decimals(tags::PIXEL_SPACING, &header.spacing[axes - 2..])].into_iter().chain(apart).collect());
    };
    let column = |at: usize| [0, 1, 2].map(|row| affine[row][at]);
    let (origin, step) = (column(3), column(if axes == 3 { 0 } else { 2 }));
    let [down, across] = [axes - 2, axes - 1].map(|axis| dot(column(axis), column(axis)).sqrt());
    let cosines = [column(axes - 1).map(|part| part / across), column(axes - 2).map(|part| part / down)];
    if !(0.0..1e-3).contains(&dot(cosines[0], cosines[1]).abs()) {
        return Err("can't hold rows and columns that aren't at right angles".into());
    }
    // It is negative if the frames run against their normal.
    let apart = dot(cross(cosines[0], cosines[1]), step);
    let measures = vec![
        decimals(tags::PIXEL_SPACING, &[down, across]),
        decimals(tags::SLICE_THICKNESS, &[apart.abs()]),
        decimals(tags::SPACING_BETWEEN_SLICES, &[apart]),
    ];
    let orientation = decimals(tags::IMAGE_ORIENTATION_PATIENT, cosines.as_flattened());
    let position =
        |nth: usize| decimals(tags::IMAGE_POSITION_PATIENT, &[0, 1, 2].map(|at| origin[at] + nth as f64 * step[at]));
    let mut elements = [&measures[..], &[orientation.clone(), position(0)]].concat();
    if frames > 1 {
        let shared = vec![
            sequence(tags::PIXEL_MEASURES_SEQUENCE, [measures]),
            sequence(tags::PLANE_ORIENTATION_SEQUENCE, [vec![orientation]]),
        ];
        let each = (0..frames).map(|nth| vec![sequence(tags::PLANE_POSITION_SEQUENCE, [vec![position(nth)]])]);
        elements.push(sequence(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, [shared]));
        elements.push(sequence(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, each));
    }
    if frames > 1 && is_dose {
        let offsets = Vec::from_iter((0..frames).map(|nth| nth as f64 * apart));
        elements.push(decimals(tags::GRID_FRAME_OFFSET_VECTOR, &offsets));
        let pointer = PrimitiveValue::from(tags::GRID_FRAME_OFFSET_VECTOR);
        elements.push(DataElement::new(tags::FRAME_INCREMENT_POINTER, VR::AT, pointer));
    }
    Ok(elements)
}

fn greys(levels: &Levels, is_dose: bool) -> Result<Vec<Element>, String> {
    if levels.is_tabulated {
        return Err("aren't written with values that are rescaled by a table, or frame by frame".into());
    }
    let name = if levels.is_inverted { "MONOCHROME1" } else { "MONOCHROME2" };
    let [slope, intercept] = levels.rescale.unwrap_or([1.0, 0.0]);
    let mut elements = vec![text(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, name)];
    if is_dose {
        elements.push(decimals(tags::DOSE_GRID_SCALING, &[slope]));
    } else {
        elements.extend([decimals(tags::RESCALE_SLOPE, &[slope]), decimals(tags::RESCALE_INTERCEPT, &[intercept])]);
    }
    if let Some([centre, width]) = levels.window {
        elements.extend([decimals(tags::WINDOW_CENTER, &[centre]), decimals(tags::WINDOW_WIDTH, &[width])]);
    }
    Ok(elements)
}

/// A secondary capture, unless it is a dose.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let (Extent { width, height, depth, channels }, dtype, axes) =
        (Extent::of(image), image.dtype(), spatial_axes(image));
    if dtype == DType::Bool || dtype.int_range().is_none() || dtype.size() > 4 {
        return Err(format!("can't hold {dtype}"));
    }
    let header = image.header.as_ref().map_or(Header::plain(axes), |it| it.in_terms(Some(World::Lps), Some(1.0)));
    let is_grey_or_rgb = channels == 1 || (channels == 3 && header.steps.is_empty());
    if image.is_empty() || !(2..=3).contains(&axes) || !is_grey_or_rgb || width.max(height) > 0xffff {
        return Err("hold grey or RGB images and volumes only".into());
    }
    let (bits, is_signed) = (8 * dtype.size(), dtype.letter() == 'i');
    let stored = if is_signed { bits } else { white(image).max(1).ilog2() as usize + 1 };
    let shorts = [
        (tags::ROWS, height),
        (tags::COLUMNS, width),
        (tags::SAMPLES_PER_PIXEL, channels),
        (tags::PLANAR_CONFIGURATION, 0),
        (tags::BITS_ALLOCATED, bits),
        (tags::BITS_STORED, stored),
        (tags::HIGH_BIT, stored - 1),
        (tags::PIXEL_REPRESENTATION, usize::from(is_signed)),
    ];
    let mut elements =
        Vec::from_iter(shorts.map(|(tag, number)| DataElement::new(tag, VR::US, PrimitiveValue::from(number as u16))));
    let is_dose = header.meaning.tags.get("Modality").is_some_and(|modality| modality == "RTDOSE");
    let class = match (depth, channels, bits) {
        _ if is_dose => uids::RT_DOSE_STORAGE,
        (1, ..) => uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
        (_, 3, _) => uids::MULTI_FRAME_TRUE_COLOR_SECONDARY_CAPTURE_IMAGE_STORAGE,
        (_, _, 8) => uids::MULTI_FRAME_GRAYSCALE_BYTE_SECONDARY_CAPTURE_IMAGE_STORAGE,
        _ => uids::MULTI_FRAME_GRAYSCALE_WORD_SECONDARY_CAPTURE_IMAGE_STORAGE,
    };
    let pixels = PrimitiveValue::from(swapped_if(false, image.bytes().to_vec(), dtype));
    elements.extend([
        text(tags::SOP_CLASS_UID, VR::UI, class),
        text(tags::SOP_INSTANCE_UID, VR::UI, INSTANCE),
        text(tags::NUMBER_OF_FRAMES, VR::IS, &depth.to_string()),
        DataElement::new(tags::PIXEL_DATA, if bits == 8 { VR::OB } else { VR::OW }, pixels),
    ]);
    elements.extend(KEPT.iter().filter_map(|&(name, tag, vr)| Some(text(tag, vr, header.meaning.tags.get(name)?))));
    elements.extend(geometry(&header, depth, is_dose)?);
    match channels {
        1 => elements.extend(greys(&header.meaning.levels, is_dose)?),
        _ => elements.push(text(tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "RGB")),
    }
    let mut file = Vec::new();
    let object = Item::from_element_iter(elements)
        .with_meta(FileMetaTableBuilder::new().transfer_syntax(uids::EXPLICIT_VR_LITTLE_ENDIAN));
    object.map_err(|error| error.to_string())?.write_all(&mut file).map_err(|error| error.to_string())?;
    Ok(file)
}
