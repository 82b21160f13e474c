// The same avoidance as corridor.py, as a ROS 1 node with a loop of its own at 10 Hz.

#include <geometry_msgs/PoseStamped.h>
#include <geometry_msgs/Twist.h>
#include <nav_msgs/Odometry.h>
#include <ros/ros.h>
#include <sensor_msgs/LaserScan.h>

#include <algorithm>
#include <cmath>

namespace {

constexpr double LOOKAHEAD = 5.0, HALF_WIDTH = 1.5, HEADWAY = 5.0;

nav_msgs::Odometry::ConstPtr odometry;
geometry_msgs::PoseStamped::ConstPtr goal;
sensor_msgs::LaserScan::ConstPtr scan;
// Once it has chosen a side of an obstacle, it keeps to it.
int chosen_side = 0;

bool is_free(double course, double length) {
    for (size_t ray = 0; ray < scan->ranges.size(); ray++) {
        double distance = scan->ranges[ray], angle = scan->angle_min + ray * scan->angle_increment - course;
        if (distance >= LOOKAHEAD + HALF_WIDTH) continue;
        double along = distance * std::cos(angle);
        if (along > 0 && along < length && std::abs(distance * std::sin(angle)) < HALF_WIDTH) return false;
    }
    return true;
}

geometry_msgs::Twist steer(double top_speed) {
    const auto &here = odometry->pose.pose.position, &there = goal->pose.position;
    const auto &q = odometry->pose.pose.orientation;
    double yaw = std::atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z));
    double left = std::hypot(there.x - here.x, there.y - here.y), speed = std::min(top_speed, left);
    double bearing = std::remainder(std::atan2(there.y - here.y, there.x - here.x) - yaw, 2 * M_PI);
    geometry_msgs::Twist twist;
    for (int degrees = 0; degrees <= 180; degrees += 3) {
        for (int side : {1, -1}) {
            double course = bearing + side * degrees * M_PI / 180;
            if (side == -chosen_side || !is_free(course, std::min(LOOKAHEAD, left))) continue;
            chosen_side = degrees ? side : 0;
            twist.linear.x = speed * std::cos(course);
            twist.linear.y = speed * std::sin(course);
            twist.linear.z = std::clamp(there.z - here.z, -1.0, 1.0);
            twist.angular.z = bearing;
            return twist;
        }
    }
    return twist;
}

template <typename Message>
ros::Subscriber keep(ros::NodeHandle &node, const char *topic, boost::shared_ptr<const Message> &latest) {
    return node.subscribe<Message>(topic, 1, [&latest](const boost::shared_ptr<const Message> &it) { latest = it; });
}

}  // namespace

int main(int argc, char **argv) {
    ros::init(argc, argv, "avoid");
    ros::NodeHandle node, own("~");
    double speed = own.param("speed", 1.0), departure = HEADWAY * own.param("place", 0);
    auto velocity = node.advertise<geometry_msgs::Twist>("cmd_vel", 1);
    ros::Subscriber subscribers[] = {keep(node, "odom", odometry), keep(node, "move_base_simple/goal", goal),
                                     keep(node, "scan", scan)};
    for (ros::Rate rate(10); ros::ok(); rate.sleep()) {
        ros::spinOnce();
        if (odometry && goal && scan && ros::Time::now().toSec() >= departure) velocity.publish(steer(speed));
    }
}
