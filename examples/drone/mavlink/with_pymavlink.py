"""Flies an ArduPilot copter through waypoints: with_pymavlink.py ADDRESS HEIGHT WAYPOINTS."""

import json
import math
import sys
from typing import Any

from pymavlink import mavutil
from steering import TOLERANCE, Vector, velocity

ONLY_VELOCITY = 3527
MICROSECONDS_APART = 100_000


def command(link: Any, name: str, *numbers: float) -> None:
    number, padded = getattr(mavutil.mavlink, name), [*numbers, *[0] * (7 - len(numbers))]
    link.mav.command_long_send(link.target_system, 0, number, 0, *padded)
    # An earlier command's answer may still be on its way.
    answer = link.recv_match(type="COMMAND_ACK", condition=f"COMMAND_ACK.command == {number}", blocking=True)
    if answer.result != mavutil.mavlink.MAV_RESULT_ACCEPTED:
        sys.exit(f"{name} was refused")


def position(link: Any) -> Vector:
    """Waits for news, and then takes the latest."""
    link.recv_match(type="LOCAL_POSITION_NED", blocking=True)
    while link.recv_msg():
        pass
    latest = link.messages["LOCAL_POSITION_NED"]
    return [latest.x, latest.y, latest.z]


def connect(address: str) -> Any:
    link = mavutil.mavlink_connection(address)
    link.wait_heartbeat()
    for message in [mavutil.mavlink.MAVLINK_MSG_ID_ATTITUDE, mavutil.mavlink.MAVLINK_MSG_ID_LOCAL_POSITION_NED]:
        command(link, "MAV_CMD_SET_MESSAGE_INTERVAL", message, MICROSECONDS_APART)
    return link


def main(address: str, height: str, waypoints: str) -> None:
    link = connect(address)
    link.set_mode("GUIDED")
    command(link, "MAV_CMD_COMPONENT_ARM_DISARM", 1)
    command(link, "MAV_CMD_NAV_TAKEOFF", 0, 0, 0, 0, 0, 0, float(height))
    while -position(link)[2] < 0.95 * float(height):
        pass
    for goal in json.loads(waypoints):
        while math.dist(here := position(link), goal) > TOLERANCE:
            wanted = velocity(here, goal, link.messages["ATTITUDE"].yaw, link.messages["OBSTACLE_DISTANCE"].distances)
            link.mav.set_position_target_local_ned_send(
                0, link.target_system, 0, mavutil.mavlink.MAV_FRAME_LOCAL_NED, ONLY_VELOCITY, 0, 0, 0, *wanted, *[0] * 5
            )
    command(link, "MAV_CMD_NAV_LAND")
    link.motors_disarmed_wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
