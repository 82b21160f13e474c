//! Reductions of a table: fewer rows, and then simpler cells.

use std::rc::Rc;

use morphcheck::shrink::{Edits, Stage, edits, no_edits};
use morphcheck_formula::Input;
use morphcheck_formula::inputs::reduce::{simpler, stretches};
use morphcheck_value::Value;

use crate::like::Like;
use crate::table::{Column, Table};

const FEW_CELLS: usize = 400;
const MOST_SIMPLER: usize = 12;

/// `choices` is told a column's position and a cell, and lists what that may become. Equal cells change together, and
/// never to a value that their column has, so that shrinking neither breaks a tie nor makes one.
pub fn reductions<'a>(
    value: &Value,
    stage: Stage,
    choices: impl Fn(usize, &Column, &Value) -> Vec<Value> + 'a,
) -> Edits<'a, Value> {
    let Some(table) = Table::of(value).map(Rc::new) else { return no_edits() };
    if stage == Stage::Size {
        return edits(stretches(table.len()), move |gone| Some(table.filter(|row| !gone.contains(&row)).into()));
    }
    let (length, width) = (table.len(), table.columns.len());
    let places = (0..if length * width <= FEW_CELLS { width } else { 0 })
        .flat_map(move |at| (0..length).map(move |row| (at, row)));
    Box::new(places.flat_map(move |(at, row)| {
        let (table, column) = (table.clone(), &table.columns[at]);
        let old = column.cells[row].clone();
        let is_first = old.is_none() || !column.cells[..row].contains(&old);
        let mut new = if is_first { choices(at, column, &old) } else { Vec::new() };
        new.retain(|it| !column.cells.contains(it) || (old.is_none() && it.as_float().is_none()));
        edits(new.into_iter().take(MOST_SIMPLER), move |new| {
            let mut changed = Table::clone(&table);
            let cells = changed.columns[at].cells.iter_mut().enumerate();
            cells
                .filter(|(own, it)| *own == row || (**it == old && !old.is_none()))
                .for_each(|(_, it)| *it = new.clone());
            Some(changed.into())
        })
    }))
}

/// A missing cell is less plain than any value.
pub fn plainer(input: &dyn Input, cell: &Value) -> Vec<Value> {
    let sample = |seed| input.sample(&mut morphcheck_formula::Draw::probe(seed, &[])).ok();
    if cell.is_none() { (0..2).filter_map(sample).filter(|it| !it.is_none()).collect() } else { simpler(input, cell) }
}

/// Its own cells show what is valid.
pub fn undeclared(value: &Value, stage: Stage) -> Edits<'_, Value> {
    reductions(value, stage, |_, column, cell| {
        let like = Like::new(column);
        let has_values = column.cells.iter().any(|it| !it.is_none());
        plainer(&like, cell).into_iter().filter(|it| has_values && like.admits(it, &[])).collect()
    })
}
