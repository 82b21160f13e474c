"""One client for the pretend vehicle and for the firmware. It fails where an answer is not ArduCopter 4.5's."""

import json
import math
import sys

from pymavlink import mavutil
from with_pymavlink import position

ACCEPTED, DENIED, UNSUPPORTED, FAILED = 0, 2, 3, 4
SET_MODE, TAKE_OFF, SPEED, REPOSITION, ARM = 176, 22, 178, 192, 400
AUTO, GUIDED = 3, 4
POSITION, VELOCITY, YAW = 3576, 3527, 2503

link = mavutil.mavlink_connection("udpin:127.0.0.1:14550")
link.wait_heartbeat()
send = link.mav
latitude, longitude, _ = json.loads(sys.argv[1])[0]
far = [round(latitude * 1e7), round(longitude * 1e7), 5]


def wait(*kinds):
    return link.recv_match(type=list(kinds), blocking=True)


def command(number, *numbers):
    send.command_long_send(1, 1, number, 0, *numbers, *[0] * (7 - len(numbers)))
    return wait("COMMAND_ACK").result


def kinds_heard(beats):
    heard = []
    while heard.count("HEARTBEAT") < beats:
        heard.append(link.recv_match(blocking=True).get_type())
    return set(heard)


def now():
    position(link)
    return link.messages["LOCAL_POSITION_NED"].time_boot_ms / 1e3


def sleep(seconds):
    until = now() + seconds
    while now() < until:
        pass


def aim(mask, place=(0, 0, 0), velocity=(0, 0, 0), yaw=0, seconds=6):
    """The speed and the heading after so long."""
    send.set_position_target_local_ned_send(0, 1, 1, 1, mask, *place, *velocity, 0, 0, 0, yaw, 0)
    sleep(seconds)
    latest = link.messages["LOCAL_POSITION_NED"]
    return round(math.hypot(latest.vx, latest.vy)), round(math.degrees(link.messages["ATTITUDE"].yaw), -1)


def stored_count():
    send.mission_request_list_send(1, 1)
    return wait("MISSION_COUNT").count


assert not kinds_heard(3) & {"ATTITUDE", "LOCAL_POSITION_NED", "GLOBAL_POSITION_INT", "SYS_STATUS"}
send.request_data_stream_send(1, 1, 0, 10, 1)
assert kinds_heard(4) >= {"ATTITUDE", "LOCAL_POSITION_NED", "BATTERY_STATUS", "DISTANCE_SENSOR", "EKF_STATUS_REPORT"}

for base_mode, result in [(0, DENIED), (1, ACCEPTED)]:
    send.set_mode_send(1, base_mode, GUIDED)
    answer = wait("COMMAND_ACK")
    assert (answer.command, answer.result) == (mavutil.mavlink.MAVLINK_MSG_ID_SET_MODE, result)
    assert command(SET_MODE, base_mode, GUIDED) == result
assert command(SET_MODE, 1, 99) == command(TAKE_OFF, 0, 0, 0, 0, 0, 0, 2) == FAILED

assert stored_count() == 0
send.mission_request_send(1, 1, 0)
assert wait("MISSION_ITEM").command == mavutil.mavlink.MAV_CMD_NAV_WAYPOINT
for name, value in [("RTL_ALT", 1500), ("WPNAV_SPEED", 100), ("WPNAV_SPEED_UP", 250), ("LAND_SPEED", 50)]:
    send.param_request_read_send(1, 1, name.encode(), -1)
    assert (
        link.recv_match(condition=f"PARAM_VALUE.param_id == {name!r}", type="PARAM_VALUE", blocking=True).param_value
        == value
    )

assert command(ARM, 1) == command(TAKE_OFF, 0, 0, 0, 0, 0, 0, 40) == ACCEPTED
while position(link)[2] > -3:
    pass
aim(VELOCITY)
assert position(link)[2] > -15, "a setpoint ends the take-off"
assert command(ARM, 0) == FAILED
assert command(REPOSITION, -1, 0, 0, 0, latitude, longitude, 5) == UNSUPPORTED

assert command(SPEED, 1, 3) == ACCEPTED
assert aim(POSITION, (200, 0, -5)) == (1, 0), "another sort of setpoint restores the speed, and it faces its way"
command(SPEED, 1, 3)
assert aim(POSITION, (200, 0, -5))[0] == 3
assert aim(YAW, yaw=math.pi / 2) == (0, 90)
assert aim(VELOCITY, velocity=(0, 1, 0), seconds=7)[0] == 0, "a velocity holds for 3 s"

send.mission_item_int_send(1, 1, 0, 3, 16, 2, 0, 0, 0, 0, 0, *far)
assert wait("MISSION_ACK").type == ACCEPTED
send.command_int_send(1, 1, 6, REPOSITION, 0, 0, -1, 0, 0, 0, *far)
assert wait("COMMAND_ACK").result == ACCEPTED

send.mission_count_send(1, 1, 2)
while (asked := wait("MISSION_REQUEST", "MISSION_ACK")).get_type() == "MISSION_REQUEST":
    send.mission_item_int_send(1, 1, asked.seq, 3, 16, 0, 1, 0, 0, 0, 0, *far[:2], 2)
assert (asked.type, stored_count(), command(SET_MODE, 1, AUTO)) == (ACCEPTED, 2, ACCEPTED)
assert wait("MISSION_ITEM_REACHED").seq == 1
