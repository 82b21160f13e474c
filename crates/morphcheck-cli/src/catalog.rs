//! `catalog`. A relation is printed as TOML that a suite can take as it is.

use morphcheck_formula::formula::SPECIAL_FORMS;
use morphcheck_formula::functions::Function;
use morphcheck_formula::problem::Problem;
use morphcheck_report::Status;
use morphcheck_suite::VOCABULARY;
use morphcheck_suite::catalog::{CATALOG, Entry};

use crate::check::refusal;
use crate::console;

pub fn show(name: Option<&str>) -> Result<Status, String> {
    console::result(&match name {
        None => overview(),
        Some("functions") => table(functions()),
        Some(name) => details(name).map_err(refusal)?,
    });
    Ok(Status::Passed)
}

fn table(rows: Vec<(String, &str)>) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).filter(|&length| length <= 40).max().unwrap_or(0);
    rows.iter().map(|(name, about)| format!("  {name:width$}  {about}\n")).collect()
}

fn functions() -> Vec<(String, &'static str)> {
    let row = |function: &Function| (function.signature.replace('|', " or "), function.about);
    SPECIAL_FORMS
        .map(|(signature, about)| (signature.into(), about))
        .into_iter()
        .chain(VOCABULARY.functions().map(row))
        .collect()
}

fn overview() -> String {
    let families = table(CATALOG.families.iter().map(|family| (family.name.clone(), family.about.as_str())).collect());
    let relations = table(CATALOG.entries.iter().map(|entry| (entry.name.clone(), entry.about.as_str())).collect());
    let names: Vec<_> =
        functions().iter().filter_map(|(signature, _)| signature.split(['(', ' ']).next().map(String::from)).collect();
    let names: String = names.chunks(12).map(|line| format!("  {}\n", line.join(" "))).collect();
    format!(
        "families\n{families}\nrelations\n{relations}\nfunctions\n{names}\n`morphcheck catalog NAME` shows one in full, and `morphcheck catalog functions` every signature.\n"
    )
}

fn details(name: &str) -> Result<String, Problem> {
    let is_named = |(signature, _): &(String, &str)| {
        signature.split('(').take(1).flat_map(|names| names.split(" or ")).any(|other| other == name)
    };
    let function = functions().into_iter().find(is_named).map(|(signature, about)| format!("{signature}: {about}\n"));
    let entries = match (CATALOG.expand(name), &function) {
        (Ok(entries), _) => entries,
        (Err(_), Some(function)) => return Ok(function.clone()),
        (Err(problem), None) => {
            let near = morphcheck_formula::problem::nearest(name, VOCABULARY.functions().flat_map(Function::names));
            return Err(match near.filter(|_| morphcheck_formula::problem::nearest(name, CATALOG.names()).is_none()) {
                Some(near) => problem.help(format!("did you mean the function `{near}`?")),
                None => problem,
            });
        }
    };
    let heading = CATALOG.family(name).map(|family| format!("# {name}: {}\n\n", family.about)).unwrap_or_default();
    let function = function.map(|function| format!("\n# There is also a function {function}")).unwrap_or_default();
    Ok(format!("{heading}{}{function}", entries.into_iter().map(as_toml).collect::<Vec<_>>().join("\n")))
}

fn as_toml(entry: &Entry) -> String {
    let quoted = |formula: &str| {
        if formula.contains('\n') { format!("\"\"\"\n{formula}\"\"\"") } else { format!("{formula:?}") }
    };
    let source = entry.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
    let when = entry.when.as_ref().map(|when| format!("when = {}\n", quoted(when))).unwrap_or_default();
    format!("# {}{source}\n[relations.{}]\nholds = {}\n{when}", entry.about, entry.name, quoted(&entry.holds))
}
