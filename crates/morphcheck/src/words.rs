//! Numbers as a report writes them.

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

/// "a, b or c".
pub fn listed(items: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    match &Vec::from_iter(items.into_iter().map(|item| item.to_string()))[..] {
        [rest @ .., last] if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        one => one.concat(),
    }
}

/// A measured number, to three or four digits.
pub fn brief(number: f64) -> String {
    match number.abs() {
        size if size < 1e15 && number.fract() == 0.0 => format!("{number}"),
        0.01..1e6 => format!("{number:.3}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => format!("{number:.1e}").replace(".0e", "e"),
    }
}

/// Ascending numbers, as "3, 7-9".
pub fn runs(numbers: impl IntoIterator<Item = u64>) -> String {
    let run = |run: &[u64]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    Vec::from_iter(Vec::from_iter(numbers).chunk_by(|a, b| a + 1 == *b).map(run)).join(", ")
}
