//! The types of array elements.

use std::fmt;

use crate::problem::Problem;

/// The order is that of the codes in the hosts' binary transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum DType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    C64,
    C128,
}

impl DType {
    pub const ALL: [Self; 14] = {
        use DType::*;
        [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64, C64, C128]
    };

    pub const REAL: [Self; 12] = {
        use DType::*;
        [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        [
            "bool",
            "uint8",
            "int8",
            "uint16",
            "int16",
            "uint32",
            "int32",
            "uint64",
            "int64",
            "float16",
            "float32",
            "float64",
            "complex64",
            "complex128",
        ][self as usize]
    }

    pub fn named(name: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|dtype| dtype.name() == name);
        found.ok_or_else(|| Problem::unknown("dtype", name, Self::ALL.map(Self::name)))
    }

    /// Where complex numbers have no meaning, as in an image or a C signature.
    pub fn real_named(name: &str) -> Result<Self, Problem> {
        let found = Self::REAL.into_iter().find(|dtype| dtype.name() == name);
        found.ok_or_else(|| Problem::unknown("dtype", name, Self::REAL.map(Self::name)))
    }

    /// Bytes per element.
    pub fn size(self) -> usize {
        [1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16][self as usize]
    }

    /// NumPy's letter for its kind.
    pub fn letter(self) -> char {
        self.name().chars().next().unwrap_or_default()
    }

    pub fn sized(letter: char, size: usize) -> Option<Self> {
        Self::REAL.into_iter().find(|dtype| (dtype.letter(), dtype.size()) == (letter, size))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_complex(self) -> bool {
        self >= Self::C64
    }

    /// The type of its real part.
    pub fn real(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            _ => self,
        }
    }

    /// The narrowest complex type that holds its values.
    pub fn complex(self) -> Self {
        if self.real().promote(Self::F32) == Self::F32 { Self::C64 } else { Self::C128 }
    }

    /// The least and the greatest value, if it is a type of whole numbers.
    pub fn int_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            Self::Bool => Some((0, 1)),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Self::F16 | Self::F32 | Self::F64 | Self::C64 | Self::C128 => None,
        }
    }

    /// The nearest value of this float type.
    pub fn round(self, number: f64) -> f64 {
        match self {
            Self::F16 => half::f16::from_f64(number).to_f64(),
            Self::F32 => f64::from(number as f32),
            _ => number,
        }
    }

    /// The narrowest type that holds the values of both.
    pub fn promote(self, other: Self) -> Self {
        match (self.int_range(), other.int_range()) {
            _ if self.is_complex() || other.is_complex() => self.real().promote(other.real()).complex(),
            (Some(a), Some(b)) => {
                let holds =
                    |dtype: &Self| dtype.int_range().is_some_and(|r| r.0 <= a.0.min(b.0) && r.1 >= a.1.max(b.1));
                Self::ALL.into_iter().find(holds).unwrap_or(Self::F64)
            }
            (None, None) => self.max(other),
            _ if self.max(other).size() > self.min(other).size() => self.max(other),
            _ if self.min(other).size() == 2 => Self::F32,
            _ => Self::F64,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}
