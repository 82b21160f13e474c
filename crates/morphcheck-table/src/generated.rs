//! Tables that are generated from their columns.

use std::ops::Range;

use morphcheck::condition::Measure;
use morphcheck::random::Rng;
use morphcheck::shrink::{Edits, Stage};
use morphcheck::space::{locate, product, take_digit};
use morphcheck_formula::discovery::Contents;
use morphcheck_formula::features::size;
use morphcheck_formula::{Draw, Input, Length, Made, Outline, Problem, Sizes};
use morphcheck_value::Value;

use crate::edits::{plainer, reductions};
use crate::like::Like;
use crate::table::{Column, Storage, Table, Type};

/// How often each content comes among samples.
const MIX: [&str; 8] = ["ordinary", "ordinary", "ties", "nulls", "nulls", "sorted", "tied nulls", "magnitudes"];
const MOST_DRAWS: usize = 6;

pub struct Declared {
    pub name: String,
    pub r#type: Type,
    pub cells: Box<dyn Input>,
    pub has_nulls: bool,
    pub is_ascending: bool,
}

impl Declared {
    /// An index stays distinct and in order, and so do dates that were in order.
    pub fn like(column: &Column, is_index: bool, rows: usize) -> Self {
        let is_ordered = column.cells.len() > 1 && column.cells.is_sorted_by(|a, b| a.order(b).is_le());
        let is_ascending = is_ordered && (is_index || column.r#type.is_date());
        let has_room = column.r#type.is_date() || (is_index && column.r#type == Type::Int);
        let like = if has_room { Like::new(column).with_room(rows) } else { Like::new(column) };
        let is_blank = column.cells.iter().all(Value::is_none);
        let (name, r#type) = (column.name.clone(), if is_blank { Type::Float } else { column.r#type });
        let has_nulls = column.cells.iter().any(Value::is_none) || !(is_index || is_ascending || r#type == Type::Bool);
        Self { name, r#type, cells: Box::new(like), has_nulls, is_ascending }
    }

    fn size(&self) -> Option<u128> {
        self.cells.size(&[])?.checked_add(self.has_nulls.into())
    }
}

pub struct Tables {
    pub columns: Vec<Declared>,
    pub rows: Length,
    pub storage: Storage,
}

impl Tables {
    pub fn like(example: &Table, rows: Length) -> Self {
        let declared = |it: &Column| Declared::like(it, example.storage.index.contains(&it.name), rows.most());
        Self { columns: example.columns.iter().map(declared).collect(), rows, storage: example.storage.clone() }
    }

    fn table(&self, cells: Vec<Vec<Value>>) -> Table {
        let column = |(it, cells): (&Declared, _)| Column { name: it.name.clone(), r#type: it.r#type, cells };
        Table { columns: self.columns.iter().zip(cells).map(column).collect(), storage: self.storage.clone() }
    }

    fn cells(&self, declared: &Declared, content: &str, length: usize, draw: &mut Draw) -> Result<Vec<Value>, Problem> {
        let is_index = self.storage.index.contains(&declared.name);
        let are_distinct = is_index || declared.r#type == Type::Float;
        let mut cells = Vec::<Value>::with_capacity(length);
        let levels = if content.starts_with("tie") && !is_index { draw.rng.usize(1..=3) } else { usize::MAX };
        while cells.len() < length {
            let mut cell = if cells.len() < levels {
                declared.cells.sample(draw)?
            } else {
                cells[draw.rng.usize(..levels)].clone()
            };
            for _ in 0..if are_distinct && cells.len() < levels.min(100) { MOST_DRAWS } else { 0 } {
                if cells.contains(&cell) {
                    cell = declared.cells.sample(draw)?;
                }
            }
            cells.push(cell);
        }
        let rng = &mut draw.rng;
        let has_gaps = content.ends_with("nulls") || (content == "sorted" && rng.bool());
        if length > 0 && declared.has_nulls && has_gaps && (self.columns.len() == 1 || rng.u8(..3) > 0) {
            let share = [0.0, 0.0, 0.2, 0.2, 0.5, 1.0][rng.usize(..6)];
            cells.iter_mut().filter(|_| rng.f64() < share).for_each(|it| *it = Value::None);
            cells[rng.usize(..length)] = Value::None;
        }
        if length > 0 && declared.r#type == Type::Float && !is_index {
            let at = if rng.bool() { 0 } else { rng.usize(..length) };
            let spread = cells
                .iter()
                .filter_map(Value::as_float)
                .fold(0.0, |most: f64, it| most.max((it - cells[0].as_float().unwrap_or(it)).abs()));
            let odd = match content {
                "magnitudes" => Some(Value::Float((spread * 10_f64.powf(3.5 + 1.5 * rng.f64())).ceil())),
                "nan" => Some(Value::Float(f64::NAN)),
                _ => None,
            };
            odd.into_iter().filter(|it| it.has_nan() || declared.cells.admits(it, &[])).for_each(|it| cells[at] = it);
        }
        Ok(cells)
    }

    fn generate(&self, content: &str, length: usize, draw: &mut Draw) -> Made {
        let mut draw = Draw { rng: draw.rng.fork(), index: None, scale: 1.0, ..*draw };
        let cells = self.columns.iter().map(|it| self.cells(it, content, length, &mut draw));
        let mut table = self.table(cells.collect::<Result<_, _>>()?);
        if content == "sorted" {
            let key = table.columns[draw.rng.usize(..self.columns.len())].clone();
            table = table.sorted_by(&[key], draw.rng.bool());
        }
        for (column, _) in table.columns.iter_mut().zip(&self.columns).filter(|(_, it)| it.is_ascending) {
            column.cells.sort_by(Value::order);
        }
        Ok(table.into())
    }

    /// How many tables there are of each length up to a bound.
    fn by_length(&self, bound: usize, sizes: Sizes) -> Option<Vec<(usize, u128)>> {
        let rows = product(self.columns.iter().map(Declared::size))
            .filter(|_| !self.columns.iter().any(|it| it.is_ascending))?;
        let (low, high) = self.rows.range(sizes).into_inner();
        (low..=high.min(bound).max(low))
            .map(|length| Some((length, rows.checked_pow(length.try_into().ok()?)?)))
            .collect()
    }
}

pub fn outline(value: &Value) -> Option<Outline> {
    let table = Table::of(value)?;
    let flags = [
        ("a missing value", table.cells().any(Value::is_none)),
        (
            "a column with no values",
            table.len() > 0 && table.columns.iter().any(|it| it.cells.iter().all(Value::is_none)),
        ),
        ("a repeated key", table.columns.iter().any(|it| table.is_key(it) && it.distinct() < table.len())),
        ("a repeated number", table.columns.iter().any(|it| it.r#type.is_number() && it.distinct() < table.len())),
    ];
    let derived = Vec::from_iter(flags.into_iter().filter(|it| it.1).map(|it| (it.0, Measure::Present)));
    Some(Outline { noun: "a table", measures: vec![("rows", size(table.len()))], derived })
}

impl Input for Tables {
    fn size(&self, sizes: Sizes) -> Option<u128> {
        self.within(usize::MAX, sizes)
    }

    fn growth(&self) -> Option<(&'static str, usize)> {
        self.rows.growth("rows")
    }

    fn within(&self, bound: usize, sizes: Sizes) -> Option<u128> {
        self.by_length(bound, sizes)?.into_iter().try_fold(0_u128, |total, (_, count)| total.checked_add(count))
    }

    fn most_items(&self) -> usize {
        self.rows.most().saturating_mul(self.columns.iter().map(|it| it.cells.most_items()).sum())
    }

    fn nth(&self, index: u128, sizes: Sizes) -> Made {
        let rows = product(self.columns.iter().map(Declared::size)).unwrap_or(u128::MAX);
        let lengths = self.rows.range(sizes).map(|length| (length, rows.saturating_pow(length as u32)));
        let (length, mut index) = locate(index, lengths).expect("the index is below the size");
        let mut cell = |declared: &Declared| match take_digit(&mut index, declared.size().unwrap_or(1)) {
            digit if Some(digit) == declared.cells.size(&[]) => Ok(Value::None),
            digit => declared.cells.nth(digit, &[]),
        };
        let cells = self.columns.iter().map(|it| (0..length).map(|_| cell(it)).collect());
        Ok(self.table(cells.collect::<Result<_, _>>()?).into())
    }

    fn sample(&self, draw: &mut Draw) -> Made {
        self.generate(MIX[draw.rng.usize(..MIX.len())], self.rows.sample(draw), draw)
    }

    fn admits(&self, value: &Value, sizes: Sizes) -> bool {
        let fits = |(column, declared): (&Column, &Declared)| {
            let is_fit = |cell: &Value| match cell {
                Value::None if declared.has_nulls => true,
                // A column of floats holds its whole numbers as such.
                Value::Float(number)
                    if number.fract() == 0.0 && declared.cells.admits(&Value::Int(*number as i128), &[]) =>
                {
                    true
                }
                _ => cell.has_nan() || declared.cells.admits(cell, &[]),
            };
            let is_in_order = !declared.is_ascending || column.cells.is_sorted_by(|a, b| a.order(b).is_le());
            (&column.name, column.r#type) == (&declared.name, declared.r#type)
                && is_in_order
                && column.cells.iter().all(is_fit)
        };
        Table::of(value).is_some_and(|table| {
            self.rows.range(sizes).contains(&table.len())
                && table.columns.len() == self.columns.len()
                && table.columns.iter().zip(&self.columns).all(fits)
        })
    }

    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        reductions(value, stage, |at, _, cell| {
            self.columns.get(at).map_or_else(Vec::new, |it| plainer(&*it.cells, cell))
        })
    }

    fn depends(&self) -> Vec<usize> {
        Vec::from_iter(self.rows.sizer())
    }

    fn without(&self, value: &Value, sizer: usize, gone: &Range<usize>) -> Option<Value> {
        let is_sized = self.rows.sizer() == Some(sizer);
        Some(Table::of(value)?.filter(|row| !is_sized || !gone.contains(&row)).into())
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        outline(value)
    }
}

impl Contents for Tables {
    fn make(&self, content: &str, mut rng: Rng) -> Value {
        let (low, high) = self.rows.range(&[]).into_inner();
        let length = match (content, rng.u8(..3)) {
            ("few rows", _) => rng.usize(..2),
            ("magnitudes", _) | (_, 0) => rng.usize(13..=24),
            _ => rng.usize(2..=9),
        };
        let draw = &mut Draw { rng, is_probe: false, ..Draw::probe(0, &[]) };
        self.generate(content, length.clamp(low, high), draw).unwrap_or_default()
    }
}
