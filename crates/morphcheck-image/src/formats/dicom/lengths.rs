//! A look at every element's length, ahead of the parser.

use std::io::SeekFrom;

use dicom_core::{Tag, VR};
use dicom_dictionary_std::{tags, uids};

use crate::formats::{Failure, Source};

/// The parser fills a buffer of whatever length an element claims, up to 4 GiB, before it reads any of it.
pub fn check_lengths(source: &mut dyn Source) -> Result<(), Failure> {
    const LONG: [&[u8; 2]; 13] =
        [b"OB", b"OD", b"OF", b"OL", b"OV", b"OW", b"SQ", b"SV", b"UC", b"UN", b"UR", b"UT", b"UV"];
    let (end, mut at) = (source.seek(SeekFrom::End(0))?, source.seek(SeekFrom::Start(132))?);
    let (mut syntax, mut is_in_pixels, mut head) = (String::new(), false, [0; 12]);
    while at + 12 <= end {
        source.read_exact(&mut head)?;
        let is_meta = head[..2] == [2, 0];
        if !is_meta && syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            break;
        }
        let is_big_endian = !is_meta && syntax == "1.2.840.10008.1.2.2";
        let number = |bytes: &[u8]| {
            let push = |total: u64, byte: &u8| total << 8 | u64::from(*byte);
            if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
        };
        let (tag, vr) = (Tag(number(&head[..2]) as u16, number(&head[2..4]) as u16), [head[4], head[5]]);
        let is_item = tag.0 == 0xfffe;
        let has_vr =
            !is_item && (is_meta || syntax != uids::IMPLICIT_VR_LITTLE_ENDIAN) && vr.iter().all(u8::is_ascii_uppercase);
        let (size, length) = match has_vr {
            true if LONG.contains(&&vr) || VR::from_binary(vr).is_none() => (12, number(&head[8..])),
            true => (8, number(&head[6..8])),
            false => (8, number(&head[4..8])),
        };
        let is_open = length == u64::from(u32::MAX);
        if !is_open && at + size + length > end {
            return Err(format!("it is cut short, or element {tag} has a wrong length").into());
        }
        // Sequences and their items are entered; the items of compressed pixels hold no elements.
        let is_sequence = if has_vr { vr == *b"SQ" } else { head[8..] == [0xfe, 0xff, 0, 0xe0] && length > 0 };
        let is_entered = is_open || if is_item { !is_in_pixels } else { is_sequence && tag != tags::PIXEL_DATA };
        is_in_pixels = if is_item { is_in_pixels && tag.1 == 0xe000 } else { tag == tags::PIXEL_DATA };
        let step = size + if is_entered { 0 } else { length };
        if tag == tags::TRANSFER_SYNTAX_UID && is_meta && !is_entered {
            let mut uid = vec![0; length as usize];
            source.seek_relative(size as i64 - 12)?;
            source.read_exact(&mut uid)?;
            syntax = String::from_utf8_lossy(&uid).trim_end_matches(['\0', ' ']).into();
        } else {
            source.seek_relative(step as i64 - 12)?;
        }
        at += step;
    }
    Ok(())
}
