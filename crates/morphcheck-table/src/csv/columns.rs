//! Tells each column's type from its cells.

use morphcheck_formula::Problem;
use morphcheck_value::Value;

use super::layout::Sheet;
use super::{Dialect, dates, numbers};
use crate::table::{Column, Type};

const MISSING: [&str; 7] = ["", "N/A", "n/a", "#N/A", "NULL", "null", "NaN"];
/// In a column of text these may be meant: Namibia is NA.
const MISSING_NUMBERS: [&str; 8] = ["NA", "nan", "None", "-", "–", "—", "NaT", "<NA>"];

struct Cells<'a> {
    name: &'a str,
    /// Each with its line.
    all: Vec<(u64, &'a str)>,
}

fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell) || MISSING_NUMBERS.contains(&cell)
}

impl<'a> Cells<'a> {
    fn present(&self) -> impl Iterator<Item = (u64, &'a str)> {
        self.all.iter().copied().filter(|it| !is_missing(it.1))
    }

    /// Unless one of them can't be read so.
    fn read(&self, parse: impl Fn(&str) -> Option<Value>) -> Option<Vec<Value>> {
        self.all.iter().map(|it| if is_missing(it.1) { Some(Value::None) } else { parse(it.1) }).collect()
    }

    fn numbers(&self, decimal: char) -> Option<Vec<Value>> {
        self.read(|it| numbers::parse(it, decimal))
    }

    fn dates(&self, is_day_first: bool) -> Option<Vec<Value>> {
        self.read(|it| Some(crate::dates::cell(dates::parse(it, is_day_first)?.0)))
    }

    fn refusal(&self, (line, cell): (u64, &str), fault: &str, fix: &str) -> Problem {
        Problem::new(format!("line {line} has {cell:?} for {}, {fault}", self.name)).help(fix)
    }

    /// The reading that is meant, of two that are each possible or not. `stated` says whether that is the first.
    fn choose(
        &self,
        readings: [Option<Vec<Value>>; 2],
        stated: Option<bool>,
        fix: &str,
    ) -> Result<Option<Vec<Value>>, Problem> {
        match (readings, stated) {
            ([Some(one), Some(other)], None) => match (0..one.len()).find(|&at| one[at] != other[at]) {
                Some(at) => Err(self.refusal(self.all[at], &format!("which may be {} or {}", one[at], other[at]), fix)),
                None => Ok(Some(one)),
            },
            ([one, other], Some(false)) => Ok(other.or(one)),
            ([one, other], _) => Ok(one.or(other)),
        }
    }

    /// Text, unless most of it was meant for something else.
    fn text(&self) -> Result<Column, Problem> {
        let is_mostly =
            |test: fn(&str) -> bool| 2 * self.present().filter(|it| test(it.1)).count() >= self.present().count();
        let is_code = |cell: &str| cell.bytes().all(|it| it.is_ascii_digit());
        let fix = format!("mend it; or if the column is text, write text = [{:?}]", self.name);
        let odd = |test: &dyn Fn(&str) -> bool| self.present().find(|it| !test(it.1));
        if is_mostly(|it| numbers::is_number(it) || numbers::is_adorned(it)) && !self.present().all(|it| is_code(it.1))
        {
            let cell = odd(&numbers::is_number).or_else(|| odd(&|it| numbers::parse(it, '.').is_some()));
            cell.map_or(Ok(()), |it| Err(self.refusal(it, "which is not a plain number like the others", &fix)))?;
        } else if is_mostly(dates::looks_like_one) {
            let cell = odd(&|it| dates::parse(it, true).or(dates::parse(it, false)).is_some())
                .or_else(|| odd(&|it| dates::parse(it, true).is_some()));
            cell.map_or(Ok(()), |it| {
                Err(self.refusal(it, "which is not a date like the others, with a year of four digits", &fix))
            })?;
        }
        Ok(self.as_text())
    }

    fn as_text(&self) -> Column {
        let cells = self.all.iter().map(|it| if MISSING.contains(&it.1) { Value::None } else { Value::text(it.1) });
        Column { name: self.name.into(), r#type: Type::Text, cells: cells.collect() }
    }

    fn column(&self, has_points: Option<bool>, is_day_first: Option<bool>) -> Result<Column, Problem> {
        let flag = |cell: &str| cell.to_lowercase().parse().ok().map(Value::Bool);
        let fix = "say which with decimal = \".\" or decimal = \",\"";
        if let Some(cells) =
            self.choose(['.', ','].map(|it| self.numbers(it)), has_points, fix)?.or_else(|| self.read(flag))
        {
            return Ok(Column::new(self.name, cells));
        }
        let fix = "say which with dates = \"day-first\" or dates = \"month-first\"";
        let Some(cells) = self.choose([true, false].map(|it| self.dates(it)), is_day_first, fix)? else {
            return self.text();
        };
        let has_time = |cell: &str| dates::parse(cell, true).or(dates::parse(cell, false)).is_some_and(|it| it.1);
        let r#type = if self.present().any(|it| has_time(it.1)) { Type::Datetime } else { Type::Date };
        Ok(Column { name: self.name.into(), r#type, cells })
    }
}

/// What the columns that can be read in only one way agree on.
fn shown_by<'a>(columns: &[&Cells<'a>], can_be_read: impl Fn(&Cells<'a>, bool) -> bool) -> Option<bool> {
    let only = |way: bool| columns.iter().any(|it| can_be_read(it, way) && !can_be_read(it, !way));
    Some(only(true)).filter(|&it| it != only(false))
}

pub fn typed(sheet: &Sheet, dialect: &Dialect) -> Result<Vec<Column>, Problem> {
    if let Some(odd) = dialect.text.iter().find(|it| !sheet.names.contains(it)) {
        return Err(Problem::unknown("column", odd, sheet.names.iter().map(String::as_str)));
    }
    let cells = |at: usize| Cells {
        name: &sheet.names[at],
        all: sheet.rows.iter().map(|it| (it.line, it.cells[at].as_str())).collect(),
    };
    let all = Vec::from_iter((0..sheet.names.len()).map(cells));
    let is_text = |column: &Cells| dialect.text.iter().any(|it| it == column.name);
    let open = Vec::from_iter(all.iter().filter(|it| !is_text(it)));
    // Whoever writes 1.234 for a thousand parts cells with something other than commas.
    let is_usual = sheet.separator == b','
        && !open.iter().any(|it| it.numbers(',').is_some() && it.present().any(|it| it.1.contains(',')));
    let has_points = (dialect.decimal.map(|it| it == '.'))
        .or_else(|| shown_by(&open, |it, is_point| it.numbers(if is_point { '.' } else { ',' }).is_some()))
        .or(is_usual.then_some(true));
    let is_day_first = dialect.is_day_first.or_else(|| shown_by(&open, |it, way| it.dates(way).is_some()));
    all.iter().map(|it| if is_text(it) { Ok(it.as_text()) } else { it.column(has_points, is_day_first) }).collect()
}
