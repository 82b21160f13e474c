"""The avoidance that the Python nodes share: fly along the free corridor that points most nearly at the goal."""

import math
from typing import Any

# In metres.
LOOKAHEAD = 5.0
HALF_WIDTH = 1.5
TURNS = [math.radians(degrees) for degrees in range(0, 181, 3)]
# Drones set off so many seconds apart, so that two with one goal don't keep each other from it.
HEADWAY = 5.0


def yaw_of(orientation: Any) -> float:
    x, y, z, w = orientation.x, orientation.y, orientation.z, orientation.w
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def is_free(near: list[tuple[float, float]], course: float, length: float) -> bool:
    return not any(
        0 < distance * math.cos(angle - course) < length and abs(distance * math.sin(angle - course)) < HALF_WIDTH
        for distance, angle in near
    )


class Corridor:
    def __init__(self, speed: float) -> None:
        self.speed = speed
        # Once it has chosen a side of an obstacle, it keeps to it.
        self.sides = [1, -1]

    def steer(self, pose: Any, goal: Any, scan: Any) -> tuple[float, float, float, float]:
        """The velocity ahead, to the left and up, and the rate of turn."""
        east, north, up = goal.x - pose.position.x, goal.y - pose.position.y, goal.z - pose.position.z
        left = math.hypot(east, north)
        bearing = math.remainder(math.atan2(north, east) - yaw_of(pose.orientation), math.tau)
        rays = enumerate(scan.ranges)
        near = [(it, scan.angle_min + ray * scan.angle_increment) for ray, it in rays if it < LOOKAHEAD + HALF_WIDTH]
        for turn, side in ((turn, side) for turn in TURNS for side in self.sides):
            course = bearing + side * turn
            if is_free(near, course, min(LOOKAHEAD, left)):
                self.sides = [side] if turn else [1, -1]
                speed = min(self.speed, left)
                return speed * math.cos(course), speed * math.sin(course), max(-1.0, min(up, 1.0)), bearing
        return 0.0, 0.0, 0.0, 0.0
