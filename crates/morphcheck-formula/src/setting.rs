//! TOML values that remember where they stand, so that every complaint can point into the file.

use serde_json::Value as Json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::quoted;
use crate::{Key, Problem, Span};
use morphcheck_value::{DType, Value};

#[derive(Clone, Debug)]
pub struct Setting {
    pub span: Span,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// `start` is where the text stands in the file, if it does so letter for letter.
    Text {
        text: String,
        start: Option<usize>,
    },
    Int(i128),
    Float(f64),
    Bool(bool),
    List(Vec<Setting>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Setting,
}

/// As TOML, on one line.
impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let is_bare =
            |key: &str| !key.is_empty() && key.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        let pair = |Entry { key, value, .. }: &Entry| {
            format!("{} = {value}", if is_bare(key) { key.clone() } else { quoted(key) })
        };
        match &self.content {
            Content::Text { text, .. } => out.write_str(&quoted(text)),
            Content::Int(number) => write!(out, "{number}"),
            Content::Float(number) => out.write_str(&format!("{number:?}").to_lowercase()),
            Content::Bool(flag) => write!(out, "{flag}"),
            Content::List(items) => write!(out, "[{}]", Vec::from_iter(items.iter().map(Self::to_string)).join(", ")),
            Content::Table(entries) if entries.is_empty() => out.write_str("{}"),
            Content::Table(entries) => write!(out, "{{ {} }}", Vec::from_iter(entries.iter().map(pair)).join(", ")),
        }
    }
}

/// For settings that morphcheck makes up, which stand in no file. A field that is null is left out.
impl From<Json> for Setting {
    fn from(json: Json) -> Self {
        let entry = |(key, value): (String, Json)| Entry { key, key_span: 0..0, value: value.into() };
        let content = match json {
            Json::Null => Content::Table(Vec::new()),
            Json::Bool(flag) => Content::Bool(flag),
            Json::Number(number) if let Some(whole) = number.as_i128() => Content::Int(whole),
            Json::Number(number) => Content::Float(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => Content::Text { text, start: None },
            Json::Array(items) => Content::List(items.into_iter().map(Self::from).collect()),
            Json::Object(fields) => {
                Content::Table(fields.into_iter().filter(|it| !it.1.is_null()).map(entry).collect())
            }
        };
        Self { span: 0..0, content }
    }
}

/// Text that is pasted from a page may have spaces that look like TOML's, and are not.
fn unseen_space(source: &str, at: usize) -> Option<String> {
    let start = source.get(..at)?.rfind('\n').map_or(0, |it| it + 1);
    let is_unseen = |it: &char| (it.is_whitespace() && !it.is_ascii()) || ['\u{200b}', '\u{feff}'].contains(it);
    let space = source[start..].lines().next()?.chars().find(is_unseen)?;
    Some(format!("this line has the special space U+{:04X}; type a plain one", space as u32))
}

impl Setting {
    pub fn parse(source: &str) -> Result<Self, Problem> {
        let table = DeTable::parse(source).map_err(|error| Problem {
            span: error.span(),
            help: error.span().and_then(|it| unseen_space(source, it.start)),
            ..Problem::new(format!("not valid TOML: {}", error.message().trim()))
        })?;
        Self::convert(source, &Spanned::new(0..0, DeValue::Table(table.into_inner())))
    }

    fn convert(source: &str, value: &Spanned<DeValue>) -> Result<Self, Problem> {
        let span = value.span();
        let out_of_range = || Problem::new("this number is out of range").at(&span);
        let content = match value.get_ref() {
            DeValue::String(text) => {
                let start = source[span.clone()].find(text.as_ref()).map(|offset| span.start + offset);
                Content::Text { text: text.to_string(), start }
            }
            DeValue::Integer(number) => {
                let number = i128::from_str_radix(number.as_str(), number.radix()).ok();
                let fitting = number.filter(|number| (i64::MIN.into()..=u64::MAX.into()).contains(number));
                Content::Int(fitting.ok_or_else(out_of_range)?)
            }
            DeValue::Float(number) => Content::Float(number.as_str().parse().map_err(|_| out_of_range())?),
            DeValue::Boolean(flag) => Content::Bool(*flag),
            DeValue::Datetime(_) => return Err(Problem::new("dates are not supported; put this in quotes").at(&span)),
            DeValue::Array(items) => {
                Content::List(items.iter().map(|item| Self::convert(source, item)).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, value)| {
                    let value = Self::convert(source, value)?;
                    Ok(Entry { key: key.get_ref().to_string(), key_span: key.span(), value })
                });
                Content::Table(entries.collect::<Result<_, Problem>>()?)
            }
        };
        Ok(Self { span, content })
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(message).at(&self.span)
    }

    pub fn expected(&self, what: &str) -> Problem {
        let found = match &self.content {
            Content::Text { text, .. } => format!("the text {text:?}"),
            Content::Int(number) => format!("the number {number}"),
            Content::Float(number) => format!("the number {number:?}"),
            Content::Bool(flag) => flag.to_string(),
            Content::List(items) => format!("a list of {}", items.len()),
            Content::Table(_) => "a table".into(),
        };
        self.problem(format!("expected {what}, found {found}"))
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Text { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Result<&str, Problem> {
        self.as_text().ok_or_else(|| self.expected("text in quotes"))
    }

    /// The meaning of whichever of `choices` this text names.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
        let name = self.text()?;
        let found = choices.iter().find(|(other, _)| *other == name).map(|&(_, meaning)| meaning);
        found.ok_or_else(|| Problem::unknown(what, name, choices.iter().map(|&(name, _)| name)).at(&self.span))
    }

    pub fn dtype(&self) -> Result<DType, Problem> {
        DType::real_named(self.text()?).map_err(|problem| problem.at(&self.span))
    }

    pub fn flag(&self) -> Result<bool, Problem> {
        match self.content {
            Content::Bool(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn int(&self) -> Result<i128, Problem> {
        match self.content {
            Content::Int(number) => Ok(number),
            _ => Err(self.expected("a whole number")),
        }
    }

    pub fn count(&self, least: u64, most: u64) -> Result<u64, Problem> {
        let number = u64::try_from(self.int()?).ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| match most {
            u64::MAX => self.expected(&format!("a whole number from {least} up")),
            _ => self.expected(&format!("a whole number from {least} to {most}")),
        })
    }

    pub fn float(&self) -> Result<f64, Problem> {
        match self.content {
            Content::Int(number) => Ok(number as f64),
            Content::Float(number) if number.is_finite() => Ok(number),
            _ => Err(self.expected("a finite number")),
        }
    }

    /// `[low, high]`, both included, or one number for both.
    pub fn range<T: PartialOrd>(&self, end: impl Fn(&Self) -> Result<T, Problem>) -> Result<(T, T), Problem> {
        let (low, high) = match &self.content {
            Content::List(ends) if ends.len() == 2 => (end(&ends[0])?, end(&ends[1])?),
            Content::Int(_) | Content::Float(_) => (end(self)?, end(self)?),
            _ => return Err(self.expected("a range such as [1, 10]")),
        };
        if low <= high { Ok((low, high)) } else { Err(self.problem("this range is empty: its low end comes first")) }
    }

    pub fn list(&self) -> Result<&[Self], Problem> {
        match &self.content {
            Content::List(items) => Ok(items),
            _ => Err(self.expected("a list")),
        }
    }

    /// The items of a list that isn't empty, or this value alone.
    pub fn one_or_more(&self) -> Result<&[Self], Problem> {
        match self.list() {
            Ok([]) => Err(self.problem("this list is empty")),
            Ok(items) => Ok(items),
            Err(_) => Ok(std::slice::from_ref(self)),
        }
    }

    pub fn texts(&self) -> Result<Vec<String>, Problem> {
        self.one_or_more()?.iter().map(|item| item.text().map(String::from)).collect()
    }

    pub fn entries(&self) -> Result<&[Entry], Problem> {
        match &self.content {
            Content::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table")),
        }
    }

    /// Refuses anything but a table whose keys are all among `keys`.
    pub fn only(&self, keys: &[&str]) -> Result<&Self, Problem> {
        match self.entries()?.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) => Err(Problem::unknown("key", &entry.key, keys.iter().copied()).at(&entry.key_span)),
            None => Ok(self),
        }
    }

    /// The same, for a table that the schema describes.
    pub fn within(&self, keys: &[Key]) -> Result<&Self, Problem> {
        self.only(&Vec::from_iter(keys.iter().map(|key| key.name)))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().ok()?.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn require(&self, key: &str) -> Result<&Self, Problem> {
        self.get(key).ok_or_else(|| self.problem(format!("the key `{key}` is missing here")))
    }

    /// Reads `key` with `read`, if it is there.
    pub fn optional<'a, T>(
        &'a self,
        key: &str,
        read: impl FnOnce(&'a Self) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(key).map(read).transpose()
    }

    /// The first key of whichever of `kinds` this table is. It may have only the keys of that one.
    pub fn kind(&self, what: &str, kinds: &[&[Key]]) -> Result<&'static str, Problem> {
        let entries = self.entries()?;
        let names = Vec::from_iter(kinds.iter().map(|keys| keys[0].name));
        let given = || names.iter().zip(kinds).filter(|(name, _)| self.get(name).is_some());
        // A key that names a kind when it stands alone may be an option of another.
        let is_option = |name: &str| given().any(|(_, keys)| keys[1..].iter().any(|key| key.name == name));
        let mut named = given().filter(|(name, _)| !is_option(name));
        match (named.next(), named.next(), entries.first()) {
            (Some((name, keys)), None, _) => self.within(keys).map(|_| *name),
            (Some((one, _)), Some((other, _)), _) => {
                Err(self.problem(format!("`{one}` and `{other}` can't stand together")))
            }
            (None, _, Some(first)) => {
                let near = |entry: &&Entry| crate::problem::nearest(&entry.key, names.iter().copied()).is_some();
                let entry = entries.iter().find(near).unwrap_or(first);
                Err(Problem::unknown(what, &entry.key, names).at(&entry.key_span))
            }
            (None, _, None) => {
                Err(self.problem("this table is empty").help(format!("name one of: {}", names.join(", "))))
            }
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Text { text, .. } => Value::text(text),
            Content::Int(number) => Value::Int(*number),
            Content::Float(number) => Value::Float(*number),
            Content::Bool(flag) => Value::Bool(*flag),
            Content::List(items) => Value::list(items.iter().map(Self::to_value)),
            Content::Table(entries) => Value::record(entries.iter().map(|entry| (&*entry.key, entry.value.to_value()))),
        }
    }
}
