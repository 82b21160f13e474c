//! The `int` and `float` inputs.

use morphcheck::shrink::{Edits, Stage, edits, no_edits, towards};

use super::{Choice, Draw, Input, Made, Sizes};
use crate::{Problem, Setting};
use morphcheck_value::Value;

/// A longer range is data, not an option.
const MOST_OPTION_VALUES: i128 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Ints {
    pub low: i128,
    pub high: i128,
}

impl Ints {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.range(Setting::int).map(|(low, high)| Self { low, high })
    }

    fn simplest(self) -> i128 {
        0.clamp(self.low, self.high)
    }
}

impl Input for Ints {
    fn size(&self, _: Sizes) -> Option<u128> {
        Some(self.high.abs_diff(self.low) + 1)
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        let most = self.low.unsigned_abs().max(self.high.unsigned_abs());
        (self.low < self.high)
            .then(|| (if self.low < 0 { "magnitude" } else { "" }, most.try_into().unwrap_or(usize::MAX)))
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        let reach = (bound as i128).max(self.simplest().abs());
        Self { low: self.low.max(-reach), high: self.high.min(reach) }.size(sizes)
    }

    fn choices(&self) -> Vec<Choice> {
        let is_few = self.high - self.low < MOST_OPTION_VALUES;
        let values = if is_few { (self.low..=self.high).map(Value::Int).collect() } else { Vec::new() };
        Vec::from_iter(Choice::among(values, true))
    }

    /// Outwards from the origin: 0, 1, -1, 2, -2, and on along the longer side.
    fn nth(&self, index: u128, _: Sizes) -> Made {
        let (index, origin) = (index as i128, self.simplest());
        let both_sides = (origin - self.low).min(self.high - origin);
        Ok(Value::Int(match index {
            _ if index <= 2 * both_sides => origin + if index % 2 == 1 { index / 2 + 1 } else { -index / 2 },
            _ if self.high - origin > both_sides => origin + index - both_sides,
            _ => origin - index + both_sides,
        }))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        if draw.is_even {
            return Ok(Value::Int(draw.rng.i128(self.low..=self.high)));
        }
        let origin = self.simplest();
        let farthest = (origin - self.low).max(self.high - origin);
        let kind = draw.rng.u8(..16);
        let reach = match kind {
            0..=3 if farthest > 256 => (farthest as f64).powf(draw.rng.f64() * draw.scale) as i128,
            _ if draw.scale < 1.0 => (farthest as f64).powf(draw.scale.sqrt()) as i128,
            _ => farthest,
        };
        let (low, high) = (self.low.max(origin - reach), self.high.min(origin + reach));
        let number = draw.rng.i128(low..=high);
        Ok(Value::Int(match kind {
            // Overflows and off-by-ones live at the ends and around powers of two.
            4 if farthest > 16 => [low, high, origin][draw.rng.usize(..3)],
            5 if farthest > 256 => {
                let power = 1 << draw.rng.u32(..=number.unsigned_abs().max(1).ilog2());
                (number.signum() * power + draw.rng.i128(-1..=1)).clamp(low, high)
            }
            _ => number,
        }))
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        matches!(value, Value::Int(number) if (self.low..=self.high).contains(number))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(number), Stage::Values) = (value.as_int(), stage) else { return no_edits() };
        let mirrored = (number < 0).then_some(-number);
        edits(towards(number, self.simplest()).into_iter().chain(mirrored), |number| Some(Value::Int(number)))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let (number, reach) = (value.as_int().unwrap_or(0), 1 << draw.rng.u32(1..8));
        Ok(Value::Int((number + draw.rng.i128(-reach..=reach)).clamp(self.low, self.high)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Floats {
    pub low: f64,
    pub high: f64,
}

impl Floats {
    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        setting.range(Setting::float).map(|(low, high)| Self { low, high })
    }

    #[inline]
    fn clamp(self, number: f64) -> f64 {
        number.clamp(self.low, self.high) + 0.0
    }

    /// The point this share of the way along, without overflow at the largest ranges.
    #[inline]
    pub fn at(self, share: f64) -> f64 {
        self.clamp(self.low * (1.0 - share) + self.high * share)
    }

    /// Numbers with fewer decimals, or as many and nearer the origin.
    fn simpler(self, number: f64) -> Vec<f64> {
        let origin = self.clamp(0.0);
        let decimals = |number: f64| number.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let rank = |number: f64| (number != origin, decimals(number), (number - origin).abs(), number < 0.0);
        let mut found = vec![origin, 1.0, -1.0, 0.5, -number];
        if number.abs() > 1e15 {
            found.extend([1e15, number.abs().sqrt(), number.abs() / 10.0].map(|size| size.copysign(number)));
        }
        for places in (0..=decimals(number)).take(17).map(|places| 10_f64.powi(places as i32)) {
            found.extend([(number * places).trunc() / places, ((number * places).trunc() + number.signum()) / places]);
        }
        let places = 10_f64.powi(decimals(number) as i32);
        if places <= 1e6 && number.abs() <= 1e15 {
            let whole = |number: f64| (number * places).round() as i128;
            found.extend(towards(whole(number), whole(origin)).into_iter().map(|whole| whole as f64 / places));
        }
        let is_simpler =
            |&other: &f64| other == self.clamp(other) && (!number.is_finite() || rank(other) < rank(number));
        morphcheck::space::distinct(found.into_iter().map(|other| other + 0.0).filter(is_simpler))
    }
}

impl Input for Floats {
    fn size(&self, _: Sizes) -> Option<u128> {
        (self.low == self.high).then_some(1)
    }

    fn nth(&self, _: u128, _: Sizes) -> Made {
        Ok(Value::Float(self.low))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        if draw.is_even {
            return Ok(Value::Float(self.at(draw.rng.f64())));
        }
        let origin = self.clamp(0.0);
        let near = |share: f64, rng: &mut morphcheck::random::Rng| origin + (self.at(rng.f64()) - origin) * share;
        let number = near(draw.scale, &mut draw.rng);
        Ok(Value::Float(self.clamp(match draw.rng.u8(..32) {
            0 => origin,
            1 if draw.scale == 1.0 => [self.low, self.high][draw.rng.usize(..2)],
            2..=4 if number.abs() < 1e15 => (number * 2.0).round() / 2.0,
            5..=8 => near(draw.scale * 1e-6_f64.powf(draw.rng.f64()), &mut draw.rng),
            _ => number,
        })))
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        matches!(value, Value::Float(number) if (self.low..=self.high).contains(number))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(number), Stage::Values) = (value.as_float(), stage) else { return no_edits() };
        edits(self.simpler(number), |number| Some(Value::Float(number)))
    }

    fn vary(&self, value: &Value, draw: &mut Draw) -> Made {
        let number = value.as_float().unwrap_or(0.0);
        Ok(Value::Float(self.clamp(number + (draw.rng.f64() - 0.5) * number.abs().max(1e-3))))
    }
}
