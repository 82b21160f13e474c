//! Memory shared with a subject that is being mutated: which mutant is on, how many steps a call may take, and which
//! probes it has passed. `harness.py`, morphcheck-mutant's `switch` and the Rust library's `steps.rs` have the other side.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use memmap2::MmapRaw;
use tempfile::TempPath;

/// The variable that tells a program where this memory is.
pub const PROBE_MEMORY: &str = "MORPHCHECK_BOARD";
const HEADER_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub enum Word {
    /// The number of the switched mutant that is on, or 0.
    Mutant,
    /// Those of the latest call.
    Steps,
    Limit,
    /// Set by a call that reaches the limit.
    IsEndless,
}

pub struct ProbeMemory {
    map: MmapRaw,
    path: Option<TempPath>,
}

impl ProbeMemory {
    pub(crate) fn create(probes: usize, folder: &Path) -> io::Result<Self> {
        let (mut file, path) = tempfile::NamedTempFile::new_in(folder)?.into_parts();
        // Written out, since a page that the disk has no room for would be a SIGBUS later.
        file.write_all(&vec![0; HEADER_BYTES + probes.next_multiple_of(8) + 8])?;
        let probe_memory = Self { map: MmapRaw::map_raw(&file)?, path: Some(path) };
        probe_memory.set(Word::Limit, u64::MAX);
        Ok(probe_memory)
    }

    /// The memory that this process was given, if any.
    pub(crate) fn inherited() -> Option<Self> {
        let file = File::options().read(true).write(true).open(std::env::var_os(PROBE_MEMORY)?).ok()?;
        Some(Self { map: MmapRaw::map_raw(&file).ok().filter(|map| map.len() >= HEADER_BYTES)?, path: None })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn word(&self, word: Word) -> &AtomicU64 {
        // SAFETY: the mapping is page-aligned and longer than the header, and this side only uses it atomically.
        unsafe { &*self.map.as_ptr().cast::<AtomicU64>().add(word as usize) }
    }

    pub fn get(&self, word: Word) -> u64 {
        self.word(word).load(Relaxed)
    }

    pub fn set(&self, word: Word, value: u64) {
        self.word(word).store(value, Relaxed);
    }

    /// The probes that were passed since this was last asked, in order.
    pub fn take_hits(&self) -> Vec<u32> {
        // SAFETY: these bytes are the whole mapping, and this side only uses them atomically.
        let all = unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast::<AtomicU8>(), self.map.len()) };
        let was_hit = |hit: &AtomicU8| hit.load(Relaxed) != 0 && hit.swap(0, Relaxed) != 0;
        (0..).zip(&all[HEADER_BYTES..]).filter(|(_, hit)| was_hit(hit)).map(|(probe, _)| probe).collect()
    }
}
