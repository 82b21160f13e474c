//! JPEG, turned upright as its EXIF orientation says.

use std::io::Cursor;

use image::metadata::Orientation;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Decoder, Failure, Properties, Source, flat, picture};

pub const DECODER: Decoder = Decoder {
    name: "JPEG",
    extensions: &["jpg", "jpeg"],
    is_own: |head| head.starts_with(b"\xff\xd8\xff"),
    inspect,
    decode,
};

/// The decoder, the number of channels, and the EXIF orientation from 1 to 8.
fn open(source: &mut dyn Source) -> Result<(JpegDecoder<&mut dyn Source>, usize, u8), Failure> {
    // Left lenient, the decoder would fill what a truncated file lacks with grey.
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(source, options);
    decoder.decode_headers()?;
    let colours = if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let orientation =
        decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).map_or(1, Orientation::to_exif);
    Ok((decoder, colours.num_components(), orientation))
}

fn inspect(source: &mut dyn Source) -> Result<Properties, Failure> {
    let mut head = [0; 18];
    source.read_exact(&mut head)?;
    source.rewind()?;
    let density = f64::from(u16::from_be_bytes([head[14], head[15]]));
    let resolution = [None, Some(density), Some(density * 2.54)]
        .get(usize::from(head[13]))
        .copied()
        .flatten()
        .filter(|_| &head[6..10] == b"JFIF");
    let (decoder, channels, orientation) = open(source)?;
    let (width, height) = decoder.dimensions().ok_or("it has no frame")?;
    let extent = if orientation > 4 { flat(height, width, channels) } else { flat(width, height, channels) };
    Ok(Properties { resolution, ..Properties::new(extent, DType::U8, 8 * channels as u32) })
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let mut source = Cursor::new(bytes);
    let (mut decoder, channels, orientation) = open(&mut source)?;
    let (width, height) = decoder.dimensions().ok_or("it has no frame")?;
    Ok(upright(picture(flat(width, height, channels), DType::U8, decoder.decode()?)?, orientation))
}

fn upright(stored: Array, orientation: u8) -> Array {
    let whole = Selection::whole(&stored);
    let turned = if orientation > 4 { whole.swap(0, 1) } else { whole };
    let flips: &[usize] = match orientation {
        2 | 6 => &[1],
        3 | 7 => &[0, 1],
        4 | 8 => &[0],
        5 => &[],
        _ => return stored,
    };
    stored.select(&flips.iter().copied().fold(turned, Selection::flip))
}
