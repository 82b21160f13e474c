//! What the names in a formula mean: locals, then a catalog entry's bindings, the suite's names, and the built-in ones.

use ruff_python_ast as py;

use super::compile::{Compiler, Source};
use super::expr::{CallSite, Comparison, Expr, Method, Node};
use crate::driver::Driver;
use crate::functions::{AS_ARRAY, Function, takes_array};
use crate::problem::nearest;
use crate::{Callee, Problem, Vocabulary};
use morphcheck_value::{DType, Value};

/// Functions that decide for themselves how their arguments are evaluated.
pub const SPECIAL_FORMS: [(&str, &str); 6] = [
    ("all(claims)", "every claim, or every element, is true"),
    ("any(claims)", "some claim, or some element, is true"),
    ("subset(a, b)", "every item of a is in b"),
    ("same(a, b)", "a == b, with NaN matching NaN"),
    ("identical(a, b)", "same(a, b), with equal types, dtypes and shapes, and no tolerance"),
    ("call(f, *args)", "a call that is never shared, with .result, .args and .kwargs afterwards, and .raised"),
];

const CONSTANTS: [(&str, f64); 5] = [
    ("pi", std::f64::consts::PI),
    ("tau", std::f64::consts::TAU),
    ("e", std::f64::consts::E),
    ("inf", f64::INFINITY),
    ("nan", f64::NAN),
];

/// An array's methods that are NumPy's function, and not the one that has the name alone.
const NUMPY_METHODS: [&str; 4] = ["min", "max", "round", "transpose"];
/// In Python these methods change their object, and give None.
const IN_PLACE: [&str; 3] = ["sort", "reverse", "append"];

/// The names under which a catalog entry's subject gets its arguments, when it is rebound to a formula.
const BOUND_PARAMETERS: [&str; 2] = ["x", "s"];

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub vocabulary: Vocabulary,
    /// By index. Of two with one name the first is meant; those that the formula can't see have none.
    pub inputs: &'a [&'a str],
    pub callees: &'a [Callee],
    /// A catalog entry's names, and the formulas that the suite gives them.
    pub bindings: &'a [(String, Source)],
}

impl<'a> Scope<'a> {
    fn binding(&self, name: &str) -> Option<&'a Source> {
        self.bindings.iter().find(|(other, _)| other == name).map(|(_, source)| source)
    }

    fn callee(&self, name: &str) -> Option<usize> {
        self.callees.iter().position(|callee| callee.name == name)
    }
}

impl Compiler<'_> {
    fn local(&self, name: &str) -> Option<usize> {
        self.visible.iter().rev().copied().find(|&slot| self.slots[slot] == name)
    }

    fn is_value(&self, name: &str) -> bool {
        self.local(name).is_some() || self.scope.inputs.contains(&name)
    }

    /// NumPy users write `np.rot90(x)`.
    pub fn is_module(&self, syntax: &py::Expr) -> bool {
        let name = syntax.as_name_expr().map(|name| name.id.as_str());
        name.is_some_and(|name| ["np", "numpy", "math"].contains(&name) && !self.is_value(name))
    }

    pub fn name(&mut self, name: &str, syntax: &py::Expr) -> Result<Node, Problem> {
        if let Some(slot) = self.local(name) {
            Ok(Node::Local(slot))
        } else if let Some(source) = self.scope.binding(name) {
            Ok(self.inline(source, &[])?.0.node)
        } else if let Some(input) = self.scope.inputs.iter().position(|&other| other == name) {
            self.inputs.insert(input);
            Ok(Node::Input(input))
        } else if self.scope.callee(name).is_some() {
            self.refuse(syntax, format!("`{name}` is a function; call it, as in {name}(x)"))
        } else {
            self.constant(name, syntax)
        }
    }

    pub fn constant(&self, name: &str, syntax: &py::Expr) -> Result<Node, Problem> {
        let value = match (name, CONSTANTS.iter().find(|(other, _)| *other == name)) {
            (_, Some(&(_, number))) => Value::Float(number),
            ("newaxis", _) => Value::None,
            ("float", _) => Value::text("float64"),
            ("int", _) => Value::text("int64"),
            ("complex", _) => Value::text("complex128"),
            _ if DType::named(name).is_ok() => Value::text(name),
            _ => {
                let locals = self.visible.iter().map(|&slot| self.slots[slot].as_str());
                let inputs = self.scope.inputs.iter().copied().filter(|name| !name.is_empty());
                let valid =
                    inputs.chain(locals).chain(CONSTANTS.map(|(name, _)| name)).chain(["True", "False", "None"]);
                return Err(Problem::unknown("input", name, valid).at(&self.span(syntax)));
            }
        };
        Ok(Node::Constant(value))
    }

    /// Compiles a binding in the suite's own scope, with a fresh local for each of `parameters`.
    fn inline(&mut self, source: &Source, parameters: &[&str]) -> Result<(Expr, Vec<usize>), Problem> {
        let outer = (
            std::mem::replace(&mut self.source, source.clone()),
            std::mem::take(&mut self.visible),
            std::mem::take(&mut self.scope.bindings),
        );
        let slots = parameters.iter().map(|name| self.declare(name)).collect();
        let body = self.expr(&source.parse()?)?;
        (self.source, self.visible, self.scope.bindings) = outer;
        Ok((body, slots))
    }

    pub fn function(&self, name: &str, syntax: &py::Expr) -> Result<&'static Function, Problem> {
        self.scope.vocabulary.function(name).ok_or_else(|| {
            let own: Vec<_> = self.scope.callees.iter().map(|callee| callee.name.as_str()).collect();
            let special = SPECIAL_FORMS.iter().filter_map(|(signature, _)| signature.split('(').next());
            let special = special.chain(self.scope.vocabulary.drivers().map(|it| it.name()));
            let built_in: Vec<&str> =
                special.chain(self.scope.vocabulary.functions().flat_map(|f| f.names())).collect();
            let all = own.iter().chain(&built_in).copied();
            let guess = nearest(name, all).map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
            let own = if own.is_empty() { "none".into() } else { own.join(", ") };
            let help =
                format!("{guess}subjects and helpers: {own}; `morphcheck catalog functions` lists the built-in ones");
            Problem::new(format!("unknown function `{name}`")).at(&self.span(syntax)).help(help)
        })
    }

    pub fn call(&mut self, call: &py::ExprCall) -> Result<Node, Problem> {
        let mut args: Vec<_> = call.arguments.args.iter().collect();
        let (mut prefix, mut is_numpy) = ("", false);
        let name = match &*call.func {
            py::Expr::Name(name)
                if self.is_value(name.id.as_str()) && self.scope.vocabulary.function(&name.id).is_none() =>
            {
                return self.refuse(name, format!("`{}` is a value, not a function", name.id));
            }
            py::Expr::Name(name)
                if self.scope.binding(&name.id).is_some()
                    || (self.scope.callee(&name.id).is_some() && !self.source.is_from_catalog) =>
            {
                return self.subject_call(&call.func, &args, call, false);
            }
            py::Expr::Name(name) => name.id.as_str(),
            py::Expr::Attribute(method) => {
                let name = method.attr.as_str();
                match &*method.value {
                    py::Expr::Name(module) if self.is_module(&method.value) => {
                        is_numpy = module.id.as_str() != "math";
                        prefix = if is_numpy { "np." } else { "" };
                    }
                    py::Expr::Attribute(inner) if self.is_module(&inner.value) => {
                        if inner.attr.as_str() != "linalg" || !["norm", "matmul"].contains(&name) {
                            return self
                                .refuse(method, format!("formulas don't have {}.{name}; use a helper", inner.attr));
                        }
                        (prefix, is_numpy) = ("np.linalg.", true);
                    }
                    _ if IN_PLACE.contains(&name) => {
                        return self.refuse(method, format!("in Python .{name}() gives None; write {name}(xs)"));
                    }
                    object => {
                        args.insert(0, object);
                        prefix = if NUMPY_METHODS.contains(&name) { "np." } else { "" };
                    }
                }
                name
            }
            other => return self.refuse(other, "only a named function can be called"),
        };
        match (name, args.as_slice(), call.arguments.keywords.is_empty()) {
            ("all" | "any", [over], true) => {
                Ok(Node::Quantify { all: name == "all", over: Box::new(self.expr(over)?) })
            }
            ("subset" | "issubset" | "same" | "identical", [left, right], true) => {
                let comparison = match name {
                    "same" => Comparison::Same,
                    "identical" => Comparison::Identical,
                    _ => Comparison::Subset,
                };
                Ok(Node::Compare(Box::new(self.expr(left)?), vec![(comparison, self.expr(right)?)]))
            }
            ("call", [callee, args @ ..], _) => self.subject_call(callee, args, call, true),
            _ if let Some(driver) = self.scope.vocabulary.driver(name) => self.driven_call(driver, &args, call),
            _ => match SPECIAL_FORMS.iter().find(|(signature, _)| signature.split('(').next() == Some(name)) {
                Some((signature, _)) => self.refuse(call, format!("write this as {signature}")),
                None => {
                    let function = self.scope.vocabulary.function(&format!("{prefix}{name}"));
                    let function = function.map_or_else(|| self.function(name, &call.func), Ok)?;
                    let is_method = args.len() > call.arguments.args.len();
                    let method = (is_numpy || is_method).then(|| Method {
                        name: if is_numpy { format!("{prefix}{name}") } else { name.into() },
                        is_in_module: is_numpy,
                        positional: args.len().saturating_sub(1),
                        keywords: Vec::from_iter(
                            call.arguments.keywords.iter().flat_map(|it| &it.arg).map(|it| it.to_string()),
                        ),
                    });
                    self.function_call(function, &args, call, is_numpy && takes_array(name), method)
                }
            },
        }
    }

    fn subject_call(
        &mut self,
        callee: &py::Expr,
        args: &[&py::Expr],
        call: &py::ExprCall,
        inspected: bool,
    ) -> Result<Node, Problem> {
        let written = callee.as_name_expr().map_or("", |name| name.id.as_str());
        let binding = self.scope.binding(written);
        let args = self.items(args.iter().copied())?;
        let name = binding.map_or(written, |source| source.text.trim());
        if let Some(callee) = self.scope.callee(name) {
            self.callees.insert(callee);
            let keyword = |keyword: &py::Keyword| {
                Ok((keyword.arg.as_ref().map(|arg| arg.as_str().into()), self.expr(&keyword.value)?))
            };
            let keywords = call.arguments.keywords.iter().map(keyword).collect::<Result<_, Problem>>()?;
            return Ok(Node::Call(CallSite { callee, args, keywords, inspected, driver: None }));
        }
        let is_name = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let Some(source) = binding.filter(|_| !is_name) else {
            let valid = self.scope.callees.iter().map(|callee| callee.name.as_str());
            return Err(Problem::unknown("subject", name, valid).at(&self.span(callee)));
        };
        let (body, slots) = self.inline(source, &BOUND_PARAMETERS[..args.len().min(BOUND_PARAMETERS.len())])?;
        let body = if inspected { self.wrap(call, Node::Inspect(slots.clone(), Box::new(body))) } else { body };
        Ok(Node::Bind(slots.into_iter().zip(args).collect(), Box::new(body)))
    }

    fn driven_call(
        &mut self,
        driver: &'static Driver,
        args: &[&py::Expr],
        call: &py::ExprCall,
    ) -> Result<Node, Problem> {
        let is_whole = args.len() == 1 + driver.parameters().count() && call.arguments.keywords.is_empty();
        let node =
            args.split_first().filter(|_| is_whole).map(|(callee, args)| self.subject_call(callee, args, call, false));
        match node.transpose()? {
            Some(Node::Call(site)) if !site.args.iter().any(|arg| matches!(arg.node, Node::Spread(_))) => {
                self.is_driven = true;
                Ok(Node::Call(CallSite { driver: Some(driver), ..site }))
            }
            _ => self.refuse(call, format!("write this as {}, with the name of a subject first", driver.signature)),
        }
    }

    fn function_call(
        &mut self,
        function: &'static Function,
        args: &[&py::Expr],
        call: &py::ExprCall,
        wants_array: bool,
        method: Option<Method>,
    ) -> Result<Node, Problem> {
        let usage = |message: String| Problem::new(message).help(format!("write it as {}", function.signature));
        let parameters = function.parameters();
        let mut bound: Vec<Option<Expr>> = parameters.iter().map(|_| None).collect();
        let mut given = self.items(args.iter().copied())?.into_iter();
        for (slot, (name, _)) in bound.iter_mut().zip(&parameters).take(function.positional()) {
            *slot = match name.starts_with('*') {
                true => Some(self.wrap(call, Node::Collect(super::expr::Collection::List, given.by_ref().collect()))),
                false => given.next(),
            };
        }
        if let Some(spread) = bound.iter().flatten().find(|given| matches!(given.node, Node::Spread(_))) {
            return Err(usage("this function's arguments can't be given with `*`".into()).at(&spread.span));
        }
        if let Some(extra) = given.next() {
            return Err(usage("too many arguments".into()).at(&extra.span));
        }
        for keyword in &call.arguments.keywords {
            let name = keyword.arg.as_ref().map_or("**", |name| name.as_str());
            let unknown =
                || Problem::unknown("keyword", name, parameters.iter().map(|&(name, _)| name)).at(&self.span(keyword));
            let position = parameters.iter().position(|&(other, _)| other == name).ok_or_else(unknown)?;
            if bound[position].replace(self.expr(&keyword.value)?).is_some() {
                return Err(usage(format!("`{name}` is given twice")).at(&self.span(keyword)));
            }
        }
        if wants_array
            && !parameters[0].0.starts_with('*')
            && let Some(first) = bound[0].take()
        {
            let (span, text) = (first.span.clone(), first.text.clone());
            bound[0] = Some(Expr { node: Node::Function(&AS_ARRAY, vec![first], None), span, text });
        }
        let span = self.span(call);
        let filled = bound.into_iter().zip(parameters).map(|(given, (name, default))| match (given, default) {
            (Some(given), _) => Ok(given),
            (None, Some(default)) => Ok(self.inline(&Source::borrowed(default, &span), &[])?.0),
            (None, None) => Err(usage(format!("the argument `{name}` is missing")).at(&span)),
        });
        Ok(Node::Function(function, filled.collect::<Result<_, _>>()?, method.map(Box::new)))
    }
}
