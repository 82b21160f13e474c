"""The drone paper's controller: obstacles within the influence range push the drone away from them."""

import math
from typing import Any

Event = dict[str, Any]
Output = dict[str, Any]
Vector = list[float]
# Once the drone is pushed, it keeps to its escape for so many seconds.
HOLD = 1.0


def push(event: Event, yaw: float) -> Vector | None:
    """The direction in which Khatib's repulsive potential, summed over the rays, falls fastest."""
    nearest, furthest = event["params"]["influence"]
    if min(event["ranges"]) >= furthest:
        return None
    east = north = 0.0
    for distance, angle in zip(event["ranges"], event["angles"], strict=True):
        if nearest < distance < furthest:
            potential = 0.5 * (1 / distance - 1 / furthest) ** 2
            east -= potential * math.cos(yaw + angle)
            north -= potential * math.sin(yaw + angle)
    return [east, north, 0.0] if east or north else None


def towards(place: Vector, event: Event) -> Vector:
    offset = [there - here for there, here in zip(place, event["position"], strict=True)]
    factor = min(event["params"]["speed"] / max(math.hypot(*offset), 1e-9), 2.0)
    return [factor * part for part in offset]


def escape(state: Any, event: Event, yaw: float) -> Any:
    """Where the drone is fleeing to and until when, or None."""
    if state and event["time"] < state[1]:
        return state
    away = push(event, yaw)
    if away is None:
        return None
    stride = event["params"]["speed"] * HOLD / math.hypot(*away)
    return [[here + stride * part for here, part in zip(event["position"], away, strict=True)], event["time"] + HOLD]


def step(state: Any, event: Event) -> tuple[Any, Output]:
    """Gives up the waypoint for as long as it avoids, as the paper's mended version does."""
    state = escape(state, event, event["yaw"])
    return state, {"velocity": towards(state[0] if state else event["goal"], event), "avoiding": state is not None}
