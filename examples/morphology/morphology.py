"""Grey dilation and erosion by a flat element, in plain loops. Pixels beyond the border are ignored."""

Image = list[list[int]]
Element = list[list[bool]]


def covered(image: Image, element: Element, y: int, x: int, direction: int) -> list[int]:
    """The levels under the element when its centre is at (y, x). A direction of -1 turns it half way round."""
    levels = []
    for row in range(len(element)):
        for column in range(len(element[0])):
            down = y + direction * (row - len(element) // 2)
            across = x + direction * (column - len(element[0]) // 2)
            if element[row][column] and 0 <= down < len(image) and 0 <= across < len(image[0]):
                levels.append(image[down][across])
    return levels


def dilate(image: Image, element: Element) -> Image:
    width = len(image[0])
    return [[max(covered(image, element, y, x, -1), default=0) for x in range(width)] for y in range(len(image))]


def erode(image: Image, element: Element) -> Image:
    width = len(image[0])
    return [[min(covered(image, element, y, x, 1), default=255) for x in range(width)] for y in range(len(image))]
