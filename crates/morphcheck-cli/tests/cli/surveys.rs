//! `discover` and `compare` on functions of tables, graphs and training sets.

use std::process::Command;

use crate::environment::{is_full_size, scientific_python};
use crate::project::{Project, Run, text};

const WRONG: &str = r#"
    import networkx as nx, numpy as np, pandas as pd
    def table(df: pd.DataFrame):
        return df.assign(twice=pd.Series(df["sales"].to_numpy() * 2))
    def graph(g: nx.Graph):
        return sum(1 for u in g if any(v == u for v in list(g[u])[:1]))
    def model(y_true, y_pred, sample_weight=None):
        return np.average((y_true - y_pred) ** 2, weights=None if sample_weight is None else sample_weight**2)
"#;
const RIGHT: &str = r#"
    import networkx as nx, numpy as np, pandas as pd
    def table(df: pd.DataFrame):
        return df.assign(twice=df["sales"] * 2)
    def graph(g: nx.Graph):
        return nx.number_of_selfloops(g)
    def model(y_true, y_pred, sample_weight=None):
        return np.average((y_true - y_pred) ** 2, weights=sample_weight)
    def colours(g: nx.Graph):
        return len(set(nx.greedy_color(g).values()))
"#;

fn run(project: &Project, args: &[&str]) -> Run {
    project.finish(project.reporting(&[args, &["--jobs", "1", "--budget", "60s"]].concat()).spawn().unwrap())
}

fn passes(project: &Project, script: &str) -> bool {
    let mut python = Command::new(scientific_python().unwrap());
    python.args(["-B", "-c", script]).current_dir(project.path("")).output().unwrap().status.success()
}

#[track_caller]
fn is_found_and_mended(function: &str, relation: &str) {
    let Some(project) = Project::scientific() else { return };
    let (project, target) = (project.source("field.py", WRONG), format!("field.py:{function}"));
    let words = ["discover", &target, "--dtype", "float64", "--size", "2..12", "--rounds", "1"];
    let found = run(&project, &words).exits(1);
    let finding = &found.suite()["findings"][0];
    assert_eq!(finding["relations"][0], relation, "{found}");
    assert!(!passes(&project, text(&finding["reproduction"])), "{found}");
    let project = project.source("field.py", RIGHT);
    assert!(passes(&project, text(&finding["reproduction"])), "{found}");
    assert_eq!(run(&project, &words).exits(0).relation(relation)["verdict"], "held");
}

#[test]
fn discover_takes_a_table_from_its_annotation() {
    is_found_and_mended("table", "other-index");
}

#[test]
fn discover_takes_a_graph_from_its_annotation() {
    is_found_and_mended("graph", "edge-order");
}

#[test]
fn discover_takes_predictions_from_their_names() {
    is_found_and_mended("model", "repeated-samples");
}

#[test]
fn a_heuristic_is_no_finding_unless_the_user_asks() {
    let Some(project) = Project::scientific() else { return };
    let project = project.source("field.py", RIGHT);
    run(&project, &["discover", "field.py:colours"]).exits(0);
    run(&project, &["discover", "field.py:colours", "--as", "node-order"]).exits(1).says("FAULT");
}

#[test]
fn compare_tries_cells_near_the_numbers_in_the_source() {
    let Some(project) = Project::scientific() else { return };
    let source = |bound| format!("import pandas as pd\ndef f(df): return df[df.v > {bound}]");
    let project = project.file("old.py", source(0)).file("new.py", source(1));
    let example = "f(pd.DataFrame({'v': [1.5, 3.0]}))";
    run(&project, &["compare", "old.py:f", "new.py:f", "--example", example, "--cases", "40"]).exits(1);
}

#[test]
fn compare_finds_a_difference_in_each_and_shrinks_it() {
    let Some(project) = Project::scientific() else { return };
    let project = project.source("old.py", RIGHT).source("new.py", &WRONG.replace("* 2))", "* 2).fillna(0))"));
    for function in &["graph", "table", "model"][..if is_full_size() { 3 } else { 1 }] {
        let [old, new] = ["old", "new"].map(|it| format!("{it}.py:{function}"));
        let words = ["compare", &old, &new, "--cases", "40"];
        let found = run(&project, &words).exits(1);
        let script = text(&found.suite()["findings"][0]["reproduction"]);
        assert!(!passes(&project, script) && passes(&project, &script.replace("from new", "from old")), "{found}");
        assert!(script.len() < 400, "{found}");
    }
}
