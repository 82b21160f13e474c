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
fn the_default_tolerance_follows_the_size_and_precision_of_the_data() {
    divide(
        DEFAULT,
        &[
            "1000.0 == 1000.0000000009",
            "f(1000.0) * 0 == 0.00000000009",
            "astype(x, 'float32') == x + 0.002",
            "astype(x, 'float16') == x + 2.0",
            "[inf, 1.0] == [inf, 1.0000000000009]",
        ],
        &[
            "1000.0 == 1000.0000000011",
            "f(1000.0) * 0 == 0.00000000011",
            "astype(x, 'float32') == x + 0.003",
            "astype(x, 'float16') == x + 3.0",
            "[inf, 1.0] == [inf, 1.000000000002]",
            "{'seed': 10 ** 15, 'v': 1.0} == {'seed': 10 ** 15, 'v': 1.001}",
            "len(f((10 ** 15, 2))) * 0.5 == 1.001",
        ],
    );
    assert!(judged("1.0 == 1.001", Some("f(1e15) > 0"), DEFAULT).starts_with("violated"));
}

#[test]
fn a_pass_is_marked_when_the_tolerance_is_as_large_as_the_values() {
    let is_swamped = |holds| {
        let formula = compile(holds, None, Tolerance { abs: Some(2.0), ..DEFAULT }).unwrap();
        match judge_one((&formula, &image(1)), &callees(), &mut Identity::default()).unwrap().judgement {
            Judgement::Held(margin) => margin.swamped,
            other => panic!("{holds} gave {other:?}"),
        }
    };
    assert!(is_swamped("1.0 == 2.0") && is_swamped("1.0 == 1.5 and 9.0 == 10.0"));
    assert!(!is_swamped("2.0 == 3.0") && !is_swamped("1.0 == 1.0"));
}

#[test]
fn joined_claims_hold_only_on_what_was_compared() {
    divide(
        DEFAULT,
        &[
            "[] == [] or 1 == 1",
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
    let agrees = |a: f64, b: f64| agree(&Value::Float(a), &Value::Float(b), &[], &DEFAULT);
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
