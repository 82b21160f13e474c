//! The compiled tree of a formula.

use std::sync::Arc;

use crate::driver::Driver;
use crate::functions::Function;
use crate::problem::Span;
use morphcheck_value::Value;
use morphcheck_value::arithmetic::Operator;
use morphcheck_value::index::Subscript;

#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    /// Equal, with NaN matching NaN and unlike kinds differing.
    Same,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
    Subset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    List,
    Tuple,
    Set,
    /// Its items are pairs of key and value.
    Dict,
}

#[derive(Clone, Debug)]
pub enum Node {
    Constant(Value),
    Input(usize),
    Local(usize),
    /// `(name := value)`.
    Assign(usize, Box<Expr>),
    /// Assigns to locals, then evaluates the body: a catalog's subject that is rebound to a formula.
    Bind(Vec<(usize, Expr)>, Box<Expr>),
    /// `call(f, ...)` of such a formula, whose arguments are in these locals.
    Inspect(Vec<usize>, Box<Expr>),
    Collect(Collection, Vec<Expr>),
    /// `*items`, among arguments or in a collection.
    Spread(Box<Expr>),
    Comprehension(Collection, Box<Expr>, Vec<Loop>),
    Negate(Box<Expr>),
    Invert(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    Index(Box<Expr>, Vec<Subscript<Expr>>),
    Attribute(Box<Expr>, String),
    /// With one argument for each parameter.
    Function(&'static Function, Vec<Expr>),
    Call(CallSite),
    /// The test, then the two branches.
    If(Box<[Expr; 3]>),
    Not(Box<Expr>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// `and` and `all`, or `or` and `any`, over a collection or an array.
    Quantify {
        all: bool,
        over: Box<Expr>,
    },
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub callee: usize,
    pub args: Vec<Expr>,
    /// A keyword without a name is `**record`.
    pub keywords: Vec<(Option<Arc<str>>, Expr)>,
    pub inspected: bool,
    pub driver: Option<&'static Driver>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub target: Target,
    pub over: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum Target {
    Slot(usize),
    Unpack(Vec<Target>),
}

impl Target {
    pub fn slots(&self) -> Vec<usize> {
        match self {
            Self::Slot(slot) => vec![*slot],
            Self::Unpack(targets) => targets.iter().flat_map(Self::slots).collect(),
        }
    }
}

impl Expr {
    /// False where the form alone shows that the value can't be true or false.
    pub fn may_be_boolean(&self) -> bool {
        match &self.node {
            Node::Constant(value) => value.flag().is_ok(),
            Node::Negate(_) | Node::Collect(..) | Node::Comprehension(..) => false,
            Node::Binary(operator, _) => matches!(operator, Operator::And | Operator::Or | Operator::Xor),
            _ => true,
        }
    }

    /// Whether it is a claim by its form, so that its comparisons take the tolerance. `!=` isn't one, since as a claim
    /// it says that some element differs, and `all(a != b)` must say that each does.
    pub fn is_claim(&self) -> bool {
        match &self.node {
            Node::Binary(Operator::And, sides) => sides.iter().all(Self::is_claim),
            Node::Compare(_, rest) => rest.iter().all(|(comparison, _)| *comparison != Comparison::NotEqual),
            Node::Quantify { .. } => true,
            _ => false,
        }
    }
}
