"""A DroneKit script that flies straight from waypoint to waypoint: with_dronekit.py HEIGHT COORDINATES."""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from dronekit import LocationGlobalRelative, VehicleMode, connect

METRES_PER_DEGREE = 111_319
TOLERANCE = 0.3


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.02)


def is_at(vehicle: Any, latitude: float, longitude: float) -> bool:
    here = vehicle.location.global_relative_frame
    degrees = math.hypot(here.lat - latitude, (here.lon - longitude) * math.cos(math.radians(latitude)))
    return degrees * METRES_PER_DEGREE < TOLERANCE


def main(height: str, coordinates: str) -> None:
    vehicle: Any = connect("udp:127.0.0.1:14550", wait_ready=True)
    wait_until(lambda: vehicle.is_armable)
    vehicle.mode = VehicleMode("GUIDED")
    vehicle.armed = True
    wait_until(lambda: vehicle.armed)
    vehicle.simple_takeoff(float(height))
    wait_until(lambda: vehicle.location.global_relative_frame.alt >= 0.95 * float(height))
    for latitude, longitude, altitude in json.loads(coordinates):
        vehicle.simple_goto(LocationGlobalRelative(latitude, longitude, altitude))
        wait_until(partial(is_at, vehicle, latitude, longitude))
    vehicle.mode = VehicleMode("LAND")
    wait_until(lambda: not vehicle.armed)
    vehicle.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
