//! What a pass should be read with.

use morphcheck::results::Verdict;
use morphcheck::words::{counted, grouped};
use morphcheck_report::RelationReport;

use super::constant::FILLS;
use super::counts::{Counts, RelationTally, Standing};
use super::sketch::Sketch;

pub fn commonest_reason(own: &RelationTally) -> &str {
    own.reasons
        .iter()
        .max_by_key(|&(_, count)| count)
        .map(|(reason, _)| reason)
        .or(own.inapplicable.as_ref())
        .map_or("", String::as_str)
}

pub fn relation_notes(suite: &Sketch, tally: &Counts) -> Vec<String> {
    let mut notes: Vec<(Vec<&str>, String)> = Vec::new();
    for (relation, own) in suite.relations.iter().zip(&tally.relations) {
        let ran = own.ran();
        let remarks = [
            // Cases that a `require` turns away are meant for another relation.
            (own.checked > 0 && own.skipped > own.checked && !own.reasons.is_empty()).then(|| {
                format!(
                    "skipped {} of {}, mostly because {}",
                    grouped(own.skipped),
                    counted(ran, "case"),
                    commonest_reason(own)
                )
            }),
            (2 * own.hollow > own.checked && own.hollow < own.checked).then(|| {
                format!("had nothing to compare in {}, where the subject returned nothing", counted(own.hollow, "case"))
            }),
            (own.slowness >= 1.0).then(|| {
                format!("stopped after {}, since each of these failures is slow to show", counted(ran, "case"))
            }),
            relation
                .callees
                .iter()
                .all(|&callee| suite.callees[callee].is_helper && !suite.callees[callee].is_relation)
                .then(|| "calls no subject".into()),
        ];
        for remark in remarks.into_iter().flatten() {
            match notes.iter_mut().find(|(_, other)| *other == remark) {
                Some((names, _)) => names.push(&relation.name),
                None => notes.push((vec![&relation.name], remark)),
            }
        }
    }
    // A relation in Python may call a subject by itself.
    let calls = |callee: usize, own: &usize| *own == callee || suite.callees[*own].is_relation;
    let is_called =
        |callee| !suite.is_whole || suite.relations.iter().any(|it| it.callees.iter().any(|own| calls(callee, own)));
    let idle = suite.callees.iter().enumerate().filter(|&(index, callee)| !callee.is_helper && !is_called(index));
    let idle = idle.map(|(_, callee)| format!("no relation calls {}", callee.name));
    notes.into_iter().map(|(names, remark)| format!("{}: {remark}", names.join(", "))).chain(idle).collect()
}

pub fn constant_notes(suite: &Sketch, tally: &Counts, relations: &[RelationReport]) -> Vec<String> {
    let note = |callee: usize| {
        let calling =
            || suite.relations.iter().zip(relations).filter(|(relation, _)| relation.callees.contains(&callee));
        // Whoever only watches for leaks says nothing about results.
        if calling().all(|(relation, _)| relation.watches_memory) {
            return None;
        }
        if calling()
            .any(|(_, report)| !matches!(report.verdict, Verdict::Held | Verdict::Inapplicable | Verdict::Vacuous))
        {
            return None;
        }
        let fill = (0..FILLS).find(|&fill| tally.constants[callee][fill] == Standing::Passing)?;
        let is_alone = suite.callees.iter().filter(|callee| !callee.is_helper).count() == 1;
        let place = if is_alone { String::new() } else { format!(" in place of {}", suite.callees[callee].name) };
        let advice = match calling().any(|(relation, _)| relation.has_family) {
            true => {
                "add a family from `morphcheck catalog`, such as \"edge-detector\", or a relation that ties result to input"
            }
            false => "add a relation that ties the result to the input",
        };
        Some(format!(
            "a constant function that returns {}{place} would pass these too;\n{advice}",
            ["zeros", "ones"][fill]
        ))
    };
    (0..suite.callees.len()).filter_map(note).collect()
}
