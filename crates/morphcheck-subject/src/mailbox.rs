//! Memory shared with a built-in host: a header of counters, then the requests, then the replies.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapMut;

/// Where the requests begin.
pub const BODY: usize = 64;
const FIRST_CAPACITY: u64 = 1 << 20;

/// The header's words. `wire.py` has the same.
#[derive(Clone, Copy)]
pub enum Counter {
    /// Goes up by one as each call starts and again as it ends, so that it names the call in flight.
    Marker,
    Calls,
    /// Where the replies begin.
    Replies,
    /// The size of the file, which either side may raise.
    Capacity,
    /// Goes up with each step of a call that has many, since the timeout is for one.
    Pulse,
    /// Whether each reply of this batch is followed by its trace.
    Traced,
}

pub struct Mailbox {
    pub file: File,
    map: MmapMut,
    /// Where the next write goes.
    pub end: usize,
    failure: Option<io::Error>,
}

fn map(file: &File) -> io::Result<MmapMut> {
    // SAFETY: the two sides take turns, apart from the marker, which is atomic; and what is read is checked.
    unsafe { MmapMut::map_mut(file) }
}

impl Mailbox {
    pub fn create() -> io::Result<Self> {
        let file = crate::linux::anonymous_file()?;
        file.set_len(FIRST_CAPACITY)?;
        let mailbox = Self::open(file)?;
        mailbox.set(Counter::Capacity, FIRST_CAPACITY);
        Ok(mailbox)
    }

    pub fn open(file: File) -> io::Result<Self> {
        Ok(Self { map: map(&file)?, file, end: BODY, failure: None })
    }

    fn counter(&self, counter: Counter) -> &AtomicU64 {
        // SAFETY: the mapping is page-aligned and longer than the header, whose words are only ever used atomically.
        unsafe { &*self.map.as_ptr().cast::<AtomicU64>().add(counter as usize) }
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.counter(counter).load(Ordering::Acquire)
    }

    pub fn set(&self, counter: Counter, value: u64) {
        self.counter(counter).store(value, Ordering::Release);
    }

    /// Everything from `start` on, including what the other side has added.
    pub fn read(&mut self, start: usize) -> io::Result<&[u8]> {
        if self.get(Counter::Capacity) != self.map.len() as u64 {
            self.map = map(&self.file)?;
        }
        Ok(self.map.get(start..).unwrap_or_default())
    }

    /// Gives its pages back to the system if a reply, which ended so many bytes before its end, has taken very many.
    pub fn shed(&self, unused: usize) {
        const MOST_KEPT: usize = 100 << 20;
        if self.map.len() - unused > MOST_KEPT {
            crate::linux::discard(&self.file, FIRST_CAPACITY..self.map.len() as u64);
        }
    }

    /// A failure is kept for `finish`.
    pub fn write(&mut self, bytes: &[u8]) {
        let end = self.end + bytes.len();
        if end > self.map.len() {
            let capacity = (2 * end as u64).max(self.get(Counter::Capacity));
            match self.file.set_len(capacity).and_then(|()| map(&self.file)) {
                Ok(grown) => self.map = grown,
                Err(error) => return self.failure = Some(error),
            }
            self.set(Counter::Capacity, capacity);
        }
        self.map[self.end..end].copy_from_slice(bytes);
        self.end = end;
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
