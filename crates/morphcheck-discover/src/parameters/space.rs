//! All the calls that may be made of one function. A draft picks a level of each factor, and becomes arguments.

use std::sync::Arc;

use morphcheck_formula::discovery::Narrowing;
use morphcheck_formula::{Call, Problem};
use morphcheck_suite::catalog::Catalog;
use morphcheck_suite::catalog::arguments::{ParameterRole, matches};
use morphcheck_value::{Array, Equality, Object, Value};

use super::documentation::{Said, function_traits};
use super::factors::{ARRAY, Factor, LISTS, Level, What};
use super::starts::{Example, Starts};
use crate::plan::Plan;
use crate::signature::{Arguments, Parameter, Signature};

pub const AXIS: &str = "axis";
/// Traits that the code goes by. The catalog describes them.
pub const CHANCE: &str = "chance";
pub const IN_PLACE: &str = "in_place";
pub const RANDOM: &str = "random";
pub const UNSPECIFIED: &str = "unspecified";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Draft {
    /// By factor.
    pub levels: Vec<usize>,
    /// Where its random contents come from.
    pub seed: u64,
}

/// How a function is given its data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Arrays,
    Lists,
    /// It has no data, but only numbers, text and other such values.
    Plain,
}

pub struct Space {
    pub catalog: &'static Catalog,
    pub signature: Signature,
    /// By parameter, each with its name.
    pub roles: Vec<(&'static str, &'static ParameterRole)>,
    /// The parameter whose shape, dtype and contents are varied.
    pub data: Option<usize>,
    /// Those of the parameters, and then the data's three.
    pub factors: Vec<Factor>,
    /// By parameter: whether its arrays go as nested lists.
    pub as_lists: Vec<bool>,
    /// By parameter: whether it has been seen to take an array of several axes.
    pub takes_planes: Vec<bool>,
    /// An example's data, if that was an object such as a tensor.
    pub like: Option<Arc<Object>>,
    pub said: Vec<Said>,
    /// Those of every call.
    pub traits: Vec<&'static str>,
    pub narrowing: Narrowing,
}

impl Draft {
    pub fn with(&self, factor: usize, level: usize) -> Self {
        let mut draft = self.clone();
        draft.levels[factor] = level;
        draft
    }

    /// With other contents. Turn 0 is the draft itself.
    pub fn turn(&self, turn: u64) -> Self {
        Self { levels: self.levels.clone(), seed: self.seed.wrapping_add(turn) }
    }
}

/// An array, or nested lists of numbers as one.
pub fn as_array(value: &Value) -> Option<Array> {
    let is_array = matches!(value, Value::List(_) | Value::Array(_));
    let is_array = is_array || value.as_object().is_some_and(|it| it.equality == Equality::Array);
    let holds_arrays = value.parts().any(|it| it.as_array().is_some());
    let array = value.numbers().ok().filter(|it| is_array && !holds_arrays && !it.shape().is_empty())?;
    Some(Array::from_bytes(array.dtype(), array.shape().to_vec(), array.bytes().to_vec()))
}

fn role_of(catalog: &'static Catalog, parameter: &Parameter) -> Option<(&'static str, &'static ParameterRole)> {
    catalog
        .role
        .iter()
        .find(|(_, it)| it.fits(&parameter.name, &parameter.kinds, &parameter.text))
        .map(|(name, it)| (&**name, it))
}

fn data_parameter(catalog: &'static Catalog, starts: &Starts) -> Option<usize> {
    let parameters = &starts.signature.parameters;
    let is_array_in = |it: &Example, at: usize| it.arguments[at].as_ref().and_then(as_array).is_some();
    let may_be = |&at: &usize| {
        let own = &parameters[at];
        let is_told = own.is(ARRAY) || (own.kinds.is_empty() && own.choices.is_empty());
        let is_array = match starts.own_examples().next() {
            Some(_) => starts.own_examples().any(|it| is_array_in(it, at)),
            None => is_told || starts.examples.iter().any(|it| is_array_in(it, at)),
        };
        is_array && (own.is_required || at == 0) && starts.set.iter().all(|(other, _)| *other != at)
    };
    let rank = |&at: &usize| {
        let by_name = catalog.data.names.iter().any(|it| matches(it, &parameters[at].name));
        let has_other_role = role_of(catalog, &parameters[at]).is_some_and(|(_, it)| !it.names.is_empty());
        (!by_name, has_other_role)
    };
    (0..parameters.len()).filter(may_be).min_by_key(rank)
}

impl Space {
    /// None if the function can't be given its data in this way.
    pub fn new(plan: &Plan, starts: &Starts, way: Way) -> Result<Option<Self>, Problem> {
        let (catalog, parameters) = (plan.catalog, &starts.signature.parameters);
        let data = data_parameter(catalog, starts).filter(|_| way != Way::Plain);
        let Some(roles) = parameters.iter().map(|it| role_of(catalog, it)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        if data.is_none() && way != Way::Plain {
            return Ok(None);
        }
        let mut factors = Vec::new();
        for (at, (parameter, (_, role))) in parameters.iter().zip(&roles).enumerate() {
            // A second name for the seed would clash with the first.
            let is_second = role.held && roles[..at].iter().any(|(_, other)| other.held);
            factors.push(match starts.set.iter().find(|(other, _)| *other == at) {
                Some((_, value)) => {
                    let mut factor = Factor::default();
                    factor.add_value(value, "set");
                    factor
                }
                None if data == Some(at) => Factor::of(What::Data),
                None if is_second => Factor::of(What::Omitted),
                None => {
                    let shown = starts.examples.iter().find_map(|it| it.arguments[at].as_ref());
                    Factor::of_parameter(parameter, role, shown, plan)?
                }
            });
        }
        factors.extend(match data {
            Some(_) if !plan.examples.is_empty() => Factor::of_files(plan),
            Some(data) => [
                Factor::shapes(plan, &parameters[data]),
                Factor::dtypes(plan, &parameters[data])?,
                Factor::contents(catalog)?,
            ],
            None => [What::Omitted, What::Omitted, What::Omitted].map(Factor::of),
        });
        let as_lists = parameters.iter().map(|it| way == Way::Lists || it.is(LISTS)).collect();
        let (signature, narrowing) = (starts.signature.clone(), plan.narrowing.clone());
        let said = parameters.iter().map(|it| Said::of(catalog, &signature, it)).collect();
        let mut traits = function_traits(catalog, &signature, data.unwrap_or(0));
        traits.extend(roles.iter().flat_map(|(_, role)| &role.traits).map(String::as_str));
        Ok(Some(Self {
            catalog,
            signature,
            roles,
            data,
            factors,
            as_lists,
            takes_planes: vec![false; parameters.len()],
            like: None,
            said,
            traits,
            narrowing,
        }))
    }

    pub fn count(&self) -> usize {
        self.signature.parameters.len()
    }

    pub fn shape(&self) -> usize {
        self.count()
    }

    pub fn dtype(&self) -> usize {
        self.count() + 1
    }

    pub fn contents(&self) -> usize {
        self.count() + 2
    }

    pub fn level(&self, draft: &Draft, factor: usize) -> &Level {
        &self.factors[factor].0[draft.levels[factor]]
    }

    pub fn name(&self, parameter: usize) -> &str {
        &self.signature.parameters[parameter].name
    }

    /// Whether its annotation or its documented type names this value.
    pub fn is_listed(&self, parameter: usize, level: usize) -> bool {
        let own = self.factors[parameter].0[level]
            .fixed()
            .filter(|it| !it.is_none() && self.roles[parameter].1.may_be_choice());
        let is_own =
            |(source, it): &(String, Value)| ["annotation", "docstring"].contains(&source.as_str()) && Some(it) == own;
        self.signature.parameters[parameter].choices.iter().any(is_own)
    }

    /// The factors in which a draft has an edge.
    pub fn edges<'a>(&'a self, draft: &'a Draft) -> impl Iterator<Item = usize> + 'a {
        (0..self.factors.len()).filter(|&factor| self.level(draft, factor).usual.is_some())
    }

    /// An example's lists as arrays, where they stand for those.
    pub fn with_arrays(&self, arguments: &Arguments) -> Arguments {
        let converted = |(at, value): (usize, &Option<Value>)| {
            let is_array = self.data == Some(at) || self.signature.parameters[at].is(ARRAY);
            let array = value.as_ref().filter(|it| is_array && matches!(it, Value::List(_))).and_then(as_array);
            array.map(Value::from).or(value.clone())
        };
        arguments.iter().enumerate().map(converted).collect()
    }

    /// Adds an example's values to the levels, and returns the draft that has them all.
    pub fn adopt(&mut self, arguments: &Arguments, source: &str) -> Option<Draft> {
        let mut levels = vec![0; self.factors.len()];
        if let Some(data) = self.data {
            let given = arguments[data].as_ref()?;
            let (array, count) = (as_array(given)?, self.count());
            self.like = self.like.take().or(given.as_object().cloned());
            let [shapes, dtypes, contents] = &mut self.factors[count..] else { return None };
            let find = |factor: &mut Factor, level: Level| {
                factor.0.iter().position(|it| it.words == level.words && !it.words.is_empty()).unwrap_or_else(|| {
                    factor.0.push(Level { source: source.into(), ..level });
                    factor.0.len() - 1
                })
            };
            // Otherwise it is cast to the first of those that the user allows.
            if self.narrowing.dtypes.is_empty() || self.narrowing.dtypes.contains(&array.dtype()) {
                levels[count + 1] = find(dtypes, Level::new(What::Dtype(array.dtype()), array.dtype().name()));
            }
            levels[count + 2] =
                find(contents, Level::new(What::Contents(Default::default(), false), "is an example's"));
            levels[count] = find(shapes, Level::new(What::Example(array.into()), ""));
        }
        for (at, value) in arguments.iter().enumerate() {
            let (role, factor) = (self.roles[at].1, &mut self.factors[at]);
            let is_required = self.signature.parameters[at].is_required;
            let is_settled = self.data == Some(at) || factor.0.first().is_some_and(|it| it.source == "set");
            let is_left_out = |it: &&Value| !role.is_varied() || (role.receives && it.as_array().is_some());
            levels[at] = match value.as_ref().filter(|it| is_required || !is_left_out(it)) {
                _ if is_settled => 0,
                Some(value) => factor.add_value(value, source),
                None if is_required => return None,
                None => 0,
            };
        }
        Some(Draft { levels, seed: 0 })
    }

    /// With lists where the function gets those.
    pub fn sent(&self, arguments: &Arguments) -> Arguments {
        let sent = |(value, &as_lists): (&Option<Value>, &bool)| {
            value.as_ref().map(|it| if as_lists { it.to_lists() } else { it.clone() })
        };
        arguments.iter().zip(&self.as_lists).map(sent).collect()
    }

    pub fn call(&self, callee: usize, arguments: &Arguments) -> Option<Call> {
        self.signature.call(callee, &self.sent(arguments))
    }
}
