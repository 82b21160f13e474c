//! The catalog's trials, each bound to the parameters of one function, and the calls that each is for.

use std::sync::Arc;

use morphcheck_formula::Problem;
use morphcheck_formula::discovery::Compared;
use morphcheck_formula::formula::syntax::Tree;
use morphcheck_suite::catalog::arguments::{ParameterRole, Together, Trial, documented};
use morphcheck_suite::catalog::entries::{Entry, Role, View};
use morphcheck_value::Value;

use super::factors::ARRAY;
use super::probe::Answered;
use super::space::Space;
use crate::signature::{Arguments, Parameter};

#[derive(Clone)]
pub struct Claim {
    pub name: &'static str,
    pub entry: &'static Entry,
    pub trial: &'static Trial,
    /// An equation.
    pub holds: &'static str,
    pub view: Option<&'static View>,
    /// The parameters that `x` and the keyword stand for.
    pub x: usize,
    pub own: Option<usize>,
    /// By parameter: whether its sequences may have an item for each axis.
    by_axes: Arc<[bool]>,
    /// The user said that it must hold.
    pub is_required: bool,
}

fn is_equation(formula: &str) -> bool {
    Tree::parse(formula).is_ok_and(|tree| tree.sides().is_some())
}

fn is_sequence(value: &Value) -> bool {
    value
        .as_sequence()
        .is_some_and(|items| !items.is_empty() && items.iter().all(|it| it.as_float().is_some() && it.flag().is_err()))
}

/// In the catalog's order, but for the baseline, which comes first.
pub fn claims(space: &Space, required: &[String]) -> Result<Vec<Claim>, Problem> {
    let (mut all, first) = (Vec::new(), space.data.unwrap_or(0));
    let goes_by_axes = |(it, (_, role)): (&Parameter, &(_, &ParameterRole))| {
        role.shown_as == "size"
            || it.text.is_empty()
            || ["axe", "axis", "dim"].iter().any(|word| it.text.contains(word))
    };
    let by_axes: Arc<[bool]> = space.signature.parameters.iter().zip(&space.roles).map(goes_by_axes).collect();
    for (name, entry) in &space.catalog.relation {
        for trial in &entry.trials {
            let variants = entry.variants.iter().filter(|it| it.r#for.is_none());
            let variants = variants.filter_map(|it| Some((it.holds.as_deref()?, it.view.as_ref())));
            let equations = match &trial.holds {
                Some(holds) => vec![(holds.as_str(), None)],
                None => [(entry.holds.as_str(), entry.view.as_ref())].into_iter().chain(variants).collect(),
            };
            let receives = |at: usize| space.roles[at].1.receives;
            let xs = (0..space.count()).filter(|&at| at == first || (trial.each_argument && !receives(at)));
            let owns =
                (0..space.count()).filter(|&at| at != first && trial.roles.iter().any(|it| it == space.roles[at].0));
            // Two sets of weights belong to two samples, which are not alike for having one shape.
            let has_twin =
                |at: usize| space.roles.iter().filter(|it| it.0 == space.roles[at].0 && !it.1.by_kind).count() > 1;
            let owns = owns.filter(|&at| trial.together != Some(Together::Shape) || !has_twin(at));
            let owns = if trial.roles.is_empty() { vec![None] } else { owns.map(Some).collect() };
            let is_required = entry.keyword.is_some() && required.contains(name);
            for (holds, view) in equations.into_iter().filter(|it| is_equation(it.0)) {
                for (x, &own) in xs.clone().flat_map(|x| owns.iter().map(move |own| (x, own))) {
                    all.push(Claim { name, entry, trial, holds, view, x, own, by_axes: by_axes.clone(), is_required });
                }
            }
        }
    }
    all.sort_by_key(|it| !it.is_baseline());
    Ok(all)
}

/// Those that the documentation and the roles give to one call.
pub fn call_traits(space: &Space, arguments: &Arguments) -> Vec<&'static str> {
    let (phrases, mut traits) = (&space.catalog.documented, space.traits.clone());
    for ((parameter, given), said) in space.signature.parameters.iter().zip(arguments).zip(&space.said) {
        match given.as_ref().or(parameter.default.as_ref()) {
            Some(Value::Bool(false)) => traits.extend(&said.off),
            // What is said of a choice is said of all its values.
            Some(value) if is_named(value) => traits.extend(documented(phrases, &format!("={value:#}").to_lowercase())),
            Some(value) if given.is_some() || (*value == Value::Bool(true) && !parameter.is(ARRAY)) => {
                traits.extend(&said.given)
            }
            _ => {}
        }
    }
    traits.sort_unstable();
    traits.dedup();
    traits
}

/// Text, or an object such as a member of an enum.
pub fn is_named(value: &Value) -> bool {
    value.as_text().is_some() || value.as_object().is_some_and(|it| it.plain.as_array().is_none())
}

impl Claim {
    /// It only calls the function twice.
    pub fn is_baseline(&self) -> bool {
        self.entry.discover.role == Role::Baseline
    }

    /// It compares an argument with what the call left of it.
    pub fn is_of_arguments(&self) -> bool {
        self.entry.discover.compared == Compared::Arguments
    }

    /// Any failure that nothing excuses is a finding.
    pub fn must_hold(&self) -> bool {
        self.is_required || self.trial.contrasts.is_empty()
    }

    /// With the keyword's value, which may be its default. None if it is not for this call.
    pub fn arguments(&self, space: &Space, arguments: &Arguments) -> Option<Arguments> {
        let (mut arguments, x) = (arguments.clone(), arguments[self.x].as_ref()?);
        let is_mutable = matches!(x.plain(), Value::List(_) | Value::Record(_) | Value::Set(_) | Value::Array(_));
        if self.trial.each_argument && !is_mutable {
            return None;
        }
        let Some(own) = self.own else { return Some(arguments) };
        let parameter = &space.signature.parameters[own];
        arguments[own] = match arguments[own].take() {
            Some(_) if self.trial.omitted => return None,
            None if self.trial.omitted && !self.holds.contains("=value") => Some(Value::None),
            None if self.trial.omitted => Some(parameter.stated_default.clone().or(parameter.default.clone())?),
            given => Some(given.or(parameter.default.clone())?),
        };
        Some(arguments)
    }

    /// The other parameters that go through what the formula does to `x`, or to the keyword's value.
    pub fn peers(&self, arguments: &Arguments) -> Vec<usize> {
        let array = |at: usize| arguments[at].as_ref()?.as_array();
        let length = |at: usize| Some(arguments[at].as_ref()?.as_sequence()?.len());
        let is_peer = |&at: &usize| match (self.trial.together, array(at), array(self.x)) {
            (Some(Together::Shape), Some(own), Some(x)) => own.shape() == x.shape(),
            (Some(Together::Dtype), Some(own), Some(x)) => own.dtype() == x.dtype(),
            (Some(Together::Length), ..) => {
                self.by_axes[at] && length(at).is_some() && length(at) == self.own.and_then(length)
            }
            _ => false,
        };
        (0..arguments.len()).filter(|&at| at != self.x && Some(at) != self.own).filter(is_peer).collect()
    }

    /// `of_call` are the call's own traits, and `arguments` have the keyword's value.
    pub fn traits(
        &self,
        space: &Space,
        answered: &Answered,
        arguments: &Arguments,
        of_call: &[&'static str],
    ) -> Vec<&'static str> {
        let (mut traits, peers) = (of_call.to_vec(), self.peers(arguments));
        let mut add = |name, is_true: bool| traits.extend(is_true.then_some(name));
        // An object that merely holds an array, such as a polynomial, would lose its class in a formula.
        let is_known = |it: &Value| it.as_object().is_none_or(|own| space.catalog.kind.contains_key(&own.kind));
        add("array", arguments[self.x].as_ref().is_some_and(|it| it.as_array().is_some() && is_known(it)));
        add(
            "bare",
            arguments.iter().zip(&space.signature.parameters).all(|(given, it)| it.is_required || given.is_none()),
        );
        let has_fractions = |at: usize| arguments[at].iter().flat_map(Value::all_numbers).any(|it| it.fract() != 0.0);
        if self.trial.together == Some(Together::Dtype) {
            add("fractions", (0..arguments.len()).any(|at| at != self.x && has_fractions(at)));
        }
        let is_number = |it: &Value| it.as_array().is_some() || (it.as_complex().is_some() && it.flag().is_err());
        add("numbers", answered.parts.iter().any(|(part, it)| part.is_list || is_number(it)));
        add("several", answered.parts.iter().filter(|(_, it)| it.as_array().is_some()).count() > 1);
        let goes_by_axes = |at: usize| {
            let value = arguments[at].as_ref();
            let is_laid_out = |it: &Value| is_sequence(it) || (it.as_array().is_some() && space.takes_planes[at]);
            value.is_some_and(|it| is_laid_out(it) || space.roles[at].1.shown_as == "axis")
        };
        add(
            "crowded",
            (0..arguments.len())
                .any(|at| at != self.x && Some(at) != self.own && !peers.contains(&at) && goes_by_axes(at)),
        );
        if let Some(own) = self.own {
            let value = arguments[own].as_ref().unwrap_or(&Value::None);
            add("float_value", matches!(value, Value::Float(_)));
            add("int_value", matches!(value, Value::Int(_)));
            add("flag_value", matches!(value, Value::Bool(_)));
            add("text_value", value.as_text().is_some());
            add("sequence_value", is_sequence(value));
            add("array_value", value.as_array().is_some());
            let parameter = &space.signature.parameters[own];
            add("required", parameter.is_required);
            add("for_arrays", parameter.is(ARRAY) && !parameter.is("float") && !parameter.is("int"));
            traits.extend(&space.said[own].of_keyword);
        } else if space.data != Some(self.x) {
            traits.extend(&space.said[self.x].of_keyword);
        }
        traits
    }
}
