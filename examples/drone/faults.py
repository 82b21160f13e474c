"""Two faulty forms of the potential field."""

import math
from typing import Any

from potential_field import HOLD, Event, Output, escape, towards


def unsuspended(state: Any, event: Event) -> tuple[Any, Output]:
    """The paper's first version, which goes on pursuing its waypoint while it avoids.

    The two pull one destination opposite ways until it lies on the drone, and the sound check for arrival says yes.
    """
    state = escape(state, event, event["yaw"])
    destination = event["goal"]
    if state:
        pursuit = towards(event["goal"], event)
        destination = [place + HOLD * part for place, part in zip(state[0], pursuit, strict=True)]
    reached = math.dist(event["position"], destination) <= event["params"]["tolerance"]
    return state, {"velocity": towards(destination, event), "avoiding": state is not None, "reached": reached}


def clockwise(state: Any, event: Event) -> tuple[Any, Output]:
    """Takes the yaw to run clockwise, as a compass does. That is harmless on a course due east or west."""
    state = escape(state, event, -event["yaw"])
    return state, {"velocity": towards(state[0] if state else event["goal"], event), "avoiding": state is not None}
