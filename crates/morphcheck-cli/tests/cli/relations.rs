//! Formulas and their keys: `when`, tolerances, `expect`, helpers and `use`.

use serde_json::json;

use crate::project::Project;

fn python(source: &str, suite: &str) -> Project {
    let project = Project::new().source("subject.py", source).suite(suite);
    project.write("test.morph.toml", format!("subject.f = 'subject.py:f'\n{}", project.read("test.morph.toml")));
    project
}

#[test]
fn a_sine_mirrors_about_a_right_angle() {
    let project = python(
        "import math\ndef f(x): return math.sin(x)",
        r#"
        inputs.x = { float = [-10, 10] }
        relations.mirror = "f(x) == f(pi - x)"
        "#,
    );
    project.check(&["--verbose"]).holds(1000).says("largest error");
    project.edit("subject.py", "sin(x)", "sin(x * 1.000001)");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["x"], 0.0);
}

#[test]
fn a_narrower_search_returns_a_subset() {
    let source = "
        PAGES = ['ab', 'abc', 'bc', 'c', 'ca']
        def f(query): return [page for page in PAGES if all(letter in page for letter in query)]
    ";
    let project = python(
        source,
        r#"
        inputs.query = { text = { alphabet = "abc", length = [1, 2] } }
        inputs.more = { text = { alphabet = "abc", length = [1, 1] } }
        relations.narrower = "subset(f(query + more), f(query))"
        "#,
    );
    assert_eq!(project.check(&[]).exits(0).suite()["cases"], 36);
    project.edit("subject.py", "all(", "any(");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"], json!({ "query": "b", "more": "a" }));
}

#[test]
fn reordering_a_classifiers_training_rows_changes_nothing() {
    let Some(project) = Project::with_numpy() else { return };
    let source = "def f(rows, labels, point): return labels[((rows - point) ** 2).sum(axis=1).argmin()]";
    let project = project.file("subject.py", source).suite(
        r#"
        subject.f = "subject.py:f"
        relations.reordered = "f(rows[order], labels[order], point) == f(rows, labels, point)"

        [inputs]
        n = { int = [1, 8] }
        rows = { array = { shape = ["n", 2], float = [-1, 1] } }
        labels = { array = { shape = ["n"], values = [0, 1] } }
        point = { array = { shape = [2], float = [-1, 1] } }
        order = { permutation = "n" }
        "#,
    );
    project.check(&[]).holds(1000);
    project.edit("subject.py", "(rows - point)", "(rows[:2] - point)");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["rows"]["shape"], json!([3, 2]));
}

#[test]
fn records_of_plain_data_are_exhausted() {
    let project = python(
        "def f(order): return order['count'] * len(order['tags'])",
        r#"
        inputs.order.record = { count = { int = [1, 3] }, tags = { list = { of = { values = ["a", "b"] }, length = [0, 2] } } }
        relations.total = "f(order) == order.count * len(order.tags)"
        "#,
    );
    project.check(&[]).holds(21).says("exhaustive");
}

#[test]
fn a_call_that_relations_share_is_made_once() {
    let project = python(
        "def f(n): return n * n",
        r#"
        inputs.n = { int = [1, 10] }
        relations = { even = "f(-n) == f(n)", positive = "f(n) > 0", grows = "f(n + 1) > f(n)" }
        "#,
    );
    assert_eq!(project.check(&[]).holds(10).suite()["calls"], 30);
}

#[test]
fn no_call_is_made_behind_a_false_when() {
    let project = python(
        "def f(n): return 60 // n",
        r#"
        inputs.n = { int = [0, 5] }
        relations.divides = { holds = "f(n) * n == 60", when = "n != 0" }
        "#,
    );
    assert_eq!(project.check(&[]).holds(5).relation("divides")["skipped"], 1);
    project.edit("test.morph.toml", "n != 0", "n != 1");
    assert_eq!(project.check(&[]).exits(1).failure("exception")["inputs"]["n"], 0);
}

#[test]
fn shrinking_stays_within_the_when_and_the_declared_range() {
    let project = python(
        "def f(n): return 0",
        r#"
        inputs.n = { int = [100, 100000] }
        relations.same = { holds = "f(n) == n", when = "n > 500" }
        "#,
    );
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["n"], 501);
}

fn one_relation(body: &str, relation: &str) -> Project {
    python(&format!("def f(n): return {body}"), &format!("inputs.n.int = [1, 10]\nrelations.it = {relation}"))
}

#[test]
fn a_relation_that_checked_nothing_is_never_a_pass() {
    let never = "{ holds = 'f(n) == n', when = 'n > 10' }";
    for relation in [never, "'all(f(k) == k for k in range(0))'", "'f(n) + zeros(0) == zeros(0)'"] {
        let run = one_relation("n", relation).check(&[]).exits(3).says("VACUOUS");
        assert_eq!(run.relation("it")["verdict"], "vacuous");
    }
    one_relation("n", &never.replace(" }", ", expect = 'fail' }")).check(&[]).exits(3);
}

#[test]
fn a_relation_that_skips_most_cases_is_pointed_out() {
    one_relation("n", "{ holds = 'f(n) == n', when = 'n > 8' }").check(&[]).holds(2).says("skipped 8 of 10");
    one_relation("n", "{ holds = 'f(n) == n', when = 'n > 2' }").check(&[]).holds(8).never_says("note");
}

#[test]
fn nothing_passes_by_accident() {
    one_relation("float('nan')", "'f(n) == f(n + 1)'").check(&[]).exits(1);
    one_relation("str(n)", "'f(n) != n'").check(&[]).exits(2);
    one_relation("n", "'f(n)'").check(&[]).refuses(&["true or false"]);
    one_relation("n * 1e-20", "'f(n) == 2 * f(n)'").check(&[]).exits(1);
}

#[test]
fn a_pass_warns_only_when_a_constant_function_would_pass_too() {
    one_relation("n * n", "'f(-n) == f(n)'").check(&[]).holds(10).says("a constant function");
    one_relation("n * n", "'f(n + 1) > f(n)'").check(&[]).holds(10).never_says("constant");
}

#[test]
fn a_tolerance_passes_errors_up_to_it_and_no_larger() {
    let within = |body, tolerance| {
        one_relation(body, &format!("{{ holds = 'f(n) == n', tolerance = {{ {tolerance} }} }}")).check(&[])
    };
    assert_eq!(within("n + 2", "abs = 2").holds(10).relation("it")["largest_error"], 2.0);
    within("n + 3", "abs = 2").exits(1);
    within("n * 1.01", "rel = 0.02").holds(10);
    within("n * 1.03", "rel = 0.02").exits(1);
    one_relation("n + 10 ** 17 + 1", "'f(n) == n + 10 ** 17'").check(&[]).exits(1);
}

#[test]
fn a_fraction_of_the_elements_may_differ() {
    let relation = "{ holds = 'f(n) == zeros(10)', tolerance = { fraction = 0.3 } }";
    let run = one_relation("[1] * n + [0] * (10 - n)", relation).check(&[]).exits(1);
    assert_eq!(run.failure("violation")["inputs"]["n"], 4);
}

#[test]
fn a_relations_tolerance_overrides_the_suites() {
    let project = python(
        "def f(n): return n + 1",
        r#"
        tolerance = { abs = 1 }
        inputs.n = { int = [1, 10] }
        relations = { loose = "f(n) == n", strict = { holds = "f(n) == n", tolerance = { abs = 0 } } }
        "#,
    );
    assert_eq!(project.check(&[]).exits(1).failure("violation")["relations"], json!(["strict"]));
}

#[test]
fn an_expected_failure_exits_0_until_it_stops_failing() {
    let project = one_relation("n % 7", "{ holds = 'f(n) == n', expect = 'fail' }");
    assert_eq!(project.check(&[]).exits(0).says("XFAIL").failure("violation")["expected"], true);
    project.edit("subject.py", " % 7", "");
    project.check(&[]).exits(1).says("remove its `expect`");
}

#[test]
fn expecting_a_violation_does_not_excuse_an_exception() {
    one_relation("n // 0", "{ holds = 'f(n) == n', expect = 'fail' }").check(&[]).exits(1);
    one_relation("n // 0", "{ holds = 'f(n) == n', expect = 'exception' }").check(&[]).exits(0);
}

#[test]
fn a_helper_builds_the_input_from_a_known_answer() {
    let project = python(
        "def f(digits): return int(digits, 2)\ndef binary(n): return format(n, 'b')",
        r#"
        helpers.binary = "subject.py:binary"
        inputs.n = { int = [0, 99] }
        relations.inverse = "f(binary(n)) == n"
        "#,
    );
    project.check(&[]).holds(100);
    project.edit("subject.py", "digits, 2", "digits[-5:], 2");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["n"], 32);
}

#[test]
fn a_suites_names_shadow_the_built_in_ones() {
    let project = python(
        "def f(n): return n\ndef sin(n): return n",
        r#"
        helpers.sin = "subject.py:sin"
        inputs.pi = { int = [1, 5] }
        relations.same = "f(sin(pi)) == pi"
        "#,
    );
    project.check(&[]).holds(5);
}

#[test]
fn a_catalog_entry_is_rebound_to_a_formula_and_adjusted() {
    let source =
        "def shift(rows, by): return [[value + by + (at == 0) for at, value in enumerate(row)] for row in rows], by";
    let project = Project::new().file("subject.py", source).suite(
        r#"
        use = [{ name = "symmetry", f = "shift(x, by=k)[0]", tolerance = { abs = 1 } }]
        cases = 100
        subject.shift = { python = "subject.py:shift", arrays = "lists" }
        inputs.x = { image = { dtype = "uint8", width = [1, 6], height = [1, 6] } }
        inputs.k = { int = [1, 3] }
        "#,
    );
    project.check(&[]).holds(100);
    project.edit("test.morph.toml", "abs = 1", "abs = 0");
    let run = project.check(&[]).exits(1);
    assert_eq!(run.relation("flip-ud")["verdict"], "held");
    assert_eq!(run.failure("violation")["inputs"]["k"], 1);
}
