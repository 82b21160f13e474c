//! CSV as people save it. Where a file can be read in two ways, it is refused, and a key says which is meant.

mod columns;
mod dates;
mod layout;
mod numbers;

use morphcheck_formula::keys::names;
use morphcheck_formula::{Key, Problem, Setting, Takes};

use crate::table::Table;

const SEPARATORS: [(&str, u8); 5] = [("\t", b'\t'), (";", b';'), ("|", b'|'), (",", b','), (" ", b' ')];
const DECIMALS: [(&str, char); 2] = [(".", '.'), (",", ',')];
const ORDERS: [(&str, bool); 2] = [("day-first", true), ("month-first", false)];

pub const SEPARATOR: Key =
    Key::new("separator", Takes::Choice(|_| names(SEPARATORS)), "What stands between a CSV file's cells");
pub const DECIMAL: Key = Key::new("decimal", Takes::Choice(|_| names(DECIMALS)), "Its decimal mark");
pub const DATES: Key = Key::new("dates", Takes::Choice(|_| names(ORDERS)), "How it means 01/02/2024");
pub const LINES: Key =
    Key::new("lines", Takes::Pair(&Takes::Count(1, u64::MAX)), "The lines of its header and of its last row");
pub const TEXT: Key =
    Key::new("text", Takes::OneOrMore(&Takes::Text), "Its columns that are text, whatever they look like");

/// What a suite says of its files.
#[derive(Default)]
pub struct Dialect {
    separator: Option<u8>,
    decimal: Option<char>,
    is_day_first: Option<bool>,
    lines: Option<(u64, u64)>,
    text: Vec<String>,
}

impl Dialect {
    pub fn parse(table: &Setting) -> Result<Self, Problem> {
        Ok(Self {
            separator: table.optional(SEPARATOR.name, |it| it.choice("separator", &SEPARATORS))?,
            decimal: table.optional(DECIMAL.name, |it| it.choice("decimal mark", &DECIMALS))?,
            is_day_first: table.optional(DATES.name, |it| it.choice("order", &ORDERS))?,
            lines: table.optional(LINES.name, |it| it.range(|end| end.count(1, u64::MAX)))?,
            text: table.optional(TEXT.name, Setting::texts)?.unwrap_or_default(),
        })
    }
}

pub fn read(text: &str, dialect: &Dialect) -> Result<Table, Problem> {
    let sheet = layout::sheet(text, dialect)?;
    Ok(Table { columns: columns::typed(&sheet, dialect)?, ..Table::default() })
}

#[cfg(test)]
mod tests;
