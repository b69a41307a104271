"""Nodes in the test's own process, on real rclpy, in a domain of their own."""

import time
from contextlib import ExitStack, closing
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from mpinets_ros.ros.isolation import Isolation

DOUBLES = Path(__file__).parent / "doubles"


class Bench(ExitStack):
    """Every node is given `parameters`."""

    def __init__(self, monkeypatch, **parameters):
        super().__init__()
        monkeypatch.syspath_prepend(DOUBLES)
        for key, value in self.enter_context(closing(Isolation())).environment.items():
            monkeypatch.setenv(key, value)
        given = [word for key, x in parameters.items() for word in ("-p", f"{key}:={x}")]
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs", *given])
        self.callback(rclpy.shutdown)
        self._executor = SingleThreadedExecutor()
        self.callback(self._executor.shutdown)

    def add(self, node):
        self._executor.add_node(node)
        self.callback(node.destroy_node)
        return node

    def node(self, name):
        return self.add(Node(name, namespace="mpinets"))

    def wait(self, done, what="it"):
        deadline = time.monotonic() + 60
        while not (result := done()):
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            self._executor.spin_once(timeout_sec=0.01)
        return result
