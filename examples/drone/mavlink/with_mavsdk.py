"""The same flight through MAVSDK: with_mavsdk.py URL HEIGHT WAYPOINTS."""

import json
import math
import queue
import sys
import time
from collections.abc import Callable

from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.action import Action
from mavsdk.plugins.mavlink_direct import MavlinkDirect, MavlinkMessage
from mavsdk.plugins.offboard import Offboard, VelocityNedYaw
from mavsdk.plugins.telemetry import Telemetry
from steering import TOLERANCE, Vector, velocity


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.01)


def position(telemetry: Telemetry) -> Vector:
    place = telemetry.position_velocity_ned().position
    return [place.north_m, place.east_m, place.down_m]


def main(url: str, height: str, waypoints: str) -> None:
    station = Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION))
    station.add_any_connection(url)
    drone = station.first_autopilot(20.0) or sys.exit("no autopilot answered")
    action, offboard, telemetry, direct = Action(drone), Offboard(drone), Telemetry(drone), MavlinkDirect(drone)
    # ArduPilot sends nothing unasked.
    everything = {"req_stream_id": 0, "req_message_rate": 10, "start_stop": 1}
    direct.send_message(MavlinkMessage("REQUEST_DATA_STREAM", 0, 0, 1, 1, json.dumps(everything)))
    wait_until(telemetry.health_all_ok)
    action.set_takeoff_altitude(float(height))
    action.arm()
    action.takeoff()
    wait_until(lambda: -position(telemetry)[2] >= 0.95 * float(height))

    scans: queue.Queue[str] = queue.Queue()
    direct.subscribe_message("OBSTACLE_DISTANCE", lambda message, _: scans.put(message.fields_json))
    offboard.set_velocity_ned(VelocityNedYaw(0, 0, 0, 0))
    offboard.start()
    for goal in json.loads(waypoints):
        while math.dist(position(telemetry), goal) > TOLERANCE:
            scan = scans.get()
            if scans.empty():
                heading = math.radians(telemetry.attitude_euler().yaw_deg)
                wanted = velocity(position(telemetry), goal, heading, json.loads(scan)["distances"])
                offboard.set_velocity_ned(VelocityNedYaw(*wanted, 0))
    action.land()
    wait_until(lambda: not telemetry.armed())
    station.destroy()


if __name__ == "__main__":
    main(*sys.argv[1:])
