//! Memory for a native function's arrays, between pages that fault when touched.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;

/// Wide enough that an overrun of many rows still lands in it. It takes address space only.
pub const GUARD_BYTES: usize = 1 << 22;

/// Which end of an array touches its guard. Only one can, unless the array fills whole pages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flush {
    End,
    Start,
}

pub struct Guarded {
    base: *mut u8,
    usable: usize,
}

impl Guarded {
    /// The usable bytes that an array of this size needs.
    pub fn room_for(bytes: usize) -> usize {
        bytes.max(1).next_multiple_of(rustix::param::page_size())
    }

    pub fn new(usable: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a fresh anonymous mapping at an address of the kernel's choosing touches nothing else.
        let base = unsafe { libc::mmap(std::ptr::null_mut(), usable + 2 * GUARD_BYTES, libc::PROT_NONE, flags, -1, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let guarded = Self { base: base.cast(), usable };
        // SAFETY: the range lies inside the mapping just made.
        match unsafe {
            libc::mprotect(guarded.base.add(GUARD_BYTES).cast(), usable, libc::PROT_READ | libc::PROT_WRITE)
        } {
            0 => Ok(guarded),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn usable(&self) -> usize {
        self.usable
    }

    pub fn place(&mut self, bytes: usize, flush: Flush) -> &mut [u8] {
        let range: Range<usize> = if flush == Flush::End { self.usable - bytes..self.usable } else { 0..bytes };
        // SAFETY: these pages are readable and writable, and ours until the drop.
        let usable = unsafe { std::slice::from_raw_parts_mut(self.base.add(GUARD_BYTES), self.usable) };
        &mut usable[range]
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping that `new` made, and no borrow of it outlives `self`.
        unsafe { libc::munmap(self.base.cast(), self.usable + 2 * GUARD_BYTES) };
    }
}
