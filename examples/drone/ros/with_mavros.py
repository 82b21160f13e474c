"""A ROS 1 node that takes off, flies and lands through MAVROS: with_mavros.py HEIGHT WAYPOINTS."""

import json
import math
import sys
from typing import Any

import rospy
from corridor import HEADWAY, Corridor, yaw_of
from geometry_msgs.msg import Point, PoseStamped, Twist, Vector3
from mavros_msgs.srv import CommandBool, CommandTOL, SetMode
from sensor_msgs.msg import LaserScan

TOLERANCE = 0.4


def call(name: str, service: Any, **request: Any) -> Any:
    rospy.wait_for_service(f"mavros/{name}")
    return rospy.ServiceProxy(f"mavros/{name}", service)(**request)


def main(height: str, waypoints: str) -> None:
    rospy.init_node("avoid")
    corridor, rate = Corridor(rospy.get_param("~speed", 1.0)), rospy.Rate(10)
    latest: dict[str, Any] = {}
    velocity = rospy.Publisher("mavros/setpoint_velocity/cmd_vel_unstamped", Twist, queue_size=1)
    rospy.Subscriber("mavros/local_position/pose", PoseStamped, lambda it: latest.update(pose=it.pose))
    rospy.Subscriber("scan", LaserScan, lambda it: latest.update(scan=it))
    call("set_mode", SetMode, custom_mode="GUIDED")
    if not (
        call("cmd/arming", CommandBool, value=True).success
        and call("cmd/takeoff", CommandTOL, altitude=float(height)).success
    ):
        sys.exit("the vehicle would not take off")
    while len(latest) < 2 or latest["pose"].position.z < 0.95 * float(height):
        rate.sleep()
    rospy.sleep(HEADWAY * rospy.get_param("~place", 0))
    for goal in json.loads(waypoints):
        while math.dist([(here := latest["pose"].position).x, here.y, here.z], goal) > TOLERANCE:
            ahead, left, up, turn = corridor.steer(latest["pose"], Point(*goal), latest["scan"])
            # MAVROS takes east, north and up.
            yaw = yaw_of(latest["pose"].orientation)
            east, north = ahead * math.cos(yaw) - left * math.sin(yaw), ahead * math.sin(yaw) + left * math.cos(yaw)
            velocity.publish(Twist(Vector3(east, north, up), Vector3(0, 0, turn)))
            rate.sleep()
    call("cmd/land", CommandTOL)


if __name__ == "__main__":
    main(*rospy.myargv()[1:])
