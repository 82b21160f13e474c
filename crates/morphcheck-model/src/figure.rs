//! A data set as a failure shows it: a row for each sample, and then those to be predicted.

use morphcheck::words::brief;
use morphcheck_formula::figure::{Figure, Scene};
use morphcheck_value::Value;

use crate::dataset::{Dataset, Part, Role};

const MOST_ROWS: usize = 24;
const MOST_COLUMNS: usize = 8;

/// With a column for each part, and none but the first where a part has no such row.
fn cells(dataset: &Dataset) -> (Vec<String>, Vec<Vec<String>>) {
    let cell = |part: &Part, row: usize| {
        let width = part.array.shape().get(1).copied().unwrap_or(1);
        let number = |at: usize| {
            Some(part.array.item_text(at)).filter(|it| it.len() <= 8).unwrap_or_else(|| brief(part.array.floats()[at]))
        };
        let numbers = (row * width..(row + 1) * width)
            .take(MOST_COLUMNS)
            .map(number)
            .chain((width > MOST_COLUMNS).then(|| "...".into()));
        if row < part.array.shape()[0] { Vec::from_iter(numbers).join(" ") } else { String::new() }
    };
    let mut parts = Vec::from_iter(&dataset.parts);
    parts.sort_by_key(|it| it.role == Role::Queries);
    let length = parts.iter().map(|it| it.array.shape()[0]).max().unwrap_or(0);
    let mut rows = Vec::from_iter((0..length.min(MOST_ROWS)).map(|row| parts.iter().map(|it| cell(it, row)).collect()));
    rows.extend((length > MOST_ROWS).then(|| vec![format!("({} more rows)", length - MOST_ROWS)]));
    (parts.iter().map(|it| it.name.clone()).collect(), rows)
}

pub fn written(value: &Value, _: Option<&Value>) -> Option<String> {
    let (names, rows) = cells(&Dataset::of(value).ok()?);
    let lines = Vec::from_iter([&names].into_iter().chain(&rows));
    let width = |at: usize| lines.iter().filter_map(|it| it.get(at)).map(|it| it.chars().count()).max().unwrap_or(0);
    let line = |cells: &&Vec<String>| {
        String::from_iter(cells.iter().enumerate().map(|(at, it)| format!("{it:0$}    ", width(at))))
    };
    Some(lines.iter().map(|it| format!("\n{}", line(it).trim_end())).collect())
}

pub fn figures(scene: &Scene) -> Vec<Figure> {
    let figure = |(name, value): &(String, Value)| {
        let (columns, rows) = cells(&Dataset::of(value).ok()?);
        Some(Figure::Table { title: name.clone(), columns, rows, marked: Vec::new() })
    };
    scene.inputs.iter().filter_map(figure).collect()
}
