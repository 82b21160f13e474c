//! For `discover`: a function of a table, from an example or from its annotation and the names in its source.

use morphcheck::random::Rng;
use morphcheck::words::listed;
use morphcheck_formula::Length;
use morphcheck_formula::discovery::{Content, Contents, Reading, Sketch, Slot};
use morphcheck_value::Value;

use crate::adopt::adopt;
use crate::bounds::{BOUNDS, Bounded};
use crate::generated::Tables;
use crate::results::row_count;
use crate::table::{Column, Storage, Table, Type};

const ROWS: Length = Length::Between(0, 24);
const MOST_GUESSED: usize = 10;
const ANNOTATIONS: [(&str, &str); 8] = [
    ("pandas.DataFrame", "pandas"),
    ("polars.DataFrame", "polars"),
    ("pyarrow.Table", "arrow"),
    ("polars.LazyFrame", "polars.LazyFrame"),
    ("pandas.Series", "pandas.Series"),
    ("polars.Series", "polars.Series"),
    ("pyarrow.ChunkedArray", "arrow.Array"),
    ("pyarrow.Array", "arrow.Array"),
];
/// Before a column's name in source, these say that it is a key.
const KEYED: [&str; 8] = ["groupby(", "group_by(", "subset=", "on=", "over(", "unique(", "duplicates(", "index="];

fn has(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    Table::of(value).is_some_and(|table| table.cells().any(test))
}

/// pandas has no use for the last.
const CONTENTS: &[Content] = &[
    Content { name: "ordinary", words: "f is given ordinary tables", is_in: |_| true },
    Content { name: "nulls", words: "a cell is missing", is_in: |it| has(it, Value::is_none) },
    Content { name: "sorted", words: "a column is in order", is_in: |_| true },
    Content { name: "ties", words: "values repeat", is_in: |_| true },
    Content { name: "tied nulls", words: "values repeat, and a cell is missing", is_in: |it| has(it, Value::is_none) },
    Content { name: "magnitudes", words: "one value is far larger than the others", is_in: |_| true },
    Content { name: BOUNDS, words: "cells are at or near the values in its source", is_in: |_| true },
    Content { name: "few rows", words: "the table has one row or none", is_in: |_| true },
    Content { name: "nan", words: "a cell is NaN", is_in: |it| has(it, Value::has_nan) },
];

fn guessed_column(name: &str, source: &str) -> Column {
    let places = [format!("'{name}'"), format!(".{name}")]
        .map(|it| Vec::from_iter(source.match_indices(&it).map(|(at, own)| (at, at + own.len()))));
    let around = || {
        places.iter().flatten().map(|&(start, end)| (&source[..start], source[end..].trim_start_matches([']', ')'])))
    };
    let is_keyed =
        |before: &str| KEYED.iter().any(|it| before.rsplit([')', '\n']).next().is_some_and(|own| own.contains(it)));
    let texts = |texts: &[&str]| texts.iter().map(|it| Value::text(it)).collect();
    if around().any(|(_, after)| after.starts_with(".dt"))
        || ["date", "time", "day"].iter().any(|it| name.ends_with(it))
    {
        return Column { name: name.into(), r#type: Type::Datetime, cells: texts(&["2024-02-10", "2024-03-20"]) };
    }
    // The texts that it is compared with are among its values.
    let mut values: Vec<Value> = around()
        .filter_map(|(_, after)| {
            after.split_once("= '").filter(|it| it.0.len() <= 2)?.1.split('\'').next().map(Value::text)
        })
        .collect();
    if values.is_empty() && !around().any(|(before, after)| is_keyed(before) || after.starts_with(".str")) {
        return Column::new(name, vec![Value::Float(0.0), Value::Float(10.0)]);
    }
    values.extend(texts(&["a", "b", "c"]));
    Column::new(name, values)
}

/// Examples for a parameter that has only an annotation: with the types that the source suggests, and all of integers.
fn guesses(slot: &Slot, sketch: &Sketch) -> Vec<Table> {
    let Some(&(_, library)) = ANNOTATIONS.iter().find(|it| slot.is(it.0)) else { return Vec::new() };
    let is_value = |word: &str| [" == ", " != "].iter().any(|it| sketch.source.contains(&format!("{it}'{word}'")));
    let mut names = Vec::from_iter(
        sketch
            .words
            .iter()
            .map(String::as_str)
            .filter(|it| !is_value(it) && !["loc", "iloc", "index", "columns", "shape", "values"].contains(it)),
    );
    names.truncate(MOST_GUESSED);
    if library.ends_with("Series") || library.ends_with("Array") {
        names = vec![slot.name];
    } else if names.is_empty() {
        names = vec!["a", "b"];
    }
    let storage = Storage { library: library.into(), ..Storage::default() };
    let table = |column: &dyn Fn(&str) -> Column| Table {
        columns: names.iter().map(|it| column(it)).collect(),
        storage: storage.clone(),
    };
    let source = sketch.source.replace(&format!("{}.str", slot.name), &format!("'{}'.str", slot.name));
    vec![
        table(&|name| guessed_column(name, &source)),
        table(&|name| Column::new(name, vec![Value::Int(0), Value::Int(4)])),
    ]
}

fn examples(slot: &Slot, sketch: &Sketch) -> Vec<Table> {
    match slot.example {
        Some(example) => Vec::from_iter(adopt(example).filter(|it| it.len() > 0)),
        None if slot.is_required => guesses(slot, sketch),
        None => Vec::new(),
    }
}

fn of_results(answers: &[[Value; 2]]) -> Vec<&'static str> {
    let is_aligned = answers.iter().all(|[table, result]| row_count(result) == row_count(table));
    let has_floats =
        |[_, result]: &[Value; 2]| result.all_numbers().iter().any(|it| it.fract() != 0.0 && it.is_finite());
    let traits = [("row_for_row", is_aligned), ("fractional", answers.iter().any(has_floats))];
    traits.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn reading(at: usize, example: &Table, sketch: &Sketch) -> Reading {
    let others = || sketch.slots.iter().enumerate().filter(|it| it.0 != at);
    // A column that is given beside the table has to keep its length.
    let is_beside = |slot: &Slot| {
        slot.example.filter(|it| adopt(it).is_none_or(|it| it.storage.library.contains('.'))).and_then(row_count)
            == Some(example.len())
    };
    let is_tied = others().any(|(_, slot)| {
        is_beside(slot) && !slot.example.is_some_and(|it| it.parts().any(|it| it.as_text().is_some()))
    });
    let rows = if is_tied { Length::Between(example.len(), example.len()) } else { ROWS };
    let companion = |(other, slot): (usize, &Slot)| {
        let tables = Tables::like(examples(slot, sketch).first().filter(|_| !is_tied)?, ROWS);
        let made = ["ordinary", "tied nulls", "sorted"]
            .into_iter()
            .zip(0..)
            .map(|(content, seed)| tables.make(content, Rng::with_seed(seed)));
        Some((other, made.collect()))
    };
    let companions = Vec::from_iter(others().filter_map(companion));
    let library = example.storage.library.split('.').next().unwrap_or_default();
    let traits = [
        ("tabular", true),
        ("pandas", library == "pandas"),
        ("polars", library == "polars"),
        ("accompanied", is_tied || !companions.is_empty()),
        ("has_text", example.columns.iter().any(|it| it.r#type == Type::Text)),
        ("has_times", example.columns.iter().any(|it| it.r#type == Type::Datetime)),
        ("own_index", !example.storage.index.is_empty()),
        ("has_columns", example.columns.len() > example.storage.index.len() + 1),
    ];
    let column = |it: &Column| {
        format!(
            "{} ({})",
            if it.name.is_empty() { "values" } else { &it.name },
            format!("{:?}", it.r#type).to_lowercase()
        )
    };
    Reading {
        number: at,
        name: "t",
        input: Box::new(Bounded::new(Tables::like(example, rows), sketch)),
        contents: &CONTENTS[..CONTENTS.len() - usize::from(library == "pandas")],
        samples: 48,
        parameters: vec![at],
        keywords: Vec::new(),
        companions,
        is_of_arrays: sketch.slots[at].example.is_some_and(|it| it.as_array().is_some()),
        takes: format!("{library} tables of {}", listed(example.columns.iter().map(column), "and")),
        traits: traits.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
        of_results,
        baseline: "same(unordered(call(f, t).result), unordered(f(t)))",
    }
}

pub fn readings(sketch: &Sketch) -> Vec<Reading> {
    let each = |(at, slot)| Vec::from_iter(examples(slot, sketch).iter().map(|it| reading(at, it, sketch)));
    sketch.slots.iter().enumerate().flat_map(each).collect()
}
