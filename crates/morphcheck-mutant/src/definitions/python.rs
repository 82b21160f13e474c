//! The definitions of a Python module.

use tree_sitter::Node;

use super::tokens::{Role, Token, token, tokens};
use super::{Definitions, Kind, LOADING};
use crate::Source;
use crate::outline::parts;

fn words(source: &Source, dotted: Node) -> Vec<String> {
    source.of(dotted).split('.').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect()
}

/// Each name that an import binds, and to what.
fn imports(source: &Source, statement: Node) -> Vec<(String, Kind)> {
    let from = statement.child_by_field_name("module_name");
    let dots = from.map_or(0, |it| source.of(it).chars().take_while(|&it| it == '.').count());
    let bound = |node: Node| {
        let own = words(source, node.child_by_field_name("name").unwrap_or(node));
        let alias = node.child_by_field_name("alias").map(|it| source.of(it).to_owned());
        let kind = match from {
            Some(module) => Kind::Import(dots, words(source, module), own.first().cloned()),
            None => {
                Kind::Import(0, own.iter().take(if alias.is_some() { usize::MAX } else { 1 }).cloned().collect(), None)
            }
        };
        Some((alias.or(own.first().cloned())?, kind))
    };
    parts(statement).into_iter().filter(|it| Some(*it) != from).filter_map(bound).collect()
}

fn add_imports(source: &Source, statement: Node, context: Option<&[Token]>, found: &mut Definitions) {
    for (name, kind) in imports(source, statement) {
        let own = context.map(|it| [it, &[token(statement, Role::Start, &format!("{kind:?}"))]].concat());
        found.add(&name, kind, own.unwrap_or_default());
    }
}

/// Those within a function are among its own tokens, and are added only so that its names lead somewhere.
fn add_inner_imports(source: &Source, function: Node, found: &mut Definitions) {
    let mut waiting = vec![function];
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "import_statement" | "import_from_statement" => add_imports(source, node, None, found),
            "expression_statement" | "return_statement" => {}
            _ => waiting.extend(parts(node)),
        }
    }
}

/// The names that a statement assigns to, or else the first that it has: `TABLE.update(…)` works on `TABLE`.
fn targets<'a>(source: &'a Source, statement: Node) -> Vec<&'a str> {
    let (mut found, mut waiting) = (Vec::new(), vec![statement]);
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "identifier" => found.push(source.of(node)),
            "assignment" => {
                waiting.extend(node.child_by_field_name("right").filter(|it| it.kind() == "assignment"));
                waiting.extend(node.child_by_field_name("left"));
            }
            kind if kind.contains("pattern") => waiting.extend(parts(node).into_iter().rev()),
            _ => waiting.extend(parts(node).first()),
        }
    }
    found
}

fn calls_a_name(statement: Node) -> bool {
    let call = parts(statement).into_iter().next().filter(|_| statement.kind() == "expression_statement");
    call.and_then(|it| it.child_by_field_name("function")).is_some_and(|it| it.kind() == "identifier")
}

/// `prefix` is that of a class's members, and `context` the heads of the statements that this block stands in.
pub(super) fn read(source: &Source, block: Node, prefix: &str, context: &[Token], found: &mut Definitions) {
    let is_block = |node: Node| node.kind() == "block";
    for statement in parts(block) {
        let inner = statement.child_by_field_name("definition").unwrap_or(statement);
        let name = format!("{prefix}{}", inner.child_by_field_name("name").map_or("", |it| source.of(it)));
        let own = |left_out: &dyn Fn(Node) -> bool| [context, &tokens(source, statement, left_out)].concat();
        let tested = statement.child_by_field_name("condition").map_or("", |it| source.of(it));
        match inner.kind() {
            "function_definition" if parts(statement).iter().any(|it| source.of(*it).ends_with("overload")) => {}
            "function_definition" => {
                found.add(&name, Kind::Function, own(&|_| false));
                add_inner_imports(source, inner, found);
            }
            "class_definition" => {
                parts(inner)
                    .into_iter()
                    .filter(|it| is_block(*it))
                    .for_each(|it| read(source, it, &format!("{name}."), &[], found));
                // A decorator or a base may make something of its fields, such as a constructor.
                let is_plain = statement == inner && inner.child_by_field_name("superclasses").is_none();
                let is_field = |it: Node| it.kind() == "expression_statement" && !source.of(it).starts_with("__");
                let is_member = |it: Node| it.kind().ends_with("_definition") || (is_plain && is_field(it));
                found.add(&name, Kind::Class, own(&|it| it != inner && is_member(it)));
            }
            "import_statement" | "import_from_statement" => add_imports(source, statement, Some(context), found),
            "if_statement" if tested.contains("__main__") && tested.contains("==") => {}
            _ if parts(statement).iter().any(|it| is_block(*it)) => {
                let (head, mut waiting) = (own(&is_block), parts(statement));
                while !waiting.is_empty() {
                    match waiting.remove(0) {
                        part if is_block(part)
                            && !(tested.ends_with("TYPE_CHECKING") && part.parent() == Some(statement)) =>
                        {
                            read(source, part, prefix, &head, found)
                        }
                        part if part.kind().ends_with("_clause") => waiting.extend(parts(part)),
                        _ => {}
                    }
                }
            }
            _ if prefix.is_empty() && calls_a_name(statement) => found.add(LOADING, Kind::Value, own(&|_| false)),
            _ => targets(source, statement)
                .iter()
                .for_each(|it| found.add(&format!("{prefix}{it}"), Kind::Value, own(&|_| false))),
        }
    }
}
