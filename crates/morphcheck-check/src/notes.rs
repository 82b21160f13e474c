//! What a pass should be read with.

use morphcheck::results::Verdict;
use morphcheck::words::{counted, grouped};
use morphcheck_report::RelationReport;
use morphcheck_run::counts::FILLS;
use morphcheck_run::{Counts, RelationTally, Standing, SuiteSummary};

pub fn commonest_reason(own: &RelationTally) -> &str {
    let commonest = own.reasons.iter().max_by_key(|&(_, count)| count).map(|(reason, _)| reason);
    commonest.or(own.inapplicable.as_ref()).map_or("", String::as_str)
}

pub fn relation_notes(suite: &SuiteSummary, tally: &Counts) -> Vec<String> {
    let mut notes: Vec<(Vec<&str>, String)> = Vec::new();
    for (relation, own) in suite.relations.iter().zip(&tally.relations) {
        let (ran, mut remarks) = (counted(own.ran(), "case"), Vec::new());
        // Cases that a `require` turns away are meant for another relation.
        if own.checked > 0 && own.skipped > own.checked && !own.reasons.is_empty() {
            remarks.push(format!(
                "skipped {} of {ran}, mostly because {}",
                grouped(own.skipped),
                commonest_reason(own)
            ));
        }
        if 10 * own.empty_answers > own.checked && own.empty_answers < own.checked {
            let empty = counted(own.empty_answers, "case");
            remarks.push(format!("had nothing to compare in {empty}, where the subject returned nothing"));
        }
        if own.slowness >= 1.0 {
            remarks.push(format!("stopped after {ran}, since each of these failures is slow to show"));
        }
        if own.has_failed_enough {
            remarks.push(format!("stopped after {ran}, since so many of them failed"));
        }
        if relation.callees.iter().all(|&it| suite.callees[it].is_helper && !suite.callees[it].is_relation) {
            remarks.push("calls no subject".into());
        }
        for remark in remarks {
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

pub fn constant_notes(suite: &SuiteSummary, tally: &Counts, relations: &[RelationReport]) -> Vec<String> {
    let note = |callee: usize| {
        let calling =
            || suite.relations.iter().zip(relations).filter(|(relation, _)| relation.callees.contains(&callee));
        // Whoever only watches for leaks says nothing about results.
        let passes =
            |it: &RelationReport| matches!(it.verdict, Verdict::Held | Verdict::Inapplicable | Verdict::Vacuous);
        if calling().all(|(relation, _)| relation.watches_memory) || !calling().all(|(_, report)| passes(report)) {
            return None;
        }
        let fill = (0..FILLS).find(|&fill| tally.constants[callee][fill] == Standing::Passing)?;
        let is_alone = suite.callees.iter().filter(|callee| !callee.is_helper).count() == 1;
        let place = if is_alone { String::new() } else { format!(" in place of {}", suite.callees[callee].name) };
        let advice = match calling().any(|(relation, _)| relation.has_family) {
            true => "add a family from `morphcheck catalog`, or a relation that ties the result to the input",
            false => "add a relation that ties the result to the input",
        };
        let constant = ["zeros", "ones"][fill];
        Some(format!("a constant function that returns {constant}{place} would pass these too;\n{advice}"))
    };
    (0..suite.callees.len()).filter_map(note).collect()
}

pub fn guided_note(Counts { guided, .. }: &Counts) -> Option<String> {
    let reused =
        if guided.reused > 0 { format!(", {} of them from its corpus", grouped(guided.reused)) } else { String::new() };
    let cases = counted(guided.cases, "further case");
    (guided.cases > 0).then(|| format!("the guided search tried {cases}{reused}, and keeps {}", grouped(guided.kept)))
}
