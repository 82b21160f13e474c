//! PBM, PGM, PPM and PAM. Samples are not stretched to their type's range, and in a bitmap white is true.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use morphcheck_value::{Array, DType};

use super::{Decoder, Failure, Properties, Source, flat, picture, swapped_if, white, with_header, writable};

pub const DECODER: Decoder = Decoder {
    name: "PNM",
    extensions: &["pbm", "pgm", "ppm", "pnm", "pam"],
    is_own: |head| matches!(head, [b'P', b'1'..=b'7', space, rest @ ..] if space.is_ascii_whitespace() && starts_like_a_header(rest)),
    inspect,
    decode,
};

/// Text can start with "P1 " too.
fn starts_like_a_header(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    rest.first().is_some_and(|&first| first.is_ascii_digit() || first == b'#')
        || ["WIDTH", "HEIGHT", "DEPTH", "MAXVAL", "TUPLTYPE"].iter().any(|key| rest.starts_with(key.as_bytes()))
}

fn inspect(source: &mut dyn Source) -> Result<Properties, Failure> {
    let decoder = PnmDecoder::new(source)?;
    let (header, channels) = (decoder.header(), decoder.color_type().channel_count());
    let dtype = match (header.subtype(), header.maximal_sample()) {
        (PnmSubtype::Bitmap(_), _) => DType::Bool,
        (_, ..256) => DType::U8,
        _ => DType::U16,
    };
    let bits = (header.maximal_sample().max(1).ilog2() + 1) * u32::from(channels);
    Ok(Properties::new(flat(header.width(), header.height(), channels.into()), dtype, bits))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let Properties { extent, dtype, .. } = inspect(&mut Cursor::new(bytes))?;
    let count = extent.width * extent.height * extent.channels;
    // The library would stretch the samples, so of most files it reads only the header.
    let (body, header) = PnmDecoder::new(bytes)?.into_inner();
    let head = &bytes[..bytes.len() - body.len()];
    let pixels = match header.subtype().sample_encoding() {
        SampleEncoding::Binary if dtype == DType::Bool => {
            let packed = raster(head, body, extent.width.div_ceil(8) * extent.height)?;
            bitmap(&[head, packed].concat(), count)?
        }
        SampleEncoding::Ascii if dtype == DType::Bool => bitmap(bytes, count)?,
        SampleEncoding::Binary => swapped_if(true, raster(head, body, count * dtype.size())?.to_vec(), dtype),
        SampleEncoding::Ascii => {
            let text = String::from_utf8_lossy(body);
            let words =
                text.split(['\n', '\r']).flat_map(|line| line.split('#').take(1).flat_map(str::split_whitespace));
            let samples = words.take(count).map(str::parse).collect::<Result<Vec<i128>, _>>()?;
            let array = Array::from_ints(dtype, vec![samples.len()], &samples);
            array.map_err(|_| "a sample is past its stated maximum")?.bytes().to_vec()
        }
    };
    let (image, white) = (picture(extent, dtype, pixels)?, header.maximal_sample().into());
    Ok(match dtype.int_range() {
        Some((_, high)) if high != i128::from(white) => with_header(image, |it| it.meaning.levels.white = Some(white)),
        _ => image,
    })
}

/// A command may answer with another maximum than it was sent, for the same greys.
pub fn with_white_of(image: Array, sent: &Array) -> Array {
    let (from, to) = (white(&image), white(sent));
    let is_odd = |image: &Array| image.header.as_ref().is_some_and(|header| header.meaning.levels.white.is_some());
    if from == to || !(is_odd(&image) || is_odd(sent)) || ![DType::U8, DType::U16].contains(&sent.dtype()) {
        return image;
    }
    let levels = Vec::from_iter(image.floats().into_iter().map(|level| (level * to as f64 / from as f64).round()));
    match Array::from_floats(sent.dtype(), image.shape().to_vec(), &levels) {
        Ok(scaled) => with_header(scaled, |header| header.meaning.levels.white = Some(to)),
        Err(_) => image,
    }
}

/// One white space ends a header, so the LF of a CRLF would pass for a pixel, and shift all the others.
fn raster<'a>(head: &[u8], body: &'a [u8], size: usize) -> Result<&'a [u8], Failure> {
    match body {
        [b'\n', rest @ ..] if head.ends_with(b"\r") && rest.len() == size => Ok(rest),
        [b'\n', rest @ ..] if head.ends_with(b"\r") && rest.len() > size => {
            Err("its header ends in CRLF and its pixels are too many: was it written in text mode?".into())
        }
        _ => Ok(body.get(..size).ok_or("it is cut short")?),
    }
}

fn bitmap(file: &[u8], count: usize) -> Result<Vec<u8>, Failure> {
    let mut pixels = vec![0; count];
    PnmDecoder::new(file)?.read_image(&mut pixels)?;
    Ok(pixels)
}

pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let (dtype, pixels) = (image.dtype(), image.bytes());
    let channels: &[usize] = if dtype == DType::Bool { &[1] } else { &[1, 3] };
    let extent = writable(image, &[DType::Bool, DType::U8, DType::U16], channels)?;
    let size = format!("{} {}", extent.width, extent.height);
    if dtype == DType::Bool {
        let black = Vec::from_iter(pixels.iter().map(|white| 1 - white));
        return Ok([format!("P4\n{size}\n").into_bytes(), super::packed_bits(&black, extent.width)].concat());
    }
    let maximum = if dtype == DType::U8 { white(image) } else { white(image).max(256) };
    let header = format!("P{}\n{size}\n{maximum}\n", if extent.channels == 1 { 5 } else { 6 });
    Ok([header.into_bytes(), swapped_if(true, pixels.to_vec(), dtype)].concat())
}

#[cfg(test)]
mod tests {
    use crate::formats::decode;

    #[test]
    fn the_line_ends_of_a_header_never_become_pixels() {
        let pixels = |file: &[u8]| decode(file).map(|image| image.bytes().to_vec());
        for file in [
            &b"P5\n2 1\n255\n\n\x07"[..],
            b"P5\r2 1\r255\r\n\x07",
            b"P5\r\n2 1\r\n255\r\n\n\x07",
            b"P2\r2 1\r255\r10 # left\r7\r",
            b"P5 2 1 255\n\n\x07P5 1 1 255\n\x01",
        ] {
            assert_eq!(pixels(file), Ok(vec![10, 7]), "{}", file.escape_ascii());
        }
        for file in [&b"P4\n2 1\n\x80"[..], b"P4\r\n2 1\r\n\x80", b"P1\r\n2 1\r\n1 0\r\n"] {
            assert_eq!(pixels(file), Ok(vec![0, 1]), "{}", file.escape_ascii());
        }
        assert!(pixels(b"P5\r\n2 1\r\n255\r\n\r\n\x07").unwrap_err().contains("text mode"));
    }

    #[test]
    fn the_lines_of_a_pam_header_come_in_any_order() {
        let mut lines = ["WIDTH 2", "HEIGHT 1", "DEPTH 1", "MAXVAL 255", "TUPLTYPE GRAYSCALE"];
        for _ in 0..lines.len() {
            let file = format!("P7\n{}\nENDHDR\n\n\x07", lines.join("\n"));
            assert_eq!(decode(file.as_bytes()).map(|image| image.bytes().to_vec()), Ok(vec![10, 7]), "{file}");
            lines.rotate_left(1);
        }
    }
}
