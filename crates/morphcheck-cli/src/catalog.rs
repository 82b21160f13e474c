//! `catalog`. A relation is printed as TOML that a suite can take as it is.

use morphcheck_formula::formula::SPECIAL_FORMS;
use morphcheck_formula::functions::Function;
use morphcheck_formula::problem::nearest;
use morphcheck_formula::{Problem, Setting};
use morphcheck_report::Status;
use morphcheck_suite::catalog::{Catalog, Instance, Stated};

use crate::console::{self, refusal};
use crate::vocabulary::vocabulary;

pub fn show(name: Option<&str>) -> Result<Status, String> {
    let catalog = Catalog::of(vocabulary()).and_then(|it| it.verify().map(|()| it)).map_err(refusal)?;
    console::result(&match name {
        None => overview(catalog),
        Some("functions") => table(functions()),
        Some(name) => details(catalog, name).map_err(refusal)?,
    });
    Ok(Status::Passed)
}

fn table(rows: Vec<(String, &str)>) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).filter(|&length| length <= 40).max().unwrap_or(0);
    rows.iter().map(|(name, about)| format!("  {name:width$}  {about}\n")).collect()
}

fn functions() -> Vec<(String, &'static str)> {
    let row = |function: &Function| (function.signature.replace('|', " or "), function.about);
    let mut rows = Vec::from(SPECIAL_FORMS.map(|(signature, about)| (signature.into(), about)));
    rows.extend(vocabulary().drivers().map(|it| (it.signature.into(), it.about)));
    rows.extend(vocabulary().functions().map(row));
    rows
}

fn overview(catalog: &Catalog) -> String {
    let mut families = Vec::from_iter(catalog.names().map(|(name, about)| (name.into(), about)));
    let relations = table(families.split_off(catalog.family.len()));
    let families = table(families);
    let names: Vec<_> =
        functions().iter().filter_map(|(signature, _)| signature.split(['(', ' ']).next().map(String::from)).collect();
    let names: String = names.chunks(12).map(|line| format!("  {}\n", line.join(" "))).collect();
    format!(
        "families\n{families}\nrelations\n{relations}\nfunctions\n{names}\n`morphcheck catalog NAME` shows one in full, and `morphcheck catalog functions` every signature.\n"
    )
}

fn details(catalog: &'static Catalog, name: &str) -> Result<String, Problem> {
    let is_named = |(signature, _): &(String, &str)| {
        signature.split('(').take(1).flat_map(|names| names.split(" or ")).any(|other| other == name)
    };
    let function = functions().into_iter().find(is_named).map(|(signature, about)| format!("{signature}: {about}\n"));
    let entries = match (catalog.expand(name, &Stated::new()), &function) {
        (Ok(entries), _) => entries,
        (Err(_), Some(function)) => return Ok(function.clone()),
        (Err(problem), None) => {
            let near = nearest(name, vocabulary().functions().flat_map(Function::names));
            let near = near.filter(|_| nearest(name, catalog.names().map(|it| it.0)).is_none());
            let help = near.map(|near| format!("did you mean the function `{near}`?"));
            return Err(Problem { help: help.or(problem.help), ..problem });
        }
    };
    let heading = catalog.family.get(name).map(|family| format!("# {name}: {}\n\n", family.about)).unwrap_or_default();
    let function = function.map(|function| format!("\n# There is also a function {function}")).unwrap_or_default();
    let is_brought = |name: &str| name != "x" && entries.iter().any(|entry| entry.mentions(name));
    // A table for each, since a suite already has an `[inputs]` and TOML allows no second one.
    let mut inputs = String::new();
    for (name, input) in catalog.input.iter().filter(|(name, it)| is_brought(name) && !it.default.is_null()) {
        inputs += &format!("[inputs.{name}]\n");
        inputs.extend(
            Setting::from(input.default.clone()).entries()?.iter().map(|it| format!("{} = {}\n\n", it.key, it.value)),
        );
    }
    let inputs = if inputs.is_empty() { inputs } else { format!("# Beside your own x:\n{inputs}") };
    Ok(format!("{heading}{inputs}{}{function}", entries.iter().map(as_toml).collect::<Vec<_>>().join("\n")))
}

fn as_toml(instance: &Instance) -> String {
    let quoted = |formula: &str| {
        if formula.contains('\n') { format!("\"\"\"\n{formula}\"\"\"") } else { format!("\"{formula}\"") }
    };
    let source = instance.entry.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
    let mut lines = vec![format!("[relations.{}]", instance.name)];
    lines.extend((!instance.when.is_empty()).then(|| format!("when = {}", quoted(&instance.when.join("\nand ")))));
    lines.push(format!("holds = {}", quoted(&instance.holds)));
    lines.extend((instance.levels > 0.0).then(|| format!("tolerance = {{ levels = {} }}", instance.levels)));
    lines.extend(instance.noise.then(|| "tolerance = { noise = true }".into()));
    let table = match instance.lacks {
        Some(key) => format!("# Only where `{key}` is stated:\n# {}", lines.join("\n").replace('\n', "\n# ")),
        None => lines.join("\n"),
    };
    let table = table + if instance.entry.may_refuse { "\n# A subject that raises has refused the case." } else { "" };
    let variants = instance.entry.variants.iter().filter(|it| !it.words.is_empty());
    let variants: String =
        variants.filter_map(|it| Some(format!("# Or, {}: {}\n", it.words, it.holds.as_ref()?))).collect();
    format!("# {}{source}\n{table}\n{variants}", instance.entry.about)
}
