//! Columns and rows of a table, as formulas select them.

use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::{Array, DType, Subscript, Value, index as plain};

use crate::adopt::table;
use crate::table::{Column, Type};

/// Numbers and flags are an array, in which a missing one is NaN. Anything else is a list.
fn values(column: &Column) -> Outcome<Value> {
    let (shape, is_whole) = (vec![column.cells.len()], !column.cells.iter().any(Value::is_none));
    let array = match column.r#type {
        Type::Int if is_whole => Array::from_scalars(DType::I64, shape, &column.cells)?,
        Type::Bool if is_whole => Array::from_scalars(DType::Bool, shape, &column.cells)?,
        Type::Int | Type::Float => {
            let numbers = Vec::from_iter(column.cells.iter().map(|it| it.as_float().unwrap_or(f64::NAN)));
            Array::from_floats(DType::F64, shape, &numbers)?
        }
        _ => return Ok(Value::list(column.cells.clone())),
    };
    Ok(array.into())
}

pub fn attribute(value: &Value, name: &str) -> Outcome<Value> {
    let table = table(value)?;
    match (table.column(name), name) {
        (Err(_), "columns") => Ok(Value::list(table.columns.iter().map(|it| Value::text(&it.name)))),
        (Err(_), "shape") => Ok(Value::tuple([table.len().into(), table.columns.len().into()])),
        (column, _) => values(column?),
    }
}

pub fn index(value: &Value, subscripts: &[Subscript]) -> Outcome<Value> {
    let table = table(value)?;
    match subscripts {
        [Subscript::At(name)] if let Some(name) = name.as_text() => values(table.column(name)?),
        [Subscript::At(Value::List(names))] if names.first().is_some_and(|it| it.as_text().is_some()) => {
            let names = morphcheck::space::distinct(names.iter());
            let columns = names.into_iter().map(|name| table.column(name.str()?).cloned());
            Ok(table.with_columns(columns.collect::<Outcome<_>>()?).into())
        }
        [_] => match plain::index(&Value::list((0..table.len()).map(Value::from)), subscripts)? {
            Value::List(rows) => Ok(table.take(&rows.iter().map(Value::count).collect::<Outcome<Vec<_>>>()?).into()),
            row => {
                let row = row.count()?;
                Ok(Value::record(table.columns.iter().map(|it| (it.name.as_str(), it.cells[row].clone()))))
            }
        },
        _ => error("a table takes one subscript: a column, a list of columns, or rows, as in t[1:][\"sales\"]"),
    }
}
