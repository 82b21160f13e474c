//! The allocator, and what the command says when it runs out of memory.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use mimalloc::MiMalloc;
use morphcheck_report::Status;

/// Cases come and go by the million, and large arrays must not go back to the system each time: hence mimalloc.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

static EXPLAINS: AtomicBool = AtomicBool::new(false);

/// From now on, running out is an error and not an abort. Not for a subject's host, whose abort is a finding.
pub fn explain_exhaustion() {
    EXPLAINS.store(true, Ordering::Relaxed);
}

#[cold]
fn exhausted(size: usize) {
    if EXPLAINS.load(Ordering::Relaxed) {
        // Nothing here may allocate.
        let help = "use smaller inputs, smaller arrays in formulas, or fewer --jobs";
        let asked = size.div_ceil(1 << 20);
        _ = writeln!(std::io::stderr(), "error: morphcheck ran out of memory as it asked for {asked} MiB more; {help}");
        std::process::exit(Status::Error.exit_code().into());
    }
}

fn granted(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        exhausted(size);
    }
    block
}

// SAFETY: each call goes to mimalloc unchanged, and so does its answer.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        granted(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        granted(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's duties are the same.
        granted(unsafe { MiMalloc.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}
