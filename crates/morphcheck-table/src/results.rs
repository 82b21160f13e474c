//! Results without what only says how they are stored, so that those of two views can be compared.

use morphcheck_value::{Value, magnitude};

use crate::adopt::{adopt, cell};
use crate::table::{Column, Table, Type};

/// Where the labels of the views `indexed` and `reindexed` begin, as in `tables.py`; and how far they may run.
const FIRST_LABELS: [i128; 2] = [90_210_000, 81_030_000];
const MOST_LABELS: i128 = 1_000_000;

/// Floats go by their leading digits and come last, so that rounding doesn't change the order.
fn unordered(mut table: Table) -> Table {
    table.columns.sort_by(|a, b| a.name.cmp(&b.name));
    let has_fractions =
        |column: &Column| column.cells.iter().any(|it| it.as_float().is_some_and(|it| it.fract() != 0.0));
    let rounded = |column: &Column| {
        let unit = magnitude(&Vec::from_iter(column.cells.iter().filter_map(Value::as_float))) / 1e9;
        let cell = |cell: &Value| cell.as_float().map_or_else(|| cell.clone(), |it| Value::Float((it / unit).round()));
        column.with_cells(column.cells.iter().map(cell).collect())
    };
    let (inexact, exact): (Vec<_>, Vec<_>) = table.columns.iter().partition(|it| has_fractions(it));
    let keys = exact.into_iter().cloned().chain(inexact.iter().map(|it| rounded(it)));
    table.sorted_by(&Vec::from_iter(keys.chain(inexact.iter().copied().cloned())), false)
}

/// Frames become tables and arrays lists, and a single NaN is `None`, as it is for other dtypes.
pub fn plain(value: &Value, is_ordered: bool) -> Value {
    if let Some(table) = adopt(value) {
        return if is_ordered { table } else { unordered(table) }.into();
    }
    match cell(value).0 {
        Value::Float(number) if number.is_nan() => Value::None,
        own if own.as_array().is_some() || matches!(own.plain(), Value::List(_)) => {
            let mut items = Vec::from_iter(own.items().unwrap_or_default().iter().map(|it| plain(it, true)));
            if !is_ordered {
                items.sort_by(Value::order);
            }
            Value::list(items)
        }
        Value::Record(record) => {
            let fields = record.fields.iter().map(|(key, own)| (plain(key, true), plain(own, is_ordered)));
            Value::dict(fields.collect())
        }
        own => own.map_parts(|part| Ok(plain(part, is_ordered))).unwrap_or_default(),
    }
}

pub fn has_none(value: &Value) -> bool {
    value.is_none() || value.has_nan() || value.parts().any(has_none)
}

pub fn row_count(value: &Value) -> Option<usize> {
    let of_list = || value.as_array().map(|it| it.shape()[0]).or_else(|| Some(value.as_sequence()?.len()));
    adopt(value).map(|it| it.len()).or_else(|| of_list().filter(|_| !matches!(value, Value::Tuple(_))))
}

pub fn each_table(value: &Value, change: &impl Fn(Table) -> Table) -> Value {
    match adopt(value) {
        Some(table) => change(table).into(),
        None => value.map_parts(|part| Ok(each_table(part, change))).unwrap_or_default(),
    }
}

pub fn observed(table: Table) -> Table {
    let is_blank = |cell: &Value| cell.is_none() || cell.as_float() == Some(0.0);
    let amounts = Vec::from_iter(table.columns.iter().filter(|it| !table.is_key(it)));
    let rows = table.filter(|row| amounts.is_empty() || !amounts.iter().all(|it| is_blank(&it.cells[row])));
    rows.with_columns(rows.columns.iter().filter(|it| !it.cells.iter().all(is_blank)).cloned().collect())
}

pub fn in_seconds(value: &Value) -> Value {
    let cut = |cell: &Value, r#type: Option<Type>| match (cell, r#type) {
        (Value::Int(count), Some(Type::Duration)) => Value::Int(count / 1_000_000_000),
        (Value::Text(time), Some(Type::Datetime)) => Value::text(time.split('.').next().unwrap_or_default()),
        _ => cell.clone(),
    };
    let column = |it: &Column| it.with_cells(it.cells.iter().map(|cell| cut(cell, Some(it.r#type))).collect());
    match (adopt(value), cell(value)) {
        (Some(table), _) => table.with_columns(table.columns.iter().map(column).collect()).into(),
        (None, (own, r#type @ Some(_))) => cut(&own, r#type),
        _ => value.map_parts(|part| Ok(in_seconds(part))).unwrap_or_default(),
    }
}

fn position(label: i128) -> i128 {
    FIRST_LABELS.iter().map(|first| label - first).find(|it| (-MOST_LABELS..MOST_LABELS).contains(it)).unwrap_or(label)
}

/// The value is plain.
pub fn positions(value: &Value) -> Value {
    let column = |column: &Column| Column {
        name: column.name.parse().map_or_else(|_| column.name.clone(), |it| position(it).to_string()),
        r#type: column.r#type,
        cells: match column.r#type {
            Type::Duration => column.cells.clone(),
            _ => column.cells.iter().map(positions).collect(),
        },
    };
    match value {
        _ if let Some(table) = Table::of(value) => {
            table.with_columns(table.columns.iter().map(column).collect()).into()
        }
        Value::Int(number) => Value::Int(position(*number)),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e9 => {
            Value::Float(position(*number as i128) as f64)
        }
        Value::Record(record) => {
            Value::dict(record.fields.iter().map(|(key, own)| (positions(key), positions(own))).collect())
        }
        _ => value.map_parts(|part| Ok(positions(part))).unwrap_or_default(),
    }
}
