//! PBM, PGM, PPM and PAM. Samples are not stretched to their type's range, and in a bitmap white is true.

use std::io::Cursor;

use image::ImageDecoder;
use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};
use morphcheck_formula::value::{Array, DType};

use super::{Decoder, Failure, Properties, Source, flat, picture, swapped_if, writable};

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
        || rest.starts_with(b"WIDTH")
        || rest.starts_with(b"HEIGHT")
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
    let (decoder, count) = (PnmDecoder::new(bytes)?, extent.width * extent.height * extent.channels);
    if dtype == DType::Bool {
        let mut pixels = vec![0; count];
        decoder.read_image(&mut pixels)?;
        return picture(extent, dtype, pixels);
    }
    // The library would stretch the samples, so only its reading of the header is used.
    let (body, header) = decoder.into_inner();
    let pixels = match header.subtype().sample_encoding() {
        SampleEncoding::Binary => {
            swapped_if(true, body.get(..count * dtype.size()).ok_or("it is cut short")?.to_vec(), dtype)
        }
        SampleEncoding::Ascii => {
            let text = String::from_utf8_lossy(body);
            let words = text.lines().flat_map(|line| line.split('#').take(1).flat_map(str::split_whitespace));
            let samples = words.take(count).map(str::parse).collect::<Result<Vec<i128>, _>>()?;
            Array::from_ints(dtype, vec![samples.len()], &samples)
                .map_err(|_| "a sample is past its stated maximum")?
                .bytes()
                .to_vec()
        }
    };
    picture(extent, dtype, pixels)
}

pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let extent = writable(
        image,
        &[DType::Bool, DType::U8, DType::U16],
        if image.dtype() == DType::Bool { &[1] } else { &[1, 3] },
    )?;
    let (kind, maximum, body) = match image.dtype() {
        DType::Bool => {
            (4, "", super::packed_bits(&Vec::from_iter(image.bytes().iter().map(|white| 1 - white)), extent.width))
        }
        dtype => (
            5 + extent.channels / 3,
            if dtype == DType::U8 { "255\n" } else { "65535\n" },
            swapped_if(true, image.bytes().to_vec(), dtype),
        ),
    };
    Ok([format!("P{kind}\n{} {}\n{maximum}", extent.width, extent.height).into_bytes(), body].concat())
}
