"""Sobel gradient magnitude in plain loops."""

import math

Image = list[list[int]]

ACROSS = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
DOWN = [[-1, -2, -1], [0, 0, 0], [1, 2, 1]]


def sobel(image: Image) -> Image:
    """Beyond the border everything is black. The result saturates at 255."""
    height, width = len(image), len(image[0])
    edges = [[0] * width for _ in range(height)]
    for y in range(height):
        for x in range(width):
            across = down = 0
            for row in range(3):
                for column in range(3):
                    if 0 <= y + row - 1 < height and 0 <= x + column - 1 < width:
                        level = image[y + row - 1][x + column - 1]
                        across += ACROSS[row][column] * level
                        down += DOWN[row][column] * level
            edges[y][x] = min(round(math.sqrt(across * across + down * down)), 255)
    return edges
