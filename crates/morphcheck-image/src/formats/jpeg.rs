//! JPEG, turned upright as its EXIF orientation says.

use std::io::Cursor;

use morphcheck_value::{Array, DType};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::placement::{INCH, Placement};
use super::{Decoder, Failure, Properties, Source, flat, picture};

pub const DECODER: Decoder = Decoder {
    name: "JPEG",
    extensions: &["jpg", "jpeg"],
    is_own: |head| head.starts_with(b"\xff\xd8\xff"),
    inspect,
    decode,
};

/// The decoder, and the number of channels.
fn open(source: &mut dyn Source) -> Result<(JpegDecoder<&mut dyn Source>, usize, Placement), Failure> {
    let mut head = [0; 18];
    source.read_exact(&mut head)?;
    source.rewind()?;
    let density = [14, 16].map(|at| f64::from(u16::from_be_bytes([head[at], head[at + 1]])));
    let unit = [None, Some(INCH), Some(10.0)].get(usize::from(head[13])).copied().flatten();
    // Left lenient, the decoder would fill what a truncated file lacks with grey.
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(source, options);
    decoder.decode_headers()?;
    let colours = if decoder.input_colorspace() == Some(ColorSpace::Luma) { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(options.jpeg_set_out_colorspace(colours));
    let placement =
        Placement::new(decoder.exif().map(Vec::as_slice), (&head[6..10] == b"JFIF").then_some(density), unit);
    Ok((decoder, colours.num_components(), Placement { is_measured: true, ..placement }))
}

fn inspect(source: &mut dyn Source) -> Result<Properties, Failure> {
    let (decoder, channels, placement) = open(source)?;
    let (width, height) = decoder.dimensions().ok_or("it has no frame")?;
    Ok(placement.describe(Properties::new(flat(width, height, channels), DType::U8, 8 * channels as u32)))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let mut source = Cursor::new(bytes);
    let (mut decoder, channels, placement) = open(&mut source)?;
    let (width, height) = decoder.dimensions().ok_or("it has no frame")?;
    Ok(placement.apply(picture(flat(width, height, channels), DType::U8, decoder.decode()?)?))
}
