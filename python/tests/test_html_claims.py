"""The page and the message say what the claim that failed says, however it was written."""

import numpy as np
import pytest

import morphcheck

IMAGE = np.full((20, 24), 100.0)


def failed(subject, relation, image=IMAGE):
    with pytest.raises(morphcheck.CheckFailed) as raised:
        morphcheck.check(subject, relations=[relation], inputs=image)
    return raised.value.report


def with_last_pixel(image, level):
    changed = image.copy()
    changed[-1, -1] = level
    return changed


def test_an_asserted_inequality_blames_only_the_pixel_on_the_wrong_side():
    def darkens(f, x):
        assert (f(x) <= x).all()

    assert "7 at [19, 23]" in failed(lambda x: with_last_pixel(x - 50, x[-1, -1] + 7), darkens).html


def test_a_negated_inequality_says_why_and_hides_no_difference():
    report = failed(lambda x: x - 1, "not (f(x) <= x)")
    assert report.failures[0].message == "the comparison holds, and must not"
    assert "no pixel differs" not in report.html


def test_nans_that_the_assertion_accepts_are_not_blamed():
    def keeps(f, x):
        np.testing.assert_allclose(f(x), x)

    image = IMAGE.copy()
    image[0] = np.nan
    report = failed(lambda x: with_last_pixel(x, 107), keeps, image)
    assert "1 of 480" in report.data["suites"][0]["failures"][0]["original"]["message"]
    assert "7 at [19, 23]" in report.html


def test_a_predicate_says_that_it_is_false():
    assert failed(lambda x: x * np.nan, "all(isfinite(f(x)))").failures[0].message == "isfinite(f(x)) is false"


def test_records_of_images_are_compared_field_by_field():
    report = failed(
        lambda x: {"same": x * 0, "other": with_last_pixel(x * 0, 7)}, "f(x) == {'same': x * 0, 'other': x * 0}"
    )
    assert "7 at [19, 23]" in report.html
