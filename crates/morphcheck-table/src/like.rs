//! The cells of a column that is like an example's.

use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck_formula::{Draw, Floats, Input, Ints, Made, Sizes};
use morphcheck_value::Value;

use crate::dates;
use crate::table::{Column, Type};

const DAY: i64 = 86_400;
const MOST_VALUES: usize = 64;

pub struct Like {
    r#type: Type,
    /// Some of the example's distinct values. There is at least one.
    values: Vec<Value>,
    /// Of its numbers, or of its dates in seconds.
    range: Option<(f64, f64)>,
    /// In seconds: the largest usual unit that the example's times are multiples of.
    step: i64,
}

impl Like {
    pub fn new(column: &Column) -> Self {
        let known = || column.cells.iter().filter(|it| !it.is_none() && !it.has_nan());
        let mut values = Value::set(known().cloned().collect()).items().unwrap_or_default();
        values = values.iter().step_by(values.len().div_ceil(MOST_VALUES).max(1)).cloned().collect();
        let number = |cell: &Value| match column.r#type {
            Type::Int | Type::Float | Type::Duration => cell.as_float().filter(|it| it.is_finite()),
            Type::Date | Type::Datetime => dates::seconds(cell).map(|it| it as f64),
            _ => None,
        };
        let range = known().filter_map(number).map(|it| (it, it)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let fits = |unit: &i64| values.iter().filter_map(dates::seconds).all(|it| it % unit == 0);
        let step = if column.r#type.is_date() { [DAY, 3600, 60].into_iter().find(fits).unwrap_or(1) } else { 1 };
        match column.r#type {
            Type::Bool => Self { r#type: Type::Bool, values: vec![Value::Bool(false), Value::Bool(true)], range, step },
            _ if values.is_empty() => {
                Self { r#type: Type::Float, values: vec![Value::Float(0.0)], range: Some((0.0, 1.0)), step }
            }
            r#type => Self { r#type, values, range, step },
        }
    }

    pub fn by_the_second(self) -> Self {
        Self { step: 1, ..self }
    }

    /// With room for so many distinct dates or integers.
    pub fn with_room(mut self, count: usize) -> Self {
        self.range = self.range.map(|(low, high)| (low, high.max(low + (2 * count as i64 * self.step) as f64)));
        self
    }
}

impl Input for Like {
    fn size(&self, _: Sizes) -> Option<u128> {
        self.range.is_none().then_some(self.values.len() as u128)
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.values[index as usize].clone())
    }

    fn sample(&self, Draw { rng, .. }: &mut Draw) -> Made {
        let known = self.values[rng.usize(..self.values.len())].clone();
        let Some((low, high)) = self.range else { return Ok(known) };
        Ok(match self.r#type {
            Type::Float => {
                let span = Some(high - low).filter(|it| *it > 0.0).unwrap_or(low.abs().max(1.0));
                let places = 10_f64.powi(3 - span.log10().floor() as i32);
                let number = ((low + span * rng.f64()) * places).round() / places;
                if number.is_finite() { Value::Float(number.max(low)) } else { known }
            }
            Type::Date | Type::Datetime => {
                let seconds = low as i64 + self.step * rng.i64(0..=(high - low) as i64 / self.step);
                dates::from_nanoseconds(i128::from(seconds) * 1_000_000_000).unwrap_or(known)
            }
            _ if rng.u8(..3) == 0 => known,
            _ => Value::Int(rng.i128(low as i128..=high as i128)),
        })
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        let is_within = |number: f64| self.range.is_some_and(|(low, high)| (low..=high).contains(&number));
        match (value, self.r#type) {
            // Some are far larger than the example's, and none has another sign.
            (Value::Float(number), Type::Float) => {
                self.range.is_none_or(|(low, _)| low < 0.0 || *number > 0.0 || *number == low)
            }
            (Value::Int(number), Type::Int | Type::Duration) => is_within(*number as f64),
            (_, Type::Date | Type::Datetime) => dates::seconds(value).is_some_and(|it| is_within(it as f64)),
            _ => self.values.iter().any(|it| it.order(value).is_eq()),
        }
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let simpler = |input: &dyn Input| morphcheck_formula::inputs::reduce::simpler(input, value);
        let own = match (self.r#type, self.range) {
            _ if stage == Stage::Size => return no_edits(),
            (Type::Float, _) => simpler(&Floats { low: f64::MIN, high: f64::MAX }),
            (Type::Int, Some((low, high))) => simpler(&Ints { low: low as i128, high: high as i128 }),
            _ => self.values.iter().take(4).filter(|it| it.order(value).is_lt()).cloned().collect(),
        };
        edits(own, Some)
    }
}
