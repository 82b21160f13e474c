//! Finds every mutant of a source file.

mod constants;
mod expressions;
mod lookalikes;
mod statements;

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use crate::outline::{Outline, Visit, parse};
use crate::preprocessor::is_macro_name;
use crate::{Language, Operator, Source};

/// A comment with one of these keeps the mutants off its line. The second is mutmut's.
const OPT_OUTS: [&str; 2] = ["morphcheck: skip", "pragma: no mutate"];

/// How a C mutant can stand beside the original in one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Switch {
    Value,
    /// Only the truth of the value counts, so its type may change.
    Truth,
    Statement,
    /// The range is a loop's body, and the mutant leaves the loop after it.
    Leave,
    None,
}

#[derive(Clone, Debug)]
pub struct Mutation {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    /// The first byte that changes.
    pub place: usize,
    pub function: Option<String>,
    /// The statement that has to run for it to matter, if one with a probe does.
    pub statement: Option<usize>,
    pub(crate) switch: Switch,
}

impl Mutation {
    /// The text of `within`, which holds the range, with the change made.
    pub fn apply(&self, source: &Source, within: Range<usize>) -> String {
        [&source.text[within.start..self.range.start], &self.replacement, &source.text[self.range.end..within.end]]
            .concat()
    }

    pub fn apply_to_file(&self, source: &Source) -> String {
        self.apply(source, 0..source.text.len())
    }
}

#[derive(Clone, Debug)]
pub struct Seeded {
    pub outline: Outline,
    /// In the order of their places.
    pub mutations: Vec<Mutation>,
}

/// Collects the mutants of one node.
struct Seeder<'a> {
    source: &'a Source,
    outline: &'a Outline,
    visit: Visit<'a>,
    found: &'a mut Vec<Mutation>,
}

impl Seeder<'_> {
    fn add(&mut self, operator: Operator, range: Range<usize>, replacement: String, switch: Switch) {
        let (source, Visit { function, statement, is_fixed, .. }) = (self.source, self.visit);
        let same = source.text[range.clone()].chars().zip(replacement.chars()).take_while(|(old, new)| old == new);
        let place = range.start + same.map(|(letter, _)| letter.len_utf8()).sum::<usize>();
        // With `#define KB *1024`, `a + 64` is no expression in `a + 64 KB`, and brackets around it change the original.
        let is_guessed = matches!(switch, Switch::Value | Switch::Truth)
            && self.outline.guessed.range(source.line(range.start)..=source.line(range.end)).next().is_some();
        if source.text[range.clone()] != replacement {
            self.found.push(Mutation {
                operator,
                replacement: self.apart(&range, replacement),
                place: if operator == Operator::Oil { range.start } else { place },
                range,
                function: function.map(|function| self.outline.functions[function].0.clone()),
                statement,
                switch: if is_fixed || is_guessed { Switch::None } else { switch },
            });
        }
    }

    fn replace(&mut self, operator: Operator, node: Node, replacement: String, switch: Switch) {
        self.add(operator, node.byte_range(), replacement, switch);
    }

    /// Adds a space wherever `text`, put in place of `range`, would run into a neighbour: `a+-b` must not become `a--b`.
    fn apart(&self, range: &Range<usize>, text: String) -> String {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_sign = |letter: char| "+-*/%&|^<>".contains(letter);
        let gap = |left: Option<char>, right: Option<char>| match left.zip(right) {
            Some((a, b)) if (is_word(a) && is_word(b)) || (is_sign(a) && is_sign(b)) => " ",
            // In an f-string, two would stand for a brace.
            Some(('{', '{')) if self.source.language == Language::Python => " ",
            _ => "",
        };
        let before = gap(self.source.text[..range.start].chars().next_back(), text.chars().next());
        format!("{before}{text}{}", gap(text.chars().next_back(), self.source.text[range.end..].chars().next()))
    }

    /// Whether the node uses what, going by its capitals, is a C macro.
    fn is_macro_use(&self, node: Node) -> bool {
        let name = if node.kind() == "identifier" { Some(node) } else { node.child_by_field_name("function") };
        name.is_some_and(|name| is_macro_name(self.source.of(name)))
    }

    /// In brackets, unless it needs none anywhere.
    fn enclosed(&self, node: Node) -> String {
        let text = self.source.of(node);
        if self.source.language.grammar().primaries.contains(&node.kind()) { text.into() } else { format!("({text})") }
    }
}

pub fn seed(source: &Source) -> Seeded {
    let (tree, splices) = parse(source);
    let (outline, visits) = Outline::walk(source, &tree, splices);
    let variables = lookalikes::Variables::collect(source, &outline, &visits);
    let mut mutations = Vec::new();
    for &visit in visits.iter().filter(|visit| !visit.is_spared) {
        let mut seeder = Seeder { source, outline: &outline, visit, found: &mut mutations };
        expressions::seed(&mut seeder);
        constants::seed(&mut seeder);
        statements::seed(&mut seeder);
        variables.seed(&mut seeder);
        if visit.node.kind() == "preproc_arg" {
            mutations.extend(in_macro(source, &visit));
        }
    }
    let is_opted_out = |line: &str| {
        let marks: &[&str] = if source.language == Language::Python { &["#"] } else { &["//", "/*"] };
        let comment = marks.iter().filter_map(|mark| line.find(mark)).min().map_or("", |start| &line[start..]);
        OPT_OUTS.iter().any(|words| comment.contains(words))
    };
    let (opted_out, mut seen) = (Vec::from_iter(source.text.split('\n').map(is_opted_out)), HashSet::new());
    mutations.retain(|it| {
        !opted_out[source.line(it.place) - 1]
            && !outline.is_cut(&it.range)
            && seen.insert((it.range.clone(), it.replacement.clone()))
    });
    mutations.sort_by_key(|mutation| (mutation.place, mutation.operator));
    Seeded { outline, mutations }
}

/// The grammar leaves a macro's body as text, so it is read again as the body of a function.
fn in_macro(source: &Source, visit: &Visit) -> Vec<Mutation> {
    const HEAD: &str = "void f(void) { ";
    let (body, start) = (source.of(visit.node), visit.node.start_byte());
    let wrapped = Source::new(source.language, format!("{HEAD}{body}\n; }}"));
    if body.contains('#') || source.language.parse(&wrapped.text).root_node().has_error() {
        return Vec::new();
    }
    let name = visit.parent.child_by_field_name("name").map(|name| source.of(name).to_owned());
    let moved = |offset: usize| offset - HEAD.len() + start;
    let inside = seed(&wrapped).mutations.into_iter().filter(|it| it.range.end <= HEAD.len() + body.len());
    let in_place = |it: Mutation| Mutation {
        range: moved(it.range.start)..moved(it.range.end),
        place: moved(it.place),
        function: name.clone(),
        statement: None,
        switch: Switch::None,
        ..it
    };
    inside.map(in_place).collect()
}

#[cfg(test)]
mod tests;
