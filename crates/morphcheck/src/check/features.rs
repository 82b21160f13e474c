//! What a condition can say of a case: its numbers, lengths and variants, each named by its path.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::shown::Shown;
use crate::condition::{Condition, FeatureName, Features, Measure, Test};
use crate::words::listed;

/// Numbers are compared in pairs only if there are at most so many.
const MOST_COMPARED: usize = 8;
/// Stands in a path for any item of a collection.
const ITEM: &str = "[_]";

type IsOfKind = fn(char) -> bool;

const KINDS: [(&str, IsOfKind); 6] = [
    ("a character outside ASCII", |letter| !letter.is_ascii()),
    ("a character above U+FFFF", |letter| letter.len_utf16() > 1),
    ("whitespace", char::is_whitespace),
    ("a control character", char::is_control),
    ("an uppercase letter", char::is_uppercase),
    ("an ASCII digit", |letter| letter.is_ascii_digit()),
];

pub fn features(case: &Shown) -> Features {
    let mut found = Features::new();
    describe("case", case, &mut found);
    let is_single = |(name, measure): &&(FeatureName, Measure)| {
        !name.name.contains(ITEM) && !name.summary && matches!(measure, Measure::Int(_) | Measure::Float(_))
    };
    let numbers = Vec::from_iter(found.iter().filter(is_single).cloned());
    if numbers.len() <= MOST_COMPARED {
        for (at, left) in numbers.iter().enumerate() {
            numbers[at + 1..].iter().for_each(|right| compare(left, right, &mut found));
        }
    }
    found
}

fn add(name: String, measure: Measure, found: &mut Features) {
    found.push((FeatureName { callee: String::new(), owner: String::new(), name, summary: false }, measure));
}

/// Adds a measure whose remainders and single values would only fit by chance.
fn add_summary(name: String, measure: Measure, found: &mut Features) {
    found.push((FeatureName { callee: String::new(), owner: String::new(), name, summary: true }, measure));
}

fn order(left: &Measure, right: &Measure) -> Option<Ordering> {
    match (left, right) {
        (Measure::Int(left), Measure::Int(right)) => left.partial_cmp(right),
        (Measure::Float(left), Measure::Float(right)) => left.partial_cmp(right),
        _ => None,
    }
}

fn compare(left: &(FeatureName, Measure), right: &(FeatureName, Measure), found: &mut Features) {
    let signs = match order(&left.1, &right.1) {
        Some(Ordering::Less) => ["<", "<=", "!="],
        Some(Ordering::Equal) => ["==", "<=", ">="],
        Some(Ordering::Greater) => [">", ">=", "!="],
        None => return,
    };
    signs.into_iter().for_each(|sign| add(format!("{} {sign} {}", left.0.name, right.0.name), Measure::Present, found));
}

fn describe(path: &str, value: &Shown, found: &mut Features) {
    let mut note = |words: &str| add(format!("{path} {words}"), Measure::Present, found);
    match value {
        Shown::Int(number) => {
            add(path.into(), Measure::Int(*number), found);
            add_summary(format!("{path}.abs()"), Measure::Int(number.saturating_abs()), found);
        }
        Shown::Float(number) if number.is_nan() => ["is NaN", "is not finite"].into_iter().for_each(note),
        Shown::Float(number) => {
            if number.is_infinite() {
                ["is infinite", "is not finite"].into_iter().for_each(note);
            } else if number.fract() != 0.0 {
                note("has a fraction");
            }
            add(path.into(), Measure::Float(*number), found);
            add_summary(format!("{path}.abs()"), Measure::Float(number.abs()), found);
        }
        Shown::Char(letter) => {
            KINDS.iter().filter(|(_, is)| is(*letter)).for_each(|(kind, _)| note(&format!("is {kind}")));
            note(&format!("is {letter:?}"));
        }
        Shown::Text(text) => {
            KINDS.iter().filter(|(_, is)| text.contains(is)).for_each(|(kind, _)| note(&format!("has {kind}")));
            BTreeSet::from_iter(text.chars()).iter().for_each(|letter| note(&format!("has {letter:?}")));
            add(format!("{path}.len()"), Measure::Int(text.len() as i128), found);
            add(format!("{path}.chars().count()"), Measure::Int(text.chars().count() as i128), found);
        }
        Shown::List(items) | Shown::Set(items) => {
            if let Shown::List(_) = value {
                arrangement(items).into_iter().for_each(note);
            }
            add(format!("{path}.len()"), Measure::Int(items.len() as i128), found);
            let path = format!("{path}{ITEM}");
            items.iter().for_each(|item| describe(&path, item, found));
        }
        Shown::Record { name, fields } => {
            if !name.is_empty() {
                add(path.into(), Measure::Label(name.clone().into()), found);
            }
            for (field, value) in fields {
                describe(&format!("{path}.{}", if name == "Some" { "unwrap()" } else { field }), value, found);
            }
        }
        Shown::Other(_) => {}
    }
}

/// Only of integers, since the text of another item may hide what tells it from the next.
fn arrangement(items: &[Shown]) -> Vec<&'static str> {
    let integer = |item: &Shown| if let Shown::Int(number) = item { Some(*number) } else { None };
    let Some(numbers) = items.iter().map(integer).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let repeats = (BTreeSet::from_iter(&numbers).len() < numbers.len()).then_some("has a repeated item");
    repeats.into_iter().chain((!numbers.is_sorted()).then_some("is not sorted")).collect()
}

pub fn wording(condition: &Condition) -> String {
    let clause = |(feature, test): &(FeatureName, Test)| {
        let (name, some) = (&feature.name, if feature.name.contains(ITEM) { "some " } else { "" });
        match test {
            Test::OneOf(options) if matches!(options[0], Measure::Label(_)) => {
                format!("{some}{name} is {}", listed(options, "or"))
            }
            Test::Not(other) => format!("{some}{name} is not {other}"),
            _ => format!("{some}{name}{test}"),
        }
    };
    Vec::from_iter(condition.0.iter().map(clause)).join(" and ")
}
