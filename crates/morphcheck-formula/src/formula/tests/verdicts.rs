//! Each way of comparing, on both sides of the line between a pass and a failure.

use super::*;

const DEFAULT: Tolerance = Tolerance { abs: None, ..Tolerance::EXACT };

fn divide(tolerance: Tolerance, held: &[&str], violated: &[&str]) {
    for (outcome, formulas) in [("held", held), ("violated", violated)] {
        for formula in formulas {
            let found = judged(formula, None, tolerance);
            assert!(found.starts_with(outcome), "{formula} gave {found} within {tolerance:?}");
        }
    }
}

#[test]
fn every_kind_of_value_is_ordered_as_in_python() {
    let pairs = [
        ("1", "2"),
        ("1.5", "2"),
        ("False", "True"),
        ("'a'", "'b'"),
        ("b'a'", "b'b'"),
        ("[1, 2]", "[2, 3]"),
        ("x", "(x + 1)"),
        ("(x / 2)", "(x / 1)"),
        ("(x < 0)", "(x > 0)"),
        ("{1}", "{1, 2}"),
        ("{'a': 1}", "{'a': 2}"),
    ];
    let answers = [
        ("<", [true, false, false]),
        ("<=", [true, true, false]),
        ("==", [false, true, false]),
        ("!=", [true, false, true]),
        (">=", [false, true, true]),
        (">", [false, false, true]),
    ];
    for (less, more) in pairs {
        for (operator, answers) in answers {
            for ((left, right), holds) in [(less, more), (less, less), (more, less)].into_iter().zip(answers) {
                let formula = format!("{left} {operator} {right}");
                assert_all(if holds { "held" } else { "violated" }, &[&formula]);
            }
        }
    }
}

#[test]
fn a_comparison_as_a_value_is_exact_and_element_by_element() {
    for (operator, wanted) in [
        ("<", "1, 2"),
        ("<=", "1, 2, 3"),
        ("==", "3"),
        ("!=", "1, 2, 4, 5, 250"),
        (">=", "3, 4, 5, 250"),
        (">", "4, 5, 250"),
    ] {
        assert_all(
            "held",
            &[&format!("x[x {operator} 3] == [{wanted}]"), &format!("x[x {operator} 3.0] == [{wanted}]")],
        );
    }
    divide(
        DEFAULT,
        &[
            "x[x < 2.5] == [1, 2]",
            "x[2 < x < 5] == [3, 4]",
            "[1 < 0 < 2, 1 != 2, 1 not in [1]] == [False, True, False]",
        ],
        &["[0.1 + 0.2 == 0.3] == [True]", "[1 < 2 < 0] == [True]", "[x == None] == [True]"],
    );
}

#[test]
fn structures_are_compared_part_by_part() {
    divide(
        DEFAULT,
        &[
            "None == None",
            "{'a': 1, 'b': 2} == {'b': 2, 'a': 1}",
            "[1, 1] == 1",
            "1 == [1, 1]",
            "True == 1",
            "2 > x - x",
        ],
        &[
            "None == 0",
            "0 == None",
            "[1, 2] == [1, 2, 3]",
            "[1, [2, 3]] == [1, [2, 4]]",
            "{'a': 1} == {'b': 1}",
            "{'a': 1} == {'a': 1, 'b': 2}",
            "[1, 2] == 1",
            "1 == [1, 2]",
            "x == 1",
            "1 == x",
            "x < 250",
            "250 > x",
            "same('a', 1)",
            "same(1.0, nan)",
            "x * nan == x * nan",
            // The same byte in both.
            "astype(array([-6]), 'int8') == x[1, 2:]",
        ],
    );
    assert_all("error", &["None < 1", "'a' == [1]"]);
}

#[test]
fn a_large_array_is_compared_to_its_last_element() {
    for ramp in ["array(range(9000))", "array(range(9000)) / 1"] {
        let summary = judged(&format!("{ramp} == minimum(array(range(9000)), 8998)"), None, DEFAULT);
        assert!(summary.starts_with("violated: 1 of 9,000 values differs") && summary.ends_with("[8999]"), "{summary}");
        divide(DEFAULT, &[&format!("{ramp} < 9000")], &[&format!("{ramp} < 8999"), &format!("8999 > {ramp}")]);
    }
}

#[test]
fn members_and_subsets_are_found_within_the_tolerance() {
    divide(
        DEFAULT,
        &["250 in x", "'a' in {'a': 1}", "0.1 + 0.2 in [0.3]", "[1, 2, 3] in x", "subset([2, 0.1 + 0.2], [2, 1, 0.3])"],
        &[
            "6 in x",
            "250 not in x",
            "'ab' not in 'abc'",
            "'b' in {'a': 1}",
            "'d' in 'abc'",
            "nan in [nan]",
            "subset([nan], [nan])",
            "subset([1, 3], [1, 2])",
            "{1, 3} <= {1, 2, 4}",
            "{3} < {1, 2}",
            "{1, 2} > {3}",
        ],
    );
    let half = Tolerance { fraction: 0.5, ..DEFAULT };
    divide(
        half,
        &["subset([1, 2, 3, 4], [1, 2])", "[1, 2] == [1, 3]"],
        &["subset([1, 2, 3, 4], [1])", "[1] == [1, 3]"],
    );
}

#[test]
fn a_stated_tolerance_ends_where_it_says() {
    let abs = Tolerance { abs: Some(2.0), ..DEFAULT };
    divide(
        abs,
        &["1 == 3", "1.0 == 3.0", "3 <= 1"],
        &["1 == 4", "1.0 == 3.01", "3 < 3", "3.0 < 2.0", "1 != 3", "True == False"],
    );
    let rel = Tolerance { rel: 0.25, ..Tolerance::EXACT };
    divide(rel, &["75 == 100", "-75.0 == -100.0"], &["74 == 100", "-74.9 == -100.0", "inf == 1.0", "inf == -inf"]);
    let both = Tolerance { abs: Some(2.0), ..rel };
    divide(both, &["73 == 100", "73.0 == 100.0"], &["72 == 100", "72.9 == 100.0"]);
    let levels = Tolerance { levels: 1.0, ..DEFAULT };
    divide(levels, &["x == x + 1"], &["x == x + 2", "1.0 == 1.5", "x == x + 0.5", "x + 0.5 == x"]);
}

#[test]
fn the_default_tolerance_follows_the_size_and_precision_of_each_pair() {
    divide(
        DEFAULT,
        &[
            "1000.5 == 1000.5000000009",
            "astype(x, 'float32') == x * 1.000005",
            "astype(x, 'float16') == x * 1.005",
            "[inf, 1.0] == [inf, 1.0000000000009]",
            "1e-310 == 0.0",
            "(1 + 1j) / 3 * 3 + 1e-17j == 1 + 1j",
        ],
        &[
            "1000.5 == 1000.5000000011",
            "astype(x, 'float32') == x + 0.002",
            "astype(x, 'float16') == x + 0.3",
            "[inf, 1.0] == [inf, 1.000000001]",
            "1.7e12 == 1.7e12 + 1",
            "1e-20 == 0.0",
            "1 + 1j == 1 - 1j",
        ],
    );
}

#[test]
fn no_other_value_widens_the_default_tolerance() {
    assert_all(
        "violated",
        &[
            "{'seed': 10 ** 15, 'v': 1.0} == {'seed': 10 ** 15, 'v': 1.001}",
            "f({'time': 1.7e12, 'p': 0.01}) == f({'time': 1.7e12, 'p': 0.011})",
            "f({'volts': 230.0, 'farads': 1e-13}) == f({'volts': 230.0, 'farads': 2e-13})",
            "f([1e300, 0.25]) == f([1e300, 0.26])",
            "f(array([1e3, 1e-13])) == f(array([1e3, 2e-13]))",
            "f(astype([3e38, 1.5], 'float32')) == f(astype([3e38, 1.51], 'float32'))",
            "[f(astype(1, 'float32')), f(1.0)] == [1, 1.000001]",
            "len(f((1e15, 2.0))) * 0.5 == 1.001",
            "f(x) * 1e-18 == f(x) * 1.05e-18",
        ],
    );
    assert!(judged("1.0 == 1.001", Some("f(1e15) > 0"), DEFAULT).starts_with("violated"));
}

#[test]
fn cancellation_is_forgiven_by_the_size_of_its_own_terms() {
    divide(
        DEFAULT,
        &[
            "f(1e9 + 0.1) - 1e9 == 0.1",
            "sum(f([1e12, 0.3, -1e12])) == 0.3",
            "all((f(1e9) + v) - 1e9 == v for v in [0.1, 0.2, 0.3])",
            "any((f(1e9) + 0.3) - 1e9 == v for v in [0.1, 0.2, 0.3])",
            "sin(f(pi)) == 0",
        ],
        &[
            "f(1e9 + 0.1) - 1e9 == 0.2",
            "f(1e9 + 0.1) - 1e9 != 0.1",
            "all((f(1e9) + v) - 1e9 == 0.1 for v in [0.1, 0.2])",
        ],
    );
}

#[test]
fn identical_wants_equal_types_dtypes_and_shapes() {
    divide(
        DEFAULT,
        &["identical(f(x), x)", "identical([nan, (1, 'a')], [nan, (1, 'a')])", "identical(x + 1, 1 + x)"],
        &[
            "identical(1, 1.0)",
            "identical(1, True)",
            "identical([1], (1,))",
            "identical([1, 1], 1)",
            "identical(x, astype(x, 'int16'))",
            "identical(x[0], [1, 2, 3])",
            "identical({1: 2}, {1.0: 2})",
            "identical(0.1 + 0.2, 0.3)",
        ],
    );
}

#[test]
fn tuples_are_ordered_as_in_python_and_a_result_has_one_shape() {
    divide(
        DEFAULT,
        &["(1, 9) < (2, 0)", "(1,) < (1, 0)", "(1, 2) <= (1, 2)", "f([[0, 0], [1, 1]]) == [0, 1]"],
        &["(2, 0) <= (1, 9)", "(1, 2) < (1, 2)", "f({'a': 1}) == {'a': [1, 1]}"],
    );
}

#[test]
fn joined_claims_hold_only_on_what_was_compared() {
    divide(
        DEFAULT,
        &[
            "[] == [] or 1 == 1",
            "[1][1:] == []",
            "1 == 2 or 1 == 1",
            "not 1 == 2",
            "not (1 == 2 or [] != [])",
            "(x > 0) & (x < 251)",
            "any(x > 5)",
            "all([True, True])",
            "1 == 1 if 0.1 + 0.2 != 0.3 else 1 == 2",
            "nan > 1 or not 1 == 2",
        ],
        &[
            "1 == 1 and 1 == 2",
            "1 == 2 and 1 == 1",
            "1 == 2 or 1 == 3",
            "not 1 == 1",
            "1 < 3 < 2",
            "3 < 1 < 2",
            "(x > 0) & (x < 250)",
            "any(x > 250)",
            "all(x > 1)",
            "all(f(x > 1))",
            "all(v > 1 for v in [2, 1, 2])",
            "any(v > 2 for v in [2, 1])",
            "f(False)",
            "f(x > 1)",
            "1 == 2 if True else 1 == 1",
            "1 != nan",
            "not nan == 1",
        ],
    );
    assert_all("skipped", &["[] == [] or 1 == 2", "1 == 2 or [] == []", "[] == [] and [] == []", "f(x[:0] > 0)"]);
    assert_all("error", &["f([True])"]);
}

#[test]
fn the_tolerance_reaches_a_claim_wherever_it_stands() {
    for place in ["? if True else False", "(?) & (1 == 1)", "all(?)"] {
        divide(DEFAULT, &[&place.replace('?', "0.1 + 0.2 == 0.3")], &[&place.replace('?', "0.1 + 0.2 == 0.301")]);
    }
}

#[test]
fn an_inequality_under_all_or_an_ampersand_is_exact_and_about_each_element() {
    divide(
        DEFAULT,
        &["x != 3", "x != 3 and x > 0", "all(x != 6)", "(x != 6) & (x > 0)", "all(0.1 + 0.2 != 0.3)"],
        &["all(x != 3)", "(x != 3) & (x > 0)", "0.1 + 0.2 != 0.3 and 1 == 1", "any(0.1 + 0.2 == 0.3)"],
    );
}

#[test]
fn two_answers_agree_only_up_to_rounding() {
    let unmeasured = |_| Ok::<_, ()>(None);
    let agrees = |a: f64, b: f64| {
        agree([&Value::Float(a), &Value::Float(b)], &Call::default(), &DEFAULT, unmeasured) == Ok(true)
    };
    assert!(agrees(0.1 + 0.2, 0.3) && agrees(f64::NAN, f64::NAN));
    assert!(!agrees(0.3, 0.31) && !agrees(f64::NAN, 0.0));
}

/// Answers its calls with these numbers in turn.
struct Noisy<I>(I);

impl<I: Iterator<Item = f64>> Caller for Noisy<I> {
    fn call(&mut self, calls: &[Arc<Call>]) -> Result<Vec<Reply>, Halt> {
        Ok(self.0.by_ref().take(calls.len()).map(|it| Answer::Returned(Value::Float(it)).into()).collect())
    }
}

#[test]
fn a_repeated_case_fails_when_enough_runs_fail_in_one_way() {
    let mut formula = compile("f(x) == 0", None, DEFAULT).unwrap();
    formula.repeats = Some(Repeats { runs: 15, needed: 13 });
    let fails = |runs: &[(f64, usize)]| {
        let answers = runs.iter().flat_map(|&(answer, times)| std::iter::repeat_n(answer, times));
        let ruling = judge_one((&formula, &image(1)), &callees(), &mut Noisy(answers)).unwrap();
        matches!(ruling.judgement, Judgement::Violated(_))
    };
    assert!(fails(&[(0.0, 2), (1.0, 13)]) && fails(&[(1.0, 13), (0.0, 2)]) && fails(&[(-1.0, 2), (1.0, 13)]));
    assert!(!fails(&[(0.0, 3), (1.0, 12)]) && !fails(&[(1.0, 12), (0.0, 3)]) && !fails(&[(1.0, 8), (-1.0, 7)]));
}
