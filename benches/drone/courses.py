"""Missions, as the lines of a suite's `[inputs.m.mission]`."""

OBSTACLES = "obstacles = [{ box = [8, 3], at = [30, 1], degrees = 30, top = 4 }, { cylinder = 4, at = [70, -1] }]"
PAPER = ["route = [[0, 0], [100, 0]]", OBSTACLES]

# Gazebo's gains are chosen on these, and on no others.
CALIBRATION = {
    "clear, 20 m": ["route = [[0, 0], [20, 0]]"],
    "a post": ["route = [[0, 0], [30, 0]]", "obstacles = [{ cylinder = 2, at = [15, 3] }]"],
    "a box, at 2 m/s": ["route = [[0, 0], [40, 0]]", "speed = 2", "obstacles = [{ box = [3, 3], at = [20, -3] }]"],
}

COMPARISON = {
    "the paper's, out": PAPER,
    "the paper's, back": ["route = [[100, 0], [0, 0]]", OBSTACLES],
    "a climbing square, at 4 m/s": ["route = [[0, 0], [30, 0, 6], [30, 30, 10], [0, 30, 4], [0, 0]]", "speed = 4"],
    "a slanting wall": ["route = [[0, 0], [36, 48]]", "obstacles = [{ wall = [[20, 20], [19, 30]] }]"],
    "a crossing vehicle, in wind": [
        "route = [[0, 0], [50, 0]]",
        "wind = [0, 0.2]",
        "obstacles = [{ box = [2, 5], at = [25, -14], top = 4, velocity = [0, 0.6] }]",
    ],
    "two drones that cross": ["drones = [{ route = [[0, 0], [40, 0]] }, { route = [[22, -16], [22, 24]] }]"],
}
