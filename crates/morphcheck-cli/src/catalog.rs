//! `catalog`. A relation is printed as TOML that a suite can take as it is.

use morphcheck_formula::formula::SPECIAL_FORMS;
use morphcheck_formula::functions::Function;
use morphcheck_formula::problem::Problem;
use morphcheck_formula::setting::Entry;
use morphcheck_report::Status;
use morphcheck_suite::VOCABULARY;
use morphcheck_suite::catalog::{CATALOG, Instance, Stated, text};

use crate::console::{self, refusal};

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
        .chain(VOCABULARY.drivers().map(|it| (it.signature.into(), it.about)))
        .chain(VOCABULARY.functions().map(row))
        .collect()
}

fn overview() -> String {
    let list = |entries: &[Entry]| {
        table(
            entries.iter().map(|entry| (entry.key.clone(), text(&entry.value, "about").unwrap_or_default())).collect(),
        )
    };
    let (families, relations) = (list(&CATALOG.families), list(&CATALOG.relations));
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
    let entries = match (CATALOG.expand(name, &Stated::default()), &function) {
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
    let heading = CATALOG
        .family(name)
        .map(|family| format!("# {name}: {}\n\n", text(family, "about").unwrap_or_default()))
        .unwrap_or_default();
    let function = function.map(|function| format!("\n# There is also a function {function}")).unwrap_or_default();
    let is_brought = |name: &str| name != "x" && entries.iter().any(|entry| entry.mentions(name));
    // A table for each, since a suite already has an `[inputs]` and TOML allows no second one.
    let inputs: String = CATALOG
        .inputs
        .iter()
        .filter(|(input, _)| is_brought(&input.key))
        .map(|(input, written)| format!("[inputs.{}]\n{}\n\n", input.key, written[1..written.len() - 1].trim()))
        .collect();
    let inputs = if inputs.is_empty() { inputs } else { format!("# Beside your own x:\n{inputs}") };
    Ok(format!("{heading}{inputs}{}{function}", entries.iter().map(as_toml).collect::<Vec<_>>().join("\n")))
}

fn as_toml(entry: &Instance) -> String {
    let quoted = |formula: &str| {
        if formula.contains('\n') { format!("\"\"\"\n{formula}\"\"\"") } else { format!("\"{formula}\"") }
    };
    let source = entry.source.map(|source| format!(" ({source})")).unwrap_or_default();
    let mut lines = vec![format!("[relations.{}]", entry.name)];
    lines.extend((!entry.when.is_empty()).then(|| format!("when = {}", quoted(&entry.when.join("\nand ")))));
    lines.push(format!("holds = {}", quoted(&entry.holds)));
    lines.extend((entry.levels > 0.0).then(|| format!("tolerance = {{ levels = {} }}", entry.levels)));
    let table = match entry.lacks {
        Some(key) => format!("# Only where `{key}` is stated:\n# {}", lines.join("\n").replace('\n', "\n# ")),
        None => lines.join("\n"),
    };
    let variant = |(words, holds)| format!("# Or, {words}: {holds}\n");
    let variants: String = CATALOG.variants(entry.name).into_iter().map(variant).collect();
    format!("# {}{source}\n{table}\n{variants}", entry.about)
}
