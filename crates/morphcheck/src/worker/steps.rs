//! Under `mutate`, starts the count of steps again for each call, so that calls can come in batches.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

/// morphcheck-subject's probe_memory.rs has the other side.
const VARIABLE: &str = "MORPHCHECK_BOARD";
const OFFSET: u64 = 8;

pub struct Steps(File);

impl Steps {
    pub fn inherited() -> Option<Self> {
        File::options().write(true).open(std::env::var_os(VARIABLE)?).ok().map(Self)
    }

    pub fn restart(&self) -> io::Result<()> {
        let mut file = &self.0;
        file.seek(SeekFrom::Start(OFFSET))?;
        file.write_all(&[0; 8])
    }
}
