//! BMP. A palette gives its colours, as grey if they all are and as booleans if they are black and white.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::bmp::{BmpDecoder, BmpEncoder};
use morphcheck_value::{Array, DType};

use super::placement::{Placement, density};
use super::{Decoder, Failure, Properties, Source, flat, picture, writable};

const HEADER_SIZES: [u8; 7] = [12, 40, 52, 56, 64, 108, 124];

pub const DECODER: Decoder = Decoder {
    name: "BMP",
    extensions: &["bmp"],
    is_own: |head| matches!(head, [b'B', b'M', rest @ ..] if rest.get(12..16).is_some_and(|size| HEADER_SIZES.contains(&size[0]) && size[1..] == [0; 3])),
    inspect,
    decode,
};

/// Where the pixels in a metre stand, across and down.
const DENSITY: [usize; 2] = [38, 42];

fn placement(head: &[u8]) -> Placement {
    let dots = |at: usize| head.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| i32::from_le_bytes(bytes));
    Placement::new(None, (head[14] != 12).then(|| DENSITY.map(|at| dots(at).into())), Some(1000.0))
}

fn inspect(source: &mut dyn Source) -> Result<Properties, Failure> {
    let head = source.fill_buf()?;
    let is_old = head[14] == 12;
    let bits = head.get(if is_old { 24 } else { 28 }).copied().unwrap_or(0).into();
    let placement = placement(head);
    let decoder = BmpDecoder::new(source)?;
    let (width, height) = decoder.dimensions();
    let palette =
        decoder.get_palette().filter(|palette| palette.iter().all(|[red, green, blue]| red == green && green == blue));
    let is_binary = bits == 1 && palette.is_some_and(|palette| palette.iter().all(|colour| colour[0] % 255 == 0));
    let channels = if palette.is_some() { 1 } else { decoder.color_type().channel_count().into() };
    let dtype = if is_binary { DType::Bool } else { DType::U8 };
    Ok(placement.describe(Properties::new(flat(width, height, channels), dtype, bits)))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let Properties { extent, dtype, .. } = inspect(&mut Cursor::new(bytes))?;
    let decoder = BmpDecoder::new(Cursor::new(bytes))?;
    let given = usize::from(decoder.color_type().channel_count());
    let mut pixels = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut pixels)?;
    Ok(placement(bytes).apply(picture(extent, dtype, pixels.into_iter().step_by(given / extent.channels).collect())?))
}

pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let extent = writable(image, &[DType::U8], &[1, 3, 4])?;
    let colours = super::web::COLOURS[extent.channels - 1];
    let mut file = Vec::new();
    let written = BmpEncoder::new(&mut file).encode(image.bytes(), extent.width as u32, extent.height as u32, colours);
    written.map_err(|error| format!("can't hold this image: {error}"))?;
    for (at, dots) in DENSITY.into_iter().zip(density(image, 1000.0).unwrap_or_default()) {
        file[at..at + 4].copy_from_slice(&(dots.round() as i32).to_le_bytes());
    }
    Ok(file)
}
