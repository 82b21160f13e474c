//! One bug that shows in several functions of a module is one finding.

use morphcheck::results::FailureKind;
use morphcheck_formula::{Call, Caller, Halt};
use morphcheck_report::{Finding, SuiteReport};
use morphcheck_value::Value;

use crate::signature::{Describer, texts};

/// What two findings of one bug have in common.
pub struct Origin {
    /// The parameters that it blames, but for the data, which each function names in its own way.
    options: Vec<String>,
    /// The place that raised, or else the functions that did the failing call's work.
    places: Vec<String>,
}

impl Origin {
    pub fn of(
        caller: &mut dyn Caller,
        describer: Describer,
        finding: &Finding,
        call: &Call,
        data: &str,
    ) -> Result<Self, Halt> {
        let options = finding.parameters.iter().filter(|it| *it != data).cloned().collect();
        let failure = &finding.failure;
        // A call has these only if the failure needs them, and such a slip lies in a conversion that all functions share.
        if call.values().filter_map(Value::as_array).any(|it| it.dtype().is_complex()) {
            return Ok(Self { options: Vec::new(), places: vec!["complex numbers".into()] });
        }
        let places = if failure.kind == FailureKind::Violation {
            let keywords = Value::record(call.keywords.iter().map(|(name, value)| (&**name, value.clone())));
            texts(&describer.ask(caller, "workers", [Value::list(call.args.clone()), keywords])?.unwrap_or_default())
        } else {
            // A crash lists its frames the other way round.
            let mut frames = failure.traceback.lines().filter(|it| it.starts_with("  File "));
            Vec::from_iter(if failure.kind.is_crash() { frames.next() } else { frames.next_back() }.map(String::from))
        };
        Ok(Self { options, places })
    }
}

fn are_one((one, its): (&Finding, &Origin), (other, others): (&Finding, &Origin)) -> bool {
    let shares_relation = one.failure.relations == other.failure.relations
        || one.failure.relations.iter().any(|it| other.failure.relations.contains(it));
    (one.level, one.failure.kind, &its.options) == (other.level, other.failure.kind, &others.options)
        && shares_relation
        && its.places.iter().any(|it| others.places.contains(it))
}

/// Leaves each bug with the first function that shows it. `origins` has one for each finding of each report, or none.
pub fn group(reports: &mut [SuiteReport], origins: &[Vec<Origin>]) {
    // Each as a report, a position among its findings that were kept, and an origin.
    let mut firsts: Vec<(usize, usize, &Origin)> = Vec::new();
    for (at, own) in origins.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        for (finding, origin) in std::mem::take(&mut reports[at].findings).into_iter().zip(own) {
            let is_same = |&&(first, position, other): &&(usize, usize, &Origin)| {
                first != at && are_one((&reports[first].findings[position], other), (&finding, origin))
            };
            let Some(&(first, position, _)) = firsts.iter().find(is_same) else {
                firsts.push((at, reports[at].findings.len(), origin));
                reports[at].findings.push(finding);
                continue;
            };
            let (name, note) =
                (reports[at].name.clone(), format!("it shows a {} of {}", finding.level.name(), reports[first].name));
            reports[first].findings[position].also_in.push(name);
            reports[at].notes.push(note);
        }
    }
}
