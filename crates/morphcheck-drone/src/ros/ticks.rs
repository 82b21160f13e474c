//! How finely the clock ticks. A loop that is faster than the mission's steps would else run in slow motion, and to tick
//! finely for every node would take ten times as long. So a node that speaks at each tick is tried with fine ones.

/// In seconds.
const FINE: f64 = 0.01;
/// The steps after which such a node is tried again.
const RETRY: u64 = 50;

#[derive(Default)]
pub struct Ticks {
    is_fine: bool,
    /// The steps in a row in which a tick brought a message, and how many the last step's brought.
    streak: u64,
    messages: u64,
}

impl Ticks {
    /// The ticks that come before the end of a step, in seconds from its start.
    pub fn within(&self, step: f64) -> Vec<f64> {
        let count = if self.is_fine { (step / FINE).round() as u32 } else { 1 };
        (1..count).map(|tick| step * f64::from(tick) / f64::from(count)).collect()
    }

    /// Takes the number of messages that each tick of a step has brought.
    pub fn note(&mut self, counts: &[u64]) {
        let messages = counts.iter().sum();
        self.streak = if messages > 0 { self.streak + 1 } else { 0 };
        // A loop that is behind hurries, and so speaks twice.
        let is_hurried = messages > std::mem::replace(&mut self.messages, messages).max(1);
        let is_worth_a_try = !self.is_fine && (is_hurried || self.streak % RETRY == 2);
        self.is_fine = is_worth_a_try || counts.iter().filter(|&&it| it > 0).count() > 1;
    }
}
