//! An answer can't excuse its own case, and a relation that claims nothing doesn't hold.

use crate::project::{Project, Run};

fn checked(body: &str, relation: &str) -> Run {
    let suite = format!("subject.f = 's.py:f'\ninputs.n = {{ int = [0, 9] }}\nrelations.r = {relation}");
    Project::new().file("s.py", format!("import random\ndef f(n):\n    return {body}\n")).suite(&suite).check(&[])
}

#[test]
fn a_skip_that_a_result_caused_is_inconclusive() {
    for (body, relation, cause) in [
        ("[] if n == 7 else n", "'f(n) == n'", "`f(n)` had no element to compare"),
        ("[] if n == 7 else [n]", "'n >= 0 and f(n) >= 0'", "`f(n)` had no element to compare"),
        ("[] if n == 7 else [n]", "'max(f(n)) == n'", "nothing to take an extreme"),
        ("int(n != 7)", "'all(1 / y == 1 for y in [f(n)])'", "divided by zero"),
        ("2 ** 126 if n == 7 else n", "'f(n) * 4 == n * 4'", "outgrew 128 bits"),
    ] {
        checked(body, relation).exits(3).says(cause).says("1 of 10 cases").says("first with n = 7");
    }
}

#[test]
fn a_skip_that_the_case_or_the_suite_caused_is_no_objection() {
    for (body, relation) in [
        ("n", "'f(n) / n == 1'"),
        ("n", "{ holds = 'n / f(n) == 1', when = 'f(n) != 0' }"),
        ("n", "'max(f(range(n))) == n - 1'"),
        ("[1] * n", "'all(f(n) == 1)'"),
        ("[1] * n", "'f(n) == f(n + 0)'"),
    ] {
        checked(body, relation).exits(0);
    }
}

#[test]
fn an_integer_of_any_size_is_compared() {
    checked("n ** 200", "'f(n) == f(-n)'").holds(10);
    checked("n if n < 9 else n ** 200", "'f(n) == n'").exits(1).failure("violation");
}

#[test]
fn a_call_that_is_written_twice_is_made_twice() {
    for relation in ["'f(n) == f(n)'", "'f(n) - f( n ) == 0'", "'len({f(n) for _ in range(3)}) == 1'"] {
        checked("random.random()", relation).exits(1).failure("flaky");
        checked("n / 3", relation).holds(10);
    }
}

fn in_python(body: &str) -> Run {
    let head = "import unittest\ndef agree(a, b):\n    assert a == b\ndef r(f, n):\n    y = f(n)\n    ";
    Project::new()
        .file("s.py", "def f(n):\n    return n\n")
        .file("r.py", format!("{head}{}\n", body.replace('\n', "\n    ")))
        .suite("subject.f = 's.py:f'\ninputs.n = { int = [0, 9] }\nrelations.r = { python = 'r.py:r' }")
        .check(&[])
}

#[test]
fn a_python_relation_in_which_no_assertion_ran_is_an_error() {
    for body in ["ok = y == n", "assert (y == n, 'equal')", "if n > 99:\n    assert y == n", "print(y)", "assert True"]
    {
        in_python(body).refuses(&["no assertion ran in the relation `r`"]);
    }
    in_python("if y < 5:\n    return True\nprint(y)").refuses(&["returned nothing, and asserted nothing", "n = 5"]);
}

#[test]
fn every_way_of_asserting_counts() {
    for body in [
        "agree(y, n)",
        "unittest.TestCase().assertEqual(y, n)",
        "if y != n:\n    raise AssertionError",
        "for _ in range(2):\n    assert y == n",
        "return y == n",
    ] {
        in_python(body).holds(10);
    }
    in_python("if n > 5:\n    assert y == n").holds(4);
}

#[test]
fn nothing_but_none_is_no_pass() {
    checked("None", "'f(n) == f(-n)'").exits(3).says("None, NaN or something empty in 10 of 10");
    checked("None if n else 1", "'f(n) == f(-n)'").exits(0);
    checked("None", "'f(n) == None'").exits(0);
}

#[test]
fn a_claim_that_is_true_of_an_empty_answer_holds_unless_that_is_nearly_all() {
    checked("[n] * (n % 2)", "'f(n) == f(n + 0)'").holds(10);
    checked("[]", "'f(n) == f(n + 0)'").exits(3).says("10 of 10 cases");
}

#[test]
fn nothing_but_nan_is_no_pass_unless_the_claim_is_about_it() {
    checked("float('nan')", "'same(f(n), f(-n))'").exits(3).says("10 of 10 cases");
    checked("float('nan')", "'n >= 0 or f(n) > 0'").exits(0);
    checked("float('nan')", "'f(n) == 1 if f(n) > 0 else True'").exits(3);
    checked("float('nan')", "'isnan(f(n))'").holds(10);
}
