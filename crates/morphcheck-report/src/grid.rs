//! Values set side by side for a terminal.

use itertools::Itertools;
use morphcheck_value::{Array, Value, shape_text};
use unicode_width::UnicodeWidthStr;

use crate::Named;

const MOST_ROWS: usize = 16;
const MOST_COLUMNS: usize = 100;
const GAP: usize = 4;

/// Small images as grids in a row, and other values each on a line.
pub fn lay_out(values: &[Named], room: usize) -> Vec<String> {
    let (mut lines, mut row) = (Vec::new(), Vec::<Vec<String>>::new());
    for Named { name, value } in values {
        let Some(grid) = value.as_whole_array().and_then(|array| grid(array)).filter(|it| width(it) <= room) else {
            lines.extend(written(name, value, room));
            continue;
        };
        let block = [vec![name.clone()], grid].concat();
        if row.iter().map(|block| width(block) + GAP).sum::<usize>() + width(&block) > room {
            lines.extend(abreast(&std::mem::take(&mut row)));
        }
        row.push(block);
    }
    lines.extend(abreast(&row));
    lines
}

/// A record that is too long for a line gets one for each field, and a list of records one for each record.
fn written(name: &str, value: &Value, room: usize) -> Vec<String> {
    let line = format!("{name} = {value:#}");
    let key = |key: &Value| key.as_text().map_or_else(|| format!("[{key:#}]"), |key| format!(".{key}"));
    match value {
        _ if line.width() <= room || value.parts().count() > MOST_ROWS => vec![line],
        Value::Record(record) if !name.contains('.') => {
            record.fields.iter().flat_map(|(own, field)| written(&format!("{name}{}", key(own)), field, room)).collect()
        }
        Value::List(items) if matches!(items.first(), Some(Value::Record(_))) => {
            items.iter().enumerate().map(|(at, item)| format!("{name}[{at}] = {item:#}")).collect()
        }
        _ => vec![line],
    }
}

fn width(block: &[String]) -> usize {
    block.iter().map(|line| line.width()).max().unwrap_or(0)
}

fn abreast(blocks: &[Vec<String>]) -> Vec<String> {
    let cell = |block: &Vec<String>, row: usize| {
        let text = block.get(row).map_or("", String::as_str);
        format!("{text}{}", " ".repeat(width(block) + GAP - text.width()))
    };
    let height = blocks.iter().map(Vec::len).max().unwrap_or(0);
    (0..height).map(|row| blocks.iter().map(|block| cell(block, row)).collect::<String>().trim_end().into()).collect()
}

/// Whatever lies past the second axis shares a cell.
fn grid(array: &Array) -> Option<Vec<String>> {
    let &[rows @ 1..=MOST_ROWS, columns @ 1..=MOST_COLUMNS, ref rest @ ..] = array.shape() else { return None };
    let depth = Some(rest.iter().product::<usize>()).filter(|depth| (1..=8).contains(depth))?;
    let number = |position: usize| match array.item(position) {
        Value::Bool(flag) => u8::from(flag).to_string(),
        Value::Float(number) if array.item_text(position).len() > 9 => match number.abs() {
            0.001..1e6 => format!("{number:.*}", (6 - number.abs().log10().max(0.0) as usize).min(6)),
            _ => format!("{number:.3e}"),
        },
        _ => array.item_text(position),
    };
    let cell = |cell: usize| (0..depth).map(|channel| number(cell * depth + channel)).join(",");
    let cells: Vec<_> = (0..rows * columns).map(cell).collect();
    let size = width(&cells);
    let line = |row: &[String]| row.iter().map(|cell| format!("{cell:>size$}")).join(" ");
    let mut lines = Vec::from_iter(cells.chunks(columns).map(line));
    lines.push(format!("{} {}", array.dtype(), shape_text(array.shape())));
    Some(lines)
}

/// Rows of equal length, as indented columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let columns: Vec<Vec<String>> =
        (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column].clone()).collect()).collect();
    abreast(&columns).iter().map(|line| format!("    {line}\n")).collect()
}
