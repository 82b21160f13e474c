//! What a catalog file may hold. `docs/extending.md` describes it for those who write one.

use indexmap::IndexMap;
use morphcheck_formula::discovery::{Compared, Purpose};
use serde::Deserialize;
use serde_json::Value as Json;

use super::arguments::{Data, Kind, ParameterRole, Trial};

pub type Named<T> = IndexMap<String, T>;

/// A formula of traits, which says what functions something is for.
pub type For = Option<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entries {
    /// The names that stand for a suite's subjects, and the traits, each with its description.
    pub subject: Named<String>,
    pub r#trait: Named<String>,
    pub input: Named<Input>,
    pub parameter: Named<Parameter>,
    pub family: Named<Family>,
    pub relation: Named<Entry>,
    pub variants: Named<Vec<Variant>>,
    pub python: Vec<Python>,
    /// By trait, the phrases in a docstring that give it.
    pub documented: Named<Vec<String>>,
    /// The same, for what is said of the parameter that a relation's keyword stands for.
    pub of_parameter: Named<Vec<String>>,
    /// The same, for phrases in a function's source, and for those in the documentation of all that it calls.
    pub in_source: Named<Vec<String>>,
    pub in_notes: Named<Vec<String>>,
    /// Formulas that several relations use, by the names that stand for them.
    pub shared: Named<String>,
    pub data: Data,
    pub kind: Named<Kind>,
    pub role: Named<ParameterRole>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Input {
    /// Null if a suite has to supply it.
    #[serde(default)]
    pub default: Json,
    /// A suite's only input of this kind, or its only input, is this one under any name.
    pub kind: Option<String>,
    /// It is there if a suite may supply the input.
    pub about: Option<String>,
    /// The input that the default's only key names.
    pub modelled_on: Option<String>,
    /// The default stands in only where a suite has no input that it could have meant: none but these, or none of
    /// this kind.
    pub only_beside: Option<Vec<String>>,
    pub unless_kind: Option<String>,
}

/// Something that a suite may state about its subject: a whole number in a range, one of some names, or any number.
/// A relation that mentions one with no default applies only where it is stated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub about: String,
    pub range: Option<(u64, u64)>,
    pub choices: Option<Vec<String>>,
    pub default: Option<Json>,
    /// Where nobody has stated it. Those that come before a default make a relation stronger than that does.
    pub tried: Vec<Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    pub about: String,
    pub members: Vec<String>,
    #[serde(default)]
    pub every: Adjustment,
    #[serde(default)]
    pub member: Named<Adjustment>,
    pub r#for: For,
    /// Its members are tried on every function, and not to see whether it is of this family.
    #[serde(default)]
    pub essential: bool,
    /// Any other family says more.
    #[serde(default)]
    pub vague: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    pub set: Named<Json>,
    pub levels: Option<f64>,
    pub noise: Option<bool>,
    pub when: Option<String>,
    pub holds: Option<String>,
    /// A formula that adapts the input.
    pub x: Option<String>,
    /// Formulas in place of other names.
    pub meanings: Named<String>,
}

/// A relation.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    pub about: String,
    pub holds: String,
    /// By parameter: what holds instead, once that is stated.
    #[serde(default)]
    pub with: Named<String>,
    pub when: Option<String>,
    pub source: Option<String>,
    /// The keyword in its calls of `f`, which a subject may call otherwise.
    pub keyword: Option<String>,
    /// Under `repeats`, one run that fails is enough.
    #[serde(default)]
    pub every_run: bool,
    /// Nothing is computed between its sides, so no rounding excuses a difference.
    #[serde(default)]
    pub exact: bool,
    /// It gives the subject something that it may refuse by raising.
    #[serde(default)]
    pub may_refuse: bool,
    /// It allows a solver's noise.
    #[serde(default)]
    pub noise: bool,
    /// Sets of relations, any of which implies it.
    #[serde(default)]
    pub implied_by: Vec<Vec<String>>,
    pub view: Option<View>,
    #[serde(default)]
    pub variants: Vec<Variant>,
    #[serde(default)]
    pub discover: Discover,
    #[serde(default)]
    pub trials: Vec<Trial>,
    /// The first that is for the function counts.
    #[serde(default)]
    pub surveys: Vec<Survey>,
    /// The ways to end a survey's reproduction. Formulas in braces are worked out first, and the first that fails is kept.
    #[serde(default)]
    pub scripts: Vec<String>,
}

/// How `discover` tries a relation on a function of a built object. With no `level` and no `edges`, it only says
/// whether the relation holds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Survey {
    pub r#for: For,
    /// In place of the relation's own.
    pub holds: Option<String>,
    pub when: Option<String>,
    /// What any failure is.
    pub level: Option<Gravity>,
    /// Unless it fails on more than this share of the ordinary values, and so was never meant to hold.
    pub most_failing: Option<f64>,
    /// The contents on which a failure is a suspect, if there is none on ordinary values.
    pub edges: Vec<String>,
    /// The contents that it is not tried on.
    pub not_on: Vec<String>,
    /// Relations that must hold on all the ordinary values, for a failure to count.
    pub needs: Vec<String>,
    /// What must be true of a failing case; and what must not be, once it is shrunk.
    pub only_if: Option<String>,
    pub unless: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gravity {
    Fault,
    Suspect,
}

/// What a violation means to `discover`, the gravest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It only calls the function twice. If it fails, no other relation can be judged.
    Baseline,
    /// Any function must obey it.
    Essential,
    /// It goes over all the sizes, and may hold but for a cause.
    Watched,
    #[default]
    Optional,
    /// It is tried to see whether the function looks like a family.
    #[serde(skip)]
    Member,
    /// The user said that it must hold.
    Required,
    /// It is asked on the way, and not reported.
    #[serde(skip)]
    Question,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Discover {
    /// Without it, the relation is tried only within its families.
    pub r#for: For,
    pub role: Role,
    /// Lists of shared variants.
    pub like: Vec<String>,
    /// The further inputs that an essential relation gets.
    pub also_on: Vec<Purpose>,
    pub compared: Compared,
    /// It gives the function a flat input, so that a flat result does tell something.
    pub flat: bool,
    pub excuses: Vec<String>,
    pub causes: Vec<String>,
    /// The dtypes that break it would break every other relation too, and are left out of those.
    pub spoils: bool,
    /// With one of these traits, a function may break it.
    pub documented: Vec<String>,
    /// The relation whose finding would explain its own.
    pub follows: Option<String>,
    /// It is news only beside a family that it belongs to.
    pub only_in_family: bool,
    /// How a finding is shown, where the formula would only puzzle: another formula, a message, and names for the
    /// sides or for the results of the first calls.
    pub shown_as: Option<String>,
    pub message: Option<String>,
    pub sides: Vec<String>,
    pub results: Vec<String>,
    /// The first that is for the function ends its reproduction.
    pub reproduce: Vec<Python>,
}

/// Another way in which a relation may hold.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variant {
    pub r#for: For,
    /// How it differs. A parameter's name in braces stands for its value.
    pub words: String,
    pub holds: Option<String>,
    /// It is tried with each of these values, the strongest first.
    pub set: Named<Vec<Json>>,
    /// The relation is then not tried as it is written.
    pub replaces: bool,
    pub role: Option<Role>,
    pub compared: Option<Compared>,
    pub causes: Vec<String>,
    pub view: Option<View>,
}

/// The view of `x` that a relation gives the function. Its Python calls that `same`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    pub name: String,
    pub when: String,
    pub python: String,
}

/// For reproductions. Of two meanings for a function, the later holds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Python {
    pub r#for: For,
    pub code: String,
    pub numpy: Vec<String>,
    pub numpy_of_one: Vec<String>,
    pub define: Named<String>,
    /// Whole functions, for surveys' scripts.
    pub helpers: Named<String>,
}
