"""Relations that are Python functions."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from support import command, copy_example, failure_of, needs, script, write

import morphcheck


def mirrored(f, x):
    assert np.array_equal(f(np.fliplr(x)), np.fliplr(f(x)))


def mirrored_closely(f, x):
    np.testing.assert_allclose(f(np.fliplr(x)), np.fliplr(f(x)))


def mirrored_by_hand(f, x):
    if (f(x[:, ::-1]) != f(x)[:, ::-1]).any():
        pytest.fail("it is lopsided")


def lopsided(x):
    return np.maximum.accumulate(x, axis=1)


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (mirrored, "not true: np.array_equal(f(np.fliplr(x)), np.fliplr(f(x)))"),
        (mirrored_closely, "1 of 2 values differs"),
        (mirrored_by_hand, "it is lopsided"),
        (lambda f, x: f(x[:, ::-1]) == f(x)[:, ::-1], "not true: f(x[:, ::-1]) == f(x)[:, ::-1]"),
    ],
    ids=["assert", "numpy", "fail", "lambda"],
)
def test_a_claim_holds_or_is_shown_shrunk(relation, words):
    morphcheck.check(np.sqrt, relations=relation, cases=30)
    error = failure_of(lopsided, relations=relation, cases=30)
    assert sorted(error.inputs["x"].ravel()) == [0, 1]
    assert words in str(error)


def test_a_subject_may_go_by_its_own_name_or_be_called_directly():
    def named(lopsided, x, turns=2):
        assert (lopsided(np.rot90(x, turns)) == np.rot90(lopsided(x), turns)).all()

    def direct(x):
        assert (lopsided(x) == x).all()

    for relation in (named, direct):
        assert failure_of(lopsided, relations=relation, cases=30).inputs["x"].size == 2


def test_an_input_is_not_silently_left_at_its_default():
    def small(f, *, x=0):
        assert f(x) < 5

    with pytest.raises(morphcheck.SuiteError, match="`x` by position"):
        morphcheck.check(abs, inputs=range(9), relations=small)
    write("own.py", "def f(x): return x\ndef small(f, *, x=0): assert f(x) < 5")
    write("own.morph.toml", 'subject.f = "own.py:f"\ninputs.x.int = [0, 9]\nrelations.r.python = "own.py:small"')
    assert "`x` by position" in command("check", code=2)


@pytest.mark.parametrize("inputs", [np.array([2, 1]), [[2, 1]]], ids=["array", "list"])
def test_a_change_to_an_argument_is_seen(inputs):
    def leaves_alone(f, x):
        given = x.copy()
        f(given)
        assert list(given) == list(x)

    morphcheck.check(sorted, inputs=inputs, relations=leaves_alone)
    assert "not true: list(given)" in str(failure_of(lambda x: x.sort(), inputs=inputs, relations=leaves_alone))


def test_the_same_call_twice_is_two_calls():
    def repeats(f, x):
        assert f(x) == f(x)

    morphcheck.check(abs, inputs=range(3), relations=repeats)
    error = failure_of(lambda x: random.SystemRandom().random(), inputs=range(3), relations=repeats)
    assert error.report.failures[0].kind == "flaky"


@pytest.mark.parametrize(
    ("subject", "arrays"), [(lambda x: x[::-1], "lists"), ({"f": {"command": ["cat"], "format": "npy"}}, None)]
)
def test_subjects_that_get_converted_arguments_leave_them_alone(subject, arrays):
    def twice(f, x):
        assert np.array_equal(f(f(x)), x)

    morphcheck.check(subject, relations=twice, arrays=arrays, cases=8)


class Refusal(ValueError):
    pass


@pytest.mark.parametrize("kind", [ValueError, Refusal, np.linalg.LinAlgError, KeyError])
@pytest.mark.parametrize("is_exact", [True, False], ids=["class", "base"])
def test_an_exception_may_be_expected(kind, is_exact):
    def refuses(f, x):
        with pytest.raises(kind if is_exact else kind.__base__, match="negative"):
            f(-1 - x)

    def strict(x):
        raise kind("negative")

    morphcheck.check(strict, inputs=range(3), relations=refuses)
    assert "DID NOT RAISE" in str(failure_of(abs, inputs=range(3), relations=refuses))


def test_an_exception_that_is_not_expected_is_the_subjects():
    def fussy(x):
        assert x < 4
        return x

    error = failure_of(fussy, inputs=range(99), relations=lambda f, x: f(x) == x)
    assert (error.report.failures[0].kind, error.inputs) == ("exception", {"x": 4})


def test_skips_are_counted_and_are_no_pass():
    def even(f, x):
        if x % 2:
            pytest.skip("odd")
        assert f(x) == x

    counts = morphcheck.check(abs, inputs=range(10), relations=even).data["suites"][0]["relations"][0]
    assert (counts["checked"], counts["skipped"]) == (5, 5)
    assert failure_of(abs, inputs=[1, 3], relations=even).report.status == "inconclusive"


def test_a_case_on_which_the_subject_was_not_called_is_no_pass():
    def early(f, x):
        if x > 99:
            assert f(x) == 0

    assert failure_of(abs, inputs=range(10), relations=early).report.status == "inconclusive"


def test_random_draws_repeat_within_a_case():
    def shuffled(f, x):
        assert f(random.sample(x, len(x))) == f(list(np.random.permutation(x)))

    keys = {"inputs": [{"list": {"of": {"int": [0, 9]}}}], "relations": shuffled, "cases": 40}
    morphcheck.check(sorted, **keys)
    assert failure_of(list, **keys).report.failures[0].kind == "violation"


def forgetful(f, x):
    f(x) == x  # noqa: B015


def yields(f, x):
    yield f(x) == x


@pytest.mark.parametrize(
    ("relation", "words"),
    [
        (lambda f, x: f(np.random.default_rng().random()) >= 0, "fixed seed"),
        (lambda f, x: f(x), "returned a"),
        (yields, "returned a generator"),
        (forgetful, "claims nothing"),
        (lambda f, x: f(x).nothing, "AttributeError"),
    ],
)
def test_a_slip_in_a_relation_is_an_error(relation, words):
    with pytest.raises(morphcheck.SuiteError, match=re.escape(words)):
        morphcheck.check(abs, inputs=range(3), relations=relation)


def test_asserts_that_are_compiled_away_are_no_pass():
    source = """
        import morphcheck
        def never(f, x): assert f(x) < 0
        morphcheck.check(abs, inputs=[1], relations=never)
    """
    assert "-O" in script(source, "-O", code=1)


def test_a_suite_names_one_for_a_c_subject_and_replays_it():
    needs(program="cc")
    copy_example("sobel")
    write("relations.py", "import numpy as np\ndef turned(f, x):\n    assert (f(np.rot90(x)) == np.rot90(f(x))).all()")
    suite = """
        cases = 40
        subject.f = { c = "%s", args = ["input", "output", "width", "height", "stride"], row-align = 4 }
        inputs.x.image = { width = [1, 9], height = [1, 9] }
        relations.turned = { python = "relations.py:turned" }
    """
    path = write("own.morph.toml", suite % "stride_fault.c:sobel_with_stride_fault")
    assert "FAILED  turned" in command("check", path, code=1)
    [saved] = Path("own.failures").glob("*.json")
    assert "not true: (f(np.rot90(x)) == np.rot90(f(x))).all()" in command("replay", saved, code=1)
    write(path, suite % "sobel.c:sobel")
    command("replay", saved)
    command("check", path)


@pytest.mark.parametrize("parameters", ["f, n", "n"])
def test_mutate_scores_one_as_it_does_the_same_formula(parameters):
    write("own.py", "def f(n):\n    return 3 * n if n > 0 else n + n + n\n")
    write("relations.py", f"from own import f\ndef odd({parameters}):\n    assert f(-n) == -f(n)\n")
    statuses = []
    for relation in ('"f(-n) == -f(n)"', '{ python = "relations.py:odd" }'):
        write("own.morph.toml", f'subject.f = "own.py:f"\ninputs.n.int = [0, 5]\nrelations.odd = {relation}')
        mutants = json.loads(command("mutate", "--no-triage", "--json", "-"))["suites"][0]["mutants"]
        statuses.append([(it["file"], it["status"]) for it in mutants])
    assert statuses[0] == statuses[1]
    assert {status for _, status in statuses[0]} >= {"killed", "untriaged"}


def test_a_loop_on_one_line_asserts_only_if_it_turns():
    def relation(f, x):
        for item in f(x): assert item == x  # fmt: skip  # noqa: E701

    morphcheck.check(lambda n: [n], inputs=range(3), relations=relation)
    with pytest.raises(morphcheck.SuiteError, match="no assertion ran"):
        morphcheck.check(lambda n: [], inputs=range(3), relations=relation)


def test_a_return_before_a_raise_is_an_assertion():
    def relation(f, x):
        if f(x) == x:
            return
        raise AssertionError

    morphcheck.check(abs, inputs=range(3), relations=relation)


@pytest.mark.parametrize("nothing", [None, np.zeros(0), np.nan])
def test_answers_that_say_nothing_are_no_pass(nothing):
    def relation(f, x):
        np.testing.assert_equal(f(x), f(-x))

    with pytest.raises(morphcheck.CheckFailed, match="nothing to compare"):
        morphcheck.check(lambda _: nothing, inputs=range(3), relations=relation)


def test_a_relation_may_expect_nothing():
    def is_none(f, x):
        assert f(x) is None

    def changes_nothing(f, x):
        items = [x]
        f(items)
        assert items == [x]

    morphcheck.check(lambda _: None, inputs=range(3), relations=[is_none, changes_nothing])
    morphcheck.check(lambda _: [], inputs=range(3), relations=lambda f, x: f(x) == [])


def test_a_relation_sees_what_became_of_its_iterator_callback_and_items():
    def subject(numbers, callback, rows):
        callback(next(numbers))
        rows.sort()

    def relation(f, x):
        numbers, seen, rows = iter([x, 7]), [], [[2], [1]]
        first = rows[0]
        f(numbers, seen.append, rows)
        f(numbers, lambda it: seen.append(-it), [])
        assert (seen, list(numbers)) == ([x, -7], [])
        assert rows[1] is first

    morphcheck.check(subject, inputs=range(3), relations=relation)


def test_a_change_to_a_part_that_two_arguments_share_is_refused():
    def relation(f, x):
        shared = [x]
        f({"own": shared}, [shared])
        assert shared == [x]

    morphcheck.check(lambda a, b: a.update(more=1), inputs=range(3), relations=relation)
    with pytest.raises(morphcheck.SuiteError, match="share a part"):
        morphcheck.check(lambda a, b: a["own"].append(1), inputs=range(3), relations=relation)


@pytest.mark.parametrize("view", [np.asarray, np.ravel, np.transpose, lambda x: x[::-1, 1:]])
def test_a_result_that_is_a_view_of_an_argument_stays_one(view):
    def relation(f, x):
        own = np.arange(6).reshape(2, 3) + x
        assert np.array_equal(f(own), view(own))
        assert not np.shares_memory(f(own), own)

    morphcheck.check(lambda x: view(x).copy(), inputs=range(3), relations=relation)
    with pytest.raises(morphcheck.CheckFailed, match="shares_memory"):
        morphcheck.check(view, inputs=range(3), relations=relation)
