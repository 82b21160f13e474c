//! Whether a function's return value is part of its result, and as what.

use morphcheck_formula::{Problem, Setting};
use morphcheck_value::DType;

use super::declared::scalar_type;
use super::keys::{IGNORED, STRING};
use super::signature::{Returns, Signature};
use super::types::{Declaration, Passing, Type};

/// Whether every value of one integer type is one of another.
fn holds(wide: DType, narrow: DType) -> bool {
    wide.int_range().zip(narrow.int_range()).is_some_and(|(wide, narrow)| wide.0 <= narrow.0 && narrow.1 <= wide.1)
}

/// Such as `unsigned char *`, which may or may not be a text.
fn is_byte_pointer(real: &Declaration) -> bool {
    real.passing == Passing::Pointer && matches!(real.kind, Type::Number(DType::U8 | DType::I8))
}

/// `real` is the prototype's result, if known. Beside the outputs of stated `args`, it counts only if `returns` is stated,
/// or with `is_wanted`.
pub fn returns(
    table: &Setting,
    function: &str,
    real: Option<&Declaration>,
    signature: &Signature,
    is_wanted: bool,
) -> Result<Option<Returns>, Problem> {
    let writes = signature.data().any(|(_, data)| data.is_written);
    let is_wanted = is_wanted || !writes || signature.inferred.is_some();
    let own = real.and_then(|real| match (real.passing, &real.kind) {
        (_, kind) if kind.obstacle().is_some() => real.scalar().map(Returns::Number),
        (Passing::Pointer, Type::Char) => Some(Returns::Pointer(Type::String)),
        (Passing::Pointer, kind) => kind.dtype().is_none().then(|| Returns::Pointer(kind.clone())),
        (Passing::Span(_), Type::Char) => Some(Returns::Packed(Type::String)),
        (Passing::Span(_), kind) => Some(Returns::Packed(Type::Vector(kind.clone().into()))),
        (_, kind) => {
            Some(kind.dtype().filter(|it| !it.is_complex()).map_or(Returns::Packed(kind.clone()), Returns::Number))
        }
    });
    let found = match table.get("returns").map(|it| (it, it.as_text())) {
        Some((_, Some(IGNORED))) => None,
        Some((stated, text)) => {
            let said = if text == Some(STRING) {
                Returns::Pointer(Type::String)
            } else {
                Returns::Number(scalar_type(stated)?)
            };
            let Some(real) = real else { return Ok(Some(said)) };
            let is_loose = matches!(real.kind, Type::Char | Type::Enum(..));
            Some(match (said, own) {
                (Returns::Number(said), Some(Returns::Number(own)))
                    if is_loose && !said.is_float() && said.size() >= own.size() =>
                {
                    Returns::Number(said)
                }
                (Returns::Number(said), Some(Returns::Number(own)))
                    if said == own || holds(said, own) || (said, own) == (DType::F64, DType::F32) =>
                {
                    Returns::Number(said)
                }
                (Returns::Pointer(_), Some(own @ (Returns::Pointer(Type::String) | Returns::Packed(Type::String)))) => {
                    own
                }
                (said @ Returns::Pointer(_), None) if is_byte_pointer(real) => said,
                _ => {
                    let problem = stated.problem(format!("`{function}` returns {real}, and `returns` says {stated}"));
                    let word = real.scalar().map_or(STRING, DType::name);
                    let instead = if writes { format!("write \"{word}\"") } else { "leave `returns` out".into() };
                    return Err(problem.help(format!("{instead}: the prototype settles it")));
                }
            })
        }
        // A function that writes through a pointer and returns one mostly returns the same.
        None => own.filter(|own| is_wanted && !(writes && matches!(own, Returns::Pointer(_)))),
    };
    if found.is_some() || writes {
        return Ok(found);
    }
    let place = table.get("args").unwrap_or(table);
    Err(match real.filter(|it| it.kind != Type::Void && table.get("returns").is_none()) {
        Some(real) if is_byte_pointer(real) => place
            .problem(format!("`{function}` returns {real}, of no known length"))
            .help("if that is a text that ends in a NUL, state `returns = \"string\"`"),
        Some(real) => place
            .problem(format!("`{function}` returns {real}, of which no value can be made"))
            .help("it can return numbers, enums, strings, vectors, spans, arrays, tuples and structs of those"),
        None => place
            .problem("this function has no result")
            .help("add \"output\" to `args`, or state `returns = \"double\"`"),
    })
}
