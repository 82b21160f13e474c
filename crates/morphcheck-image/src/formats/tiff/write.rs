//! TIFF files for commands.

use std::io::Cursor;

use morphcheck_formula::Extent;
use morphcheck_formula::features::spatial_axes;
use morphcheck_value::{Array, DType};
use tiff::encoder::TiffEncoder;
use tiff::tags::Tag;

use super::{BANDS, calibration, geo, is_premultiplied};
use crate::formats::packed_bits;

/// One uncompressed strip for each slice.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let Extent { width, height, depth, channels } = Extent::of(image);
    let is_packed = image.dtype() == DType::Bool;
    if image.is_empty() || !(2..=3).contains(&spatial_axes(image)) || (is_packed && channels > 1) {
        return Err("hold flat images and volumes only".into());
    }
    let bands = image.header.as_ref().and_then(|header| header.meaning.tags.get(BANDS));
    let is_rgb = channels >= 3 && bands.map_or(channels <= 4, |first| first == "rgb");
    let extra_kind: u16 = if bands.is_some() || channels > 4 { 0 } else { 2 - u16::from(is_premultiplied(image)) };
    let mut file = Cursor::new(Vec::new());
    let mut write = || -> tiff::TiffResult<()> {
        let mut encoder = TiffEncoder::new(&mut file)?;
        let is_signed = image.dtype().int_range().is_some_and(|(low, _)| low < 0);
        let format = if image.dtype().is_float() { 3 } else { 1 + u16::from(is_signed) };
        let bits = if is_packed { 1 } else { 8 * image.dtype().size() as u16 };
        for slice in image.bytes().chunks(image.bytes().len() / depth) {
            let strip = if is_packed { packed_bits(slice, width) } else { slice.to_vec() };
            let mut page = encoder.image_directory()?;
            let offset = page.write_data(&strip[..])?;
            let numbers = [
                (Tag::ImageWidth, width),
                (Tag::ImageLength, height),
                (Tag::RowsPerStrip, height),
                (Tag::StripOffsets, offset as usize),
                (Tag::StripByteCounts, strip.len()),
            ];
            numbers.into_iter().try_for_each(|(tag, number)| page.write_tag(tag, number as u32))?;
            page.write_tag(Tag::SamplesPerPixel, channels as u16)?;
            page.write_tag(Tag::PhotometricInterpretation, if is_rgb { 2_u16 } else { 1 })?;
            page.write_tag(Tag::BitsPerSample, &vec![bits; channels][..])?;
            page.write_tag(Tag::SampleFormat, &vec![format; channels][..])?;
            if let extra @ 1.. = channels - if is_rgb { 3 } else { 1 } {
                page.write_tag(Tag::ExtraSamples, &vec![extra_kind; extra][..])?;
            }
            calibration::write(&mut page, image)?;
            geo::write(&mut page, image)?;
            page.finish()?;
        }
        Ok(())
    };
    write().map_err(|error| format!("can't hold this image: {error}"))?;
    Ok(file.into_inner())
}
