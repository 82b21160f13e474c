//! Figures for plain data: sequences of numbers as a plot, and lists of records as tables.

use super::{Figure, Scene, Series};
use morphcheck_value::Value;

const MOST_POINTS: usize = 2000;
const MOST_ROWS: usize = 100;
const MOST_COLUMNS: usize = 16;

pub fn plain_figures(scene: &Scene) -> Vec<Figure> {
    let others = scene.sides.iter().filter(|side| !scene.inputs.contains(side));
    plot(scene.sides).into_iter().chain(scene.inputs.iter().chain(others).filter_map(table)).collect()
}

fn numbers(value: &Value) -> Option<Vec<f64>> {
    match value.as_array() {
        Some(array) => (array.shape().len() == 1).then(|| array.floats()),
        None => value.as_sequence()?.iter().map(Value::as_float).collect(),
    }
}

fn plot(sides: &[(String, Value)]) -> Option<Figure> {
    let lists: Vec<_> = sides.iter().filter_map(|(name, value)| Some((name, numbers(value)?))).collect();
    let longest = lists.iter().map(|(_, list)| list.len()).max().filter(|&longest| longest > 1)?;
    // Of long sequences, the stretch where they first part.
    let parting = match &lists[..] {
        [(_, left), (_, right)] => left.iter().zip(right).take_while(|(left, right)| left == right).count(),
        _ => 0,
    };
    let start = parting.saturating_sub(MOST_POINTS / 2).min(longest.saturating_sub(MOST_POINTS));
    let series = lists.iter().map(|(name, list)| {
        Series::new(*name, list.iter().enumerate().skip(start).take(MOST_POINTS).map(|(at, &y)| [at as f64, y]))
    });
    let part = if longest > MOST_POINTS { format!(": {MOST_POINTS} of {longest} values") } else { String::new() };
    let title = format!("{}{part}", if lists.len() > 1 { "Both sides" } else { lists[0].0 });
    Some(Figure::Plot { title, x_label: "index".into(), y_label: "value".into(), series: series.collect() })
}

fn table((name, value): &(String, Value)) -> Option<Figure> {
    let items = value.as_sequence().filter(|items| !items.is_empty())?;
    let records = items.iter().map(|item| if let Value::Record(record) = item { Some(record) } else { None });
    let records = records.take(MOST_ROWS).collect::<Option<Vec<_>>>()?;
    let mut keys = Vec::new();
    for (key, _) in records.iter().flat_map(|record| &record.fields) {
        if !keys.contains(&key) {
            keys.push(key);
        }
        if keys.len() > MOST_COLUMNS {
            return None;
        }
    }
    let cell = |value: &Value| format!("{value:#}");
    let part = if items.len() > MOST_ROWS { format!(": the first {MOST_ROWS} of {}", items.len()) } else { "".into() };
    Some(Figure::Table {
        title: format!("{name}{part}"),
        columns: keys.iter().map(|key| key.as_text().map_or_else(|| cell(key), String::from)).collect(),
        rows: records
            .iter()
            .map(|it| keys.iter().map(|key| it.get(key).map(cell).unwrap_or_default()).collect())
            .collect(),
        marked: Vec::new(),
    })
}
