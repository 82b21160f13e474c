//! A difference in the report's words.

use std::path::Path;

use morphcheck::results::FailureKind;
use morphcheck::words::{counted, grouped};
use morphcheck_formula::figure::Scene;
use morphcheck_formula::{Comparison, Halt, Vocabulary};
use morphcheck_report::{Failure, Finding, Frequency, Level, Named, Place};
use morphcheck_run::store::files::shown_source;
use morphcheck_value::Value;

use crate::condition::arguments;
use crate::difference::Aspect;
use crate::investigate::{Found, Witness};
use crate::observation::{Outcome, is_literal, items_of, readable};
use crate::pair::Pair;
use crate::reproduction::reproduction;
use crate::request::{NEW, OLD};

/// A result that is heavier is shown only where it differs.
const HEAVIEST_WHOLE: usize = 40;

/// One that needs no call, such as a function's being gone.
pub fn of_interface(name: &str, message: String, reproduction: String) -> Finding {
    let failure =
        Failure { relations: vec![name.into()], formula: Some(message), ..Failure::new(FailureKind::Violation) };
    Finding::new(Level::Difference, failure, reproduction)
}

/// What each version gave, of those that gave anything.
fn sides(Witness { trial, outcomes, difference }: &Witness) -> Vec<Named> {
    let whole = |it: &'_ Outcome| match (it, difference.seat.argument()) {
        (Outcome::Returned { after, .. }, Some(at)) => after.get(at).cloned(),
        _ => it.result().cloned(),
    };
    let is_short = |it: &Value| {
        is_literal(items_of(it).map_or(it, |it| it.1))
            && it.weight() <= HEAVIEST_WHOLE
            && !it.parts().any(|it| it.as_array().is_some())
    };
    let shows_whole = difference.place == "{}"
        || (!difference.seat.is_alias() && outcomes.iter().filter_map(whole).all(|it| is_short(&it)));
    let subject = difference.seat.argument().map_or("result".into(), |at| trial.names[at].clone());
    let part = if shows_whole { subject } else { difference.place.replace("{}", &subject) };
    let afterwards = if difference.seat.argument().is_some() { " afterwards" } else { "" };
    let side = |(side, name): (usize, &str)| {
        let value = whole(&outcomes[side]).map(|it| if shows_whole { it } else { difference.parts[side].clone() })?;
        Some(Named { name: format!("{name} {part}{afterwards}"), value: readable(&value) })
    };
    [(OLD, "old"), (NEW, "new")].into_iter().filter_map(side).collect()
}

/// The old version has a place of its own only if it is another function.
fn places(pair: &Pair) -> Vec<Place> {
    let sides = if pair.rules.is_one_function { &[(NEW, "f")][..] } else { &[(OLD, "old"), (NEW, "new")] };
    let place = |&(side, subject): &(usize, &str)| {
        let version = &pair.versions[side];
        let (function, file) = match &version.origin {
            Some((file, name)) => (name.clone(), Some(file.as_path())),
            None => version.subject.declared_as(),
        };
        Place { subject: subject.into(), function, file: file.map(shown_source), line: None }
    };
    sides.iter().map(place).collect()
}

/// `compared` is how many inputs the function has had.
pub fn finding(
    pair: &mut Pair,
    found: &Found,
    compared: u64,
    vocabulary: Vocabulary,
    folder: &Path,
) -> Result<Finding, Halt> {
    let Witness { trial, outcomes, difference } = &found.witness;
    let (call, script) = reproduction(pair, found, found.varies.contains(&true), folder)?;
    let inputs = Vec::from_iter(arguments(trial).map(|(name, value)| (name.clone(), value.bare())));
    let shown = sides(&found.witness);
    let named = Vec::from_iter(shown.iter().map(|it| (it.name.clone(), it.value.clone())));
    let given = vec![Vec::from_iter(inputs.iter().map(|it| it.1.clone())); named.len()];
    let scene = Scene { arguments: &given, inputs: &inputs, sides: &named, results: &named, follow_up: None };
    let blamed = found.explanation.iter().flat_map(|it| &it.condition.0).map(|it| &it.0);
    let blamed = Vec::from_iter(blamed.map(|it| {
        [&it.name, &it.owner]
            .into_iter()
            .map(|it| it.split('.').next().unwrap_or(it))
            .find(|it| pair.versions[OLD].signature.parameters.iter().any(|own| own.name == *it))
    }));
    // A condition names its first argument by its kind.
    let blamed = Vec::from_iter(
        blamed.into_iter().filter_map(|it| it.or(trial.names.first().map(String::as_str))).map(String::from),
    );
    let further =
        found.options.iter().filter(|it| !blamed.contains(&it.0)).map(|(name, words)| format!("{name} {words}"));
    let when = Vec::from_iter(found.explanation.iter().map(|it| it.condition.to_string()).chain(further)).join(" and ");
    let varying = match found.varies {
        [false, true] => "\nthe new version's answers to this call vary, and the old one's don't",
        [true, false] => "\nthe old version's answers to this call vary, and the new one's don't",
        _ => "",
    };
    let history = if found.earlier.is_empty() {
        String::new()
    } else {
        format!("\nit shows only after {}", counted(found.earlier.len() as u64, "earlier call"))
    };
    let failure = Failure {
        relations: vec![difference.symptom.aspect.name().into()],
        formula: Some(call),
        message: format!("{}{varying}{history}", difference.message),
        when: Some(when).filter(|it| !it.is_empty()),
        confirmation: found.explanation.as_ref().map(|it| it.split),
        traceback: outcomes[NEW]
            .fault()
            .filter(|_| !difference.symptom.old_refused)
            .map(|it| it.traceback.clone())
            .unwrap_or_default(),
        frequency: Some(Frequency { failed: found.count, checked: compared }),
        places: places(pair),
        origin: format!("seen on {} of {}", grouped(found.count), counted(compared, "input")),
        earlier_calls: found.earlier.len(),
        sides: shown.len(),
        comparison: (shown.len() == 2 && difference.aspect == Aspect::Value).then_some(Comparison::Same),
        figures: vocabulary.figures(&scene),
        narrative: vocabulary.narrative(&scene),
        written: inputs
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), vocabulary.written(value, None)?)))
            .collect(),
        inputs: inputs.iter().cloned().collect(),
        shown,
        ..Failure::new(FailureKind::Violation)
    };
    let parameters =
        morphcheck::space::distinct(blamed.into_iter().chain(found.kind.marks.iter().map(|it| it.0.clone())));
    Ok(Finding {
        parameters,
        old_refused: difference.symptom.old_refused,
        ..Finding::new(Level::Difference, failure, script)
    })
}
