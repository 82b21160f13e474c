//! What formulas do to tables.

use morphcheck_formula::Problem;
use morphcheck_formula::functions::{Function as F, permutation};
use morphcheck_formula::stop::{Outcome, error};
use morphcheck_value::Value;

use crate::adopt::{adopt, table};
use crate::results;
use crate::table::{Column, Table, Type};

/// `tables.py` builds each.
const VIEWS: [&str; 9] =
    ["milliseconds", "categorical", "chunked", "sliced", "lazy", "sorted", "indexed", "reindexed", "nullable"];

pub const METHODS: &[F] = &[
    F::method("len", |a| Ok(table(&a[0])?.len().into())),
    F::method("concatenate", |a| concatenate(&a[0]).map(Value::from)),
    F::method("reverse", |a| table(&a[0]).map(|it| it.take(&Vec::from_iter((0..it.len()).rev())).into())),
    F::method("shuffle", |a| {
        let table = table(&a[0])?;
        Ok(table.take(&permutation(table.len(), a[1].count()?)).into())
    })
    .of_objects(),
    F::method("view", |a| {
        let (mut table, name) = (table(&a[0])?, a[1].str()?);
        let view = VIEWS.into_iter().find(|it| *it == name).ok_or_else(|| Problem::unknown("view", name, VIEWS))?;
        table.storage.view = view.into();
        Ok(table.into())
    })
    .of_objects(),
];

pub const FUNCTIONS: &[F] = &[
    F::new(
        "table(y, ordered=True)",
        "a library's frame or column as a table, whatever its dtypes; a named index becomes columns",
        |a| Ok(results::plain(&a[0], a[1].flag()?)),
    )
    .of_objects(),
    F::new("unordered(y)", "table(y) with its rows and columns, or a list's items, in order", |a| {
        Ok(results::plain(&a[0], false))
    })
    .of_objects(),
    F::new("sort_rows(t, by, descending=False)", "a table in the order of a column, or of a list of them", |a| {
        let table = table(&a[0])?;
        let keys =
            a[1].one_or_more()?.iter().map(|name| table.column(name.str()?).cloned()).collect::<Outcome<Vec<_>>>()?;
        Ok(table.sorted_by(&keys, a[2].flag()?).into())
    })
    .of_objects(),
    F::new("with_column(t, name, values)", "a table with a column added or replaced; one value fills it", with_column)
        .of_objects(),
    F::new("without(t, name)", "a table without a column, if it has that; any other value stays", |a| {
        let name = a[1].str()?;
        let without = |it: Table| it.with_columns(it.columns.iter().filter(|it| it.name != name).cloned().collect());
        Ok(adopt(&a[0]).map_or_else(|| a[0].clone(), |it| without(it).into()))
    })
    .of_objects(),
    F::new("reverse_columns(t)", "a table with its columns backwards", |a| {
        table(&a[0]).map(|it| it.with_columns(it.columns.iter().rev().cloned().collect()).into())
    })
    .of_objects(),
    F::new("has_nulls(t)", "whether a cell of a table is missing", |a| {
        Ok(Value::Bool(adopt(&a[0]).map_or_else(|| results::has_none(&a[0]), |it| it.cells().any(Value::is_none))))
    })
    .of_objects(),
    F::new("has_ties(t)", "whether a column of a table has a value twice", |a| {
        table(&a[0]).map(|table| Value::Bool(table.columns.iter().any(|it| it.distinct() < table.len())))
    })
    .of_objects(),
    F::new("is_sorted(y)", "whether y is a table with a column in order, of at least four distinct values", |a| {
        Ok(Value::Bool(adopt(&a[0]).is_some_and(|it| it.columns.iter().any(|it| it.is_sorted() && it.distinct() >= 4))))
    })
    .of_objects(),
    F::new("row_count(y)", "the length of a table, a list or an array; None for any other value", |a| {
        Ok(results::row_count(&a[0]).map_or(Value::None, Value::from))
    })
    .of_objects(),
    F::new("observed(y)", "a table without the rows and columns of zeros that unused categories leave", |a| {
        Ok(results::each_table(&a[0], &results::observed))
    })
    .of_objects(),
    F::new("positions(y)", "a result with row numbers for the labels of the views indexed and reindexed", |a| {
        Ok(results::positions(&results::plain(&a[0], true)))
    })
    .of_objects(),
    F::new("in_seconds(y)", "a result with its times and durations cut to whole seconds", |a| {
        Ok(results::in_seconds(&a[0]))
    })
    .of_objects(),
    F::new("totals(*ys)", "the sum of numbers, or of tables' numbers by their other columns", totals).of_objects(),
    F::new("tamed(t)", "a table whose first row lies only a little beyond the others", |a| {
        table(&a[0]).map(|it| tamed(it).into())
    })
    .of_objects(),
];

fn concatenate(parts: &Value) -> Outcome<Table> {
    let parts = match parts.as_sequence() {
        Some([only]) if let Some(inner) = only.as_sequence() => inner,
        other => other.unwrap_or_default(),
    };
    let tables = parts.iter().map(table).collect::<Outcome<Vec<_>>>()?;
    // A result with no rows often has other columns, and says nothing of types.
    let (empty, filled): (Vec<_>, Vec<_>) = tables.into_iter().partition(|it| it.len() == 0);
    let mut parts = filled.into_iter();
    let mut whole = parts.next().or(empty.into_iter().next()).unwrap_or_default();
    for part in parts {
        let length = whole.len();
        for column in part.columns.iter().filter(|it| whole.column(&it.name).is_err()).cloned().collect::<Vec<_>>() {
            whole.columns.push(column.with_cells(vec![Value::None; length]));
        }
        for column in &mut whole.columns {
            if let Ok(more) = part.column(&column.name) {
                let is_blank = |it: &Column| it.cells.iter().all(Value::is_none);
                column.r#type = match (is_blank(column), is_blank(more)) {
                    (_, true) => column.r#type,
                    (true, false) => more.r#type,
                    (false, false) => column.r#type.joined(more.r#type),
                };
                column.cells.extend(more.cells.iter().cloned());
            }
            column.cells.resize(length + part.len(), Value::None);
        }
    }
    Ok(whole)
}

fn with_column(a: &[Value]) -> Outcome<Value> {
    let (mut table, name) = (table(&a[0])?, a[1].str()?);
    let is_many = a[2].as_sequence().is_some() || a[2].as_array().is_some();
    let given = if is_many { a[2].items()? } else { vec![a[2].clone()] };
    let mut column = Column::new(name, given.iter().map(|it| results::plain(it, true)).collect());
    if !is_many {
        column.cells = vec![column.cells[0].clone(); table.len()];
    } else if column.cells.len() != table.len() {
        return error(format!("the table has {} rows, and this column {}", table.len(), column.cells.len()));
    }
    match table.columns.iter_mut().find(|it| it.name == name) {
        Some(old) if column.cells.iter().all(Value::is_none) => old.cells = column.cells,
        Some(old) => *old = column,
        None => table.columns.push(column),
    }
    Ok(table.into())
}

fn totals(a: &[Value]) -> Outcome<Value> {
    let sum = |cells: &mut dyn Iterator<Item = &Value>| {
        cells
            .filter(|it| !it.is_none())
            .try_fold(Value::Int(0), |sum, it| morphcheck_value::Operator::Add.apply(&sum, it))
    };
    let parts = Vec::from_iter(a[0].parts().map(|it| results::plain(it, true)));
    if parts.iter().all(|it| it.as_built().is_none()) {
        return sum(&mut parts.iter());
    }
    let whole = concatenate(&Value::list(parts))?;
    let keys = Vec::from_iter(whole.columns.iter().filter(|it| whole.is_key(it)).cloned());
    let whole = whole.sorted_by(&keys, false);
    let rows = Vec::from_iter(0..whole.len());
    let are_alike =
        |a: &usize, b: &usize| whole.columns.iter().all(|it| !whole.is_key(it) || it.cells[*a] == it.cells[*b]);
    let total = |column: &Column| {
        let cell = |group: &[usize]| match whole.is_key(column) {
            true => Ok(column.cells[group[0]].clone()),
            false => sum(&mut group.iter().map(|&row| &column.cells[row])),
        };
        Ok(column.with_cells(rows.chunk_by(are_alike).map(cell).collect::<Outcome<_>>()?))
    };
    Ok(whole.with_columns(whole.columns.iter().map(total).collect::<Outcome<_>>()?).into())
}

fn tamed(mut table: Table) -> Table {
    for column in table.columns.iter_mut().filter(|it| it.r#type == Type::Float) {
        let rest = || column.cells.iter().skip(1).filter_map(Value::as_float);
        let (low, high) = (rest().fold(f64::INFINITY, f64::min), rest().fold(f64::NEG_INFINITY, f64::max));
        if let Some(Value::Float(first)) = column.cells.first_mut().filter(|_| low < high) {
            *first = first.clamp(low - 3.0 * (high - low), high + 3.0 * (high - low));
        }
    }
    table
}
