//! The pages in `docs/reference` are what the binary says. With `MORPHCHECK_UPDATE=1`, these tests write them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::environment::repository;
use crate::project::Project;

fn said(args: &[&str]) -> String {
    Project::new().run(args).exits(0).stdout.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[track_caller]
fn assert_page(name: &str, title: &str, source: &str, body: String) {
    let (path, page) =
        (repository().join("docs/reference").join(name), format!("# {title}\n\nGenerated from `{source}`.\n{body}"));
    if std::env::var_os("MORPHCHECK_UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "{name} is stale; run this test with MORPHCHECK_UPDATE=1");
}

#[test]
fn the_flags_page_is_the_help() {
    let help = said(&["--help"]);
    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let commands = listed.filter_map(|it| it.split_whitespace().next()).filter(|it| *it != "help");
    let body = commands.map(|name| format!("\n## {name}\n\n```text\n{}```\n", said(&[name, "-h"]))).collect();
    assert_page("flags.md", "Commands and flags", "morphcheck COMMAND -h", body);
}

#[test]
fn the_catalog_page_is_the_catalog() {
    let entries = said(&["catalog"]);
    let entries = entries.split("\nfunctions\n").next().unwrap();
    let body = format!("\n```text\n{entries}\nfunctions\n{}```\n", said(&["catalog", "functions"]));
    assert_page("catalog.md", "Families, relations and functions", "morphcheck catalog", body);
}

/// Each key below a schema, as a row. A table of several kinds goes by its required key.
fn rows(schema: &Value, path: &str, found: &mut Vec<String>) {
    let choices = ["anyOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    choices.chain(schema.get("items")).for_each(|it| rows(it, path, found));
    schema.get("additionalProperties").into_iter().for_each(|it| rows(it, &format!("{path}NAME."), found));
    for (key, own) in schema["properties"].as_object().into_iter().flatten() {
        let kind = schema["required"][0].as_str().filter(|it| it != key);
        let about = own["description"].as_str().unwrap_or_default().replace('|', "\\|").replace('<', "&lt;");
        found.push(format!("| `{path}{key}` | {} | {about} |\n", kind.map(|it| format!("`{it}`")).unwrap_or_default()));
        rows(own, &format!("{path}{key}."), found);
    }
}

#[test]
fn the_keys_page_is_the_schema() {
    let schema: Value = serde_json::from_str(&said(&["schema", "suite"])).unwrap();
    let section = |(name, schema): (&str, &Value)| {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        rows(schema, "", &mut found);
        found.retain(|row| seen.insert(row.clone()));
        (!found.is_empty())
            .then(|| format!("\n## {name}\n\n| key | beside | meaning |\n|---|---|---|\n{}", found.concat()))
    };
    let shared = schema["definitions"].as_object().unwrap().iter().map(|(name, own)| (name.as_str(), own));
    let body = [("suite", &schema)].into_iter().chain(shared).filter_map(section).collect();
    assert_page("keys.md", "The keys of a suite", "morphcheck schema suite", body);
}
