//! Telling a full disk from a subject's own failure.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use morphcheck_formula::Halt;

use crate::process::system_error;

const LEAST_BYTES: usize = 1 << 16;
/// A program that is refused room often deletes what it has written, so the disk needn't be full any more.
const LEAST_BYTES_AFTER_REFUSAL: u64 = 1 << 30;

pub fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

fn lacks_room(folder: &Path, was_refused: bool) -> bool {
    let Ok(disk) = rustix::fs::statvfs(folder) else { return false };
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    // Only a write tells: the superuser has a reserve, and a read-only disk has no room by design.
    let write = || tempfile::tempfile_in(folder)?.write_all(&[1; LEAST_BYTES]);
    match was_refused {
        true if free < LEAST_BYTES_AFTER_REFUSAL && write().is_ok() => true,
        false if free >= LEAST_BYTES as u64 && (disk.f_files == 0 || disk.f_favail > 0) => false,
        _ => write().is_err_and(|error| is_full(&error)),
    }
}

/// For when a program has failed in `folder`, with these words.
pub fn check_room(folder: &Path, said: &str) -> Result<(), Halt> {
    let was_refused = ["No space left on device", "Disk quota exceeded", "ENOSPC"].iter().any(|it| said.contains(it));
    let home = std::env::home_dir().filter(|_| was_refused);
    match [std::env::temp_dir(), folder.into()].into_iter().chain(home).find(|it| lacks_room(it, was_refused)) {
        Some(full) => {
            Err(system_error(io::Error::new(ErrorKind::StorageFull, format!("no room in {}", full.display()))))
        }
        None => Ok(()),
    }
}
