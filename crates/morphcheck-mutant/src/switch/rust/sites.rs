//! How much code a Rust mutant's switch has to copy, for the compiler to judge the mutant as it would alone.
//!
//! Most change nothing beyond their statement. But with a name gone, a type may no longer be inferred or a variable be
//! unused; and rustc follows a constant from variable to variable, to refuse a division by zero. The original beside
//! such a mutant would hide that, so it gets a copy of the function's whole body.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;

use tree_sitter::Node;

use super::functions::{Function, names};
use crate::outline::{Visit, fits_in_block, parts};
use crate::switch::ledger::holds;
use crate::{Mutation, Operator, Outline, Source};

const ASSIGNMENTS: [&str; 3] = ["let_declaration", "assignment_expression", "compound_assignment_expr"];

/// A variable that is given a value which the compiler can work out.
struct Constant<'a> {
    name: &'a str,
    /// The assignment.
    range: Range<usize>,
    /// Where the compiler may still know the value.
    known: Range<usize>,
    is_mutable: bool,
}

pub struct Sites<'a> {
    source: &'a Source,
    root: Node<'a>,
    /// The expressions and statements that a `match` can stand for, by their nodes' ids.
    candidates: BTreeMap<usize, Range<usize>>,
    constants: Vec<Constant<'a>>,
    /// Where the functions use each name, other than to write to it.
    uses: BTreeMap<&'a str, Vec<usize>>,
}

fn is_candidate(source: &Source, has_probe: bool, Visit { node, parent, field, is_fixed, .. }: &Visit) -> bool {
    let is_moved_whole = || {
        // Any other pattern may bind to a place, or move only a part of it.
        parent.child_by_field_name("pattern").is_some_and(|it| it.kind() == "identifier")
            || (node.kind() == "call_expression" && !names(source.of(*parent)).any(|it| it == "ref"))
    };
    !is_fixed
        && match (parent.kind(), *field, node.kind()) {
            (_, _, "let_declaration" | "let_condition" | "let_chain") => false,
            ("block", ..) => has_probe,
            _ if !fits_in_block(*node) => false,
            ("let_declaration", "value", _) => parent.child_by_field_name("alternative").is_none() && is_moved_whole(),
            ("match_arm", "value", kind) | ("closure_expression", "body", kind) => kind != "block",
            (_, "condition", _) | ("let_chain", ..) => true,
            _ => false,
        }
}

/// The names that the mutant takes out of the text.
fn dropped<'a>(source: &'a Source, mutation: &Mutation) -> Vec<&'a str> {
    let mut left = Vec::from_iter(names(&source.text[mutation.range.clone()]));
    for name in names(&mutation.replacement) {
        if let Some(at) = left.iter().position(|it| *it == name) {
            left.swap_remove(at);
        }
    }
    left
}

impl<'a> Sites<'a> {
    pub fn find(source: &'a Source, outline: &Outline, visits: &[Visit<'a>]) -> Self {
        let (candidates, constants, uses) = Default::default();
        let mut sites = Self { source, root: visits[0].node, candidates, constants, uses };
        for visit in visits.iter().filter(|it| it.function.is_some()) {
            let Visit { node, parent, field, statement, .. } = *visit;
            let has_probe = statement.is_some_and(|at| outline.statements[at].range == node.byte_range());
            if is_candidate(source, has_probe, visit) {
                sites.candidates.insert(node.id(), node.byte_range());
            }
            if ASSIGNMENTS.contains(&node.kind()) {
                sites.note_constants(node);
            }
            let is_written = ["field_initializer", "shorthand_field_initializer"].contains(&parent.kind())
                || parent.parent().is_some_and(|it| it.child_by_field_name("left") == Some(parent) && field == "field");
            if node.kind().ends_with("identifier") && parent.kind() != "function_item" && !is_written {
                sites.uses.entry(source.of(node)).or_default().push(node.start_byte());
            }
        }
        sites
    }

    fn is_constant(&self, node: Node) -> bool {
        match node.kind() {
            "identifier" => {
                let name = self.source.of(node);
                name.starts_with(char::is_uppercase)
                    || self.constants.iter().any(|it| it.name == name && it.known.contains(&node.start_byte()))
            }
            "scoped_identifier" => true,
            // One part is enough.
            "tuple_expression" | "struct_expression" | "field_initializer_list" => {
                parts(node).into_iter().any(|it| it.kind() != "type_identifier" && self.is_constant(it))
            }
            "call_expression" | "macro_invocation" | "reference_expression" | "closure_expression" | "self" => false,
            "if_expression" | "match_expression" | "array_expression" | "index_expression" => false,
            _ => parts(node).into_iter().all(|it| self.is_constant(it)),
        }
    }

    fn note_constants(&mut self, assignment: Node<'a>) {
        let field = |names: [&str; 2]| names.into_iter().find_map(|it| assignment.child_by_field_name(it));
        let (Some(target), Some(value)) = (field(["pattern", "left"]), field(["value", "right"])) else { return };
        let is_compound = assignment.kind() == "compound_assignment_expr";
        let is_variable = assignment.kind() == "let_declaration" || target.kind() == "identifier";
        if !is_variable || !self.is_constant(value) || (is_compound && !self.is_constant(target)) {
            return;
        }
        let head = &self.source.text[assignment.start_byte()..target.end_byte()];
        let is_mutable = assignment.kind() != "let_declaration" || names(head).any(|it| it == "mut");
        // A variable that changes is followed only as far as the next loop.
        let statement = successors(Some(assignment), Node::parent).find(|it| it.kind() != assignment.kind());
        let statement = statement.filter(|it| it.kind() == "expression_statement").unwrap_or(assignment);
        let is_loop = |it: &Node| ["for", "while", "loop"].contains(&names(self.source.of(*it)).next().unwrap_or(""));
        let next_loop = successors(Some(statement), Node::next_named_sibling).find(is_loop).filter(|_| is_mutable);
        let end = next_loop.map(|it| it.start_byte()).or(statement.parent().map(|it| it.end_byte())).unwrap_or(0);
        for name in names(self.source.of(target)) {
            let (range, known) = (assignment.byte_range(), assignment.end_byte()..end);
            self.constants.push(Constant { name, range, known, is_mutable });
        }
    }

    /// The range to copy, if less than the whole of `body` will do.
    pub fn around(&self, mutation: &Mutation, body: &Range<usize>) -> Option<Range<usize>> {
        let node = self.root.descendant_for_byte_range(mutation.range.start, mutation.range.end);
        let site = successors(node, Node::parent).find_map(|it| self.candidates.get(&it.id()))?;
        // A switch or a probe in between makes the compiler forget the value of a variable that changes.
        let is_forgotten = |it: &Constant| {
            it.is_mutable
                && it.known.contains(&mutation.place)
                && names(&self.source.text[site.clone()]).any(|name| name == it.name)
        };
        let is_followed = self.constants.iter().any(|it| holds(&it.range, &mutation.range) || is_forgotten(it));
        // Many iterators can't be reversed, and finding that out beside the statement first would cost a build.
        let is_doubtful = mutation.operator == Operator::Ril || !dropped(self.source, mutation).is_empty();
        (holds(body, site) && !is_followed && !is_doubtful).then(|| site.clone())
    }

    /// Whether the mutant may leave a function, a field, an import or the `mut` of `self` unused, which no copy in the
    /// same build can show.
    pub fn takes_last_use(&self, mutation: &Mutation, function: &Function) -> bool {
        let is_last = |name| self.uses.get(name).is_some_and(|all| all.iter().all(|it| mutation.range.contains(it)));
        dropped(self.source, mutation).into_iter().any(|it| is_last(it) || (it == "self" && function.has_mut_self))
    }
}
