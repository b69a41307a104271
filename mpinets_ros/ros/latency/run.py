"""Moves the stand-in arm to and fro over an obstacle, through the real nodes."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import cycle

from mpinets_ros.formats.config import Config
from mpinets_ros.perception.depth import Intrinsics
from mpinets_ros.ros.graph import Graph, robot_graph
from mpinets_ros.ros.isolation import Isolation
from mpinets_ros.ros.latency.drivers import Drivers
from mpinets_ros.ros.latency.timings import Timings
from mpinets_ros.ros.simulated_graph import isolated_config
from mpinets_ros.ros.simulation import start
from mpinets_ros.ros.status import Status
from mpinets_ros.ros.tour import TOUR
from mpinets_ros.sim.model import INTRINSICS

CAMERAS = INTRINSICS, Intrinsics(1280, 720, 686.0, 686.0, 639.5, 359.5)  # as high, and wider


def measure(
    config: Config, camera: Intrinsics, seconds: float
) -> Iterator[tuple[str, Timings, list[Status]]]:
    """For each mode, whole goals for at least `seconds`; and those goals that did not arrive."""
    config, targets = isolated_config(config), cycle(leg.target for leg in TOUR[:2])
    with ExitStack() as stack:
        nodes, environment = robot_graph(config)
        confined = environment | stack.enter_context(closing(Isolation())).environment
        _, client = start(Graph(nodes, confined), config.robot, stack)
        drivers = stack.enter_context(closing(Drivers(client.node.context, config, camera)))
        client.wait_until_ready()
        client.reached(client.send(next(targets)))  # to the first side, and to warm up
        for mode in "open_loop", "closed_loop":
            client.configure("policy", mode=mode)
            begin, ends = time.time(), []
            while (end := time.time()) < begin + seconds:
                ends.append(client.reached(client.send(next(targets))))
            time.sleep(0.3)  # for the last frames to be answered
            failed = [status for status in ends if not status.arrived]
            yield mode, drivers.timeline.between(begin, end), failed
