//! What the switches need to know of a Rust file's functions.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use crate::Source;
use crate::outline::{Visit, parts};

pub struct Function {
    pub name: String,
    pub range: Range<usize>,
    /// With its braces.
    pub body: Range<usize>,
    /// The word `const`.
    pub constness: Option<Range<usize>>,
    /// How many `mod` blocks are around it.
    pub depth: usize,
    /// The variables that its parameters bind, each with whether it is `mut`.
    pub parameters: Vec<(String, bool)>,
    /// It takes `self` by value, as `mut`.
    pub has_mut_self: bool,
    /// None if it is opaque.
    pub result: Option<String>,
    pub is_async: bool,
}

fn bound(source: &Source, pattern: Node) -> Vec<(String, bool)> {
    let name = source.of(pattern);
    match pattern.kind() {
        "identifier" | "shorthand_field_identifier" if !name.starts_with(char::is_uppercase) => {
            vec![(name.into(), pattern.prev_sibling().is_some_and(|it| it.kind() == "mutable_specifier"))]
        }
        "scoped_identifier" | "scoped_type_identifier" => Vec::new(),
        "ref_pattern" => Vec::from_iter(names(name).last().map(|it| (it.into(), false))),
        _ => parts(pattern).into_iter().flat_map(|it| bound(source, it)).collect(),
    }
}

fn read(source: &Source, function: Node) -> Option<Function> {
    let field = |name| function.child_by_field_name(name);
    let modifier = |word: &str| {
        let modifiers = parts(function).into_iter().find(|it| it.kind() == "function_modifiers")?;
        modifiers.children(&mut modifiers.walk()).find(|it| it.kind() == word).map(|it| it.byte_range())
    };
    let parameters = parts(field("parameters")?);
    let is_mut_self = |it: &Node| names(source.of(*it)).take(2).eq(["mut", "self"]) && !source.of(*it).starts_with('&');
    let patterns = parameters.iter().filter_map(|it| it.child_by_field_name("pattern"));
    let result = field("return_type").map_or("()", |it| source.of(it));
    Some(Function {
        name: source.of(field("name")?).into(),
        range: function.byte_range(),
        body: field("body")?.byte_range(),
        constness: modifier("const"),
        depth: successors(function.parent(), Node::parent).filter(|it| it.kind() == "mod_item").count(),
        parameters: patterns.flat_map(|it| bound(source, it)).collect(),
        has_mut_self: parameters.iter().any(is_mut_self),
        result: (!names(result).any(|it| it == "impl")).then(|| result.into()),
        is_async: modifier("async").is_some(),
    })
}

/// Each comes before those within it.
pub fn all(source: &Source, visits: &[Visit]) -> Vec<Function> {
    visits.iter().filter(|it| it.node.kind() == "function_item").filter_map(|it| read(source, it.node)).collect()
}

/// The words of a text that are no literals.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|it| it.starts_with(|letter: char| !letter.is_numeric()) && !["true", "false"].contains(it))
}
