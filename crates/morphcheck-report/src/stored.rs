//! Reads a stored report, which anyone may have edited.

use morphcheck_formula::formula::syntax::Tree;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::{FORMAT, Failure, Report, SuiteReport};

/// More than any count of mutants or lines, and far from overflowing.
const MOST_COUNTED: usize = u32::MAX as usize;
/// An empty array costs no space in the file, but its rows would have to be shown.
const LONGEST_EMPTY_AXIS: u64 = 1 << 20;

/// A failure that was stored without its `comparison` has it in its formula.
fn add_comparison(failure: &mut Failure) {
    if let (None, 2, Some(formula), [.., left, right]) =
        (failure.comparison, failure.sides, &failure.formula, &failure.shown[..])
    {
        failure.comparison = Tree::parse(formula).ok().and_then(|tree| tree.comparison_of(&left.name, &right.name));
    }
}

impl Report {
    /// The error reads after the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let json: Json = serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))?;
        match json["format"].as_u64() {
            Some(format) if format == u64::from(FORMAT) => {}
            Some(format) if format > u64::from(FORMAT) => {
                return Err(format!("has format {format}, which needs a newer morphcheck"));
            }
            _ => return Err(format!("is not a report: it doesn't say `\"format\": {FORMAT}`")),
        }
        if has_huge_empty_array(&json) {
            return Err("is malformed: an array has a huge shape and no data".into());
        }
        // From the text, so that an error has a line and a column.
        let mut report = Self::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|error| format!("is not a report of check, discover, mutate or replay: {error}"))?;
        report.suites.iter_mut().flat_map(|suite| &mut suite.failures).for_each(add_comparison);
        match report.suites.iter().find_map(|suite| Some((&suite.name, flaw(suite)?))) {
            Some((name, flaw)) => Err(format!("is malformed: in the suite {name}, {flaw}")),
            None if report.suites.is_empty() => Err("holds no suite".into()),
            None if report.suites.iter().all(|suite| suite.status < report.status) => {
                Err("is malformed: none of its suites has its `status`".into())
            }
            None => Ok(report),
        }
    }
}

fn has_huge_empty_array(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(has_huge_empty_array),
        Json::Object(fields) => {
            let is_long = |length: &Json| length.as_u64() > Some(LONGEST_EMPTY_AXIS);
            let is_empty = json["data"].as_array().is_some_and(Vec::is_empty);
            (is_empty && json["shape"].as_array().is_some_and(|shape| shape.iter().any(is_long)))
                || fields.values().any(has_huge_empty_array)
        }
        _ => false,
    }
}

/// What the renderers take for granted, and the types don't ensure.
fn flaw(suite: &SuiteReport) -> Option<&'static str> {
    let mut lines = suite.coverage.iter().flat_map(|file| file.unreached_lines.iter().chain(&file.one_way_lines));
    if lines.any(|&line| line > MOST_COUNTED) {
        return Some("`coverage` has a line number that no file has");
    }
    let mut failures = suite.failures.iter().chain(suite.findings.iter().map(|it| &it.failure));
    if failures.any(|failure| failure.sides > failure.shown.len()) {
        return Some("a failure has more `sides` than `shown` values");
    }
    let tables = suite.mutation.as_ref()?.tables.as_ref()?;
    let mut rows = (tables.relations.iter().map(|it| &it.beyond))
        .chain(tables.operators.iter().map(|it| &it.by_relation))
        .chain(tables.inputs.iter().flatten().map(|it| &it.by_relation));
    if rows.any(|row| row.len() != tables.relations.len() || row.iter().any(|&count| count > MOST_COUNTED)) {
        return Some("a row of `tables` lacks a count for each relation");
    }
    let mut compared = tables.comparison.iter().flatten().flat_map(|side| &side.only);
    compared.any(|&at| at >= suite.mutants.len()).then_some("`comparison` names a mutant that isn't there")
}
