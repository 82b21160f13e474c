//! Where an object goes among a function's arguments, and what the others are.

use morphcheck_formula::discovery::Reading;
use morphcheck_formula::{Call, Vocabulary};
use morphcheck_value::Value;

use crate::adapter::Completes;
use crate::signature::{Arguments, Parameter, Signature};

const MOST_SETTINGS: usize = 8;
/// For a required parameter of which nothing is known.
const GUESSES: [i128; 3] = [2, 1, 3];

#[derive(Clone)]
pub struct Placing {
    pub signature: Signature,
    callee: usize,
    parameters: Vec<usize>,
    keywords: Vec<(&'static str, usize)>,
    pub others: Arguments,
    /// The one parameter in which it differs from the plainest.
    pub varied: Option<usize>,
}

fn options(parameter: &Parameter) -> Vec<Value> {
    let listed = Vec::from_iter(parameter.choices.iter().map(|it| it.1.clone()));
    match parameter.default {
        Some(Value::Bool(default)) => vec![Value::Bool(!default)],
        None if listed.is_empty() && parameter.is_required => GUESSES.map(Value::Int).into(),
        _ => listed.into_iter().filter(|it| Some(it) != parameter.default.as_ref()).collect(),
    }
}

impl Placing {
    /// The plainest first. `set` holds its parameters in all of them.
    pub fn all(
        (signature, callee): (&Signature, usize),
        reading: &Reading,
        example: &Arguments,
        set: &[(usize, Value)],
    ) -> Vec<Self> {
        let (mut others, mut changes) = (example.clone(), Vec::new());
        for (at, parameter) in signature.parameters.iter().enumerate() {
            let companions = reading.companions.iter().find(|it| it.0 == at).map(|it| it.1.clone());
            if reading.parameters.contains(&at) || reading.keywords.iter().any(|it| it.1 == at) {
                others[at] = None;
            } else if let Some((_, value)) = set.iter().find(|it| it.0 == at) {
                others[at] = Some(value.clone());
            } else if companions.is_some() || others[at].as_ref().is_none_or(|it| it.parts().next().is_none()) {
                let is_needed = parameter.is_required || companions.is_some();
                let values = companions.unwrap_or_else(|| options(parameter));
                others[at] = others[at].take().or(values.first().filter(|_| is_needed).cloned());
                let further = values.into_iter().filter(|it| Some(it) != others[at].as_ref());
                changes.extend(further.enumerate().map(|(turn, value)| (turn, at, value)));
            }
        }
        changes.sort_by_key(|it| it.0);
        let (parameters, keywords) = (reading.parameters.clone(), reading.keywords.clone());
        let plainest = Self { signature: signature.clone(), callee, parameters, keywords, others, varied: None };
        let changed = |(_, at, value): (usize, usize, Value)| {
            let mut own = Self { varied: Some(at), ..plainest.clone() };
            own.others[at] = Some(value);
            own
        };
        [plainest.clone()].into_iter().chain(changes.into_iter().map(changed)).take(MOST_SETTINGS).collect()
    }

    pub fn takes_object(&self, parameter: usize) -> bool {
        self.parameters.contains(&parameter) || self.keywords.iter().any(|it| it.1 == parameter)
    }

    /// From a formula's call, which has only the object.
    pub fn arguments(&self, call: &Call) -> Arguments {
        let mut arguments = self.others.clone();
        let place = |name: &str| self.keywords.iter().find(|it| it.0 == name).map(|it| it.1);
        let named = call.keywords.iter().filter_map(|(name, value)| Some((place(name)?, value)));
        for (at, value) in self.parameters.iter().copied().zip(&call.args).chain(named) {
            arguments[at] = Some(value.clone());
        }
        arguments
    }

    pub fn with_object(&self, vocabulary: Vocabulary, object: Value) -> Option<Arguments> {
        let call = match vocabulary.kind_of(&object).and_then(|kind| kind.spread) {
            Some(spread) => spread(&object).ok()?,
            None => Call { args: vec![object], ..Call::default() },
        };
        Some(self.arguments(&call))
    }

    /// As a part of a finding's condition.
    pub fn words(&self) -> Option<String> {
        let (at, value) = self.varied.and_then(|at| Some((at, self.others[at].as_ref()?)))?;
        value.as_object().is_none().then(|| format!("{} == {value}", self.signature.parameters[at].name))
    }
}

impl Completes for Placing {
    fn of(&self, call: &Call) -> Call {
        // A keyword that has no parameter stays, so that the function refuses it.
        let unplaced = call.keywords.iter().filter(|(name, _)| self.keywords.iter().all(|it| it.0 != &**name));
        match self.signature.call(self.callee, &self.arguments(call)).filter(|_| call.callee == self.callee) {
            Some(Call { args, keywords, .. }) => {
                Call { args, keywords: keywords.into_iter().chain(unplaced.cloned()).collect(), ..call.clone() }
            }
            None => call.clone(),
        }
    }

    fn place(&self) -> usize {
        0
    }
}
