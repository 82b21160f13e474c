//! The `table` input, as a suite declares it.

use morphcheck_formula::inputs::MOST_ITEMS;
use morphcheck_formula::{Content, Context, Draw, Entry, Input, Key, Length, Parsed, Problem, Setting, Takes};
use morphcheck_value::Value;

use crate::files::{self, Files};
use crate::generated::{Declared, Tables};
use crate::like::Like;
use crate::table::{Column, Table, Type};
use crate::{adopt, csv, dates};

const USUAL_ROWS: Length = Length::Between(0, 20);
const TEXTS: Takes = Takes::OneOrMore(&Takes::Text);
const NULLS: &str = "nulls";
const COLUMN_FLAGS: [&str; 3] = [NULLS, "category", "ascending"];

pub const KEYS: &[Key] = &[
    Key::new(
        "columns",
        Takes::Named(&Takes::Anything),
        "An input for each column, or `date` with a range. Beside it may stand `nulls`, `category` and `ascending`",
    ),
    Key::new("like", Takes::Anything, "A CSV or Parquet file, or a `python` input, whose columns it has"),
    Key::new("rows", Length::TAKES, "A number, a range, or another input's name. Default: 0 to 20"),
    Key::new(NULLS, Takes::Flag, "With false, no cell is missing unless its column says so"),
    Key::new("files", TEXTS, "CSV or Parquet files, each of which is a case as it stands"),
    Key::new("index", TEXTS, "The columns that are pandas' index"),
    csv::SEPARATOR,
    csv::DECIMAL,
    csv::DATES,
    csv::LINES,
    csv::TEXT,
];

fn date_range(range: &Setting) -> Result<(Type, Box<dyn Input>), Problem> {
    let end =
        |it: &Setting| it.as_text().and_then(dates::parse).ok_or_else(|| it.expected("a date such as \"2024-01-31\""));
    let (low, high) = range.range(end)?;
    let cells = vec![dates::cell(low), dates::cell(high)];
    let has_times = range.list()?.iter().any(|it| it.as_text().is_some_and(|it| it.contains(':')));
    let r#type = if has_times { Type::Datetime } else { Type::Date };
    let like = Like::new(&Column { name: String::new(), r#type, cells });
    Ok((r#type, Box::new(if has_times { like.by_the_second() } else { like })))
}

fn column(Entry { key, value: setting, .. }: &Entry, has_nulls: bool, context: &Context) -> Result<Declared, Problem> {
    let mut bare = setting.clone();
    if let Content::Table(entries) = &mut bare.content {
        entries.retain(|it| !COLUMN_FLAGS.contains(&it.key.as_str()));
    }
    let [nulls, is_category, is_ascending] = COLUMN_FLAGS.map(|name| setting.optional(name, Setting::flag));
    let (r#type, cells) = match bare.get("date") {
        Some(range) => bare.only(&["date"]).and_then(|_| date_range(range))?,
        None => {
            let cells = context.parse_part(&bare)?;
            if !cells.depends().is_empty() {
                return Err(setting.problem("a column's values can't take their size from another input"));
            }
            let samples = (0..200).map(|seed| cells.sample(&mut Draw::probe(seed, &[])));
            (Type::of(&samples.collect::<Result<Vec<_>, _>>()?), cells)
        }
    };
    let r#type = match (is_category?, r#type) {
        (Some(true), Type::Text) => Type::Category,
        (Some(true), _) => return Err(setting.problem("only a column of text can be a `category`")),
        _ => r#type,
    };
    // A mask with gaps is no mask.
    let is_ascending = is_ascending?.unwrap_or(false);
    let has_nulls = nulls?.unwrap_or(has_nulls && r#type != Type::Bool && !is_ascending);
    Ok(Declared { name: key.clone(), r#type, cells, has_nulls, is_ascending })
}

fn example(like: &Setting, table: &Setting, context: &Context) -> Result<Table, Problem> {
    let example = match like.get("python") {
        Some(_) => {
            let value = context.parse(like)?.nth(0, &[])?;
            adopt::adopt(&value).ok_or_else(|| like.problem(format!("this gives {}, and no table", value.kind())))?
        }
        None => match <[_; 1]>::try_from(files::read(like, table, context)?) {
            Ok([(_, only)]) => only,
            Err(_) => return Err(like.expected("one file")),
        },
    };
    if example.len() == 0 { Err(like.problem("it has no rows to go by")) } else { Ok(example) }
}

fn with_index(mut example: Table, table: &Setting) -> Result<Table, Problem> {
    for name in table.optional("index", Setting::one_or_more)?.unwrap_or_default() {
        let names = Vec::from_iter(example.columns.iter().map(|it| (it.name.as_str(), ())));
        name.choice("column", &names)?;
        example.storage.index.push(name.text()?.into());
    }
    Ok(example)
}

fn generated(table: &Setting, context: &Context) -> Result<Tables, Problem> {
    let rows = table.optional("rows", |it| Length::parse(it, context))?.unwrap_or(USUAL_ROWS);
    let has_nulls = table.optional(NULLS, Setting::flag)?.unwrap_or(true);
    let mut example = table.optional("like", |like| example(like, table, context))?.unwrap_or_default();
    let entries = table.optional("columns", Setting::entries)?.unwrap_or_default();
    let added = Vec::from_iter(entries.iter().filter(|it| example.column(&it.key).is_err()));
    example.columns.extend(added.iter().map(|it| Column::new(&it.key, vec![Value::None])));
    let mut tables = Tables::like(&with_index(example, table)?, rows);
    for own in &mut tables.columns {
        own.has_nulls &= has_nulls;
        if let Some(entry) = entries.iter().find(|it| it.key == own.name) {
            *own = column(entry, has_nulls && !tables.storage.index.contains(&own.name), context)?;
        }
    }
    if tables.columns.is_empty() {
        return Err(table.problem("this table has no columns").help("give `columns`, `like` or `files`"));
    }
    if tables.most_items() > MOST_ITEMS {
        Err(table.problem("this table has more than 2^26 cells"))
    } else {
        Ok(tables)
    }
}

pub fn parse(table: &Setting, context: &Context) -> Parsed {
    let Some(patterns) = table.within(KEYS)?.get("files") else { return Ok(Box::new(generated(table, context)?)) };
    if let Some(other) = ["columns", "like", "rows", NULLS].into_iter().find(|it| table.get(it).is_some()) {
        return Err(table.problem(format!("`files` and `{other}` can't stand together")));
    }
    let named = files::read(patterns, table, context)?.into_iter().map(|(name, it)| Ok((name, with_index(it, table)?)));
    Ok(Box::new(Files(named.collect::<Result<_, Problem>>()?)))
}
