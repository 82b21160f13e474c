//! Reads and rewrites formulas by their syntax trees. A rewritten formula keeps the rest of its text as it was.

use std::ops::Range;

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{CmpOp, Expr, ExprContext, Operator, UnaryOp};
use ruff_text_size::Ranged;

use super::compile::{Source, comparison};
use crate::{Comparison, Problem};

pub struct Tree<'a> {
    text: &'a str,
    root: Expr,
}

/// One place where a name stands. Attributes and keywords are no names.
pub struct Name<'a> {
    pub text: &'a str,
    /// It is given a value here, by `:=` or by a comprehension.
    pub is_assigned: bool,
    /// How many arguments it is called with, if it is called.
    pub arguments: Option<usize>,
    range: Range<usize>,
}

#[derive(Default)]
struct Nodes<'a>(Vec<&'a Expr>);

impl<'a> Visitor<'a> for Nodes<'a> {
    fn visit_expr(&mut self, node: &'a Expr) {
        self.0.push(node);
        walk_expr(self, node);
    }
}

fn range(node: &Expr) -> Range<usize> {
    node.range().into()
}

fn is_number(node: &Expr) -> bool {
    match node {
        Expr::UnaryOp(signed) => signed.op == UnaryOp::USub && is_number(&signed.operand),
        Expr::BinOp(sum) => is_number(&sum.left) && is_number(&sum.right),
        other => other.is_number_literal_expr(),
    }
}

/// The formula, in brackets unless it can stand beside any operator as it is.
pub fn operand(formula: &str) -> Result<String, Problem> {
    let is_atom = match Tree::parse(formula)?.root {
        Expr::Name(_) | Expr::Call(_) | Expr::Attribute(_) | Expr::Subscript(_) | Expr::StringLiteral(_) => true,
        Expr::BinOp(_) => false,
        other => is_number(&other),
    };
    Ok(if is_atom { formula.into() } else { format!("({formula})") })
}

impl<'a> Tree<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Problem> {
        Ok(Self { text, root: Source::borrowed(text, &(0..0)).parse()? })
    }

    fn nodes(&self) -> Vec<&Expr> {
        let mut nodes = Nodes::default();
        nodes.visit_expr(&self.root);
        nodes.0
    }

    fn edited(&self, mut edits: Vec<(Range<usize>, String)>) -> String {
        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut text = self.text.to_owned();
        for (range, new) in edits {
            text.replace_range(range, &new);
        }
        text
    }

    /// From left to right.
    pub fn names(&self) -> Vec<Name<'a>> {
        let nodes = self.nodes();
        let calls = || nodes.iter().filter_map(|node| node.as_call_expr());
        let name = |node: &&Expr| {
            Some(Name {
                text: &self.text[range(node)],
                is_assigned: node.as_name_expr()?.ctx == ExprContext::Store,
                arguments: calls().find(|call| call.func.range() == node.range()).map(|it| it.arguments.args.len()),
                range: range(node),
            })
        };
        let mut names = Vec::from_iter(nodes.iter().filter_map(name));
        names.sort_by_key(|name| name.range.start);
        names
    }

    /// With each name that `meanings` has replaced by its formula.
    pub fn substitute(&self, meanings: &[(&str, impl AsRef<str>)]) -> Result<String, Problem> {
        let mut edits = Vec::new();
        for name in self.names() {
            if let Some((_, meaning)) = meanings.iter().find(|(other, _)| *other == name.text) {
                edits.push((name.range, operand(meaning.as_ref())?));
            }
        }
        Ok(self.edited(edits))
    }

    /// With a subscript, such as `[0]`, after each call of `function`.
    pub fn subscript_calls(&self, function: &str, subscript: &str) -> String {
        let is_meant = |node: &&Expr| node.as_call_expr().is_some_and(|call| &self.text[range(&call.func)] == function);
        let ends = self.nodes().into_iter().filter(is_meant).map(|call| range(call).end);
        self.edited(ends.map(|end| (end..end, subscript.into())).collect())
    }

    /// The two sides, if the whole formula is one equation.
    pub fn equation(&self) -> Option<[&'a str; 2]> {
        let sides = self.root.as_compare_expr().filter(|it| *it.ops == [CmpOp::Eq])?;
        Some([&self.text[range(&sides.left)], &self.text[range(&sides.comparators[0])]])
    }

    /// The same, where the equation may also be written with `same`.
    pub fn sides(&self) -> Option<[&'a str; 2]> {
        match self.root.as_call_expr().map(|call| (&self.text[range(&call.func)], &*call.arguments.args)) {
            Some(("same", [left, right])) => Some([&self.text[range(left)], &self.text[range(right)]]),
            _ => self.equation(),
        }
    }

    /// How it compares the two sides that are written so, unless a `not` may turn that round.
    pub fn comparison_of(&self, left: &str, right: &str) -> Option<Comparison> {
        let (nodes, text) = (self.nodes(), |node: &Expr| &self.text[range(node)]);
        let is_negated = nodes.iter().filter_map(|it| it.as_unary_op_expr()).any(|it| it.op == UnaryOp::Not);
        let mut all = nodes.iter().filter_map(|it| it.as_compare_expr()).filter(|_| !is_negated);
        all.find(|it| [text(&it.left), text(&it.comparators[0])] == [left, right]).map(|it| comparison(it.ops[0]))
    }

    /// The formula that `:=` gives this name.
    pub fn value_of(&self, name: &str) -> Option<&'a str> {
        let mut assignments = self.nodes().into_iter().filter_map(Expr::as_named_expr);
        assignments.find(|it| &self.text[range(&it.target)] == name).map(|it| &self.text[range(&it.value)])
    }

    /// The fields that are read as `name.field`.
    pub fn attributes_of(&self, name: &str) -> Vec<String> {
        let attributes = self.nodes().into_iter().filter_map(Expr::as_attribute_expr);
        attributes.filter(|it| &self.text[range(&it.value)] == name).map(|it| it.attr.to_string()).collect()
    }

    /// Whether it adds, subtracts or multiplies anything but plain numbers.
    pub fn has_arithmetic(&self) -> bool {
        let is_sum = |node: &&Expr| {
            node.as_bin_op_expr().is_some_and(|it| matches!(it.op, Operator::Add | Operator::Sub | Operator::Mult))
        };
        self.nodes().into_iter().filter(is_sum).any(|node| !is_number(node))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(text: &str) -> Tree<'_> {
        Tree::parse(text).unwrap()
    }

    #[test]
    fn only_names_are_replaced_and_a_sum_gets_brackets() {
        let formula = tree("2 * x + y.x + g('x', x=x, é=radius)");
        let replaced = formula.substitute(&[("x", "a + 1"), ("radius", "-3"), ("y", "h(y)")]).unwrap();
        assert_eq!(replaced, "2 * (a + 1) + h(y).x + g('x', x=(a + 1), é=-3)");
    }

    #[test]
    fn an_equation_is_split_at_its_own_operator() {
        assert_eq!(tree("f(x == 0) == (y := g(' == '))").equation(), Some(["f(x == 0)", "y := g(' == ')"]));
        for other in ["a == b == c", "a == b and c", "a <= b", "not a == b"] {
            assert_eq!(tree(other).equation(), None, "{other}");
        }
    }

    #[test]
    fn nested_calls_each_get_their_subscript() {
        assert_eq!(tree("f(f(x)) == ff(x.f(1))").subscript_calls("f", "[0]"), "f(f(x)[0])[0] == ff(x.f(1))");
    }

    #[test]
    fn assignments_attributes_and_arithmetic_are_found() {
        let formula = tree("let(a := x[:n // 2]) and d.time < dd.speed and pad(a, 8 + 3)");
        assert_eq!((formula.value_of("a"), formula.value_of("x")), (Some("x[:n // 2]"), None));
        assert_eq!(formula.attributes_of("d"), ["time"]);
        assert!(!formula.has_arithmetic() && tree("2 * f(x)").has_arithmetic());
    }
}
