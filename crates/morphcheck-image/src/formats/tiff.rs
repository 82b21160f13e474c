//! TIFF: strips or tiles, any sample type, a palette as its colours, and several pages as a volume.

use std::io::Cursor;

use morphcheck_formula::features::Extent;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType};
use tiff::decoder::Limits;
use tiff::encoder::TiffEncoder;
use tiff::tags::Tag;

use super::{Decoder, Failure, MOST_VALUES, Properties, Source, flat, picture};

const PALETTE: u32 = 3;
const YCBCR: u32 = 6;
const MOST_PAGES: usize = 100_000;

pub const DECODER: Decoder = Decoder {
    name: "TIFF",
    extensions: &["tif", "tiff"],
    is_own: |head| matches!(head, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]),
    inspect: |source| survey(source).map(|survey| survey.properties),
    decode,
};

#[derive(Clone, PartialEq)]
struct Page {
    /// As it is stored: a palette's indices are one channel.
    extent: Extent,
    bits: u32,
    dtype: DType,
    photometric: u32,
    /// The height of a tile, if each channel has tiles of its own; else 1.
    planar_tile: usize,
}

struct Survey {
    page: Page,
    /// The positions of the pages that aren't thumbnails.
    pages: Vec<usize>,
    properties: Properties,
}

fn survey(source: &mut dyn Source) -> Result<Survey, Failure> {
    let mut decoder = tiff::decoder::Decoder::new(source)?;
    let dots = decoder
        .find_tag(Tag::XResolution)?
        .and_then(|value| value.into_u32_vec().ok())
        .filter(|ratio| ratio.len() == 2 && ratio[1] > 0);
    let per_inch = [None, None, Some(1.0), Some(2.54)]
        .get(decoder.find_tag_unsigned(Tag::ResolutionUnit)?.unwrap_or(2_usize))
        .copied()
        .flatten();
    let resolution = dots.zip(per_inch).map(|(ratio, per_inch)| f64::from(ratio[0]) / f64::from(ratio[1]) * per_inch);
    let (mut first, mut pages) = (None::<Page>, Vec::new());
    for position in 0..MOST_PAGES {
        let mut number = |tag, default| {
            decoder
                .find_tag_unsigned_vec::<u32>(tag)
                .map(|values| values.and_then(|it| it.first().copied()).unwrap_or(default))
        };
        let bits = number(Tag::BitsPerSample, 1)?;
        let dtype = match (number(Tag::SampleFormat, 1)?, bits) {
            (1, 1) => Some(DType::Bool),
            (1, 2..=16) => DType::sized('u', bits.div_ceil(8) as usize),
            (format @ 1..=3, 8 | 16 | 32 | 64) => DType::sized(['u', 'i', 'f'][format as usize - 1], bits as usize / 8),
            _ => None,
        };
        let extent =
            flat(number(Tag::ImageWidth, 0)?, number(Tag::ImageLength, 0)?, number(Tag::SamplesPerPixel, 1)? as usize);
        let page = Page {
            extent,
            bits,
            dtype: dtype.ok_or(format!("its {bits}-bit samples are of a type that isn't read"))?,
            photometric: number(Tag::PhotometricInterpretation, 1)?,
            planar_tile: match number(Tag::PlanarConfiguration, 1)? {
                2 => number(Tag::TileLength, 1)?.clamp(1, 1 << 16) as usize,
                _ => 1,
            },
        };
        if position == 0 || number(Tag::NewSubfileType, 0)? & 1 == 0 {
            if *first.get_or_insert(page.clone()) != page {
                return Err(format!(
                    "page {} differs from the first in size or type, so they make no volume",
                    position + 1
                )
                .into());
            }
            pages.push(position);
        }
        if !decoder.more_images() {
            break;
        }
        decoder.next_image()?;
    }
    let page = first.ok_or("it has no pages")?;
    let (channels, dtype) =
        if page.photometric == PALETTE { (3, DType::U8) } else { (page.extent.channels, page.dtype) };
    let extent = Extent { depth: pages.len(), channels, ..page.extent };
    let properties =
        Properties { resolution, ..Properties::new(extent, dtype, page.bits * page.extent.channels as u32) };
    Ok(Survey { page, pages, properties })
}

/// Changes single-valued tags on every page. The `tiff` crate reads neither palettes nor 12-bit samples, but can
/// decompress both once they are called grey, and rows of single bits.
fn retag(file: &mut [u8], change: impl Fn(Tag, u64) -> Option<u64>) -> Option<()> {
    let (is_little, word) = (file[0] == b'I', if file[2].max(file[3]) == 43 { 8 } else { 4 });
    let place = |size: usize, at: usize| 8 * if is_little { at } else { size - 1 - at };
    let read = |file: &[u8], start: usize, size: usize| {
        Some(
            file.get(start..)?
                .get(..size)?
                .iter()
                .enumerate()
                .map(|(at, &byte)| usize::from(byte) << place(size, at))
                .sum::<usize>(),
        )
    };
    let write = |file: &mut [u8], start: usize, size: usize, value: u64| {
        (0..size).for_each(|at| file[start + at] = (value >> place(size, at)) as u8)
    };
    let (count_size, entry_size) = (if word == 8 { 8 } else { 2 }, 4 + 2 * word);
    let mut page = read(file, word, word)?;
    for _ in 0..MOST_PAGES {
        let (first, count) = (page.checked_add(count_size)?, read(file, page, count_size)?.min(1 << 16));
        let next = read(file, first + count * entry_size, word)?;
        for entry in (0..count).map(|index| first + index * entry_size) {
            let size = match (read(file, entry + 2, 2)?, read(file, entry + 4, word)?) {
                (3, 1) => 2,
                (4, 1) => 4,
                _ => continue,
            };
            if let Some(value) = change(
                Tag::from_u16_exhaustive(read(file, entry, 2)? as u16),
                read(file, entry + 4 + word, size)? as u64,
            ) {
                let size = if value > 0xffff { 4 } else { size };
                write(file, entry + 2, 2, if size == 4 { 4 } else { 3 });
                write(file, entry + 4 + word, size, value);
            }
        }
        if next == 0 {
            break;
        }
        page = next;
    }
    Some(())
}

fn unpacked(rows: &[u8], row_bytes: usize, count: usize, bits: usize) -> impl Iterator<Item = u16> {
    let sample = move |row: &[u8], at: usize| {
        (at * bits..(at + 1) * bits).fold(0_u16, |value, bit| value << 1 | u16::from(row[bit / 8] >> (7 - bit % 8) & 1))
    };
    rows.chunks_exact(row_bytes).flat_map(move |row| (0..count).map(move |at| sample(row, at)))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let Survey { page, pages, properties } = survey(&mut Cursor::new(bytes))?;
    let (Extent { width, height, channels, .. }, bits) = (page.extent, page.bits as usize);
    let is_odd = bits > 8 && bits % 8 != 0;
    let mut file = std::borrow::Cow::Borrowed(bytes);
    // The crate lets the last tiles of one plane spill into the next, unless they are whole.
    let rows = height.next_multiple_of(page.planar_tile);
    if is_odd || page.photometric == PALETTE || rows != height {
        let change = |tag, value: u64| match tag {
            Tag::PhotometricInterpretation if value == u64::from(PALETTE) => Some(1),
            Tag::ImageLength if value == height as u64 => Some(rows as u64),
            Tag::BitsPerSample if is_odd => Some(1),
            Tag::ImageWidth | Tag::TileWidth if is_odd => Some(value * bits as u64),
            _ => None,
        };
        retag(file.to_mut(), change).ok_or("its list of pages is cut short")?;
    }
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (1 << 32, bytes.len().max(1 << 27));
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(&*file))?.with_limits(limits);
    let mut pixels = Vec::new();
    for position in pages {
        decoder.seek_to_image(position)?;
        let layout = decoder.image_buffer_layout()?;
        if layout.complete_len as u128 > 8 * MOST_VALUES {
            return Err("its tiles are past the limit".into());
        }
        let (mut stored, row_bytes) = (vec![0; layout.complete_len], layout.len / rows);
        decoder.read_image_bytes(&mut stored)?;
        if rows != height {
            stored = stored.chunks_exact(layout.len).flat_map(|plane| &plane[..height * row_bytes]).copied().collect();
        }
        let samples = || unpacked(&stored, row_bytes, width * channels / layout.planes, bits);
        if page.photometric == PALETTE {
            let colours = decoder.get_tag_u16_vec(Tag::ColorMap)?;
            let indices: Vec<_> = if bits == 16 {
                stored.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect()
            } else {
                samples().collect()
            };
            for (index, part) in
                indices.into_iter().flat_map(|index| (0..3).map(move |part| (usize::from(index), part)))
            {
                pixels.push((colours.get((part << bits) + index).ok_or("its palette is too short")? >> 8) as u8);
            }
            continue;
        }
        let values: Vec<u8> = match bits {
            1..8 => samples().map(|level| (u32::from(level) * 255 / ((1 << bits) - 1)) as u8).collect(),
            _ if is_odd => samples().flat_map(u16::to_ne_bytes).collect(),
            _ => stored,
        };
        if layout.planes == 1 {
            pixels.extend(values);
            continue;
        }
        let planes = picture(Extent { depth: layout.planes, channels: 1, ..page.extent }, page.dtype, values)?;
        pixels.extend_from_slice(planes.select(&Selection::whole(&planes).swap(0, 1).swap(1, 2)).bytes());
    }
    if page.photometric == YCBCR {
        if (channels, page.dtype) != (3, DType::U8) {
            return Err("YCbCr colour is read in three 8-bit channels only".into());
        }
        pixels.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = rgb(*pixel));
    }
    picture(properties.extent, properties.dtype, pixels)
}

/// From YCbCr as JPEG has it.
fn rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = [f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0];
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue].map(|it| it.round() as u8)
}

/// One uncompressed strip for each slice.
pub fn encode(image: &Array) -> Result<Vec<u8>, String> {
    let Extent { width, height, depth, channels } = Extent::of(image);
    let is_packed = image.dtype() == DType::Bool;
    if image.is_empty()
        || !(2..=3).contains(&morphcheck_formula::features::spatial_axes(image))
        || (is_packed && channels > 1)
    {
        return Err("hold flat images and volumes only".into());
    }
    let mut file = Cursor::new(Vec::new());
    let mut write = || -> tiff::TiffResult<()> {
        let mut encoder = TiffEncoder::new(&mut file)?;
        let format: u16 = if image.dtype().is_float() {
            3
        } else {
            1 + u16::from(image.dtype().int_range().is_some_and(|(low, _)| low < 0))
        };
        for slice in image.bytes().chunks(image.bytes().len() / depth) {
            let strip = if is_packed { super::packed_bits(slice, width) } else { slice.to_vec() };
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
            page.write_tag(Tag::PhotometricInterpretation, if channels < 3 { 1_u16 } else { 2 })?;
            page.write_tag(
                Tag::BitsPerSample,
                &vec![if is_packed { 1 } else { 8 * image.dtype().size() as u16 }; channels][..],
            )?;
            page.write_tag(Tag::SampleFormat, &vec![format; channels][..])?;
            if let extra @ 1.. = channels - if channels < 3 { 1 } else { 3 } {
                page.write_tag(Tag::ExtraSamples, &vec![2_u16; extra][..])?;
            }
            page.finish()?;
        }
        Ok(())
    };
    write().map_err(|error| format!("can't hold this image: {error}"))?;
    Ok(file.into_inner())
}
