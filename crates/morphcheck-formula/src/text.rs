//! Reads the text files that users write.

use std::path::Path;

use crate::problem::Problem;

/// Decodes UTF-8, or whichever Unicode encoding a byte-order mark announces.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    let bad = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER));
    match bad.map(|at| text[..at].matches('\n').count() + 1) {
        Some(line) => Err(format!("line {line} is not {} text; save the file as UTF-8", encoding.name())),
        None => Ok(text.into_owned()),
    }
}

pub fn read(path: &Path) -> Result<String, Problem> {
    let text = std::fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| decode(&bytes));
    text.map_err(|cause| Problem::new(format!("cannot read {}: {cause}", path.display())))
}

/// 1234567 as "1,234,567".
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 case", "2 cases".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A measured number, to three or four digits.
pub fn brief(number: f64) -> String {
    match number.abs() {
        size if size < 1e15 && number.fract() == 0.0 => format!("{number}"),
        0.01..1e6 => format!("{number:.3}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => format!("{number:.1e}").replace(".0e", "e"),
    }
}
