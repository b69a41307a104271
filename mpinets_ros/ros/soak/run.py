"""Sends the goals of a soak, one at a time, and watches what the arm really does."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mpinets_ros.compiled import Array
from mpinets_ros.formats.calibration import read_calibration, write_calibration
from mpinets_ros.formats.config import Config
from mpinets_ros.formats.schema import read_yaml
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.robot.kinematics import tcp_pose
from mpinets_ros.ros.simulation import Simulation
from mpinets_ros.ros.soak.faults import CLOCK_OFFSET, KILLS, NEW_GOAL, NONE, STOP, Faults
from mpinets_ros.ros.soak.verdict import BRAKING, Record, Trial, megabytes, moving_until
from mpinets_ros.ros.status import OUTCOMES
from mpinets_ros.ros.tour import TOLERANCE, pose_error
from mpinets_ros.sim.goals import Goals
from mpinets_ros.sim.scene import Scene

MISCALIBRATION = 0.005, np.radians(0.5)
LAG = 0.05
WATCH = 0.3  # seconds for which the arm must then be seen to stay


def soak_config(config: Config, folder: Path, seed: int) -> Config:
    """With a late camera, and a calibration that is off. That is written to `folder`."""
    true, base = config.perception.calibration, config.robot.base_frame
    mount, ways = read_calibration(true, base), np.random.default_rng(seed).normal(size=(2, 3))
    shift, turn = (size * way / np.linalg.norm(way) for size, way in zip(MISCALIBRATION, ways))
    turned = Rotation.from_rotvec(turn) * Rotation.from_quat(mount.pose.quaternion_xyzw)
    believed = Pose(mount.pose.position + shift, turned.as_quat())
    write_calibration(folder / "believed.yaml", base, mount.camera_frame, believed)
    world = {"camera_lag": LAG, "clock_offset": CLOCK_OFFSET, "real_time": False, "seed": seed}
    return config.changed(
        perception={"calibration": str(folder / "believed.yaml")},
        simulator=world | {"calibration": true},
    )


class Soak:
    def __init__(self, simulation: Simulation, seed: int) -> None:
        self._simulation, self._client = simulation, simulation.client
        self._rng, goals, faults = np.random.default_rng(seed).spawn(3)
        scene = read_yaml(Scene, simulation.graph.nodes["simulator"]["scene"])
        self._goals, self.faults = Goals(scene, goals), Faults(simulation, faults)
        self.record, self._known = Record(), list[str]()  # the simulator's faults so far
        self._goal, self._ended = "", np.inf  # the present goal, and when it was known to be over
        self._client.on_spin.append(self._note_end)

    def _note_end(self) -> None:
        recent = self._client.statuses[-5:]
        if any(status.goal_id == self._goal and status.state in OUTCOMES for status in recent):
            self._ended = min(self._ended, self._simulation.reports[-1].time)

    def _send(self) -> tuple[Array, bool]:
        start = self._simulation.q
        target = self._goals.draw(start, past_obstacle=self._rng.random() < 0.5)
        self._goal = self._client.send(target if self._rng.random() < 0.2 else tcp_pose(target))
        self._ended = np.inf
        return target, self._goals.is_blocked(start, target)

    def _gather_speed(self) -> bool:
        """Let the arm go some of its way. False if the goal is over before that."""
        simulation, start, way = self._simulation, self._simulation.q, self._rng.uniform(0.02, 0.2)
        self._client.wait(
            lambda: self._ended < np.inf or np.abs(simulation.q - start).max() > way, "a motion"
        )
        return self._ended == np.inf

    def run(self, fault: str) -> Trial:
        """One goal, with that fault in mid-motion."""
        simulation, client, reports = self._simulation, self._client, self._simulation.reports
        del reports[:-1], client.statuses[:-1], simulation.paths[:]
        mode = str(self._rng.choice(["open_loop", "closed_loop"]))
        client.configure("policy", mode=mode)
        target, blocked = self._send()
        fault = fault if self._gather_speed() else NONE
        self.faults.strike[fault]()
        if fault == NEW_GOAL:
            target, blocked = self._send()
        if fault == KILLS[1]:
            ended, outcome, message = min(self._ended, self.faults.killed_at), "killed", ""
        else:
            asked = reports[-1].time if fault == STOP else np.inf
            status = client.reached(self._goal)
            ended, message = min(self._ended, asked), status.message
            outcome = "arrived" if status.arrived else status.reason
        allowed = 0.0 if outcome == "arrived" else BRAKING
        self.faults.recover()
        simulation.sleep(ended + allowed + WATCH - reports[-1].time)
        if outcome == "arrived" and not np.less(pose_error(simulation.q, target), TOLERANCE).all():
            outcome = "missed"
        braking = max(moving_until(reports) - ended, 0.0)
        clearance = min(report.clearance for report in reports)
        trial = Trial(fault, mode, blocked, outcome, message, braking, clearance)
        self._judge(trial, allowed)
        return trial

    def _judge(self, trial: Trial, allowed: float) -> None:
        record, faults = self.record, self._simulation.reports[-1]._replace(rejections=[]).faults
        record.trials.append(trial)
        found, self._known = [fault for fault in faults if fault not in self._known], faults
        if trial.braking > allowed:
            found.append(f"motion {trial.braking:.2f} s after the end ({trial.outcome})")
        if trial.outcome == "missed":
            found.append("the goal was said to be reached, but was not")
        where = f"goal {len(record.trials)}, {trial.mode}, {trial.fault}"
        if found:
            record.incidents.append(f"{where}: {'; '.join(found)}")
        if trial.fault in KILLS:
            record.memory.pop(trial.fault.split()[0], None)
        for node, process in self._simulation.processes.running.items():
            record.memory.setdefault(node, []).append(megabytes(process.pid))
