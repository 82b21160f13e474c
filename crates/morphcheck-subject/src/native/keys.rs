//! The keys of a native subject.

use morphcheck_formula::keys::names;
use morphcheck_formula::{Key, Takes};
use morphcheck_value::DType;

use super::size::MEASURES;

pub const ROLES: [&str; 3] = ["input", "output", "inout"];
pub const C_NAMES: [(&str, DType); 6] = [
    ("int", DType::I32),
    ("unsigned", DType::U32),
    ("long", DType::I64),
    ("size_t", DType::U64),
    ("float", DType::F32),
    ("double", DType::F64),
];
/// As a dtype or in `returns`: text that ends in a NUL.
pub const STRING: &str = "string";
/// In `returns`: the value is no part of the result.
pub const IGNORED: &str = "ignored";
/// At the end of a shape: the first input's axis of channels, if it has one.
pub const CHANNEL_AXIS: &str = "...";
pub const MOST_ALIGNMENT: u64 = 4096;

pub fn types() -> Vec<(&'static str, DType)> {
    let dtypes = DType::REAL.into_iter().filter(|&dtype| dtype != DType::F16);
    C_NAMES.into_iter().chain(dtypes.map(|dtype| (dtype.name(), dtype))).collect()
}

const TYPE: Takes = Takes::Shared("c-type", &Takes::Choice(|_| names(types())));
const WORD: Takes = Takes::Choice(|_| [ROLES.into(), names(MEASURES), names(types())].concat());
const DTYPE: Key = Key::new(
    "dtype",
    Takes::Either(&[TYPE, Takes::Choice(|_| vec![STRING])]),
    "The type of its elements, or \"string\" for text that ends in a NUL",
);
const SIZE: Takes = Takes::Either(&[Takes::Count(0, 1 << 30), Takes::Text]);
const SHAPE: Key = Key::new(
    "shape",
    Takes::Either(&[SIZE, Takes::List(&SIZE)]),
    "For each axis a number, a measure such as \"width\", a scalar's name, or a formula of those",
);
pub const KINDS: &[&[Key]] = &[
    &[Key::required("input", Takes::Text, "The name of a further array that is read"), DTYPE, SHAPE],
    &[Key::required("output", Takes::Text, "The name of an array that is written"), DTYPE, SHAPE],
    &[Key::required("inout", Takes::Text, "The name of an array that is changed into a result"), DTYPE, SHAPE],
    &[
        Key::required("scalar", Takes::Text, "The name of a number that a formula passes"),
        Key::new("type", TYPE, "Its type in C. Default: the prototype's"),
    ],
    &[
        Key::required(
            "value",
            Takes::Anything,
            "A constant: a number, an enumerator's name, a text or a struct's table",
        ),
        Key::new("type", TYPE, "Its type in C"),
    ],
];
pub const ARGS: Key = Key::new(
    "args",
    Takes::Either(&[
        Takes::List(&Takes::Shared(
            "argument",
            &Takes::Either(&[WORD, Takes::Matching("[-.+*/%(]"), Takes::Kinds(KINDS)]),
        )),
        Takes::Choice(|vocabulary| vocabulary.drivers().map(|it| it.native.name).collect()),
    ]),
    "The function's parameters, in order, or \"controller\". Default: what the prototype says",
);
pub const RETURNS: Key = Key::new(
    "returns",
    Takes::Either(&[TYPE, Takes::Choice(|_| vec![STRING, IGNORED])]),
    "The type of the return value, which makes it part of the result; or \"ignored\"",
);
pub const ROW_ALIGN: Key =
    Key::new("row-align", Takes::Count(1, MOST_ALIGNMENT), "Rows start at multiples of this many bytes");
pub const ALIGN: Key =
    Key::new("align", Takes::Count(1, MOST_ALIGNMENT), "Arrays start at multiples of this many bytes");
pub const CHANNELS: Key =
    Key::new("channels", Takes::Count(1, 4), "Its pixels have so many channels, packed, though no parameter says so");
pub const FLAGS: Key = Key::new("flags", Takes::OneOrMore(&Takes::Text), "Further words for the compiler");
pub const CMAKE: Key = Key::new("cmake", Takes::Text, "The CMake target whose sources, flags and libraries it needs");
pub const CMAKE_FLAGS: Key =
    Key::new("cmake-flags", Takes::OneOrMore(&Takes::Text), "Further words for configuring the CMake project");
pub const SETUP: Key = Key::new("setup", Takes::Text, "C or C++ statements to run once, before the first call");
pub const FREE: Key = Key::new("free", Takes::Text, "The function that releases what it returns, such as \"free\"");
