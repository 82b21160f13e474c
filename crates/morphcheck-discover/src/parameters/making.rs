//! Makes the arguments that a draft stands for.

use morphcheck::random::{Rng, Stream};
use morphcheck_value::{Array, Complex, DType, Value};

use super::factors::What;
use super::space::{AXIS, Draft, Space, as_array};
use crate::signature::Arguments;

/// Whole numbers stay within this, so that floats hold them and their sums.
const LARGEST_WHOLE: i128 = 1 << 31;

impl Space {
    fn noise(shape: &[usize], rng: &mut Rng) -> Option<Value> {
        let numbers = Vec::from_iter((0..morphcheck_value::checked_len(shape).ok()?).map(|_| rng.f64()));
        Some(Array::from_floats(DType::F64, shape.into(), &numbers).ok()?.into())
    }

    fn numbers(&self, contents: &What, dtype: DType, shape: &[usize], rng: &mut Rng) -> Option<Vec<f64>> {
        let What::Contents(formulas, _) = contents else { return None };
        let sort = if dtype == DType::Bool { 2 } else { usize::from(dtype.int_range().is_some()) };
        let (low, high) = dtype.int_range().unwrap_or_default();
        let positions = Vec::from_iter((0..shape.iter().product()).map(|at: usize| at as f64));
        let at = Array::from_floats(DType::F64, shape.into(), &positions).ok()?.into();
        let ends = [low.max(-LARGEST_WHOLE), high.min(LARGEST_WHOLE)].map(|it| Value::Float(it as f64));
        let inputs = [&[Self::noise(shape, rng)?, at][..], &ends].concat();
        let mut numbers = formulas[sort].as_ref()?.try_evaluate(&inputs).ok()??.all_numbers();
        if let Some((low, high)) =
            self.narrowing.values.filter(|&(low, high)| numbers.iter().any(|it| *it < low || *it > high))
        {
            let (least, most) = numbers.iter().fold((0.0_f64, 1.0_f64), |(a, b), &it| (a.min(it), b.max(it)));
            let moved = |it: f64| low + (it - least) / (most - least) * (high - low);
            numbers.iter_mut().for_each(|it| *it = if sort == 0 { moved(*it) } else { moved(*it).round() });
        }
        Some(numbers)
    }

    fn painted(&self, contents: &What, dtype: DType, shape: &[usize], rng: &mut Rng) -> Option<Value> {
        let real = self.numbers(contents, dtype, shape, rng)?;
        let array = match dtype.is_complex() {
            true => {
                let parts = real.into_iter().zip(self.numbers(contents, dtype, shape, rng)?);
                Array::from_complexes(dtype, shape.into(), &Vec::from_iter(parts.map(|(re, im)| Complex::new(re, im))))
            }
            false => Array::from_floats(dtype, shape.into(), &real),
        };
        Some(array.ok()?.into())
    }

    fn data_of(&self, draft: &Draft, rng: &mut Rng) -> Option<Value> {
        let What::Dtype(dtype) = self.level(draft, self.dtype()).what else { return None };
        let contents = &self.level(draft, self.contents()).what;
        let is_kept = matches!(contents, What::Contents([None, None, None], _));
        match &self.level(draft, self.shape()).what {
            What::Example(value) if is_kept => Some(value.as_array()?.cast(dtype).ok()?.into()),
            What::Example(value) => self.painted(contents, dtype, value.as_array()?.shape(), rng),
            What::Shape(shape) if is_kept => self.painted(&self.factors[self.contents()].0[0].what, dtype, shape, rng),
            What::Shape(shape) => self.painted(contents, dtype, shape, rng),
            _ => None,
        }
    }

    /// None if its levels don't go together.
    pub fn arguments(&self, draft: &Draft) -> Option<Arguments> {
        let stream = Stream::new(draft.seed);
        let x = match self.data {
            Some(_) => self.data_of(draft, &mut stream.named("data").at(0))?,
            // Arrays beside plain values have no model, and so are short rows.
            None => Self::noise(&[5], &mut stream.at(0))?,
        };
        let axis = (0..self.count()).filter(|&at| self.roles[at].0 == AXIS).find_map(|at| {
            let given = self.level(draft, at).fixed().or(self.signature.parameters[at].default.as_ref());
            given.filter(|it| it.as_int().is_some()).cloned()
        });
        // A function that takes an axis which its data lacks has only failed to refuse it.
        let lacks_axis = |at: usize| {
            let (level, rank) = (self.level(draft, at), x.as_array().map_or(0, |it| it.shape().len()));
            let is_past = |it: &Value| it.all_numbers().iter().any(|it| *it >= rank as f64);
            self.data.is_some()
                && self.roles[at].1.shown_as == AXIS
                && level.source == "name"
                && level.fixed().is_some_and(is_past)
        };
        if (0..self.count()).any(lacks_axis) {
            return None;
        }
        let mut inputs = [x.clone(), axis.unwrap_or(Value::Int(-1)), Value::None, Value::None];
        let mut argument = |at: usize| match &self.level(draft, at).what {
            What::Data => Some(Some(x.clone())),
            What::Fixed(value) => Some(Some(value.clone())),
            What::Made(value, shape, is_apart) => {
                if let Some(shape) = shape {
                    let shape = shape.try_evaluate(&inputs).ok()??;
                    let shape = shape.parts().map(|it| it.count().ok()).collect::<Option<Vec<_>>>()?;
                    if *is_apart && x.as_array()?.shape() == shape {
                        return None;
                    }
                    let mut rng = stream.at(at as u64 + 1);
                    inputs[2] = Self::noise(&shape, &mut rng)?;
                    let all = &self.factors[self.contents()].0;
                    let own = Some(&all[draft.levels[self.contents()]].what)
                        .filter(|it| matches!(it, What::Contents(_, true)));
                    let like = self.painted(own.unwrap_or(&all[0].what), x.as_array()?.dtype(), &shape, &mut rng);
                    inputs[3] = like.unwrap_or(inputs[2].clone());
                }
                let made = value.try_evaluate(&inputs).ok()??;
                Some(Some(made.as_array().and_then(|_| as_array(&made)).map_or(made, Value::from)))
            }
            _ => Some(None),
        };
        let arguments = (0..self.count()).map(&mut argument).collect::<Option<Arguments>>()?;
        let in_kind = |value: Value| match (&self.like, &value) {
            (Some(like), Value::Array(_)) => like.holding(value).into(),
            _ => value,
        };
        Some(arguments.into_iter().map(|it| it.map(in_kind)).collect())
    }
}
