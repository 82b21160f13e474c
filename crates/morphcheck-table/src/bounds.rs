//! Tables whose cells lie at and around the values that a function's source names, where its branches turn.

use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage};
use morphcheck_formula::discovery::{Contents, Sketch};
use morphcheck_formula::{Draw, Input, Made, Sizes};
use morphcheck_value::Value;

use crate::generated::Tables;
use crate::table::{Table, Type};

pub const BOUNDS: &str = "bounds";

pub struct Bounded {
    tables: Tables,
    numbers: Vec<f64>,
    texts: Vec<Value>,
}

impl Bounded {
    pub fn new(tables: Tables, sketch: &Sketch) -> Self {
        let tokens = sketch.source.split(|it: char| !it.is_alphanumeric() && !"._".contains(it));
        let named = tokens.filter_map(|it| it.parse().ok()).filter(|it: &f64| it.abs() < 1e15);
        let numbers =
            named.chain([0.0]).flat_map(|it| [it, it, -it, it - 1.0, it - 0.25, it + 0.25, it + 1.0]).collect();
        Self { tables, numbers, texts: sketch.words.iter().map(|it| Value::text(it)).collect() }
    }
}

impl Contents for Bounded {
    fn make(&self, content: &str, mut rng: Rng) -> Value {
        let made = self.tables.make(content, rng.fork());
        let Some(mut table) = Table::of(&made).filter(|_| content == BOUNDS) else { return made };
        for column in table.columns.iter_mut().filter(|it| !table.storage.index.contains(&it.name)) {
            for cell in &mut column.cells {
                let number = self.numbers[rng.usize(..self.numbers.len())];
                *cell = match column.r#type {
                    _ if rng.bool() => continue,
                    Type::Float => Value::Float(number + 0.0),
                    Type::Int => Value::Int(number as i128),
                    Type::Text => rng.choice(&self.texts).unwrap_or(cell).clone(),
                    _ => continue,
                };
            }
        }
        table.into()
    }
}

impl Input for Bounded {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.tables.size(sizes)
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        self.tables.nth(index, sizes)
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.tables.sample(draw)
    }

    /// Whatever its cells are, since an edit keeps each or makes it plainer.
    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        let is_ordered = |table: &Table| {
            let columns = table.columns.iter().zip(&self.tables.columns);
            columns.filter(|it| it.1.is_ascending).all(|it| it.0.cells.is_sorted_by(|a, b| a.order(b).is_le()))
        };
        Table::of(value).is_some_and(|it| {
            self.tables.rows.range(sizes).contains(&it.len())
                && it.columns.len() == self.tables.columns.len()
                && is_ordered(&it)
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        self.tables.edits(value, stage)
    }
}
