//! Mutants of numbers, truth values and Python's strings.

use super::{Seeder, Switch};
use crate::outline::condition;
use crate::{Language, Operator};

pub fn seed(seeder: &mut Seeder) {
    let (node, source) = (seeder.visit.node, seeder.source);
    let (grammar, text) = (source.language.grammar(), source.of(node));
    // Other constants in `while (1)` and `do ... while (0)` give the same loop or none that ends.
    let around = || std::iter::successors(node.parent(), |it| it.parent()).take(2);
    let is_tested = || around().any(|it| condition(source, it) == Some(node));
    match node.kind() {
        kind if grammar.numbers.contains(&kind) && seeder.visit.field != "field" && !is_tested() => {
            number(seeder, text)
        }
        "true" | "false" | "boolean_literal" if !is_tested() => {
            let other = match text {
                "TRUE" => "FALSE",
                "FALSE" => "TRUE",
                _ => grammar.truths[usize::from(text == grammar.truths[0])],
            };
            seeder.replace(Operator::Crp, node, other.into(), Switch::Value);
        }
        "string" if source.language == Language::Python => {
            let opening = node.child(0).map_or("f", |start| source.of(start));
            if !opening.contains(['f', 'F']) {
                seeder.replace(Operator::Crp, node, format!("{opening}XX{}", &text[opening.len()..]), Switch::None);
            }
        }
        _ => {}
    }
}

fn number(seeder: &mut Seeder, text: &str) {
    let (node, language) = (seeder.visit.node, seeder.source.language);
    // C's grammar takes the sign for part of the number, and a Python pattern has no operator node for it.
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    if sign == "-" {
        seeder.replace(Operator::Aod, node, unsigned.into(), Switch::Value);
    } else if let Some(minus) =
        node.prev_sibling().filter(|it| it.kind() == "-" && seeder.visit.parent.kind().ends_with("pattern"))
    {
        seeder.add(Operator::Aod, minus.start_byte()..node.end_byte(), text.into(), Switch::None);
    }
    let plain = unsigned.replace(['_', '\''], "");
    let is_octal =
        language.is_c_family() && plain.len() > 1 && plain.starts_with('0') && !plain.contains(['.', 'e', 'E']);
    let (radix, rest) = match plain.get(..2).map(str::to_lowercase).as_deref() {
        Some("0x") => (16, &plain[2..]),
        Some("0o") => (8, &plain[2..]),
        Some("0b") => (2, &plain[2..]),
        _ => (if is_octal { 8 } else { 10 }, &plain[..]),
    };
    let is_in_number = |letter: char| letter.is_digit(radix) || (radix == 10 && ".eE+-".contains(letter));
    // Rust's `1usize` has an `e` of its own, but only after a letter that ends the number.
    let (digits, suffix) = rest.split_at(rest.find(|letter| !is_in_number(letter)).unwrap_or(rest.len()));
    if suffix.contains(['.', 'p', 'P']) {
        return;
    }
    let (others, is_wide): (Vec<String>, _) = match (u64::from_str_radix(digits, radix), digits.parse::<f64>()) {
        (Ok(value), _) => {
            let written = |value: u64| if radix == 10 { value.to_string() } else { format!("{value:#x}") };
            let others = [value.checked_add(1), value.checked_sub(1)].into_iter().flatten();
            (others.map(written).collect(), value >= i32::MAX as u64)
        }
        (_, Ok(value)) if digits.contains(['.', 'e', 'E']) => {
            let others = [value + 1.0, 0.0].into_iter().filter(|&other| other != value && other.is_finite());
            (others.map(|other| format!("{other:?}")).collect(), false)
        }
        _ => return,
    };
    // One more may have a wider type, which a switch would give to the original too.
    let switch = if is_wide { Switch::None } else { Switch::Value };
    for other in others {
        seeder.replace(Operator::Crp, node, format!("{sign}{other}{suffix}"), switch);
    }
}
