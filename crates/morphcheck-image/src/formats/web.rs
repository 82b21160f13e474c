//! GIF and WebP. An animation gives its first frame.

use std::io::Cursor;

use image::codecs::gif::{GifDecoder, GifEncoder};
use image::codecs::webp::{WebPDecoder, WebPEncoder};
use image::{AnimationDecoder, ExtendedColorType, ImageDecoder};
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType};

use super::placement::Placement;
use super::{Decoder, Failure, Properties, flat, picture, writable};
use crate::conversion::Conversion;

/// The colour types of 8-bit pixels with one to four channels.
pub const COLOURS: [ExtendedColorType; 4] =
    [ExtendedColorType::L8, ExtendedColorType::La8, ExtendedColorType::Rgb8, ExtendedColorType::Rgba8];

pub const GIF: Decoder = Decoder {
    name: "GIF",
    extensions: &["gif"],
    is_own: |head| head.starts_with(b"GIF87a") || head.starts_with(b"GIF89a"),
    inspect: |source| {
        let channels = if has_gray_palette(source.fill_buf()?) { 1 } else { 3 };
        let (width, height) = GifDecoder::new(source)?.dimensions();
        Ok(Properties::new(flat(width, height, channels), DType::U8, 8))
    },
    decode: |bytes| pixels(GifDecoder::new(Cursor::new(bytes))?).map(without_idle_channels),
};

pub const WEBP: Decoder = Decoder {
    name: "WebP",
    extensions: &["webp"],
    is_own: |head| head.starts_with(b"RIFF") && head.get(8..12) == Some(b"WEBP"),
    inspect: |source| {
        let mut decoder = WebPDecoder::new(source)?;
        Ok(placement(&mut decoder)?.describe(properties(&decoder)))
    },
    decode: |bytes| {
        if u32::from_le_bytes(bytes[4..8].try_into()?) as usize > bytes.len() - 8 {
            return Err("it is cut short".into());
        }
        let mut decoder = WebPDecoder::new(Cursor::new(bytes))?;
        Ok(placement(&mut decoder)?.apply(pixels(decoder)?))
    },
};

fn placement(decoder: &mut impl ImageDecoder) -> Result<Placement, Failure> {
    Ok(Placement::new(decoder.exif_metadata()?.as_deref(), None, None))
}

pub fn is_animated(bytes: &[u8]) -> bool {
    GifDecoder::new(Cursor::new(bytes)).is_ok_and(|decoder| decoder.into_frames().nth(1).is_some_and(|it| it.is_ok()))
        || (WEBP.is_own)(bytes) && WebPDecoder::new(Cursor::new(bytes)).is_ok_and(|decoder| decoder.has_animation())
}

fn has_gray_palette(head: &[u8]) -> bool {
    let flags = head.get(10).filter(|&flags| flags & 0x80 != 0);
    let palette = flags.and_then(|flags| head.get(13..13 + (6 << (flags & 7))));
    palette.is_some_and(|palette| palette.chunks_exact(3).all(|colour| colour[..2] == colour[1..]))
}

fn properties(decoder: &impl ImageDecoder) -> Properties {
    let ((width, height), channels) = (decoder.dimensions(), decoder.color_type().channel_count());
    Properties::new(flat(width, height, channels.into()), DType::U8, 8 * u32::from(channels))
}

fn pixels(decoder: impl ImageDecoder) -> Result<Array, Failure> {
    let (extent, mut pixels) = (properties(&decoder).extent, vec![0; decoder.total_bytes() as usize]);
    decoder.read_image(&mut pixels)?;
    picture(extent, DType::U8, pixels)
}

/// The decoder gives every GIF four channels.
fn without_idle_channels(image: Array) -> Array {
    let pixels = || image.bytes().chunks_exact(4);
    match (pixels().all(|pixel| pixel[3] == 255), pixels().all(|pixel| pixel[..2] == pixel[1..3])) {
        (true, true) => image.select(&Selection::whole(&image).pick(2, 0)),
        (true, false) => image.select(&Selection::whole(&image).crop(2, 0..3)),
        (false, _) => image,
    }
}

pub fn encode_gif(image: &Array) -> Result<Vec<u8>, String> {
    let extent = writable(image, &[DType::U8], &[1, 3])?;
    let colour = Conversion::Rgb.apply(image.clone()).map_err(|_| "can't hold this image")?;
    if colour.bytes().chunks_exact(3).collect::<std::collections::HashSet<_>>().len() > 256 {
        return Err("can't hold more than 256 colours".into());
    }
    let mut file = Vec::new();
    let (width, height) = (extent.width as u32, extent.height as u32);
    let written = GifEncoder::new(&mut file).encode(colour.bytes(), width, height, ExtendedColorType::Rgb8);
    written.map(|()| file).map_err(|error| format!("can't hold this image: {error}"))
}

pub fn encode_webp(image: &Array) -> Result<Vec<u8>, String> {
    let extent = writable(image, &[DType::U8], &[1, 2, 3, 4])?;
    let colours = COLOURS[extent.channels - 1];
    let mut file = Vec::new();
    let written =
        WebPEncoder::new_lossless(&mut file).encode(image.bytes(), extent.width as u32, extent.height as u32, colours);
    written.map(|()| file).map_err(|error| format!("can't hold this image: {error}"))
}
