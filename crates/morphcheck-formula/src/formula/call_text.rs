//! Rewrites the calls of `f` in a catalog formula, for a subject with other parameters.

use std::fmt;

use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_text_size::Ranged;

use super::compile::Source;
use crate::Problem;

/// What a formula takes from a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// `f(x)`.
    Plain,
    /// The rest are of `call(f, x)`: an attribute, `.args[0]`, or `.kwargs['out']`.
    Attribute(String),
    Argument(usize),
    Keyword(String),
}

/// A call of `f`, whose arguments are formulas.
pub struct CallText {
    pub args: Vec<String>,
    pub keywords: Vec<(String, String)>,
    /// A dict of further keywords.
    pub spread: Option<String>,
    pub reading: Reading,
}

impl fmt::Display for CallText {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let keywords = self.keywords.iter().map(|(name, value)| format!("{name}={value}"));
        let all = self.args.iter().cloned().chain(keywords).chain(self.spread.iter().map(|it| format!("**{it}")));
        let all = Vec::from_iter(all).join(", ");
        match &self.reading {
            Reading::Plain => write!(out, "f({all})"),
            Reading::Attribute(name) => write!(out, "call(f, {all}).{name}"),
            Reading::Argument(position) => write!(out, "call(f, {all}).args[{position}]"),
            Reading::Keyword(name) => write!(out, "call(f, {all}).kwargs['{name}']"),
        }
    }
}

fn is_named(node: &Expr, name: &str) -> bool {
    node.as_name_expr().is_some_and(|it| it.id.as_str() == name)
}

/// The call that a node is or reads.
fn as_call(node: &Expr) -> Option<(&ruff_python_ast::ExprCall, Reading)> {
    let (access, key) = match node {
        Expr::Call(call) => return is_named(&call.func, "f").then_some((call, Reading::Plain)),
        Expr::Subscript(item) => (item.value.as_attribute_expr()?, Some(&*item.slice)),
        other => (other.as_attribute_expr()?, None),
    };
    let call = access.value.as_call_expr().filter(|it| is_named(&it.func, "call"))?;
    let reading = match (access.attr.as_str(), key) {
        ("args", Some(key)) => Reading::Argument(key.as_number_literal_expr()?.value.as_int()?.as_usize()?),
        ("kwargs", Some(key)) => Reading::Keyword(key.as_string_literal_expr()?.value.to_str().into()),
        (name, None) => Reading::Attribute(name.into()),
        _ => return None,
    };
    Some((call, reading))
}

/// The outermost ones.
#[derive(Default)]
struct Calls<'a>(Vec<&'a Expr>);

impl<'a> Visitor<'a> for Calls<'a> {
    fn visit_expr(&mut self, node: &'a Expr) {
        if as_call(node).is_some() { self.0.push(node) } else { walk_expr(self, node) }
    }
}

type Rewrite<'a> = &'a dyn Fn(CallText) -> Result<String, Problem>;

/// Calls within a call's arguments are rewritten first.
pub fn rewrite_calls(formula: &str, rewrite: Rewrite) -> Result<String, Problem> {
    rewritten(formula, &Source::borrowed(formula, &(0..0)).parse()?, rewrite)
}

fn rewritten(formula: &str, root: &Expr, rewrite: Rewrite) -> Result<String, Problem> {
    let mut calls = Calls::default();
    calls.visit_expr(root);
    calls.0.sort_by_key(|it| it.start());
    let (mut text, mut done) = (String::new(), usize::from(root.start()));
    for (node, (call, reading)) in calls.0.iter().filter_map(|&node| Some((node, as_call(node)?))) {
        let args = call.arguments.args.iter().skip(usize::from(reading != Reading::Plain));
        let args = args.map(|it| rewritten(formula, it, rewrite)).collect::<Result<_, _>>()?;
        let named = call.arguments.keywords.iter().filter_map(|it| Some((it.arg.as_ref()?.to_string(), &it.value)));
        let keywords = named.map(|(name, it)| Ok((name, rewritten(formula, it, rewrite)?)));
        let keywords = keywords.collect::<Result<_, Problem>>()?;
        text += &formula[done..node.start().into()];
        text += &rewrite(CallText { args, keywords, spread: None, reading })?;
        done = node.end().into();
    }
    Ok(text + &formula[done..root.end().into()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_inspected_calls_are_rewritten_and_other_functions_are_not() {
        let further = |call: CallText| Ok(CallText { spread: Some("more".into()), ..call }.to_string());
        assert_eq!(
            rewrite_calls("same(call(f, x, out=g(f(x))).kwargs['out'], f((a, b))[0] + ff(x))", &further).unwrap(),
            "same(call(f, x, out=g(f(x, **more)), **more).kwargs['out'], f((a, b), **more)[0] + ff(x))"
        );
    }
}
