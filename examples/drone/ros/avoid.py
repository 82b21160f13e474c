"""A ROS 1 node that answers each scan with a velocity."""

from typing import Any

import rospy
from corridor import HEADWAY, Corridor
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan


class Avoider:
    def __init__(self) -> None:
        self.corridor = Corridor(rospy.get_param("~speed", 1.0))
        self.departure = HEADWAY * rospy.get_param("~place", 0)
        self.pose: Any = None
        self.goal: Any = None
        self.velocity = rospy.Publisher("cmd_vel", Twist, queue_size=1)
        rospy.Subscriber("odom", Odometry, self.on_odometry)
        rospy.Subscriber("move_base_simple/goal", PoseStamped, self.on_goal)
        rospy.Subscriber("scan", LaserScan, self.on_scan)

    def on_odometry(self, odometry: Any) -> None:
        self.pose = odometry.pose.pose

    def on_goal(self, goal: Any) -> None:
        self.goal = goal.pose.position

    def on_scan(self, scan: Any) -> None:
        if self.pose and self.goal and rospy.get_time() >= self.departure:
            ahead, left, up, turn = self.corridor.steer(self.pose, self.goal, scan)
            self.velocity.publish(Twist(Vector3(ahead, left, up), Vector3(0, 0, turn)))


if __name__ == "__main__":
    rospy.init_node("avoid")
    Avoider()
    rospy.spin()
