//! A library's frame or column as a table, from the description that the registry of kinds has made of it.

use morphcheck_formula::stop::Outcome;
use morphcheck_value::{Object, Value};

use crate::dates;
use crate::table::{COLUMNS, Column, Storage, Table, Type};

/// By kind, the class that a table like it is built as.
const LIBRARIES: [(&str, &str); 6] = [
    ("pandas frame", "pandas"),
    ("pandas series", "pandas.Series"),
    ("polars frame", "polars"),
    ("polars series", "polars.Series"),
    ("arrow table", "arrow"),
    ("arrow array", "arrow.Array"),
];

/// With its type, if its value doesn't tell that.
pub fn cell(value: &Value) -> (Value, Option<Type>) {
    let typed = |cell: Option<Value>, r#type| (cell.unwrap_or_default(), Some(r#type));
    match value {
        Value::Object(object) => match (object.kind.as_str(), object.labels.as_int()) {
            ("instant" | "zoned instant", count) => typed(count.and_then(dates::from_nanoseconds), Type::Datetime),
            ("date", day) => typed(day.and_then(dates::from_ordinal), Type::Date),
            ("duration", count) => typed(count.map(Value::Int), Type::Duration),
            _ if object.name() == "NAType" => (Value::None, None),
            _ => (value.bare(), None),
        },
        Value::Array(array) if array.shape().is_empty() => (array.item(0), None),
        _ => (value.bare(), None),
    }
}

/// polars' times are described as text, to keep their nanoseconds.
fn polars_time(value: &Value) -> Option<(Value, Option<Type>)> {
    let (name, count) = value.as_text()?.strip_suffix(" ns")?.rsplit_once(' ')?;
    match (name, count.parse().ok()?) {
        ("Datetime" | "Datetime in UTC", count) => Some((dates::from_nanoseconds(count)?, Some(Type::Datetime))),
        ("Duration", count) => Some((Value::Int(count), Some(Type::Duration))),
        _ => None,
    }
}

/// `dtype` is the library's own word for it.
fn column(name: &str, values: &Value, dtype: &str, is_pandas: bool) -> Option<Column> {
    let typed: Vec<_> = match values.as_object().map(|it| (it.kind.as_str(), it.labels.parts().nth(1))) {
        Some(("instants", Some(counts))) => counts
            .parts()
            .map(|it| (it.as_int().and_then(dates::from_nanoseconds).unwrap_or_default(), Some(Type::Datetime)))
            .collect(),
        Some(("durations", Some(counts))) => counts.parts().map(|it| (it.clone(), Some(Type::Duration))).collect(),
        _ => {
            let own = |it: &Value| polars_time(it).filter(|_| dtype.starts_with('D')).unwrap_or_else(|| cell(it));
            values.items().ok()?.iter().map(own).collect()
        }
    };
    // pandas has no NaN that isn't a missing value.
    let is_missing = |cell: &Value| is_pandas && matches!(cell, Value::Float(it) if it.is_nan());
    let stated = typed.iter().find_map(|it| it.1);
    let cells = Vec::from_iter(typed.into_iter().map(|(cell, _)| if is_missing(&cell) { Value::None } else { cell }));
    let is_coded = ["Categorical", "Enum", "dictionary"].iter().any(|it| dtype.contains(it));
    let r#type = match Type::of(&cells) {
        Type::Text if is_coded => Type::Category,
        _ if cells.is_empty() && ["str", "object", "utf8"].iter().any(|it| dtype.to_lowercase().contains(it)) => {
            Type::Text
        }
        own => stated.unwrap_or(own),
    };
    Some(Column { name: name.into(), r#type, cells })
}

/// One for each column. The form is a schema with a line for each, or a Python list.
fn dtypes(object: &Object) -> Vec<&str> {
    let Some(list) = object.form.strip_prefix('[') else { return object.form.lines().collect() };
    let mut depth = 0;
    let separates = |letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        letter == ',' && depth == 0
    };
    list.split(separates).map(str::trim).collect()
}

fn name_of(label: &Value) -> String {
    match cell(label).0 {
        Value::None => String::new(),
        own => own.as_text().map_or_else(|| own.to_string(), String::from),
    }
}

/// Its levels as columns; or none, where it only numbers the rows.
fn index_columns(index: &Value) -> Option<Vec<Column>> {
    let (names, labels) = (index.field("names")?.as_sequence()?, index.field("labels")?);
    let name = |level: usize| match (name_of(&names[level]), names.len()) {
        (own, 1) if own.is_empty() => "index".into(),
        (own, _) if own.is_empty() => format!("level_{level}"),
        (own, _) => own,
    };
    if let [only] = names {
        let own = column(&name(0), labels, "", true)?;
        let is_numbering = only.is_none() && (own.r#type == Type::Int || own.cells.is_empty());
        return Some(if is_numbering { Vec::new() } else { vec![own] });
    }
    let level = |at: usize| {
        let cells = labels.plain().parts().map(|row| row.parts().nth(at).cloned().unwrap_or_default());
        column(&name(at), &Value::list(cells), "", true)
    };
    (0..names.len()).map(level).collect()
}

pub fn adopt(value: &Value) -> Option<Table> {
    let object = value.as_object()?;
    let Some(&(kind, library)) = LIBRARIES.iter().find(|it| it.0 == object.kind) else { return Table::of(value) };
    let (is_pandas, dtypes) = (kind.starts_with("pandas"), dtypes(object));
    let named: Vec<(String, &Value)> = match (object.content.field(COLUMNS), object.labels.field("columns")) {
        (Some(Value::Record(record)), _) => record.fields.iter().map(|(name, own)| (name_of(name), own)).collect(),
        (Some(all), Some(names)) => {
            let names = column("", names.field("labels").unwrap_or(names), "", false)?.cells;
            names.iter().map(name_of).zip(all.plain().parts()).collect()
        }
        _ => vec![(object.labels.field("name").map(name_of).unwrap_or_default(), &object.content)],
    };
    let mut columns = object.labels.field("index").map_or(Some(Vec::new()), index_columns)?;
    let index = columns.iter().map(|it| it.name.clone()).collect();
    for (at, (mut name, values)) in named.into_iter().enumerate() {
        while columns.iter().any(|it| it.name == name) {
            name.push('\'');
        }
        columns.push(column(&name, values, dtypes.get(at).unwrap_or(&""), is_pandas)?);
    }
    let library = if object.name() == "LazyFrame" { "polars.LazyFrame" } else { library };
    let table = Table { columns, storage: Storage { library: library.into(), view: String::new(), index } };
    // A struct is described by its fields, and not by its rows.
    table.columns.iter().all(|it| it.cells.len() == table.len()).then_some(table)
}

pub fn table(value: &Value) -> Outcome<Table> {
    adopt(value).map_or_else(|| value.expected("a table"), Ok)
}
