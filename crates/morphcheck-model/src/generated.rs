//! Data sets that are generated from a description of their parts.

use std::sync::Arc;

use morphcheck::condition::Measure;
use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck_formula::discovery::Contents;
use morphcheck_formula::features::size;
use morphcheck_formula::inputs::reduce::stretches;
use morphcheck_formula::stop::Outcome;
use morphcheck_formula::{Draw, Input, Made, Outline, Sizes};
use morphcheck_value::{Array, DType, Value};

use crate::dataset::{Dataset, Form, Part, Role};

/// A fit takes as long as a thousand calls of most functions.
const USUAL_CASES: u64 = 100;
const MOST_QUERIES: usize = 5;

#[derive(Clone)]
pub enum Cells {
    /// Among these, each of which comes at least twice in true classes.
    Levels(Vec<f64>),
    Between(f64, f64),
    /// Each row sums to 1.
    Shares,
}

#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub role: Role,
    pub cells: Cells,
    pub dtype: DType,
    /// None for one axis.
    pub columns: Option<usize>,
}

impl Declared {
    pub fn new(name: &str, role: Role, cells: Cells, columns: Option<usize>) -> Self {
        Self {
            name: name.into(),
            role,
            dtype: if role == Role::Classes { DType::I64 } else { DType::F64 },
            cells,
            columns,
        }
    }

    pub fn weights(name: &str) -> Self {
        Self::new(name, Role::Weights, Cells::Levels(vec![1.0, 2.0, 3.0]), None)
    }

    /// `units` run from 0 to 1.
    fn numbers(&self, units: &[f64]) -> Vec<f64> {
        match &self.cells {
            Cells::Levels(levels) => {
                units.iter().map(|it| levels[((it * levels.len() as f64) as usize).min(levels.len() - 1)]).collect()
            }
            &Cells::Between(low, high) => {
                let places =
                    if self.dtype.is_float() { 10_f64.powi(3 - (high - low).log10().floor() as i32) } else { 1.0 };
                units.iter().map(|it| ((low + it * (high - low)) * places).round() / places).collect()
            }
            Cells::Shares => {
                let shares = |row: &[f64]| {
                    Vec::from_iter(row.iter().map(|it| (it + 0.01) / row.iter().map(|it| it + 0.01).sum::<f64>()))
                };
                units.chunks(self.columns.unwrap_or(1)).flat_map(shares).collect()
            }
        }
    }
}

pub struct Datasets {
    /// The ways that its parts may be, which come in turn.
    pub ways: Vec<Vec<Declared>>,
    pub rows: (usize, usize),
    pub form: Form,
}

/// Fewer rows would leave a fit with no one answer.
fn least_rows(parts: &[Declared]) -> usize {
    let own = |it: &Declared| match (&it.cells, it.role) {
        (Cells::Levels(levels), Role::Classes) => 2 * levels.len(),
        (_, Role::Features) => it.columns.unwrap_or(0) + 3,
        _ => 2,
    };
    parts.iter().map(own).max().unwrap_or(2)
}

/// The true classes, in about equal numbers, follow the signal.
fn by_rank(signal: &[f64]) -> Vec<f64> {
    let rank = |own: &f64| signal.iter().filter(|it| *it < own).count() as f64;
    signal.iter().map(|own| (rank(own) + 0.5) / signal.len() as f64).collect()
}

impl Datasets {
    fn generate(&self, parts: &[Declared], content: &str, rows: usize, rng: &mut Rng) -> Outcome<Value> {
        // Every part follows this somewhat, so that there is something to learn.
        let (signal, queries) = (Vec::from_iter((0..rows).map(|_| rng.f64())), rng.usize(2..=MOST_QUERIES));
        let mut made = Vec::<Part>::new();
        for declared @ Declared { role, columns, .. } in parts {
            let (length, width) = (if *role == Role::Queries { queries } else { rows }, columns.unwrap_or(1));
            let is_led = |at: usize| at.is_multiple_of(width) && !matches!(role, Role::Queries | Role::Weights);
            let mut units = Vec::from_iter(
                (0..length * width)
                    .map(|at| if is_led(at) { 0.45 * signal[at / width] + 0.55 * rng.f64() } else { rng.f64() }),
            );
            if *role == Role::Classes && columns.is_none() && made.iter().all(|it| it.role != Role::Classes) {
                units = by_rank(&units);
            } else if content == "ties" && !matches!(role, Role::Classes | Role::Weights) {
                units.iter_mut().for_each(|it| *it = (*it * 3.0).round() / 3.0);
            }
            let mut numbers = declared.numbers(&units);
            for row in numbers.chunks_mut(width) {
                let odd = match (content, role) {
                    ("zeros", Role::Features | Role::Queries) if width > 1 && rng.bool() => 0.0,
                    ("missing", Role::Features | Role::Queries) if declared.dtype.is_float() && rng.u8(..3) == 0 => {
                        f64::NAN
                    }
                    ("zero weights", Role::Weights) if rng.u8(..5) == 0 => 0.0,
                    _ => continue,
                };
                row[rng.usize(..width)] = odd;
            }
            let array = Array::from_floats(DType::F64, [length].into_iter().chain(*columns).collect(), &numbers)?
                .cast(declared.dtype)?;
            made.push(Part {
                name: declared.name.clone(),
                role: *role,
                array: Arc::new(crate::dataset::fresh(&array)),
            });
        }
        Ok(Dataset { parts: made, form: self.form.clone() }.into())
    }

    fn draw(&self, content: &str, way: usize, rng: &mut Rng) -> Value {
        let parts = &self.ways[way % self.ways.len()];
        let rows = rng.usize(self.rows.0..=self.rows.1).max(least_rows(parts));
        self.generate(parts, content, rows, rng).unwrap_or_default()
    }
}

/// With so many decimals, unless that would make two numbers equal.
fn rounded(dataset: &Dataset, at: usize, decimals: i32) -> Option<Value> {
    let (array, places) = (&dataset.parts[at].array, 10_f64.powi(decimals));
    let numbers = Vec::from_iter(array.floats().into_iter().map(|it| (it * places).round() / places));
    let new =
        Array::from_floats(array.dtype().is_float().then_some(array.dtype())?, array.shape().into(), &numbers).ok()?;
    let width = array.shape().get(1).copied().unwrap_or(1);
    let levels = |array: &Array| {
        Vec::from_iter(
            (0..width).map(|column| Value::set(array.items().skip(column).step_by(width).collect()).parts().count()),
        )
    };
    let is_simpler =
        new.bytes() != array.bytes() && levels(&new) == levels(array) && dataset.parts[at].role != Role::Other;
    let mut changed = dataset.clone();
    changed.parts[at].array = Arc::new(new);
    is_simpler.then(|| changed.into())
}

impl Input for Datasets {
    fn size(&self, _: Sizes) -> Option<u128> {
        None
    }

    fn usual_cases(&self) -> Option<u64> {
        Some(USUAL_CASES)
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.draw("ordinary", 0, &mut Rng::with_seed(index as u64)))
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        let way = draw.index.map_or_else(|| draw.rng.usize(..self.ways.len()), |it| it as usize);
        Ok(self.draw(if draw.rng.u8(..3) == 0 { "zeros" } else { "ordinary" }, way, &mut draw.rng))
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        let Ok(dataset) = Dataset::of(value) else { return false };
        let truth = dataset.part(Role::Classes).map(|it| &it.name);
        let fits = |(part, declared): (&Part, &Declared)| {
            let numbers = part.array.floats();
            let has_enough = match (&declared.cells, part.role) {
                (Cells::Levels(levels), _) if Some(&part.name) == truth => {
                    numbers.iter().all(|it| levels.contains(it))
                        && levels.iter().all(|level| numbers.iter().filter(|it| *it == level).count() >= 2)
                }
                (&Cells::Between(low, _), _) if low > 0.0 && !part.role.has_features() => {
                    numbers.iter().all(|it| *it > 0.0)
                }
                _ => part.array.shape()[0] >= 2,
            };
            (&part.name, part.role, part.array.shape().get(1).copied())
                == (&declared.name, declared.role, declared.columns)
                && has_enough
        };
        let weighed = dataset
            .part(Role::Weights)
            .map_or(dataset.len(), |it| it.array.floats().iter().filter(|it| **it > 0.0).count());
        self.ways.iter().any(|way| {
            way.len() == dataset.parts.len() && weighed >= least_rows(way) && dataset.parts.iter().zip(way).all(fits)
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        let Ok(dataset) = Dataset::of(value) else { return no_edits() };
        if stage == Stage::Values {
            let choices =
                Vec::from_iter((0..dataset.parts.len()).flat_map(|at| (0..3).map(move |decimals| (at, decimals))));
            return edits(choices, move |(at, decimals)| rounded(&dataset, at, decimals));
        }
        let queries = dataset.part(Role::Queries).map_or(0, |it| it.array.shape()[0]);
        let cuts =
            stretches(dataset.len()).map(|gone| (false, gone)).chain(stretches(queries).map(|gone| (true, gone)));
        edits(cuts, move |(of_queries, gone)| {
            let without = |array: &Array| array.gather(0, (0..array.shape()[0]).filter(|row| !gone.contains(row)));
            dataset.clone().changed(|role| (role == Role::Queries) == of_queries, without).ok().map(Value::from)
        })
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        let dataset = Dataset::of(value).ok()?;
        let counts = [("samples", dataset.len()), ("features", dataset.width()), ("classes", dataset.classes().len())];
        let measures = counts.into_iter().filter(|it| it.1 > 0).map(|(name, count)| (name, size(count))).collect();
        Some(Outline {
            noun: "a data set",
            measures,
            derived: Vec::from_iter(value.has_nan().then_some(("a NaN", Measure::Present))),
        })
    }
}

impl Contents for Datasets {
    fn make(&self, content: &str, mut rng: Rng) -> Value {
        self.draw(content, rng.usize(..self.ways.len()), &mut rng)
    }
}
