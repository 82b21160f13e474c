//! Tells memory that keeps growing over repeated calls from memory that a first call or a cache takes.
//!
//! The call is repeated in windows that double. A leak grows in each, at an even rate; anything else comes to a stop.

use std::time::Duration;

use morphcheck::awake;
use morphcheck::results::FailureKind;
use morphcheck::words::grouped;
use morphcheck_formula::{Fault, Halt};

/// Less than any allocation takes.
const LEAST_BYTES_PER_CALL: f64 = 12.0;
const FEW_WINDOWS: u32 = 4;
/// A cache may fill for long, so a first leak is followed to one of these limits.
const MANY_WINDOWS: u32 = 12;
const MOST_BYTES: u64 = 256 << 20;
const LONGEST: Duration = Duration::from_secs(5);

pub(crate) struct Trial<'a> {
    /// The calls in the first window. A coarse measure needs more.
    pub calls: u64,
    /// The early rates of this function's leaks that were followed at length. One like them needn't be.
    pub known: &'a mut Vec<f64>,
}

/// A worker's memory, in bytes.
pub(crate) struct Use {
    pub allocated: u64,
    /// This includes what the allocator doesn't know of, but moves in large steps.
    pub mapped: u64,
}

impl Trial<'_> {
    /// Follows what is allocated, and then what is mapped, if that was still growing.
    pub fn run_both(
        self,
        mut repeat: impl FnMut(u64) -> Result<Option<Use>, Halt>,
    ) -> Result<Option<(Fault, u64)>, Halt> {
        let (Self { calls, known }, mut mapped) = (self, Vec::new());
        let found = Trial { calls, known }.run(|calls| {
            let used = repeat(calls)?;
            mapped.push(used.as_ref().map_or(0, |it| it.mapped));
            Ok(used.map(|it| it.allocated))
        })?;
        match mapped[..] {
            [.., before, after] if found.is_none() && after > before => {
                Trial { calls, known }.run(|calls| Ok(repeat(calls)?.map(|it| it.mapped)))
            }
            _ => Ok(found),
        }
    }

    /// `repeat` makes so many calls and gives the bytes in use then, or `None` if a call failed. The inner result is the
    /// fault, and the bytes that were lost.
    fn run(self, mut repeat: impl FnMut(u64) -> Result<Option<u64>, Halt>) -> Result<Option<(Fault, u64)>, Halt> {
        let began = awake::now();
        let Some(first) = repeat(self.calls)? else { return Ok(None) };
        let (mut used, mut rate) = (first, 0.0);
        let (mut early_rate, mut is_known) = (0.0, false);
        for window in 0..MANY_WINDOWS {
            let calls = self.calls << window;
            let Some(now) = repeat(calls)? else { return Ok(None) };
            let new_rate = now.saturating_sub(used) as f64 / calls as f64;
            // The first windows may hold what is set up once.
            if new_rate < LEAST_BYTES_PER_CALL || (window >= FEW_WINDOWS && new_rate < rate / 3.0) {
                return Ok(None);
            }
            (used, rate) = (now, new_rate);
            let is_costly = used - first >= MOST_BYTES || awake::since(began) >= LONGEST;
            if window < FEW_WINDOWS {
                early_rate = rate;
            }
            is_known = window + 1 == FEW_WINDOWS && self.known.iter().any(|it| (0.5..2.0).contains(&(rate / it)));
            if is_known || (is_costly && window >= 2) {
                break;
            }
        }
        if !is_known {
            self.known.push(early_rate);
        }
        // Two digits, so that the message doesn't change with small differences between runs.
        let unit = 10_f64.powf(rate.log10().floor() - 1.0);
        let bytes = grouped(((rate / unit).round() * unit) as u64);
        let message = format!("keeps about {bytes} bytes more with each repeat of this call");
        Ok(Some((Fault::new(FailureKind::Leak, "", message), used - first)))
    }

    pub fn is_too_much(bytes: u64) -> bool {
        bytes >= MOST_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(bytes_after: impl Fn(u64) -> u64) -> Option<String> {
        verdict_knowing(&mut Vec::new(), bytes_after)
    }

    fn verdict_knowing(known: &mut Vec<f64>, bytes_after: impl Fn(u64) -> u64) -> Option<String> {
        let mut made = 0;
        let repeat = |calls| {
            made += calls;
            Ok(Some(bytes_after(made)))
        };
        Trial { calls: 1, known }.run(repeat).unwrap().map(|(fault, _)| fault.message)
    }

    #[test]
    fn steady_growth_is_a_leak() {
        assert_eq!(
            verdict(|calls| 5000 + 812 * calls).unwrap(),
            "keeps about 810 bytes more with each repeat of this call"
        );
    }

    #[test]
    fn a_first_call_and_a_cache_are_none() {
        assert_eq!(verdict(|calls| 9000 * calls.min(1)), None);
        assert_eq!(verdict(|calls| 9000 * calls.min(1000)), None);
    }

    #[test]
    fn a_known_leak_casts_no_suspicion_on_a_cache() {
        let mut known = Vec::new();
        assert!(verdict_knowing(&mut known, |calls| 800 * calls).is_some());
        assert_eq!(verdict_knowing(&mut known, |calls| 100 * calls.min(500)), None);
    }
}
