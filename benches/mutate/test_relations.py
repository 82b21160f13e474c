"""The relations of python.toml as plain tests, for mutmut."""

from collections.abc import Callable

from inputs import IMAGES, Image, S, T
from subjects.morphology import dilate, erode
from subjects.sobel import sobel

Move = Callable[[Image], Image]


def transpose(image: Image) -> Image:
    return [list(column) for column in zip(*image, strict=False)]


def fliplr(image: Image) -> Image:
    return [row[::-1] for row in image]


def flipud(image: Image) -> Image:
    return image[::-1]


def rot90(image: Image) -> Image:
    return flipud(transpose(image))


def negative(image: Image) -> Image:
    return [[255 - level for level in row] for row in image]


def pad(image: Image, margin: int) -> Image:
    blank = [[0] * (len(image[0]) + 2 * margin)] * margin
    return blank + [[0] * margin + row + [0] * margin for row in image] + blank


def down(image: Image) -> Image:
    return image[-1:] + image[:-1]


def lies_under(low: Image, high: Image) -> bool:
    return all(a <= b for rows in zip(low, high, strict=True) for a, b in zip(*rows, strict=True))


def sobel_follows(move: Move) -> bool:
    return all(sobel(move(x)) == move(sobel(x)) for x in IMAGES)


def follows(operation: Callable[[Image, Image], Image], move: Move) -> bool:
    return all(operation(move(x), move(S)) == move(operation(x, S)) for x in IMAGES)


def test_rotate90() -> None:
    assert sobel_follows(rot90)


def test_transpose() -> None:
    assert sobel_follows(transpose)


def test_flip_lr() -> None:
    assert sobel_follows(fliplr)


def test_flip_ud() -> None:
    assert sobel_follows(flipud)


def test_morph_flip_lr() -> None:
    assert follows(dilate, fliplr) and follows(erode, fliplr)


def test_morph_flip_ud() -> None:
    assert follows(dilate, flipud) and follows(erode, flipud)


def test_duality() -> None:
    assert all(dilate(x, S) == negative(erode(negative(x), flipud(fliplr(S)))) for x in IMAGES)


def test_open_close() -> None:
    assert all(lies_under(dilate(erode(x, S), S), x) and lies_under(x, erode(dilate(x, S), S)) for x in IMAGES)


def test_grows_and_shrinks() -> None:
    assert all(lies_under(erode(x, S), x) and lies_under(x, dilate(x, S)) for x in IMAGES)


def test_keeps_maximum() -> None:
    assert all(max(map(max, dilate(x, S))) == max(map(max, x)) for x in IMAGES)


def test_commutative() -> None:
    assert dilate(pad(S, 1), T) == dilate(pad(T, 1), S)


def test_element_shift() -> None:
    assert all(dilate(pad(x, 2), down(pad(S, 1))) == down(dilate(pad(x, 2), S)) for x in IMAGES)


def test_dilate_rotate90() -> None:
    assert follows(dilate, rot90)


def test_erode_rotate90() -> None:
    assert follows(erode, rot90)


def test_dilate_transpose() -> None:
    assert follows(dilate, transpose)


def test_erode_transpose() -> None:
    assert follows(erode, transpose)


def test_element_order() -> None:
    assert all(dilate(dilate(pad(x, 2), S), T) == dilate(dilate(pad(x, 2), T), S) for x in IMAGES)


def test_morph_translate() -> None:
    assert all(erode(down(pad(x, 2)), S) == down(erode(pad(x, 2), S)) for x in IMAGES)
