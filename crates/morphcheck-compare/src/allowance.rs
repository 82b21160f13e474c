//! How much time, and how many cases, one function gets.

use std::time::Duration;

use morphcheck_run::guided::Effort;
use morphcheck_run::{Deadline, SYSTEM_CLOCK};

use crate::request::Request;

/// At first; and while some changed line is unreached.
const EFFORTS: [Effort; 2] = [Effort { most: 20_000, patience: 2500 }, Effort { most: 60_000, patience: 10_000 }];
/// For a mere caller at first; and once it has reached a changed line too.
const MERE_CALLER: [Effort; 2] = [Effort { most: 1000, patience: 400 }, Effort { most: 6000, patience: 1500 }];
const CALLERS_SHARE: u32 = 6;
/// The shares of the budget by which each version's learning, and the search, must end.
const LEARNING: f64 = 0.12;
const SEARCHING: f64 = 0.7;

pub struct Allowance {
    /// The function's changed lines are all another's, who has reached them. A change at the heart of a package has
    /// scores of such.
    pub is_mere_caller: bool,
    pub budget: Duration,
    cases: Option<u64>,
    search_end: Deadline,
}

impl Allowance {
    /// Its time runs from now.
    pub fn new(request: &Request, is_mere_caller: bool) -> Self {
        let budget = request.budget / if is_mere_caller && request.cases.is_none() { CALLERS_SHARE } else { 1 };
        let search_end = Deadline::after(SYSTEM_CLOCK, Some(budget.mul_f64(SEARCHING)));
        Self { is_mere_caller, budget, cases: request.cases, search_end }
    }

    pub fn learning(&self) -> Duration {
        self.budget.mul_f64(LEARNING)
    }

    /// One for each stage of a search, beside the cases that it starts from.
    pub fn efforts(&self, starts: usize) -> Vec<Effort> {
        let stages = if self.is_mere_caller { MERE_CALLER } else { EFFORTS };
        let stages = self.cases.map_or(stages.to_vec(), |count| vec![Effort::exactly(count)]);
        stages.into_iter().map(|it| Effort { most: it.most + starts as u64, ..it }).collect()
    }

    /// For the first of so many searches that are still to come.
    pub fn searching(&self, searches: usize) -> Deadline {
        Deadline::after(SYSTEM_CLOCK, Some(self.search_end.left().max(self.budget / 5) / searches as u32))
    }

    pub fn investigating(&self) -> Deadline {
        Deadline::after(SYSTEM_CLOCK, Some(self.search_end.left() + self.budget.mul_f64(1.0 - SEARCHING)))
    }
}
