//! Sizes in `args`: a number, a measure of an array, a scalar, or a formula of those.

use morphcheck_formula::{Problem, Setting};
use ruff_python_ast::{Expr, Number, Operator};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Measure {
    Width,
    Height,
    Depth,
    Channels,
    Length,
    LengthBytes,
    Stride,
    StrideBytes,
}

pub const MEASURES: [(&str, Measure); 8] = [
    ("width", Measure::Width),
    ("height", Measure::Height),
    ("depth", Measure::Depth),
    ("channels", Measure::Channels),
    ("length", Measure::Length),
    ("length-bytes", Measure::LengthBytes),
    ("stride", Measure::Stride),
    ("stride-bytes", Measure::StrideBytes),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Remainder,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Size {
    Fixed(i64),
    /// The value of the scalar at this position.
    Scalar(usize),
    /// A measure of the array at this position.
    Of(usize, Measure),
    Computed(Operation, Box<[Size; 2]>),
}

/// What a name stands for, with the array in front of its dot if it has one.
pub type Lookup<'a> = &'a dyn Fn(Option<&str>, &str) -> Result<Size, Problem>;

impl Size {
    pub fn parse(setting: &Setting, lookup: Lookup) -> Result<Self, Problem> {
        let Some(text) = setting.as_text() else { return setting.count(0, 1 << 30).map(|it| Self::Fixed(it as i64)) };
        // An array may have any name, so these are not always Python.
        if let Some(Ok(size)) = text.rsplit_once('.').map(|(array, name)| lookup(Some(array), name)) {
            return Ok(size);
        }
        let python = MEASURES.iter().fold(text.to_owned(), |text, it| text.replace(it.0, &identifier(it.0)));
        let parsed = ruff_python_parser::parse_expression(python.trim());
        let size = parsed.map_err(|_| unfit()).and_then(|it| Self::of(it.expr(), lookup));
        size.map_err(|problem| problem.at(&setting.span))
    }

    fn of(expression: &Expr, lookup: Lookup) -> Result<Self, Problem> {
        let computed = |operation, [left, right]: [&Expr; 2]| {
            Ok(Self::Computed(operation, Box::new([Self::of(left, lookup)?, Self::of(right, lookup)?])))
        };
        let named = |array, name: &str| {
            lookup(array, MEASURES.iter().find(|it| identifier(it.0) == name).map_or(name, |it| it.0))
        };
        match expression {
            Expr::NumberLiteral(it) if let Number::Int(count) = &it.value => {
                count.as_i64().map(Self::Fixed).ok_or_else(unfit)
            }
            Expr::Name(name) => named(None, &name.id),
            Expr::Attribute(it) if let Expr::Name(array) = &*it.value => named(Some(&array.id), &it.attr),
            Expr::BinOp(it) => {
                let operation = match it.op {
                    Operator::Add => Operation::Add,
                    Operator::Sub => Operation::Subtract,
                    Operator::Mult => Operation::Multiply,
                    Operator::FloorDiv => Operation::FloorDivide,
                    Operator::Mod => Operation::Remainder,
                    Operator::Div => return Err(Problem::new("a size is a whole number").help("divide with //")),
                    _ => return Err(unfit()),
                };
                computed(operation, [&it.left, &it.right])
            }
            Expr::Call(it) if let (Expr::Name(name), [left, right]) = (&*it.func, &*it.arguments.args) => {
                match name.id.as_str() {
                    "min" => computed(Operation::Min, [left, right]),
                    "max" => computed(Operation::Max, [left, right]),
                    _ => Err(unfit()),
                }
            }
            _ => Err(unfit()),
        }
    }

    /// None if it divides by zero or overflows. `leaf` gives scalars and measures.
    pub fn value(&self, leaf: &impl Fn(&Self) -> Option<i128>) -> Option<i128> {
        let (operation, left, right) = match self {
            Self::Fixed(count) => return Some((*count).into()),
            Self::Computed(operation, sides) => (operation, sides[0].value(leaf)?, sides[1].value(leaf)?),
            _ => return leaf(self),
        };
        let floor = || Some(left.checked_div(right)? - i128::from(left % right != 0 && (left < 0) != (right < 0)));
        match operation {
            Operation::Add => left.checked_add(right),
            Operation::Subtract => left.checked_sub(right),
            Operation::Multiply => left.checked_mul(right),
            Operation::FloorDivide => floor(),
            Operation::Remainder => Some(left - floor()? * right),
            Operation::Min => Some(left.min(right)),
            Operation::Max => Some(left.max(right)),
        }
    }

    pub fn mentions(&self, array: usize, measures: &[Measure]) -> bool {
        match self {
            Self::Of(of, measure) => *of == array && measures.contains(measure),
            Self::Computed(_, sides) => sides.iter().any(|it| it.mentions(array, measures)),
            _ => false,
        }
    }
}

/// A measure's word as Python can parse it.
fn identifier(measure: &str) -> String {
    measure.replace('-', "_")
}

fn unfit() -> Problem {
    Problem::new("this is no size").help("a size has whole numbers, names, + - * // %, min(a, b) and max(a, b)")
}
