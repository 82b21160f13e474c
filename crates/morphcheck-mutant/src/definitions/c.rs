//! The definitions of a C or C++ file. They go by their bare names, whatever class or namespace they are in.

use tree_sitter::Node;

use super::tokens::{Role, tokens};
use super::{Definitions, Kind};
use crate::Source;
use crate::outline::parts;

const CONTAINERS: [&str; 5] =
    ["namespace_definition", "linkage_specification", "declaration_list", "template_declaration", "ERROR"];

/// The names that it declares, and the functions within it, such as a class's.
fn declared<'a>(source: &'a Source, declaration: Node<'a>) -> (Vec<&'a str>, Vec<Node<'a>>) {
    let (mut names, mut functions, mut waiting) = (Vec::new(), Vec::new(), vec![(declaration, false)]);
    while let Some((node, is_declared)) = waiting.pop() {
        if node.kind() == "function_definition" && node != declaration {
            functions.push(node);
        } else if is_declared && (node.kind().ends_with("_name") || node.child_count() == 0) {
            names.push(source.of(node));
        } else if !["compound_statement", "parameter_list", "initializer_list"].contains(&node.kind()) {
            let is_named = |part: Node| {
                let declarators = Vec::from_iter(node.children_by_field_name("declarator", &mut node.walk()));
                // A type that is only used has a name too, and no body.
                let is_defining = !node.kind().ends_with("_specifier") || node.child_by_field_name("body").is_some();
                declarators.contains(&part)
                    || (is_defining && node.child_by_field_name("name") == Some(part))
                    || node.kind() == "reference_declarator"
            };
            waiting.extend(parts(node).into_iter().rev().map(|part| (part, is_named(part))));
        }
    }
    (names, functions)
}

/// The macros, tables and enums within a function. Their own lines have no code, so their uses stand for them.
fn inner_constants<'a>(source: &Source, function: Node<'a>) -> Vec<Node<'a>> {
    let (mut found, mut waiting) = (Vec::new(), parts(function));
    while let Some(node) = waiting.pop() {
        let is_constant = match node.kind() {
            "preproc_def" | "preproc_function_def" | "enum_specifier" => true,
            "declaration" => parts(node).into_iter().any(|it| ["static", "constexpr"].contains(&source.of(it))),
            _ => false,
        };
        if is_constant { found.push(node) } else { waiting.extend(parts(node)) }
    }
    found
}

pub(super) fn read(source: &Source, container: Node, found: &mut Definitions) {
    let mut waiting = Vec::from_iter(parts(container).into_iter().rev());
    while let Some(node) = waiting.pop() {
        let is_conditional = ["preproc_if", "preproc_el"].iter().any(|it| node.kind().starts_with(it));
        if CONTAINERS.contains(&node.kind()) || is_conditional {
            waiting.extend(parts(node).into_iter().rev());
            continue;
        }
        let (own, (names, functions)) =
            (tokens(source, node, |it| it.kind() == "function_definition"), declared(source, node));
        let is_prototype = own.iter().any(|it| it.text == "function_declarator") && own.iter().all(|it| it.text != "=");
        match node.kind() {
            "function_definition" => {
                found.add(names.last().unwrap_or(&""), Kind::Function, own);
                waiting.extend(inner_constants(source, node));
            }
            "declaration" if is_prototype => {}
            _ if own.iter().any(|it| it.role == Role::Name) => {
                names.iter().for_each(|it| found.add(it, Kind::Value, own.clone()))
            }
            _ => {}
        }
        waiting.extend(functions);
    }
}
