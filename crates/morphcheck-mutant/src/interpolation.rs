//! The expressions in Python's f-strings and t-strings.
//!
//! Before Python 3.12 such an expression can hold no backslash, no `#`, no line break and no quote like its string's.
//! No mutant or probe of an expression brings one that wasn't there.

use tree_sitter::Node;

use crate::outline::parts;

/// The pairs of braces in a string, or in strings that stand side by side.
pub fn interpolations(string: Node) -> Vec<Node> {
    match string.kind() {
        "concatenated_string" => parts(string).into_iter().flat_map(interpolations).collect(),
        "string" if !string.has_error() => {
            parts(string).into_iter().filter(|it| it.kind() == "interpolation" && !is_misread(*it)).collect()
        }
        _ => Vec::new(),
    }
}

/// Outside brackets, the `:=` of `{x:=5}` begins a format, which the grammar takes for an assignment.
fn is_misread(interpolation: Node) -> bool {
    let expression = interpolation.child_by_field_name("expression");
    std::iter::successors(expression, |it| it.children(&mut it.walk()).last()).any(|it| it.kind() == "named_expression")
}

/// `{x=}` prints its own text, so a probe in it would change the original's answer.
pub fn shows_its_text(node: Node) -> bool {
    ["interpolation", "format_expression"].contains(&node.kind())
        && node.children(&mut node.walk()).any(|it| it.kind() == "=")
}
