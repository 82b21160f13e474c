//! Formulas mean what NumPy means by them.

use crate::project::Project;

const MOVES: &[&str] = &[
    "np.rot90(x)",
    "np.rot90(x, k)",
    "np.flip(x).T",
    "np.fliplr(np.transpose(x))[::2, ::-1]",
    "x[k:, :k]",
    "x[::-2, k::-1]",
    "x[[0, -1], None, ...]",
    "x[x > k]",
    "np.roll(x, (k, 1), (0, 1))",
    "np.roll(x, k)",
    "np.pad(x, 3, 'reflect')",
    "np.pad(x, ((1, 4), (0, 2)), 'symmetric')",
    "np.pad(x, (2, 5), 'wrap')",
    "np.tile(x, (2, 1))",
    "np.repeat(x, 2, axis=1)",
    "np.sort(x, axis=0)",
    "np.concatenate([x, x // 3], axis=1)",
    "np.where(x % 3 == 0, -x, x // -7)",
    "np.diff(x, axis=0)",
    "np.median(x, axis=1)",
    "x.sum(axis=0) + x.argmax(axis=0)",
    "x @ x.T",
    "np.round(x / 4)",
];

const REDUCTIONS: &[&str] = &[
    "np.flipud(np.swapaxes(x, 0, 1))",
    "np.flip(x, k % 2).ravel()",
    "np.reshape(x, (-1, 1))",
    "np.pad(x, 2, 'edge')",
    "np.pad(x, 1, constant_values=k)",
    "np.stack([x, x]).sum(axis=k % 3)",
    "np.vstack([np.hstack([x, x]), np.hstack([x, -x])])",
    "np.cumsum(x)",
    "np.unique(x)",
    "np.nonzero(x > k)[1]",
    "x.min(axis=1) + x.max() + x.argmin(axis=1)",
    "x.mean(axis=0) + x.var(axis=0) + x.std()",
    "np.count_nonzero(x, axis=0)",
    "np.clip(x, k, 50) + np.minimum(x, k) * np.maximum(x, k)",
    "np.sign(x) * np.abs(x) ** 2",
    "np.floor(x / 3) + np.ceil(x / 7) + x % -4",
    "np.hypot(x, k) + np.arctan2(x, k + 0.5) + np.sin(x) + np.exp(x / 50)",
    "(x / 3).astype('int16')",
    "(x > 0) & (x != k) | (x <= -50) ^ (x >= k)",
];

fn suite(inputs: &str, relations: &[String], expressions: &[&str]) -> Option<Project> {
    let relations = String::from_iter(relations.iter().enumerate().map(|(at, it)| format!("r{at} = \"{it}\"\n")));
    let suite =
        format!("cases = 150\nsubject.numpy = 'oracle.py:evaluate'\n[inputs]\n{inputs}\n[relations]\n{relations}");
    let oracle = format!("import numpy as np\ndef evaluate(index, x, k):\n    return eval({expressions:?}[index])\n");
    Some(Project::with_numpy()?.file("oracle.py", oracle).file("test.morph.toml", suite))
}

#[test]
fn transforms_and_arithmetic_agree_with_numpy_on_generated_arrays() {
    let all = [MOVES, REDUCTIONS].concat();
    let relations = Vec::from_iter(all.iter().enumerate().map(|(at, it)| format!("same({it}, numpy({at}, x, k))")));
    // Past 16 rows a transpose goes in tiles.
    let inputs = "k.int = [-5, 5]\nx.array = { max-shape = [40, 40], int = [-99, 99] }";
    let Some(project) = suite(inputs, &relations, &all) else { return };
    let run = project.check(&[]).exits(0);
    assert!((0..all.len()).all(|index| run.relation(&format!("r{index}"))["checked"].as_u64() > Some(75)), "{run}");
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
