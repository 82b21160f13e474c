//! Formulas mean what NumPy means by them.

use crate::project::Project;

const EXPRESSIONS: &[&str] = &[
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

#[test]
fn transforms_and_arithmetic_agree_with_numpy_on_generated_arrays() {
    let Some(project) = Project::scientific() else { return };
    let relation = |(index, text)| format!("r{index} = \"same({text}, numpy({index}, x, k))\"\n");
    let relations: String = EXPRESSIONS.iter().enumerate().map(relation).collect();
    // Past 16 rows a transpose goes in tiles.
    let suite = format!(
        "cases = 150\nsubject.numpy = 'oracle.py:evaluate'\ninputs.k.int = [-5, 5]\n\
         inputs.x.array = {{ max-shape = [40, 40], int = [-99, 99] }}\n[relations]\n{relations}"
    );
    let oracle = format!("import numpy as np\ndef evaluate(index, x, k):\n    return eval({EXPRESSIONS:?}[index])\n");
    let run = project.file("oracle.py", oracle).file("test.morph.toml", suite).check(&[]).exits(0);
    assert!(
        (0..EXPRESSIONS.len()).all(|index| run.relation(&format!("r{index}"))["checked"].as_u64() > Some(75)),
        "{run}"
    );
}
