//! What marks out the calls on which a difference shows, and so which differences are one.

use std::collections::BTreeSet;

use morphcheck::condition::Features;
use morphcheck_discover::Signature;
use morphcheck_formula::Cases;
use morphcheck_report::Named;
use morphcheck_run::explain::argument_features;
use morphcheck_value::Value;

use crate::pair::Trial;
use crate::request::OLD;

const LONGEST_OPTION: usize = 40;

/// Each a parameter, and words that are true of it.
pub type Marks = BTreeSet<(String, String)>;

pub fn arguments(trial: &Trial) -> impl Iterator<Item = (&String, &Value)> {
    trial.names.iter().zip(trial.calls[OLD].values())
}

/// The options that a call gives. Shrinking leaves only those that a difference needs.
pub fn options(trial: &Trial, signature: &Signature) -> Marks {
    let mark = |(name, value): (&String, &Value)| {
        let parameter = signature.parameters.iter().find(|it| it.name == *name)?;
        let has_words = !parameter.choices.is_empty();
        let is_word = has_words && value.as_text().is_some_and(|it| it.len() <= LONGEST_OPTION);
        match value {
            _ if is_word || matches!(value, Value::Bool(_) | Value::None) => {
                Some((name.clone(), format!("== {value}")))
            }
            _ => (!parameter.is_required).then(|| (name.clone(), "is given".into())),
        }
    };
    arguments(trial).filter_map(mark).collect()
}

/// Those, and what is unusual in its values. Shrinking takes these away too, where it can.
pub fn marks(trial: &Trial, signature: &Signature) -> Marks {
    let mut found = options(trial, signature);
    for (name, value) in arguments(trial) {
        let (numbers, array) = (value.all_numbers(), value.as_array());
        let unusual = [
            (numbers.iter().any(|it| it.is_nan()), "has a NaN".into()),
            (numbers.iter().any(|it| it.is_infinite()), "has an infinity".into()),
            (numbers.iter().any(|it| *it < 0.0), "has a negative number".into()),
            (numbers.iter().any(|it| it.is_finite() && it.abs() > 1e6), "has a large number".into()),
            (value.items().is_ok_and(|it| it.is_empty()) || array.is_some_and(|it| it.is_empty()), "is empty".into()),
            (value.as_text().is_some_and(|it| !it.is_ascii()), "has a letter beyond ASCII".into()),
            (
                array.is_some_and(|it| !it.dtype().is_float()),
                array.map_or(String::new(), |it| format!("has dtype {}", it.dtype())),
            ),
        ];
        found.extend(unusual.into_iter().filter(|it| it.0).map(|it| (name.clone(), it.1)));
    }
    found
}

/// A parameter that is left out has those of its default.
pub fn features(trial: &Trial, signature: &Signature, cases: &Cases) -> Features {
    let left_out = signature.parameters.iter().filter(|it| !trial.names.contains(&it.name));
    let all = arguments(trial).chain(left_out.filter_map(|it| Some((&it.name, it.default.as_ref()?))));
    let named = all.map(|(name, value)| Named { name: name.clone(), value: value.bare() }).collect();
    argument_features("f", named, trial.calls[OLD].args.len(), cases, trial.calls[OLD].driver.is_none())
}
