//! Values as the bytes of C and C++ types, and back.
//!
//! A plain type is packed as it lies in memory. Any other is its parts in order, after their number if that can vary;
//! `shim.rs` writes the code for the other side.

use morphcheck_formula::{Answer, Call};
use morphcheck_value::{Array, DType, Value};

use super::types::Type;

/// A byte that is no part of valid UTF-8 stands in a text as the private-use character this far above it, so that it
/// reaches the next call as it left the last.
const STRAY_BYTES: u32 = 0x10_FE00;

pub fn text_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len() + 1);
    for letter in text.chars() {
        match u32::from(letter).wrapping_sub(STRAY_BYTES) {
            stray @ 0x80..=0xff => bytes.push(stray as u8),
            _ => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub fn up_to_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&it| it == 0).next().unwrap_or(bytes)
}

fn misuse(kind: &Type, value: &Value) -> Answer {
    Answer::Misused(format!("takes {kind}, and was given {}", value.kind()))
}

pub fn unfit(dtype: DType) -> Answer {
    Answer::Declined(format!("takes {dtype}, which a value doesn't fit"))
}

/// One number, as an array without axes.
pub fn number(value: &Value, kind: &Type, dtype: DType) -> Result<Array, Answer> {
    let value = match (kind, value.as_text()) {
        (Type::Enum(_, names), Some(name)) => {
            let known = Vec::from_iter(names.iter().map(|it| it.0.as_str())).join(", ");
            let found = names.iter().find(|it| Some(it.0.as_str()) == name.rsplit("::").next());
            let unknown = || Answer::Misused(format!("takes one of {known}, and was given {value}"));
            Value::Int(found.ok_or_else(unknown)?.1.into())
        }
        (Type::Char, Some(text)) => match text_bytes(text)[..] {
            [byte] => Value::Int(byte.into()),
            _ => return Err(Answer::Declined("takes one char, which a text doesn't fit".into())),
        },
        _ if value.as_float().is_some() || value.as_complex().is_some() => value.clone(),
        _ => return Err(Answer::Misused(format!("takes a number, and was given {}", value.kind()))),
    };
    match (kind, value.as_int()) {
        (Type::Char, Some(code @ -128..=255)) => Ok(Array::from_bytes(dtype, vec![], vec![code as u8])),
        (Type::Enum(_, names), Some(code)) if !is_member(code, names) => {
            Err(Answer::Declined("takes an enum, which lacks a value".into()))
        }
        _ => Array::from_scalars(dtype, vec![], &[value]).map_err(|_| unfit(dtype)),
    }
}

/// Flags may be combined.
fn is_member(code: i128, names: &[(String, i64)]) -> bool {
    let values = || names.iter().map(|it| i128::from(it.1));
    let are_flags = values().all(|it| it.count_ones() <= 1) && values().any(|it| it >= 4);
    values().any(|it| it == code) || (are_flags && code & !values().fold(0, |all, it| all | it) == 0)
}

fn items(value: &Value, kind: &Type) -> Result<Vec<Value>, Answer> {
    match value {
        Value::List(_) | Value::Tuple(_) | Value::Set(_) | Value::Array(_) | Value::Bytes(_) => {
            value.items().map_err(|_| misuse(kind, value))
        }
        Value::Record(record) if record.is_tuple => value.items().map_err(|_| misuse(kind, value)),
        _ => Err(misuse(kind, value)),
    }
}

/// The elements of a sequence one after another, and their number. An array of any shape counts as its numbers.
pub fn pack_each(value: &Value, item: &Type, whole: &Type, into: &mut Vec<u8>) -> Result<usize, Answer> {
    let (bytes, count) = match (value, item.dtype()) {
        (Value::Text(text), Some(DType::U8)) => (text_bytes(text), None),
        (Value::Bytes(bytes), Some(DType::U8)) => (bytes.to_vec(), None),
        (Value::Array(array), Some(dtype)) if !array.shape().is_empty() && !matches!(item, Type::Enum(..)) => {
            (array.cast(dtype).map_err(|_| unfit(dtype))?.bytes().to_vec(), Some(array.len()))
        }
        _ => {
            let items = items(value, whole)?;
            return items.iter().try_for_each(|it| pack(it, item, into)).map(|()| items.len());
        }
    };
    into.extend(&bytes);
    Ok(count.unwrap_or(bytes.len()))
}

fn fields(value: &Value, kind: &Type, names: &[&str]) -> Result<Vec<Value>, Answer> {
    let found = match value {
        Value::Record(record) if !record.is_tuple && !names.contains(&"") => {
            let named = names.iter().map(|name| record.field(name).cloned()).collect::<Option<Vec<_>>>();
            named.filter(|it| it.len() == record.fields.len())
        }
        _ => Some(items(value, kind)?).filter(|it| it.len() == names.len()),
    };
    let listed = if names.contains(&"") { String::new() } else { format!(" with the fields {}", names.join(", ")) };
    found.ok_or_else(|| Answer::Misused(format!("takes {kind}{listed}, and was given {value:#}")))
}

pub fn pack(value: &Value, kind: &Type, into: &mut Vec<u8>) -> Result<(), Answer> {
    let start = into.len();
    match kind {
        _ if let Some(dtype) = kind.dtype() => into.extend(number(value, kind, dtype)?.bytes()),
        Type::Array(item, length) => match pack_each(value, item, kind, into)? {
            count if count == *length => {}
            count if count < *length && **item == Type::Char => into.resize(start + length, 0),
            _ => return Err(Answer::Declined(format!("takes {length} elements, and was given another number"))),
        },
        Type::Vector(_) | Type::String => {
            into.extend(0_u64.to_ne_bytes());
            let item = if let Type::Vector(item) = kind { item } else { &Type::Char };
            let count = pack_each(value, item, kind, into)? as u64;
            into[start..][..8].copy_from_slice(&count.to_ne_bytes());
        }
        Type::Optional(item) => {
            into.extend(u64::from(!value.is_none()).to_ne_bytes());
            if !value.is_none() {
                pack(value, item, into)?;
            }
        }
        Type::Tuple(parts) => {
            let values = fields(value, kind, &vec![""; parts.len()])?;
            values.iter().zip(parts).try_for_each(|(value, part)| pack(value, part, into))?;
        }
        Type::Struct { fields: own, .. } => {
            let (size, names) = (kind.plain_size(), Vec::from_iter(own.iter().map(|it| it.name.as_str())));
            for (value, field) in fields(value, kind, &names)?.iter().zip(own) {
                into.resize(if size.is_some() { start + field.offset } else { into.len() }, 0);
                pack(value, &field.kind, into)?;
            }
            into.resize(size.map_or(into.len(), |size| start + size), 0);
        }
        _ => return Err(misuse(kind, value)),
    }
    Ok(())
}

/// Results take after the call's arguments, so that `f(f(x)) == x` compares like with like.
#[derive(Default)]
pub struct Likeness {
    /// Strings come back as bytes, since one was given so.
    pub has_byte_strings: bool,
    has_list: bool,
    /// Of the first array.
    shape: Option<Vec<usize>>,
}

impl Likeness {
    pub fn of(call: &Call, has_byte_strings: bool) -> Self {
        fn has_list(value: &Value) -> bool {
            matches!(value, Value::List(_)) || value.parts().any(has_list)
        }
        fn shape(value: &Value) -> Option<Vec<usize>> {
            value.as_array().map(|it| it.shape().to_vec()).or_else(|| value.parts().find_map(shape))
        }
        Self { has_byte_strings, has_list: call.values().any(has_list), shape: call.values().find_map(shape) }
    }

    pub fn string(&self, bytes: &[u8]) -> Value {
        if self.has_byte_strings {
            return Value::Bytes(bytes.into());
        }
        let stray = |&byte: &u8| char::from_u32(STRAY_BYTES + u32::from(byte));
        let letters = bytes.utf8_chunks().flat_map(|it| it.valid().chars().chain(it.invalid().iter().flat_map(stray)));
        Value::text(&String::from_iter(letters))
    }

    /// A result as a whole: a flat vector that is as long as the array that was given has its shape.
    pub fn shaped(&self, result: Value) -> Value {
        match (result.as_array(), &self.shape) {
            (Some(array), Some(shape)) if array.shape() == [shape.iter().product::<usize>()] => {
                array.reshaped(shape.clone()).into()
            }
            _ => result,
        }
    }

    pub fn unpack_each(&self, bytes: &mut &[u8], item: &Type, count: usize) -> Option<Value> {
        let Some(dtype) = item.dtype() else {
            let list = Value::list((0..count).map(|_| self.unpack(bytes, item)).collect::<Option<Vec<_>>>()?);
            let is_grid = self.shape.as_ref().is_some_and(|it| it.len() > 1)
                && count > 0
                && list.parts().all(|it| it.as_array().is_some());
            let stacked = list.numbers().ok().filter(|_| is_grid);
            let rebuilt = |it: &Array| Array::from_bytes(it.dtype(), it.shape().to_vec(), it.bytes().to_vec());
            return Some(stacked.map_or(list, |it| rebuilt(&it).into()));
        };
        let own = bytes.split_off(..count.checked_mul(dtype.size())?)?;
        let array = || Value::from(Array::from_bytes(dtype, vec![count], own.to_vec()));
        Some(match (&self.shape, self.has_list) {
            (Some(_), _) => array(),
            (None, true) => Value::list(array().items().ok()?),
            (None, false) if *item == Type::Char => self.string(own),
            (None, false) if dtype == DType::U8 => Value::Bytes(own.into()),
            (None, false) => array(),
        })
    }

    /// None if the bytes end too soon, as they do only where the subject has broken its own result.
    pub fn unpack(&self, bytes: &mut &[u8], kind: &Type) -> Option<Value> {
        let mut count = || usize::try_from(u64::from_ne_bytes(bytes.split_off(..8)?.try_into().ok()?)).ok();
        match kind {
            Type::Vector(item) => count().and_then(|count| self.unpack_each(bytes, item, count)),
            Type::String => count().and_then(|count| Some(self.string(bytes.split_off(..count)?))),
            Type::Optional(item) => {
                if count()? == 0 {
                    Some(Value::None)
                } else {
                    self.unpack(bytes, item)
                }
            }
            Type::Array(item, length) if **item == Type::Char => {
                Some(self.string(up_to_nul(bytes.split_off(..*length)?)))
            }
            Type::Array(item, length) => self.unpack_each(bytes, item, *length),
            Type::Tuple(parts) => {
                parts.iter().map(|it| self.unpack(bytes, it)).collect::<Option<Vec<_>>>().map(Value::tuple)
            }
            Type::Struct { fields, .. } => {
                let whole = match kind.plain_size() {
                    Some(size) => Some(bytes.split_off(..size)?),
                    None => None,
                };
                let values = fields.iter().map(|field| match whole {
                    Some(whole) => Some((&*field.name, self.unpack(&mut whole.get(field.offset..)?, &field.kind)?)),
                    None => Some((&*field.name, self.unpack(bytes, &field.kind)?)),
                });
                values.collect::<Option<Vec<_>>>().map(Value::record)
            }
            _ => {
                let dtype = kind.dtype()?;
                Some(Array::from_bytes(dtype, vec![], bytes.split_off(..dtype.size())?.to_vec()).into())
            }
        }
    }
}
