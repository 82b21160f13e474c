//! Notices a case that doesn't return, at the cost of one store for each case.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{panic, thread};

use crate::awake;

const IDLE: u64 = u64::MAX;

/// Where one thread is. It has its cache lines to itself, or threads would slow each other.
#[repr(align(128))]
pub struct Marker {
    index: AtomicU64,
    relation: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub index: u64,
    pub relation: usize,
}

impl Marker {
    #[inline]
    pub fn enter(&self, index: u64) {
        self.index.store(index, Relaxed);
    }

    /// Shows progress in work whose cases have no indices.
    pub fn advance(&self) {
        self.enter(self.index.load(Relaxed).wrapping_add(1));
    }

    pub fn start_relation(&self, relation: usize) {
        self.set_idle();
        self.relation.store(relation, Relaxed);
    }

    pub fn set_idle(&self) {
        self.enter(IDLE);
    }

    pub fn position(&self) -> Position {
        Position { index: self.index.load(Relaxed), relation: self.relation.load(Relaxed) }
    }
}

/// Runs `job` on another thread. If a marker stands still for `timeout`, the job is left behind: a thread can't be
/// stopped, and ending the process would take other tests with it.
pub fn watch(threads: usize, timeout: Duration, job: impl FnOnce(&[Marker]) + Send + 'static) -> Result<(), Position> {
    let markers: Arc<[_]> = (0..threads).map(|_| Marker { index: IDLE.into(), relation: 0.into() }).collect();
    let ((done, finished), shared) = (channel(), Arc::clone(&markers));
    let thread = thread::spawn(move || {
        job(&shared);
        _ = done.send(());
    });
    let (mut last, mut since) = (None, awake::now());
    loop {
        match finished.recv_timeout((timeout / 8).clamp(Duration::from_millis(1), Duration::from_secs(1))) {
            Ok(()) => return Ok(()),
            Err(RecvTimeoutError::Disconnected) => return thread.join().map_err(|it| panic::resume_unwind(it)),
            Err(RecvTimeoutError::Timeout) => {}
        }
        // Only the lowest is timed, so that the first case that hangs is the one named.
        let lowest = markers.iter().map(Marker::position).filter(|it| it.index != IDLE).min();
        match lowest {
            _ if lowest != last => (last, since) = (lowest, awake::now()),
            Some(position) if awake::since(since) >= timeout => return Err(position),
            _ => {}
        }
    }
}
