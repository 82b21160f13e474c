"""A third Sobel in Python: the eight neighbours by name, a border that wraps round, and half the magnitude."""

import math

Image = list[list[int]]


def edge_at(image: Image, y: int, x: int) -> int:
    height, width = len(image), len(image[0])
    nw, n, ne, w, _, e, sw, s, se = (
        image[(y + dy) % height][(x + dx) % width] for dy in (-1, 0, 1) for dx in (-1, 0, 1)
    )
    horizontal = (ne + 2 * e + se) - (nw + 2 * w + sw)
    vertical = (sw + 2 * s + se) - (nw + 2 * n + ne)
    level = round(math.hypot(horizontal, vertical) / 2)
    return level if level < 256 else 255


def sobel(image: Image) -> Image:
    return [[edge_at(image, y, x) for x in range(len(row))] for y, row in enumerate(image)]
