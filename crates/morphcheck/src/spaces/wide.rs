//! Integers of 128 bits, which are too wide for the arithmetic of `ints`.

use std::iter::successors;

use super::{Choices, Dice, Reader, Space};
use crate::shrink::{Edits, Stage, edits, no_edits};

/// The numbers from zero up to this one, whose bits are all ones.
#[derive(Clone, Copy)]
pub struct Wide(pub u128);

impl Space for Wide {
    type Case = u128;
    type Point = u128;

    fn total(&self) -> u128 {
        self.0.saturating_add(1)
    }

    fn point(&self, index: u64) -> u128 {
        index.into()
    }

    fn draw(&self, dice: &mut Dice) -> u128 {
        dice.repeating(|dice| match dice.rng.u8(..8) {
            0 => [0, self.0][dice.rng.usize(..2)],
            1..4 => dice.rng.u128(..=self.0) >> dice.rng.u32(..128),
            _ => dice.rng.u128(..=self.0),
        })
    }

    fn build(&self, &point: &u128) -> Option<u128> {
        Some(point)
    }

    fn reductions(&self, &point: &u128, stage: Stage) -> Edits<'_, u128> {
        if stage == Stage::Size {
            return no_edits();
        }
        let halves = successors(Some(point / 2), |step| Some(step / 2)).take_while(|&step| step != 0);
        edits((0..point.min(4)).chain(halves.map(move |step| point - step)), Some)
    }

    fn fit(&self, &point: &u128) -> u128 {
        point.min(self.0)
    }

    fn save(&self, &point: &u128, choices: &mut Choices) {
        [point >> 64, point].into_iter().for_each(|half| choices.push((half as u64).into()));
    }

    fn load(&self, reader: &mut Reader) -> Option<u128> {
        let mut half = || u64::try_from(reader.word()?).ok().map(u128::from);
        Some(half()? << 64 | half()?).filter(|&point| point <= self.0)
    }

    fn describe(&self) -> String {
        format!("0 to {}", self.0)
    }
}
