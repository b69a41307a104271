"""The simulated cell: arm dynamics at 1 kHz under the trajectory controller, and its faults."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from mpinets_ros.compiled import Array
from mpinets_ros.geometry.arrays import finite_vector
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.perception.joints import ArmState
from mpinets_ros.sim.controller import Command, TrajectoryController
from mpinets_ros.sim.model import ARM_GROUP, build_spec, mujoco, posed
from mpinets_ros.sim.monitor import PERIOD, LimitMonitor
from mpinets_ros.sim.report import Report
from mpinets_ros.sim.scene import Scene

TORQUE = np.array([87.0, 87, 87, 87, 12, 12, 12])  # Nm
TORQUE_STEP = 1.0  # Nm a millisecond, which the driver enforces
EPOCH = 1.0  # the clock starts here, because a stamp of 0 means "now" in ROS
NEARBY = 0.5  # metres beyond which clearance is not measured


class Cell:
    def __init__(
        self,
        scene: Scene,
        camera: Pose,
        joint_names: Sequence[str],
        max_command_delay: float = 0.02,
        seed: int = 0,
    ) -> None:
        self.scene = scene
        self.model = build_spec(scene, camera).compile()
        self.data = posed(self.model, scene)
        self.q, self.velocity = self.data.qpos[:7], self.data.qvel[:7]  # live views
        self.controller = TrajectoryController(joint_names, self.q)
        self.brakes_on = False  # as after a reflex: the arm stays, whatever is commanded
        self._commands = 0
        self._rejections: set[str] = set()
        self._contacts: set[str] = set()
        self._monitors = LimitMonitor("commanded", self.q), LimitMonitor("measured", self.q, 1)
        self._steps, self._delay, self._rng = 0, max_command_delay, np.random.default_rng(seed)
        self._in_transit: deque[tuple[float, Command]] = deque()
        self._destinations: dict[str, Array] = {}
        arm = np.flatnonzero(self.model.geom_group == ARM_GROUP)
        solids = np.flatnonzero(self.model.geom_group != ARM_GROUP)
        self._pairs = [(link, solid) for link in arm[1:] for solid in solids]  # link0 is bolted on

    @property
    def time(self) -> float:
        return EPOCH + self._steps * PERIOD

    @property
    def movers(self) -> dict[str, Array]:
        """The centre of each solid that can move."""
        names = [name for name, solid in self.scene.solids.items() if solid.speed]
        return dict(zip(names, self.data.mocap_pos))

    def send(self, command: Command) -> None:
        """The command reaches the controller after a random delay, in order."""
        self._commands += 1
        self._in_transit.append((self.time + self._rng.uniform(0, self._delay), command))

    def move(self, name: str, destination: Any) -> None:
        """Send a solid to a new centre, in a straight line at its own speed."""
        if name not in self.movers:
            raise ValueError(f"'{name}' is not one of the solids that move: {list(self.movers)}")
        self._destinations[name] = finite_vector(destination, 3, "the destination")

    def advance(self, milliseconds: int) -> None:
        trace = np.empty((2, milliseconds, 7))
        for i in range(milliseconds):
            self._step()
            trace[:, i] = self.controller.state[0], self.q
        for monitor, positions in zip(self._monitors, trace):
            monitor.add(positions)
        for name, destination in self._destinations.items():
            way = destination - self.movers[name]
            stride = self.scene.solids[name].speed * milliseconds * PERIOD
            self.movers[name] += way * stride / max(float(np.linalg.norm(way)), stride)
        mujoco.mj_kinematics(self.model, self.data)  # a step leaves poses at the time before it

    def _step(self) -> None:
        while self._in_transit and self._in_transit[0][0] <= self.time:
            try:
                self.controller.accept(self._in_transit.popleft()[1], self.time)
            except ValueError as error:
                self._rejections.add(str(error))
        wanted = self.controller.torque(self.time, self.q, self.velocity)
        applied, before = self.data.qfrc_applied[:7], self.q.copy()
        if np.isfinite(wanted).all():  # the monitor reports a NaN; MuJoCo would reset on it
            change = np.minimum(np.maximum(wanted, -TORQUE), TORQUE) - applied
            applied += np.minimum(np.maximum(change, -TORQUE_STEP), TORQUE_STEP)
        mujoco.mj_step(self.model, self.data)
        self._steps += 1
        self.data.qpos[7:], self.data.qvel[7:] = self.scene.finger, 0
        if self.brakes_on:
            self.q[:], self.velocity[:] = before, 0
        if self.data.ncon:
            for bodies in self.model.geom_bodyid[self.data.contact.geom]:
                self._contacts.add(" and ".join(sorted(self.model.body(b).name for b in bodies)))

    def report(self) -> Report:
        gaps = [
            mujoco.mj_geomDistance(self.model, self.data, *p, NEARBY, None) for p in self._pairs
        ]
        commanded = ArmState(self.controller.state[0], self.scene.finger)
        return Report(
            self.time,
            q=self.q.tolist(),
            hand=self.data.body("panda_hand_tcp").xpos.tolist(),
            clearance=min(gaps, default=NEARBY),
            tracking_error=commanded.distance(ArmState(self.q, self.scene.finger)),
            movers={name: centre.tolist() for name, centre in self.movers.items()},
            commands=self._commands,
            contacts=sorted(self._contacts),
            broken_limits=sorted(self._monitors[0].broken | self._monitors[1].broken),
            rejections=sorted(self._rejections),
        )
