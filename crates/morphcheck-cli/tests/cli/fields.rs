//! Tables, graphs and models: each relation catches its fault, and stays quiet on a correct function.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::{Project, Run, text};

const TABLES: &str = r#"
    import pandas as pd, polars as pl, pyarrow
    def totals(t): return t.groupby("key", dropna=False, observed=True)["n"].sum()
    def largest(t): return t.groupby("key", dropna=False, observed=True)["n"].max()
    def doubled(t): return t.assign(n=t["n"] * 2)
    def window(t): return t["n"].rolling(2).sum()
    def sums(t: pl.DataFrame): return t.lazy().group_by("key").agg(pl.col("n").sum()).collect()
    def latest(t): return t["at"].max()
    def ticks(t): return t["at"].to_numpy().astype("int64")
    def first(t): return t.drop_duplicates("key")
    def by_place(t): return str(t.iloc[:, 0].dtype)
    def cells(t): return t.size
    def centred(t): return t.assign(n=t["n"] - t["n"].max())
    def running(t): return t["n"].cumsum()
    def by_code(t): return t["key"].cat.codes.tolist() if t["key"].dtype == "category" else t["key"].tolist()
    def misaligned(t): return t.assign(m=pd.Series(t["n"].to_numpy()))
    def numpy_only(t): return int(t["n"].sum()) if t["n"].dtype == "int64" else 0
    def one_chunk(t: pl.DataFrame): return t["n"].get_chunks()[0].sum()
    def whole_buffer(t: pyarrow.Table): return sum(it.offset for it in t["n"].chunks)
    def eager_only(t: pl.DataFrame): return isinstance(t, pl.DataFrame)
    def trusts_flag(t: pl.DataFrame): return any(it.flags["SORTED_ASC"] or it.flags["SORTED_DESC"] for it in t)
"#;
const TABLE: &str = "t = { table = { columns = { key = { values = ['a', 'b', 'c'] }, n = { int = [0, 9] }, at = { date = ['2024-01-01T00:00', '2024-02-01T00:00'] } }, rows = [0, 16] } }";

const GRAPHS: &str = r#"
    import networkx as nx, numpy as np
    from scipy import sparse
    def weight(g: nx.Graph): return float(g.size("weight"))
    def degrees(g: nx.Graph): return dict(g.degree(weight="weight"))
    def parts(g: nx.Graph): return nx.number_connected_components(g.to_undirected())
    def rows(g: np.ndarray): return np.asarray(g.sum(axis=1)).ravel()
    def first_node(g: nx.Graph): return g.degree(next(iter(g)))
    def first_edges(g: nx.Graph): return sum(next(iter(g[u].values()))["weight"] for u in g if g[u])
    def truthy(g: nx.Graph): return sum(1 for u in g if u)
    def least(g: nx.Graph): return g.degree(min(g))
    def squares(g: np.ndarray): return float((sparse.csr_matrix(g) @ g if sparse.issparse(g) else g * g).sum())
    def by_pointers(g: np.ndarray): return np.diff((g if hasattr(g, "indptr") else g.tocsr()).indptr)
    def snapped(g: nx.Graph): return float(sum(w for *_, w in g.edges(data="weight") if w > 1e-8))
    def shifted(g: nx.Graph): return g.size("weight") + 1.5
    def most_out(g: nx.Graph): return max(it for _, it in g.out_degree)
"#;
const GRAPH: &str = "g = { graph = { nodes = [1, 5], directed = true, weights = { int = [1, 9] } } }";

const MODELS: &str = r#"
    import numpy as np
    from scipy import sparse
    def dense(X): return X.toarray() if sparse.issparse(X) else X
    def ridge(X, y, Z, sample_weight=None):
        X, w = dense(X), np.ones(len(y)) if sample_weight is None else sample_weight
        return dense(Z) @ np.linalg.solve((X.T * w) @ X + np.eye(X.shape[1]), (X.T * w) @ y)
    def drops_last(X, y, Z): return ridge(X[:-1], y[:-1], Z)
    def drops_column(X, y, Z): return ridge(X[:, 1:], y, Z[:, 1:])
    def squared(X, y, Z, sample_weight=None): return ridge(X, y, Z, None if sample_weight is None else sample_weight**2)
    def normalised(X, y, Z, sample_weight=None):
        return ridge(X, y, Z, None if sample_weight is None else sample_weight / sample_weight.sum())
    def unsorted(X, y, Z, sample_weight=None):
        return ridge(X, y, Z, None if sample_weight is None else np.sort(sample_weight))
    def uncentred(X, y, Z): return ridge(X if sparse.issparse(X) else X - X.mean(0), y, Z)
    def truncates(X, y, Z): return ridge(X, y, Z).astype(Z.dtype)
    def leaks(X, y, Z): return ridge(X, y, Z - Z.mean(0))
    def classes(y):
        if np.any(y % 1): raise ValueError("these are no classes")
        return np.unique(y)
    def centroid(X, y, Z):
        return classes(y)[np.argmin([((Z - X[y == it].mean(0)) ** 2).sum(1) for it in classes(y)], axis=0)]
    def is_one(X, y, Z): return 0.5 * (centroid(X, y, Z) == 1)
    def summed(x, mask=True): return (x * mask).sum(1)
    def batch_norm(x): return x - x.mean(0)
    def numbered(x): return x + np.arange(len(x))[:, None]
    def unmasked(x, mask): return x.sum(1)
"#;
const BATCH: &str = "x = { array = { shape = [3, 4], float = [1, 2] } }";

/// Each relation, a function that obeys it, and one that doesn't.
type Pairs = &'static [(&'static str, &'static str, &'static str)];

const OF_TABLES: Pairs = &[
    ("row-order", "totals", "first"),
    ("column-order", "totals", "by_place"),
    ("extra-column", "doubled", "cells"),
    ("split-rows", "doubled", "centred"),
    ("split-totals", "totals", "largest"),
    ("duplicate-rows", "largest", "totals"),
    ("drop-earlier-rows", "window", "running"),
    ("categorical", "totals", "by_code"),
    ("other-index", "doubled", "misaligned"),
    ("nullable", "totals", "numpy_only"),
    ("chunked", "sums", "one_chunk"),
    ("sliced", "sums", "whole_buffer"),
    ("lazy", "sums", "eager_only"),
    ("presorted", "sums", "trusts_flag"),
    ("time-unit", "latest", "ticks"),
];
const OF_GRAPHS: Pairs = &[
    ("node-order", "degrees", "first_node"),
    ("edge-order", "degrees", "first_edges"),
    ("relabelling", "degrees", "truthy"),
    ("renumbering", "degrees", "least"),
    ("sparse-or-dense", "rows", "squares"),
    ("sparse-formats", "rows", "by_pointers"),
    ("tiny-weights", "weight", "snapped"),
    ("weight-scaling", "weight", "shifted"),
    ("reversal", "degrees", "most_out"),
    ("disjoint-union", "degrees", "most_out"),
    ("edge-raises", "weight", "parts"),
    ("edge-lowers", "parts", "weight"),
];
const OF_ESTIMATORS: Pairs = &[
    ("sample-order", "ridge", "drops_last"),
    ("feature-order", "ridge", "drops_column"),
    ("repeated-samples", "ridge", "squared"),
    ("weights-of-one", "ridge", "normalised"),
    ("weighted-order", "ridge", "unsorted"),
    ("renamed-classes", "centroid", "is_one"),
    ("sparse-features", "ridge", "uncentred"),
    ("integer-features", "ridge", "truncates"),
    ("one-query", "ridge", "leaks"),
];
const OF_BATCHES: Pairs = &[
    ("batch-of-one", "summed", "batch_norm"),
    ("batch-order", "summed", "numbered"),
    ("batch-padding", "summed", "batch_norm"),
    ("masked-padding", "summed", "unmasked"),
];

pub fn is_tried_here(relation: &str) -> bool {
    [OF_TABLES, OF_GRAPHS, OF_ESTIMATORS, OF_BATCHES].concat().iter().any(|it| it.0 == relation)
}

#[track_caller]
fn both_ways(source: &str, input: &str, pairs: Pairs) {
    let Some(project) = Project::scientific() else { return };
    let uses = pairs
        .iter()
        .flat_map(|(name, right, wrong)| [right, wrong].map(|f| format!("{{ name = '{name}', f = '{f}' }}")));
    let subjects =
        BTreeSet::from_iter(pairs.iter().flat_map(|it| [it.1, it.2]).map(|f| format!("{f} = 'field.py:{f}'\n")));
    let (uses, subjects) = (Vec::from_iter(uses).join(", "), String::from_iter(subjects));
    let suite = format!("use = [{uses}]\nshrink = false\n[subject]\n{subjects}[inputs]\n{input}");
    let run = project.source("field.py", source).suite(&suite).check(&["--cases", "24", "--jobs", "1"]).exits(1);
    assert!(run.failures().iter().all(|it| it["kind"] == "violation"), "{run}");
    for (name, _, wrong) in pairs {
        let verdicts = [name.to_string(), format!("{name}[{wrong}]")].map(|it| text(&run.relation(&it)["verdict"]));
        assert_eq!(verdicts, ["held", "failed"], "{name}{run}");
    }
}

#[test]
fn each_relation_of_tables_catches_its_fault_and_no_more() {
    // A window is only tried on more than twelve rows.
    both_ways(TABLES, &TABLE.replace("[0, 16]", "[13, 14]"), OF_TABLES);
}

#[test]
fn each_relation_of_graphs_catches_its_fault_and_no_more() {
    both_ways(GRAPHS, GRAPH, OF_GRAPHS);
}

#[test]
fn each_relation_of_estimators_catches_its_fault_and_no_more() {
    both_ways(MODELS, "d = { dataset = {} }", OF_ESTIMATORS);
}

#[test]
fn each_relation_of_batches_catches_its_fault_and_no_more() {
    both_ways(MODELS, BATCH, OF_BATCHES);
}

fn figure<'a>(run: &'a Run, kind: &str) -> &'a Value {
    let mut figures = run.failure("violation")["figures"].as_array().unwrap().iter().rev();
    figures.find(|it| it["kind"] == kind).unwrap_or_else(|| panic!("no {kind} is drawn{run}"))
}

#[test]
fn a_failing_table_is_small_and_marked_and_replays() {
    let Some(project) = Project::scientific() else { return };
    let suite = format!("use = ['row-order']\n[subject]\nf = 'field.py:first'\n[inputs]\n{TABLE}");
    let project = project.source("field.py", TABLES).suite(&suite);
    let run = project.check(&["--cases", "20", "--jobs", "1", "--html", "page.html"]).exits(1);
    let drawn = figure(&run, "table");
    assert_eq!(["rows", "marked"].map(|it| drawn[it].as_array().unwrap().len()), [1, 2], "{run}");
    assert!(project.read("page.html").contains("<mark>"));
    project.replay(run.failure("violation")).exits(1);
}

#[test]
fn few_nodes_are_tried_in_full_and_a_failing_graph_is_drawn() {
    let Some(project) = Project::scientific() else { return };
    let suite =
        "use = ['node-order']\n[subject]\nf = 'field.py:parts'\n[inputs]\ng = { graph = { nodes = 3, loops = false } }";
    let project = project.source("field.py", GRAPHS).suite(suite);
    assert_eq!(project.check(&["--jobs", "1"]).holds(8).relation("node-order")["exhaustive"], true);
    project.edit("test.morph.toml", "parts", "first_node");
    let run = project.check(&["--jobs", "1", "--html", "page.html"]).exits(1);
    assert_eq!(figure(&run, "graph")["edges"].as_array().unwrap().len(), 1);
    assert!(project.read("page.html").contains("<svg class=\"graph\""));
}

#[test]
fn a_solvers_noise_is_allowed_and_a_small_fault_in_the_same_solver_is_not() {
    let Some(project) = Project::scientific() else { return };
    let source = "
        from sklearn.linear_model import LogisticRegression
        right = LogisticRegression(solver='saga', max_iter=2000)
        class Wrong(LogisticRegression):
            def fit(self, X, y, sample_weight=None):
                return super().fit(X, y, None if sample_weight is None else sample_weight**1.5)
        wrong = Wrong()";
    let suite = "
        use = [{ name = 'repeated-samples', f = 'right' }, { name = 'repeated-samples', f = 'wrong' }]
        shrink = false
        subject = { right = 'models.py:right', wrong = 'models.py:wrong' }
        inputs.d = { dataset = { target = 'classes' } }";
    let run = project.source("models.py", source).suite(suite).check(&["--cases", "2", "--jobs", "1"]).exits(1);
    assert_eq!(run.relation("repeated-samples")["verdict"], "held", "{run}");
    assert!(run.relation("repeated-samples")["largest_error"].as_f64().unwrap() > 1e-9, "{run}");
    assert_eq!(run.relation("repeated-samples[wrong]")["verdict"], "failed", "{run}");
}

#[test]
fn a_csv_file_as_people_save_it_gives_the_clean_table_or_names_its_doubt() {
    let suite = "
        subject.f = 'same.py:f'
        inputs.t = { table = { files = ['*.csv'] } }
        [relations]
        same = \"f(len(t)) == 2 and t.columns == ['day', 'town', 'sales'] and t.sales == [1234.5, 7.25] and t.town == ['Köln', 'Ulm'] and t.day == ['2024-01-31', '2024-02-01']\"";
    let project = Project::new()
        .file("same.py", "def f(n): return n")
        .suite(suite)
        .file("clean.csv", "day,town,sales\n2024-01-31,Köln,1234.5\n2024-02-01,Ulm,7.25\n")
        .file("excel.csv", "\u{feff}day;town;sales\r\n31.01.2024;Köln;1.234,50\r\n01.02.2024;Ulm;7,25\r\n;;\r\n")
        .file("titled.csv", "Sales report\n\nday\ttown\tsales\n1/31/2024\tKöln\t1234.5\n2/1/2024\tUlm\t7.25\n");
    project.check(&[]).holds(3);
    project.write("doubt.csv", "day,town,sales\n01/02/2024,Köln,1\n");
    project.check(&[]).refuses(&["doubt.csv", "01/02/2024", "dates"]);
    project.write("doubt.csv", b"day,town,sales\n2024-01-31,K\xf6ln,1\n");
    project.check(&[]).refuses(&["doubt.csv", "UTF-8"]);
}
