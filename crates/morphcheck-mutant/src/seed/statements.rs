//! Mutants of statements, loops, handlers and decorators.

use tree_sitter::Node;

use super::expressions::is_decision;
use super::{Seeder, Switch};
use crate::outline::{condition, is_async, parts};
use crate::{Language, Operator};

pub fn seed(seeder: &mut Seeder) {
    let (node, source) = (seeder.visit.node, seeder.source);
    let (grammar, text) = (source.language.grammar(), source.of(node));
    let has_probe = seeder.visit.statement.is_some_and(|at| seeder.outline.statements[at].range == node.byte_range());
    let switch = if has_probe { Switch::Statement } else { Switch::None };
    match node.kind() {
        "break_statement" | "break_expression"
            if parts(node).iter().all(|it| it.kind() == "label") && is_in_loop(seeder) =>
        {
            seeder.replace(Operator::Bcr, node, text.replacen("break", "continue", 1), switch);
        }
        "continue_statement" | "continue_expression" => {
            seeder.replace(Operator::Bcr, node, text.replacen("continue", "break", 1), switch);
        }
        kind if grammar.deletable.0.contains(&kind) && is_deletable(seeder) => {
            // A macro may declare something, which a switch around it would hide.
            let is_macro = parts(node).first().is_some_and(|first| seeder.is_macro_use(*first));
            let switch = if is_macro { Switch::None } else { switch };
            seeder.replace(Operator::Sdl, node, grammar.deletable.1.into(), switch);
        }
        kind if grammar.loops.contains(&kind) => match source.language {
            Language::Python => python_loop(seeder),
            Language::Rust => rust_loop(seeder),
            _ => c_loop(seeder, switch),
        },
        "except_clause" => {
            for handler in parts(node).into_iter().filter(|part| part.kind() == "block") {
                seeder.replace(Operator::Ehd, handler, "raise".into(), Switch::None);
                seeder.replace(Operator::Exs, handler, "pass".into(), Switch::None);
            }
        }
        "decorator" if !text.ends_with("overload") => {
            let next = node.next_named_sibling().map_or(node.end_byte(), |next| next.start_byte());
            seeder.add(Operator::Ddl, node.start_byte()..next, String::new(), Switch::None);
        }
        "function_definition" if seeder.visit.parent.parent().is_some_and(|it| it.kind() == "class_definition") => {
            let (start, indent) = (node.start_byte(), source.lead(node.start_byte()));
            for (operator, name) in [(Operator::Cdi, "classmethod"), (Operator::Sdi, "staticmethod")] {
                seeder.add(operator, start..start, format!("@{name}\n{indent}"), Switch::None);
            }
        }
        _ => {}
    }
}

fn is_in_loop(seeder: &Seeder) -> bool {
    let loops = seeder.source.language.grammar().loops;
    let mut around = std::iter::successors(Some(seeder.visit.parent), Node::parent);
    around.any(|it| loops.contains(&it.kind()) || it.kind() == "loop_expression")
}

fn is_deletable(seeder: &Seeder) -> bool {
    let (node, first) = (seeder.visit.node, parts(seeder.visit.node).first().copied());
    let is_declaration = |it: Node| it.kind() == "assignment" && it.child_by_field_name("right").is_none();
    match seeder.source.language {
        Language::Python => !first.is_some_and(is_declaration),
        Language::Rust => {
            let acts = ["assignment_expression", "compound_assignment_expr", "call_expression", "try_expression"];
            first.is_some_and(|it| acts.contains(&it.kind())) && seeder.source.of(node).ends_with(';')
        }
        _ => first.is_some() && !node.has_error() && seeder.visit.function.is_some(),
    }
}

fn python_loop(seeder: &mut Seeder) {
    let node = seeder.visit.node;
    if let Some(tested) = condition(seeder.source, node) {
        let once = format!("for _ in [0] if {} else []", seeder.enclosed(tested));
        seeder.add(Operator::Oil, node.start_byte()..tested.end_byte(), once, Switch::None);
        seeder.replace(Operator::Zil, tested, "False".into(), Switch::None);
    } else if let Some(over) = node.child_by_field_name("right").filter(|_| !is_async(node)) {
        let items = format!("[*{}]", seeder.enclosed(over));
        seeder.replace(Operator::Oil, over, format!("{items}[:1]"), Switch::None);
        seeder.replace(Operator::Ril, over, format!("{items}[::-1]"), Switch::None);
        seeder.replace(Operator::Zil, over, "[]".into(), Switch::None);
    }
}

fn rust_loop(seeder: &mut Seeder) {
    let node = seeder.visit.node;
    if let Some(over) = node.child_by_field_name("value") {
        let items = seeder.enclosed(over) + if over.kind() == "range_expression" { "" } else { ".into_iter()" };
        for (operator, method) in [(Operator::Oil, "take(1)"), (Operator::Ril, "rev()"), (Operator::Zil, "take(0)")] {
            seeder.replace(operator, over, format!("{items}.{method}"), Switch::None);
        }
        return;
    }
    run_once(seeder, Switch::None);
    if let Some(tested) = condition(seeder.source, node) {
        seeder.replace(Operator::Zil, tested, "false".into(), Switch::None);
    }
}

fn c_loop(seeder: &mut Seeder, whole: Switch) {
    let (node, tested) = (seeder.visit.node, condition(seeder.source, seeder.visit.node));
    // `do ... while (0)` is no loop.
    if tested.is_some_and(|tested| ["0", "false"].contains(&seeder.source.of(tested))) {
        return;
    }
    run_once(seeder, if whole == Switch::None { whole } else { Switch::Leave });
    match tested {
        _ if node.kind() == "do_statement" => {}
        Some(tested) => {
            let switch = if is_decision(seeder, tested) { Switch::Truth } else { Switch::None };
            seeder.replace(Operator::Zil, tested, "0".into(), switch);
        }
        None => seeder.replace(Operator::Zil, node, ";".into(), whole),
    }
}

fn run_once(seeder: &mut Seeder, switch: Switch) {
    let Some(body) = seeder.visit.node.child_by_field_name("body") else { return };
    let text = seeder.source.of(body);
    let once = match text.strip_suffix('}').filter(|_| text.starts_with('{')) {
        Some(open) if seeder.source.language == Language::Rust && !open.trim_end().ends_with([';', '{', '}']) => {
            format!("{open}; break; }}")
        }
        Some(open) => format!("{open}break; }}"),
        None => format!("{{ {text} break; }}"),
    };
    seeder.replace(Operator::Oil, body, once, switch);
}
