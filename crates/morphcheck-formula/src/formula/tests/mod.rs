mod calls;
mod verdicts;

use std::sync::Arc;

use super::batch::{judge, judge_one};
use super::*;
use crate::{Answer, Call, Callee, Caller, Halt, Reply, Vocabulary};
use morphcheck_value::{Array, DType};

/// The identity function, which keeps the size of each batch.
#[derive(Default)]
struct Identity(Vec<usize>);

impl Caller for Identity {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        self.0.push(calls.len());
        Ok(calls.iter().map(|call| Answer::Returned(call.args[0].clone()).into()).collect())
    }
}

fn callees() -> [Callee; 1] {
    [Callee { name: "f".into(), is_helper: false, is_relation: false }]
}

fn compile(holds: &str, when: Option<&str>, tolerance: Tolerance) -> Result<Formula, Problem> {
    let scope = Scope { vocabulary: Vocabulary(&[]), inputs: &["x"], callees: &callees(), bindings: &[] };
    let source = |text| Source::borrowed(text, &(0..0));
    Formula::compile(&source(holds), when.map(source).as_slice(), tolerance, scope)
}

fn image(first: i128) -> [Value; 1] {
    [Array::from_ints(DType::U8, vec![2, 3], &[first, 2, 3, 4, 5, 250]).unwrap().into()]
}

fn judged(holds: &str, when: Option<&str>, tolerance: Tolerance) -> String {
    let formula = match compile(holds, when, tolerance) {
        Ok(formula) => formula,
        Err(problem) => return format!("refused: {problem}"),
    };
    match judge_one((&formula, &image(1)), &callees(), &mut Identity::default()).unwrap().judgement {
        Judgement::Held(_) => "held".into(),
        Judgement::Violated(evidence) => format!("violated: {}", evidence.summary),
        Judgement::Skipped(reason) => format!("skipped: {reason}"),
        Judgement::Error(problem) => format!("error: {problem}"),
        other => format!("{other:?}"),
    }
}

fn assert_all(outcome: &str, formulas: &[&str]) {
    for formula in formulas {
        let found = judged(formula, None, Tolerance::default());
        assert!(found.starts_with(outcome), "{formula} gave {found}");
    }
}

#[test]
fn python_syntax_means_what_it_does_in_python() {
    assert_all(
        "held",
        &[
            "-7 // 2 == -4 and -7 % 2 == 1 and 7 / 2 == 3.5 and 2 ** -1 == 0.5 and -2 ** 2 == -4",
            "1 < 2 <= 2 != 3",
            "[a * b for a in range(3) for b in (1, 10) if a > 0] == [1, 10, 2, 20]",
            "all(a + 1 == b for a, b in zip([1, 2], [2, 3])) and any(v > 1 for v in [1, 2])",
            "'b' in 'abc' and 4 not in [1, 2] and {1} <= {1, 2} and {'a': 1}.a == 1",
            "'Ab c'.lower().split() == ['ab', 'c'] and 'héllo'[::-2] == 'olh'",
            "(y := f(3)) + y == 6 and max(*[1, 5], 2) == 5",
            "sorted([3, 1, 2], reverse=True) == reverse([1, 2, 3]) and concatenate([1], [2]) == [1] + [2]",
            "x[::-1, 1:] == [[5, 250], [2, 3]] and x[[1, 0], 0] == [4, 1] and x[x > 4] == [5, 250]",
            "np.rot90(x) == [[3, 250], [2, 5], [1, 4]] and x.T.shape == (3, 2) and x.sum(axis=0) == [5, 7, 253]",
            "rot90(7) == 7 and (x == x).all() and ~x == 255 - x",
            "f(x)\n  == x  # over two lines",
        ],
    );
}

#[test]
fn nothing_passes_by_accident() {
    assert_all(
        "violated",
        &[
            "nan == nan",
            "nan != 1",
            "nan <= 1",
            "not nan > 1",
            "not any(v > 1 for v in [nan, 0])",
            "round(nan) == 1",
            "floor(inf) == 1",
            "x == x.T",
            "x[:1] == x",
            "1e-20 == 0.0",
            "[] != []",
            "any([])",
            "inf == 1e308",
            "f(None) == 0",
        ],
    );
    assert_all(
        "skipped",
        &["x[:0] == x[:0]", "all(v > 0 for v in [])", "subset([], [1])", "not any(v > 0 for v in [])", "max([]) > 0"],
    );
    assert_all(
        "error",
        &[
            "1 < '1'",
            "f('a') == 1",
            "f(1)",
            "f(x)",
            "[1] * 2 == [2]",
            "x[2] == 0",
            "x[tolist(x > 0), :] == 0",
            "all(a == b for a, b in zip([1], [1, 2]))",
        ],
    );
    assert_all(
        "refused",
        &[
            "f(x) + 1",
            "f(x) = x",
            "g(x) == x",
            "y == 1",
            "rot90() == x",
            "rot90(x, kk=1) == x",
            "f == 1",
            "",
            "x) == (x",
        ],
    );
    assert_all(
        "held",
        &[
            "same(nan, nan)",
            "not same(nan, 1.0)",
            "x[tolist(x > 4), ...] == [5, 250]",
            "x != x + 1",
            "x >= 1",
            "[] == [] and 1 == 1",
        ],
    );
}

#[test]
fn rounding_passes_and_a_wrong_value_does_not() {
    assert_all(
        "held",
        &["sin(0) == sin(pi)", "0.1 + 0.2 == 0.3", "sum([1e9, 0.1, -1e9]) == 0.1", "astype(x / 3, 'float32') == x / 3"],
    );
    assert_all(
        "violated",
        &[
            "1.0 == 1.000000001",
            "x / 3 == x / 3 + 1e-6",
            "10 ** 18 == 10 ** 18 + 1",
            "astype(x, 'float32') == x + 0.01",
        ],
    );
}

#[test]
fn a_stated_tolerance_applies_to_the_claim_alone() {
    let loose = Tolerance { abs: Some(1.0), ..Tolerance::default() };
    assert_eq!(judged("x == x + 1", None, loose), "held");
    assert_eq!(
        judged("x == x + 2", None, loose),
        "violated: 6 of 6 values differ, by up to 2 (tolerance 1), first at [0, 0]"
    );
    assert_eq!(judged("x == x", Some("1 == 2"), loose), "skipped: `when` was false");
    assert!(judged("(x > 2) == (x > 3)", None, loose).starts_with("violated"));
    let mostly = Tolerance { fraction: 0.2, ..Tolerance::default() };
    assert_eq!(judged("x == minimum(x, 5)", None, mostly), "held");
    assert!(judged("x == minimum(x, 4)", None, mostly).starts_with("violated"));
}

#[test]
fn integers_never_wrap_and_return_to_their_dtype() {
    assert_all(
        "held",
        &[
            "max(x + 200) == 450",
            "f(x // 2 + 1).dtype == 'uint8'",
            "f(astype(x, 'int16') + 200).dtype == 'int16'",
            "f(x > 2).dtype == 'bool'",
            "f(x / 2).dtype == 'float64'",
        ],
    );
    assert_all("skipped: a value doesn't fit uint8", &["f(x + 200) >= 0", "astype(x - 2, uint8) >= 0"]);
}

#[test]
fn calls_are_shared_within_a_case_and_batched_across_cases() {
    let formulas = [
        ("f(x) == x", None),
        ("f(f(x) // 2) <= f(x)", None),
        ("f(x + 1) == 0", Some("False")),
        ("False and f(x + 2) == 0", None),
    ];
    let formulas = formulas.map(|(holds, when)| compile(holds, when, Tolerance::default()).unwrap());
    let cases = [image(1), image(2), image(3)];
    let sets: Vec<_> = cases.iter().map(|case| formulas.iter().map(|formula| (formula, &case[..])).collect()).collect();
    let mut subject = Identity::default();
    judge(&sets, &callees(), &mut subject, |_, _, _| std::ops::ControlFlow::Continue(())).unwrap();
    assert_eq!(subject.0, [3, 3]);
}

#[test]
fn a_formula_that_nests_without_end_is_refused() {
    assert_all(
        "refused",
        &[
            &format!("{}1{} == 1", "[".repeat(4000), "]".repeat(4000)),
            &format!("{}1 == 1", "-".repeat(9000)),
            &format!("{}1 == 1", "1+".repeat(4000)),
        ],
    );
}
