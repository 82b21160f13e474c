//! How far apart two numbers may be and still count as equal.

use crate::{Key, Problem, Setting, Takes};

/// What a suite states. Without `abs`, floats get a default that forgives rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub abs: Option<f64>,
    /// A share of the larger of the two numbers.
    pub rel: f64,
    /// The share of the elements that may differ by any amount.
    pub fraction: f64,
    /// Like `abs`, but for integers alone: room for a subject's rounding that leaves floats their default.
    pub levels: f64,
    /// An iterative solver's noise is measured, and allowed.
    pub noise: bool,
}

impl Tolerance {
    pub const EXACT: Self = Self { abs: Some(0.0), rel: 0.0, fraction: 0.0, levels: 0.0, noise: false };

    pub const KEYS: &[Key] = &[
        Key::new("abs", Takes::Below(f64::INFINITY), "The largest difference; it replaces the default for floats"),
        Key::new("rel", Takes::Below(1.0), "Adds this share of the larger of each pair"),
        Key::new("fraction", Takes::Below(1.0), "This share of the elements may differ by any amount"),
        Key::new("levels", Takes::Below(f64::INFINITY), "Like abs, for integers alone"),
        Key::new("noise", Takes::Flag, "Also allow what is measured to be a solver's noise"),
    ];

    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.entries().map_err(|_| setting.expected("a table such as { abs = 1e-9 }"))?;
        setting.within(Self::KEYS)?;
        let read = |key, limit: f64, wanted| {
            setting.optional(key, |number| {
                number.float().ok().filter(|n| (0.0..limit).contains(n)).ok_or_else(|| number.expected(wanted))
            })
        };
        Ok(Self {
            abs: read("abs", f64::INFINITY, "a number from 0 up")?,
            levels: read("levels", f64::INFINITY, "a number from 0 up")?.unwrap_or(0.0),
            noise: setting.optional("noise", Setting::flag)?.unwrap_or(false),
            rel: read("rel", 1.0, "a share from 0 up to, but not, 1")?.unwrap_or(0.0),
            fraction: read("fraction", 1.0, "a share from 0 up to, but not, 1")?.unwrap_or(0.0),
        })
    }
}

/// The largest error that a tolerance let pass, and that tolerance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Margin {
    pub error: f64,
    pub tolerance: f64,
}

impl Margin {
    pub fn widen(&mut self, other: Self) {
        // Ties go to the tighter tolerance, so that the order of the cases doesn't count.
        if other.error > self.error || (other.error == self.error && other.tolerance < self.tolerance) {
            *self = other;
        }
    }
}
