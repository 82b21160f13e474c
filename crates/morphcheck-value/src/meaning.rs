//! What an image's file said about its numbers. It goes back into the file that a command is given.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Meaning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<World>,
    /// The unit of the spacing and the affine, in millimetres.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub levels: Levels,
    /// What only the file's own format has words for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
}

/// Which way the world's axes run in a patient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum World {
    /// To the right, anterior and superior, as in NIfTI.
    Ras,
    /// To the left, posterior and superior, as in DICOM.
    Lps,
}

/// What the stored values stand for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Levels {
    /// The slope and the intercept that give real values, such as Hounsfield units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rescale: Option<[f64; 2]>,
    /// No one slope and intercept give them.
    #[serde(skip_serializing_if = "is_default")]
    pub is_tabulated: bool,
    /// The lowest value is shown as white.
    #[serde(skip_serializing_if = "is_default")]
    pub is_inverted: bool,
    /// The highest value, where it is not the dtype's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub white: Option<u64>,
    /// The centre and the width of the real values that are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<[f64; 2]>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
