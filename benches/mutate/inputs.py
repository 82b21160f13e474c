"""The four small images and the two elements that every contender gets."""

import random

Image = list[list[int]]

_source = random.Random(0)
IMAGES = [
    [[_source.randrange(256) for _ in range(width)] for _ in range(height)]
    for height, width in ((8, 8), (5, 7), (6, 9), (7, 6))
]
S = [[1, 1, 0], [0, 1, 1], [0, 1, 0]]
T = [[0, 1, 0], [1, 1, 0], [1, 0, 1]]
