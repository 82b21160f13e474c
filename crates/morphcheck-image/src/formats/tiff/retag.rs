//! Changes to a file's tags and bits, by which the `tiff` crate reads more than it knows.

use std::io::Cursor;

use tiff::decoder::Decoder;
use tiff::tags::Tag;

use super::MOST_PAGES;
use crate::formats::Failure;

/// Changes single-valued tags on every page. The `tiff` crate reads neither palettes nor 12-bit samples, but can
/// decompress both once they are called grey, and rows of single bits.
pub fn retag(file: &mut [u8], change: impl Fn(Tag, u64) -> Option<u64>) -> Option<()> {
    let (is_little, word) = (file[0] == b'I', if file[2].max(file[3]) == 43 { 8 } else { 4 });
    let place = |size: usize, at: usize| 8 * if is_little { at } else { size - 1 - at };
    let read = |file: &[u8], start: usize, size: usize| {
        let bytes = file.get(start..)?.get(..size)?;
        Some(bytes.iter().enumerate().map(|(at, &byte)| usize::from(byte) << place(size, at)).sum::<usize>())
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
            let tag = Tag::from_u16_exhaustive(read(file, entry, 2)? as u16);
            if let Some(value) = change(tag, read(file, entry + 4 + word, size)? as u64) {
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

/// Undoes `FillOrder = 2`, under which each byte of the strips or tiles starts with its lowest bit.
pub fn reverse_bits(original: &[u8], file: &mut [u8], pages: &[usize]) -> Result<(), Failure> {
    let mut decoder = Decoder::new(Cursor::new(original))?;
    for &page in pages {
        decoder.seek_to_image(page)?;
        let mut list = |tiles, strips| decoder.get_tag_u64_vec(tiles).or_else(|_| decoder.get_tag_u64_vec(strips));
        let starts = list(Tag::TileOffsets, Tag::StripOffsets)?;
        for (start, length) in starts.into_iter().zip(list(Tag::TileByteCounts, Tag::StripByteCounts)?) {
            let chunk = file.iter_mut().zip(original).skip(start as usize).take(length as usize);
            chunk.for_each(|(byte, original)| *byte = original.reverse_bits());
        }
    }
    Ok(())
}
