"""Shows a running simulation: in a window, in a picture, or both."""

from pathlib import Path

import numpy as np
from sensor_msgs.msg import PointCloud2

from mpinets_ros.compiled import Array
from mpinets_ros.formats.calibration import read_calibration
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.ros.clouds import read_observation
from mpinets_ros.ros.messages import seconds
from mpinets_ros.ros.node import NEWEST
from mpinets_ros.ros.simulation import Simulation
from mpinets_ros.ros.tour import INTRUDER, Result, closest_pass
from mpinets_ros.sim.report import Report
from mpinets_ros.sim.scene import Scene
from mpinets_ros.viewer.picture import save_picture
from mpinets_ros.viewer.stage import Stage
from mpinets_ros.viewer.window import Window


def _way(reports: list[Report]) -> Array:
    return np.array([report.hand for report in reports])


class Spectator:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._frame = simulation, simulation.client.robot.base_frame
        files = simulation.graph.nodes["simulator"]
        camera = read_calibration(files["calibration"], self._frame).pose
        self._stage = Stage(read_yaml(Scene, files["scene"]), camera)
        self._clouds: list[PointCloud2] = []
        self._shown = 0

    def open_window(self) -> None:
        """Closing it ends the demo, as Ctrl-C does."""
        window, simulation = Window(self._stage), self._simulation
        simulation.callback(window.close)

        def refresh() -> None:
            reports = simulation.reports
            if not window.is_open:
                raise KeyboardInterrupt
            if len(reports) != self._shown:
                self._shown = len(reports)
                self._stage.pose(np.array(reports[-1].q), reports[-1].movers)
                planned = simulation.paths[-1] if simulation.paths else np.empty((0, 3))
                window.show(planned, _way(reports[-45:]))

        simulation.client.on_spin.append(refresh)

    def keep_clouds(self) -> None:
        """From now until `save`."""
        node = self._simulation.client.node
        self._tap = node.create_subscription(PointCloud2, "cloud", self._clouds.append, NEWEST)

    def save(self, path: Path, result: Result) -> None:
        """Picture the moment at which the hand passed the intruder."""
        self._simulation.client.node.destroy_subscription(self._tap)
        moment = closest_pass(result.reports, np.array(result.reports[-1].movers[INTRUDER]))
        cloud = min(self._clouds, key=lambda cloud: abs(seconds(cloud.header.stamp) - moment.time))
        self._clouds.clear()
        self._stage.pose(np.array(moment.q), moment.movers)
        observation = read_observation(cloud, self._frame)
        save_picture(
            path, self._stage, observation, self._simulation.paths[0], _way(result.reports)
        )
