//! What a failure keeps for its pictures: its calls, and the case as it was before shrinking.

use std::collections::BTreeMap;

use morphcheck_formula::figure::Figure;
use morphcheck_value::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most elements of a value that the JSON report holds: an image of 128 by 128.
const MOST_STORED: usize = 128 * 128;

/// A value that the JSON report leaves out if it is large.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Exhibit {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_large")]
    pub value: Value,
    /// A short description, in place of a large value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

fn is_large(value: &Value) -> bool {
    value.weight() > MOST_STORED + 1
}

impl Exhibit {
    pub fn new(name: &str, value: &Value) -> Self {
        Self { name: name.into(), value: value.clone(), left_out: is_large(value).then(|| format!("{value:#}")) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CallMade {
    pub subject: String,
    pub arguments: Vec<Exhibit>,
    /// Null if `failure` says what the subject did instead.
    pub result: Option<Exhibit>,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Calls {
    /// Distinct calls.
    pub count: usize,
    /// The last few, since those decide a relation.
    pub last: Vec<CallMade>,
}

/// A failing case as it was first seen.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Original {
    pub message: String,
    pub inputs: Vec<Exhibit>,
    /// The variables of the comprehensions around the comparison.
    pub variables: Vec<Exhibit>,
    pub sides: Vec<Exhibit>,
    pub calls: Calls,
    pub figures: Vec<Figure>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub written: BTreeMap<String, String>,
}
