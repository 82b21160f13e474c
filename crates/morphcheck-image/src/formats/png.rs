//! PNG. One bit of grey is a boolean, two or four are spread over a byte, and a palette gives its colours.

use std::io::Cursor;

use morphcheck_value::{Array, DType};
use png::{BitDepth, ColorType, Transformations};

use super::placement::{Placement, density};
use super::{Decoder, Failure, Properties, Source, flat, picture, swapped_if, with_header, writable};

/// The chunk with the size of what a pixel shows.
const SCALE: &str = "sCAL";

pub const DECODER: Decoder = Decoder {
    name: "PNG",
    extensions: &["png"],
    is_own: |head| head.starts_with(b"\x89PNG\r\n\x1a\n"),
    inspect: |source| open(source).map(|(reader, properties)| placement(reader.info()).describe(properties)),
    decode: |bytes| pixels(bytes, false),
};

fn open(source: &mut dyn Source) -> Result<(png::Reader<&mut dyn Source>, Properties), Failure> {
    let mut decoder = png::Decoder::new(source);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let reader = decoder.read_info()?;
    let info = reader.info();
    // A grey or colour image's transparent colour is not a channel.
    let stored = if info.color_type == ColorType::Indexed { reader.output_color_type().0 } else { info.color_type };
    let dtype = match (info.color_type, info.bit_depth) {
        (ColorType::Grayscale, BitDepth::One) => DType::Bool,
        (_, BitDepth::Sixteen) => DType::U16,
        _ => DType::U8,
    };
    let properties =
        Properties::new(flat(info.width, info.height, stored.samples()), dtype, info.bits_per_pixel() as u32);
    Ok((reader, properties))
}

fn placement(info: &png::Info) -> Placement {
    let unit = info.pixel_dims.filter(|dots| dots.unit == png::Unit::Meter).map(|_| 1000.0);
    let density = info.pixel_dims.map(|dots| [dots.xppu, dots.yppu].map(f64::from));
    Placement::new(info.exif_metadata.as_deref(), density, unit)
}

pub fn is_animated(bytes: &[u8]) -> bool {
    open(&mut Cursor::new(bytes))
        .is_ok_and(|(reader, _)| reader.info().animation_control.is_some_and(|it| it.num_frames > 1))
}

/// The picture in `bytes` with an alpha channel, if it has a transparent colour. Writers store a simple alpha so.
pub fn with_transparent_colour(image: Array, bytes: &[u8]) -> Array {
    let has_one = open(&mut Cursor::new(bytes)).is_ok_and(|(reader, _)| reader.info().trns.is_some());
    if has_one { pixels(bytes, true).unwrap_or(image) } else { image }
}

fn pixels(bytes: &[u8], wants_alpha: bool) -> Result<Array, Failure> {
    let mut source = Cursor::new(bytes);
    let (mut reader, Properties { mut extent, mut dtype, .. }) = open(&mut source)?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let given = reader.next_frame(&mut pixels)?.color_type.samples();
    if wants_alpha {
        (extent.channels, dtype) = (given, dtype.max(DType::U8));
    } else if given != extent.channels {
        let kept = extent.channels * dtype.size();
        pixels = pixels.chunks_exact(given * dtype.size()).flat_map(|pixel| &pixel[..kept]).copied().collect();
    }
    // The orientation may come after the pixels. Damage there is ignored, since the pixels are whole.
    _ = reader.finish();
    let (mut image, mut placement) =
        (picture(extent, dtype, swapped_if(true, pixels, dtype))?, placement(reader.info()));
    if let Some((unit, spacing)) = scale(bytes) {
        placement.density = None;
        image = with_header(image, |header| {
            header.spacing = spacing.into();
            header.meaning.tags.insert(SCALE.into(), unit.to_string());
        });
    }
    Ok(placement.apply(image))
}

/// The code of the unit, and a pixel's height and width. ITK states millimetres as metres, so the unit is not trusted.
fn scale(file: &[u8]) -> Option<(u8, [f64; 2])> {
    let mut rest = file.get(8..)?;
    loop {
        let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        if rest.get(4..8)? == SCALE.as_bytes() {
            let (&unit, sizes) = rest.get(8..8 + length)?.split_first()?;
            let (across, down) = str::from_utf8(sizes).ok()?.split_once('\0')?;
            let size = |text: &str| text.parse().ok().filter(|size: &f64| size.is_normal() && *size > 0.0);
            return Some((unit, [size(down)?, size(across)?]));
        }
        rest = rest.get(12 + length..)?;
    }
}

fn scale_chunk(image: &Array) -> Option<Vec<u8>> {
    let header = image.header.as_ref()?;
    let (unit, [down, across]) = (header.meaning.tags.get(SCALE)?.parse().ok()?, header.spacing.last_chunk()?);
    Some([&[unit], format!("{across}\0{down}").as_bytes()].concat())
}

pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let extent = writable(image, &[DType::Bool, DType::U8, DType::U16], &[1, 2, 3, 4])?;
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, extent.width as u32, extent.height as u32);
    let colours = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    encoder.set_color(colours[extent.channels - 1]);
    encoder.set_compression(png::Compression::Fastest);
    let (depth, pixels) = match image.dtype() {
        DType::Bool if extent.channels == 1 => (BitDepth::One, super::packed_bits(image.bytes(), extent.width)),
        DType::Bool => return Err("can't hold booleans in several channels".into()),
        DType::U8 => (BitDepth::Eight, image.bytes().to_vec()),
        wide => (BitDepth::Sixteen, swapped_if(true, image.bytes().to_vec(), wide)),
    };
    encoder.set_depth(depth);
    let dots = density(image, 1000.0).map(|dots| dots.map(|dots| dots.round() as u32));
    encoder.set_pixel_dims(dots.map(|[xppu, yppu]| png::PixelDimensions { xppu, yppu, unit: png::Unit::Meter }));
    let written = encoder.write_header().and_then(|mut writer| {
        scale_chunk(image).map_or(Ok(()), |chunk| writer.write_chunk(png::chunk::ChunkType(*b"sCAL"), &chunk))?;
        writer.write_image_data(&pixels)?;
        writer.finish()
    });
    written.map(|()| file).map_err(|error| format!("can't hold this image: {error}"))
}
