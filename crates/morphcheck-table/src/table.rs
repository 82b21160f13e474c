//! A table, and the built object that holds one.

use std::cmp::Ordering;

use morphcheck_formula::Problem;
use morphcheck_formula::stop::Outcome;
use morphcheck_value::{Object, Value};
use serde::{Deserialize, Serialize};

pub const KIND: &str = "table";
/// The registry of kinds has the same key in the content of a library's frame.
pub const COLUMNS: &str = "its columns";

/// Dates and times are held as ISO text, and durations as nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Int,
    Float,
    Bool,
    Text,
    Category,
    Date,
    Datetime,
    Duration,
    Other,
}

impl Type {
    /// As far as cells can tell it. With none to go by, it is a float.
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a Value>) -> Self {
        let own = |cell: &Value| match cell {
            Value::Int(_) => Self::Int,
            Value::Float(_) => Self::Float,
            Value::Bool(_) => Self::Bool,
            Value::Text(_) => Self::Text,
            _ => Self::Other,
        };
        cells.into_iter().filter(|it| !it.is_none()).map(own).reduce(Self::joined).unwrap_or(Self::Float)
    }

    pub fn joined(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            _ if self.is_number() && other.is_number() => Self::Float,
            _ if self.is_date() && other.is_date() => Self::Datetime,
            (Self::Text | Self::Category, Self::Text | Self::Category) => Self::Text,
            _ => Self::Other,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Datetime)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub r#type: Type,
    /// A missing one is `None`.
    pub cells: Vec<Value>,
}

impl Column {
    pub fn new(name: &str, cells: Vec<Value>) -> Self {
        Self { name: name.into(), r#type: Type::of(&cells), cells }
    }

    pub fn with_cells(&self, cells: Vec<Value>) -> Self {
        Self { name: self.name.clone(), r#type: self.r#type, cells }
    }

    /// In either direction, wherever the missing cells stand.
    pub fn is_sorted(&self) -> bool {
        let cells = || self.cells.iter().filter(|it| !it.is_none());
        cells().is_sorted_by(|a, b| a.order(b).is_le()) || cells().is_sorted_by(|a, b| a.order(b).is_ge())
    }

    pub fn distinct(&self) -> usize {
        Value::set(self.cells.clone()).parts().count()
    }
}

/// How a subject gets it. `tables.py` reads this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage {
    /// A library or one of its classes, as "pandas.Series", where an example has shown it.
    pub library: String,
    pub view: String,
    /// The columns that are pandas' index.
    pub index: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Form {
    types: Vec<Type>,
    #[serde(flatten)]
    storage: Storage,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub storage: Storage,
}

impl From<Table> for Value {
    fn from(Table { columns, storage }: Table) -> Self {
        let form = Form { types: columns.iter().map(|it| it.r#type).collect(), storage };
        let names = Self::list(columns.iter().map(|it| Self::text(&it.name)));
        let field = |Column { name, r#type, cells }| {
            let cell = |cell: Self| cell.as_float().filter(|_| r#type == Type::Float).map_or(cell, Self::Float);
            (Self::text(&name), Self::list(cells.into_iter().map(cell)))
        };
        let content = Self::record([(COLUMNS, Self::dict(columns.into_iter().map(field).collect()))]);
        let form = serde_json::to_string(&form).expect("a form is plain data");
        Object::built(KIND, form, Self::record([("columns", names)]), content).into()
    }
}

impl Table {
    /// That which a built object holds.
    pub fn of(value: &Value) -> Option<Self> {
        let object = value.as_built().filter(|it| it.kind == KIND)?;
        let (Form { types, storage }, Value::Record(record)) =
            (serde_json::from_str(&object.form).ok()?, object.content.field(COLUMNS)?)
        else {
            return None;
        };
        let column = |((name, cells), r#type): (&(Value, Value), Type)| {
            Some(Column { name: name.as_text()?.into(), r#type, cells: cells.as_sequence()?.into() })
        };
        let table = Self { columns: record.fields.iter().zip(types).map(column).collect::<Option<_>>()?, storage };
        table.columns.iter().all(|it| it.cells.len() == table.len()).then_some(table)
    }

    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |it| it.cells.len())
    }

    pub fn column(&self, name: &str) -> Outcome<&Column> {
        let unknown = || Problem::unknown("column", name, self.columns.iter().map(|it| it.name.as_str())).into();
        self.columns.iter().find(|it| it.name == name).ok_or_else(unknown)
    }

    pub fn with_columns(&self, columns: Vec<Column>) -> Self {
        let mut storage = self.storage.clone();
        storage.index.retain(|name| columns.iter().any(|it| it.name == *name));
        Self { columns, storage }
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let take = |column: &Column| column.with_cells(rows.iter().map(|&row| column.cells[row].clone()).collect());
        self.with_columns(self.columns.iter().map(take).collect())
    }

    pub fn filter(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        self.take(&Vec::from_iter((0..self.len()).filter(|&row| is_kept(row))))
    }

    /// Equal rows keep their order. Missing cells come first.
    pub fn sorted_by(&self, keys: &[Column], is_descending: bool) -> Self {
        let order = |a: usize, b: usize| {
            keys.iter().map(|it| it.cells[a].order(&it.cells[b])).find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
        };
        let mut rows = Vec::from_iter(0..self.len());
        rows.sort_by(|&a, &b| if is_descending { order(b, a) } else { order(a, b) });
        self.take(&rows)
    }

    pub fn cells(&self) -> impl Iterator<Item = &Value> {
        self.columns.iter().flat_map(|it| &it.cells)
    }

    /// Whether the column says which row is which, and holds no amounts.
    pub fn is_key(&self, column: &Column) -> bool {
        self.storage.index.contains(&column.name) || !(column.r#type.is_number() || column.r#type == Type::Bool)
    }
}
