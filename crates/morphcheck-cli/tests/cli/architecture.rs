//! The crates depend on each other as `docs/architecture.md` says, and on nothing that they don't use; and general
//! code stays general.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use morphcheck_formula::Vocabulary;
use morphcheck_suite::catalog::Catalog;
use serde_json::Value;

use crate::environment::repository;
use crate::project::text;

fn packages() -> Vec<Value> {
    let metadata = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(metadata).current_dir(repository()).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
}

fn dependencies(package: &Value) -> impl Iterator<Item = &str> {
    package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"] != "dev").map(|it| text(&it["name"]))
}

#[test]
fn the_table_names_each_dependency_and_all_point_down() {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter(|it| it.starts_with("| `morphcheck"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('|').map(|it| it.trim().trim_matches('`')))));
    let packages = packages();
    assert_eq!(rows.len(), packages.len());
    for (at, row) in rows.iter().enumerate() {
        let full = |name| if name == "engine" { "morphcheck".into() } else { format!("morphcheck-{name}") };
        let drawn = BTreeSet::from_iter(row[3].split(", ").filter(|it| !it.is_empty()).map(full));
        let package = packages.iter().find(|it| it["name"] == row[1]).unwrap();
        let real = dependencies(package).filter(|it| it.starts_with("morphcheck"));
        assert_eq!(drawn, real.map(String::from).collect(), "{}", row[1]);
        assert!(drawn.iter().all(|name| rows[at + 1..].iter().any(|it| it[1] == name)), "{} points up", row[1]);
    }
}

/// The text of each file under a folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in folder.read_dir().into_iter().flatten().map(|it| it.unwrap().path()) {
        found.extend(files(&path));
        found.extend(fs::read_to_string(&path).ok().map(|text| (path, text)));
    }
    found
}

fn source(name: &str) -> BTreeMap<PathBuf, String> {
    files(&repository().join(format!("crates/morphcheck-{name}/src")))
}

/// The crates that plan and run, and know no domain.
const GENERAL: [&str; 6] = ["suite", "run", "check", "discover", "compare", "mutate"];

#[test]
fn every_dependency_is_used() {
    for package in packages() {
        let code =
            String::from_iter(files(&Path::new(text(&package["manifest_path"])).with_file_name("src")).into_values());
        for name in dependencies(&package).map(|it| it.replace('-', "_").replace("pure_jpegls", "jpegls")) {
            let is_used = code.contains(&format!("{name}::")) || code.contains(&format!("use {name} "));
            assert!(is_used, "{} never uses {name}", package["name"]);
        }
    }
}

#[test]
fn no_files_of_general_code_import_each_other_in_a_circle() {
    for name in GENERAL {
        let mut files = source(name);
        files.retain(|path, _| !path.ends_with("lib.rs"));
        let module = |path: &Path| {
            let path = if path.ends_with("mod.rs") { path.parent().unwrap() } else { path };
            path.file_stem().unwrap().display().to_string()
        };
        let imports = |text: &str, module: &str| {
            let paths = text.split(';').filter_map(|it| it.split_once("crate::").or(it.split_once("super::")));
            paths
                .flat_map(|(_, path)| path.lines().next())
                .any(|it| it.split([':', '{', '}', ',', ' ']).any(|it| it == module))
        };
        // Whatever imports none of the rest is peeled off, until only circles are left.
        while let Some(leaf) =
            files.iter().find(|(own, text)| files.keys().all(|it| it == *own || !imports(text, &module(it))))
        {
            files.remove(&leaf.0.clone());
        }
        assert!(files.is_empty(), "{:#?}", files.keys());
    }
}

#[test]
fn general_code_names_no_entry_of_the_catalog() {
    let catalog = Catalog::of(Vocabulary(morphcheck_cli::DOMAINS)).unwrap();
    let names = Vec::from_iter(catalog.names().map(|(name, _)| name));
    assert!(names.contains(&"rotate90"));
    for (path, text) in GENERAL.into_iter().flat_map(source) {
        // `layout` is also a key of inputs.
        let named = names.iter().find(|name| **name != "layout" && text.contains(&format!("\"{name}\"")));
        assert_eq!(named, None, "{}", path.display());
    }
}
