//! A table as a failure shows it, with the cells marked in which it differs from the other side.

use morphcheck::words::counted;
use morphcheck_formula::Tolerance;
use morphcheck_formula::figure::{Figure, Scene};
use morphcheck_formula::formula::agree;
use morphcheck_value::Value;
use unicode_width::UnicodeWidthStr;

use crate::adopt::adopt;
use crate::table::{Column, Table};

const MOST_ROWS: usize = 24;
const MOST_COLUMNS: usize = 12;
const MOST_LETTERS: usize = 24;

struct Shown {
    names: Vec<String>,
    rows: Vec<Vec<String>>,
    marked: Vec<[usize; 2]>,
    /// What is left out.
    remark: Option<String>,
}

/// pandas shows its index even where that only numbers the rows, since the two sides may differ in nothing else.
fn with_labels(value: &Value) -> Option<Table> {
    let mut table = adopt(value)?;
    let labels = value.as_object()?.labels.field("index").and_then(|it| it.field("labels")?.items().ok());
    if let Some(cells) = labels.filter(|it| table.storage.index.is_empty() && it.len() == table.len()) {
        table.columns.insert(0, Column::new("(index)", cells));
    }
    Some(table)
}

fn text(column: &Column, row: usize) -> String {
    let text = match &column.cells[row] {
        Value::None => "null".into(),
        Value::Text(date) if column.r#type.is_date() => date.to_string(),
        other => format!("{other:#}"),
    };
    text.char_indices().nth(MOST_LETTERS).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}

fn shown(value: &Value, other: Option<&Value>) -> Option<Shown> {
    let (table, other) = (with_labels(value)?, other.and_then(with_labels));
    let differs = |column: &Column, row: usize| {
        let Some(other) = &other else { return false };
        let is_near = |it: &Value| {
            let sides = [&column.cells[row], it];
            agree(sides, &Default::default(), &Tolerance::default(), |_| Ok::<_, ()>(None)) == Ok(true)
        };
        other.column(&column.name).ok().and_then(|it| it.cells.get(row)).is_none_or(|it| !is_near(it))
    };
    // Of a large one, the part where the two first differ.
    let first = (0..table.len()).find(|&row| table.columns.iter().any(|it| differs(it, row))).unwrap_or(0);
    let start = first.saturating_sub(2).min(table.len().saturating_sub(MOST_ROWS));
    let rows = start..table.len().min(start + MOST_ROWS);
    let mut columns = Vec::from_iter(&table.columns);
    if columns.len() > MOST_COLUMNS {
        columns.sort_by_key(|it| !rows.clone().any(|row| differs(it, row)));
        columns.truncate(MOST_COLUMNS);
    }
    let places = rows.clone().flat_map(|row| (0..columns.len()).map(move |at| [row, at]));
    let remark = match table.len() {
        0 => Some("no rows".into()),
        all if all > rows.len() || columns.len() < table.columns.len() => Some(format!(
            "rows {} to {} of {all}, and {} of {}",
            rows.start,
            rows.end - 1,
            columns.len(),
            counted(table.columns.len() as u64, "column")
        )),
        _ => None,
    };
    Some(Shown {
        names: columns.iter().map(|it| if it.name.is_empty() { "(values)".into() } else { it.name.clone() }).collect(),
        rows: rows.map(|row| columns.iter().map(|it| text(it, row)).collect()).collect(),
        marked: places.filter(|&[row, at]| differs(columns[at], row)).map(|[row, at]| [row - start, at]).collect(),
        remark,
    })
}

/// A star marks a cell.
pub fn written(value: &Value, other: Option<&Value>) -> Option<String> {
    let Shown { names, rows, marked, remark } = shown(value, other)?;
    let lines = Vec::from_iter([&names].into_iter().chain(&rows));
    let width = |at: usize| lines.iter().map(|it| it[at].width()).max().unwrap_or(0);
    let line = |(number, cells): (usize, &&Vec<String>)| {
        let cell = |(at, cell): (usize, &String)| {
            let mark = if number > 0 && marked.contains(&[number - 1, at]) { '*' } else { ' ' };
            format!("{}{cell}{mark}", " ".repeat(width(at) - cell.width()))
        };
        Vec::from_iter(cells.iter().enumerate().map(cell)).join(" ").trim_end().to_owned()
    };
    let all = lines.iter().enumerate().map(line).chain(remark.map(|it| format!("({it})")));
    Some(all.map(|it| format!("\n{it}")).collect())
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    let is_side = |name: &String| scene.sides.iter().any(|it| it.0 == *name);
    let given = scene.inputs.iter().chain(scene.follow_up).filter(|it| !is_side(&it.0)).map(|it| (it, None));
    let sides =
        scene.sides.iter().zip(scene.sides.iter().rev().map(|it| Some(&it.1).filter(|_| scene.sides.len() == 2)));
    let figure = |((name, value), other): (&(String, Value), _)| {
        let Shown { names, mut rows, marked, remark } = shown(value, other)?;
        rows.extend(remark.map(|it| vec![format!("({it})")]));
        Some(Figure::Table { title: name.clone(), columns: names, rows, marked })
    };
    given.chain(sides).filter_map(figure).collect()
}
