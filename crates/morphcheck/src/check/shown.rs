//! Reads a case's structure back from its `Debug` text, which shows the case as `map` has left it.

use std::fmt::Debug;

use super::job::AnyCase;

/// Gives the text of a case.
pub type Show = fn(&AnyCase) -> String;

/// The `-` flag changes nothing in the standard library, and makes a [`Grid`](crate::Grid) write itself as a struct.
pub fn show<C: Debug>(case: &C) -> String {
    format!("{case:-?}")
}

/// Deeper values stay text, so that reading one can't overflow the stack.
const DEEPEST: usize = 64;

#[derive(Debug)]
pub enum Shown {
    Int(i128),
    Float(f64),
    Char(char),
    Text(String),
    List(Vec<Shown>),
    /// The members of a set, or a map's entries as pairs. They are sorted, since hashing orders them anew in each run.
    Set(Vec<Shown>),
    /// A struct, a variant, a `bool`, or without a name a tuple.
    Record {
        name: String,
        fields: Vec<(String, Shown)>,
    },
    /// What a `Debug` of the user's own has written in no such form.
    Other(String),
}

impl Shown {
    pub fn read(text: &str) -> Self {
        let mut rest = text;
        let value = item(&mut rest, 0);
        if rest.is_empty() { value } else { Self::Other(text.into()) }
    }

    /// The same for equal cases, in any run.
    pub fn canonical(&self) -> String {
        let joined = |items: &[Self]| Vec::from_iter(items.iter().map(Self::canonical)).join(", ");
        match self {
            Self::Int(number) => number.to_string(),
            Self::Float(number) => format!("{number:?}"),
            Self::Char(letter) => format!("'{}'", letter.escape_default()),
            Self::Text(text) => format!("\"{}\"", text.escape_default()),
            Self::List(items) => format!("[{}]", joined(items)),
            Self::Set(items) => format!("{{{}}}", joined(items)),
            Self::Record { name, fields } => {
                let fields = fields.iter().map(|(name, value)| format!("{name}: {}", value.canonical()));
                format!("{name}({})", Vec::from_iter(fields).join(", "))
            }
            Self::Other(text) => text.clone(),
        }
    }
}

const DELIMITERS: [&str; 6] = [", ", ": ", ")", "]", " }", "}"];

fn is_at_end(rest: &str) -> bool {
    rest.is_empty() || DELIMITERS.iter().any(|delimiter| rest.starts_with(delimiter))
}

fn eat(rest: &mut &str, start: &str) -> bool {
    rest.strip_prefix(start).map(|after| *rest = after).is_some()
}

/// Reads up to the next delimiter.
fn item(rest: &mut &str, depth: usize) -> Shown {
    let start = *rest;
    if depth < DEEPEST
        && let Some(value) = structure(rest, depth + 1).filter(|_| is_at_end(rest))
    {
        return value;
    }
    *rest = start;
    let mut open = 0_usize;
    while !rest.is_empty() && (open > 0 || !is_at_end(rest)) {
        match take_char(rest) {
            Some('(' | '[' | '{') => open += 1,
            Some(')' | ']' | '}') => open -= 1,
            _ => {}
        }
    }
    Shown::Other(start[..start.len() - rest.len()].into())
}

fn take_char(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

fn structure(rest: &mut &str, depth: usize) -> Option<Shown> {
    if eat(rest, "\"") {
        return quoted(rest, '"').map(Shown::Text);
    } else if eat(rest, "'") {
        return quoted(rest, '\'')?.parse().ok().map(Shown::Char);
    } else if eat(rest, "[") {
        return separated(rest, "]", |rest| Some(item(rest, depth))).map(Shown::List);
    } else if eat(rest, "{") {
        let mut members = separated(rest, "}", |rest| {
            let key = item(rest, depth);
            Some(if eat(rest, ": ") { numbered("", vec![key, item(rest, depth)]) } else { key })
        })?;
        members.sort_by_cached_key(Shown::canonical);
        return Some(Shown::Set(members));
    }
    let word = take_word(rest);
    // Text that wouldn't be written so, such as a padded 007, may not be the number that it looks like.
    if let Some(number) = word.parse().ok().filter(|number: &i128| number.to_string() == word) {
        return Some(Shown::Int(number));
    } else if let Some(number) = word.parse().ok().filter(|number: &f64| format!("{number:?}") == word) {
        return Some(Shown::Float(number));
    } else if word.starts_with(|first: char| !first.is_alphabetic()) {
        return None;
    } else if eat(rest, "(") {
        return separated(rest, ")", |rest| Some(item(rest, depth))).map(|items| numbered(word, items));
    }
    let field = |rest: &mut &str| {
        let name = take_word(rest).to_owned();
        eat(rest, ": ").then(|| (name, item(rest, depth)))
    };
    let fields = if eat(rest, " { ") { separated(rest, " }", field)? } else { Vec::new() };
    (!word.is_empty()).then(|| Shown::Record { name: word.into(), fields })
}

fn take_word<'a>(rest: &mut &'a str) -> &'a str {
    let end = rest.find(|letter: char| !letter.is_alphanumeric() && !"_.-".contains(letter)).unwrap_or(rest.len());
    let (word, after) = rest.split_at(end);
    *rest = after;
    word
}

fn numbered(name: &str, items: Vec<Shown>) -> Shown {
    let fields = items.into_iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect();
    Shown::Record { name: name.into(), fields }
}

fn separated<T>(rest: &mut &str, end: &str, read: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(rest, end) {
        if !items.is_empty() && !eat(rest, ", ") {
            return None;
        }
        items.push(read(rest)?);
    }
    Some(items)
}

fn quoted(rest: &mut &str, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match take_char(rest)? {
            letter if letter == quote => return Some(text),
            '\\' => match take_char(rest)? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let (digits, after) = rest.strip_prefix('{')?.split_once('}')?;
                    *rest = after;
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                }
                letter @ ('\\' | '"' | '\'') => letter,
                _ => return None,
            },
            letter => letter,
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};
    use std::time::Duration;

    use super::*;
    use crate::random::Stream;
    use crate::spaces::{Dice, Space, alphabet, strings};

    fn canonical(case: impl Debug) -> String {
        Shown::read(&show(&case)).canonical()
    }

    #[test]
    fn standard_forms_are_read_and_others_stay_text() {
        let case = (Some(-3), [0.5, f64::NAN], '\'', "a, \"b\"\n", Duration::from_millis(1500), 1..4);
        let expected = r#"(0: Some(0: -3), 1: [0.5, NaN], 2: '\'', 3: "a, \"b\"\n", 4: 1.5s, 5: 1..4)"#;
        assert_eq!(canonical(case), expected);
        for text in ["007", "1.50", "[1, 2], shape=[2]", "A { x: 1, .. }", "(1", "]", &"[".repeat(100_000)] {
            assert!(matches!(Shown::read(text), Shown::Other(_)), "{text}");
        }
    }

    #[test]
    fn the_order_of_hashing_makes_no_difference_and_contents_do() {
        let table = |end| HashMap::<_, _>::from_iter((0..end).map(|key| (key, HashSet::<_>::from_iter(0..key))));
        assert_eq!(canonical(table(20)), canonical(table(20)));
        assert_ne!(canonical(table(20)), canonical(table(21)));
        assert_ne!(canonical([1, 2]), canonical([2, 1]));
        assert_ne!(canonical(0.0), canonical(-0.0));
    }

    #[test]
    fn any_string_is_read_back_and_no_text_is_a_problem() {
        let (texts, noise) = (strings(..20), alphabet("[](){},: \"'\\a1\u{e9}").strings(..20));
        for index in 0..2000 {
            let mut dice = Dice::new(Stream::new(0), index);
            let text = texts.build(&texts.draw(&mut dice)).unwrap();
            assert!(matches!(Shown::read(&show(&text)), Shown::Text(read) if read == text), "{text:?}");
            let noise = noise.build(&noise.draw(&mut dice)).unwrap();
            assert_eq!(Shown::read(&noise).canonical().is_empty(), noise.is_empty());
        }
    }
}
