//! Reads of a variable, replaced by another that a tired programmer might have typed: `width` for `stride`.

use std::collections::HashSet;
use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::{Seeder, Switch};
use crate::outline::{Outline, Visit, parts};
use crate::{Language, Operator, Source};

/// Two names look alike when they differ in one word, and both words are in one of these or are numbers.
const KINDRED: [&[&str]; 20] = [
    &["width", "height", "depth", "stride", "pitch"],
    &["w", "h"],
    &["x", "y", "z"],
    &["i", "j", "k"],
    &["u", "v"],
    &["m", "n"],
    &["r", "c"],
    &["row", "col", "column"],
    &["rows", "cols", "columns"],
    &["nrows", "ncols"],
    &["left", "right"],
    &["top", "bottom"],
    &["above", "below"],
    &["up", "down", "across"],
    &["horizontal", "vertical"],
    &["low", "high", "lo", "hi", "lower", "upper"],
    &["min", "max"],
    &["start", "begin", "stop", "end", "first", "last"],
    &["src", "dst", "source", "target"],
    &["old", "new", "prev", "next"],
];
/// Where an identifier is no read of a variable.
const NAMING_FIELDS: [&str; 7] = ["name", "attribute", "declarator", "function", "pattern", "path", "macro"];
const NAMING_PARENTS: [&str; 6] = [
    "update_expression",
    "dotted_name",
    "as_pattern_target",
    "delete_statement",
    "shorthand_field_initializer",
    "keyword_pattern",
];

struct Variable<'a> {
    name: &'a str,
    words: Vec<String>,
    visible: Range<usize>,
    /// Its declared type, where that has to match.
    declared: String,
}

pub struct Variables<'a> {
    /// By the function that declares them.
    all: Vec<Vec<Variable<'a>>>,
    /// The function around each function.
    outer: Vec<Option<usize>>,
    /// The nodes that bind them.
    bindings: HashSet<usize>,
}

/// `maxWidth2` is max, width, 2; and `dx` is d, x.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut last = '_';
    for (at, letter) in name.char_indices() {
        let is_axis = name.len() == 2 && at == 1 && "xyzijrc".contains(letter) && !["hi", "by", "my"].contains(&name);
        if last == '_'
            || is_axis
            || letter.is_numeric() != last.is_numeric()
            || (letter.is_uppercase() && last.is_lowercase())
        {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase().filter(|&it| it != '_')));
        last = letter;
    }
    words
}

fn look_alike(a: &[String], b: &[String]) -> bool {
    let differing: Vec<_> = a.iter().zip(b).filter(|(a, b)| a != b).collect();
    let is_number = |word: &str| word.parse::<u32>().is_ok();
    a.len() == b.len()
        && matches!(differing[..], [(a, b)] if (is_number(a) && is_number(b))
            || KINDRED.iter().any(|kin| kin.contains(&a.as_str()) && kin.contains(&b.as_str())))
}

/// The identifiers that a target or a pattern binds.
fn bound(target: Node) -> Vec<Node> {
    let (mut found, mut waiting) = (Vec::new(), vec![target]);
    while let Some(node) = waiting.pop() {
        match node.kind() {
            "identifier" => found.push(node),
            "typed_parameter" | "default_parameter" | "typed_default_parameter" => waiting.extend(parts(node).first()),
            "init_declarator" | "pointer_declarator" | "array_declarator" => {
                waiting.extend(node.child_by_field_name("declarator"))
            }
            "pattern_list"
            | "tuple_pattern"
            | "list_pattern"
            | "parameters"
            | "lambda_parameters"
            | "reference_declarator"
            | "reference_pattern"
            | "mut_pattern" => waiting.extend(parts(node).into_iter().rev()),
            _ => {}
        }
    }
    found
}

/// "unsigned char *", whatever its qualifiers.
fn c_type(source: &Source, declaration: Node, name: Node) -> String {
    let layers = successors(name.parent(), Node::parent).take_while(|it| *it != declaration);
    let stars = layers.filter(|it| ["pointer_declarator", "array_declarator"].contains(&it.kind())).count();
    declaration.child_by_field_name("type").map_or("", |it| source.of(it)).to_owned() + &"*".repeat(stars)
}

impl<'a> Variables<'a> {
    pub fn collect(source: &'a Source, outline: &Outline, visits: &[Visit]) -> Self {
        let (all, mut outer) = (outline.functions.iter().map(|_| Vec::new()).collect(), Vec::new());
        for (at, (_, range)) in outline.functions.iter().enumerate() {
            let around =
                successors(at.checked_sub(1), |&it| outer[it]).find(|&it| outline.functions[it].1.end >= range.end);
            outer.push(around);
        }
        let mut variables = Self { all, outer, bindings: HashSet::new() };
        for &Visit { node, parent, field, function, .. } in visits {
            let Some((owner, function)) = function.map(|at| (at, &outline.functions[at].1)) else { continue };
            let to_end_of = |scope: Option<Node>| node.end_byte()..scope.map_or(function.end, |it| it.end_byte());
            let body = || parent.child_by_field_name("body").map_or(0..0, |it| it.byte_range());
            let visible = match (source.language, parent.kind(), field) {
                (Language::Python, _, "parameters") => body(),
                (Language::Python, "assignment", "left") | (Language::Python, "named_expression", "name") => {
                    parent.end_byte()..function.end
                }
                (Language::Python, "for_statement", "left")
                | (_, "for_expression", "pattern")
                | (_, "for_range_loop", "declarator") => body(),
                (Language::Python, "for_in_clause", "left") => {
                    parent.parent().and_then(|it| it.child_by_field_name("body")).map_or(0..0, |it| it.byte_range())
                }
                (_, "parameter", "pattern") | (_, "parameter_declaration", "declarator") => to_end_of(None),
                (_, "declaration", "declarator") => to_end_of(parent.parent()),
                (_, "let_declaration", "pattern") => parent.end_byte()..to_end_of(parent.parent()).end,
                _ => continue,
            };
            for name in bound(node) {
                let declared = if source.language.is_c_family() { c_type(source, parent, name) } else { String::new() };
                variables.bindings.insert(name.id());
                let name = source.of(name);
                variables.all[owner].push(Variable { name, words: words(name), visible: visible.clone(), declared });
            }
        }
        variables
    }

    pub(super) fn seed(&self, seeder: &mut Seeder) {
        let Visit { node, parent, field, function, .. } = seeder.visit;
        let is_written = (field == "left" && parent.kind().contains("assignment"))
            || (parent.kind() == "pointer_expression" && seeder.source.of(parent).starts_with('&'));
        if node.kind() != "identifier"
            || function.is_none()
            || is_written
            || self.bindings.contains(&node.id())
            || NAMING_FIELDS.contains(&field)
            || NAMING_PARENTS.contains(&parent.kind())
        {
            return;
        }
        let owners = Vec::from_iter(successors(function, |&it| self.outer[it]));
        let declared = owners.iter().rev().flat_map(|&it| &self.all[it]);
        let visible = Vec::from_iter(declared.filter(|it| it.visible.contains(&node.start_byte())));
        let Some(own) = visible.iter().rfind(|it| it.name == seeder.source.of(node)) else { return };
        // A macro may take the size of an array or paste a name, and would do so to the switch.
        let is_in_macro = parent.kind() == "argument_list" && parent.parent().is_some_and(|it| seeder.is_macro_use(it));
        let switch = if is_in_macro { Switch::None } else { Switch::Value };
        for other in visible.iter().filter(|it| it.declared == own.declared && look_alike(&it.words, &own.words)) {
            seeder.replace(Operator::Lvs, node, other.name.into(), switch);
        }
    }
}
