//! What a suite's subjects have really loaded. A Python host says so itself, in `loading.py`; the rest is seen from outside.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::confine::real_path;
use crate::linux;

/// The paths are absolute. Some name files that were only looked for.
#[derive(Clone, Default)]
pub struct Loaded {
    /// Modules, programs and shared libraries, and what installed packages read as they were imported.
    pub code: BTreeSet<PathBuf>,
    /// What Python subjects opened to read, and to write.
    pub read: BTreeSet<PathBuf>,
    pub written: BTreeSet<PathBuf>,
    /// Where a module was sought in vain, and the folders whose files were listed.
    pub missing: BTreeSet<PathBuf>,
    pub listed: BTreeSet<PathBuf>,
    /// Whether a Python subject started a program.
    pub spawns: bool,
    /// Whether it opened too many files for all to be kept.
    pub overflows: bool,
}

pub(crate) struct LoadLog {
    /// Hosts append to it: a letter, a path and a NUL for each entry.
    file: File,
    /// With how much of the file is in it.
    known: Mutex<(Loaded, u64)>,
}

impl LoadLog {
    pub fn create() -> io::Result<Self> {
        let file = linux::anonymous_file()?;
        rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::APPEND)?;
        Ok(Self { file, known: Mutex::default() })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }

    pub fn add_code(&self, paths: impl IntoIterator<Item = PathBuf>) {
        let (loaded, _) = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.code.extend(paths.into_iter().map(|it| real_path(&it)));
    }

    pub fn so_far(&self) -> Loaded {
        let (loaded, position) = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = vec![0; self.file.metadata().map_or(0, |it| it.len().saturating_sub(*position)) as usize];
        _ = self.file.read_exact_at(&mut bytes, *position);
        for entry in bytes.split_inclusive(|&byte| byte == 0) {
            let Some(whole) = entry.strip_suffix(&[0]) else { break };
            *position += entry.len() as u64;
            let Some((kind, path)) = whole.split_first() else { continue };
            let path = real_path(Path::new(OsStr::from_bytes(path)));
            match kind {
                b'c' => _ = loaded.code.insert(path),
                b'r' => _ = loaded.read.insert(path),
                b'w' => _ = loaded.written.insert(path),
                b'm' => _ = loaded.missing.insert(path),
                b'l' => _ = loaded.listed.insert(path),
                b's' => loaded.spawns = true,
                _ => loaded.overflows = true,
            }
        }
        loaded.clone()
    }
}
