//! `compare --against`, and subjects at a revision.

use std::collections::BTreeMap;

use crate::mutate_choice::git;
use crate::project::{Project, Run, text};

const CORE: &str = "
    from .limits import MOST
    def _clip(x):
        return min(x, MOST)
    def clip(x: int) -> int:
        return _clip(x)
    def double(x: int) -> int:
        return x + x
    def scale(x: int, by: int = 2) -> int:
        return x * by
    class Counter:
        def __init__(self, start: int = 0):
            self.count = start
        def add(self, step: int):
            self.count += step
        def copy(self):
            return type(self)(self.count)
";

pub fn committed(project: Project) -> Project {
    ["init --quiet", "add --all", "commit --quiet --message=first"].iter().for_each(|words| git(&project, words));
    project
}

fn package() -> Project {
    let project = Project::new().file("pkg/__init__.py", "").file("pkg/limits.py", "MOST = 100\n");
    committed(project.source("pkg/core.py", CORE).file(".gitignore", "report.json\n"))
}

pub fn since(project: &Project, flags: &[&str]) -> Run {
    project.compare(&[&["--against", "HEAD", "--cases", "200"], flags].concat())
}

fn statuses(run: &Run) -> BTreeMap<&str, &str> {
    run.report["suites"].as_array().unwrap().iter().map(|it| (text(&it["name"]), text(&it["status"]))).collect()
}

#[test]
fn comments_are_no_change_and_a_refactoring_passes() {
    let project = package();
    project.edit("pkg/core.py", "return x + x", "# Twice.\n    return x+x");
    since(&project, &[]).exits(0).says("no function has changed");
    project.edit("pkg/core.py", "x+x", "2 * x");
    assert_eq!(statuses(&since(&project, &[]).exits(0)), [("double", "passed")].into());
}

#[test]
fn a_changed_constant_brings_in_the_functions_that_reach_it() {
    let project = package();
    project.edit("pkg/limits.py", "100", "101");
    let run = since(&project, &[]).exits(1).says("x = 101");
    assert_eq!(statuses(&run), [("clip", "failed")].into());
}

#[test]
fn a_method_gets_an_object_from_each_versions_class() {
    let project = package();
    project.edit("pkg/core.py", "+= step", "+= abs(step)");
    let run = since(&project, &[]).exits(1).says("self.count afterwards");
    let finding = &run.suite()["findings"][0];
    assert!(!project.passes(finding));
    git(&project, "stash --quiet");
    assert!(project.passes(finding));
}

#[test]
fn a_reproduction_makes_objects_as_the_old_version_does() {
    let source =
        "from dataclasses import *\n@dataclass\nclass Row:\n    a: int\ndef f(row):\n    return len(astuple(row))\n";
    let project = committed(Project::new().file("rows.py", source));
    project.edit("rows.py", "a: int", "a: int\n    b: int = 0");
    let run = since(&project, &["rows.py:f", "--example", "f(Row(1))"]).exits(1);
    let findings = run.suite()["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| !project.passes(it)), "{run}");
    git(&project, "stash --quiet");
    assert!(findings.iter().all(|it| project.passes(it)), "{run}");
}

#[test]
fn a_subclass_is_tried_where_a_changed_line_asks_for_the_class() {
    let project = package();
    project.edit("pkg/core.py", "type(self)", "Counter");
    let run = since(&project, &[]).exits(1).says("the type was Sub, and is Counter");
    assert!(!project.passes(&run.suite()["findings"][0]));
}

#[test]
fn a_method_meets_objects_that_have_been_used() {
    let source = "class Bag:\n    def __init__(self):\n        self.items = []\n    def add(self, item):\n        \
                  self.items.append(item)\n    def clear(self):\n        self.items.clear()\n";
    let project = committed(Project::new().file("bag.py", source));
    project.edit("bag.py", "self.items.clear()", "del self.items[:1]");
    let run = since(&project, &[]).exits(1).says("it.add(0), it.add(0)][0]");
    assert!(!project.passes(&run.suite()["findings"][0]));
}

#[test]
fn a_changed_module_must_load_and_export_what_it_did() {
    let project = committed(
        Project::new()
            .file("pkg/one.py", "def f(x: int):\n    return x\n")
            .file("pkg/__init__.py", "from .one import *\n"),
    );
    for broken in ["import missing_module", "def ("] {
        project.write("pkg/__init__.py", format!("from .one import *\n{broken}\n"));
        since(&project, &[]).exits(2);
    }
    project.write("pkg/__init__.py", "from .one import f\n");
    since(&project, &[]).exits(0);
    project.write("pkg/__init__.py", "");
    since(&project, &[]).exits(1).says("f    is gone");
}

#[test]
fn a_module_that_neither_version_loads_is_left_open() {
    let project = committed(
        package().file("pkg/gpu.py", "import absent\nfrom .core import double\ndef g(x: int):\n    return double(x)\n"),
    );
    project.edit("pkg/core.py", "x + x", "2 * x");
    since(&project, &[]).exits(3).says("neither version loads here: ModuleNotFoundError");
    project.edit("pkg/core.py", "2 * x", "3 * x");
    since(&project, &[]).exits(1);
}

#[test]
fn a_changed_entry_of_a_table_is_looked_up_and_given_its_text() {
    let source = "
        import operator
        STYLES = {'plain': {}, 'boxed': {}, 'markdown': {'*': '**'}}
        def f(text='a', style='plain'):
            rules = operator.getitem(STYLES, style)
            return text.translate(str.maketrans(rules)) if rules else text
    ";
    let project = committed(Project::new().source("styles.py", source));
    project.edit("styles.py", "'**'", "'**', '^': ''");
    project.compare(&["--against", "HEAD", "--cases", "40"]).exits(1).says("\"markdown\"");
}

#[test]
fn a_budget_that_ends_among_the_first_calls_earns_no_pass() {
    let project = Project::new().file("slow.py", "import time\ndef f(x):\n    time.sleep(0.01)\n    return x\n");
    let project = committed(project.file("slow.morph.toml", "subject.f = 'slow.py:f'\ninputs.x.int = [0, 999]"));
    project.edit("slow.py", "return x", "return +x");
    let run = project.compare(&["slow.morph.toml", "--against", "HEAD", "--budget", "1s"]);
    run.exits(3).says("the budget ended before its first calls");
}

#[test]
fn a_statement_that_runs_as_the_module_loads_is_followed() {
    let source =
        "RULES = []\ndef _rule(n):\n    RULES.append(n)\ndef f(x: int):\n    return x + RULES[0]\n_rule(1)\n_rule(2)\n";
    let project = committed(Project::new().file("rules.py", source));
    project.edit("rules.py", "_rule(1)\n_rule(2)", "_rule(2)\n_rule(1)");
    assert_eq!(statuses(&since(&project, &[]).exits(1)), [("f", "failed")].into());
}

#[test]
fn a_versions_own_place_and_what_its_import_draws_are_no_difference() {
    let source = "import pathlib, uuid\nID = uuid.uuid4().hex\ndef here():\n    return pathlib.Path(__file__), __file__\n\
                  def name():\n    return ID\n";
    let project = committed(Project::new().file("own.py", source));
    project.edit("own.py", "Path(__file__)", "Path(__file__ + '')");
    since(&project, &[]).exits(0);
    project.edit("own.py", "return ID", "return str(ID)");
    since(&project, &[]).exits(3).says("its answers are random");
}

#[test]
fn new_gone_and_changed_signatures_are_said_as_such() {
    let project = package();
    project.edit("pkg/core.py", "by: int = 2)", "by: int = 2, plus: int = 0)");
    project.write("pkg/more.py", "def fresh(x):\n    return x\n");
    since(&project, &[]).exits(0).says("fresh    is new").says("from (x, by=2) to (x, by=2, plus=0)");
    project.edit("pkg/core.py", "by: int = 2, plus: int = 0)", "*, by: int = 2)");
    project.edit("pkg/core.py", "def double", "def twice");
    since(&project, &[]).exits(1).says("DIFFERS signature").says("double    is gone");
}

#[test]
fn the_checkout_its_index_and_its_stash_are_left_alone() {
    let project = package();
    project.edit("pkg/core.py", "x + x", "x - x");
    git(&project, "stash --quiet");
    project.edit("pkg/core.py", "x + x", "x * x");
    git(&project, "add --all");
    project.edit("pkg/core.py", "x * x", "x * 3");
    let state = || {
        let files = [".git/index", ".git/refs/stash", ".git/HEAD", "pkg/core.py"];
        (files.map(|it| std::fs::read(project.path(it)).unwrap()), ["", ".git", "pkg"].map(|it| project.list(it)))
    };
    let before = state();
    since(&project, &[]).exits(1);
    std::fs::remove_file(project.path("report.json")).unwrap();
    assert!(state() == before);
}

#[test]
fn a_change_that_nothing_compares_leaves_it_open() {
    let project = package();
    project.write("pkg/table.json", "[1]");
    since(&project, &[]).exits(3).says("nothing was compared for the changes to pkg/table.json");
    project.compare(&["--against", "nowhere"]).refuses(&["git knows no revision `nowhere`"]);
}

#[test]
fn the_summary_keeps_the_users_text_as_text() {
    let project = package();
    project.edit("pkg/core.py", "x + x", "'``` <b>|' if x == 3 else x + x");
    since(&project, &["--markdown", "summary.md", "--html", "page.html", "--junit", "cases.xml"]).exits(1);
    let summary = project.read("summary.md");
    assert!(summary.contains("| ` double ` |") && summary.contains("\n````"), "{summary}");
    assert!(!project.read("page.html").contains("<b>|") && project.read("cases.xml").contains("<failure"));
    project.run(&["merge", "report.json"]).exits(1).says("DIFFERS type");
}

#[test]
fn recorded_calls_reach_a_method() {
    let source = "class Table:\n    def __init__(self, rows):\n        self.rows = rows['all']['of']\n    \
                  def first(self, query):\n        return self.rows[query['at']['row']]\n";
    let project = committed(Project::new().file("table.py", source));
    project
        .record("table", &["-c", "import table; table.Table({'all': {'of': [5, 6]}}).first({'at': {'row': 1}})"])
        .exits(0);
    assert_eq!(project.calls_to("table:Table.first"), [r#"None, {"at": {"row": 1}}"#]);
    project.edit("table.py", "['row']]", "['row'] - 1]");
    since(&project, &["--calls", "calls.json"]).exits(1).says("DIFFERS value");
}

fn native(relations: &str) -> Project {
    let subject = "c = 'f.c:f', args = ['int'], returns = 'int'";
    let suite = format!(
        "subject.f = {{ {subject} }}\ninputs.k = {{ int = [0, 9999999] }}\n{}",
        relations.replace("SUBJECT", subject)
    );
    let source = "#include \"most.h\"\nint f(int k) {\n    return k < MOST ? k : MOST;\n}\n";
    committed(Project::new().file("f.c", source).file("most.h", "#define MOST 70000\n").suite(&suite))
}

#[test]
fn c_is_compared_through_its_suite() {
    let project = native("relations.small = 'f(k) <= k'");
    project.edit("f.c", "k < MOST", "k <= MOST");
    since(&project, &[]).exits(0).says("its changed line was reached");
    project.edit("most.h", "70000", "70001");
    since(&project, &[]).exits(1).says("= 70001");
}

#[test]
fn a_relation_can_call_a_subject_at_a_revision() {
    let project = native("subject.old = { SUBJECT, revision = 'HEAD' }\nrelations.same = 'f(k) == old(k)'");
    project.check(&[]).exits(0);
    project.edit("most.h", "70000", "70001");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["k"], 70001);

    let project = package().suite(
        "
        subject = { new = 'pkg.core:clip', old = { python = 'pkg.core:clip', revision = 'HEAD' } }
        inputs.x = { int = [0, 200] }
        relations.same = 'new(x) == old(x)'
        ",
    );
    project.check(&[]).exits(0);
    project.edit("pkg/limits.py", "100", "101");
    assert_eq!(project.check(&[]).exits(1).failure("violation")["inputs"]["x"], 101);
}
