"""The simulated graph, started and watched from Python."""

import json
import os
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Path
from rclpy.context import Context
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker

from mpinets_ros.compiled import Array
from mpinets_ros.formats.config import Config
from mpinets_ros.perception.observation import Observation
from mpinets_ros.ros import isolation
from mpinets_ros.ros.client import Client
from mpinets_ros.ros.clouds import read_observation
from mpinets_ros.ros.graph import NAMESPACE, simulation_graph
from mpinets_ros.ros.messages import read_pose, read_values
from mpinets_ros.ros.node import EVERY, LATCHED, NEWEST
from mpinets_ros.ros.processes import Processes
from mpinets_ros.ros.status import State
from mpinets_ros.sim.report import Report

FIRST_START = 900.0  # seconds; everything is compiled then


class Simulation(ExitStack):
    """Use in a `with` block. The graph is ready for a goal once the constructor returns."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.reports: list[Report] = []
        self.paths: list[Array] = []  # each (n, 3), of the TCP
        try:
            self._start(config)
        except BaseException:
            self.close()
            raise

    def _start(self, config: Config) -> None:
        isolated = isolation.Isolation()
        self.callback(isolated.close)
        self.graph = simulation_graph(config, isolated)
        self.processes = Processes(self.graph)
        self.callback(self.processes.close)
        context = Context()
        with patch.dict(os.environ, self.graph.environment):
            rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context)
            self.callback(context.try_shutdown)
            node = Node("client", namespace=NAMESPACE, context=context)
        self.client = Client(node, config.robot)
        self.callback(self.client.close)
        self.client.on_spin.append(self.processes.check)
        self._moves = node.create_publisher(Marker, isolation.MOVE_TOPIC, EVERY)
        node.create_subscription(DiagnosticStatus, isolation.REPORT_TOPIC, self._on_report, EVERY)
        node.create_subscription(Path, "path", self._on_path, LATCHED)
        statuses = self.client.statuses
        self.client.wait(
            lambda: statuses and statuses[-1].state != State.STARTING,
            "the policy node",
            FIRST_START,
        )
        self.client.wait(
            lambda: statuses[-1].state == State.READY and self.reports,
            "the nodes to be ready",
            FIRST_START,
        )

    def _on_report(self, message: DiagnosticStatus) -> None:
        values = read_values(message)
        self.reports.append(Report(**{key: json.loads(text) for key, text in values.items()}))

    def _on_path(self, message: Path) -> None:
        if message.poses:
            self.paths.append(np.array([read_pose(pose.pose).position for pose in message.poses]))

    @property
    def q(self) -> Array:
        return np.array(self.reports[-1].q)

    def sleep(self, seconds: float) -> None:
        """Let simulated time pass."""
        end = self.reports[-1].time + seconds
        self.client.wait(lambda: self.reports[-1].time >= end, "simulated time to pass")

    def move(self, solid: str, destination: Array) -> None:
        """Send a solid of the scene towards a new centre."""
        marker = Marker(ns=solid)
        position = marker.pose.position
        position.x, position.y, position.z = map(float, destination)
        self.client.publish(self._moves, marker)

    def observe(self) -> Observation:
        """The next labelled cloud."""
        received: list[Any] = []
        node = self.client.node
        subscription = node.create_subscription(PointCloud2, "cloud", received.append, NEWEST)
        try:
            self.client.wait(lambda: received, "a cloud")
        finally:
            node.destroy_subscription(subscription)
        return read_observation(received[-1], self.client.robot.base_frame)
