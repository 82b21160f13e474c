//! A node's tokens, such that two nodes have the same ones only if they do the same.

use tree_sitter::Node;

use crate::outline::parts;
use crate::{Language, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It stands before each statement and clause.
    Start,
    Name,
    /// A name after a dot.
    Attribute,
    Number,
    /// What stands between quotes.
    Text,
    Other,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    pub role: Role,
    /// A line from 1, and a byte in it from 0.
    pub place: (usize, usize),
}

/// What these hold says all, with no token for themselves.
const TRANSPARENT: [&str; 8] = [
    "block",
    "parenthesized_expression",
    "typed_parameter",
    "typed_default_parameter",
    "default_parameter",
    "attribute",
    "pattern_list",
    "compound_statement",
];
const STARTS: [&str; 4] = ["_statement", "_clause", "_definition", "declaration"];

pub fn token(node: Node, role: Role, text: &str) -> Token {
    Token { text: text.into(), role, place: (node.start_position().row + 1, node.start_position().column) }
}

fn is_silent(source: &Source, node: Node, parent: Node) -> bool {
    let is_python = source.language == Language::Python;
    let is_last = || node.next_sibling().is_some_and(|it| [")", "]", "}"].contains(&it.kind()));
    match node.kind() {
        _ if node.is_extra() && !node.is_error() => true,
        "(" | ")" => parent.kind() == "parenthesized_expression",
        "{" | "}" => parent.kind() == "compound_statement",
        "," => is_last() && parent.kind() != "subscript",
        "type" | "string_end" => is_python && node.is_named(),
        "->" => is_python,
        ":" => is_python && (parent.kind().starts_with("typed_") || parent.kind() == "assignment"),
        "expression_statement" => is_python && matches!(parts(node)[..], [only] if only.kind() == "string"),
        _ => false,
    }
}

/// `left_out` says which nodes belong to other definitions.
pub fn tokens(source: &Source, root: Node, left_out: impl Fn(Node) -> bool) -> Vec<Token> {
    let (mut found, mut waiting) = (Vec::new(), vec![(root, root, 0)]);
    while let Some((node, parent, depth)) = waiting.pop() {
        let (kind, text) = (node.kind(), source.of(node));
        if is_silent(source, node, parent) || (node != root && left_out(node)) {
            continue;
        }
        let is_start = node.is_named() && kind != "compound_statement" && STARTS.iter().any(|it| kind.ends_with(it));
        let is_member = parent.kind() == "attribute" && node.prev_sibling().is_some();
        let is_keyword = parent.kind() == "keyword_argument" && node.prev_sibling().is_none();
        match kind {
            "string_start" => found.push(token(node, Role::Other, &text.to_lowercase().replace(['\'', '"', 'u'], ""))),
            "string_content" => found.push(token(node, Role::Text, &text.replace("\r\n", "\n"))),
            "format_specifier" => found.push(token(node, Role::Other, text)),
            "integer" | "float" | "number_literal" if node.is_named() => found.push(token(node, Role::Number, text)),
            // A macro's body is not parsed.
            "preproc_arg" => {
                let words = text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty());
                found.push(token(node, Role::Other, &String::from_iter(text.split_whitespace())));
                found.extend(words.map(|it| {
                    token(node, if it.starts_with(char::is_numeric) { Role::Number } else { Role::Name }, it)
                }));
            }
            _ if kind.ends_with("identifier") && node.child_count() == 0 && !is_keyword => {
                found.push(token(node, if is_member { Role::Attribute } else { Role::Name }, text))
            }
            _ if node.child_count() == 0 => found.push(token(node, Role::Other, text)),
            _ => {
                if is_start {
                    found.push(token(node, Role::Start, &format!("{depth} {kind}")));
                } else if !TRANSPARENT.contains(&kind) {
                    found.push(token(node, Role::Other, kind));
                }
                let children = Vec::from_iter(node.children(&mut node.walk()));
                waiting.extend(children.into_iter().rev().map(|child| (child, node, depth + usize::from(is_start))));
            }
        }
    }
    found
}
