//! Tables from CSV and Parquet files.

use std::path::Path;

use morphcheck::shrink::{Edits, Stage};
use morphcheck_formula::text::{self, quoted};
use morphcheck_formula::{Context, Draw, FilePart, Input, Made, Outline, Problem, Setting, Sizes, paths};
use morphcheck_value::Value;

use crate::table::Table;
use crate::{adopt, csv, edits, generated};

const MOST_MIB: u64 = 256;

/// The subject's own pyarrow or polars reads it.
fn parquet(path: &Path, pattern: &Setting, context: &Context) -> Result<Table, Problem> {
    let call = format!("[__import__('morphcheck_objects').read_parquet({})]", quoted(&path.to_string_lossy()));
    let expression = Setting { span: pattern.span.clone(), ..serde_json::json!(call).into() };
    let python = context.python.ok_or_else(|| Problem::new("a Parquet file can't stand here"))?;
    let values = python(&expression).map_err(|it| Problem::new(it.message.replacen("this input", "Python", 1)))?;
    let table = values.first().and_then(adopt::adopt).ok_or_else(|| Problem::new("it has a column of structs"))?;
    Ok(Table { storage: Default::default(), ..table })
}

/// Each with its name. `table` has the keys that say how a CSV file is written.
pub fn read(patterns: &Setting, table: &Setting, context: &Context) -> Result<Vec<(String, Table)>, Problem> {
    let (dialect, mut tables) = (csv::Dialect::parse(table)?, Vec::new());
    for pattern in patterns.one_or_more()? {
        for path in paths::matching(pattern, context.folder)? {
            let name = path.strip_prefix(context.folder).unwrap_or(&path).display().to_string();
            let table = text::read_bytes(&path, MOST_MIB).map_err(Problem::new).and_then(|bytes| match &bytes[..] {
                [b'P', b'A', b'R', b'1', ..] => parquet(&path, pattern, context),
                [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                    Err(Problem::new("it is a workbook; save the sheet as CSV"))
                }
                _ => csv::read(&text::decode(&bytes).map_err(Problem::new)?, &dialect),
            });
            let refusal = |it: Problem| {
                Problem { message: format!("cannot read {name}: {}", it.message), ..it }.at(&pattern.span)
            };
            tables.push((name.clone(), table.map_err(refusal)?));
        }
    }
    Ok(tables)
}

pub struct Files(pub Vec<(String, Table)>);

impl Input for Files {
    fn size(&self, _: Sizes) -> Option<u128> {
        Some(self.0.len() as u128)
    }

    fn nth(&self, index: u128, _: Sizes) -> Made {
        Ok(self.0[index as usize].1.clone().into())
    }

    /// A probe gets a few of a file's rows.
    fn sample(&self, draw: &mut Draw) -> Made {
        let in_turn = draw.index.filter(|&index| index < self.listed());
        let table = &self.0[in_turn.unwrap_or_else(|| draw.rng.u64(..self.listed())) as usize].1;
        let count = if draw.is_probe { draw.rng.usize(1..=16) } else { table.len() };
        let mut rows = draw.rng.choose_multiple(0..table.len(), count);
        rows.sort_unstable();
        Ok(table.take(&rows).into())
    }

    fn admits(&self, value: &Value, _: Sizes) -> bool {
        let heading = |table: &Table| table.take(&[]);
        Table::of(value).is_some_and(|own| own.len() > 0 && self.0.iter().any(|(_, it)| heading(it) == heading(&own)))
            || self.0.iter().any(|(_, it)| it.len() == 0 && Table::of(value).as_ref() == Some(it))
    }

    /// Nothing is known of what other cells would be valid, so only rows go.
    fn edits<'a>(&'a self, value: &'a Value, stage: Stage) -> Edits<'a, Value> {
        edits::reductions(value, stage, |_, _, _| Vec::new())
    }

    fn listed(&self) -> u64 {
        self.0.len() as u64
    }

    fn origin(&self, index: u128, _: bool) -> Option<FilePart> {
        Some(FilePart { file: self.0.get(usize::try_from(index).ok()?)?.0.clone(), slice: Vec::new() })
    }

    fn outline(&self, value: &Value) -> Option<Outline> {
        generated::outline(value)
    }
}
