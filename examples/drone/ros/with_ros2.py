"""The same avoidance as a ROS 2 node, with a timer."""

from functools import partial
from typing import Any

import rclpy
from corridor import HEADWAY, Corridor
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("avoid")
    corridor = Corridor(node.declare_parameter("speed", 1.0).value)
    departure = HEADWAY * node.declare_parameter("place", 0).value
    velocity = node.create_publisher(Twist, "cmd_vel", 1)
    latest: dict[Any, Any] = {}
    for kind, topic in [(Odometry, "odom"), (PoseStamped, "move_base_simple/goal"), (LaserScan, "scan")]:
        node.create_subscription(kind, topic, partial(latest.__setitem__, kind), qos_profile_sensor_data)

    def steer() -> None:
        if len(latest) == 3 and node.get_clock().now().nanoseconds >= 1e9 * departure:
            pose, goal = latest[Odometry].pose.pose, latest[PoseStamped].pose.position
            ahead, left, up, turn = corridor.steer(pose, goal, latest[LaserScan])
            velocity.publish(Twist(linear=Vector3(x=ahead, y=left, z=up), angular=Vector3(z=turn)))

    node.create_timer(0.1, steer)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
