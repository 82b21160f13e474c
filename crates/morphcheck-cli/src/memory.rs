//! The allocator, and what the command says when it runs out of memory.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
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

/// mimalloc keeps a freed block for a while, and a few of this size would be most of a run's memory.
fn is_huge(size: usize) -> bool {
    size > 100 << 20
}

// SAFETY: a block's size alone says which of the two allocators has it. Calls go there unchanged, and so do answers.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size();
        // SAFETY: the caller's duties are the same.
        granted(unsafe { if is_huge(size) { System.alloc(layout) } else { MiMalloc.alloc(layout) } }, size)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let size = layout.size();
        // SAFETY: the caller's duties are the same.
        granted(
            unsafe { if is_huge(size) { System.alloc_zeroed(layout) } else { MiMalloc.alloc_zeroed(layout) } },
            size,
        )
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's duties are the same, and they make the new layout a valid one.
        unsafe {
            match (is_huge(layout.size()), is_huge(size)) {
                (false, false) => granted(MiMalloc.realloc(block, layout, size), size),
                (true, true) => granted(System.realloc(block, layout, size), size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { if is_huge(layout.size()) { System.dealloc(block, layout) } else { MiMalloc.dealloc(block, layout) } }
    }
}
