//! One walk over a syntax tree: where each node stands, and which statements, decisions and loops there are.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::interpolation::{interpolations, shows_its_text};
use crate::preprocessor::{Splice, is_macro_name, readable};
use crate::{Language, Source};

/// Calls that only tell people something. A fault in one changes no result.
const MESSAGES: [&str; 10] =
    ["print", "warn", "warning", "debug", "info", "printf", "fprintf", "puts", "perror", "assert"];
const C_STATEMENTS: [&str; 13] = [
    "expression_statement",
    "declaration",
    "if_statement",
    "switch_statement",
    "for_statement",
    "for_range_loop",
    "while_statement",
    "do_statement",
    "return_statement",
    "break_statement",
    "continue_statement",
    "goto_statement",
    "throw_statement",
];
const C_CONSTANTS: [&str; 6] = [
    "enumerator",
    "bitfield_clause",
    "template_argument_list",
    "template_parameter_list",
    "subscript_designator",
    "optional_parameter_declaration",
];
/// Rust's expressions that end a statement when they begin it.
const RUST_BLOCKS: [&str; 9] = [
    "block",
    "unsafe_block",
    "const_block",
    "if_expression",
    "match_expression",
    "for_expression",
    "while_expression",
    "loop_expression",
    "try_block",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Another statement can be put before it.
    Listed,
    /// The same, but only on a line of its own.
    Compound,
    /// The one statement of a branch or a loop.
    Lone,
    /// The body of a C or Rust function, which stands for whatever in it has no probe of its own.
    Body,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub range: Range<usize>,
    pub(crate) shape: Shape,
}

impl Statement {
    /// Whether coverage counts it.
    pub fn is_counted(&self) -> bool {
        self.shape != Shape::Body
    }
}

/// A file has a probe for each statement, and after those two for each decision: taken, and not taken.
/// A Rust file has one more, which a build with debug assertions passes.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub statements: Vec<Statement>,
    /// In the order of their places.
    pub decisions: Vec<Range<usize>>,
    /// The lines that the grammar could not read.
    pub unread: Vec<usize>,
    /// Each with its full name.
    pub functions: Vec<(String, Range<usize>)>,
    /// Python's iterables and `while` conditions; the others' loop bodies, and C's `goto`s.
    pub(crate) iterables: Vec<Range<usize>>,
    pub(crate) turns: Vec<Range<usize>>,
    /// The statements at the top of the file, as runs of whole lines.
    pub(crate) units: Vec<Range<usize>>,
    /// The lines on which the grammar had to leave something out, or to make something up.
    pub(crate) guessed: BTreeSet<usize>,
    splices: Vec<Splice>,
    has_debug_probe: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Visit<'a> {
    pub node: Node<'a>,
    pub parent: Node<'a>,
    pub field: &'a str,
    pub function: Option<usize>,
    /// The innermost statement with a probe.
    pub statement: Option<usize>,
    /// The compiler needs its value, or its very form, so nothing may be put into it.
    pub is_fixed: bool,
    /// It runs, but gets no mutants.
    pub is_spared: bool,
}

impl Outline {
    pub fn probe_count(&self) -> usize {
        self.statements.len() + 2 * self.decisions.len() + usize::from(self.has_debug_probe)
    }

    pub fn debug_probe(&self) -> Option<usize> {
        self.has_debug_probe.then(|| self.probe_count() - 1)
    }

    /// The statement that is the body of the innermost function around `range`.
    pub fn body_around(&self, range: &Range<usize>) -> Option<usize> {
        let is_around = |it: &Statement| it.range.start <= range.start && range.end <= it.range.end;
        self.statements.iter().rposition(|it| it.shape == Shape::Body && is_around(it))
    }

    pub(crate) fn of(source: &Source) -> Self {
        let (tree, splices) = parse(source);
        Self::walk(source, &tree, splices).0
    }

    /// Whether `range` has one end within an `#if` and the other outside it.
    pub(crate) fn is_cut(&self, range: &Range<usize>) -> bool {
        self.splices.iter().any(|splice| splice.cuts(range))
    }

    /// Also returns the nodes that matter, each before its children.
    pub(crate) fn walk<'a>(source: &Source, tree: &'a Tree, splices: Vec<Splice>) -> (Self, Vec<Visit<'a>>) {
        let unread = splices.iter().flat_map(|it| &it.hidden).map(|&offset| source.line(offset)).collect();
        let (mut outline, mut visits, root) =
            (Self { unread, splices, ..Self::default() }, Vec::new(), tree.root_node());
        outline.has_debug_probe = source.language == Language::Rust;
        let is_fixed = source.language != Language::Python;
        let top =
            Visit { node: root, parent: root, field: "", function: None, statement: None, is_fixed, is_spared: false };
        let mut waiting = vec![top];
        while let Some(mut visit) = waiting.pop() {
            if visit.parent == root && visit.node != root && !visit.node.is_extra() {
                outline.add_unit(source.lines_around(&visit.node.byte_range()));
            }
            if visit.node.is_error() {
                outline.unread.push(visit.node.start_position().row + 1);
            }
            if is_inert(source, &visit) {
                continue;
            }
            outline.enter(source, &mut visit);
            visits.push(visit);
            let (mut cursor, first) = (visit.node.walk(), waiting.len());
            let in_braces = |node| Visit { node, parent: visit.node, field: "", ..visit };
            waiting.extend(interpolations(visit.node).into_iter().map(in_braces));
            let mut has_next = !is_text(visit.node) && cursor.goto_first_child();
            while has_next {
                if cursor.node().is_error() || cursor.node().is_missing() {
                    outline.guessed.insert(cursor.node().start_position().row + 1);
                }
                if cursor.node().is_named() {
                    let field = cursor.field_name().unwrap_or_default();
                    waiting.push(Visit { node: cursor.node(), parent: visit.node, field, ..visit });
                }
                has_next = cursor.goto_next_sibling();
            }
            waiting[first..].reverse();
        }
        for ranges in [&mut outline.decisions, &mut outline.turns] {
            ranges.retain(|range| !outline.splices.iter().any(|splice| splice.cuts(range)));
        }
        outline.decisions.sort_by_key(|range| (range.start, range.end));
        outline.unread.sort_unstable();
        (outline, visits)
    }

    fn add_unit(&mut self, lines: Range<usize>) {
        match self.units.last_mut() {
            Some(last) if last.end > lines.start => last.end = lines.end,
            _ => self.units.push(lines),
        }
    }

    /// A branch that wasn't read may end in the head of a loop or an `if`, whose body the next statement then is.
    fn beside_splices(&self, node: Node, shape: Shape) -> Option<Shape> {
        match shape {
            _ if self.is_cut(&node.byte_range()) => None,
            Shape::Listed if self.splices.iter().any(|splice| splice.next == node.start_byte()) => {
                (node.kind() != "declaration").then_some(Shape::Lone)
            }
            _ => Some(shape),
        }
    }

    fn enter(&mut self, source: &Source, visit: &mut Visit) {
        let (node, grammar) = (visit.node, source.language.grammar());
        if grammar.functions.contains(&node.kind()) {
            self.functions.push((full_name(source, node), node.byte_range()));
            visit.function = Some(self.functions.len() - 1);
        }
        // An error may hold whole functions that were read well, but what lies loose in it is anyone's guess.
        visit.is_spared = (visit.is_spared && !(visit.parent.is_error() && grammar.functions.contains(&node.kind())))
            || node.is_error()
            || is_message(source, visit);
        visit.is_fixed |= shows_its_text(node);
        let shape = match source.language {
            Language::Python => python_shape(visit),
            Language::Rust => rust_shape(visit),
            _ => c_shape(source, visit).and_then(|shape| self.beside_splices(node, shape)),
        };
        if let Some(shape) = shape {
            self.statements.push(Statement { range: node.byte_range(), shape });
            visit.statement = Some(self.statements.len() - 1);
        }
        if visit.is_fixed || visit.parent.is_error() {
            return;
        }
        let is_literal =
            |node: &Node| grammar.numbers.contains(&node.kind()) || ["true", "false"].contains(&node.kind());
        let decision = condition(source, node).filter(|it| !is_literal(it) && !has_fixed_head(source, node));
        self.decisions.extend(decision.filter(|_| !visit.is_spared).map(|it| it.byte_range()));
        let field = |name| node.child_by_field_name(name).map(|it| it.byte_range());
        match (source.language, node.kind()) {
            (Language::Python, "while_statement") => self.turns.extend(field("condition")),
            (Language::Python, "for_statement" | "for_in_clause") if !is_async(node) && !is_bounded(source, node) => {
                self.iterables.extend(field("right"))
            }
            (Language::Python, _) => {}
            (_, "goto_statement") if shape.is_some() => self.turns.push(node.byte_range()),
            (_, kind) if grammar.loops.contains(&kind) || kind == "loop_expression" => self.turns.extend(field("body")),
            _ => {}
        }
    }
}

pub(crate) fn parse(source: &Source) -> (Tree, Vec<Splice>) {
    let tree = source.language.parse(&source.text);
    if !source.language.is_c_family() || !tree.root_node().has_error() {
        return (tree, Vec::new());
    }
    let (text, splices) = readable(&source.text);
    (source.language.parse(text), splices)
}

/// A loop over `range(3)`, `range(len(items))` or a literal ends by itself, and counting would slow the innermost most.
fn is_bounded(source: &Source, looping: Node) -> bool {
    fn arguments<'a>(source: &Source, call: Node<'a>, name: &str) -> Option<Vec<Node<'a>>> {
        let function = call.child_by_field_name("function")?;
        call.child_by_field_name("arguments").filter(|_| source.of(function) == name).map(parts)
    }
    let is_small = |bound: &Node| {
        (bound.kind() == "integer" && bound.byte_range().len() <= 2) || arguments(source, *bound, "len").is_some()
    };
    looping.child_by_field_name("right").is_some_and(|over| {
        (over.kind() == "tuple" && !source.of(over).contains('*'))
            || arguments(source, over, "range").is_some_and(|bounds| bounds.iter().all(is_small))
    })
}

pub(crate) fn is_async(node: Node) -> bool {
    node.child(0).is_some_and(|first| first.kind() == "async")
}

fn is_text(node: Node) -> bool {
    ["string", "concatenated_string", "string_literal", "user_defined_literal"].contains(&node.kind())
}

/// The named children that aren't comments.
pub(crate) fn parts<'a>(node: Node<'a>) -> Vec<Node<'a>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn previous(node: Node) -> Option<Node> {
    std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling).find(|it| !it.kind().contains("comment"))
}

/// The expression that a branch or a loop tests, if it is one that can be negated.
pub(crate) fn condition<'a>(source: &Source, node: Node<'a>) -> Option<Node<'a>> {
    if !source.language.grammar().conditionals.contains(&node.kind()) {
        return None;
    }
    let tested = match (source.language, node.kind()) {
        (Language::Python, "conditional_expression") => *parts(node).get(1)?,
        (Language::Python, "if_clause") => *parts(node).first()?,
        // GNU's `a ?: b` gives the value that it tests.
        (_, "conditional_expression") => {
            node.child_by_field_name("consequence").and(node.child_by_field_name("condition"))?
        }
        _ => node.child_by_field_name("condition")?,
    };
    let has_own_brackets =
        source.language.is_c_family() && !["for_statement", "conditional_expression"].contains(&node.kind());
    let tested = if has_own_brackets { *parts(tested).last()? } else { tested };
    (!["declaration", "let_condition", "let_chain"].contains(&tested.kind()) && !tested.has_error()).then_some(tested)
}

/// "Class.method", "space::function".
fn full_name(source: &Source, function: Node) -> String {
    let grammar = source.language.grammar();
    let name = |node: Node| {
        let declared = std::iter::successors(node.child_by_field_name("declarator"), |it| {
            it.child_by_field_name("declarator")
                .or_else(|| parts(*it).pop().filter(|_| it.kind().ends_with("_declarator")))
        });
        let named = node.child_by_field_name("name").or(declared.last()).or(node.child_by_field_name("type"))?;
        Some(source.of(named))
    };
    let is_named =
        |node: &Node| grammar.functions.contains(&node.kind()) || grammar.containers.0.contains(&node.kind());
    let mut names: Vec<_> =
        std::iter::successors(Some(function), Node::parent).filter(is_named).filter_map(name).collect();
    names.reverse();
    names.join(grammar.containers.1)
}

fn is_inert(source: &Source, Visit { node, parent, field, .. }: &Visit) -> bool {
    let tested = || node.child_by_field_name("condition").map_or("", |it| source.of(it));
    let is_test = |it: Node| {
        let words = source.of(it).split_whitespace().collect::<String>();
        words.ends_with("test]") || words.starts_with("#[cfg(test)")
    };
    node.kind().contains("comment")
        || source.language.grammar().inert.contains(&node.kind())
        || match (source.language, node.kind()) {
            (Language::Python, "expression_statement") => {
                matches!(parts(*node)[..], [only] if is_text(only) || only.kind() == "ellipsis")
                    || source.of(*node).starts_with("__all__")
            }
            // The grammar takes Python 3.15's `lazy` for a stray word, and nothing may come between the two.
            (Language::Python, "import_statement" | "import_from_statement") => {
                previous(*node).is_some_and(|it| source.of(it) == "lazy")
            }
            (Language::Python, "if_statement") => {
                node.child_by_field_name("alternative").is_none()
                    && (tested().ends_with("TYPE_CHECKING")
                        || (tested().contains("__main__") && tested().contains("==")))
            }
            (Language::Rust, "function_item" | "mod_item" | "impl_item") => {
                let before = std::iter::successors(previous(*node), |it| previous(*it));
                before.take_while(|it| it.kind() == "attribute_item").any(is_test)
            }
            _ => *field == "condition" && parent.kind().starts_with("preproc_"),
        }
}

fn is_message(source: &Source, Visit { node, parent, .. }: &Visit) -> bool {
    let called = || Some(source.of(parts(*node).first()?.child_by_field_name("function")?));
    // C libraries have macros of their own for these, which mostly expand to nothing.
    let is_own = |name: &str| {
        source.language.is_c_family()
            && (name.split('_').any(|word| word.eq_ignore_ascii_case("assert"))
                || (is_macro_name(name) && name.contains("DEBUG")))
    };
    match node.kind() {
        "assert_statement" => true,
        "expression_statement" => called()
            .and_then(|name| name.rsplit(['.', ':']).next())
            .is_some_and(|name| MESSAGES.contains(&name) || is_own(name)),
        _ => ["raise_statement", "throw_statement"].contains(&parent.kind()),
    }
}

fn python_shape(Visit { node, parent, .. }: &Visit) -> Option<Shape> {
    let is_statement = ["module", "block"].contains(&parent.kind())
        && (node.kind().ends_with("_statement") || node.kind().ends_with("_definition"));
    let is_compound =
        || node.kind() == "decorated_definition" || parts(*node).iter().any(|part| part.kind() == "block");
    is_statement.then(|| if is_compound() { Shape::Compound } else { Shape::Listed })
}

/// Whether a Rust expression reads the same at the end of a block, which `match a {..} + 1` does not.
pub(crate) fn fits_in_block(node: Node) -> bool {
    !std::iter::successors(node.child(0), |it| it.child(0)).any(|it| RUST_BLOCKS.contains(&it.kind()))
}

/// Also settles whether the node is fixed.
fn rust_shape(visit: &mut Visit) -> Option<Shape> {
    let Visit { node, parent, field, .. } = *visit;
    if (parent.kind(), field) == ("function_item", "body") {
        visit.is_fixed = false;
        return Some(Shape::Body);
    }
    let kind = node.kind();
    visit.is_fixed |=
        kind.ends_with("_item") || kind == "const_block" || (parent.kind(), field) == ("array_expression", "length");
    let shape = match (parent.kind(), field, kind) {
        _ if visit.is_fixed || node.is_error() => return None,
        ("block", _, "let_declaration") => node.child_by_field_name("value").map(|_| Shape::Listed),
        ("block", _, "label" | "empty_statement" | "use_declaration" | "extern_crate_declaration") => None,
        ("block", ..) => Some(Shape::Listed),
        ("match_arm", "value", _) | ("closure_expression", "body", _) => {
            (kind != "block" && fits_in_block(node)).then_some(Shape::Lone)
        }
        _ => None,
    };
    // An attribute such as `cfg` would pass from the statement to its probe.
    shape.filter(|_| previous(node).is_none_or(|it| it.kind() != "attribute_item"))
}

fn has_qualifier(source: &Source, node: Node, words: &[&str]) -> bool {
    let is_qualifier = |part: &&Node| ["type_qualifier", "storage_class_specifier"].contains(&part.kind());
    parts(node).iter().filter(is_qualifier).any(|part| words.contains(&source.of(*part)))
}

/// OpenMP wants its loops' heads as they are, and `if constexpr` a constant.
fn has_fixed_head(source: &Source, node: Node) -> bool {
    source.language.is_c_family()
        && node.kind().ends_with("_statement")
        && (previous(node).is_some_and(|it| it.kind() == "preproc_call")
            || node.child(1).is_some_and(|it| it.kind() == "constexpr"))
}

fn needs_constant_value(source: &Source, declaration: Node) -> bool {
    let has = |words: &[&str]| has_qualifier(source, declaration, words);
    let is_number = |part: &Node| part.child_by_field_name("value").is_some_and(|it| it.kind() == "number_literal");
    // In C++ a `const` with a constant value may size an array or name a template.
    has(&["static", "constexpr", "thread_local", "_Thread_local"])
        || (source.language == Language::Cpp && has(&["const"]) && parts(declaration).iter().any(is_number))
}

/// Also settles whether the node is fixed.
fn c_shape(source: &Source, visit: &mut Visit) -> Option<Shape> {
    let Visit { node, parent, field, .. } = *visit;
    if (parent.kind(), field, node.kind()) == ("function_definition", "body", "compound_statement") {
        // A loop made of a macro reads as a function within a function.
        let is_nested = parent.parent().is_some_and(|it| it.kind() == "compound_statement");
        visit.is_fixed = has_qualifier(source, parent, &["constexpr", "consteval"]) || (is_nested && visit.is_fixed);
        return (!visit.is_fixed).then_some(Shape::Body);
    }
    let is_branch = ["body", "consequence", "alternative"].contains(&field);
    visit.is_fixed |= C_CONSTANTS.contains(&node.kind())
        || matches!((parent.kind(), field), ("case_statement", "value") | ("array_declarator", "size"))
        || (["for_statement", "if_statement"].contains(&parent.kind()) && !is_branch && has_fixed_head(source, parent))
        || (node.kind() == "declaration" && needs_constant_value(source, node));
    let runs = match node.kind() {
        "declaration" => parts(node).iter().any(|part| part.kind() == "init_declarator"),
        kind => C_STATEMENTS.contains(&kind) && source.of(node) != ";",
    };
    // What follows a pragma or an unread macro may be its body, and nothing must come between them.
    let is_broken =
        |it: Node| it.is_error() || (it.has_error() && ["expression_statement", "declaration"].contains(&it.kind()));
    let may_be_body = || previous(node).is_some_and(|it| is_broken(it) || it.kind() == "preproc_call");
    if visit.is_fixed || !runs || is_broken(node) || may_be_body() {
        return None;
    }
    match parent.kind() {
        "compound_statement" | "case_statement" => Some(Shape::Listed),
        kind if kind.starts_with("preproc_") => Some(Shape::Listed),
        _ if node.kind() == "declaration" => None,
        "else_clause" | "labeled_statement" => Some(Shape::Lone),
        _ => is_branch.then_some(Shape::Lone),
    }
}
