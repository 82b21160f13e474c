//! Numbers of cases, however large.

use std::fmt;

use num_bigint::BigUint;

/// Past this many bits only the order of magnitude is kept.
const MOST_BITS: u64 = 1 << 14;
const MOST_DIGITS_SHOWN: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum Count {
    Exact(BigUint),
    /// Its logarithm to base 10.
    Vast(f64),
    Endless,
}

impl From<u128> for Count {
    fn from(count: u128) -> Self {
        Self::Exact(count.into())
    }
}

impl Count {
    fn of(number: BigUint) -> Self {
        let exact = Self::Exact(number);
        if exact.log10() > MOST_BITS as f64 * 2_f64.log10() { Self::Vast(exact.log10()) } else { exact }
    }

    pub fn log10(&self) -> f64 {
        match self {
            Self::Exact(number) => {
                let dropped = number.bits().saturating_sub(64);
                (u64::try_from(number >> dropped).unwrap_or(u64::MAX) as f64).log10() + dropped as f64 * 2_f64.log10()
            }
            Self::Vast(log) => *log,
            Self::Endless => f64::INFINITY,
        }
    }

    /// In decimal digits.
    pub fn exactly(&self) -> Option<String> {
        if let Self::Exact(number) = self { Some(number.to_string()) } else { None }
    }

    fn about(log: f64) -> Self {
        if log.is_finite() { Self::Vast(log) } else { Self::Endless }
    }

    pub fn plus(self, other: Self) -> Self {
        let (high, low) = (self.log10().max(other.log10()), self.log10().min(other.log10()));
        match (self, other) {
            (Self::Exact(one), Self::Exact(other)) => Self::of(one + other),
            _ => Self::about(high + (1.0 + 10_f64.powf(low - high)).log10()),
        }
    }

    pub fn times(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Exact(one), Self::Exact(other)) => Self::of(one * other),
            _ if self == 0.into() || other == 0.into() => 0.into(),
            _ => Self::about(self.log10() + other.log10()),
        }
    }

    pub fn to_the(&self, power: usize) -> Self {
        match self {
            _ if power == 0 => 1.into(),
            Self::Exact(base) if base.bits().saturating_sub(1) * power as u64 <= MOST_BITS => {
                Self::of(base.pow(power as u32))
            }
            _ => Self::about(self.log10() * power as f64),
        }
    }

    /// The ways to choose none of them, one, two, and so on.
    pub fn subsets(&self) -> impl Iterator<Item = Self> {
        let next = move |(taken, ways): &(usize, Self)| {
            let left = match self {
                Self::Exact(all) if *all <= (*taken).into() => return None,
                Self::Exact(all) => Self::Exact(all - taken),
                vast => vast.clone(),
            };
            let ways = match ways.clone().times(left) {
                Self::Exact(orders) => Self::Exact(orders / (taken + 1)),
                orders => Self::about(orders.log10() - ((taken + 1) as f64).log10()),
            };
            Some((taken + 1, ways))
        };
        std::iter::successors(Some((0, 1.into())), next).map(|(_, ways)| ways)
    }

    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(0.into(), Self::plus)
    }

    pub fn product(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(1.into(), Self::times)
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let log = self.log10();
        match (self, self.exactly().filter(|digits| digits.len() <= MOST_DIGITS_SHOWN)) {
            (Self::Endless, _) => out.write_str("endlessly many"),
            (_, Some(digits)) => out.write_str(&morphcheck::words::grouped(digits)),
            _ => write!(out, "about {:.2}e{}", (10_f64.powf(log.fract()) * 100.0 + 1e-6).floor() / 100.0, log as u64),
        }
    }
}
