//! The host's side of an instrumented build: it reads the tables of `trace.c`.
#![allow(unsafe_code)]

use std::ffi::c_void;

use morphcheck_formula::{Operands, Trace};
use morphcheck_value::Value;

/// These are `trace.c`'s, as are the layouts below.
const MOST_BLOCKS: usize = 1 << 13;
const MOST_SITES: usize = 512;
const MOST_BYTES: usize = 32;
const MOST_STEPS: u64 = 3_000_000;
const FLOATS: u32 = 0;
const BYTES: u32 = 1;

#[repr(C)]
struct Pair {
    lengths: [u32; 2],
    bytes: [[u8; MOST_BYTES]; 2],
}

#[repr(C)]
struct Site {
    place: u64,
    matches: u32,
    kind: u32,
    has_nearest: u32,
    has_last: u32,
    gap: f64,
    nearest: Pair,
    last: Pair,
}

#[repr(C)]
struct Tables {
    steps: u64,
    block_count: u64,
    site_count: u64,
    blocks: [[u64; 2]; MOST_BLOCKS],
    sites: [Site; MOST_SITES],
}

impl Site {
    fn operands(&self) -> Operands {
        let side = |pair: &Pair, side: usize| {
            let word = pair.bytes[side].as_chunks().0[0];
            match self.kind {
                FLOATS => Value::Float(f64::from_ne_bytes(word)),
                BYTES => Value::Bytes(pair.bytes[side][..MOST_BYTES.min(pair.lengths[side] as usize)].into()),
                _ => Value::Int(i64::from_ne_bytes(word).into()),
            }
        };
        let pairs = [(self.has_nearest, &self.nearest), (self.has_last, &self.last)].into_iter().filter(|it| it.0 != 0);
        let pairs = pairs.map(|(_, pair)| [side(pair, 0), side(pair, 1)]).collect();
        Operands { site: self.place, matches: self.matches, pairs, bits: if self.kind > BYTES { self.kind } else { 0 } }
    }
}

/// That of the latest call.
///
/// # Safety
/// `tables` is the address of `morphcheck_trace`, and no call is running.
pub unsafe fn read(tables: *const c_void) -> Trace {
    // SAFETY: the caller's promise. Every bit pattern is valid in it, and its counts are only taken as far as they fit.
    let tables = unsafe { &*tables.cast::<Tables>() };
    let blocks = tables.blocks.iter().take(tables.block_count as usize);
    Trace {
        hits: blocks.map(|&[place, count]| (place, count as u32)).collect(),
        comparisons: tables.sites.iter().take(tables.site_count as usize).map(Site::operands).collect(),
        constants: Vec::new(),
        is_cut: tables.steps > MOST_STEPS,
    }
}
