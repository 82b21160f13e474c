//! The crates depend on each other as `docs/architecture.md` says, and on nothing that they don't use.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::environment::repository;
use crate::project::text;

fn packages() -> Vec<Value> {
    let metadata = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(metadata).current_dir(repository()).output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
}

fn dependencies(package: &Value) -> impl Iterator<Item = &str> {
    package["dependencies"].as_array().unwrap().iter().map(|it| text(&it["name"]))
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

fn code(folder: &Path) -> String {
    let paths = folder.read_dir().unwrap().map(|it| it.unwrap().path());
    let read = |path: &Path| {
        if path.extension().is_some_and(|it| it == "rs") { fs::read_to_string(path).unwrap() } else { String::new() }
    };
    paths.map(|path| if path.is_dir() { code(&path) } else { read(&path) }).collect()
}

#[test]
fn every_dependency_is_used() {
    for package in packages() {
        let code = code(Path::new(text(&package["manifest_path"])).parent().unwrap());
        for name in dependencies(&package).map(|it| it.replace('-', "_").replace("pure_jpegls", "jpegls")) {
            let is_used = code.contains(&format!("{name}::")) || code.contains(&format!("use {name} "));
            assert!(is_used, "{} never uses {name}", package["name"]);
        }
    }
}
