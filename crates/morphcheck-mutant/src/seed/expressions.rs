//! Mutants of operators, conditions and slices.

use tree_sitter::Node;

use super::{Seeder, Switch};
use crate::operator::{PREFIX_RANK, infix};
use crate::outline::{condition, parts};
use crate::{Language, Operator};

pub fn seed(seeder: &mut Seeder) {
    let (node, grammar) = (seeder.visit.node, seeder.source.language.grammar());
    match node.kind() {
        kind if grammar.infixes.contains(&kind) && !node.has_error() => {
            tokens(node).into_iter().for_each(|token| infixes(seeder, token))
        }
        kind if grammar.prefixes.contains(&kind) => prefix(seeder),
        kind if grammar.compound_assignments.contains(&kind) => compound_assignment(seeder),
        "update_expression" => {
            for token in tokens(node) {
                let other = if token.kind() == "++" { "--" } else { "++" };
                seeder.replace(Operator::Aor, node, with_token(seeder, token, other), Switch::Value);
            }
        }
        "slice" => {
            parts(node).into_iter().for_each(|bound| seeder.replace(Operator::Sir, bound, String::new(), Switch::None))
        }
        "range_expression"
            if seeder.visit.parent.kind() == "index_expression" && seeder.source.language == Language::Rust =>
        {
            // `..=` can't do without its end.
            let is_needed = |bound: &Node| bound.prev_sibling().is_some_and(|token| token.kind() == "..=");
            for bound in parts(node).into_iter().filter(|bound| !is_needed(bound)) {
                seeder.replace(Operator::Sir, bound, String::new(), Switch::None);
            }
        }
        _ => {}
    }
    if let Some(tested) = condition(seeder.source, node).filter(|tested| !is_negated_elsewhere(seeder, *tested)) {
        let switch = if is_decision(seeder, tested) { Switch::Truth } else { Switch::None };
        seeder.replace(Operator::Coi, tested, format!("{}{}", grammar.negation, seeder.enclosed(tested)), switch);
    }
}

pub fn is_decision(seeder: &Seeder, tested: Node) -> bool {
    let place = (tested.start_byte(), tested.end_byte());
    seeder.outline.decisions.binary_search_by_key(&place, |range| (range.start, range.end)).is_ok()
}

/// Another operator makes the same mutant, or the condition is a constant.
fn is_negated_elsewhere(seeder: &Seeder, tested: Node) -> bool {
    let grammar = seeder.source.language.grammar();
    let opposites = ["not", "!", "==", "!=", "in", "not in", "is", "is not"];
    let is_operator = grammar.infixes.contains(&tested.kind()) || grammar.prefixes.contains(&tested.kind());
    grammar.numbers.contains(&tested.kind())
        || grammar.truths.contains(&seeder.source.of(tested))
        || (is_operator && matches!(tokens(tested)[..], [only] if opposites.contains(&only.kind())))
}

fn tokens<'a>(node: Node<'a>) -> Vec<Node<'a>> {
    node.children(&mut node.walk()).filter(|child| !child.is_named()).collect()
}

/// How tightly a node's own operator binds, if it has one.
fn rank(seeder: &Seeder, node: Node) -> Option<u8> {
    let grammar = seeder.source.language.grammar();
    match node.kind() {
        "not_operator" => infix("==").map(|it| it.rank),
        kind if grammar.prefixes.contains(&kind) => Some(PREFIX_RANK),
        kind if grammar.infixes.contains(&kind) => {
            Some(tokens(node).first().and_then(|it| infix(it.kind())).map_or(0, |it| it.rank))
        }
        _ => None,
    }
}

/// The node's text with another token in place of one of its own.
fn with_token(seeder: &Seeder, token: Node, other: &str) -> String {
    let (whole, text) = (seeder.visit.node.byte_range(), &seeder.source.text);
    let other = seeder.apart(&token.byte_range(), other.into());
    [&text[whole.start..token.start_byte()], &other, &text[token.end_byte()..whole.end]].concat()
}

/// Brackets keep each operand with its operator where the new one binds differently.
fn infixes(seeder: &mut Seeder, token: Node) {
    let (node, Some(old)) = (seeder.visit.node, infix(token.kind())) else { return };
    let lacking = seeder.source.language.grammar().lacking_infixes;
    for new in old.replacements.iter().filter(|new| !lacking.contains(new)).filter_map(|new| infix(new)) {
        let mut text = with_token(seeder, token, new.token);
        if let ([left, right], true) = (&parts(node)[..], new.rank != old.rank) {
            if rank(seeder, *right).is_some_and(|own| own <= new.rank) {
                text.insert(text.len() - right.byte_range().len(), '(');
                text.push(')');
            }
            if rank(seeder, *left).is_some_and(|own| own < new.rank || (own == new.rank && new.token == "**")) {
                text.insert(left.byte_range().len(), ')');
                text.insert(0, '(');
            }
            if rank(seeder, seeder.visit.parent)
                .is_some_and(|outer| outer > new.rank || (outer == new.rank && seeder.visit.field == "right"))
            {
                text = format!("({text})");
            }
        }
        seeder.replace(old.operator, node, text, Switch::Value);
    }
}

fn prefix(seeder: &mut Seeder) {
    let node = seeder.visit.node;
    let (Some(token), Some(operand)) = (node.child(0), parts(node).pop()) else { return };
    let operator = match token.kind() {
        "-" => Operator::Aod,
        "~" => Operator::Lod,
        "!" | "not" => Operator::Cod,
        _ => return,
    };
    let is_connected = rank(seeder, seeder.visit.parent).is_some_and(|outer| (1..=2).contains(&outer));
    let switch = match operator {
        Operator::Cod if is_connected || is_decision(seeder, node) => Switch::Truth,
        // Beside `p`, the original `!p` would become a pointer too.
        Operator::Cod => Switch::None,
        _ => Switch::Value,
    };
    let kept = seeder.source.text[token.end_byte()..operand.end_byte()].trim_start();
    seeder.replace(operator, node, kept.into(), switch);
}

fn compound_assignment(seeder: &mut Seeder) {
    let (node, lacking) = (seeder.visit.node, seeder.source.language.grammar().lacking_infixes);
    let Some(token) = node.child_by_field_name("operator") else { return };
    let old = token.kind().strip_suffix('=').and_then(infix);
    for new in old.iter().flat_map(|old| old.replacements).filter(|new| !lacking.contains(new)) {
        seeder.replace(Operator::Asr, node, with_token(seeder, token, &format!("{new}=")), Switch::Value);
    }
}
