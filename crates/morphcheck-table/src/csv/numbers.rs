//! Numbers as spreadsheets write them, with either decimal mark.

use morphcheck_value::Value;

const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// None unless its thousands, if they are marked, are marked throughout.
pub fn parse(cell: &str, decimal: char) -> Option<Value> {
    let cell = cell.replace('\u{2212}', "-");
    let digits = cell.trim_start_matches(['-', '+']);
    if ["inf", "infinity"].contains(&digits.to_lowercase().as_str()) {
        return cell.parse().ok().map(Value::Float);
    }
    let (whole, rest) = digits.split_at(digits.find([decimal, 'e', 'E']).unwrap_or(digits.len()));
    let groups =
        Vec::from_iter(whole.split(|it| SPACERS.contains(&it) || it == if decimal == '.' { ',' } else { '.' }));
    let is_grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|it| it.len() == 3);
    // A code such as 007 is text.
    let is_padded = whole.len() > 1 && whole.starts_with('0');
    if is_padded || !(groups.len() == 1 || is_grouped) || !groups.concat().bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    let plain = format!("{}{}{}", &cell[..cell.len() - digits.len()], groups.concat(), rest.replacen(decimal, ".", 1));
    match rest {
        "" => plain.parse::<i64>().ok().map(|it| Value::Int(it.into())),
        _ => plain.parse().ok().map(Value::Float),
    }
}

pub fn is_number(cell: &str) -> bool {
    parse(cell, '.').or_else(|| parse(cell, ',')).is_some()
}

pub fn has_fraction(cell: &str) -> bool {
    is_number(cell) && cell.contains(['.', ','])
}

/// A number with a sign of currency or percent, or in an accountant's brackets.
pub fn is_adorned(cell: &str) -> bool {
    let bare = cell.replace(['$', '€', '£', '¥', '%', '(', ')'], "");
    bare != cell && is_number(bare.trim())
}
