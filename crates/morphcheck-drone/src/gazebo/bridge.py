"""Runs Gazebo inside this process, a step at a time, under the Python of Gazebo's own environment.

The first line of standard input is the plan from `plan.rs`. Each further line lists the drones' orders for one
step, with null for a drone that has left. Every line is answered with doubles: for each drone that is present, its
position, velocity and yaw, and then its scan.
"""

import json
import math
import os
import sys
import tempfile
import threading
import time
import uuid
from array import array
from typing import Any

# The milliseconds of hovering before a flight, in which the rotors spin up and the renderer starts.
SETTLING = 3000
# Per second. An autopilot holds its heading and its height. Gazebo's controller holds only their rates, and sinks a
# little at every lean.
HEADING_GAIN, HEIGHT_GAIN = 2.0, 1.0
# Further down than any lidar reaches.
GONE = -1e7


def isolate() -> None:
    """Keeps this Gazebo apart from any other, and from the user's settings and files."""
    for name in [it for it in os.environ if it.startswith(("GZ_", "IGN_", "SDF_", "OGRE")) or it == "DISPLAY"]:
        del os.environ[name]
    # Mesa's compiled shaders are worth keeping. Gazebo's logs are not, so it gets a home that can't be written.
    os.environ.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    os.environ.update(HOME="/dev/null", GZ_IP="127.0.0.1", GZ_PARTITION=uuid.uuid4().hex)


def choose_renderer() -> None:
    """The environment's own Mesa, which needs no display and no GPU. Without one, Gazebo just crashes."""
    mesa = f"{sys.prefix}/share/glvnd/egl_vendor.d/50_mesa.json"
    if not os.path.exists(mesa):
        sys.exit("its environment lacks the package mesalib, which renders the lidar")
    os.environ.update(__EGL_VENDOR_LIBRARY_FILENAMES=mesa, OGRE2_RESOURCE_PATH=f"{sys.prefix}/lib/OGRE-Next")
    # No threads to draw with: there is a flight for each core already.
    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", LP_NUM_THREADS="0", EGL_LOG_LEVEL="fatal")


# Gazebo reads its environment as it loads.
isolate()
choose_renderer()

from gz.math import Pose3d, Vector3d  # noqa: E402
from gz.msgs.laserscan_pb2 import LaserScan  # noqa: E402
from gz.msgs.twist_pb2 import Twist  # noqa: E402
from gz.sim import Link, Model, TestFixture, World, world_entity  # noqa: E402
from gz.transport import Node  # noqa: E402


def find_model(entities: Any, name: str) -> Any:
    return Model(World(world_entity(entities)).model_by_name(entities, name))


def level_pose(position: Any, yaw: float) -> Any:
    return Pose3d(position.x(), position.y(), position.z(), 0.0, 0.0, yaw)


class Drone:
    """A multicopter, and the gimbal that carries its lidar and the shape that other lidars see."""

    def __init__(self, plan: dict[str, Any], node: Any) -> None:
        self.name, self.gimbal_name, self.heading = plan["name"], plan["gimbal"], plan["heading"]
        self.start = Vector3d(*plan["start"])
        self.pose, self.velocity = level_pose(self.start, self.heading), Vector3d()
        self.wanted, self.yaw_rate = Vector3d(), 0.0
        self.is_to_be_put = False
        # Where the commands so far should have brought it.
        self.height, self.climb = self.start.z(), 0.0
        self.is_present = True
        self.commands = node.advertise(f"/{self.name}/twist", Twist)
        self.topic = f"/{self.name}/scan"
        self.scanned = threading.Condition()
        self.scan: Any = None

    def attach(self, entities: Any) -> None:
        self.model, self.gimbal = find_model(entities, self.name), find_model(entities, self.gimbal_name)
        self.body = Link(self.model.link_by_name(entities, "body"))
        self.body.enable_velocity_checks(entities, True)

    def obey(self, order: dict[str, Any]) -> None:
        self.wanted, self.yaw_rate = Vector3d(*order["velocity"]), order["yaw_rate"]
        if order["put"]:
            position, self.heading = order["put"]
            self.pose, self.height = level_pose(Vector3d(*position), self.heading), position[2]
            self.is_to_be_put = True

    def receive(self, scan: Any) -> None:
        with self.scanned:
            self.scan = scan
            self.scanned.notify()

    def ranges_at(self, milliseconds: int) -> Any:
        def is_fresh() -> bool:
            stamp = self.scan and self.scan.header.stamp
            return bool(stamp and round(stamp.sec * 1e3 + stamp.nsec / 1e6) == milliseconds)

        with self.scanned:
            self.scanned.wait_for(is_fresh)
            return self.scan.ranges

    def command(self, lag: float, most_acceleration: float, elapsed: float) -> None:
        """Within one process a message is delivered before `publish` returns, so it can't miss its tick."""
        # Gazebo's own limit on acceleration is for each axis, and so would depend on the direction.
        error = self.wanted - self.velocity
        share = 1 / max(error.length() / lag / most_acceleration, 1)
        self.climb += (self.wanted.z() - self.climb) * share * elapsed / lag
        self.height += self.climb * elapsed
        lift = Vector3d(0.0, 0.0, HEIGHT_GAIN * (self.height - self.pose.pos().z()))
        aim = self.velocity + error * share + lift
        own, twist = self.pose.rot().rotate_vector_reverse(aim), Twist()
        twist.linear.x, twist.linear.y, twist.linear.z = own.x(), own.y(), own.z()
        self.heading += self.yaw_rate * elapsed
        twist.angular.z = self.yaw_rate + HEADING_GAIN * math.remainder(self.heading - self.pose.rot().yaw(), math.tau)
        self.commands.publish(twist)


class Simulation:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan, self.node = plan, Node()
        self.drones = [Drone(it, self.node) for it in plan["drones"]]
        self.tick: int = plan["tick"]
        self.period: int = plan["period"]
        # In milliseconds of Gazebo's clock.
        self.now, self.began = 0, (math.ceil(SETTLING / self.period) + 1) * self.period
        # A file without a name leaves nothing behind, however we end.
        with tempfile.TemporaryFile("w") as world:
            print(plan["world"], file=world, flush=True)
            self.fixture = TestFixture(f"/proc/self/fd/{world.fileno()}")
        self.fixture.on_pre_update(self.before_tick)
        self.fixture.on_post_update(self.after_tick)
        self.fixture.finalize()

    def before_tick(self, _: Any, entities: Any) -> None:
        if self.now == 0:
            for drone in self.drones:
                drone.attach(entities)
        for drone in (it for it in self.drones if it.is_to_be_put):
            drone.model.set_world_pose_cmd(entities, drone.pose)
            drone.is_to_be_put = False
        self.now += self.tick
        if self.now % self.period == 0:
            self.arrange(entities)

    def arrange(self, entities: Any) -> None:
        """Puts what lidars see where it will be at the end of this tick, when they scan."""
        for drone in self.drones:
            position = drone.pose.pos() + drone.velocity * (self.tick / 1000)
            if self.now == self.began:
                position = drone.start
                drone.model.set_world_pose_cmd(entities, level_pose(position, drone.heading))
            if not drone.is_present:
                position = Vector3d(0.0, 0.0, GONE)
            drone.gimbal.set_world_pose_cmd(entities, level_pose(position, drone.pose.rot().yaw()))
        for mover in self.plan["movers"]:
            position = Vector3d(*mover["start"]) + Vector3d(*mover["velocity"]) * ((self.now - self.began) / 1000)
            find_model(entities, mover["name"]).set_world_pose_cmd(entities, level_pose(position, mover["yaw"]))

    def after_tick(self, _: Any, entities: Any) -> None:
        for drone in self.drones:
            drone.pose, drone.velocity = drone.body.world_pose(entities), drone.body.world_linear_velocity(entities)
            drone.command(self.plan["lag"], self.plan["most_acceleration"], self.tick / 1000)

    def run_until(self, milliseconds: int) -> None:
        self.fixture.server().run(True, (milliseconds - self.now) // self.tick, False)
        if self.now != milliseconds:
            sys.exit("the simulation did not run")

    def settle(self) -> None:
        # The renderer starts on a thread of its own, but makes the lidars only in a tick.
        while not {it.topic for it in self.drones} <= set(self.node.topic_list()):
            if self.now >= self.began // 2:
                sys.exit("the lidars did not start")
            self.run_until(self.now + self.tick)
            time.sleep(0.05)
        # Nothing is rendered until somebody listens.
        self.run_until(self.began - self.period)
        for drone in self.drones:
            self.node.subscribe(LaserScan, drone.topic, drone.receive)
        self.run_until(self.began)

    def step(self, orders: list[dict[str, Any] | None]) -> None:
        for drone, order in zip(self.drones, orders, strict=True):
            if order is None and drone.is_present:
                drone.is_present = False
                self.node.unsubscribe(drone.topic)
            drone.obey(order or {"velocity": [], "yaw_rate": 0.0, "put": None})
            drone.command(self.plan["lag"], self.plan["most_acceleration"], 0.0)
        self.run_until(self.now + self.period)

    def report(self) -> bytes:
        numbers = array("d")
        for drone in (it for it in self.drones if it.is_present):
            for vector in (drone.pose.pos(), drone.velocity):
                numbers.extend([vector.x(), vector.y(), vector.z()])
            numbers.append(drone.pose.rot().yaw())
            ranges = drone.ranges_at(self.now)
            numbers.extend(ranges[ray] for ray in self.plan["rays"])
        return numbers.tobytes()


def main() -> None:
    # Gazebo prints on standard output.
    with open(os.dup(1), "wb") as channel:
        os.dup2(2, 1)
        simulation = Simulation(json.loads(sys.stdin.readline()))
        simulation.settle()
        while True:
            channel.write(simulation.report())
            channel.flush()
            if not (line := sys.stdin.readline()):
                # Gazebo's destructors wait for threads that wait for Python.
                os._exit(0)
            simulation.step(json.loads(line))


main()
