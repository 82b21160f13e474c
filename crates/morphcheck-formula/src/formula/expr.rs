//! The compiled tree of a formula.

use std::sync::Arc;

use crate::Span;
use crate::driver::Driver;
use crate::functions::Function;
use morphcheck_value::{Operator, Subscript, Value};

#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Comparison {
    Equal,
    NotEqual,
    /// Equal, with NaN matching NaN and unlike kinds differing.
    Same,
    /// The same, with equal types, dtypes and shapes, and no tolerance.
    Identical,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
    Subset,
}

impl Comparison {
    /// As Python writes it, unless it is written as a function.
    pub fn operator(self) -> Option<&'static str> {
        Some(match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
            Self::Same | Self::Identical | Self::Subset => return None,
        })
    }

    pub fn exactly<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Greater => a > b,
            Self::AtLeast => a >= b,
            Self::NotEqual => a != b,
            _ => a == b,
        }
    }

    pub fn is_order(self) -> bool {
        matches!(self, Self::Less | Self::AtMost | Self::Greater | Self::AtLeast)
    }

    pub fn is_strict(self) -> bool {
        matches!(self, Self::Less | Self::Greater)
    }

    pub fn is_negative(self) -> bool {
        matches!(self, Self::NotEqual | Self::NotIn)
    }

    pub fn matches_nan(self) -> bool {
        matches!(self, Self::Same | Self::Identical)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    List,
    Tuple,
    Set,
    /// Its items are pairs of key and value.
    Dict,
}

/// How a function was written as a method or as NumPy's, since an object has a meaning of its own for those.
#[derive(Clone, Debug)]
pub struct Method {
    /// As `sum` or `np.sum`.
    pub name: String,
    /// It is a module's function, and no method of the first argument.
    pub is_in_module: bool,
    /// How many arguments follow the object.
    pub positional: usize,
    pub keywords: Vec<String>,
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
    /// It repeats what stands beside it, as in `f(x) == f(x)`, so its calls are made anew each time.
    Again(Box<Expr>),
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
    Function(&'static Function, Vec<Expr>, Option<Box<Method>>),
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

impl CallSite {
    pub fn arguments(&self) -> impl Iterator<Item = &Expr> {
        self.args.iter().chain(self.keywords.iter().map(|(_, it)| it))
    }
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
    pub fn children(&self) -> Vec<&Self> {
        match &self.node {
            Node::Constant(_) | Node::Input(_) | Node::Local(_) => Vec::new(),
            Node::Assign(_, inner)
            | Node::Inspect(_, inner)
            | Node::Again(inner)
            | Node::Spread(inner)
            | Node::Negate(inner)
            | Node::Invert(inner)
            | Node::Attribute(inner, _)
            | Node::Not(inner)
            | Node::Quantify { over: inner, .. } => vec![inner],
            Node::Bind(arguments, body) => arguments.iter().map(|(_, it)| it).chain([&**body]).collect(),
            Node::Collect(_, items) | Node::Function(_, items, _) => items.iter().collect(),
            Node::Comprehension(_, element, loops) => {
                let own = loops.iter().flat_map(|each| std::iter::once(&each.over).chain(&each.conditions));
                own.chain([&**element]).collect()
            }
            Node::Binary(_, sides) => sides.iter().collect(),
            Node::If(parts) => parts.iter().collect(),
            Node::Index(target, subscripts) => {
                let parts = subscripts.iter().flat_map(|subscript| match subscript {
                    Subscript::Ellipsis => &[][..],
                    Subscript::At(at) => std::slice::from_ref(at),
                    Subscript::Slice(parts) => parts,
                });
                std::iter::once(&**target).chain(parts).collect()
            }
            Node::Call(site) => site.arguments().collect(),
            Node::Compare(first, rest) => std::iter::once(&**first).chain(rest.iter().map(|(_, it)| it)).collect(),
        }
    }

    pub fn has(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(&self.node) || self.children().into_iter().any(|child| child.has(test))
    }

    /// Whether the two name one object, as `x` and `x` do in `f(x, out=x)`.
    pub fn is_same_object(&self, other: &Self) -> bool {
        match (&self.node, &other.node) {
            (Node::Input(a), Node::Input(b)) | (Node::Local(a) | Node::Assign(a, _), Node::Local(b)) => a == b,
            (Node::Attribute(a, own), Node::Attribute(b, name)) => own == name && name != "T" && a.is_same_object(b),
            _ => false,
        }
    }

    /// False where the form alone shows that the value can't be true or false.
    pub fn may_be_boolean(&self) -> bool {
        match &self.node {
            Node::Constant(value) => value.flag().is_ok(),
            Node::Again(inner) => inner.may_be_boolean(),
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
            Node::Again(inner) => inner.is_claim(),
            _ => false,
        }
    }
}
