//! What a comparison found, and the words for it.

use crate::formula::expr::Comparison;
use crate::formula::sensitivity::Doubt;
use crate::formula::{Distance, Margin, Tolerance};
use morphcheck::words::{brief, counted, grouped};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spread {
    /// The number was an item or a field, and not the whole side.
    pub is_nested: bool,
    /// There was no element for it to meet.
    pub met_nothing: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Difference {
    pub compared: u64,
    /// How many elements break the comparison, by how much at most, and where the first is.
    pub differing: u64,
    pub(super) largest: f64,
    pub first: String,
    pub has_nan: bool,
    pub(super) tolerance: f64,
    /// Why the two couldn't be set side by side.
    pub mismatch: Option<String>,
    pub margin: Margin,
    /// How many pairs hold only within the tolerance, or because a NaN matched another.
    pub(super) excused: u64,
    /// Those that count as holding until they are measured.
    pub(in crate::formula) doubts: Vec<Doubt>,
    /// By side: whether it had a number that met each element of the other, and how.
    pub spread: [Option<Spread>; 2],
}

impl Difference {
    pub fn excused(compared: u64, margin: Margin) -> Self {
        Self { compared, margin, ..Self::default() }
    }

    pub fn holds(&self, tolerance: &Tolerance) -> bool {
        self.mismatch.is_none() && self.differing as f64 <= tolerance.fraction * self.compared as f64
    }

    pub(super) fn absorb(&mut self, part: Self) {
        if self.differing == 0 {
            self.first = part.first;
        }
        if part.largest > self.largest {
            (self.largest, self.tolerance) = (part.largest, part.tolerance);
        }
        (self.compared, self.differing) = (self.compared + part.compared, self.differing + part.differing);
        (self.excused, self.has_nan) = (self.excused + part.excused, self.has_nan || part.has_nan);
        self.mismatch = self.mismatch.take().or(part.mismatch);
        self.margin.widen(part.margin);
    }

    pub fn distance(&self) -> Option<Distance> {
        (self.mismatch.is_none() && !self.has_nan && self.largest > 0.0)
            .then(|| Distance { largest: self.largest, share: self.differing as f64 / self.compared as f64 })
    }

    pub fn summary(&self, comparison: Comparison) -> String {
        if let Some(mismatch) = &self.mismatch {
            return mismatch.clone();
        }
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::Same | Comparison::Identical);
        let share = format!("{} of {}", grouped(self.differing), counted(self.compared, "value"));
        let fails = match comparison {
            _ if self.has_nan => "the comparison fails",
            Comparison::AtMost => "the left side is above the right",
            Comparison::AtLeast => "the left side is below the right",
            Comparison::Less => "the left side is not below the right",
            Comparison::Greater => "the left side is not above the right",
            _ => "the comparison fails",
        };
        let mut parts = vec![match (self.compared, self.differing, is_equality) {
            (_, 0, _) => return String::new(),
            (1, _, true) => "the two sides differ".into(),
            (1, _, false) => fails.into(),
            (_, 1, true) => format!("{share} differs"),
            (_, _, true) => format!("{share} differ"),
            (_, _, false) => format!("{fails} for {share}"),
        }];
        if self.largest > 0.0 {
            let allowed =
                if self.tolerance > 0.0 { format!(" (tolerance {})", brief(self.tolerance)) } else { String::new() };
            let bound = if self.differing > 1 { "up to " } else { "" };
            parts.push(format!("by {bound}{}{allowed}", brief(self.largest)));
        }
        if !self.first.is_empty() && self.compared > 1 {
            parts.push(format!("{}at {}", if self.differing > 1 { "first " } else { "" }, self.first));
        }
        parts.join(", ") + if self.has_nan { "; a NaN fails every comparison" } else { "" }
    }
}
