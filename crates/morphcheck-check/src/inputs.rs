//! `inputs`: what a suite would run, without running it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use morphcheck_formula::{Count, Halt, Problem};
use morphcheck_report::{CaseCount, InputsReport};
use morphcheck_run::store::files::{file_id, json_text, replace};
use morphcheck_suite::Suite;
use morphcheck_value::Value;

pub fn survey(suite: &Suite) -> Result<InputsReport, Problem> {
    let spaces = suite.groups.iter().map(|group| {
        let count = group.cases.count();
        CaseCount {
            relations: group.relations.iter().map(|&relation| suite.relations[relation].name.clone()).collect(),
            inputs: group.cases.members().map(|(_, input)| input.name.clone()).collect(),
            size: count.as_ref().and_then(Count::exactly),
            log10_size: count.as_ref().map(Count::log10).filter(|it| it.is_finite()),
            filtered: group.cases.is_filtered(),
            cases: group.plan.count,
            exhaustive: group.plan.exhaustive,
            words: morphcheck_run::scope::planned(group),
        }
    });
    let mut classes = BTreeMap::new();
    for input in suite.inputs.iter() {
        let found = input.input.classifications()?;
        classes.extend((!found.is_empty()).then(|| (input.name.clone(), found)));
    }
    Ok(InputsReport {
        format: morphcheck_report::FORMAT,
        name: suite.file.name.clone(),
        relations: suite.relations.iter().map(|relation| relation.name.clone()).collect(),
        expect: suite.expect,
        spaces: spaces.collect(),
        classes,
        cover: None,
    })
}

/// Writes each case as `INPUTS/INDEX.NAME.png`, or `.npy` or `.json` where PNG won't do, and returns how many files.
pub fn write_cases(suite: &Suite, folder: &Path) -> Result<u64, Halt> {
    if suite.groups.iter().any(|group| group.plan.count == u64::MAX || group.grows()) {
        let problem = Problem::new("this suite goes on until its budget ends");
        return Err(problem.help("say how many to write with --cases").into());
    }
    let (mut written, own) = (0, BTreeSet::from_iter(suite.files().filter_map(|it| file_id(&it))));
    for group in &suite.groups {
        let names: Vec<_> = group.cases.members().map(|(_, input)| input.name.as_str()).collect();
        for index in 0..group.plan.count {
            morphcheck_subject::interrupt::check()?;
            let case = group.case(index)?;
            for (member, input) in group.cases.members().filter(|_| !group.cases.is_filtered_out(&case)) {
                let (extension, bytes) = file(suite, &case[member]);
                let path = folder.join(names.join("-")).join(format!("{index:06}.{}.{extension}", input.name));
                if file_id(&path).is_some_and(|it| own.contains(&it)) {
                    let problem = Problem::new(format!("cannot write {}: the suite reads it", path.display()));
                    return Err(problem.help("choose another folder").into());
                }
                replace(&path, &bytes)
                    .map_err(|error| Problem::new(format!("cannot write {}: {error}", path.display())))?;
                written += 1;
            }
        }
    }
    Ok(written)
}

fn file(suite: &Suite, value: &Value) -> (&'static str, Vec<u8>) {
    let write = |name| {
        Some((name, (suite.vocabulary.formats().find(|format| format.name == name)?.write)(value.as_array()?).ok()?))
    };
    write("png").or_else(|| write("npy")).unwrap_or_else(|| ("json", json_text(value).into()))
}
