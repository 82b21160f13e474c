//! Runs a range of indices on several threads and hands the results over in index order.
//!
//! Because results are absorbed in order, whatever is decided from them (counts, the first failure, when to stop) is
//! the same for any number of threads, and a run that ends early has completed a prefix.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A run that its deadline ends before so many cases has shown too little for a pass.
pub const FEWEST_CASES: u64 = 30;
/// Long enough to hide the cost of a hand-over, short enough to end promptly.
pub const CHUNK_TIME: Duration = Duration::from_millis(20);
/// How many finished chunks per thread may wait behind a slow one. This bounds the memory.
const WAITING_PER_THREAD: usize = 8;

pub struct Schedule<'a> {
    pub indices: Range<u64>,
    pub largest_chunk: u64,
    pub chunk_time: Duration,
    /// Once this is true no chunk starts, but for the first.
    pub is_late: &'a (dyn Fn() -> bool + Sync),
}

/// Passes on the result of the next so many indices of a chunk, and says whether the run goes on.
pub type Deliver<'a, T> = dyn FnMut(u64, T) -> ControlFlow<()> + 'a;

struct Progress<T, A> {
    claimed: u64,
    absorbed: u64,
    waiting: BTreeMap<u64, (u64, T)>,
    absorb: A,
    stopped: bool,
}

impl<T, A: FnMut(Range<u64>, T) -> ControlFlow<()>> Progress<T, A> {
    fn accept(&mut self, indices: Range<u64>, result: T) {
        self.waiting.insert(indices.start, (indices.end, result));
        while !self.stopped
            && let Some((end, result)) = self.waiting.remove(&self.absorbed)
        {
            self.stopped = (self.absorb)(self.absorbed..end, result).is_break();
            self.absorbed = end;
        }
    }
}

struct Shared<T, A> {
    progress: Mutex<Progress<T, A>>,
    advanced: Condvar,
}

impl<T, A> Shared<T, A> {
    fn lock(&self) -> MutexGuard<'_, Progress<T, A>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn claim(&self, schedule: &Schedule, threads: usize, wanted: u64) -> Option<Range<u64>> {
        let crowded =
            |progress: &mut Progress<T, A>| !progress.stopped && progress.waiting.len() > WAITING_PER_THREAD * threads;
        let mut progress = self.advanced.wait_while(self.lock(), crowded).unwrap_or_else(PoisonError::into_inner);
        let left = schedule.indices.end - progress.claimed;
        let started = progress.claimed > schedule.indices.start;
        let late = started && (schedule.is_late)();
        if progress.stopped || left == 0 || late {
            return None;
        }
        let start = progress.claimed;
        progress.claimed += wanted.min(left.div_ceil(threads as u64));
        Some(start..progress.claimed)
    }
}

/// Stops the run if its thread leaves a gap, by giving up or by panicking, which the others would wait on for ever.
struct GapGuard<'a, T, A> {
    shared: &'a Shared<T, A>,
    undelivered: Range<u64>,
}

impl<T, A> Drop for GapGuard<'_, T, A> {
    fn drop(&mut self) {
        if !self.undelivered.is_empty() {
            self.shared.lock().stopped = true;
            self.shared.advanced.notify_all();
        }
    }
}

/// Gives each of `workers` a thread, and returns the end of the prefix that was absorbed.
///
/// `work` delivers its chunk in order, in one piece or several. If it returns before the end, the run stops.
pub fn run<W: Send, T: Send>(
    schedule: &Schedule,
    workers: &mut [W],
    work: impl Fn(&mut W, Range<u64>, &mut Deliver<T>) + Sync,
    absorb: impl FnMut(Range<u64>, T) -> ControlFlow<()> + Send,
) -> u64 {
    let first = schedule.indices.start;
    let progress = Progress { claimed: first, absorbed: first, waiting: BTreeMap::new(), absorb, stopped: false };
    let shared = Shared { progress: Mutex::new(progress), advanced: Condvar::new() };
    let threads = workers.len();
    let serve = |worker: &mut W| {
        let mut wanted = 1;
        while let Some(chunk) = shared.claim(schedule, threads, wanted) {
            let began = Instant::now();
            let mut guard = GapGuard { shared: &shared, undelivered: chunk.clone() };
            work(worker, chunk, &mut |count, result| {
                let start = guard.undelivered.start;
                let mut progress = shared.lock();
                progress.accept(start..start + count, result);
                guard.undelivered.start += count;
                shared.advanced.notify_all();
                if progress.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            let fitting = wanted as f64 * schedule.chunk_time.as_secs_f64() / began.elapsed().as_secs_f64();
            wanted = (fitting as u64).clamp(1, (wanted * 2).min(schedule.largest_chunk));
        }
    };
    thread::scope(|scope| {
        for worker in workers {
            scope.spawn(|| serve(worker));
        }
    });
    shared.lock().absorbed
}

/// Applies `work` to each item on the workers' threads, keeping the items' order.
pub fn map<W: Send, I: Sync, T: Send>(workers: &mut [W], items: &[I], work: impl Fn(&mut W, &I) -> T + Sync) -> Vec<T> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
    let serve = |worker: &mut W| {
        while let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(item) = items.get(at)
        {
            let result = work(worker, item);
            results.lock().unwrap_or_else(PoisonError::into_inner).insert(at, result);
        }
    };
    thread::scope(|scope| workers.iter_mut().for_each(|worker| _ = scope.spawn(|| serve(worker))));
    results.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn absorbed(threads: usize, stop_at: u64, give_up_at: u64, is_late: bool) -> Vec<u64> {
        let mut seen = Vec::new();
        let schedule = Schedule { indices: 0..5000, largest_chunk: 64, chunk_time: CHUNK_TIME, is_late: &|| is_late };
        let end = run(
            &schedule,
            &mut vec![(); threads],
            |(), chunk, deliver| {
                for index in chunk.take_while(|&index| index != give_up_at) {
                    _ = deliver(1, index);
                }
            },
            |_, index| {
                seen.push(index);
                if index == stop_at { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        assert!(seen.iter().copied().eq(0..end));
        seen
    }

    #[test]
    fn results_arrive_in_order_and_stop_at_the_same_index_on_any_number_of_threads() {
        for threads in [1, 2, 7] {
            assert_eq!(absorbed(threads, u64::MAX, u64::MAX, false).len(), 5000);
            assert_eq!(absorbed(threads, 1234, u64::MAX, false).len(), 1235);
        }
    }

    #[test]
    fn a_map_keeps_every_item_in_its_place() {
        let items: Vec<u32> = (0..500).collect();
        for threads in [1, 3] {
            let doubled = map(&mut vec![(); threads], &items, |(), item| 2 * item);
            assert!(doubled.into_iter().eq((0..1000).step_by(2)));
        }
    }

    #[test]
    fn a_thread_that_gives_up_leaves_a_prefix() {
        assert!(absorbed(4, u64::MAX, 700, false).len() <= 700);
    }

    #[test]
    fn a_deadline_that_has_passed_still_lets_one_case_run() {
        assert_eq!(absorbed(3, u64::MAX, u64::MAX, true), [0]);
    }
}
