//! A length that is a range, or the value of another input.

use std::ops::RangeInclusive;

use super::{Context, Draw, Sizes};
use crate::{Key, Problem, Setting, Takes};

const LONGEST: u64 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Between(usize, usize),
    /// The input's index, and its greatest value.
    Of(usize, usize),
}

impl Length {
    pub const TAKES: Takes =
        Takes::Shared("length", &Takes::Either(&[Takes::Range(&Takes::Count(0, LONGEST)), Takes::Text]));
    pub const KEY: Key =
        Key::new("length", Self::TAKES, "A number, a range, or another input's name. Default: 0 to 16");
    pub const MOST_KEY: Key = Key::new("max-length", Takes::Count(0, LONGEST), "Any length from 0 to this");

    pub fn parse(setting: &Setting, context: &Context) -> Result<Self, Problem> {
        let count = |end: &Setting| end.count(0, LONGEST).map(|count| count as usize);
        let Some(name) = setting.as_text() else {
            return setting.range(count).map(|(low, high)| Self::Between(low, high));
        };
        let unknown =
            || Problem::unknown("input", name, context.declared.iter().map(|&(_, name, _)| name)).at(&setting.span);
        let &(index, _, declared) =
            context.declared.iter().find(|&&(_, other, _)| other == name).ok_or_else(unknown)?;
        let Some(numbers) = declared.get("int").or(declared.get("values")) else {
            return Err(setting.problem(format!("`{name}` can't be a size: it is not an `int` or `values` input")));
        };
        let counts = numbers.one_or_more()?.iter().map(count).collect::<Result<Vec<_>, _>>()?;
        Ok(Self::Of(index, counts.into_iter().max().unwrap_or(0)))
    }

    /// `length`, or else `max-length`, of a table.
    pub fn of_table(table: &Setting, context: &Context, default: Self) -> Result<Self, Problem> {
        match (table.get("length"), table.get("max-length")) {
            (Some(_), Some(most)) => Err(most.problem("`length` and `max-length` can't stand together")),
            (Some(length), None) => Self::parse(length, context),
            (None, Some(most)) => Ok(Self::Between(0, most.count(0, LONGEST)? as usize)),
            (None, None) => Ok(default),
        }
    }

    pub fn range(self, sizes: Sizes) -> RangeInclusive<usize> {
        match self {
            Self::Between(low, high) => low..=high,
            Self::Of(input, _) => sizes[input].count().map_or(0..=0, |length| length..=length),
        }
    }

    pub fn most(self) -> usize {
        let (Self::Between(_, most) | Self::Of(_, most)) = self;
        most
    }

    /// For an input whose size this is, under this name.
    pub fn growth(self, name: &'static str) -> Option<(&'static str, usize)> {
        matches!(self, Self::Between(low, high) if low < high).then(|| (name, self.most()))
    }

    pub fn sizer(self) -> Option<usize> {
        if let Self::Of(input, _) = self { Some(input) } else { None }
    }

    pub fn sample(self, draw: &mut Draw) -> usize {
        sample_length(self.range(draw.sizes), draw)
    }
}

/// Mostly even over the part of the range that the scale allows, with a bias towards both ends.
pub fn sample_length(range: RangeInclusive<usize>, draw: &mut Draw) -> usize {
    let (low, high) = range.into_inner();
    let reach = (((high - low) as f64 * draw.scale).ceil() as usize).max(2).min(high - low);
    low + match draw.rng.u8(..16) {
        _ if draw.is_even => draw.rng.usize(..=high - low),
        0 => reach,
        1..=2 => draw.rng.usize(..=reach.min(4)),
        _ => draw.rng.usize(..=reach),
    }
}
