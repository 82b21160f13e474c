//! Formulas mean what NumPy means by them.

use crate::project::Project;

const FORMULAS: &str = include_str!("like_numpy.txt");
/// The functions that neither Python nor NumPy has.
const OUR_OWN: [&str; 8] = ["numbers", "quantum", "limits", "let", "require", "view", "reverse", "shuffle"];

/// The formulas under the headings that have this word.
fn under(word: &str) -> Vec<&'static str> {
    let sections = FORMULAS.split("\n\n").map(|section| section.lines().filter(|line| !line.starts_with('#')));
    let has_word = |heading: &str| heading.split(['[', ' ', ']']).any(|it| it == word);
    sections.flat_map(|mut lines| lines.next().is_some_and(has_word).then_some(lines)).flatten().collect()
}

/// The cases, the values of `m` and `n`, and the shapes of `v` and `t`.
struct Sizes(u64, [&'static str; 4]);
/// Past 16 rows a transpose goes in tiles.
const SMALL: Sizes = Sizes(16, ["1, 2, 3, 18", "1, 5", "[1, 6]", "[1, 5], [1, 5], [1, 6]"]);
/// These take several blocks, and their integers are computed in narrower dtypes.
const LARGE: Sizes = Sizes(1, ["35", "33, 34", "[1, 6]", "[9, 11], [11, 13], [12, 13]"]);

/// With the inputs that the formulas use, and these relations.
fn judging(dtype: &str, Sizes(cases, [m, n, v, t]): Sizes, relations: impl Iterator<Item = String>) -> Option<Project> {
    let values = match dtype {
        "bool" => "",
        "uint8" => ", int = [0, 99]",
        "int64" => ", int = [-9, 9]",
        _ => ", values = [0, 0.1, -0.1, 1, 0.25, -2.5, 2.675, 3, -4.15]",
    };
    let array = |shape: &str| format!("{{ shape = [{shape}], dtype = '{dtype}'{values} }}");
    let mut suite = format!(
        "cases = {cases}\nsubject.agrees = 'oracle.py:agrees'\n[inputs]\nm.values = [{m}]\nn.int = [{n}]\n\
         k.values = [1, -1, 2, 3, -5]\nv.array = {}\nx.array = {flat}\ny.array = {flat}\nt.array = {}\n\
         xs.list = {{ of = {{ int = [-3, 3] }}, length = [1, 5] }}\ns.text.alphabet = \"aB, \\u001cß\"\n[relations]\n",
        array(v),
        array(t),
        flat = array("'m', 'n'"),
    );
    suite.extend(relations.enumerate().map(|(at, relation)| format!("r{at} = {relation:?}\n")));
    Some(Project::with_numpy()?.file("oracle.py", include_str!("like_numpy.py")).suite(&suite))
}

#[test]
fn every_function_is_held_to_numpy() {
    let tried = Vec::from_iter(["bool", "uint8", "int64"].into_iter().flat_map(under)).join(" ");
    let words = Vec::from_iter(tried.split(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter)));
    let is_tried = |name: &str| words.iter().any(|word| *word == name || word.ends_with(&format!(".{name}")));
    let names = morphcheck_formula::functions::built_in().flat_map(|function| function.names());
    let missing = Vec::from_iter(names.filter(|name| !is_tried(name) && !OUR_OWN.contains(name)));
    assert!(missing.is_empty(), "like_numpy.txt has no formula with {missing:?}");
}

#[test]
fn formulas_give_what_numpy_gives_in_every_dtype() {
    for dtype in ["bool", "uint8", "int64", "float16", "float32", "float64", "complex64", "complex128"] {
        let claim = |it: &&str| format!("agrees({it:?}, tolist({it}), v=v, x=x, y=y, t=t, k=k, xs=xs, s=s)");
        for sizes @ Sizes(cases, _) in [SMALL, LARGE] {
            let mut formulas = under(dtype);
            // NumPy rounds each running total, which adds up over a long array.
            formulas.retain(|it| cases == SMALL.0 || !it.contains("cumsum"));
            let Some(project) = judging(dtype, sizes, formulas.iter().map(claim)) else { return };
            let run = project.check(&["--jobs", "1"]).exits(0);
            for (at, formula) in formulas.iter().enumerate() {
                assert_eq!(run.relation(&format!("r{at}"))["checked"], cases, "{formula} in {dtype}");
            }
        }
    }
}

#[test]
fn a_formula_that_is_not_numpys_is_told_from_it() {
    let claim = "agrees('np.argsort(x)', tolist(argsort(x, 0)), x=x)".to_owned();
    let Some(project) = judging("float64", SMALL, [claim].into_iter()) else { return };
    project.check(&[]).exits(1);
}

#[test]
fn what_would_mean_something_else_is_refused() {
    for formula in under("refused") {
        let Some(project) = judging("int64", SMALL, [formula.to_owned()].into_iter()) else { return };
        project.check(&["--jobs", "1"]).refuses(&[formula]);
    }
}

#[test]
fn a_complex_array_has_both_parts_and_shrinks_in_both() {
    let Some(project) = Project::with_numpy() else { return };
    let project = project.file("s.py", "def f(x): return x.conj()").suite(
        "subject.f = 's.py:f'\ninputs.x.array = { shape = [[1, 4]], dtype = 'complex64', float = [-1, 1] }\n\
         relations.r = 'abs(f(x) - conj(x)) == 0'",
    );
    project.check(&["--cases", "50"]).holds(50);
    project.edit("s.py", "x.conj()", "x");
    project.check(&[]).exits(1).says("abs(f(x) - conj(x)) = [2.0]");
}

fn suite(inputs: &str, relations: &[String], expressions: &[&str]) -> Option<Project> {
    let relations = String::from_iter(relations.iter().enumerate().map(|(at, it)| format!("r{at} = \"{it}\"\n")));
    let suite =
        format!("cases = 150\nsubject.numpy = 'oracle.py:evaluate'\n[inputs]\n{inputs}\n[relations]\n{relations}");
    let oracle = format!("import numpy as np\ndef evaluate(index, x, k):\n    return eval({expressions:?}[index])\n");
    Some(Project::with_numpy()?.file("oracle.py", oracle).file("test.morph.toml", suite))
}

/// Each of our claims, and when NumPy says that it holds.
const CLAIMS: &[(&str, &str)] = &[
    ("x == k", "np.array_equal(x, k)"),
    ("same(x, k)", "np.array_equal(x, k, equal_nan=True)"),
    ("x != k", "not np.array_equal(x, k) and not np.isnan(x.sum(where=np.isnan(x)) + k.sum(where=np.isnan(k)))"),
    ("x < k", "x.shape == k.shape and (x < k).all()"),
    ("x <= k", "x.shape == k.shape and (x <= k).all()"),
    ("x > k", "x.shape == k.shape and (x > k).all()"),
    ("x >= k", "x.shape == k.shape and (x >= k).all()"),
    ("x <= k[0]", "(x <= k[0]).all()"),
    ("k[0] in x", "k[0] in x"),
    ("subset(x, k)", "np.isin(x, k).all()"),
];

/// It fails on just as many cases as NumPy says, and on none of those where NumPy says that it holds.
#[track_caller]
fn assert_judged_alike(values: [&str; 2], claims: &[(&str, &str)], tolerance: &str) {
    let [x, k] = values.map(|it| format!("{{ max-shape = [2], {it} }}"));
    let both = |(at, (ours, _)): (usize, &(&str, &str))| {
        [ours.to_string(), format!("({ours}) if numpy({at}, x, k) else True"), format!("numpy({at}, x, k)")]
    };
    let relations = Vec::from_iter(claims.iter().enumerate().flat_map(both));
    let theirs = Vec::from_iter(claims.iter().map(|it| it.1));
    let Some(project) = suite(&format!("x.array = {x}\nk.array = {k}"), &relations, &theirs) else { return };
    project.edit("test.morph.toml", "cases = 150", &format!("cases = 'all'\ntolerance = {{ {tolerance} }}"));
    let run = project.check(&[]).exits(1);
    for (at, (claim, _)) in claims.iter().enumerate() {
        let [ours, wrongly, theirs] = [0, 1, 2].map(|it| run.relation(&format!("r{}", 3 * at + it))["failed"].as_u64());
        assert!(ours == theirs && wrongly == Some(0) && ours > Some(0), "{claim}: {ours:?} {wrongly:?} {theirs:?}");
    }
}

#[test]
fn comparisons_fail_just_where_numpys_do() {
    let floats = "values = [nan, -inf, -0.0, 0.0, 1.0, inf], dtype = 'float64'";
    assert_judged_alike([floats, floats], CLAIMS, "");
    assert_judged_alike(
        ["values = [0, 1, 255], dtype = 'uint8'", "values = [-1, 0, 255], dtype = 'int16'"],
        CLAIMS,
        "",
    );
}

#[test]
fn tolerances_excuse_just_what_their_formula_says() {
    let near = "(abs(x - k) <= 1 + 0.25 * np.maximum(abs(x), abs(k)))";
    let (equal, below) =
        (format!("x.shape == k.shape and {near}.all()"), format!("x.shape == k.shape and ({near} | (x <= k)).all()"));
    let half = format!("x.shape == k.shape and {near}.mean() >= 0.5");
    for values in
        ["values = [-1, 0, 1, 5, 8, 9], dtype = 'int32'", "values = [-1.0, 0.0, 1.5, 5.0, 8.0, 8.5], dtype = 'float32'"]
    {
        assert_judged_alike([values; 2], &[("x == k", &equal), ("x <= k", &below), CLAIMS[3]], "abs = 1, rel = 0.25");
        assert_judged_alike([values; 2], &[("x == k", &half)], "abs = 1, rel = 0.25, fraction = 0.5");
    }
}
