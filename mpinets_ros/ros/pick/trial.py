"""One layout, on a simulated graph of its own that is told nothing of it."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import yaml

from mpinets_ros.formats.config import Config
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.ros.pick.task import move_can
from mpinets_ros.ros.simulation import Simulation
from mpinets_ros.ros.status import Status
from mpinets_ros.sim.layouts import draw_layout
from mpinets_ros.sim.scene import Scene


class Trial(NamedTuple):
    motions: list[Status]
    seconds: float  # simulated
    miss: float  # metres
    clearance: float
    faults: list[str]


def run_trial(config: Config, seed: int) -> Trial:
    layout = draw_layout(read_yaml(Scene, config.simulator.scene), np.random.default_rng(seed))
    with TemporaryDirectory() as folder:
        scene = Path(folder, "scene.yaml")
        scene.write_text(yaml.safe_dump(layout.scene.model_dump(mode="json")))
        world = {"scene": str(scene), "seed": seed, "real_time": False}
        with Simulation(config.changed(simulator=world)) as simulation:
            motions, faults, reports = [], [], simulation.reports
            cloud, began = simulation.observe().scene, reports[-1].time
            for status in move_can(simulation.client, simulation.grip, cloud, layout.destination):
                motions.append(status)
                if not status.arrived:
                    faults.append(f"motion {len(motions)} ({status.reason}): {status.message}")
                    break
            simulation.sleep(0.2)
    last, clearance = reports[-1], min(report.clearance for report in reports)
    faults += layout.faults(last)
    return Trial(motions, last.time - began, layout.miss(last), clearance, faults)
