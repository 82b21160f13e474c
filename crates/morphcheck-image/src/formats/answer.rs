//! The file that a command answers with, read in the terms of the image that it was sent.

use morphcheck_formula::Extent;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType, Header, Value};

use super::{dicom, nifti, png, pnm, stored, web, with_header};
use crate::conversion::{Conversion, rescaled, widened};

fn decode(bytes: &[u8], sent: Option<&Array>) -> Result<Array, String> {
    let (mut image, properties) = stored(bytes)?;
    if let Some(reason) = properties.no_volume {
        return Err(reason);
    }
    if png::is_animated(bytes) || web::is_animated(bytes) {
        return Err("it is an animation, and only its first frame would be compared".into());
    }
    let levels = |image: &Array| image.header.as_ref().map(|header| header.meaning.levels.clone()).unwrap_or_default();
    let (own, wanted) = (levels(&image), sent.map(levels).unwrap_or_default());
    // NIfTI has only single precision for it.
    let rescale = |rescale: Option<[f64; 2]>| rescale.map(|numbers| numbers.map(|number| number as f32));
    if own.is_tabulated {
        return Err("its values are rescaled by a table, or frame by frame".into());
    }
    // Stored values can be compared only under one rescaling. Under any other, it is what they stand for that counts.
    if rescale(own.rescale) != rescale(wanted.rescale) {
        image = rescaled(image);
    }
    if let Some(sent) = sent.and_then(|sent| sent.header.as_deref()).filter(|_| image.header.is_some()) {
        image = with_header(image, |header| *header = header.in_terms(sent.meaning.world, sent.meaning.unit));
    }
    Ok(image)
}

/// A volume of one slice comes back as one, though its file can't say so.
fn with_axes_of(image: Array, sent: Option<&Array>) -> Array {
    let is_one_slice = |sent: &Array| spatial_axes(sent) == 3 && sent.shape().first() == Some(&1);
    match sent.filter(|sent| is_one_slice(sent) && sent.shape().len() == image.shape().len() + 1) {
        Some(sent) => image.reshaped([&[1], image.shape()].concat()).with_header(sent.header.clone()),
        None => image,
    }
}

pub fn read_as_stored(bytes: &[u8], sent: Option<&Array>) -> Result<Value, String> {
    let image = decode(bytes, sent)?;
    Ok(match image.shape() {
        _ if (dicom::DECODER.is_own)(bytes) => with_axes_of(image, sent),
        [_, _, 1, _, ..] if sent.is_some_and(nifti::is_flat_series) => {
            image.select(&Selection::whole(&image).pick(2, 0))
        }
        _ => image,
    }
    .into())
}

/// Whether a picture states a size for its pixels that is not the one sent. Files round it.
fn is_resized(own: Option<&Header>, sent: &Header) -> bool {
    own.filter(|own| own.meaning.unit.is_some() && sent.meaning.unit.is_some()).is_some_and(|own| {
        let stated = if own.meaning.tags.contains_key(super::tiff::UNIT) { 3 } else { 2 };
        let mut steps = own.spacing.iter().rev().zip(sent.spacing.iter().rev()).take(stated);
        steps.any(|(own, sent)| (own / sent - 1.0).abs() > 0.01)
    })
}

/// Writers such as ImageMagick store each picture in the fewest bits and channels that hold it. Undoing that makes a
/// command's results comparable with each other and with its input.
pub fn read_picture(bytes: &[u8], sent: Option<&Array>) -> Result<Value, String> {
    let image = decode(bytes, sent)?;
    let mut image = with_axes_of(png::with_transparent_colour(image, bytes), sent);
    let Some(sent) = sent else { return Ok(image.into()) };
    if (pnm::DECODER.is_own)(bytes) {
        image = pnm::with_white_of(image, sent);
    }
    // These formats hold little geometry, so a picture of the same shape is taken to lie where the one sent did.
    if let Some(header) = sent.header.as_deref().filter(|_| image.shape() == sent.shape())
        && !is_resized(image.header.as_deref(), header)
        && image.header.as_ref().is_none_or(|own| own.affine.is_none())
    {
        image.header = sent.header.clone();
    }
    // Those writers keep a TIFF's depth, so there a loss of it is the command's own doing.
    let is_narrower = match (image.dtype(), sent.dtype()) {
        (DType::U8, DType::U16) => !(super::tiff::DECODER.is_own)(bytes),
        pair => matches!(pair, (DType::Bool, DType::U8 | DType::U16)),
    };
    if is_narrower {
        image = widened(&image, sent.dtype()).unwrap_or(image);
    }
    let (channels, wanted, size) = (Extent::of(&image).channels, Extent::of(sent).channels, image.dtype().size());
    let is_gray =
        || image.bytes().chunks_exact(channels * size).all(|pixel| pixel[..2 * size] == pixel[size..3 * size]);
    image = match (channels, wanted) {
        _ if spatial_axes(&image) > 2 => return Ok(image.into()),
        (3, 1) if is_gray() => image.select(&Selection::whole(&image).pick(2, 0)),
        (4, 2) if is_gray() => image.gather(2, [0, 3]).unwrap_or(image),
        (2, 4) => image.gather(2, [0, 0, 0, 1]).unwrap_or(image),
        (1, 3 | 4) => Conversion::Rgb.apply(image.clone()).unwrap_or(image),
        _ => image,
    };
    if wanted % 2 == 0 && Extent::of(&image).channels + 1 == wanted && !image.dtype().is_float() {
        let with_axis = image.reshaped([&image.shape()[..2], &[wanted - 1]].concat());
        let opaque = vec![0xff; image.dtype().size()];
        image = with_axis.take(2, &Vec::from_iter((0..wanted - 1).map(Some).chain([None])), &opaque).unwrap_or(image);
    }
    Ok(image.into())
}
