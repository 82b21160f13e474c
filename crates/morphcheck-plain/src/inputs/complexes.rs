//! The elements of a complex array: a real and an imaginary part, each from the same range.

use morphcheck::shrink::{Edits, Stage, edits};

use morphcheck_formula::inputs::reduce::simpler;
use morphcheck_formula::{Draw, Input, Made, Sizes};
use morphcheck_value::{Complex, Value};

pub struct Complexes {
    pub part: Box<dyn Input>,
    pub is_whole: bool,
}

fn joined(real: &Value, imaginary: &Value) -> Value {
    Value::Complex(Complex::new(real.as_float().unwrap_or(0.0), imaginary.as_float().unwrap_or(0.0)))
}

impl Complexes {
    fn parts(&self, value: &Value) -> Option<[Value; 2]> {
        let part = |it: f64| if self.is_whole && it.fract() == 0.0 { Value::Int(it as i128) } else { Value::Float(it) };
        value.as_complex().map(|number| [number.re, number.im].map(part))
    }
}

impl Input for Complexes {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.part.size(sizes)?.checked_pow(2)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let count = self.part.size(sizes).unwrap_or(1);
        Ok(joined(&self.part.nth(index % count, sizes)?, &self.part.nth(index / count, sizes)?))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        Ok(joined(&self.part.sample(draw)?, &self.part.sample(draw)?))
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        self.parts(value).is_some_and(|parts| parts.iter().all(|part| self.part.admits(part, sizes)))
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let mut found = Vec::new();
        if let (Some([real, imaginary]), Stage::Values) = (self.parts(value), stage) {
            let [reals, imaginaries] = [&real, &imaginary].map(|part| simpler(&*self.part, part));
            found.extend(reals.first().zip(imaginaries.first()).map(|(real, imaginary)| joined(real, imaginary)));
            found.extend(imaginaries.iter().map(|new| joined(&real, new)));
            found.extend(reals.iter().map(|new| joined(new, &imaginary)));
        }
        edits(found, Some)
    }
}
