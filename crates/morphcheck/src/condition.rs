//! Features of a call's arguments, and conditions over them.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "internal", serde(into = "String", try_from = "String"))]
pub enum Measure {
    Int(i128),
    Float(f64),
    Label(Cow<'static, str>),
    /// The feature's name is a phrase, such as "a NaN", and is true of the argument.
    Present,
}

impl fmt::Display for Measure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(number) => write!(out, "{number}"),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Label(label) => out.write_str(label),
            Self::Present => Ok(()),
        }
    }
}

/// A letter for its sort, and then its text, since JSON has neither NaN nor 128-bit integers.
impl From<Measure> for String {
    fn from(measure: Measure) -> Self {
        let sort = match measure {
            Measure::Int(_) => 'i',
            Measure::Float(_) => 'f',
            Measure::Label(_) => 'l',
            Measure::Present => 'p',
        };
        format!("{sort}{measure}")
    }
}

impl TryFrom<String> for Measure {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let measure = match text.split_at_checked(1) {
            Some(("i", number)) => number.parse().ok().map(Self::Int),
            Some(("f", number)) => number.parse().ok().map(Self::Float),
            Some(("l", label)) => Some(Self::Label(label.to_owned().into())),
            Some(("p", "")) => Some(Self::Present),
            _ => None,
        };
        measure.ok_or("this is no measure")
    }
}

/// Says what is measured: in "f is given an image with width 3", the callee, the owner and the name.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
pub struct FeatureName {
    pub callee: String,
    /// Empty for an argument that is its own measure.
    pub owner: String,
    pub name: String,
    /// A summary of contents, such as a maximum. Its remainders and single values mean nothing.
    pub summary: bool,
}

/// The features of one call.
pub type Features = Vec<(FeatureName, Measure)>;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
pub enum Test {
    OneOf(Vec<Measure>),
    Not(Measure),
    AtLeast(Measure),
    AtMost(Measure),
    Above(Measure),
    Below(Measure),
    Remainder { modulus: i128, remainder: i128 },
    NotMultiple(i128),
}

impl Test {
    pub fn accepts(&self, measure: &Measure) -> bool {
        let alike = |bound: &Measure| std::mem::discriminant(bound) == std::mem::discriminant(measure);
        match (self, measure) {
            (Self::OneOf(options), _) => options.contains(measure),
            (Self::Not(other), _) => measure != other,
            (Self::AtLeast(bound), _) => alike(bound) && measure >= bound,
            (Self::AtMost(bound), _) => alike(bound) && measure <= bound,
            (Self::Above(bound), _) => alike(bound) && measure > bound,
            (Self::Below(bound), _) => alike(bound) && measure < bound,
            (Self::Remainder { modulus, remainder }, Measure::Int(number)) => number.rem_euclid(*modulus) == *remainder,
            (Self::NotMultiple(modulus), Measure::Int(number)) => number % modulus != 0,
            _ => false,
        }
    }

    /// How much a reader has to take in.
    pub fn complexity(&self) -> usize {
        match self {
            Self::OneOf(options) => 2 * options.len(),
            Self::Above(_) | Self::Below(_) => 2,
            Self::AtLeast(_) | Self::AtMost(_) | Self::Not(_) => 3,
            Self::Remainder { .. } | Self::NotMultiple(_) => 4,
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OneOf(options) => match options.as_slice() {
                [] | [Measure::Present] => Ok(()),
                options => write!(out, " == {}", crate::words::listed(options, "or")),
            },
            Self::Not(other) => write!(out, " != {other}"),
            Self::AtLeast(bound) => write!(out, " >= {bound}"),
            Self::AtMost(bound) => write!(out, " <= {bound}"),
            Self::Above(bound) => write!(out, " > {bound}"),
            Self::Below(bound) => write!(out, " < {bound}"),
            Self::Remainder { modulus, remainder } => write!(out, " % {modulus} == {remainder}"),
            Self::NotMultiple(modulus) => write!(out, " % {modulus} != 0"),
        }
    }
}

/// True of a case when one of its calls passes every test.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "internal", derive(serde::Serialize, serde::Deserialize))]
pub struct Condition(pub Vec<(FeatureName, Test)>);

impl Condition {
    pub fn accepts(&self, calls: &[Features]) -> bool {
        calls.iter().any(|call| self.0.iter().all(|(name, test)| passes(call, name, test)))
    }
}

pub(crate) fn passes(call: &Features, name: &FeatureName, test: &Test) -> bool {
    call.iter().any(|(other, measure)| other == name && test.accepts(measure))
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut owner = "";
        for (position, (feature, test)) in self.0.iter().enumerate() {
            match position {
                0 => write!(out, "{} is given ", feature.callee)?,
                _ => out.write_str(" and ")?,
            }
            if feature.owner != owner && !feature.owner.is_empty() {
                write!(out, "{} with ", feature.owner)?;
            }
            owner = &feature.owner;
            write!(out, "{}{test}", feature.name)?;
        }
        Ok(())
    }
}
