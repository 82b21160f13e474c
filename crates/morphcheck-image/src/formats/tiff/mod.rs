//! TIFF: strips or tiles, any sample type, colours as RGB, and several pages as a volume.

mod calibration;
mod geo;
mod page;
mod retag;
mod write;

use std::io::Cursor;

use morphcheck_formula::Extent;
use morphcheck_value::selection::Selection;
use morphcheck_value::{Array, DType};
use tiff::decoder::Limits;
use tiff::tags::Tag;

use self::calibration::Stack;
pub use self::calibration::UNIT;
use self::page::{Colours, Extra, Page};
use self::retag::{retag, reverse_bits};
pub use self::write::encode;
use super::placement::{INCH, Placement};
use super::{Decoder, Failure, MOST_VALUES, Properties, Source, colour, finite, picture, swapped_if, with_header};

/// The tag of an image whose further channels are measurements, not alpha. It says whether the first are `rgb`.
const BANDS: &str = "bands";
const ALPHA: &str = "alpha";
const MOST_PAGES: usize = 100_000;

pub const DECODER: Decoder = Decoder {
    name: "TIFF",
    extensions: &["tif", "tiff"],
    is_own: |head| matches!(head, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..]),
    inspect: |source| survey(source).map(|survey| survey.properties),
    decode,
};

/// Whether it has greys that were multiplied by the alpha beside them.
pub fn is_premultiplied(image: &Array) -> bool {
    image.header.as_ref().is_some_and(|it| it.meaning.tags.contains_key(ALPHA)) && Extent::of(image).channels == 2
}

type Reader<'a> = tiff::decoder::Decoder<&'a mut dyn Source>;

/// A tag's numbers, of whatever type; none if it is absent.
fn numbers(reader: &mut Reader, tag: Tag) -> Vec<f64> {
    use tiff::decoder::ifd::Value;
    fn flattened(value: Value) -> Vec<f64> {
        match value {
            Value::List(values) => values.into_iter().flat_map(flattened).collect(),
            Value::Rational(above, below) => vec![f64::from(above) / f64::from(below)],
            Value::Double(number) => vec![number],
            Value::Float(number) => vec![number.into()],
            other => other.into_u64().map(|number| number as f64).into_iter().collect(),
        }
    }
    reader.find_tag(tag).ok().flatten().map(flattened).unwrap_or_default()
}

fn number(reader: &mut Reader, tag: Tag, default: usize) -> usize {
    numbers(reader, tag).first().map_or(default, |&number| number as usize)
}

struct Survey {
    page: Page,
    /// The positions of the pages that aren't thumbnails.
    pages: Vec<usize>,
    stack: Stack,
    placement: Placement,
    properties: Properties,
}

fn survey(source: &mut dyn Source) -> Result<Survey, Failure> {
    let mut reader = Reader::new(source)?;
    let (mut first, mut pages) = (None::<Page>, Vec::new());
    for position in 0..MOST_PAGES {
        if number(&mut reader, Tag::NewSubfileType, 0) & 1 == 0 {
            let page = Page::read(&mut reader)?;
            if *first.get_or_insert(page.clone()) != page {
                let nth = position + 1;
                return Err(format!("page {nth} differs from the first in size or type, so they make no volume").into());
            }
            pages.push(position);
        }
        if !reader.more_images() {
            break;
        }
        reader.next_image()?;
        if position + 1 == MOST_PAGES {
            return Err(format!("it has more pages than the limit of {MOST_PAGES}").into());
        }
    }
    reader.seek_to_image(pages.first().copied().unwrap_or(0))?;
    if pages.is_empty() {
        if reader.find_tag(Tag::SubIfd)?.is_some() {
            return Err("its pages are thumbnails, and the picture is in a subdirectory, as in a raw file".into());
        }
        pages.push(0);
    }
    let page = first.map_or_else(|| Page::read(&mut reader), Ok)?;
    let density = finite([Tag::XResolution, Tag::YResolution].map(|tag| numbers(&mut reader, tag)).concat());
    let unit = [None, None, Some(INCH), Some(10.0)].get(number(&mut reader, Tag::ResolutionUnit, 2)).copied().flatten();
    let placement =
        Placement { orientation: page.orientation, is_measured: true, ..Placement::new(None, density, unit) };
    let stack = Stack::read(&mut reader, &page, pages.len(), placement.density)?;
    let (channels, dtype) = match page.colours {
        Colours::Palette => (3, DType::U8),
        Colours::Inks => (page.extent.channels - 1, page.dtype),
        _ => (page.extent.channels, page.dtype),
    };
    let extent = Extent { depth: stack.slices, channels, ..page.extent };
    let properties = Properties::new(extent, dtype, page.bits * page.extent.channels as u32);
    let properties = placement.describe(Properties { no_volume: stack.no_volume.clone(), ..properties });
    Ok(Survey { page, pages, stack, placement, properties })
}

fn unpacked(rows: &[u8], row_bytes: usize, count: usize, bits: usize) -> impl Iterator<Item = u16> {
    let sample = move |row: &[u8], at: usize| {
        (at * bits..(at + 1) * bits).fold(0_u16, |value, bit| value << 1 | u16::from(row[bit / 8] >> (7 - bit % 8) & 1))
    };
    rows.chunks_exact(row_bytes).flat_map(move |row| (0..count).map(move |at| sample(row, at)))
}

fn decode(bytes: &[u8]) -> Result<Array, Failure> {
    let Survey { page, pages, stack, mut placement, properties } = survey(&mut Cursor::new(bytes))?;
    let mut pixels =
        if stack.slices > pages.len() { run_on(bytes, &page, stack.slices)? } else { samples(bytes, &page, &pages)? };
    let mut extent = Extent { depth: stack.slices, ..page.extent };
    match page.colours {
        Colours::Palette => (extent.channels, pixels) = (3, looked_up(&page, &pixels)?),
        Colours::YCbCr(coding) => coding.to_rgb(&mut pixels),
        _ => {}
    }
    let mut image = picture(extent, properties.dtype, pixels)?;
    // Colours come as Pillow gives them. It reads no such greys, and tifffile leaves them as they are.
    if page.extra == Extra::MultipliedAlpha {
        image = match page.colours {
            Colours::Grey => with_header(image, |it| _ = it.meaning.tags.insert(ALPHA.into(), "multiplied".into())),
            _ => colour::with_straight_alpha(&image)?,
        };
    }
    if page.colours == Colours::Inks {
        image = colour::from_inks(&image)?;
    }
    if page.extra == Extra::Bands {
        let first = if page.colours == Colours::Grey { "grey" } else { "rgb" };
        image = with_header(image, |header| _ = header.meaning.tags.insert(BANDS.into(), first.into()));
    }
    let mut source = Cursor::new(bytes);
    let mut reader = Reader::new(&mut source)?;
    reader.seek_to_image(pages[0])?;
    let map = geo::read(&mut reader)?;
    if stack.spacing.is_some() || map.is_some() {
        placement.density = None;
        image = with_header(image, |header| match map {
            Some(map) => map.place(header),
            None => stack.calibrate(header),
        });
    }
    Ok(placement.apply(image))
}

/// A large stack has one directory, and its other slices lie straight after the first.
fn run_on(bytes: &[u8], page: &Page, slices: usize) -> Result<Vec<u8>, Failure> {
    let mut source = Cursor::new(bytes);
    let mut reader = Reader::new(&mut source)?;
    let is_plain = [Tag::Compression, Tag::PlanarConfiguration, Tag::FillOrder].map(|tag| number(&mut reader, tag, 1));
    let start = number(&mut reader, Tag::StripOffsets, 0);
    if is_plain != [1; 3] || start == 0 || !page.bits.is_multiple_of(8) {
        return Err(format!("it has one directory for {slices} slices, which aren't plain strips").into());
    }
    let Extent { width, height, channels, .. } = page.extent;
    let stored =
        bytes.get(start..start + slices * height * width * channels * page.dtype.size()).ok_or("it is cut short")?;
    let is_inverted = number(&mut reader, Tag::PhotometricInterpretation, 1) == 0;
    let values = stored.iter().map(|&byte| if is_inverted { !byte } else { byte });
    Ok(swapped_if(bytes[0] == b'M', values.collect(), page.dtype))
}

/// The colours of a palette's indices.
fn looked_up(page: &Page, indices: &[u8]) -> Result<Vec<u8>, Failure> {
    let count = 1 << page.bits;
    let indices = Array::from_bytes(page.dtype, vec![indices.len() / page.dtype.size()], indices.to_vec());
    let mut pixels = Vec::with_capacity(3 * indices.len());
    for index in indices.elements().blocks::<i128>().flatten() {
        for part in 0..3 {
            pixels
                .push((page.palette.get(part * count + index as usize).ok_or("its palette is too short")? >> 8) as u8);
        }
    }
    Ok(pixels)
}

/// The pages' samples in the machine's byte order, pixel by pixel.
fn samples(bytes: &[u8], page: &Page, pages: &[usize]) -> Result<Vec<u8>, Failure> {
    let (Extent { width, height, channels, .. }, bits) = (page.extent, page.bits as usize);
    let is_odd = bits > 8 && bits % 8 != 0;
    let mut file = std::borrow::Cow::Borrowed(bytes);
    // The crate lets the last tiles of one plane spill into the next, unless they are whole.
    let rows = height.next_multiple_of(page.planar_tile);
    // As grey, the crate gives every sample as it is.
    let is_called_grey =
        page.colours == Colours::Palette || (page.extra == Extra::Bands && page.colours != Colours::Grey);
    if page.is_bit_reversed {
        reverse_bits(bytes, file.to_mut(), pages)?;
    }
    if is_odd || is_called_grey || rows != height {
        let change = |tag, value: u64| match tag {
            Tag::PhotometricInterpretation if is_called_grey => Some(1),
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
    for &position in pages {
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
        let values: Vec<u8> = match bits {
            1..8 if page.colours == Colours::Palette => samples().map(|index| index as u8).collect(),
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
    Ok(pixels)
}
