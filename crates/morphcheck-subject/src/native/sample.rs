//! What a formula gives a native function, for commands that have to make up its calls.

use morphcheck::random::Rng;
use morphcheck_value::{Array, DType, Value};

use super::signature::{Parameter, Signature};
use super::size::Measure;
use super::types::Type;

const LETTERS: &[u8] = b"aabcxyzABZ0019   ,.-_/\"\\\n";

/// A parameter that a formula's argument goes to.
#[derive(Clone, Debug)]
pub struct Given {
    /// Empty if it has none.
    pub name: String,
    /// None for a pointer to any, and where it takes no numbers.
    pub dtype: Option<DType>,
    /// The axes that the function is told of; none for a number.
    pub rank: usize,
    /// Where a dtype and a rank don't say it all.
    kind: Option<Type>,
}

impl Given {
    pub(super) fn all(signature: &Signature) -> Vec<Self> {
        let measures = [Measure::Width, Measure::Height, Measure::Depth, Measure::Channels];
        let rank = |at| measures.iter().filter(|&&it| signature.passes_measure(at, &[it])).count().max(1);
        let given = |(at, name): (usize, &str)| {
            let (dtype, rank, kind) = match &signature.parameters[at] {
                Parameter::Array(it) if it.is_text => (None, 1, Some(Type::String)),
                Parameter::Array(it) => {
                    let rank = rank(if it.is_like_first { signature.first_input()? } else { at });
                    let fixed = it.fixed_shape().zip(it.dtype).map(|(shape, dtype)| {
                        shape.iter().rev().fold(Type::Number(dtype), |item, &length| Type::Array(item.into(), length))
                    });
                    (it.dtype, rank, fixed)
                }
                Parameter::Scalar { dtype, kind, .. } => {
                    (Some(*dtype), 0, matches!(kind, Type::Enum(..)).then(|| kind.clone()))
                }
                Parameter::Object(it) => match it.whole() {
                    Type::Vector(item) if let Type::Number(dtype) = *item => (Some(dtype), rank(at), None),
                    kind => (None, 1, Some(kind)),
                },
                _ => return None,
            };
            Some(Self { name: name.into(), dtype, rank, kind })
        };
        signature.given().filter_map(given).collect()
    }

    pub fn takes_any_numbers(&self) -> bool {
        self.kind.is_none()
    }

    /// A value of its type, unless any numbers will do. Sequences have this length.
    pub fn sample(&self, rng: &mut Rng, length: usize) -> Option<Value> {
        Some(sample(self.kind.as_ref()?, rng, length))
    }
}

fn text(rng: &mut Rng, length: usize) -> Value {
    Value::text(&String::from_iter((0..length).map(|_| char::from(LETTERS[rng.usize(..LETTERS.len())]))))
}

fn sample(kind: &Type, rng: &mut Rng, length: usize) -> Value {
    let inner = length.min(4);
    match kind {
        Type::Number(dtype) => {
            let (low, high) = dtype.int_range().unwrap_or((-9, 9));
            let whole = rng.i128(low.max(-9)..=high.min(9)) as f64;
            let number = if dtype.int_range().is_some() { whole } else { whole + rng.f64() };
            Array::from_floats(*dtype, vec![], &[number]).map(|it| it.item(0)).unwrap_or_default()
        }
        Type::Char => text(rng, 1),
        Type::String => text(rng, length),
        Type::Enum(_, names) => Value::Int(names[rng.usize(..names.len())].1.into()),
        Type::Array(item, count) if **item == Type::Char => text(rng, length.min(count.saturating_sub(1))),
        Type::Array(item, count) => Value::list((0..*count).map(|_| sample(item, rng, inner))),
        Type::Vector(item) => Value::list((0..length).map(|_| sample(item, rng, inner))),
        Type::Struct { fields, .. } => {
            Value::record(fields.iter().map(|it| (&*it.name, sample(&it.kind, rng, length))))
        }
        Type::Tuple(parts) => Value::tuple(parts.iter().map(|it| sample(it, rng, length))),
        Type::Optional(item) if rng.usize(..4) > 0 => sample(item, rng, length),
        _ => Value::None,
    }
}
