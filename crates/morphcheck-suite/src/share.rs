//! Which of a run's cases or mutants fall to one shard.

use serde::{Deserialize, Serialize};

const MOST_SHARDS: u64 = 100_000;

/// Each shard has one index in every `of`. Which one changes from round to round, since cost often follows an index's
/// last digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// From 1.
    pub number: u64,
    pub of: u64,
}

impl Share {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    pub fn new(number: u64, of: u64) -> Option<Self> {
        (of <= MOST_SHARDS && (1..=of).contains(&number)).then_some(Self { number, of })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, of)| Self::new(number.parse().ok()?, of.parse().ok()?));
        numbers.ok_or_else(|| "expected K/N, as in 3/16, with K from 1 to N and N up to 100,000".into())
    }

    /// Of its own cases, the one at this position.
    pub fn index(self, position: u64) -> u64 {
        let turn = position.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        position.saturating_mul(self.of).saturating_add((self.number - 1 + turn) % self.of)
    }

    /// How many of the first `total` indices are its own. An endless run stays endless.
    pub fn count(self, total: u64) -> u64 {
        let rounds = total / self.of;
        if total == u64::MAX { total } else { rounds + u64::from(self.index(rounds) < total) }
    }
}
