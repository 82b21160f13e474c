"""The avoidance that both clients share. Places are north, east and down, in metres."""

import math

Vector = list[float]
INFLUENCE = 5.0
TOLERANCE = 0.4


def velocity(position: Vector, goal: Vector, heading: float, centimetres: list[int]) -> Vector:
    """At most 1 m/s towards the goal, or along the nearest obstacle if that is in the way."""
    offset = [there - here for there, here in zip(goal, position, strict=True)]
    left = math.hypot(*offset)
    north, east, down = (part / max(left, 1.0) for part in offset)
    nearest = min(centimetres) / 100
    bearing = heading + math.radians(5 * centimetres.index(min(centimetres)))
    closing = north * math.cos(bearing) + east * math.sin(bearing)
    if nearest >= min(INFLUENCE, left) or closing <= 0:
        return [north, east, down]
    # It passes to the right, and backs off the more the nearer it is.
    course = bearing + math.pi * (1 - nearest / INFLUENCE / 2)
    return [math.cos(course), math.sin(course), down]
