//! The `grid` input: evenly spaced numbers, or points with such coordinates.

use morphcheck::shrink::{Edits, Stage, edits, no_edits, towards};
use morphcheck::space::{product, take_digit};

use morphcheck_formula::{Count, Draw, Input, Key, Made, Problem, Setting, Sizes, Takes};
use morphcheck_value::Value;

struct Axis {
    from: f64,
    step: f64,
    steps: u64,
}

pub struct Grid {
    axes: Vec<Axis>,
    is_point: bool,
    is_whole: bool,
}

impl Axis {
    /// Rounded, so that three steps of 0.1 make 0.3.
    fn at(&self, step: u64) -> f64 {
        let scale = 10_f64.powi(12 - (self.from.abs().max(self.step * self.steps.max(1) as f64)).log10().ceil() as i32);
        let exact = self.from + self.step * step as f64;
        Some((exact * scale).round() / scale).filter(|it| it.is_finite() && scale >= 1.0).unwrap_or(exact) + 0.0
    }
}

impl Grid {
    const NUMBERS: Takes = Takes::OneOrMore(&Takes::Number);
    pub const KEYS: &[Key] = &[
        Key::required("from", Self::NUMBERS, "The least number, or the least coordinate on each axis"),
        Key::required("to", Self::NUMBERS, "The greatest, likewise"),
        Key::new("step", Self::NUMBERS, "The spacing, for all axes or for each. Default: 1"),
    ];

    pub fn parse(setting: &Setting) -> Result<Self, Problem> {
        super::expect_table(setting, Self::KEYS, "{ from = [0, 0], to = [2, 2], step = 0.5 }")?;
        let (from, to) = (setting.require("from")?.one_or_more()?, setting.require("to")?.one_or_more()?);
        let steps = setting.optional("step", Setting::one_or_more)?.unwrap_or_default();
        if to.len() != from.len() || (steps.len() > 1 && steps.len() != from.len()) {
            return Err(setting.problem("`from`, `to` and a list of steps need one number for each axis"));
        }
        let axis = |at: usize| {
            let step = steps.get(at).or(steps.first()).map_or(Ok(1.0), Setting::float)?;
            let (low, high) = (from[at].float()?, to[at].float()?);
            match ((high - low) / step + 1e-9).floor() {
                count @ 0.0..=1e9 if step > 0.0 && low.abs().max(high.abs()) <= 1e11 * step => {
                    Ok(Axis { from: low, step, steps: count as u64 })
                }
                _ => Err(setting
                    .problem("a grid goes up from `from` to `to`, in at most 10^9 steps that floats can tell apart")),
            }
        };
        Ok(Self {
            axes: (0..from.len()).map(axis).collect::<Result<_, _>>()?,
            is_point: setting.require("from")?.list().is_ok(),
            is_whole: from.iter().chain(to).chain(steps).all(|it| it.int().is_ok()),
        })
    }

    fn value(&self, steps: impl IntoIterator<Item = u64>) -> Value {
        let number = |(axis, step): (&Axis, u64)| {
            if self.is_whole { Value::Int(axis.at(step) as i128) } else { Value::Float(axis.at(step)) }
        };
        let mut numbers = self.axes.iter().zip(steps).map(number);
        if self.is_point { Value::tuple(numbers) } else { numbers.next().unwrap_or_default() }
    }

    fn steps(&self, value: &Value) -> Option<Vec<u64>> {
        let step = |(axis, number): (&Axis, Value)| {
            Some((((number.as_float()? - axis.from) / axis.step).round() as u64).min(axis.steps))
        };
        let steps = self.axes.iter().zip(value.one_or_more().ok()?).map(step).collect::<Option<Vec<_>>>()?;
        (steps.len() == self.axes.len() && self.value(steps.clone()) == *value).then_some(steps)
    }
}

impl Input for Grid {
    fn size(&self, _: Sizes) -> Option<u128> {
        product(self.axes.iter().map(|axis| Some(u128::from(axis.steps) + 1)))
    }

    fn count(&self, _: Sizes) -> Count {
        Count::product(self.axes.iter().map(|axis| (u128::from(axis.steps) + 1).into()))
    }

    fn nth(&self, mut index: u128, _: Sizes) -> Made {
        Ok(self.value(self.axes.iter().map(|axis| take_digit(&mut index, u128::from(axis.steps) + 1) as u64)))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        Ok(self.value(self.axes.iter().map(|axis| draw.rng.u64(..=axis.steps))))
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        self.steps(value).is_some()
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let (Some(steps), Stage::Values) = (self.steps(value), stage) else { return no_edits() };
        let nearer =
            |(axis, &step): (usize, &u64)| towards(step.into(), 0).into_iter().map(move |step| (axis, step as u64));
        edits(Vec::from_iter(steps.iter().enumerate().flat_map(nearer)), move |(axis, step)| {
            Some(self.value((0..steps.len()).map(|at| if at == axis { step } else { steps[at] })))
        })
    }
}
