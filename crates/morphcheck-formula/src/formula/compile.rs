//! Turns Python's syntax tree into ours, refusing what formulas don't have.

use std::collections::BTreeSet;

use ruff_python_ast as py;
use ruff_text_size::{Ranged, TextRange};

use super::expr::{Collection, Comparison, Expr, Loop, Method, Node, Target};
use super::names::Scope;
use super::{Formula, Tolerance};
use crate::{Content, Problem, Setting, Span};
use morphcheck_value::{Complex, DType, Operator, Subscript, Value};

const MOST_LETTERS: usize = 10_000;
const MOST_DEPTH: usize = 100;

/// A formula's text and its place in the suite file.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub text: String,
    span: Span,
    /// Where the text starts in the file, if it stands there letter for letter.
    start: Option<usize>,
    /// It reaches the suite's subjects only through bindings, so that one called `mask` doesn't hide the function.
    pub(super) is_from_catalog: bool,
}

impl Source {
    pub fn of(setting: &Setting) -> Result<Self, Problem> {
        match &setting.content {
            Content::Text { text, start } => {
                Ok(Self { text: text.clone(), span: setting.span.clone(), start: *start, is_from_catalog: false })
            }
            _ => Err(setting.expected("a formula in quotes")),
        }
    }

    /// Text from elsewhere that `span` brought into the suite.
    pub fn borrowed(text: &str, span: &Span) -> Self {
        Self { text: text.into(), span: span.clone(), start: None, is_from_catalog: false }
    }

    pub fn from_catalog(text: &str, span: &Span) -> Self {
        Self { is_from_catalog: true, ..Self::borrowed(text, span) }
    }

    fn within(&self, range: TextRange) -> Span {
        let offset = |at: usize| self.text.floor_char_boundary(at);
        offset(range.start().into())..offset(range.end().into())
    }

    fn locate(&self, range: TextRange) -> Span {
        let within = self.within(range);
        self.start.map_or_else(|| self.span.clone(), |start| start + within.start..start + within.end)
    }

    pub(super) fn parse(&self) -> Result<py::Expr, Problem> {
        if self.text.len() > MOST_LETTERS || self.text.trim().is_empty() {
            return Err(Problem::new("a formula must have from 1 to 10,000 bytes").at(&self.span));
        }
        // This mode lets a formula run over several lines.
        let parsed = ruff_python_parser::parse_parenthesized_expression_range(
            &self.text,
            TextRange::up_to((self.text.len() as u32).into()),
        );
        parsed.map(|parsed| *parsed.into_syntax().body).map_err(|error| {
            let problem =
                Problem::new(format!("not a valid formula: {}", error.error)).at(&self.locate(error.location));
            match self.text[self.within(error.location)].trim() {
                "=" => problem.help("write == to compare"),
                "&" | "&&" | "|" | "||" | "!" => problem.help("formulas are Python: write and, or, not"),
                _ => problem,
            }
        })
    }
}

pub(super) struct Compiler<'a> {
    pub scope: Scope<'a>,
    pub source: Source,
    pub slots: Vec<String>,
    /// The locals in sight, innermost last.
    pub visible: Vec<usize>,
    pub inputs: BTreeSet<usize>,
    pub callees: BTreeSet<usize>,
    pub is_driven: bool,
    depth: usize,
}

impl Formula {
    pub fn compile(holds: &Source, when: &[Source], tolerance: Tolerance, scope: Scope) -> Result<Self, Problem> {
        let mut compiler = Compiler::new(holds, scope);
        let when = compiler.preconditions(when)?;
        let holds = compiler.claim(&holds.parse()?)?;
        Ok(compiler.finish(holds, when, tolerance))
    }

    /// A relation that holds unless one of the calls in `calls` leaks memory.
    pub fn leak(calls: &Source, when: &[Source], scope: Scope) -> Result<Self, Problem> {
        let mut compiler = Compiler::new(calls, scope);
        let when = compiler.preconditions(when)?;
        let holds = compiler.expr(&calls.parse()?)?;
        Ok(Self { watches_memory: true, ..compiler.finish(holds, when, Tolerance::EXACT) })
    }

    pub(super) fn compile_value(source: &Source, scope: Scope) -> Result<Self, Problem> {
        let mut compiler = Compiler::new(source, scope);
        let value = compiler.expr(&source.parse()?)?;
        Ok(compiler.finish(value, Vec::new(), Tolerance::EXACT))
    }
}

impl<'a> Compiler<'a> {
    fn new(source: &Source, scope: Scope<'a>) -> Self {
        let (slots, visible, inputs, callees) = Default::default();
        Self { scope, source: source.clone(), slots, visible, inputs, callees, is_driven: false, depth: 0 }
    }

    /// Compiles each from its own source, and then goes back to the formula's.
    fn preconditions(&mut self, when: &[Source]) -> Result<Vec<Expr>, Problem> {
        let own = self.source.clone();
        let mut claims = Vec::new();
        for source in when {
            self.source = source.clone();
            claims.push(self.claim(&source.parse()?)?);
        }
        self.source = own;
        Ok(claims)
    }

    fn finish(self, holds: Expr, when: Vec<Expr>, tolerance: Tolerance) -> Formula {
        let (inputs, callees) = (Vec::from_iter(self.inputs), Vec::from_iter(self.callees));
        Formula {
            holds,
            script: None,
            search: None,
            watches_memory: false,
            is_driven: self.is_driven,
            is_from_catalog: self.source.is_from_catalog,
            may_refuse: false,
            has_results_as_inputs: false,
            vocabulary: self.scope.vocabulary,
            repeats: None,
            when,
            locals: self.slots,
            tolerance,
            inputs,
            callees,
        }
    }

    pub fn span(&self, syntax: &impl Ranged) -> Span {
        self.source.locate(syntax.range())
    }

    pub fn refuse<T>(&self, syntax: &impl Ranged, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem::new(message).at(&self.span(syntax)))
    }

    pub fn wrap(&self, syntax: &impl Ranged, node: Node) -> Expr {
        let words: Vec<_> = self.source.text[self.source.within(syntax.range())].split_whitespace().collect();
        Expr { node, span: self.span(syntax), text: words.join(" ") }
    }

    pub fn declare(&mut self, name: &str) -> usize {
        self.slots.push(name.into());
        self.visible.push(self.slots.len() - 1);
        self.slots.len() - 1
    }

    fn claim(&mut self, syntax: &py::Expr) -> Result<Expr, Problem> {
        let expr = self.expr(syntax)?;
        match expr.may_be_boolean() {
            true => Ok(expr),
            false => Err(Problem::new(format!("`{}` is not true or false", expr.text))
                .at(&expr.span)
                .help("compare it with something, as in f(x) == f(-x)")),
        }
    }

    pub fn expr(&mut self, syntax: &py::Expr) -> Result<Expr, Problem> {
        if self.depth == MOST_DEPTH {
            return self.refuse(syntax, format!("this formula nests more than {MOST_DEPTH} deep"));
        }
        self.depth += 1;
        let mut node = self.node(syntax)?;
        mark_repeats(&mut node);
        self.depth -= 1;
        Ok(self.wrap(syntax, node))
    }

    fn boxed(&mut self, syntax: &py::Expr) -> Result<Box<Expr>, Problem> {
        self.expr(syntax).map(Box::new)
    }

    /// Items of a collection or arguments of a call, where `*items` may stand.
    pub fn items<'s>(&mut self, items: impl IntoIterator<Item = &'s py::Expr>) -> Result<Vec<Expr>, Problem> {
        let item = |syntax: &py::Expr| match syntax {
            py::Expr::Starred(starred) => {
                self.boxed(&starred.value).map(|inner| self.wrap(syntax, Node::Spread(inner)))
            }
            _ => self.expr(syntax),
        };
        items.into_iter().map(item).collect()
    }

    fn node(&mut self, syntax: &py::Expr) -> Result<Node, Problem> {
        use py::Expr as Py;
        Ok(match syntax {
            Py::NoneLiteral(_) => Node::Constant(Value::None),
            Py::BooleanLiteral(flag) => Node::Constant(Value::Bool(flag.value)),
            Py::StringLiteral(text) => Node::Constant(Value::text(text.value.to_str())),
            Py::BytesLiteral(bytes) => Node::Constant(Value::Bytes(bytes.value.bytes().collect())),
            Py::NumberLiteral(number) => match &number.value {
                py::Number::Float(number) => Node::Constant(Value::Float(*number)),
                py::Number::Complex { real, imag } => Node::Constant(Value::Complex(Complex::new(*real, *imag))),
                py::Number::Int(number) if let Ok(number) = number.to_string().parse() => {
                    Node::Constant(Value::Int(number))
                }
                _ => return self.refuse(syntax, "formulas have integers of up to 128 bits"),
            },
            Py::Name(name) => self.name(name.id.as_str(), syntax)?,
            Py::Named(named) => {
                let value = self.boxed(&named.value)?;
                let Py::Name(name) = &*named.target else { return self.refuse(syntax, "only a name can be assigned") };
                Node::Assign(self.declare(name.id.as_str()), value)
            }
            Py::Attribute(access) if self.is_module(&access.value) => self.constant(access.attr.as_str(), syntax)?,
            Py::Attribute(access) => Node::Attribute(self.boxed(&access.value)?, access.attr.to_string()),
            Py::Call(call) => self.call(call)?,
            Py::List(list) => Node::Collect(Collection::List, self.items(&list.elts)?),
            Py::Tuple(tuple) => {
                let items = self.items(&tuple.elts)?;
                let constant =
                    |item: &Expr| if let Node::Constant(value) = &item.node { Some(value.clone()) } else { None };
                let constants = items.iter().map(constant).collect::<Option<Vec<_>>>();
                constants.map_or(Node::Collect(Collection::Tuple, items), |values| Node::Constant(Value::tuple(values)))
            }
            Py::Set(set) => Node::Collect(Collection::Set, self.items(&set.elts)?),
            Py::Dict(dict) => {
                let pairs = dict.items.iter().map(|item| self.pair(item.key.as_ref(), &item.value));
                Node::Collect(Collection::Dict, pairs.collect::<Result<_, _>>()?)
            }
            Py::ListComp(list) => {
                self.comprehension(Collection::List, &list.generators, |this| this.expr(&list.elt))?
            }
            Py::Generator(list) => {
                self.comprehension(Collection::List, &list.generators, |this| this.expr(&list.elt))?
            }
            Py::SetComp(set) => self.comprehension(Collection::Set, &set.generators, |this| this.expr(&set.elt))?,
            Py::DictComp(dict) => self.comprehension(Collection::Dict, &dict.generators, |this| {
                this.pair(dict.key.as_deref(), &dict.value)
            })?,
            Py::Subscript(access) => {
                let items =
                    access.slice.as_tuple_expr().map_or(std::slice::from_ref(&*access.slice), |tuple| &tuple.elts);
                let target = self.boxed(&access.value)?;
                let mut subscripts = items.iter().map(|item| self.subscript(item)).collect::<Result<Vec<_>, _>>()?;
                // In `x[t,]` a tuple is one index array, and not an index for each axis.
                if access.slice.is_tuple_expr() && matches!(subscripts[..], [Subscript::At(_)]) {
                    subscripts.push(Subscript::Ellipsis);
                }
                Node::Index(target, subscripts)
            }
            Py::UnaryOp(unary) => match unary.op {
                py::UnaryOp::Not => Node::Not(Box::new(self.claim(&unary.operand)?)),
                py::UnaryOp::USub => Node::Negate(self.boxed(&unary.operand)?),
                py::UnaryOp::Invert => Node::Invert(self.boxed(&unary.operand)?),
                py::UnaryOp::UAdd => self.expr(&unary.operand)?.node,
            },
            Py::BinOp(binary) => {
                let sides = [self.expr(&binary.left)?, self.expr(&binary.right)?];
                match operator(binary.op) {
                    Some(operator) => Node::Binary(operator, Box::new(sides)),
                    None => {
                        let name = "operator.matmul".into();
                        let method = Method { name, is_in_module: true, positional: 1, keywords: Vec::new() };
                        Node::Function(self.function("matmul", syntax)?, sides.into(), Some(Box::new(method)))
                    }
                }
            }
            Py::BoolOp(chain) => {
                let claims = chain.values.iter().map(|claim| self.claim(claim)).collect::<Result<_, _>>()?;
                let over = Box::new(self.wrap(syntax, Node::Collect(Collection::List, claims)));
                Node::Quantify { all: chain.op == py::BoolOp::And, over }
            }
            Py::If(choice) => {
                Node::If(Box::new([self.claim(&choice.test)?, self.expr(&choice.body)?, self.expr(&choice.orelse)?]))
            }
            Py::Compare(chain) => self.comparisons(chain)?,
            Py::Lambda(_) => return self.refuse(syntax, "formulas have no lambda; use a comprehension or a helper"),
            Py::FString(_) => return self.refuse(syntax, "formulas have no f-strings; use str(...) and +"),
            _ => return self.refuse(syntax, "formulas don't have this kind of expression"),
        })
    }

    fn comparisons(&mut self, chain: &py::ExprCompare) -> Result<Node, Problem> {
        let written = Vec::from_iter(std::iter::once(&*chain.left).chain(&chain.comparators));
        let mut sides = written.iter().map(|side| self.expr(side)).collect::<Result<Vec<_>, _>>()?;
        let is_dtype = |side: &Expr| matches!(&side.node, Node::Attribute(_, name) if name == "dtype");
        if sides.iter().any(is_dtype) {
            sides.iter_mut().for_each(spell_dtypes);
        }
        for (op, pair) in chain.ops.iter().zip(written.windows(2)) {
            let is_singleton = |side: &&py::Expr| side.is_none_literal_expr() || side.is_boolean_literal_expr();
            if matches!(op, py::CmpOp::Is | py::CmpOp::IsNot) && !pair.iter().any(is_singleton) {
                return self.refuse(chain, "formulas have values, not objects: `is` takes only None, True and False");
            }
        }
        let first = Box::new(sides.remove(0));
        Ok(Node::Compare(first, chain.ops.iter().map(|&op| comparison(op)).zip(sides).collect()))
    }

    fn pair(&mut self, key: Option<&py::Expr>, value: &py::Expr) -> Result<Expr, Problem> {
        let Some(key) = key else { return self.refuse(value, "join records with `|` instead of `**`") };
        let pair = vec![self.expr(key)?, self.expr(value)?];
        Ok(self.wrap(value, Node::Collect(Collection::Tuple, pair)))
    }

    fn subscript(&mut self, syntax: &py::Expr) -> Result<Subscript<Expr>, Problem> {
        Ok(match syntax {
            py::Expr::EllipsisLiteral(_) => Subscript::Ellipsis,
            py::Expr::Slice(slice) => {
                let mut part = |part: &Option<Box<py::Expr>>| match part {
                    Some(part) => self.expr(part),
                    None => Ok(self.wrap(syntax, Node::Constant(Value::None))),
                };
                Subscript::Slice([part(&slice.lower)?, part(&slice.upper)?, part(&slice.step)?])
            }
            _ => Subscript::At(self.expr(syntax)?),
        })
    }

    fn comprehension(
        &mut self,
        collection: Collection,
        clauses: &[py::Comprehension],
        element: impl FnOnce(&mut Self) -> Result<Expr, Problem>,
    ) -> Result<Node, Problem> {
        let outer = self.visible.len();
        let mut loops = Vec::new();
        for clause in clauses {
            let over = self.expr(&clause.iter)?;
            let target = self.target(&clause.target)?;
            let conditions = clause.ifs.iter().map(|condition| self.claim(condition)).collect::<Result<_, _>>()?;
            loops.push(Loop { target, over, conditions });
        }
        let element = Box::new(element(self)?);
        self.visible.truncate(outer);
        Ok(Node::Comprehension(collection, element, loops))
    }

    fn target(&mut self, syntax: &py::Expr) -> Result<Target, Problem> {
        let parts = match syntax {
            py::Expr::Name(name) => return Ok(Target::Slot(self.declare(name.id.as_str()))),
            py::Expr::Tuple(tuple) if tuple.elts.iter().all(|part| part.range().len() < 200.into()) => &tuple.elts,
            _ => return self.refuse(syntax, "a `for` needs a name or a tuple of names here"),
        };
        parts.iter().map(|part| self.target(part)).collect::<Result<_, _>>().map(Target::Unpack)
    }
}

/// A dtype is compared as text, so each of NumPy's spellings becomes its name.
fn spell_dtypes(expr: &mut Expr) {
    fn spelled(value: &Value) -> Value {
        match value.as_text().and_then(DType::spelled) {
            Some(dtype) => Value::text(dtype.name()),
            None => value.map_parts(|part| Ok(spelled(part))).unwrap_or_default(),
        }
    }
    match &mut expr.node {
        Node::Constant(value) => *value = spelled(value),
        Node::Collect(_, items) => items.iter_mut().for_each(spell_dtypes),
        _ => {}
    }
}

fn operator(op: py::Operator) -> Option<Operator> {
    Some(match op {
        py::Operator::Add => Operator::Add,
        py::Operator::Sub => Operator::Subtract,
        py::Operator::Mult => Operator::Multiply,
        py::Operator::Div => Operator::Divide,
        py::Operator::FloorDiv => Operator::FloorDivide,
        py::Operator::Mod => Operator::Modulo,
        py::Operator::Pow => Operator::Power,
        py::Operator::BitAnd => Operator::And,
        py::Operator::BitOr => Operator::Or,
        py::Operator::BitXor => Operator::Xor,
        py::Operator::LShift => Operator::ShiftLeft,
        py::Operator::RShift => Operator::ShiftRight,
        py::Operator::MatMult => return None,
    })
}

pub(super) fn comparison(op: py::CmpOp) -> Comparison {
    match op {
        py::CmpOp::Eq | py::CmpOp::Is => Comparison::Equal,
        py::CmpOp::NotEq | py::CmpOp::IsNot => Comparison::NotEqual,
        py::CmpOp::Lt => Comparison::Less,
        py::CmpOp::LtE => Comparison::AtMost,
        py::CmpOp::Gt => Comparison::Greater,
        py::CmpOp::GtE => Comparison::AtLeast,
        py::CmpOp::In => Comparison::In,
        py::CmpOp::NotIn => Comparison::NotIn,
    }
}

/// Sharing would make `f(x) == f(x)` and `[f(x) for _ in range(3)]` one call, and so hide a flaky subject.
fn mark_repeats(node: &mut Node) {
    let again = |expr: &mut Expr| {
        if expr.has(&|node| matches!(node, Node::Call(_))) && !matches!(expr.node, Node::Spread(_) | Node::Again(_)) {
            expr.node = Node::Again(Box::new(expr.clone()));
        }
    };
    let siblings: Vec<&mut Expr> = match node {
        Node::Compare(first, rest) => {
            std::iter::once(&mut **first).chain(rest.iter_mut().map(|it| &mut it.1)).collect()
        }
        Node::Binary(_, sides) => sides.iter_mut().collect(),
        Node::Collect(_, items) | Node::Function(_, items, _) => items.iter_mut().collect(),
        Node::Call(site) => site.args.iter_mut().collect(),
        Node::Comprehension(_, element, loops) => {
            let slots = Vec::from_iter(loops.iter().flat_map(|each| each.target.slots()));
            if !element.has(&|node| matches!(node, Node::Local(slot) if slots.iter().any(|first| slot >= first))) {
                again(element);
            }
            return;
        }
        _ => return,
    };
    let mut seen = BTreeSet::new();
    siblings.into_iter().filter(|it| !seen.insert(it.text.replace(' ', ""))).for_each(again);
}
