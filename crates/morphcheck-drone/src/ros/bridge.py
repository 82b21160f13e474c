"""Passes serialized messages between ROS 2 and morphcheck, which sends and reads one JSON object on each line."""

import base64
import collections
import importlib
import itertools
import json
import os
import sys
import threading
from functools import partial
from typing import Any

import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.task import Future

NAME = "morphcheck"
HOUSEKEEPING = ("/rosout", "/parameter_events")
# The most that can be offered and the least that can be asked, so that each matches any node.
OFFERED = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ASKED = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)


def load(kind: str) -> Any:
    module, name = kind.replace("/", ".").rsplit(".", 1)
    return getattr(importlib.import_module(module), name)


class Bridge:
    def __init__(self, services: list[str]) -> None:
        # Whatever else is printed must stay out of the channel.
        self.channel = os.fdopen(os.dup(1), "wb", buffering=0)
        os.dup2(2, 1)
        rclpy.init(args=[])
        self.node = rclpy.create_node(NAME, enable_rosout=False, start_parameter_services=False)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.services = services
        self.known: set[tuple[str, str, str, str]] = set()
        self.ends: dict[tuple[str, str], Any] = {}
        self.echoes: collections.Counter[tuple[str, bytes]] = collections.Counter()
        self.calls: dict[int, Any] = {}
        self.tickets = itertools.count()
        self.lock = threading.Lock()

    def tell(self, what: str, data: bytes = b"", **fields: Any) -> None:
        line = json.dumps({what: {"bytes": base64.b64encode(data).decode(), **fields}})
        with self.lock:
            self.channel.write(line.encode() + b"\n")

    def hear(self, topic: str, data: bytes) -> None:
        if self.echoes[topic, data]:
            self.echoes.subtract([(topic, data)])
        else:
            self.tell("message", data, topic=topic)

    def open_service(self, service: str, kind: Any) -> Any:
        async def call(request: Any, _: Any) -> Any:
            ticket = next(self.tickets)
            answer = self.calls[ticket] = Future(executor=self.executor)
            self.tell("request", serialize_message(request), service=service, ticket=ticket)
            return deserialize_message(await answer, kind.Response)

        return self.node.create_service(kind, service, call, callback_group=ReentrantCallbackGroup())

    def open(self, role: str, name: str, kind: str) -> Any:
        """Our end of something that a node uses, if it is to have one."""
        if name in HOUSEKEEPING or role == "answers" or (role == "calls" and name not in self.services):
            return None
        if role == "subscribes":
            return self.node.create_publisher(load(kind), name, OFFERED)
        if role == "publishes":
            return self.node.create_subscription(load(kind), name, partial(self.hear, name), ASKED, raw=True)
        return self.open_service(name, load(kind))

    def uses(self) -> set[tuple[str, str, str, str]]:
        queries = {
            "subscribes": self.node.get_subscriber_names_and_types_by_node,
            "publishes": self.node.get_publisher_names_and_types_by_node,
            "calls": self.node.get_client_names_and_types_by_node,
            "answers": self.node.get_service_names_and_types_by_node,
        }
        found = set()
        for node, namespace in self.node.get_node_names_and_namespaces():
            try:
                for role, query in queries.items() if node != NAME else ():
                    found |= {(role, name, kinds[0], node) for name, kinds in query(node, namespace)}
            except Exception:  # A node that has just gone raises an error whose class differs between releases.
                continue
        return found

    def survey(self) -> None:
        found = self.uses()
        for role, name, kind, _ in sorted(found - self.known):
            is_missing = False
            try:
                if (role, name) not in self.ends:
                    self.ends[role, name] = self.open(role, name, kind)
            except (ImportError, AttributeError):
                is_missing = True
            package, *_, short = kind.split("/")
            self.tell("use", role=role, name=name, kind=f"{package}/{short}", is_missing=is_missing)
        subscribed = sorted({name for role, name, _, _ in found if role == "subscribes"})
        publishers = [self.ends.get(("subscribes", name)) for name in subscribed]
        is_matched = all(publisher.get_subscription_count() for publisher in publishers if publisher)
        self.tell("survey", subscribed=subscribed, is_settled=is_matched and found <= self.known)
        self.known = found

    def obey(self) -> None:
        for line in sys.stdin.buffer:
            order = json.loads(line)
            data = base64.b64decode(order.get("bytes", ""))
            if "ticket" in order:
                self.calls.pop(order["ticket"]).set_result(data)
                self.executor.wake()
            elif "topic" not in order:
                self.survey()
            elif publisher := self.ends.get(("subscribes", order["topic"])):
                if self.ends.get(("publishes", order["topic"])):
                    self.echoes[order["topic"], data] += 1
                publisher.publish(data)


def main() -> None:
    bridge = Bridge(sys.argv[1:])

    def give_up(failure: Any) -> None:
        sys.excepthook(failure.exc_type, failure.exc_value, failure.exc_traceback)
        os._exit(1)

    threading.excepthook = give_up
    threading.Thread(target=bridge.executor.spin, daemon=True).start()
    bridge.obey()


if __name__ == "__main__":
    main()
