//! Holds replies back while requests are waiting, since a write costs more than a quick call.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

/// No reply waits longer, or the time of a slow call or a hang would be charged to the calls before it.
const LONGEST_WAIT: Duration = Duration::from_millis(10);

#[derive(Clone, Default)]
pub struct Replies(Arc<Mutex<Vec<u8>>>);

impl Replies {
    pub fn start() -> Self {
        let replies = Self::default();
        let shared = replies.clone();
        thread::spawn(move || {
            while shared.flush().is_ok() {
                thread::sleep(LONGEST_WAIT);
            }
        });
        replies
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, reply: &str) {
        let mut waiting = self.lock();
        waiting.extend_from_slice(reply.as_bytes());
        waiting.push(b'\n');
    }

    pub fn flush(&self) -> io::Result<()> {
        let mut waiting = self.lock();
        if !waiting.is_empty() {
            let mut out = io::stdout().lock();
            out.write_all(&waiting)?;
            out.flush()?;
            waiting.clear();
        }
        Ok(())
    }
}
